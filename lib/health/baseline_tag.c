/* SPDX-License-Identifier: MIT */
#include "lib/health/baseline_tag.h"

enum {
	CARDS_IN_A_TAG = 12,
	WAIVERS_IN_A_TAG = 8
};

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

/* The Gb/s in all that the waivers leave; 0 if none of them lowers the shape. */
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

static void add_waivers(struct arena *arena, const struct baseline *baseline, struct tag *tag)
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

struct tag baseline_tag(struct arena *arena, const struct baseline *baseline)
{
	struct shape own = baseline_own_shape(arena, baseline);
	size_t all = baseline->cards.count, taken = all < CARDS_IN_A_TAG ? all : CARDS_IN_A_TAG;
	struct text cards = { 0 };

	/* Spread over the node, so that one failed board does not take them all. */
	for (size_t i = 0; i < taken; i++)
		text_add(arena, &cards, "%s",
			 baseline_card_digest(arena, baseline->cards.at[i * all / taken]));

	struct tag tag = { .shape = shape_format(arena, &own),
			   .cards = cards.at,
			   .selection = baseline->selection,
			   .accepted = baseline->accepted || baseline->inherited.accepted };
	if (baseline_inherited_shape(arena, baseline).count ||
	    (baseline->origin == BASELINE_INHERITED && !own.count))
		tag = baseline->inherited;
	add_waivers(arena, baseline, &tag);
	return tag;
}
