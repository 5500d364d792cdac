/* SPDX-License-Identifier: MIT */
#include "lib/state/records.h"

#include "lib/model/node_records.h"

enum {
	RECORDS_MAX = 4096 /* of a kind, as ports and cards are compared in pairs */
};

/* clang-format off */
#define F(member) FIELD(struct history, member)
static const struct field run_fields[] = {
	F(boot_id), F(epoch), F(first_run), F(now), F(read_at), F(timeouts), F(timed_out_at),
	F(healthy_at),
	F(tested_at), F(log_next), F(log_forgotten), F(node_name), F(baseline_problem), { 0 }
};
#undef F

#define F(member) FIELD(struct port_history, member)
#define AS_SAMPLE(name, file, maximum) FIELD_AS(file, struct port_history, counters[COUNTER_##name]),
static const struct field port_fields_lasting[] = { F(name), F(pci), { 0 } };
static const struct field sample_fields[] = {
	F(was_active), F(saturated), F(firmware_errors), F(sampled), COUNTER_TABLE(AS_SAMPLE) { 0 }
};
#undef F

#define AS_RISE(name, file, maximum) FIELD_AS(file, struct rise, by[COUNTER_##name]),
static const struct field rise_fields[] = {
	FIELD(struct rise, since), FIELD(struct rise, until), FIELD_AS("excused", struct rise, is_excused),
	COUNTER_TABLE(AS_RISE) { 0 }
};

#define F(member) FIELD(struct past_drain, member)
static const struct field drain_fields[] = {
	F(at), F(id), F(subject), WORD_FIELD(struct past_drain, repeat, WORDS("", "third", "second")),
	FIELD_AS("further", struct past_drain, is_further), F(shared),
	WORD_FIELD(struct past_drain, end, WORDS("", "resumed", "in-force")), { 0 }
};
#undef F

static const struct field baseline_fields[] = {
	WORD_FIELD(struct baseline, origin, WORDS("new", "inherited", "own")),
	FIELD(struct baseline, first_boot), FIELD_AS("seeded", struct baseline, is_seeded),
	FIELD_OF_TYPE("roce", FIELD_WORD, struct baseline, is_roce, WORDS("", "yes", "no")),
	FIELD_AS("undecided", struct baseline, is_undecided),
	FIELD(struct baseline, selection), FIELD(struct baseline, accepted), { 0 }
};

struct card {
	uint64_t guid;
};
static const struct field card_fields[] = { FIELD(struct card, guid), { 0 } };

#define F(member) FIELD(struct known_port, member)
#define F_AS(key, member) FIELD_AS(key, struct known_port, member)
static const struct field known_fields[] = {
	F(name), F(rate), WORD_FIELD(struct known_port, role, WORDS("", "compute", "other")),
	F_AS("seeded", is_seeded), F(guid), F(pci), F(slot), F(number), F(interface),
	WORD_FIELD(struct known_port, link_layer, WORDS("InfiniBand", "Ethernet", "other")),
	F_AS("prefix", fabric.prefix), F_AS("sm_lid", fabric.manager.lid), F_AS("sm_guid", fabric.manager.guid),
	F_AS("pcie_width", path[PCIE_WIDTH]), F_AS("pcie_speed", path[PCIE_SPEED]),
	F(switch_guid), F(switch_port), F(switch_name), F(had_uplink), F(home_switch), F(home_cable),
	WORD_FIELD(struct known_port, reach, WORDS("", "passed", "never", "doubtful", "suspect", "dead")),
	F(damages_data), F(partners), F(had_address), F(mtu), F(accepted), F(since), { 0 }
};
static const struct field known_fields_of_boot[] = {
	F(better_since), F(better_rate), F_AS("steady", is_steady), F(link_downed), F(astray_since),
	F(active_since), F(tested_since), F(needs_retest), F(has_left), F_AS("excluded", is_excluded), { 0 }
};
#undef F
#undef F_AS

#define F(member) FIELD(struct waiver, member)
static const struct field waiver_fields[] = {
	F(id), F(subject), F(key), F(level), F(since), FIELD_AS("fleet", struct waiver, is_fleets), { 0 }
};
#undef F

