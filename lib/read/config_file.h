/* SPDX-License-Identifier: MIT */
/* Loads ib.conf, and what OneSlurm adds to it. */
#pragma once

#include "lib/base/sysroot.h"
#include "lib/model/config.h"

/*
 * As config_parse. A missing file means the defaults. A NULL path means CONFIG_PATH, and a NULL
 * name SLURMD_NODENAME, else the short host name.
 */
int config_load(struct sysroot *root, const struct config_source *source, struct config *config,
		const char **error);
/* The second half of config_load. */
void config_add_oneslurm(struct sysroot *root, struct config *config);
