/* SPDX-License-Identifier: MIT */
/* sweep's rounds, verdict and grid, on simulated fabrics. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/sweep/report.h"
#include "lib/base/hosts.h"
#include "tests/unit/unit.h"

enum {
	NODES_A_LEAF = 32,
	LINE_RATE = 400
};

enum flaw {
	SOUND,
	SLOW_IN, /* it receives at a quarter of its rate */
	SLOW_OUT,
	DEAD,
	DAMAGING,
	ABSENT,
	GOES_DOWN,
	NODE_DIES, /* in its first meeting */
	STALLS_ONCE,
	A_LITTLE_SLOW,
	COUNTS_SYMBOLS,
	COUNTS_OVERRUNS,
};

struct planted {
	int node, rail;
	enum flaw flaw;
};

struct fabric {
	int nodes, rails;
	struct planted faults[64];
	double taper; /* the share of its rate that a pair gets between leaves; 0: all */
	double min_gbps;
	bool rails_apart;
	bool is_scattered; /* the nodes of a leaf have no neighbouring names */
	bool cables_unknown;
	int cut_off_leaf; /* counted from 1 */
	unsigned seed;
};

static enum flaw flaw_of(const struct fabric *fabric, int node, int rail)
{
	for (const struct planted *fault = fabric->faults; fault->flaw; fault++)
		if (fault->node == node && (fault->rail == rail || fault->flaw == NODE_DIES))
			return fault->flaw;
	return SOUND;
}

static int leaf_of(const struct fabric *fabric, int node)
{
	return fabric->is_scattered ? node % (fabric->nodes / NODES_A_LEAF) : node / NODES_A_LEAF;
}

/* The rail to which it is cabled, whatever sweep has taken it for. */
static int cabled_rail(const struct link *link)
{
	return (int)strtol(link->port.name + strlen("mlx5_"), NULL, 10);
}

static void tell(struct sweep *sweep, struct host *host, struct answer_line answer)
{
	answer.node = host->name;

	char *line = (char *)wire_answer(ARENA, &answer);
	*strchr(line, '\n') = '\0';
	assert_true(wire_read_answer(ARENA, line, &answer));
	sweep_note(sweep, host, &answer);
}

static struct answer_line send_from(struct fabric *fabric, const struct link *from,
				    const struct link *to)
{
	int a = from->host->rank, b = to->host->rank;
	enum flaw own = flaw_of(fabric, a, cabled_rail(from)),
		  other = flaw_of(fabric, b, cabled_rail(to));
	bool crosses_spine = leaf_of(fabric, a) != leaf_of(fabric, b);
	struct answer_line answer = { ANSWER_MET, .gbps = LINE_RATE, .latency_us = 2 };

	if (crosses_spine && fabric->taper > 0)
		answer.gbps *= fabric->taper;
	if (own == SLOW_OUT || other == SLOW_IN ||
	    (own == STALLS_ONCE && from->meetings.count == 1))
		answer.gbps = MIN(answer.gbps, LINE_RATE / 4.0);
	if (own == A_LITTLE_SLOW)
		answer.gbps *= 0.4;
	answer.gbps *= 0.9 + 0.2 * rand_r(&fabric->seed) / RAND_MAX;
	answer.rises[COUNTER_SYMBOL] = own == COUNTS_SYMBOLS ? 500 : 1;
	answer.rises[COUNTER_OVERRUN] = own == COUNTS_OVERRUNS;
	answer.is_down = own == GOES_DOWN;
	if (other == DAMAGING)
		answer.outcome = DAMAGED;
	if (own == DEAD || own == GOES_DOWN || own == NODE_DIES ||
	    (fabric->rails_apart && cabled_rail(from) != cabled_rail(to)) ||
	    (crosses_spine && leaf_of(fabric, a) == fabric->cut_off_leaf - 1))
		answer.outcome = SILENT;
	from->host->is_lost = own == NODE_DIES;
	return answer;
}

