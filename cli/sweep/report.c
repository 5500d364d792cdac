/* SPDX-License-Identifier: MIT */
#include "cli/sweep/report.h"

#include <stdlib.h>

#include "cli/document.h"
#include "cli/ping/figures.h"
#include "cli/status/hostlist.h"

enum {
	ROWS_MOST = 18,
	NODES_WIDTH = 22,
	RAILS_NAMED = 4 /* more are numbered */
};

/* A port with no word in the grid shows its bandwidth. */
static const struct {
	const char *name, *word;
	enum colour colour;
} results[] = {
	[RESULT_OK] = { "ok", NULL, PLAIN },
	[RESULT_SLOW] = { "slow", "SLOW", YELLOW },
	[RESULT_UNDER_MINIMUM] = { "under-minimum", "SLOW", RED },
	[RESULT_DEAD] = { "dead", "DEAD", RED },
	[RESULT_DAMAGED] = { "damaged", "BAD", RED },
	[RESULT_DOWN] = { "down", "DOWN", RED },
	[RESULT_ERRORS] = { "errors", "ERRS", YELLOW },
	[RESULT_UNCLEAR] = { "unclear", "?", YELLOW },
	[RESULT_UNTESTED] = { "untested", "-", DIM },
};

static struct strings good_names(const struct sweep *sweep)
{
	struct strings names = { 0 };

	FOR_EACH (host, &sweep->hosts)
		if (!host->severity)
			PUSH(sweep->arena, &names, host->name);
	return names;
}

const char *sweep_good_nodes(const struct sweep *sweep)
{
	struct strings names = good_names(sweep);

	return hostlist_fold(sweep->arena, &names);
}

/* Nodes whose ports have the same rates and results. */
struct row {
	const char *key;
	const struct host *first;
	struct strings names;
	struct values *figures; /* by rail */
};

struct rows {
	ARRAY_OF(struct row);
};

static int worst_last(const void *left, const void *right)
{
	const struct host *a = ((const struct row *)left)->first,
			  *b = ((const struct row *)right)->first;

	return a->severity != b->severity ? (int)a->severity - (int)b->severity : (int)(a - b);
}

static struct rows fold_rows(const struct sweep *sweep)
{
	struct arena *arena = sweep->arena;
	struct rows rows = { 0 };

	FOR_EACH (host, &sweep->hosts) {
		struct text key = { 0 };
		size_t at = 0;

		text_add(arena, &key, "%d", host->is_lost);
		FOR_EACH (link, &host->links)
			if (!host->is_lost)
				text_add(arena, &key, " %zu,%d,%g", (*link)->rail, (*link)->result,
					 (*link)->port.rate);
		while (at < rows.count && !text_is(rows.at[at].key, key.at))
			at++;
		if (at == rows.count)
			PUSH(arena, &rows,
			     ((struct row){ key.at, host,
					    .figures = arena_alloc(arena, sweep->rails.count,
								   sizeof(struct values)) }));
		PUSH(arena, &rows.at[at].names, host->name);
		FOR_EACH (link, &host->links)
			PUSH(arena, &rows.at[at].figures[(*link)->rail], (*link)->best);
	}
	SORT(&rows, worst_last);
	return rows;
}

static void add_row(const struct sweep *sweep, struct table *grid, const struct row *row)
{
	struct arena *arena = sweep->arena;
	const char *nodes = hostlist_fold(arena, &row->names);

	if (strlen(nodes) > NODES_WIDTH && row->names.count > 1)
		nodes = text_format(arena, "%zu nodes", row->names.count);
	table_add(arena, grid, PLAIN, nodes);
	for (size_t rail = 0; rail < sweep->rails.count; rail++) {
		const struct link *link = row->first->on_rail[rail];
		enum result result = link ? link->result : RESULT_UNTESTED;
		const char *word = row->first->is_lost ? "LOST" : results[result].word;
		double gbps = link ? spread_of(&row->figures[rail]).median : 0;

		if (!word || (result == RESULT_UNCLEAR && gbps > 0))
			word = text_format(arena, "%s%s", figure_text(arena, gbps),
					   word ? word : "");
		table_add(arena, grid, row->first->is_lost ? RED : results[result].colour, word);
	}
}

struct table sweep_grid(const struct sweep *sweep)
{
	struct arena *arena = sweep->arena;
	struct table grid = { .columns = 1 + sweep->rails.count };
	struct rows rows = fold_rows(sweep);
	size_t hidden = rows.count > ROWS_MOST ? rows.count - ROWS_MOST + 1 : 0;

