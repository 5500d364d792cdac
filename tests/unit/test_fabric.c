/* SPDX-License-Identifier: MIT */
/* The questions through one port, put to a stub of a switch. tests/lab/fabric has a real OpenSM. */
#include "tests/unit/unit.h"

#include <math.h>

#include "lib/health/judge.h"
#include "lib/model/pool.h"
#include "probe/fabric/survey.h"

enum neighbour {
	NOTHING,
	ADAPTER,
	SWITCH,
	MUTE
};

struct leaf {
	enum neighbour ports[9]; /* ours is 1 */
	bool manager_is_dead, drops_all, drops_counters, forbids_smps;
	uint8_t port_info[64], counters[64]; /* of both ends */
	int sent, forbidden;
};

static struct leaf healthy_leaf(void)
{
	return (struct leaf){ .ports = { [1] = ADAPTER, [2] = ADAPTER, [7] = SWITCH },
			      /* LID 5, extended speeds, 4X HDR active and enabled */
			      .port_info = { [17] = 5,
					     [22] = 0x40,
					     [29] = 3,
					     [31] = 2,
					     [32] = 4,
					     [35] = 0x47,
					     [62] = 0x47,
					     [63] = 7 },
			      .counters = { [1] = 1 } };
}

static size_t answer(void *context, const struct mad *request, struct mad *reply)
{
	struct leaf *leaf = context;
	int hops = request->bytes[7], attribute = request->bytes[17], of = request->bytes[23];
	enum neighbour node = hops == 2 ? leaf->ports[request->bytes[130]] : SWITCH;
	uint8_t *data = reply->bytes + 64;

	if (leaf->forbids_smps && mad_class(request) != MAD_ADMINISTRATION) {
		leaf->forbidden++;
		return WIRE_FORBIDDEN;
	}
	leaf->sent++;
	if (leaf->drops_counters && attribute == MAD_PORT_COUNTERS)
		return 0;
	*reply = *request;
	reply->bytes[3] = 0x81;
	if (attribute == MAD_NODE_INFO) {
		data[2] = node == SWITCH ? 2 : 1;
		data[3] = 8;
		data[19] = data[36] = 1;
	} else if (attribute == MAD_NODE_DESCRIPTION) {
		memcpy(data, "MF0;leaf3:MQM8700/U1", sizeof("MF0;leaf3:MQM8700/U1"));
	} else if (attribute == MAD_PORT_INFO) {
		memcpy(data, leaf->port_info, 64);
		data[32] = of && leaf->ports[of] == NOTHING ? 1 : 4;
	} else if (attribute == MAD_PORT_COUNTERS) {
		memcpy(data, leaf->counters, 64);
	} else if (leaf->manager_is_dead) {
		return 0;
	} else {
		data[7] = 9;
		data[20] = 3;
	}
	return leaf->drops_all || node == MUTE ? 0 : MAD_BYTES;
}

static struct node one_port(void)
{
	struct node node = { .facts.steady_time = 1000 };

	add_port(&node, "mlx5_0")->cable.manager.lid = 1;
	return node;
}

static const char *ask_after(int seconds, struct leaf *leaf, struct node *node)
{
	struct config config = config_of("");
	int64_t now = node->facts.steady_time += seconds;

	leaf->sent = 0;
	survey_port(&(struct wire){ answer, leaf, INFINITY }, node->ports.at, now, now + 600);

	struct findings findings =
		judge_reading(ARENA, &config, &(struct reading){ node, .was_read = true },
			      &(struct history){ 0 })
			.findings;
	return summary(&findings);
}

TEST(a_leaf_is_cut_off_only_if_each_of_its_ports_is_known_to_be_no_uplink)
{
	static const struct {
		enum neighbour in_port_2, in_port_7;
		const char *verdict;
	} cases[] = { { ADAPTER, NOTHING, "critical port-isolated mlx5_0:1" },
		      { SWITCH, NOTHING, "" },
		      { MUTE, NOTHING, "" },
		      { ADAPTER, MUTE, "" } };

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct leaf leaf = healthy_leaf();
		struct node node = one_port();

		assert_string_equal(ask_after(0, &leaf, &node), "");
		leaf.manager_is_dead = true;
		leaf.ports[2] = cases[i].in_port_2;
		leaf.ports[7] = cases[i].in_port_7;
		assert_string_equal(ask_after(600, &leaf, &node), cases[i].verdict);
	}
}

