/* SPDX-License-Identifier: MIT */
#include "probe/answer.h"

#include <unistd.h>

#include "lib/base/file.h"

static int answer_fd = -1;

static void send_text(const char *text)
{
	if (answer_fd >= 0 && file_write_all(answer_fd, text, strlen(text)))
		_exit(1);
}

void answer_start(int fd)
{
	answer_fd = fd;
	send_text(PROBE_ANSWER_START);
}

void answer_send(struct text *records)
{
	send_text(text_string(records));
	*records = (struct text){ 0 };
}

void answer_part(struct arena *arena, enum probe_part part, struct text *records)
{
	record_add(arena, records, "done", done_fields, &(struct probe_answer){ .done = part });
	answer_send(records);
}

int answer_failure(struct arena *arena, const char *problem)
{
	struct text record = { 0 };

	record_add(arena, &record, "failed", text_fields, &(struct text_record){ problem });
	answer_send(&record);
	return 1;
}

void answer_add_value(struct arena *arena, struct text *records, const char *value)
{
	record_add(arena, records, "value", text_fields, &(struct text_record){ value });
}

static void add_for_port(struct arena *arena, struct text *records, const char *kind,
			 const struct port *port, const struct field *fields, const void *from)
{
	text_add_item(arena, records, "", kind);
	record_add_fields(arena, records, port_key_fields, &(struct port_key){ port->name });
	record_add(arena, records, "", fields, from);
}

static bool has_a_counter(const struct port *port)
{
	for (int i = 0; i < COUNTER_COUNT; i++)
		if (port->counters[i] != NO_COUNT)
			return true;
	return false;
}

static void add_numa_node(struct arena *arena, struct text *records, const struct node *node,
			  size_t index)
{
	size_t count = node->numa_nodes.count;
	struct numbers distances = { .at = node->distances.at + index * count, .count = count };
	struct numbers cpus = { 0 }, places = { 0 };

	FOR_EACH (cpu, &node->cpus) {
		if (cpu->numa != (int)index)
			continue;
		PUSH(arena, &cpus, (int)(cpu - node->cpus.at));
		PUSH(arena, &places, cpu->core);
	}
	record_add(arena, records, "numa", numa_fields,
		   &(struct numa_record){
			   node->numa_nodes.at[index].id, node->numa_nodes.at[index].cores,
			   numbers_format(arena, &distances), numbers_format(arena, &cpus),
			   numbers_format(arena, &places) });
}

void answer_add_notes(struct arena *arena, struct text *records, const struct node *node)
{
	record_add(arena, records, "notes", notes_fields, &node->facts);
}

void answer_add_sysfs(struct arena *arena, struct text *records, const struct node *node)
{
	record_add(arena, records, "node", facts_fields, &node->facts);
	answer_add_notes(arena, records, node);
	FOR_EACH (port, &node->ports) {
		record_add(arena, records, "port", port_fields, port);
		add_for_port(arena, records, "cable", port, cable_fields, &port->cable);
		if (has_a_counter(port))
			add_for_port(arena, records, "counters", port, counter_fields, port);
	}
	FOR_EACH (interface, &node->interfaces)
		record_add(arena, records, "interface", interface_fields, interface);
	FOR_EACH (address, &node->addresses)
		record_add(arena, records, "address", address_fields,
			   &(struct address_record){ address->interface,
						     ipv4_format(arena, address->ipv4) });
	FOR_EACH (function, &node->driverless)
		record_add(arena, records, "driverless", pci_fields, function);
	FOR_EACH (function, &node->passed_through)
		record_add(arena, records, "passed-through", pci_fields, function);
	FOR_EACH (slot, &node->slots)
		record_add(arena, records, "slot", slot_fields, slot);
	for (size_t i = 0; i < node->numa_nodes.count; i++)
		add_numa_node(arena, records, node, i);
	FOR_EACH (gpu, &node->gpus)
		record_add(arena, records, "gpu", gpu_fields, gpu);
}

void answer_add_verbs(struct arena *arena, struct text *records, const struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (port->opens != UNKNOWN || *port->open_problem)
			add_for_port(arena, records, "verbs", port, verbs_fields, port);
}

void answer_add_log(struct arena *arena, struct text *records, const struct node *node)
{
	answer_add_notes(arena, records, node);
	FOR_EACH (event, &node->card_events)
		record_add(arena, records, "event", card_event_fields, event);
}

void answer_add_devlink(struct arena *arena, struct text *records, const struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (port->is_in_fatal_error || port->counters[COUNTER_FIRMWARE] != NO_COUNT)
			add_for_port(arena, records, "reporter", port, reporter_fields, port);
}

void answer_add_fabric(struct arena *arena, struct text *records, const struct node *node)
{
	FOR_EACH (port, &node->ports) {
		add_for_port(arena, records, "cable", port, cable_fields, &port->cable);
		add_for_port(arena, records, "manager", port, manager_fields, port);
	}
	answer_add_notes(arena, records, node);
}
