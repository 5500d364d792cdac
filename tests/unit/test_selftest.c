/* SPDX-License-Identifier: MIT */
/*
 * The self-test, from its verbs calls to the drain rules. The cards are made up here. They carry a
 * write only if it is addressed as the InfiniBand specification demands, which Soft-RoCE does not.
 */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "lib/health/drain.h"
#include "lib/state/records.h"
#include "probe/selftest/endpoint.h"
#include "probe/selftest/rounds.h"
#include "tests/unit/scratch.h"

enum {
	START = 1800000000,
	CARDS_MAX = 16,
	PAIRS_MAX = 4096
};

static struct card {
	struct ibv_context context; /* first, so that a context is its card */
	struct ibv_device device;
	struct ibv_port_attr attributes;
	uint16_t pkeys[3];
	bool is_dead, damages, is_busy, is_flooded, has_no_memory;
	int island; /* only cards of one island reach each other */
} cards[CARDS_MAX];

static struct pair {
	struct ibv_qp qp;
	struct ibv_qp_attr attributes;
} * pairs[PAIRS_MAX];

struct queue {
	struct ibv_cq cq;
	int count;
	enum ibv_wc_status status;
};

static atomic_int pair_count, objects;
static atomic_size_t bytes_sent;
static uint16_t partition_used;

static struct card *card_of(struct ibv_context *context)
{
	return (struct card *)context;
}

static void put_port_file(int card, const char *file, const char *text)
{
	put(text_format(ARENA, "sys/class/infiniband/mlx5_%d/ports/1/%s", card, file), text);
}

static bool is_addressed(const struct pair *from, const struct pair *to)
{
	const struct card *a = card_of(from->qp.context), *b = card_of(to->qp.context);
	const struct ibv_ah_attr *address = &from->attributes.ah_attr;
	uint16_t own = a->pkeys[from->attributes.pkey_index],
		 other = b->pkeys[to->attributes.pkey_index];
	bool needs_header = (a->attributes.flags | b->attributes.flags) & IBV_QPF_GRH_REQUIRED;

	partition_used = own & 0x7fff;
	return from->attributes.qp_state == IBV_QPS_RTS && address->dlid == b->attributes.lid &&
	       address->port_num == 1 && !((own ^ other) & 0x7fff) && ((own | other) & 0x8000) &&
	       from->attributes.path_mtu <= b->attributes.active_mtu &&
	       from->attributes.path_mtu == to->attributes.path_mtu &&
	       from->attributes.sq_psn == to->attributes.rq_psn &&
	       address->is_global == needs_header &&
	       (!needs_header || address->grh.dgid.raw[15] == b - cards + 1);
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *write, struct ibv_send_wr **bad)
{
	const struct pair *from = (struct pair *)qp, *to = pairs[from->attributes.dest_qp_num];
	const struct card *a = card_of(qp->context), *b = card_of(to->qp.context);
	struct queue *queue = (struct queue *)qp->send_cq;
	/* NOLINTBEGIN(performance-no-int-to-ptr) */
	char *source = (char *)write->sg_list->addr, *target = (char *)write->wr.rdma.remote_addr;
	/* NOLINTEND(performance-no-int-to-ptr) */
	bool arrives = is_addressed(from, to) && is_addressed(to, from) &&
		       (a == b || (!a->is_dead && !b->is_dead && !a->is_busy && !b->is_busy &&
				   a->island == b->island));

	(void)bad;
	bytes_sent +=
		(size_t)write->sg_list->length * (arrives ? 1U : from->attributes.retry_cnt + 1U);
	queue->count++;
	queue->status = arrives ? IBV_WC_SUCCESS : IBV_WC_RETRY_EXC_ERR;
	if (arrives)
		memcpy(target, source, write->sg_list->length);
	if (arrives && (a->damages || b->damages))
		target[99] ^= 1;
	return 0;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *done)
{
	struct queue *queue = (struct queue *)cq;
	int count = 0;

	for (; count < most && queue->count; queue->count--)
		done[count++] = (struct ibv_wc){ .status = queue->status };
	return count;
}

