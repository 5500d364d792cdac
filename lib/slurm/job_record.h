/* SPDX-License-Identifier: MIT */
/* What a node adds to a job's SystemComment. It calls nothing. */
#pragma once

#include "lib/slurm/accounting_rows.h"

struct amendment {
	const char *name;    /* for sacctmgr; NULL if slurmdbd does not know the job yet */
	const char *comment; /* the whole new one; NULL if nothing is to be added */
};

/* The rows are sacct's for that id. */
struct amendment job_record_amend(struct arena *arena, const struct job_rows *rows, int64_t id,
				  const char *node, const struct incidents *incidents);
