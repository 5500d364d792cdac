/* SPDX-License-Identifier: MIT */
/* When to drain and when to undrain. Nothing is read or run here. */
#pragma once

#include "lib/health/checkup.h"
#include "lib/health/scontrol.h"

enum drain_phase {
	IN_SERVICE,
	DRAINED_BY_US,
	BEING_LIFTED, /* so that our own undrain is not taken for a person's */
};

/* What we know of our own drains: the state file "drains". Zeroed, there has been none. */
struct drains {
	enum drain_phase phase;
	int64_t seen_drained;
	int64_t good_since;
	int64_t recent[2];    /* the last two drains, the later first */
	bool left_for_person; /* it is the third within a day */
	const char *failing;  /* the reason that a prolog was about to fail for, or NULL */
	const char *last_decision;
	/* In clock_now's terms: when a sick node was last found or put out of service, and when a
	 * person's resume last cleared the history. */
	double confirmed, forgotten;
};

enum drain_action {
	LEAVE,
	DRAIN,
	UNDRAIN,
};

struct drain_decision {
	enum drain_action action;
	/* The reason to drain with; else why, or NULL if there is nothing to say. */
	const char *text;
};

/* For a checkup that found a fault. */
const char *drains_reason(struct arena *arena, const struct checkup *checkup);

/* Takes note of the controller's view. Returns true if a person resumed a node that we drained. */
bool drains_observe(struct arena *arena, struct drains *drains, const struct slurm_node *slurm,
		    int64_t now);

/* For a conclusive checkup, after drains_observe. It also keeps good_since up to date. */
struct drain_decision drains_decide(struct arena *arena, const struct config *config,
				    struct drains *drains, const struct slurm_node *slurm,
				    const struct checkup *checkup, int64_t now);

const char *drains_format(struct arena *arena, const struct drains *drains);
/* Returns -1, and an empty record, for a damaged file. */
int drains_parse(struct arena *arena, const struct strings *lines, struct drains *drains);
