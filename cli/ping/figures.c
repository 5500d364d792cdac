/* SPDX-License-Identifier: MIT */
#include "cli/ping/figures.h"

#include <stdlib.h>
#include <sys/param.h>

#include "lib/base/text.h"

const char *const outcome_names[] = { "verified", "damaged", "no-answer", "unreachable", NULL };

const char *figure_text(struct arena *arena, double value)
{
	int decimals = 0;

	for (double shown = value; shown > 0 && shown < 100; decimals++) /* NOLINT(cert-flp30-c) */
		shown *= 10;
	return text_format(arena, "%.*f", decimals, value);
}

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const float *)a, *(const float *)b);
}

struct spread spread_of(struct values *values)
{
	if (!values->count)
		return (struct spread){ 0 };
	SORT(values, by_value);
	return (struct spread){ .count = values->count,
				.least = values->at[0],
				.median = values->at[values->count / 2],
				.most = values->at[values->count - 1] };
}

struct spread spread_of_pairs(struct arena *arena, const struct pairs *pairs, bool of_latency)
{
	struct values values = { 0 };
	bool any_crosses = false;

	FOR_EACH (pair, pairs)
		any_crosses |= crosses(pair);
	FOR_EACH (pair, pairs)
		if (pair->measured.outcome == ANSWERED && crosses(pair) == any_crosses)
			PUSH(arena, &values,
			     of_latency ? pair->measured.latency_us : pair->measured.gbps);
	return spread_of(&values);
}

/* One pair's bandwidth between two nodes, the lower first. */
struct route {
	int from, to;
	float gbps;
};

static int by_nodes(const struct route *a, const struct route *b)
{
	return a->from != b->from ? a->from - b->from : a->to - b->to;
}

static int by_nodes_and_speed(const void *left, const void *right)
{
	const struct route *a = left, *b = right;

	return by_nodes(a, b) ? by_nodes(a, b) : by_value(&a->gbps, &b->gbps);
}

/*
 * Of several pairs between two nodes the middle one counts, since the fastest may have had to
 * itself a port that the others shared.
 */
float *best_of_nodes(struct arena *arena, const struct pass *pass)
{
	float *best = arena_alloc(arena, (size_t)pass->size, sizeof(*best));
	struct {
		ARRAY_OF(struct route);
	} routes = { 0 };

	FOR_EACH (pair, &pass->pairs) {
		int a = pair->ends[0]->node_number, b = pair->ends[1]->node_number;
		struct route route = { .from = MIN(a, b),
				       .to = MAX(a, b),
				       .gbps = pair->measured.gbps };

		if (answered_across(pair))
			PUSH(arena, &routes, route);
	}
	SORT(&routes, by_nodes_and_speed);
	for (size_t first = 0, last = 0; first < routes.count; first = ++last) {
		while (last + 1 < routes.count &&
		       !by_nodes(&routes.at[first], &routes.at[last + 1]))
			last++;

		const struct route *middle = &routes.at[(first + last) / 2];
		best[middle->from] = MAX(best[middle->from], middle->gbps);
		best[middle->to] = MAX(best[middle->to], middle->gbps);
	}
	return best;
}
