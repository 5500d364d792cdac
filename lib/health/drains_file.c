/* SPDX-License-Identifier: MIT */
/* The state file "drains": one line, with the members of struct drains as its fields. */
#include <inttypes.h>

#include "lib/health/drains.h"
#include "lib/health/fields.h"

const char *drains_format(struct arena *arena, const struct drains *drains)
{
	return text_format(
		arena,
		"%d\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%d\t%s\t%s\t%.6f\t%.6f\n",
		drains->phase, drains->seen_drained, drains->good_since, drains->recent[0],
		drains->recent[1], drains->left_for_person,
		text_printable(arena, drains->failing ? drains->failing : ""),
		text_printable(arena, drains->last_decision ? drains->last_decision : ""),
		drains->confirmed, drains->forgotten);
}

static const char *optional_text(struct fields *fields)
{
	const char *text = field_text(fields);

	return *text ? text : NULL;
}

int drains_parse(struct arena *arena, const struct strings *lines, struct drains *drains)
{
	struct drains parsed = { 0 };

	*drains = parsed;
	if (!lines->count)
		return 0;

	struct fields fields = fields_of(arena, lines->at[0]);
	parsed.phase = (enum drain_phase)field_number(&fields, BEING_LIFTED);
	parsed.seen_drained = field_time(&fields);
	parsed.good_since = field_time(&fields);
	parsed.recent[0] = field_time(&fields);
	parsed.recent[1] = field_time(&fields);
	parsed.left_for_person = field_number(&fields, 1);
	parsed.failing = optional_text(&fields);
	parsed.last_decision = optional_text(&fields);
	parsed.confirmed = field_decimal(&fields);
	parsed.forgotten = field_decimal(&fields);
	if (fields.damaged || fields.rest.count || lines->count > 1)
		return -1;
	*drains = parsed;
	return 0;
}
