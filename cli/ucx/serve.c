/* SPDX-License-Identifier: MIT */
#include "cli/ucx/serve.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/ping/ports.h"
#include "cli/ping/wire.h"
#include "cli/ucx/measure.h"
#include "cli/ucx/watchdog.h"
#include "lib/base/clock.h"

static const double nap_seconds = 0.01;

struct open_port {
	struct strings name; /* a list of one */
	struct worker worker;
	cpu_set_t cpus;
	uint64_t counts[PORT_COUNTERS]; /* at the start */
};

struct server {
	struct cli *cli;
	struct job *job;
	struct ping_options one_way;
	int fd;
	struct {
		ARRAY_OF(struct open_port *);
	} ports;
	const struct contents *addresses; /* by rank: see offer_addresses */
};

static void answer(const struct server *server, struct answer_line line)
{
	const char *node = server->cli->source.node_name;

	line.rank = server->job->rank;
	line.node = node ? node : job_host(server->job, line.rank);

	const char *text = wire_answer(server->cli->arena, &line);
	file_write_all(server->fd, text, strlen(text));
}

/* A peer may still need this rank's UCX, to finish their last exchange. */
static void progress(void *context)
{
	const struct server *server = context;

	FOR_EACH (port, &server->ports)
		worker_progress(&(*port)->worker);
}

static uint64_t count_of(struct sysroot *root, const struct open_port *port, enum counter counter)
{
	struct strings parts = text_split(root->arena, *port->name.at, ':');
	uint64_t count = NO_COUNT;

	sysroot_number(root, &count, "sys/class/infiniband/%s/ports/%s/counters/%s", parts.at[0],
		       parts.at[parts.count - 1], counter_name(counter));
	return count;
}

/* From the far socket, a sound port may give half its bandwidth. */
static cpu_set_t cpus_near(struct sysroot *root, const char *name, const cpu_set_t *allowed)
{
	const char *list = sysroot_text(root, "sys/class/infiniband/%.*s/device/local_cpulist",
					(int)strcspn(name, ":"), name);
	struct numbers cpus = { 0 };
	cpu_set_t near;

	CPU_ZERO(&near);
	numbers_parse(root->arena, list ? list : "", &cpus);
	FOR_EACH (cpu, &cpus)
		if (CPU_ISSET((size_t)*cpu, allowed))
			CPU_SET((size_t)*cpu, &near);
	return CPU_COUNT(&near) ? near : *allowed;
}

static void open_ports(struct server *server)
{
	struct arena *arena = server->cli->arena;
	const char *pool = getenv(POOL_VARIABLE);
	struct strings packed = text_list(arena, pool ? pool : "");
	cpu_set_t allowed = { 0 };

	sched_getaffinity(0, sizeof(allowed), &allowed);
	FOR_EACH (entry, &packed) {
		struct open_port *port = arena_alloc(arena, 1, sizeof(*port));
		const char *name = text_slice(arena, *entry, strcspn(*entry, "/"));

		PUSH(arena, &port->name, name);
		port->worker.arena = arena;
		port->cpus = cpus_near(&server->cli->root, name, &allowed);
		for (int counter = 0; counter < PORT_COUNTERS; counter++)
			port->counts[counter] =
				count_of(&server->cli->root, port, (enum counter)counter);
		PUSH(arena, &server->ports, port);
		sched_setaffinity(0, sizeof(port->cpus), &port->cpus);

		const char *cable = cables_of(arena, getenv(CABLES_VARIABLE), &port->name, "");
		answer(server,
		       (struct answer_line){
			       .kind = ANSWER_PORT,
			       .port = *entry,
			       .cable = text_after(cable, text_format(arena, "%s to ", name)),
			       .problem = worker_open(&port->worker, name) });
	}
}

