/* SPDX-License-Identifier: MIT */
/* One pass over the PCI bus: for GPUs, and for HCAs that no driver has made an RDMA device of. */
#include <stdlib.h>

#include "probe/node/read.h"

enum {
	VENDOR_NVIDIA = 0x10de,
	VENDOR_AMD = 0x1002,
	VENDOR_MELLANOX = 0x15b3,
	DEVICE_DATA_DIRECT = 0x2100,
	CLASS_INFINIBAND = 0x0207,
	CLASS_OMNI_PATH = 0x0208,
	CLASS_OTHER_NETWORK = 0x0280,
	CLASS_DMA_CONTROLLER = 0x0801,
	CLASS_INFINIBAND_BUS = 0x0c06,
	CLASS_ACCELERATOR = 0x1200,
	BASE_CLASS_DISPLAY = 0x03
};

static bool has_id(struct sysroot *root, const char *address, const char *file, uint64_t wanted)
{
	uint64_t id;

	return sysroot_number(root, &id, PCI_FUNCTION "/%s", address, file) == 0 && id == wanted;
}

static struct pci place_of(struct sysroot *root, const char *address)
{
	struct pci pci = pci_from_link(sysroot_link(root, PCI_FUNCTION, address));

	STORE(pci.address, address);
	pci_read_numa(root, &pci);
	return pci;
}

static void add_if_gpu(struct sysroot *root, const char *address, uint64_t class, struct node *node)
{
	uint64_t vendor;

	/* The class alone would take the BMC's display, and the vendor alone NVSwitches. */
	if ((class >> 8 != BASE_CLASS_DISPLAY && class != CLASS_ACCELERATOR) ||
	    sysroot_number(root, &vendor, PCI_FUNCTION "/vendor", address) ||
	    (vendor != VENDOR_NVIDIA && vendor != VENDOR_AMD))
		return;
	PUSH(root->arena, &node->gpus,
	     ((struct gpu){ .pci = place_of(root, address),
			    .is_amd = vendor == VENDOR_AMD,
			    .slurm_index = -1 }));
}

static bool is_data_direct(struct sysroot *root, const char *address, uint64_t class)
{
	return class == CLASS_DMA_CONTROLLER && has_id(root, address, "vendor", VENDOR_MELLANOX) &&
	       has_id(root, address, "device", DEVICE_DATA_DIRECT);
}

static bool is_infiniband(struct sysroot *root, const char *address, uint64_t class)
{
	if (class != CLASS_OTHER_NETWORK)
		return class == CLASS_INFINIBAND || class == CLASS_OMNI_PATH ||
		       class == CLASS_INFINIBAND_BUS;
	/* ConnectX-3 has this class whatever its ports are. With interfaces, it serves Ethernet. */
	return has_id(root, address, "vendor", VENDOR_MELLANOX) &&
	       !sysroot_exists(root, PCI_FUNCTION "/net", address);
}

static bool has_rdma_device(const struct node *node, const char *address)
{
	FOR_EACH (port, &node->ports)
		if (text_is(port->pci.address, address))
			return true;
	return false;
}

static void add_unused_hca(struct sysroot *root, const char *address, struct node *node)
{
	const char *driver = sysroot_link(root, PCI_FUNCTION "/driver", address);
	struct pci pci = place_of(root, address);

	if (!*pci.address)
		return;
	if (driver &&
	    (strstr(text_basename(driver), "vfio") || text_is(text_basename(driver), "pci-stub")))
		PUSH(root->arena, &node->passed_through, pci);
	/* A spare virtual function needs no driver. */
	else if (!sysroot_exists(root, PCI_FUNCTION "/physfn", address))
		PUSH(root->arena, &node->driverless, pci);
}

static int compare_addresses(const void *a, const void *b)
{
	return strcmp(((const struct gpu *)a)->pci.address, ((const struct gpu *)b)->pci.address);
}

void read_bus(struct sysroot *root, const struct probe_request *request, struct vpds *known,
	      struct node *node)
{
	struct strings addresses = sysroot_list(root, "sys/bus/pci/devices");

	FOR_EACH (address, &addresses) {
		uint64_t class;

		if (has_rdma_device(node, *address) ||
		    sysroot_number(root, &class, PCI_FUNCTION "/class", *address))
			continue;
		class >>= 8; /* less the programming interface */
		add_if_gpu(root, *address, class, node);
		if (is_data_direct(root, *address, class)) {
			struct pci function = place_of(root, *address);

			read_data_direct(root, request, known, &function, node);
		}
		if (reads_health(request) && is_infiniband(root, *address, class))
			add_unused_hca(root, *address, node);
	}
	SORT(&node->gpus, compare_addresses);
}
