/* SPDX-License-Identifier: MIT */
/* GPUs, from the PCI bus and their drivers' own files. No vendor library is loaded. */
#include <stdlib.h>

#include "lib/read/read.h"

#define FUNCTION "sys/bus/pci/devices/%s"

enum {
	VENDOR_NVIDIA = 0x10de,
	VENDOR_AMD = 0x1002,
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

void read_gpus(struct sysroot *root, struct node *node)
{
	struct strings addresses = sysroot_list(root, "sys/bus/pci/devices");
	bool any_amd = false;

	FOR_EACH (address, &addresses) {
		uint64_t class, vendor;

		/* The class alone would take the BMC's display, and the vendor alone NVSwitches. */
		if (sysroot_number(root, &class, FUNCTION "/class", *address) ||
		    (class >> 16 != BASE_CLASS_DISPLAY && class >> 8 != CLASS_ACCELERATOR) ||
		    sysroot_number(root, &vendor, FUNCTION "/vendor", *address) ||
		    (vendor != VENDOR_NVIDIA && vendor != VENDOR_AMD))
			continue;

		struct gpu gpu = { .pci = pci_from_link(sysroot_link(root, FUNCTION, *address)),
				   .is_amd = vendor == VENDOR_AMD,
				   .slurm_index = -1 };
		STORE(gpu.pci.address, *address);
		pci_read_numa(root, &gpu.pci);
		if (!gpu.is_amd)
			read_nvidia(root, &gpu);
		any_amd |= gpu.is_amd;
		PUSH(root->arena, &node->gpus, gpu);
	}
	SORT(&node->gpus, compare_addresses);
	if (any_amd)
		read_amd(root, node);
}
