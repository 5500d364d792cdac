/* SPDX-License-Identifier: MIT */
/* What the GPUs' drivers say in their own files. No vendor library is loaded. */
#include <sys/param.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/state/stuck.h"
#include "probe/node/read.h"

#define INFORMATION "proc/driver/nvidia/gpus/%s/information"

static const double driver_seconds = 1;

struct driver_query {
	struct sysroot *root;
	const struct config *config;
	const struct node *node;
	double seconds;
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

static void read_information(struct sysroot *root, struct gpu *gpu)
{
	const char *text = sysroot_text(root, INFORMATION, gpu->pci.address);
	int minor;

	if (!text)
		return;
	STORE(gpu->uuid, labelled(root->arena, text, "GPU UUID:"));
	if (number_parse_int(labelled(root->arena, text, "Device Minor:"), UINT8_MAX, &minor) == 0)
		STORE(gpu->file, text_format(root->arena, "nvidia%d", minor));
}

/* Writes a record for each of the node's GPUs. */
static int describe_gpus(int fd, void *context)
{
	const struct driver_query *query = context;
	struct arena *arena = query->root->arena;
	struct text records = { 0 };

	stuck_announce(stuck_open(arena, query->config), STUCK_IN_GPU_DRIVER, query->seconds);
	FOR_EACH (gpu, &query->node->gpus) {
		read_information(query->root, gpu);
		record_add(arena, &records, "gpu", gpu_fields, gpu);
	}
	return query->root->read_error || file_write_all(fd, records.at, records.length);
}

/* Up to driver 580 a read waits, past any signal, for the driver's one lock. So a fork reads. */
static int read_nvidia(struct sysroot *root, const struct config *config, struct node *node)
{
	struct driver_query query = { root, config, node,
				      MIN(driver_seconds, config_probe_seconds(config) / 4) };
	const char *output;

	if (stuck_count(root->arena, config, STUCK_IN_GPU_DRIVER, false) ||
	    child_call(root->arena, describe_gpus, &query, clock_now() + query.seconds, &output))
		return -1;

	struct strings lines = text_split(root->arena, output, '\n');
	for (size_t i = 0; i < node->gpus.count && i < lines.count; i++) {
		struct gpu *gpu = &node->gpus.at[i];

		record_read(root->arena, lines.at[i], gpu_fields, gpu);
		if (root->on_read && (*gpu->uuid || *gpu->file))
			root->on_read(root->on_read_context,
				      text_format(root->arena, INFORMATION, gpu->pci.address));
	}
	return 0;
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

int read_gpu_drivers(struct sysroot *root, const struct config *config, struct node *node)
{
	size_t amd = 0;

	FOR_EACH (gpu, &node->gpus)
		amd += gpu->is_amd;
	if (amd)
		read_amd(root, node);
	return amd < node->gpus.count ? read_nvidia(root, config, node) : 0;
}
