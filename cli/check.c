/* SPDX-License-Identifier: MIT */
/* slurm-ib check: the prolog's verdict, without draining or waiting. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/document.h"
#include "cli/output.h"
#include "lib/base/clock.h"
#include "lib/gate/checkup.h"

static const char help[] =
	"Usage: slurm-ib check [--record] [--forget] [--json]\n"
	"Give the prolog's verdict on this node. It never drains, and does not wait for a link.\n\n"
	"  --record   add this reading to the history in StateDir, as the prolog does\n"
	"  --forget   take the node as it is now for intended, as after removing a cable\n\n"
	"Examples:\n"
	"  slurm-ib check\n"
	"  sudo slurm-ib check --forget\n\n"
	"Exit status: 0 healthy, 1 warning, 2 the prolog would drain, 3 bad usage or ib.conf.\n";

/* NULL if the node's state is now what is intended, in this boot and the next. */
static const char *why_not_forgotten(struct arena *arena, const struct checkup *checkup)
{
	if (checkup->verdict.forgetful)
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

static void print_verdict(struct cli *cli, const struct config *config,
			  const struct checkup *checkup)
{
	enum severity worst = findings_worst(&checkup->verdict.findings);
	struct ports active = { 0 };

	if (cli->json) {
		struct json document = json_document(cli->arena);

		json_add_text(document, "status", severity_status(worst));
		json_add_findings(document, &checkup->verdict.findings);
		json_print(document);
		return;
	}
	FOR_EACH (port, &checkup->verdict.node->ports)
		if (port_is_active_candidate(port))
			PUSH(cli->arena, &active, port);
	printf("%s is %s", text_printable(cli->arena, config->node_name),
	       output_paint(cli->arena, output_colour_of(worst),
			    worst == SEVERITY_CRITICAL	   ? "unhealthy"
			    : !checkup->verdict.conclusive ? "not checked"
			    : worst			   ? "healthy, with warnings"
							   : "healthy"));
	if (checkup->verdict.node->ports.count ||
	    (checkup->verdict.conclusive && worst != SEVERITY_CRITICAL))
		printf(": %zu active %s port%s", active.count, link_layer_name(config->link_layer),
		       active.count == 1 ? "" : "s");
	putchar('\n');
	output_findings(cli->arena, &checkup->verdict.findings);
}

enum status command_check(struct cli *cli)
{
	static const struct option known[] = { { "record", no_argument, NULL, 'r' },
					       { "forget", no_argument, NULL, 'f' },
					       { 0 } };
	struct checkup_request request = { 0 };
	struct config config;
	int option;

	while ((option = cli_next_option(cli, known, 0, help)) >= 0) {
		request.record = true;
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
		cli_note(cli, "note: BaselineDir is of no use: %s",
			 checkup.verdict.history.baseline_problem);
	cli_mention_denials(cli, &config, checkup.verdict.node);
	print_verdict(cli, &config, &checkup);
	return (enum status)findings_worst(&checkup.verdict.findings);
}
