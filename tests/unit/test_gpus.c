/* SPDX-License-Identifier: MIT */
/* Which GPUs a task has, as Slurm hands them out. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/plan/task_gpus.h"
#include "probe/node/read.h"
#include "tests/unit/unit.h"

static const bool unconfined[] = { true, true, true, true };

/* Four GPUs, whose device files run against PCI order. */
static struct node node_with(const char *gres_conf, const char *file_format)
{
	struct node node = { 0 };

	for (int i = 0; i < 4; i++) {
		struct gpu gpu = { .slurm_index = -1 };

		STORE(gpu.file, text_format(ARENA, "%s%d", file_format, 3 - i));
		STORE(gpu.uuid, text_format(ARENA, "GPU-ab%d-ffff", i));
		PUSH(ARENA, &node.gpus, gpu);
	}
	gres_number_gpus(ARENA, gres_conf, "gpu07", &node);
	return node;
}

static const char *gpus(const char *gres_conf, const char *environment, const bool *reachable)
{
	struct node node = node_with(gres_conf, "nvidia");
	struct numbers found = task_gpus(ARENA, &node, environment_of(environment), reachable);

	return numbers_format(ARENA, &found);
}

TEST(slurms_numbers_follow_file_names_or_with_nvml_the_bus)
{
	assert_string_equal(gpus("Name=gpu File=/dev/nvidia[0-3]", "SLURM_STEP_GPUS=0", unconfined),
			    "3");
	assert_string_equal(gpus("AutoDetect=nvml", "SLURM_STEP_GPUS=0,1", unconfined), "0-1");
	assert_string_equal(gpus("NodeName=gpu07 AutoDetect=off Name=gpu "
				 "File=/dev/nvidia[0-3]\nAutoDetect=nvml",
				 "SLURM_STEP_GPUS=1", unconfined),
			    "2");
}

TEST(with_no_detection_they_follow_the_written_order)
{
	const char *conf =
		"Name=gpu File=/dev/nvidia[2,0] Links=-1,0\n"
		"Name=gpu MultipleFiles=/dev/nvidia3,/dev/dri/card3\nName=gpu File=/dev/nvidia1";

	assert_string_equal(gpus(conf, "SLURM_STEP_GPUS=0", unconfined), "1");
	assert_string_equal(gpus(conf, "SLURM_STEP_GPUS=1", unconfined), "3");
	assert_string_equal(gpus(conf, "SLURM_STEP_GPUS=2", unconfined), "0");
	assert_string_equal(gpus(conf, "SLURM_STEP_GPUS=3", unconfined), "2");
	assert_string_equal(gpus("AutoDetect=nvidia\nName=gpu File=/dev/nvidia[2,0]",
				 "SLURM_STEP_GPUS=0", unconfined),
			    "3");
}

static int first_index_under(const char *directory, const char *gres_conf)
{
	struct sysroot root = sysroot_at(ARENA, NULL);
	struct node node = node_with("", "nvidia");

	assert_int_equal(
		file_replace_at(AT_FDCWD, text_format(ARENA, "%s/gres.conf", directory), gres_conf),
		0);
	setenv("SLURM_CONF", text_format(ARENA, "%s/slurm.conf", directory), 1);
	read_gres(&root, "gpu07", &node);
	return node.gpus.at[0].slurm_index;
}

TEST(an_included_file_counts_in_its_place_and_one_that_fails_leaves_no_numbers)
{
	char directory[] = "/tmp/slurm-ib-gres.XXXXXX";

	assert_non_null(mkdtemp(directory));

	const char *part = text_format(ARENA, "%s/part", directory);
	assert_int_equal(file_replace_at(AT_FDCWD, part, "Name=gpu File=/dev/nvidia[0-1]"), 0);
	assert_int_equal(
		first_index_under(directory, " include part # two\nName=gpu File=/dev/nvidia3"), 2);
	assert_int_equal(first_index_under(directory, "Include absent\nName=gpu File=/dev/nvidia3"),
			 -1);
	assert_int_equal(
		first_index_under(directory, "Name=gpu File=/dev/nvidia3\nInclude gres.conf"), -1);
	assert_false(unlink(part) || unlink(text_beside(ARENA, part, "gres.conf")) ||
		     rmdir(directory));
}

