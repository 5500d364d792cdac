/* SPDX-License-Identifier: MIT */
#include "cli/ping/report.h"

#include <stdio.h>

#include "cli/document.h"
#include "cli/output.h"
#include "cli/ping/figures.h"

enum {
	PAIRS_LISTED = 32
};

static bool has_figures(const struct pair *pair)
{
	return pair->measured.outcome <= DAMAGED;
}

static void list_pairs(struct arena *arena, const struct pairs *pairs)
{
	struct table table = table_start(
		arena, WORDS("FROM", "VIA", "TO", "VIA", "LATENCY", "BANDWIDTH", "DATA"));

	FOR_EACH (pair, pairs) {
		const struct measurement *got = &pair->measured;
		const char *latency =
			text_format(arena, "%s us", figure_text(arena, got->latency_us));
		const char *bandwidth =
			text_format(arena, "%s Gb/s", figure_text(arena, got->gbps));

		for (int end = 0; end < 2; end++) {
			table_add(arena, &table, PLAIN,
				  text_format(arena, "%d@%s", pair->ranks[end],
					      pair->ends[end]->node));
			table_add(arena, &table, PLAIN, pair->lanes[end]);
		}
		table_add(arena, &table, PLAIN, has_figures(pair) ? latency : "");
		table_add(arena, &table, PLAIN, has_figures(pair) ? bandwidth : "");
		table_add(arena, &table, got->outcome == ANSWERED ? GREEN : RED,
			  outcome_names[got->outcome]);
	}
	table_print(arena, &table);
}

static void print_spread(struct arena *arena, const char *what, struct spread spread)
{
	if (spread.count > 1)
		printf("%s: least %s, median %s, most %s\n", what, figure_text(arena, spread.least),
		       figure_text(arena, spread.median), figure_text(arena, spread.most));
}

static void list_lanes(struct arena *arena, const struct pairs *pairs)
{
	struct strings seen = { 0 };

	FOR_EACH (pair, pairs)
		for (int end = 0; end < 2; end++)
			if (*pair->lanes[end] && !strings_have(&seen, pair->lanes[end]))
				PUSH(arena, &seen, pair->lanes[end]);
	printf("via: %s (--json lists each pair)\n",
	       text_printable(arena, text_join(arena, &seen, " ")));
}

void report_text(struct arena *arena, const struct report *report)
{
	enum severity worst = findings_worst(&report->findings);
	size_t verified = 0;

	FOR_EACH (pair, &report->pairs)
		verified += pair->measured.outcome == ANSWERED;
	if (report->pairs.count > PAIRS_LISTED)
		list_lanes(arena, &report->pairs);
	else if (report->pairs.count)
		list_pairs(arena, &report->pairs);
	print_spread(arena, "latency in us", spread_of_pairs(arena, &report->pairs, true));
	print_spread(arena, "bandwidth in Gb/s", spread_of_pairs(arena, &report->pairs, false));
	output_findings(arena, &report->findings);
	printf("%s: %d ranks on %d node%s; data verified in %zu of %zu pairs\n",
	       output_paint(arena, output_colour_of(worst), severity_status(worst)), report->ranks,
	       report->nodes, report->nodes == 1 ? "" : "s", verified, report->pairs.count);
}

static void add_end(struct json entry, const struct pair *pair, int end)
{
	struct strings names = text_list(entry.arena, pair->lanes[end]);

	json_add_number(entry, "rank", pair->ranks[end]);
	json_add_text(entry, "node", pair->ends[end]->node);

	struct json lanes = json_add_array(entry, "lanes");
	FOR_EACH (name, &names)
		json_add_text(lanes, NULL, *name);
}

void report_json(struct arena *arena, const struct report *report)
{
	struct json document = json_document(arena);

	json_add_text(document, "status", severity_status(findings_worst(&report->findings)));
	json_add_number(document, "ranks", report->ranks);
	json_add_number(document, "nodes", report->nodes);

	struct json pairs = json_add_array(document, "pairs");
	FOR_EACH (pair, &report->pairs) {
		struct json entry = json_add_object(pairs, NULL);

		add_end(json_add_object(entry, "from"), pair, 0);
		add_end(json_add_object(entry, "to"), pair, 1);
		json_add_text(entry, "result", outcome_names[pair->measured.outcome]);
		json_add_number(entry, "latency_us",
				has_figures(pair) ? pair->measured.latency_us : JSON_NO_NUMBER);
		json_add_number(entry, "bandwidth_gbps",
				has_figures(pair) ? pair->measured.gbps : JSON_NO_NUMBER);
	}
	json_add_findings(document, &report->findings);
	json_print(document);
}
