/* SPDX-License-Identifier: MIT */
/* slurm-ib check: the prolog's verdict, without draining or waiting. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/document.h"
#include "cli/history_view.h"
#include "cli/output.h"
#include "lib/base/clock.h"
#include "lib/gate/checkup.h"
#include "lib/state/state.h"

static const char help[] =
	"Usage: slurm-ib check [--history] [--record] [--forget] [--json]\n"
	"Give the prolog's verdict on this node. It never drains, and does not wait for a link.\n\n"
	"  --history  also show what is remembered: the baseline, waivers, flaps and drains\n"
	"  --record   add this reading to the history in StateDir, as the prolog does\n"
	"  --forget   take the node as it is now for intended, as after removing a cable\n\n"
	"Examples:\n"
	"  slurm-ib check\n"
	"  sudo slurm-ib check --forget\n\n"
	"Exit status: 0 healthy, 1 warning, 2 the prolog would drain, 3 bad usage or ib.conf.\n";

/* NULL if the node's state is now what is intended, in this boot and the next. */
static const char *why_not_forgotten(struct arena *arena, const struct checkup *checkup)
{
	if (checkup->verdict.is_unsaved)
		return text_format(arena, "nothing is forgotten: %s; the prolog's state takes root",
				   checkup->state_problem);
	if (!checkup->was_read)
		return "nothing is forgotten, as the node could not be read; see slurm-ib check";
	if (checkup->verdict.history.baseline_problem)
		return text_format(
			arena, "it is forgotten until the next reboot only: %s; fix BaselineDir",
			checkup->verdict.history.baseline_problem);
	return NULL;
}

static const char *headline(struct arena *arena, const struct config *config,
			    const struct verdict *verdict)
{
	enum severity worst = findings_worst(&verdict->findings);
	struct text line = { 0 };
	size_t active = 0;

	FOR_EACH (port, &verdict->node->ports)
		active += port_is_active_candidate(port);
	text_add(arena, &line, "%s is %s", text_printable(arena, config->node_name),
		 output_paint(arena, output_colour_of(worst),
			      worst == SEVERITY_CRITICAL ? "unhealthy"
			      : !verdict->conclusive	 ? "not checked"
			      : worst			 ? "healthy, with warnings"
							 : "healthy"));
	if (verdict->node->ports.count || (verdict->conclusive && worst != SEVERITY_CRITICAL))
		text_add(arena, &line, ": %zu active %s port%s", active,
			 link_layer_name(config->link_layer), active == 1 ? "" : "s");
	return line.at;
}

static void print_json(struct arena *arena, const struct config *config,
		       const struct verdict *verdict, const struct drains *drains,
		       const struct history *history)
{
	struct json document = json_node_document(arena, config->node_name);

	json_add_text(document, "status", severity_status(findings_worst(&verdict->findings)));
	json_add_findings(document, &verdict->findings);
	hold_add_json(document, drains);
	if (history)
		history_add_json(document, history, drains);
	json_print(document);
}

static void print_verdict(struct cli *cli, const struct config *config,
			  const struct checkup *checkup, bool with_history)
{
	const struct verdict *verdict = &checkup->verdict;
	struct store store = state_store(cli->arena, config);
	struct drains drains = state_load_drains(&store);
	/* What is saved: the verdict's history also holds this reading, which may not be. */
	struct history history = with_history
					 ? state_recall(cli->arena, config, &verdict->node->facts)
					 : (struct history){ 0 };

	if (store.problem && !checkup->state_problem)
		cli_note(cli, "note: it is not known whether slurm-ib holds the node: %s",
			 store.problem);
	if (cli->json) {
		print_json(cli->arena, config, verdict, &drains, with_history ? &history : NULL);
		return;
	}
	output_line(stdout, 2, headline(cli->arena, config, verdict));
	output_findings(cli->arena, &verdict->findings);
	hold_print(cli->arena, &drains);
	if (with_history)
		history_print(cli->arena, &history, &drains);
}

enum status command_check(struct cli *cli)
{
	static const struct option known[] = { { "history", no_argument, NULL, 'i' },
					       { "record", no_argument, NULL, 'r' },
					       { "forget", no_argument, NULL, 'f' },
					       { 0 } };
	struct checkup_request request = { .asks_fabric = true };
	struct config config;
	bool with_history = false;
	int option;

	while ((option = cli_next_option(cli, known, 0, help)) >= 0) {
		with_history |= option == 'i';
		request.record |= option != 'i';
		request.forget |= option == 'f';
	}
	cli->source.check_every_line = true;
	if (option == CLI_BAD || cli_load_config(cli, &config))
		return STATUS_USAGE;

	request.started = clock_now();
	struct checkup checkup = checkup_run(&cli->root, &config, &request);
	const char *problem = request.forget ? why_not_forgotten(cli->arena, &checkup) : NULL;
	if (problem)
		return cli_fail(cli, STATUS_USAGE, "%s", problem);
	if (checkup.state_problem)
		cli_note(cli, "note: the node is judged without its history: %s",
			 checkup.state_problem);
	if (checkup.verdict.history.baseline_problem)
		cli_note(cli, "note: BaselineDir cannot be used: %s",
			 checkup.verdict.history.baseline_problem);
	cli_mention_denials(cli, &config, checkup.verdict.node, true);
	print_verdict(cli, &config, &checkup, with_history);
	return (enum status)findings_worst(&checkup.verdict.findings);
}
