/* SPDX-License-Identifier: MIT */
#include "lib/health/baseline_tag.h"

#include <inttypes.h>

#include "lib/model/pool.h"

enum {
	CARDS_IN_A_TAG = 12
};

static const char *card_digest(struct arena *arena, uint64_t guid)
{
	return tag_digest(arena, text_format(arena, "%016" PRIx64, guid));
}

static bool has_card(const struct baseline *baseline, uint64_t guid)
{
	FOR_EACH (card, &baseline->cards)
		if (*card == guid)
			return true;
	return false;
}

/*
 * Each card's GUID. A node's only card is also known by its model and its slot, so that the node
 * keeps its baseline when that card is swapped for a like one.
 */
static struct baseline cards_of(struct arena *arena, const struct node *node)
{
	const struct port *first = NULL;
	struct baseline seen = { 0 };
	bool has_one_card = true;

	FOR_EACH (port, &node->ports) {
		if (!port->card_guid || port->is_virtual_function)
			continue;
		first = first ? first : port;
		has_one_card &= port == first || port_shares_card(port, first);
		if (!has_card(&seen, port->card_guid))
			PUSH(arena, &seen.cards, port->card_guid);
	}
	if (first && has_one_card && *first->model)
		PUSH(arena, &seen.cards,
		     1 + (uint64_t)text_hash(
				 text_format(arena, "%s %s", first->model, first->pci.address)));
	return seen;
}

/* If either side has no card, it cannot be known. */
bool baseline_is_of(struct arena *arena, const struct baseline *baseline, const struct node *node)
{
	struct baseline seen = cards_of(arena, node);

	FOR_EACH (card, &seen.cards)
		if (has_card(baseline, *card))
			return true;
	return !baseline->cards.count || !seen.cards.count;
}

static bool inherits_from_another_machine(struct arena *arena, const struct baseline *baseline)
{
	const char *cards = baseline->inherited.cards;

	FOR_EACH (card, &baseline->cards)
		for (const char *at = cards; at && *at; at += strnlen(at, DIGEST_LENGTH))
			if (text_after(at, card_digest(arena, *card)))
				return false;
	return cards && baseline->cards.count;
}

static const char *selection_of(struct arena *arena, const struct config *config,
				enum link_layer layer)
{
	if (!config->devices.count && !config->exclude_devices.count && layer == LINK_INFINIBAND)
		return NULL;
	return tag_digest(arena, text_format(arena, "%d %s %s", layer,
					     text_join(arena, &config->devices, ","),
					     text_join(arena, &config->exclude_devices, ",")));
}

static bool is_same_selection(const char *a, const char *b)
{
	return a == b || text_is(a, b);
}

/* The shape that Slurm had was counted under one link layer, and that is the node's. */
static void inherit_link_layer(struct arena *arena, struct baseline *baseline,
			       const struct config *config)
{
	const struct tag *tag = &baseline->inherited;

	if (baseline->origin != BASELINE_INHERITED || !shape_parse(arena, tag->shape).count)
		return;
	for (enum link_layer layer = 0; layer < LINK_OTHER; layer++)
		if (is_same_selection(tag->selection, selection_of(arena, config, layer)))
			baseline->is_roce = layer == LINK_ETHERNET ? YES : NO;
}

void baseline_note_machine(struct arena *arena, struct baseline *baseline,
			   const struct config *config, const struct node *node)
{
	struct baseline seen = cards_of(arena, node);

	/* A card that is missing now may be the only one that is there next time. */
	FOR_EACH (known, &baseline->ports)
		if (seen.cards.count && known->is_expected && known->guid &&
		    !has_card(&seen, known->guid))
			PUSH(arena, &seen.cards, known->guid);
	baseline->cards = seen.cards.count ? seen.cards : baseline->cards;
	baseline->selection = selection_of(arena, config, node->facts.link_layer);
	if (inherits_from_another_machine(arena, baseline)) {
		baseline->inherited = (struct tag){ 0 };
		baseline->origin = BASELINE_OWN;
	}
	inherit_link_layer(arena, baseline, config);

	struct waivers inherited = waivers_parse(arena, baseline->inherited.waivers);
	if (baseline->inherited.waived > 0)
		PUSH(arena, &inherited,
		     ((struct waiver){ SHAPE_KEY, baseline->inherited.waived, .id = "",
				       .subject = "" }));
	FOR_EACH (waiver, &inherited)
		if (!waivers_find(arena, &baseline->waivers, waiver->key))
			waivers_add(arena, &baseline->waivers, *waiver);
	baseline->inherited.waivers = NULL;
	baseline->inherited.waived = 0;
}

void baseline_inherit(struct arena *arena, struct baseline *baseline, const struct tag *tag,
		      const char *boot_id)
{
	struct baseline earlier = *baseline;

	baseline->inherited = *tag;
	baseline->origin = tag->shape ? BASELINE_INHERITED : BASELINE_OWN;
	if (!earlier.cards.count && !earlier.ports.count)
		baseline->first_boot = boot_id;
	baseline->ports.count = baseline->ports.capacity = 0;
	FOR_EACH (known, &earlier.ports)
		if (!known->is_seeded || !tag_is_settled(tag))
			PUSH(arena, &baseline->ports, *known);
}

static struct shape own_shape(struct arena *arena, const struct baseline *baseline)
{
	struct shape shape = { 0 };

	FOR_EACH (known, &baseline->ports)
		if (known_is_expected(known))
			PUSH(arena, &shape, known->rate);
	return shape;
}

/* Empty if a role is not known, or if the other ports alone could pass for the compute ports. */
static struct shape compute_shape(struct arena *arena, const struct baseline *baseline)
{
	struct shape compute = { 0 }, other = { 0 };

