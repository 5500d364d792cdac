/* SPDX-License-Identifier: MIT */
#include "lib/read/read.h"

#include <time.h>

#include "lib/candidates.h"

void read_facts(struct sysroot *root, struct node *node)
{
	const char *boot_id = sysroot_identity(root, "proc/sys/kernel/random/boot_id");
	uint64_t clock;

	if (!boot_id || strpbrk(boot_id, " \n") || STORE(node->facts.boot_id, boot_id) || !*boot_id)
		STORE(node->facts.boot_id, "unknown");
	node->facts.time = time(NULL);
	if (!sysroot_is_live(root) && sysroot_number(root, &clock, "clock") == 0 &&
	    clock <= UINT32_MAX)
		node->facts.time = (int64_t)clock;
}

static int active_candidates(const struct node *node)
{
	int count = 0;

	FOR_EACH (port, &node->ports)
		count += port_is_candidate(port) && port_is_active(port);
	return count;
}

int read_node(struct sysroot *root, const struct config *config, unsigned scope, struct node *node)
{
	*node = (struct node){ 0 };
	read_facts(root, node);
	read_ports(root, node);
	read_interfaces(root, scope, node);
	read_addresses(root, node);
	read_vpd(root, config, scope, node);
	candidates_mark(config, node);
	if (scope & READ_CHOICE)
		read_site_variables(root, node);
	if (node_site_variable(node, "UCX_NET_DEVICES"))
		scope |= READ_ANY_STATE;
	read_links(root, config, scope, node);

	int active = active_candidates(node);
	bool lacks_ports = active == 0 || active < config->min_ports;
	if ((scope & READ_PCI_BUS) || ((scope & READ_HEALTH) && lacks_ports))
		read_driverless(root, node);

	if ((scope & READ_GPUS) || ((scope & READ_CHOICE) && active > 1)) {
		FOR_EACH (port, &node->ports)
			pci_read_numa(root, &port->pci);
		read_cpus(root, scope, node);
	}
	if (scope & READ_GPUS) {
		read_gpus(root, node);
		read_gres(root, config->node_name, node);
	}
	return root->doubt ? -1 : 0;
}
