/* SPDX-License-Identifier: MIT */
/* ib.conf as people save it, and OneSlurm's context. */
#include "cli/pin.h"
#include "lib/model/oneslurm.h"
#include "lib/read/library_files.h"
#include "tests/unit/unit.h"

static const char *settings_of(const char *text)
{
	struct config config = config_of(text);

	return pin_format(ARENA, &config);
}

static const char *error_of(const char *text)
{
	struct config config;
	const char *error = NULL;

	assert_int_equal(
		config_parse(ARENA,
			     &(struct config_source){ .path = "ib.conf", .node_name = "gpu07" },
			     text, &config, &error),
		-1);
	assert_int_equal(config.min_ports, UNSET);
	return error;
}

TEST(every_way_of_saving_gives_the_clean_files_result)
{
	static const char *const forms[] = {
		"Devices=mlx5_0,ib1 MinRate=200",
		"\xef\xbb\xbf"
		"Devices=mlx5_0,ib1\r\n\r\nMinRate=200\r\n",
		"Devices=mlx5_0,ib1\rMinRate=200\r",
		"  devices = mlx5_0 , ib1\t\tMINRATE= 200   # the site's\n",
		"Devices=\"mlx5_0,ib1\" MinRate='200'",
		"Devices=mlx5_0,\\\n    ib1 \\ # why\r\n MinRate=200 \\",
		"Devices=mlx5_0, \\\n ib1\\\nMinRate=200#x",
		"Devices=mlx5_0,ib1\xc2\xa0MinRate\xc2\xa0=\xc2\xa0"
		"200",
		"MinRate=1 Devices=x\n# a comment that ends in \\\nDevices=mlx5_0,ib1 MinRate=200",
		"NodeName = fat3, gpu[01-16] MinRate=200\nMinRate=1 "
		"Devices=mlx5_0,ib1\nNodeName=gpu7 MinRate=2",
	};

	for (size_t i = 0; i < LENGTH(forms); i++)
		assert_string_equal(settings_of(forms[i]), "Devices=mlx5_0,ib1\nMinRate=200\n");
}

TEST(every_key_is_read)
{
	struct config config = config_of("Devices=all ExcludeDevices=\"mlx5_[0,1], ib2\" "
					 "LinkLayer=ethernet DefaultDevices=CPU TCPFallback=No\n"
					 "Stacks=UCX,nccl UCXTransports=rc,sm Memlock=force "
					 "MemlockMin=1.5GiB MinPorts=2 MinRate=2.5\n"
					 "MinPCIeWidth=16 MinPCIeSpeed=32 PKey=0X800b "
					 "Firmware=28.* IPoIBSubnet=10.20.7.7/255.255.0.0\n"
					 "IPoIBInterface=ib0.8001 EthernetInterface=eno1 "
					 "Action=report Ignore=RATE-LOW FailJobs=none\n"
					 "GraceTime=0.5 Timeout=20 UndrainAfter=never "
					 "StateDir=\"/a b#c\" MetricsFile=/m Scontrol=/s");

	assert_int_equal(config.devices.count, 0);
	assert_int_equal(config_of("Devices=all,").devices.count, 0);
	assert_string_equal(text_join(ARENA, &config.exclude_devices, "|"), "mlx5_[0,1]|ib2");
	assert_true(config.link_layer == LINK_ETHERNET && config.default_devices == DEVICES_CPU &&
		    config_is_rdma_only(&config));
	assert_true(config.stacks == (STACK_UCX | STACK_NCCL) && config.memlock == MEMLOCK_FORCE);
	assert_string_equal(config.ucx_transports, "rc,sm");
	assert_int_equal(config.memlock_min, 3 << 29);
	assert_true(config.min_ports == 2 && config.min_rate == 2.5 && config.min_pcie_width == 16);
	assert_true(config.min_pcie_speed == 32 && config.pkey == 0x800b &&
		    config.firmware.count == 1);
	assert_string_equal(ipv4_format(ARENA, config.ipoib_subnet), "10.20.0.0/16");
	assert_string_equal(config.ipoib_interface, "ib0.8001");
	assert_string_equal(config.ethernet_interface, "eno1");
	assert_true(config.action == ACTION_REPORT && config.fail_jobs == FAIL_NONE &&
		    config_ignores(&config, FINDING_RATE_LOW));
	assert_true(config.grace_time == 0.5 && config_probe_seconds(&config) == 18 &&
		    config.undrain_after == NEVER);
	assert_string_equal(config.state_dir, "/a b#c");
	assert_string_equal(config.metrics_file, "/m");
	assert_string_equal(config.scontrol, "/s");
	assert_string_equal(config_of(pin_format(ARENA, &config)).state_dir, "/a b#c");
}

