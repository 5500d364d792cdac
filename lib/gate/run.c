/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <fcntl.h>

#include "lib/base/clock.h"
#include "lib/gate/run.h"
#include "lib/health/metrics.h"

static void write_metrics(const struct run *run)
{
	const char *path = run->config.metrics_file;
	const char *metrics =
		metrics_format(run->arena, run->checkup.verdict.node,
			       &run->checkup.verdict.findings, clock_now() - run->started);

	if (file_replace_at(AT_FDCWD, path, metrics))
		log_line(run->arena, SEVERITY_WARNING, "cannot write MetricsFile %s: %s", path,
			 strerror(errno));
}

void check_and_log(struct run *run, bool forget)
{
	/* To undrain takes the node itself, not a verdict. Only a job is worth a second wait. */
	struct checkup_request request = { .started = run->started,
					   .record = true,
					   .forget = forget,
					   .may_share = run->role != HEALTH_CHECK,
					   .waits = run->config.action == ACTION_DRAIN,
					   .waits_again = run->role == PROLOG };

	run->checkup = checkup_run(&run->root, &run->config, &request);
	if (run->checkup.verdict.state_problem)
		log_line(run->arena, SEVERITY_WARNING, "the node is judged without its history: %s",
			 run->checkup.verdict.state_problem);
	if (run->checkup.verdict.borrowed)
		return;
	log_changes(run);
	if (run->config.metrics_file)
		write_metrics(run);
}
