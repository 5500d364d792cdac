/* SPDX-License-Identifier: MIT */
/* Options, marks and each stack's variables, beyond what tests/cases shows. */
#include "lib/model/ucx_tls.h"
#include "lib/plan/ucx_devices.h"
#include "tests/unit/planning.h"

#define STEERED "DefaultDevices=auto"

static char **with(char *const *environment, const char *name, const char *new_value)
{
	return applied(environment,
		       &(struct changes){ .at = &(struct change){ name, new_value }, .count = 1 });
}

static bool is_steered(const char *config, const char *options)
{
	struct outcome step = STEP(NULL, .config = config, .options = options);

	for (char **entry = step.environment; *entry; entry++)
		if (!text_after(*entry, "SLURM_IB_"))
			return true;
	assert_string_equal(value(step, "SLURM_IB_PORTS"), "mlx5_0:1,mlx5_1:1");
	return false;
}

TEST(only_a_request_of_the_step_or_the_site_sets_another_programs_variable)
{
	static const char *const requests[] = {
		"DefaultDevices=auto",	"DefaultDevices=cpu",	 "DefaultDevices=all",
		"Devices=mlx5_*",	"ExcludeDevices=mlx5_9", "Stacks=ucx",
		"RDMANodes=gpu[01-08]", "TCPFallback=no",
	};
	static const char *const options[] = { "devices=auto", "require", "rails=1", "tls=rc",
					       "stacks=nccl" };

	for (size_t i = 0; i < LENGTH(requests); i++)
		assert_true(is_steered(requests[i], ""));
	for (size_t i = 0; i < LENGTH(options); i++)
		assert_true(is_steered("", options[i]));
	assert_false(is_steered("", "verbose report"));
	assert_false(is_steered("DefaultDevices=library Devices=all ExcludeDevices=none "
				"RDMANodes=none TCPFallback=yes MinPorts=2 EthernetInterface=eth0",
				""));
}

TEST(a_step_that_is_not_steered_is_still_judged_and_may_use_any_port)
{
	struct memlock limit = { 65536, UINT64_MAX, "65536" };
	struct node node = worker();
	const struct port *denied = &node.ports.at[0];
	struct outcome step = STEP(environment_of("UCX_TLS=tcp"), .node = &node,
				   .task.memlock = &limit, .task.denied = { &denied, 1 });

	assert_string_equal(step.findings, "warning tls-no-rdma UCX_TLS");
	assert_true(step.plan.raise_memlock);
	assert_true(step.plan.ports.count == 1 && step.plan.used.count == 2);
}

TEST(a_step_that_is_not_steered_loses_what_an_earlier_step_was_given)
{
	struct outcome earlier = STEP(NULL, .options = "require");

	assert_string_equal(STEP(earlier.environment, .config = "").environment[0],
			    "SLURM_IB_PORTS=mlx5_0:1,mlx5_1:1");
	assert_null(STEP(earlier.environment, .config = "").environment[1]);
}

TEST(the_host_of_containers_is_not_steered_for_their_sake)
{
	struct config config = config_of("");
	struct node node = worker();

	FOR_EACH (port, &node.ports)
		STORE(port->physical, node.ports.at[0].pci.address);
	node.ports.at[1].is_virtual_function = true;
	STORE(node.ports.at[0].interface, "ib0");
	candidates_mark(&config, &node);
	assert_string_equal(value(STEP(NULL, .node = &node), "UCX_NET_DEVICES"), "(unset)");
	STORE(node.ports.at[0].interface, "");
	STORE(node.ports.at[1].interface, "ib0");
	candidates_mark(&config, &node);
	assert_string_equal(value(STEP(NULL, .node = &node), "UCX_NET_DEVICES"),
			    "mlx5_1:1,ib0,eth0");
}

TEST(ucxs_warnings_are_hidden_only_from_a_user_who_set_nothing)
{
	const char *name = "UCX_WARN_INVALID_CONFIG";
	struct outcome first = STEP(NULL, .config = STEERED,
				    .task.settings = in_file("/etc/ucx/ucx.conf", "UCX_X", "1"));

	assert_string_equal(value(first, name), "n");
	assert_string_equal(value(STEP(first.environment, .config = STEERED), name), "n");
	assert_string_equal(
		value(STEP(with(first.environment, "UCX_X", "1"), .config = STEERED), name),
		"(unset)");
	assert_string_equal(value(STEP(NULL, .config = STEERED,
				       .task.settings = in_file("./ucx.conf", "UCX_X", "1")),
				  name),
			    "(unset)");
}

