/* SPDX-License-Identifier: MIT */
/* What the kernel has to say of the cards, in its log and through devlink. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"

struct events {
	int log;  /* a descriptor, or -1 */
	int lock; /* see stuck.h; or -1 */
	bool skips_devlink;
};

/* The part that needs root. In a sysroot it reads the stubs in devlink/ADDRESS as well. */
struct events events_open(struct sysroot *root, const struct config *config, struct node *node);
/* These parse, and need no privilege. The second may block while a card recovers. */
void events_read_log(const struct sysroot *root, const struct events *events, struct node *node);
void events_read_devlink(const struct sysroot *root, const struct events *events,
			 struct node *node);
