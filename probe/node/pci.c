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
