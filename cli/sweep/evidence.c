/* SPDX-License-Identifier: MIT */
/* What the meetings so far prove. A fault has two suspects, and one good meeting clears a port. */
#include <sys/param.h>

#include "cli/ping/figures.h"
#include "cli/sweep/sweep.h"

enum {
	FAILURES_FOR_PROOF = 2
};

enum result meeting_result(const struct sweep *sweep, const struct meeting *meeting)
{
	const struct measurement *got = &meeting->measured;

	if (got->outcome != ANSWERED)
		return got->outcome == DAMAGED ? RESULT_DAMAGED : RESULT_DEAD;
	if (got->gbps < sweep->min_gbps)
		return RESULT_UNDER_MINIMUM;
	return got->gbps < MIN(meeting->ends[0]->usual, meeting->ends[1]->usual) / 2 ? RESULT_SLOW
										     : RESULT_OK;
}

static bool *joined(const struct sweep *sweep, const struct meeting *meeting)
{
	size_t a = meeting->ends[0]->rail, b = meeting->ends[1]->rail;

	return &sweep->joined[MIN(a, b) * sweep->rails.count + MAX(a, b)];
}

bool meeting_has_path(const struct sweep *sweep, const struct meeting *meeting)
{
	return meeting->ends[0]->rail == meeting->ends[1]->rail || *joined(sweep, meeting);
}

static void find_the_usual(struct sweep *sweep, float rate)
{
	struct links alike = { 0 };
	struct values best = { 0 };

	FOR_EACH (host, &sweep->hosts)
		FOR_EACH (link, &host->links)
			if ((*link)->port.rate == rate)
				PUSH(sweep->arena, &alike, *link);
	FOR_EACH (link, &alike)
		if ((*link)->best > 0)
			PUSH(sweep->arena, &best, (*link)->best);

	float usual = (float)spread_of(&best).median;
	FOR_EACH (link, &alike)
		(*link)->usual = usual;
}

void sweep_grade(struct sweep *sweep)
{
	FOR_EACH (each, &sweep->meetings) {
		const struct meeting *meeting = *each;

		*joined(sweep, meeting) |= meeting->measured.outcome < SILENT;
		for (int end = 0; end < 2; end++) {
			struct link *link = meeting->ends[end];

			if (meeting->measured.outcome == ANSWERED)
				link->best = MAX(link->best, meeting->measured.gbps);
			link->usual = 0;
			link->passed = false;
		}
	}
	FOR_EACH (host, &sweep->hosts)
		FOR_EACH (link, &host->links)
			if ((*link)->best > 0 && (*link)->usual == 0)
				find_the_usual(sweep, (*link)->port.rate);
	FOR_EACH (meeting, &sweep->meetings)
		if (meeting_result(sweep, *meeting) == RESULT_OK)
			(*meeting)->ends[0]->passed = (*meeting)->ends[1]->passed = true;
}

static bool is_good(const struct link *link)
{
	return link->passed && link_can_meet(link);
}

bool links_are_far(const struct link *a, const struct link *b)
{
	const char *port = a->cable ? strrchr(a->cable, ' ') : NULL; /* "leaf3 port 17" */

	return port && b->cable && strncmp(a->cable, b->cable, (size_t)(port - a->cable)) != 0;
}

enum result link_proved_fault(const struct sweep *sweep, const struct link *link)
{
	enum result mildest = RESULT_DAMAGED;
	int failures = 0;

	FOR_EACH (meeting, &link->meetings) {
		const struct link *partner = partner_in(*meeting, link);
		enum result result = meeting_result(sweep, *meeting);

		if (!is_good(partner) || !meeting_has_path(sweep, *meeting))
			continue;
		mildest = MIN(mildest, result);
		failures += result >= RESULT_DEAD || !links_are_far(link, partner);
	}
	return link->passed || failures < FAILURES_FOR_PROOF ? RESULT_OK : mildest;
}

const struct meeting *sweep_find_gap(const struct sweep *sweep)
{
	FOR_EACH (meeting, &sweep->meetings)
		if (!meeting_has_path(sweep, *meeting) && is_good((*meeting)->ends[0]) &&
		    is_good((*meeting)->ends[1]))
			return *meeting;
	return NULL;
}
