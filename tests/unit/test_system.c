/* SPDX-License-Identifier: MIT */
/* The parts that touch the system: children, files, programs and counters. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/base/cgroup.h"
#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/plan/traffic.h"
#include "lib/read/config_file.h"
#include "lib/read/meters.h"
#include "lib/read/openmpi.h"
#include "lib/read/probe.h"
#include "lib/read/stuck.h"
#include "tests/unit/unit.h"

static char directory[] = "/tmp/slurm-ib-test.XXXXXX";

static const char *path(const char *name)
{
	return text_format(ARENA, "%s/%s", directory, name);
}

static void put(const char *name, const char *text)
{
	const char *file = path(name);

	assert_int_equal(file_make_directories(
				 text_slice(ARENA, file, (size_t)(text_basename(file) - file))),
			 0);
	assert_int_equal(file_replace_at(AT_FDCWD, file, text), 0);
}

static int shell(const char *script, double seconds, const char **output)
{
	return child_run(ARENA, (const char *[]){ "/bin/sh", "-c", script, NULL },
			 clock_now() + seconds, output);
}

TEST(a_child_gives_its_output_and_status_and_has_none_of_our_descriptors)
{
	int held = fcntl(STDIN_FILENO, F_DUPFD, 9);
	const char *output;

	assert_int_equal(
		shell("echo out; echo err >&2; test ! -e /proc/self/fd/9 && exit 3", 60, &output),
		3);
	assert_string_equal(output, "out\nerr\n");
	close(held);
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

static int outwait_signals(int fd, void *context)
{
	(void)fd, (void)context;
	raise(SIGUSR1);
	raise(SIGTERM);
	child_set_own_deadline(0.1);
	return pause();
}

TEST(a_child_ignores_a_steps_signals_and_keeps_its_own_deadline)
{
	const char *output;

	assert_int_equal(child_call(ARENA, outwait_signals, NULL, clock_now() + 600, &output),
			 128 + SIGALRM);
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

TEST(a_probe_whose_answer_fills_the_pipe_is_not_stuck)
{
	struct config config = config_of(text_format(ARENA, "StateDir=%s", path("crowded-state")));
	struct sysroot root = sysroot_at(ARENA, path("crowded"));

	for (int i = 0; i < 100; i++)
		put(text_format(ARENA, "crowded/sys/class/infiniband/mlx5_%d/ports/1/state", i),
		    "4: ACTIVE");
	config.timeout = 0; /* so that any lock which it holds lies in the past */

	struct probing probing =
		probe_start(&root, &(struct read_request){ &config, .keeps_state = true });
	assert_int_equal(poll(&(struct pollfd){ .fd = probing.child.fd, .events = POLLIN }, 1, -1),
			 1);
	clock_sleep(0.01);
	assert_int_equal(access(path("crowded-state/readers.lock"), F_OK), 0);
	assert_int_equal(stuck_count(ARENA, &config), 0);
	assert_int_equal(probe_finish(&probing, clock_now() + 600).node.ports.count, 100);
}

TEST(a_file_over_its_limit_is_refused_and_a_failed_write_leaves_nothing)
{
	struct sysroot root = sysroot_at(ARENA, directory);
	struct contents file;

	assert_int_equal(file_read(ARENA, "/dev/zero", 5000, &file), -1);
	assert_int_equal(errno, EFBIG);
	put("only/directory/file", "x");
	assert_int_equal(file_replace_at(AT_FDCWD, path("only/directory"), "x"), -1);
	assert_int_equal(sysroot_list(&root, "only").count, 1);
}

TEST(no_ib_conf_means_the_defaults)
{
	struct sysroot root = sysroot_at(ARENA, directory);
	struct config config;
	const char *error;

	assert_int_equal(config_load(&root, &(struct config_source){ .path = path("absent.conf") },
				     &config, &error),
			 0);
	assert_true(config.timeout == 8 && config.action == ACTION_DRAIN &&
		    !config_is_rdma_only(&config));
}

TEST(this_nodes_addresses_come_from_the_kernel)
{
	struct sysroot root = sysroot_at(ARENA, NULL);
	struct node node = { 0 };

	read_addresses(&root, &node);
	assert_true(node.facts.addresses_known);
	FOR_EACH (address, &node.addresses)
		assert_int_equal(ipv4_is_loopback(address->ipv4.address),
				 text_is(address->interface, "lo") && address->ipv4.prefix == 8);
}

