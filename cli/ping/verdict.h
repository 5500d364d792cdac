/* SPDX-License-Identifier: MIT */
/* What ping saw, as plain data, and which node is to blame for what. */
#pragma once

#include "lib/finding.h"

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
	int pool_size;
	bool has_rdma;
	bool lost;
	const char *start_problem; /* or "" */
	const char *ports_down;	   /* those that went down meanwhile, or "" */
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
};

struct spread {
	size_t count;
	double least, median, most;
};

/* Over the pairs that answered: those between nodes, or else all. */
struct spread verdict_spread(struct arena *arena, const struct pairs *pairs, bool of_latency);

void verdict_judge(struct arena *arena, const struct pass *pass, double min_gbps,
		   struct findings *findings);
