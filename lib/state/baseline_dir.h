/* SPDX-License-Identifier: MIT */
/*
 * The file in BaselineDir: the baseline and the wear, in wall time. What is in force is in the
 * state file. This one is read and written in a child, under a deadline, as its file server may
 * hang.
 */
#pragma once

#include "lib/health/history.h"

struct baseline_file {
	bool was_tried;
	const char *problem;
	bool may_be_written;	/* it was read, or is absent or damaged */
	struct history history; /* in steady time */
	const char *body, *digest;
	int64_t written;
};

/* The history gives the file's name, and the steady time. */
struct baseline_file baseline_dir_read(struct arena *arena, const struct config *config,
				       const struct history *history, const struct node_facts *now);
/* Writes it if it differs; for errors alone, at most once an hour. Returns the problem, or NULL. */
const char *baseline_dir_write(struct arena *arena, const struct config *config,
			       const struct baseline_file *file, const struct history *history,
			       const struct node_facts *now);

/* This boot's history, or else BaselineDir's, for a command that changes nothing. */
struct history history_recall(struct arena *arena, const struct config *config,
			      const struct node *node);
