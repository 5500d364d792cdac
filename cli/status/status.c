/* SPDX-License-Identifier: MIT */
/* slurm-ib status: every node's InfiniBand, from what the health checks have left with Slurm. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/status/hostlist.h"
#include "cli/status/print.h"
#include "lib/base/clock.h"
#include "lib/slurm/nodes.h"

static const char help[] =
	"Usage: slurm-ib status [--long | --healed | --topology] [--json] [NODES]\n"
	"Show the RDMA ports of every node, or of a host list, as the health checks last found "
	"it.\n"
	"Any user may run it. It asks only the controller, and changes nothing.\n\n"
	"  --long       add each faulty port's PCI address, slot, switch and port, and since when\n"
	"  --healed     print the host list of the nodes that are healthy, and still drained by "
	"slurm-ib\n"
	"  --topology   print a topology.conf, with a switch for the nodes that share their "
	"leaves\n\n"
	"Examples:\n"
	"  slurm-ib status 'gpu[001-064]'\n"
	"  slurm-ib status --long gpu119\n"
	"  sudo scontrol update State=RESUME NodeName=\"$(slurm-ib status --healed)\"\n\n"
	"Exit status: the worst node's: 0 healthy, 1 warning or unknown, 2 critical.\n"
	"3 bad usage, or no answer from the controller.\n";

/*
 * scontrol does not quote a comment, so a record that was pasted into one looks like a node's. So
 * the controller is asked by name for those that could be such.
 */
static void drop_pasted(struct slurm *slurm, const char *table, struct members *all)
{
	struct members doubtful = { 0 }, real = { 0 };
	struct strings unknown = { 0 };

	FOR_EACH (member, all)
		if ((*member)->may_be_pasted)
			PUSH(slurm->arena, &doubtful, *member);
	if (!doubtful.count)
		return;
	SLURM_RUN(slurm, "scontrol", "--all", "show", "node",
		  members_fold(slurm->arena, &doubtful));

	for (const char *at = slurm->output; (at = strstr(at, " not found\n")); at++) {
		const char *line = at;

		while (line > slurm->output && line[-1] != '\n')
			line--;
		line = text_slice(slurm->arena, line, (size_t)(at - line));
		/* That line may have been pasted too. */
		if (text_after(line, "Node ") &&
		    !strstr(table, text_format(slurm->arena, "%s not found", line)))
			PUSH(slurm->arena, &unknown, text_after(line, "Node "));
	}
	FOR_EACH (member, all)
		if (!strings_have(&unknown, (*member)->name))
			PUSH(slurm->arena, &real, *member);
	*all = real;
}

static enum status ask_controller(const struct cli *cli, const struct config *config,
				  struct members *all)
{
	struct slurm slurm = { cli->arena, config, .deadline = clock_now() + config->timeout };

	unsetenv("SLURM_TIME_FORMAT"); /* a reason's time is read in the standard form */

	const char *output = SLURM_RUN(&slurm, "scontrol", "show", "nodes", "--all");
	if (!output && strstr(slurm.problem, "Access/permission denied"))
		return cli_fail(cli, STATUS_USAGE,
				"Slurm hides its nodes from this user, as with PrivateData=nodes; "
				"run this as root or as a Slurm operator");
	if (!output)
		return cli_fail(cli, STATUS_USAGE, "cannot ask the controller: %s%s", slurm.problem,
				slurm.timed_out			 ? ""
				: access(config->scontrol, X_OK) ? "; correct Scontrol in ib.conf"
								 : "; try scontrol ping");
	*all = members_parse(cli->arena, output);
	drop_pasted(&slurm, output, all);
	if (!all->count)
		return cli_fail(cli, STATUS_USAGE,
				"the controller shows no node to this user; see PrivateData in "
				"slurm.conf, and scontrol show nodes");
	return STATUS_OK;
}

