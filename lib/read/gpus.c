/* SPDX-License-Identifier: MIT */
/* GPUs, from the PCI bus and their drivers' own files. No vendor library is loaded. */
#include <stdlib.h>

#include "lib/read/read.h"

#define FUNCTION "sys/bus/pci/devices/%s"

enum {
	VENDOR_NVIDIA = 0x10de,
	VENDOR_AMD = 0x1002,
	VENDOR_MELLANOX = 0x15b3,
	DEVICE_DATA_DIRECT = 0x2100,
	CLASS_DMA_CONTROLLER = 0x0801,
	BASE_CLASS_DISPLAY = 0x03,
	CLASS_ACCELERATOR = 0x1200
};

static const char *labelled(struct arena *arena, const char *text, const char *label)
{
	const char *at = strstr(text, label);

	if (!at)
		return "";
	at += strlen(label);
	at += strspn(at, " \t");
	return text_slice(arena, at, strcspn(at, " \t\n"));
}

static void read_nvidia(struct sysroot *root, struct gpu *gpu)
{
	const char *text =
		sysroot_text(root, "proc/driver/nvidia/gpus/%s/information", gpu->pci.address);
	int minor;

	if (!text)
		return;
	STORE(gpu->uuid, labelled(root->arena, text, "GPU UUID:"));
	if (number_parse_int(labelled(root->arena, text, "Device Minor:"), UINT8_MAX, &minor) == 0)
		STORE(gpu->file, text_format(root->arena, "nvidia%d", minor));
}

static void read_amd(struct sysroot *root, struct node *node)
{
	struct strings names = sysroot_list(root, "sys/class/drm");

	FOR_EACH (name, &names) {
		const char *function =
			text_after(*name, "renderD")
				? sysroot_link(root, "sys/class/drm/%s/device", *name)
				: NULL;

		FOR_EACH (gpu, &node->gpus)
			if (function && gpu->is_amd && !*gpu->file &&
			    text_is(gpu->pci.address, text_basename(function)))
				STORE(gpu->file, text_format(root->arena, "dri/%s", *name));
	}
}

static int compare_addresses(const void *a, const void *b)
{
	return strcmp(((const struct gpu *)a)->pci.address, ((const struct gpu *)b)->pci.address);
}

static bool has_id(struct sysroot *root, const char *address, const char *file, uint64_t wanted)
{
	uint64_t id;

	return sysroot_number(root, &id, FUNCTION "/%s", address, file) == 0 && id == wanted;
}

static struct pci place_of(struct sysroot *root, const char *address)
{
	struct pci pci = pci_from_link(sysroot_link(root, FUNCTION, address));

	STORE(pci.address, address);
	pci_read_numa(root, &pci);
	return pci;
}

void read_gpus(struct sysroot *root, const struct read_request *request, struct node *node)
{
	struct strings addresses = sysroot_list(root, "sys/bus/pci/devices");
	bool any_amd = false;

	FOR_EACH (address, &addresses) {
		uint64_t class, vendor;

		if (sysroot_number(root, &class, FUNCTION "/class", *address))
			continue;
		if (class >> 8 == CLASS_DMA_CONTROLLER &&
		    has_id(root, *address, "vendor", VENDOR_MELLANOX) &&
		    has_id(root, *address, "device", DEVICE_DATA_DIRECT)) {
			struct pci function = place_of(root, *address);

			read_data_direct(root, request, &function, node);
		}
		/* The class alone would take the BMC's display, and the vendor alone NVSwitches. */
		if ((class >> 16 != BASE_CLASS_DISPLAY && class >> 8 != CLASS_ACCELERATOR) ||
		    sysroot_number(root, &vendor, FUNCTION "/vendor", *address) ||
		    (vendor != VENDOR_NVIDIA && vendor != VENDOR_AMD))
			continue;

		struct gpu gpu = { .pci = place_of(root, *address),
				   .is_amd = vendor == VENDOR_AMD,
				   .slurm_index = -1 };
		if (!gpu.is_amd)
			read_nvidia(root, &gpu);
		any_amd |= gpu.is_amd;
		PUSH(root->arena, &node->gpus, gpu);
	}
	SORT(&node->gpus, compare_addresses);
	if (any_amd)
		read_amd(root, node);
}
