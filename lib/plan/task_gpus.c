/* SPDX-License-Identifier: MIT */
#include "lib/plan/task_gpus.h"

/* SLURM_JOB_GPUS is no help: a step inherits the batch node's on every node. */
static const char *step_gpus(char *const *environment)
{
	const char *list = environment_get(environment, "SLURM_STEP_GPUS");

	return list ? list : "";
}

bool task_has_gpus(char *const *environment)
{
	return *step_gpus(environment);
}

/* "GPU-uuid", or a unique start of one, or "MIG-GPU-uuid/GI/CI". Returns an index, or -1. */
static int gpu_by_uuid(const struct node *node, const char *entry)
{
	const char *uuid = text_after(entry, "MIG-GPU-") ? text_after(entry, "MIG-") : entry;
	size_t length = strcspn(uuid, "/");
	int found = -1;

	if (!text_after(uuid, "GPU-"))
		return -1;
	FOR_EACH (gpu, &node->gpus) {
		if (strncmp(gpu->uuid, uuid, length) != 0)
			continue;
		if (found >= 0)
			return -1;
		found = (int)(gpu - node->gpus.at);
	}
	return found;
}

static struct numbers by_uuid(struct arena *arena, const struct node *node, const char *visible)
{
	struct strings entries = text_split(arena, visible, ',');
	struct numbers gpus = { 0 };

	FOR_EACH (entry, &entries) {
		if (gpu_by_uuid(node, *entry) < 0)
			return (struct numbers){ 0 };
		PUSH(arena, &gpus, gpu_by_uuid(node, *entry));
	}
	return gpus;
}

static struct numbers by_slurm_index(struct arena *arena, const struct node *node,
				     const struct numbers *indices, const bool *reachable)
{
	struct numbers gpus = { 0 };

	FOR_EACH (gpu, &node->gpus)
		if (numbers_have(indices, gpu->slurm_index) && reachable[gpu - node->gpus.at])
			PUSH(arena, &gpus, (int)(gpu - node->gpus.at));
	return gpus.count == indices->count ? gpus : (struct numbers){ 0 };
}

struct numbers task_gpus(struct arena *arena, const struct node *node, char *const *environment,
			 const bool *reachable)
{
	const char *visible = environment_get(environment, "CUDA_VISIBLE_DEVICES");
	struct numbers indices = { 0 }, confined = { 0 };
	struct numbers named = by_uuid(arena, node, visible ? visible : "");

	if (named.count || !task_has_gpus(environment))
		return named;
	numbers_parse(arena, step_gpus(environment), &indices);

	/*
	 * Under ConstrainDevices the cgroup tells, unless it leaves a GPU that Slurm does not
	 * manage.
	 */
	for (size_t i = 0; i < node->gpus.count; i++)
		if (reachable[i])
			PUSH(arena, &confined, (int)i);
	if (confined.count && confined.count <= indices.count)
		return confined;

	/* MIG slices shift Slurm's numbers, and do not name their GPU. */
	if (visible && strstr(visible, "MIG-"))
		return (struct numbers){ 0 };
	return by_slurm_index(arena, node, &indices, reachable);
}
