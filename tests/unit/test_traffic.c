/* SPDX-License-Identifier: MIT */
/* The report's arithmetic. */
#include "lib/plan/traffic.h"
#include "tests/unit/unit.h"

#define MIB (UINT64_C(1) << 20)

struct readings {
	struct meters before, after;
	struct findings findings;
};

static void count(struct readings *readings, struct meter meter, uint64_t before, uint64_t after)
{
	meter.counts[SENT] = before;
	PUSH(ARENA, &readings->before, meter);
	meter.counts[SENT] = after;
	PUSH(ARENA, &readings->after, meter);
}

static const char *report(struct readings *readings, bool spans_nodes)
{
	return traffic_report(ARENA, &readings->before, &readings->after,
			      spans_nodes ? "do this" : NULL, &readings->findings);
}

static const struct meter port = { .name = "mlx5_0:1", .network = NETWORK_RDMA, .unit = 4 };
static const struct meter ipoib = {
	.name = "ib0", .network = NETWORK_IPOIB, .shares = "mlx5_0:1", .unit = 1
};
static const struct meter ethernet = { .name = "eth0", .network = NETWORK_ETHERNET, .unit = 1 };
static const struct meter soft = {
	.name = "rxe0:1", .network = NETWORK_RDMA, .shares = "eth0", .unit = 1024
};

TEST(ipoib_is_not_counted_twice)
{
	struct readings readings = { 0 };

	count(&readings, port, 100, 100 + 10 * MIB / 4);
	count(&readings, ipoib, 7, 7 + 4 * MIB);
	count(&readings, ethernet, 0, 2 * MIB);
	assert_contains(report(&readings, true),
			"RDMA mlx5_0:1 6 MiB; IPoIB 4 MiB; Ethernet 2 MiB (the whole node's");
	assert_int_equal(readings.findings.count, 0);
}

TEST(bulk_on_ethernet_is_a_warning_only_across_nodes)
{
	struct readings readings = { 0 };

	count(&readings, port, 0, 10);
	count(&readings, ethernet, 0, 8 * MIB);
	report(&readings, false);
	assert_int_equal(readings.findings.count, 0);
	report(&readings, true);
	assert_string_equal(summary(&readings.findings), "warning traffic-on-ethernet node");
}

TEST(soft_roce_takes_its_bytes_from_its_interface)
{
	struct readings rdma = { 0 }, tcp = { 0 };

	count(&rdma, soft, 0, 9000);
	count(&rdma, ethernet, 0, 8 * MIB);
	assert_contains(report(&rdma, true), "rxe0:1 about 8 MiB; IPoIB 0 B; Ethernet 0 B");
	count(&tcp, soft, 5, 5);
	count(&tcp, ethernet, 0, 8 * MIB);
	assert_contains(report(&tcp, true), "rxe0:1 0 B; IPoIB 0 B; Ethernet 8 MiB");
}

