/* SPDX-License-Identifier: MIT */
/* The state files' records: see docs/formats.md. Parsing returns -1, and nothing, for damage. */
#pragma once

#include "lib/health/drain.h"

const char *history_format(struct arena *arena, const struct history *history);
int history_parse(struct arena *arena, const struct strings *lines, struct history *history);

/* A baseline's records are a file of their own in BaselineDir, and part of the history. */
const char *baseline_format(struct arena *arena, const struct baseline *baseline);
int baseline_parse(struct arena *arena, const struct strings *lines, struct baseline *baseline);

extern const struct field waiver_fields[];
int waiver_parse(struct arena *arena, const char *line, struct waivers *waivers);

const char *drains_format(struct arena *arena, const struct drains *drains);
int drains_parse(struct arena *arena, const struct strings *lines, struct drains *drains);
