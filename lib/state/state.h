/* SPDX-License-Identifier: MIT */
/*
 * Loads and saves the history and the drains, in StateDir. The baseline in force is part of the
 * history. BaselineDir is only read once a boot and written on a change, under a deadline, so a
 * hung file server holds up no job.
 */
#pragma once

#include "lib/health/drain.h"
#include "lib/state/store.h"

/* If the file cannot be used, these set the store's problem and return an empty struct. */
struct history state_load_history(struct store *store, const struct node_facts *now);
struct drains state_load_drains(struct store *store);
/* Whether the history has a critical finding, of any boot. It is much quicker than loading. */
bool state_may_have_fault(struct store *store);

int state_save_history(struct store *store, const struct history *history);
int state_save_drains(struct store *store, const struct drains *drains);

/* The history with its baseline, for a command that changes nothing. */
struct history state_recall(struct arena *arena, const struct config *config,
			    const struct node_facts *now);

/*
 * Sets the name of the baseline's file. A command may know only the host's name, so it keeps the
 * prolog's.
 */
void state_name_baseline(const struct config *config, bool is_slurms_name, struct history *history);
/* These do nothing if the history is up to date. They note a failure in its baseline_problem. */
void state_load_baseline(struct arena *arena, const struct config *config, struct history *history);
void state_save_baseline(struct arena *arena, const struct config *config, struct history *history);
