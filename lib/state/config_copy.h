/* SPDX-License-Identifier: MIT */
/*
 * The state file "config": this node's settings from the last valid ib.conf of this boot. It has a
 * copy for each path and node name, since the plugin and the prolog may be given different files.
 */
#pragma once

#include "lib/model/config.h"

/* What a copy was made of. */
struct config_origin {
	const char *boot_id, *path, *node;
};

/* Writes the file only if the copy has changed. */
void config_copy_save(struct arena *arena, const char *directory,
		      const struct config_origin *origin, const struct config *config);
/* Returns -1, and leaves the config as it is, if there is no such copy. */
int config_copy_load(struct arena *arena, const char *directory, const struct config_origin *origin,
		     struct config *config);
