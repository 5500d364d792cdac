/* SPDX-License-Identifier: MIT */
#include "lib/health/drains.h"

#include "lib/health/cause.h"
#include "lib/health_ids.h"

#define REASON_PREFIX "slurm-ib: "
#define THIRD_DRAIN " (third drain within a day: resume it by hand)"

const char *drains_reason(struct arena *arena, const struct checkup *checkup)
{
	const struct finding *fault = checkup_fault(checkup);

	return text_format(arena, REASON_PREFIX "%s%s", finding_line(arena, fault),
			   cause_other_ports(arena, checkup, fault));
}

/* Returns false if the reason is somebody else's. */
static bool our_cause(struct arena *arena, const struct drains *drains,
		      const struct slurm_node *slurm, struct cause *cause)
{
	bool we_failed = drains->failing && text_is(slurm->reason, "Prolog error");
	const char *line = text_after(we_failed ? drains->failing : slurm->reason, REASON_PREFIX);
	const char *end = line ? strstr(line, ": ") : NULL;

	for (const char *const *id = health_ids; end && *id; id++) {
		const char *subject = text_after(line, text_format(arena, "%s ", *id));

		if (subject && subject < end) {
			*cause = (struct cause){
				*id, text_slice(arena, subject, (size_t)(end - subject)), end + 2
			};
			return true;
		}
	}
	return false;
}

static bool would_be_third(const struct drains *drains, int64_t now)
{
	return drains->recent[1] && drains->recent[1] > now - DAY;
}

bool drains_observe(struct arena *arena, struct drains *drains, const struct slurm_node *slurm,
		    int64_t now)
{
	struct cause cause;

	if (slurm->drained && our_cause(arena, drains, slurm, &cause)) {
		if (drains->phase == IN_SERVICE) {
			drains->left_for_person = would_be_third(drains, now);
			drains->recent[1] = drains->recent[0];
			drains->recent[0] = now;
		}
		drains->left_for_person |= strstr(cause.message, THIRD_DRAIN) != NULL;
		drains->phase = DRAINED_BY_US;
		drains->seen_drained = now;
	}
	if (!slurm->drained || !text_is(slurm->reason, "Prolog error"))
		drains->failing = NULL;
	if (slurm->drained || slurm->down || slurm->failing)
		return false;

	bool resumed = drains->phase == DRAINED_BY_US;
	if (resumed)
		drains->recent[0] = drains->recent[1] = 0;
	drains->phase = IN_SERVICE;
	drains->left_for_person = false;
	drains->good_since = 0;
	return resumed;
}

static struct drain_decision leave(const char *why)
{
	return (struct drain_decision){ LEAVE, why };
}

static struct drain_decision decide_for_sick(struct arena *arena, const struct config *config,
					     const struct drains *drains,
					     const struct slurm_node *slurm,
					     const struct checkup *checkup, int64_t now)
{
	const char *reason = drains_reason(arena, checkup);
	bool third = slurm->drained ? drains->left_for_person : would_be_third(drains, now);
	struct cause cause;
	bool ours = our_cause(arena, drains, slurm, &cause);

	/* A reason alone holds nothing: some releases leave the last one after a resume. */
	bool held_by_another = !ours && (slurm->drained || (slurm->rebooting && *slurm->reason));
	if (slurm->down || slurm->failing || held_by_another)
		return leave(text_format(
			arena, "the node is unhealthy, but is left as it is, with the reason %s",
			text_quoted(arena, slurm->reason)));
	/* The reason is what keeps its subject in mind, so it stays until that is well. */
	if (ours && slurm->drained && text_after(slurm->reason, REASON_PREFIX) &&
	    cause_awaits(arena, config, checkup, &cause))
		return leave(NULL);
	if (third)
		reason = text_format(arena, "%s" THIRD_DRAIN, reason);
	return (struct drain_decision){ DRAIN, reason };
}

static struct drain_decision decide_for_healthy(struct arena *arena, const struct config *config,
						struct drains *drains,
						const struct slurm_node *slurm,
						const struct checkup *checkup, int64_t now)
{
	struct cause cause;

	if (!slurm->drained || !our_cause(arena, drains, slurm, &cause))
		return leave(NULL);

	const char *awaited = cause_awaits(arena, config, checkup, &cause);
	if (awaited) {
		drains->good_since = 0;
		return leave(text_format(
			arena,
			"the node stays drained, as %s is not back; mend it, or resume the node",
			awaited));
	}
	if (!drains->good_since || drains->good_since > now)
		drains->good_since = now;
	if (slurm->down || slurm->failing || slurm->rebooting)
		return leave("the node is healthy, but stays drained, as it is DOWN, FAIL or due "
			     "to reboot");
	if (drains->left_for_person)
		return leave("the node is healthy, but was drained three times within a day; "
			     "resume it by hand");
	if (config->undrain_after == NEVER)
		return leave("the node is healthy, but UndrainAfter=never; resume it by hand");
	if (checkup->state_problem && config->undrain_after)
		return leave("the node is healthy, but UndrainAfter cannot be timed without "
			     "StateDir; mend that, or resume the node");
	if (now - drains->good_since < config->undrain_after)
		return leave(text_format(arena,
					 "the node is healthy, and returns if it stays so for %d s",
					 config->undrain_after));
	return (struct drain_decision){ UNDRAIN,
					text_format(arena, "%s is healthy again", cause.subject) };
}

struct drain_decision drains_decide(struct arena *arena, const struct config *config,
				    struct drains *drains, const struct slurm_node *slurm,
				    const struct checkup *checkup, int64_t now)
{
	if (checkup_fault(checkup))
		return decide_for_sick(arena, config, drains, slurm, checkup, now);
	return decide_for_healthy(arena, config, drains, slurm, checkup, now);
}
