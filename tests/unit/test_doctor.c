/* SPDX-License-Identifier: MIT */
/* doctor's judgement of facts that no lab can show: other releases, other sites, other GPUs. */
#include "cli/doctor/ask.h"
#include "cli/doctor/layers.h"
#include "cli/doctor/slurm.h"
#include "lib/model/config_keys.h"
#include "tests/unit/unit.h"

#define WITH_PLUGIN "      --ib-devices=LIST\n"
#define OPENMPI(version) "mca:pml:ob1:version:\"component:" version "\"\n"
#define UCX_PML "mca:pml:ucx:version:\"mca:2.1.0\"\n"
#define PML(value, source)                                                                         \
	"mca:pml:base:param:pml:value:" value "\nmca:pml:base:param:pml:source:" source "\n"
#define DRIVERS(value, source)                                                                     \
	"mca:pml:ucx:param:pml_ucx_devices:value:" value                                           \
	"\nmca:pml:ucx:param:pml_ucx_devices:source:" source "\n"

/* The ids of the findings, and a "?" for each thing that was not checked. */
static const char *judged(void (*judge)(const struct stack_facts *, struct layer *),
			  const struct stack_facts *facts)
{
	struct layer layer = { .arena = ARENA };
	struct text ids = { 0 };
	struct stack_facts whole = *facts;

	whole.health = fabric_health(ARENA, facts);
	judge(&whole, &layer);
	FOR_EACH (finding, &layer.findings)
		text_add_item(ARENA, &ids, " ", finding_name(finding->id));
	FOR_EACH (what, &layer.unchecked)
		text_add_item(ARENA, &ids, " ", "?");
	return text_string(&ids);
}

/* A compute node with one port, under Slurm with these settings. */
static struct stack_facts node_under(const char *slurm_config)
{
	struct node node = { 0 };
	struct ports pool = { 0 };

	PUSH(ARENA, &pool, add_port(&node, "mlx5_0"));
	node.ports.at->cable.manager_asked = 1;

	struct stack_facts facts = {
		.live = true,
		.compute_node = true,
		.config = config_defaults(),
		.probe.node = node,
		.pool.ports = pool,
		.uverbs = arena_alloc(ARENA, 1, sizeof(*facts.uverbs)),
		.pkeys = arena_alloc(ARENA, 1, sizeof(*facts.pkeys)),
		.slurm_config.output = slurm_config,
		.pmix = { YES, YES, true, UINT64_MAX },
		.srun_help.output = "",
	};

	return facts;
}

TEST(values_come_from_the_whole_key)
{
	struct stack_facts facts =
		node_under("Prolog[0]   = /a\nProlog[1]   = /b\n"
			   "PrologFlags = Alloc,Contain\nEpilog      = (null)\n");

	assert_string_equal(slurm_value(ARENA, &facts, "Prolog"), "/a,/b");
	assert_string_equal(slurm_value(ARENA, &facts, "Epilog"), "");
	assert_true(slurm_value_has(ARENA, &facts, "PrologFlags", "alloc"));
	assert_false(slurm_value_has(ARENA, &facts, "PrologFlags", "All"));
}

TEST(uverbs_nodes_must_open_for_everyone)
{
	struct stack_facts facts = node_under("");

	facts.uverbs->mode = 0666;
	assert_string_equal(judged(fabric_judge, &facts), "");
	facts.uverbs->mode = 0660;
	assert_string_equal(judged(fabric_judge, &facts), "uverbs-denied");
	*facts.uverbs = (struct uverbs_node){ .denied = true, .mode = 0666 };
	assert_string_equal(judged(fabric_judge, &facts), "uverbs-denied");
	facts.probe.node.ports.at->opens = UNKNOWN;
	STORE(facts.probe.node.ports.at->open_problem, "it does not open");
	assert_string_equal(judged(verbs_judge, &facts), "?");
	*facts.uverbs = (struct uverbs_node){ .mode = 0666 };
	assert_string_equal(judged(fabric_judge, &facts), "");
	assert_string_equal(judged(verbs_judge, &facts), "verbs-unusable");
}

TEST(what_a_switch_does_not_tell_is_unchecked_and_no_finding)
{
	struct stack_facts facts = node_under("");
	struct cable *cable = &facts.probe.node.ports.at->cable;

	cable->errors.misses = 1;
	assert_string_equal(judged(fabric_judge, &facts), "?");
	*cable = (struct cable){ .obstacle = OBSTACLE_UNANSWERED };
	assert_string_equal(judged(fabric_judge, &facts), "? ?");
	cable->obstacle = OBSTACLE_NO_QP0;
	assert_string_equal(judged(fabric_judge, &facts), "? ?");
	cable->manager_asked = 1;
	assert_string_equal(judged(fabric_judge, &facts), "?");
	cable->silent_since = 1;
	assert_string_equal(judged(fabric_judge, &facts), "sm-silent ?");
}

