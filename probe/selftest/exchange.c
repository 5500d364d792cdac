/* SPDX-License-Identifier: MIT */
#include "probe/selftest/exchange.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/base/clock.h"

enum {
	REACH_BYTES = 4096,	 /* a packet of the largest MTU */
	FLOW_BYTES = 64 << 10,	 /* of each message, as in ib_write_bw */
	FLOW_MESSAGES_MIN = 128, /* so that a slow link is measured for longer */
	WINDOW = 64,
	/* 4.096 us << 16 is 0.27 s. ConnectX cards wait at least about that, whatever is asked. */
	ACK_TIMEOUT = 16,
	REACH_RETRIES = 1,
	FLOW_RETRIES = 7,
	RNR_TIMER = 12,
	/* Waits are counted in naps, so that a process which is not scheduled does not give up. */
	FIRST_ROUND_NAPS = 40, /* it only picks the pairs for the second */
	ANSWER_NAPS = 120,
	LANDING_NAPS = 20
};

static const double nap_seconds = 0.01, flow_seconds = 0.05, flow_seconds_most = 1;

struct side {
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *region;
	unsigned char *bytes;
};

/* One exchange while it runs. */
struct connection {
	struct exchange *exchange;
	struct side sides[2];
	bool measures;
	size_t length;
	uint32_t psn;
};

static bool fail(struct connection *c, const char *what, int error)
{
	c->exchange->failed = what;
	c->exchange->error = error;
	return false;
}

static unsigned char *local_memory(size_t length, int numa)
{
	void *bytes =
		mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned long nodes = numa >= 0 && numa < 64 ? 1UL << numa : 0;

	if (bytes == MAP_FAILED)
		return NULL;
	syscall(SYS_mbind, bytes, length, MPOL_PREFERRED, &nodes, 8 * sizeof(nodes) + 1, 0);
	return bytes;
}

static bool open_side(struct connection *c, int index)
{
	const struct verbs *verbs = c->exchange->verbs;
	const struct endpoint *end = c->exchange->ends[index];
	struct side *side = &c->sides[index];
	uint32_t depth = c->measures ? WINDOW : 1;
	/* Some hosts reach their full rate only with relaxed ordering. A card may ignore it. */
	int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_RELAXED_ORDERING;

	if (!(side->bytes = local_memory(c->length, end->port->pci.numa)) ||
	    !(side->region = verbs->reg_mr(end->domain, side->bytes, c->length, access)))
		return fail(c, "register memory; see ulimit -l", errno);
	if ((side->cq = verbs->create_cq(end->context, (int)depth, NULL, NULL, 0)))
		side->qp = verbs->create_qp(
			end->domain,
			&(struct ibv_qp_init_attr){ .send_cq = side->cq,
						    .recv_cq = side->cq,
						    .cap = { depth, 1, 1, .max_recv_sge = 1 },
						    .qp_type = IBV_QPT_RC,
						    .sq_sig_all = 1 });
	return side->qp || fail(c, "create a queue pair; see ulimit -l", errno);
}

static void close_side(const struct connection *c, const struct side *side)
{
	const struct verbs *verbs = c->exchange->verbs;

	if (side->qp)
		verbs->destroy_qp(side->qp);
	if (side->cq)
		verbs->destroy_cq(side->cq);
	if (side->region)
		verbs->dereg_mr(side->region);
	if (side->bytes)
		munmap(side->bytes, c->length);
}

static bool connect_side(struct connection *c, int index)
{
	static const struct {
		enum ibv_qp_state state;
		int mask;
	} steps[] = {
		{ IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS },
		{ IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER },
		{ IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				       IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC },
	};
	const struct route *route = &c->exchange->routes[index];
	struct ibv_qp_attr attributes = { .pkey_index = route->pkey_index,
					  .port_num = route->address.port_num,
					  .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
					  .ah_attr = route->address,
					  .path_mtu = route->mtu,
					  .dest_qp_num = c->sides[!index].qp->qp_num,
					  .rq_psn = c->psn,
					  .sq_psn = c->psn,
					  .max_dest_rd_atomic = 1,
					  .max_rd_atomic = 1,
					  .min_rnr_timer = RNR_TIMER,
					  .timeout = ACK_TIMEOUT,
					  .retry_cnt = c->measures ? FLOW_RETRIES : REACH_RETRIES };
	int error = 0;

	for (size_t i = 0; i < LENGTH(steps) && !error; i++) {
		attributes.qp_state = steps[i].state;
		error = c->exchange->verbs->modify_qp(c->sides[index].qp, &attributes,
						      IBV_QP_STATE | steps[i].mask);
	}
	/* On RoCE the kernel looks for the peer's MAC address here, over the very link. */
	if (error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH)
		c->exchange->trial->outcome = TRIAL_LOST;
	return !error || fail(c, "connect a queue pair", error);
}

