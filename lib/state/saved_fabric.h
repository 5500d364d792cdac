/* SPDX-License-Identifier: MIT */
/*
 * What a health check has learned beyond each port. Everything else uses it instead of asking. It
 * is part of the state file, and a file of its own in a snapshot. docs/formats.md describes its
 * records.
 */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"
#include "lib/state/store.h"

#define FABRIC_FILE "fabric" /* in a snapshot */

struct saved_cable {
	const char *port;
	uint64_t guid;
	struct cable cable;
};

struct saved_fabric {
	int64_t time;
	struct {
		ARRAY_OF(struct saved_cable);
	} cables;
	/* fabric_load sets these. */
	bool is_snapshot; /* so it does not age */
	int64_t now;	  /* the steady time */
};

struct saved_fabric fabric_of(struct arena *arena, const struct node *node);
/* A snapshot's, or this boot's. It is empty if there is none. */
struct saved_fabric fabric_load(struct sysroot *root, const struct config *config,
				const struct node_facts *now);
/* A damaged record is left out. */
struct saved_fabric fabric_parse(struct arena *arena, const struct strings *lines);
const char *fabric_format(struct arena *arena, const struct saved_fabric *fabric);
/* The text of a snapshot's file, or NULL if the fabric has told nothing. */
const char *fabric_snapshot(struct arena *arena, const struct node *node);
