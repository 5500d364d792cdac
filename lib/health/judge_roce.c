/* SPDX-License-Identifier: MIT */
/* A RoCE port needs an IP address, and its peers' MTU. Both are compared with the other rails. */
#include <sys/param.h>

#include "lib/health/rules.h"
#include "lib/model/nearness.h"
#include "lib/model/pool.h"

/* How the other ports of the pool compare with one. */
struct others {
	size_t count, with_address, with_larger_mtu;
	int mtu; /* the largest */
};

static struct others others_of(const struct judge *judge, const struct pool *pool,
			       const struct port *port)
{
	struct others others = { 0 };

	FOR_EACH (member, &pool->ports) {
		const struct port *other = *member;

		if (other == port || !port_is_link(judge->node, other))
			continue;
		others.count++;
		others.with_address += other->has_address == YES;
		others.with_larger_mtu += other->mtu > port->mtu;
		others.mtu = other->mtu > others.mtu ? other->mtu : others.mtu;
	}
	return others;
}

static size_t addressed_near(const struct judge *judge, const struct gpu *gpu,
			     const struct pool *pool, const struct port *port, bool *is_near)
{
	struct ports nearest = nearest_to_gpu(judge->arena, judge->node, gpu, &pool->ports);
	size_t count = 0;

	FOR_EACH (each, &nearest)
		count += (*each)->has_address == YES && port_is_link(judge->node, *each);
	*is_near = ports_have(&nearest, port);
	return count;
}

/* Whether a port that has never had an address is surely a rail, and not merely unused. */
static bool is_rail(const struct judge *judge, const struct pool *pool,
		    const struct known_port *known)
{
	size_t most = 0, least_near = SIZE_MAX;

	/* A port that came later than the others takes an hour to be expected. */
	FOR_EACH (other, &judge->history->baseline.ports)
		if (!known->is_expected || (other->since && known->since - other->since >= HOUR))
			return false;
	if (judge->node->gpus.count < RAIL_GPUS_MIN)
		return !known->now->is_virtual_function;
	FOR_EACH (gpu, &judge->node->gpus) {
		bool is_near;
		size_t count = addressed_near(judge, gpu, pool, known->now, &is_near);

		most = MAX(most, count);
		least_near = is_near ? MIN(least_near, count) : least_near;
	}
	return least_near < most;
}

/* Of a bond over several ports, only the active member may have the addresses. */
static bool shares_a_bond(const struct node *node, const struct port *port)
{
	const struct interface *own = node_interface(node, port->interface);

	FOR_EACH (other, &node->interfaces)
		if (own && *own->master && text_is(other->master, own->master) &&
		    other->port != NO_PORT && other->port != own->port)
			return true;
	return false;
}

static void judge_address(const struct judge *judge, const struct pool *pool,
			  const struct known_port *known, struct others others)
{
	const struct port *port = known->now;

	if (port->has_address != NO || (!known->had_address && !others.with_address) ||
	    shares_a_bond(judge->node, port))
		return;

	bool is_sure = known->had_address ||
		       (2 * others.with_address > others.count + 1 && is_rail(judge, pool, known));
	struct finding *finding =
		REPORT(is_sure ? SEVERITY_CRITICAL : SEVERITY_WARNING, FINDING_ROCE_ADDRESS,
		       "ACTIVE, but it has no IP address, though %s; give %s its address, or put "
		       "it in ExcludeDevices if it is unused",
		       known->had_address ? "it had one before" : "other RoCE ports have one",
		       *port->netdev	  ? port->netdev
		       : *port->interface ? port->interface
					  : "its interface");
	/* A network manager adds the address only once there is a carrier. */
	finding->is_transient = finding->at_boot = true;
}

static void judge_mtu(const struct judge *judge, const struct known_port *known,
		      struct others others)
{
	const struct port *port = known->now;
	bool was_larger = port->mtu < known->mtu;

	if (port->mtu && (was_larger || 2 * others.with_larger_mtu > others.count))
		REPORT(SEVERITY_WARNING, FINDING_MTU_DIFFERS,
		       "MTU %d, but %s %d; set it with ip link set, and in the network's "
		       "settings%s",
		       port->mtu, was_larger ? "it was" : "other RoCE ports have",
		       was_larger ? known->mtu : others.mtu, was_larger ? "; " FORGET_HINT : "");
}

void judge_roce(const struct judge *judge)
{
	if (judge->node->facts.link_layer != LINK_ETHERNET)
		return;

	struct pool pool = pool_of(judge->arena, judge->config, judge->node);
	FOR_EACH (known, &judge->history->baseline.ports) {
		bool is_pooled = ports_have(&pool.ports, known->now);

		if (!known_is_active(known) || (!is_pooled && known->role != ROLE_COMPUTE))
			continue;

		/* After check --forget, a port is compared only with itself. */
		struct others others = known->accepted ? (struct others){ 0 }
						       : others_of(judge, &pool, known->now);
		judge_address(judge, &pool, known, others);
		judge_mtu(judge, known, others);
	}
}
