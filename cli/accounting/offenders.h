/* SPDX-License-Identifier: MIT */
/* Sums drains up by port and cable, and tells outages from a port's own faults. It is pure. */
#pragma once

#include "lib/health/peers.h"
#include "lib/slurm/accounting_rows.h"

enum {
	OUTAGE_NODES = 1 + SHARED_NODES
};

/* The drains of one port and cable, or of one outage. */
struct tally {
	struct strings nodes;	     /* sorted */
	const char *subject, *cable; /* NULL if the drains differ in it, or it is not known */
	uint32_t findings;	     /* a bit for each id */
	size_t drains;
	int64_t first, last; /* when they began */
	int64_t seconds;     /* that the nodes were out of service */
	bool is_in_force;
};

struct tallies {
	ARRAY_OF(struct tally);
};

struct offenders {
	struct tallies ports;	/* the most drains first */
	struct tallies outages; /* the latest first; "cable" is the switch */
};

struct offenders_scope {
	const struct strings *nodes; /* to show, sorted; or NULL for all */
	int64_t since, now;
	size_t outage_nodes; /* that must share a drain */
};

struct offenders offenders_of(struct arena *arena, const struct drain_rows *rows,
			      const struct offenders_scope *scope);