struct finding_record {
	enum severity severity;
	const char *id, *subject, *message;
	int64_t since;
};
#define F(member) FIELD(struct finding_record, member)
static const struct field finding_fields[] = {
	WORD_FIELD(struct finding_record, severity, severity_names), F(id), F(subject), F(message),
	F(since), { 0 }
};
#undef F

#define F(member) FIELD(struct standing, member)
#define HOLD(member) FIELD_AS(#member, struct standing, hold.member)
static const struct field standing_fields[] = {
	FIELD_OF_TYPE("phase", FIELD_WORD, struct standing, hold.phase, WORDS("in-service", "drained", "undraining")),
	HOLD(since), HOLD(seen_drained_real), HOLD(reason), HOLD(written), HOLD(has_cleared),
	HOLD(good_since), HOLD(not_before), HOLD(look_at), HOLD(failed_looks),
	WORD_FIELD(struct standing, waits, wait_names), F(returns_at), F(failing), F(asked), F(ask_at),
	F(was_out), F(capped_until), F(published), F(last_decision), F(changed), F(seen_out),
	F(claimed_until), { 0 }
};
/* clang-format on */

static void add_baseline(struct arena *arena, struct text *text, const struct baseline *baseline,
			 enum extent extent)
{
	record_add(arena, text, "baseline", baseline_fields, baseline);
	record_add(arena, text, "inherited", tag_fields, &baseline->inherited);
	FOR_EACH (guid, &baseline->cards)
		record_add(arena, text, "card", card_fields, &(struct card){ *guid });
	FOR_EACH (known, &baseline->ports) {
		text_add_item(arena, text, "", known->is_expected ? "expected" : "seen");
		if (extent == EXTENT_BOOT)
			record_add_fields(arena, text, known_fields_of_boot, known);
		record_add(arena, text, "", known_fields, known);
	}
	FOR_EACH (waiver, &baseline->waivers)
		record_add(arena, text, "waiver", waiver_fields, waiver);
}

static void add_port(struct arena *arena, struct text *text, const struct port_history *port,
		     enum extent extent, int64_t shift)
{
	struct text rises = { 0 };

	FOR_EACH (each, &port->rises) {
		struct rise rise = *each;

		rise.since += shift;
		rise.until += shift;
		if (extent != EXTENT_ESSENTIAL || rise.by[COUNTER_LINK_DOWNED])
			record_add(arena, &rises, "rise", rise_fields, &rise);
	}
	if (!rises.length && extent != EXTENT_BOOT)
		return;
	text_add_item(arena, text, "", "port");
	record_add_fields(arena, text, port_fields_lasting, port);
	if (extent == EXTENT_BOOT)
		record_add_fields(arena, text, sample_fields, port);
	text_add_item(arena, text, "\n", text_string(&rises));
}

const char *history_format(struct arena *arena, const struct history *history, enum extent extent,
			   int64_t shift)
{
	struct text text = { 0 };

	if (extent == EXTENT_BOOT)
		record_add(arena, &text, "run", run_fields, history);
	add_baseline(arena, &text, &history->baseline, extent);
	FOR_EACH (port, &history->ports)
		add_port(arena, &text, port, extent, shift);
	FOR_EACH (each, &history->drains) {
		struct past_drain drain = *each;

		drain.at += shift;
		record_add(arena, &text, "drain", drain_fields, &drain);
	}
	if (extent != EXTENT_BOOT)
		return text.at;
	FOR_EACH (event, &history->card_events)
		record_add(arena, &text, "event", card_event_fields, event);
	FOR_EACH (finding, &history->findings)
		record_add(arena, &text, "finding", finding_fields,
			   &(struct finding_record){ finding->severity, finding_name(finding->id),
						     finding->subject, finding->message,
						     finding->since });
	return text.at;
}

const char *standing_format(struct arena *arena, const struct standing *standing)
{
	struct text text = { 0 };

	record_add(arena, &text, "standing", standing_fields, standing);
	FOR_EACH (fault, &standing->hold.faults)
		record_add(arena, &text, "fault", waiver_fields, fault);
	return text.at;
}

/* Reads a record into a copy of "item", and adds that to the array if it is valid. */
#define READ_ITEM(array, fields, item, is_valid)                                                   \
	do {                                                                                       \
		if (record_read(arena, line, fields, &(item)) || !(is_valid) ||                    \
		    (array)->count >= RECORDS_MAX)                                                 \
			return -1;                                                                 \
		PUSH(arena, array, item);                                                          \
	} while (0)

