/* SPDX-License-Identifier: MIT */
/* Verdicts that rest on history, under a clock that the test sets. */
#include "lib/health/judge.h"
#include "lib/state/records.h"
#include "tests/unit/unit.h"

enum {
	START = 1800000000
};

struct watch {
	struct config config;
	struct node node;
	struct history history;
	uint64_t *counters;
	const char *text;
};

/* Each look goes through the state file's text, as each run of the prolog does. */
static const char *look(struct watch *watch, int64_t seconds)
{
	watch->node.facts.time = START + seconds;
	candidates_mark(&watch->config, &watch->node);

	struct reading reading = { &watch->node, .was_read = true, .began = (double)seconds };
	struct history history =
		judge_reading(ARENA, &watch->config, &reading, &watch->history).history;
	watch->text = history_format(ARENA, &history, EXTENT_BOOT, 0);

	struct strings lines = text_split(ARENA, watch->text, '\n');
	lines.count--;
	assert_int_equal(history_parse(ARENA, &lines, 0, &watch->history), 0);
	return summary(&watch->history.findings);
}

static struct watch watching(const char *settings)
{
	struct watch watch = { .config = config_of(settings) };

	add_port(&watch.node, "mlx5_0");
	add_port(&watch.node, "mlx5_1");
	watch.counters = watch.node.ports.at[0].counters;
	look(&watch, 0);
	return watch;
}

static const char *look_after_flaps(struct watch *watch, uint64_t flaps, int64_t seconds)
{
	look(watch, seconds - 1);
	watch->counters[COUNTER_LINK_DOWNED] += flaps;
	return look(watch, seconds);
}

static const char flapping[] = "critical link-flapping mlx5_0:1";

TEST(three_flaps_count_within_an_hour_and_then_age_out)
{
	struct watch watch = watching("");

	assert_string_equal(look_after_flaps(&watch, 2, 600), "");
	assert_string_equal(look_after_flaps(&watch, 1, 3000), flapping);
	assert_string_equal(look(&watch, 599 + HOUR), flapping);
	assert_string_equal(look(&watch, 600 + HOUR), "");
}

TEST(five_flaps_count_within_a_day)
{
	struct watch watch = watching("");

	for (int64_t flap = 1; flap < 5; flap++)
		assert_string_equal(look_after_flaps(&watch, 1, flap * 4 * HOUR), "");
	assert_string_equal(look_after_flaps(&watch, 1, (int64_t)20 * HOUR), flapping);
	assert_string_equal(look(&watch, (int64_t)28 * HOUR), "");
}

TEST(a_rise_since_a_sample_outside_the_window_does_not_count)
{
	struct watch watch = watching("");

	watch.counters[COUNTER_LINK_DOWNED] = 4;
	assert_string_equal(look(&watch, HOUR + 1), "");
	watch.counters[COUNTER_OVERRUN] = 3;
	assert_string_equal(look(&watch, 2 * HOUR + 2), "");
	watch.counters[COUNTER_LINK_DOWNED] = 90;
	assert_string_equal(look(&watch, (int64_t)2 * DAY), "");
}

TEST(flaps_outlast_a_reset_and_a_step_of_the_clock)
{
	struct watch watch = watching("");

	assert_string_equal(look_after_flaps(&watch, 9, MINUTE), flapping);
	watch.counters[COUNTER_LINK_DOWNED] = 4;
	watch.node.facts.uptime = 1000;
	assert_string_equal(look(&watch, 120), flapping);
	assert_contains(watch.history.findings.at[0].message, "9 times");
	watch.node.facts.uptime += MINUTE;
	assert_string_equal(look(&watch, -HOUR), flapping);
	watch.node.facts.uptime += MINUTE;
	assert_string_equal(look(&watch, (int64_t)9 * DAY), flapping);
	watch.node.facts.uptime += DAY;
	assert_string_equal(look(&watch, (int64_t)10 * DAY), "");
}

