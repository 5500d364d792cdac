/* SPDX-License-Identifier: MIT */
/* The cgroups that Slurm makes for a job. */
#pragma once

#include "lib/base/arena.h"

/*
 * Moves this process out of its job's cgroups, if it is in any and may leave. Slurm waits for a
 * step's cgroup to empty, and drains the node if a process there cannot be killed.
 */
void cgroup_leave_job(struct arena *arena);

/*
 * For one line of /proc/self/cgroup: the directory of the cgroup to move to, which is where
 * slurmstepd itself goes when the step ends. NULL if the line names no cgroup of a job.
 */
const char *cgroup_outside_job(struct arena *arena, const char *line);
