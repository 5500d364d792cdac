/* SPDX-License-Identifier: MIT */
#include "lib/health/baseline.h"

#include <inttypes.h>

const char *expected_key(struct arena *arena, const char *what, const struct expected_port *port)
{
	return waiver_key(arena, what, port->guid, port->pci, port->number);
}

const struct expected_port *baseline_of(const struct baseline *baseline, const struct port *port)
{
	FOR_EACH (expected, &baseline->ports)
		if (expected->now == port)
			return expected;
	return NULL;
}

struct cable baseline_cable(const struct baseline *baseline, const struct node *node,
			    const char *name)
{
	const struct port *port = node_port(node, name);
	struct cable cable = port ? port->cable : (struct cable){ 0 };

	FOR_EACH (expected, &baseline->ports) {
		if (!text_is(expected->name, name) ||
		    (expected->now && (cable.switch_guid || port_is_active(expected->now))))
			continue;
		cable.switch_guid = expected->switch_guid;
		cable.switch_port = expected->switch_port;
		STORE(cable.switch_name, expected->switch_name ? expected->switch_name : "");
		/* A card that is gone may have left its name to another. */
		if (!expected->now)
			break;
	}
	return cable;
}

const char *baseline_card_digest(struct arena *arena, uint64_t guid)
{
	return tag_digest(arena, text_format(arena, "%016" PRIx64, guid));
}

static const char *selection_of(struct arena *arena, const struct config *config)
{
	if (!config->devices.count && !config->exclude_devices.count &&
	    config->link_layer == LINK_INFINIBAND)
		return NULL;
	return tag_digest(arena, text_format(arena, "%d %s %s", config->link_layer,
					     text_join(arena, &config->devices, ","),
					     text_join(arena, &config->exclude_devices, ",")));
}

static bool has_card(const struct baseline *baseline, uint64_t guid)
{
	FOR_EACH (card, &baseline->cards)
		if (*card == guid)
			return true;
	return false;
}

/* That happens with a cloned image. If either side has no card, it cannot be known. */
static bool is_another_machines(const struct baseline *earlier, const struct baseline *current)
{
	FOR_EACH (card, &current->cards)
		if (has_card(earlier, *card))
			return false;
	return earlier->cards.count && current->cards.count;
}

static bool is_another_machines_tag(struct arena *arena, const struct baseline *baseline)
{
	const char *cards = baseline->inherited.cards;

	FOR_EACH (card, &baseline->cards)
		for (const char *at = cards; at && *at; at += strnlen(at, DIGEST_LENGTH))
			if (text_after(at, baseline_card_digest(arena, *card)))
				return false;
	return cards && baseline->cards.count;
}

/* Pass 0 wants the GUID and the place to agree, pass 1 the GUID, and pass 2 the place. */
static bool is_same_port(const struct expected_port *expected, const struct port *port, int pass)
{
	bool same_guid = expected->guid && expected->guid == port->card_guid;
	bool same_place = text_is(expected->pci, port->pci.address) &&
			  (*expected->pci || text_is(expected->name, port->name));

	return port->is_adapter && expected->number == port->number && (same_guid || pass == 2) &&
	       (same_place || pass == 1);
}

static void match_ports(struct baseline *baseline, const struct node *node)
{
	for (int pass = 0; pass < 3; pass++)
		FOR_EACH (expected, &baseline->ports)
			FOR_EACH (port, &node->ports)
				if (!expected->now && is_same_port(expected, port, pass) &&
				    !baseline_of(baseline, port))
					expected->now = port;
}

static bool absent_is_named(const struct expected_port *expected, const struct strings *patterns)
{
	return absent_port_matches(expected->name, expected->pci, patterns) ||
	       (expected->interface && absent_port_matches(expected->interface, "", patterns));
}

/* A port is no longer expected once ib.conf excludes it, or a guest has its card. */
static bool is_still_expected(const struct config *config, const struct node *node,
			      const struct expected_port *expected)
{
	if (expected->link_layer != config->link_layer && expected->link_layer != LINK_OTHER)
		return false;
	if (expected->now && expected->now->exclusion != EXCLUDED_LINK_LAYER)
		return port_is_link(node, expected->now);
	FOR_EACH (function, &node->passed_through)
		if (text_is(function->address, expected->pci))
			return false;
	return !absent_is_named(expected, &config->exclude_devices) &&
	       (!config->devices.count || absent_is_named(expected, &config->devices));
}

static void learn_cable(struct expected_port *expected, const struct cable *cable)
{
	bool same_switch = expected->switch_guid == cable->switch_guid;

	if (!cable->switch_guid)
		return;
	expected->had_uplink = cable->uplink || (same_switch && expected->had_uplink);
	expected->switch_guid = cable->switch_guid;
	expected->switch_port = cable->switch_port;
	if (*cable->switch_name || !same_switch)
		expected->switch_name = cable->switch_name;
}

static void learn(struct expected_port *expected, const struct port *port)
{
	expected->now = port;
	if (!port_is_candidate(port))
		return;
	expected->guid = port->card_guid ? port->card_guid : expected->guid;
	expected->pci = port->pci.address;
	expected->name = port->name;
	expected->link_layer = port->link_layer;
	if (!port_is_active(port))
		return;
	expected->interface = port->interface;
	expected->prefix = port->subnet_prefix;
	learn_cable(expected, &port->cable);
	for (int i = 0; i < PCIE_MEASURES; i++)
		if (port->path[i].least > expected->path[i])
			expected->path[i] = port->path[i].least;
}

