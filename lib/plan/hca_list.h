/* SPDX-License-Identifier: MIT */
/* A user's list of ports for NCCL or NVSHMEM: "[^][=]name[:port],...". */
#pragma once

#include "lib/plan/stacks.h"

/*
 * Judges the variable, if the user has set it, and the library's GID index on those of the task's
 * ports that it leaves. Without a '=', NCCL takes each name as a prefix.
 */
void hca_list_judge(const struct stacks *stacks, enum variable variable, enum gid_variable gid);
