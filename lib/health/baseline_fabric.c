/* SPDX-License-Identifier: MIT */
/*
 * A failover and a moved cable both give a port a new subnet manager. But a cable cannot move while
 * its link stays up, so the ports that stayed up say what their fabric now looks like.
 */
#include "lib/health/baseline_fabric.h"

#include "lib/model/pool.h"

/* After a link has changed, its saved switch and GUID count only once the switch has answered. */
static bool has_answered(const struct port *port)
{
	return port->cable.manager_asked;
}

struct fabric_id fabric_of_port(const struct port *port)
{
	const struct cable *cable = &port->cable;
	bool knows_guid = has_answered(port) && !cable->silent_since;

	return (struct fabric_id){ port->subnet_prefix,
				   { knows_guid ? cable->manager.guid : 0, cable->manager.lid } };
}

bool fabric_is_same(struct fabric_id a, struct fabric_id b)
{
	return (a.prefix == b.prefix || !a.prefix || !b.prefix) &&
	       (!a.manager.lid || !b.manager.lid || pool_same_manager(a.manager, b.manager));
}

static bool is_peer(const struct known_port *known, const struct known_port *other)
{
	return other != known && known_is_expected(other) && other->fabric.prefix &&
	       !other->fabric.manager.lid == !known->fabric.manager.lid &&
	       fabric_is_same(known->fabric, other->fabric);
}

/* What the other ports of a port's fabric see. */
struct witnesses {
	int all, active;
	int unchanged, agreeing;
	bool is_for_storage; /* the fabric that it now sees */
};

static struct witnesses witnesses_of(const struct baseline *baseline,
				     const struct known_port *known)
{
	struct witnesses count = { 0 };

	FOR_EACH (other, &baseline->ports) {
		count.is_for_storage |= known->role == ROLE_COMPUTE && other->role == ROLE_OTHER &&
					fabric_is_same(fabric_of_port(known->now), other->fabric);
		if (!is_peer(known, other))
			continue;
		count.all++;
		if (!known_is_active(other))
			continue;
		count.active++;
		count.unchanged += fabric_is_same(fabric_of_port(other->now), known->fabric);
		count.agreeing +=
			fabric_is_same(fabric_of_port(other->now), fabric_of_port(known->now));
	}
	return count;
}

static void settle(struct baseline *baseline, struct known_port *known, struct fabric_id seen)
{
	bool has_changed = !fabric_is_same(seen, known->fabric);

	FOR_EACH (other, &baseline->ports)
		if (has_changed && known->is_expected && !other->is_steady && is_peer(known, other))
			other->fabric = seen;
	if (seen.prefix)
		known->fabric.prefix = seen.prefix;
	if (seen.manager.guid ||
	    (seen.manager.lid && seen.manager.lid != known->fabric.manager.lid))
		known->fabric.manager = seen.manager;
	known->is_steady = true;
	known->astray_since = 0;
	known->has_left = false;
}

static void follow(struct baseline *baseline, struct known_port *known, const struct node *node,
		   int64_t now)
{
	const struct port *port = known->now;
	struct fabric_id seen = fabric_of_port(port);
	bool same_prefix =
		fabric_is_same((struct fabric_id){ .prefix = seen.prefix }, known->fabric);
	bool is_at_home = has_answered(port) && known->home_switch &&
			  port->cable.switch_guid == known->home_switch;
	/* Until then, the shape says whether the compute ports are on one fabric. */
	bool awaits_shape = baseline->origin == BASELINE_INHERITED && baseline->inherited.compute;

	if (!known->is_expected || awaits_shape || fabric_is_same(seen, known->fabric) ||
	    is_at_home) {
		settle(baseline, known, seen);
		return;
	}

	struct witnesses others = witnesses_of(baseline, known);
	if (known->is_steady && same_prefix) {
		if (!others.unchanged)
			settle(baseline, known, seen);
		return;
	}
	if (others.all && !others.active)
		return;
	if (others.all ? !others.unchanged && 2 * (others.agreeing + 1) > others.active
		       : !others.is_for_storage) {
		settle(baseline, known, seen);
		return;
	}
	known->is_steady = false;
	known->astray_since = known->astray_since ? known->astray_since : now;
	known->has_left |= !same_prefix || (node->facts.read_managers &&
					    now - known->astray_since >= FAILOVER_SECONDS);
}

static void note_link(struct known_port *known, int64_t now)
{
	uint64_t downed = known->now ? known->now->counters[COUNTER_LINK_DOWNED] : NO_COUNT;

	if (known->now && port_counts_flaps_by_carrier(known->now))
		downed = known->now->counters[COUNTER_CARRIER_DOWN];

	bool was_down = downed != NO_COUNT && downed != known->link_downed;
	if (was_down || !known->active_since)
		known->active_since = now;
	known->is_steady &= known_is_active(known) && !was_down;
	if (!known_is_active(known)) {
		known->astray_since = known->active_since = 0;
		known->has_left = false;
	}
	if (downed != NO_COUNT)
		known->link_downed = downed;
}

static void learn_cable(struct arena *arena, struct known_port *known)
{
	const struct cable *cable = &known->now->cable;
	bool same_switch = known->switch_guid == cable->switch_guid;

	if (!cable->switch_guid)
		return;
	known->had_uplink = cable->uplink || (same_switch && known->had_uplink);
	known->switch_guid = cable->switch_guid;
	known->switch_port = cable->switch_port;
	if (*cable->switch_name || !same_switch)
		known->switch_name = cable->switch_name;
	if (!known->home_switch || !known->is_expected ||
	    known->home_switch == cable->switch_guid) {
		known->home_switch = cable->switch_guid;
		known->home_cable = cable_text(arena, cable);
	}
}

void baseline_follow_fabrics(struct arena *arena, struct baseline *baseline,
			     const struct node *node, int64_t now)
{
	FOR_EACH (known, &baseline->ports)
		note_link(known, now);
	FOR_EACH (known, &baseline->ports)
		if (known->is_steady)
			follow(baseline, known, node, now);
	FOR_EACH (known, &baseline->ports) {
		if (!known_is_active(known))
			continue;
		if (!known->is_steady)
			follow(baseline, known, node, now);
		learn_cable(arena, known);
	}
}
