/* SPDX-License-Identifier: MIT */
/* slurm-ib ports: the node's RDMA ports. */
#include "cli/ports.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/document.h"
#include "lib/health/rules.h"
#include "lib/model/pool.h"
#include "lib/plan/choose.h"
#include "lib/state/baseline_dir.h"

static const char help[] =
	"Usage: slurm-ib ports [--tree] [--json]\n"
	"List this node's RDMA ports, and why any is left out of --ib-devices=auto.\n"
	"A card that is gone, or has no driver, is listed too.\n\n"
	"  --tree   draw the NUMA nodes, PCIe switches, GPUs and ports\n\n"
	"Examples:\n"
	"  slurm-ib ports\n"
	"  srun -w gpu07 slurm-ib ports --tree\n";

static struct port_views view_ports(struct arena *arena, const struct node *node,
				    const struct pool *pool)
{
	struct chooser chooser = chooser_for(arena, node, &pool->ports);
	struct port_views views = { 0 };

	FOR_EACH (port, &node->ports) {
		const char *problem = port_problem(arena, port);

		PUSH(arena, &views,
		     ((struct port_view){ port, .slot = node_slot(arena, node, port->pci.address),
					  .left_out =
						  problem ? problem : pool_problem(pool, port) }));
	}
	for (int gpu = 0; gpu < (int)node->gpus.count; gpu++) {
		struct ports ports = choose_for_gpu(arena, &chooser, gpu);

		FOR_EACH (view, &views)
			if (ports_have(&ports, view->port))
				PUSH(arena, &view->gpus, gpu);
	}
	return views;
}

static const char *state_of(const struct port_view *view)
{
	if (view->presence == PRESENT)
		return port_state_name(view->port->state);
	return view->presence == GONE ? "GONE" : "NO_DRIVER";
}

static void print_table(struct arena *arena, const struct port_views *views)
{
	static const char *const headings[] = { "PORT", "STATE",     "Gb/s",  "PCI", "NUMA",
						"GPUS", "INTERFACE", "CABLE", "USE" };
	struct table table = { 0 };
	bool any_cable = false;

	FOR_EACH (view, views)
		any_cable |= view->port->cable.switch_guid != 0;
	for (size_t i = 0; i < LENGTH(headings); i++)
		if (any_cable || !text_is(headings[i], "CABLE"))
			table_add(arena, &table, BOLD, headings[i]);
	table.columns = table.count;
	FOR_EACH (view, views) {
		const struct port *port = view->port;
		const char *cable = cable_text(arena, &port->cable);
		enum colour rest = view->left_out ? DIM : PLAIN;

		table_add(arena, &table, rest, port->name);
		table_add(arena, &table, port_view_colour(view), state_of(view));
		table_add(arena, &table, rest,
			  port->rate > 0 ? text_format(arena, "%g", port->rate) : "");
		table_add(arena, &table, rest, port->pci.address);
		table_add(arena, &table, rest,
			  port->pci.numa == NO_NUMA ? ""
						    : text_format(arena, "%d", port->pci.numa));
		table_add(arena, &table, rest, numbers_format(arena, &view->gpus));
		table_add(arena, &table, rest, port->interface);
		if (any_cable)
			table_add(arena, &table, rest, cable ? cable : "");
		table_add(arena, &table, port_view_colour(view),
			  view->left_out ? text_format(arena, "no: %s", view->left_out) : "yes");
	}
	table_print(arena, &table);
}

static const char *or_null(const char *text)
{
	return *text ? text : NULL;
}

static void add_guid(struct json parent, const char *key, uint64_t guid)
{
	json_add_text(parent, key, guid ? text_format(parent.arena, "0x%016" PRIx64, guid) : NULL);
}

static void add_link_json(struct json entry, const struct port *port)
{
	add_guid(entry, "guid", port->guid);
	json_add_known(entry, "lid", (double)port->lid);
	json_add_known(entry, "pcie_width", port->pcie_width);
	json_add_known(entry, "pcie_speed", port->pcie_speed);

	struct json counters = json_add_object(entry, "counters");
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		json_add_count(counters, counter_name(counter), port->counters[counter]);

	if (!port->cable.switch_guid) {
		json_add_text(entry, "cable", NULL);
		return;
	}

	struct json cable = json_add_object(entry, "cable");
	json_add_text(cable, "switch", cable_switch(entry.arena, &port->cable));
	add_guid(cable, "switch_guid", port->cable.switch_guid);
	json_add_number(cable, "switch_port", port->cable.switch_port);
}

