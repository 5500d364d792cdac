/* SPDX-License-Identifier: MIT */
#include "lib/read/tcp.h"

#include <poll.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/read/tcp_diag.h"

enum {
	BULK_BYTES = 256 << 10,
	PEERS_MAX = 4096,
	CLOSING_DELAY_MS = 50
};

static int compare_cookies(const void *left, const void *right)
{
	const struct tcp_connection *a = left, *b = right;

	return (a->cookie > b->cookie) - (a->cookie < b->cookie);
}

static void add_to_peers(struct tcp_tally *tally, struct tcp_peer part)
{
	part.is_mutual |= part.bytes[SENT] > BULK_BYTES && part.bytes[RECEIVED] > BULK_BYTES;
	FOR_EACH (peer, &tally->peers) {
		if (!IN6_ARE_ADDR_EQUAL(&peer->remote, &part.remote))
			continue;
		peer->bytes[SENT] += part.bytes[SENT];
		peer->bytes[RECEIVED] += part.bytes[RECEIVED];
		peer->is_mutual |= part.is_mutual;
		return;
	}
	if (tally->peers.count < PEERS_MAX)
		PUSH(tally->arena, &tally->peers, part);
}

/* Counts the connections that are closed, and forgets them. */
static void settle(struct tcp_tally *tally)
{
	size_t kept = 0;

	FOR_EACH (connection, &tally->connections) {
		if (connection->is_closed)
			add_to_peers(tally, connection->peer);
		else
			tally->connections.at[kept++] = *connection;
	}
	tally->connections.count = kept;
	SORT(&tally->connections, compare_cookies);
}

/* "held" is the inodes of the step's sockets; or NULL, for reports of sockets that have closed. */
static void take(struct tcp_tally *tally, const struct socket_reports *reports,
		 const struct inodes *held)
{
	size_t sorted = tally->connections.count;

	FOR_EACH (report, reports) {
		struct tcp_connection seen = report->connection;
		struct tcp_connection *known =
			sorted ? bsearch(&seen, tally->connections.at, sorted, sizeof(seen),
					 compare_cookies)
			       : NULL;

		if (report->listens || report->stays_on_node)
			continue;
		seen.is_closed = !held;
		seen.is_listed = held;
		seen.peer.is_mutual = known ? known->peer.is_mutual : tally->listens[report->port];
		if (known)
			*known = seen;
		else if (held && report->inode ? sockets_have(held, report->inode)
					       : tally->listens[report->port])
			PUSH(tally->arena, &tally->connections, seen);
	}
	SORT(&tally->connections, compare_cookies);
}

static int take_closings(struct arena *scratch, void *context)
{
	struct tcp_tally *tally = context;
	struct socket_reports closed = { 0 };

	diag_receive(scratch, tally->closings, &closed);
	take(tally, &closed, NULL);
	return 0;
}

static int look(struct arena *scratch, void *context)
{
	struct tcp_tally *tally = context;
	struct inodes held = sockets_below(scratch, tally->ancestor);
	struct socket_reports open = { 0 };

	if (held.count || tally->connections.count)
		diag_list(scratch, &open);
	FOR_EACH (report, &open)
		tally->listens[report->port] |=
			report->listens && sockets_have(&held, report->inode);
	/* One that two looks have missed closed unannounced, as when the queue ran over. */
	FOR_EACH (connection, &tally->connections) {
		connection->is_closed |= !connection->is_listed;
		connection->is_listed = false;
	}
	take(tally, &open, &held);
	take_closings(scratch, tally);
	/* Another job may take a port that is no longer ours. */
	FOR_EACH (report, &open)
		if (report->listens)
			tally->listens[report->port] = sockets_have(&held, report->inode);
	settle(tally);
	return 0;
}

/* A step may run for weeks, so each round frees its memory. */
static void run_round(struct tcp_tally *tally, int (*round)(struct arena *, void *))
{
	struct arena scratch = { 0 };

	arena_run(&scratch, round, tally, -1);
	arena_free(&scratch);
}

struct tcp_tally *tcp_start(struct arena *arena, pid_t ancestor)
{
	struct tcp_tally *tally = arena_alloc(arena, 1, sizeof(*tally));

	tally->arena = arena;
	tally->ancestor = ancestor;
	tally->closings = diag_subscribe();
	return tally;
}

void tcp_look(struct tcp_tally *tally)
{
	run_round(tally, look);
}

void tcp_take_closings(struct tcp_tally *tally)
{
	run_round(tally, take_closings);
}

static bool awaits_closing(const struct tcp_tally *tally)
{
	FOR_EACH (connection, &tally->connections)
		if (!connection->is_listed && !connection->is_closed)
			return true;
	return false;
}

void tcp_finish(struct tcp_tally *tally)
{
	double deadline = clock_now() + CLOSING_DELAY_MS / 1e3;
	struct pollfd closings = { .fd = tally->closings, .events = POLLIN };

	tcp_look(tally);
	/* A closing is announced a moment after its socket has left the list. */
	while (awaits_closing(tally) && clock_now() < deadline &&
	       poll(&closings, 1, CLOSING_DELAY_MS) > 0)
		tcp_take_closings(tally);
	FOR_EACH (connection, &tally->connections)
		connection->is_closed = true;
	settle(tally);
}
