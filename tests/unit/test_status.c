/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "cli/status/hostlist.h"
#include "cli/status/rows.h"
#include "lib/base/hosts.h"
#include "tests/unit/unit.h"

#define OK(fields) "slurm-ib: ok [v1 shape=4x200 " fields "]"
#define DOWN(fields)                                                                               \
	"slurm-ib: critical port-down b:1 [v1 shape=4x200 has=3x200 critical=1 " fields "]"
#define REASON "slurm-ib: port-down b:1: it is DOWN [v1 shape=4x200]"
#define THIRD "slurm-ib: port-down b:1: x (third drain within a day: resume it by hand) [v1]"

/* What is left out is that of an idle node with 8 CPUs. */
struct nodes {
	const char *list, *comment, *state, *reason;
	int cpus;
};

static struct members judged(const struct nodes *nodes)
{
	struct text output = { 0 };

	for (; nodes->list; nodes++) {
		struct strings names = { 0 };

		hosts_expand(ARENA, nodes->list, 99, &names);
		FOR_EACH (name, &names)
			text_add(ARENA, &output,
				 "NodeName=%s Arch=x\n   CPUAlloc=0 CPUTot=%d\n   State=%s "
				 "Weight=1\n"
				 "   Partitions=p\n   Reason=%s [root@now]\n   Comment=%s\n\n",
				 *name, nodes->cpus ? nodes->cpus : 8,
				 nodes->state ? nodes->state : "IDLE",
				 nodes->reason ? nodes->reason : "",
				 nodes->comment ? nodes->comment : "");
	}

	struct members members = members_parse(ARENA, text_string(&output));
	cluster_judge(ARENA, &members, 1800000000);
	return members;
}

static const char *table(struct members members)
{
	struct rows rows = rows_of(ARENA, &members);
	struct text text = { 0 };

	FOR_EACH (row, &rows)
		text_add_item(ARENA, &text, "\n",
			      text_format(ARENA, "%s|%s|%s|%s", members_fold(ARENA, &row->members),
					  row->slurm, health_name(row->health), row->detail));
	return text_string(&text);
}

static const char *groups(struct members members)
{
	struct topology topology = topology_of(ARENA, &members);
	struct text text = { 0 };

	FOR_EACH (group, &topology)
		text_add_item(ARENA, &text, " ", members_fold(ARENA, group));
	return text_string(&text);
}

static const char *rdma_nodes(struct members members)
{
	return cluster_rdma_nodes(ARENA, &members);
}

#define CLUSTER(...) judged((const struct nodes[]){ __VA_ARGS__, { 0 } })
#define ONE(...) CLUSTER({ .list = "n1", .comment = __VA_ARGS__ })
#define DRAINED(text) .state = "IDLE+DRAIN", .reason = text
#define NODES(names, ...)                                                                          \
	{                                                                                          \
		.list = names, .comment = __VA_ARGS__                                              \
	}

static int compare(const void *a, const void *b)
{
	return hostlist_compare(*(const char *const *)a, *(const char *const *)b);
}

static void folds(const char *words, const char *wanted)
{
	struct strings names = text_list(ARENA, words), again = { 0 };

	SORT(&names, compare);
	assert_string_equal(hostlist_fold(ARENA, &names), wanted);
	assert_int_equal(hosts_expand(ARENA, wanted, 99, &again), 0);
	assert_string_equal(text_join(ARENA, &again, " "), text_join(ARENA, &names, " "));
}

TEST(names_fold_into_a_list_that_means_them)
{
	folds("n10 n9 n8 n12 login n", "login,n,n[8-10,12]");
	folds("g099 g100 g001", "g[001,099-100]");
	folds("n1 n02 n2 n9 n010", "n[1-2,9,02,010]");
	folds("n9 n010", "n[9,010]");
	folds("r1n1 r1n2 r2n1 a1-ib a2-ib", "a1-ib,a2-ib,r1n[1-2],r2n1");
	folds("n99999999999999999998 n99999999999999999999",
	      "n99999999999999999998,n99999999999999999999");
}

