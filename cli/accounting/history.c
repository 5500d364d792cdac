/* SPDX-License-Identifier: MIT */
/* slurm-ib history: which ports and cables have drained nodes, from slurmdbd's events. */
#include <stdio.h>
#include <sys/param.h>
#include <time.h>

#include "cli/accounting/offenders.h"
#include "cli/accounting/query.h"
#include "cli/document.h"
#include "cli/output.h"
#include "cli/status/hostlist.h"
#include "lib/slurm/nodes.h"

enum {
	PAGE_ROWS = 1000
};

static const char help[] =
	"Usage: slurm-ib history [--since TIME] [--json] [NODES]\n"
	"List the ports and cables that slurm-ib has drained nodes for, repeat offenders first.\n"
	"An outage that many nodes shared is one row. It asks slurmdbd, and changes nothing.\n\n"
	"  --since TIME   such as 7days, yesterday or 2026-01-31; by default 30days\n\n"
	"Examples:\n"
	"  slurm-ib history\n"
	"  slurm-ib history --since 90days 'gpu[001-064]'\n\n"
	"Exit status: 0, or 3 for bad usage or no answer from slurmdbd.\n";

static struct strings findings_of(struct arena *arena, const struct tally *tally)
{
	struct strings names = { 0 };

	for (enum finding_id id = 0; id < FINDING_RECORD_UNWRITTEN; id++)
		if (tally->findings >> id & 1)
			PUSH(arena, &names, finding_name(id));
	return names;
}

static struct json entry_of(struct arena *arena, const struct tally *tally, bool is_outage)
{
	struct json entry = json_document(arena);
	struct strings findings = findings_of(arena, tally);

	json_add_text(entry, is_outage ? "nodes" : "node", hostlist_fold(arena, &tally->nodes));
	json_add_text(entry, "port", tally->subject);
	json_add_text(entry, is_outage ? "switch" : "cable", tally->cable);
	json_add_count(entry, "drains", tally->drains);
	json_add_number(entry, "node_hours", (double)tally->seconds / HOUR);
	json_add_time(entry, "first", tally->first);
	json_add_time(entry, "last", tally->last);
	json_add_truth(entry, "drained", tally->is_in_force);

	struct json ids = json_add_array(entry, "findings");
	FOR_EACH (id, &findings)
		json_add_text(ids, NULL, *id);
	return entry;
}

static void print_entries(struct arena *arena, const struct tallies *all, bool are_outages)
{
	FOR_EACH (tally, all) {
		struct arena scratch = { .unwind = arena->unwind };

		json_print_item(entry_of(&scratch, tally, are_outages), tally == all->at);
		arena_free(&scratch);
	}
}

static void print_table(struct arena *arena, const struct tallies *page, bool are_outages)
{
	struct table table =
		table_start(arena, WORDS(are_outages ? "NODES" : "NODE", "PORT",
					 are_outages ? "SWITCH" : "CABLE", "DRAINS", "NODE-HOURS",
					 are_outages ? "BEGAN" : "LAST", "FINDINGS"));

	FOR_EACH (tally, page) {
		struct strings findings = findings_of(arena, tally);

		table_add(arena, &table, PLAIN, hostlist_fold(arena, &tally->nodes));
		table_add(arena, &table, PLAIN, tally->subject ? tally->subject : "several");
		table_add(arena, &table, PLAIN, tally->cable ? tally->cable : "-");
		table_add(arena, &table, !are_outages && tally->drains > 1 ? RED : PLAIN,
			  text_format(arena, "%zu", tally->drains));
		table_add(arena, &table, PLAIN,
			  text_format(arena, "%.1f", (double)tally->seconds / HOUR));
		table_add(arena, &table, PLAIN,
			  output_time(arena, are_outages ? tally->first : tally->last));
		table_add(arena, &table, PLAIN,
			  text_format(arena, "%s%s", text_join(arena, &findings, ","),
				      tally->is_in_force ? " (still drained)" : ""));
	}
	table_print(arena, &table);
}

/* All rows at once could take more memory than the drains. */
static void print_pages(struct arena *arena, const struct tallies *all, bool are_outages)
{
	for (size_t at = 0; at < all->count; at += PAGE_ROWS) {
		struct tallies page = { .at = all->at + at,
					.count = MIN(PAGE_ROWS, all->count - at) };
		struct arena scratch = { .unwind = arena->unwind };

		print_table(&scratch, &page, are_outages);
		arena_free(&scratch);
	}
}

static void print_json(struct arena *arena, const struct offenders *offenders, int64_t since)
{
	printf("{ \"since\": %lld, \"ports\": [\n", (long long)since);
	print_entries(arena, &offenders->ports, false);
	puts("], \"outages\": [");
	print_entries(arena, &offenders->outages, true);
	puts("] }");
}

static void print_text(struct arena *arena, const struct offenders *offenders, int64_t since)
{
	print_pages(arena, &offenders->ports, false);
	if (!offenders->ports.count)
		printf("slurmdbd has no drain for a single port or cable since %s\n",
		       output_time(arena, since));
	if (offenders->outages.count)
		puts("\nOutages that several nodes shared:");
	print_pages(arena, &offenders->outages, true);
}

/* The controller is asked only if the drains do not show that the cluster is large enough. */
static size_t count_outage_nodes(const struct cli *cli, const struct config *config,
				 const struct drain_rows *rows)
{
	struct slurm slurm = query_start(cli, config, false);
	struct slurm_nodes cluster;
	size_t nodes = 0;

	FOR_EACH (row, rows)
		nodes += row == rows->at || !text_is(row->node, row[-1].node);
	return nodes > 1 && nodes < OUTAGE_NODES && slurm_ask_cluster(&slurm, &cluster) == 0 &&
			       cluster.count == nodes
		       ? nodes
		       : OUTAGE_NODES;
}

enum status command_history(struct cli *cli)
{
	static const struct option known[] = { { "since", required_argument, NULL, 's' }, { 0 } };
	struct offenders_scope scope = { .now = time(NULL) };
	const char *since = "30days";
	struct strings names = { 0 };
	struct drain_rows rows;
	struct config config;
	int option;

	while ((option = cli_next_option(cli, known, 1, help)) >= 0)
		since = optarg;

	const char *list = option == CLI_BAD ? NULL : cli->argv[optind];
	if (option == CLI_BAD || query_read_since(cli, since, &scope.since) ||
	    (list && cli_expand_hosts(cli, list, &names)) || cli_load_config(cli, &config))
		return STATUS_USAGE;

	/* Every node's drains are needed, to tell what the named ones shared with others. */
	struct slurm slurm = query_start(cli, &config, true);
	if (slurm_ask_drains(&slurm, scope.since, scope.now, &rows))
		return cli_fail(cli, STATUS_USAGE, "%s", query_problem(&slurm));
	scope.nodes = list ? &names : NULL;
	scope.outage_nodes = count_outage_nodes(cli, &config, &rows);

	struct offenders offenders = offenders_of(cli->arena, &rows, &scope);
	(cli->json ? print_json : print_text)(cli->arena, &offenders, scope.since);
	return STATUS_OK;
}