TEST(a_leaf_that_is_cut_off_while_the_manager_is_dead_is_found)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();

	leaf.manager_is_dead = true;
	assert_string_equal(ask_after(0, &leaf, &node), "");
	assert_string_equal(ask_after(119, &leaf, &node), "");
	assert_int_equal(leaf.sent, 5);
	assert_string_equal(ask_after(1, &leaf, &node), "warning sm-silent mlx5_0:1");
	leaf.ports[7] = NOTHING;
	assert_string_equal(ask_after(600, &leaf, &node), "critical port-isolated mlx5_0:1");
	leaf.ports[7] = SWITCH;
	assert_string_equal(ask_after(600, &leaf, &node), "warning sm-silent mlx5_0:1");
}

TEST(having_no_time_is_no_refusal)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();
	const struct cable *cable = &node.ports.at[0].cable;

	survey_port(&(struct wire){ answer, &leaf, 0 }, node.ports.at, 1000, 1600);
	assert_true(!leaf.sent && !cable->obstacle && !cable->due_at);
	leaf.drops_all = true;
	ask_after(0, &leaf, &node);
	assert_int_equal(cable->obstacle, OBSTACLE_UNANSWERED);
}

TEST(each_miss_doubles_the_wait_up_to_a_day_and_an_answer_ends_that)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();
	const struct cable *cable = &node.ports.at[0].cable;
	static const int rounds[] = { 1, 2, 4, 8, 16, 32, 64, 128, 128, 128 };

	leaf.drops_all = true;
	for (size_t i = 0; i < LENGTH(rounds); i++) {
		assert_string_equal(ask_after(i ? 600 * rounds[i - 1] : 0, &leaf, &node), "");
		assert_int_equal(leaf.sent, i ? 1 : 3);
		assert_int_equal(cable->due_at - node.facts.steady_time, 600 * rounds[i]);
	}
	leaf.drops_all = false;
	ask_after(600 * 128, &leaf, &node);
	assert_true(!cable->obstacle && !cable->misses && cable->uplink == 7);
	assert_int_equal(cable->due_at - node.facts.steady_time, 600);
}

TEST(counters_that_are_never_given_are_asked_for_ever_more_rarely)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();
	static const int tries[] = { 3, 1, 0, 1, 0, 0, 0, 1 };

	ask_after(0, &leaf, &node);
	leaf.drops_counters = true;
	for (size_t i = 0; i < LENGTH(tries); i++) {
		assert_string_equal(ask_after(600, &leaf, &node), "");
		assert_int_equal(leaf.sent, 6 + tries[i]);
	}
	leaf.drops_counters = false;
	ask_after(600 * 8, &leaf, &node);
	assert_int_equal(node.ports.at[0].cable.errors.misses, 0);
}

TEST(a_port_that_may_not_send_smps_asks_the_administrator_and_is_never_cut_off)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();

	ask_after(0, &leaf, &node);
	leaf.forbids_smps = true;
	assert_string_equal(ask_after(600, &leaf, &node), "");
	assert_int_equal(leaf.sent, 1);
	leaf.manager_is_dead = true;
	leaf.ports[7] = NOTHING;
	assert_string_equal(ask_after(600, &leaf, &node), "");
	assert_string_equal(ask_after(120, &leaf, &node), "warning sm-silent mlx5_0:1");
	leaf.manager_is_dead = false;
	assert_string_equal(ask_after(120, &leaf, &node), "");
	assert_int_equal(leaf.forbidden, 1);

	/* The refusal may have come from a card that was being reset. */
	leaf.forbids_smps = false;
	cable_forget_condition(&node.ports.at[0].cable);
	ask_after(0, &leaf, &node);
	assert_int_equal(node.ports.at[0].cable.switch_port, 1);
}

TEST(an_administrator_that_has_never_answered_is_no_silent_manager)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();

	leaf.forbids_smps = leaf.manager_is_dead = true;
	assert_string_equal(ask_after(0, &leaf, &node), "");
	assert_string_equal(ask_after(600, &leaf, &node), "");
	assert_int_equal(node.ports.at[0].cable.due_at - node.facts.steady_time, 1200);
}