TEST(roots_registration_says_nothing_of_the_limit)
{
	struct stack_facts facts = node_under("");

	facts.registration = (struct registration){ .bytes = 64 << 20, .limit = 128 << 20 };
	assert_string_equal(judged(verbs_judge, &facts), "memlock-low");
	facts.registration.as_root = true;
	assert_string_equal(judged(verbs_judge, &facts), "?");
	facts.registration =
		(struct registration){ .bytes = 64 << 20, .limit = UINT64_MAX, .error = 14 };
	assert_string_equal(judged(verbs_judge, &facts), "register-failed");
}

TEST(a_crash_while_registering_is_critical)
{
	struct stack_facts facts = node_under("");
	struct layer layer = { .arena = ARENA };

	facts.registration = (struct registration){ .bytes = 4096, .limit = UINT64_MAX };
	facts.registration.failure = "slurm-ib-probe crashed: Killed";
	verbs_judge(&facts, &layer);
	assert_string_equal(summary(&layer.findings), "critical register-failed mlx5_0:1");
	assert_contains(layer.findings.at->message, "crashed: Killed");
}

TEST(a_slow_ucx_need_not_be_installed_again)
{
	struct stack_facts facts = node_under("");
	struct layer layer = { .arena = ARENA };

	facts.config.timeout = 0.05;
	facts.ucx =
		ask_program(ARENA, &facts.config, (const char *[]){ "/bin/sleep", "100", NULL });
	ucx_judge(&facts, &layer);
	assert_string_equal(summary(&layer.findings), "warning ucx-failed ucx");
	assert_contains(layer.findings.at->message, "raise Timeout");
}

TEST(ucx_must_serve_each_port_of_the_pool)
{
	struct stack_facts facts = node_under("");

	facts.ucx.output = "version 1.18.1\ncomponent ib\nlane dc_mlx5/mlx5_0:1\n";
	assert_string_equal(judged(ucx_judge, &facts), "");
	facts.ucx.output = "version 1.18.1\ncomponent ib\nlane tcp/ib0\nlane dc_mlx5/mlx5_0:10\n";
	assert_string_equal(judged(ucx_judge, &facts), "ucx-no-rdma");
	facts.pool.ports.count = 0;
	assert_string_equal(judged(ucx_judge, &facts), "?");
	facts.ucx.failure = "slurm-ib-ucx ended with status 127";
	facts.ucx_tls = "tcp,self";
	assert_string_equal(judged(ucx_judge, &facts), "ucx-failed tls-no-rdma");
}