static struct sweep *simulate(struct fabric fabric)
{
	struct sweep *sweep = arena_alloc(ARENA, 1, sizeof(*sweep));
	int rounds_on[16] = { 0 };
	struct meetings round;

	*sweep = (struct sweep){ .arena = ARENA, .min_gbps = fabric.min_gbps };
	for (int node = 0; node < fabric.nodes; node++)
		PUSH(ARENA, &sweep->hosts,
		     ((struct host){ text_format(ARENA, "n%d", node), .rank = node }));
	FOR_EACH (host, &sweep->hosts)
		for (int rail = 0; rail < fabric.rails; rail++)
			if (flaw_of(&fabric, host->rank, rail) != ABSENT)
				tell(sweep, host,
				     (struct answer_line){
					     ANSWER_PORT,
					     .port = text_format(ARENA, "mlx5_%d:1/fe80//400",
								 rail),
					     .cable =
						     fabric.cables_unknown
							     ? NULL
							     : text_format(
								       ARENA, "leaf%d-%d port %d",
								       rail,
								       leaf_of(&fabric, host->rank),
								       host->rank) });
	sweep_lay_rails(sweep);
	while ((round = sweep_next_round(sweep)).count) {
		assert_in_range(++rounds_on[round.at[0]->ends[0]->rail], 1, 4);
		FOR_EACH (meeting, &round) {
			struct link *const *ends = (*meeting)->ends;

			assert_ptr_not_equal(ends[0]->host, ends[1]->host);
			for (int end = 0; end < 2; end++) {
				struct answer_line answer =
					send_from(&fabric, ends[end], ends[!end]);

				assert_ptr_equal(ends[end]->host->playing, ends[end]);
				answer.round = sweep->rounds;
				tell(sweep, ends[end]->host, answer);
			}
		}
	}
	sweep_judge(sweep);
	return sweep;
}

#define SWEEP(...) simulate((struct fabric){ .nodes = __VA_ARGS__ })

/* "n1 no-traffic mlx5_0:1, ...", from the drain reasons. */
static const char *drains(const struct sweep *sweep)
{
	struct text text = { 0 };

	FOR_EACH (host, &sweep->hosts) {
		if (!host->drain_reason)
			continue;

		const char *words = text_after(host->drain_reason, "slurm-ib sweep: ");
		text_add_item(ARENA, &text, ", ",
			      text_format(ARENA, "%s %.*s", host->name,
					  (int)(strstr(words, ": ") - words), words));
	}
	return text_string(&text);
}

static const struct finding *finding_of(const struct sweep *sweep, const char *node)
{
	FOR_EACH (finding, &sweep->findings)
		if (hosts_match(finding->subject, node))
			return finding;
	fail_msg("%s has no finding", node);
	abort();
}

static void assert_fits_a_screen(const struct sweep *sweep)
{
	struct table grid = sweep_grid(sweep);
	size_t width = 2 * (grid.columns - 1);

	for (size_t column = 0; column < grid.columns; column++) {
		size_t widest = 0;

		for (size_t i = column; i < grid.count; i += grid.columns)
			widest = MAX(widest, strlen(grid.at[i].text));
		width += widest;
	}
	assert_in_range(width, 1, 80);
	assert_in_range(grid.count, 2 * grid.columns, 22 * grid.columns);
}