TEST(a_link_is_low_only_under_what_both_ends_enable)
{
	static const struct {
		int at, value;
		bool is_low;
	} cases[] = {
		{ 31, 1, true },     /* 1X */
		{ 31, 16, false },   /* 2X, which has the highest bit: half */
		{ 31, 0, false },    /* a width that is not told */
		{ 62, 0x17, true },  /* FDR */
		{ 62, 0x27, false }, /* EDR: half */
		{ 62, 0x87, false }, /* NDR */
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct leaf leaf = healthy_leaf();
		struct node node = one_port();

		leaf.port_info[cases[i].at] = (uint8_t)cases[i].value;
		assert_string_equal(ask_after(0, &leaf, &node),
				    cases[i].is_low ? "warning rate-low mlx5_0:1" : "");
	}
}

TEST(a_link_at_half_is_low_once_it_has_been_faster)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();

	ask_after(0, &leaf, &node);
	cable_forget_condition(&node.ports.at[0].cable);
	leaf.port_info[31] = 16;
	assert_string_equal(ask_after(0, &leaf, &node), "warning rate-low mlx5_0:1");
	assert_string_equal(link_mode_text(ARENA, node.ports.at[0].cable.mode), "2X HDR");
}

TEST(a_link_could_run_at_xdr_if_both_ends_have_and_enable_it)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();

	leaf.port_info[56] = 1;
	assert_string_equal(ask_after(0, &leaf, &node), "");
	leaf.port_info[60] = 0x08;
	assert_string_equal(ask_after(600, &leaf, &node), "warning rate-low mlx5_0:1");
	assert_string_equal(link_mode_text(ARENA, node.ports.at[0].cable.best_mode), "4X XDR");
}

TEST(extended_speeds_count_only_where_they_apply)
{
	struct leaf off = healthy_leaf(), incapable = off, xdr = off;
	struct leaf *leaves[] = { &off, &incapable, &xdr };

	off.port_info[62] = incapable.port_info[62] = xdr.port_info[62] = 0x07;
	off.port_info[63] = 30;
	incapable.port_info[22] = 0;
	xdr.port_info[56] = 0x20;
	xdr.port_info[60] = 0x08;
	for (size_t i = 0; i < LENGTH(leaves); i++) {
		struct node node = one_port();

		assert_string_equal(ask_after(0, leaves[i], &node), "");
		assert_string_equal(link_mode_text(ARENA, node.ports.at[0].cable.mode),
				    leaves[i] == &xdr ? "4X XDR" : "4X QDR");
	}
}

TEST(the_far_end_counts_by_its_rise)
{
	struct leaf leaf = healthy_leaf();
	struct node node = one_port();

	leaf.counters[4] = leaf.counters[19] = 1; /* 256 symbol errors and an overrun, of old */
	assert_string_equal(ask_after(0, &leaf, &node), "");
	leaf.counters[4] = leaf.counters[19] = 0;
	assert_string_equal(ask_after(600, &leaf, &node), "");
	leaf.counters[5] = 100;
	leaf.counters[6] = 50; /* five recoveries a minute */
	assert_string_equal(ask_after(600, &leaf, &node), "");
	leaf.counters[5] = 121;
	assert_string_equal(ask_after(600, &leaf, &node), "warning link-errors mlx5_0:1");
}

TEST(only_a_whole_reply_to_this_request_counts)
{
	struct mad request = mad_directed((struct route){ 1, { 1 } }, MAD_NODE_INFO, 0), reply;
	struct leaf leaf = healthy_leaf();
	static const int header[] = { 0, 1, 3, 15, 17 };

	answer(&leaf, &request, &reply);
	assert_int_equal(mad_check(&request, &reply, MAD_BYTES), MAD_ANSWERED);
	assert_int_equal(mad_check(&request, &reply, 127), MAD_LOST);
	for (size_t i = 0; i < LENGTH(header); i++) {
		struct mad other = reply;

		other.bytes[header[i]] ^= 2;
		assert_int_equal(mad_check(&request, &other, MAD_BYTES), MAD_LOST);
	}
	reply.bytes[5] = 0x0c;
	assert_int_equal(mad_check(&request, &reply, MAD_BYTES), MAD_REFUSED);
	reply.bytes[64 + 36] = 9;
	assert_int_equal(mad_node_info(&reply, &(struct node_info){ 0 }), -1);
}