static void *new_object(size_t size)
{
	objects++;
	return calloc(1, size);
}

static int free_object(void *object)
{
	objects--;
	free(object);
	return 0;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static const char *get_device_name(struct ibv_device *device)
{
	return device->name;
}

static struct ibv_context *open_device(struct ibv_device *device)
{
	return &cards[strtol(device->name + strlen("mlx5_"), NULL, 10)].context;
}

static int query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *into)
{
	*(struct ibv_port_attr *)into = card_of(context)->attributes;
	return 0;
}

static struct ibv_pd *alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *domain = arena_alloc(ARENA, 1, sizeof(*domain));

	domain->context = context;
	return domain;
}

static struct ibv_mr *reg_mr(struct ibv_pd *domain, void *bytes, size_t length, int access)
{
	errno = ENOMEM;
	return card_of(domain->context)->has_no_memory ? NULL : new_object(sizeof(struct ibv_mr));
}

static struct ibv_cq *create_cq(struct ibv_context *context, int size, void *own,
				struct ibv_comp_channel *channel, int vector)
{
	struct queue *queue = new_object(sizeof(*queue));

	queue->cq.context = context;
	return &queue->cq;
}

static struct ibv_qp *create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *wanted)
{
	struct pair *pair = new_object(sizeof(*pair));

	pair->qp = (struct ibv_qp){ domain->context, .send_cq = wanted->send_cq,
				    .qp_num = (uint32_t)pair_count++ };
	pairs[pair->qp.qp_num] = pair;
	return &pair->qp;
}

/* A job's bytes move a busy card's counters during each trial. */
static int modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static long words;

	((struct pair *)qp)->attributes = *attributes;
	pthread_mutex_lock(&lock);
	if (card_of(qp->context)->is_busy || card_of(qp->context)->is_flooded) {
		char name[256];

		snprintf(name, sizeof(name),
			 "%s/sys/class/infiniband/%s/ports/1/counters/port_%s_data", directory,
			 card_of(qp->context)->device.name,
			 card_of(qp->context)->is_busy ? "rcv" : "xmit");

		FILE *file = fopen(name, "w");
		fprintf(file, "%ld\n", words += 1 << 20);
		fclose(file);
	}
	pthread_mutex_unlock(&lock);
	return 0;
}

/* NOLINTEND(misc-unused-parameters) */

static int dereg_mr(struct ibv_mr *region)
{
	return free_object(region);
}

static int destroy_cq(struct ibv_cq *cq)
{
	return free_object(cq);
}

static int destroy_qp(struct ibv_qp *qp)
{
	return free_object(qp);
}

static struct host {
	struct config config;
	struct node node;
	struct history history;
	struct standing standing;
	struct slurm_node slurm;
	int tests;
	bool runs_out_of_time; /* after the first round */
} host;

static void set_pkeys(int card, uint16_t first, uint16_t second, uint16_t third)
{
	const uint16_t pkeys[] = { first, second, third };

	for (int i = 0; i < 3; i++) {
		cards[card].pkeys[i] = pkeys[i];
		put_port_file(card, text_format(ARENA, "pkeys/%d", i),
			      text_format(ARENA, "0x%04x\n", pkeys[i]));
	}
}

static void build(int count, const char *settings)
{
	host = (struct host){ config_of(settings), .slurm = { .reason = "", .comment = "" } };
	for (int i = 0; i < count; i++) {
		struct port *port = add_port(&host.node, text_format(ARENA, "mlx5_%d", i));

		STORE(port->physical, port->pci.address);
		cards[i] = (struct card){ .context.ops = { .post_send = post_send,
							   .poll_cq = poll_cq },
					  .attributes = { .state = IBV_PORT_ACTIVE,
							  .active_mtu = IBV_MTU_4096,
							  .lid = (uint16_t)(40 + 3 * i) } };
		STORE(cards[i].device.name, port->device);
		set_pkeys(i, 0xffff, 0, 0);
		put_port_file(
			i, "gids/0",
			text_format(ARENA, "fe80:0000:0000:0000:0000:0000:0000:%04x\n", i + 1));
		put_port_file(i, "counters/port_rcv_data", "0\n");
		put_port_file(i, "counters/port_xmit_data", "0\n");
	}
}

