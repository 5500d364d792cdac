/* SPDX-License-Identifier: MIT */
#include "cli/accounting/offenders.h"

#include <stdlib.h>
#include <sys/param.h>

#include "cli/status/hostlist.h"
#include "lib/model/cable.h"

struct drain {
	const struct drain_row *row;
	const char *key; /* that the drains of one outage share */
	int kind;	 /* they share this too */
	uint32_t node;	 /* a number that stands for its node */
};

struct summing {
	struct arena *arena;
	const struct offenders_scope *scope;
	struct drain *drains;
	size_t count;
	size_t *last_window; /* for each node: the last window of time that held it */
	size_t windows;
};

static const char *switch_of(struct arena *arena, const char *cable)
{
	return cable_text_switch(arena, cable, &(int){ 0 });
}

static int compare_names(const void *name, const void *other)
{
	return hostlist_compare(name, *(const char *const *)other);
}

static void count_in(const struct summing *summing, struct tally *tally,
		     const struct drain_row *row)
{
	const struct offenders_scope *scope = summing->scope;
	const struct strings *shown = scope->nodes;

	if (shown &&
	    !bsearch(row->node, shown->at, shown->count, sizeof(*shown->at), compare_names))
		return;
	if (!tally->drains++ || !text_is(tally->nodes.at[tally->nodes.count - 1], row->node))
		PUSH(summing->arena, &tally->nodes, row->node);
	tally->findings |= row->findings;
	tally->first = tally->first ? tally->first : row->start;
	tally->last = row->start;
	tally->seconds +=
		MAX(0, (row->end ? row->end : scope->now) - MAX(row->start, scope->since));
	tally->is_in_force |= !row->end;
}

static struct tally outage_of(const struct summing *summing, struct drain *from, struct drain *to)
{
	struct tally outage = { .subject = from->row->subject };
	bool has_one_switch = true;

	for (struct drain *drain = from; drain < to; drain++) {
		const char *name = switch_of(summing->arena, drain->row->cable);

		count_in(summing, &outage, drain->row);
		if (!text_is(outage.subject, drain->row->subject))
			outage.subject = NULL;
		has_one_switch &= !name || !outage.cable || text_is(name, outage.cable);
		outage.cable = name ? name : outage.cable;
	}
	outage.cable = has_one_switch ? outage.cable : NULL;
	hostlist_sort(&outage.nodes);
	return outage;
}

static int compare_keys(const void *a, const void *b)
{
	const struct drain *first = a, *second = b;
	int order = strcmp(first->key, second->key);

	order = order ? order : first->kind - second->kind;
	return order ? order : COMPARE(first->row->start, second->row->start);
}

/* An outage goes on while another node joins it within five minutes. No node is in it twice. */
static struct drain *end_of_window(struct summing *summing, struct drain *from)
{
	struct drain *to = from;

	summing->windows++;
	for (size_t joined = 0; to < summing->drains + summing->count; to++, joined++) {
		const struct drain *earlier = joined < summing->scope->outage_nodes
						      ? from
						      : to - (summing->scope->outage_nodes - 1);

		if (!text_is(to->key, from->key) || to->kind != from->kind ||
		    summing->last_window[to->node] == summing->windows ||
		    to->row->start - earlier->row->start > SHARED_SECONDS)
			break;
		summing->last_window[to->node] = summing->windows;
	}
	return to;
}

/* Takes those drains out that enough nodes share by their key. "" is shared by none. */
static void take_outages(struct summing *summing, struct tallies *outages)
{
	struct drain *end = summing->drains + summing->count, *kept = summing->drains;

	qsort(summing->drains, summing->count, sizeof(*end), compare_keys);
	for (struct drain *from = summing->drains; from < end;) {
		struct drain *to = *from->key ? end_of_window(summing, from) : from;

		if ((size_t)(to - from) < summing->scope->outage_nodes) {
			*kept++ = *from++;
			continue;
		}

		struct tally outage = outage_of(summing, from, to);
		if (outage.drains)
			PUSH(summing->arena, outages, outage);
		from = to;
	}
	summing->count = (size_t)(kept - summing->drains);
}

static int compare_ports(const void *a, const void *b)
{
	const struct drain *first = a, *second = b;
	int order = COMPARE(first->node, second->node);

	order = order ? order : strcmp(first->row->subject, second->row->subject);
	return order ? order : COMPARE(first->row->start, second->row->start);
}

/* A port whose cable was moved to another switch port starts a new row. */
static struct tallies tally_ports(const struct summing *summing)
{
	struct drain *end = summing->drains + summing->count;
	struct tallies ports = { 0 };

	qsort(summing->drains, summing->count, sizeof(*end), compare_ports);
	for (struct drain *from = summing->drains, *to = from; from < end; from = to) {
		struct tally port = { .subject = from->row->subject };

		for (; to < end && to->node == from->node &&
		       text_is(to->row->subject, port.subject) &&
		       (!to->row->cable || !port.cable || text_is(to->row->cable, port.cable));
		     to++) {
			port.cable = port.cable ? port.cable : to->row->cable;
			count_in(summing, &port, to->row);
		}
		if (port.drains)
			PUSH(summing->arena, &ports, port);
	}
	return ports;
}

static int compare_offences(const void *a, const void *b)
{
	const struct tally *first = a, *second = b;
	int order = COMPARE(second->drains, first->drains);

	order = order ? order : COMPARE(second->seconds, first->seconds);
	order = order ? order : hostlist_compare(first->nodes.at[0], second->nodes.at[0]);
	return order ? order : text_compare_naturally(first->subject, second->subject);
}

static int compare_dates(const void *a, const void *b)
{
	return COMPARE(((const struct tally *)b)->first, ((const struct tally *)a)->first);
}

struct offenders offenders_of(struct arena *arena, const struct drain_rows *rows,
			      const struct offenders_scope *scope)
{
	struct summing summing = {
		arena, scope, arena_alloc(arena, rows->count + 1, sizeof(struct drain)),
		rows->count, .last_window = arena_alloc(arena, rows->count + 1, sizeof(size_t))
	};
	struct offenders offenders = { 0 };
	uint32_t node = 0;

	for (size_t i = 0; i < rows->count; i++) {
		const char *name = switch_of(arena, rows->at[i].cable);

		node += i && !text_is(rows->at[i].node, rows->at[i - 1].node);
		summing.drains[i] = (struct drain){ &rows->at[i], name ? name : "", .node = node };
	}
	take_outages(&summing, &offenders.outages);
	/* The switch may be unknown, and a dead subnet manager takes ports of many. */
	for (size_t i = 0; i < summing.count; i++) {
		summing.drains[i].key = summing.drains[i].row->subject;
		summing.drains[i].kind = (int)summing.drains[i].row->id;
	}
	take_outages(&summing, &offenders.outages);
	offenders.ports = tally_ports(&summing);
	SORT(&offenders.ports, compare_offences);
	SORT(&offenders.outages, compare_dates);
	return offenders;
}
