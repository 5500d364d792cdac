/* SPDX-License-Identifier: MIT */
/* All ranks of a job must agree on Open MPI's pml, whatever is wrong with one of its nodes. */
#include "tests/unit/planning.h"

#define SPANNING(environment, ...) STEP(environment, .spans_nodes = true, __VA_ARGS__)
#define WITHIN "RDMANodes=all"

static const struct memlock low_here = { 65536, 65536, NULL };

static const char *pml(struct outcome step)
{
	return value(step, "OMPI_MCA_pml");
}

static void assert_follows_over_tcp(struct outcome step)
{
	assert_string_equal(pml(step), "");
	assert_string_equal(value(step, "OMPI_MCA_opal_common_ucx_tls"), "any");
	assert_string_equal(value(step, "MPI_UCX_TLS"), "^ib");
	assert_string_equal(value(step, "MPI_UCX_NET_DEVICES"), "all");
}

TEST(a_node_that_cannot_use_rdma_follows_the_others_over_tcp)
{
	struct node bare = { 0 }, ambiguous = worker();
	struct outcome healthy = SPANNING(NULL, .config = WITHIN);

	assert_string_equal(pml(healthy), "");
	assert_string_equal(value(healthy, "MPI_UCX_TLS"), "(unset)");
	assert_follows_over_tcp(SPANNING(NULL, .config = WITHIN, .task.memlock = &low_here));
	assert_follows_over_tcp(SPANNING(NULL, .config = WITHIN, .node = &bare));
	assert_follows_over_tcp(
		SPANNING(environment_of("UCX_NET_DEVICES=mlx5_7:1"), .config = WITHIN));
	ambiguous.ports.at[0].sm_lid = 1;
	ambiguous.ports.at[1].sm_lid = 2;
	assert_follows_over_tcp(SPANNING(NULL, .config = WITHIN, .node = &ambiguous));
}

TEST(a_node_that_was_not_read_follows_and_leaves_the_choice_to_ucx)
{
	struct memlock limit = { 65536, UINT64_MAX, "65536" };
	struct outcome step =
		SPANNING(NULL, .config = WITHIN, .is_unread = true, .task.memlock = &limit);

	assert_string_equal(pml(step), "");
	assert_string_equal(value(step, "OMPI_MCA_opal_common_ucx_tls"), "any");
	assert_string_equal(value(step, "MPI_UCX_TLS"), "(unset)");
	assert_true(step.plan.raise_memlock);
	assert_string_equal(pml(SPANNING(NULL, .options = "devices=auto", .is_unread = true)), "");
	assert_null(SPANNING(NULL, .is_unread = true, .task.memlock = &low_here).environment[0]);
}

TEST(what_the_job_brings_to_every_node_keeps_the_ban_on_all)
{
	struct memlock brought = { UINT64_MAX, UINT64_MAX, "U65536" };
	struct node nodes[] = { worker(), { .facts.time = 0 } };

	for (const struct node *node = nodes; node < nodes + LENGTH(nodes); node++) {
		assert_string_equal(pml(SPANNING(NULL, .config = WITHIN, .node = node,
						 .task.memlock = &brought)),
				    "(unset)");
		assert_string_equal(pml(SPANNING(environment_of("UCX_TLS=tcp"), .config = WITHIN,
						 .node = node)),
				    "(unset)");
		assert_string_equal(pml(SPANNING(environment_of("UCX_NET_DEVICES=eth0"),
						 .config = WITHIN, .node = node)),
				    "(unset)");
	}
}

TEST(open_mpi_in_an_rdma_only_step_is_refused_where_memlock_is_low)
{
	assert_string_equal(SPANNING(NULL, .options = "devices=auto", .task.memlock = &low_here,
				     .task.openmpi_pml = "^ucx")
				    .findings,
			    "critical memlock-low node");
	assert_string_equal(SPANNING(NULL, .config = WITHIN, .task.memlock = &low_here,
				     .task.openmpi_pml = "^ucx")
				    .findings,
			    "warning memlock-low node");
	assert_follows_over_tcp(
		SPANNING(NULL, .config = "TCPFallback=no", .task.memlock = &low_here));
}

TEST(mpiruns_daemons_do_as_the_ranks_beside_mpirun)
{
	struct outcome kept = SPANNING(NULL, .options = "devices=auto", .batch = true,
				       .mpirun = MPIRUN_KEPT_BAN, .task.openmpi_pml = "^ucx");

	assert_string_equal(pml(kept), "(unset)");
	assert_contains(kept.plan.findings.at[0].message, "batch script");
	assert_string_equal(
		pml(SPANNING(NULL, .config = WITHIN, .batch = true, .mpirun = MPIRUN_LIFTED_BAN)),
		"");
}

