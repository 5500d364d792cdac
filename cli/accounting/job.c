/* SPDX-License-Identifier: MIT */
/* slurm-ib job: was it the network? It asks slurmdbd, and the controller what the nodes record. */
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "cli/accounting/job_print.h"
#include "cli/accounting/query.h"
#include "cli/doctor/ask.h"
#include "cli/doctor/layers.h"
#include "cli/doctor/slurm.h"
#include "cli/output.h"
#include "cli/status/hostlist.h"
#include "lib/slurm/jobs.h"
#include "lib/slurm/nodes.h"

static const char help[] =
	"Usage: slurm-ib job [--bad-nodes] [--json] JOBID\n"
	"       slurm-ib job [--bad-nodes] [--json] --since TIME\n"
	"Say whether a link went down, a card failed or errors rose under a job, and where.\n"
	"Any user may run it. It asks slurmdbd and the controller, and changes nothing.\n\n"
	"  --bad-nodes    print only the host list of the nodes at fault\n"
	"  --since TIME   list the jobs that met a fault or ran over Ethernet since then,\n"
	"                 such as 7days, yesterday or 2026-01-31\n\n"
	"Examples:\n"
	"  slurm-ib job 1234\n"
	"  sbatch --exclude=\"$(slurm-ib job --bad-nodes 1234)\" train.sh\n\n"
	"Exit status: 0 no fault was seen, 1 a warning or not known, 2 a fault.\n"
	"3 bad usage, no such job, or no answer from slurmdbd.\n";

/* "12", "12_3" or "12+1", less a step's number; NULL for anything else. */
static const char *job_name_of(struct arena *arena, const char *word)
{
	const char *at = word;
	uint64_t id, part = 0;

	if (number_scan(&at, 10, &id) || !id || id > INT32_MAX)
		return NULL;
	if (*at == '_' || *at == '+') {
		at++;
		if (number_scan(&at, 10, &part) || part > INT32_MAX)
			return NULL;
	}
	return !*at || *at == '.' ? text_slice(arena, word, (size_t)(at - word)) : NULL;
}

static int seconds_in(struct arena *arena, const struct stack_facts *facts, const char *key)
{
	return (uint16_t)strtol(slurm_value(arena, facts, key), NULL, 10);
}

static struct coverage read_settings(const struct cli *cli, const struct config *config)
{
	struct arena *arena = cli->arena;
	struct stack_facts facts = { .slurm_config = slurm_ask_config(arena, config) };
	enum answer prolog = setup_read_hook(arena, &facts, "Prolog").runs_ours;
	enum answer epilog = setup_read_hook(arena, &facts, "Epilog").runs_ours;
	struct coverage coverage = { time(NULL), .is_configured = prolog == YES && epilog == YES,
				     .kill_wait = seconds_in(arena, &facts, "KillWait"),
				     .check_interval =
					     seconds_in(arena, &facts, "HealthCheckInterval") };

	if (facts.slurm_config.failure)
		coverage.problem = text_format(
			arena, "the controller did not say whether jobs get a record: %s",
			facts.slurm_config.failure);
	else if (prolog == NO || epilog == NO)
		coverage.problem = text_format(
			arena,
			"%s in slurm.conf does not run slurm-ib-prolog, so jobs get no record",
			epilog == NO ? "Epilog" : "Prolog");
	return coverage;
}

static struct coverage read_coverage(const struct cli *cli, const struct config *config,
				     int64_t last_end)
{
	struct coverage coverage = read_settings(cli, config);
	struct slurm slurm = query_start(cli, config, false);

	if (coverage.problem)
		return coverage;
	if (slurm_ask_cluster(&slurm, &coverage.nodes) || !coverage.nodes.count)
		coverage.problem =
			"the controller does not show the nodes' comments, which say whether they "
			"record faults of jobs; PrivateData=nodes may hide them";
	if (coverage.now < last_end + HOUR && slurm_list_completing(&slurm))
		coverage.completing = text_split(cli->arena, slurm.output, '\n');
	return coverage;
}

/* sacct says nothing when it leaves jobs out. An operator sees them all, and root too. */
static bool may_hide_jobs(const struct cli *cli, const struct config *config)
{
	struct slurm slurm = query_start(cli, config, false);
	const char *output = geteuid() ? SLURM_RUN(&slurm, "sacctmgr", "show", "config") : NULL;
	struct strings values = reply_lines(cli->arena, output, "PrivateData");

	/* The first is slurm.conf's. */
	return values.count && strcasestr(values.at[values.count - 1], "jobs");
}

