/* SPDX-License-Identifier: MIT */
/* Finds our programs in libexec beside the running one, so that a build tree works too. */
#pragma once

#include "lib/base/text.h"

/* These are paths in the build tree. */
#define PROBE_PROGRAM "probe/slurm-ib-probe"
#define UCX_PROGRAM "cli/ucx/slurm-ib-ucx"

/* That is the only program of ours that links UCX and PMIx, and a build may leave it out. */
#define UCX_PROGRAM_MISSING                                                                        \
	"this slurm-ib has no helper slurm-ib-ucx; install libucx-dev and libpmix-dev (Debian) "   \
	"or ucx-devel and pmix-devel (RHEL), and build it again"

/* Returns the program's path: beside this one, or else where "make install" puts it. */
const char *locate_program(struct arena *arena, const char *program);
