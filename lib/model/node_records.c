/* SPDX-License-Identifier: MIT */
#include "lib/model/node_records.h"

#include "lib/model/selftest.h"

/* Far beyond any real node. They bound what a damaged answer can cost. */
enum {
	NUMA_NODES_MAX = 1024,
	DISTANCE_MAX = 255,
	CORES_MAX = 65536
};

static const char *const states[] = {
	"unknown", "down", "init", "armed", "active", "deferred", NULL
};
static const char *const link_layers[] = { "InfiniBand", "Ethernet", "other", NULL };
static const char *const answers[] = { "", "yes", "no", NULL };

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): it is the name of a member */
#define PCI(owner, member) \
	FIELD(owner, member.address), FIELD(owner, member.directory), INDEX_FIELD(owner, member.numa)
/* NOLINTEND(bugprone-macro-parentheses) */

#define F(member) FIELD(struct node_facts, member)
const struct field facts_fields[] = {
	F(boot_id), F(time), F(steady_time), F(uptime), F(addresses_known), F(vpd_denied),
	WORD_FIELD(struct node_facts, link_layer, link_layers), F(gpu_driver_stalled), { 0 }
};
const struct field notes_fields[] = {
	F(log_denied), F(read_managers), F(omission), F(last_fault), F(lost_rails), { 0 }
};
#undef F

#define F(member) FIELD(struct port, member)
#define PATH(key, measure) \
	FIELD_AS(key ".least", struct port, path[measure].least), \
	FIELD_AS(key ".own", struct port, path[measure].own), \
	FIELD_AS(key ".low", struct port, path[measure].low), \
	FIELD_AS(key ".ceiling", struct port, path[measure].ceiling), \
	FIELD_AS(key ".low_at", struct port, path[measure].low_at), \
	FIELD_AS(key ".both_ends_known", struct port, path[measure].both_ends_known)
const struct field port_fields[] = {
	F(name), F(device), F(number), F(driver), PCI(struct port, pci), PCI(struct port, data_direct),
	F(physical), F(parent), F(netdev), F(interface), F(uverbs),
	F(is_adapter), F(is_virtual_function), F(manages_switches),
	WORD_FIELD(struct port, link_layer, link_layers),
	WORD_FIELD(struct port, exclusion, WORDS("none", "kind", "link-layer", "management",
						 "container", "parent", "devices", "exclude-devices")),
	WORD_FIELD(struct port, state, states), F(firmware_error), F(physical_state), F(rate),
	F(card_guid), F(chip_guid), F(model), F(subnet_prefix), F(guid), F(lid), F(sm_lid), F(firmware),
	F(pcie_width), F(pcie_speed), PATH("width", PCIE_WIDTH), PATH("speed", PCIE_SPEED),
	F(path_capacity), WORD_FIELD(struct port, has_pkey, answers),
	WORD_FIELD(struct port, has_address, answers), F(mtu), { 0 }
};
#define AS_FIELD(name, file, maximum) FIELD_AS(file, struct port, counters[COUNTER_##name]),
const struct field counter_fields[] = { COUNTER_TABLE(AS_FIELD) { 0 } };
const struct field verbs_fields[] = {
	WORD_FIELD(struct port, opens, answers), F(open_problem),
	WORD_FIELD(struct port, state, states), F(physical_state), { 0 }
};
const struct field reporter_fields[] = {
	F(is_in_fatal_error), FIELD_AS("errors", struct port, counters[COUNTER_FIRMWARE]), { 0 }
};
const struct field manager_fields[] = { F(sm_lid), { 0 } };
const struct field port_key_fields[] = { FIELD(struct port_key, port), { 0 } };
#undef F

#define F(member) FIELD(struct interface, member)
const struct field interface_fields[] = {
	F(name), F(master), INDEX_FIELD(struct interface, port),
	WORD_FIELD(struct interface, kind, WORDS("", "ethernet", "ipoib", "loopback")),
	WORD_FIELD(struct interface, is_up, answers), WORD_FIELD(struct interface, carrier, answers),
	F(is_bridge), F(stays_on_node), F(has_address), { 0 }
};
#undef F

const struct field address_fields[] = {
	FIELD(struct address_record, interface), FIELD(struct address_record, ipv4), { 0 }
};
const struct field pci_fields[] = {
	FIELD(struct pci, address), FIELD(struct pci, directory), INDEX_FIELD(struct pci, numa), { 0 }
};
const struct field slot_fields[] = { FIELD(struct slot, name), FIELD(struct slot, address), { 0 } };
const struct field numa_fields[] = {
	FIELD(struct numa_record, id), FIELD(struct numa_record, cores),
	FIELD(struct numa_record, distances), FIELD(struct numa_record, cpus),
	FIELD(struct numa_record, places), { 0 }
};
const struct field gpu_fields[] = {
	PCI(struct gpu, pci), FIELD(struct gpu, is_amd), FIELD(struct gpu, uuid),
	FIELD(struct gpu, file), INDEX_FIELD(struct gpu, slurm_index), { 0 }
};
/* The files in StateDir have these two too. */
const struct field vpd_fields[] = {
	FIELD(struct vpd, address), WORD_FIELD(struct vpd, role, WORDS("ordinary", "management")),
	FIELD(struct vpd, chip), { 0 }
};
const struct field card_event_fields[] = {
	FIELD(struct card_event, address),
	WORD_FIELD(struct card_event, kind, WORDS("fault", "command-timeout", "recovered",
						  "command-recovered", "degraded", "started")),
	FIELD(struct card_event, sequence), FIELD(struct card_event, uptime),
	FIELD(struct card_event, dated), FIELD(struct card_event, words), { 0 }
};