TEST(an_inherited_option_yields_to_what_the_script_set_since)
{
	struct outcome script = STEP(NULL, .options = "devices=auto", .batch = true);
	char **changed = with(script.environment, "UCX_NET_DEVICES", "mlx5_1:1");
	struct outcome inherited = STEP(changed, .options = "devices=auto");
	struct outcome other = STEP(changed, .options = "devices=mlx5_0");

	assert_string_equal(value(inherited, "UCX_NET_DEVICES"), "mlx5_1:1");
	assert_string_equal(value(inherited, "UCX_TLS"), "(unset)");
	assert_string_equal(value(inherited, "OMPI_MCA_pml"), "");
	assert_string_equal(inherited.findings, "");
	assert_string_equal(value(other, "UCX_NET_DEVICES"), "mlx5_0:1");
	assert_string_equal(other.findings, "warning env-overridden UCX_NET_DEVICES");
}

TEST(tcp_that_the_script_chose_is_not_stranded_by_the_inherited_option)
{
	struct outcome script =
		STEP(environment_of("UCX_TLS=tcp"), .options = "devices=auto", .batch = true);
	struct outcome step =
		STEP(with(script.environment, "UCX_TLS", "tcp"), .options = "devices=auto");

	assert_string_equal(value(script, "UCX_TLS"), "(unset)");
	assert_string_equal(script.findings, "warning env-overridden UCX_TLS");
	assert_string_equal(value(step, "UCX_TLS"), "tcp");
	assert_string_equal(value(step, "UCX_NET_DEVICES"), "(unset)");
	assert_string_equal(value(step, "OMPI_MCA_pml"), "(unset)");
	assert_string_equal(step.findings, "warning tls-no-rdma UCX_TLS");
}

TEST(sallocs_option_beats_what_was_set_before_it_but_not_after)
{
	struct environment shell = environment_from(ARENA, environment_of("UCX_NET_DEVICES=eth0"));

	environment_record_allocation(&shell, options_of("devices=all"));
	char **allocated = applied(shell.inherited, &shell.changes);
	assert_string_equal(value(STEP(allocated, .options = "devices=all"), "UCX_NET_DEVICES"),
			    "mlx5_0:1,mlx5_1:1");
	assert_string_equal(
		value(STEP(with(allocated, "UCX_NET_DEVICES", "ib0"), .options = "devices=all"),
		      "UCX_NET_DEVICES"),
		"ib0");
}

TEST(a_mark_that_outlived_its_value_is_harmless)
{
	struct outcome step = STEP(environment_of("SLURM_IB_SET_UCX_TLS=^tcp SLURM_IB_PORTS=old"),
				   .options = "devices=none");

	assert_null(step.environment[0]);
}

TEST(the_tls_option_is_set_and_never_strands_the_devices)
{
	struct outcome rdma = STEP(environment_of("UCX_TLS=ud"), .options = "tls=rc,sm");
	struct outcome tcp = STEP(NULL, .options = "devices=auto tls=tcp,self");
	struct outcome bare = STEP(NULL, .options = "devices=mlx5_0 tls=rc_verbs,tcp");

	assert_string_equal(value(rdma, "UCX_TLS"), "rc,sm");
	assert_string_equal(rdma.findings, "warning env-overridden UCX_TLS");
	assert_string_equal(value(tcp, "UCX_NET_DEVICES"), "(unset)");
	assert_string_equal(tcp.findings, "warning tls-no-rdma UCX_TLS");
	assert_string_equal(value(bare, "UCX_NET_DEVICES"), "mlx5_0:1,ib0,eth0");
}

TEST(an_option_beats_ucx_conf_even_where_it_would_set_no_transports)
{
	struct outcome step = STEP(NULL, .config = "UCXTransports=none", .options = "devices=auto",
				   .task.settings = in_file("/etc/ucx/ucx.conf", "UCX_TLS", "tcp"));

	assert_string_equal(value(step, "UCX_TLS"), "all");
	assert_contains(step.plan.findings.at[0].message, "/etc/ucx/ucx.conf");
	assert_string_equal(
		value(STEP(NULL, .config = "UCXTransports=none", .options = "require"), "UCX_TLS"),
		"(unset)");
}

TEST(require_refuses_the_users_interfaces_but_none_is_never_refused)
{
	struct node bare = { 0 };

	assert_string_equal(
		STEP(environment_of("UCX_NET_DEVICES=eth0"), .options = "require").findings,
		"critical devices-no-rdma UCX_NET_DEVICES");
	assert_string_equal(STEP(NULL, .node = &bare, .options = "devices=none require").findings,
			    "");
	assert_string_equal(STEP(NULL, .node = &bare, .options = "require").findings,
			    "critical no-usable-port node");
}

