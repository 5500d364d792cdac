/* SPDX-License-Identifier: MIT */
/* Whether a step is on a node that the last check found unhealthy, and that still is. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/health/history.h"

/* The history in StateDir, with the settings under which the prolog judges. */
struct last_verdict {
	struct config config;
	struct history history;
};

/* Sets last_fault to the first critical finding of a recent check, if there is one. */
void last_verdict_note_saved_fault(struct arena *arena, const struct config *config,
				   struct node_facts *facts);

struct last_verdict last_verdict_load(struct sysroot *root, const struct config *config,
				      const struct node_facts *now);
/* Sets last_fault to the first critical finding of this new reading, or clears it. */
void last_verdict_note_fault(struct arena *arena, const struct last_verdict *verdict,
			     const struct node *now, struct node_facts *facts);

/* Sets lost_rails, if most GPUs have no rail and no baseline says that this is intended. */
void last_verdict_note_lost_rails(struct arena *arena, const struct config *config,
				  struct node *node);
