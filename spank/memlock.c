/* SPDX-License-Identifier: MIT */
/* This process's limit on locked memory. lib/plan/memlock.c decides what it should be. */
#include <sys/resource.h>

#include "spank/plugin.h"

/*
 * Only in this hook is the task still root. Its ports are not chosen yet, so any port of the step
 * counts.
 */
void memlock_force(struct plugin *plugin)
{
	if (plugin->phase == STEP_PLANNED && plugin->config.memlock == MEMLOCK_FORCE &&
	    (plugin->step.offer.ports.count || plugin->step.is_unread))
		setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
}

struct memlock memlock_of_process(char *const *environment)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_MEMLOCK, &limit);
	return (struct memlock){ limit.rlim_cur, limit.rlim_max,
				 environment_get(environment, MEMLOCK_VARIABLE) };
}

int memlock_raise(const struct memlock *memlock)
{
	return setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ memlock->hard, memlock->hard });
}