static struct trials play(bool measures)
{
	struct ibv_device *devices[CARDS_MAX + 1] = { 0 };
	struct verbs verbs = { NULL,	   get_device_name,   open_device, NULL,
			       query_port, alloc_pd,	      reg_mr,	   dereg_mr,
			       create_cq,  destroy_cq,	      create_qp,   modify_qp,
			       destroy_qp, .devices = devices };
	struct sysroot root = sysroot_at(ARENA, directory);
	struct node active = { 0 };

	FOR_EACH (port, &host.node.ports) {
		devices[port - host.node.ports.at] = &cards[port - host.node.ports.at].device;
		if (port_is_active(port))
			PUSH(ARENA, &active.ports, *port);
	}
	pair_count = 0;
	bytes_sent = 0;

	struct trials trials = selftest_play(&root, &verbs,
					     &(struct probe_request){ .config = &host.config,
								      .node = &active,
								      .measures = measures });
	assert_int_equal(objects, 0);
	return trials;
}

/* One health check. It goes through the state file's text, and returns the findings. */
static const char *check(int seconds)
{
	struct reading reading = { &host.node, .was_read = true };
	struct slurm_view view = { YES, YES, YES, .node = host.slurm };
	struct situation situation = { &host.config, HEALTH_CHECK,	  &reading,
				       &view,	     .is_writable = true, .can_save = true };
	struct trials trials;

	host.node.facts.time = START + seconds;

	struct decision decision = drain_decide(ARENA, &situation, &host.history, &host.standing);
	if (decision.question == ASK_PORTS) {
		trials = play(false);
		assert_in_range(bytes_sent, 0, (1 << 20) - 1);
		while (host.runs_out_of_time && trials.at[trials.count - 1].round > ROUND_REACH)
			trials.count--;
		host.tests++;
		reading.trials = &trials;
		decision = drain_decide(ARENA, &situation, &host.history, &host.standing);
	}
	if (decision.action != LEAVE) {
		drain_note_action(ARENA, &situation, &decision, &decision.verdict.history,
				  &decision.standing);
		host.slurm.drained = decision.action != UNDRAIN;
		host.slurm.reason = host.slurm.drained ? decision.reason : "";
	}

	struct strings lines = text_split(
		ARENA,
		text_format(ARENA, "%s%s",
			    history_format(ARENA, &decision.verdict.history, EXTENT_BOOT, 0),
			    standing_format(ARENA, &decision.standing)),
		'\n');
	assert_int_equal(history_parse(ARENA, &lines, 0, &host.history), 0);
	assert_int_equal(standing_parse(ARENA, &lines, &host.standing), 0);
	return summary(&decision.verdict.findings);
}

static void reboot(bool has_disk)
{
	struct strings lines = text_split(
		ARENA, has_disk ? history_format(ARENA, &host.history, EXTENT_LASTING, 0) : "",
		'\n');

	assert_int_equal(history_parse(ARENA, &lines, 0, &host.history), 0);
	host.standing = (struct standing){ 0 };
}

static int passes(const struct trials *trials)
{
	int count = 0;

	FOR_EACH (trial, trials)
		count += trial->outcome == TRIAL_PASSED;
	return count;
}

TEST(infiniband_is_addressed_by_lid_partition_index_and_the_smaller_mtu)
{
	build(3, "");
	set_pkeys(0, 0x8005, 0x7fff, 0);
	set_pkeys(1, 0xffff, 0, 0x0005);
	set_pkeys(2, 0x8009, 0x8005, 0xffff);
	cards[1].attributes.active_mtu = IBV_MTU_2048;
	cards[2].attributes.flags = IBV_QPF_GRH_REQUIRED;

	struct trials trials = play(false);
	assert_int_equal(trials.count, 3);
	assert_int_equal(passes(&trials), 3);
	assert_int_equal(partition_used, 0x7fff);

	host.config = config_of("PKey=0x8005");
	trials = play(false);
	assert_int_equal(passes(&trials), 3);
	assert_int_equal(partition_used, 5);
}

