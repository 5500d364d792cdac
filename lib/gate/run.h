/* SPDX-License-Identifier: MIT */
/* One run of slurm-ib-prolog. */
#pragma once

#include "lib/gate/checkup.h"
#include "lib/slurm/nodes.h"

struct log_entry {
	enum severity severity;
	const char *line;
};

struct run {
	struct arena *arena;
	struct sysroot root;
	struct config config;
	enum role role;
	double started;

	struct checkup checkup;
	struct drains drains;
	struct slurm slurm;
	const char *new_reason; /* if this run took the node out of service */
	/* Kept until the run has acted, so that a stuck log prevents nothing. */
	struct {
		ARRAY_OF(struct log_entry);
	} log;
};

/* Loads ib.conf, or in place of a bad one this boot's last valid file. */
void run_configure(struct run *run, const struct config_source *source);
/* Checks the node. What the run's first check remembered is kept, for the log. */
void run_check(struct run *run);
/* Brings the node's state in Slurm into line with the checkup. Returns -1 if that failed. */
int gate_act(struct run *run);

/* These tell a job's owner, once for the whole job. The line is "ID COUNT NODES". */
void notify_stopped_job(struct run *run, const char *line);
void notify_running_jobs(struct run *run, const char *but_job);

void run_log(struct run *run, enum severity severity, const char *format, ...) PRINTF(3);
/* Logs to syslog, and to stderr, which slurmd logs if we fail. Then it writes the metrics. */
void run_report(struct run *run);
