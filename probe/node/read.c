/* SPDX-License-Identifier: MIT */
#include "probe/node/read.h"

#include "lib/model/candidates.h"
#include "lib/model/gpu_rails.h"
#include "lib/model/pool.h"
#include "lib/read/facts.h"
#include "lib/read/library_files.h"
#include "lib/state/state.h"
#include "lib/state/vpd_file.h"

static int active_candidates(const struct node *node)
{
	int count = 0;

	FOR_EACH (port, &node->ports)
		count += port_is_active_candidate(port);
	return count;
}

static bool site_names_ports(const struct sysroot *root, bool has_gpus)
{
	struct library_settings settings = { 0 };

	library_files_add_sites(root, &settings);
	return library_settings_find(&settings, "UCX_NET_DEVICES") ||
	       (has_gpus && library_settings_find(&settings, "NCCL_IB_HCA"));
}

/* Where the ports, the CPUs and the GPUs lie. With one port and no GPU, nothing depends on that. */
static void read_topology(struct sysroot *root, const struct probe_request *request,
			  struct vpds *vpds, struct node *node)
{
	/* A step without GPUs must get the same pool as one with them. */
	bool needs_gpus = reads_health(request) || request->needs.gpus ||
			  pool_depends_on_gpus(request->config, node);

	if (!needs_gpus && active_candidates(node) <= 1)
		return;
	FOR_EACH (port, &node->ports)
		pci_read_numa(root, &port->pci);
	read_cpus(root, reads_every_port(request) || request->needs.cores, node);
	if (needs_gpus)
		read_bus(root, request, vpds, node);
}

/* A GPU driver may stall, so only those who place tasks by GPU ask it. */
static void identify_gpus(struct sysroot *root, const struct probe_request *request,
			  struct node *node)
{
	if (!node->gpus.count || !(request->needs.gpus || reads_every_port(request)))
		return;
	if (read_gpu_drivers(root, request->config, node))
		node->facts.gpu_driver_stalled = true;
	else
		read_gres(root, request->config->node_name, node);
}

static void read_as(enum link_layer layer, struct sysroot *root,
		    const struct probe_request *request, struct vpds *vpds, struct node *node)
{
	node->facts.link_layer = layer;
	read_vpd(root, request, vpds, node);
	candidates_mark(request->config, node);
	read_links(root, request, node);
	candidates_mark_parents(node);
	read_cables(root, request, node);
	if (request->needs.other_rates)
		read_other_rates(root, request->config, node);
	read_topology(root, request, vpds, node);
}

static size_t ports_of(const struct node *node, enum link_layer layer)
{
	size_t count = 0;

	FOR_EACH (port, &node->ports)
		count += port->is_adapter && port->link_layer == layer;
	return count;
}

/* By ib.conf, else by the baseline. After check --forget, only InfiniBand ports can change it. */
static enum answer is_known_as_roce(struct sysroot *root, const struct probe_request *request,
				    const struct node *node)
{
	const struct config *config = request->config;
	struct store store = state_store(root->arena, config);

	if (config->written[KEY_LinkLayer])
		return config->link_layer == LINK_ETHERNET ? YES : NO;
	if (request->is_roce || !ports_of(node, LINK_ETHERNET))
		return request->is_roce;

	struct history history = state_load(&store, &node->facts).history;
	enum answer saved = baseline_is_roce(&history.baseline);
	return request->forgets && (saved == NO || ports_of(node, LINK_INFINIBAND)) ? UNKNOWN
										    : saved;
}

/* Reads a copy of the node as a RoCE node, if enough of its ports have an address. */
static bool looks_like_roce(struct sysroot *root, const struct probe_request *request,
			    struct vpds *vpds, const struct node *node)
{
	struct probe_request trial = { .config = request->config,
				       .profile = PROFILE_STEP,
				       .needs = { .gpus = true, .other_rates = true } };
	struct node copy = { .facts = node->facts, .interfaces = node->interfaces };
	size_t addressed = 0;

	if (ports_of(node, LINK_ETHERNET) < RAIL_GPUS_MIN)
		return false;
	FOR_EACH (each, &node->ports) {
		struct port port = *each;

		if (port.is_adapter && port.link_layer == LINK_ETHERNET)
			port.has_address = roce_has_address(root, &port);
		addressed += port.has_address == YES;
		PUSH(root->arena, &copy.ports, port);
	}
	if (addressed < RAIL_GPUS_MIN)
		return false;
	read_as(LINK_ETHERNET, root, &trial, vpds, &copy);
	return gpu_rails_are_roce(root->arena, &copy);
}

void read_node(struct sysroot *root, const struct probe_request *request, struct node *node)
{
	struct probe_request widened = *request;
	struct vpds vpds = { 0 };

	*node = (struct node){ .facts = read_facts(root) };
	read_ports(root, node);
	read_interfaces(root, request, node);
	if (node->ports.count)
		vpds = vpd_file_load(root->arena, request->config, node->facts.boot_id);
	if (request->profile == PROFILE_STEP)
		widened.needs.all_states |= site_names_ports(root, request->needs.gpus);

	enum answer known = is_known_as_roce(root, request, node);
	bool is_roce = known ? known == YES : looks_like_roce(root, request, &vpds, node);
	read_as(is_roce ? LINK_ETHERNET : LINK_INFINIBAND, root, &widened, &vpds, node);
	identify_gpus(root, request, node);
	if (reads_health(request) && !request->for_job)
		read_slots(root, node);
}
