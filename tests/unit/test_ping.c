/* SPDX-License-Identifier: MIT */
/* ping's logic: who meets whom, what UCX's lanes say, and who is blamed. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/ping/lanes.h"
#include "cli/ping/pairing.h"
#include "cli/ping/ports.h"
#include "cli/ping/records.h"
#include "tests/unit/unit.h"

#define RDMA "rc_mlx5/mlx5_0:1"

/* Ranks are dealt to nodes in blocks, or in turn as by srun -m cyclic. */
static struct pairing pairing_of(int nodes, int each, bool cyclic)
{
	int size = nodes * each;
	const char **names = arena_alloc(ARENA, (size_t)size, sizeof(*names));
	struct pairing pairing;

	for (int rank = 0; rank < size; rank++)
		names[rank] = text_format(ARENA, "n%d", cyclic ? rank % nodes : rank / each);
	pairing_init(&pairing, ARENA, names, size);
	assert_int_equal(pairing.nodes, nodes);
	return pairing;
}

TEST(all_pairs_meet_exactly_once)
{
	for (int size = 2; size <= 1025; size += size < 65 ? 1 : 320) {
		struct pairing pairing = pairing_of(size, 1, false);
		char *met = arena_alloc(ARENA, (size_t)size, (size_t)size);

		assert_int_equal(pairing_all_rounds(&pairing), size % 2 ? size : size - 1);
		for (int round = 0; round < pairing_all_rounds(&pairing); round++) {
			for (int rank = 0; rank < size; rank++) {
				int peer = pairing_all_peer(&pairing, round, rank);

				if (peer == NOBODY)
					continue;
				assert_int_equal(pairing_all_peer(&pairing, round, peer), rank);
				met[rank * size + peer]++;
			}
		}
		for (int i = 0; i < size * size; i++)
			assert_int_equal(met[i], i / size != i % size);
	}
}

static void check_turn(const struct pairing *pairing, int turn)
{
	for (int rank = 0; rank < pairing->size; rank++) {
		int meetings = 0;

		for (int round = 0; round < pairing_across_rounds(pairing); round++) {
			int peer = pairing_across_peer(pairing, turn, round, rank);

			if (peer == NOBODY)
				continue;
			assert_int_equal(pairing_across_peer(pairing, turn, round, peer), rank);
			assert_int_not_equal(pairing->node[peer], pairing->node[rank]);
			meetings++;
		}
		assert_in_range(meetings, 1, 2);
	}
}

TEST(every_rank_meets_another_node)
{
	for (int nodes = 2; nodes <= 40; nodes++) {
		for (int layout = 0; layout < 18; layout++) {
			struct pairing pairing = pairing_of(nodes, layout / 2 + 1, layout % 2);

			assert_int_equal(pairing_across_rounds(&pairing), 1 + pairing.size % 2);
			check_turn(&pairing, 0);
			check_turn(&pairing, 1);
		}
	}
}

TEST(only_lanes_with_data_count)
{
	const char *info =
		"#               peer: n2:77\n"
		"#   lane[0]:  7:rc_mlx5/mlx5_0:1.0 md[4] -> md[4]/ib/sysdev[255] rma_bw#0 am "
		"am_bw#0\n"
		"#   lane[1]: 12:rc_mlx5/mlx5_10:1.1 md[5] -> md[5]/ib/sysdev[3] rma_bw#1\n"
		"#   lane[2]: 12:rc_mlx5/mlx5_10:1.0 md[5] -> md[5]/ib/sysdev[3] rma_bw#2\n"
		"#   lane[3]:  1:tcp/eth0.0 md[1] -> md[1]/tcp/sysdev[255] wireup\n"
		"#   tag_send: 0..<egr/short>..8185..<rndv>..(inf) am\n";

	assert_string_equal(lanes_of_endpoint(ARENA, info), RDMA ",rc_mlx5/mlx5_10:1");
	assert_string_equal(lanes_of_endpoint(ARENA, "#  lane[0]: 1:tcp/eth0.100.0 md[1] am\n"),
			    "tcp/eth0.100");
	assert_string_equal(lanes_of_endpoint(ARENA, "# lane[0]: cm tcp\n# lane[1]: am"), "");
	assert_true(lanes_take_tcp(RDMA ",tcp/ib0"));
	assert_false(lanes_take_tcp("rc_verbs/tcp:1"));
}

