/* SPDX-License-Identifier: MIT */
/* Which GPUs Slurm has given a task. */
#pragma once

#include "lib/model/node.h"

bool task_has_gpus(char *const *environment);

/*
 * Indices in PCI order; none if they cannot be told. reachable[] says for each of the node's GPUs
 * whether the task's device cgroup, or its container, lets it open the device file.
 */
struct numbers task_gpus(struct arena *arena, const struct node *node, char *const *environment,
			 const bool *reachable);
