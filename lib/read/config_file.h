/* SPDX-License-Identifier: MIT */
/* Loads ib.conf, and what OneSlurm adds to it. */
#pragma once

#include <sys/types.h>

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
/* Whether root accepts a file of this owner: root, or whoever could replace it anyway. */
bool config_owner_is_trusted(struct arena *arena, const char *path, uid_t owner);
