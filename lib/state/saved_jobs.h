/* SPDX-License-Identifier: MIT */
/* The watched jobs, as a part of the state file. */
#pragma once

#include "lib/health/jobs.h"

/* A damaged record is left out. */
struct watched_jobs jobs_parse(struct arena *arena, const struct strings *lines);
const char *jobs_format(struct arena *arena, const struct watched_jobs *jobs);
