/* SPDX-License-Identifier: MIT */
/* What the ranks tell each other through PMIx, and the pairs that one of them makes of it. */
#pragma once

#include "cli/ping/verdict.h"
#include "lib/base/file.h"

/* Offered before the first round, with the worker's address after it if there is one. */
struct card {
	char node[72];
	char port[72];
	char start_problem[160];
	float rate;
	int pool_size;
	bool has_rdma;
	char address[];
};

struct entry {
	int peer; /* or NOBODY */
	int lanes;
	struct measurement measured;
};

/* Offered after the last round. A rank has few different lanes, however many its peers. */
struct log {
	struct {
		ARRAY_OF(struct entry);
	} entries; /* one for each round */
	struct strings lanes;
	const char *ports_down;
	const char *cables; /* of the ports that its UCX has: see cables_pack */
};

/* NULL if the rank offered none. */
const struct card *card_of(const struct contents *offered);
/* NULL too if its UCX is not open. */
const void *card_address(const struct contents *offered);

void log_add(struct arena *arena, struct log *log, int peer, const char *lanes,
	     struct measurement measured);
struct contents log_pack(struct arena *arena, const struct log *log);

/* Takes each rank's packed log, which is empty if it was lost, and completes its member. */
struct pass logs_join(struct arena *arena, const struct contents *packed, struct member *members,
		      int size);
