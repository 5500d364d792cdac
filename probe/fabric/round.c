/* SPDX-License-Identifier: MIT */
#include "probe/fabric/round.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/model/pool.h"
#include "probe/fabric/umad.h"
#include "probe/parallel.h"

enum {
	PORTS_AT_ONCE = 4,
	/* Eight to twelve minutes, so that nodes that booted together drift apart. */
	INTERVAL_SECONDS = 8 * 60,
	JITTER_SECONDS = 4 * 60
};

static const double asking_seconds = FABRIC_SECONDS - 0.5;
/* For the ports to be closed, and the answer to be sent. */
static const double closing_seconds = 0.2;

struct asking {
	const struct round *round;
	int64_t now, next_due;
	double deadline;
};

static void ask_port(struct sysroot *root, struct port *port, const void *context)
{
	const struct asking *asking = context;

	(void)root;
	FOR_EACH (each, asking->round) {
		struct wire wire = each->wire;

		if (each->port != port)
			continue;
		wire.deadline = asking->deadline;
		if (each->obstacle) {
			port->cable.obstacle = each->obstacle;
			port->cable.due_at = asking->next_due;
		} else {
			survey_port(&wire, port, asking->now, asking->next_due);
		}
	}
}

static bool may_be_asked(const struct node *node, const struct port *port)
{
	const struct cable *cable = &port->cable;

	return port_is_active(port) && port_is_link(node, port) && !port_is_psm(port) &&
	       port->link_layer == LINK_INFINIBAND &&
	       (!cable->misses || cable->cut_off || cable->due_at <= node->facts.steady_time);
}

/* Records each link's present state in its cable. Returns whether a query is due on any port. */
static bool note_links(struct node *node, enum fabric_queries queries)
{
	bool any_due = false;

	FOR_EACH (port, &node->ports) {
		struct cable *cable = &port->cable;

		if (queries == QUERIES_ALL || cable->manager.lid != port->sm_lid)
			cable->due_at = cable->errors.due_at = 0;
		any_due |=
			may_be_asked(node, port) && (cable->due_at <= node->facts.steady_time ||
						     cable->silent_since || cable->parting_since);
		cable->manager.lid = port->sm_lid;
		cable->rate = port->rate > 0 ? port->rate : cable->rate;
		if (port->counters[COUNTER_LINK_DOWNED] != NO_COUNT)
			cable->link_downed = port->counters[COUNTER_LINK_DOWNED];
	}
	return any_due;
}

static bool has_umad_device(struct sysroot *root)
{
	struct strings names = sysroot_list(root, "sys/class/infiniband_mad");

	FOR_EACH (name, &names)
		if (text_after(*name, "umad"))
			return true;
	return false;
}

/* The ports that have waited longest go first, in case the time runs out. */
static int compare_waits(const void *left, const void *right)
{
	const struct port *a = ((const struct round_port *)left)->port;
	const struct port *b = ((const struct round_port *)right)->port;

	if (a->cable.manager_asked != b->cable.manager_asked)
		return a->cable.manager_asked < b->cable.manager_asked ? -1 : 1;
	return a < b ? -1 : 1;
}

/* All ports ask for their manager when any does, so that their answers are of one time. */
static void ask_ports(struct sysroot *root, const struct probe_request *request,
		      const struct round *round, struct node *node)
{
	const struct config *config = request->config;
	double seconds = MIN(asking_seconds, config_probe_seconds(config) / 2);
	int64_t now = node->facts.steady_time;
	uint32_t chance =
		text_hash(text_format(root->arena, "%s %" PRId64, config->node_name, now));
	struct asking asking = {
		.round = round,
		.now = now,
		.next_due = now + INTERVAL_SECONDS + chance % JITTER_SECONDS,
		.deadline = MIN(clock_now() + seconds, request->deadline - closing_seconds) -
			    closing_seconds,
	};

	for (size_t done = 0; done < round->count && clock_now() < asking.deadline;) {
		struct port_list ports = { 0 };

		while (done < round->count && ports.count < PORTS_AT_ONCE)
			PUSH(root->arena, &ports, round->at[done++].port);
		read_side_by_side(root, &ports, ask_port, &asking);
	}
}

static void note_no_device(struct node *node)
{
	FOR_EACH (port, &node->ports) {
		if (!may_be_asked(node, port))
			continue;
		cable_forget_condition(&port->cable);
		port->cable.obstacle = OBSTACLE_NO_DEVICE;
	}
}

struct round round_open(struct sysroot *root, const struct probe_request *request,
			struct node *node)
{
	struct round round = { 0 };

	round.is_snapshot = !sysroot_is_live(root) && sysroot_exists(root, "snapshot");
	if (round.is_snapshot || !note_links(node, request->queries) || !request->config->fabric ||
	    request->queries == QUERIES_NONE)
		return round;
	if (!has_umad_device(root)) {
		note_no_device(node);
		return round;
	}
	FOR_EACH (port, &node->ports) {
		struct round_port opened = { .port = port };

		if (geteuid() != 0 || !may_be_asked(node, port))
			continue;
		opened.obstacle = wire_open(root, port, &opened.wire);
		PUSH(root->arena, &round, opened);
	}
	SORT(&round, compare_waits);
	return round;
}

void round_ask(struct sysroot *root, const struct probe_request *request, const struct round *round,
	       struct node *node)
{
	if (round->is_snapshot) {
		FOR_EACH (port, &node->ports)
			if (port->cable.was_active)
				port->sm_lid = port->cable.settled.lid;
		return;
	}
	if (round->count)
		ask_ports(root, request, round, node);
	FOR_EACH (each, round)
		if (!each->obstacle)
			wire_close(&each->wire);
	pool_settle(node);
	node->facts.read_managers = true;
}
