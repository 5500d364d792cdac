/* SPDX-License-Identifier: MIT */
/* What the user asked of sweep, and the parts that talk to Slurm. They print what goes wrong. */
#pragma once

#include "cli/ping/arguments.h"
#include "cli/sweep/sweep.h"
#include "lib/base/clock.h"
#include "lib/slurm/nodes.h"

struct request {
	struct cli *cli;
	struct config config;
	struct ping_options options;
	bool prints_good, drains;
	const char *nodes;     /* NULL: the idle ones */
	const char *partition; /* NULL: the default one */
	bool in_job;	       /* it runs as a step of the caller's job */
	struct strings srun_options;
};

static inline struct slurm slurm_for(const struct request *request)
{
	return (struct slurm){ request->cli->arena, &request->config,
			       .deadline = clock_now() + request->config.timeout };
}

/* nodes.c */
enum status sweep_choose_nodes(const struct request *request, struct sweep *sweep);
/* Skips the nodes on which Slurm would start nothing by now. Returns whether there were any. */
bool sweep_skip_unusable(const struct request *request, struct sweep *sweep);
/* NULL if it is not part of the sweep. */
struct host *sweep_host(const struct sweep *sweep, const char *name);
enum status sweep_drain(const struct request *request, struct sweep *sweep);

/* step.c: starts srun, and plays every round. */
enum status sweep_run(const struct request *request, struct sweep *sweep);
