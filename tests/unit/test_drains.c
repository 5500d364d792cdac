/* SPDX-License-Identifier: MIT */
/* When a node is drained and undrained, under a clock that the test sets. */
#include "lib/health/drain.h"
#include "lib/slurm/nodes.h"
#include "lib/state/records.h"
#include "tests/unit/unit.h"

enum {
	START = 1800000000
};

struct cluster {
	struct config config;
	struct node node;
	struct history history;
	struct standing standing;
	struct slurm_node slurm;
	bool resumed;
};

static struct cluster new_cluster(const char *settings)
{
	struct cluster cluster = { .config = config_of(settings), .slurm.reason = "" };

	add_port(&cluster.node, "mlx5_0");
	add_port(&cluster.node, "mlx5_1");
	return cluster;
}

/* One health check, which finds this port down, or nothing more for NULL. */
static enum drain_action check(struct cluster *cluster, const char *down, int64_t seconds)
{
	struct port *port = (struct port *)node_port(&cluster->node, down);
	struct reading reading = { &cluster->node, .was_read = true };
	struct slurm_view view = { YES, YES, YES, .node = cluster->slurm };
	struct situation situation = { &cluster->config,    HEALTH_CHECK,    &reading, &view,
				       .is_writable = true, .can_save = true };

	view.node.comment = "";
	cluster->node.facts.time = START + seconds;
	candidates_mark(&cluster->config, &cluster->node);
	if (port)
		port->state = PORT_DOWN;

	struct decision decision =
		drain_decide(ARENA, &situation, &cluster->history, &cluster->standing);
	if (port)
		port->state = PORT_ACTIVE;
	if (decision.action != LEAVE) {
		drain_note_action(ARENA, &situation, &decision, &decision.verdict.history,
				  &decision.standing);
		cluster->slurm.drained = decision.action != UNDRAIN;
		cluster->slurm.reason = cluster->slurm.drained ? decision.reason : "";
	}
	cluster->resumed = decision.was_resumed;

	struct strings lines = text_split(
		ARENA,
		text_format(ARENA, "%s%s",
			    history_format(ARENA, &decision.verdict.history, EXTENT_BOOT, 0),
			    standing_format(ARENA, &decision.standing)),
		'\n');
	assert_int_equal(history_parse(ARENA, &lines, 0, &cluster->history), 0);
	assert_int_equal(standing_parse(ARENA, &lines, &cluster->standing), 0);
	return decision.action;
}

/* It has been seen whole. */
static struct cluster cluster_with(const char *settings)
{
	struct cluster cluster = new_cluster(settings);

	assert_int_equal(check(&cluster, NULL, 0), LEAVE);
	return cluster;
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
	assert_non_null(text_after(cluster.slurm.reason, "slurm-ib: port-down mlx5_0:1: DOWN"));
	assert_int_equal(check(&cluster, "mlx5_0:1", 1), LEAVE);
	assert_int_equal(check(&cluster, NULL, 1000), LEAVE);
	assert_int_equal(check(&cluster, NULL, 1299), LEAVE);
	assert_int_equal(check(&cluster, NULL, 1300), UNDRAIN);
}

