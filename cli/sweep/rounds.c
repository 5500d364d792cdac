/* SPDX-License-Identifier: MIT */
/*
 * Who meets whom. On each rail, a port first meets its neighbour, so that a tapered fabric does not
 * slow it, and then a port far away. The other rounds are for the ports that have not passed.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/ping/pairing.h"
#include "cli/sweep/sweep.h"

/* Among so few, a slow port could be in every pair, unless all meet all. */
enum {
	FEW_PORTS = 3
};

static void note_port(struct sweep *sweep, struct host *host, const struct answer_line *answer)
{
	struct pool_ports told = ports_unpack(sweep->arena, answer->port);
	struct link *link = arena_alloc(sweep->arena, 1, sizeof(*link));

	if (!told.count)
		return;
	*link = (struct link){ .host = host,
			       .port = *told.at,
			       .index = (int)host->links.count,
			       .cable = answer->cable,
			       .problem = answer->problem };
	PUSH(sweep->arena, &host->links, link);
}

static void note_result(struct link *link, const struct answer_line *answer)
{
	struct measurement *got = &link->meetings.at[link->meetings.count - 1]->measured;
	bool is_first = got->latency_us == 0;

	got->outcome = MAX(got->outcome, answer->outcome);
	got->gbps = is_first ? (float)answer->gbps : MIN(got->gbps, (float)answer->gbps);
	got->latency_us = MAX(got->latency_us, (float)answer->latency_us);
	memcpy(link->rises, answer->rises, sizeof(link->rises));
	link->went_down |= answer->is_down;
}

void sweep_note(struct sweep *sweep, struct host *host, const struct answer_line *answer)
{
	if (answer->kind == ANSWER_PORT && !sweep->rows)
		note_port(sweep, host, answer);
	else if (answer->kind == ANSWER_MET && host->playing && answer->round == sweep->rounds)
		note_result(host->playing, answer);
}

static int by_switch(const void *left, const void *right)
{
	const struct link *a = *(struct link *const *)left, *b = *(struct link *const *)right;
	int order = text_compare_naturally(a->cable ? a->cable : "", b->cable ? b->cable : "");

	return order ? order : (int)(a->host - b->host);
}

void sweep_lay_rails(struct sweep *sweep)
{
	struct arena *arena = sweep->arena;
	struct pool_ports *pools = arena_alloc(arena, sweep->hosts.count, sizeof(*pools));

	for (size_t i = 0; i < sweep->hosts.count; i++)
		FOR_EACH (link, &sweep->hosts.at[i].links)
			PUSH(arena, &pools[i], (*link)->port);
	sweep->rails = ports_rails(arena, pools, (int)sweep->hosts.count);

	size_t rails = sweep->rails.count;
	sweep->rows = arena_alloc(arena, rails, sizeof(*sweep->rows));
	sweep->rounds_of = arena_alloc(arena, rails, sizeof(int));
	sweep->joined = arena_alloc(arena, rails * rails, sizeof(bool));
	FOR_EACH (host, &sweep->hosts) {
		const struct pool_ports *pool = &pools[host - sweep->hosts.at];
		const struct pool_port **placed = ports_on_rails(arena, pool, &sweep->rails);

		host->on_rail = arena_alloc(arena, rails, sizeof(void *));
		for (size_t rail = 0; rail < rails; rail++) {
			if (!placed[rail])
				continue;
			host->on_rail[rail] = host->links.at[placed[rail] - pool->at];
			host->on_rail[rail]->rail = rail;
			if (link_can_meet(host->on_rail[rail]))
				PUSH(arena, &sweep->rows[rail], host->on_rail[rail]);
		}
	}
	for (size_t rail = 0; rail < rails; rail++)
		SORT(&sweep->rows[rail], by_switch);
}

static bool is_free(const struct link *link)
{
	return link && link_can_meet(link) && !link->host->playing;
}

static void arrange(struct sweep *sweep, struct link *a, struct link *b)
{
	if (!is_free(a) || !is_free(b))
		return;

	struct meeting *meeting = arena_alloc(sweep->arena, 1, sizeof(*meeting));
	*meeting = (struct meeting){ .ends = { a, b }, .round = sweep->rounds + 1 };
	PUSH(sweep->arena, &sweep->meetings, meeting);
	for (int end = 0; end < 2; end++) {
		PUSH(sweep->arena, &meeting->ends[end]->meetings, meeting);
		meeting->ends[end]->host->playing = meeting->ends[end];
	}
}

/* Returns false once the rail has had the rounds that every port plays. */
static bool plan_opening(struct sweep *sweep, size_t rail)
{
	const struct links *row = &sweep->rows[rail];
	int size = (int)row->count, round = sweep->rounds_of[rail];
	struct pairing pairing = { .size = size };

	if (size < 2 || round >= (size <= FEW_PORTS ? pairing_all_rounds(&pairing) : 2))
		return false;
	for (int place = 0; place < size; place++) {
		int peer = size <= FEW_PORTS ? pairing_all_peer(&pairing, round, place)
			   : round	     ? (place + size / 2) % size
					     : pairing_near_peer(&pairing, place);

		if (peer > place)
			arrange(sweep, row->at[place], row->at[peer]);
	}
	return true;
}

