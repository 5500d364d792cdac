/* SPDX-License-Identifier: MIT */
#include "probe/tcp/tally.h"

#include <poll.h>
#include <stdlib.h>

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "probe/tcp/diag.h"
#include "probe/tcp/owners.h"

enum {
	BULK_BYTES = 256 << 10,
	PEERS_MAX = 4096,
	SNMP_SIZE_MAX = 65536,
	OPENINGS_FIELD = 5,
	CLOSING_DELAY_MS = 50
};

static int compare_cookies(const void *left, const void *right)
{
	const struct tcp_connection *a = left, *b = right;

	return COMPARE(a->cookie, b->cookie);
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

/* Adds the closed connections of the step to their peers, and forgets all closed ones. */
static void fold_closed(struct tcp_tally *tally)
{
	size_t kept = 0;

	FOR_EACH (connection, &tally->connections) {
		if (!connection->is_closed)
			tally->connections.at[kept++] = *connection;
		else if (connection->is_ours)
			add_to_peers(tally, connection->peer);
	}
	tally->connections.count = kept;
}

static struct tcp_connection *find(const struct tcp_tally *tally,
				   const struct socket_report *report)
{
	return tally->connections.count ? bsearch(&report->connection, tally->connections.at,
						  tally->connections.count,
						  sizeof(report->connection), compare_cookies)
					: NULL;
}

/* Brings the connections that are known up to date. Returns the other reports that matter. */
static struct socket_reports update(struct arena *scratch, struct tcp_tally *tally,
				    const struct socket_reports *reports, bool are_closed)
{
	struct socket_reports unknown = { 0 };

	FOR_EACH (report, reports) {
		struct tcp_connection *known = find(tally, report);

		if (known) {
			memcpy(known->peer.bytes, report->connection.peer.bytes,
			       sizeof(known->peer.bytes));
			known->is_listed = !are_closed;
			known->is_closed = are_closed;
		} else if (report->listens || !report->stays_on_node) {
			PUSH(scratch, &unknown, *report);
		}
	}
	return unknown;
}

static int take_closings(struct arena *scratch, void *context)
{
	struct tcp_tally *tally = context;
	struct socket_reports closed = { 0 };

	diag_take_closings(scratch, tally->closings, &closed);
	closed = update(scratch, tally, &closed, true);
	FOR_EACH (report, &closed) {
		report->connection.peer.is_mutual = true;
		if (tally->listens[report->port])
			add_to_peers(tally, report->connection.peer);
	}
	return 0;
}

/* Other processes' sockets are remembered too, so that /proc is searched only for a new socket. */
static void find_owners(struct arena *scratch, struct tcp_tally *tally,
			const struct socket_reports *unknown)
{
	struct inodes held = sockets_of(scratch, &tally->tasks);

	FOR_EACH (report, unknown)
		if (report->listens)
			tally->listens[report->port] =
				sockets_have(&held, report->connection.inode);
	FOR_EACH (report, unknown) {
		struct tcp_connection connection = report->connection;
		bool accepted = !report->listens && tally->listens[report->port];

		connection.is_ours = accepted || (!report->listens &&
						  sockets_have(&held, report->connection.inode));
		connection.is_listed = true;
		connection.peer.is_mutual = accepted;
		PUSH(tally->arena, &tally->connections, connection);
	}
	SORT(&tally->connections, compare_cookies);
}

static int look(struct arena *scratch, void *context)
{
	struct tcp_tally *tally = context;
	struct socket_reports open = { 0 };

	diag_list(scratch, &open);
	/*
	 * A connection that two looks in a row did not list has closed. Its announcement was lost.
	 */
	FOR_EACH (connection, &tally->connections) {
		connection->is_closed |= !connection->is_listed;
		connection->is_listed = false;
	}
	open = update(scratch, tally, &open, false);
	if (open.count)
		find_owners(scratch, tally, &open);
	take_closings(scratch, tally);
	fold_closed(tally);
	return 0;
}

/* The kernel's count of connections made and accepted, which is much cheaper than a look. */
static int count_openings(struct arena *scratch, void *context)
{
	struct tcp_tally *tally = context;
	struct contents file;

	if (file_read(scratch, "/proc/net/snmp", SNMP_SIZE_MAX, &file))
		return -1;

	/* "Tcp: 1 200 120000 -1 ACTIVE PASSIVE ...", under a line of headings. */
	const char *at = strstr(file.bytes, "\nTcp: ");
	uint64_t active, passive;

	at = at ? strstr(at + 1, "\nTcp: ") : NULL;
	for (int field = 0; at && field < OPENINGS_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at || *at++ != ' ' || number_scan(&at, 10, &active) || *at++ != ' ' ||
	    number_scan(&at, 10, &passive))
		return -1;

	bool is_same = tally->openings == active + passive;
	tally->openings = active + passive;
	return is_same ? 0 : 1;
}

/* A step may run for weeks, so each round frees its memory. */
static int run_round(struct tcp_tally *tally, int (*round)(struct arena *, void *))
{
	struct arena scratch = { 0 };

	int result = arena_run(&scratch, round, tally, -1);
	arena_free(&scratch);
	return result;
}

struct tcp_tally *tcp_start(struct arena *arena, const struct numbers *tasks)
{
	struct tcp_tally *tally = arena_alloc(arena, 1, sizeof(*tally));

	tally->arena = arena;
	tally->tasks = *tasks;
	tally->closings = diag_subscribe();
	return tally;
}

void tcp_look(struct tcp_tally *tally)
{
	/* With the closings announced, a known connection needs no second look. */
	if (tally->closings < 0 || run_round(tally, count_openings) != 0)
		run_round(tally, look);
	else
		run_round(tally, take_closings);
}

static bool awaits_closing(const struct tcp_tally *tally)
{
	FOR_EACH (connection, &tally->connections)
		if (connection->is_ours && !connection->is_listed && !connection->is_closed)
			return true;
	return false;
}

static bool is_unclaimed_bulk(const struct tcp_connection *connection)
{
	return !connection->is_ours &&
	       connection->peer.bytes[SENT] + connection->peer.bytes[RECEIVED] > BULK_BYTES;
}

static void claim_for_job(struct tcp_tally *tally, uint64_t job_id)
{
	bool is_worth_a_search = false;

	FOR_EACH (connection, &tally->connections)
		is_worth_a_search |= is_unclaimed_bulk(connection);
	if (!is_worth_a_search)
		return;

	struct numbers processes = processes_of_job(tally->arena, job_id);
	struct inodes held = sockets_of(tally->arena, &processes);
	FOR_EACH (connection, &tally->connections)
		connection->is_ours |= sockets_have(&held, connection->inode);
}

void tcp_finish(struct tcp_tally *tally, uint64_t job_id)
{
	double deadline = clock_now() + CLOSING_DELAY_MS / 1e3;
	struct pollfd closings = { .fd = tally->closings, .events = POLLIN };

	run_round(tally, look);
	if (job_id)
		claim_for_job(tally, job_id);
	/* A closing is announced a moment after its socket has left the list. */
	while (awaits_closing(tally) && clock_now() < deadline &&
	       poll(&closings, 1, CLOSING_DELAY_MS) > 0)
		run_round(tally, take_closings);
	FOR_EACH (connection, &tally->connections)
		connection->is_closed = true;
	fold_closed(tally);
}
