/* SPDX-License-Identifier: MIT */
#include "cli/ping/pairing.h"

#include <string.h>

void pairing_init(struct pairing *pairing, struct arena *arena, const char *const *node_of_rank,
		  int size)
{
	int *numbers = arena_alloc(arena, 3 * (size_t)size, sizeof(int));
	int placed = 0;

	*pairing = (struct pairing){ .size = size, .node = numbers };
	pairing->place = pairing->node + size;
	pairing->row = pairing->place + size;
	for (int rank = 0; rank < size; rank++)
		pairing->node[rank] = NOBODY;
	for (int first = 0; first < size; first++) {
		int start = placed;

		if (pairing->node[first] != NOBODY)
			continue;
		for (int rank = first; rank < size; rank++) {
			if (strcmp(node_of_rank[rank], node_of_rank[first]) != 0)
				continue;
			pairing->node[rank] = pairing->nodes;
			pairing->place[rank] = placed;
			pairing->row[placed++] = rank;
		}
		if (placed - start > pairing->widest)
			pairing->widest = placed - start;
		pairing->nodes++;
	}
}

int pairing_all_rounds(const struct pairing *pairing)
{
	return pairing->size - 1 + pairing->size % 2;
}

/* A round-robin tournament: ranks whose sum is the round meet; the one left takes the last. */
int pairing_all_peer(const struct pairing *pairing, int round, int rank)
{
	int last = pairing_all_rounds(pairing);
	int peer;

	if (rank == last)
		return (round % 2 ? round + last : round) / 2;
	peer = (round - rank + last) % last;
	if (peer != rank)
		return peer;
	return last < pairing->size ? last : NOBODY;
}

int pairing_near_peer(const struct pairing *pairing, int rank)
{
	int odd = pairing->size % 2;

	return rank < odd ? NOBODY : ((rank - odd) ^ 1) + odd;
}

int pairing_across_rounds(const struct pairing *pairing)
{
	return 1 + pairing->size % 2;
}

/* The rank that is left over stands last in the row. */
static int leftover_peer(const struct pairing *pairing, int turn, int rank)
{
	int leftover = pairing->row[pairing->size - 1];
	int partner = pairing->row[turn ? pairing->size / 2 : 0];

	if (pairing->node[partner] == pairing->node[leftover])
		partner = pairing->row[0];
	if (rank == leftover)
		return partner;
	return rank == partner ? leftover : NOBODY;
}

/* The halves of the row face each other. Each turn moves one of them along by a node. */
int pairing_across_peer(const struct pairing *pairing, int turn, int round, int rank)
{
	int half = pairing->size / 2;
	int place = pairing->place[rank];
	int shift = turn * pairing->widest % half;

	if (round > 0)
		return leftover_peer(pairing, turn, rank);
	if (place < half)
		return pairing->row[half + (place + shift) % half];
	return place < 2 * half ? pairing->row[(place - shift) % half] : NOBODY;
}
