/* SPDX-License-Identifier: MIT */
#include "probe/node/link_events.h"

#include "probe/node/read.h"

/* Connections that died for want of an answer, as mlx5, mlx4 and Soft-RoCE count them. */
static uint64_t count_exhausted(struct sysroot *root, const struct port *port)
{
	static const char *const files[] = { "hw_counters/req_transport_retries_exceeded",
					     "hw_counters/sq_num_tree",
					     "hw_counters/retry_exceeded_err" };

	for (size_t i = 0; i < LENGTH(files); i++) {
		uint64_t count = port_count(root, port, files[i]);

		if (count != NO_COUNT)
			return count;
	}

	/* An older mlx5 has only its failed requests, of which the flushed ones are no cause. */
	uint64_t failed = port_count(root, port, "hw_counters/req_cqe_error");
	uint64_t flushed = port_count(root, port, "hw_counters/req_cqe_flush_error");
	return failed != NO_COUNT && flushed <= failed ? failed - flushed : NO_COUNT;
}

static struct link_counts read_counts(struct sysroot *root, const struct port *port)
{
	uint64_t downed = port_count(
		root, port, *port->parent ? "hw_counters/link_downed" : "counters/link_downed");

	return (struct link_counts){
		downed,
		downed >= UINT8_MAX
			? roce_interface_number(root, port, counter_name(COUNTER_CARRIER_DOWN))
			: NO_COUNT,
		count_exhausted(root, port),
	};
}

static bool rose(uint64_t before, uint64_t after)
{
	return after != NO_COUNT && after > before;
}

struct link_counts *link_events_start(struct sysroot *root, const struct ports *ports)
{
	struct link_counts *counts = arena_alloc(root->arena, ports->count, sizeof(*counts));

	for (size_t i = 0; i < ports->count; i++)
		counts[i] = read_counts(root, ports->at[i]);
	return counts;
}

static const char *fault_of(const struct card_events *log, const struct port *port)
{
	FOR_EACH (event, log)
		if (event->kind == CARD_FAULT && (text_is(event->address, port->pci.address) ||
						  text_is(event->address, port->physical)))
			return event->words;
	return port->firmware_error ? "its firmware does not answer" : "";
}

struct link_events link_events_finish(struct sysroot *root, const struct port *then,
				      struct link_counts before, const struct card_events *log)
{
	struct link_counts after = read_counts(root, then);
	struct port port = *then;

	read_state(root, &port);

	struct link_events events = {
		.state = port.state,
		.is_gone = !sysroot_exists(root, PORT_DIRECTORY, port.device, port.number),
		.went_down = rose(before.downed, after.downed) ||
			     rose(before.carrier_downs, after.carrier_downs),
		.ran_out_of_retries = rose(before.exhausted, after.exhausted),
	};
	STORE(events.port, port.name);
	STORE(events.card_fault, fault_of(log, &port));
	return events;
}
