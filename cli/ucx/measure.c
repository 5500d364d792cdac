/* SPDX-License-Identifier: MIT */
#include "cli/ucx/measure.h"

#include <endian.h>
#include <sys/param.h>

#include "lib/base/clock.h"

enum {
	WINDOW = 32, /* messages in flight, as in ucx_perftest */
	GROWTH_MOST = 8,
	BLOCKS_CHECKED = 6, /* after the stream, one way and the other in turn */
	SPINS_PER_CLOCK = 64
};

static const double latency_share = 0.2, latency_seconds_most = 1;

enum channel {
	ORDERS,
	DATA,
};

struct exchange {
	struct worker *worker;
	const struct ping_options *options;
	ucp_ep_h endpoint;
	bool leads, failed;
	uint32_t number;
	double deadline;
	uint64_t word; /* every small message: UCX may write here after we have given up */
	uint64_t *block;
};

static ucs_status_ptr_t post(struct exchange *x, bool sends, enum channel channel, void *bytes,
			     size_t length)
{
	const ucp_request_param_t plain = { 0 };
	ucp_tag_t tag = (ucp_tag_t)x->number << 1 | channel;

	if (x->failed)
		return NULL;
	return sends ? ucp_tag_send_nbx(x->endpoint, bytes, length, tag, &plain)
		     : ucp_tag_recv_nbx(x->worker->ucp, bytes, length, tag, ~(ucp_tag_t)0, &plain);
}

/* Once anything has failed, this and post do nothing, so their callers need no checks. */
static void await(struct exchange *x, ucs_status_ptr_t request)
{
	double limit = 0;

	if (!UCS_PTR_IS_PTR(request)) {
		x->failed |= UCS_PTR_IS_ERR(request);
		return;
	}
	for (unsigned spin = 1; !x->failed && ucp_request_check_status(request) == UCS_INPROGRESS;
	     spin++) {
		ucp_worker_progress(x->worker->ucp);
		if (spin % SPINS_PER_CLOCK)
			continue;

		double now = clock_now();
		limit = limit > 0 ? limit : MIN(now + x->options->timeout, x->deadline);
		x->failed |= now > limit;
	}
	x->failed |= ucp_request_check_status(request) != UCS_OK;
	ucp_request_free(request);
}

/* Passes a number from one end to the other, and returns it at both. */
static uint64_t pass_number(struct exchange *x, bool sends, uint64_t number)
{
	x->word = number;
	await(x, post(x, sends, ORDERS, &x->word, sizeof(x->word)));
	return x->failed ? 0 : x->word;
}

static void bounce(struct exchange *x, uint64_t count)
{
	for (uint64_t i = 0; i < count && !x->failed; i++) {
		pass_number(x, x->leads, i);
		pass_number(x, !x->leads, i);
	}
}

static void stream(struct exchange *x, uint64_t count)
{
	ucs_status_ptr_t window[WINDOW] = { 0 };

	for (uint64_t i = 0; i < count + WINDOW && !x->failed; i++) {
		await(x, window[i % WINDOW]);
		window[i % WINDOW] =
			i < count ? post(x, x->leads, DATA, x->block, x->options->size) : NULL;
	}
	pass_number(x, !x->leads, count);
}

/*
 * The leader orders ever longer batches, until one lasts about the given time. Those before it are
 * the warm-up. Returns the leader's seconds for each repeat of the last.
 */
static double time_batches(struct exchange *x, void (*batch)(struct exchange *, uint64_t),
			   double seconds)
{
	uint64_t count = 1;
	double each = 0;

	while ((count = pass_number(x, x->leads, count))) {
		double start = clock_now();

		batch(x, count);

		double took = clock_now() - start;
		bool warm = each > 0;
		each = took / (double)count;
		if (warm && took >= seconds * 2 / 3)
			count = 0;
		else
			count = (uint64_t)MIN(seconds / each, (double)(count * GROWTH_MOST)) + 1;
	}
	return each;
}

/* Differs by place, by block and by exchange, so that no stale or shifted bytes pass. */
static uint64_t pattern(const struct exchange *x, unsigned serial, uint64_t place)
{
	uint64_t mixed = (place + ((uint64_t)serial << 32) + ((uint64_t)x->number << 40) + 1) *
			 0x9e3779b97f4a7c15;

	return htole64((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9);
}

/* With room for a last word that is only partly sent. */
static uint64_t block_words(const struct ping_options *options)
{
	return options->size / sizeof(uint64_t) + 1;
}

static void fill(struct exchange *x, unsigned serial)
{
	for (uint64_t i = 0; i < block_words(x->options); i++)
		x->block[i] = pattern(x, serial, i);
}

static bool holds(const struct exchange *x, unsigned serial)
{
	uint64_t whole = x->options->size / sizeof(uint64_t);
	uint64_t last = pattern(x, serial, whole);

	for (uint64_t i = 0; i < whole; i++)
		if (x->block[i] != pattern(x, serial, i))
			return false;
	return memcmp(&x->block[whole], &last, x->options->size % sizeof(uint64_t)) == 0;
}

/* The stream repeats block 0, and checking would slow it: only what it left is checked. */
static bool verify(struct exchange *x)
{
	bool intact = x->leads || holds(x, 0);

	for (unsigned serial = 1; serial <= BLOCKS_CHECKED && !x->failed; serial++) {
		bool sends = x->leads == (serial % 2 == 0);

		if (sends)
			fill(x, serial);
		await(x, post(x, sends, DATA, x->block, x->options->size));
		intact &= sends || holds(x, serial);
	}
	return intact;
}

struct measurement measure(struct worker *worker, const struct ping_options *options,
			   const struct partner *partner, const char **lanes)
{
	struct exchange *x = arena_alloc(worker->arena, 1, sizeof(*x));
	struct measurement result = { .outcome = UNREACHABLE };

	*x = (struct exchange){ .worker = worker,
				.options = options,
				.leads = !partner->follows,
				.number = partner->number,
				.deadline = clock_now() + measure_seconds_most(options) };
	x->endpoint = worker_connect(worker, partner->address, &x->failed);
	if (!x->endpoint)
		return result;
	*lanes = worker_lanes(worker, x->endpoint);
	if (!worker->block)
		worker->block = arena_alloc(worker->arena, block_words(options), sizeof(uint64_t));
	x->block = worker->block;
	if (x->leads)
		fill(x, 0);

	bounce(x, 1);
	double round_trip = time_batches(
		x, bounce, MIN(options->duration * latency_share, latency_seconds_most));
	double per_block = time_batches(x, stream, options->duration);
	bool intact = verify(x);

	if (x->failed) {
		worker->abandoned = true;
		worker->block = NULL; /* a late message may still land in it */
		return (struct measurement){ .outcome = SILENT };
	}
	*lanes = worker_lanes(worker, x->endpoint);
	return (struct measurement){ .outcome = intact ? ANSWERED : DAMAGED,
				     .latency_us = (float)(round_trip / 2 * 1e6),
				     .gbps = (float)((double)options->size * 8 / per_block / 1e9) };
}
