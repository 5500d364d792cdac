/* SPDX-License-Identifier: MIT */
/* Reading and writing files, an absent ib.conf, and a job's program. */
#include <errno.h>
#include <unistd.h>

#include "lib/read/config_file.h"
#include "lib/read/openmpi.h"
#include "tests/unit/scratch.h"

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

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_file_over_its_limit_is_refused_and_a_failed_write_leaves_nothing),
		RUN(no_ib_conf_means_the_defaults),
		RUN(a_programs_own_open_mpi_decides_whether_ucx_is_banned),
	};

	return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
