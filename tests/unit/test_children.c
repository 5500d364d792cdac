/* SPDX-License-Identifier: MIT */
/* Child processes: their output, deadlines, signals and cgroups. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "lib/base/cgroup.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "tests/unit/unit.h"

static int shell(const char *script, double seconds, const char **output)
{
	return child_run(ARENA, (const char *[]){ "/bin/sh", "-c", script, NULL },
			 clock_now() + seconds, output);
}

TEST(a_program_gives_its_output_and_status)
{
	const char *output;

	assert_int_equal(shell("echo out; echo err >&2; exit 3", 60, &output), 3);
	assert_string_equal(output, "out\nerr\n");
	assert_int_equal(shell("head -c 1000000 /dev/zero | tr '\\0' x", 60, &output), 0);
	assert_int_equal(
		child_run(ARENA, (const char *[]){ "/absent", NULL }, clock_now() + 60, &output),
		127);
	assert_contains(output, "cannot run /absent");
}

TEST(a_child_that_hangs_or_never_stops_talking_is_ended)
{
	const char *output;

	assert_int_equal(shell("sleep 600", 0.05, &output), -1);
	assert_int_equal(errno, ETIMEDOUT);
	/* One is too slow ever to reach the limit on output, and the other the deadline. */
	assert_int_equal(shell("while echo y; do sleep .01; done", 0.05, &output), -1);
	assert_int_equal(errno, ETIMEDOUT);
	assert_int_equal(shell("yes", 600, &output), -1);
	assert_int_equal(errno, EFBIG);
}

static int count_descriptors(int fd, void *context)
{
	return fcntl(*(int *)context, F_GETFD) >= 0 || write(fd, "none", 4) != 4;
}

TEST(a_fork_has_none_of_our_descriptors)
{
	int held = fcntl(STDIN_FILENO, F_DUPFD, 9);
	const char *output;

	assert_int_equal(child_call(ARENA, count_descriptors, &held, clock_now() + 60, &output), 0);
	assert_string_equal(output, "none");
	close(held);
}

TEST(a_helper_ignores_a_steps_signals_but_not_its_own_alarm)
{
	const char *argv[] = { "/bin/sleep", "600", NULL }, *output;
	struct child helper;

	assert_int_equal(child_start_helper(argv, &helper), 0);
	assert_false(kill(helper.pid, SIGHUP) || kill(helper.pid, SIGUSR1) ||
		     kill(helper.pid, SIGALRM));
	assert_int_equal(child_collect(ARENA, &helper, clock_now() + 600, &output), 128 + SIGALRM);
	assert_int_equal(shell("kill $$; sleep 600", 600, &output), 128 + SIGTERM);
}

TEST(a_child_leaves_a_jobs_cgroups_for_where_slurmstepd_goes)
{
	assert_string_equal(
		cgroup_outside_job(ARENA, "0::/system.slice/slurmstepd.scope/job_7/step_0/slurm"),
		"/sys/fs/cgroup/system.slice/slurmstepd.scope/system");
	assert_string_equal(
		cgroup_outside_job(ARENA,
				   "0::/n1_slurmstepd.scope/s5K1KKYAYG5D00/step_batch/slurm"),
		"/sys/fs/cgroup/n1_slurmstepd.scope/system");
	assert_string_equal(cgroup_outside_job(ARENA, "4:cpu,cpuacct:/slurm/uid_1/job_7/step_0"),
			    "/sys/fs/cgroup/cpu,cpuacct");
	assert_null(cgroup_outside_job(ARENA, "0::/system.slice/slurmd.service"));
	assert_null(cgroup_outside_job(ARENA, "1:name=systemd:/system.slice/slurmd.service"));
	assert_null(cgroup_outside_job(ARENA, ""));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_program_gives_its_output_and_status),
		RUN(a_child_that_hangs_or_never_stops_talking_is_ended),
		RUN(a_fork_has_none_of_our_descriptors),
		RUN(a_helper_ignores_a_steps_signals_but_not_its_own_alarm),
		RUN(a_child_leaves_a_jobs_cgroups_for_where_slurmstepd_goes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
