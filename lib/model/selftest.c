/* SPDX-License-Identifier: MIT */
#include "lib/model/selftest.h"

#include <stdlib.h>

#include "lib/model/pool.h"

bool selftest_can_pair(const struct port *a, const struct port *b)
{
	/* The halves of a Socket Direct card lie in two slots, and share one chip and cable. */
	bool share_chip = a->chip_guid && a->chip_guid == b->chip_guid;

	return a != b && !port_shares_card(a, b) && !share_chip && pool_same_fabric(a, b);
}

bool selftest_has_partner(const struct ports *ports, const struct port *port)
{
	FOR_EACH (other, ports)
		if (selftest_can_pair(port, *other))
			return true;
	return false;
}

const char *trial_partner(const struct trial *trial, const char *port)
{
	return text_is(trial->from, port) ? trial->to
	       : text_is(trial->to, port) ? trial->from
					  : NULL;
}

bool selftest_has_passed(const struct trials *trials, const char *port)
{
	FOR_EACH (trial, trials)
		if (trial->outcome == TRIAL_PASSED && trial->round < ROUND_MEASURE &&
		    trial_partner(trial, port) && !text_is(trial->from, trial->to))
			return true;
	return false;
}

static size_t count_trials(const struct trials *trials, const char *port, const char *partner)
{
	size_t count = 0;

	FOR_EACH (trial, trials)
		count += trial_partner(trial, port) &&
			 (!partner || text_is(trial_partner(trial, port), partner));
	return count;
}

/* A ring, in which each port meets two others. So one bad port is the only one to fail with both.
 */
static void plan_reach(struct arena *arena, const struct ports *ports, bool loops_back,
		       struct trials *plan)
{
	for (size_t i = 0; i < ports->count; i++) {
		const struct port *port = ports->at[i], *next = port;

		for (size_t offset = ports->count - 1; offset; offset--)
			if (selftest_can_pair(port, ports->at[(i + offset) % ports->count]))
				next = ports->at[(i + offset) % ports->count];
		if ((next != port || loops_back) && !count_trials(plan, port->name, next->name))
			PUSH(arena, plan, ((struct trial){ port->name, .to = next->name }));
	}
}

/* A port that has reached nobody tries every partner and path, the nearest in the ring first. */
static void plan_reach_again(struct arena *arena, const struct ports *ports,
			     const struct trials *earlier, struct trials *plan)
{
	for (size_t offset = 1; offset < ports->count; offset++) {
		for (size_t i = 0; i < ports->count; i++) {
			const struct port *a = ports->at[i],
					  *b = ports->at[(i + offset) % ports->count];
			int paths = a->link_layer == LINK_ETHERNET ? ROCE_PATHS : 1;

			if (!selftest_can_pair(a, b) || count_trials(plan, a->name, b->name) ||
			    (selftest_has_passed(earlier, a->name) &&
			     selftest_has_passed(earlier, b->name)))
				continue;
			for (int path = 0; path < paths; path++)
				PUSH(arena, plan,
				     ((struct trial){ a->name, b->name, .path = path }));
		}
	}
}

/* Each way between ports that reach each other, until every port has two partners. */
static void plan_measure(struct arena *arena, const struct trials *earlier, struct trials *plan)
{
	const size_t enough = 4;

	FOR_EACH (trial, earlier) {
		if (trial->outcome != TRIAL_PASSED || count_trials(plan, trial->from, trial->to) ||
		    (count_trials(plan, trial->from, NULL) >= enough &&
		     count_trials(plan, trial->to, NULL) >= enough))
			continue;
		PUSH(arena, plan, ((struct trial){ trial->from, trial->to, .path = trial->path }));
		if (!text_is(trial->from, trial->to))
			PUSH(arena, plan,
			     ((struct trial){ trial->to, trial->from, .path = trial->path }));
	}
}

/* A slow port repeats its best flow, and tries a good partner in case both of its own were slow. */
static void plan_measure_again(struct arena *arena, const struct ports *ports,
			       const struct trials *earlier, struct trials *plan)
{
	FOR_EACH (port, ports) {
		struct port_speed speed = selftest_speed(arena, ports, earlier, *port);
		const struct trial *flow = speed.slower;
		const char *name = (*port)->name;

		if (!port_speed_is_low(&speed))
			continue;
		PUSH(arena, plan, ((struct trial){ flow->from, flow->to, .path = flow->path }));
		FOR_EACH (other, ports) {
			struct port_speed theirs = selftest_speed(arena, ports, earlier, *other);

			if (!selftest_can_pair(*port, *other) || !theirs.slower ||
			    port_speed_is_low(&theirs) ||
			    count_trials(earlier, name, (*other)->name))
				continue;
			PUSH(arena, plan,
			     ((struct trial){ name, (*other)->name, .path = flow->path }));
			PUSH(arena, plan,
			     ((struct trial){ (*other)->name, name, .path = flow->path }));
			break;
		}
	}
}

struct trials selftest_plan(struct arena *arena, const struct ports *ports,
			    const struct trials *earlier, enum selftest_round round,
			    bool loops_back)
{
	struct trials plan = { 0 };

	if (round == ROUND_REACH)
		plan_reach(arena, ports, loops_back, &plan);
	else if (round == ROUND_REACH_AGAIN)
		plan_reach_again(arena, ports, earlier, &plan);
	else if (round == ROUND_MEASURE)
		plan_measure(arena, earlier, &plan);
	else
		plan_measure_again(arena, ports, earlier, &plan);
	if (round < ROUND_MEASURE && plan.count > ROUND_TRIALS_MAX)
		plan.count = ROUND_TRIALS_MAX;
	FOR_EACH (trial, &plan)
		trial->round = (int)round;
	return plan;
}

static struct port_speed best_flows(const struct trials *trials, const char *port)
{
	struct port_speed speed = { 0 };

	FOR_EACH (flow, trials) {
		if (flow->round < ROUND_MEASURE || flow->outcome != TRIAL_PASSED)
			continue;
		if (text_is(flow->from, port) && (!speed.sent || flow->gbps > speed.sent->gbps))
			speed.sent = flow;
		if (text_is(flow->to, port) &&
		    (!speed.received || flow->gbps > speed.received->gbps))
			speed.received = flow;
	}
	if (speed.sent && speed.received)
		speed.slower =
			speed.sent->gbps < speed.received->gbps ? speed.sent : speed.received;
	return speed;
}

static int by_bandwidth(const void *left, const void *right)
{
	const struct trial *a = left, *b = right;

	return COMPARE(a->gbps, b->gbps);
}

/* Both directions count, so that between two ports a slow one shows against the other. */
struct port_speed selftest_speed(struct arena *arena, const struct ports *ports,
				 const struct trials *trials, const struct port *port)
{
	struct port_speed speed = best_flows(trials, port->name);
	struct trials alike = { 0 };
	double rate = port->rate;

	FOR_EACH (other, ports) {
		struct port_speed theirs = best_flows(trials, (*other)->name);

		if (!theirs.slower || (*other)->rate != rate ||
		    text_is(theirs.slower->from, theirs.slower->to))
			continue;
		PUSH(arena, &alike, *theirs.sent);
		PUSH(arena, &alike, *theirs.received);
	}
	SORT(&alike, by_bandwidth);
	speed.usual = alike.count ? alike.at[alike.count / 2].gbps : 0;
	return speed;
}

bool port_speed_is_low(const struct port_speed *speed)
{
	return speed->slower && !text_is(speed->slower->from, speed->slower->to) &&
	       (speed->slower->gbps < speed->usual / 2 || speed->slower->gbps <= 0);
}
