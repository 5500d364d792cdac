/* SPDX-License-Identifier: MIT */
#include "lib/model/gpu_rails.h"

#include "lib/model/nearness.h"

enum {
	SDR_RATE = 10 /* Gb/s, on four lanes */
};

/* A port that waits for its subnet manager counts. */
static double infiniband_rate(const struct node *node)
{
	double rate = 0;

	FOR_EACH (port, &node->ports)
		if (port->exclusion == EXCLUDED_LINK_LAYER && port->state > PORT_DOWN &&
		    !port->is_virtual_function)
			rate += port->rate;
	return rate;
}

bool gpu_rails_are_roce(struct arena *arena, const struct node *node)
{
	struct ports ports = { 0 }, rails = { 0 };
	size_t groups = 0, active_groups = 0;
	double rate = 0;

	FOR_EACH (port, &node->ports)
		if (port_is_link(node, port) || port->exclusion == EXCLUDED_LINK_LAYER)
			PUSH(arena, &ports, port);
	FOR_EACH (gpu, &node->gpus) {
		struct ports nearest = nearest_to_gpu(arena, node, gpu, &ports);
		size_t before = rails.count;
		bool is_active = false;

		FOR_EACH (port, &nearest) {
			if (!port_is_candidate(*port) || (*port)->has_address != YES ||
			    ports_have(&rails, *port))
				continue;
			PUSH(arena, &rails, *port);
			is_active |= port_is_active(*port);
			rate += port_is_active(*port) ? (*port)->rate : 0;
		}
		groups += rails.count > before;
		active_groups += is_active;
	}
	/* One dead rail must not hide a node that has only four. */
	return groups >= RAIL_GPUS_MIN &&
	       active_groups >= RAIL_GPUS_MIN - (groups == RAIL_GPUS_MIN) &&
	       rate > 2 * infiniband_rate(node);
}

static struct ports links_of(struct arena *arena, const struct node *node)
{
	struct ports links = { 0 };

	FOR_EACH (port, &node->ports)
		if (port_is_link(node, port))
			PUSH(arena, &links, port);
	return links;
}

static bool reads_as_sdr(const struct port *port)
{
	return port_is_active_candidate(port) && port->link_layer == LINK_INFINIBAND &&
	       port->rate > 0 && port->rate <= SDR_RATE;
}

/* A port or two among faster ones have truly fallen to SDR. */
static bool is_mostly_sdr(const struct node *node)
{
	size_t sdr = 0, active = 0;

	FOR_EACH (port, &node->ports) {
		sdr += reads_as_sdr(port);
		active += port_is_active_candidate(port);
	}
	return sdr > 1 && 2 * sdr >= active;
}

struct ports gpu_rails_of_unknown_speed(struct arena *arena, const struct node *node)
{
	struct ports rails = { 0 };

	if (!is_mostly_sdr(node))
		return rails;

	struct ports links = links_of(arena, node);
	size_t served = 0;
	FOR_EACH (gpu, &node->gpus) {
		struct ports nearest = nearest_to_gpu(arena, node, gpu, &links);
		bool has_rail = false;

		FOR_EACH (port, &nearest) {
			has_rail |= reads_as_sdr(*port);
			if (reads_as_sdr(*port) && !ports_have(&rails, *port))
				PUSH(arena, &rails, *port);
		}
		served += has_rail;
	}
	/* One rail that is dead, or slower, must not turn the others into slow ports. */
	return 4 * served >= 3 * node->gpus.count ? rails : (struct ports){ 0 };
}

/*
 * On InfiniBand a front-end network is another fabric, but all of RoCE looks like one. A card with
 * Data Direct has a PCIe switch of its own.
 */
static bool may_have_front_end(const struct node *node)
{
	size_t active = 0;
	bool any = false;

	FOR_EACH (port, &node->ports) {
		active += port_is_active_candidate(port);
		any |= port_is_candidate(port) && nearness_switch_length(&port->pci);
	}
	return node->facts.link_layer == LINK_ETHERNET && any && active > 1;
}

bool gpu_rails_may_matter(const struct node *node)
{
	return is_mostly_sdr(node) || may_have_front_end(node);
}

/* A rail that is down counts too, so that its loss lets no front-end port in. */
static bool each_gpu_has_a_rail(const struct node *node)
{
	FOR_EACH (gpu, &node->gpus) {
		bool has_rail = false;

		FOR_EACH (port, &node->ports)
			has_rail |= port_is_candidate(port) && nearness_is_beside(gpu, port);
		if (!has_rail)
			return false;
	}
	return node->gpus.count >= RAIL_GPUS_MIN;
}

struct ports gpu_rails_among(struct arena *arena, const struct node *node,
			     const struct ports *ports)
{
	struct ports rails = { 0 };

	if (!may_have_front_end(node) || !each_gpu_has_a_rail(node))
		return *ports;
	FOR_EACH (gpu, &node->gpus) {
		struct ports nearest = nearest_to_gpu(arena, node, gpu, ports);

		FOR_EACH (port, &nearest)
			if (nearness_is_beside(gpu, *port))
				PUSH(arena, &rails, *port);
	}
	return rails.count ? rails : *ports;
}
