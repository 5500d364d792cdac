/* SPDX-License-Identifier: MIT */
/* The state file "history". */
#include "lib/model/node_records.h"
#include "lib/state/state_records.h"

struct finding_record {
	enum severity severity;
	const char *id, *subject, *message;
};

/* Format 1 had no baseline, but noted this of each port. */
struct format1_port {
	double best_rate;
	bool is_virtual_function;
};

#define AS_SAMPLE(name, file, maximum)                                                             \
	FIELD_AS(file, struct port_history, counters[COUNTER_##name]),
#define AS_RISE(name, file, maximum) FIELD_AS(file, struct rise, by[COUNTER_##name]),

static const struct field run_fields[] = {
	FIELD(struct history, boot_id),
	FIELD_AS("time", struct history, last_run.time),
	FIELD_AS("uptime", struct history, last_run.uptime),
	FIELD(struct history, log_forgotten),
	FIELD(struct history, timeouts),
	FIELD(struct history, healthy_at),
	FIELD(struct history, flapped_at),
	FIELD(struct history, resumed_at),
	FIELD(struct history, node_name),
	FIELD(struct history, baseline_read_from),
	FIELD(struct history, baseline_unsaved),
	FIELD(struct history, baseline_problem),
	FIELD(struct history, finished),
	FIELD(struct history, read_at),
	{ 0 },
};

static const struct field sample_fields[] = {
	FIELD(struct port_history, name),	FIELD(struct port_history, pci),
	FIELD(struct port_history, was_active), FIELD(struct port_history, firmware_errors),
	FIELD(struct port_history, sampled),	COUNTER_TABLE(AS_SAMPLE){ 0 },
};

static const struct field rise_fields[] = {
	FIELD(struct rise, since),
	FIELD(struct rise, until),
	COUNTER_TABLE(AS_RISE){ 0 },
};

static const struct field format1_fields[] = {
	FIELD(struct format1_port, best_rate),
	FIELD(struct format1_port, is_virtual_function),
	{ 0 },
};

static const struct field finding_fields[] = {
	WORD_FIELD(struct finding_record, severity, severity_names),
	FIELD(struct finding_record, id),
	FIELD(struct finding_record, subject),
	FIELD(struct finding_record, message),
	{ 0 },
};

const char *history_format(struct arena *arena, const struct history *history)
{
	struct text text = { 0 };

	record_add(arena, &text, "run", run_fields, history);
	FOR_EACH (port, &history->ports) {
		record_add(arena, &text, "port", sample_fields, port);
		FOR_EACH (rise, &port->rises)
			record_add(arena, &text, "rise", rise_fields, rise);
	}
	FOR_EACH (event, &history->card_events)
		record_add(arena, &text, "event", card_event_fields, event);
	text_add_item(arena, &text, "", baseline_format(arena, &history->baseline));
	FOR_EACH (finding, &history->findings)
		record_add(arena, &text, "finding", finding_fields,
			   &(struct finding_record){ finding->severity, finding_name(finding->id),
						     finding->subject, finding->message });
	return text.at;
}

static int read_port(struct arena *arena, const char *line, struct history *history)
{
	struct port_history port = { .pci = "" };

	for (int i = 0; i < COUNTER_COUNT; i++)
		port.counters[i] = NO_COUNT;
	if (record_read(arena, line, sample_fields, &port) || !port.name)
		return -1;
	PUSH(arena, &history->ports, port);

	struct format1_port old = { .best_rate = -1 };
	struct expected_port expected = {
		.name = port.name, .pci = port.pci, .link_layer = LINK_OTHER, .since = port.sampled
	};
	const char *colon = strrchr(port.name, ':');
	if (record_read(arena, line, format1_fields, &old))
		return -1;
	expected.rate = old.best_rate;
	if (old.best_rate >= 0 && port.was_active && !old.is_virtual_function && colon &&
	    number_parse_int(colon + 1, UINT8_MAX, &expected.number) == 0)
		PUSH(arena, &history->baseline.ports, expected);
	return 0;
}

static int read_rise(struct arena *arena, const char *line, struct history *history)
{
	struct rise rise = { 0 };

	if (!history->ports.count || record_read(arena, line, rise_fields, &rise))
		return -1;
	PUSH(arena, &history->ports.at[history->ports.count - 1].rises, rise);
	return 0;
}

static int read_event(struct arena *arena, const char *line, struct history *history)
{
	struct card_event event = { .kind = CARD_DEGRADED };

	if (record_read(arena, line, card_event_fields, &event))
		return -1;
	PUSH(arena, &history->card_events, event);
	return 0;
}

static int read_finding(struct arena *arena, const char *line, struct history *history)
{
	struct finding_record record = { .subject = "", .message = "" };

	if (record_read(arena, line, finding_fields, &record))
		return -1;
	if (finding_named(record.id))
		finding_add(arena, &history->findings, record.severity, finding_named(record.id),
			    record.subject, "%s", record.message);
	return 0;
}

static int read_line(struct arena *arena, const char *line, struct history *history)
{
	if (record_is(line, "run"))
		return record_read(arena, line, run_fields, history);
	if (record_is(line, "port"))
		return read_port(arena, line, history);
	if (record_is(line, "rise"))
		return read_rise(arena, line, history);
	if (record_is(line, "event"))
		return read_event(arena, line, history);
	return record_is(line, "finding") ? read_finding(arena, line, history) : 0;
}

int history_parse(struct arena *arena, const struct strings *lines, struct history *history)
{
	struct history parsed = { 0 };

	*history = parsed;
	if (baseline_parse(arena, lines, &parsed.baseline))
		return -1;
	FOR_EACH (line, lines)
		if (read_line(arena, *line, &parsed))
			return -1;
	if (lines->count && !parsed.boot_id)
		return -1;
	*history = parsed;
	return 0;
}