static int read_waiver(struct arena *arena, const char *line, struct waivers *waivers)
{
	struct waiver waiver = { .id = "", .subject = "" };

	READ_ITEM(waivers, waiver_fields, waiver, waiver.key);
	return 0;
}

static int read_baseline(struct arena *arena, const char *line, struct baseline *baseline)
{
	if (record_is(line, "baseline"))
		return record_read(arena, line, baseline_fields, baseline);
	if (record_is(line, "inherited"))
		return record_read(arena, line, tag_fields, &baseline->inherited);
	if (record_is(line, "waiver"))
		return read_waiver(arena, line, &baseline->waivers);
	if (record_is(line, "card")) {
		struct card card = { 0 };

		if (record_read(arena, line, card_fields, &card) || !card.guid ||
		    baseline->cards.count >= RECORDS_MAX)
			return -1;
		PUSH(arena, &baseline->cards, card.guid);
	} else if (record_is(line, "expected") || record_is(line, "seen")) {
		struct known_port known = { .pci = "", .is_expected = record_is(line, "expected") };

		READ_ITEM(&baseline->ports, known_fields, known,
			  known.name &&
				  record_read(arena, line, known_fields_of_boot, &known) == 0);
	}
	return 0;
}

/* What would lie before 1970 is as old as can be. */
static int64_t shifted(int64_t time, int64_t shift)
{
	return time + shift > 0 ? time + shift : 0;
}

static int read_wear(struct arena *arena, const char *line, int64_t shift, struct history *history)
{
	if (record_is(line, "port")) {
		struct port_history port = { .pci = "" };

		for (int i = 0; i < COUNTER_COUNT; i++)
			port.counters[i] = NO_COUNT;
		READ_ITEM(&history->ports, port_fields_lasting, port,
			  port.name && record_read(arena, line, sample_fields, &port) == 0);
	} else if (record_is(line, "rise")) {
		struct rise rise = { 0 };

		if (!history->ports.count || record_read(arena, line, rise_fields, &rise))
			return -1;
		rise.since = shifted(rise.since, shift);
		rise.until = shifted(rise.until, shift);
		if (rise.since)
			PUSH(arena, &history->ports.at[history->ports.count - 1].rises, rise);
	} else if (record_is(line, "drain")) {
		struct past_drain drain = { 0 };

		READ_ITEM(&history->drains, drain_fields, drain, true);
		history->drains.at[history->drains.count - 1].at = shifted(drain.at, shift);
	}
	return 0;
}

static int read_run(struct arena *arena, const char *line, struct history *history)
{
	if (record_is(line, "run"))
		return record_read(arena, line, run_fields, history);
	if (record_is(line, "event")) {
		struct card_event event = { .kind = CARD_DEGRADED };

		READ_ITEM(&history->card_events, card_event_fields, event, true);
	} else if (record_is(line, "finding")) {
		struct finding_record record = { .subject = "", .message = "" };

		if (record_read(arena, line, finding_fields, &record))
			return -1;
		if (finding_named(record.id))
			finding_add(arena, &history->findings, record.severity,
				    finding_named(record.id), record.subject, "%s", record.message)
				->since = record.since;
	}
	return 0;
}

int history_parse(struct arena *arena, const struct strings *lines, int64_t shift,
		  struct history *history)
{
	struct history parsed = { 0 };

	*history = parsed;
	FOR_EACH (line, lines)
		if (read_run(arena, *line, &parsed) ||
		    read_baseline(arena, *line, &parsed.baseline) ||
		    read_wear(arena, *line, shift, &parsed))
			return -1;
	*history = parsed;
	return 0;
}

int standing_parse(struct arena *arena, const struct strings *lines, struct standing *standing)
{
	struct standing parsed = { 0 };

	*standing = parsed;
	FOR_EACH (line, lines)
		if ((record_is(*line, "standing") &&
		     record_read(arena, *line, standing_fields, &parsed)) ||
		    (record_is(*line, "fault") && read_waiver(arena, *line, &parsed.hold.faults)))
			return -1;
	*standing = parsed;
	return 0;
}