static enum status inquire(const struct cli *cli, const struct config *config, const char *name,
			   struct inquiry *inquiry)
{
	struct slurm slurm = query_start(cli, config, false);
	int64_t now = time(NULL), first = now, last = 0;
	struct drain_rows drains;
	struct job_rows rows;

	if (slurm_ask_runs(&slurm, name, &rows))
		return cli_fail(cli, STATUS_USAGE,
				"it is not known whether the network failed job %s: %s", name,
				query_problem(&slurm));
	if (!rows.count)
		return cli_fail(cli, STATUS_USAGE, "slurmdbd shows no job %s; %s", name,
				may_hide_jobs(cli, config)
					? "PrivateData=jobs hides it if it is another user's"
					: "check the id with sacct");
	FOR_EACH (row, &rows) {
		first = row->start ? MIN(first, row->start) : first;
		last = MAX(last, row->end ? row->end : now);
	}

	struct coverage coverage = read_coverage(cli, config, last);
	slurm = query_start(cli, config, false);
	if (slurm_ask_drains(&slurm, first, last + LATER_SECONDS, &drains))
		coverage.drains_problem = query_problem(&slurm);
	*inquiry = inquiry_of(cli->arena, &rows, &drains, &coverage);
	return STATUS_OK;
}

static enum status list_recorded(const struct cli *cli, const struct config *config, int64_t since,
				 struct inquiry *inquiry)
{
	struct slurm slurm = query_start(cli, config, true);
	struct job_rows rows;

	if (slurm_ask_recorded_runs(&slurm, since, &rows))
		return cli_fail(cli, STATUS_USAGE, "%s", query_problem(&slurm));
	*inquiry = inquiry_of(cli->arena, &rows, &(struct drain_rows){ 0 }, NULL);
	inquiry->doubt = read_settings(cli, config).problem;
	if (may_hide_jobs(cli, config))
		cli_note(cli,
			 "note: PrivateData=jobs hides other users' jobs, unless you are a Slurm "
			 "operator or their coordinator");
	if (!rows.count && !cli->json)
		cli_note(cli, "no job since %s has a record", output_time(cli->arena, since));
	return STATUS_OK;
}

static void print(const struct cli *cli, const struct inquiry *inquiry, bool is_list,
		  bool wants_nodes)
{
	if (cli->json)
		job_print_json(cli->arena, inquiry);
	else if (wants_nodes && inquiry->bad_nodes.count)
		puts(hostlist_fold(cli->arena, &inquiry->bad_nodes));
	else if (!wants_nodes)
		(is_list ? job_print_list : job_print_answer)(cli->arena, inquiry);
	if (inquiry->is_capped && !cli->json && wants_nodes)
		cli_note(cli, "note: " CAPPED_NOTE);
	if (inquiry->doubt && !cli->json && (is_list || wants_nodes))
		cli_note(cli, "note: faults may be missing: %s", inquiry->doubt);
}

enum status command_job(struct cli *cli)
{
	static const struct option known[] = { { "bad-nodes", no_argument, NULL, 'b' },
					       { "since", required_argument, NULL, 's' },
					       { 0 } };
	struct inquiry inquiry = { 0 };
	const char *since_text = NULL;
	bool wants_nodes = false;
	struct config config;
	int64_t since = 0;
	int option;

	while ((option = cli_next_option(cli, known, 1, help)) >= 0) {
		wants_nodes |= option == 'b';
		since_text = option == 's' ? optarg : since_text;
	}
	if (option == CLI_BAD)
		return STATUS_USAGE;

	const char *word = cli->argv[optind], *name = word ? job_name_of(cli->arena, word) : NULL;
	if (!word == !since_text)
		return cli_fail(cli, STATUS_USAGE,
				"give either a job's id or --since TIME; see slurm-ib job --help");
	if (word && !name)
		return cli_fail(cli, STATUS_USAGE,
				"%s is not a job id; give one such as 1234, 1234_7 or 1234+1",
				text_quoted(cli->arena, word));
	if ((since_text && query_read_since(cli, since_text, &since)) ||
	    cli_load_config(cli, &config) ||
	    (name ? inquire(cli, &config, name, &inquiry)
		  : list_recorded(cli, &config, since, &inquiry)))
		return STATUS_USAGE;
	print(cli, &inquiry, !name, wants_nodes);
	return inquiry.worst   ? (enum status)inquiry.worst
	       : inquiry.doubt ? STATUS_WARNING
			       : STATUS_OK;
}
