/* SPDX-License-Identifier: MIT */
/*
 * The multi-node jobs on this node, from their prolog until their record is written. Every check
 * adds to each what has happened since the check before.
 */
#pragma once

#include "lib/health/verdict.h"
#include "lib/model/incident.h"

/* Its times are seconds since the epoch, but for "since". */
struct watched_job {
	int64_t id;
	int node_count;
	int64_t started;
	int64_t since; /* the same, as a steady time */
	struct incidents incidents;
	bool was_told; /* its owner, of a link that went down */
	int64_t ended;

	/* Its record is whole in slurmdbd once these are equal. */
	int changes;	     /* of its incidents */
	int confirmed;	     /* the changes that a writer has found there, with no need to write */
	int64_t claimed;     /* a writer began then, and has not ended yet */
	int64_t tried;	     /* the last one ended then */
	const char *problem; /* with this */
};

struct watched_jobs {
	ARRAY_OF(struct watched_job);
	int64_t recorded_since; /* each job that has ended since then was judged; or 0 */
	bool has_inherited;	/* that date, from the node's comment of an earlier boot */
};

/* Adds what this check has found to each running job. */
void jobs_observe(struct arena *arena, struct watched_jobs *jobs, const struct config *config,
		  const struct history *earlier, const struct verdict *verdict);
/* The job counts as started at this verdict. */
struct watched_job *jobs_add(struct arena *arena, struct watched_jobs *jobs,
			     const struct verdict *verdict, struct watched_job job);
/* The same for its prolog, whose critical finding the job gets. */
struct watched_job *jobs_start(struct arena *arena, struct watched_jobs *jobs,
			       const struct config *config, const struct verdict *verdict,
			       struct watched_job job, bool is_stopped);
/* NULL if it does not run. */
struct watched_job *jobs_find_running(const struct watched_jobs *jobs, int64_t id);
void jobs_remove(struct watched_jobs *jobs, struct watched_job *job);

/* Whether a counter of a compute port is stuck at its maximum, so that a fault would not show. */
bool jobs_are_unwatchable(const struct verdict *verdict);

/* The first incident in which a link went down, or its card failed; or NULL. */
const struct incident *job_lost_link(const struct watched_job *job);
/* Adds the incident, unless the job has one of that finding and port already. */
void job_add(struct arena *arena, struct watched_job *job, struct incident incident);
/* Notes that this node cannot tell what happened to the job. */
void job_add_doubt(struct arena *arena, struct watched_job *job, const struct verdict *verdict,
		   const char *why);
