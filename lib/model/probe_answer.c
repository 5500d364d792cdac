/* SPDX-License-Identifier: MIT */
#include "lib/model/probe_answer.h"

const char *const probe_part_names[] = { "",	    "start",  "sysfs", "verbs", "events", "fabric",
					 "devlink", "before", "after", "tcp",	"values", NULL };

const struct field done_fields[] = {
	FIELD_OF_TYPE("part", FIELD_WORD, struct probe_answer, done, probe_part_names), { 0 }
};
const struct field text_fields[] = { FIELD(struct text_record, text), { 0 } };

static const struct node_facts no_facts = { .boot_id = "unknown" };

/* One record on its way into the answer. A bad one changes nothing, since earlier parts are used.
 */
struct reader {
	struct arena *arena;
	const char *line;
	const struct field *fields;
	struct probe_answer *answer;
	struct node *node;
};

/* Defines a reader that adds an item to an array. The rest of its arguments are the defaults. */
#define APPENDER(name, array, ...)                                                                 \
	static int name(const struct reader *reader)                                               \
	{                                                                                          \
		__typeof__(*reader->array.at) item = { __VA_ARGS__ };                              \
                                                                                                   \
		if (record_read(reader->arena, reader->line, reader->fields, &item))               \
			return -1;                                                                 \
		PUSH(reader->arena, &reader->array, item);                                         \
		return 0;                                                                          \
	}

APPENDER(read_vpd, answer->new_vpds, .role = VPD_ORDINARY)
APPENDER(read_passed_through, node->passed_through, .numa = NO_NUMA)
APPENDER(read_slot, node->slots, .name = "")
APPENDER(read_gpu, node->gpus, .pci.numa = NO_NUMA, .slurm_index = -1)
APPENDER(read_event, node->card_events, .kind = CARD_DEGRADED)
APPENDER(read_trial, answer->trials, .from = "", .to = "")
APPENDER(read_link, answer->seen.links, .state = PORT_UNKNOWN)

/* Its address is all that the baseline can know it by. */
static int read_driverless(const struct reader *reader)
{
	struct pci function = { .numa = NO_NUMA };

	if (record_read(reader->arena, reader->line, reader->fields, &function) ||
	    !*function.address)
		return -1;
	PUSH(reader->arena, &reader->node->driverless, function);
	return 0;
}

static int read_facts(const struct reader *reader)
{
	struct node_facts facts = no_facts;

	if (record_read(reader->arena, reader->line, reader->fields, &facts) || !*facts.boot_id)
		return -1;
	reader->node->facts = facts;
	return 0;
}

static int read_notes(const struct reader *reader)
{
	struct node_facts facts = reader->node->facts;

	facts.log_denied = false;
	*facts.omission = *facts.last_fault = '\0';
	if (record_read(reader->arena, reader->line, reader->fields, &facts))
		return -1;
	reader->node->facts = facts;
	return 0;
}

static int read_port(const struct reader *reader)
{
	return node_read_port(reader->arena, reader->line, reader->node);
}

static int read_interface(const struct reader *reader)
{
	return node_read_interface(reader->arena, reader->line, reader->node);
}

static int read_numa(const struct reader *reader)
{
	return node_read_numa(reader->arena, reader->line, reader->node);
}

static int read_address(const struct reader *reader)
{
	struct address_record record = { "", "" };
	struct address address;

	if (record_read(reader->arena, reader->line, reader->fields, &record) ||
	    STORE(address.interface, record.interface) ||
	    ipv4_parse(record.ipv4, 32, &address.ipv4))
		return -1;
	PUSH(reader->arena, &reader->node->addresses, address);
	return 0;
}

static struct port *port_named(const struct reader *reader)
{
	struct port_key key = { 0 };

	record_read(reader->arena, reader->line, port_key_fields, &key);
	return (struct port *)node_port(reader->node, key.port);
}

static int read_into_port(const struct reader *reader)
{
	struct port *port = port_named(reader);

	if (!port)
		return -1;

	struct port changed = *port;
	if (record_read(reader->arena, reader->line, reader->fields, &changed))
		return -1;
	*port = changed;
	return 0;
}

static int read_cable(const struct reader *reader)
{
	struct port *port = port_named(reader);
	struct cable cable = { 0 };

	if (!port || record_read(reader->arena, reader->line, reader->fields, &cable))
		return -1;
	port->cable = cable;
	return 0;
}

static int read_meter(const struct reader *reader)
{
	struct observation *seen = &reader->answer->seen;
	struct meter meter = meter_unread(NETWORK_ETHERNET);

	if (record_read(reader->arena, reader->line, reader->fields, &meter) || !meter.unit)
		return -1;
	PUSH(reader->arena, reader->answer->done < PART_BEFORE ? &seen->before : &seen->after,
	     meter);
	return 0;
}