TEST(a_switch_is_named_as_its_administrator_knows_it)
{
	static const char *const cases[][2] = {
		{ "MF0;leaf3:MQM8700/U1", "leaf3 port 17" },
		{ "MF0;core:MCS8500/L05/U1", "core/L05/U1 port 17" },
		{ "Quantum Mellanox Technologies", "switch 0x00000000000000ab port 17" },
		{ "a\nb (also lost: c) [v1]", "a\\x0ab _also lost: c_ _v1_ port 17" },
	};

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct cable cable = { .switch_guid = 0xab, .switch_port = 17 };

		STORE(cable.switch_name, cases[i][0]);
		assert_string_equal(cable_text(ARENA, &cable), cases[i][1]);
	}
}

/* A digit for each port: its manager's GUID, 0 if that is not known. All have one LID. */
static const char *pool_under(struct node *node, const char *managers)
{
	struct config config = config_of("");

	FOR_EACH (port, &node->ports)
		port->cable.manager = (struct manager){ (uint64_t)(*managers++ - '0'), 1 };
	pool_settle(node);

	struct pool pool = pool_of(ARENA, &config, node);
	return ports_format(ARENA, &pool.ports);
}

static struct node three_ports(void)
{
	struct node node = { .facts.steady_time = 1000 };

	add_port(&node, "a");
	add_port(&node, "b");
	add_port(&node, "c");
	return node;
}

TEST(ports_are_one_fabric_by_their_manager_where_that_is_known)
{
	static const char *const cases[][2] = { { "000", "a:1,b:1,c:1" },
						{ "011", "a:1,b:1,c:1" },
						{ "211", "b:1,c:1" },
						{ "210", "a:1" } };

	for (size_t i = 0; i < LENGTH(cases); i++) {
		struct node node = three_ports();

		pool_under(&node, "000");
		assert_string_equal(pool_under(&node, cases[i][0]), cases[i][1]);
	}
}

TEST(a_port_that_was_down_in_a_failover_stays_in_its_fabric)
{
	struct node node = three_ports();
	struct config config = config_of("");

	pool_under(&node, "111");
	node.ports.at[2].state = PORT_DOWN;
	assert_string_equal(pool_under(&node, "211"), "a:1,b:1");
	assert_string_equal(pool_under(&node, "221"), "a:1,b:1");
	node.ports.at[2].state = PORT_ACTIVE;
	assert_int_equal(pool_of(ARENA, &config, &node).ports.count, 3);
}

TEST(a_virtual_function_is_on_the_fabric_of_its_link)
{
	struct node node = three_ports();

	node.ports.at[2].is_virtual_function = true;
	STORE(node.ports.at[0].physical, "0000:01:00.0");
	STORE(node.ports.at[2].physical, "0000:01:00.0");
	assert_string_equal(pool_under(&node, "120"), "a:1,c:1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(a_leaf_is_cut_off_only_if_each_of_its_ports_is_known_to_be_no_uplink),
		RUN(a_leaf_that_is_cut_off_while_the_manager_is_dead_is_found),
		RUN(having_no_time_is_no_refusal),
		RUN(each_miss_doubles_the_wait_up_to_a_day_and_an_answer_ends_that),
		RUN(counters_that_are_never_given_are_asked_for_ever_more_rarely),
		RUN(a_port_that_may_not_send_smps_asks_the_administrator_and_is_never_cut_off),
		RUN(an_administrator_that_has_never_answered_is_no_silent_manager),
		RUN(a_link_is_low_only_under_what_both_ends_enable),
		RUN(a_link_at_half_is_low_once_it_has_been_faster),
		RUN(a_link_could_run_at_xdr_if_both_ends_have_and_enable_it),
		RUN(extended_speeds_count_only_where_they_apply),
		RUN(the_far_end_counts_by_its_rise),
		RUN(only_a_whole_reply_to_this_request_counts),
		RUN(a_switch_is_named_as_its_administrator_knows_it),
		RUN(ports_are_one_fabric_by_their_manager_where_that_is_known),
		RUN(a_port_that_was_down_in_a_failover_stays_in_its_fabric),
		RUN(a_virtual_function_is_on_the_fabric_of_its_link),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
