/* SPDX-License-Identifier: MIT */
/* The PCI bus: where a device lies, and which HCAs no driver has made an RDMA device of. */
#include <ctype.h>
#include <limits.h>
#include <stdio.h>

#include "lib/read/read.h"

enum {
	VENDOR_MELLANOX = 0x15b3,
	CLASS_INFINIBAND = 0x0207,
	CLASS_OMNI_PATH = 0x0208,
	CLASS_OTHER_NETWORK = 0x0280,
	CLASS_INFINIBAND_BUS = 0x0c06,
};

/* "0000:3b:00.1", whose domain may be longer. */
static bool is_address(const char *name, size_t length)
{
	return length >= 12 && length == strspn(name, "0123456789abcdef:.") &&
	       name[length - 2] == '.' && name[length - 5] == ':' && name[length - 8] == ':';
}

struct pci pci_from_link(const char *target)
{
	struct pci pci = { .numa = NO_NUMA };
	const char *devices = target ? strstr(target, "devices/") : NULL;

	for (const char *at = devices; at && *at; at += *at == '/') {
		size_t length = strcspn(at, "/");
		int directory_length = (int)(at + length - devices);

		if (is_address(at, length) && length < sizeof(pci.address) &&
		    directory_length + (int)sizeof("sys/") <= (int)sizeof(pci.directory)) {
			snprintf(pci.address, sizeof(pci.address), "%.*s", (int)length, at);
			snprintf(pci.directory, sizeof(pci.directory), "sys/%.*s", directory_length,
				 devices);
		}
		at += length;
	}
	return pci;
}

void pci_read_numa(struct sysroot *root, struct pci *pci)
{
	uint64_t numa;

	if (*pci->directory && sysroot_number(root, &numa, "%s/numa_node", pci->directory) == 0 &&
	    numa <= INT_MAX)
		pci->numa = (int)numa;
}

static bool is_infiniband(struct sysroot *root, const char *address)
{
	uint64_t class, vendor;

	if (sysroot_number(root, &class, "sys/bus/pci/devices/%s/class", address))
		return false;
	class >>= 8;
	if (class != CLASS_OTHER_NETWORK)
		return class == CLASS_INFINIBAND || class == CLASS_OMNI_PATH ||
		       class == CLASS_INFINIBAND_BUS;
	/* ConnectX-3 has this class whatever its ports are. With interfaces, it serves Ethernet. */
	return sysroot_number(root, &vendor, "sys/bus/pci/devices/%s/vendor", address) == 0 &&
	       vendor == VENDOR_MELLANOX &&
	       !sysroot_exists(root, "sys/bus/pci/devices/%s/net", address);
}

static bool has_rdma_device(const struct node *node, const char *address)
{
	FOR_EACH (port, &node->ports)
		if (text_is(port->pci.address, address))
			return true;
	return false;
}

void read_driverless(struct sysroot *root, struct node *node)
{
	struct strings addresses = sysroot_list(root, "sys/bus/pci/devices");

	FOR_EACH (address, &addresses) {
		if (!is_infiniband(root, *address) || has_rdma_device(node, *address))
			continue;

		struct pci pci =
			pci_from_link(sysroot_link(root, "sys/bus/pci/devices/%s", *address));
		if (STORE(pci.address, *address))
			continue;
		pci_read_numa(root, &pci);

		const char *driver = sysroot_link(root, "sys/bus/pci/devices/%s/driver", *address);
		if (driver && (strstr(text_basename(driver), "vfio") ||
			       text_is(text_basename(driver), "pci-stub")))
			PUSH(root->arena, &node->passed_through, pci);
		else if (!sysroot_exists(root, "sys/bus/pci/devices/%s/physfn", *address))
			PUSH(root->arena, &node->driverless, pci); /* a spare VF needs no driver */
	}
}
