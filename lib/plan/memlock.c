/* SPDX-License-Identifier: MIT */
#include "lib/plan/memlock.h"

#include "lib/base/number.h"

/* A 'U' before the number means that the user asked for it with --propagate. */
static bool was_asked_for(const struct memlock *limits)
{
	return limits->propagated && *limits->propagated == 'U';
}

bool memlock_is_raised(const struct config *config, const struct memlock *limits)
{
	return !was_asked_for(limits) &&
	       (config->memlock == MEMLOCK_RAISE || config->memlock == MEMLOCK_FORCE);
}

bool memlock_is_low_everywhere(const struct config *config, const struct memlock *limits)
{
	uint64_t sent;

	return config->memlock != MEMLOCK_OFF && !memlock_is_raised(config, limits) &&
	       limits->propagated &&
	       number_parse(limits->propagated + was_asked_for(limits), &sent) == 0 &&
	       sent < config->memlock_min;
}

struct memlock_verdict memlock_judge(struct arena *arena, const struct config *config,
				     const struct memlock *limits, bool required,
				     struct findings *findings)
{
	bool asked = was_asked_for(limits), raise = memlock_is_raised(config, limits);
	uint64_t sent, limit = raise ? limits->hard : limits->soft;

	/* Slurm caps a limit that is too high, unless it was asked for: then it changes nothing. */
	bool propagates = !raise && limits->propagated &&
			  number_parse(limits->propagated + asked, &sent) == 0 &&
			  (!asked || sent <= limits->hard);
	if (propagates)
		limit = sent < limits->hard ? sent : limits->hard;
	if (config->memlock == MEMLOCK_OFF || limit >= config->memlock_min)
		return (struct memlock_verdict){ .raise = raise };

	const char *cause = "slurmd's own limit is too low: set LimitMEMLOCK=infinity in its unit";
	if (propagates && limits->hard >= config->memlock_min)
		cause = asked ? "--propagate brought it from the submit host: raise ulimit -l "
				"there, or leave MEMLOCK out"
			      : "Slurm propagated it from the submit host: raise ulimit -l there, "
				"or set PropagateResourceLimitsExcept=MEMLOCK in slurm.conf";
	finding_add(arena, findings,
		    required || config->memlock == MEMLOCK_FAIL ? SEVERITY_CRITICAL
								: SEVERITY_WARNING,
		    FINDING_MEMLOCK_LOW, "node", "the memlock limit is %s, and RDMA needs %s; %s",
		    number_format_size(arena, limit),
		    number_format_size(arena, config->memlock_min), cause);
	return (struct memlock_verdict){ .raise = raise, .low = true };
}
