/* SPDX-License-Identifier: MIT */
/* A directory for a group of tests that need real files. */
#pragma once

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/base/sysroot.h"
#include "tests/unit/unit.h"

static char directory[] = "/tmp/slurm-ib-test.XXXXXX";

static inline const char *path(const char *name)
{
	return text_format(ARENA, "%s/%s", directory, name);
}

static inline void put(const char *name, const char *text)
{
	const char *file = path(name);

	assert_int_equal(file_make_directories(
				 text_slice(ARENA, file, (size_t)(text_basename(file) - file))),
			 0);
	assert_int_equal(file_replace_at(AT_FDCWD, file, text), 0);
}

static inline int remove_entry(const char *name, const struct stat *status, int kind,
			       struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(name);
}

static inline int make_scratch(void **state)
{
	(void)state;
	return mkdtemp(directory) ? 0 : -1;
}

static inline int remove_scratch(void **state)
{
	(void)state;
	return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