static void add_port_json(struct json entry, const struct port_view *view)
{
	const struct port *port = view->port;

	json_add_text(entry, "name", port->name);
	json_add_text(entry, "device", or_null(port->device));
	json_add_number(entry, "port", *port->device ? port->number : JSON_NO_NUMBER);
	json_add_text(entry, "state", state_of(view));
	json_add_known(entry, "rate", port->rate);
	json_add_text(entry, "link_layer", link_layer_name(port->link_layer));
	json_add_text(entry, "pci", or_null(port->pci.address));
	json_add_text(entry, "slot", view->slot);
	json_add_number(entry, "numa", port->pci.numa == NO_NUMA ? JSON_NO_NUMBER : port->pci.numa);
	json_add_text(entry, "interface", or_null(port->interface));
	json_add_text(entry, "firmware", or_null(port->firmware));
	json_add_truth(entry, "usable", port_is_usable(port));
	json_add_truth(entry, "in_pool", !view->left_out);
	json_add_text(entry, "left_out", view->left_out);

	struct json gpus = json_add_array(entry, "gpus");
	FOR_EACH (gpu, &view->gpus)
		json_add_number(gpus, NULL, *gpu);
	add_link_json(entry, port);
}

static void print_json(struct arena *arena, const char *node_name, const struct port_views *views,
		       const struct findings *findings)
{
	struct json document = json_node_document(arena, node_name);
	struct json ports = json_add_array(document, "ports");
	struct json lost = json_add_array(document, "lost_ports");

	FOR_EACH (view, views)
		add_port_json(json_add_object(view->presence == PRESENT ? ports : lost, NULL),
			      view);
	json_add_findings(document, findings);
	json_print(document);
}

static struct port_view view_lost(struct arena *arena, const struct config *config,
				  const struct node *node, const struct known_port *known)
{
	struct port *port = arena_alloc(arena, 1, sizeof(*port));
	struct port_view view = { port, .presence = GONE,
				  .slot = known->slot ? known->slot
						      : node_slot(arena, node, known->pci) };

	*port = (struct port){ .number = known->number,
			       .pci.numa = NO_NUMA,
			       .link_layer = known->link_layer };
	STORE(port->name, known->name);
	if (known->number)
		STORE(port->device, known_device(arena, known));
	STORE(port->pci.address, known->pci);
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		port->counters[counter] = NO_COUNT;
	if (config->fabric)
		port->cable = known_cable(known);
	FOR_EACH (function, &node->driverless) {
		if (text_is(function->address, known->pci)) {
			port->pci = *function;
			view.presence = NO_DRIVER;
		}
	}
	view.left_out = text_format(
		arena, "its card%s%s %s", view.slot ? " in slot " : "", view.slot ? view.slot : "",
		view.presence == GONE ? "is gone; see lspci and dmesg"
				      : "has no RDMA device; load its driver, or see dmesg");
	return view;
}

/* Adds the ports that are lost, and where the cables led of those that are down. */
static void recall_baseline(struct arena *arena, const struct config *config, struct node *node,
			    struct port_views *views)
{
	struct history history = history_recall(arena, config, node);
	struct baseline baseline = baseline_advance(arena, &history.baseline, config, node,
						    history_time(history.epoch, &node->facts));
	struct strings listed = { 0 };

	FOR_EACH (port, &node->ports) {
		const struct known_port *known = baseline_of(&baseline, port);

		if (config->fabric && known)
			port->cable = known_cable(known);
	}
	FOR_EACH (known, &baseline.ports) {
		if (known_is_expected(known) && !known->now) {
			PUSH(arena, views, view_lost(arena, config, node, known));
			PUSH(arena, &listed, known->pci);
		}
	}
	FOR_EACH (function, &node->driverless) {
		struct known_port card = { .name = function->address,
					   .pci = function->address,
					   .link_layer = LINK_OTHER };

		if (!strings_have(&listed, card.pci) &&
		    judge_is_driverless_hca(config, node, function))
			PUSH(arena, views, view_lost(arena, config, node, &card));
	}
}

enum status command_ports(struct cli *cli)
{
	static const struct option options[] = { { "tree", no_argument, NULL, 't' }, { 0 } };
	struct findings findings = { 0 };
	struct config config;
	struct probe_request request = { .config = &config,
					 .profile = PROFILE_FULL,
					 .queries = QUERIES_DUE };
	struct node node;
	bool tree = false;
	int option;

	while ((option = cli_next_option(cli, options, 0, help)) >= 0)
		tree = true;
	if (option == CLI_BAD || cli_load_config(cli, &config))
		return STATUS_USAGE;
	if (cli_read_node(cli, &request, &node))
		return STATUS_CRITICAL;
	cli_mention_denials(cli, &config, &node, false);

	struct pool pool = pool_of(cli->arena, &config, &node);
	struct port_views views = view_ports(cli->arena, &node, &pool);
	pool_warn(cli->arena, &pool, &findings);
	recall_baseline(cli->arena, &config, &node, &views);
	if (cli->json) {
		print_json(cli->arena, config.node_name, &views, &findings);
		return (enum status)findings_worst(&findings);
	}
	if (tree)
		ports_print_tree(cli->arena, &node, &views);
	else if (views.count)
		print_table(cli->arena, &views);
	if (!views.count)
		output_line(stdout, 0,
			    "This node has no RDMA device. If it should, slurm-ib doctor says why "
			    "not.");
	output_findings(cli->arena, &findings);
	return (enum status)findings_worst(&findings);
}