TEST(an_option_that_needs_ports_opts_in)
{
	assert_string_equal(
		value(STEP(NULL, .config = "DefaultDevices=none", .options = "require"), "UCX_TLS"),
		"^tcp");
	assert_null(STEP(NULL, .config = "DefaultDevices=none TCPFallback=no", .options = "verbose")
			    .environment[0]);
}

TEST(the_ban_is_lifted_only_for_an_rdma_only_step_with_enough_memlock)
{
	struct memlock low = { 65536, 65536, NULL };
	struct outcome loose = STEP(NULL, .task.openmpi_pml = "^ucx");
	struct outcome starved = STEP(NULL, .options = "devices=auto", .task.memlock = &low);
	struct outcome own = STEP(environment_of("OMPI_MCA_pml=ob1"), .options = "devices=auto",
				  .task.openmpi_pml = "");

	assert_string_equal(loose.findings, "warning openmpi-bans-ucx OMPI_MCA_pml");
	assert_contains(loose.plan.findings.at[0].message, "--ib-devices=auto");
	assert_string_equal(STEP(NULL, .task.openmpi_pml = "").findings, "");
	assert_string_equal(
		STEP(NULL, .config = "TCPFallback=no", .task.openmpi_pml = "^ucx").findings, "");
	assert_string_equal(value(starved, "OMPI_MCA_pml"), "(unset)");
	assert_string_equal(starved.findings, "warning memlock-low node");
	assert_string_equal(value(own, "OMPI_MCA_pml"), "ob1");
	assert_contains(own.plan.findings.at[0].message, "unset OMPI_MCA_pml");
}

TEST(ipoib_avoids_the_pairs_that_are_fatal)
{
	struct outcome script = STEP(NULL, .options = "stacks=ipoib", .batch = true);
	struct outcome step =
		STEP(environment_of("OMPI_MCA_btl_tcp_if_exclude=lo "
				    "MPIR_CVAR_CH3_INTERFACE_HOSTNAME=n1 FI_TCP_IFACE=eth0"),
		     .options = "stacks=ipoib");

	assert_string_equal(value(script, "HYDRA_IFACE"), "ib0");
	assert_string_equal(value(script, "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE"), "(unset)");
	assert_string_equal(value(step, "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE"), "(unset)");
	assert_string_equal(value(step, "OMPI_MCA_btl_tcp_if_include"), "(unset)");
	assert_string_equal(value(step, "FI_TCP_IFACE"), "eth0");
	assert_string_equal(value(step, "NCCL_SOCKET_IFNAME"), "=ib0");
}

TEST(ipoib_that_is_down_sets_nothing)
{
	struct node node = worker();

	node.interfaces.at[1].carrier = NO;
	struct outcome step = STEP(NULL, .node = &node, .options = "stacks=ipoib");
	assert_string_equal(step.findings, "warning ipoib-down ib0");
	assert_string_equal(value(step, "GLOO_SOCKET_IFNAME"), "(unset)");
	assert_string_equal(value(step, "UCX_NET_DEVICES"), "mlx5_0:1,mlx5_1:1,eth0");
}

TEST(a_task_is_offered_only_what_it_may_open)
{
	struct node node = worker();
	const struct port *denied[] = { &node.ports.at[0], &node.ports.at[1] };

	assert_string_equal(
		value(STEP(NULL, .node = &node, .task.denied = { denied, 1 }), "SLURM_IB_PORTS"),
		"mlx5_1:1");
	assert_string_equal(STEP(NULL, .node = &node, .task.denied = { denied, 2 }).findings,
			    "warning no-usable-port task");
	assert_string_equal(
		STEP(NULL, .node = &node, .options = "devices=auto", .task.denied = { denied, 2 })
			.findings,
		"critical no-usable-port task");
}

TEST(devname_gets_a_hint)
{
	struct outcome step = STEP(NULL, .task.network = "devname=mlx5_1,ip");

	assert_string_equal(step.findings, "warning network-devname --network");
	assert_contains(step.plan.findings.at[0].message, "--ib-devices=\"mlx5_1\"");
}

static const char *fence(const char *options, const struct config *config, const char *inherited)
{
	struct environment environment = environment_cleaned(ARENA, environment_of(inherited));

	plan_fence(&environment, options_of(options), config);
	return value((struct outcome){ .environment = applied(environment.inherited,
							      &environment.changes) },
		     "SLURM_PMIX_FENCE");
}