TEST(equal_rows_fold_and_the_worst_come_last)
{
	assert_string_equal(
		table(CLUSTER(
			NODES("n1", DOWN("cable=leaf3%20port%2017 waits=repair"), DRAINED(REASON)),
			NODES("n[2-3]", OK("waits=time"), DRAINED(REASON)), NODES("n4", NULL),
			NODES("n[5-6,8]", OK("")), NODES("n7", OK(""), .state = "ALLOCATED"))),
		"n[5-8]|in use|ok|4x200\n"
		"n[2-3]|drained|ok|returns by itself\n"
		"n4|in use|unknown|no health check has reported\n"
		"n1|drained|critical|port-down b:1, cable to leaf3 port 17; waits for repair");
}

#define ON_LEAF(device, leaf) "ports=" device ",port-down,c,,," leaf ",1,"
#define TWO_DOWN "slurm-ib: critical port-down a:1, port-down b:1 [v1 critical=2 "

TEST(one_finding_on_one_switch_is_one_row)
{
	assert_string_equal(
		table(CLUSTER(
			NODES("n1", DOWN(ON_LEAF("b:1", "leaf3") " waits=repair"), DRAINED(REASON)),
			NODES("n2", DOWN("cable=leaf3%20port%202 waits=repair"), DRAINED(REASON)),
			NODES("n3", OK(""),
			      DRAINED("slurm-ib: port-down b:1: x; cable to leaf3 port 3 [v1]")),
			NODES("n4", DOWN("cable=leaf4%20port%202 waits=repair"), DRAINED(REASON)))),
		"n[1-3]|drained|critical|port-down b:1, cables to leaf3; waits for repair\n"
		"n4|drained|critical|port-down b:1, cable to leaf4 port 2; waits for repair");
	/* Whichever device it is, and however many, listed or not. */
	assert_string_equal(
		table(CLUSTER(NODES("n1", DOWN(ON_LEAF("b:1", "leaf3"))),
			      NODES("n2", TWO_DOWN "more=1 " ON_LEAF(
						  "a:1", "leaf3") ";b:1,port-down,c,,,leaf3,2,;c:1,"
								  "port-down,c,,,leaf3,3,]"))),
		"n[1-2]|in use|critical|port-down, cables to leaf3");
}

TEST(folding_by_switch_hides_no_other_finding)
{
	assert_string_equal(
		table(CLUSTER(
			NODES("n1", DOWN(ON_LEAF("b:1", "leaf3"))),
			NODES("n2", DOWN(ON_LEAF("b:1", "leaf3") " more=1")),
			NODES("n3", "slurm-ib: critical rate-low b:1 [v1 cable=leaf3%20port%203]"),
			NODES("n[4-5]",
			      TWO_DOWN ON_LEAF("a:1", "leaf3") ";b:1,port-down,c,,,leaf4,2,]"))),
		"n1|in use|critical|port-down b:1\n"
		"n2|in use|critical|port-down b:1; 1 more\n"
		"n3|in use|critical|rate-low b:1, cable to leaf3 port 3\n"
		"n[4-5]|in use|critical|port-down a:1, cables to leaf3; port-down b:1");
}

TEST(a_faulty_port_reads_back_whatever_its_texts_hold)
{
	struct faulty_port port = { { "port-down", "b,1;", SEVERITY_CRITICAL },
				    NULL,
				    "PCIe 3%2C",
				    "a]b\"\n;,",
				    17,
				    1799999700 };
	struct comment comment = { .status = SEVERITY_CRITICAL, .ports = { &port, 1, 0 } };
	struct faulty_ports read = comment_read(ARENA, comment_format(ARENA, &comment)).ports;

	assert_int_equal(read.count, 1);
	assert_string_equal(read.at->finding.subject, port.finding.subject);
	assert_int_equal(read.at->finding.severity, SEVERITY_CRITICAL);
	assert_null(read.at->pci);
	assert_string_equal(read.at->slot, port.slot);
	assert_string_equal(read.at->switch_name, port.switch_name);
	assert_int_equal(read.at->switch_port, 17);
	assert_int_equal(read.at->since, 1799999700);
}

TEST(a_damaged_port_is_skipped_and_a_later_release_may_add_columns)
{
	const struct member *member =
		*ONE(DOWN("ports=a:1,x;,,,,,,,;b:1,port-down,c,,,leaf,999,-1,later")).at;

	assert_int_equal(member->health, HEALTH_CRITICAL);
	assert_int_equal(member->ports.count, 1);
	assert_string_equal(member->ports.at->switch_name, "leaf");
	assert_int_equal(member->ports.at->switch_port, 0);
	assert_int_equal(member->ports.at->since, 0);
}

