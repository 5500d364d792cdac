/* SPDX-License-Identifier: MIT */
#include "lib/health/drain.h"

struct context {
	struct arena *arena;
	const struct config *config;
	const struct verdict *verdict;
	const struct slurm_node *slurm;
	enum role role;
	int64_t now;
	struct drains *state;
	bool unhealthy;
	struct reason reason; /* ours, if it holds the node or did */
	bool resumed;
	const char *text;
};

static bool would_be_third(const struct context *c)
{
	return c->state->recent[1] && c->state->recent[1] > c->now - DAY;
}

/* Brings the state into line with the controller's view. */
static void observe(struct context *c)
{
	const struct slurm_node *slurm = c->slurm;
	struct drains *state = c->state;
	bool prolog_error = slurm->drained && text_is(slurm->reason, "Prolog error");

	if (!prolog_error)
		state->failing = NULL;
	c->reason = reason_read(c->arena, state->failing ? state->failing : slurm->reason);
	if (slurm->drained && c->reason.id) {
		if (state->phase == IN_SERVICE) {
			state->held = would_be_third(c);
			state->recent[1] = state->recent[0];
			state->recent[0] = c->now;
		}
		state->held |= c->reason.held;
		state->phase = DRAINED_BY_US;
		state->seen_drained = c->now;
	}
	if (slurm->drained || slurm->down || slurm->failing)
		return;
	c->resumed = state->phase == DRAINED_BY_US;
	if (c->resumed)
		state->recent[0] = state->recent[1] = 0;
	state->phase = IN_SERVICE;
	state->held = false;
	state->good_since = 0;
}

static bool because(struct context *c, bool condition, const char *text)
{
	c->text = text;
	return condition;
}

static bool nothing_to_ask(struct context *c)
{
	if (c->unhealthy)
		return c->config->action == ACTION_REPORT;
	return !c->verdict->conclusive || c->role != HEALTH_CHECK;
}

static bool not_asked(struct context *c)
{
	return !c->slurm;
}

/* A fault that came after a healthy spell is not the one that the administrator let pass. */
static bool resumed(struct context *c)
{
	return because(c,
		       c->resumed && !(c->unhealthy &&
				       c->verdict->history.healthy_at > c->state->seen_drained),
		       "an administrator resumed the node, so its history starts anew");
}

/* A reason alone holds nothing: some releases leave the last one after a resume. */
static bool out_for_another_reason(struct context *c)
{
	const struct slurm_node *slurm = c->slurm;

	return because(
		c,
		c->unhealthy && (slurm->down || slurm->failing ||
				 (!c->reason.id &&
				  (slurm->drained || (slurm->rebooting && *slurm->reason)))),
		text_format(c->arena,
			    "the node is unhealthy, but is left as it is, with the reason %s",
			    text_quoted(c->arena, slurm->reason)));
}

/* The reason is what keeps its subject in mind, so it stays until that has recovered. */
static bool reason_stands(struct context *c)
{
	return c->unhealthy && c->slurm->drained && !c->state->failing &&
	       reason_awaits(c->config, c->verdict, &c->reason);
}

static bool unhealthy(struct context *c)
{
	if (!c->unhealthy)
		return false;
	c->text = reason_format(c->arena, c->verdict,
				c->slurm->drained ? c->state->held : would_be_third(c));
	/* If we fail and the node is not drained, Slurm drains it as "Prolog error". */
	if (c->role == PROLOG && !c->state->failing)
		c->state->failing = c->text;
	return true;
}

static bool not_ours(struct context *c)
{
	return !c->slurm->drained || !c->reason.id;
}

static bool not_recovered(struct context *c)
{
	const char *awaited = reason_awaits(c->config, c->verdict, &c->reason);

	if (awaited) {
		c->state->good_since = 0;
		c->text = text_format(c->arena,
				      "the node stays drained, as %s has not recovered; fix it, or "
				      "resume the node",
				      awaited);
	} else if (!c->state->good_since || c->state->good_since > c->now) {
		c->state->good_since = c->now;
	}
	return awaited;
}

static bool down_or_rebooting(struct context *c)
{
	return because(
		c, c->slurm->down || c->slurm->failing || c->slurm->rebooting,
		"the node is healthy, but stays drained, as it is DOWN, FAIL or due to reboot");
}

static bool third_drain(struct context *c)
{
	return because(
		c, c->state->held,
		"the node is healthy, but was drained three times within a day; resume it by hand");
}

static bool never_undrained(struct context *c)
{
	return because(c, c->config->undrain_after == NEVER,
		       "the node is healthy, but UndrainAfter=never; resume it by hand");
}

static bool cannot_be_timed(struct context *c)
{
	return because(c, c->verdict->state_problem && c->config->undrain_after,
		       "the node is healthy, but UndrainAfter cannot be timed without StateDir; "
		       "fix that, or resume the node");
}

static bool too_soon(struct context *c)
{
	return because(c, c->now - c->state->good_since < c->config->undrain_after,
		       text_format(c->arena,
				   "the node is healthy, and returns if it stays so for %d s",
				   c->config->undrain_after));
}

static bool recovered(struct context *c)
{
	c->state->phase = UNDRAINING;
	return because(c, true, text_format(c->arena, "%s is healthy again", c->reason.subject));
}

/* The first row that applies is taken. */
#define WHEN(rule, action)                                                                         \
	{                                                                                          \
#rule, rule, action                                                                \
	}
static const struct transition {
	const char *name;
	bool (*applies)(struct context *c);
	enum drain_action action;
} transitions[] = {
	/* clang-format off */
	WHEN(nothing_to_ask,		LEAVE),
	WHEN(not_asked,			ASK_NODE),
	WHEN(resumed,			RESTART_HISTORY),
	WHEN(out_for_another_reason,	LEAVE),
	WHEN(reason_stands,		LEAVE),
	WHEN(unhealthy,			DRAIN),
	/* From here on the node is healthy. */
	WHEN(not_ours,			LEAVE),
	WHEN(not_recovered,		LEAVE),
	WHEN(down_or_rebooting,		LEAVE),
	WHEN(third_drain,		LEAVE),
	WHEN(never_undrained,		LEAVE),
	WHEN(cannot_be_timed,		LEAVE),
	WHEN(too_soon,			LEAVE),
	WHEN(recovered,			UNDRAIN),
	/* clang-format on */
};

struct drain_step drain_step(struct arena *arena, const struct drains *state,
			     const struct situation *situation)
{
	struct drain_step step = { .state = *state };
	struct context c = { .arena = arena,
			     .config = situation->config,
			     .verdict = situation->verdict,
			     .slurm = situation->slurm,
			     .role = situation->role,
			     .now = situation->now,
			     .state = &step.state,
			     .unhealthy = findings_fault(&situation->verdict->findings) };
	const struct transition *row = transitions;

	if (c.unhealthy || !c.verdict->conclusive)
		step.state.good_since = 0;
	if (c.slurm)
		observe(&c);
	while (!row->applies(&c)) {
		c.text = NULL;
		row++;
	}
	step.action = row->action;
	step.rule = row->name;
	step.text = c.text;
	return step;
}
