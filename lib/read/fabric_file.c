/* SPDX-License-Identifier: MIT */
/* The state file "fabric". docs/fabric.md describes its records. */
#include "lib/base/record.h"
#include "lib/base/store.h"
#include "lib/read/fabric.h"

enum {
	CABLES_MAX = 4096
};

struct cable_record {
	struct saved_cable saved;
	const char *switch_name;
};

static const char *const obstacles[] = { "",	   "no-device",	 "no-library", "cannot-open",
					 "no-qp0", "unanswered", "refused",    NULL };
static const char *const far_counters[] = {
	"", "receive", "recovery", "integrity", "overrun", NULL
};

static const struct field run_fields[] = { FIELD(struct saved_fabric, boot_id),
					   FIELD(struct saved_fabric, time),
					   { 0 } };

#define CABLE_AS(key, member) FIELD_AS(key, struct cable_record, saved.cable.member)
#define CABLE(member) CABLE_AS(#member, member)
#define CABLE_WORD(key, member, words)                                                             \
	{                                                                                          \
		key, FIELD_WORD, offsetof(struct cable_record, saved.cable.member), words          \
	}

static const struct field cable_fields[] = {
	FIELD_AS("port", struct cable_record, saved.port),
	FIELD_AS("guid", struct cable_record, saved.guid),
	CABLE(was_active),
	CABLE(rate),
	CABLE(link_downed),
	CABLE_AS("sm_lid", manager.lid),
	CABLE_AS("sm_guid", manager.guid),
	CABLE_AS("settled_lid", settled.lid),
	CABLE_AS("settled_guid", settled.guid),
	CABLE(parting_since),
	CABLE(manager_asked),
	CABLE(silent_since),
	CABLE(switch_guid),
	CABLE(switch_port),
	FIELD(struct cable_record, switch_name),
	CABLE(uplink),
	CABLE(cut_off),
	CABLE_AS("lanes", mode.lanes),
	CABLE_AS("speed", mode.speed),
	CABLE_AS("best_lanes", best_mode.lanes),
	CABLE_AS("best_speed", best_mode.speed),
	CABLE_AS("sampled", errors.sampled),
	CABLE_AS("symbol", errors.counts[FAR_SYMBOL]),
	CABLE_AS("receive", errors.counts[FAR_RECEIVE]),
	CABLE_AS("recovery", errors.counts[FAR_RECOVERY]),
	CABLE_AS("integrity", errors.counts[FAR_INTEGRITY]),
	CABLE_AS("overrun", errors.counts[FAR_OVERRUN]),
	CABLE_AS("symbols", errors.symbols),
	CABLE_AS("symbols_since", errors.symbols_since),
	CABLE_AS("excess", errors.excess),
	CABLE_AS("excess_at", errors.excess_at),
	CABLE_WORD("excess_of", errors.excess_of, far_counters),
	CABLE(due_at),
	CABLE(walk_due),
	CABLE(has_answered),
	CABLE_WORD("obstacle", obstacle, obstacles),
	{ 0 },
};

struct saved_fabric fabric_parse(struct arena *arena, const struct strings *lines)
{
	struct saved_fabric fabric = { 0 };

	FOR_EACH (line, lines) {
		struct cable_record record = { .switch_name = "" };

		if (record_is(*line, "run"))
			record_read(arena, *line, run_fields, &fabric);
		if (!record_is(*line, "cable") ||
		    record_read(arena, *line, cable_fields, &record) || !record.saved.port ||
		    fabric.cables.count >= CABLES_MAX)
			continue;
		STORE(record.saved.cable.switch_name, record.switch_name);
		PUSH(arena, &fabric.cables, record.saved);
	}
	return fabric;
}

struct saved_fabric fabric_load(struct sysroot *root, const struct config *config,
				const struct node_facts *now)
{
	bool is_snapshot = !sysroot_is_live(root) && sysroot_exists(root, "snapshot");
	struct store store = config_state_store(root->arena, config);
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
	FOR_EACH (port, &node->ports)
		if (port_is_candidate(port) && port->link_layer == LINK_INFINIBAND)
			record_add(arena, &text, "cable", cable_fields,
				   &(struct cable_record){ { port->name, port->guid, port->cable },
							   port->cable.switch_name });
	return text.at;
}

int fabric_save(struct arena *arena, const struct config *config, const struct node *node)
{
	struct store store = config_state_store(arena, config);

	return store_write(&store, FABRIC_FILE, format(arena, node));
}

bool fabric_can_be_saved(struct arena *arena, const struct config *config)
{
	struct store store = config_state_store(arena, config);

	return store_write(&store, FABRIC_FILE ".trial", "") == 0 &&
	       store_remove(&store, FABRIC_FILE ".trial") == 0;
}

void fabric_forget(struct arena *arena, const struct config *config)
{
	struct store store = config_state_store(arena, config);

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
