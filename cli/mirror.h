/* SPDX-License-Identifier: MIT */
/* Copies single paths of a sysroot into a directory, with the links and directories above them. */
#pragma once

#include "lib/base/sysroot.h"

struct mirror {
	struct sysroot from;
	const char *directory;
	const char *problem; /* the first failure to write */
};

/* Fits struct sysroot's on_read; the context is the mirror. */
void mirror_copy(void *context, const char *path);
/* Writes a file of our own making. NULL text makes a directory. */
void mirror_write(struct mirror *mirror, const char *path, const char *text);
/* The file's directory must have been copied. */
void mirror_write_bytes(struct mirror *mirror, const char *path, struct contents contents);
