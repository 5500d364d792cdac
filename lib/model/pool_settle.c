/* SPDX-License-Identifier: MIT */
/* In a failover, a node's ports learn of the new subnet manager one by one. No job may notice. */
#include "lib/model/pool.h"

static bool is_steady(const struct port *port)
{
	return port_is_active(port) && port->cable.was_active;
}

static bool were_one_fabric(const struct port *a, const struct port *b)
{
	return a->subnet_prefix == b->subnet_prefix &&
	       pool_same_manager(a->cable.settled, b->cable.settled);
}

/* Two managers at one LID are two fabrics that looked like one, and no failover. */
static bool are_parting(const struct port *a, const struct port *b)
{
	const struct cable *x = &a->cable, *y = &b->cable;

	return is_steady(a) && is_steady(b) && were_one_fabric(a, b) &&
	       !pool_same_manager(x->manager, y->manager) &&
	       (x->manager.lid != y->manager.lid || (x->settled.guid && y->settled.guid));
}

/* Since when ports of one fabric have seen different managers, or 0. */
static int64_t parting_since(const struct node *node)
{
	int64_t since = node->facts.steady_time;
	bool any = false;

	FOR_EACH (port, &node->ports) {
		if (port->cable.parting_since && port->cable.parting_since < since)
			since = port->cable.parting_since;
		for (const struct port *earlier = node->ports.at; earlier < port; earlier++)
			any |= are_parting(earlier, port);
	}
	return any ? since : 0;
}

/* A port that has just come up joins those that see the same manager. */
static struct manager held_manager(const struct node *node, const struct port *port)
{
	if (is_steady(port))
		return port->cable.settled;
	FOR_EACH (other, &node->ports)
		if (is_steady(other) &&
		    pool_same_manager(other->cable.manager, port->cable.manager))
			return other->cable.settled;
	return port->cable.manager;
}

/*
 * A port that is down takes the manager of its fabric, so that it is in the pool as soon as it is
 * up.
 */
static void follow_fabric(const struct node *node, struct port *port)
{
	FOR_EACH (other, &node->ports) {
		if (is_steady(other) && port->cable.settled.guid && were_one_fabric(other, port)) {
			port->cable.settled = port->cable.manager = other->cable.manager;
			return;
		}
	}
}

/* A virtual function sends no query, so it takes the manager of its physical function. */
static void follow_link(const struct node *node, struct port *port)
{
	FOR_EACH (other, &node->ports)
		if (!other->is_virtual_function && port_shares_link(other, port))
			port->cable.manager.guid = other->cable.manager.guid;
}

void pool_settle(struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port) && !port_is_link(node, port))
			follow_link(node, port);

	int64_t since = parting_since(node);
	bool holds = since && node->facts.steady_time - since < FAILOVER_SECONDS;

	FOR_EACH (port, &node->ports)
		if (!port_is_active(port) && !holds)
			follow_fabric(node, port);
	FOR_EACH (port, &node->ports) {
		struct cable *cable = &port->cable;

		if (port_is_active(port)) {
			cable->settled = holds ? held_manager(node, port) : cable->manager;
			port->sm_lid = cable->settled.lid;
		}
		cable->parting_since = holds ? since : 0;
		cable->was_active = port_is_active(port);
	}
}
