/* SPDX-License-Identifier: MIT */
/* The GID tables of RoCE ports. The kernel caches them, so reading calls no firmware. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/plan/plan.h"

/* Fills in the task's empty_gid, for the indices that its variables and settings pick. */
void read_empty_gids(struct sysroot *root, const struct ports *ports, struct task *task);
