/* SPDX-License-Identifier: MIT */
/*
 * Runs slurm-ib-probe, so that hung firmware or a crashing provider harms nobody. Deadlines are in
 * clock_now's terms.
 */
#pragma once

#include "lib/base/child.h"
#include "lib/base/sysroot.h"
#include "lib/model/probe_answer.h"
#include "lib/model/probe_request.h"

enum probe_outcome {
	PROBE_OK,
	PROBE_TIMED_OUT,
	PROBE_FAILED,
};

struct probe {
	enum probe_outcome outcome;
	const char *problem;
	bool is_whole;	  /* no part of the answer is missing */
	struct node node; /* unless the outcome is PROBE_OK, it has only the boot and the time */
	struct vpds new_vpds; /* for the caller to save, whatever the outcome */
	struct strings values;
	struct trials trials; /* those that ended, whatever the outcome */
	const char *answer;   /* as it came */
};

struct probe probe_run(const struct sysroot *root, const struct probe_request *request,
		       double deadline);

/* The same in two halves, for a caller that has other work meanwhile. */
struct probe_process {
	struct sysroot root;
	enum probe_task task;
	struct child child;
	struct text output;
	/* PROBE_OK if it has started. */
	enum probe_outcome start;
	const char *problem;
};

struct probe_process probe_start(const struct sysroot *root, const struct probe_request *request);
struct probe probe_finish(struct probe_process *process, double deadline);
/* Instead of probe_finish. */
void probe_abandon(struct probe_process *process);
/* Reads its output until that part is done or the probe ends. Returns 0, or an errno. */
int probe_await(struct probe_process *process, enum probe_part part, double deadline);
