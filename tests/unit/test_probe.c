/* SPDX-License-Identifier: MIT */
/* The probe's readers of addresses and meters, and the reader of its answer. */
#include "lib/model/probe_answer.h"
#include "probe/node/meters.h"
#include "probe/node/read.h"
#include "tests/unit/scratch.h"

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

	meters = meters_read(&root, &node);
	FOR_EACH (meter, &meters)
		text_add(ARENA, &seen, "%s>%s:%dx%d ", meter->name, meter->shares,
			 (int)meter->counts[SENT], (int)meter->unit);
	assert_string_equal(
		seen.at,
		"mlx5_0:1>:22x4 rxe0:1>eth1:33x4214 eth0>:11x1 eth1>:-1x1 ib0>mlx5_0:1:-1x1 ");
}

#define PORT "port name=mlx5_0:1 exclusion=none\n"

static struct probe_answer answer(const char *records)
{
	return probe_answer_read(ARENA, text_format(ARENA, PROBE_ANSWER_START "%s", records));
}

TEST(what_a_later_release_adds_to_an_answer_is_skipped)
{
	struct probe_answer read =
		answer("gadget name=x\nport name=a:1 later=1 exclusion=none\n"
		       "port name=b:1 exclusion=later\ndone part=later\ndone part=sysfs\n");

	assert_null(read.problem);
	assert_int_equal(read.done, PART_SYSFS);
	assert_int_equal(read.node.ports.count, 2);
	assert_true(port_is_candidate(&read.node.ports.at[0]));
	assert_false(port_is_candidate(&read.node.ports.at[1]));
}

TEST(a_record_that_points_outside_the_node_ends_the_answer)
{
	static const char *const bad[] = {
		PORT "interface name=ib0 port=1\n",
		PORT "verbs port=mlx5_1:1 opens=yes\n",
		"numa id=0 distances=10,20\n",
		"numa distances=10 cpus=0-3 places=0\n",
		"numa distances=10 cpus=0,0 places=0-1\n",
		"port name=a:1 netdev=longer-than-an-interface-name\n",
		"port rate=200\n",
		"node boot_id=\n",
		"meter name=eth0 unit=0\n",
	};

	for (size_t i = 0; i < LENGTH(bad); i++) {
		struct probe_answer read =
			answer(text_format(ARENA, "%sdone part=sysfs\n", bad[i]));

		assert_contains(read.problem, "gave a bad record");
		assert_int_equal(read.done, PART_START);
	}
}

TEST(what_the_probe_says_as_nobody_can_add_no_port_and_nothing_to_save)
{
	static const char *const late[] = { "port name=b:1\n",
					    "vpd address=0000:10:00.0 role=management\n",
					    "verbs port=mlx5_0:1 opens=no\n", "done part=start\n" };

	for (size_t i = 0; i < LENGTH(late); i++) {
		struct probe_answer read =
			answer(text_format(ARENA, PORT "done part=verbs\n%s", late[i]));

		assert_true(read.done == PART_VERBS && read.node.ports.count == 1 &&
			    !read.new_vpds.count && read.node.ports.at[0].opens == UNKNOWN);
	}
}

TEST(a_late_or_bad_record_leaves_what_was_read_before_it)
{
	static const char *const late[] = {
		"node boot_id=other time=1\n",
		"notes log_denied=1 omission=x log_denied=bad\n",
		"cable port=mlx5_0:1 switch_port=9 rate=bad\n",
		"reporter port=mlx5_0:1 is_in_fatal_error=1 errors=bad\n",
	};

	for (size_t i = 0; i < LENGTH(late); i++) {
		struct node node =
			answer(text_format(ARENA,
					   "node boot_id=b time=5\n" PORT
					   "cable port=mlx5_0:1 switch_port=7\ndone part=verbs\n%s",
					   late[i]))
				.node;

		assert_string_equal(node.facts.boot_id, "b");
		assert_true(node.facts.time == 5 && !node.facts.log_denied &&
			    !*node.facts.omission);
		assert_true(node.ports.at[0].cable.switch_port == 7 &&
			    !node.ports.at[0].is_in_fatal_error);
	}
}

TEST(a_line_that_was_cut_short_does_not_count)
{
	assert_int_equal(answer(PORT "done part=sysfs").done, PART_START);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(this_nodes_addresses_come_from_the_kernel),
		RUN(a_byte_is_metered_only_where_it_meets_the_wire),
		RUN(what_a_later_release_adds_to_an_answer_is_skipped),
		RUN(a_record_that_points_outside_the_node_ends_the_answer),
		RUN(what_the_probe_says_as_nobody_can_add_no_port_and_nothing_to_save),
		RUN(a_late_or_bad_record_leaves_what_was_read_before_it),
		RUN(a_line_that_was_cut_short_does_not_count),
	};

	return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