/* The size of the longest address, and then each port's in that much room. */
static void offer_addresses(const struct server *server, const char *key)
{
	size_t room = 0;

	FOR_EACH (port, &server->ports)
		room = MAX(room, (*port)->worker.address_length);

	size_t size = sizeof(room) + server->ports.count * room;
	char *bytes = arena_alloc(server->cli->arena, size, 1);

	memcpy(bytes, &room, sizeof(room));
	for (size_t i = 0; i < server->ports.count; i++)
		if (server->ports.at[i]->worker.address)
			memcpy(bytes + sizeof(room) + i * room, server->ports.at[i]->worker.address,
			       server->ports.at[i]->worker.address_length);
	job_offer(server->job, key, bytes, size);
}

/* NULL if there is no such rank or port. */
static const void *address_of(const struct server *server, int rank, int port)
{
	size_t room;

	if (rank < 0 || rank >= server->job->size || server->addresses[rank].length <= sizeof(room))
		return NULL;

	const struct contents *offered = &server->addresses[rank];
	memcpy(&room, offered->bytes, sizeof(room));
	return room && (size_t)port < (offered->length - sizeof(room)) / room
		       ? offered->bytes + sizeof(room) + (size_t)port * room
		       : NULL;
}

/* Each end sends in turn, since a link can be slow in one direction only. */
static void meet(struct server *server, const struct order *order, int end)
{
	const void *address = address_of(server, order->ranks[!end], order->ports[!end]);
	struct answer_line line = { .kind = ANSWER_MET, .round = order->round };
	struct sysroot *root = &server->cli->root;
	const char *lanes;

	if (!address || (size_t)order->ports[end] >= server->ports.count)
		return;

	struct open_port *port = server->ports.at[order->ports[end]];
	sched_setaffinity(0, sizeof(port->cpus), &port->cpus);
	for (int sender = 0; sender < 2 && line.outcome < SILENT; sender++) {
		struct partner partner = { address, sender != end,
					   (uint32_t)(2 * order->round + sender) };

		watchdog_set(clock_now() + measure_seconds_most(&server->one_way), STATUS_CRITICAL);

		struct measurement got = measure(&port->worker, &server->one_way, &partner, &lanes);
		line.outcome = MAX(line.outcome, got.outcome);
		if (sender == end) {
			line.gbps = got.gbps;
			line.latency_us = got.latency_us;
		}
	}
	for (int counter = 0; counter < PORT_COUNTERS; counter++) {
		uint64_t count = count_of(root, port, (enum counter)counter);

		if (count != NO_COUNT && count > port->counts[counter])
			line.rises[counter] = (int)MIN(count - port->counts[counter], INT_MAX);
	}
	line.is_down = ports_down(root, &port->name);
	answer(server, line);
	alarm(0);
}

enum status serve(struct cli *cli, const struct ping_options *options, struct job *job, int fd)
{
	static const char key[] = "slurm-ib.addresses";
	struct server server = { .cli = cli, .job = job, .one_way = *options, .fd = fd };
	struct text unread = { 0 };
	struct order order;

	server.one_way.duration /= 2;
	job->idle = progress;
	job->idle_context = &server;
	open_ports(&server);
	offer_addresses(&server, key);
	answer(&server, (struct answer_line){
				.kind = ANSWER_HELLO,
				.problem = server.ports.count ? NULL : getenv(NO_POOL_VARIABLE) });
	/* sweep gives up sooner than this, and starts anew without the rank that never came. */
	alarm(0);
	job_meet(job, clock_now() + 2 * START_TIMEOUTS * options->timeout);
	if (job->broken)
		return STATUS_CRITICAL;
	server.addresses = job_fetch(job, key, job->size, clock_now() + options->timeout);
	/* Slurm may end the whole step if a rank dies while it still uses PMIx. */
	job_leave();
	answer(&server, (struct answer_line){ .kind = ANSWER_READY });
	for (;;) {
		const char *line = wire_next_line(cli->arena, STDIN_FILENO, &unread,
						  clock_now() + nap_seconds);

		if (!line && errno != ETIMEDOUT)
			return STATUS_OK;
		if (!line)
			progress(&server);
		else if (wire_read_order(cli->arena, line, &order) &&
			 (order.ranks[0] == job->rank || order.ranks[1] == job->rank))
			meet(&server, &order, order.ranks[1] == job->rank);
	}
}