TEST(an_rdma_only_step_gets_the_ring_fence_and_every_node_keeps_sruns_choice)
{
	struct config loose = config_of(""), strict = config_of("TCPFallback=no");
	struct config partly = config_of("NodeName=ib[1-4] tcpfallback=NO");

	assert_string_equal(fence("devices=auto", &loose, ""), "ring");
	assert_string_equal(fence("", &strict, ""), "ring");
	assert_string_equal(fence("", &loose, ""), "(unset)");
	assert_string_equal(fence("", &partly, ""), "ring");
	assert_string_equal(fence("devices=none", &partly, ""), "(unset)");
	assert_string_equal(fence("", &strict, "SLURM_PMIX_FENCE=tree"), "tree");
	assert_string_equal(
		fence("", &loose, "SLURM_PMIX_FENCE=ring SLURM_IB_SET_SLURM_PMIX_FENCE=ring"),
		"ring");
	struct config mixed = config_of("RDMANodes=ib[1-4]");
	assert_string_equal(fence("", &mixed, ""), "ring");
	loose.oneslurm_denied = true;
	assert_string_equal(fence("", &loose, ""), "ring");
}

TEST(a_step_that_did_not_ask_never_loses_tcp)
{
	struct node node = worker();

	STORE(node.interfaces.at[1].master, "bond0");
	node.interfaces.at[1].has_address = false;
	add_interface(&node, "bond0", INTERFACE_IPOIB, NO_PORT, "10.20.0.11");
	assert_string_equal(value(STEP(NULL, .node = &node, .config = STEERED), "UCX_NET_DEVICES"),
			    "mlx5_0:1,mlx5_1:1,bond0,eth0");
	assert_string_equal(
		value(STEP(NULL, .node = &node, .config = STEERED " EthernetInterface=eth9"),
		      "UCX_NET_DEVICES"),
		"mlx5_0:1,mlx5_1:1,bond0,eth0");
	node.interfaces.count = 1;
	node.interfaces.at[0].stays_on_node = true;
	assert_string_equal(value(STEP(NULL, .node = &node, .config = STEERED), "UCX_NET_DEVICES"),
			    "(unset)");
	assert_string_equal(value(STEP(environment_of("UCX_NET_DEVICES=mlx5_0:1"),
				       .options = "devices=auto tls=tcp"),
				  "UCX_NET_DEVICES"),
			    "all");
}

TEST(a_pml_that_insists_is_kept_and_one_that_bans_is_refused_under_require)
{
	struct library_settings site = in_file("/etc/openmpi/mca.conf", "OMPI_MCA_pml", "ucx");

	assert_string_equal(
		value(STEP(NULL, .task.settings = site, .options = "devices=auto"), "OMPI_MCA_pml"),
		"(unset)");
	assert_string_equal(STEP(environment_of("OMPI_MCA_pml=ob1"), .options = "require",
				 .task.openmpi_pml = "")
				    .findings,
			    "critical openmpi-bans-ucx OMPI_MCA_pml");
}

TEST(transport_lists_are_read_as_ucx_reads_them)
{
	static const char *const rdma[] = { "all",	  "^tcp", "ib",	    "dc_x,sm",
					    "\\ud_verbs", "^rc",  "^rc,dc", "ud_v" };
	static const char *const none[] = { "",	  "tcp",    "^ib",	  "^rc,ud,dc", "all,rc",
					    "RC", "sm, rc", "ud:aux,tcp", "\\rc",      "tcp,^ib" };

	for (size_t i = 0; i < LENGTH(rdma); i++)
		assert_true(ucx_tls_parse(ARENA, rdma[i]).rdma);
	for (size_t i = 0; i < LENGTH(none); i++)
		assert_false(ucx_tls_parse(ARENA, none[i]).rdma);
	assert_false(ucx_tls_parse(ARENA, "^cuda").cuda);
	assert_true(ucx_tls_parse(ARENA, "rc,rocm").rocm);
}

TEST(device_lists_of_every_ucx_release_are_understood)
{
	static const char *const good[] = { "all",	 "mlx5_1", "mlx5_[0-3]:1",
					    "^mlx5_0:1", "^eth0",  "mlx5_0:1,eth0" };
	struct node node = worker();

	for (size_t i = 0; i < LENGTH(good); i++) {
		assert_true(ucx_devices_judge(ARENA, &node, good[i]).rdma);
		assert_null(ucx_devices_judge(ARENA, &node, good[i]).unknown);
	}
	assert_false(ucx_devices_judge(ARENA, &node, "").rdma);
	assert_false(ucx_devices_judge(ARENA, &node, "^mlx5_0,mlx5_1").rdma);
	assert_string_equal(ucx_devices_judge(ARENA, &node, "mlx5_0:1, mlx5_1:1").unknown,
			    " mlx5_1:1");
	assert_string_equal(ucx_devices_judge(ARENA, &node, "mlx5_[0-1]:2").unknown,
			    "mlx5_[0-1]:2");
}