TEST(limited_members_are_not_tested_and_not_blamed)
{
	build(2, "");
	assert_string_equal(check(0), "");
	set_pkeys(0, 0x7fff, 0, 0);
	set_pkeys(1, 0x7fff, 0, 0);
	assert_contains(play(false).at[0].problem, "no partition");
	assert_int_equal(bytes_sent, 0);
	assert_string_equal(check(2 * HOUR), "");
}

TEST(a_health_check_tests_once_an_hour_and_when_a_link_has_changed)
{
	build(2, "");
	for (int minute = 0; minute < 50; minute += 5)
		check(minute * MINUTE);
	assert_int_equal(host.tests, 1);
	check(70 * MINUTE);
	check(71 * MINUTE);
	assert_int_equal(host.tests, 2);
	host.node.ports.at[1].counters[COUNTER_LINK_DOWNED]++;
	check(72 * MINUTE);
	check(73 * MINUTE);
	assert_int_equal(host.tests, 3);
}

TEST(a_roce_link_with_a_stuck_counter_is_tested_when_its_carrier_was_lost)
{
	build(2, "");
	FOR_EACH (port, &host.node.ports) {
		port->link_layer = LINK_ETHERNET;
		port->counters[COUNTER_LINK_DOWNED] = UINT8_MAX;
		port->counters[COUNTER_CARRIER_DOWN] = 300;
		cards[port - host.node.ports.at].attributes.flags = IBV_QPF_GRH_REQUIRED;
	}
	for (int minute = 0; minute < 50; minute += 5)
		check(minute * MINUTE);
	assert_int_equal(host.tests, 1);
	host.node.ports.at[1].counters[COUNTER_CARRIER_DOWN]++;
	check(50 * MINUTE);
	check(51 * MINUTE);
	assert_int_equal(host.tests, 2);
}

TEST(on_roce_a_sites_address_is_preferred_to_one_in_169_254)
{
	struct ibv_device *devices[] = { &cards[0].device, NULL };
	struct verbs verbs = { NULL,	   get_device_name, open_device,       NULL,
			       query_port, alloc_pd,	    .devices = devices };
	struct sysroot root = sysroot_at(ARENA, directory);

	build(1, "");
	host.node.ports.at[0].link_layer = LINK_ETHERNET;
	put_port_file(0, "gids/1", "0000:0000:0000:0000:0000:ffff:a9fe:0001\n");
	put_port_file(0, "gid_attrs/types/1", "RoCE v2\n");
	put_port_file(0, "gids/2", "0000:0000:0000:0000:0000:ffff:0a00:0001\n");
	put_port_file(0, "gid_attrs/types/2", "RoCE v2\n");
	assert_int_equal(endpoint_open(&root, &verbs, &host.node.ports.at[0]).gids[0].index, 2);
}

TEST(ports_of_one_card_are_not_tested_and_only_the_command_loops_back)
{
	build(2, "");
	STORE(host.node.ports.at[1].physical, "0000:01:00.1");
	assert_string_equal(check(0), "");
	assert_int_equal(host.tests, 0);

	struct trials trials = play(true);
	assert_int_equal(passes(&trials), 4);
	assert_false(selftest_has_passed(&trials, "mlx5_0:1"));
}

TEST(a_dead_port_among_eight_drains_until_a_test_passes)
{
	build(8, "UndrainAfter=0");
	check(0);
	cards[5].is_dead = true;
	assert_string_equal(check(2 * HOUR), "critical no-traffic mlx5_5:1");
	assert_contains(host.slurm.reason, "slurm-ib: no-traffic mlx5_5:1: ");
	reboot(true);
	assert_string_equal(check(3 * HOUR), "critical no-traffic mlx5_5:1");
	cards[5].is_dead = false;
	assert_string_equal(check(3 * HOUR + 1), "");
	assert_false(host.slurm.drained);
}

