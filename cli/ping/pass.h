/* SPDX-License-Identifier: MIT */
/* What ping saw, as plain data. */
#pragma once

#include <stdbool.h>

#include "lib/base/arena.h"

/* From the best to the worst. */
enum outcome {
	ANSWERED,
	DAMAGED,
	SILENT,
	UNREACHABLE, /* UCX found no transport to the peer */
};

struct measurement {
	enum outcome outcome;
	float latency_us, gbps;
};

struct member {
	const char *node;
	int node_number;  /* below the count of members */
	const char *port; /* the one that --each-port chose, or "" */
	float rate;	  /* of that port, in Gb/s */
	int pool_size;
	bool has_rdma;
	bool lost;
	const char *start_problem; /* or "" */
	const char *ports_down;	   /* those that went down meanwhile, or "" */
	const char *cables;	   /* see cables_pack; NULL if it did not tell */
};

struct pair {
	const struct member *ends[2];
	int ranks[2];
	const char *lanes[2];
	struct measurement measured;
};

struct pairs {
	ARRAY_OF(struct pair);
};

/* One run over the ranks. --each-port makes one for each port. */
struct pass {
	const struct member *members; /* by rank */
	int size;
	struct pairs pairs;
	bool has_devices_option; /* the step already names --ib-devices */
};

struct passes {
	ARRAY_OF(struct pass);
};

static inline bool crosses(const struct pair *pair)
{
	return pair->ends[0]->node_number != pair->ends[1]->node_number;
}

static inline bool answered_across(const struct pair *pair)
{
	return crosses(pair) && pair->measured.outcome == ANSWERED;
}
