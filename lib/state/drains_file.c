/* SPDX-License-Identifier: MIT */
/* The state file "drains". */
#include "lib/state/state_records.h"

/* Format 1 had the times of the last two drains, and no record for each. */
struct format1_drains {
	int64_t drain_before, last_drain;
};

static const char *const phases[] = { "in-service", "drained", "undraining", NULL };

static const struct field state_fields[] = {
	FIELD(struct drains, boot_id),
	FIELD_AS("time", struct drains, last_run.time),
	FIELD_AS("uptime", struct drains, last_run.uptime),
	WORD_FIELD(struct drains, phase, phases),
	FIELD(struct drains, since),
	FIELD(struct drains, good_since),
	FIELD(struct drains, seen_drained),
	FIELD(struct drains, seen_drained_real),
	FIELD(struct drains, look_at),
	FIELD(struct drains, held),
	FIELD(struct drains, shared),
	WORD_FIELD(struct drains, waits, wait_names),
	FIELD(struct drains, returns_at),
	FIELD(struct drains, failing),
	FIELD(struct drains, asked),
	FIELD(struct drains, ask_at),
	FIELD(struct drains, capped_until),
	FIELD(struct drains, published),
	FIELD(struct drains, last_decision),
	FIELD(struct drains, confirmed),
	FIELD(struct drains, amended),
	{ 0 },
};

static const struct field format1_fields[] = {
	FIELD(struct format1_drains, drain_before),
	FIELD(struct format1_drains, last_drain),
	{ 0 },
};

static const struct field drain_fields[] = {
	FIELD(struct past_drain, at),
	FIELD(struct past_drain, id),
	FIELD(struct past_drain, shared),
	{ 0 },
};

const char *drains_format(struct arena *arena, const struct drains *drains)
{
	struct text text = { 0 };

	record_add(arena, &text, "state", state_fields, drains);
	FOR_EACH (drain, &drains->past)
		record_add(arena, &text, "drain", drain_fields, drain);
	FOR_EACH (fault, &drains->faults)
		record_add(arena, &text, "fault", waiver_fields, fault);
	return text.at;
}

static void add_drain(struct arena *arena, struct drains *drains, struct past_drain drain)
{
	if (drain.at)
		PUSH(arena, &drains->past, drain);
}

static int read_line(struct arena *arena, const char *line, struct drains *drains)
{
	struct format1_drains old = { 0 };
	struct past_drain drain = { 0 };

	if (record_is(line, "fault"))
		return waiver_parse(arena, line, &drains->faults);
	if (record_is(line, "drain") && record_read(arena, line, drain_fields, &drain))
		return -1;
	if (record_is(line, "state") && (record_read(arena, line, state_fields, drains) ||
					 record_read(arena, line, format1_fields, &old)))
		return -1;
	add_drain(arena, drains, (struct past_drain){ .at = old.drain_before });
	add_drain(arena, drains, (struct past_drain){ .at = old.last_drain });
	add_drain(arena, drains, drain);
	if (drains->phase != IN_SERVICE && !drains->since)
		drains->since = old.last_drain;
	return 0;
}

int drains_parse(struct arena *arena, const struct strings *lines, struct drains *drains)
{
	struct drains parsed = { 0 };

	*drains = parsed;
	FOR_EACH (line, lines)
		if (read_line(arena, *line, &parsed))
			return -1;
	*drains = parsed;
	return 0;
}
