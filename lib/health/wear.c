/* SPDX-License-Identifier: MIT */
#include "lib/health/wear.h"

enum {
	WEAR_SECONDS = 30 * DAY,
	DRAINS_MAX = 128
};

static uint64_t capped_sum(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

static void add_or_merge(struct arena *arena, struct rises *rises, struct rise rise, int64_t now)
{
	int64_t age = now - rise.until, grain = age <= HOUR ? MINUTE : age <= DAY ? HOUR : DAY;
	struct rise *alike = NULL;
	bool any = false;

	for (int i = 0; i < COUNTER_COUNT; i++)
		any |= rise.by[i] > 0;
	if (!any || age > WEAR_SECONDS)
		return;
	FOR_EACH (old, rises)
		if (!old->by[COUNTER_LINK_DOWNED] == !rise.by[COUNTER_LINK_DOWNED] &&
		    old->is_excused == rise.is_excused)
			alike = old;
	if (!alike || rise.since - alike->since >= grain) {
		PUSH(arena, rises, rise);
		return;
	}
	alike->until = rise.until;
	for (int i = 0; i < COUNTER_COUNT; i++)
		alike->by[i] = capped_sum(alike->by[i], rise.by[i]);
}

void rises_add(struct arena *arena, struct rises *rises, struct rise rise, int64_t now)
{
	rise.since = rise.since < now ? rise.since : now;
	rise.until = rise.until < rise.since ? rise.since : rise.until < now ? rise.until : now;

	struct rise flaps = { rise.since, rise.until, .is_excused = rise.is_excused };
	flaps.by[COUNTER_LINK_DOWNED] = rise.by[COUNTER_LINK_DOWNED];
	rise.by[COUNTER_LINK_DOWNED] = 0;
	add_or_merge(arena, rises, flaps, now);
	add_or_merge(arena, rises, rise, now);
}

uint64_t rises_sum(const struct rises *rises, enum counter counter, int64_t now, int64_t window)
{
	uint64_t total = 0;

	FOR_EACH (rise, rises)
		if (!rise->is_excused && rise->since >= now - window)
			total = capped_sum(total, rise->by[counter]);
	return total;
}

double rises_peak(const struct rises *rises, enum counter counter, int64_t now)
{
	double most = 0;

	FOR_EACH (rise, rises) {
		int64_t seconds =
			rise->until - rise->since > MINUTE ? rise->until - rise->since : MINUTE;
		double rate = (double)rise->by[counter] * MINUTE / (double)seconds;

		if (!rise->is_excused && rise->since >= now - HOUR && rate > most)
			most = rate;
	}
	return most;
}

/* Two checks may fall in one second, and rises may have been merged across that time. */
bool rise_flapped_after(const struct rise *rise, int64_t time)
{
	return rise->by[COUNTER_LINK_DOWNED] && (rise->since >= time || rise->until > time);
}

struct past_drains drains_kept(struct arena *arena, const struct past_drains *drains, int64_t now)
{
	struct past_drains kept = { 0 };

	FOR_EACH (drain, drains)
		if ((drain->end == DRAIN_IN_FORCE || drain->at >= now - WEAR_SECONDS) &&
		    drains->at + drains->count - drain <= DRAINS_MAX)
			PUSH(arena, &kept, *drain);
	return kept;
}

bool drains_are_in_force(const struct past_drains *drains)
{
	return drains->count && drains->at[drains->count - 1].end == DRAIN_IN_FORCE;
}

static bool is_in_force(const struct past_drains *drains, const char *id, const char *subject)
{
	FOR_EACH (drain, drains)
		if (drain->end == DRAIN_IN_FORCE && (!id || text_is(drain->id, id)) &&
		    (!drain->subject || text_is(drain->subject, subject)))
			return true;
	return false;
}

bool drains_may_name(const struct past_drains *drains, const char *subject)
{
	return is_in_force(drains, NULL, subject);
}

static bool is_for_wear(const struct past_drain *drain)
{
	return drain->id && (finding_kinds[finding_named(drain->id)].traits & WEAR);
}

/* A resume starts the count of the day's drains anew. */
static enum repeat repeat_of(const struct past_drains *drains, const struct past_drain *drain)
{
	bool is_worn = false;
	int today = 0;

	FOR_EACH (old, drains) {
		if (old->end == DRAIN_IN_FORCE)
			continue;
		today += !old->is_further && !old->shared && old->at > drain->at - DAY;
		today = old->end == DRAIN_RESUMED ? 0 : today;
		is_worn |= text_is(old->subject, drain->subject) && is_for_wear(old) &&
			   !old->shared && old->at > drain->at - (int64_t)7 * DAY;
	}
	if (is_worn && is_for_wear(drain))
		return SECOND_IN_A_WEEK;
	return today >= 2 && !drain->is_further ? THIRD_IN_A_DAY : NO_REPEAT;
}

static struct past_drain *push(struct arena *arena, struct past_drains *drains, enum finding_id id,
			       const char *subject, int64_t now)
{
	struct past_drain drain = { now, finding_name(id), subject,
				    .is_further = drains_are_in_force(drains),
				    .end = DRAIN_IN_FORCE };

	drain.repeat = repeat_of(drains, &drain);
	PUSH(arena, drains, drain);
	return &drains->at[drains->count - 1];
}

struct past_drain *drains_add(struct arena *arena, struct past_drains *drains, enum finding_id id,
			      const char *subject, int64_t now)
{
	struct past_drain *last =
		drains_are_in_force(drains) ? &drains->at[drains->count - 1] : NULL;

	if (last && !last->subject) {
		last->id = finding_name(id);
		last->subject = subject;
	}
	if (last && text_is(last->id, finding_name(id)) && text_is(last->subject, subject))
		return last;
	return push(arena, drains, id, subject, now);
}

void drains_add_for(struct arena *arena, struct past_drains *drains,
		    const struct findings *findings, const struct finding *fault, int64_t now)
{
	FOR_EACH (finding, findings)
		if (finding != fault && finding->severity == SEVERITY_CRITICAL &&
		    (finding_kinds[finding->id].traits & WEAR) &&
		    !is_in_force(drains, finding_name(finding->id), finding->subject))
			push(arena, drains, finding->id, finding->subject, now);
	drains_add(arena, drains, fault->id, fault->subject, now);
}

void drains_share(struct arena *arena, struct past_drains *drains, enum finding_id id,
		  const char *subject, int64_t since)
{
	bool found = false;

	FOR_EACH (drain, drains) {
		if (drain->end != DRAIN_IN_FORCE || !text_is(drain->subject, subject))
			continue;
		drain->shared |= drain->at >= since;
		found |= drain->shared;
	}
	if (!found)
		push(arena, drains, id, subject, since)->shared = true;
}

void drains_end(struct past_drains *drains, enum drain_end end)
{
	FOR_EACH (drain, drains)
		if (drain->end == DRAIN_IN_FORCE)
			drain->end = end;
}

enum repeat drains_repeat(const struct past_drains *drains)
{
	FOR_EACH (drain, drains)
		if (drain->end == DRAIN_IN_FORCE && !drain->shared && drain->repeat)
			return drain->repeat;
	return NO_REPEAT;
}

int drains_count_outages(const struct past_drains *drains)
{
	int most = 0;

	FOR_EACH (drain, drains) {
		int count = 1;

		if (drain->end != DRAIN_IN_FORCE || !drain->shared)
			continue;
		FOR_EACH (old, drains)
			count += old->end != DRAIN_IN_FORCE && old->shared &&
				 old->at > drain->at - DAY && text_is(old->subject, drain->subject);
		most = count > most ? count : most;
	}
	return most;
}
