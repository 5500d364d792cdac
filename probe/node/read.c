/* SPDX-License-Identifier: MIT */
#include "probe/node/read.h"

#include "lib/model/candidates.h"
#include "lib/model/pool.h"
#include "lib/read/facts.h"
#include "lib/read/library_files.h"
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
	/* A GPU driver may stall, and no verdict depends on what it says. */
	if (node->gpus.count && reads_for_choice(request)) {
		read_gpu_drivers(root, node);
		read_gres(root, request->config->node_name, node);
	}
}

void read_node(struct sysroot *root, const struct probe_request *request, struct node *node)
{
	const struct config *config = request->config;
	struct probe_request widened = *request;
	struct vpds vpds = { 0 };

	*node = (struct node){ .facts = read_facts(root) };
	read_ports(root, node);
	read_interfaces(root, request, node);
	if (node->ports.count)
		vpds = vpd_file_load(root->arena, config, node->facts.boot_id);
	read_vpd(root, request, &vpds, node);
	candidates_mark(config, node);
	if (request->profile == PROFILE_STEP)
		widened.needs.all_states |= site_names_ports(root, request->needs.gpus);
	read_links(root, &widened, node);
	read_cables(root, request, node);
	if (request->needs.other_rates)
		read_other_rates(root, config, node);
	read_topology(root, request, &vpds, node);
}
