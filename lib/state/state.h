/* SPDX-License-Identifier: MIT */
/* The file "state" in StateDir: all that is remembered in this boot. */
#pragma once

#include "lib/health/jobs.h"
#include "lib/health/situation.h"
#include "lib/state/saved_fabric.h"

#define STATE_LOCK "probe.lock"

struct state {
	struct history history;
	struct standing standing;
	struct saved_fabric fabric;
	struct watched_jobs jobs;
	bool is_unread;	    /* so it is empty, and must not replace the file */
	bool has_leftovers; /* files that go once it is saved */
};

/* If the file cannot be used, this sets the store's problem, and the state is empty. */
struct state state_load(struct store *store, const struct node_facts *now);
int state_save(struct store *store, const struct state *state);
bool state_can_be_saved(struct store *store);
/* Whether the last check had a critical finding. It is much quicker than loading. */
bool state_may_have_fault(struct store *store, const struct node_facts *now);
