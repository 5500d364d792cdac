/* SPDX-License-Identifier: MIT */
/* slurm-ib config: an ib.conf that pins this node as it is now. */
#include <stdio.h>

#include "cli/commands.h"
#include "cli/document.h"
#include "cli/output.h"
#include "cli/pin.h"
#include "lib/health/judge.h"
#include "lib/model/config_keys.h"
#include "lib/state/baseline_dir.h"

static const char help[] =
	"Usage: slurm-ib config [--json]\n"
	"Print an ib.conf under which this node passes as it is now, and fails once it loses a "
	"port,\n"
	"speed or PCIe lanes. The other settings in force on this node are carried over.\n\n"
	"Example:\n"
	"  slurm-ib config > ib.conf.new\n";

/* Only a good node is worth pinning. Today's minimums do not count, as they are replaced. */
static const struct finding *fault_of(struct arena *arena, const struct config *config,
				      const struct node *node)
{
	struct config lenient = config_defaults();

	lenient.link_layer = config->link_layer;
	lenient.devices = config->devices;
	lenient.exclude_devices = config->exclude_devices;
	lenient.ignore = config->ignore;
	lenient.ipoib_subnet = config->ipoib_subnet;
	lenient.ipoib_interface = config->ipoib_interface;
	lenient.ethernet_interface = config->ethernet_interface;

	struct history history = history_recall(arena, config, node);
	history.ports.count = 0; /* counters say nothing of what it should have */

	struct findings findings =
		judge_reading(arena, &lenient, &(struct reading){ node, .was_read = true },
			      &history)
			.findings;
	/* Even as a warning, or the lost rail would be pinned as right. */
	FOR_EACH (finding, &findings)
		if (finding->is_loss)
			return finding;

	const struct finding *fault = findings_fault(&findings);
	return fault ? fault
		     : findings_find(&findings, SEVERITY_INFO, FINDING_PORT_MISSING, "Devices");
}

static void print_json(struct arena *arena, const char *node_name, const struct config *pinned)
{
	struct json document = json_node_document(arena, node_name),
		    settings = json_add_object(document, "settings");

	for (size_t key = 0; config_key_name(key); key++)
		if (pinned->written[key])
			json_add_text(settings, config_key_name(key), pinned->written[key]);
	json_print(document);
}

static void comment_on(struct arena *arena, const char *what, const struct ports *ports)
{
	if (ports->count)
		printf("# %s: %s\n", what, text_printable(arena, ports_format(arena, ports)));
}

static void print_file(struct arena *arena, const struct config *earlier,
		       const struct pinned *pinned)
{
	printf("# Pins %s as it is now. Where other nodes differ, put these settings on one line\n"
	       "# that starts with NodeName= and the nodes that are like it.\n",
	       text_printable(arena, earlier->node_name));
	comment_on(arena, "Left out, as jobs do not get them", &pinned->left_out);
	comment_on(arena, "Faster than these minimums, so a drop to the minimums would still pass",
		   &pinned->above_minimum);
	if (pinned->config.written[KEY_Devices] && earlier->default_devices == DEVICES_LIBRARY)
		puts("# Devices also steers the jobs that name no option to these ports.");
	for (size_t key = 0; config_key_name(key); key++)
		if (earlier->written[key] &&
		    !text_is(earlier->written[key], pinned->config.written[key]))
			printf("# %s was %s\n", config_key_name(key),
			       text_printable(arena, earlier->written[key]));
	fputs(pin_format(arena, &pinned->config), stdout);
}

enum status command_config(struct cli *cli)
{
	struct config config;
	struct node node;

	if (cli_next_option(cli, (const struct option[]){ { 0 } }, 0, help) == CLI_BAD ||
	    cli_load_config(cli, &config))
		return STATUS_USAGE;
	if (cli_read_node(cli,
			  &(struct probe_request){ .config = &config, .profile = PROFILE_FULL },
			  &node))
		return STATUS_CRITICAL;
	cli_mention_denials(cli, &config, &node, true);

	const struct finding *fault = fault_of(cli->arena, &config, &node);
	if (fault)
		return cli_fail(cli, STATUS_CRITICAL,
				"this node is not fit to be pinned; fix it first: %s",
				finding_line(cli->arena, fault));

	struct pinned pinned = pin_node(cli->arena, &config, &node);
	if (cli->json)
		print_json(cli->arena, config.node_name, &pinned.config);
	else
		print_file(cli->arena, &config, &pinned);
	return STATUS_OK;
}
