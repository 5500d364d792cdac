/* SPDX-License-Identifier: MIT */
#include "lib/model/pool.h"

#include <stdlib.h>

#include "lib/model/gpu_rails.h"

struct fabric {
	uint64_t prefix;
	struct manager manager;
	const struct port *first; /* in PCI order */
	double total, fastest;
	double rail_rate;
	bool joined;
};

struct fabrics {
	ARRAY_OF(struct fabric);
};

static struct manager manager_of(const struct port *port)
{
	return (struct manager){ port->cable.settled.guid, port->sm_lid };
}

bool pool_same_manager(struct manager a, struct manager b)
{
	return a.guid && b.guid ? a.guid == b.guid : a.lid == b.lid;
}

bool pool_same_fabric(const struct port *a, const struct port *b)
{
	return a->subnet_prefix == b->subnet_prefix &&
	       pool_same_manager(manager_of(a), manager_of(b));
}

/* A port whose manager is not known belongs to neither of two fabrics that it could be on. */
static struct fabric *fabric_of(const struct fabrics *fabrics, const struct port *port)
{
	struct manager manager = manager_of(port);
	struct fabric *likely = NULL;
	int count = 0;

	FOR_EACH (fabric, fabrics) {
		if (fabric->prefix != port->subnet_prefix ||
		    !pool_same_manager(fabric->manager, manager))
			continue;
		if (fabric->manager.guid == manager.guid)
			return fabric;
		likely = fabric;
		count++;
	}
	return count == 1 ? likely : NULL;
}

int pool_compare_places(const struct port *a, const struct port *b)
{
	int order = strcmp(a->pci.address, b->pci.address);

	return order ? order : text_compare_naturally(a->name, b->name);
}

/* A failover changes a manager's LID, so that decides only where it is all that is known. */
static int compare_fabrics(const void *left, const void *right)
{
	const struct fabric *a = left, *b = right;

	if (a->total != b->total)
		return a->total > b->total ? -1 : 1;
	if (a->prefix != b->prefix)
		return a->prefix < b->prefix ? -1 : 1;
	if (!a->manager.guid && !b->manager.guid)
		return a->manager.lid < b->manager.lid ? -1 : 1;
	return pool_compare_places(a->first, b->first);
}

/* Virtual functions add no bandwidth to their link. */
static bool is_counted_already(const struct node *node, const struct port *port)
{
	for (const struct port *earlier = node->ports.at; earlier < port; earlier++)
		if (port_shares_link(earlier, port) && port_is_usable(earlier))
			return true;
	return false;
}

static void add_port(struct arena *arena, const struct node *node, const struct port *port,
		     struct fabrics *fabrics)
{
	struct fabric *fabric = fabric_of(fabrics, port);

	if (!fabric) {
		PUSH(arena, fabrics,
		     ((struct fabric){ .prefix = port->subnet_prefix,
				       .manager = manager_of(port),
				       .first = port }));
		fabric = &fabrics->at[fabrics->count - 1];
	}
	if (pool_compare_places(port, fabric->first) < 0)
		fabric->first = port;
	fabric->total += is_counted_already(node, port) ? 0 : port->rate;
	fabric->fastest = port->rate > fabric->fastest ? port->rate : fabric->fastest;
}

/* The main one comes first. */
static struct fabrics find_fabrics(struct arena *arena, const struct node *node,
				   const struct ports *usable)
{
	struct fabrics fabrics = { 0 };

	FOR_EACH (port, usable)
		if (manager_of(*port).guid)
			add_port(arena, node, *port, &fabrics);
	FOR_EACH (port, usable)
		if (!manager_of(*port).guid)
			add_port(arena, node, *port, &fabrics);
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
	return (slower >= RAIL_GPUS_MIN || gpu_rails_may_matter(node)) && !config->devices.count;
}

/* Rails of unknown speed cannot be weighed against other ports, so they stand alone. */
static struct ports usable_ports(struct arena *arena, const struct node *node, bool site_chose)
{
	struct ports rails =
		site_chose ? (struct ports){ 0 } : gpu_rails_of_unknown_speed(arena, node);
	struct ports usable = { 0 };

	FOR_EACH (port, &node->ports)
		if (port_is_usable(port) && (!rails.count || ports_have(&rails, port)))
			PUSH(arena, &usable, port);
	return usable;
}

/* A front-end port may have the rails' rate. */
static void keep_gpus_rails(struct arena *arena, const struct node *node, struct ports *ports)
{
	struct ports all = *ports, rails = gpu_rails_among(arena, node, &all);

	ports->count = 0;
	FOR_EACH (port, &all)
		if (ports_have(&rails, *port))
			ports->at[ports->count++] = *port;
}

struct pool pool_of(struct arena *arena, const struct config *config, const struct node *node)
{
	bool site_chose = config->devices.count;
	struct ports usable = usable_ports(arena, node, site_chose);
	struct fabrics fabrics = find_fabrics(arena, node, &usable);
	struct pool pool = { 0 };

	if (!fabrics.count)
		return pool;
	FOR_EACH (fabric, &fabrics) {
		fabric->joined = is_plane(&fabrics, fabric);
		fabric->rail_rate = rail_rate(arena, node, &fabrics, fabric);
	}
	FOR_EACH (each, &usable) {
		const struct port *port = *each;
		const struct fabric *fabric = fabric_of(&fabrics, port);

		if (!fabric)
			continue;
		if (fabric->joined && (site_chose || port->rate == fabric->rail_rate))
			PUSH(arena, &pool.ports, port);
		if (!fabric->joined && !site_chose && fabric->prefix == fabrics.at[0].prefix &&
		    2 * fabric->total > fabrics.at[0].total)
			PUSH(arena, &pool.rivals, port);
	}
	if (!site_chose)
		keep_gpus_rails(arena, node, &pool.ports);
	return pool;
}

const char *pool_problem(const struct pool *pool, const struct port *port)
{
	if (ports_have(&pool->ports, port))
		return NULL;
	FOR_EACH (member, &pool->ports)
		if (pool_same_fabric(*member, port))
			return port->rate < (*member)->rate   ? "slower than the pool"
			       : port->rate > (*member)->rate ? "faster than the GPUs' rails"
							      : "not a GPU's rail";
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