static struct expected_port expect(const struct node *node, const struct port *port)
{
	struct expected_port expected = { .number = port->number,
					  .since = node->facts.time,
					  .rate = port->rate };

	learn(&expected, port);
	return expected;
}

static bool is_lost(const struct expected_port *expected)
{
	const struct port *port = expected->now;

	return !port || !port_is_candidate(port) ||
	       (!port_is_active(port) && port->state != PORT_UNKNOWN);
}

/* A card in another slot, or a cable in another port, leaves the node's shape whole. */
static bool takes_a_lost_ones_place(struct baseline *baseline, const struct node *node,
				    const struct port *port)
{
	struct expected_port *fastest = NULL;

	FOR_EACH (expected, &baseline->ports)
		if (is_lost(expected) && port->rate >= expected->rate &&
		    (!expected->now || expected->prefix == port->subnet_prefix) &&
		    (!fastest || expected->rate > fastest->rate))
			fastest = expected;
	if (fastest)
		*fastest = expect(node, port);
	return fastest;
}

static bool awaits_a_port(struct arena *arena, const struct baseline *baseline)
{
	FOR_EACH (expected, &baseline->ports)
		if (is_lost(expected) &&
		    !waivers_find(&baseline->waivers, expected_key(arena, "link", expected)))
			return true;
	return false;
}

/*
 * While a port is lost, a slower new one is not added: once it is faster, it replaces the lost one.
 */
static void add_new_ports(struct arena *arena, struct baseline *baseline, const struct node *node)
{
	struct ports new_ports = { 0 };

	FOR_EACH (port, &node->ports)
		if (port_is_active(port) && port_is_link(node, port) &&
		    !baseline_of(baseline, port) && !takes_a_lost_ones_place(baseline, node, port))
			PUSH(arena, &new_ports, port);
	if (awaits_a_port(arena, baseline))
		return;
	FOR_EACH (port, &new_ports)
		PUSH(arena, &baseline->ports, expect(node, *port));
}

/* A port whose rate is unknown counts as having kept it. */
static double rate_now(const struct expected_port *expected)
{
	const struct port *port = expected->now;

	return port && port_is_active_candidate(port) && port->rate > 0 ? port->rate
									: expected->rate;
}

struct shape baseline_own_shape(struct arena *arena, const struct baseline *baseline)
{
	struct shape shape = { 0 };

	FOR_EACH (expected, &baseline->ports)
		PUSH(arena, &shape, expected->rate);
	return shape;
}

/* A shape that was counted under other settings says nothing of the ports that count now. */
struct shape baseline_inherited_shape(struct arena *arena, const struct baseline *baseline)
{
	const char *then = baseline->inherited.selection, *now = baseline->selection;
	bool applies =
		baseline->origin == BASELINE_INHERITED && (then == now || text_is(then, now));

	return shape_parse(arena, applies ? baseline->inherited.shape : NULL);
}

/*
 * Swapping two cables swaps two ports' rates. So rates are updated only if the node has lost none.
 */
static void learn_rates(struct arena *arena, struct baseline *baseline)
{
	struct shape own = baseline_own_shape(arena, baseline), have = { 0 };

	FOR_EACH (expected, &baseline->ports)
		PUSH(arena, &have, rate_now(expected));
	if (shape_covers(&have, &own))
		FOR_EACH (expected, &baseline->ports)
			expected->rate = rate_now(expected);
}

static void settle_inheritance(struct arena *arena, struct baseline *baseline)
{
	struct shape own = baseline_own_shape(arena, baseline),
		     wanted = shape_parse(arena, baseline->inherited.shape);

	if (baseline->origin != BASELINE_INHERITED)
		return;
	if (is_another_machines_tag(arena, baseline))
		baseline->inherited = (struct tag){ 0 };
	else if (!shape_covers(&own, &wanted))
		return;
	baseline->origin = BASELINE_OWN;
	baseline->inherited.shape = baseline->inherited.cards = baseline->inherited.selection =
		NULL;
}

struct baseline baseline_advance(struct arena *arena, const struct baseline *earlier,
				 const struct config *config, const struct node *node)
{
	struct baseline seen = { 0 };
	size_t kept = 0;

	FOR_EACH (port, &node->ports)
		if (port->card_guid && !port->is_virtual_function &&
		    !has_card(&seen, port->card_guid))
			PUSH(arena, &seen.cards, port->card_guid);

	struct baseline baseline = is_another_machines(earlier, &seen) ? seen : *earlier;
	size_t count = baseline.ports.count;
	baseline.cards = seen.cards.count ? seen.cards : baseline.cards;
	baseline.selection = selection_of(arena, config);
	baseline.ports = seen.ports;
	for (size_t i = 0; i < count && earlier->ports.at; i++) {
		PUSH(arena, &baseline.ports, earlier->ports.at[i]);
		baseline.ports.at[i].now = NULL;
	}

	match_ports(&baseline, node);
	FOR_EACH (expected, &baseline.ports) {
		if (!is_still_expected(config, node, expected))
			continue;
		if (expected->now)
			learn(expected, expected->now);
		baseline.ports.at[kept++] = *expected;
	}
	baseline.ports.count = kept;
	add_new_ports(arena, &baseline, node);
	learn_rates(arena, &baseline);
	settle_inheritance(arena, &baseline);
	return baseline;
}

struct baseline baseline_accept(struct arena *arena, const struct config *config,
				const struct node *node)
{
	struct baseline baseline = baseline_advance(
		arena, &(struct baseline){ .origin = BASELINE_OWN, .accepted = node->facts.time },
		config, node);

	FOR_EACH (expected, &baseline.ports)
		expected->accepted = true;
	return baseline;
}
