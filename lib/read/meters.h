/* SPDX-License-Identifier: MIT */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/meter.h"

/* Reads in a child process. Returns -1 if that failed, or had not ended by the deadline. */
int meters_read(const struct sysroot *root, const struct node *node, double deadline,
		struct meters *meters);
/* The same in this process, which may hang. */
struct meters meters_read_here(struct sysroot *root, const struct node *node);
