/* SPDX-License-Identifier: MIT */
#include "lib/read/watch.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/base/cgroup.h"
#include "lib/base/clock.h"
#include "lib/read/link_events.h"
#include "lib/read/meters.h"
#include "lib/read/read.h"
#include "lib/read/tcp.h"

/* A name server that is down takes ten seconds or more to fail, for each address. */
static const double tcp_seconds = 2;

struct watch {
	struct sysroot root;
	const struct watch_request *request;
	struct node watched; /* the ports whose links are watched */
	struct link_start start;
	struct observation seen;
};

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

	tally->job_id = request->job_id;
	tcp_finish(tally);
	FOR_EACH (peer, &tally->peers)
		for (int way = 0; way < DIRECTIONS; way++)
			all[way] += peer->bytes[way];
	if (all[SENT] > request->tcp_floor || all[RECEIVED] > request->tcp_floor)
		peers_among(&tally->peers, request->job_nodes, own);
	return file_write_all(fd, own, sizeof(own));
}

#define BYTES(array) ((array).count * sizeof(*(array).at))
#define OBSERVED_ARRAYS(X) X(links) X(before) X(after)

static int read_start(struct arena *arena, void *context)
{
	struct watch *watch = context;

	FOR_EACH (port, watch->request->ports)
		PUSH(arena, &watch->watched.ports, **port);
	watch->start = link_events_start(&watch->root, &watch->watched);
	if (watch->request->measures)
		watch->seen.before = meters_read_here(&watch->root, watch->request->node);
	return 0;
}

static int send_observation(int fd, struct watch *watch, bool reads_log)
{
	struct observation *seen = &watch->seen;

	link_events_finish(&watch->root, &watch->watched, &watch->start, reads_log, seen);
	if (watch->request->measures)
		seen->after = meters_read_here(&watch->root, watch->request->node);

	int failed = watch->root.read_error || file_write_all(fd, seen, sizeof(*seen));
#define SEND(array) failed = failed || file_write_all(fd, seen->array.at, BYTES(seen->array));
	OBSERVED_ARRAYS(SEND)
	return failed;
}

/*
 * It sends one byte once the hardware has answered. At the end the parent sends whether the step
 * failed. It then sends the observation, its arrays, and last the TCP, which may wait for DNS.
 */
static int watch_step(int fd, void *context)
{
	struct watch *watch = context;
	const struct watch_request *request = watch->request;
	struct arena *arena = watch->root.arena;
	double started = clock_now();
	bool step_failed;

	cgroup_leave_job(arena);
	child_set_own_deadline(request->read_seconds);

	int failed = arena_run(arena, read_start, watch, -1);
	child_set_own_deadline(0);
	if (file_write_all(fd, "", 1) || failed)
		return 1;

	struct tcp_tally *tally =
		request->tcp_floor == UINT64_MAX ? NULL : tcp_start(arena, request->stepd);
	if (tally)
		follow_tcp(fd, tally);
	if (TEMP_FAILURE_RETRY(read(fd, &step_failed, 1)) != 1)
		return 0;
	child_set_own_deadline(request->read_seconds + tcp_seconds);
	/* The kernel log takes milliseconds, which a short step that went well is spared. */
	return send_observation(fd, watch, step_failed || clock_now() - started > 1) ||
	       (tally && send_tcp(fd, tally, request));
}

int watch_start(const struct sysroot *root, const struct watch_request *request,
		struct watcher *watcher)
{
	*watcher =
		(struct watcher){ .started = clock_now(), .read_seconds = request->read_seconds };
	return child_start_two_way(root->arena, &watcher->child, watch_step,
				   &(struct watch){ .root = *root, .request = request });
}

static bool receive(struct child *child, void *into, size_t size, double deadline)
{
	return child_read(child, into, size, deadline) == (ssize_t)size;
}

static struct observation receive_observation(struct arena *arena, struct watcher *watcher)
{
	double deadline = clock_now() + watcher->read_seconds;
	struct child *child = &watcher->child;
	struct observation seen;
	uint64_t tcp[DIRECTIONS];

	/* With no first byte it hangs, or its own deadline has ended it. */
	if (!receive(child, &(char){ 0 }, 1, deadline))
		return (struct observation){ .is_late = clock_now() >=
							watcher->started + watcher->read_seconds };
	if (!receive(child, &seen, sizeof(seen), deadline))
		return (struct observation){ .is_late = clock_now() >= deadline };
#define RECEIVE(array)                                                                             \
	seen.array.at = arena_try(arena, BYTES(seen.array), 1);                                    \
	seen.array.capacity = 0;                                                                   \
	if (!seen.array.at || !receive(child, seen.array.at, BYTES(seen.array), deadline))         \
		return (struct observation){ 0 };
	OBSERVED_ARRAYS(RECEIVE)
	if (receive(child, tcp, sizeof(tcp), clock_now() + tcp_seconds))
		memcpy(seen.tcp, tcp, sizeof(tcp));
	return seen;
}

struct observation watch_finish(struct arena *arena, struct watcher *watcher, bool step_failed)
{
	struct child *child = &watcher->child;

	send(child->fd, &step_failed, 1, MSG_DONTWAIT | MSG_NOSIGNAL);

	struct observation seen = receive_observation(arena, watcher);
	/* If its socket has closed, slurmstepd may have reaped it, and its id be another's. */
	if (recv(child->fd, &(char){ 0 }, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN)
		child_kill(child);
	close(child->fd);
	return seen;
}