TEST(wear_is_kept_for_thirty_days_in_a_list_that_stays_small)
{
	struct watch watch = watching("");
	int64_t end = (int64_t)35 * DAY, step = (int64_t)20 * MINUTE;
	uint64_t kept = 0;

	for (int64_t time = step; time <= end; time += step) {
		watch.counters[COUNTER_SYMBOL]++;
		look(&watch, time);
	}
	FOR_EACH (rise, &watch.history.ports.at[0].rises)
		kept += rise->by[COUNTER_SYMBOL];
	assert_in_range(kept, 30 * 72, 31 * 72);
	assert_in_range(watch.history.ports.at[0].rises.count, 30, 60);
}

TEST(a_counter_that_saturates_while_we_watch_warns_until_it_is_reset)
{
	struct watch watch = watching("");

	watch.counters[COUNTER_RECEIVE] = 65535;
	assert_string_equal(look(&watch, (int64_t)2 * HOUR), "warning counter-saturated mlx5_0:1");
	assert_string_equal(look(&watch, (int64_t)9 * DAY), "warning counter-saturated mlx5_0:1");
	watch.counters[COUNTER_RECEIVE] = 0;
	assert_string_equal(look(&watch, (int64_t)10 * DAY), "");
}

TEST(fifty_recoveries_a_minute_warn_and_more_are_critical)
{
	struct watch watch = watching("");

	watch.counters[COUNTER_RECOVERY] = 50;
	assert_string_equal(look(&watch, MINUTE), "warning link-errors mlx5_0:1");
	watch.counters[COUNTER_RECOVERY] += 51;
	assert_string_equal(look(&watch, (int64_t)2 * MINUTE), "critical link-errors mlx5_0:1");
}

TEST(errors_count_only_where_the_link_surely_stayed_up)
{
	struct watch watch = watching("");

	watch.counters[COUNTER_LINK_DOWNED] = watch.counters[COUNTER_INTEGRITY] = 1;
	assert_string_equal(look(&watch, 10), "");
	watch.counters[COUNTER_OVERRUN] = 1;
	assert_string_equal(look(&watch, 200), "critical link-errors mlx5_0:1");
	assert_string_equal(look(&watch, HOUR + 11), "");
	watch.counters[COUNTER_LINK_DOWNED] = NO_COUNT;
	watch.counters[COUNTER_OVERRUN] = 2;
	assert_string_equal(look(&watch, HOUR + 20), "");
}

TEST(symbol_errors_add_up_over_an_hour_in_a_file_that_stays_small)
{
	struct watch watch = watching("");

	for (int second = 10; second <= 1200; second += 10, watch.counters[COUNTER_SYMBOL]++)
		assert_string_equal(look(&watch, second), "");
	watch.counters[COUNTER_SYMBOL] = 121;
	assert_string_equal(look(&watch, 1210), "warning link-errors mlx5_0:1");
	assert_in_range(watch.history.ports.at[0].rises.count, 19, 21);
}

TEST(a_stuck_counter_is_noted_and_is_no_fault)
{
	struct watch watch = watching("");

	watch.counters[COUNTER_LINK_DOWNED] = 255;
	watch.counters[COUNTER_SYMBOL] = 65535;
	assert_string_equal(look(&watch, (int64_t)2 * DAY), "info counter-saturated mlx5_0:1");
	assert_contains(watch.history.findings.at[0].message, "link_downed, symbol_error");
}

TEST(a_port_that_left_on_purpose_is_not_missed)
{
	struct watch renamed = watching(""), excluded = watching(""), lent = watching(""),
		     lost = watching("");

	STORE(renamed.node.ports.at[1].name, "ibp2s0:1");
	assert_string_equal(look(&renamed, 1), "");
	excluded.config = config_of("ExcludeDevices=mlx5_1");
	PUSH(ARENA, &lent.node.passed_through, lent.node.ports.at[1].pci);
	excluded.node.ports.count = lent.node.ports.count = lost.node.ports.count = 1;
	assert_string_equal(look(&excluded, 1), "");
	assert_string_equal(look(&lent, 1), "");
	assert_string_equal(look(&lost, 1), "critical port-missing mlx5_1:1");
	assert_string_equal(look(&lost, 2), "critical port-missing mlx5_1:1");
	assert_contains(lost.history.findings.at[0].message, "check --forget");
}

TEST(cards_that_swap_names_keep_their_own_history)
{
	struct watch watch = watching("");
	struct port *ports = watch.node.ports.at;

	ports[0].rate = 400;
	look(&watch, 1);
	look(&watch, 1 + HOUR);
	STORE(ports[0].name, "mlx5_1:1");
	STORE(ports[1].name, "mlx5_0:1");
	assert_string_equal(look(&watch, 2 + HOUR), "");
}

