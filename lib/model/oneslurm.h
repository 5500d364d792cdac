/* SPDX-License-Identifier: MIT */
/* What OpenNebula's OneSlurm appliance was told about InfiniBand. */
#pragma once

#include <stdbool.h>

#include "lib/base/arena.h"

/* This file holds secrets. Nothing of it but the two values below may be kept or printed. */
#define ONESLURM_FILE "run/one-context/one_env"
#define ONESLURM_ENABLE "ONEAPP_SLURM_INFINIBAND_ENABLE"
#define ONESLURM_SUBNET "ONEAPP_SLURM_IPOIB_SUBNET"

struct oneslurm {
	bool infiniband;
	const char *subnet; /* not yet checked; "" if there is none */
};

struct oneslurm oneslurm_parse(struct arena *arena, const char *text);
