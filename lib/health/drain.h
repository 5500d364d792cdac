/* SPDX-License-Identifier: MIT */
/* When to drain and when to undrain: one pure step. slurm-ib-prolog(8) has its table. */
#pragma once

#include "lib/health/reason.h"

enum role {
	PROLOG,
	EPILOG,
	HEALTH_CHECK,
};

/* The node as the controller has it. */
struct slurm_node {
	bool drained, down, failing, rebooting;
	const char *reason; /* "" if there is none */
};

enum drain_phase {
	IN_SERVICE,
	DRAINED_BY_US,
	UNDRAINING, /* so that our own undrain is not taken for a resume */
};

/* What we know of our own drains: the state file "drains". Zeroed, there has been none. */
struct drains {
	enum drain_phase phase;
	int64_t seen_drained;
	int64_t good_since;
	int64_t recent[2];   /* the last two drains, the later first */
	bool held;	     /* for an administrator: it is the third within a day */
	const char *failing; /* the reason that a prolog was about to fail for, or NULL */
	/* The gate's own notes. In clock_now's terms: when an unhealthy node was last found or put
	 * out of service, and when the history was last amended. */
	const char *last_decision;
	double confirmed, amended;
};

struct situation {
	const struct config *config;
	const struct verdict *verdict;
	enum role role;
	int64_t now;
	const struct slurm_node *slurm; /* NULL until it was asked for */
};

enum drain_action {
	LEAVE,
	ASK_NODE,
	RESTART_HISTORY,
	DRAIN,
	UNDRAIN,
};

struct drain_step {
	struct drains state;
	enum drain_action action;
	const char *rule;
	const char *text; /* the reason to drain with; else what to log, or NULL */
};

/* After any action but LEAVE, the caller steps again with what it has learned or changed. */
struct drain_step drain_step(struct arena *arena, const struct drains *state,
			     const struct situation *situation);
