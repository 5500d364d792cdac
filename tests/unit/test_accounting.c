/* SPDX-License-Identifier: MIT */
/* A job's record and our drains: how they are read back from Slurm, and what is made of them. */
#include "tests/unit/unit.h"

#include "cli/accounting/inquiry.h"
#include "cli/accounting/offenders.h"
#include "cli/status/hostlist.h"
#include "lib/slurm/job_record.h"

#define CLEAN "ok"

/* From sacct's lines, with '|' after each field. */
static struct job_rows rows_of(const char *output)
{
	struct job_reader reader = { .arena = ARENA };
	char *text = text_format(ARENA, "%s", output);

	for (char *at = text; (at = strchr(at, '|'));)
		*at = *SACCT_NEXT;

	struct strings lines = text_split(ARENA, text, '\n');
	FOR_EACH (line, &lines)
		job_reader_take(&reader, *line);
	return reader.rows;
}

static struct drain_reader events = { .arena = ARENA };

static void add_event(const char *node, int start, int end, const char *port, const char *cable)
{
	drain_reader_take(&events,
			  text_format(ARENA, "%s|%d|%d|slurm-ib: port-down %s: DOWN%s%s [v1]", node,
				      start, end, port, cable ? CABLE_TO : "", cable ? cable : ""));
}

static struct drain_rows take_events(void)
{
	struct drain_rows rows = events.rows;

	events.rows = (struct drain_rows){ 0 };
	drain_rows_join(&rows);
	return rows;
}

static struct coverage covered(void)
{
	return (struct coverage){ 100000, .is_configured = true, .kill_wait = 30 };
}

/* "critical n2", "ok", or the doubt. */
static const char *answer(const char *sacct, struct coverage coverage)
{
	struct job_rows rows = rows_of(sacct);
	struct drain_rows drains = take_events();
	struct inquiry inquiry = inquiry_of(ARENA, &rows, &drains, &coverage);

	assert_true(inquiry.count > 0);
	if (inquiry.worst)
		return text_format(ARENA, "%s %s", severity_name(inquiry.worst),
				   hostlist_fold(ARENA, &inquiry.bad_nodes));
	return inquiry.doubt ? inquiry.doubt : CLEAN;
}

