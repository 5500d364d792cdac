/* SPDX-License-Identifier: MIT */
#include "lib/state/fabric_file.h"

#include "lib/model/node_records.h"
#include "lib/state/store.h"

enum {
	CABLES_MAX = 4096
};

static const struct field run_fields[] = { FIELD(struct saved_fabric, boot_id),
					   FIELD(struct saved_fabric, time),
					   { 0 } };

static const struct field owner_fields[] = { FIELD(struct saved_cable, port),
					     FIELD(struct saved_cable, guid),
					     { 0 } };

struct saved_fabric fabric_parse(struct arena *arena, const struct strings *lines)
{
	struct saved_fabric fabric = { 0 };

	FOR_EACH (line, lines) {
		struct saved_cable saved = { 0 };

		if (record_is(*line, "run"))
			record_read(arena, *line, run_fields, &fabric);
		if (record_is(*line, "cable") &&
		    record_read(arena, *line, owner_fields, &saved) == 0 &&
		    record_read(arena, *line, cable_fields, &saved.cable) == 0 && saved.port &&
		    fabric.cables.count < CABLES_MAX)
			PUSH(arena, &fabric.cables, saved);
	}
	return fabric;
}

struct saved_fabric fabric_load(struct sysroot *root, const struct config *config,
				const struct node_facts *now)
{
	bool is_snapshot = !sysroot_is_live(root) && sysroot_exists(root, "snapshot");
	struct store store = state_store(root->arena, config);
	struct strings lines = { 0 };
	struct contents file;

	if (!is_snapshot)
		store_read(&store, FABRIC_FILE, &lines);
	else if (sysroot_private(root, &file, FABRIC_FILE) == 0)
		store_parse(root->arena, FABRIC_FILE, file.bytes, &lines);

	struct saved_fabric fabric = fabric_parse(root->arena, &lines);
	fabric.is_snapshot = is_snapshot;
	return is_snapshot || text_is(fabric.boot_id, now->boot_id) ? fabric
								    : (struct saved_fabric){ 0 };
}

static const char *format(struct arena *arena, const struct node *node)
{
	struct text text = { 0 };

	record_add(arena, &text, "run", run_fields,
		   &(struct saved_fabric){ node->facts.boot_id, .time = node->facts.time });
	FOR_EACH (port, &node->ports) {
		if (!port_is_candidate(port) || port->link_layer != LINK_INFINIBAND)
			continue;
		text_add(arena, &text, "cable");
		record_add_fields(arena, &text, owner_fields,
				  &(struct saved_cable){ .port = port->name, .guid = port->guid });
		record_add(arena, &text, "", cable_fields, &port->cable);
	}
	return text.at;
}

int fabric_save(struct arena *arena, const struct config *config, const struct node *node)
{
	struct store store = state_store(arena, config);

	return store_write(&store, FABRIC_FILE, format(arena, node));
}

bool fabric_can_be_saved(struct arena *arena, const struct config *config)
{
	struct store store = state_store(arena, config);

	return store_write(&store, FABRIC_FILE ".trial", "") == 0 &&
	       store_remove(&store, FABRIC_FILE ".trial") == 0;
}

void fabric_forget(struct arena *arena, const struct config *config)
{
	struct store store = state_store(arena, config);

	store_remove(&store, FABRIC_FILE);
}

const char *fabric_snapshot(struct arena *arena, const struct node *node)
{
	FOR_EACH (port, &node->ports)
		if (port->cable.has_answered || port->cable.switch_guid ||
		    port->cable.parting_since)
			return text_format(arena, "slurm-ib " FABRIC_FILE " %d\n%send\n",
					   STORE_VERSION, format(arena, node));
	return NULL;
}
