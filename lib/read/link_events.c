/* SPDX-License-Identifier: MIT */
#include "lib/read/link_events.h"

#include "lib/read/read.h"

#define PORT "sys/class/infiniband/%s/ports/%d"

static uint64_t count_in(struct sysroot *root, const struct port *port, const char *file)
{
	uint64_t count;

	return sysroot_number(root, &count, PORT "/%s", port->device, port->number, file) ? NO_COUNT
											  : count;
}

/* Connections that died for want of an answer, as mlx5, mlx4 and Soft-RoCE count them. */
static uint64_t count_exhausted(struct sysroot *root, const struct port *port)
{
	static const char *const files[] = { "hw_counters/req_transport_retries_exceeded",
					     "hw_counters/sq_num_tree",
					     "hw_counters/retry_exceeded_err" };

	for (size_t i = 0; i < LENGTH(files); i++) {
		uint64_t count = count_in(root, port, files[i]);

		if (count != NO_COUNT)
			return count;
	}

	/* An older mlx5 has only its failed requests, of which the flushed ones are no cause. */
	uint64_t failed = count_in(root, port, "hw_counters/req_cqe_error");
	uint64_t flushed = count_in(root, port, "hw_counters/req_cqe_flush_error");
	return failed != NO_COUNT && flushed <= failed ? failed - flushed : NO_COUNT;
}

static struct link_counts read_counts(struct sysroot *root, const struct port *port)
{
	return (struct link_counts){
		count_in(root, port,
			 *port->parent ? "hw_counters/link_downed" : "counters/link_downed"),
		count_exhausted(root, port),
	};
}

static bool rose(uint64_t before, uint64_t after)
{
	return after != NO_COUNT && after > before;
}

struct link_start link_events_start(struct sysroot *root, const struct node *node)
{
	struct link_start start = { .uptime = read_facts(root).uptime,
				    .of_port = arena_alloc(root->arena, node->ports.count,
							   sizeof(*start.of_port)) };

	for (size_t i = 0; i < node->ports.count; i++)
		start.of_port[i] = read_counts(root, &node->ports.at[i]);
	return start;
}

static const char *fault_since(const struct card_events *events, const struct port *port,
			       double uptime)
{
	FOR_EACH (event, events)
		if (event->kind == CARD_FAULT && event->uptime >= uptime &&
		    (text_is(event->address, port->pci.address) ||
		     text_is(event->address, port->physical)))
			return event->words;
	return port->firmware_error ? "its firmware does not answer" : "";
}

void link_events_finish(struct sysroot *root, struct node *node, const struct link_start *start,
			bool reads_log, struct observation *seen)
{
	struct card_events log = { 0 };

	if (reads_log && start->uptime > 0)
		read_card_events(root, &log);
	FOR_EACH (port, &node->ports) {
		struct link_counts before = start->of_port[port - node->ports.at];
		struct link_counts after = read_counts(root, port);

		read_state(root, port);

		struct link_events events = {
			.state = port->state,
			.is_gone = !sysroot_exists(root, PORT, port->device, port->number),
			.went_down = rose(before.downed, after.downed),
			.ran_out_of_retries = rose(before.exhausted, after.exhausted),
		};
		STORE(events.port, port->name);
		STORE(events.card_fault, fault_since(&log, port, start->uptime));
		PUSH(root->arena, &seen->links, events);
	}
}