TEST(a_node_with_no_disk_stays_drained_through_a_reboot)
{
	build(2, "UndrainAfter=0");
	check(0);
	cards[1].is_dead = true;
	assert_string_equal(check(2 * HOUR),
			    "critical no-traffic mlx5_0:1, critical no-traffic mlx5_1:1");
	reboot(false);
	check(3 * HOUR);
	check(5 * HOUR);
	assert_true(host.slurm.drained);
	cards[1].is_dead = false;
	check(5 * HOUR + 1);
	assert_false(host.slurm.drained);
}

TEST(a_link_that_comes_up_dead_does_not_return_its_node)
{
	build(2, "UndrainAfter=0");
	check(0);
	host.node.ports.at[1].state = PORT_DOWN;
	check(600);
	host.node.ports.at[1].state = PORT_ACTIVE;
	cards[1].is_dead = true;
	assert_string_equal(check(700), "warning no-traffic mlx5_0:1, warning no-traffic mlx5_1:1");
	assert_contains(host.slurm.reason, "port-down");
	check(819);
	assert_contains(host.slurm.reason, "port-down");
	check(820);
	assert_contains(host.slurm.reason, "no-traffic");
}

TEST(a_node_is_tested_at_the_moment_that_it_would_return)
{
	build(3, "");
	check(0);
	host.node.ports.at[1].state = PORT_DOWN;
	check(600);
	host.node.ports.at[1].state = PORT_ACTIVE;
	check(700);
	cards[2].is_dead = true;
	assert_string_equal(check(999), "");
	assert_string_equal(check(1000), "critical no-traffic mlx5_2:1");
	assert_true(host.slurm.drained);
}

TEST(a_path_that_has_never_passed_proves_nothing)
{
	build(CARDS_MAX, "");
	for (int i = 0; i < CARDS_MAX; i++)
		cards[i].island = i;
	check(0);
	assert_string_equal(check(2 * HOUR), "info no-traffic node");
	check(2 * HOUR + 300);
	assert_int_equal(host.tests, 2);

	build(3, "");
	cards[1].is_dead = true;
	check(0);
	assert_string_equal(check(2 * HOUR), "warning no-traffic mlx5_1:1");
}

TEST(rails_that_are_joined_in_pairs_find_each_other)
{
	build(8, "");
	for (int i = 0; i < 8; i++)
		cards[i].island = i % 4;
	assert_string_equal(check(0), "");
}

TEST(a_fabric_that_stops_joining_three_rails_drains_nothing)
{
	build(3, "");
	check(0);
	cards[1].island = 1;
	cards[2].island = 2;
	assert_string_equal(check(2 * HOUR), "warning no-traffic mlx5_0:1, warning no-traffic "
					     "mlx5_1:1, warning no-traffic mlx5_2:1");
	host.node.ports.at[1].state = PORT_DOWN;
	check(3 * HOUR);
	host.node.ports.at[1].state = PORT_ACTIVE;
	check(4 * HOUR);
	check(5 * HOUR);
	assert_false(host.slurm.drained);
}

TEST(a_job_that_crowds_the_test_out_gives_no_finding_and_hides_no_dead_port)
{
	build(2, "");
	check(0);
	cards[0].is_busy = true;
	assert_string_equal(check(2 * HOUR), "");
	assert_int_equal(host.tests, 2);

	build(4, "");
	check(0);
	cards[0].is_busy = cards[2].is_dead = true;
	assert_string_equal(check(2 * HOUR), "critical no-traffic mlx5_2:1");
}

