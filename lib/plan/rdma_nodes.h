/* SPDX-License-Identifier: MIT */
/* Where a job lies with regard to RDMANodes. Every node of it comes to the same answer. */
#pragma once

#include "lib/model/config.h"

enum job_place {
	JOB_OUTSIDE, /* or that is not known, or the site has no RDMANodes */
	JOB_WITHIN,
	JOB_MIXED,
};

/* The job's nodes as a host list, unchecked, as the user may have changed it; or "". */
const char *job_nodes(struct arena *arena, char *const *environment);
/* Where the environment names no nodes, the job is this node alone. */
enum job_place job_place_of(const struct config *config, char *const *environment);
