/* SPDX-License-Identifier: MIT */
/* slurm-ib selftest: a check, traffic between the node's own ports, and a check again. */
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/document.h"
#include "cli/output.h"
#include "lib/base/clock.h"
#include "lib/gate/run.h"
#include "lib/health/reach.h"

static const char help[] =
	"Usage: slurm-ib selftest [--json]\n"
	"Write from each port that jobs get to one on another card, through both cables and the\n"
	"switch, and verify the data. It needs no Slurm and no other node. It fills each link for "
	"a\n"
	"moment. Run as root, its result counts for the prolog until a later test passes.\n\n"
	"Example:\n"
	"  sudo slurm-ib selftest\n\n"
	"Exit status: 0 healthy, 1 warning, 2 the prolog would drain, 3 bad usage or ib.conf.\n";

enum result {
	NOT_TESTED,
	NO_ANSWER,
	LOOPED_BACK,
	VERIFIED,
	DAMAGED,
};

static const struct {
	const char *name, *words;
	enum colour colour;
} results[] = {
	[NOT_TESTED] = { "not-tested", "not tested", YELLOW },
	[NO_ANSWER] = { "no-answer", "no answer", RED },
	[LOOPED_BACK] = { "loopback", "looped back in the card, so its cable was not tested",
			  YELLOW },
	[VERIFIED] = { "verified", "verified", GREEN },
	[DAMAGED] = { "damaged", "damaged data", RED },
};

struct row {
	const struct port *port;
	enum result result;
	struct port_speed speed;
	const char *partner, *problem; /* or NULL */
};

struct rows {
	ARRAY_OF(struct row);
};

static enum result result_of(const struct trial *trial)
{
	if (trial->outcome == TRIAL_PASSED)
		return text_is(trial->from, trial->to) ? LOOPED_BACK : VERIFIED;
	return trial->outcome == TRIAL_DAMAGED ? DAMAGED
	       : trial->outcome == TRIAL_LOST  ? NO_ANSWER
					       : NOT_TESTED;
}

static struct row row_of(struct run *run, const struct ports *ports, const struct port *port)
{
	struct row row = { port, .speed = selftest_speed(run->arena, ports, run->trials, port),
			   .problem = run->selftest_problem };

	FOR_EACH (trial, run->trials) {
		if (!trial_partner(trial, port->name))
			continue;
		if (result_of(trial) > row.result) {
			row.result = result_of(trial);
			row.partner = trial_partner(trial, port->name);
		}
		row.problem = trial->problem ? trial->problem : row.problem;
	}
	if (row.speed.slower && row.result == VERIFIED)
		row.partner = trial_partner(row.speed.slower, port->name);
	if (row.result != NOT_TESTED && (row.speed.slower || row.result == NO_ANSWER))
		row.problem = NULL;
	return row;
}

/* These are of this run alone, so the prolog never learns of them. */
static void add_findings(struct arena *arena, const struct row *row, struct findings *findings)
{
	const struct trial *flow = row->speed.slower;
	const char *name = row->port->name, *cable = cable_text(arena, &row->port->cable);

	if (port_speed_is_low(&row->speed))
		finding_add(
			arena, findings, SEVERITY_WARNING, FINDING_PORT_SLOW, name,
			"it %s at most %.3g Gb/s, where ports of its rate move %.3g; unless a job "
			"is using it, see its PCIe link in slurm-ib ports, and check the cable%s%s",
			flow == row->speed.sent ? "sends" : "receives", flow->gbps,
			row->speed.usual, cable ? CABLE_TO : "", cable ? cable : "");
	if (text_is(row->partner, name) && row->result != LOOPED_BACK)
		finding_add(arena, findings, SEVERITY_WARNING, FINDING_NO_TRAFFIC, name,
			    "a write to itself failed; see dmesg, and try ib_write_bw");
}

static double gbps_of(const struct trial *flow)
{
	return flow ? flow->gbps : JSON_NO_NUMBER;
}