	FOR_EACH (known, &baseline->ports) {
		if (!known_is_expected(known))
			continue;
		if (known->role == ROLE_UNKNOWN)
			return (struct shape){ 0 };
		PUSH(arena, known->role == ROLE_COMPUTE ? &compute : &other, known->rate);
	}
	return shape_covers(&other, &compute) ? (struct shape){ 0 } : compute;
}

/* A shape that was counted under other settings says nothing of the ports that count now. */
struct shape baseline_inherited_shape(struct arena *arena, const struct baseline *baseline)
{
	bool applies = baseline->origin == BASELINE_INHERITED &&
		       is_same_selection(baseline->inherited.selection, baseline->selection);

	return shape_parse(arena, applies ? baseline->inherited.shape : NULL);
}

bool baseline_lacks_inherited(struct arena *arena, const struct baseline *baseline)
{
	struct shape own = own_shape(arena, baseline),
		     wanted = shape_parse(arena, baseline->inherited.shape);

	return baseline->origin == BASELINE_INHERITED && !shape_covers(&own, &wanted);
}

static bool is_on_fabric_of(const struct pool *pool, const struct port *port)
{
	FOR_EACH (member, &pool->ports)
		if (pool_same_fabric(*member, port))
			return true;
	return !pool->ports.count;
}

struct shape_pair baseline_compare_inherited(struct arena *arena, const struct baseline *baseline,
					     const struct config *config, const struct node *node)
{
	struct shape all = baseline_inherited_shape(arena, baseline), have = { 0 }, others = { 0 };
	struct shape compute = shape_parse(arena, all.count ? baseline->inherited.compute : NULL);
	struct pool pool = compute.count ? pool_of(arena, config, node) : (struct pool){ 0 };

	FOR_EACH (port, &node->ports)
		if (port_is_link(node, port) &&
		    (port->state == PORT_UNKNOWN ||
		     (port_is_active(port) && is_on_fabric_of(&pool, port))))
			PUSH(arena, &have, port->rate);
	/* Slower storage ports may share the pool's fabric. */
	FOR_EACH (rate, &all)
		if (compute.count && !shape_count(&compute, *rate))
			PUSH(arena, &others, *rate);
	return (struct shape_pair){ compute.count ? compute : all,
				    shape_minus(arena, &have, &others) };
}

void baseline_settle_inheritance(struct arena *arena, struct baseline *baseline,
				 const struct config *config, const struct node *node)
{
	if (baseline->origin != BASELINE_INHERITED || baseline_lacks_inherited(arena, baseline))
		return;

	struct shape_pair shapes = baseline_compare_inherited(arena, baseline, config, node);
	if (!shape_covers(&shapes.have, &shapes.wanted))
		return;
	baseline->origin = BASELINE_OWN;
	baseline->inherited.shape = baseline->inherited.cards = baseline->inherited.selection =
		NULL;
}

double baseline_total_after(struct arena *arena, const struct baseline *baseline,
			    const struct waivers *losses)
{
	static const enum finding_id kinds[] = { FINDING_PORT_DOWN, FINDING_CABLE_MOVED,
						 FINDING_RATE_LOW };
	const struct waiver *shape = waivers_find(arena, losses, SHAPE_KEY);
	bool knows_roles = compute_shape(arena, baseline).count, any = false;
	double total = 0;

	if (baseline_inherited_shape(arena, baseline).count)
		return shape ? shape->level : 0;
	FOR_EACH (known, &baseline->ports) {
		if (!losses->count || !known_is_expected(known) ||
		    (knows_roles && known->role == ROLE_OTHER))
			continue;

		const struct waiver *loss = NULL;
		for (size_t i = 0; i < LENGTH(kinds) && !loss; i++)
			loss = waivers_find(arena, losses,
					    waiver_key(arena, kinds[i], known_id(arena, known)));
		total += loss ? loss->level : known->rate;
		any |= loss != NULL;
	}
	return any ? total : 0;
}

struct tag baseline_tag(struct arena *arena, const struct baseline *baseline)
{
	struct shape own = own_shape(arena, baseline), compute = compute_shape(arena, baseline);
	size_t all = baseline->cards.count, taken = all < CARDS_IN_A_TAG ? all : CARDS_IN_A_TAG;
	struct waivers of_ports = { 0 };
	struct text cards = { 0 };

	/* Spread over the node, so that one failed board does not take them all. */
	for (size_t i = 0; i < taken; i++)
		text_add(arena, &cards, "%s",
			 card_digest(arena, baseline->cards.at[i * all / taken]));

	struct tag tag = { .shape = shape_format(arena, &own),
			   .compute = compute.count ? shape_format(arena, &compute) : NULL,
			   .cards = cards.at,
			   .selection = baseline->selection,
			   .accepted = baseline->accepted || baseline->inherited.accepted };
	if (baseline_inherited_shape(arena, baseline).count ||
	    (baseline->origin == BASELINE_INHERITED && !own.count))
		tag = baseline->inherited;
	/* The node has not been read since it inherited them. */
	if (tag.waivers || tag.waived > 0)
		return tag;
	FOR_EACH (waiver, &baseline->waivers)
		if (!text_is(waiver->key, SHAPE_KEY))
			PUSH(arena, &of_ports, *waiver);
	tag.waivers = waivers_format(arena, &of_ports);

	struct waivers losses = baseline->waivers;
	FOR_EACH (loss, &baseline->ignored)
		waivers_add(arena, &losses, *loss);
	tag.waived = baseline_total_after(arena, baseline, &losses);
	return tag;
}
