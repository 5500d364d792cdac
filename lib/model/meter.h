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
