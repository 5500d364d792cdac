/* SPDX-License-Identifier: MIT */
/* Follows a step's ports and TCP as the job's user, until slurmstepd ends the standard input. */
#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "probe/answer.h"
#include "probe/events/kernel_log.h"
#include "probe/node/link_events.h"
#include "probe/node/meters.h"
#include "probe/process.h"
#include "probe/tasks.h"
#include "probe/tcp/peers.h"

struct watch {
	struct sysroot *root;
	const struct watch_request *request;
	const struct node *node;
	struct ports ports;
	struct link_counts *counts; /* of each port, at the start */
	int log;		    /* the kernel's, from the start on; or -1 */
	struct tcp_tally *tally;    /* NULL if no TCP is watched */
};

static struct numbers pids_in(struct arena *arena, const char *list)
{
	struct strings words = text_list(arena, list);
	struct numbers pids = { 0 };
	int pid;

	FOR_EACH (word, &words)
		if (number_parse_int(*word, INT32_MAX, &pid) == 0)
			PUSH(arena, &pids, pid);
	return pids;
}

/* All that is done as root. */
static struct watch open_watch(struct sysroot *root, const struct watch_request *request,
			       const struct node *node)
{
	struct strings names = text_split(root->arena, request->ports, ',');
	struct numbers tasks = pids_in(root->arena, request->tasks);
	struct watch watch = { root, request, node, .log = kernel_log_open(root) };

	FOR_EACH (port, &node->ports)
		if (strings_have(&names, port->name))
			PUSH(root->arena, &watch.ports, port);
	if (watch.log >= 0)
		lseek(watch.log, 0, SEEK_END);
	if (request->job_nodes)
		watch.tally = tcp_start(root->arena, &tasks);
	return watch;
}

static void add_meters(const struct watch *watch, struct text *records)
{
	if (!watch->request->measures)
		return;

	struct meters meters = meters_read(watch->root, watch->node);
	FOR_EACH (meter, &meters) {
		if (watch->request->reports && meter->network == NETWORK_RDMA)
			meter_read_strain(watch->root, node_port(watch->node, meter->name), meter);
		record_add(watch->root->arena, records, "meter", meter_fields, meter);
	}
}

static void add_links(const struct watch *watch, struct text *records)
{
	struct card_events log = { 0 };

	if (watch->log >= 0)
		kernel_log_read(watch->root, watch->log, &log);
	for (size_t i = 0; i < watch->ports.count; i++) {
		struct link_events link =
			link_events_finish(watch->root, watch->ports.at[i], watch->counts[i], &log);

		record_add(watch->root->arena, records, "link", link_fields, &link);
	}
}

/*
 * Looks grow rarer as the step goes on, down to one a second. In all they may take a quarter of a
 * second and 1% of one CPU. Nothing else wakes the watcher, so no other process can raise that.
 */
static int milliseconds_to_next_look(double started)
{
	double age = clock_now() - started;
	double until_affordable = 100 * ((double)clock() / CLOCKS_PER_SEC - 0.25) - age;

	return (int)(1000 * MIN(MAX(MIN(0.02 + age / 200, 1), until_affordable), 3600));
}

static void await_end_of_step(const struct watch *watch)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	double started = clock_now();

	while (poll(&input, 1, watch->tally ? milliseconds_to_next_look(started) : -1) == 0)
		tcp_look(watch->tally);
}

static void add_tcp(const struct watch *watch, uint64_t traffic_warn, struct text *records)
{
	uint64_t all[DIRECTIONS] = { 0 };
	struct observation seen = { 0 };

	tcp_finish(watch->tally, watch->request->job_id);
	FOR_EACH (peer, &watch->tally->peers)
		for (int way = 0; way < DIRECTIONS; way++)
			all[way] += peer->bytes[way];
	/* Too little for a warning is not worth a question to DNS. */
	if (all[SENT] > traffic_warn || all[RECEIVED] > traffic_warn)
		peers_among(&watch->tally->peers, watch->request->job_nodes, seen.tcp);
	record_add(watch->root->arena, records, "tcp", tcp_fields, &seen);
}

int watch_step(struct sysroot *root, const struct probe_request *request)
{
	double read_seconds = config_probe_seconds(request->config);
	struct watch watch = open_watch(root, &request->watch, request->node);
	struct arena *arena = root->arena;
	struct text records = { 0 };

	if (chdir("/") ||
	    process_give_up_root((uid_t)request->watch.uid, (gid_t)request->watch.gid))
		return answer_failure(arena, strerror(errno));

	process_set_deadline(read_seconds);
	watch.counts = link_events_start(root, &watch.ports);
	add_meters(&watch, &records);
	process_set_deadline(0);
	answer_part(arena, PART_BEFORE, &records);

	await_end_of_step(&watch);

	process_set_deadline(read_seconds + WATCH_TCP_SECONDS);
	add_links(&watch, &records);
	add_meters(&watch, &records);
	if (root->read_error)
		return answer_failure(arena, root->read_error);
	answer_part(arena, PART_AFTER, &records);
	if (watch.tally)
		add_tcp(&watch, request->config->traffic_warn, &records);
	answer_part(arena, PART_TCP, &records);
	return 0;
}
