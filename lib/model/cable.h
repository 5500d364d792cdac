/* SPDX-License-Identifier: MIT */
/* What lies at the far end of a port's cable. What is not known is empty, or 0. */
#pragma once

#include "lib/base/text.h"

struct cable {
	uint64_t switch_guid;
	int switch_port;
	char switch_name[65]; /* the switch's own description, so not to be trusted */
};

/* "leaf3 port 17", printable; NULL if the far end is not known. */
const char *cable_text(struct arena *arena, const struct cable *cable);