TEST(a_nodes_line_can_unset_what_the_general_ones_ask)
{
	struct config config = config_of(
		"PKey=0x1 IPoIBSubnet=10.0.0.0 IPoIBInterface=ib0 Firmware=[0-12-3]\n"
		"NodeName=gpu07 PKey=none IPoIBSubnet=none IPoIBInterface=none ExcludeDevices=all");

	assert_false(config.pkey || config.ipoib_subnet.prefix || config.ipoib_interface);
	assert_string_equal(config.exclude_devices.at[0], "*");
}

static const char *listed(struct library_settings settings)
{
	struct text text = { 0 };

	FOR_EACH (setting, &settings)
		text_add(ARENA, &text, "<%s|%s>", setting->name, setting->value);
	return text_string(&text);
}

TEST(a_file_of_ucx_or_open_mpi_is_read_as_ini)
{
	const char *text = "A=1\nA = 2;3 ; why\n[ARM]\nCPU vendor=Fujitsu\nA=4\n[all]\nB=5\n#C=6";

	assert_string_equal(listed(library_files_parse_ini(ARENA, text)), "<A|2;3><B|5>");
	assert_string_equal(listed(library_files_parse_ini(ARENA, "A =;x")), "<A|;x>");
	assert_string_equal(listed(library_files_parse_ini(ARENA, "\xef\xbb\xbf"
								  "A=1\r\n")),
			    "<A|1>");
}

TEST(in_nccl_conf_the_first_line_wins_and_nothing_is_trimmed)
{
	assert_string_equal(
		listed(library_files_parse_nccl(
			ARENA, "A=0\nA=1\n#B=2\n C=3\nD =4\nE= 5 # why\nnothing\nF==x")),
		"<A|0>< C|3><D |4><E| 5 # why><F|=x>");
}

TEST(a_mistake_is_named_with_its_line_and_its_remedy)
{
	static const char *const mistakes[][3] = {
		{ "MinPorts=1\r\n\r\nMinRte=2", "ib.conf:3: unknown key \"MinRte\"",
		  "did you mean MinRate?" },
		{ "MinPorts=1 \\\n Memlock=rise", "ib.conf:2: Memlock cannot be \"rise\"",
		  "did you mean raise?" },
		{ "MinRate= MinPorts=2", "ib.conf:1: MinRate", "no value" },
		{ "MinRate=\nMinPorts=2", "ib.conf:1: MinRate", "no value" },
		{ "MinRate 200", "MinRate", "Key=Value" },
		{ "MinRate: 200", "did you mean MinRate?", "Key=Value" },
		{ "MinRate=200 Gb/s", "\"Gb/s\"", "Key=Value" },
		{ "Devices=mlx5_0 mlx5_1", "\"mlx5_1\"", "commas" },
		{ "UndrainAfter=5 min", "\"min\" is not Key=Value", "no unit" },
		{ "RDMANodes=gpu[1-4] cpu1", "\"cpu1\" is not Key=Value", "commas" },
		{ "RDMANodes=Yes", "RDMANodes", "a host list" },
		{ "RDMANodes=ALL,gpu1", "RDMANodes", "only all" },
		{ "MinRate=200G", "\"200G\"", "no unit" },
		{ "MinRate=2,5", "\"2,5\"", "2.5" },
		{ "MinPorts=-1", "MinPorts", "from 0" },
		{ "MinPorts=99999999999999999999999", "MinPorts", "from 0" },
		{ "Timeout=0", "Timeout", "from 1" },
		{ "GraceTime=1e9", "GraceTime", "3600" },
		{ "UndrainAfter=5m", "UndrainAfter", "never" },
		{ "MemlockMin=1X", "MemlockMin", "1G" },
		{ "PKey=8001", "PKey", "0x" },
		{ "PKey=0x8000", "PKey", "0x0001" },
		{ "IPoIBSubnet=10.20.0/24", "IPoIBSubnet", "10.20.0.0/24" },
		{ "IPoIBSubnet=10.20.0.0/255.0.255.0", "IPoIBSubnet", "/24" },
		{ "IPoIBInterface=ib0,ib1", "IPoIBInterface", "one interface" },
		{ "UCXTransports=tcp", "UCXTransports", "allows RDMA" },
		{ "TCPFallback=false", "\"false\": it takes one of", "no, yes" },
		{ "Ignore=rate-lo", "Ignore", "did you mean rate-low?" },
		{ "StateDir=run", "StateDir", "absolute" },
		{ "Devices=\"mlx5_0\nMinPorts=1", "ib.conf:1: Devices", "quote" },
		{ "Devices=\xe2\x80\x9cmlx5_0\xe2\x80\x9d", "Devices", "plain characters" },
		{ "Devices=%n\xff", "\"%n\\xff\"", "plain characters" },
		{ "Devices=none", "Devices", "DefaultDevices" },
		{ "Devices=mlx5_[0-11]", "Devices", "one character" },
		{ "NodeName=fat[1-2]\n  MinPorts=8", "ib.conf:2", "end that line with \\" },
		{ "MinPorts=1 NodeName=gpu07", "NodeName", "first" },
		{ "NodeName=gpu[3-1] MinPorts=1", "NodeName", "must rise" },
		{ "NodeName=DEFAULT MinPorts=1", "NodeName", "leave NodeName out" },
		{ "NodeName=gpu07 MinPorts=2\nMinPorts=x", "ib.conf:2", "MinPorts" },
	};

	for (size_t i = 0; i < LENGTH(mistakes); i++) {
		assert_contains(error_of(mistakes[i][0]), mistakes[i][1]);
		assert_contains(error_of(mistakes[i][0]), mistakes[i][2]);
	}
	assert_contains(error_of(text_format(ARENA, "Devices=%020000d", 1)), "16 KiB");
}