TEST(a_test_that_cannot_run_leaves_the_last_result)
{
	build(2, "UndrainAfter=0");
	check(0);
	cards[0].has_no_memory = cards[1].is_dead = true;
	assert_string_equal(check(2 * HOUR), "");
	cards[0].has_no_memory = false;
	assert_contains(check(4 * HOUR), "critical no-traffic");
	cards[0].has_no_memory = true;
	cards[1].is_dead = false;
	assert_contains(check(4 * HOUR + 1), "critical no-traffic");
	host.config = config_of("UndrainAfter=0 SelfTest=no");
	assert_string_equal(check(4 * HOUR + 2), "");
	assert_false(host.slurm.drained);
	assert_int_equal(host.tests, 4);
}

TEST(a_resume_accepts_a_dead_port_until_it_has_worked_again)
{
	build(3, "");
	check(0);
	cards[0].is_dead = true;
	check(2 * HOUR);
	check(2 * HOUR + 1);
	host.slurm = (struct slurm_node){ .reason = "", .comment = "" };
	assert_string_equal(check(3 * HOUR), "warning no-traffic mlx5_0:1");
	cards[0].is_dead = false;
	assert_string_equal(check(4 * HOUR), "");
	cards[0].is_dead = true;
	assert_string_equal(check(6 * HOUR), "critical no-traffic mlx5_0:1");
}

TEST(a_dead_port_is_found_while_a_job_sends_into_it)
{
	build(3, "");
	check(0);
	cards[1].is_dead = cards[1].is_flooded = true;
	assert_string_equal(check(2 * HOUR), "critical no-traffic mlx5_1:1");
}

TEST(a_test_that_is_cut_short_returns_no_node_and_is_repeated)
{
	build(2, "UndrainAfter=0");
	check(0);
	host.node.ports.at[1].state = PORT_DOWN;
	check(600);
	host.node.ports.at[1].state = PORT_ACTIVE;
	cards[1].is_dead = host.runs_out_of_time = true;
	assert_string_equal(check(700), "");
	assert_true(host.slurm.drained);
	host.runs_out_of_time = false;
	assert_contains(check(900), "critical no-traffic");
}

TEST(a_node_with_no_disk_does_not_return_on_a_dead_link_while_other_pairs_pass)
{
	build(3, "UndrainAfter=0");
	check(0);
	host.node.ports.at[1].state = PORT_DOWN;
	check(600);
	host.node.ports.at[1].state = PORT_ACTIVE;
	cards[1].is_dead = true;
	reboot(false);
	assert_string_equal(check(HOUR), "warning no-traffic mlx5_1:1");
	assert_true(host.slurm.drained);
	host.config = config_of("UndrainAfter=0 Ignore=no-traffic@mlx5_1");
	check(HOUR + 1);
	assert_false(host.slurm.drained);
}

TEST(excluding_the_dead_port_of_two_clears_the_other)
{
	build(2, "UndrainAfter=0");
	check(0);
	cards[1].is_dead = true;
	check(2 * HOUR);
	host.config = config_of("UndrainAfter=0 ExcludeDevices=mlx5_1");
	candidates_mark(&host.config, &host.node);
	assert_string_equal(check(3 * HOUR), "");
	assert_false(host.slurm.drained);
}

TEST(the_halves_of_one_chip_are_not_paired)
{
	build(2, "");
	host.node.ports.at[0].chip_guid = host.node.ports.at[1].chip_guid = 7;
	assert_int_equal(play(false).count, 0);
}

TEST(a_card_that_damages_data_is_named)
{
	build(4, "");
	check(0);
	cards[3].damages = true;
	assert_string_equal(check(2 * HOUR), "critical no-traffic mlx5_3:1");
	assert_contains(host.slurm.reason, "arrives damaged");
}