TEST(a_node_that_was_cut_off_does_not_return_on_one_lost_query)
{
	struct cluster cluster = cluster_with("UndrainAfter=0");
	struct cable *cable = &cluster.node.ports.at[0].cable;

	cluster.node.ports.at[1].cable.due_at = START + DAY;
	*cable = (struct cable){
		.uplink = 40, .cut_off = true, .silent_since = START, .manager_asked = START
	};
	assert_int_equal(check(&cluster, NULL, 1), DRAIN);
	*cable = (struct cable){ .obstacle = OBSTACLE_UNANSWERED,
				 .misses = 1,
				 .due_at = START + DAY };
	assert_int_equal(check(&cluster, NULL, 2), LEAVE);
	cable->misses = 2;
	assert_int_equal(check(&cluster, NULL, 3), UNDRAIN);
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

#define WAS_ACTIVE "but was ACTIVE in this boot"
#define PORT_DOWN_AT(port) "slurm-ib: port-down " port ": DOWN (Polling), " WAS_ACTIVE
#define NO_DEVICE ": this InfiniBand card has no RDMA device"
#define HUNG "slurm-ib: probe-timeout node: the hardware did not answer within 6 s, twice running"

TEST(a_reboot_hides_no_dead_or_slow_port)
{
	static const char *const reasons[] = {
		PORT_DOWN_AT("mlx5_1:1"),
		PORT_DOWN_AT("mlx5_0:1") " (also lost: mlx5_1:1)",
		"slurm-ib: port-missing mlx5_7:1: gone from this node, " WAS_ACTIVE,
		"slurm-ib: port-missing mlx5_0:1: gone from 0000:99:00.0, " WAS_ACTIVE,
		"slurm-ib: hca-no-driver 0000:99:00.0" NO_DEVICE,
		"slurm-ib: rate-low mlx5_0:1: 200 Gb/s, but ran at 400 in this boot",
	};

	for (size_t i = 0; i < LENGTH(reasons); i++) {
		struct cluster cluster = new_cluster("UndrainAfter=0");

		cluster.slurm = (struct slurm_node){ .drained = true, .reason = reasons[i] };
		cluster.node.ports.at[1].state = PORT_DOWN;
		assert_int_not_equal(check(&cluster, NULL, 0), UNDRAIN);
		assert_int_equal(check(&cluster, NULL, 1), LEAVE);

		cluster.node.ports.at[0].rate = 400;
		cluster.node.ports.at[1].state = PORT_ACTIVE;
		STORE(add_port(&cluster.node, "mlx5_7")->pci.address, "0000:99:00.0");
		assert_int_equal(check(&cluster, NULL, 2), UNDRAIN);
	}
}

static enum drain_action after_reboot(struct cluster cluster, const char *reason)
{
	cluster.history = (struct history){ 0 };
	cluster.standing = (struct standing){ 0 };
	cluster.slurm = (struct slurm_node){ .drained = true, .reason = reason };
	return check(&cluster, NULL, 0);
}

TEST(the_remedy_that_a_reason_gives_brings_the_node_back)
{
	struct cluster cluster = cluster_with("UndrainAfter=0 Devices=mlx5_0");
	const char *gone = "slurm-ib: port-missing mlx5_7:1: gone from 0000:99:00.0, " WAS_ACTIVE;

	cluster.node.ports.at[1].state = PORT_DOWN;
	assert_int_equal(
		after_reboot(
			cluster,
			"slurm-ib: port-missing mlx5_9: Devices names it, but no such port exists"),
		UNDRAIN);
	assert_int_equal(after_reboot(cluster, "slurm-ib: hca-no-driver 0000:02:00.0" NO_DEVICE),
			 UNDRAIN);
	assert_int_equal(after_reboot(cluster, HUNG), UNDRAIN);
	assert_int_equal(after_reboot(cluster_with("UndrainAfter=0 ExcludeDevices=mlx5_7"), gone),
			 UNDRAIN);
	assert_int_equal(after_reboot(cluster_with("UndrainAfter=0 ExcludeDevices=99:00.0"), gone),
			 UNDRAIN);
	assert_int_equal(
		after_reboot(
			cluster,
			PORT_DOWN_AT("mlx5_0:1") " (third drain within a day: resume it by hand)"),
		LEAVE);
	assert_int_equal(
		after_reboot(cluster, "slurm-ib: ipoib-missing ib0: no such IPoIB interface"),
		UNDRAIN);
	assert_int_equal(after_reboot(cluster, PORT_DOWN_AT("mlx5_1:1")), UNDRAIN);
	cluster.node.ports.at[0].opens = UNKNOWN;
	assert_int_equal(after_reboot(cluster, "slurm-ib: verbs-unusable mlx5_0:1: ACTIVE, but it "
					       "has no uverbs node: run modprobe ib_uverbs"),
			 LEAVE);
	cluster = cluster_with("UndrainAfter=0");
	cluster.node.ports.count = 0;
	assert_int_equal(after_reboot(cluster, HUNG), LEAVE);
}

TEST(a_reason_that_somebody_has_retyped_is_theirs)
{
	struct cluster cluster = cluster_with("UndrainAfter=0");

	check(&cluster, "mlx5_0:1", 0);

	const char *ours = cluster.slurm.reason, *tag = strstr(ours, " [v1");
	int words = (int)(tag - ours);
	const char *retyped[] = { text_format(ARENA, "%.*s, ticket 42%s", words, ours, tag),
				  text_format(ARENA, "%.*s%s", words - 10, ours, tag),
				  text_format(ARENA, "%.*s", words, ours),
				  PORT_DOWN_AT("mlx5_0:1") "; INC0042",
				  "slurm-ib: too-few-ports node: 1 of 2 InfiniBand ports are "
				  "ACTIVE, expected 2, ticket 42" };
	assert_int_equal(after_reboot(cluster, ours), UNDRAIN);
	for (size_t i = 0; i < LENGTH(retyped); i++)
		assert_int_equal(after_reboot(cluster, retyped[i]), LEAVE);
}

TEST(the_id_port_and_cable_stand_in_what_slurmdbd_keeps)
{
	struct cluster cluster = new_cluster("");
	struct port *port = cluster.node.ports.at;

	STORE(port->name, "a_device_with_a_name_that_goes_on_and_on_and_on_and_on:1");
	port->cable = (struct cable){
		7, 17,
		.switch_name = "a-leaf-switch-in-the-third-row-of-the-second-hall-on-the-left"
	};
	check(&cluster, NULL, 0);
	check(&cluster, port->name, 1);

	const char *kept = text_slice(ARENA, cluster.slurm.reason, 255);
	assert_contains(kept,
			"port-down a_device_with_a_name_that_goes_on_and_on_and_on_and_on:1: DOWN");
	assert_contains(kept, "hall-on-the-left port 17");
}

TEST(the_reason_moves_on_once_its_subject_is_healthy)
{
	struct cluster cluster = cluster_with("");

	check(&cluster, "mlx5_0:1", 0);
	assert_int_equal(check(&cluster, "mlx5_1:1", 1), DRAIN);
	assert_contains(cluster.slurm.reason, "mlx5_1:1");
	assert_int_equal(cluster.history.drains.count, 2);
	assert_true(cluster.history.drains.at[1].is_further);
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
		{ .drained = true, .down = true, .reason = PORT_DOWN_AT("mlx5_0:1") },
		{ .drained = true, .rebooting = true, .reason = PORT_DOWN_AT("mlx5_0:1") },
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

	cluster.standing.failing = PORT_DOWN_AT("mlx5_0:1");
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
		RUN(a_node_that_was_cut_off_does_not_return_on_one_lost_query),
		RUN(never_means_never),
		RUN(the_third_drain_within_a_day_stays_until_an_administrator_resumes),
		RUN(a_reboot_hides_no_dead_or_slow_port),
		RUN(the_remedy_that_a_reason_gives_brings_the_node_back),
		RUN(a_reason_that_somebody_has_retyped_is_theirs),
		RUN(the_id_port_and_cable_stand_in_what_slurmdbd_keeps),
		RUN(the_reason_moves_on_once_its_subject_is_healthy),
		RUN(what_is_not_ours_is_left_as_it_is),
		RUN(a_reason_left_on_a_node_in_service_stops_no_drain),
		RUN(prolog_error_is_ours_only_with_a_note_made_before_it),
		RUN(scontrols_output_is_read_by_the_starts_of_lines),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
