/* SPDX-License-Identifier: MIT */
/* Who meets whom in each round. Every rank works this out alone, and gets the same answer. */
#pragma once

#include "lib/base/arena.h"

enum {
	NOBODY = -1
};

/* The ranks in a row, those of one node side by side. */
struct pairing {
	int size;
	int nodes;
	int widest; /* the most ranks on one node */
	int *node;  /* by rank: its node, numbered in the order of their first ranks */
	int *place; /* by rank: its place in the row */
	int *row;   /* by place: the rank */
};

void pairing_init(struct pairing *pairing, struct arena *arena, const char *const *node_of_rank,
		  int size);

/* Every rank meets every other once. Each *_peer function returns a rank, or NOBODY. */
int pairing_all_rounds(const struct pairing *pairing);
int pairing_all_peer(const struct pairing *pairing, int round, int rank);

/* For one rank a node. Each meets its neighbour in the row; the first may be left over. */
int pairing_near_peer(const struct pairing *pairing, int rank);

/*
 * Every rank meets one of another node: in one round, or two if one rank is left over. The
 * partners of turn 1 are on other nodes than those of turn 0, to tell which end of a pair is bad.
 */
int pairing_across_rounds(const struct pairing *pairing);
int pairing_across_peer(const struct pairing *pairing, int turn, int round, int rank);
