/* SPDX-License-Identifier: MIT */
/*
 * The TCP traffic of a step's tasks and their descendants, by remote address. The kernel's
 * sock_diag lists the open sockets with their inodes, which /proc ties to processes. It also
 * announces each socket that closes, with its last counts but no owner. So a connection counts, and
 * in full, if one look found it open, or found the socket that accepted it.
 */
#pragma once

#include <netinet/in.h>

#include "lib/model/meter.h"

struct tcp_peer {
	struct in6_addr local, remote; /* IPv4 is mapped */
	uint64_t bytes[DIRECTIONS];
	bool is_mutual; /* it connected to the step, or one connection moved much both ways */
};

struct tcp_peers {
	ARRAY_OF(struct tcp_peer);
};

struct tcp_connection {
	uint64_t cookie, inode;
	struct tcp_peer peer;
	bool is_ours;
	bool is_listed; /* by the last look */
	bool is_closed;
};

struct tcp_tally {
	struct arena *arena;
	struct numbers tasks;
	int closings; /* where the kernel announces them, or -1 */
	struct {
		ARRAY_OF(struct tcp_connection);
	} connections; /* by cookie */
	uint64_t openings;
	bool listens[UINT16_MAX + 1]; /* by port */
	struct tcp_peers peers;	      /* of the connections that are over */
};

/* As root, it gets a longer queue for the closings. The rest needs no privilege. */
struct tcp_tally *tcp_start(struct arena *arena, const struct numbers *tasks);
/* Takes the closings that are queued, and looks for new connections if the node has made any. */
void tcp_look(struct tcp_tally *tally);
/* Adds the open connections to the peers. With a job's id, all of that job's processes count. */
void tcp_finish(struct tcp_tally *tally, uint64_t job_id);
