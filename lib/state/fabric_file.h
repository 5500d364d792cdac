/* SPDX-License-Identifier: MIT */
/*
 * The state file "fabric": what a health check has learned beyond each port. Everything else uses
 * it instead of asking. docs/fabric.md describes its records.
 */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/node.h"

#define FABRIC_FILE "fabric" /* in StateDir, and in a snapshot */

struct saved_cable {
	const char *port;
	uint64_t guid;
	struct cable cable;
};

struct saved_fabric {
	const char *boot_id;
	int64_t time;
	bool is_snapshot; /* so it does not age */
	struct {
		ARRAY_OF(struct saved_cable);
	} cables;
};

/* A snapshot's, or this boot's. It is empty if there is none. */
struct saved_fabric fabric_load(struct sysroot *root, const struct config *config,
				const struct node_facts *now);
/* A damaged record is left out. */
struct saved_fabric fabric_parse(struct arena *arena, const struct strings *lines);
int fabric_save(struct arena *arena, const struct config *config, const struct node *node);
bool fabric_can_be_saved(struct arena *arena, const struct config *config);
void fabric_forget(struct arena *arena, const struct config *config);
/* The text of a snapshot's file, or NULL if the fabric has told nothing. */
const char *fabric_snapshot(struct arena *arena, const struct node *node);
