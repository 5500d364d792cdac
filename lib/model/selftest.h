/* SPDX-License-Identifier: MIT */
/*
 * Traffic between a node's own ports: who writes to whom in each round, and what came of it.
 * Rounds 1 and 2 test reach, all pairs at once. Rounds 3 and 4 measure, one flow at a time.
 */
#pragma once

#include "lib/model/node.h"

enum selftest_round {
	ROUND_REACH = 1,
	ROUND_REACH_AGAIN,
	ROUND_MEASURE,
	ROUND_MEASURE_AGAIN,
};

enum {
	REACH_SECONDS = 3,
	MEASURE_SECONDS = 30,		   /* the most, which only links that are very slow need */
	ROCE_PATHS = 3,			   /* by IPv4, IPv6 and link-local GIDs */
	ROUND_TRIALS_MAX = 21 * ROCE_PATHS /* so that a test of reach sends under 1 MiB */
};

enum trial_outcome {
	TRIAL_NOT_RUN,
	TRIAL_PASSED,
	TRIAL_LOST,
	TRIAL_DAMAGED,
};

/* A test of reach writes both ways, and a measurement only from the first port to the second. */
struct trial {
	const char *from, *to; /* the same port, for a loopback */
	int round;
	int path; /* 0 for the best kind of address that both have, and so on */
	enum trial_outcome outcome;
	double gbps;
	enum answer from_was_busy, to_was_busy; /* with other traffic, in the second round */
	const char *problem;			/* why it did not run, or NULL */
};

struct trials {
	ARRAY_OF(struct trial);
};

/* Whether the bytes between them would cross two cables and a switch. */
bool selftest_can_pair(const struct port *a, const struct port *b);
bool selftest_has_partner(const struct ports *ports, const struct port *port);
/* The trials of a round, given the earlier ones. Ports with no partner loop back only if asked. */
struct trials selftest_plan(struct arena *arena, const struct ports *ports,
			    const struct trials *earlier, enum selftest_round round,
			    bool loops_back);

/* The trial's other port, or NULL if it is not this port's trial. */
const char *trial_partner(const struct trial *trial, const char *port);
/* Whether the port has reached another. */
bool selftest_has_passed(const struct trials *trials, const char *port);

/* A port's best bandwidth in each direction. The slower of the two is its figure. */
struct port_speed {
	const struct trial *sent, *received; /* or NULL */
	const struct trial *slower;
	double usual; /* Gb/s: the median of the ports of its rate */
};

struct port_speed selftest_speed(struct arena *arena, const struct ports *ports,
				 const struct trials *trials, const struct port *port);
bool port_speed_is_low(const struct port_speed *speed);