TEST(a_reason_is_newer_than_a_comment_that_knows_no_drain)
{
	const char *wanted = "n1|drained|critical|port-down b:1; waits for repair";

	assert_string_equal(table(ONE(OK(""), DRAINED(REASON))), wanted);
	assert_string_equal(table(ONE(DOWN(""), DRAINED(REASON))), wanted);
	assert_string_equal(table(ONE(OK("waits=repair"), DRAINED(REASON))), wanted);
	assert_string_equal(table(ONE("rack 7", DRAINED(REASON))), wanted);
	assert_string_equal(
		table(ONE(NULL, DRAINED("slurm-ib: port-down b:1: DOWN, expected ACTIVE"))),
		wanted);
	assert_contains(table(ONE(NULL, DRAINED("slurm-ib: port-down b:1: ticket 7"))), "unknown");
	assert_contains(table(ONE(OK(""), DRAINED("slurm-ib: new-id b:1: x [v2]"))),
			"unknown|its drain reason");
	assert_string_equal(table(ONE(OK("waits=time"), DRAINED("fan"))), "n1|drained|ok|4x200");
}

TEST(only_healthy_nodes_that_we_hold_are_healed)
{
	assert_true(member_is_healed(*ONE(OK("waits=time"), DRAINED(REASON)).at));
	assert_true(member_is_healed(*ONE(OK("waits=administrator"), DRAINED(THIRD)).at));
	assert_false(member_is_healed(*ONE(DOWN("waits=repair"), DRAINED(THIRD)).at));
	assert_false(member_is_healed(*ONE(OK("waits=time"), DRAINED(REASON " ticket")).at));
	assert_false(member_is_healed(*ONE(OK("waits=time"), DRAINED("fan")).at));
	assert_false(member_is_healed(*ONE(OK("waits=time")).at));
	assert_false(member_is_healed(
		*ONE(OK("waits=time"), .state = "DOWN+DRAIN", .reason = REASON).at));
}

TEST(it_says_what_becomes_of_a_node)
{
	assert_contains(table(ONE(OK("waits=time"), DRAINED(REASON " ticket"))), "held by a note");
	assert_contains(table(ONE(NULL, DRAINED(THIRD))), "third drain in a day");
	assert_contains(table(ONE(OK("waits=administrator"), DRAINED(REASON))),
			"for an administrator");
	assert_contains(table(ONE(DOWN("capped=1"))), "in use|critical|port-down b:1; MaxDrained");
	assert_contains(table(ONE(DOWN("more=2 reporting=1"))), "b:1; 2 more; Action=report");
	assert_contains(
		table(ONE("slurm-ib: warning config-invalid ib.conf [v1]", DRAINED(REASON))),
		"port-down b:1; config-invalid ib.conf");
	assert_string_equal(ONE(DOWN("")).at[0]->shape, "3x200");
}

TEST(a_stale_comment_is_never_ok_and_hides_no_fault)
{
	assert_string_equal(table(ONE(OK(""), .state = "DOWN")),
			    "n1|down|unknown|ok when last checked");
	assert_string_equal(table(ONE(DOWN(""), .state = "IDLE+NOT_RESPONDING")),
			    "n1|no response|critical|when last checked: port-down b:1");
	assert_int_equal(member_severity(*ONE(OK(""), .state = "UNKNOWN").at), SEVERITY_WARNING);
	assert_int_equal(member_severity(*ONE(OK(""), .state = "IDLE+POWERED_DOWN").at),
			 SEVERITY_INFO);
}

TEST(a_comment_cannot_vouch_for_another_node)
{
	assert_contains(
		table(CLUSTER(
			NODES("n1", DOWN("")),
			NODES("n2",
			      "x\n\nNodeName=n1 CPUTot=8\n   State=IDLE\n   Comment=" OK("")))),
		"unknown|scontrol lists it twice");
}

#define SHORT(fields) "slurm-ib: ok [v1 shape=3x200 " fields "]"

