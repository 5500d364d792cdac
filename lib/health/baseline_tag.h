/* SPDX-License-Identifier: MIT */
/* A baseline as a tag. A node with no disk gets its shape and its waivers back from that. */
#pragma once

#include "lib/health/baseline.h"

struct tag baseline_tag(struct arena *arena, const struct baseline *baseline);
/* Whether a waiver covers the finding: one of the baseline's own, or one in its inherited tag. */
bool baseline_waives(struct arena *arena, const struct baseline *baseline,
		     const struct finding *finding);
