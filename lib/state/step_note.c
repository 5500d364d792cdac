/* SPDX-License-Identifier: MIT */
#include "lib/state/step_note.h"

#include "lib/state/store.h"

enum {
	/* Jobs share the files by their id, so that none pile up where no Epilog runs. */
	FILES = 251
};

struct owner {
	int64_t job;
};

static const struct field owner_fields[] = { FIELD(struct owner, job), { 0 } };

static const char *file_of(struct arena *arena, int64_t job_id)
{
	return text_format(arena, "step.%d", (int)(job_id % FILES));
}

void step_note_write(struct arena *arena, const struct config *config, int64_t job_id,
		     const struct incident *incident)
{
	struct store store = state_store(arena, config);
	struct text text = { 0 };

	text_add(arena, &text, "incident");
	record_add_fields(arena, &text, owner_fields, &(struct owner){ job_id });
	record_add(arena, &text, "", incident_fields, incident);
	store_write(&store, file_of(arena, job_id), text.at);
}

int step_note_read(struct arena *arena, const struct config *config, int64_t job_id,
		   struct incident *incident)
{
	struct store store = state_store(arena, config);
	struct owner owner = { 0 };
	struct strings lines;

	*incident = (struct incident){ 0 };
	if (store_read(&store, file_of(arena, job_id), &lines) || !lines.count ||
	    record_read(arena, lines.at[0], owner_fields, &owner) ||
	    record_read(arena, lines.at[0], incident_fields, incident))
		return -1;
	return owner.job == job_id && incident->id && incident->detail ? 0 : -1;
}