TEST(an_incident_survives_what_sacctmgr_does_to_text)
{
	struct incident incident = { "port-down",
				     SEVERITY_CRITICAL,
				     "GPU-07",
				     "mlx5_0:1",
				     "Leaf \"3\" [é] | \\ 'a' 5%41",
				     "x",
				     1,
				     2,
				     3 };
	const char *text = incident_format(ARENA, &incident);
	struct incidents read = { 0 };

	assert_null(strpbrk(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ'\"\\|["));
	incidents_read(ARENA, text_format(ARENA, "[a] %s\n%s]", text, text), &read);
	assert_int_equal(read.count, 1);
	assert_false(read.has_unreadable);
	assert_string_equal(read.at[0].node, incident.node);
	assert_string_equal(read.at[0].cable, incident.cable);
}

TEST(a_comment_may_have_lines_and_a_warning_is_no_row)
{
	struct job_rows rows = rows_of(
		"sacct: warning: slow\n7|7|usr|CANCELLED by 5|10|20|n1|\none\n\ntwo|\n"
		"-x|8|usr|FAILED|1|2|n1||\n9_[1-3%2]|9|usr|PENDING|Unknown|None|None assigned||\n");

	assert_int_equal(rows.count, 2);
	assert_string_equal(rows.at[0].comment, "\none\n\ntwo");
	assert_string_equal(rows.at[0].state, "CANCELLED");
	assert_string_equal(rows.at[1].nodes, "");
	assert_int_equal(rows.at[1].start, 0);
}

#define FAULT(node, run)                                                                           \
	"[slurm-ib v1 id=port-down severity=critical node=" node " at=9 run=" #run "]"

TEST(a_late_record_belongs_to_its_own_run_and_an_old_job_of_that_id_is_left_out)
{
	struct job_rows rows = rows_of("7|7|bob|FAILED|10|20|n[1-2]|" FAULT(
		"n9", 10) "|\n"
			  "7|7|usr|REQUEUED|1000|1100|n[1-2]||\n"
			  "7|7|usr|FAILED|1300|1400|n[3-4]|" FAULT("n1", 998)
					       FAULT("n4", 1302) "|\n");
	struct inquiry inquiry = inquiry_of(ARENA, &rows, &(struct drain_rows){ 0 }, NULL);

	assert_int_equal(inquiry.count, 2);
	assert_string_equal(inquiry.at[0].incidents.at[0].node, "n1");
	assert_string_equal(inquiry.at[1].incidents.at[0].node, "n4");
	assert_string_equal(hostlist_fold(ARENA, &inquiry.bad_nodes), "n[1,4]");
}

TEST(a_drain_counts_during_the_run_and_just_after_a_node_failure)
{
	static const struct {
		const char *state, *nodes;
		int drained;
		const char *answer;
	} cases[] = {
		{ "FAILED", "n[1-2]", 999, CLEAN },
		{ "FAILED", "n[1-2]", 1000, "critical n2" },
		{ "FAILED", "n[1-2]", 2000, CLEAN },
		{ "FAILED", "n[3-4]", 1500, CLEAN },
		{ "FAILED", "n2", 1500, "warning n2" },
		{ "FAILED", "n2", 2000, "it ran on one node" },
		{ "NODE_FAIL", "n[1-2]", 2300, "critical n2" },
		{ "NODE_FAIL", "n[1-2]", 2301, "a node failed" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		add_event("n2", cases[i].drained, 9000, "mlx5_0:1", NULL);
		assert_contains(answer(text_format(ARENA, "7|7|usr|%s|1000|2000|%s||",
						   cases[i].state, cases[i].nodes),
				       covered()),
				cases[i].answer);
	}
}

#define JOB(comment) "7|7|usr|FAILED|1000|2000|n[1-2]|" comment "|"

static const char *answer_by_comment(const char *comment, int interval)
{
	struct coverage coverage = covered();

	coverage.check_interval = interval;
	PUSH(ARENA, &coverage.nodes,
	     ((struct slurm_node){ .name = "n1",
				   .comment = "slurm-ib: ok [v1 recorded_since=5]" }));
	PUSH(ARENA, &coverage.nodes, ((struct slurm_node){ .name = "n2", .comment = comment }));
	return answer(JOB(""), coverage);
}

TEST(a_job_is_not_called_fault_free_where_a_fault_could_have_been_missed)
{
	struct coverage coverage = covered();

	assert_string_equal(answer(JOB(""), coverage), CLEAN);
	assert_contains(answer(JOB("[slurm-ib v2 x]"), coverage), "later release");
	assert_contains(answer(JOB("[slurm-ib v1 id=port-do"), coverage), "damaged");
	assert_contains(answer(JOB("[slurm-ib v1 id=probe-failed node=n1 at=5]"), coverage),
			"n1 could not check");
	assert_contains(answer("7|7|usr|RUNNING|1000|Unknown|n[1-2]||", coverage), "still runs");
	assert_contains(answer("7|7|usr|PENDING|Unknown|Unknown|None assigned||", coverage),
			"not started");
	coverage.now = 2020;
	assert_string_equal(answer(JOB(""), coverage), CLEAN);
	assert_contains(answer("7|7|usr|TIMEOUT|1000|2000|n[1-2]||", coverage), "ask again");
	assert_contains(answer("7|7|usr|FAILED|1000|2000|n[1-500]||", coverage), "ask again");
	PUSH(ARENA, &coverage.completing, "7");
	assert_contains(answer(JOB(""), coverage), "ask again");

	assert_string_equal(answer_by_comment("slurm-ib: ok [v1 recorded_since=2010]", 60), CLEAN);
	assert_contains(answer_by_comment("slurm-ib: ok [v1 recorded_since=9000]", 60),
			"n2 was not recording");
	assert_contains(answer_by_comment("slurm-ib: ok [v1]", 60), "n2 was not recording");
	assert_string_equal(answer_by_comment("slurm-ib: ok [v1]", 0), CLEAN);
	assert_string_equal(answer_by_comment("", 0), CLEAN);
	assert_contains(answer_by_comment("rack 4", 0), "n2 has no comment of slurm-ib");
	assert_contains(
		answer_by_comment(
			"slurm-ib: warning record-unwritten slurmdbd [v1 recorded_since=5]", 60),
		"could not write");
}

/* The new comment, once n1 has added its flap between these times. */
static const char *amended(const char *sacct, int after, int at)
{
	struct incident flap = { "port-down", SEVERITY_CRITICAL, .after = after, .at = at,
				 .run = 1000 };
	struct job_rows rows = rows_of(sacct);
	struct amendment amendment = job_record_amend(
		ARENA, &rows, 7, "n1", &(struct incidents){ .at = &flap, .count = 1 });

	return !amendment.name ? "unknown" : amendment.comment ? amendment.comment : "nothing";
}

TEST(a_node_adds_only_what_the_run_lacks_and_keeps_an_exact_copy_of_text_that_would_change)
{
	assert_string_equal(amended(JOB("\"a\" 5%"), 1500, 2100),
			    "`a` 5% [slurm-ib-kept %22a%22%205%25] [slurm-ib v1 id=port-down "
			    "severity=critical node=n1 after=1500 at=2100 run=1000]");
	assert_string_equal(amended(JOB(""), 2050, 2100), "nothing");
	assert_string_equal(amended(JOB(FAULT("n1", 1000)), 1500, 1600), "nothing");
	assert_contains(amended(JOB(FAULT("a", 999) FAULT("b", 999) FAULT("c", 999)), 1500, 1600),
			"node=n1");
	assert_string_equal(
		amended(JOB(FAULT("a", 999) FAULT("b", 999) FAULT("c", 999) FAULT("d", 999)), 1500,
			1600),
		"nothing");
	/* These names would make sacctmgr change the array's other tasks too. */
	assert_string_equal(amended("7_1|8|usr|FAILED|1|2|n1||\n" JOB(""), 1500, 1600), "unknown");
	assert_string_equal(amended("7_[2-3]|7|usr|PENDING|0|0|||", 1500, 1600), "unknown");
}

TEST(a_reason_counts_if_it_was_cut_but_not_if_it_is_somebody_elses)
{
	char *cut = text_format(ARENA,
				"n1|5|6|slurm-ib: link-errors mlx5_0:1: %0190d; cable to a|b port "
				"7 [v1 shape=8x400 cards=1234]",
				0);

	cut[strlen("n1|5|6|") + 255] = '\0';
	drain_reader_take(&events, cut);
	drain_reader_take(&events, "n2|5|6|slurm-ib: port-down mlx5_0:1: I think");
	drain_reader_take(&events, "n3|5|6|slurm-ib: port-down mlx5_0:1: retyped [v1 sum=0000]");
	drain_reader_take(&events, "n4|5|6|ask slurm-ib: port-down mlx5_0:1: x [v1]");
	drain_reader_take(&events, "n5|5");

	struct drain_rows rows = take_events();
	assert_int_equal(rows.count, 1);
	assert_string_equal(rows.at[0].cable, "a|b port 7");
}

/* "n1 mlx5_0:1 leaf 2x 60s, ..." */
static const char *described(const struct tallies *tallies)
{
	struct text text = { 0 };

	FOR_EACH (tally, tallies)
		text_add_item(ARENA, &text, ", ",
			      text_format(ARENA, "%s %s %s %zux %llds",
					  hostlist_fold(ARENA, &tally->nodes),
					  tally->subject ? tally->subject : "-",
					  tally->cable ? tally->cable : "-", tally->drains,
					  (long long)tally->seconds));
	return text_string(&text);
}

static struct offenders offenders_since(int since)
{
	struct drain_rows rows = take_events();

	return offenders_of(ARENA, &rows,
			    &(struct offenders_scope){ NULL, since, 100000, OUTAGE_NODES });
}

TEST(the_rows_of_one_drain_are_one_and_only_the_hours_since_count)
{
	add_event("n1", 2000, 3000, "a:1", "leaf port 1");
	add_event("n1", 500, 2000, "a:1", "leaf port 1");
	add_event("n1", 5000, 5100, "a:1", NULL);
	add_event("n1", 99000, 0, "a:1", "leaf port 2");

	struct offenders offenders = offenders_since(1000);
	assert_string_equal(described(&offenders.ports),
			    "n1 a:1 leaf port 1 2x 2100s, n1 a:1 leaf port 2 1x 1000s");
	assert_true(offenders.ports.at[1].is_in_force);
}

TEST(an_outage_is_one_port_or_one_switch_on_four_nodes_and_each_is_a_row)
{
	for (int n = 1; n <= 8; n++) {
		const char *node = text_format(ARENA, "n%d", n);

		add_event(node, 1000 + 60 * n, 1010 + 60 * n, "a:1",
			  text_format(ARENA, "leaf%d port 1", n));
		if (n <= 4) {
			add_event(node, 5000, 5010, node, "leaf port 3");
			add_event(node, 9000, 9010, "b:1", NULL);
			add_event(node, 9020, 9030, "b:1", NULL);
			add_event(node, 20000 + 101 * n, 20001 + 101 * n, "c:1", NULL);
		}
	}
	drain_reader_take(&events, "n9|9000|9001|slurm-ib: link-errors b:1: many [v1]");
	drain_reader_take(&events, "n9|9001|9002|slurm-ib: rate-low b:1: slow [v1]");

	struct offenders offenders = offenders_since(0);
	assert_int_equal(offenders.ports.at[0].findings,
			 1 << FINDING_LINK_ERRORS | 1 << FINDING_RATE_LOW);
	assert_string_equal(described(&offenders.outages),
			    "n[1-4] b:1 - 4x 40s, n[1-4] b:1 - 4x 40s, n[1-4] - leaf 4x 40s, "
			    "n[1-8] a:1 - 8x 80s");
	assert_string_equal(
		described(&offenders.ports),
		"n9 b:1 - 1x 2s, n1 c:1 - 1x 1s, n2 c:1 - 1x 1s, n3 c:1 - 1x 1s, n4 c:1 - 1x 1s");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(an_incident_survives_what_sacctmgr_does_to_text),
		RUN(a_comment_may_have_lines_and_a_warning_is_no_row),
		RUN(a_late_record_belongs_to_its_own_run_and_an_old_job_of_that_id_is_left_out),
		RUN(a_drain_counts_during_the_run_and_just_after_a_node_failure),
		RUN(a_job_is_not_called_fault_free_where_a_fault_could_have_been_missed),
		RUN(a_node_adds_only_what_the_run_lacks_and_keeps_an_exact_copy_of_text_that_would_change),
		RUN(a_reason_counts_if_it_was_cut_but_not_if_it_is_somebody_elses),
		RUN(the_rows_of_one_drain_are_one_and_only_the_hours_since_count),
		RUN(an_outage_is_one_port_or_one_switch_on_four_nodes_and_each_is_a_row),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
