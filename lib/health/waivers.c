/* SPDX-License-Identifier: MIT */
/* What a resume has let pass. A node with no disk has only what its tag says of that. */
#include <inttypes.h>

#include "lib/health/baseline.h"

enum {
	WAIVERS_IN_A_TAG = 8
};

const char *waiver_key(struct arena *arena, const char *what, uint64_t guid, const char *pci,
		       int number)
{
	return guid ? text_format(arena, "%s/%016" PRIx64 ":%d", what, guid, number)
		    : text_format(arena, "%s/%s:%d", what, pci, number);
}

const char *expected_key(struct arena *arena, const char *what, const struct expected_port *port)
{
	return waiver_key(arena, what, port->guid, port->pci, port->number);
}

const struct waiver *waivers_find(const struct waivers *waivers, const char *key)
{
	FOR_EACH (waiver, waivers)
		if (text_is(waiver->key, key))
			return waiver;
	return NULL;
}

static bool tag_waives(struct arena *arena, const struct tag *tag, const char *key, double level)
{
	const char *start = text_format(arena, "%s@", tag_digest(arena, key));
	const char *at = tag->waivers ? strstr(tag->waivers, start) : NULL;
	double least;

	at = at ? at + strlen(start) : "";
	return number_scan_decimal(&at, &least) == 0 && level >= least;
}

/* A waived port that has returned does not make up for another. */
static double least_total(struct arena *arena, const struct baseline *baseline)
{
	double total = baseline->inherited.waived;

	FOR_EACH (port, &baseline->ports)
		if (tag_waives(arena, &baseline->inherited, expected_key(arena, "link", port), 0))
			total += port->rate;
	return total;
}

bool baseline_waives(struct arena *arena, const struct baseline *baseline,
		     const struct finding *finding)
{
	const struct waiver *own = waivers_find(&baseline->waivers, finding->waiver);

	if (own || !finding->waiver)
		return own && finding->level >= own->level;
	if (text_is(finding->waiver, SHAPE_WAIVER))
		return baseline->inherited.waived > 0 &&
		       finding->level >= least_total(arena, baseline);
	return tag_waives(arena, &baseline->inherited, finding->waiver, finding->level);
}

/* 0 if no waiver takes anything from the shape. */
static double total_left(struct arena *arena, const struct baseline *baseline)
{
	const struct waiver *shape = waivers_find(&baseline->waivers, SHAPE_WAIVER);
	double total = 0;
	bool any = false;

	if (baseline_inherited_shape(arena, baseline).count)
		return shape ? shape->level : baseline->inherited.waived;
	FOR_EACH (port, &baseline->ports) {
		const struct waiver *waiver =
			waivers_find(&baseline->waivers, expected_key(arena, "link", port));

		if (!waiver)
			waiver =
				waivers_find(&baseline->waivers, expected_key(arena, "rate", port));
		total += waiver ? waiver->level : port->rate;
		any |= waiver != NULL;
	}
	return any ? total : 0;
}

void waivers_put_in_tag(struct arena *arena, const struct baseline *baseline, struct tag *tag)
{
	const char *before = baseline->inherited.waivers;
	struct strings inherited = text_list(arena, before ? before : ""), all = { 0 };

	FOR_EACH (waiver, &baseline->waivers)
		if (!text_is(waiver->key, SHAPE_WAIVER))
			PUSH(arena, &all,
			     text_format(arena, "%s@%g", tag_digest(arena, waiver->key),
					 waiver->level));
	FOR_EACH (entry, &inherited)
		if (!strings_have(&all, *entry))
			PUSH(arena, &all, *entry);
	all.count = all.count < WAIVERS_IN_A_TAG ? all.count : WAIVERS_IN_A_TAG;
	tag->waivers = all.count ? text_join(arena, &all, ",") : NULL;
	tag->waived = total_left(arena, baseline);
}