/* Plays the rounds with these Gb/s into and out of each port. Returns the slow ports. */
static const char *slow_ports(const double *in, const double *out, size_t *flows)
{
	struct trials all = { 0 };
	struct ports ports = { 0 }, slow = { 0 };

	FOR_EACH (port, &host.node.ports)
		PUSH(ARENA, &ports, port);
	*flows = 0;
	for (enum selftest_round round = ROUND_REACH; round <= ROUND_MEASURE_AGAIN; round++) {
		struct trials plan = selftest_plan(ARENA, &ports, &all, round, true);

		FOR_EACH (trial, &plan) {
			double sent = out[node_port(&host.node, trial->from) - host.node.ports.at];
			double received = in[node_port(&host.node, trial->to) - host.node.ports.at];

			trial->outcome = TRIAL_PASSED;
			trial->gbps = sent < received ? sent : received;
			*flows += round >= ROUND_MEASURE;
			PUSH(ARENA, &all, *trial);
		}
	}
	FOR_EACH (port, &ports) {
		struct port_speed speed = selftest_speed(ARENA, &ports, &all, *port);

		if (port_speed_is_low(&speed))
			PUSH(ARENA, &slow, *port);
	}
	return ports_format(ARENA, &slow);
}

TEST(only_the_slow_ports_are_named_where_a_third_can_tell)
{
	const double fast[] = { 390, 380, 390, 250, 390, 385, 390, 370 };
	const double one[] = { 390, 90, 390, 390, 390, 390, 390, 390 };
	const double two[] = { 90, 390, 90, 390, 390, 390, 390, 390 };
	size_t flows;

	build(8, "");
	assert_string_equal(slow_ports(fast, fast, &flows), "");
	assert_int_equal(flows, 16);
	assert_string_equal(slow_ports(two, two, &flows), "mlx5_0:1,mlx5_2:1");
	build(3, "");
	assert_string_equal(slow_ports(one, fast, &flows), "mlx5_1:1");
	assert_string_equal(slow_ports(fast, one, &flows), "mlx5_1:1");
	assert_string_equal(slow_ports(one, one, &flows), "mlx5_1:1");
	host.node.ports.at[1].rate = 100;
	assert_string_equal(slow_ports(one, one, &flows), "");
	build(2, "");
	assert_string_equal(slow_ports(one, fast, &flows), "mlx5_0:1,mlx5_1:1");
	assert_string_equal(slow_ports((double[2]){ 0 }, fast, &flows), "mlx5_0:1,mlx5_1:1");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RUN(infiniband_is_addressed_by_lid_partition_index_and_the_smaller_mtu),
		RUN(limited_members_are_not_tested_and_not_blamed),
		RUN(a_health_check_tests_once_an_hour_and_when_a_link_has_changed),
		RUN(a_roce_link_with_a_stuck_counter_is_tested_when_its_carrier_was_lost),
		RUN(on_roce_a_sites_address_is_preferred_to_one_in_169_254),
		RUN(ports_of_one_card_are_not_tested_and_only_the_command_loops_back),
		RUN(a_dead_port_among_eight_drains_until_a_test_passes),
		RUN(a_node_with_no_disk_stays_drained_through_a_reboot),
		RUN(a_link_that_comes_up_dead_does_not_return_its_node),
		RUN(a_node_is_tested_at_the_moment_that_it_would_return),
		RUN(a_path_that_has_never_passed_proves_nothing),
		RUN(rails_that_are_joined_in_pairs_find_each_other),
		RUN(a_fabric_that_stops_joining_three_rails_drains_nothing),
		RUN(a_job_that_crowds_the_test_out_gives_no_finding_and_hides_no_dead_port),
		RUN(a_test_that_cannot_run_leaves_the_last_result),
		RUN(a_resume_accepts_a_dead_port_until_it_has_worked_again),
		RUN(a_dead_port_is_found_while_a_job_sends_into_it),
		RUN(a_test_that_is_cut_short_returns_no_node_and_is_repeated),
		RUN(a_node_with_no_disk_does_not_return_on_a_dead_link_while_other_pairs_pass),
		RUN(excluding_the_dead_port_of_two_clears_the_other),
		RUN(the_halves_of_one_chip_are_not_paired),
		RUN(a_card_that_damages_data_is_named),
		RUN(only_the_slow_ports_are_named_where_a_third_can_tell),
	};

	return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