TEST(ten_faults_among_a_thousand_nodes_are_found_and_nothing_else)
{
	static const enum flaw flaws[] = { SLOW_IN, SLOW_IN, SLOW_IN, SLOW_OUT, SLOW_OUT,
					   DEAD,    DEAD,    DEAD,    DEAD,	NODE_DIES };

	for (unsigned seed = 1; seed <= 12; seed++) {
		struct fabric fabric = { 1000,
					 8,
					 .taper = 1.0 / (2 + seed % 3),
					 .seed = seed,
					 .rails_apart = seed % 2,
					 .is_scattered = seed % 4 == 0,
					 .cables_unknown = seed < 4 };

		/* One in each hundred. Under the last seeds they are neighbours, on one rail. */
		for (int i = 0; i < 10; i++)
			fabric.faults[i] = (struct planted){
				seed > 9 ? 27 + i : 100 * i + rand_r(&fabric.seed) % 100,
				seed > 9 ? 3 : rand_r(&fabric.seed) % 8, flaws[i]
			};

		const struct sweep *sweep = simulate(fabric);
		size_t failed = 0;

		for (const struct planted *fault = fabric.faults; fault->flaw; fault++) {
			const struct host *host = &sweep->hosts.at[fault->node];
			enum finding_id id = fault->flaw == NODE_DIES ? FINDING_RANK_LOST
					     : fault->flaw == DEAD    ? FINDING_NO_TRAFFIC
								      : FINDING_PORT_SLOW;
			const struct finding *found = finding_of(sweep, host->name);

			assert_int_equal(found->id, id);
			if (fault->flaw == NODE_DIES)
				continue;
			assert_contains(found->message,
					text_format(ARENA, "mlx5_%d:1 ", fault->rail));
			assert_contains(host->drain_reason,
					fabric.cables_unknown ? "mlx5_"
							      : host->on_rail[fault->rail]->cable);
		}
		FOR_EACH (host, &sweep->hosts)
			failed += host->severity || host->drain_reason;
		assert_int_equal(failed, 10);
		assert_in_range(sweep->findings.count, 1, 10 + fabric.rails_apart);
		assert_fits_a_screen(sweep);
		arena_free(ARENA);
	}
}

TEST(one_bad_port_is_found_wherever_it_is)
{
	static const struct {
		enum flaw flaw;
		const char *id;
	} cases[] = { { SLOW_IN, "port-slow" },
		      { SLOW_OUT, "port-slow" },
		      { DEAD, "no-traffic" },
		      { DAMAGING, "data-damaged" },
		      { GOES_DOWN, "port-down" } };

	for (int nodes = 2; nodes <= 9; nodes++)
		for (int rails = nodes == 2 ? 2 : 1; rails <= 3; rails++)
			for (int bad = 0; bad < nodes * rails * (int)LENGTH(cases); bad++) {
				int node = bad % nodes, rail = bad / nodes % rails,
				    which = bad / nodes / rails;
				const struct sweep *sweep =
					SWEEP(nodes, rails, { { node, rail, cases[which].flaw } });

				assert_string_equal(drains(sweep),
						    text_format(ARENA, "n%d %s mlx5_%d:1", node,
								cases[which].id, rail));
				assert_int_equal(sweep->findings.count, 1);
			}
}

TEST(a_sound_fabric_passes_and_a_stall_blames_nobody)
{
	for (int nodes = 2; nodes <= 70; nodes++) {
		const struct sweep *sweep =
			SWEEP(nodes, 2, { { nodes - 1, 1, STALLS_ONCE } }, .taper = 0.25);

		assert_string_equal(drains(sweep), "");
		/* A node that is alone on its leaf has only the taper's share, and is in doubt. */
		if (nodes % NODES_A_LEAF == 1)
			continue;
		assert_string_equal(summary(&sweep->findings), "");
		assert_string_equal(sweep_good_nodes(sweep),
				    text_format(ARENA, "n[0-%d]", nodes - 1));
	}
}

TEST(rails_that_are_not_joined_blame_no_port)
{
	for (int nodes = 2; nodes <= 6; nodes++) {
		const struct sweep *sweep = SWEEP(nodes, 4, .rails_apart = true);

		assert_string_equal(summary(&sweep->findings), "info rails-not-joined fabric");
		assert_contains(sweep->findings.at->message, "--ib-devices=all");
		assert_string_equal(sweep_good_nodes(sweep),
				    text_format(ARENA, "n[0-%d]", nodes - 1));
	}
}

