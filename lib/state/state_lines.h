/* SPDX-License-Identifier: MIT */
/* The state file's records, unparsed, for readers that need only a few. */
#pragma once

#include "lib/model/node.h"
#include "lib/state/store.h"

#define STATE_FILE "state"

struct state_lines {
	struct strings lines; /* none if the file is absent, or of another boot */
	int64_t epoch;
	bool is_unread;	     /* for the moment: the file may be sound */
	bool were_converted; /* from the files of an earlier release */
};

struct state_lines state_lines_read(struct store *store, const struct node_facts *now);
