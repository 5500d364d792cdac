/* SPDX-License-Identifier: MIT */
#include "probe/events/events.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "lib/model/probe_request.h"
#include "lib/state/stuck.h"
#include "probe/events/devlink.h"
#include "probe/events/kernel_log.h"

static bool has_reporters(const struct node *node, const struct port *port)
{
	return port_is_link(node, port) && text_is(port->driver, "mlx5_core");
}

/* Through the descriptor, since nobody may not be allowed to reach the sysroot. */
static void read_stubs(struct arena *arena, int directory, struct port *port)
{
	struct sysroot stubs = sysroot_at(arena, ".");

	if (directory < 0 || fchdir(directory))
		return;
	port->is_in_fatal_error =
		text_is(sysroot_text(&stubs, "%s/fw_fatal", port->physical), "error");
	sysroot_number(&stubs, &port->counters[COUNTER_FIRMWARE], "%s/errors", port->physical);
}

static void ask_reporters(struct port *port)
{
	struct reporter fatal, other;

	if (devlink_ask("pci", port->physical, "fw_fatal", &fatal))
		return;
	port->is_in_fatal_error = fatal.in_error;
	/* "fw" has no recovery, so its state may stay "error". Only its count tells. */
	if (devlink_ask("pci", port->physical, "fw", &other) == 0)
		port->counters[COUNTER_FIRMWARE] = other.errors + fatal.recoveries;
}

struct events events_open(struct sysroot *root, const struct config *config, struct node *node)
{
	struct events events = { .log = -1, .locks = -1, .stubs = -1 };

	if (!node->ports.count)
		return events;
	events.log = kernel_log_open(root);
	node->facts.log_denied = events.log < 0 && (errno == EPERM || errno == EACCES);
	/* Another query would only make this job wait, and leave one more process behind. */
	events.skips_devlink = stuck_count(root->arena, config, STUCK_IN_DEVLINK, false);
	events.locks = stuck_open(root->arena, config);
	if (!sysroot_is_live(root))
		events.stubs = open(sysroot_path(root, "devlink"), O_DIRECTORY | O_CLOEXEC);
	return events;
}

void events_read_log(const struct sysroot *root, const struct events *events, struct node *node)
{
	if (events->log >= 0)
		kernel_log_read(root, events->log, &node->card_events);
}

int events_read_devlink(const struct sysroot *root, const struct events *events, struct node *node)
{
	if (events->skips_devlink)
		return -1;
	stuck_announce(events->locks, STUCK_IN_DEVLINK, DEVLINK_SECONDS);
	FOR_EACH (port, &node->ports) {
		if (!has_reporters(node, port))
			continue;
		if (sysroot_is_live(root))
			ask_reporters(port);
		else
			read_stubs(root->arena, events->stubs, port);
	}
	if (events->locks >= 0)
		close(events->locks);
	return 0;
}
