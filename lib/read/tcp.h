/* SPDX-License-Identifier: MIT */
/*
 * The TCP traffic of the processes below one, by remote address. The kernel's sock_diag lists the
 * open sockets with their inodes, which /proc ties to processes. It also announces each socket
 * that closes, with its last counts but no owner. So a connection counts, and in full, if one look
 * found it open, or found the socket that accepted it.
 */
#pragma once

#include <netinet/in.h>

#include "lib/model/meter.h"

struct tcp_peer {
	struct in6_addr local, remote; /* IPv4 is mapped */
	uint64_t bytes[DIRECTIONS];
	bool is_mutual; /* it called us, or one connection carried bulk both ways */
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
	pid_t ancestor;
	uint32_t job_id; /* if not 0, this job's steps count too, if they still run at the end */
	int closings;	 /* for poll; -1 if the kernel announces none */
	struct {
		ARRAY_OF(struct tcp_connection);
	} connections; /* by cookie */
	uint64_t openings;
	bool listens[UINT16_MAX + 1]; /* by port */
	struct tcp_peers peers;	      /* of the connections that are over */
};

struct tcp_tally *tcp_start(struct arena *arena, pid_t ancestor);
/* Looks for new connections, if the node has made any. */
void tcp_look(struct tcp_tally *tally);
void tcp_take_closings(struct tcp_tally *tally);
/* Adds the connections that are left to the peers. */
void tcp_finish(struct tcp_tally *tally);

struct inodes {
	ARRAY_OF(uint64_t);
};

/* The sockets that the processes below this one hold, but for those of Slurm and of mpirun. */
struct inodes sockets_below(struct arena *arena, pid_t ancestor);
bool sockets_have(const struct inodes *sockets, uint64_t inode);

/* Whether a DNS name is that of a node in the host list. It cuts the name up. */
bool peer_name_is_among(char *name, const char *nodes);
/* Adds up the bytes of those peers that are among the nodes of a host list. It may wait for DNS. */
void peers_among(const struct tcp_peers *peers, const char *nodes, uint64_t *bytes);
