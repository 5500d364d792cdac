/* SPDX-License-Identifier: MIT */
/* The bytes that a node moved between two readings of its counters, by network. */
#pragma once

#include "lib/node.h"

enum network {
	NETWORK_RDMA,
	NETWORK_IPOIB,
	NETWORK_ETHERNET,
};

enum {
	SENT,
	RECEIVED,
	DIRECTIONS
};

struct meter {
	char name[72];
	enum network network;
	/* The other meter that sees the same bytes: an IPoIB interface's port, Soft-RoCE's
	 * interface. */
	char shares[72];
	/* What one count is worth in bytes. For Soft-RoCE, which counts packets, at most. */
	uint64_t unit;
	uint64_t counts[DIRECTIONS]; /* or NO_COUNT */
};

struct meters {
	ARRAY_OF(struct meter);
};

/* Reads in a child process. Returns -1 if that failed, or had not ended by the deadline. */
int traffic_read(const struct sysroot *root, const struct node *node, double deadline,
		 struct meters *meters);

/* One short line. Adds traffic-on-ethernet if a step across nodes moved its bulk that way. */
const char *traffic_report(struct arena *arena, const struct meters *before,
			   const struct meters *after, bool spans_nodes, struct findings *findings);
