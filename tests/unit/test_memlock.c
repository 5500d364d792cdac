/* SPDX-License-Identifier: MIT */
#include "lib/plan/memlock.h"
#include "tests/unit/unit.h"

#define UNLIMITED UINT64_MAX
enum {
	SMALL = 8 << 20
};

struct outcome {
	struct memlock_verdict verdict;
	const char *findings, *message;
};

static struct outcome judged(const char *settings, uint64_t soft, uint64_t hard,
			     const char *propagated)
{
	struct config config = config_of(settings);
	struct findings findings = { 0 };
	struct memlock_verdict verdict = memlock_judge(
		ARENA, &config, &(struct memlock){ soft, hard, propagated }, false, &findings);

	return (struct outcome){ verdict, summary(&findings),
				 findings.count ? findings.at[0].message : "" };
}

TEST(raise_undoes_a_low_limit_from_the_submit_host)
{
	struct outcome outcome = judged("", SMALL, UNLIMITED, "65536");

	assert_true(outcome.verdict.raise);
	assert_string_equal(outcome.findings, "");
}

TEST(a_low_hard_limit_is_blamed_on_slurmd)
{
	struct outcome outcome = judged("", 65536, SMALL, "18446744073709551615");

	assert_true(outcome.verdict.raise && outcome.verdict.low);
	assert_contains(outcome.message, "8 MiB");
	assert_contains(outcome.message, "LimitMEMLOCK");
	assert_string_equal(judged("MemlockMin=8M", 65536, SMALL, NULL).findings, "");
}

TEST(warn_and_fail_change_nothing_and_blame_propagation)
{
	struct outcome warned = judged("Memlock=warn", UNLIMITED, UNLIMITED, "65536");

	assert_false(warned.verdict.raise);
	assert_string_equal(warned.findings, "warning memlock-low node");
	assert_contains(warned.message, "64 KiB");
	assert_contains(warned.message, "PropagateResourceLimitsExcept");
	assert_string_equal(judged("Memlock=fail", UNLIMITED, UNLIMITED, "65536").findings,
			    "critical memlock-low node");
	assert_string_equal(judged("Memlock=fail", UNLIMITED, UNLIMITED, NULL).findings, "");
}

TEST(an_explicit_propagate_is_honoured_unless_slurm_will_refuse_it)
{
	struct outcome asked = judged("Memlock=force", UNLIMITED, UNLIMITED, "U65536");

	assert_false(asked.verdict.raise);
	assert_contains(asked.message, "--propagate");
	assert_contains(judged("", 65536, SMALL, "U999999999999").message, "is 64 KiB");
}

TEST(off_says_nothing)
{
	struct outcome outcome = judged("Memlock=off", 0, 0, "0");

	assert_false(outcome.verdict.raise || outcome.verdict.low);
	assert_string_equal(outcome.findings, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(raise_undoes_a_low_limit_from_the_submit_host),
		RUN(a_low_hard_limit_is_blamed_on_slurmd),
		RUN(warn_and_fail_change_nothing_and_blame_propagation),
		RUN(an_explicit_propagate_is_honoured_unless_slurm_will_refuse_it),
		RUN(off_says_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