TEST(a_context_names_its_rdma_ports)
{
	struct strings ports = lanes_rdma_ports(
		ARENA, "#  resource 1  :  md 1  dev 1  flags -- tcp/ib0\n"
		       "#  resource 2  :  md 2  dev 2  flags -- rc_verbs/rxe0:1\n"
		       "#  resource 3  :  md 2  dev 2  flags -- ud_verbs/rxe0:1\n"
		       "#  resource 4  :  md 3  dev 3  flags a- ud_verbs/rxe1:1\n");

	assert_string_equal(text_join(ARENA, &ports, " "), "rxe0:1");
}

/* A step whose bad pairs all go alike. Those are the pairs of one node, or between two. */
struct step {
	int nodes, each;
	bool all_pairs;
	int bad, bad_with; /* NOBODY: with any */
	struct measurement badly;
	const char *bad_lanes;
	int turns;
	double min_gbps;
	const char *bad_ports_down;
	bool bad_is_lost;
};

static void log_meeting(const struct step *step, struct log *log, int rank, int peer)
{
	int own = rank / step->each, other = peer / step->each;
	bool bad = peer != NOBODY && own != other &&
		   ((own == step->bad && (step->bad_with == NOBODY || other == step->bad_with)) ||
		    (other == step->bad && (step->bad_with == NOBODY || own == step->bad_with)));

	log_add(ARENA, log, peer, bad && step->bad_lanes ? step->bad_lanes : RDMA,
		bad ? step->badly : (struct measurement){ ANSWERED, 1, 100 });
}

static struct pass simulate(const struct step *step)
{
	struct pairing pairing = pairing_of(step->nodes, step->each, false);
	struct member *members = arena_alloc(ARENA, (size_t)pairing.size, sizeof(*members));
	struct contents *packed = arena_alloc(ARENA, (size_t)pairing.size, sizeof(*packed));
	int rounds = pairing_across_rounds(&pairing);

	for (int rank = 0; rank < pairing.size; rank++) {
		bool bad = pairing.node[rank] == step->bad;
		struct log log = { .ports_down = bad ? step->bad_ports_down : NULL };

		members[rank] =
			(struct member){ .node = text_format(ARENA, "n%d", pairing.node[rank]),
					 .node_number = pairing.node[rank],
					 .port = "",
					 .has_rdma = true,
					 .start_problem = "" };
		for (int round = 0; step->all_pairs && round < pairing_all_rounds(&pairing);
		     round++)
			log_meeting(step, &log, rank, pairing_all_peer(&pairing, round, rank));
		for (int i = 0; i < step->turns * rounds; i++)
			log_meeting(step, &log, rank,
				    pairing_across_peer(&pairing, i / rounds, i % rounds, rank));
		if (!bad || !step->bad_is_lost)
			packed[rank] = log_pack(ARENA, &log);
	}
	return logs_join(ARENA, packed, members, pairing.size);
}

/* "ID SUBJECT; ID SUBJECT" */
static const char *verdict_of(const struct pass *pass, double min_gbps)
{
	struct findings findings = { 0 };
	struct text text = { 0 };

	verdict_judge(ARENA, pass, min_gbps, &findings);
	FOR_EACH (finding, &findings)
		text_add_item(
			ARENA, &text, "; ",
			text_format(ARENA, "%s %s", finding_name(finding->id), finding->subject));
	return text_string(&text);
}

static const char *verdict(struct step step)
{
	struct pass pass = simulate(&step);

	return verdict_of(&pass, step.min_gbps);
}

static const struct measurement silent = { SILENT, 0, 0 }, slow = { ANSWERED, 1, 40 },
				fast = { ANSWERED, 1, 100 };

TEST(a_second_turn_finds_any_one_bad_node)
{
	for (int nodes = 3; nodes <= 17; nodes++)
		for (int each = 1; each <= 4; each++)
			for (int bad = 0; bad < nodes; bad++)
				assert_string_equal(
					verdict((struct step){ nodes, each, false, bad, NOBODY,
							       silent, .turns = 2 }),
					text_format(ARENA, "peer-unreachable n%d", bad));
}

TEST(all_pairs_name_the_node_once)
{
	struct step step = { 200, 1, true, 77, NOBODY, .badly = fast };

	assert_int_equal(simulate(&step).pairs.count, 200 * 199 / 2);
	assert_string_equal(verdict(step), "");
	step.badly = slow;
	assert_string_equal(verdict(step), "node-slow n77");
	step.min_gbps = 50;
	assert_string_equal(verdict(step), "bandwidth-low n77");
	step.bad_lanes = RDMA ",tcp/eth0";
	assert_string_equal(verdict(step), "tcp-used n77");
	step.badly.outcome = DAMAGED;
	assert_string_equal(verdict(step), "data-damaged n77");
}

