/* SPDX-License-Identifier: MIT */
#include "lib/model/pool.h"

#include <stdlib.h>

struct fabric {
	uint64_t prefix, sm_lid;
	double total, fastest;
	double rail_rate;
	bool joined;
};

struct fabrics {
	ARRAY_OF(struct fabric);
};

bool pool_same_fabric(const struct port *a, const struct port *b)
{
	return a->subnet_prefix == b->subnet_prefix && a->sm_lid == b->sm_lid;
}

static struct fabric *fabric_of(const struct fabrics *fabrics, const struct port *port)
{
	FOR_EACH (fabric, fabrics)
		if (fabric->prefix == port->subnet_prefix && fabric->sm_lid == port->sm_lid)
			return fabric;
	return NULL;
}

static int compare_fabrics(const void *left, const void *right)
{
	const struct fabric *a = left, *b = right;

	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	if (a->prefix != b->prefix)
		return a->prefix < b->prefix ? -1 : 1;
	return a->sm_lid < b->sm_lid ? -1 : 1;
}

/* Virtual functions add no bandwidth to their link. */
static bool is_counted_already(const struct node *node, const struct port *port)
{
	for (const struct port *earlier = node->ports.at; earlier < port; earlier++)
		if (port_shares_link(earlier, port) && port_is_usable(earlier))
			return true;
	return false;
}

/* The main one comes first. */
static struct fabrics find_fabrics(struct arena *arena, const struct node *node)
{
	struct fabrics fabrics = { 0 };

	FOR_EACH (port, &node->ports) {
		if (!port_is_usable(port))
			continue;

		struct fabric *fabric = fabric_of(&fabrics, port);
		if (!fabric) {
			PUSH(arena, &fabrics,
			     ((struct fabric){ .prefix = port->subnet_prefix,
					       .sm_lid = port->sm_lid }));
			fabric = &fabrics.at[fabrics.count - 1];
		}
		fabric->total += is_counted_already(node, port) ? 0 : port->rate;
		fabric->fastest = port->rate > fabric->fastest ? port->rate : fabric->fastest;
	}
	SORT(&fabrics, compare_fabrics);
	return fabrics;
}

static bool is_plane(const struct fabrics *fabrics, const struct fabric *fabric)
{
	const struct fabric *main_fabric = &fabrics->at[0];

	FOR_EACH (other, fabrics)
		if (other->joined && other->prefix == fabric->prefix)
			return false;
	return fabric->fastest >= main_fabric->fastest && 2 * fabric->total >= main_fabric->total;
}

/* The fabric's links at one rate, and those that are faster. */
struct tiers {
	size_t count, faster_count;
	double faster_total;
};

static struct tiers tiers_at(const struct ports *links, double rate)
{
	struct tiers tiers = { 0 };

	FOR_EACH (link, links) {
		tiers.count += (*link)->rate == rate;
		tiers.faster_count += (*link)->rate > rate;
		tiers.faster_total += (*link)->rate > rate ? (*link)->rate : 0;
	}
	return tiers;
}

/* The fastest ports are the rails, unless they are the few front-end ports of a GPU node. */
static double rail_rate(struct arena *arena, const struct node *node, const struct fabrics *fabrics,
			const struct fabric *fabric)
{
	struct ports links = { 0 };
	double slower = 0;

	if (node->gpus.count < RAIL_GPUS_MIN)
		return fabric->fastest;
	FOR_EACH (port, &node->ports)
		if (port_is_usable(port) && fabric_of(fabrics, port) == fabric &&
		    !is_counted_already(node, port))
			PUSH(arena, &links, port);
	FOR_EACH (link, &links) {
		double rate = (*link)->rate;
		struct tiers tiers = tiers_at(&links, rate);

		if (rate < fabric->fastest && rate > slower && tiers.count > tiers.faster_count &&
		    tiers.count >= node->gpus.count &&
		    2 * rate * (double)tiers.count > tiers.faster_total)
			slower = rate;
	}
	return slower > 0 ? slower : fabric->fastest;
}

bool pool_depends_on_gpus(const struct config *config, const struct node *node)
{
	double fastest = 0;
	int slower = 0;

	FOR_EACH (port, &node->ports)
		if (port_is_active_candidate(port) && port->rate > fastest)
			fastest = port->rate;
	FOR_EACH (port, &node->ports)
		slower += port_is_active_candidate(port) && port->rate < fastest;
	return slower >= RAIL_GPUS_MIN && !config->devices.count;
}

struct pool pool_of(struct arena *arena, const struct config *config, const struct node *node)
{
	struct fabrics fabrics = find_fabrics(arena, node);
	bool site_chose = config->devices.count;
	struct pool pool = { 0 };

	if (!fabrics.count)
		return pool;
	FOR_EACH (fabric, &fabrics) {
		fabric->joined = is_plane(&fabrics, fabric);
		fabric->rail_rate = rail_rate(arena, node, &fabrics, fabric);
	}
	FOR_EACH (port, &node->ports) {
		const struct fabric *fabric =
			port_is_usable(port) ? fabric_of(&fabrics, port) : NULL;

		if (!fabric)
			continue;
		if (fabric->joined && (site_chose || port->rate == fabric->rail_rate))
			PUSH(arena, &pool.ports, port);
		if (!fabric->joined && !site_chose && fabric->prefix == fabrics.at[0].prefix &&
		    2 * fabric->total > fabrics.at[0].total)
			PUSH(arena, &pool.rivals, port);
	}
	return pool;
}

const char *pool_problem(const struct pool *pool, const struct port *port)
{
	if (ports_have(&pool->ports, port))
		return NULL;
	FOR_EACH (member, &pool->ports)
		if (pool_same_fabric(*member, port))
			return port->rate < (*member)->rate ? "slower than the pool"
							    : "faster than the GPUs' rails";
	return "on another fabric than the pool";
}

void pool_warn(struct arena *arena, const struct pool *pool, struct findings *findings)
{
	if (pool->rivals.count)
		finding_add(arena, findings, SEVERITY_WARNING, FINDING_FABRIC_AMBIGUOUS, "node",
			    "%s and %s are on separate fabrics with the same subnet prefix, so "
			    "nodes may pick different ones; set Devices in ib.conf, or name ports "
			    "with --ib-devices",
			    ports_format(arena, &pool->ports), ports_format(arena, &pool->rivals));
}
