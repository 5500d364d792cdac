/* SPDX-License-Identifier: MIT */
/* Runs one of Slurm's own commands under a deadline. */
#pragma once

#include "lib/model/config.h"

struct slurm {
	struct arena *arena;
	const struct config *config;
	double deadline;
	const char *output;  /* of the last command, even if it failed */
	const char *problem; /* after a failure */
	bool timed_out;	     /* the outcome is then unknown */
};

/* Runs a command, which lies beside scontrol. Returns its output, or NULL. */
const char *slurm_run(struct slurm *slurm, const char *command, const char *const *arguments);
#define SLURM_RUN(slurm, command, ...)                                                             \
	slurm_run(slurm, command, (const char *const[]){ __VA_ARGS__, NULL })

/* For long output, of which only the last lines are kept. Returns 0, or -1. */
int slurm_run_by_line(struct slurm *slurm, const char *command, const char *const *arguments,
		      void (*take)(void *context, const char *line), void *context);

/* The one call that the plugin makes. Returns 0, or -1. */
int slurm_cancel_step(struct slurm *slurm, uint32_t job_id, uint32_t step_id);