TEST(no_node_is_blamed_without_evidence)
{
	assert_string_equal(verdict((struct step){ 2, 4, false, 1, NOBODY, silent, .turns = 1 }),
			    "peer-unreachable n0+n1");
	assert_string_equal(verdict((struct step){ 9, 1, true, 2, 6, .badly = silent }),
			    "peer-unreachable n2+n6");
	assert_string_equal(verdict((struct step){ 9, 2, true, NOBODY, .min_gbps = 200 }),
			    "bandwidth-low fabric");
}

TEST(a_rank_may_show_its_own_fault)
{
	struct step step = { 2, 1, false, 1, NOBODY, silent, .turns = 1, .bad_ports_down = "a:1" };

	assert_string_equal(verdict(step), "port-down n1; peer-unreachable n1");
	step.bad = 0;
	step.bad_is_lost = true;
	assert_string_equal(verdict(step), "rank-lost n0; peer-unreachable n0");

	step = (struct step){ 2, 1, false, 0, NOBODY, fast, "tcp/eth0", .turns = 1 };
	struct pass pass = simulate(&step);
	struct member *members = (struct member *)pass.members;
	members[1].has_rdma = false;
	assert_string_equal(verdict_of(&pass, 0), "tcp-used n1");
	members[0].pool_size = 7;
	members[1].pool_size = 8;
	members[1].start_problem = "No such device";
	assert_string_equal(verdict_of(&pass, 0), "ports-differ n0; ucx-failed n1; tcp-used n1");
}

TEST(a_rank_that_fell_silent_explains_other_losses)
{
	struct step step = { 4, 1, false, 2, NOBODY, silent, .turns = 1, .bad_is_lost = true };
	struct pass pass = simulate(&step);

	((struct member *)pass.members)[3].lost = true;
	assert_string_equal(verdict_of(&pass, 0),
			    "rank-lost n2; rank-lost step; peer-unreachable n2");
}

TEST(each_port_that_fails_is_named_once)
{
	struct pass pass = simulate(&(struct step){ 2, 2, false, NOBODY, .turns = 1 });
	struct member *members = (struct member *)pass.members;
	struct findings findings = { 0 };

	members[2].start_problem = members[3].start_problem = "No such device";
	members[2].port = members[3].port = "mlx5_0:1";
	verdict_judge(ARENA, &pass, 0, &findings);
	members[2].port = members[3].port = "mlx5_1:1";
	verdict_judge(ARENA, &pass, 0, &findings);
	assert_string_equal(summary(&findings), "critical ucx-failed n1, critical ucx-failed n1");
	assert_contains(findings.at[0].message, "on mlx5_0:1: No such device");
	assert_contains(findings.at[1].message, "on mlx5_1:1: No such device");
}

/* A letter is a port on that plane, named by its place; a dot is one that is down. */
static struct pool_ports pool_like(const char *planes)
{
	struct node node = { 0 };
	struct ports pool = { 0 };

	for (int i = 0; planes[i]; i++)
		add_port(&node, text_format(ARENA, "%d", i))->subnet_prefix = (uint64_t)planes[i];
	FOR_EACH (port, &node.ports)
		if (port->subnet_prefix != '.')
			PUSH(ARENA, &pool, port);
	return ports_unpack(ARENA, ports_pack(ARENA, &pool));
}

/* The two ports that meet in each pass. */
static const char *meetings(const char *first, const char *second)
{
	struct pool_ports pools[] = { pool_like(first), pool_like(second) };
	struct pool_ports a = ports_schedule(ARENA, pools, 2, 0),
			  b = ports_schedule(ARENA, pools, 2, 1);
	struct text text = { 0 };

	assert_int_equal(a.count, b.count);
	for (size_t i = 0; i < a.count; i++)
		text_add_item(ARENA, &text, " ",
			      text_format(ARENA, "%.1s%.1s", a.at[i].name ? a.at[i].name : "-",
					  b.at[i].name ? b.at[i].name : "-"));
	return text_string(&text);
}

