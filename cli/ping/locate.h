/* SPDX-License-Identifier: MIT */
/* Finds slurm-ib-ucx, the only program of ours that is linked to UCX and PMIx. */
#pragma once

#include "lib/base/text.h"

#define HELPER_MISSING                                                                             \
	"this slurm-ib has no helper slurm-ib-ucx; install libucx-dev and libpmix-dev (Debian) "   \
	"or ucx-devel and pmix-devel (RHEL), and build it again"

/* Its path, or NULL if it was left out. */
const char *locate_helper(struct arena *arena);
