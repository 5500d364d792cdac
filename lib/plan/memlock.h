/* SPDX-License-Identifier: MIT */
/* The limit on locked memory that a task's program will end up with. */
#pragma once

#include "lib/model/config.h"

#define MEMLOCK_VARIABLE "SLURM_RLIMIT_MEMLOCK"

/* In bytes; UINT64_MAX is unlimited. */
struct memlock {
	uint64_t soft, hard;	/* as the task has them from slurmd */
	const char *propagated; /* MEMLOCK_VARIABLE, which Slurm applies after every hook */
};

struct memlock_verdict {
	bool raise; /* lift the soft limit to the hard one, and unset MEMLOCK_VARIABLE */
	bool low;
};

/* Whether the soft limit is to be lifted to the hard one. */
bool memlock_is_raised(const struct config *config, const struct memlock *limits);
/* Whether the job brings a low limit from its submit host, and so has it on every node. */
bool memlock_is_low_everywhere(const struct config *config, const struct memlock *limits);
/* Adds memlock-low if the limit stays too low: critical if that refuses the step. */
struct memlock_verdict memlock_judge(struct arena *arena, const struct config *config,
				     const struct memlock *limits, bool required,
				     struct findings *findings);
