/* SPDX-License-Identifier: MIT */
/*
 * What lies beyond a port: its switch, and the subnet manager. What is not known is empty, or 0.
 * Times are steady times: see struct node_facts.
 */
#pragma once

#include "lib/base/record.h"

/* This starts the end of a message, which is a switch's own text. */
#define CABLE_TO "; cable to "

enum {
	MINUTE = 60,
	HOUR = 60 * MINUTE,
	DAY = 24 * HOUR
};

enum {
	FAILOVER_SECONDS = 120, /* a standby manager has taken over by then */
	/* What either end of a link may count. */
	SYMBOL_ERRORS_AN_HOUR = 120,
	RECEIVE_ERRORS_A_MINUTE = 600,
	RECOVERIES_A_MINUTE = 5
};

/* Why the fabric was not asked through a port, or told nothing. */
enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_NO_DEVICE,
	OBSTACLE_NO_LIBRARY,
	OBSTACLE_CANNOT_OPEN,
	OBSTACLE_NO_QP0,     /* or it may not send on it; this holds until the link changes */
	OBSTACLE_UNANSWERED, /* by the switch */
};

enum far_counter {
	FAR_SYMBOL,
	FAR_RECEIVE,
	FAR_RECOVERY,
	FAR_INTEGRITY,
	FAR_OVERRUN,
	FAR_COUNTERS,
};

/* The error counters of the switch's end. */
struct far_errors {
	int64_t sampled;
	int counts[FAR_COUNTERS];
	int symbols; /* their rise since then: */
	int64_t symbols_since;
	/* The last rise that was too steep. */
	int64_t excess_at;
	enum far_counter excess_of;
	int excess;
	/* How often in a row the switch has not given them, and when to ask again. */
	int misses;
	int64_t due_at;
};

struct link_mode {
	int lanes;
	int speed; /* 1 for SDR, and so on */
};

/* A subnet manager. With the subnet prefix, it identifies a fabric. */
struct manager {
	uint64_t guid, lid;
};

struct cable {
	uint64_t switch_guid;
	int switch_port;
	char switch_name[65]; /* the switch's own description, so not to be trusted */

	struct link_mode mode, best_mode; /* the best that both ends enable */
	double top_rate;		  /* of any mode that it has had in this boot */
	struct far_errors errors;
	int uplink;   /* the switch's port on which another switch was last seen */
	bool cut_off; /* no manager answers, and each port of the switch is known to be no uplink */

	struct manager manager; /* as last seen */
	struct manager settled; /* as the pool takes it: see pool_settle */
	int64_t parting_since;
	int64_t manager_asked, silent_since;

	/* The link at the last health check. */
	bool was_active;
	double rate;
	uint64_t link_downed;

	int64_t due_at;
	bool walk_due;
	int misses;	   /* rounds in a row in which the first question got no answer */
	bool has_answered; /* the first question, in this boot */
	enum obstacle obstacle;
};

/* "leaf3 port 17", printable; NULL if the far end is not known. */
const char *cable_text(struct arena *arena, const struct cable *cable);
/* The switch's name and port again, from such a text, which may be NULL; else NULL. */
const char *cable_text_switch(struct arena *arena, const char *text, int *port);
/* "leaf3", or its GUID if it has no name of its own. */
const char *cable_switch(struct arena *arena, const struct cable *cable);
/* "4X HDR" */
const char *link_mode_text(struct arena *arena, struct link_mode mode);
/* In Gb/s; 0 if the mode is not known. */
double link_mode_rate(struct link_mode mode);

/* "symbol errors" */
extern const char *const error_names[FAR_COUNTERS];
/* The most that either end of a sound link counts in that time. */
int64_t errors_allowed(enum far_counter counter, int64_t seconds);
/* Adds a sample. A counter that fell was reset. */
void cable_count_errors(struct far_errors *errors, const int counts[FAR_COUNTERS], int64_t now);
/* Drops all that a finding could rest on, and makes the questions due. */
void cable_forget_condition(struct cable *cable);
