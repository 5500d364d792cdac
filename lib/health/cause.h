/* SPDX-License-Identifier: MIT */
/* What a node was drained for, as its reason tells, and whether that is over. */
#pragma once

#include "lib/health/checkup.h"

struct cause {
	const char *id, *subject, *message;
};

/* No finding is not enough: after a reboot, a dead port looks like one that never had a cable. */
bool cause_is_mended(const struct config *config, const struct checkup *checkup,
		     const struct cause *cause);