	table_add(arena, &grid, BOLD, "Gb/s");
	FOR_EACH (rail, &sweep->rails)
		table_add(arena, &grid, BOLD,
			  sweep->rails.count > RAILS_NAMED
				  ? text_format(arena, "rail%td", rail - sweep->rails.at)
				  : rail->name);
	for (size_t i = 0; i < rows.count; i += i ? 1 : 1 + hidden) {
		add_row(sweep, &grid, &rows.at[i]);
		for (size_t column = 0; !i && hidden && column < grid.columns; column++)
			table_add(arena, &grid, DIM,
				  column ? "..." : text_format(arena, "(%zu more rows)", hidden));
	}
	return grid;
}

void sweep_print(const struct sweep *sweep)
{
	struct arena *arena = sweep->arena;
	enum severity worst = findings_worst(&sweep->findings);
	struct table grid = sweep_grid(sweep);
	struct text legend = { 0 };

	if (sweep->rails.count)
		table_print(arena, &grid);
	FOR_EACH (rail, &sweep->rails)
		text_add(arena, &legend, " %s", text_printable(arena, rail->name));
	if (sweep->rails.count > RAILS_NAMED)
		output_line(stdout, 2, text_format(arena, "rails:%s", legend.at));
	output_findings(arena, &sweep->findings);
	printf("%s: %zu of %zu nodes passed; %zu rail%s, %d round%s\n",
	       output_paint(arena, output_colour_of(worst), severity_status(worst)),
	       good_names(sweep).count, sweep->hosts.count, sweep->rails.count,
	       sweep->rails.count == 1 ? "" : "s", sweep->rounds, sweep->rounds == 1 ? "" : "s");
}

static void add_node(struct json entry, const struct host *host)
{
	json_add_text(entry, "name", host->name);
	json_add_text(entry, "status", severity_status(host->severity));
	json_add_text(entry, "reason", host->drain_reason);
	json_add_truth(entry, "drained", host->was_drained);

	struct json ports = json_add_array(entry, "ports");
	FOR_EACH (each, &host->links) {
		const struct link *link = *each;
		struct json port = json_add_object(ports, NULL);

		json_add_text(port, "name", link->port.name);
		json_add_count(port, "rail", link->rail);
		json_add_text(port, "result", results[link->result].name);
		json_add_known(port, "bandwidth_gbps", link->best);
		json_add_text(port, "cable", link->cable);

		struct json errors = json_add_object(port, "errors");
		for (int counter = 0; counter < PORT_COUNTERS; counter++)
			if (link->rises[counter])
				json_add_number(errors, counter_name((enum counter)counter),
						link->rises[counter]);
	}
}

static void add_pair(struct json entry, const struct meeting *meeting)
{
	bool has_figures = meeting->measured.outcome < SILENT;

	json_add_number(entry, "round", meeting->round);
	for (int end = 0; end < 2; end++) {
		struct json side = json_add_object(entry, end ? "to" : "from");

		json_add_text(side, "node", meeting->ends[end]->host->name);
		json_add_text(side, "port", meeting->ends[end]->port.name);
	}
	json_add_text(entry, "result", outcome_names[meeting->measured.outcome]);
	json_add_known(entry, "latency_us", has_figures ? meeting->measured.latency_us : 0);
	json_add_known(entry, "bandwidth_gbps", has_figures ? meeting->measured.gbps : 0);
}

void sweep_print_json(const struct sweep *sweep)
{
	struct json document = json_document(sweep->arena);

	json_add_text(document, "status", severity_status(findings_worst(&sweep->findings)));
	json_add_text(document, "good", sweep_good_nodes(sweep));
	json_add_number(document, "rounds", sweep->rounds);

	struct json rails = json_add_array(document, "rails");
	FOR_EACH (rail, &sweep->rails)
		json_add_text(rails, NULL, rail->name);

	struct json nodes = json_add_array(document, "nodes");
	FOR_EACH (host, &sweep->hosts)
		add_node(json_add_object(nodes, NULL), host);

	struct json pairs = json_add_array(document, "pairs");
	FOR_EACH (meeting, &sweep->meetings)
		add_pair(json_add_object(pairs, NULL), *meeting);
	json_add_findings(document, &sweep->findings);
	json_print(document);
}