TEST(counters_that_stick_reset_wrap_or_are_absent_say_so)
{
	static const struct {
		const struct meter *meter;
		uint64_t before, after;
		const char *says;
	} cases[] = {
		{ &port, UINT32_MAX - 256, UINT32_MAX, "mlx5_0:1 at least 1 KiB" },
		{ &port, UINT32_MAX, UINT32_MAX, "mlx5_0:1 unknown" },
		{ &port, 900000, 256, "mlx5_0:1 at least 1 KiB" },
		{ &port, NO_COUNT, NO_COUNT, "mlx5_0:1 unknown" },
		{ &port, UINT64_MAX - 127, 128, "mlx5_0:1 1 KiB" },
		{ &ethernet, UINT32_MAX - 511, 512, "RDMA none; IPoIB 0 B; Ethernet about 1 KiB" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct readings readings = { 0 };

		count(&readings, *cases[i].meter, cases[i].before, cases[i].after);
		assert_contains(report(&readings, true), cases[i].says);
	}
}

TEST(ethernet_is_not_blamed_where_rdma_was_not_measured)
{
	struct readings readings = { 0 };

	count(&readings, port, NO_COUNT, NO_COUNT);
	count(&readings, ethernet, 0, 8 * MIB);
	report(&readings, true);
	assert_int_equal(readings.findings.count, 0);
}

/* An mlx5 port that has sent so many MiB, and whose other counters have stood at 5. */
static struct meter *add_rail(struct readings *readings, const char *name, uint64_t sent)
{
	struct meter meter = port;

	STORE(meter.name, name);
	for (int i = 0; i < STRAIN_COUNTERS; i++)
		meter.strain[i] = 5;
	meter.strain[STRAIN_sq_num_to] = meter.strain[STRAIN_completer_retry_err] = NO_COUNT;
	count(readings, meter, 0, sent * MIB / 4);
	return &readings->after.at[readings->after.count - 1];
}

static const char *rails(const struct readings *readings)
{
	return traffic_rails(ARENA, &readings->before, &readings->after);
}

TEST(each_rail_has_its_share_less_ipoib_and_only_a_strained_one_is_named)
{
	struct readings readings = { 0 };

	count(&readings, ipoib, 0, 10 * MIB);
	assert_null(rails(&readings));
	add_rail(&readings, "mlx5_0:1", 40);

	struct meter *last = add_rail(&readings, "mlx5_1:1", 10);
	assert_string_equal(rails(&readings), "shares: 75% on mlx5_0:1, 25% on mlx5_1:1; "
					      "errors: none; retries: none; waiting: none");
	last->strain[STRAIN_symbol_error] += 100;
	last->strain[STRAIN_port_rcv_errors] += 1;
	last->strain[STRAIN_local_ack_timeout_err] += 2;
	last->strain[STRAIN_roce_adp_retrans] += 5;
	last->strain[STRAIN_port_xmit_wait] += 9000;
	assert_contains(rails(&readings), "errors: 101 on mlx5_1:1; retries: 7 on mlx5_1:1; "
					  "waiting: 9000 ticks on mlx5_1:1");
}

TEST(a_strain_that_sticks_falls_or_is_absent_is_no_rise)
{
	static const struct {
		enum strain_counter counter;
		uint64_t before, after;
		const char *says;
	} cases[] = {
		{ STRAIN_symbol_error, 65000, UINT16_MAX, "errors: at least 535 on b:1;" },
		{ STRAIN_symbol_error, UINT16_MAX, UINT16_MAX, "errors: unknown on b:1;" },
		{ STRAIN_symbol_error, 900, 7, "errors: unknown on b:1;" },
		{ STRAIN_symbol_error, NO_COUNT, NO_COUNT, "errors: unknown on b:1;" },
		{ STRAIN_roce_adp_retrans, NO_COUNT, NO_COUNT, "retries: none;" },
		{ STRAIN_roce_adp_retrans, NO_COUNT, 7, "retries: unknown on b:1;" },
		{ STRAIN_roce_adp_retrans, 7, NO_COUNT, "retries: unknown on b:1;" },
		{ STRAIN_port_xmit_wait, UINT32_MAX, UINT32_MAX, "waiting: unknown on b:1" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct readings readings = { 0 };

		add_rail(&readings, "a:1", 0);
		add_rail(&readings, "b:1", 0)->strain[cases[i].counter] = cases[i].after;
		readings.before.at[1].strain[cases[i].counter] = cases[i].before;
		assert_contains(rails(&readings), cases[i].says);
		assert_contains(rails(&readings), "shares: none;");
	}
}

TEST(nothing_is_known_of_a_rail_that_was_not_read_again)
{
	struct readings readings = { 0 };

	add_rail(&readings, "mlx5_0:1", 1);
	readings.after.count = 0;
	assert_string_equal(rails(&readings),
			    "shares: unknown; errors: unknown; retries: unknown; waiting: unknown");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(ipoib_is_not_counted_twice),
		RUN(bulk_on_ethernet_is_a_warning_only_across_nodes),
		RUN(soft_roce_takes_its_bytes_from_its_interface),
		RUN(counters_that_stick_reset_wrap_or_are_absent_say_so),
		RUN(ethernet_is_not_blamed_where_rdma_was_not_measured),
		RUN(each_rail_has_its_share_less_ipoib_and_only_a_strained_one_is_named),
		RUN(a_strain_that_sticks_falls_or_is_absent_is_no_rise),
		RUN(nothing_is_known_of_a_rail_that_was_not_read_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
