/* SPDX-License-Identifier: MIT */
/* A sweep as plain data, and the pure functions that plan its rounds and judge it. */
#pragma once

#include "cli/ping/ports.h"
#include "cli/ping/wire.h"
#include "lib/model/finding.h"

enum {
	ROUNDS_A_RAIL = 4
};

/* How a meeting went, or a port. The faults are in the order of their weight. */
enum result {
	RESULT_OK,
	RESULT_SLOW,
	RESULT_UNDER_MINIMUM,
	RESULT_DEAD,
	RESULT_DAMAGED,
	/* Of a port only. */
	RESULT_DOWN,
	RESULT_ERRORS,
	RESULT_UNCLEAR, /* it was in a fault that cannot be laid to one end */
	RESULT_UNTESTED,
};

/* Two ports of different nodes exchange data, both ways. The figures are the worse way's. */
struct meeting {
	struct link *ends[2];
	int round;
	struct measurement measured;
};

struct meetings {
	ARRAY_OF(struct meeting *);
};

/* A port of a node's pool, with its cable. */
struct link {
	struct host *host;
	struct pool_port port;
	int index; /* in the pool */
	size_t rail;
	const char *cable, *problem; /* or NULL */
	int rises[PORT_COUNTERS];
	bool went_down;
	struct meetings meetings;
	/* sweep_grade sets these. */
	float best, usual; /* Gb/s: with its best partner, and the median of that at its rate */
	bool passed;	   /* in some meeting, so it is a partner that is known to be good */
	/* sweep_judge sets this. */
	enum result result;
};

struct links {
	ARRAY_OF(struct link *);
};

struct host {
	const char *name;
	int rank, cpus;
	struct links links;
	struct link **on_rail; /* NULL where it has none */
	const char *problem;   /* why it has no port */
	const char *skipped;   /* why Slurm starts nothing there */
	bool is_lost;
	bool said_hello, is_awaited;
	struct link *playing; /* in this round */
	/* sweep_judge sets these. */
	enum severity severity;	  /* SEVERITY_INFO: it passed */
	const char *drain_reason; /* only for a fault that is surely this node's */
	bool was_drained;	  /* by this sweep */
};

struct sweep {
	struct arena *arena;
	double min_gbps;
	struct {
		ARRAY_OF(struct host);
	} hosts; /* in the order of hostlist_compare */
	struct pool_ports rails;
	struct links *rows; /* by rail: its ports, those of one switch side by side */
	int *rounds_of;	    /* by rail */
	bool *joined;	    /* by two rails: data has passed between them */
	struct meetings meetings;
	int rounds;
	struct findings findings;
};

static inline bool host_takes_part(const struct host *host)
{
	return !host->skipped && !host->is_lost;
}

static inline bool link_can_meet(const struct link *link)
{
	return host_takes_part(link->host) && !link->problem && !link->went_down;
}

static inline struct link *partner_in(const struct meeting *meeting, const struct link *link)
{
	return meeting->ends[meeting->ends[0] == link];
}

/* rounds.c */
/* Takes in a rank's port, or its result in this round. */
void sweep_note(struct sweep *sweep, struct host *host, const struct answer_line *answer);
/* Once every port is known. */
void sweep_lay_rails(struct sweep *sweep);
/* The meetings of the next round, with no node twice; none at the end. */
struct meetings sweep_next_round(struct sweep *sweep);

/* evidence.c */
/* Works out which ports have passed, and which rails are joined. */
void sweep_grade(struct sweep *sweep);
enum result meeting_result(const struct sweep *sweep, const struct meeting *meeting);
/* Whether a failure means anything: not between rails that may not be joined. */
bool meeting_has_path(const struct sweep *sweep, const struct meeting *meeting);
/* They are known to be on different switches, so the fabric's taper may slow them. */
bool links_are_far(const struct link *a, const struct link *b);
/* The fault of a port that never passed, and failed twice with ports that did; or RESULT_OK. */
enum result link_proved_fault(const struct sweep *sweep, const struct link *link);
/* One in which two good ports showed that their rails are not joined; or NULL. */
const struct meeting *sweep_find_gap(const struct sweep *sweep);

/* verdict.c */
void sweep_judge(struct sweep *sweep);
