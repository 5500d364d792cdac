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

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(ipoib_is_not_counted_twice),
		RUN(bulk_on_ethernet_is_a_warning_only_across_nodes),
		RUN(soft_roce_takes_its_bytes_from_its_interface),
		RUN(counters_that_stick_reset_wrap_or_are_absent_say_so),
		RUN(ethernet_is_not_blamed_where_rdma_was_not_measured),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
