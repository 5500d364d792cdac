/* SPDX-License-Identifier: MIT */
#include "lib/state/state.h"

#include <unistd.h>

#include "lib/state/records.h"
#include "lib/state/saved_jobs.h"
#include "lib/state/state_lines.h"

/* An empty file, for which a full directory still has room. */
#define UNSAVED_FILE "unsaved"

static bool open_unsaved(struct store store, bool create)
{
	int fd = store_open_lock(&store, UNSAVED_FILE, create);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

struct state state_load(struct store *store, const struct node_facts *now)
{
	struct state_lines file = state_lines_read(store, now);
	struct state state = { .fabric = fabric_parse(store->arena, &file.lines),
			       .jobs = jobs_parse(store->arena, &file.lines) };

	if (history_parse(store->arena, &file.lines, 0, &state.history) ||
	    standing_parse(store->arena, &file.lines, &state.standing)) {
		store->problem = store_damage(store, STATE_FILE);
		state = (struct state){ 0 };
	}
	state.history.boot_id = text_copy(store->arena, now->boot_id);
	state.is_unread = file.is_unread;
	/* A run that could save nothing may have drained the node, or lost a job's record. */
	state.has_leftovers = open_unsaved(*store, false);
	if (state.has_leftovers) {
		state.standing.ask_at = 0;
		state.jobs.recorded_since = 0;
		state.jobs.has_inherited = true;
	}
	state.has_leftovers |= file.were_converted;
	return state;
}

int state_save(struct store *store, const struct state *state)
{
	struct arena *arena = store->arena;

	if (state->is_unread ||
	    store_write(store, STATE_FILE,
			text_format(arena, "%s%s%s%s",
				    history_format(arena, &state->history, EXTENT_BOOT, 0),
				    standing_format(arena, &state->standing),
				    fabric_format(arena, &state->fabric),
				    jobs_format(arena, &state->jobs)))) {
		open_unsaved(*store, true);
		return -1;
	}
	if (!state->has_leftovers)
		return 0;
	store_remove(store, UNSAVED_FILE);
	for (size_t i = 0; i < OLD_STATE_FILES; i++)
		store_remove(store, old_state_files[i]);
	return 0;
}

bool state_can_be_saved(struct store *store)
{
	return store_write(store, STATE_FILE ".trial", "") == 0 &&
	       store_remove(store, STATE_FILE ".trial") == 0;
}

bool state_may_have_fault(struct store *store, const struct node_facts *now)
{
	struct state_lines file = state_lines_read(store, now);

	FOR_EACH (line, &file.lines)
		if (record_is(*line, "finding") && strstr(*line, " severity=critical"))
			return true;
	return false;
}
