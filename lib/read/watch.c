/* SPDX-License-Identifier: MIT */
#include "lib/read/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/read/link_events.h"
#include "lib/read/meters.h"
#include "lib/read/read.h"
#include "lib/read/tcp.h"

/* A name server that is down takes ten seconds or more to fail, for each address. */
static const double tcp_seconds = 2;

/* The parent sends the ports' names, and at the end whether the step failed. */
struct names {
	char of_port[64][sizeof(((struct port *)0)->name)];
};

struct errand {
	struct sysroot root;
	const struct watch_request *request;
};

static struct node node_of(struct sysroot *root, const struct names *names)
{
	struct node all = { 0 }, node = { 0 };

	read_ports(root, &(struct strings){ 0 }, &all);
	for (size_t i = 0; i < LENGTH(names->of_port); i++) {
		const struct port *port = node_port(&all, names->of_port[i]);

		if (!port)
			continue;
		PUSH(root->arena, &node.ports, *port);
		node.ports.at[node.ports.count - 1].state = PORT_ACTIVE;
	}
	return node;
}

/* Looks grow rarer as the step goes on. All told, they get a quarter second and 1% of one CPU. */
static double next_look(double started)
{
	double now = clock_now(), pause = 0.02 + (now - started) / 200;
	double affordable = started + 100 * ((double)clock() / CLOCKS_PER_SEC - 0.25);

	now += pause < 1 ? pause : 1;
	return now > affordable ? now : affordable;
}

static void follow_tcp(int fd, struct tcp_tally *tally)
{
	struct pollfd events[] = { { .fd = fd, .events = POLLIN },
				   { .fd = tally->closings, .events = POLLIN } };
	double started = clock_now(), next = next_look(started);

	while (!events[0].revents) {
		double left = next - clock_now();

		if (left <= 0) {
			tcp_look(tally);
			next = next_look(started);
		} else if (poll(events, LENGTH(events), (int)(left * 1000) + 1) < 0 &&
			   errno != EINTR) {
			return;
		} else if (events[1].revents) {
			tcp_take_closings(tally);
		}
	}
}

static int send_tcp(int fd, struct tcp_tally *tally, const struct watch_request *request)
{
	uint64_t all[DIRECTIONS] = { 0 }, own[DIRECTIONS] = { 0 };

	tcp_finish(tally);
	FOR_EACH (peer, &tally->peers)
		for (int way = 0; way < DIRECTIONS; way++)
			all[way] += peer->bytes[way];
	if (all[SENT] > request->tcp_floor && all[RECEIVED] > request->tcp_floor)
		peers_among(&tally->peers, request->job_nodes, own);
	return file_write_all(fd, own, sizeof(own));
}

#define BYTES(array) ((array).count * sizeof(*(array).at))
#define OBSERVED_ARRAYS(X) X(links) X(before) X(after)

/* It sends the observation, its arrays, and last the TCP, which may have to wait for DNS. */
static int watch(int fd, void *context)
{
	struct errand *errand = context;
	const struct watch_request *request = errand->request;
	struct sysroot *root = &errand->root;
	struct observation seen = { 0 };
	struct tcp_tally *tally = NULL;
	struct names names;
	bool step_failed;

	if (recv(fd, &names, sizeof(names), MSG_WAITALL) != sizeof(names))
		return 0;

	double started = clock_now();
	struct node node = node_of(root, &names);
	struct link_start start = link_events_start(root, &node);
	if (request->measures) {
		read_interfaces(root, &(struct read_request){ 0 }, &node);
		seen.before = meters_read_here(root, &node);
	}
	if (request->tcp_floor != UINT64_MAX) {
		tally = tcp_start(root->arena, getppid());
		follow_tcp(fd, tally);
	}
	if (TEMP_FAILURE_RETRY(read(fd, &step_failed, 1)) != 1)
		return 0;
	/* The kernel log takes milliseconds, which a short step that went well is spared. */
	link_events_finish(root, &node, &start, step_failed || clock_now() - started > 1, &seen);
	if (request->measures)
		seen.after = meters_read_here(root, &node);

	int failed = root->read_error || file_write_all(fd, &seen, sizeof(seen));
#define SEND(array) failed = failed || file_write_all(fd, seen.array.at, BYTES(seen.array));
	OBSERVED_ARRAYS(SEND)
	return failed || (tally && send_tcp(fd, tally, request));
}

int watch_start(const struct sysroot *root, const struct watch_request *request,
		struct child *child)
{
	return child_start_two_way(root->arena, child, watch, &(struct errand){ *root, request });
}

static bool send_now(const struct child *child, const void *bytes, size_t size)
{
	return send(child->fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL) == (ssize_t)size;
}

int watch_ports(struct child *child, const struct ports *ports)
{
	struct names names = { 0 };

	for (size_t i = 0; i < ports->count && i < LENGTH(names.of_port); i++)
		STORE(names.of_port[i], ports->at[i]->name);
	return send_now(child, &names, sizeof(names)) ? 0 : -1;
}

static bool receive(struct child *child, void *into, size_t size, double deadline)
{
	return child_read(child, into, size, deadline) == (ssize_t)size;
}

struct observation watch_finish(struct arena *arena, struct child *child, bool step_failed,
				double deadline)
{
	struct observation seen;
	uint64_t tcp[DIRECTIONS];

	if (!send_now(child, &step_failed, 1) || !receive(child, &seen, sizeof(seen), deadline))
		return (struct observation){ .is_late = clock_now() >= deadline };
#define RECEIVE(array)                                                                             \
	seen.array.at = arena_alloc(arena, BYTES(seen.array), 1);                                  \
	seen.array.capacity = 0;                                                                   \
	if (!receive(child, seen.array.at, BYTES(seen.array), deadline))                           \
		return (struct observation){ 0 };
	OBSERVED_ARRAYS(RECEIVE)
	if (receive(child, tcp, sizeof(tcp), MIN(deadline, clock_now() + tcp_seconds)))
		memcpy(seen.tcp, tcp, sizeof(tcp));
	return seen;
}
