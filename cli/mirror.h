/* SPDX-License-Identifier: MIT */
/* Copies single paths of a sysroot into a folder, with the links and folders on their way. */
#pragma once

#include "lib/sysroot.h"

struct mirror {
	struct sysroot from;
	const char *folder;
	const char *problem; /* the first failure to write */
};

/* Fits struct sysroot's witness; the context is the mirror. */
void mirror_copy(void *context, const char *path);
/* Writes a file of our own making. NULL text makes a folder. */
void mirror_write(struct mirror *mirror, const char *path, const char *text);
