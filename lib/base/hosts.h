/* SPDX-License-Identifier: MIT */
/* Host lists as Slurm 23.11 writes them: "gpu[01-16,20]-ib,r[1-2]n[1-8]". */
#pragma once

#include "lib/base/text.h"

/* What is wrong with the list, or NULL. */
const char *hosts_problem(const char *list);

/* Whether it is one plain name, which a shell or an option parser would leave as it is. */
bool hosts_is_name(const char *name);

/* Whether a valid list holds the name. The list is never expanded. */
bool hosts_match(const char *list, const char *name);

/* The last name of a valid list. The list is never expanded. */
const char *hosts_last(struct arena *arena, const char *list);

/*
 * Adds the names of a valid list. Returns -1 if names would then hold more than limit, or a name is
 * too long.
 */
int hosts_expand(struct arena *arena, const char *list, size_t limit, struct strings *names);
