/* SPDX-License-Identifier: MIT */
/* Targets for what is read back from slurmdbd. */
#include "tests/fuzz/fuzz.h"

#include "cli/accounting/inquiry.h"
#include "cli/accounting/offenders.h"
#include "cli/status/hostlist.h"
#include "lib/base/hosts.h"

static void take_lines(struct arena *arena, const char *text, void (*take)(void *, const char *),
		       void *reader)
{
	struct strings lines = text_split(arena, text, '\n');

	FOR_EACH (line, &lines)
		take(reader, *line);
}

static void expect_round_trip(struct arena *arena, const struct incident *incident)
{
	const char *text = incident_format(arena, incident);
	struct incidents again = { 0 };

	expect_printable(arena, text);
	EXPECT(!strpbrk(text, "'\"\\ABCDEF"));
	incidents_read(arena, text, &again);
	EXPECT(again.count == 1 && !again.has_unreadable);
	EXPECT(again.at[0].at == incident->at && text_is(again.at[0].node, incident->node));
}

/* The input serves as the output of sacct and of sacctmgr. */
void fuzz_sacct(struct arena *arena, const struct contents *input)
{
	struct coverage coverage = { 2000000000, .is_configured = true };
	struct drain_reader drains = { .arena = arena };
	struct job_reader jobs = { .arena = arena };

	take_lines(arena, input->bytes, job_reader_take, &jobs);
	take_lines(arena, input->bytes, drain_reader_take, &drains);

	struct inquiry inquiry = inquiry_of(arena, &jobs.rows, &drains.rows, &coverage);
	FOR_EACH (node, &inquiry.bad_nodes)
		EXPECT(hosts_is_name(*node));
	expect_printable(arena, hostlist_fold(arena, &inquiry.bad_nodes));
	FOR_EACH (run, &inquiry) {
		EXPECT(*run->row.name != '-' && !strpbrk(run->row.name, " ="));
		FOR_EACH (incident, &run->incidents)
			expect_round_trip(arena, incident);
	}
}

/* Each drain is counted once: for its port, or in an outage. */
void fuzz_events(struct arena *arena, const struct contents *input)
{
	struct drain_reader reader = { .arena = arena };
	size_t counted = 0;

	take_lines(arena, input->bytes, drain_reader_take, &reader);
	drain_rows_join(&reader.rows);

	struct offenders offenders =
		offenders_of(arena, &reader.rows,
			     &(struct offenders_scope){ NULL, 0, 2000000000, OUTAGE_NODES });
	FOR_EACH (port, &offenders.ports) {
		EXPECT(port->nodes.count == 1 && port->seconds >= 0);
		counted += port->drains;
	}
	FOR_EACH (outage, &offenders.outages) {
		EXPECT(outage->nodes.count == outage->drains && outage->drains >= OUTAGE_NODES);
		expect_printable(arena, hostlist_fold(arena, &outage->nodes));
		counted += outage->drains;
	}
	EXPECT(counted == reader.rows.count);
}