static bool post_write(struct connection *c, int from)
{
	const struct side *source = &c->sides[from], *target = &c->sides[!from];
	struct ibv_sge part = { (uintptr_t)source->bytes, (uint32_t)c->length,
				source->region->lkey };
	struct ibv_send_wr write = { .sg_list = &part,
				     .num_sge = 1,
				     .opcode = IBV_WR_RDMA_WRITE,
				     .wr.rdma = { (uintptr_t)target->bytes,
						  target->region->rkey } },
			   *bad;
	int error = ibv_post_send(source->qp, &write, &bad);

	return !error || fail(c, "post a write", error);
}

/* A card may acknowledge bytes that have not reached memory yet. */
static enum trial_outcome verify(const struct connection *c)
{
	for (int naps = 0; memcmp(c->sides[0].bytes, c->sides[1].bytes, c->length) != 0; naps++) {
		if (naps == LANDING_NAPS)
			return TRIAL_DAMAGED;
		clock_sleep(nap_seconds);
	}
	return TRIAL_PASSED;
}

static bool fill(struct connection *c, int from)
{
	return getrandom(c->sides[from].bytes, c->length, GRND_NONBLOCK) == (ssize_t)c->length ||
	       fail(c, "get random bytes", errno);
}

/* Only silence is the link's doing. Any other error says nothing of it. */
static enum trial_outcome write_once(struct connection *c, int from)
{
	struct ibv_wc done = { .status = IBV_WC_RETRY_EXC_ERR };
	int count = 0,
	    most = c->exchange->trial->round == ROUND_REACH ? FIRST_ROUND_NAPS : ANSWER_NAPS;

	if (!fill(c, from) || !post_write(c, from))
		return TRIAL_NOT_RUN;
	for (int naps = 0; naps < most && !(count = ibv_poll_cq(c->sides[from].cq, 1, &done));
	     naps++)
		clock_sleep(naps ? nap_seconds : nap_seconds / 100);
	if (count >= 0 && done.status == IBV_WC_RETRY_EXC_ERR)
		return TRIAL_LOST;
	if (count > 0 && done.status == IBV_WC_SUCCESS)
		return verify(c);
	fail(c, "complete a write; see dmesg", 0);
	return TRIAL_NOT_RUN;
}

/* The clock starts with the first message that arrives. A flow that breaks off counts as slow. */
static enum trial_outcome measure_flow(struct connection *c)
{
	double began = clock_now(), first = 0, now = began;
	uint64_t posted = 0, arrived = 0, untimed = 0;
	struct ibv_wc done[WINDOW];
	bool is_broken = false;

	if (!fill(c, 0))
		return TRIAL_NOT_RUN;
	while (!is_broken && now - began < flow_seconds_most &&
	       (arrived < FLOW_MESSAGES_MIN || now - first < flow_seconds)) {
		for (; posted < arrived + WINDOW; posted++)
			if (!post_write(c, 0))
				return TRIAL_NOT_RUN;

		int count = ibv_poll_cq(c->sides[0].cq, WINDOW, done);
		for (int i = 0; i < count; i++) {
			is_broken |= done[i].status != IBV_WC_SUCCESS;
			arrived += !is_broken;
		}
		now = clock_now();
		if (!untimed) {
			untimed = arrived;
			first = now;
		}
	}
	if (now > first)
		c->exchange->trial->gbps =
			(double)(arrived - untimed) * FLOW_BYTES * 8 / (now - first) / 1e9;
	return arrived ? verify(c) : TRIAL_PASSED;
}

void exchange_run(struct exchange *exchange)
{
	struct trial *trial = exchange->trial;
	struct connection c = { exchange, .measures = trial->round >= ROUND_MEASURE };

	c.length = c.measures ? FLOW_BYTES : REACH_BYTES;
	/* Packets of an earlier trial may still be on their way to a queue pair of the same number.
	 */
	c.psn = (uint32_t)(uint64_t)(clock_now() * 1e9) & 0xffffff;
	if (open_side(&c, 0) && open_side(&c, 1) && connect_side(&c, 0) && connect_side(&c, 1)) {
		trial->outcome = c.measures ? measure_flow(&c) : write_once(&c, 0);
		if (!c.measures && trial->outcome == TRIAL_PASSED)
			trial->outcome = write_once(&c, 1);
	}
	close_side(&c, &c.sides[0]);
	close_side(&c, &c.sides[1]);
}
