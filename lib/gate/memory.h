/* SPDX-License-Identifier: MIT */
/*
 * Loads and saves what is remembered. The baseline in force is part of the history, in StateDir.
 * BaselineDir is only read once a boot and written on a change, in a child and under a deadline,
 * so one that is on a hung server holds up no job.
 */
#pragma once

#include "lib/base/store.h"
#include "lib/health/drain.h"

/* These give an empty one, and set the store's problem, if they cannot. */
struct history memory_load_history(struct store *store, const struct node_facts *now);
struct drains memory_load_drains(struct store *store);
int memory_save_history(struct store *store, const struct history *history);
int memory_save_drains(struct store *store, const struct drains *drains);

/* The history with its baseline, for a command that only looks. */
struct history memory_recall(struct arena *arena, const struct config *config,
			     const struct node_facts *now);

/* A command may know only the host's name, so it uses the file that the prolog has used. */
void memory_name_baseline(const struct config *config, bool is_slurms_name,
			  struct history *history);
/* These do nothing where that is done, and note a failure in the history. */
void memory_load_baseline(struct arena *arena, const struct config *config,
			  struct history *history);
void memory_save_baseline(struct arena *arena, const struct config *config,
			  struct history *history);