static void assert_unclear(const struct sweep *sweep, const char *findings, const char *good)
{
	assert_string_equal(summary(&sweep->findings), findings);
	assert_string_equal(drains(sweep), "");
	assert_string_equal(sweep_good_nodes(sweep), good);
}

TEST(a_fault_that_is_in_doubt_drains_none_and_passes_none)
{
	assert_unclear(SWEEP(2, 1, { { 0, 0, DEAD } }), "critical peer-unreachable n[0-1]", "");
	assert_unclear(SWEEP(2, 2, { { 0, 1, DEAD } }, .rails_apart = true),
		       "critical peer-unreachable n[0-1]", "");
	assert_unclear(SWEEP(2, 2, { { 0, 1, DEAD }, { 1, 1, DEAD } }),
		       "critical peer-unreachable n[0-1]", "");
	assert_unclear(SWEEP(4, 1, { { 3, 0, A_LITTLE_SLOW } }), "warning port-slow n3", "n[0-2]");
	assert_unclear(SWEEP(8, 1, .min_gbps = 500), "critical bandwidth-low n[0-7]", "");
	assert_unclear(SWEEP(128, 1, .cut_off_leaf = 1), "critical peer-unreachable n[0-31,64-95]",
		       "n[32-63,96-127]");
}

TEST(a_dead_node_costs_the_others_nothing)
{
	assert_unclear(SWEEP(3, 2, { { 1, 0, NODE_DIES } }), "critical rank-lost n1", "n[0,2]");
	assert_unclear(SWEEP(6, 2, { { 0, 0, NODE_DIES } }), "critical rank-lost n0", "n[1-5]");
	assert_unclear(SWEEP(2, 1, { { 0, 0, NODE_DIES } }),
		       "critical rank-lost n0, warning not-swept n1", "");
}

TEST(a_missing_port_does_not_shift_the_other_rails)
{
	assert_unclear(
		SWEEP(6, 4, { { 0, 0, ABSENT }, { 3, 1, ABSENT } }, .rails_apart = true),
		"warning ports-differ n0, warning ports-differ n3, info rails-not-joined fabric",
		"n[1-2,4-5]");
	assert_unclear(SWEEP(2, 2, { { 0, 0, ABSENT } }), "warning ports-differ n0", "n1");
}

TEST(errors_under_the_load_count_as_in_a_health_check)
{
	const struct sweep *sweep =
		SWEEP(4, 2, { { 1, 0, COUNTS_SYMBOLS }, { 2, 1, COUNTS_OVERRUNS } });

	assert_string_equal(summary(&sweep->findings),
			    "warning link-errors n1, critical link-errors n2");
	assert_contains(sweep->findings.at->message, "symbol_error +500");
	assert_string_equal(drains(sweep), "n2 link-errors mlx5_1:1");
	assert_string_equal(sweep_good_nodes(sweep), "n[0,3]");
}

TEST(many_different_faults_still_fit_a_screen)
{
	struct fabric fabric = { .nodes = 200, .rails = 8 };

	for (int i = 0; i < 32; i++)
		fabric.faults[i] = (struct planted){ 5 * i, i % 8, (enum flaw)(SLOW_OUT + i / 8) };
	assert_fits_a_screen(simulate(fabric));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(ten_faults_among_a_thousand_nodes_are_found_and_nothing_else),
		RUN(one_bad_port_is_found_wherever_it_is),
		RUN(a_sound_fabric_passes_and_a_stall_blames_nobody),
		RUN(rails_that_are_not_joined_blame_no_port),
		RUN(a_fault_that_is_in_doubt_drains_none_and_passes_none),
		RUN(a_dead_node_costs_the_others_nothing),
		RUN(a_missing_port_does_not_shift_the_other_rails),
		RUN(errors_under_the_load_count_as_in_a_health_check),
		RUN(many_different_faults_still_fit_a_screen),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
