/* SPDX-License-Identifier: MIT */
/* Whether what was wrong is known to have cleared. A figure that cannot be read proves nothing. */
#pragma once

#include "lib/health/reason.h"

/* The waivers whose findings have not cleared, each with its whole key where that can be told. */
struct waivers recovery_outstanding(struct arena *arena, const struct config *config,
				    const struct verdict *verdict, const struct waivers *waivers);
/* What keeps a node with this reason drained, though nothing is critical; or NULL. */
const char *recovery_awaited(const struct config *config, const struct verdict *verdict,
			     const struct reason *reason);
