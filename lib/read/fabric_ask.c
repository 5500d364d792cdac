/* SPDX-License-Identifier: MIT */
/* Which ports are asked, when, and for how long. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/model/pool.h"
#include "lib/read/fabric.h"
#include "lib/read/umad.h"

enum {
	PORTS_AT_ONCE = 4,
	/* Eight to twelve minutes, so that nodes that booted together drift apart. */
	INTERVAL_SECONDS = 8 * 60,
	JITTER_SECONDS = 4 * 60
};

static const double asking_seconds = 2.5;
/* For a child to close its port, and for one that is stuck to be left behind. */
static const double closing_seconds = 0.2;

struct errand {
	struct arena *arena;
	struct port *port;
	int64_t now, next_due;
	double deadline;
	struct child child;
};

struct errands {
	ARRAY_OF(struct errand);
};

static int ask_and_send(int fd, void *context)
{
	const struct errand *errand = context;
	struct port *port = errand->port;
	struct wire wire = { .deadline = errand->deadline - closing_seconds };
	enum obstacle obstacle = wire_open(errand->arena, port, &wire);

	if (obstacle) {
		port->cable.obstacle = obstacle;
		port->cable.due_at = errand->next_due;
	} else {
		survey_port(&wire, port, errand->now, errand->next_due);
		wire_close(&wire);
	}
	return file_write_all(fd, &port->cable, sizeof(port->cable));
}

static void run_errands(struct errand *errands, size_t count)
{
	size_t started = 0;

	while (started < count && child_start(errands->arena, &errands[started].child, ask_and_send,
					      &errands[started]) == 0)
		started++;
	for (struct errand *errand = errands; errand < errands + started; errand++) {
		struct cable cable;

		if (child_read(&errand->child, &cable, sizeof(cable), errand->deadline) ==
		    sizeof(cable))
			errand->port->cable = cable;
		child_finish(&errand->child, errand->deadline);
	}
}

static bool any_answered(const struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (port->cable.has_answered)
			return true;
	return false;
}

/* If the node's first query was refused, that holds for all of its ports. */
static bool spread_refusal(struct node *node)
{
	bool refused = false;

	FOR_EACH (port, &node->ports)
		refused |= port->cable.obstacle == OBSTACLE_REFUSED;
	if (!refused || any_answered(node))
		return false;
	FOR_EACH (port, &node->ports)
		port->cable.obstacle = OBSTACLE_REFUSED;
	return true;
}

static bool may_be_asked(const struct node *node, const struct port *port)
{
	const struct cable *cable = &port->cable;

	return port_is_active(port) && port_is_link(node, port) && !port_is_psm(port) &&
	       port->link_layer == LINK_INFINIBAND && cable->obstacle != OBSTACLE_REFUSED &&
	       (cable->obstacle != OBSTACLE_UNANSWERED || cable->cut_off ||
		cable->due_at <= node->facts.time);
}

/* Returns whether there is a question for some port. */
static bool note_links(struct node *node, unsigned scope)
{
	bool any_due = false;

	FOR_EACH (port, &node->ports) {
		struct cable *cable = &port->cable;

		if ((scope & READ_FABRIC_ANEW) || cable->manager.lid != port->sm_lid)
			cable->due_at = 0;
		any_due |=
			may_be_asked(node, port) && (cable->due_at <= node->facts.time ||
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

/* Where time is short, those that have waited longest go first. */
static int compare_errands(const void *left, const void *right)
{
	const struct port *a = ((const struct errand *)left)->port;
	const struct port *b = ((const struct errand *)right)->port;

	if (a->cable.manager_asked != b->cable.manager_asked)
		return a->cable.manager_asked < b->cable.manager_asked ? -1 : 1;
	return a < b ? -1 : 1;
}

/* Each port asks for its manager when any does, so that their answers are of one time. */
static void ask_ports(struct arena *arena, const struct config *config, struct node *node,
		      double deadline)
{
	int64_t now = node->facts.time;
	uint32_t chance = text_hash(text_format(arena, "%s %" PRId64, config->node_name, now));
	struct errand errand = { .arena = arena,
				 .now = now,
				 .next_due = now + INTERVAL_SECONDS + chance % JITTER_SECONDS,
				 .deadline = deadline };
	struct errands errands = { 0 };

	FOR_EACH (port, &node->ports) {
		errand.port = port;
		if (may_be_asked(node, port))
			PUSH(arena, &errands, errand);
	}
	SORT(&errands, compare_errands);
	for (size_t done = 0, count; done < errands.count; done += count) {
		if (spread_refusal(node) || clock_now() + closing_seconds >= deadline)
			break;
		count = any_answered(node) ? MIN(errands.count - done, PORTS_AT_ONCE) : 1;
		run_errands(errands.at + done, count);
	}
	spread_refusal(node);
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

void fabric_ask(struct sysroot *root, const struct read_request *request, struct node *node,
		double deadline)
{
	const struct config *config = request->config;
	double seconds = MIN(asking_seconds, config_probe_seconds(config) / 2);
	bool is_snapshot = !sysroot_is_live(root) && sysroot_exists(root, "snapshot");
	bool saves = request->keeps_state && node->ports.count;

	if (is_snapshot) {
		FOR_EACH (port, &node->ports)
			port->sm_lid =
				port->cable.was_active ? port->cable.settled.lid : port->sm_lid;
		return;
	}
	if (note_links(node, request->scope) && config->fabric) {
		if (!has_umad_device(root))
			note_no_device(node);
		/* A health check that cannot remember would ask everything each time. */
		else if (geteuid() == 0 && (!saves || fabric_can_be_saved(root->arena, config)))
			ask_ports(root->arena, config, node,
				  MIN(clock_now() + seconds, deadline - closing_seconds));
	}
	pool_settle(node);
	if (saves)
		fabric_save(root->arena, config, node);
}
