/* SPDX-License-Identifier: MIT */
/* What the drain rules decide from, and what they remember of the node's state in Slurm. */
#pragma once

#include "lib/health/comment.h"

enum role {
	PROLOG,
	EPILOG,
	HEALTH_CHECK,
	COMMAND, /* slurm-ib check, which leaves Slurm alone */
};

/* A node as the controller has it. Its texts are "" where there is none. */
struct slurm_node {
	bool drained, down, in_fail_state, rebooting, maintenance;
	const char *reason, *comment;
	/* In the cluster's view only. */
	const char *name, *cpus;
	int64_t reason_time;
};

struct slurm_nodes {
	ARRAY_OF(struct slurm_node);
};

/* What the controller has said. Each answer is UNKNOWN until it is asked for, and NO if that
 * failed. */
struct slurm_view {
	enum answer has_node, has_start, has_cluster;
	struct slurm_node node;
	int64_t started; /* the controller; 0 if it does not say */
	struct slurm_nodes cluster;
};

struct situation {
	const struct config *config;
	enum role role;
	const struct reading *reading;
	const struct slurm_view *view;
	int64_t real_time; /* to compare with the controller's: it never follows a sysroot's clock
			    */
	bool is_writable, can_save; /* StateDir; and this run holds its lock too */
	bool was_just_out; /* another run has found the node out of service since this one began */
	bool is_claimed;   /* another run is draining it now */
	int64_t recorded_since; /* for the comment: see struct watched_jobs */
};

/* Our drain in force. Zeroed, there is none. */
struct hold {
	enum {
		HOLD_NONE,
		HOLD_CONFIRMED,
		HOLD_UNCONFIRMED, /* it is being made or lifted, so its end is no resume */
	} phase;
	int64_t since;
	int64_t seen_drained_real;
	const char *reason;    /* as Slurm has had it */
	int64_t written;       /* when that was first seen */
	struct waivers faults; /* of then, which a resume accepts, less those that have cleared */
	bool has_cleared;      /* the finding that the reason names */
	int64_t good_since, not_before;
	int64_t look_at; /* at the other nodes; 0 for never again */
	int failed_looks;
};

/* It holds for one boot. */
struct standing {
	struct hold hold;
	enum wait waits;
	int64_t returns_at; /* while it waits for time */

	const char *failing;   /* the reason that a prolog was about to fail for, or NULL */
	int64_t asked, ask_at; /* the controller: last, and next */
	bool was_out;	       /* then, for somebody else's reason */
	int64_t capped_until;  /* MaxDrained keeps the node in service; then it counts again */
	const char *published; /* our comment less its date, as Slurm has it unless the site has its
				  own */

	/* The gate's own notes. The times are in clock_now's terms. */
	const char *last_decision;
	double changed, seen_out, claimed_until;
};
