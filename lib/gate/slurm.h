/* SPDX-License-Identifier: MIT */
/* Calls to the controller, through Slurm's own commands. */
#pragma once

#include "lib/health/drain.h"

/* Control characters, which keep free text from passing for the next field of sinfo's output. */
#define SINFO_NEXT "\x1f"
#define SINFO_END "\x1e"

struct slurm {
	struct arena *arena;
	const struct config *config;
	double deadline;
	const char *problem; /* after a failure */
	bool timed_out;	     /* the outcome is then unknown */
};

/* Runs a command, which lies beside scontrol. Returns its output, or NULL. */
const char *slurm_run(struct slurm *slurm, const char *command, const char *const *arguments);
#define SLURM_RUN(slurm, command, ...)                                                             \
	slurm_run(slurm, command, (const char *const[]){ __VA_ARGS__, NULL })

/* These return 0, or -1. The first asks about this node alone; the second fetches the whole table.
 */
int slurm_ask_node(struct slurm *slurm, struct slurm_node *node);
int slurm_ask_cluster(struct slurm *slurm, struct slurm_nodes *nodes);
/* When the controller was started; 0 if it does not say. */
int slurm_ask_started(struct slurm *slurm, int64_t *started);
int slurm_drain(struct slurm *slurm, const char *reason);
int slurm_undrain(struct slurm *slurm);
int slurm_set_comment(struct slurm *slurm, const char *comment);

/* The parsers of their output. The first two return -1 if it has no state. */
int sinfo_parse_node(struct arena *arena, const char *output, struct slurm_node *node);
int scontrol_parse_node(struct arena *arena, const char *output, struct slurm_node *node);
struct slurm_nodes sinfo_parse_cluster(struct arena *arena, const char *output);
/* "idle+drain", in either case. */
void slurm_parse_state(const char *text, struct slurm_node *node);
/* Local time, as 2026-01-31T12:00:00; 0 for anything else. */
int64_t slurm_parse_time(const char *text);
/* The rest of the first line that starts with the key, after any blanks; or NULL. */
const char *slurm_line(struct arena *arena, const char *output, const char *key);
