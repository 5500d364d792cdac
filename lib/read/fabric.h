/* SPDX-License-Identifier: MIT */
/* What is known of the fabric beyond each port: health checks ask and save, and all others recall.
 */
#pragma once

#include "lib/read/read.h"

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
int fabric_save(struct arena *arena, const struct config *config, const struct node *node);
bool fabric_can_be_saved(struct arena *arena, const struct config *config);
void fabric_forget(struct arena *arena, const struct config *config);
/* The text of a snapshot's file, or NULL if the fabric has told nothing. */
const char *fabric_snapshot(struct arena *arena, const struct node *node);

/* Gives each port its cable and its sm_lid. It sends nothing. */
void fabric_recall(struct sysroot *root, const struct config *config, unsigned scope,
		   struct node *node);

/*
 * Asks what is due, for a node that was read with READ_FABRIC. It does so in processes of its own,
 * so that silence cannot pass for hung firmware, and is done by the deadline. It cannot fail.
 */
void fabric_ask(struct sysroot *root, const struct read_request *request, struct node *node,
		double deadline);
