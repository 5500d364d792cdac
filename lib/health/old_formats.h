/* SPDX-License-Identifier: MIT */
/* Everything that reads what earlier releases wrote. Nothing else knows of those formats. */
#pragma once

#include "lib/model/node.h"

/* Turns the lines of a file of version 1 into records. Returns -1 for damage. */
int old_convert_version1(struct arena *arena, const char *name, struct strings *lines);

/* The files that the state file has replaced, in the order in which old_convert_state takes them.
 */
enum {
	OLD_STATE_FILES = 3
};
extern const char *const old_state_files[OLD_STATE_FILES];

/* Their records, as those of the state file. */
struct strings old_convert_state(struct arena *arena, const struct strings files[OLD_STATE_FILES],
				 const struct node_facts *now);

/* Release 0.1.0 had no tag, so its words say what the node must get back. */
struct old_reason {
	bool is_as_written; /* by that release, so nobody has retyped it */
	double rate;	    /* or 0 */
	const char *place;  /* a PCI address, or "" */
	bool named_by_devices;
};

struct old_reason old_reason_read(struct arena *arena, const char *message, bool has_tag);