TEST(mpiruns_daemons_do_without_ucx_where_the_script_has_since_kept_it_off_rdma)
{
	static const char *const settings[] = { "UCX_TLS=tcp", "UCX_NET_DEVICES=eth0",
						"UCX_NET_DEVICES=mlx5_7:1" };

	for (size_t i = 0; i < LENGTH(settings); i++)
		assert_string_equal(value(SPANNING(environment_of(settings[i]), .config = WITHIN,
						   .batch = true, .mpirun = MPIRUN_LIFTED_BAN),
					  "OMPI_MCA_opal_common_ucx_tls"),
				    "(unset)");
	assert_follows_over_tcp(SPANNING(environment_of(settings[2]), .config = WITHIN,
					 .batch = true, .mpirun = MPIRUN_ON_TCP));
}

TEST(a_file_in_one_nodes_etc_does_not_keep_the_ban_there)
{
	struct outcome step =
		SPANNING(NULL, .config = WITHIN,
			 .task.settings = in_file("/etc/ucx/ucx.conf", "UCX_NET_DEVICES", "eth0"));

	assert_string_equal(pml(step), "");
	assert_string_equal(value(step, "MPI_UCX_NET_DEVICES"), "(unset)");
	assert_follows_over_tcp(
		SPANNING(NULL, .config = WITHIN,
			 .task.settings = in_file("/etc/ucx/ucx.conf", "UCX_TLS", "tcp")));
}

TEST(a_pml_in_the_users_own_file_yields_only_to_an_option)
{
	struct library_settings own =
		in_file("/home/a/.openmpi/mca-params.conf", "OMPI_MCA_pml", "ob1");
	struct outcome plain =
		SPANNING(NULL, .config = WITHIN, .task.settings = own, .task.openmpi_pml = "ob1");

	assert_string_equal(pml(plain), "(unset)");
	assert_contains(plain.plan.findings.at[0].message, "remove it from /home/a/.openmpi");
	assert_string_equal(pml(SPANNING(NULL, .options = "devices=auto", .task.settings = own)),
			    "");
}

static const char *pml_of_shell(const char *config_text, const char *options, const char *variables,
				uint64_t hard_limit)
{
	struct config config = config_of(config_text);
	struct node unread = { 0 };
	struct memlock limit = { 65536, hard_limit, NULL };
	struct step step = { .config = &config,
			     .node = &unread,
			     .options = options_of(options),
			     .place = job_place_of(&config, NULL),
			     .is_unread = true };
	struct task shell = { .environment = environment_of(variables), .memlock = &limit };
	struct environment environment = environment_from(ARENA, shell.environment);

	plan_step(ARENA, &step);
	plan_allocation(&step, &shell, &environment, &(struct findings){ 0 });
	return pml((struct outcome){ .environment =
					     applied(shell.environment, &environment.changes) });
}

TEST(sallocs_shell_has_the_ban_lifted_only_if_its_own_ranks_can_use_rdma)
{
	assert_string_equal(pml_of_shell("", "devices=auto", "", UINT64_MAX), "");
	assert_string_equal(pml_of_shell("", "require", "", UINT64_MAX), "ucx");
	assert_string_equal(pml_of_shell(WITHIN, "", "", UINT64_MAX), "");
	assert_string_equal(pml_of_shell("", "", "", UINT64_MAX), "(unset)");
	assert_string_equal(pml_of_shell(WITHIN, "devices=none", "", UINT64_MAX), "(unset)");
	assert_string_equal(pml_of_shell(WITHIN, "", "UCX_NET_DEVICES=mlx5_7:1", UINT64_MAX),
			    "(unset)");
	assert_string_equal(pml_of_shell("", "devices=auto", "", 65536), "(unset)");
	assert_string_equal(pml_of_shell("", "devices=auto", "UCX_TLS=tcp", UINT64_MAX), "(unset)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_node_that_cannot_use_rdma_follows_the_others_over_tcp),
		RUN(a_node_that_was_not_read_follows_and_leaves_the_choice_to_ucx),
		RUN(what_the_job_brings_to_every_node_keeps_the_ban_on_all),
		RUN(open_mpi_in_an_rdma_only_step_is_refused_where_memlock_is_low),
		RUN(mpiruns_daemons_do_as_the_ranks_beside_mpirun),
		RUN(mpiruns_daemons_do_without_ucx_where_the_script_has_since_kept_it_off_rdma),
		RUN(a_file_in_one_nodes_etc_does_not_keep_the_ban_there),
		RUN(a_pml_in_the_users_own_file_yields_only_to_an_option),
		RUN(sallocs_shell_has_the_ban_lifted_only_if_its_own_ranks_can_use_rdma),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
