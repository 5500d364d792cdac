/* SPDX-License-Identifier: MIT */
/* What a health check has saved of the fabric, less what no longer holds. */
#include "lib/state/saved_fabric.h"
#include "probe/node/read.h"
#include "probe/parallel.h"

enum {
	STALE_SECONDS = 60 * 60,
	/* How long a step trusts a saved sm_lid. That covers a HealthCheckInterval of 300. */
	RECENT_SECONDS = 6 * 60
};

static bool is_within(int64_t then, int64_t seconds, int64_t now)
{
	return then <= now && now - then <= seconds;
}

static bool is_in_use(const struct port *port)
{
	return port_is_active(port) && port->link_layer == LINK_INFINIBAND;
}

static bool link_has_changed(const struct port *port)
{
	const struct cable *then = &port->cable;
	uint64_t downed = port->counters[COUNTER_LINK_DOWNED];

	return !port_is_active(port) || !then->was_active ||
	       (port->rate > 0 && port->rate != then->rate) ||
	       (downed != NO_COUNT && downed > then->link_downed);
}

static void recall_port(const struct saved_fabric *fabric, const struct config *config, int64_t now,
			struct port *port)
{
	struct cable *cable = &port->cable;

	FOR_EACH (saved, &fabric->cables)
		if (saved->guid == port->guid && text_is(saved->port, port->name))
			*cable = saved->cable;
	if (link_has_changed(port)) {
		cable_forget_condition(cable);
		cable->was_active = false;
	}
	if (!config->fabric)
		*cable = (struct cable){ .manager.lid = cable->manager.lid,
					 .settled.lid = cable->settled.lid,
					 .parting_since = cable->parting_since,
					 .was_active = cable->was_active };
	if (cable->silent_since && !is_within(cable->manager_asked, STALE_SECONDS, now))
		cable->manager_asked = 0;
	if (!is_within(cable->errors.excess_at, STALE_SECONDS, now))
		cable->errors.excess = 0;
	port->sm_lid = is_in_use(port) ? cable->settled.lid : 0;
}

static void read_sm_lid(struct sysroot *root, struct port *port, const void *context)
{
	(void)context;
	sysroot_number(root, &port->sm_lid, PORT_DIRECTORY "/sm_lid", port->device, port->number);
}

static bool matches_a_saved_port(const struct node *node, const struct port *port)
{
	FOR_EACH (other, &node->ports)
		if (other->cable.was_active && other->sm_lid == port->sm_lid)
			return true;
	return false;
}

bool reads_managers(const struct probe_request *request, const struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (request->profile == PROFILE_HEALTH && port_is_candidate(port) &&
		    is_in_use(port) && !port->cable.was_active)
			return true;
	return request->queries != QUERIES_NONE;
}

void read_cables(struct sysroot *root, const struct probe_request *request, struct node *node)
{
	struct port_list new_links = { 0 }, known_links = { 0 };

	if (!node->ports.count)
		return;

	struct saved_fabric fabric = fabric_load(root, request->config, &node->facts);
	int64_t now = fabric.is_snapshot ? fabric.time : fabric.now;
	node->facts.steady_time = fabric.now;
	if (request->forgets_cables)
		fabric.cables.count = 0;
	FOR_EACH (port, &node->ports) {
		recall_port(&fabric, request->config, now, port);
		if (is_in_use(port) && port->cable.was_active)
			PUSH(root->arena, &known_links, port);
		else if (is_in_use(port) && (port_is_candidate(port) || reads_every_port(request)))
			PUSH(root->arena, &new_links, port);
	}
	if (request->profile == PROFILE_HEALTH && !reads_managers(request, node))
		return;

	bool trusts_saved =
		request->profile == PROFILE_STEP && is_within(fabric.time, RECENT_SECONDS, now);
	read_side_by_side(root, &new_links, read_sm_lid, NULL);
	/* A new link with a LID that no saved port has may mean that the manager has changed. */
	FOR_EACH (port, &new_links)
		trusts_saved &= matches_a_saved_port(node, *port);
	if (!trusts_saved)
		read_side_by_side(root, &known_links, read_sm_lid, NULL);
}
