/* SPDX-License-Identifier: MIT */
/* Whether a program is Open MPI's, and what that Open MPI's files say. The program is only read. */
#pragma once

#include "lib/base/sysroot.h"

struct linkage {
	struct strings libraries;
	const char *search_path; /* RUNPATH or RPATH; "" if there is none */
};

/* What a 64-bit ELF file links directly. Anything else links nothing. */
struct linkage linkage_read(struct arena *arena, const char *path);

/* The value of "pml" in its files, or ""; NULL if the command does not link Open MPI. */
const char *openmpi_pml_of(struct sysroot *root, const char *command, char *const *environment);
