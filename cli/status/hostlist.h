/* SPDX-License-Identifier: MIT */
/* Folds names into a host list that every release of Slurm reads: "gpu[01-16,20],login". */
#pragma once

#include "lib/base/text.h"

int hostlist_compare(const char *a, const char *b);
/* Sorts by hostlist_compare, and drops repeats. */
void hostlist_sort(struct strings *names);
/* The names must be in the order of hostlist_compare. */
const char *hostlist_fold(struct arena *arena, const struct strings *names);
