/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "lib/health/drain_context.h"

enum {
	SHARED_NODES = 3, /* others, drained for the same finding */
	SHARED_SECONDS = 5 * MINUTE,
	DOUBLINGS_MAX = 6,
	/* Under two hours, with room for the interval between health checks. */
	ASK_AFTER = HOUR,
	ASK_SPREAD = 50 * MINUTE
};

bool drain_is_boot_time(const struct node_facts *now)
{
	return now->uptime > 0 && now->uptime < BOOT_SECONDS;
}

int64_t drain_jittered(const struct context *c, int least, int spread)
{
	const char *seed =
		text_format(c->arena, "%s %lld", c->config->node_name, (long long)c->now);

	return c->now + least + text_hash(seed) % (unsigned)spread;
}

static int count_today(const struct context *c, bool shared)
{
	int count = 0;

	FOR_EACH (drain, &c->state->past)
		count += drain->shared == shared;
	return count;
}

bool drain_would_be_third(const struct context *c)
{
	return !c->slurm->maintenance && count_today(c, false) >= 2;
}

int64_t drain_undrain_after(const struct context *c)
{
	int doublings = c->state->shared ? count_today(c, true) - 1 : 0;

	return (int64_t)c->config->undrain_after << (doublings < 0		 ? 0
						     : doublings < DOUBLINGS_MAX ? doublings
										 : DOUBLINGS_MAX);
}

void drain_end(struct drains *state)
{
	state->phase = IN_SERVICE;
	state->since = state->good_since = state->look_at = 0;
	state->held = state->shared = false;
	state->faults = (struct waivers){ 0 };
}

static struct past_drain *drain_in_force(const struct drains *state)
{
	struct past_drain *last = state->past.count ? &state->past.at[state->past.count - 1] : NULL;

	return last && last->at == state->since ? last : NULL;
}

static void follow_clock(struct context *c)
{
	struct drains *state = c->state, earlier = *state;
	const struct node_facts *now = &c->situation->now;
	bool rebooted = state->boot_id && !text_is(state->boot_id, now->boot_id);
	int64_t step = rebooted ? 0 : clock_step(state->last_run, now);
	int64_t *times[] = { &state->since,	  &state->good_since, &state->seen_drained,
			     &state->look_at,	  &state->asked,      &state->ask_at,
			     &state->capped_until };

	for (size_t i = 0; i < LENGTH(times); i++)
		clock_shift(times[i], step);
	state->past.count = state->past.capacity = 0;
	FOR_EACH (old, &earlier.past) {
		struct past_drain drain = *old;

		clock_shift(&drain.at, step);
		if (drain.at > c->now - DAY)
			PUSH(c->arena, &state->past, drain);
	}
	state->boot_id = text_format(c->arena, "%s", now->boot_id);
	state->last_run = (struct moment){ now->time, now->uptime };
	if (!rebooted)
		return;
	/* StateDir has outlived a reboot. Until the drain is seen again, its end is no resume. */
	state->phase = state->phase == IN_SERVICE ? IN_SERVICE : UNDRAINING;
	state->ask_at = state->capped_until = state->good_since = 0;
	state->confirmed = state->amended = 0;
}

static void note_drained(struct context *c)
{
	struct drains *state = c->state;

	if (state->phase == IN_SERVICE && !c->slurm->rebooting) {
		state->since = c->now;
		state->held = drain_would_be_third(c);
		if (!c->slurm->maintenance) {
			PUSH(c->arena, &state->past,
			     ((struct past_drain){ .at = c->now,
						   .id = finding_name(c->reason.id) }));
			/* After a job's prolog, the other nodes may not have been checked yet. */
			state->look_at = c->now + (c->situation->role == HEALTH_CHECK ? 1 : MINUTE);
		}
	}
	state->held |= c->reason.held && !state->shared;
	/* The end of a reboot may lift the drain, and that is no resume. */
	state->phase = c->slurm->rebooting ? UNDRAINING : DRAINED_BY_US;
}

