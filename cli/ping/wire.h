/* SPDX-License-Identifier: MIT */
/*
 * What sweep and the ranks of ping --serve tell each other, as records. Orders go to srun's
 * standard input, which every rank gets, and answers come on its output. Neither waits for a dead
 * node.
 */
#pragma once

#include "cli/ping/pass.h"
#include "lib/model/node.h"

/* Two ranks are to meet. A port is an index into its rank's pool. */
struct order {
	int round;
	int ranks[2], ports[2];
};

enum answer_kind {
	ANSWER_PORT,  /* for each port of the pool, in order */
	ANSWER_HELLO, /* after those; the rank now waits for the others */
	ANSWER_READY, /* it has their addresses */
	ANSWER_MET,   /* it has carried out an order */
};

enum {
	PORT_COUNTERS = COUNTER_AER
};

struct answer_line {
	enum answer_kind kind;
	const char *node;
	int rank;
	const char *port; /* as ports_pack writes it */
	const char *cable;
	const char *problem; /* why UCX did not open the port, or why there is no port */
	int round;
	enum outcome outcome;
	double gbps, latency_us;  /* of what this rank sent */
	int rises[PORT_COUNTERS]; /* of the port's counters, since the start */
	bool is_down;
};

const char *wire_order(struct arena *arena, const struct order *order);
const char *wire_answer(struct arena *arena, const struct answer_line *answer);
/* These return false for any other line. */
bool wire_read_order(struct arena *arena, const char *line, struct order *order);
bool wire_read_answer(struct arena *arena, const char *line, struct answer_line *answer);

/* The next line, or NULL with errno: ETIMEDOUT at the deadline, EPIPE at the end. */
const char *wire_next_line(struct arena *arena, int fd, struct text *unread, double deadline);
