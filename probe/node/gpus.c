/* SPDX-License-Identifier: MIT */
/* What the GPUs' drivers say in their own files. No vendor library is loaded. */
#include "probe/node/read.h"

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

void read_gpu_drivers(struct sysroot *root, struct node *node)
{
	bool any_amd = false;

	FOR_EACH (gpu, &node->gpus) {
		any_amd |= gpu->is_amd;
		if (!gpu->is_amd)
			read_nvidia(root, gpu);
	}
	if (any_amd)
		read_amd(root, node);
}