TEST(ports_meet_within_their_plane)
{
	assert_string_equal(meetings("abab", "abab"), "00 22 11 33");
	assert_string_equal(meetings("abab", ".bab"), "02 22 11 33");
	assert_string_equal(meetings("aaaa", "a.aa"), "00 12 22 33");
	assert_string_equal(meetings("ab", "ba"), "01 10");
	assert_string_equal(meetings(".b", "ab"), "11 -0");
	assert_string_equal(meetings("aa", "bb"), "00 11");
	assert_string_equal(meetings("", "ab"), "-0 -1");
	assert_string_equal(meetings("", ""), "--");
}

TEST(a_card_that_took_a_lost_cards_name_keeps_its_rail)
{
	struct pool_ports pools[] = { ports_unpack(ARENA, "a:1/0/10/1,b:1/0/20/1,c:1/0/30/1"),
				      ports_unpack(ARENA, "a:1/0/10/1,b:1/0/30/1") };
	struct pool_ports rails = ports_rails(ARENA, pools, 2);
	const struct pool_port **placed = ports_on_rails(ARENA, &pools[1], &rails);

	assert_null(placed[1]);
	assert_string_equal(placed[2]->name, "b:1");
}

TEST(a_port_that_cannot_be_read_is_not_down)
{
	char directory[] = "/tmp/slurm-ib-test-XXXXXX";
	struct sysroot root = sysroot_at(ARENA, mkdtemp(directory));
	struct strings names = text_list(ARENA, "a:1,b:1");
	char *path = text_format(ARENA, "%s/sys/class/infiniband/b/ports/1", directory);
	const char *file = text_format(ARENA, "%s/state", path);

	assert_int_equal(file_make_directories(path), 0);
	assert_int_equal(file_replace_at(AT_FDCWD, file, "1: DOWN\n"), 0);

	const char *down = ports_down(&root, &names);
	unlink(file);
	while (text_after(path, directory) && rmdir(path) == 0)
		*strrchr(path, '/') = '\0';
	assert_string_equal(down, "b:1");
}

/* Two nodes try each port. A digit is a port's rate, or its bandwidth, in hundreds of Gb/s. */
static const char *ports_compared(const char *rates, const char *bandwidths)
{
	struct passes passes = { 0 };
	struct findings findings = { 0 };

	for (int i = 0; rates[i]; i++) {
		struct pass pass = simulate(&(struct step){ 2, 1, false, NOBODY, .turns = 1 });
		struct member *members = (struct member *)pass.members;

		members[0].port = members[1].port = text_format(ARENA, "mlx5_%d:1", i);
		members[0].rate = members[1].rate = (float)(rates[i] - '0') * 100;
		pass.pairs.at->measured.gbps = (float)(bandwidths[i] - '0') * 100;
		PUSH(ARENA, &passes, pass);
	}
	verdict_compare_ports(ARENA, &passes, &findings);
	return summary(&findings);
}

TEST(a_port_is_compared_with_those_of_its_rate)
{
	assert_string_equal(ports_compared("44444444", "44414444"), "warning port-slow mlx5_3:1");
	assert_string_equal(ports_compared("44", "14"), "warning port-slow mlx5_0:1");
	assert_string_equal(ports_compared("4414", "4414"), "");
	assert_string_equal(ports_compared("8888", "8833"), "");
}

TEST(one_node_proves_nothing)
{
	assert_string_equal(verdict((struct step){ 1, 4, true, .bad = NOBODY }), "one-node n0");
}

TEST(a_log_that_is_cut_short_counts_as_lost)
{
	struct log log = { 0 };
	struct member members[2] = { 0 };

	log_add(ARENA, &log, 1, RDMA, fast);
	struct contents packed[2] = { log_pack(ARENA, &log), log_pack(ARENA, &log) };
	packed[1].length = sizeof(size_t) + sizeof(struct entry) - 1;
	assert_int_equal(logs_join(ARENA, packed, members, 2).pairs.count, 1);
	assert_false(members[0].lost);
	assert_true(members[1].lost);
}

