/* SPDX-License-Identifier: MIT */
/* Keeps the record of our drain in line with what Slurm and the verdict say. It decides nothing. */
#pragma once

#include "lib/health/situation.h"

struct observer {
	struct arena *arena;
	const struct situation *situation;
	const struct slurm_node *slurm; /* NULL if it is not known */
	struct verdict *verdict;
	struct standing *standing;

	struct reason reason; /* ours, if that holds the node; else the one that it last had */
	bool is_ours;
	bool drain_is_gone; /* and it is not known whether that was a resume */
	bool was_resumed;
};

/* Fills in the reason. A baseline that is new inherits the shape that Slurm has. */
void hold_read_slurm(struct observer *observer, struct history *earlier);
/* Before the rules run: a resume, and flaps that do not count. */
void hold_apply_slurm(struct observer *observer);
/* After the verdict: what has cleared. */
void hold_apply_verdict(struct observer *observer);

/* Slurm has this reason from now on. */
void hold_confirm(struct arena *arena, struct hold *hold, const char *reason,
		  const struct situation *situation, int64_t now);
/* A time from "least" to "least + spread" seconds ahead, which differs from node to node. */
int64_t hold_jittered(const struct observer *observer, int least, int spread);
