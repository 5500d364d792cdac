/* SPDX-License-Identifier: MIT */
/* What slurm-ib job prints. */
#pragma once

#include "cli/accounting/inquiry.h"

#define CAPPED_NOTE                                                                                \
	"only the first few nodes record one kind of fault, so more may have had it; slurm-ib "    \
	"history shows outages"

/* Each run, and then the answer. */
void job_print_answer(struct arena *arena, const struct inquiry *inquiry);
/* A row for each incident. */
void job_print_list(struct arena *arena, const struct inquiry *inquiry);
void job_print_json(struct arena *arena, const struct inquiry *inquiry);