/* A resume does not waive a link that may still be training, unless the reason named it. */
static bool is_known_to_administrator(const struct context *c, const struct finding *finding)
{
	if (!finding->at_boot || !drain_is_boot_time(&c->situation->now))
		return true;
	return !text_is(finding->waiver, SHAPE_WAIVER) &&
	       ((finding->id == c->reason.id && text_is(finding->subject, c->reason.subject)) ||
		strings_have(&c->reason.also_lost, finding->subject));
}

static void note_faults(struct context *c)
{
	struct drains *state = c->state;

	state->seen_drained = c->now;
	state->seen_drained_real = c->situation->real_time;
	if (c->verdict->is_copied || !c->verdict->conclusive)
		return;
	state->faults = (struct waivers){ 0 };
	FOR_EACH (finding, &c->verdict->findings)
		if (finding->waiver && finding->severity == SEVERITY_CRITICAL &&
		    is_known_to_administrator(c, finding))
			PUSH(c->arena, &state->faults,
			     ((struct waiver){ finding->waiver, finding->level,
					       finding_name(finding->id), finding->subject,
					       c->now }));
}

static void note_in_service(struct context *c)
{
	const int64_t *started = c->situation->controller_started;
	struct drains *state = c->state;

	c->drain_is_gone = state->phase == DRAINED_BY_US;
	/*
	 * A controller that has started since may have lost it. To drain again is then no new
	 * drain.
	 */
	if (c->drain_is_gone && started && state->seen_drained_real &&
	    *started > state->seen_drained_real) {
		c->drain_is_gone = false;
		state->past.count -= drain_in_force(state) != NULL;
	}
	if (!c->drain_is_gone)
		drain_end(state);
}

static void observe_node(struct context *c)
{
	const struct slurm_node *slurm = c->slurm;
	struct drains *state = c->state;

	if (!slurm->drained || !text_is(slurm->reason, "Prolog error"))
		state->failing = NULL;
	/* A reason alone holds nothing: some releases leave the last one after a resume. */
	if (slurm->drained || slurm->rebooting)
		c->reason = reason_read(c->arena, state->failing ? state->failing : slurm->reason);
	if (slurm->drained && c->reason.id)
		note_drained(c);
	if (slurm->drained && state->phase == DRAINED_BY_US)
		note_faults(c);
	if (!slurm->drained && !slurm->down && !slurm->in_fail_state)
		note_in_service(c);
	state->ask_at = drain_jittered(c, ASK_AFTER, ASK_SPREAD);
}

bool drain_is_shared(const struct context *c, enum finding_id id, int64_t time)
{
	int others = 0;

	FOR_EACH (node, c->situation->cluster)
		others += !text_is(node->name, c->config->node_name) && node->drained &&
			  llabs(node->reason_time - time) <= SHARED_SECONDS &&
			  reason_read(c->arena, node->reason).id == id;
	return others >= SHARED_NODES;
}

/* Both times are the controller's. */
static bool others_share_drain(const struct context *c)
{
	FOR_EACH (node, c->situation->cluster)
		if (text_is(node->name, c->config->node_name))
			return drain_is_shared(c, c->reason.id, node->reason_time);
	return false;
}

static void observe_cluster(struct context *c)
{
	struct drains *state = c->state;

	if (!state->look_at || state->since == c->now || !c->reason.id)
		return;
	state->look_at = 0;
	if (!others_share_drain(c))
		return;
	state->shared = true;
	state->held = false;
	if (drain_in_force(state))
		drain_in_force(state)->shared = true;
}

void drain_observe(struct context *c)
{
	follow_clock(c);
	if (c->fault || !c->verdict->conclusive)
		c->state->good_since = 0;
	if ((!c->fault && c->verdict->conclusive) || c->config->max_drained.count == UNSET ||
	    (c->slurm && c->slurm->drained))
		c->state->capped_until = 0;
	if (c->slurm)
		observe_node(c);
	if (c->slurm && c->situation->cluster)
		observe_cluster(c);
}