TEST(a_bad_pair_is_told_with_its_cables)
{
	struct saved_cable saved[] = {
		{ "mlx5_0:1", .cable = { 1, 17, "MF0;leaf3:MQM8700/U1" } },
		{ "mlx5_1:1", .cable = { 2, 17, "leaf4" } },
		{ "mlx5_10:1", .cable = { 3, 17, "storage" } },
	};
	struct strings in_ucx = text_split(ARENA, "mlx5_0:1,mlx5_1:1", ',');
	const char *all = cables_pack(ARENA, &(struct saved_fabric){ .cables = { saved, 3 } });
	struct log logs[2] = { 0 };
	struct member members[2];
	struct contents packed[2];
	struct findings findings = { 0 };

	for (int rank = 0; rank < 2; rank++) {
		members[rank] = (struct member){ rank ? "n1" : "n0", rank, "", .has_rdma = true,
						 .start_problem = "" };
		logs[rank].cables = cables_of(ARENA, all, &in_ucx, "\t");
		log_add(ARENA, &logs[rank], !rank, rank ? "" : "rc_mlx5/mlx5_0:1", silent);
		packed[rank] = log_pack(ARENA, &logs[rank]);
	}

	struct pass pass = logs_join(ARENA, packed, members, 2);
	verdict_judge(ARENA, &pass, 0, &findings);
	assert_contains(
		findings.at[0].message,
		"n0 (rc_mlx5/mlx5_0:1; cable from mlx5_0:1 to leaf3 port 17) with n1 (cable "
		"from mlx5_0:1 to leaf3 port 17, mlx5_1:1 to leaf4 port 17);");
}

TEST(a_slow_node_is_found_in_a_small_step)
{
	for (int nodes = 3; nodes <= 9; nodes++) {
		for (int bad = 0; bad < nodes; bad++) {
			const char *expected = text_format(ARENA, "node-slow n%d", bad);
			struct step step = { nodes, 1, false, bad, NOBODY, slow, .turns = 1 };
			struct pass first = simulate(&step);

			assert_true(verdict_is_open(ARENA, &first, 0));
			step.turns = 2;
			assert_string_equal(verdict(step), expected);
			assert_string_equal(verdict((struct step){ nodes, 1, true, bad, NOBODY,
								   .badly = slow }),
					    expected);
		}
	}

	struct pass even = simulate(&(struct step){ 4, 1, false, NOBODY, .turns = 1 });
	assert_false(verdict_is_open(ARENA, &even, 0));
}

TEST(a_few_fast_pairs_make_no_node_slow)
{
	struct pass shared = simulate(&(struct step){ 3, 3, false, NOBODY, .turns = 1 });
	struct pass tapered = simulate(&(struct step){ 8, 1, true, .bad = NOBODY });

	/* The rank that is left over has the ports to itself. */
	FOR_EACH (pair, &shared.pairs)
		pair->measured.gbps = pair->ranks[1] == 8 ? 100 : 33;
	assert_string_equal(verdict_of(&shared, 0), "");
	/* Two nodes to a switch. */
	FOR_EACH (pair, &tapered.pairs)
		pair->measured.gbps = pair->ranks[0] / 2 == pair->ranks[1] / 2 ? 100 : 33;
	assert_string_equal(verdict_of(&tapered, 0), "");
}

TEST(a_pair_without_lanes_proves_no_rdma)
{
	assert_string_equal(verdict((struct step){ 4, 1, false, 1, NOBODY, fast, "", .turns = 2 }),
			    "lanes-unknown step");
	assert_string_equal(
		verdict((struct step){ 2, 1, false, 1, NOBODY, silent, "", .turns = 1 }),
		"peer-unreachable n0+n1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(all_pairs_meet_exactly_once),
		RUN(every_rank_meets_another_node),
		RUN(only_lanes_with_data_count),
		RUN(a_context_names_its_rdma_ports),
		RUN(a_second_turn_finds_any_one_bad_node),
		RUN(all_pairs_name_the_node_once),
		RUN(no_node_is_blamed_without_evidence),
		RUN(a_rank_may_show_its_own_fault),
		RUN(a_rank_that_fell_silent_explains_other_losses),
		RUN(each_port_that_fails_is_named_once),
		RUN(ports_meet_within_their_plane),
		RUN(a_card_that_took_a_lost_cards_name_keeps_its_rail),
		RUN(a_port_that_cannot_be_read_is_not_down),
		RUN(a_port_is_compared_with_those_of_its_rate),
		RUN(one_node_proves_nothing),
		RUN(a_log_that_is_cut_short_counts_as_lost),
		RUN(a_bad_pair_is_told_with_its_cables),
		RUN(a_slow_node_is_found_in_a_small_step),
		RUN(a_few_fast_pairs_make_no_node_slow),
		RUN(a_pair_without_lanes_proves_no_rdma),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
