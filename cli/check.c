/* SPDX-License-Identifier: MIT */
/* slurm-ib check: the prolog's verdict, without draining or waiting. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/document.h"
#include "cli/output.h"
#include "lib/base/clock.h"
#include "lib/base/store.h"
#include "lib/gate/checkup.h"

static const char help[] =
	"Usage: slurm-ib check [--record] [--forget] [--json]\n"
	"Give the prolog's verdict on this node. It never drains, and does not wait for a link.\n\n"
	"  --record   add this reading to the history in StateDir, as the prolog does\n"
	"  --forget   clear that history first, as after repairing or removing a cable\n\n"
	"Examples:\n"
	"  slurm-ib check\n"
	"  sudo slurm-ib check --forget\n\n"
	"Exit status: 0 healthy, 1 warning, 2 the prolog would drain, 3 bad usage or ib.conf.\n";

static enum status forget(struct cli *cli, const struct config *config)
{
	struct store store = { .arena = cli->arena, .directory = config->state_dir };
	int lock = store_lock(&store, "probe.lock", clock_now() + config->timeout);
	bool failed = lock < 0 || store_remove(&store, "history");

	if (lock >= 0)
		file_close(lock);
	if (failed)
		return cli_fail(cli, STATUS_USAGE,
				"nothing is forgotten: %s; the prolog's state takes root",
				store.problem);
	if (!cli->json)
		cli_note(cli, "note: a node that is drained for a port that stays down or slow "
			      "still needs scontrol update state=resume");
	return STATUS_OK;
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
	bool forgets = false;
	int option;

	while ((option = cli_next_option(cli, known, 0, help)) >= 0) {
		request.record |= option == 'r';
		forgets |= option == 'f';
	}
	cli->source.check_every_line = true;
	if (option == CLI_BAD || cli_load_config(cli, &config) || (forgets && forget(cli, &config)))
		return STATUS_USAGE;

	request.started = clock_now();
	struct checkup checkup = checkup_run(&cli->root, &config, &request);
	if (checkup.verdict.state_problem)
		cli_note(cli, "note: the node is judged without its history: %s",
			 checkup.verdict.state_problem);
	cli_mention_denials(cli, &config, checkup.verdict.node);
	print_verdict(cli, &config, &checkup);
	return (enum status)findings_worst(&checkup.verdict.findings);
}
