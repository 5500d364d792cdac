/* SPDX-License-Identifier: MIT */
/* Text, numbers and the arena. */
#include "lib/health/metrics.h"
#include "lib/model/ipoib.h"
#include "tests/unit/unit.h"

TEST(only_printable_utf8_passes)
{
	assert_string_equal(text_printable(ARENA, "a\n\033[0m\x7f"), "a\\x0a\\x1b[0m\\x7f");
	assert_string_equal(text_printable(ARENA, "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80"),
			    "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80");
	assert_string_equal(text_printable(ARENA, "\xc0\xaf\xed\xa0\x80\xc2\x9b\xe2\x82"),
			    "\\xc0\\xaf\\xed\\xa0\\x80\\xc2\\x9b\\xe2\\x82");
}

TEST(names_sort_by_their_numbers)
{
	assert_true(text_compare_naturally("mlx5_2", "mlx5_10") < 0);
	assert_true(text_compare_naturally("ib0", "ib0.8001") < 0);
}

TEST(lists_of_numbers_go_there_and_back)
{
	static const char *const bad[] = {
		"1,", "3-1", "-1", "1-", "a", "0-65536", "0-60000,0-60000", "1 2"
	};
	struct numbers list;

	assert_int_equal(numbers_parse(ARENA, "0-3,8,10-11", &list), 0);
	assert_int_equal(list.count, 7);
	assert_string_equal(numbers_format(ARENA, &list), "0-3,8,10-11");
	for (size_t i = 0; i < LENGTH(bad); i++)
		assert_int_equal(numbers_parse(ARENA, bad[i], &list), -1);
}

TEST(sizes_go_there_and_back)
{
	static const char *const sizes[][2] = { { "512", "512 B" },
						{ "64kb", "64 KiB" },
						{ "1.5G", "1.5 GiB" },
						{ "2TiB", "2 TiB" },
						{ "Unlimited", "unlimited" } };
	uint64_t bytes;

	for (size_t i = 0; i < LENGTH(sizes); i++) {
		assert_int_equal(number_parse_size(sizes[i][0], &bytes), 0);
		assert_string_equal(number_format_size(ARENA, bytes), sizes[i][1]);
	}
	assert_int_equal(number_parse_size("99999999999T", &bytes), -1);
}

static int ask_too_much(struct arena *arena, void *reached)
{
	arena_alloc(arena, SIZE_MAX / 2, 4);
	*(bool *)reached = true;
	return 0;
}

TEST(running_out_of_memory_unwinds)
{
	bool reached = false;

	assert_int_equal(arena_run(ARENA, ask_too_much, &reached, 7), 7);
	assert_false(reached);
}

TEST(a_devices_text_stays_text_in_metrics_and_yaml)
{
	struct findings findings = { 0 };
	struct node node = { 0 };

	add_port(&node, "a\"b\\c\nd");

	struct verdict verdict = { &(struct reading){ .node = &node }, .findings = findings };
	assert_contains(
		metrics_format(ARENA, &(struct config){ 0 }, &verdict, &(struct standing){ 0 }, 0),
		"slurm_ib_port_state{device=\"a\\\"b\\\\c\\\\x0ad\",port=\"1\"} 4\n");
	assert_contains(ipoib_netplan(ARENA, "ib#0\"", (struct ipv4){ 0 }),
			"\n    \"ib\\x230\\x22\":\n");
	assert_contains(ipoib_netplan(ARENA, "no", (struct ipv4){ 0 }), "\n    \"no\":\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(only_printable_utf8_passes),
		RUN(names_sort_by_their_numbers),
		RUN(lists_of_numbers_go_there_and_back),
		RUN(sizes_go_there_and_back),
		RUN(running_out_of_memory_unwinds),
		RUN(a_devices_text_stays_text_in_metrics_and_yaml),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
