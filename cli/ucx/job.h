/* SPDX-License-Identifier: MIT */
/* The step's other ranks, through PMIx. Deadlines are in clock_now's terms. */
#pragma once

#include <stdbool.h>

#include "lib/base/file.h"

struct job {
	struct arena *arena;
	int rank, size;
	bool broken; /* some rank missed a meeting, so there are no more */
	/* Called while waiting: a peer may still need this rank's UCX to make progress. */
	void (*idle)(void *context);
	void *idle_context;
};

/* Returns NULL, or why not. */
const char *job_join(struct job *job);
void job_leave(void);
/* Ends the whole step: srun would wait for a frozen rank for ever. */
void job_abort(int status);

/* A key is offered once. The others can fetch it after the next meeting, even if that fails. */
void job_offer(struct job *job, const char *key, const void *bytes, size_t length);
void job_meet(struct job *job, double deadline);
void job_wait(const struct job *job, double deadline);
/* What each of the first count ranks offered: empty where nothing came by the deadline. */
struct contents *job_fetch(struct job *job, const char *key, int count, double deadline);

/* The launcher's name for the host of a rank. */
const char *job_host(const struct job *job, int rank);
