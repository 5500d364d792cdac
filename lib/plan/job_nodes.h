/* SPDX-License-Identifier: MIT */
/* A job's nodes, by its environment. Every node of the job comes to the same answers. */
#pragma once

#include "lib/model/config.h"

/* With regard to RDMANodes. */
enum job_place {
	JOB_OUTSIDE, /* or that is not known, or the site has no RDMANodes */
	JOB_WITHIN,
	JOB_MIXED,
};

/* The job's nodes as a host list, unchecked, as the user may have changed it; or "". */
const char *job_nodes(struct arena *arena, char *const *environment);
/* Where the environment names no nodes, the job is this node alone. */
enum job_place job_place_of(const struct config *config, char *const *environment);
/* Whether the job has a node other than this one. */
bool job_has_other_nodes(const struct config *config, char *const *environment);
/* Whether this node is the last of the job, or of the step; in all parts of a heterogeneous one. */
bool job_ends_here(struct arena *arena, const struct config *config, char *const *environment);
bool job_step_ends_here(struct arena *arena, const struct config *config, char *const *environment);
