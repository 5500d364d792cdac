/* SPDX-License-Identifier: MIT */
/* One rank's part in ping. */
#pragma once

#include "cli/ping/arguments.h"
#include "cli/ping/report.h"
#include "cli/ucx/job.h"

/* Returns whether this is the one rank that has the report. */
bool run_ping(struct cli *cli, const struct ping_options *options, struct job *job,
	      struct report *report);
