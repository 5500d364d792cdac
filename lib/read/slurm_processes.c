/* SPDX-License-Identifier: MIT */
#include "lib/read/slurm_processes.h"

int slurm_processes_slurmd(struct sysroot *root)
{
	struct strings entries = sysroot_list(root, "proc");
	int pid;

	FOR_EACH (entry, &entries)
		if (number_parse_int(*entry, INT32_MAX, &pid) == 0 &&
		    text_is(sysroot_text(root, "proc/%d/comm", pid), "slurmd"))
			return pid;
	return 0;
}
