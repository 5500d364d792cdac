/* SPDX-License-Identifier: MIT */
/* Asks slurmdbd, and writes a job's record. Each returns 0, or -1: see the slurm's problem. */
#pragma once

#include "lib/slurm/accounting_rows.h"
#include "lib/slurm/command.h"

/* Every run of the jobs that sacct takes this name for: an array's id stands for all its tasks. */
int slurm_ask_runs(struct slurm *slurm, const char *name, struct job_rows *rows);
/* The runs since that time whose comment has a record. */
int slurm_ask_recorded_runs(struct slurm *slurm, int64_t since, struct job_rows *rows);
/* Our drains that lasted into that time, as drain_rows_join leaves them. */
int slurm_ask_drains(struct slurm *slurm, int64_t since, int64_t until, struct drain_rows *rows);
/* It changes only the job's newest run. The comment must have no quote. */
int slurm_set_system_comment(struct slurm *slurm, const char *name, const char *comment);

/* After a failure: whether the cause is that this cluster has no slurmdbd. */
bool slurm_lacks_accounting(const struct slurm *slurm);
