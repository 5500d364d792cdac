/* SPDX-License-Identifier: MIT */
/* When a node is drained and undrained, under a clock that the test sets. */
#include "lib/slurm/nodes.h"
#include "lib/state/state_records.h"
#include "tests/unit/unit.h"

enum {
	START = 1800000000
};

struct cluster {
	struct config config;
	struct node node;
	struct drains drains;
	struct slurm_node slurm;
	bool resumed;
};

static struct cluster cluster_with(const char *settings)
{
	struct cluster cluster = { .config = config_of(settings), .slurm.reason = "" };

	add_port(&cluster.node, "mlx5_0");
	add_port(&cluster.node, "mlx5_1");
	return cluster;
}

/* One health check, which finds this port down, or nothing for NULL. */
static enum drain_action check(struct cluster *cluster, const char *down, int64_t seconds)
{
	struct verdict verdict = { .conclusive = true,
				   .node = &cluster->node,
				   .history.baseline.origin = BASELINE_OWN };
	struct situation situation = { &cluster->config,
				       &verdict,
				       HEALTH_CHECK,
				       { .boot_id = "first", .time = START + seconds },
				       .slurm = &cluster->slurm,
				       .cluster = &(struct slurm_nodes){ 0 },
				       .controller_started = &(int64_t){ 0 } };
	struct strings lines = text_split(ARENA, drains_format(ARENA, &cluster->drains), '\n');
	enum drain_action taken = LEAVE;

	cluster->config.publish = false;
	cluster->slurm.comment = "";
	assert_int_equal(drains_parse(ARENA, &lines, &cluster->drains), 0);
	if (down)
		finding_add(ARENA, &verdict.findings, SEVERITY_CRITICAL, FINDING_PORT_DOWN, down,
			    "DOWN");
	for (cluster->resumed = false;;) {
		struct drain_step step = drain_step(ARENA, &cluster->drains, &situation);

		cluster->drains = step.state;
		if (step.action == LEAVE)
			return taken;
		assert_int_equal(taken, LEAVE);
		if (step.action == AMEND_HISTORY) {
			cluster->resumed = true;
			continue;
		}
		taken = step.action;
		cluster->slurm.drained = taken == DRAIN;
		cluster->slurm.reason = taken == DRAIN ? step.text : "";
	}
}

static enum drain_action fall_and_heal(struct cluster *cluster, int64_t seconds)
{
	assert_int_equal(check(cluster, "mlx5_0:1", seconds), DRAIN);
	return check(cluster, NULL, seconds + 1);
}

TEST(a_node_returns_after_undrain_after_seconds_of_good_health)
{
	struct cluster cluster = cluster_with("");

	assert_int_equal(check(&cluster, "mlx5_0:1", 0), DRAIN);
	assert_string_equal(cluster.slurm.reason,
			    "slurm-ib: port-down mlx5_0:1: DOWN [v1 shape=0]");
	assert_int_equal(check(&cluster, "mlx5_0:1", 1), LEAVE);
	assert_int_equal(check(&cluster, NULL, 1000), LEAVE);
	assert_int_equal(check(&cluster, NULL, 1299), LEAVE);
	assert_int_equal(check(&cluster, NULL, 1300), UNDRAIN);
}

TEST(never_means_never)
{
	struct cluster cluster = cluster_with("UndrainAfter=never");

	assert_int_equal(fall_and_heal(&cluster, 0), LEAVE);
	assert_int_equal(check(&cluster, NULL, DAY), LEAVE);
}

TEST(the_third_drain_within_a_day_stays_until_an_administrator_resumes)
{
	struct cluster cluster = cluster_with("UndrainAfter=0");

	assert_int_equal(fall_and_heal(&cluster, 0), UNDRAIN);
	assert_int_equal(fall_and_heal(&cluster, DAY - 20), UNDRAIN);
	assert_int_equal(fall_and_heal(&cluster, DAY + 1), UNDRAIN);
	assert_int_equal(fall_and_heal(&cluster, DAY + 10), LEAVE);
	assert_contains(cluster.slurm.reason, "third drain");
	assert_int_equal(check(&cluster, NULL, (int64_t)9 * DAY), LEAVE);

	cluster.slurm = (struct slurm_node){ .reason = "" };
	assert_int_equal(check(&cluster, NULL, DAY + 20), LEAVE);
	assert_true(cluster.resumed);
	assert_int_equal(fall_and_heal(&cluster, DAY + 30), UNDRAIN);
}

