/* SPDX-License-Identifier: MIT */
/* What only a look at like nodes shows: node-differs and rails-crossed. */
#include <stdlib.h>

#include "cli/status/cluster.h"

struct ballot {
	struct member *member;
	size_t group;	   /* with the member's hardware, it says who its peers are */
	const char *value; /* "" abstains */
	/* What more than half of the peers agree on, and how many do; else NULL and 0. */
	const char *usual;
	size_t agreeing;
};

struct ballots {
	ARRAY_OF(struct ballot);
};

enum {
	AGREEING_ON_HARDWARE = 3,
	AGREEING_ON_CABLES = 2
};

static int compare_peers(const struct ballot *a, const struct ballot *b)
{
	if (a->group != b->group)
		return a->group < b->group ? -1 : 1;
	return strcmp(a->member->hardware, b->member->hardware);
}

static int compare_ballots(const void *left, const void *right)
{
	const struct ballot *a = left, *b = right;
	int order = compare_peers(a, b);

	return order ? order : strcmp(a->value, b->value);
}

/* In sorted values, one that more than half have is in the middle. */
static void count_among_peers(struct ballot *first, const struct ballot *end)
{
	const struct ballot *voting = first;
	size_t agreeing = 0;

	while (voting < end && !*voting->value)
		voting++;

	size_t votes = (size_t)(end - voting);
	for (size_t i = 0; i < votes; i++)
		agreeing += text_is(voting[i].value, voting[votes / 2].value);
	for (; first < end && 2 * agreeing > votes; first++) {
		first->usual = voting[votes / 2].value;
		first->agreeing = agreeing;
	}
}

static void count(struct ballots *ballots)
{
	SORT(ballots, compare_ballots);
	for (size_t first = 0, end; first < ballots->count; first = end) {
		for (end = first + 1; end < ballots->count &&
				      !compare_peers(&ballots->at[first], &ballots->at[end]);)
			end++;
		count_among_peers(ballots->at + first, ballots->at + end);
	}
}

static void warn(struct arena *arena, struct member *member, enum finding_id id,
		 const char *message)
{
	PUSH(arena, &member->findings,
	     ((struct member_finding){ finding_name(id), "node", SEVERITY_WARNING, message }));
	if (member->health < HEALTH_WARNING)
		member->health = HEALTH_WARNING;
}

static bool differs(const struct ballot *ballot)
{
	return ballot->agreeing >= AGREEING_ON_HARDWARE && !text_is(ballot->value, ballot->usual);
}

static void warn_differs(struct arena *arena, const struct ballot *ballot, const char *what)
{
	warn(arena, ballot->member, FINDING_NODE_DIFFERS,
	     text_format(arena, "%s%s, where %zu like nodes have %s", what, ballot->value,
			 ballot->agreeing, ballot->usual));
}

static void warn_if_crossed(struct arena *arena, const struct ballot *ballot)
{
	if (ballot->agreeing < AGREEING_ON_CABLES || text_is(ballot->value, ballot->usual))
		return;

	struct strings leaves = leaves_parse(arena, ballot->member->leaves);
	struct strings usual = leaves_parse(arena, ballot->usual);
	if (leaves_are_crossed(&leaves, &usual))
		warn(arena, ballot->member, FINDING_RAILS_CROSSED,
		     text_format(arena,
				 "cabled to the same switches as %zu like nodes, but in another "
				 "order; compare slurm-ib ports",
				 ballot->agreeing));
}

void peers_compare(struct arena *arena, const struct members *all)
{
	struct ballots shapes = { 0 }, firmware = { 0 }, cables = { 0 };

	FOR_EACH (each, all) {
		struct member *member = *each;
		/* A node that has lost ports has a finding already, and must outvote nobody. */
		bool whole = text_is(member->shape, member->expected_shape);

		if (member->stale || member->health == HEALTH_UNKNOWN)
			continue;
		if (member->expected_shape)
			PUSH(arena, &shapes,
			     ((struct ballot){ member, .value = member->expected_shape }));
		if (member->firmware && whole)
			PUSH(arena, &firmware,
			     ((struct ballot){ member, .value = member->firmware }));
		if (member->group)
			PUSH(arena, &cables,
			     ((struct ballot){ member, member->group,
					       .value = whole && !strchr(member->leaves, '-')
								? member->leaves
								: "" }));
	}
	count(&shapes);
	count(&firmware);
	count(&cables);
	FOR_EACH (ballot, &shapes)
		if (differs(ballot) && !ballot->member->shape_accepted)
			warn_differs(arena, ballot, "");
	FOR_EACH (ballot, &firmware)
		if (differs(ballot))
			warn_differs(arena, ballot, "firmware ");
	FOR_EACH (ballot, &cables)
		warn_if_crossed(arena, ballot);
}
