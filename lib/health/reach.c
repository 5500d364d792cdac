/* SPDX-License-Identifier: MIT */
#include "lib/health/reach.h"

#include "lib/model/pool.h"

enum {
	SETTLE_SECONDS = 2 * MINUTE, /* routes and neighbours are learned after a link is up */
	PARTNERS_KEPT = 4
};

struct ports reach_ports(struct arena *arena, const struct config *config,
			 const struct verdict *verdict)
{
	const struct node *node = verdict->reading->node;
	struct pool pool = pool_of(arena, config, node);
	struct ports ports = { 0 };

	FOR_EACH (port, &node->ports) {
		const struct known_port *known = baseline_of(&verdict->history.baseline, port);

		if (known && port_is_usable(port) &&
		    (known->role == ROLE_COMPUTE || ports_have(&pool.ports, port)))
			PUSH(arena, &ports, port);
	}
	return ports;
}

bool reach_can_test(struct arena *arena, const struct config *config, const struct verdict *verdict)
{
	/* A card that is known to be broken may hang, and its node is drained anyway. */
	FOR_EACH (finding, &verdict->findings)
		if (finding->severity == SEVERITY_CRITICAL && finding->id != FINDING_NO_TRAFFIC)
			return false;
	if (!config->selftest || !verdict->reading->was_read)
		return false;

	struct ports ports = reach_ports(arena, config, verdict);
	FOR_EACH (port, &ports)
		if (selftest_has_partner(&ports, *port))
			return true;
	return false;
}

bool reach_is_due(const struct config *config, const struct verdict *verdict)
{
	const struct history *history = &verdict->history;
	/* Nodes that boot together drift apart. */
	int64_t interval = 50 * MINUTE + text_hash(config->node_name) % (20 * MINUTE);

	FOR_EACH (known, &history->baseline.ports)
		if (known->reach > REACH_NEVER || known->needs_retest ||
		    (known->role != ROLE_OTHER && known->active_since &&
		     known->active_since != known->tested_since))
			return true;
	return history->now - history->tested_at >= interval;
}

/* One test, with what is known of the node. */
struct test {
	struct arena *arena;
	const struct trials *trials;
	struct ports ports;
	const struct verdict *verdict;
};

static const struct known_port *known_named(const struct test *test, const char *name)
{
	const struct port *port = node_port(test->verdict->reading->node, name);

	return port ? baseline_of(&test->verdict->history.baseline, port) : NULL;
}

static bool is_settled(const struct test *test, const struct known_port *known)
{
	return known->active_since &&
	       test->verdict->history.now - known->active_since >= SETTLE_SECONDS;
}

static bool has_reached(const struct test *test, const struct known_port *known,
			const struct known_port *other)
{
	struct strings partners = text_list(test->arena, known->partners ? known->partners : "");

	return strings_have(&partners, known_id(test->arena, other));
}

/* With three cards or more, a failure of every pair points at the fabric, and not at one port. */
static bool stands_out(const struct test *test, const struct port *port)
{
	const struct port *partner = NULL;
	bool has_third_card = false;

	FOR_EACH (other, &test->ports) {
		if (!selftest_can_pair(port, *other))
			continue;
		if (selftest_has_passed(test->trials, (*other)->name))
			return true;
		has_third_card |= partner && !port_shares_card(partner, *other);
		partner = partner ? partner : *other;
	}
	return !has_third_card;
}

/* What a port's failed trials come to. */
struct failure {
	bool was_lost_at_first, is_lost, is_damaged;
	bool is_proved; /* on a path that has worked, with nothing else to explain it */
};

