/* SPDX-License-Identifier: MIT */
/* The records of the state file and of the file in BaselineDir: see docs/formats.md. */
#pragma once

#include "lib/health/situation.h"

enum extent {
	EXTENT_ESSENTIAL, /* what outlives a reboot, less the errors */
	EXTENT_LASTING,	  /* all that outlives a reboot */
	EXTENT_BOOT,	  /* and what holds for this boot */
};

/* Here and in history_parse, the shift is added to the times of the wear. */
const char *history_format(struct arena *arena, const struct history *history, enum extent extent,
			   int64_t shift);
const char *standing_format(struct arena *arena, const struct standing *standing);

/* These return -1, and nothing, for damage. */
int history_parse(struct arena *arena, const struct strings *lines, int64_t shift,
		  struct history *history);
int standing_parse(struct arena *arena, const struct strings *lines, struct standing *standing);
