/* SPDX-License-Identifier: MIT */
#include "lib/state/vpd_file.h"

#include "lib/model/node_records.h"
#include "lib/state/store.h"

struct run {
	const char *boot_id;
};

static const struct field run_fields[] = { FIELD(struct run, boot_id), { 0 } };

struct vpds vpd_file_load(struct arena *arena, const struct config *config, const char *boot_id)
{
	struct store store = state_store(arena, config);
	struct vpds saved = { 0 };
	struct run run = { 0 };
	struct strings lines;

	store_read(&store, "vpd", &lines);
	FOR_EACH (line, &lines) {
		struct vpd vpd = { .role = VPD_ORDINARY };

		if (record_is(*line, "run"))
			record_read(arena, *line, run_fields, &run);
		else if (record_is(*line, "function") && text_is(run.boot_id, boot_id) &&
			 record_read(arena, *line, vpd_fields, &vpd) == 0)
			PUSH(arena, &saved, vpd);
	}
	return saved;
}

void vpd_file_add(struct arena *arena, const struct config *config, const char *boot_id,
		  const struct vpds *added)
{
	struct store store = state_store(arena, config);
	struct text text = { 0 };

	if (!added->count)
		return;

	struct vpds saved = vpd_file_load(arena, config, boot_id);
	record_add(arena, &text, "run", run_fields, &(struct run){ boot_id });
	FOR_EACH (vpd, &saved)
		record_add(arena, &text, "function", vpd_fields, vpd);
	FOR_EACH (vpd, added)
		record_add(arena, &text, "function", vpd_fields, vpd);
	store_write(&store, "vpd", text.at);
}
