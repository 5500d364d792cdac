/* SPDX-License-Identifier: MIT */
/* Slurm's daemons on this host, as /proc shows them. Under hidepid a user sees none. */
#pragma once

#include "lib/base/number.h"
#include "lib/base/sysroot.h"

/* The pid of slurmd, or 0. */
int slurm_processes_slurmd(struct sysroot *root);
