/* SPDX-License-Identifier: MIT */
/* slurm-ib-ucx: the part of slurm-ib that needs UCX and PMIx. Only slurm-ib runs it. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/ucx/run.h"
#include "cli/ucx/serve.h"
#include "cli/ucx/transports.h"
#include "cli/ucx/watchdog.h"
#include "lib/base/clock.h"

static enum status print_report(struct cli *cli, const struct report *report, int real_stdout)
{
	fflush(stdout);
	dup2(real_stdout, STDOUT_FILENO);
	(cli->json ? report_json : report_text)(cli->arena, report);

	enum status status = cli_flush((enum status)findings_worst(&report->findings));
	dup2(STDERR_FILENO, STDOUT_FILENO);
	return status;
}

/* Only the rank that judges exits with the verdict, so that srun complains once. */
static enum status ping(struct cli *cli)
{
	struct job job = { .arena = cli->arena };
	struct report report = { 0 };
	struct ping_options options;
	enum status status = ping_options_read(cli, &options);

	if (status)
		return status;
	/* UCX warns on stdout. */
	int real_stdout = dup(STDOUT_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);

	watchdog_set(clock_now() + START_TIMEOUTS * options.timeout, STATUS_CRITICAL);
	const char *problem = job_join(&job);
	if (problem)
		return cli_fail(cli, STATUS_USAGE, "PMIx did not start (%s); run: " SRUN_LINE,
				problem);

	if (options.serves)
		return serve(cli, &options, &job, real_stdout);
	if (job.size < 2) {
		status = cli_fail(cli, STATUS_USAGE,
				  "ping needs two tasks or more; run: " SRUN_LINE);
	} else if (run_ping(cli, &options, &job, &report)) {
		alarm(0); /* the reader may take its time */
		status = print_report(cli, &report, real_stdout);
	} else if (job.broken) {
		status = cli_fail(
			cli, STATUS_CRITICAL,
			"ping lost a rank; if no report came, check the first and the last node");
	}
	watchdog_set(clock_now(), (int)(job.broken ? STATUS_CRITICAL : status));
	if (job.broken)
		job_abort(STATUS_CRITICAL);
	job_leave();
	return status;
}

static int run(struct arena *arena, void *context)
{
	struct cli *cli = context;

	cli->root = sysroot_at(arena, NULL);
	if (text_is(cli->argv[0], "ping"))
		return (int)ping(cli);
	if (text_is(cli->argv[0], "transports"))
		return transports_print() ? STATUS_CRITICAL : STATUS_OK;
	if (text_is(cli->argv[0], "--version")) {
		puts("slurm-ib-ucx " PACKAGE_VERSION);
		return STATUS_OK;
	}
	puts("Usage: slurm-ib-ucx ping [OPTION...] | transports | --version\n"
	     "This is the helper of slurm-ib. Examples of what to run instead:\n"
	     "  " SRUN_LINE "\n"
	     "  slurm-ib doctor");
	return text_is(cli->argv[0], "--help") ? STATUS_OK : STATUS_USAGE;
}

int main(int argc, char **argv)
{
	static struct arena arena;
	struct cli cli = { .arena = &arena,
			   .source.node_name = getenv("SLURMD_NODENAME"),
			   .argc = argc - 1,
			   .argv = argv + 1 };
	int status = argc ? arena_run(&arena, run, &cli, -1) : STATUS_USAGE;

	if (status < 0)
		fputs("slurm-ib: out of memory\n", stderr);
	/* The threads of UCX and PMIx may still use the arena, and their exit handlers may hang. */
	fflush(stdout);
	_exit(status < 0 ? STATUS_USAGE : status);
}
