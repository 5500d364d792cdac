/* SPDX-License-Identifier: MIT */
/* Whole files. A function returns 0, or -1 with errno set. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/text.h"

/* The bytes always end in a NUL that the length does not count. */
struct contents {
	char *bytes;
	size_t length;
};

/* A file over the limit gives EFBIG. A relative path starts at directory, which may be AT_FDCWD. */
int file_read_at(struct arena *arena, int directory, const char *path, size_t limit,
		 struct contents *contents);
int file_read(struct arena *arena, const char *path, size_t limit, struct contents *contents);
/* The two halves of file_read_at. The first returns a descriptor, which the second leaves open. */
int file_open_at(int directory, const char *path);
int file_read_rest(struct arena *arena, int fd, size_t limit, struct contents *contents);

/*
 * Adds what arrives on a pipe or socket to the text, until that holds the marker or the stream
 * ends. The marker may be NULL. It gives ETIMEDOUT at the deadline, and EFBIG past 64 MiB.
 */
int file_read_until(struct arena *arena, int fd, const char *marker, double deadline,
		    struct text *text);

/* Writes a file of mode 0644 by rename, so that a reader finds the old text or the new, whole. */
int file_replace_at(int directory, const char *path, const char *text);
/* The same, and it syncs the text first, so that this holds after a power cut too. Only one
 * process at a time may write the path. */
int file_replace_durably_at(int directory, const char *path, const char *text);

/* Makes a directory of mode 0755, and those above it. It is no error if they exist. */
int file_make_directories(const char *path);

/* Whether the errno means that memory or descriptors ran out, which says nothing of the file. */
bool file_error_is_shortage(int error);

int file_write_all(int fd, const void *bytes, size_t length);
/* Closes without disturbing errno. */
void file_close(int fd);
