/* SPDX-License-Identifier: MIT */
/* Which sockets a job's processes hold. A user can see this only of their own processes. */
#pragma once

#include "lib/base/number.h"

struct inodes {
	ARRAY_OF(uint64_t);
};

/* The sockets of these processes and their descendants, but for those of Slurm and of mpirun. */
struct inodes sockets_of(struct arena *arena, const struct numbers *ancestors);
bool sockets_have(const struct inodes *sockets, uint64_t inode);
/* The processes whose environment names this job. */
struct numbers processes_of_job(struct arena *arena, uint64_t job_id);
