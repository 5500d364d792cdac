/* SPDX-License-Identifier: MIT */
#include "probe/events/events.h"

#include <errno.h>
#include <unistd.h>

#include "lib/model/probe_request.h"
#include "lib/state/stuck.h"
#include "probe/events/devlink.h"
#include "probe/events/kernel_log.h"

static bool has_reporters(const struct node *node, const struct port *port)
{
	return port_is_link(node, port) && text_is(port->driver, "mlx5_core");
}

static void read_stubs(struct sysroot *root, struct port *port)
{
	const char *address = port->pci.address;

	port->is_in_fatal_error =
		text_is(sysroot_text(root, "devlink/%s/fw_fatal", address), "error");
	sysroot_number(root, &port->counters[COUNTER_FIRMWARE], "devlink/%s/errors", address);
}

static void ask_reporters(struct port *port)
{
	struct reporter fatal, other;

	if (devlink_ask("pci", port->pci.address, "fw_fatal", &fatal))
		return;
	port->is_in_fatal_error = fatal.in_error;
	/* "fw" has no recovery, so its state may stay "error". Only its count tells. */
	if (devlink_ask("pci", port->pci.address, "fw", &other) == 0)
		port->counters[COUNTER_FIRMWARE] = other.errors + fatal.recoveries;
}

struct events events_open(struct sysroot *root, const struct config *config, struct node *node)
{
	struct events events = { .log = -1, .lock = -1 };

	if (!node->ports.count)
		return events;
	events.log = kernel_log_open(root);
	node->facts.log_denied = events.log < 0 && (errno == EPERM || errno == EACCES);
	/* Another query would only make this job wait, and leave one more process behind. */
	events.skips_devlink = stuck_count(root->arena, config, STUCK_IN_DEVLINK, false);
	if (events.skips_devlink) {
		STORE(node->facts.omission,
		      "devlink was not checked, as an earlier query is still stuck");
		return events;
	}
	events.lock = stuck_announce(root->arena, config, STUCK_IN_DEVLINK, EVENTS_SECONDS);
	FOR_EACH (port, &node->ports)
		if (!sysroot_is_live(root) && has_reporters(node, port))
			read_stubs(root, port);
	return events;
}

void events_read_log(const struct sysroot *root, const struct events *events, struct node *node)
{
	if (events->log >= 0)
		kernel_log_read(root, events->log, &node->card_events);
}

void events_read_devlink(const struct sysroot *root, const struct events *events, struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (sysroot_is_live(root) && !events->skips_devlink && has_reporters(node, port))
			ask_reporters(port);
	if (events->lock >= 0)
		close(events->lock);
}
