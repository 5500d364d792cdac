/* SPDX-License-Identifier: MIT */
/*
 * The state file "history". Fields have tabs between them:
 *   run      BOOT TIMEOUTS HEALTHY_AT FINISHED
 *   port     NAME PCI IS_VF WAS_ACTIVE BEST_RATE SAMPLED COUNTER x 4
 *   rise     SINCE BY x 4, of the port above
 *   finding  SEVERITY ID SUBJECT MESSAGE
 */
#include <inttypes.h>

#include "lib/health/fields.h"
#include "lib/health/history.h"

static void add_counters(struct arena *arena, struct text *text, const uint64_t *counters)
{
	text_add(arena, text, "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n", counters[0],
		 counters[1], counters[2], counters[3]);
}

_Static_assert(COUNTER_COUNT == 4, "another counter needs another format version");

const char *history_format(struct arena *arena, const struct history *history)
{
	struct text text = { 0 };

	text_add(arena, &text, "run\t%s\t%d\t%" PRId64 "\t%.6f\n",
		 text_printable(arena, history->boot_id), history->timeouts, history->healthy_at,
		 history->finished);
	FOR_EACH (port, &history->ports) {
		/* Such a name would come back as that of a port that is gone. */
		if (strpbrk(port->name, "\t\n"))
			continue;
		text_add(arena, &text, "port\t%s\t%s\t%d\t%d\t%.3f\t%" PRId64, port->name,
			 port->pci, port->is_virtual_function, port->was_active, port->best_rate,
			 port->sampled);
		add_counters(arena, &text, port->counters);
		FOR_EACH (rise, &port->rises) {
			text_add(arena, &text, "rise\t%" PRId64, rise->since);
			add_counters(arena, &text, rise->by);
		}
	}
	FOR_EACH (finding, &history->findings)
		text_add(arena, &text, "finding\t%d\t%s\t%s\t%s\n", finding->severity, finding->id,
			 finding->subject, finding->message);
	return text.at;
}

static void read_counters(struct fields *fields, uint64_t *counters)
{
	for (int i = 0; i < COUNTER_COUNT; i++)
		counters[i] = field_number(fields, UINT64_MAX);
}

static void read_run(struct fields *fields, struct history *history)
{
	history->boot_id = field_text(fields);
	history->timeouts = (int)field_number(fields, INT32_MAX / 2);
	history->healthy_at = field_time(fields);
	history->finished = field_decimal(fields);
}

static void read_port(struct arena *arena, struct fields *fields, struct history *history)
{
	struct port_history port = { .name = field_text(fields) };

	port.pci = field_text(fields);
	port.is_virtual_function = field_number(fields, 1);
	port.was_active = field_number(fields, 1);
	port.best_rate = field_decimal(fields);
	port.sampled = field_time(fields);
	read_counters(fields, port.counters);
	PUSH(arena, &history->ports, port);
}

static void read_rise(struct arena *arena, struct fields *fields, struct port_history *port)
{
	struct rise rise = { .since = field_time(fields) };

	read_counters(fields, rise.by);
	PUSH(arena, &port->rises, rise);
}

static void read_finding(struct arena *arena, struct fields *fields, struct history *history)
{
	enum severity severity = (enum severity)field_number(fields, SEVERITY_CRITICAL);
	const char *id = text_printable(arena, field_text(fields));
	const char *subject = field_text(fields);

	finding_add(arena, &history->findings, severity, id, subject, "%s", field_text(fields));
}

int history_parse(struct arena *arena, const struct strings *lines, struct history *history)
{
	struct history parsed = { 0 };

	*history = parsed;
	FOR_EACH (line, lines) {
		struct fields fields = fields_of(arena, *line);
		const char *kind = field_text(&fields);

		if (text_is(kind, "run"))
			read_run(&fields, &parsed);
		else if (text_is(kind, "port"))
			read_port(arena, &fields, &parsed);
		else if (text_is(kind, "rise") && parsed.ports.count)
			read_rise(arena, &fields, &parsed.ports.at[parsed.ports.count - 1]);
		else if (text_is(kind, "finding"))
			read_finding(arena, &fields, &parsed);
		else
			return -1;
		if (fields.damaged || fields.rest.count || !parsed.boot_id)
			return -1;
	}
	*history = parsed;
	return 0;
}