static void weigh_trial(const struct test *test, const struct known_port *known,
			const struct trial *trial, struct failure *failure)
{
	const char *name = known->now->name, *partner = trial_partner(trial, name);
	const struct known_port *other = partner ? known_named(test, partner) : NULL;

	if (!other || other == known)
		return;

	bool is_first = text_is(trial->from, name), works = selftest_has_passed(test->trials, name);
	bool other_works = selftest_has_passed(test->trials, partner);
	enum answer busy = is_first ? trial->from_was_busy : trial->to_was_busy;
	enum answer other_busy = other_works ? NO
				 : is_first  ? trial->to_was_busy
					     : trial->from_was_busy;
	/* A job that fills a link may crowd the test out, but cannot damage its data. */
	bool is_lost = trial->outcome == TRIAL_LOST && trial->round == ROUND_REACH_AGAIN &&
		       failure->was_lost_at_first && !works && busy != YES && other_busy != YES;
	bool is_damaged = trial->outcome == TRIAL_DAMAGED && (other_works || !works);

	failure->was_lost_at_first |= trial->outcome == TRIAL_LOST && trial->round == ROUND_REACH;
	failure->is_lost |= is_lost;
	failure->is_damaged |= is_damaged;
	failure->is_proved |= (is_damaged || (is_lost && busy == NO && other_busy == NO)) &&
			      has_reached(test, known, other) && is_settled(test, known) &&
			      is_settled(test, other);
}

static void note_partners(const struct test *test, struct known_port *known)
{
	FOR_EACH (trial, test->trials) {
		const char *partner = trial_partner(trial, known->now->name);
		const struct known_port *other = partner ? known_named(test, partner) : NULL;

		if (trial->outcome != TRIAL_PASSED || !other || other == known ||
		    has_reached(test, known, other))
			continue;

		struct strings partners = text_list(
			test->arena, text_format(test->arena, "%s,%s", known_id(test->arena, other),
						 known->partners ? known->partners : ""));
		partners.count = partners.count < PARTNERS_KEPT ? partners.count : PARTNERS_KEPT;
		known->partners = text_join(test->arena, &partners, ",");
	}
}

static enum reach reach_after(const struct test *test, const struct known_port *known,
			      const struct failure *failure)
{
	bool has_worked = known->partners || failure->is_damaged;

	FOR_EACH (port, &test->ports)
		has_worked |= pool_same_fabric(*port, known->now) &&
			      selftest_has_passed(test->trials, (*port)->name);
	if (!has_worked)
		return REACH_NEVER;
	if (!stands_out(test, known->now))
		return REACH_DOUBTFUL;
	return failure->is_proved ? REACH_DEAD : REACH_SUSPECT;
}

static void apply_to_port(const struct test *test, struct known_port *known)
{
	struct failure failure = { 0 };

	FOR_EACH (trial, test->trials)
		weigh_trial(test, known, trial, &failure);
	if (failure.is_lost || failure.is_damaged) {
		if (known->reach != REACH_DEAD)
			known->reach = reach_after(test, known, &failure);
		known->damages_data = failure.is_damaged;
	} else if (selftest_has_passed(test->trials, known->now->name)) {
		known->reach = REACH_PASSED;
		known->damages_data = false;
		note_partners(test, known);
	} else {
		known->needs_retest = failure.was_lost_at_first && known->partners;
	}
}

/* No test could ever clear a port whose partners ib.conf now excludes, or that were replaced. */
static bool has_lost_its_partners(const struct test *test, const struct known_port *known)
{
	FOR_EACH (other, &test->verdict->history.baseline.ports)
		if (!other->is_excluded && has_reached(test, known, other))
			return false;
	return known->partners;
}

void reach_apply(struct arena *arena, const struct config *config, struct verdict *verdict)
{
	struct test test = { arena, verdict->reading->trials, .verdict = verdict };
	struct history *history = &verdict->history;

	if (!verdict->reading->was_read)
		return;
	FOR_EACH (known, &history->baseline.ports) {
		if (config->selftest &&
		    (known->reach <= REACH_PASSED || !has_lost_its_partners(&test, known)))
			continue;
		known->reach = REACH_UNTESTED;
		known->partners = NULL;
		known->damages_data = known->needs_retest = false;
	}
	if (!config->selftest || !test.trials)
		return;
	test.ports = reach_ports(arena, config, verdict);
	history->tested_at = history->now;
	FOR_EACH (known, &history->baseline.ports) {
		known->tested_since = known->active_since;
		known->needs_retest = false;
		if (ports_have(&test.ports, known->now))
			apply_to_port(&test, known);
	}
}
