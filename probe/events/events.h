/* SPDX-License-Identifier: MIT */
/* What the kernel has to say of the cards, in its log and through devlink. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"

struct events {
	/* Descriptors, or -1. */
	int log;
	int locks; /* see stuck.h */
	int stubs; /* a sysroot's directory devlink */
	bool skips_devlink;
};

/* The part that needs root. */
struct events events_open(struct sysroot *root, const struct config *config, struct node *node);
/* These parse, and need no privilege. */
void events_read_log(const struct sysroot *root, const struct events *events, struct node *node);
/*
 * It may block, as while a card's firmware is written, and may change the working directory.
 * Returns -1 if an earlier query is still stuck.
 */
int events_read_devlink(const struct sysroot *root, const struct events *events, struct node *node);
