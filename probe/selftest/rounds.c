/* SPDX-License-Identifier: MIT */
/* Runs the self-test. The kernel frees all that it holds, however the process ends. */
#include "probe/selftest/rounds.h"

#include <pthread.h>

#include "lib/base/clock.h"
#include "lib/state/stuck.h"
#include "probe/answer.h"
#include "probe/node/meters.h"
#include "probe/process.h"
#include "probe/selftest/exchange.h"
#include "probe/tasks.h"

enum {
	BULK_BYTES = 256 << 10, /* of other traffic in one round */
	TRIAL_BYTES = 40 << 10, /* the most that one trial adds to a port's counters */
	STACK_BYTES = 256 << 10
};

struct selftest {
	struct sysroot *root;
	const struct verbs *verbs;
	const struct probe_request *request;
	struct ports ports;
	struct endpoint *ends; /* one for each of those */
};

static const struct endpoint *end_named(const struct selftest *test, const char *name)
{
	return &test->ends[node_port(test->request->node, name) - test->request->node->ports.at];
}

/* Its trial is NULL if it cannot run. */
static struct exchange prepare(const struct selftest *test, struct trial *trial)
{
	const struct endpoint *a = end_named(test, trial->from), *b = end_named(test, trial->to);
	struct exchange exchange = { test->verbs, .ends = { a, b } };

	if (!a->domain || !b->domain)
		trial->problem = a->domain ? b->problem : a->problem;
	else if (endpoint_route(a, b, trial->path, test->request->config->pkey, exchange.routes))
		exchange.trial = trial;
	else if (!trial->path)
		trial->problem = a->port->link_layer == LINK_ETHERNET
					 ? "they have no GIDs of the same kind"
					 : "they share no partition in which one is a full member";
	return exchange;
}

static void *run_in_thread(void *exchange)
{
	exchange_run(exchange);
	return NULL;
}

/* A dead link makes each trial wait for a second, so those of reach run side by side. */
static void run_trials(const struct selftest *test, struct trials *trials)
{
	struct arena *arena = test->root->arena;
	struct exchange *exchanges = arena_alloc(arena, trials->count, sizeof(*exchanges));
	struct {
		ARRAY_OF(pthread_t);
	} threads = { 0 };
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_BYTES);
	for (size_t i = 0; i < trials->count; i++) {
		exchanges[i] = prepare(test, &trials->at[i]);
		if (!exchanges[i].trial)
			continue;
		if (trials->at[i].round < ROUND_MEASURE &&
		    pthread_create(&thread, &small, run_in_thread, &exchanges[i]) == 0)
			PUSH(arena, &threads, thread);
		else
			exchange_run(&exchanges[i]);
	}
	FOR_EACH (each, &threads)
		pthread_join(*each, NULL);
	pthread_attr_destroy(&small);
	for (const struct exchange *x = exchanges; x < exchanges + trials->count; x++)
		if (x->trial && x->failed && x->trial->outcome == TRIAL_NOT_RUN)
			x->trial->problem = text_format(
				arena, "cannot %s%s%s%s", x->failed, x->error ? " (" : "",
				x->error ? strerror(x->error) : "", x->error ? ")" : "");
}

/* A port that sends much and hears nothing back is dead, not busy. */
static enum answer was_busy(struct meter before, struct meter after, uint64_t allowed)
{
	for (int way = 0; way < DIRECTIONS; way++)
		if (after.counts[way] == NO_COUNT || after.counts[way] < before.counts[way])
			return UNKNOWN;

	uint64_t received = after.counts[RECEIVED] - before.counts[RECEIVED];
	return received && (received + after.counts[SENT] - before.counts[SENT]) * after.unit >
				       allowed
		       ? YES
		       : NO;
}

static void note_other_traffic(const struct selftest *test, const struct port *port,
			       struct meter before, struct trials *trials)
{
	uint64_t allowed = BULK_BYTES;

	FOR_EACH (trial, trials)
		allowed += trial->outcome && trial_partner(trial, port->name) ? TRIAL_BYTES : 0;

	enum answer busy = was_busy(before, meter_of_port(test->root, port), allowed);
	FOR_EACH (trial, trials)
		if (trial_partner(trial, port->name))
			*(text_is(trial->from, port->name) ? &trial->from_was_busy
							   : &trial->to_was_busy) = busy;
}

static void play_round(const struct selftest *test, struct trials *round)
{
	size_t metered = round->at->round == ROUND_REACH_AGAIN ? test->ports.count : 0;
	struct meter *before = arena_alloc(test->root->arena, metered, sizeof(*before));

	for (size_t i = 0; i < metered; i++)
		before[i] = meter_of_port(test->root, test->ports.at[i]);
	run_trials(test, round);
	for (size_t i = 0; i < metered; i++)
		note_other_traffic(test, test->ports.at[i], before[i], round);
}

struct trials selftest_play(struct sysroot *root, const struct verbs *verbs,
			    const struct probe_request *request)
{
	struct arena *arena = root->arena;
	const struct node *node = request->node;
	struct selftest test = { root, verbs, request,
				 .ends = arena_alloc(arena, node->ports.count,
						     sizeof(*test.ends)) };
	enum selftest_round last = request->measures ? ROUND_MEASURE_AGAIN : ROUND_REACH_AGAIN;
	struct trials all = { 0 };

	FOR_EACH (port, &node->ports) {
		test.ends[test.ports.count] = endpoint_open(root, verbs, port);
		PUSH(arena, &test.ports, port);
	}
	for (enum selftest_round number = ROUND_REACH; number <= last; number++) {
		struct trials round =
			selftest_plan(arena, &test.ports, &all, number, request->measures);
		struct text records = { 0 };

		if (round.count)
			play_round(&test, &round);
		FOR_EACH (trial, &round) {
			PUSH(arena, &all, *trial);
			record_add(arena, &records, "trial", trial_fields, trial);
		}
		answer_send(&records);
	}
	return all;
}

int test_own_ports(struct sysroot *root, const struct probe_request *request)
{
	double seconds = request->deadline - clock_now();

	process_set_deadline(seconds);
	if (stuck_count(root->arena, request->config, STUCK_IN_SELFTEST, false))
		return answer_failure(root->arena,
				      "an earlier self-test is still stuck in the kernel");
	stuck_announce(stuck_open(root->arena, request->config), STUCK_IN_SELFTEST, seconds);

	struct verbs verbs = verbs_load(root->arena);
	if (verbs.problem)
		return answer_failure(root->arena, verbs.problem);
	selftest_play(root, &verbs, request);
	answer_part(root->arena, PART_VALUES, &(struct text){ 0 });
	return 0;
}