/* Both lists are in one order. */
static enum status select_named(const struct cli *cli, const struct strings *names,
				const struct members *all, struct members *named)
{
	struct strings absent = { 0 };
	size_t at = 0;

	FOR_EACH (name, names) {
		while (at < all->count && hostlist_compare(all->at[at]->name, *name) < 0)
			at++;
		if (at < all->count && text_is(all->at[at]->name, *name))
			PUSH(cli->arena, named, all->at[at]);
		else
			PUSH(cli->arena, &absent, *name);
	}
	if (absent.count)
		return cli_fail(cli, STATUS_USAGE,
				"the controller shows no node %s; see sinfo --all",
				text_quoted(cli->arena, hostlist_fold(cli->arena, &absent)));
	return STATUS_OK;
}

static enum status show_healed(const struct cli *cli, const struct members *members)
{
	struct members healed = { 0 };

	FOR_EACH (member, members)
		if (member_is_healed(*member))
			PUSH(cli->arena, &healed, *member);
	if (cli->json)
		status_print_json(cli->arena, &healed, NULL);
	else if (healed.count)
		puts(members_fold(cli->arena, &healed));
	else
		cli_note(cli, "no healthy node is still drained by slurm-ib");
	return STATUS_OK;
}

static enum status show_topology(const struct cli *cli, const struct members *members)
{
	struct topology topology = topology_of(cli->arena, members);

	if (!topology.count)
		return cli_fail(cli, STATUS_USAGE,
				"no node has reported its leaf switches; that takes health checks "
				"with Fabric=yes and Publish=yes: see slurm-ib doctor on a node");
	status_print_topology(cli->arena, &topology, cli->json);
	if (!topology.unplaced.count)
		return STATUS_OK;
	cli_note(cli, "note: no leaf is known for %s, which stand under the switch \"unplaced\"",
		 text_quoted(cli->arena, members_fold(cli->arena, &topology.unplaced)));
	return STATUS_WARNING;
}

static enum status show_nodes(const struct cli *cli, const struct members *members,
			      const char *rdma_nodes, bool is_long)
{
	enum severity worst = SEVERITY_INFO;

	if (cli->json)
		status_print_json(cli->arena, members, rdma_nodes);
	else
		status_print_table(cli->arena, members);
	if (is_long && !cli->json)
		status_print_ports(cli->arena, members);
	if (rdma_nodes && !cli->json)
		cli_note(cli,
			 "note: some nodes have no InfiniBand or RoCE. For RDMA by default in jobs "
			 "on the "
			 "others, add to ib.conf: RDMANodes=%s",
			 rdma_nodes);
	FOR_EACH (member, members)
		if (member_severity(*member) > worst)
			worst = member_severity(*member);
	return (enum status)worst;
}

enum status command_status(struct cli *cli)
{
	static const struct option known[] = { { "healed", no_argument, NULL, 'e' },
					       { "long", no_argument, NULL, 'l' },
					       { "topology", no_argument, NULL, 't' },
					       { 0 } };
	struct members all = { 0 }, named = { 0 };
	struct strings names = { 0 };
	bool healed = false, topology = false, is_long = false;
	struct config config;
	int option;

	while ((option = cli_next_option(cli, known, 1, help)) >= 0)
		*(option == 'e' ? &healed : option == 'l' ? &is_long : &topology) = true;
	if (option == CLI_BAD)
		return STATUS_USAGE;
	if (healed && topology)
		return cli_fail(cli, STATUS_USAGE, "give --healed or --topology, not both");
	if (is_long && (healed || topology))
		return cli_fail(
			cli, STATUS_USAGE,
			"--long adds to the table of nodes, which %s does not print; give only one",
			healed ? "--healed" : "--topology");

	const char *list = cli->argv[optind];
	if ((list && cli_expand_hosts(cli, list, &names)) || cli_load_config(cli, &config) ||
	    ask_controller(cli, &config, &all) || select_named(cli, &names, &all, &named))
		return STATUS_USAGE;
	cluster_judge(cli->arena, &all, time(NULL));

	const struct members *shown = list ? &named : &all;
	if (healed || topology)
		return healed ? show_healed(cli, shown) : show_topology(cli, shown);
	return show_nodes(cli, shown,
			  list || config.rdma_nodes ? NULL : cluster_rdma_nodes(cli->arena, &all),
			  is_long);
}