TEST(a_reboot_hides_no_dead_or_slow_port)
{
	static const char *const reasons[] = {
		"slurm-ib: port-down mlx5_1:1: DOWN",
		"slurm-ib: port-missing mlx5_7:1: gone from this node, but",
		"slurm-ib: port-missing mlx5_0:1: gone from 0000:99:00.0, but",
		"slurm-ib: hca-no-driver 0000:99:00.0: no device",
		"slurm-ib: rate-low mlx5_0:1: 200 Gb/s, but ran at 400 in this boot",
		"slurm-ib: ipoib-down ib4: no carrier",
	};

	for (size_t i = 0; i < LENGTH(reasons); i++) {
		struct cluster cluster = cluster_with("UndrainAfter=0");

		cluster.slurm = (struct slurm_node){ .drained = true, .reason = reasons[i] };
		cluster.node.ports.at[1].state = PORT_DOWN;
		assert_int_equal(check(&cluster, NULL, 0), LEAVE);
		assert_int_equal(check(&cluster, "mlx5_5:1", 1), LEAVE);

		cluster.node.ports.at[0].rate = 400;
		cluster.node.ports.at[1].state = PORT_ACTIVE;
		STORE(add_port(&cluster.node, "mlx5_7")->pci.address, "0000:99:00.0");
		add_interface(&cluster.node, "ib4", INTERFACE_IPOIB, 0, NULL);
		assert_int_equal(check(&cluster, NULL, 2), UNDRAIN);
	}
}

static enum drain_action after_reboot(struct cluster cluster, const char *reason)
{
	cluster.slurm = (struct slurm_node){ .drained = true, .reason = reason };
	return check(&cluster, NULL, 0);
}

TEST(the_remedy_that_a_reason_gives_brings_the_node_back)
{
	struct cluster cluster = cluster_with("UndrainAfter=0 Devices=mlx5_0");

	cluster.node.ports.at[1].state = PORT_DOWN;
	assert_int_equal(
		after_reboot(cluster, "slurm-ib: port-missing mlx5_9: Devices names it, but"),
		UNDRAIN);
	assert_int_equal(after_reboot(cluster, "slurm-ib: hca-no-driver 0000:02:00.0: no device"),
			 UNDRAIN);
	assert_int_equal(after_reboot(cluster, "slurm-ib: probe-timeout node: hung"), UNDRAIN);
	for (int by_name = 0; by_name < 2; by_name++)
		assert_int_equal(
			after_reboot(
				cluster_with(by_name ? "UndrainAfter=0 ExcludeDevices=mlx5_7"
						     : "UndrainAfter=0 ExcludeDevices=99:00.0"),
				"slurm-ib: port-missing mlx5_7:1: gone from 0000:99:00.0, but"),
			UNDRAIN);
	assert_int_equal(after_reboot(cluster, "slurm-ib: port-down mlx5_0:1: DOWN (third drain "
					       "within a day: resume it by hand)"),
			 LEAVE);
	assert_int_equal(after_reboot(cluster, "slurm-ib: ipoib-missing ib0: no such"), UNDRAIN);
	cluster.node.ports.at[0].opens = UNKNOWN;
	assert_int_equal(after_reboot(cluster, "slurm-ib: verbs-unusable mlx5_0:1: ACTIVE, but"),
			 LEAVE);
	cluster.node.ports.at[1].exclusion = EXCLUDED_BY_EXCLUDE_DEVICES;
	assert_int_equal(after_reboot(cluster, "slurm-ib: port-down mlx5_1:1: DOWN"), UNDRAIN);
	cluster.node.ports.count = 0;
	assert_int_equal(after_reboot(cluster, "slurm-ib: probe-timeout node: hung"), LEAVE);
}

