/* SPDX-License-Identifier: MIT */
/* Parses what sinfo and scontrol print. */
#pragma once

#include "lib/health/situation.h"

/* These end the fields and rows of sinfo's output. A reason or a comment cannot contain them. */
#define SINFO_NEXT "\x1f"
#define SINFO_END "\x1e"

/* The first two return -1 if the output has no state. */
int sinfo_parse_node(struct arena *arena, const char *output, struct slurm_node *node);
int scontrol_parse_node(struct arena *arena, const char *output, struct slurm_node *node);
struct slurm_nodes sinfo_parse_cluster(struct arena *arena, const char *output);
/* "idle+drain", in either case. */
void slurm_parse_state(const char *text, struct slurm_node *node);
/* Local time, as 2026-01-31T12:00:00; 0 for anything else. */
int64_t slurm_parse_time(const char *text);
/* The rest of the first line that starts with the key, after any blanks; or NULL. */
const char *slurm_line(struct arena *arena, const char *output, const char *key);