TEST(a_bad_line_for_other_nodes_only_warns_with_the_same_text)
{
	const char *text = "NodeName=gpu08 MinRat=2 \\\n Devices=\"x\nMinPorts=3";
	struct config_source source = { .path = "ib.conf",
					.node_name = "gpu07",
					.check_every_line = true };
	struct config config;
	const char *error;

	assert_int_equal(config_parse(ARENA, &source, text, &config, &error), 0);
	assert_int_equal(config.min_ports, 3);
	assert_string_equal(summary(&config.warnings), "warning config-line NodeName");

	const char *warning = config.warnings.at[0].message;
	source.node_name = "gpu08";
	assert_int_equal(config_parse(ARENA, &source, text, &config, &error), -1);
	assert_string_equal(error, warning);
}

TEST(oneslurms_file_is_read_as_oneslurm_reads_it)
{
	struct oneslurm read =
		oneslurm_parse(ARENA, "junk\nexport ONEAPP_SLURM_INFINIBAND_ENABLE=\"NO\"\n"
				      "export KEY=\"a \"quoted\"\nline\"\n"
				      "export ONEAPP_SLURM_IPOIB_SUBNET=\" 10.20.0.0\n\"\n"
				      "export ONEAPP_SLURM_INFINIBAND_ENABLE=\"yEs\"");

	assert_true(read.infiniband);
	assert_string_equal(read.subnet, "10.20.0.0");
	assert_true(
		oneslurm_parse(ARENA, "export ONEAPP_SLURM_INFINIBAND_ENABLE=\"1\"\n").infiniband);
	assert_false(oneslurm_parse(ARENA, "export ONEAPP_SLURM_INFINIBAND_ENABLE=\"true\"\n")
			     .infiniband);
	assert_false(oneslurm_parse(ARENA, "export ONEAPP_SLURM_INFINIBAND_ENABLE_X=\"YES\"\n")
			     .infiniband);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(every_way_of_saving_gives_the_clean_files_result),
		RUN(every_key_is_read),
		RUN(a_nodes_line_can_unset_what_the_general_ones_ask),
		RUN(a_file_of_ucx_or_open_mpi_is_read_as_ini),
		RUN(in_nccl_conf_the_first_line_wins_and_nothing_is_trimmed),
		RUN(a_mistake_is_named_with_its_line_and_its_remedy),
		RUN(a_bad_line_for_other_nodes_only_warns_with_the_same_text),
		RUN(oneslurms_file_is_read_as_oneslurm_reads_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
