/* SPDX-License-Identifier: MIT */
/*
 * GPUs are grouped by their nearest ports, in any state. A group is short if it has fewer good
 * ports than is usual.
 */
#include "lib/health/rails.h"

#include "lib/model/nearness.h"
#include "lib/model/pool.h"

enum {
	SURE_GROUPS = 4,
	SURE_RAILS = 8,
	OTHER_SOCKET_DISTANCE = 20
};

struct group {
	struct ports good, bad;
	const struct port *first;
	size_t gpus;
};

struct groups {
	ARRAY_OF(struct group);
};

bool rails_miss_driver(const struct config *config, const struct node *node,
		       const struct pci *function)
{
	return node->facts.link_layer == LINK_INFINIBAND &&
	       !absent_port_matches("", function->address, &config->exclude_devices) &&
	       (!config->devices.count ||
		absent_port_matches("", function->address, &config->devices));
}

/* The commonest, and the higher on a tie. One faster plane does not make the rest slow. */
static double commonest_rate(const struct ports *pool)
{
	double rate = 0;
	size_t most = 0;

	FOR_EACH (port, pool) {
		size_t alike = 0;

		FOR_EACH (other, pool)
			alike += (*other)->rate == (*port)->rate;
		if (alike > most || (alike == most && (*port)->rate > rate)) {
			most = alike;
			rate = (*port)->rate;
		}
	}
	return rate;
}

static void add_card(struct arena *arena, const struct pci *function, enum port_state state,
		     struct ports *ports)
{
	struct port *port = arena_alloc(arena, 1, sizeof(*port));

	port->pci = *function;
	port->state = state;
	PUSH(arena, ports, port);
}

/* A card with no driver counts as a port that is down, and a guest's as one that is not known. */
static struct ports possible_rails(struct arena *arena, const struct config *config,
				   const struct node *node)
{
	struct ports ports = { 0 };

	FOR_EACH (port, &node->ports)
		if (port_is_link(node, port))
			PUSH(arena, &ports, port);
	FOR_EACH (function, &node->driverless)
		if (rails_miss_driver(config, node, function))
			add_card(arena, function, PORT_DOWN, &ports);
	FOR_EACH (function, &node->passed_through)
		add_card(arena, function, PORT_UNKNOWN, &ports);
	return ports;
}

/* If ib.conf excludes a GPU's rail, the next nearest port does not become its rail. */
static bool has_rail_left_out(const struct node *node, const struct gpu *gpu,
			      const struct ports *nearest)
{
	int distance = nearness_to_gpu(node, gpu, nearest->at[0]);
	bool any_active = false;

	FOR_EACH (port, nearest)
		any_active |= port_is_active(*port);
	FOR_EACH (port, &node->ports) {
		int further = nearness_to_gpu(node, gpu, port) - distance;
		bool by_name = port_is_excluded_by_name(port);

		if (port->is_adapter && !port_is_candidate(port) &&
		    (further < 0 || (further == 0 && by_name && any_active)))
			return true;
	}
	return false;
}

static void add_to_group(struct arena *arena, const struct ports *nearest, double rate,
			 struct groups *groups)
{
	struct group group = { .first = nearest->at[0], .gpus = 1 };

	FOR_EACH (known, groups) {
		if (known->first == group.first) {
			known->gpus++;
			return;
		}
	}
	FOR_EACH (each, nearest) {
		const struct port *port = *each;
		bool is_bad = port_is_active(port) ? port->rate > 0 && port->rate < rate
						   : port->state != PORT_UNKNOWN;

		PUSH(arena, is_bad ? &group.bad : &group.good, port);
	}
	PUSH(arena, groups, group);
}