static void print_json(const struct run *run, const struct rows *rows,
		       const struct findings *findings)
{
	struct json document = json_node_document(run->arena, run->config.node_name);

	json_add_text(document, "status", severity_status(findings_worst(findings)));

	struct json ports = json_add_array(document, "ports");
	FOR_EACH (row, rows) {
		struct json entry = json_add_object(ports, NULL);

		json_add_text(entry, "name", row->port->name);
		json_add_text(entry, "result", results[row->result].name);
		json_add_text(entry, "partner", row->partner);
		json_add_number(entry, "sent_gbps", gbps_of(row->speed.sent));
		json_add_number(entry, "received_gbps", gbps_of(row->speed.received));
		json_add_text(entry, "problem", row->problem);
	}
	json_add_findings(document, findings);
	json_print(document);
}

static const char *gbps_text(struct arena *arena, const struct trial *flow)
{
	return flow ? text_format(arena, flow->gbps < 100 ? "%.3g" : "%.0f", flow->gbps) : "-";
}

static void print_table(const struct run *run, const struct rows *rows,
			const struct findings *findings)
{
	struct arena *arena = run->arena;
	struct table table =
		table_start(arena, WORDS("PORT", "PARTNER", "OUT Gb/s", "IN Gb/s", "DATA"));
	enum severity worst = findings_worst(findings);
	size_t verified = 0;

	FOR_EACH (row, rows) {
		enum colour colour = port_speed_is_low(&row->speed) ? YELLOW : PLAIN;

		verified += row->result == VERIFIED;
		table_add(arena, &table, PLAIN, row->port->name);
		table_add(arena, &table, PLAIN, row->partner ? row->partner : "-");
		table_add(arena, &table, colour, gbps_text(arena, row->speed.sent));
		table_add(arena, &table, colour, gbps_text(arena, row->speed.received));
		table_add(arena, &table, results[row->result].colour,
			  text_format(arena, "%s%s%s", results[row->result].words,
				      row->problem ? ": " : "", row->problem ? row->problem : ""));
	}
	if (rows->count)
		table_print(arena, &table);
	output_findings(arena, findings);

	const char *verdict = worst || verified ? output_paint(arena, output_colour_of(worst),
							       severity_status(worst))
						: output_paint(arena, YELLOW, "not proved");
	printf("%s: traffic proved %zu of the %zu working link%s of %s\n", verdict, verified,
	       rows->count, rows->count == 1 ? "" : "s",
	       text_printable(arena, run->config.node_name));
}

static void check(struct run *run)
{
	run->started = clock_now();
	run->deadline = run->started + 2 * run->config.timeout;
	run_check(run);
}

enum status command_selftest(struct cli *cli)
{
	struct run before = { .arena = cli->arena, .root = cli->root, .role = COMMAND };
	struct rows rows = { 0 };

	if (cli_next_option(cli, (const struct option[]){ { 0 } }, 0, help) == CLI_BAD ||
	    cli_load_config(cli, &before.config))
		return STATUS_USAGE;
	before.records = geteuid() == 0 && sysroot_is_live(&cli->root);

	struct run after = before;
	check(&before);
	run_selftest(&before, true);
	after.trials = before.trials;
	after.unsaved_history = before.was_saved ? NULL : &before.decision.verdict.history;
	check(&after);

	struct ports ports = reach_ports(cli->arena, &before.config, &before.decision.verdict);
	struct findings findings = { 0 };
	FOR_EACH (finding, &after.decision.verdict.findings)
		PUSH(cli->arena, &findings, *finding);
	FOR_EACH (port, &ports) {
		struct row row = row_of(&before, &ports, *port);

		add_findings(cli->arena, &row, &findings);
		PUSH(cli->arena, &rows, row);
	}
	if (after.state_problem)
		cli_note(cli, "note: trouble with StateDir: %s", after.state_problem);
	cli_mention_denials(cli, &after.config, after.reading.node, true);
	(cli->json ? print_json : print_table)(&after, &rows, &findings);
	return (enum status)findings_worst(&findings);
}
