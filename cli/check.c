/* SPDX-License-Identifier: MIT */
/* slurm-ib check: the prolog's verdict, without draining or waiting. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/document.h"
#include "cli/history_view.h"
#include "cli/output.h"
#include "lib/base/clock.h"
#include "lib/gate/run.h"

static const char help[] =
	"Usage: slurm-ib check [--history] [--record] [--forget] [--json]\n"
	"Give the prolog's verdict on this node. It never drains, and does not wait for a link.\n\n"
	"  --history  also show what is remembered: the baseline, waivers, flaps and errors\n"
	"  --record   add this reading to the history in StateDir, as the prolog does\n"
	"  --forget   accept the node as it is now, after its hardware was changed on purpose\n\n"
	"Examples:\n"
	"  slurm-ib check\n"
	"  sudo slurm-ib check --forget\n\n"
	"Exit status: 0 healthy, 1 warning, 2 the prolog would drain, 3 bad usage or ib.conf.\n";

/* NULL if the node's state is now what is intended, in this boot and the next. */
static const char *why_not_forgotten(struct arena *arena, const struct run *run)
{
	const char *problem = run->decision.verdict.history.baseline_problem;

	if (!run->was_saved)
		return text_format(arena, "the baseline was not reset: %s; run this as root",
				   run->state_problem);
	if (!run->reading.was_read)
		return "the baseline was not reset, as the node could not be read; see slurm-ib "
		       "check";
	if (problem)
		return text_format(
			arena,
			"the new baseline will be lost at the next reboot: %s; fix BaselineDir",
			problem);
	return NULL;
}

static const char *headline(struct arena *arena, const struct config *config,
			    const struct verdict *verdict)
{
	enum severity worst = findings_worst(&verdict->findings);
	struct text line = { 0 };
	size_t active = 0;

	FOR_EACH (port, &verdict->reading->node->ports)
		active += port_is_active_candidate(port);
	text_add(arena, &line, "%s is %s", text_printable(arena, config->node_name),
		 output_paint(arena, output_colour_of(worst),
			      worst == SEVERITY_CRITICAL	? "unhealthy"
			      : !verdict_is_conclusive(verdict) ? "not checked"
			      : worst				? "healthy, with warnings"
								: "healthy"));
	if (verdict->reading->node->ports.count ||
	    (verdict_is_conclusive(verdict) && worst != SEVERITY_CRITICAL))
		text_add(arena, &line, ": %zu active %s port%s", active,
			 node_network(verdict->reading->node), active == 1 ? "" : "s");
	return line.at;
}

/* What is saved. Unless it is recorded, this reading is no part of that. */
static const struct history *saved_history(const struct run *run)
{
	return run->was_saved ? &run->decision.verdict.history : &run->earlier_history;
}

static void print_json(const struct run *run, bool with_history)
{
	const struct verdict *verdict = &run->decision.verdict;
	struct json document = json_node_document(run->arena, run->config.node_name);

	json_add_text(document, "status", severity_status(findings_worst(&verdict->findings)));
	json_add_findings(document, &verdict->findings);
	if (run->forgets)
		json_add_findings(json_add_object(document, "given_up"), &run->given_up);
	hold_add_json(document, verdict, &run->decision.standing);
	if (with_history)
		history_add_json(document, verdict, saved_history(run));
	json_print(document);
}

static void print_verdict(const struct run *run, bool with_history)
{
	const struct verdict *verdict = &run->decision.verdict;
	struct arena *arena = run->arena;

	FOR_EACH (finding, &run->given_up) {
		const char *line = finding_line(arena, finding);

		output_line(stdout, 2,
			    text_format(arena, "no longer expected: %.*s", (int)strcspn(line, ";"),
					line));
	}
	output_line(stdout, 2, headline(arena, &run->config, verdict));
	output_findings(arena, &verdict->findings);
	hold_print(arena, verdict, &run->decision.standing);
	if (with_history)
		history_print(arena, verdict, saved_history(run));
}

enum status command_check(struct cli *cli)
{
	static const struct option known[] = { { "history", no_argument, NULL, 'i' },
					       { "record", no_argument, NULL, 'r' },
					       { "forget", no_argument, NULL, 'f' },
					       { 0 } };
	struct run run = { .arena = cli->arena, .role = COMMAND };
	bool with_history = false;
	int option;

	while ((option = cli_next_option(cli, known, 0, help)) >= 0) {
		with_history |= option == 'i';
		run.records |= option != 'i';
		run.forgets |= option == 'f';
	}
	cli->source.check_every_line = true;
	if (option == CLI_BAD || cli_load_config(cli, &run.config))
		return STATUS_USAGE;

	run.root = cli->root;
	run.started = clock_now();
	run.deadline = run.started + 2 * run.config.timeout;
	run_check(&run);

	const char *problem = run.forgets ? why_not_forgotten(cli->arena, &run) : NULL;
	if (problem)
		return cli_fail(cli, STATUS_USAGE, "%s", problem);
	if (run.state_problem)
		cli_note(cli, "note: trouble with StateDir: %s", run.state_problem);
	problem = run.baseline_file.problem ? run.baseline_file.problem
					    : run.decision.verdict.history.baseline_problem;
	if (problem)
		cli_note(cli, "note: trouble with BaselineDir: %s", problem);
	cli_mention_denials(cli, &run.config, run.reading.node, true);
	(cli->json ? print_json : print_verdict)(&run, with_history);
	return (enum status)findings_worst(&run.decision.verdict.findings);
}
