/* SPDX-License-Identifier: MIT */
/* How a step's traffic-on-ethernet gets from the plugin to the job's epilog: a file in StateDir. */
#pragma once

#include "lib/model/config.h"
#include "lib/model/incident.h"

void step_note_write(struct arena *arena, const struct config *config, int64_t job_id,
		     const struct incident *incident);
/* Returns -1 if no step of that job has left one. */
int step_note_read(struct arena *arena, const struct config *config, int64_t job_id,
		   struct incident *incident);
