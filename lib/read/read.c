/* SPDX-License-Identifier: MIT */
#include "lib/read/read.h"

#include <errno.h>
#include <time.h>

#include "lib/model/candidates.h"
#include "lib/model/pool.h"
#include "lib/read/devlink.h"
#include "lib/read/library_files.h"

struct node_facts read_facts(struct sysroot *root)
{
	const char *boot_id = sysroot_identity(root, "proc/sys/kernel/random/boot_id");
	const char *uptime = sysroot_text(root, "proc/uptime");
	struct node_facts facts = { .time = time(NULL) };
	uint64_t clock;

	if (!boot_id || strpbrk(boot_id, " \n") || STORE(facts.boot_id, boot_id) || !*boot_id)
		STORE(facts.boot_id, "unknown");
	if (uptime && (number_scan_decimal(&uptime, &facts.uptime) || facts.uptime > 1e9))
		facts.uptime = 0;
	if (!sysroot_is_live(root) && sysroot_number(root, &clock, "clock") == 0 &&
	    clock <= UINT32_MAX)
		facts.time = (int64_t)clock;
	return facts;
}

static int active_candidates(const struct node *node)
{
	int count = 0;

	FOR_EACH (port, &node->ports)
		count += port_is_active_candidate(port);
	return count;
}

static bool site_names_ports(const struct sysroot *root, unsigned scope)
{
	struct library_settings settings = { 0 };

	library_files_add_sites(root, &settings);
	return library_settings_find(&settings, "UCX_NET_DEVICES") ||
	       ((scope & READ_GPUS) && library_settings_find(&settings, "NCCL_IB_HCA"));
}

int read_node(struct sysroot *root, const struct read_request *request, struct node *node)
{
	const struct config *config = request->config;
	unsigned scope = request->scope;

	*node = (struct node){ .facts = read_facts(root) };
	read_ports(root, &request->known_ports, node);
	read_interfaces(root, request, node);
	read_vpd(root, request, node);
	candidates_mark(config, node);
	if ((scope & READ_CHOICE) && site_names_ports(root, scope))
		scope |= READ_ANY_STATE;
	read_links(root, config, scope, node);
	if (scope & READ_OTHER_RATES)
		read_other_rates(root, config, node);

	int active = active_candidates(node);
	/* A step without GPUs must get the same pool as one with them. */
	if (pool_depends_on_gpus(config, node))
		scope |= READ_GPUS;
	if ((scope & READ_GPUS) || ((scope & READ_CHOICE) && active > 1)) {
		FOR_EACH (port, &node->ports)
			pci_read_numa(root, &port->pci);
		read_cpus(root, scope, node);
	}
	if (scope & READ_GPUS)
		read_gpus(root, request, node);
	if (request->read_more)
		request->read_more(root, request, node);

	if ((scope & READ_SIGNALS) && node->ports.count &&
	    read_card_events(root, &node->card_events))
		node->facts.log_denied = errno == EPERM || errno == EACCES;

	bool may_lack_a_card = active == 0 || active < config->min_ports ||
			       node->gpus.count >= RAIL_GPUS_MIN || node->card_events.count;
	if ((scope & READ_PCI_BUS) || ((scope & READ_HEALTH) && may_lack_a_card))
		read_driverless(root, node);
	FOR_EACH (port, &node->ports)
		if ((scope & READ_SIGNALS) && port_is_link(node, port))
			read_reporters(root, port);
	return root->read_error ? -1 : 0;
}
