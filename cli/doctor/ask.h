/* SPDX-License-Identifier: MIT */
/* Asking other programs and the environment. A program gets ib.conf's Timeout. */
#pragma once

#include "cli/doctor/facts.h"

/* The argv ends with NULL. */
struct reply ask_program(struct arena *arena, const struct config *config, const char *const *argv);
struct probe ask_probe(const struct sysroot *root, const struct probe_request *request);

/* What follows the prefix on each line that has it. The output may be NULL. */
struct strings reply_lines(struct arena *arena, const char *output, const char *prefix);
/* The first of those, or NULL. */
const char *reply_line(struct arena *arena, const char *output, const char *prefix);
/* The first line that holds the word, or NULL. */
const char *reply_mention(struct arena *arena, const char *output, const char *word);

/* The value in this user's environment, or else in the site's file; or NULL. */
const char *ask_variable(const struct stack_facts *facts, const char *name);
