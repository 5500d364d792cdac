/* SPDX-License-Identifier: MIT */
/*
 * The settings that the plugin and the prolog act on. A mistake in ib.conf must not switch either
 * off, so both then go on with the last valid file of this boot.
 */
#pragma once

#include "lib/read/config_file.h"

enum config_outcome {
	CONFIG_VALID,
	CONFIG_LAST_VALID,
	CONFIG_ABSENT,	 /* the source names a file that does not exist, so the defaults are used */
	CONFIG_UNUSABLE, /* see "unusable" in struct config */
};

/* Sets *error unless the file is valid. Only root's own programs should save a copy. */
enum config_outcome config_load_in_force(struct sysroot *root, const struct config_source *source,
					 bool saves_copy, struct config *config,
					 const char **error);
