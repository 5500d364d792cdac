/* SPDX-License-Identifier: MIT */
/* slurm-ib sweep: proves every rail of many nodes by traffic, and names the faulty ports. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/sweep/report.h"
#include "cli/sweep/request.h"

static const char help[] =
	"Usage: slurm-ib sweep [OPTION...] [NODES] [-- SRUN_OPTION...]\n"
	"Move data over every rail of the nodes, and name each faulty node, port and cable.\n"
	"By default it takes the job's nodes, or else the idle ones of the partition.\n\n"
	"  --good                print only the host list of the nodes that passed\n"
	"  --drain               drain the nodes that have a faulty port, until you resume "
	"them\n" MEASURE_HELP "  --json                print JSON, with every port and pair\n\n"
	"Examples:\n"
	"  slurm-ib sweep -- --partition=gpu\n"
	"  srun -w \"$(slurm-ib sweep --good)\" ./my-program\n"
	"  sudo slurm-ib sweep --drain 'gpu[001-064]' -- --reservation=rack7\n\n"
	"Exit status: 0 fine, 1 a warning, 2 critical; with --good, 0 if any node passed.\n"
	"3 bad usage, or the sweep could not run.\n";

/* The partition that srun's options name, or NULL. */
static const char *partition_in(const struct strings *options)
{
	const char *partition = NULL, *before = NULL;

	FOR_EACH (option, options) {
		if (text_is(before, "-p") || text_is(before, "--partition"))
			partition = *option;
		else if (text_after(*option, "--partition="))
			partition = text_after(*option, "--partition=");
		else if (text_after(*option, "-p"))
			partition = text_after(*option, "-p");
		before = *option;
	}
	return partition;
}

/* srun would take a job's variables for a request to run within it, with its CPUs and memory. */
static void leave_job(struct arena *arena)
{
	struct strings names = { 0 };

	for (char **entry = environ; *entry; entry++)
		if (text_after(*entry, "SLURM_") && !text_after(*entry, "SLURM_CONF"))
			PUSH(arena, &names, text_slice(arena, *entry, strcspn(*entry, "=")));
	FOR_EACH (name, &names)
		unsetenv(*name);
}

static enum status read_request(struct cli *cli, struct request *request)
{
	static const struct option known[] = { { "good", no_argument, NULL, 'g' },
					       { "drain", no_argument, NULL, 'r' },
					       MEASURE_OPTIONS,
					       { 0 } };
	int own = 0, option;

	while (own < cli->argc && !text_is(cli->argv[own], "--"))
		own++;
	for (int i = own + 1; i < cli->argc; i++)
		PUSH(cli->arena, &request->srun_options, cli->argv[i]);
	cli->argv[cli->argc = own] = NULL;
	while ((option = cli_next_option(cli, known, 1, help)) != CLI_END)
		if (option == 'g' || option == 'r')
			*(option == 'g' ? &request->prints_good : &request->drains) = true;
		else if (measure_option_read(cli, option, &request->options))
			return STATUS_USAGE;
	if (!sysroot_is_live(&cli->root))
		return cli_fail(cli, STATUS_USAGE, "sweep moves real data; leave out --sysroot");
	if (request->srun_options.count && **request->srun_options.at != '-')
		return cli_fail(cli, STATUS_USAGE,
				"%s is not an option of srun; name the nodes before --",
				text_quoted(cli->arena, *request->srun_options.at));
	request->nodes = cli->argv[optind];
	request->partition = partition_in(&request->srun_options);
	request->in_job = getenv("SLURM_JOB_ID") && getenv("SLURM_JOB_NODELIST");
	if (request->in_job && request->partition) {
		leave_job(cli->arena);
		request->in_job = false;
	}
	if (!request->partition)
		request->partition = getenv("SLURM_PARTITION");
	return cli_load_config(cli, &request->config);
}

static enum status check_slurm(const struct request *request)
{
	struct slurm slurm = slurm_for(request);
	const char *plugins = SLURM_RUN(&slurm, "srun", "--mpi=list");

	if (!plugins)
		return cli_fail(request->cli, STATUS_USAGE,
				"%s; sweep needs a working srun beside Scontrol of ib.conf",
				slurm.problem);
	if (!strstr(plugins, "\tpmix") && !strstr(plugins, "srun: pmix"))
		return cli_fail(request->cli, STATUS_USAGE,
				"Slurm has no PMIx plugin, which sweep needs; install PMIx, then "
				"build Slurm --with-pmix, and see srun --mpi=list");
	if (request->drains && !slurm_may_drain(&slurm))
		return cli_fail(
			request->cli, STATUS_USAGE,
			"Slurm does not let this user drain nodes; run this as root or as a "
			"Slurm administrator, or leave out --drain");
	return STATUS_OK;
}

static enum status report(const struct request *request, const struct sweep *sweep)
{
	const struct cli *cli = request->cli;
	const char *good = sweep_good_nodes(sweep);

	if (cli->json) {
		sweep_print_json(sweep);
	} else if (!request->prints_good) {
		sweep_print(sweep);
	} else {
		FOR_EACH (finding, &sweep->findings)
			cli_note(cli, "%s: %s", severity_name(finding->severity),
				 finding_line(cli->arena, finding));
		if (*good)
			puts(text_printable(cli->arena, good));
	}
	if (!request->prints_good)
		return (enum status)findings_worst(&sweep->findings);
	return *good ? STATUS_OK : cli_fail(cli, STATUS_CRITICAL, "no node passed");
}

enum status command_sweep(struct cli *cli)
{
	struct request request = { .cli = cli, .options = MEASURE_DEFAULTS };
	struct sweep sweep = { .arena = cli->arena };

	if (read_request(cli, &request) || check_slurm(&request) ||
	    sweep_choose_nodes(&request, &sweep))
		return STATUS_USAGE;
	sweep.min_gbps = request.options.min_gbps;
	if (sweep_run(&request, &sweep))
		return STATUS_USAGE;
	sweep_judge(&sweep);

	enum status drained = request.drains ? sweep_drain(&request, &sweep) : STATUS_OK;
	enum status verdict = report(&request, &sweep);
	return MAX(drained, verdict);
}
