/* SPDX-License-Identifier: MIT */
/* When to drain and when to undrain: one pure step. slurm-ib-prolog(8) has its table. */
#pragma once

#include "lib/health/comment.h"

enum {
	BOOT_SECONDS = 5 * MINUTE /* in which links may still be training */
};

enum role {
	PROLOG,
	EPILOG,
	HEALTH_CHECK,
};

/* A node as the controller has it. Its texts are "" where there is none. */
struct slurm_node {
	bool drained, down, in_fail_state, rebooting, maintenance;
	const char *reason, *comment;
	/* In the cluster's view only. */
	const char *name;
	int64_t reason_time;
};

struct slurm_nodes {
	ARRAY_OF(struct slurm_node);
};

enum drain_phase {
	IN_SERVICE,
	DRAINED_BY_US,
	UNDRAINING, /* so that our own undrain is not taken for a resume */
};

struct past_drain {
	int64_t at;
	const char *id;
	bool shared; /* with other nodes, so the fabric's and not this node's */
};

/* What we know of our own drains: the state file "drains". Zeroed, there has been none. */
struct drains {
	const char *boot_id;
	struct moment last_run;
	enum drain_phase phase;
	struct {
		ARRAY_OF(struct past_drain);
	} past; /* of the last day, the latest last */

	/* Of the drain in force. */
	int64_t since, good_since;
	int64_t seen_drained, seen_drained_real; /* the second never follows a sysroot's clock */
	struct waivers faults;			 /* then: those that a resume waives */
	int64_t look_at;			 /* at the other nodes; 0 once that is done */
	bool held;				 /* for an administrator: the third within a day */
	bool shared;
	enum wait waits;
	int64_t returns_at; /* while it waits for time */

	const char *failing;   /* the reason that a prolog was about to fail for, or NULL */
	int64_t asked, ask_at; /* the controller: last, and next */
	int64_t capped_until;  /* MaxDrained keeps the node in service; then it counts again */
	const char *published; /* our comment, as Slurm has it unless the site has its own */

	/*
	 * The gate's own notes. In clock_now's terms: when an unhealthy node was last found or put
	 * out of service, and when the history was last amended.
	 */
	const char *last_decision;
	double confirmed, amended;
};

struct situation {
	const struct config *config;
	const struct verdict *verdict;
	enum role role;
	struct node_facts now;
	int64_t real_time;
	/* These are NULL until they were asked for. */
	const struct slurm_node *slurm;
	const struct slurm_nodes *cluster; /* empty if it could not be had */
	const int64_t *controller_started; /* 0 if it did not say */
};

enum drain_action {
	LEAVE,
	ASK_NODE,
	ASK_CLUSTER,
	ASK_CONTROLLER,
	AMEND_HISTORY,
	DRAIN,
	UNDRAIN,
};

struct drain_step {
	struct drains state;
	enum drain_action action;
	const char *rule;
	const char *text;    /* the reason to drain with; else what to log, or NULL */
	const char *comment; /* with LEAVE: to set on the node, or NULL */
	struct amendment amendment;
};

/*
 * After any action but LEAVE, the caller steps again with what it has learned or changed. It saves
 * the state before it drains or undrains, and after any other action, so a kill loses nothing.
 */
struct drain_step drain_step(struct arena *arena, const struct drains *state,
			     const struct situation *situation);

/* Whether all that is critical may be a link that is still training after a boot. */
bool drain_waits_for_boot(const struct verdict *verdict, const struct node_facts *now);
