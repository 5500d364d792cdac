/* SPDX-License-Identifier: MIT */
/* What the two halves of the drain step share: drain_state.c observes, and drain.c decides. */
#pragma once

#include "lib/health/drain.h"

struct context {
	struct arena *arena;
	const struct situation *situation;
	const struct config *config;
	const struct verdict *verdict;
	const struct slurm_node *slurm;
	int64_t now;
	struct drain_step *step;
	struct drains *state;

	const struct finding *fault; /* NULL if nothing is critical */
	struct reason reason;	     /* ours, if it holds the node */
	bool drain_is_gone;	     /* and only a resume explains that so far */
};

/* Brings the state into line with the clock, the verdict, and what the controller has said. */
void drain_observe(struct context *c);
/* Whether one more drain now would be the node's own third within a day. */
bool drain_would_be_third(const struct context *c);
/* UndrainAfter, doubled for each further drain that the fabric has caused today. */
int64_t drain_undrain_after(const struct context *c);
/* A time from "least" to "least + spread" seconds ahead, which differs from node to node. */
int64_t drain_jittered(const struct context *c, int least, int spread);
void drain_end(struct drains *state);
/* Whether three other nodes were drained for that finding at about that time. */
bool drain_is_shared(const struct context *c, enum finding_id id, int64_t time);
bool drain_is_boot_time(const struct node_facts *now);
