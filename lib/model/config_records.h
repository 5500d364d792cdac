/* SPDX-License-Identifier: MIT */
/* A node's settings as records, for the probe and for the copy of the last valid file. */
#pragma once

#include "lib/model/config.h"

/* Adds a record for each key that ib.conf sets. */
void config_add_records(struct arena *arena, struct text *text, const struct config *config);
/* Sets the record's key, unless this release does not know it. Returns -1 for a bad value. */
int config_read_record(struct arena *arena, const char *line, struct config *config);
