/* SPDX-License-Identifier: MIT */
/* The state files' records: see docs/formats.md. Parsing returns -1, and nothing, for damage. */
#pragma once

#include "lib/health/drain.h"

const char *history_format(struct arena *arena, const struct history *history);
int history_parse(struct arena *arena, const struct strings *lines, struct history *history);

const char *drains_format(struct arena *arena, const struct drains *drains);
int drains_parse(struct arena *arena, const struct strings *lines, struct drains *drains);
