/* SPDX-License-Identifier: MIT */
#include "lib/health/shape.h"

#include <stdlib.h>

enum {
	PORTS_MAX = 1024
};

struct shape shape_of(struct arena *arena, const struct node *node)
{
	struct shape shape = { 0 };

	FOR_EACH (port, &node->ports)
		if (port_is_active(port) && port_is_link(node, port))
			PUSH(arena, &shape, port->rate);
	return shape;
}

static int fastest_first(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a < b) - (a > b);
}

const char *shape_format(struct arena *arena, const struct shape *shape)
{
	struct shape sorted = { 0 };
	struct text text = { 0 };

	FOR_EACH (rate, shape)
		PUSH(arena, &sorted, *rate);
	SORT(&sorted, fastest_first);
	for (size_t first = 0, end; first < sorted.count; first = end) {
		for (end = first; end < sorted.count && sorted.at[end] == sorted.at[first];)
			end++;
		text_add_item(arena, &text, "+",
			      text_format(arena, "%zux%g", end - first, sorted.at[first]));
	}
	return text.length ? text.at : "0";
}

struct shape shape_parse(struct arena *arena, const char *text)
{
	struct shape shape = { 0 };

	while (text && *text) {
		uint64_t count;
		double rate;

		if ((shape.count && *text++ != '+') || number_scan(&text, 10, &count) || !count ||
		    count > PORTS_MAX - shape.count || *text++ != 'x' ||
		    number_scan_decimal(&text, &rate) || rate >= 1e6)
			return (struct shape){ 0 };
		while (count--)
			PUSH(arena, &shape, rate);
	}
	return shape;
}

static size_t count_at_least(const struct shape *shape, double least, bool unknown_counts)
{
	size_t count = 0;

	FOR_EACH (rate, shape)
		count += *rate >= least || (unknown_counts && *rate <= 0);
	return count;
}

bool shape_covers(const struct shape *have, const struct shape *wanted)
{
	FOR_EACH (rate, wanted)
		if (count_at_least(have, *rate, true) < count_at_least(wanted, *rate, false))
			return false;
	return true;
}

double shape_total(const struct shape *shape)
{
	double total = 0;

	FOR_EACH (rate, shape)
		total += *rate;
	return total;
}

size_t shape_count(const struct shape *shape, double rate)
{
	size_t count = 0;

	FOR_EACH (each, shape)
		count += *each == rate;
	return count;
}

struct shape shape_minus(struct arena *arena, const struct shape *shape, const struct shape *less)
{
	struct shape rest = { 0 };

	FOR_EACH (rate, shape)
		if (shape_count(&rest, *rate) + shape_count(less, *rate) <
		    shape_count(shape, *rate))
			PUSH(arena, &rest, *rate);
	return rest;
}