/* What most groups have. But where one has a good card for each of its GPUs, all should. */
static size_t usual_count(const struct groups *groups)
{
	size_t usual = 0, most = 0, least = 1;

	FOR_EACH (group, groups) {
		size_t alike = 0, cards = 0;

		FOR_EACH (other, groups)
			alike += other->good.count == group->good.count;
		if (alike > most || (alike == most && group->good.count > usual)) {
			most = alike;
			usual = group->good.count;
		}
		FOR_EACH (port, &group->good)
			cards += port == group->good.at || !port_shares_card(port[-1], *port);
		if (cards >= group->gpus && group->gpus > least)
			least = group->gpus;
	}
	return usual > least ? usual : least;
}

static size_t ports_of_card(const struct node *node, const struct port *port)
{
	size_t count = 0;

	FOR_EACH (other, &node->ports)
		count += port_is_link(node, other) && port_shares_card(port, other);
	return count;
}

/* A rail may share its switch with a storage card. The rail's card is like those of the others. */
static int likeness(const struct node *node, const struct port *port, const struct port *rail)
{
	int score = !port_is_active(port);

	if (!*port->name)
		return 8;
	if (rail)
		score += 4 * text_is(port->model, rail->model) +
			 2 * (ports_of_card(node, port) == ports_of_card(node, rail));
	return score;
}

static void add_likeliest(struct arena *arena, const struct node *node, const struct ports *bad,
			  const struct port *rail, struct ports *chosen)
{
	const struct port *best = NULL;

	FOR_EACH (port, bad)
		if (!ports_have(chosen, *port) &&
		    (!best || likeness(node, *port, rail) > likeness(node, best, rail)))
			best = *port;
	if (best)
		PUSH(arena, chosen, best);
}

static bool socket_keeps_a_rail(const struct node *node, const struct ports *good,
				const struct port *port)
{
	FOR_EACH (rail, good)
		if (node_distance(node, node_numa_index(node, port->pci.numa),
				  node_numa_index(node, (*rail)->pci.numa)) < OTHER_SOCKET_DISTANCE)
			return true;
	return false;
}

static void conclude(const struct node *node, size_t groups, const struct ports *good,
		     struct rails *rails)
{
	bool is_sure = groups >= SURE_GROUPS || rails->count >= SURE_RAILS;
	size_t twice_short = 2 * rails->short_ports.count;
	/* Sites cable every second rail on purpose. */
	bool is_halved = twice_short == rails->count;

	FOR_EACH (port, &rails->short_ports)
		is_halved &= !is_sure || socket_keeps_a_rail(node, good, *port);
	if (!twice_short || is_halved)
		rails->short_ports.count = 0;
	else if (!is_sure)
		rails->verdict = RAILS_UNSURE;
	else
		rails->verdict = twice_short > rails->count ? RAILS_UNCABLED : RAILS_SHORT;
}

struct rails rails_compare(struct arena *arena, const struct config *config,
			   const struct node *node)
{
	struct ports ports = possible_rails(arena, config, node), good = { 0 };
	struct rails rails = { .verdict = ports.count ? RAILS_AS_INTENDED : RAILS_UNSURE };
	struct groups groups = { 0 };

	if (node->gpus.count < RAIL_GPUS_MIN || !ports.count)
		return rails;

	struct pool pool = pool_of(arena, config, node);
	rails.rate = commonest_rate(&pool.ports);
	FOR_EACH (gpu, &node->gpus) {
		struct ports nearest = nearest_to_gpu(arena, node, gpu, &ports);

		if (!has_rail_left_out(node, gpu, &nearest))
			add_to_group(arena, &nearest, rails.rate, &groups);
	}
	FOR_EACH (group, &groups)
		FOR_EACH (port, &group->good)
			if (port_is_active(*port))
				PUSH(arena, &good, *port);

	size_t usual = usual_count(&groups);
	rails.count = usual * groups.count;
	rails.like = good.count ? good.at[0] : NULL;
	FOR_EACH (group, &groups)
		for (size_t have = group->good.count; have < usual; have++)
			add_likeliest(arena, node, &group->bad, rails.like, &rails.short_ports);
	FOR_EACH (port, &good)
		if (!pool_same_fabric(*port, good.at[0]))
			rails.like = NULL;
	conclude(node, groups.count, &good, &rails);
	return rails;
}
