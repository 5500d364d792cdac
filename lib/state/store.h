/* SPDX-License-Identifier: MIT */
/*
 * The files in StateDir and BaselineDir. Each starts with "slurm-ib NAME VERSION", ends with "end",
 * and is written by rename. The directory is trusted only if it is root's or this user's, and
 * nobody else may write. On failure a function returns -1 and sets the store's problem.
 */
#pragma once

#include "lib/model/config.h"

enum {
	STORE_VERSION = 2
};

struct store {
	struct arena *arena;
	const char *directory;
	bool is_durable; /* its files must outlast a power cut */
	const char *problem;
};

/* The store in StateDir. */
struct store state_store(struct arena *arena, const struct config *config);

/* The records between the first line and the last. An absent file has none; damage is EBADMSG. */
int store_read(struct store *store, const char *name, struct strings *lines);
/* Makes the directory if need be. Each line of the body ends with a newline. */
int store_write(struct store *store, const char *name, const char *body);
int store_remove(struct store *store, const char *name);

/* The problem to give for a file whose records cannot be used. */
const char *store_damage(const struct store *store, const char *name);

/* Opens a file that is only there to be locked. */
int store_open_lock(struct store *store, const char *name, bool create);
/* Returns a descriptor that holds the lock until it is closed; at the deadline, ETIMEDOUT. */
int store_lock(struct store *store, const char *name, double deadline);

/* The first half of store_read. Returns -1 if the text is damaged or of another version. */
int store_parse(struct arena *arena, const char *name, const char *text, struct strings *lines);