/* This very program, with the name of a library that it links changed to Open MPI's. */
static const char *openmpi_program(void)
{
	struct contents program;

	assert_int_equal(file_read(ARENA, "/proc/self/exe", 1 << 28, &program), 0);
	char *name =
		memmem(program.bytes, program.length, "libcmocka.so.0", strlen("libcmocka.so.0"));
	assert_non_null(name);
	memcpy(name, "libmpi.so.40", sizeof("libmpi.so.40"));
	put("bin/program", "");

	int fd = open(path("bin/program"), O_WRONLY | O_CLOEXEC);
	assert_int_equal(file_write_all(fd, program.bytes, program.length), 0);
	close(fd);
	return path("bin/program");
}

TEST(a_programs_own_open_mpi_decides_whether_ucx_is_banned)
{
	struct sysroot root = sysroot_at(ARENA, directory);
	const char *program = openmpi_program();

	put("etc/openmpi/openmpi-mca-params.conf", "# pml = ob1\npml_x = 1\n pml = ^ucx # why\n");
	put("own/lib/libmpi.so.40", "");
	put("home/.openmpi/mca-params.conf", "pml=ucx");
	assert_string_equal(openmpi_pml_of(&root, program, NULL), "^ucx");
	assert_string_equal(
		openmpi_pml_of(&root, "program",
			       environment_of(text_format(ARENA, "PATH=/absent:%s", path("bin")))),
		"^ucx");
	assert_string_equal(openmpi_pml_of(&root, program,
					   environment_of(text_format(ARENA, "LD_LIBRARY_PATH=%s",
								      path("own/lib")))),
			    "");
	assert_string_equal(
		openmpi_pml_of(&root, program,
			       environment_of(text_format(ARENA, "HOME=%s", path("home")))),
		"ucx");
	assert_null(openmpi_pml_of(&root, "/proc/self/exe", NULL));
	assert_null(openmpi_pml_of(&root, path("home/.openmpi/mca-params.conf"), NULL));
	assert_null(openmpi_pml_of(&root, "absent", NULL));
}

TEST(a_byte_is_metered_only_where_it_meets_the_wire)
{
	struct sysroot root = sysroot_at(ARENA, directory);
	struct node node = { 0 };
	struct meters meters;
	struct text seen = { 0 };

	add_port(&node, "mlx5_0");
	STORE(add_port(&node, "rxe0")->parent, "eth1");
	add_interface(&node, "bond0", INTERFACE_ETHERNET, NO_PORT, "172.16.0.11");
	add_interface(&node, "eth0", INTERFACE_ETHERNET, NO_PORT, NULL);
	add_interface(&node, "eth1", INTERFACE_ETHERNET, 1, NULL);
	add_interface(&node, "veth7", INTERFACE_ETHERNET, NO_PORT, NULL);
	add_interface(&node, "ib0", INTERFACE_IPOIB, 0, NULL);
	add_interface(&node, "lo", INTERFACE_LOOPBACK, NO_PORT, "127.0.0.1");
	put("sys/class/net/bond0/lower_eth0", "");
	put("sys/class/net/eth0/upper_bond0", "");
	put("sys/class/net/eth0/device", "");
	put("sys/class/net/eth0/statistics/tx_bytes", "11\n");
	put("sys/class/net/eth1/mtu", "4200\n");
	put("sys/class/net/veth7/upper_br0", "");
	put("sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data", "22\n");
	put("sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts", "33\n");

	assert_int_equal(meters_read(&root, &node, clock_now() + 60, &meters), 0);
	FOR_EACH (meter, &meters)
		text_add(ARENA, &seen, "%s>%s:%dx%d ", meter->name, meter->shares,
			 (int)meter->counts[SENT], (int)meter->unit);
	assert_string_equal(
		seen.at,
		"mlx5_0:1>:22x4 rxe0:1>eth1:33x4214 eth0>:11x1 eth1>:-1x1 ib0>mlx5_0:1:-1x1 ");
}

static int remove_entry(const char *name, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_child_gives_its_output_and_status_and_has_none_of_our_descriptors),
		RUN(a_child_that_hangs_or_never_stops_talking_is_ended),
		RUN(a_child_ignores_a_steps_signals_and_keeps_its_own_deadline),
		RUN(a_child_leaves_a_jobs_cgroups_for_where_slurmstepd_goes),
		RUN(a_probe_whose_answer_fills_the_pipe_is_not_stuck),
		RUN(a_file_over_its_limit_is_refused_and_a_failed_write_leaves_nothing),
		RUN(no_ib_conf_means_the_defaults),
		RUN(this_nodes_addresses_come_from_the_kernel),
		RUN(a_programs_own_open_mpi_decides_whether_ucx_is_banned),
		RUN(a_byte_is_metered_only_where_it_meets_the_wire),
	};

	if (!mkdtemp(directory))
		return 1;
	int failures = cmocka_run_group_tests(tests, NULL, NULL);
	nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	return failures;
}
