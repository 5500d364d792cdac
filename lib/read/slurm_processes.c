/* SPDX-License-Identifier: MIT */
#include "lib/read/slurm_processes.h"

static struct numbers named(struct sysroot *root, const char *name)
{
	struct strings entries = sysroot_list(root, "proc");
	struct numbers pids = { 0 };
	int pid;

	FOR_EACH (entry, &entries)
		if (number_parse_int(*entry, INT32_MAX, &pid) == 0 &&
		    text_is(sysroot_text(root, "proc/%d/comm", pid), name))
			PUSH(root->arena, &pids, pid);
	return pids;
}

int slurm_processes_slurmd(struct sysroot *root)
{
	struct numbers pids = named(root, "slurmd");

	return pids.count ? pids.at[0] : 0;
}

struct numbers slurm_processes_steps(struct sysroot *root, uint32_t job_id)
{
	const char *start = text_format(root->arena, "slurmstepd: [%u.", job_id);
	struct numbers all = named(root, "slurmstepd"), pids = { 0 };
	struct contents title;

	FOR_EACH (pid, &all)
		if (sysroot_private(root, &title, "proc/%d/cmdline", *pid) == 0 &&
		    text_after(title.bytes, start))
			PUSH(root->arena, &pids, *pid);
	return pids;
}
