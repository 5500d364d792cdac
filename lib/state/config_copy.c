/* SPDX-License-Identifier: MIT */
#include "lib/state/config_copy.h"

#include "lib/base/record.h"
#include "lib/model/config_keys.h"
#include "lib/model/config_records.h"
#include "lib/state/store.h"

/* The record "file", which starts a copy. */
struct heading {
	struct config_origin origin;
	bool has_rdma_only_line;
};

static const struct field heading_fields[] = {
	FIELD_AS("boot_id", struct heading, origin.boot_id),
	FIELD_AS("path", struct heading, origin.path),
	FIELD_AS("node", struct heading, origin.node),
	FIELD(struct heading, has_rdma_only_line),
	{ 0 },
};

/* The file's lines of this boot. */
struct copies {
	struct strings own, others;
};

static struct copies read_copies(struct store *store, const struct config_origin *origin)
{
	struct copies copies = { 0 };
	struct strings lines, *into = NULL;

	store_read(store, "config", &lines);
	FOR_EACH (line, &lines) {
		struct heading heading = { .has_rdma_only_line = false };

		if (record_is(*line, "file")) {
			record_read(store->arena, *line, heading_fields, &heading);

			bool is_own = text_is(heading.origin.path, origin->path) &&
				      text_is(heading.origin.node, origin->node);
			into = is_own ? &copies.own : &copies.others;
			into = text_is(heading.origin.boot_id, origin->boot_id) ? into : NULL;
		}
		if (into)
			PUSH(store->arena, into, *line);
	}
	return copies;
}

void config_copy_save(struct arena *arena, const char *directory,
		      const struct config_origin *origin, const struct config *config)
{
	struct store store = { .arena = arena, .directory = directory };
	struct copies saved = read_copies(&store, origin);
	struct text text = { 0 };

	record_add(arena, &text, "file", heading_fields,
		   &(struct heading){ *origin, config->has_rdma_only_line });
	config_add_records(arena, &text, config);
	if (text_is(text_after(text.at, text_join(arena, &saved.own, "\n")), "\n"))
		return;
	FOR_EACH (line, &saved.others)
		text_add(arena, &text, "%s\n", *line);
	store_write(&store, "config", text.at);
}

int config_copy_load(struct arena *arena, const char *directory, const struct config_origin *origin,
		     struct config *config)
{
	struct copies saved =
		read_copies(&(struct store){ .arena = arena, .directory = directory }, origin);
	struct heading heading = { .has_rdma_only_line = false };
	struct config copy = config_defaults();

	if (!saved.own.count || record_read(arena, saved.own.at[0], heading_fields, &heading))
		return -1;
	FOR_EACH (line, &saved.own)
		if (record_is(*line, "setting") && config_read_record(arena, *line, &copy))
			return -1;
	copy.node_name = origin->node;
	copy.has_rdma_only_line = heading.has_rdma_only_line;
	*config = copy;
	return 0;
}