#define AS_STRAIN(kind, directory, file, maximum) FIELD_AS(#file, struct meter, strain[STRAIN_##file]),
const struct field meter_fields[] = {
	FIELD(struct meter, name), WORD_FIELD(struct meter, network, WORDS("rdma", "ipoib", "ethernet")),
	FIELD(struct meter, shares), FIELD(struct meter, unit),
	FIELD_AS("sent", struct meter, counts[SENT]),
	FIELD_AS("received", struct meter, counts[RECEIVED]), STRAIN_TABLE(AS_STRAIN) { 0 }
};
#define F(member) FIELD(struct link_events, member)
const struct field link_fields[] = {
	F(port), WORD_FIELD(struct link_events, state, states), F(is_gone), F(went_down),
	F(ran_out_of_retries), F(card_fault), { 0 }
};
const struct field tcp_fields[] = {
	FIELD_AS("sent", struct observation, tcp[SENT]),
	FIELD_AS("received", struct observation, tcp[RECEIVED]), { 0 }
};

#undef F
#define F_AS(key, member) FIELD_AS(key, struct cable, member)
#define F(member) FIELD(struct cable, member)
const struct field cable_fields[] = {
	F(was_active), F(rate), F(link_downed),
	F_AS("sm_lid", manager.lid), F_AS("sm_guid", manager.guid),
	F_AS("settled_lid", settled.lid), F_AS("settled_guid", settled.guid),
	F(parting_since), F(manager_asked), F(silent_since),
	F(switch_guid), F(switch_port), F(switch_name), F(uplink), F(cut_off),
	F_AS("lanes", mode.lanes), F_AS("speed", mode.speed),
	F_AS("best_lanes", best_mode.lanes), F_AS("best_speed", best_mode.speed), F(top_rate),
	F_AS("sampled", errors.sampled), F_AS("symbol", errors.counts[FAR_SYMBOL]),
	F_AS("receive", errors.counts[FAR_RECEIVE]), F_AS("recovery", errors.counts[FAR_RECOVERY]),
	F_AS("integrity", errors.counts[FAR_INTEGRITY]), F_AS("overrun", errors.counts[FAR_OVERRUN]),
	F_AS("symbols", errors.symbols), F_AS("symbols_since", errors.symbols_since),
	F_AS("excess", errors.excess), F_AS("excess_at", errors.excess_at),
	FIELD_OF_TYPE("excess_of", FIELD_WORD, struct cable, errors.excess_of,
		      WORDS("", "receive", "recovery", "integrity", "overrun")),
	F_AS("counter_misses", errors.misses), F_AS("counters_due_at", errors.due_at),
	F(due_at), F(walk_due), F(misses), F(has_answered),
	WORD_FIELD(struct cable, obstacle, WORDS("", "no-device", "no-library", "cannot-open",
						 "no-qp0", "unanswered")),
	{ 0 }
};
#undef F
#define F(member) FIELD(struct trial, member)
const struct field trial_fields[] = {
	F(from), F(to), F(round), F(path),
	WORD_FIELD(struct trial, outcome, WORDS("", "passed", "lost", "damaged")), F(gbps),
	WORD_FIELD(struct trial, from_was_busy, WORDS("", "yes", "no")),
	WORD_FIELD(struct trial, to_was_busy, WORDS("", "yes", "no")), F(problem), { 0 }
};
/* clang-format on */

int node_read_port(struct arena *arena, const char *line, struct node *node)
{
	/* A port that a later release excludes for a new reason is no candidate here either. */
	struct port port = { .pci.numa = NO_NUMA,
			     .data_direct.numa = NO_NUMA,
			     .link_layer = LINK_OTHER,
			     .exclusion = EXCLUDED_KIND };

	for (int i = 0; i < COUNTER_COUNT; i++)
		port.counters[i] = NO_COUNT;
	if (record_read(arena, line, port_fields, &port) || !*port.name ||
	    node->ports.count >= NODE_PORTS_MAX)
		return -1;
	PUSH(arena, &node->ports, port);
	return 0;
}

int node_read_interface(struct arena *arena, const char *line, struct node *node)
{
	struct interface interface = { .port = NO_PORT };

	if (record_read(arena, line, interface_fields, &interface) ||
	    interface.port >= (int)node->ports.count)
		return -1;
	PUSH(arena, &node->interfaces, interface);
	return 0;
}

int node_read_numa(struct arena *arena, const char *line, struct node *node)
{
	struct numa_record record = { .distances = "", .cpus = "", .places = "" };
	struct numbers distances, cpus, places;

	if (record_read(arena, line, numa_fields, &record) ||
	    numbers_parse(arena, record.distances, &distances) ||
	    numbers_parse(arena, record.cpus, &cpus) ||
	    numbers_parse(arena, record.places, &places) || cpus.count != places.count ||
	    record.cores > CORES_MAX || distances.count > NUMA_NODES_MAX ||
	    node->numa_nodes.count >= NUMA_NODES_MAX)
		return -1;
	FOR_EACH (distance, &distances) {
		if (*distance > DISTANCE_MAX)
			return -1;
		PUSH(arena, &node->distances, *distance);
	}
	for (size_t i = 0; i < cpus.count; i++)
		if (!node_place_cpu(arena, node, cpus.at[i],
				    (struct cpu){ (int)node->numa_nodes.count, places.at[i] }))
			return -1;
	PUSH(arena, &node->numa_nodes, ((struct numa_node){ record.id, record.cores }));
	return 0;
}