TEST(ucx_and_nccl_get_no_more_entries_than_they_take)
{
	struct node node = { 0 };

	for (int i = 0; i < 100; i++)
		add_port(&node, text_format(ARENA, "mlx5_%d", i));
	add_interface(&node, "eth0", INTERFACE_ETHERNET, NO_PORT, "172.16.0.11");

	struct outcome step = STEP(NULL, .node = &node, .options = "stacks=nccl");
	struct strings devices = text_split(ARENA, value(step, "UCX_NET_DEVICES"), ',');
	assert_int_equal(devices.count, 64);
	assert_string_equal(devices.at[63], "eth0");
	assert_int_equal(text_split(ARENA, value(step, "NCCL_IB_HCA"), ',').count, 32);
}

TEST(a_bad_option_is_named_with_its_remedy_and_changes_nothing)
{
	static const char *const bad[] = { "",	   ",",	       "a\nb",	  "%n",	    "\"x\"",
					   "\xff", "map_hca:", "^mlx5_0", "mlx5_[0" };
	struct options *options = options_of("devices=cpu");
	char *huge = arena_alloc(ARENA, 100001, 1);

	for (size_t i = 0; i < LENGTH(bad); i++)
		assert_contains(options_set(ARENA, options, OPTION_DEVICES, bad[i]),
				"slurm-ib ports");
	assert_in_range(strlen(options_set(ARENA, options, OPTION_TLS, memset(huge, 'a', 100000))),
			100, 300);
	assert_contains(options_set(ARENA, options, OPTION_RAILS, "0"), "from 1");
	assert_contains(options_set(ARENA, options, OPTION_TLS, "rc, sm"), "no spaces");
	assert_contains(options_set(ARENA, options, OPTION_STACKS, "ncl"), "did you mean nccl");
	assert_int_equal(options->mode, DEVICES_CPU);
	assert_null(options->given[OPTION_TLS]);
}

TEST(a_stray_comma_does_not_turn_a_keyword_into_a_device)
{
	assert_int_equal(options_of("devices=Cpu,")->mode, DEVICES_CPU);
	assert_int_equal(options_of("devices=,map_hca:ib0,ib1")->mode, DEVICES_MAP);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(only_a_request_of_the_step_or_the_site_sets_another_programs_variable),
		RUN(a_step_that_is_not_steered_is_still_judged_and_may_use_any_port),
		RUN(a_step_that_is_not_steered_loses_what_an_earlier_step_was_given),
		RUN(the_host_of_containers_is_not_steered_for_their_sake),
		RUN(ucxs_warnings_are_hidden_only_from_a_user_who_set_nothing),
		RUN(an_inherited_option_yields_to_what_the_script_set_since),
		RUN(tcp_that_the_script_chose_is_not_stranded_by_the_inherited_option),
		RUN(sallocs_option_beats_what_was_set_before_it_but_not_after),
		RUN(a_mark_that_outlived_its_value_is_harmless),
		RUN(the_tls_option_is_set_and_never_strands_the_devices),
		RUN(an_option_beats_ucx_conf_even_where_it_would_set_no_transports),
		RUN(require_refuses_the_users_interfaces_but_none_is_never_refused),
		RUN(an_option_that_needs_ports_opts_in),
		RUN(the_ban_is_lifted_only_for_an_rdma_only_step_with_enough_memlock),
		RUN(ipoib_avoids_the_pairs_that_are_fatal),
		RUN(ipoib_that_is_down_sets_nothing),
		RUN(a_task_is_offered_only_what_it_may_open),
		RUN(devname_gets_a_hint),
		RUN(an_rdma_only_step_gets_the_ring_fence_and_every_node_keeps_sruns_choice),
		RUN(a_step_that_did_not_ask_never_loses_tcp),
		RUN(a_pml_that_insists_is_kept_and_one_that_bans_is_refused_under_require),
		RUN(transport_lists_are_read_as_ucx_reads_them),
		RUN(device_lists_of_every_ucx_release_are_understood),
		RUN(ucx_and_nccl_get_no_more_entries_than_they_take),
		RUN(a_bad_option_is_named_with_its_remedy_and_changes_nothing),
		RUN(a_stray_comma_does_not_turn_a_keyword_into_a_device),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
