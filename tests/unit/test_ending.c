/* SPDX-License-Identifier: MIT */
/* The warnings that a step gets at its end. */
#include "lib/plan/ending.h"
#include "tests/unit/planning.h"

#define MIB (UINT64_C(1) << 20)

struct scene {
	const char *options;
	bool batch;
	struct ending ending;
	struct link_events link;
	uint64_t rdma, sent, received;
};

static const char *told(struct scene scene)
{
	struct config config = config_of("");
	struct node node = worker();
	struct step step = { .config = &config,
			     .node = &node,
			     .options = options_of(scene.options ? scene.options : ""),
			     .batch = scene.batch };
	struct observation seen = { .tcp = { scene.sent, scene.received } };
	struct meter meter = { .name = "mlx5_0:1", .network = NETWORK_RDMA, .unit = 1 };

	plan_step(ARENA, &step);
	PUSH(ARENA, &scene.ending.ports, &node.ports.at[0]);
	PUSH(ARENA, &seen.links, scene.link);
	PUSH(ARENA, &seen.before, meter);
	meter.counts[SENT] = scene.rdma;
	PUSH(ARENA, &seen.after, meter);

	struct findings findings = plan_ending(ARENA, &step, &scene.ending, &seen);
	assert_in_range(findings.count, 0, 1);
	return findings.count
		       ? text_format(ARENA, "%s: %s", summary(&findings), findings.at[0].message)
		       : "";
}

#define TOLD(...) told((struct scene){ __VA_ARGS__ })

TEST(tcp_must_be_bulk_either_way_and_far_more_than_rdma)
{
	assert_contains(TOLD(.sent = 65 * MIB, .received = 65 * MIB, .rdma = 32 * MIB),
			"warning traffic-on-ethernet");
	assert_string_equal(TOLD(.sent = 65 * MIB, .received = 65 * MIB, .rdma = 33 * MIB), "");
	assert_string_equal(TOLD(.sent = 64 * MIB, .received = 64 * MIB), "");
	assert_contains(TOLD(.received = 65 * MIB), "traffic-on-ethernet");
	assert_contains(TOLD(.sent = 65 * MIB), "traffic-on-ethernet");
	assert_string_equal(TOLD(.sent = 65 * MIB, .received = 65 * MIB, .rdma = NO_COUNT), "");
	assert_string_equal(TOLD("stacks=ipoib", .sent = 65 * MIB, .received = 65 * MIB), "");
}

TEST(the_advice_fits_the_step)
{
	const char *required = TOLD("require", .sent = 65 * MIB, .received = 65 * MIB);

	assert_contains(required, "critical traffic-on-ethernet");
	assert_null(strstr(required, "--ib-devices"));
	assert_contains(required, "--ib-stacks=ipoib");
	assert_null(strstr(TOLD("require stacks=ipoib", .sent = 65 * MIB), "--ib-"));
	assert_null(strstr(TOLD("devices=auto", .sent = 65 * MIB), "--ib-devices"));
	assert_contains(TOLD(.batch = true, .sent = 65 * MIB, .received = 65 * MIB),
			"give the job --ib-devices=auto");
}

TEST(only_this_nodes_own_link_or_card_puts_the_fault_here)
{
	struct link_events retries = { "mlx5_0:1", PORT_ACTIVE, .ran_out_of_retries = true };

	assert_contains(TOLD(.link = retries, .ending.failed = true), "probably at a peer");
	assert_string_equal(TOLD(.link = retries), "");
	retries.went_down = true;
	assert_contains(TOLD(.link = retries, .ending.failed = true), "the fault is on this node");
	assert_contains(TOLD(.link = { "mlx5_0:1", PORT_INIT }), "is still INIT");
	assert_contains(TOLD(.link = { "mlx5_0:1", .is_gone = true }), "disappeared");
	assert_contains(TOLD(.link = { "mlx5_0:1", .card_fault = "Fatal error" }), "(Fatal error)");
	assert_string_equal(TOLD(.link = { "mlx5_0:1", PORT_UNKNOWN }), "");
	assert_string_equal(TOLD(.link = { "mlx5_1:1", PORT_DOWN }), "");
}

TEST(a_step_that_fails_by_itself_is_told_nothing)
{
	assert_string_equal(TOLD("devices=auto", .ending.failed = true), "");
}

TEST(the_last_node_is_found_in_every_part_of_a_job)
{
	struct config config = config_of("");
	char **one = environment_of("SLURM_JOB_NODELIST=gpu07 SLURM_STEP_NODELIST=gpu07");
	char **first =
		environment_of("SLURM_JOB_NODELIST_HET_GROUP_10=a[1-2] "
			       "SLURM_JOB_NODELIST_HET_GROUP_9=gpu07 SLURM_JOB_NODELIST=gpu07");
	char **last =
		environment_of("SLURM_JOB_NODELIST=a,gpu[01-03,07] SLURM_STEP_NODELIST=gpu[07-08]");

	assert_false(job_has_other_nodes(&config, one));
	assert_true(job_has_other_nodes(&config, first) && job_has_other_nodes(&config, last));
	assert_false(job_ends_here(ARENA, &config, first));
	assert_true(job_ends_here(ARENA, &config, last));
	assert_true(job_step_ends_here(ARENA, &config, one));
	assert_false(job_step_ends_here(ARENA, &config, last));
	assert_false(job_ends_here(ARENA, &config, environment_of("SLURM_JOB_NODELIST=gpu[07")));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(tcp_must_be_bulk_either_way_and_far_more_than_rdma),
		RUN(the_advice_fits_the_step),
		RUN(only_this_nodes_own_link_or_card_puts_the_fault_here),
		RUN(a_step_that_fails_by_itself_is_told_nothing),
		RUN(the_last_node_is_found_in_every_part_of_a_job),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
