/* SPDX-License-Identifier: MIT */
/* One run of slurm-ib-prolog. */
#pragma once

#include "lib/gate/checkup.h"
#include "lib/health/drain.h"

struct run {
	struct arena *arena;
	struct sysroot root;
	struct config config;
	enum role role;
	double started;
	struct checkup checkup;
};

/* Checks the node, logs what has changed, and writes the metrics. */
void check_and_log(struct run *run, bool forget);

/* Brings the node's state in Slurm into line with the checkup. Returns -1 if that failed. */
int gate_act(struct run *run);

/* To syslog, and to stderr, which slurmd logs if we fail. */
void log_line(struct arena *arena, enum severity severity, const char *format, ...) PRINTF(3);
/* Logs the findings that the run before did not have, and those that have gone. */
void log_changes(const struct run *run);
