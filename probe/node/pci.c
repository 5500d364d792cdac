/* SPDX-License-Identifier: MIT */
/* Where a device lies on the PCI bus. */
#include <ctype.h>
#include <stdio.h>

#include "probe/node/read.h"

enum {
	NUMA_ID_MAX = 65535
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
	    numa <= NUMA_ID_MAX)
		pci->numa = (int)numa;
}

void read_slots(const struct sysroot *root, struct node *node)
{
	struct sysroot optional = *root; /* no verdict needs a slot, so errors are dropped */
	struct strings names = sysroot_list(&optional, "sys/bus/pci/slots");

	FOR_EACH (name, &names) {
		/* Number 0 is for what is built in. The kernel calls further ones 0-1, 0-2, ... */
		if (text_after(*name, "0-") || text_is(*name, "0"))
			continue;

		const char *address =
			sysroot_text(&optional, "sys/bus/pci/slots/%s/address", *name);
		struct slot slot;
		if (address && STORE(slot.name, *name) == 0 && STORE(slot.address, address) == 0)
			PUSH(root->arena, &node->slots, slot);
	}
}
