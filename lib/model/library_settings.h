/* SPDX-License-Identifier: MIT */
/* What UCX, Open MPI and NCCL find in their configuration files. A variable overrides it. */
#pragma once

#include "lib/base/text.h"

struct library_setting {
	const char *name; /* of the variable that would override it */
	const char *value;
	const char *source; /* the file's path */
	bool is_sites;	    /* the file is in /etc, and so may differ between nodes */
};

/* Of two with one name, the first is in force. */
struct library_settings {
	ARRAY_OF(struct library_setting);
};

/* NULL if there is none. */
static inline const struct library_setting *
library_settings_find(const struct library_settings *settings, const char *name)
{
	FOR_EACH (setting, settings)
		if (text_is(setting->name, name))
			return setting;
	return NULL;
}
