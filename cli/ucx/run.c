/* SPDX-License-Identifier: MIT */
/*
 * A pass: open UCX, swap cards, play the rounds, hand in the logs. The ranks meet after each round,
 * or one that waited for a dead peer would look dead to its next.
 */
#include "cli/ucx/run.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/ping/pairing.h"
#include "cli/ping/ports.h"
#include "cli/ping/records.h"
#include "cli/ucx/measure.h"
#include "cli/ucx/watchdog.h"
#include "lib/base/clock.h"
#include "lib/plan/variables.h"

struct run {
	struct cli *cli;
	struct arena *arena;
	const struct ping_options *options;
	struct job *job;
	struct pool_ports pool, schedule; /* without --each-port, none and one pass with no port */
	struct passes judged;
	int pass, passes;
	uint32_t rounds_played;
	double next_progress;

	/* Of this pass. */
	struct worker worker;
	const struct contents *cards;
	struct member *members;
	struct pairing pairing;
	struct log log;
	bool judges;
};

static double allow(double seconds)
{
	double deadline = clock_now() + seconds;

	watchdog_set(deadline, STATUS_CRITICAL);
	return deadline;
}

static const char *key(const struct run *run, const char *what, int turn)
{
	return text_format(run->arena, "slurm-ib.%s.%d.%d", what, run->pass, turn);
}

static void schedule_passes(struct run *run)
{
	struct job *job = run->job;
	struct pool_ports *pools = arena_alloc(run->arena, (size_t)job->size, sizeof(*pools));

	if (run->options->each_port) {
		const char *own = getenv(POOL_VARIABLE);

		job_offer(job, key(run, "pool", 0), own ? own : "", own ? strlen(own) + 1 : 1);
		job_meet(job, allow(START_TIMEOUTS * run->options->timeout));

		const struct contents *offered = job_fetch(job, key(run, "pool", 0), job->size,
							   allow(run->options->timeout));
		for (int rank = 0; rank < job->size; rank++)
			pools[rank] = ports_unpack(run->arena,
						   rank == job->rank ? own : offered[rank].bytes);
	}
	run->pool = pools[job->rank];
	run->schedule = ports_schedule(run->arena, pools, job->size, job->rank);
	run->passes = (int)run->schedule.count;
}

/* Returns NULL, or what is wrong. A rank with no port on this pass's plane sits it out. */
static const char *open_worker(struct run *run, const char *port)
{
	if (port || !run->options->each_port)
		return worker_open(&run->worker, port);
	return run->pool.count ? NULL : getenv(NO_POOL_VARIABLE);
}

static void offer_card(struct run *run)
{
	const struct pool_port *port = &run->schedule.at[run->pass];
	const char *problem = open_worker(run, port->name);
	const char *node = run->cli->source.node_name;
	size_t size = sizeof(struct card) + run->worker.address_length;
	struct card *card = arena_alloc(run->arena, size, 1);

	snprintf(card->node, sizeof(card->node), "%s",
		 node ? node : job_host(run->job, run->job->rank));
	STORE(card->port, port->name ? port->name : "");
	card->rate = port->rate;
	snprintf(card->start_problem, sizeof(card->start_problem), "%s", problem ? problem : "");
	card->pool_size = (int)run->pool.count;
	card->has_rdma = run->worker.rdma_ports.count > 0;
	if (run->worker.address)
		memcpy(card->address, run->worker.address, run->worker.address_length);
	job_offer(run->job, key(run, "card", 0), card, size);
}

static void read_cards(struct run *run)
{
	int size = run->job->size;
	const char **nodes = arena_alloc(run->arena, (size_t)size, sizeof(*nodes));

	run->cards = job_fetch(run->job, key(run, "card", 0), size, allow(run->options->timeout));
	run->members = arena_alloc(run->arena, (size_t)size, sizeof(*run->members));
	for (int rank = 0; rank < size; rank++) {
		static const struct card blank;
		const struct card *offered = card_of(&run->cards[rank]);
		const struct card *card = offered ? offered : &blank;

		nodes[rank] = offered ? card->node : job_host(run->job, rank);
		run->members[rank] = (struct member){ .node = nodes[rank],
						      .port = card->port,
						      .rate = card->rate,
						      .pool_size = card->pool_size,
						      .has_rdma = card->has_rdma,
						      .start_problem = card->start_problem };
	}
	pairing_init(&run->pairing, run->arena, nodes, size);
	for (int rank = 0; rank < size; rank++)
		run->members[rank].node_number = run->pairing.node[rank];
}