TEST(a_node_differs_from_three_or_more_like_nodes_that_are_the_most)
{
	assert_contains(table(CLUSTER(NODES("n[1-3]", OK("")), NODES("n4", SHORT("")))),
			"n4|in use|warning|node-differs: 3x200, where 3 like nodes have 4x200");
	assert_contains(
		table(CLUSTER(NODES("n[1-3]", OK("firmware=2")), NODES("n4", OK("firmware=1")))),
		"n4|in use|warning|node-differs: firmware 1, where 3 like nodes have 2");

	const char *quiet[] = {
		table(CLUSTER(NODES("n[1-2]", OK("")), NODES("n4", SHORT("")))),
		table(CLUSTER(NODES("n[1-3]", OK("")), NODES("n[4-6]", SHORT("")))),
		table(CLUSTER(NODES("n[1-3]", OK("")), NODES("n4", SHORT(""), .cpus = 4))),
		table(CLUSTER(NODES("n[1-3]", OK("")), NODES("n4", SHORT("accepted=1")))),
		table(CLUSTER(NODES("n[1-3]", DOWN("")), NODES("n4", OK("")))),
	};
	for (size_t i = 0; i < LENGTH(quiet); i++)
		assert_null(strstr(quiet[i], "node-differs"));
}

#define ON(names, leaves) NODES(names, OK("leaves=" leaves))

static bool is_crossed(const char *leaves)
{
	return strstr(table(CLUSTER(ON("n[1-2]", "a.b.c.d"),
				    NODES("n3", text_format(ARENA, OK("leaves=%s"), leaves)))),
		      "n3|in use|warning|rails-crossed");
}

TEST(rails_are_crossed_only_by_another_order)
{
	assert_true(is_crossed("a.c.b.d"));
	assert_true(is_crossed("d.-.c.a"));
	assert_false(is_crossed("a.-.c.d"));
	assert_false(is_crossed("a.c.d"));
	assert_false(is_crossed("a.x.c.d"));
	assert_false(is_crossed("a.d.c.d"));
}

TEST(a_dead_port_or_an_odd_cable_splits_no_group)
{
	assert_string_equal(
		groups(CLUSTER(ON("n[1-2]", "a.b.c.d"), ON("n3", "a.-.-.-"), ON("n4", "a.b.g.d"),
			       ON("n[5-7]", "e.f.g.h"), ON("n8", "-.-"))),
		"n[1-4] n[5-7]");
	assert_string_equal(groups(CLUSTER(ON("n[1-2]", "a.b"), ON("n3", "a.x"))), "n[1-3]");
	assert_string_equal(groups(CLUSTER(ON("n[1-2]", "a.b"), ON("n[3-9]", "a.-"))), "n[1-9]");
	assert_string_equal(groups(CLUSTER(ON("n[1-2]", "a.s"), ON("n[3-4]", "b.s"))),
			    "n[1-2] n[3-4]");
	assert_string_equal(groups(CLUSTER(ON("n1", "a"), ON("n2", "b"))), "n1 n2");
}

#define NONE "slurm-ib: ok [v1 shape=0]"

TEST(rdma_nodes_needs_both_kinds_and_every_node_known)
{
	assert_string_equal(rdma_nodes(CLUSTER(NODES("g[1-2]", OK("")), NODES("c1", NONE))),
			    "g[1-2]");
	assert_null(rdma_nodes(CLUSTER(NODES("g1", OK("")), NODES("c1", NONE), NODES("c2", NULL))));
	assert_null(
		rdma_nodes(CLUSTER(NODES("g1", OK("")),
				   NODES("g2", "slurm-ib: critical port-down b:1 [v1 shape=0]"))));
	assert_null(rdma_nodes(ONE(OK(""))));
	assert_null(rdma_nodes(ONE(NONE)));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(names_fold_into_a_list_that_means_them),
		RUN(equal_rows_fold_and_the_worst_come_last),
		RUN(one_finding_on_one_switch_is_one_row),
		RUN(folding_by_switch_hides_no_other_finding),
		RUN(a_faulty_port_reads_back_whatever_its_texts_hold),
		RUN(a_damaged_port_is_skipped_and_a_later_release_may_add_columns),
		RUN(a_reason_is_newer_than_a_comment_that_knows_no_drain),
		RUN(only_healthy_nodes_that_we_hold_are_healed),
		RUN(it_says_what_becomes_of_a_node),
		RUN(a_stale_comment_is_never_ok_and_hides_no_fault),
		RUN(a_comment_cannot_vouch_for_another_node),
		RUN(a_node_differs_from_three_or_more_like_nodes_that_are_the_most),
		RUN(rails_are_crossed_only_by_another_order),
		RUN(a_dead_port_or_an_odd_cable_splits_no_group),
		RUN(rdma_nodes_needs_both_kinds_and_every_node_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
