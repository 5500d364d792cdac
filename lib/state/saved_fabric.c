/* SPDX-License-Identifier: MIT */
#include "lib/state/saved_fabric.h"

#include "lib/health/history.h"
#include "lib/model/node_records.h"
#include "lib/state/state_lines.h"

enum {
	CABLES_MAX = 4096
};

static const struct field time_fields[] = { FIELD(struct saved_fabric, time), { 0 } };

static const struct field owner_fields[] = { FIELD(struct saved_cable, port),
					     FIELD(struct saved_cable, guid),
					     { 0 } };

struct saved_fabric fabric_parse(struct arena *arena, const struct strings *lines)
{
	struct saved_fabric fabric = { 0 };

	FOR_EACH (line, lines) {
		struct saved_cable saved = { 0 };

		if (record_is(*line, "fabric") || record_is(*line, "run"))
			record_read(arena, *line, time_fields, &fabric);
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
	struct state_lines state = state_lines_read(&store, now);
	struct contents file;

	if (is_snapshot) {
		state.lines.count = 0;
		if (sysroot_private(root, &file, FABRIC_FILE) == 0)
			store_parse(root->arena, FABRIC_FILE, file.bytes, &state.lines);
	}

	struct saved_fabric fabric = fabric_parse(root->arena, &state.lines);
	fabric.is_snapshot = is_snapshot;
	fabric.now = history_time(state.epoch, now);
	return fabric;
}

struct saved_fabric fabric_of(struct arena *arena, const struct node *node)
{
	struct saved_fabric fabric = { .time = node->facts.steady_time };

	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port) && port->link_layer == LINK_INFINIBAND)
			PUSH(arena, &fabric.cables,
			     ((struct saved_cable){ port->name, port->guid, port->cable }));
	return fabric;
}

const char *fabric_format(struct arena *arena, const struct saved_fabric *fabric)
{
	struct text text = { 0 };

	record_add(arena, &text, "fabric", time_fields, fabric);
	FOR_EACH (saved, &fabric->cables) {
		text_add(arena, &text, "cable");
		record_add_fields(arena, &text, owner_fields, saved);
		record_add(arena, &text, "", cable_fields, &saved->cable);
	}
	return text.at;
}

const char *fabric_snapshot(struct arena *arena, const struct node *node)
{
	struct saved_fabric fabric = fabric_of(arena, node);

	FOR_EACH (port, &node->ports)
		if (port->cable.has_answered || port->cable.switch_guid ||
		    port->cable.parting_since)
			return text_format(arena, "slurm-ib " FABRIC_FILE " %d\n%send\n",
					   STORE_VERSION, fabric_format(arena, &fabric));
	return NULL;
}
