/* SPDX-License-Identifier: MIT */
/* Asks the controller about jobs, and tells their owners. On failure, see the slurm's problem. */
#pragma once

#include "lib/slurm/command.h"

struct slurm_job {
	const char *name;	   /* by which scontrol changes this job and no other */
	const char *admin_comment; /* NULL if it has none */
	int restarts;
};

/* A line "ID COUNT NODES" for each job that runs on this node, or NULL. */
const char *slurm_list_jobs(struct slurm *slurm);

/* A line with the id of each job whose epilogs have not all ended, or NULL. */
const char *slurm_list_completing(struct slurm *slurm);

/* These return 0, or -1. */
int slurm_ask_job(struct slurm *slurm, const char *id, struct slurm_job *job);
int slurm_set_admin_comment(struct slurm *slurm, const struct slurm_job *job, const char *text);
int slurm_notify(struct slurm *slurm, const char *id, const char *text);
