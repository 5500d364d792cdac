/* SPDX-License-Identifier: MIT */
/* Whether the network failed a job: its record, joined with our drains of its nodes. It is pure. */
#pragma once

#include "lib/health/situation.h"
#include "lib/slurm/accounting_rows.h"

enum {
	LATER_SECONDS = 5 * MINUTE /* after a job's end, in which a drain is still shown */
};

/* What tells whether a fault would have been recorded. */
struct coverage {
	int64_t now;
	const char *problem; /* why no job is covered, or NULL */
	bool is_configured;  /* slurm.conf surely runs us as Prolog and as Epilog */
	int kill_wait, check_interval;
	struct slurm_nodes nodes;
	struct strings completing; /* the ids of such jobs */
	const char *drains_problem;
};

struct run_drain {
	const struct drain_row *row;
	bool is_later;
	enum severity severity; /* info if it does not count */
};

struct run_answer {
	struct job_row row;
	size_t number, runs; /* of a job that was requeued */
	struct incidents incidents;
	struct {
		ARRAY_OF(struct run_drain);
	} drains;
	const char *doubt; /* why a fault may have been missed, or NULL */
	bool is_capped; /* so many nodes have recorded one finding that others may have had it too
			 */
};

struct inquiry {
	ARRAY_OF(struct run_answer);
	enum severity worst;
	const char *doubt; /* that of any run */
	bool is_capped;
	struct strings bad_nodes; /* sorted */
};

/* With no coverage, it gives only the records. */
struct inquiry inquiry_of(struct arena *arena, const struct job_rows *rows,
			  const struct drain_rows *drains, struct coverage *coverage);