TEST(a_vpd_that_is_cut_short_names_no_chip)
{
	char image[] = "\x82\x04\0V3\1x\x90\x0d\0PN\3V3\1V3\4chip\x78";

	for (size_t length = 0; length < sizeof(image); length++)
		assert_string_equal(vpd_chip(ARENA, &(struct contents){ image, length }),
				    length < sizeof(image) - 2 ? "" : "chip");
}

TEST(a_gpu_left_out_of_gres_conf_shifts_them)
{
	const char *conf = "NodeName=cpu[1-9] Name=gpu File=/dev/nvidia0\nName=gpu "
			   "File=/dev/nvidia1,/dev/nvidia3\n"
			   "Name=nic File=/dev/nvidia2";

	assert_string_equal(gpus(conf, "SLURM_STEP_GPUS=0", unconfined), "2");
	assert_string_equal(gpus(conf, "SLURM_STEP_GPUS=1", (bool[]){ true, true, false, true }),
			    "0");
}

TEST(the_device_cgroup_decides_where_cuda_counts_from_zero)
{
	assert_string_equal(gpus("", "SLURM_STEP_GPUS=2 CUDA_VISIBLE_DEVICES=0",
				 (bool[]){ false, true, false, false }),
			    "1");
}

TEST(uuids_name_their_gpus)
{
	assert_string_equal(gpus("",
				 "SLURM_STEP_GPUS=0,1 CUDA_VISIBLE_DEVICES=GPU-ab1-ffff,GPU-ab2",
				 unconfined),
			    "1-2");
	assert_string_equal(
		gpus("", "SLURM_STEP_GPUS=9 CUDA_VISIBLE_DEVICES=MIG-GPU-ab3-ffff/1/0", unconfined),
		"3");
	assert_string_equal(gpus("", "SLURM_STEP_GPUS=9 CUDA_VISIBLE_DEVICES=MIG-123",
				 (bool[]){ false, false, true, false }),
			    "2");
}

TEST(what_cannot_be_told_falls_back_to_the_cpus)
{
	assert_string_equal(gpus("", "SLURM_STEP_GPUS=0", unconfined), "");
	assert_string_equal(gpus("AutoDetect=nvml", "SLURM_STEP_GPUS=7", unconfined), "");
	assert_string_equal(gpus("AutoDetect=nvml", "SLURM_STEP_GPUS=x", unconfined), "");
	assert_string_equal(gpus("AutoDetect=nvml",
				 "SLURM_STEP_GPUS=0 CUDA_VISIBLE_DEVICES=MIG-123", unconfined),
			    "");
	assert_string_equal(gpus("", "SLURM_STEP_GPUS=0 CUDA_VISIBLE_DEVICES=GPU-ab", unconfined),
			    "");
	assert_string_equal(gpus("AutoDetect=nvml", "SLURM_JOB_GPUS=0", unconfined), "");
	assert_string_equal(gpus("AutoDetect=rsmi", "SLURM_STEP_GPUS=0", unconfined), "");
	assert_string_equal(gpus("AutoDetect=nvidia Name=gpu File=/dev/nvidia[0-3] Links=-1,0",
				 "SLURM_STEP_GPUS=0", unconfined),
			    "");
	assert_string_equal(gpus("AutoDetect=nvml", "SLURM_STEP_GPUS=0",
				 (bool[]){ false, false, false, false }),
			    "");
}

TEST(amd_gpus_are_numbered_by_their_render_nodes)
{
	struct node node = node_with("Name=gpu File=/dev/dri/renderD[131-133]", "dri/renderD13");
	struct numbers found =
		task_gpus(ARENA, &node, environment_of("SLURM_STEP_GPUS=0 ROCR_VISIBLE_DEVICES=0"),
			  unconfined);

	assert_string_equal(numbers_format(ARENA, &found), "2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(slurms_numbers_follow_file_names_or_with_nvml_the_bus),
		RUN(with_no_detection_they_follow_the_written_order),
		RUN(an_included_file_counts_in_its_place_and_one_that_fails_leaves_no_numbers),
		RUN(a_vpd_that_is_cut_short_names_no_chip),
		RUN(a_gpu_left_out_of_gres_conf_shifts_them),
		RUN(the_device_cgroup_decides_where_cuda_counts_from_zero),
		RUN(uuids_name_their_gpus),
		RUN(what_cannot_be_told_falls_back_to_the_cpus),
		RUN(amd_gpus_are_numbered_by_their_render_nodes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