/* From the best to the worst. */
enum partner_kind {
	GOOD_AND_NEW,
	GOOD,
	GOOD_ON_OTHER_RAIL,
	DOUBTFUL_AND_NEW,
	GOOD_BUT_FAR,
	DOUBTFUL,
	TOO_FAR,
	UNFIT,
};

static bool share_plane(const struct sweep *sweep, size_t a, size_t b)
{
	return sweep->rails.at[a].plane == sweep->rails.at[b].plane;
}

static enum partner_kind kind_of(const struct sweep *sweep, const struct link *link,
				 const struct link *other)
{
	bool is_last = sweep->rounds_of[link->rail] == ROUNDS_A_RAIL - 1;
	bool have_met = false, was_cut_off = false;

	if (other->host == link->host || !is_free(other) ||
	    (other->rail != link->rail && !other->passed))
		return UNFIT;
	FOR_EACH (meeting, &link->meetings) {
		have_met |= partner_in(*meeting, link) == other;
		was_cut_off |= !meeting_has_path(sweep, *meeting);
	}
	if (other->rail != link->rail && was_cut_off)
		return UNFIT;
	/* Another switch's port can clear a slow port, but not prove it slow. */
	if (link->best > 0 && links_are_far(link, other))
		return other->passed && !is_last ? GOOD_BUT_FAR : TOO_FAR;
	if (other->rail != link->rail)
		return GOOD_ON_OTHER_RAIL;
	if (other->passed)
		return have_met ? GOOD : GOOD_AND_NEW;
	return have_met ? DOUBTFUL : DOUBTFUL_AND_NEW;
}

/* Of the best kind, the one nearest to this place in its row; or NULL. */
static struct link *partner_for(const struct sweep *sweep, const struct link *link, int place)
{
	enum partner_kind best_kind = UNFIT;
	struct link *best = NULL;
	int nearest = 0;

	for (size_t i = 0; i < sweep->rails.count && best_kind > GOOD_ON_OTHER_RAIL; i++) {
		size_t rail = (link->rail + i) % sweep->rails.count;

		if (!share_plane(sweep, rail, link->rail))
			continue;
		FOR_EACH (other, &sweep->rows[rail]) {
			enum partner_kind kind = kind_of(sweep, link, *other);
			int distance = abs((int)(other - sweep->rows[rail].at) - place);

			if (kind < best_kind || (kind == best_kind && distance < nearest)) {
				best = *other;
				best_kind = kind;
				nearest = distance;
			}
		}
	}
	return best;
}

/* A slow port gets every chance, as figures vary. Each try of a dead one costs a timeout. */
static void plan_retries(struct sweep *sweep, size_t rail)
{
	const struct links *row = &sweep->rows[rail];

	for (size_t tries = 0; tries < ROUNDS_A_RAIL; tries++)
		FOR_EACH (each, row) {
			struct link *link = *each;

			if (link->meetings.count == tries && !link->passed && is_free(link) &&
			    link_proved_fault(sweep, link) < RESULT_DEAD)
				arrange(sweep, link,
					partner_for(sweep, link, (int)(each - row->at)));
		}
}

static struct link *free_good_port(const struct links *row, const struct link *partner)
{
	FOR_EACH (link, row)
		if ((*link)->passed && is_free(*link) &&
		    (!partner || (*link)->host != partner->host))
			return *link;
	return NULL;
}

/* One pair shows whether the rail is joined to the one before it. One gap is enough to know. */
static void plan_crossing(struct sweep *sweep, size_t rail)
{
	if (!rail || !share_plane(sweep, rail - 1, rail) ||
	    sweep->joined[(rail - 1) * sweep->rails.count + rail] || sweep_find_gap(sweep))
		return;

	struct link *link = free_good_port(&sweep->rows[rail], NULL);
	arrange(sweep, link, free_good_port(&sweep->rows[rail - 1], link));
}

/* Every rail opens before any port is tried again, since another rail may have to lend a partner.
 */
struct meetings sweep_next_round(struct sweep *sweep)
{
	size_t before = sweep->meetings.count, rails = sweep->rails.count;

	FOR_EACH (host, &sweep->hosts)
		host->playing = NULL;
	for (size_t turn = 0; turn < 2 * rails; turn++) {
		size_t rail = turn % rails;

		if (turn == rails)
			sweep_grade(sweep);
		while (turn < rails && sweep->meetings.count == before && plan_opening(sweep, rail))
			sweep->rounds_of[rail]++;
		if (turn >= rails && sweep->rounds_of[rail] < ROUNDS_A_RAIL) {
			plan_retries(sweep, rail);
			plan_crossing(sweep, rail);
			sweep->rounds_of[rail] += sweep->meetings.count > before;
		}
		if (sweep->meetings.count > before) {
			sweep->rounds++;
			return (struct meetings){ .at = sweep->meetings.at + before,
						  .count = sweep->meetings.count - before };
		}
	}
	return (struct meetings){ 0 };
}
