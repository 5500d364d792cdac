/* SPDX-License-Identifier: MIT */
#include "lib/state/state_lines.h"

#include <errno.h>

#include "lib/base/file.h"
#include "lib/base/record.h"
#include "lib/health/old_formats.h"

struct run {
	const char *boot_id;
	int64_t epoch;
};

static const struct field run_fields[] = { FIELD(struct run, boot_id),
					   FIELD(struct run, epoch),
					   { 0 } };

struct state_lines state_lines_read(struct store *store, const struct node_facts *now)
{
	struct strings old[OLD_STATE_FILES] = { 0 };
	struct state_lines state = { 0 };
	struct run run = { 0 };

	if (store_read(store, STATE_FILE, &state.lines))
		return (struct state_lines){ .is_unread = file_error_is_shortage(errno) };
	if (!state.lines.count) {
		for (size_t i = 0; i < OLD_STATE_FILES && (!i || old[0].count); i++)
			store_read(store, old_state_files[i], &old[i]);
		state.lines = old_convert_state(store->arena, old, now);
		state.were_converted = old[0].count;
	}
	if (state.lines.count && (!record_is(state.lines.at[0], "run") ||
				  record_read(store->arena, state.lines.at[0], run_fields, &run)))
		store->problem = store_damage(store, STATE_FILE);
	state.is_unread = run.boot_id && text_is(now->boot_id, UNKNOWN_BOOT) &&
			  !text_is(run.boot_id, UNKNOWN_BOOT);
	if (text_is(run.boot_id, now->boot_id))
		state.epoch = run.epoch;
	else
		state.lines.count = 0;
	return state;
}