TEST(the_reason_moves_on_once_its_subject_is_healthy)
{
	struct cluster cluster = cluster_with("");

	check(&cluster, "mlx5_0:1", 0);
	assert_int_equal(check(&cluster, "mlx5_1:1", 1), DRAIN);
	assert_contains(cluster.slurm.reason, "mlx5_1:1");
	assert_int_equal(cluster.drains.past.count, 1);
}

TEST(what_is_not_ours_is_left_as_it_is)
{
	static const struct slurm_node others[] = {
		{ .drained = true, .reason = "bad DIMM" },
		{ .drained = true, .reason = "slurm-ib: testing: do not resume" },
		{ .drained = true, .reason = "Prolog error" },
		{ .drained = true, .reason = "" },
		{ .down = true, .reason = "Not responding" },
		{ .in_fail_state = true, .reason = "fan" },
		{ .drained = true, .down = true, .reason = "slurm-ib: port-down mlx5_0:1: DOWN" },
		{ .drained = true,
		  .rebooting = true,
		  .reason = "slurm-ib: port-down mlx5_0:1: DOWN" },
	};

	for (size_t i = 0; i < LENGTH(others); i++) {
		struct cluster cluster = cluster_with("UndrainAfter=0");

		cluster.slurm = others[i];
		assert_int_equal(check(&cluster, NULL, 0), LEAVE);
		assert_int_equal(check(&cluster, "mlx5_0:1", 1), LEAVE);
	}
}

TEST(a_reason_left_on_a_node_in_service_stops_no_drain)
{
	struct cluster cluster = cluster_with("");

	cluster.slurm.reason = "bad DIMM";
	assert_int_equal(check(&cluster, "mlx5_0:1", 0), DRAIN);
	cluster.slurm = (struct slurm_node){ .rebooting = true, .reason = "new kernel" };
	assert_int_equal(check(&cluster, "mlx5_0:1", 1), LEAVE);
}

TEST(prolog_error_is_ours_only_with_a_note_made_before_it)
{
	struct cluster cluster = cluster_with("UndrainAfter=0");
	const struct slurm_node failed = { .drained = true, .reason = "Prolog error" };

	cluster.drains.failing = "slurm-ib: port-down mlx5_0:1: DOWN";
	cluster.slurm = failed;
	assert_int_equal(check(&cluster, NULL, 0), UNDRAIN);
	cluster.slurm = failed;
	assert_int_equal(check(&cluster, NULL, 1), LEAVE);
}

TEST(scontrols_output_is_read_by_the_starts_of_lines)
{
	struct slurm_node node;

	assert_int_equal(
		scontrol_parse_node(
			ARENA,
			"NodeName=n1 State=FAIL\n   State=IDLE+DRAIN+POWERED_DOWN+NEW Weight=1\n"
			"   NextState=DOWN\n   Reason=slurm-ib: x [y] z "
			"[root@2026-01-01T00:00:00]\n"
			"          Reason=second\n",
			&node),
		0);
	assert_true(node.drained && !node.down && !node.in_fail_state && !node.rebooting);
	assert_string_equal(node.reason, "slurm-ib: x [y] z");
	assert_int_equal(
		scontrol_parse_node(ARENA, "   State=DOWN*+REBOOT_ISSUED\n   Comment=a\nReason=b\n",
				    &node),
		0);
	assert_true(node.down && node.rebooting && !node.drained);
	assert_string_equal(node.reason, "");
	assert_int_equal(scontrol_parse_node(ARENA, "Node n1 not found\n", &node), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_node_returns_after_undrain_after_seconds_of_good_health),
		RUN(never_means_never),
		RUN(the_third_drain_within_a_day_stays_until_an_administrator_resumes),
		RUN(a_reboot_hides_no_dead_or_slow_port),
		RUN(the_remedy_that_a_reason_gives_brings_the_node_back),
		RUN(the_reason_moves_on_once_its_subject_is_healthy),
		RUN(what_is_not_ours_is_left_as_it_is),
		RUN(a_reason_left_on_a_node_in_service_stops_no_drain),
		RUN(prolog_error_is_ours_only_with_a_note_made_before_it),
		RUN(scontrols_output_is_read_by_the_starts_of_lines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