TEST(memlock_may_be_cured_in_slurm_or_by_the_plugin)
{
	static const char *const cases[][2] = {
		{ "PropagateResourceLimits = ALL", "memlock-propagated" },
		{ "PropagateResourceLimits = STACK,MEMLOCK", "memlock-propagated" },
		{ "PropagateResourceLimits = NONE", "" },
		{ "PropagateResourceLimits = (null)\nPropagateResourceLimitsExcept = MEMLOCK", "" },
		{ "PropagateResourceLimitsExcept = CORE", "memlock-propagated" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct stack_facts facts =
			node_under(text_format(ARENA, "MpiDefault = pmix_v4\n%s\n", cases[i][0]));

		assert_string_equal(judged(pmix_judge, &facts), cases[i][1]);
		facts.srun_help.output = WITH_PLUGIN;
		facts.pmix.slurmd_memlock = 8 << 20;
		assert_string_equal(judged(pmix_judge, &facts), "slurmd-memlock");
		facts.config.memlock = MEMLOCK_FORCE;
		assert_string_equal(judged(pmix_judge, &facts), "");
	}
}

TEST(a_ban_on_ucx_matters_unless_the_plugin_lifts_it)
{
	struct stack_facts facts = node_under("");

	facts.openmpi.output = OPENMPI("4.1.4") PML("", "default");
	assert_string_equal(judged(openmpi_judge, &facts), "openmpi-no-pmix openmpi-no-ucx");
	facts.openmpi.output = OPENMPI("5.0.7") UCX_PML PML("", "default");
	assert_string_equal(judged(openmpi_judge, &facts), "");
	facts.openmpi.output = OPENMPI("5.0.7") UCX_PML PML("^ucx", "file (/etc/x:1)");
	facts.config.tcp_fallback = false;
	assert_string_equal(judged(openmpi_judge, &facts), "openmpi-bans-ucx");
	facts.srun_help.output = WITH_PLUGIN;
	assert_string_equal(judged(openmpi_judge, &facts), "");
	facts.openmpi.output = OPENMPI("5.0.7") UCX_PML PML("ob1", "environment");
	assert_string_equal(judged(openmpi_judge, &facts), "openmpi-bans-ucx");
}

TEST(drained_nodes_must_come_back)
{
	static const char *const cases[][2] = {
		{ "HealthCheckInterval = 60 sec\nHealthCheckNodeState = CYCLE,IDLE", "" },
		{ "HealthCheckInterval = 0 sec\nHealthCheckNodeState = ANY", "no-undrain" },
		{ "HealthCheckInterval = 60 sec\nHealthCheckNodeState = NONDRAINED_IDLE",
		  "no-undrain" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct stack_facts facts = node_under(text_format(
			ARENA,
			"PrologFlags = Alloc\nSchedulerParameters = a,nohold_on_prolog_fail\n%s",
			cases[i][0]));

		facts.prolog.runs_ours = facts.epilog.runs_ours = YES;
		facts.health_check.runs_ours = YES;
		facts.srun_help.output = "--container-image\n" WITH_PLUGIN;
		assert_string_equal(judged(setup_judge, &facts), cases[i][1]);
		facts.config.undrain_after = NEVER;
		facts.srun_help.output = WITH_PLUGIN "--container-image\n";
		assert_string_equal(judged(setup_judge, &facts), "plugin-order");
	}
}

TEST(gpudirect_takes_peermem_or_dma_buf)
{
	struct stack_facts facts = node_under("");
	struct gpu gpu = { 0 };

	PUSH(ARENA, &facts.probe.node.gpus, gpu);
	facts.pkeys->at[0] = 0xffff;
	assert_string_equal(judged(gpu_judge, &facts), "?");
	facts.gpudirect = (struct gpudirect){ false, "6.1.0", "NVIDIA UNIX x86_64 Kernel Module" };
	assert_string_equal(judged(gpu_judge, &facts), "gpudirect-off");
	facts.probe.node.gpus.at[0].is_amd = true;
	assert_string_equal(judged(gpu_judge, &facts), "");
	facts.gpudirect.kernel = "5.4.0-150";
	assert_string_equal(judged(gpu_judge, &facts), "gpudirect-off");
	facts.pool.ports.count = 0;
	assert_string_equal(judged(gpu_judge, &facts), "?");
	facts.pool.ports.count = 1;
	facts.gpudirect.peermem = true;
	assert_string_equal(judged(gpu_judge, &facts), "");

	*facts.pkeys = (struct pkeys){ { 0xffff, 0x8000, 0x8003 } };
	assert_string_equal(judged(gpu_judge, &facts), "");
	facts.config.pkey = 3;
	assert_string_equal(judged(gpu_judge, &facts), "nccl-pkey");
	facts.nccl_pkey = "0x8003"; /* the key, where its index belongs */
	assert_string_equal(judged(gpu_judge, &facts), "nccl-pkey");
	facts.nccl_pkey = "2";
	assert_string_equal(judged(gpu_judge, &facts), "");
}

TEST(a_login_node_need_not_have_what_ib_conf_asks)
{
	struct stack_facts facts = node_under("");

	facts.config = config_of("MinPorts=2 MinRate=400");
	assert_string_equal(judged(fabric_judge, &facts), "too-few-ports rate-low");
	facts.compute_node = false;
	assert_string_equal(judged(fabric_judge, &facts), "?");
	facts.probe.node.ports.at->state = PORT_INIT;
	assert_string_equal(judged(fabric_judge, &facts), "port-init too-few-ports");
	facts.probe.node.ports.count = 0;
	assert_string_equal(judged(fabric_judge, &facts), "? ?");
}

TEST(open_mpi_prefers_ucx_only_on_some_drivers)
{
	struct stack_facts facts = node_under("");

	facts.openmpi.output = OPENMPI("5.0.7") UCX_PML PML("", "default");
	facts.openmpi_ucx.output = DRIVERS("mlx*", "default");
	STORE(facts.probe.node.ports.at->driver, "mlx5_core");
	assert_string_equal(judged(openmpi_judge, &facts), "");
	STORE(facts.probe.node.ports.at->driver, "bnxt_en");
	facts.srun_help.output = WITH_PLUGIN;
	assert_string_equal(judged(openmpi_judge, &facts), "openmpi-skips-ucx");
	facts.config.tcp_fallback = false;
	assert_string_equal(judged(openmpi_judge, &facts), "");
	facts.srun_help.output = "";
	assert_string_equal(judged(openmpi_judge, &facts), "openmpi-skips-ucx");
	facts.openmpi.output = OPENMPI("5.0.7") UCX_PML PML("ucx", "environment");
	assert_string_equal(judged(openmpi_judge, &facts), "");
	facts.openmpi.output = OPENMPI("5.0.7") UCX_PML PML("^cm", "environment");
	assert_string_equal(judged(openmpi_judge, &facts), "openmpi-skips-ucx");
	facts.openmpi_ucx.output = DRIVERS("any", "environment");
	assert_string_equal(judged(openmpi_judge, &facts), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(values_come_from_the_whole_key),
		RUN(uverbs_nodes_must_open_for_everyone),
		RUN(what_a_switch_does_not_tell_is_unchecked_and_no_finding),
		RUN(roots_registration_says_nothing_of_the_limit),
		RUN(a_crash_while_registering_is_critical),
		RUN(a_slow_ucx_need_not_be_installed_again),
		RUN(ucx_must_serve_each_port_of_the_pool),
		RUN(memlock_may_be_cured_in_slurm_or_by_the_plugin),
		RUN(a_ban_on_ucx_matters_unless_the_plugin_lifts_it),
		RUN(drained_nodes_must_come_back),
		RUN(gpudirect_takes_peermem_or_dma_buf),
		RUN(a_login_node_need_not_have_what_ib_conf_asks),
		RUN(open_mpi_prefers_ucx_only_on_some_drivers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
