/* SPDX-License-Identifier: MIT */
/*
 * Reads /sys, /proc, /dev, /etc and /run, of this node or of a recorded one. Paths are formats,
 * and have no leading slash. On failure a function returns NULL or -1, with errno set.
 */
#pragma once

#include <stdint.h>

#include "lib/base/file.h"
#include "lib/base/text.h"

struct sysroot {
	struct arena *arena;
	const char *directory; /* "" for this node */
	/*
	 * The first failure that may have hidden part of the node. The reading must not be used
	 * then.
	 */
	const char *read_error;
	/* If set, it is called for every small file, directory and link that was read. */
	void (*on_read)(void *context, const char *path);
	void *on_read_context;
};

/* A NULL directory means this node. */
struct sysroot sysroot_at(struct arena *arena, const char *directory);
bool sysroot_is_live(const struct sysroot *root);
const char *sysroot_path(const struct sysroot *root, const char *format, ...) PRINTF(2);

/* A small file, less its newline. Only a lack of memory or descriptors sets read_error. */
const char *sysroot_text(struct sysroot *root, const char *format, ...) PRINTF(2);
int sysroot_number(struct sysroot *root, uint64_t *value, const char *format, ...) PRINTF(3);

/* These are for what the node has. So any failure but absence sets read_error. */
const char *sysroot_identity(struct sysroot *root, const char *format, ...) PRINTF(2);
const char *sysroot_link(struct sysroot *root, const char *format, ...) PRINTF(2);
bool sysroot_exists(struct sysroot *root, const char *format, ...) PRINTF(2);
/* The names in a directory, in natural order; none if it is absent. */
struct strings sysroot_list(struct sysroot *root, const char *format, ...) PRINTF(2);

/* A file of any kind up to 1 MiB. It may hold secrets, so on_read is not called for it. */
int sysroot_private(struct sysroot *root, struct contents *contents, const char *format, ...)
	PRINTF(3);

/* Sets read_error, with errno as the cause. */
void sysroot_note_error(struct sysroot *root, const char *what);
