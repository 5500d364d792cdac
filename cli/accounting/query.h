/* SPDX-License-Identifier: MIT */
/* What the commands that ask slurmdbd share. */
#pragma once

#include "cli/commands.h"
#include "lib/slurm/accounting.h"

/* The value of --since. It prints what is wrong. */
enum status query_read_since(const struct cli *cli, const char *text, int64_t *since);
/* For one call. A long one reads every job or drain of many days. */
struct slurm query_start(const struct cli *cli, const struct config *config, bool is_long);
/* Why a call has failed, and what to do. */
const char *query_problem(const struct slurm *slurm);