static void play(struct run *run, int peer)
{
	double deadline = allow(measure_seconds_most(run->options) + run->options->timeout);
	const void *address = peer == NOBODY ? NULL : card_address(&run->cards[peer]);
	struct measurement measured = { 0 };
	const char *lanes = "";

	run->rounds_played++;
	if (address && run->worker.address)
		measured = measure(
			&run->worker, run->options,
			&(struct partner){ address, peer < run->job->rank, run->rounds_played },
			&lanes);
	else
		peer = NOBODY;
	/* Said at once too: a dead node can hold up Slurm's PMIx, and with it the report. */
	if (measured.outcome == SILENT)
		cli_note(run->cli, "ping: %s gets no answer from %s",
			 run->members[run->job->rank].node, run->members[peer].node);
	/* A silent pair has two suspects. A port that is no longer active settles it. */
	if (measured.outcome >= SILENT && !run->log.ports_down)
		run->log.ports_down = ports_down(&run->cli->root, &run->worker.rdma_ports);
	log_add(run->arena, &run->log, peer, lanes, measured);
	job_meet(run->job, deadline);
}

static void show_progress(struct run *run, int round, int rounds)
{
	if (run->job->rank != 0 || (!run->options->all_pairs && run->passes == 1) ||
	    clock_now() < run->next_progress)
		return;
	run->next_progress = clock_now() + 1;
	cli_note(run->cli, "ping: round %d of %d", run->pass * rounds + round + 1,
		 run->passes * rounds);
}

static void play_turn(struct run *run, int turn)
{
	const struct pairing *pairing = &run->pairing;
	bool all = run->options->all_pairs;
	int rounds = all ? pairing_all_rounds(pairing) : pairing_across_rounds(pairing);
	int rank = run->job->rank;

	for (int round = 0; round < rounds && !run->job->broken; round++) {
		if (turn == 0)
			show_progress(run, round, rounds);
		play(run, all ? pairing_all_peer(pairing, round, rank)
			      : pairing_across_peer(pairing, turn, round, rank));
	}
}

/* Rank 0 judges. In a broken job it may be the one that is lost: then the last rank does. */
static struct pass hand_in(struct run *run, int turn)
{
	struct job *job = run->job;
	struct contents packed = log_pack(run->arena, &run->log);
	double timeout = run->options->timeout;
	struct pass pass = { 0 };

	job_offer(job, key(run, "log", turn), packed.bytes, packed.length);
	job_meet(job, allow(timeout));
	if (job->broken) /* the others gave up at about the same time */
		job_wait(job, allow(timeout / 2));
	if (job->rank == 0 || (job->broken && job->rank == job->size - 1))
		pass = logs_join(run->arena,
				 job_fetch(job, key(run, "log", turn), job->size, allow(timeout)),
				 run->members, job->size);
	run->judges = pass.members && (job->rank == 0 || pass.members[0].lost);
	return pass;
}

/* With one partner each, a bad pair has two suspects. Another turn, with others, tells which. */
static bool agree_on_another_turn(struct run *run, const struct pass *pass)
{
	if (run->options->all_pairs || run->pairing.nodes < 3 || run->job->broken)
		return false;
	if (run->judges)
		job_offer(run->job, key(run, "again", 0),
			  verdict_is_open(run->arena, pass, run->options->min_gbps) ? "y" : "n", 1);
	job_meet(run->job, allow(2 * run->options->timeout));
	return run->job->broken ||
	       text_is(job_fetch(run->job, key(run, "again", 0), 1, allow(run->options->timeout))
			       ->bytes,
		       "y");
}

static void run_pass(struct run *run, struct report *report)
{
	double deadline = allow(START_TIMEOUTS * run->options->timeout);

	worker_close(&run->worker);
	run->log = (struct log){ 0 };
	offer_card(run);
	run->log.cables =
		cables_of(run->arena, getenv(CABLES_VARIABLE), &run->worker.rdma_ports, "\t");
	job_meet(run->job, deadline);
	read_cards(run);
	play_turn(run, 0);

	struct pass pass = hand_in(run, 0);
	if (agree_on_another_turn(run, &pass)) {
		play_turn(run, 1);
		pass = hand_in(run, 1);
	}
	if (!run->judges)
		return;
	pass.has_devices_option = environment_names_devices(environ);
	verdict_judge(run->arena, &pass, run->options->min_gbps, &report->findings);
	PUSH(run->arena, &run->judged, pass);
	FOR_EACH (pair, &pass.pairs)
		PUSH(run->arena, &report->pairs, *pair);
	report->ranks = pass.size;
	report->nodes = run->pairing.nodes;
}

bool run_ping(struct cli *cli, const struct ping_options *options, struct job *job,
	      struct report *report)
{
	struct run *run = arena_alloc(cli->arena, 1, sizeof(*run));

	*run = (struct run){ .cli = cli,
			     .arena = cli->arena,
			     .options = options,
			     .job = job,
			     .worker.arena = cli->arena };
	job->idle = worker_progress;
	job->idle_context = &run->worker;
	schedule_passes(run);
	/* The last worker is left to the kernel: over a dead link, closing it can hang or abort. */
	do
		run_pass(run, report);
	while (++run->pass < run->passes && !job->broken);
	verdict_compare_ports(cli->arena, &run->judged, &report->findings);
	/* Slurm answers for a rank only while it lives, and the judge is about to end the step. */
	if (job->broken && !run->judges)
		job_wait(job, allow(2 * options->timeout + 2));
	return run->judges;
}
