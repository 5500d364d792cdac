/* SPDX-License-Identifier: MIT */
/* One reading of the traffic counters of ports and interfaces. */
#pragma once

#include "lib/model/node.h"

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
	/*
	 * The other meter that sees the same bytes: an IPoIB interface's port, Soft-RoCE's
	 * interface.
	 */
	char shares[72];
	/* What one count is worth in bytes. For Soft-RoCE, which counts packets, at most. */
	uint64_t unit;
	uint64_t counts[DIRECTIONS]; /* or NO_COUNT */
};

struct meters {
	ARRAY_OF(struct meter);
};

/* What has happened to one port while a step ran. */
struct link_events {
	char port[72];
	enum port_state state; /* at the end */
	bool is_gone;
	bool went_down;
	bool ran_out_of_retries; /* some connection through it did, of whichever job */
	char card_fault[48];
};

/* What was seen on one node between a step's start and its end. */
struct observation {
	struct {
		ARRAY_OF(struct link_events);
	} links;
	struct meters before, after; /* only where traffic is measured */
	uint64_t tcp[DIRECTIONS];    /* its own bytes, to and from the job's other nodes */
	bool is_whole;		     /* the counters were read at both ends */
	bool is_late;		     /* a read hung, so nothing else is known */
};
