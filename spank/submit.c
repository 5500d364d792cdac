/* SPDX-License-Identifier: MIT */
/* On the submit host. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "spank/plugin.h"

/* A batch step records its own options. The shell of salloc is no step, so it is done here. */
void submit_record_allocation(struct plugin *plugin)
{
	struct environment environment = environment_from(&plugin->arena, environ);

	if (!text_is(program_invocation_short_name, "salloc"))
		return;
	environment_record_allocation(&environment, &plugin->options);
	FOR_EACH (change, &environment.changes) {
		if (change->value)
			setenv(change->name, change->value, 1);
		else
			unsetenv(change->name);
	}
}