static int read_tcp(const struct reader *reader)
{
	struct observation seen = reader->answer->seen;

	if (record_read(reader->arena, reader->line, reader->fields, &seen))
		return -1;
	reader->answer->seen = seen;
	return 0;
}

static const char *text_in(const struct reader *reader)
{
	struct text_record record = { "" };

	record_read(reader->arena, reader->line, text_fields, &record);
	return record.text;
}

static int read_value(const struct reader *reader)
{
	PUSH(reader->arena, &reader->answer->values, text_in(reader));
	return 0;
}

static int read_failure(const struct reader *reader)
{
	reader->answer->problem = text_in(reader);
	return 0;
}

static int read_done(const struct reader *reader)
{
	struct probe_answer *answer = reader->answer;
	size_t numa_nodes = reader->node->numa_nodes.count;
	enum probe_part before = answer->done;

	if (reader->node->distances.count != numa_nodes * numa_nodes)
		return -1;
	record_read(reader->arena, reader->line, done_fields, answer);
	if (answer->done >= before)
		return 0;
	answer->done = before;
	return -1;
}

/* A kind is skipped after its last part. So once the probe is unprivileged, it can add no port. */
static const struct kind {
	const char *name;
	enum probe_part last_part;
	int (*read)(const struct reader *reader);
	const struct field *fields;
} kinds[] = {
	{ "node", PART_SYSFS, read_facts, facts_fields },
	{ "vpd", PART_SYSFS, read_vpd, vpd_fields },
	{ "port", PART_SYSFS, read_port, NULL },
	{ "counters", PART_SYSFS, read_into_port, counter_fields },
	{ "interface", PART_SYSFS, read_interface, NULL },
	{ "address", PART_SYSFS, read_address, address_fields },
	{ "driverless", PART_SYSFS, read_driverless, pci_fields },
	{ "passed-through", PART_SYSFS, read_passed_through, pci_fields },
	{ "slot", PART_SYSFS, read_slot, slot_fields },
	{ "numa", PART_SYSFS, read_numa, NULL },
	{ "gpu", PART_SYSFS, read_gpu, gpu_fields },
	{ "verbs", PART_VERBS, read_into_port, verbs_fields },
	{ "notes", PART_FABRIC, read_notes, notes_fields },
	{ "event", PART_EVENTS, read_event, card_event_fields },
	{ "reporter", PART_DEVLINK, read_into_port, reporter_fields },
	{ "cable", PART_FABRIC, read_cable, cable_fields },
	{ "manager", PART_FABRIC, read_into_port, manager_fields },
	{ "meter", PART_AFTER, read_meter, meter_fields },
	{ "link", PART_AFTER, read_link, link_fields },
	{ "tcp", PART_TCP, read_tcp, tcp_fields },
	{ "trial", PART_VALUES, read_trial, trial_fields },
	{ "value", PART_VALUES, read_value, NULL },
	{ "failed", PART_VALUES, read_failure, NULL },
	{ "done", PART_VALUES, read_done, NULL },
};

static int read_line(struct arena *arena, const char *line, struct probe_answer *answer)
{
	for (const struct kind *kind = kinds; kind < kinds + LENGTH(kinds); kind++)
		if (*line == *kind->name && record_is(line, kind->name))
			return answer->done >= kind->last_part
				       ? 0
				       : kind->read(&(struct reader){ arena, line, kind->fields,
								      answer, &answer->node });
	return 0;
}

/* Ports are large, so their array is made once instead of grown. */
static void make_room_for_ports(struct arena *arena, const struct strings *lines, struct node *node)
{
	FOR_EACH (line, lines)
		node->ports.capacity +=
			record_is(*line, "port") && node->ports.capacity < NODE_PORTS_MAX;
	node->ports.at = arena_alloc(arena, node->ports.capacity, sizeof(*node->ports.at));
}

struct probe_answer probe_answer_read(struct arena *arena, const char *text)
{
	const char *body = text_after(text, PROBE_ANSWER_START);
	struct probe_answer answer = { .done = body ? PART_START : PART_NONE,
				       .node.facts = no_facts };
	struct strings lines = text_split(arena, body ? body : "", '\n');

	if (!body && strchr(text, '\n'))
		answer.problem = text_format(
			arena, "slurm-ib-probe is damaged or of another release (it said %s)",
			text_quoted(arena, text_slice(arena, text, strcspn(text, "\n"))));
	make_room_for_ports(arena, &lines, &answer.node);
	/* What follows the last newline was cut short. */
	for (size_t i = 0; i + 1 < lines.count && !answer.problem; i++)
		if (read_line(arena, lines.at[i], &answer))
			answer.problem = text_format(arena, "slurm-ib-probe gave a bad record, %s",
						     text_quoted(arena, lines.at[i]));
	answer.node.facts.devlink_unknown = answer.done < PART_DEVLINK;
	return answer;
}
