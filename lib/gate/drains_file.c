/* SPDX-License-Identifier: MIT */
/* The state file "drains". */
#include "lib/base/record.h"
#include "lib/gate/state_files.h"

static const char *const phases[] = { "in-service", "drained", "undraining", NULL };

static const struct field state_fields[] = {
	WORD_FIELD(struct drains, phase, phases),
	FIELD(struct drains, seen_drained),
	FIELD(struct drains, good_since),
	FIELD_AS("last_drain", struct drains, recent[0]),
	FIELD_AS("drain_before", struct drains, recent[1]),
	FIELD(struct drains, held),
	FIELD(struct drains, failing),
	FIELD(struct drains, last_decision),
	FIELD(struct drains, confirmed),
	FIELD(struct drains, amended),
	{ 0 },
};

const char *drains_format(struct arena *arena, const struct drains *drains)
{
	struct text text = { 0 };

	record_add(arena, &text, "state", state_fields, drains);
	return text.at;
}

int drains_parse(struct arena *arena, const struct strings *lines, struct drains *drains)
{
	struct drains parsed = { 0 };

	*drains = parsed;
	FOR_EACH (line, lines)
		if (record_is(*line, "state") && record_read(arena, *line, state_fields, &parsed))
			return -1;
	*drains = parsed;
	return 0;
}