TEST(devices_that_leaves_no_candidate_is_not_silent)
{
	struct watch mistyped = watching("Devices=mlx_*"), switched = watching("Devices=mlx5_0");

	assert_string_equal(look(&mistyped, 1), "warning port-missing Devices");
	switched.node.ports.at[0].link_layer = LINK_ETHERNET;
	assert_string_equal(look(&switched, 1), "critical port-missing mlx5_0");
}

TEST(what_cannot_be_read_is_no_fault)
{
	struct watch watch =
		watching("MinPorts=2 MinRate=200 MinPCIeWidth=16 PKey=0x1 Devices=mlx5_0,mlx5_1");

	watch.node.ports.at[0].state = PORT_UNKNOWN;
	watch.node.ports.at[1].rate = 0;
	watch.node.ports.at[1].opens = UNKNOWN;
	STORE(watch.node.ports.at[1].open_problem, "libibverbs cannot be loaded");
	assert_string_equal(look(&watch, 1),
			    "warning probe-failed mlx5_0:1, info verbs-unusable mlx5_1:1");
}

TEST(the_reason_names_the_port_that_failed_and_not_the_one_without_a_cable)
{
	struct watch watch = watching("");

	watch.history = (struct history){ 0 };
	watch.node.ports.at[0].state = PORT_DOWN;
	assert_string_equal(look(&watch, 1), "");
	watch.node.ports.at[1].state = PORT_DOWN;
	assert_string_equal(look(&watch, 2), "critical port-down mlx5_1:1, critical too-few-ports "
					     "node, critical port-down mlx5_0:1");
	watch.history = (struct history){ 0 };
	assert_string_equal(look(&watch, 3), "critical too-few-ports node, critical port-down "
					     "mlx5_0:1, critical port-down mlx5_1:1");
	watch.config = config_of("Ignore=too-few-ports");
	look(&watch, 4);
	assert_int_equal(findings_worst(&watch.history.findings), SEVERITY_WARNING);
}

TEST(a_bond_holds_the_address_for_its_members)
{
	struct watch watch = watching("IPoIBSubnet=10.20.0.0/24");

	assert_string_equal(look(&watch, 1), "critical ipoib-missing ib0");
	add_interface(&watch.node, "eth0", INTERFACE_ETHERNET, NO_PORT, "172.16.0.11");
	add_interface(&watch.node, "bond0", INTERFACE_IPOIB, NO_PORT, "10.20.0.11");
	STORE(add_interface(&watch.node, "ib0", INTERFACE_IPOIB, 0, NULL)->master, "bond0");
	assert_string_equal(look(&watch, 2), "");
	watch.config = config_of("IPoIBSubnet=10.20.0.0/24 EthernetInterface=eth9");
	assert_string_equal(look(&watch, 3), "critical ipoib-address bond0");
	assert_contains(watch.history.findings.at[0].message, "eth9");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(three_flaps_count_within_an_hour_and_then_age_out),
		RUN(five_flaps_count_within_a_day),
		RUN(a_rise_since_a_sample_outside_the_window_does_not_count),
		RUN(flaps_outlast_a_reset_and_a_step_of_the_clock),
		RUN(wear_is_kept_for_thirty_days_in_a_list_that_stays_small),
		RUN(a_counter_that_saturates_while_we_watch_warns_until_it_is_reset),
		RUN(fifty_recoveries_a_minute_warn_and_more_are_critical),
		RUN(errors_count_only_where_the_link_surely_stayed_up),
		RUN(symbol_errors_add_up_over_an_hour_in_a_file_that_stays_small),
		RUN(a_stuck_counter_is_noted_and_is_no_fault),
		RUN(a_port_that_left_on_purpose_is_not_missed),
		RUN(cards_that_swap_names_keep_their_own_history),
		RUN(devices_that_leaves_no_candidate_is_not_silent),
		RUN(what_cannot_be_read_is_no_fault),
		RUN(the_reason_names_the_port_that_failed_and_not_the_one_without_a_cable),
		RUN(a_bond_holds_the_address_for_its_members),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
