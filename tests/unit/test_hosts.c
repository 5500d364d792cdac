/* SPDX-License-Identifier: MIT */
#include "lib/base/hosts.h"
#include "tests/unit/unit.h"

static const char *expanded(const char *list, size_t limit)
{
	struct strings names = { 0 };

	assert_null(hosts_problem(list));
	if (hosts_expand(ARENA, list, limit, &names))
		return "(too many)";
	FOR_EACH (name, &names)
		assert_true(hosts_match(list, *name));
	assert_string_equal(hosts_last(ARENA, list), names.at[names.count - 1]);
	return text_join(ARENA, &names, " ");
}

TEST(lists_mean_what_they_mean_to_slurm)
{
	assert_string_equal(expanded("a[01-03,7]", 9), "a01 a02 a03 a7");
	assert_string_equal(expanded("r[1-2]n[9-10]-ib", 9), "r1n9-ib r1n10-ib r2n9-ib r2n10-ib");
	assert_string_equal(expanded("fat3, b[099-100] c,", 9), "fat3 b099 b100 c");
	assert_string_equal(expanded("a[1-2][0-1]", 9), "a10 a11 a20 a21");
}

TEST(zero_padding_counts_and_a_name_is_no_prefix)
{
	assert_false(hosts_match("gpu[01-16]", "gpu7"));
	assert_false(hosts_match("gpu[1-16]", "gpu07"));
	assert_false(hosts_match("gpu[01-16]", "gpu007"));
	assert_false(hosts_match("gpu[01-16]", "gpu17"));
	assert_false(hosts_match("gpu1", "gpu10"));
	assert_false(hosts_match("gpu[1-2]-ib", "gpu1"));
}

TEST(a_vast_list_is_matched_but_not_expanded)
{
	const char *list = "n[0-999999999][0-999999999][0-999999999][0-999999999][0-999999999]x";

	assert_true(hosts_match(list, "n12345678912345678912345x"));
	assert_false(hosts_match(list, "n1111111111111111111111111111111y"));
	assert_string_equal(expanded(list, 65536), "(too many)");
	assert_string_equal(expanded("a[1-3],b[1-3]", 5), "(too many)");
	assert_string_equal(expanded(text_format(ARENA, "%0254d[10-11]", 0), 5), "(too many)");
}

TEST(a_malformed_list_is_refused)
{
	static const char *const bad[] = { "",
					   " ,",
					   "a[",
					   "a[]",
					   "a[1",
					   "a[1-]",
					   "a[x]",
					   "a]",
					   "a[3-1]",
					   "a[1,]",
					   "gpu*",
					   "a[[1]]",
					   "a[1-99999999999999999999]" };

	for (size_t i = 0; i < LENGTH(bad); i++)
		assert_non_null(hosts_problem(bad[i]));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(lists_mean_what_they_mean_to_slurm),
		RUN(zero_padding_counts_and_a_name_is_no_prefix),
		RUN(a_vast_list_is_matched_but_not_expanded),
		RUN(a_malformed_list_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
