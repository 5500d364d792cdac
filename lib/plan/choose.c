/* SPDX-License-Identifier: MIT */
#include "lib/plan/choose.h"

#include <limits.h>
#include <stdlib.h>

#include "lib/model/nearness.h"
#include "lib/model/pool.h"

struct plane {
	struct ports ports;
	struct ports *of_gpu;
	struct share *of_numa; /* for a task that lies within that NUMA node */
};

/* Some equally near ports, and the cores that are just as near to them. */
struct share {
	struct ports ports;
	int cores;
	int *first_place; /* of each NUMA node's cores among those; -1 if they are not among them */
};

/* Ports lie in one array, in the order of their names. */
static int compare_names(const void *left, const void *right)
{
	const struct port *a = *(const struct port *const *)left,
			  *b = *(const struct port *const *)right;

	return COMPARE(a, b);
}

static int compare_addresses(const void *left, const void *right)
{
	int order = strcmp((*(const struct port *const *)left)->pci.address,
			   (*(const struct port *const *)right)->pci.address);

	return order ? order : compare_names(left, right);
}

void ports_tidy(struct ports *ports)
{
	size_t kept = 0;

	SORT(ports, compare_names);
	FOR_EACH (port, ports)
		if (!kept || ports->at[kept - 1] != *port)
			ports->at[kept++] = *port;
	ports->count = kept;
}

static void add_all(struct arena *arena, struct ports *to, const struct ports *from)
{
	FOR_EACH (port, from)
		PUSH(arena, to, *port);
}

static bool same_ports(const struct ports *a, const struct ports *b)
{
	return a->count == b->count && memcmp(a->at, b->at, a->count * sizeof(*a->at)) == 0;
}

/* GPUs with the same nearest ports share them out in PCI order, so that none is idle. */
static struct ports *share_among_gpus(struct arena *arena, const struct node *node,
				      const struct ports *ports)
{
	size_t count = node->gpus.count;
	struct ports *nearest = arena_alloc(arena, count, sizeof(*nearest));
	struct ports *shares = arena_alloc(arena, count, sizeof(*shares));

	for (size_t gpu = 0; gpu < count; gpu++) {
		nearest[gpu] = nearest_to_gpu(arena, node, &node->gpus.at[gpu], ports);
		SORT(&nearest[gpu], compare_addresses);
	}
	for (size_t gpu = 0; gpu < count; gpu++) {
		size_t place = 0, peers = 1, n = nearest[gpu].count;

		for (size_t other = 0; other < count; other++) {
			if (other != gpu && same_ports(&nearest[gpu], &nearest[other])) {
				place += other < gpu;
				peers++;
			}
		}
		size_t first = place * n / peers, end = (place + 1) * n / peers;
		for (size_t j = first; j < n && (j == first || j < end); j++)
			PUSH(arena, &shares[gpu], nearest[gpu].at[j]);
	}
	return shares;
}

static struct share share_near(struct arena *arena, const struct node *node,
			       const struct ports *ports, const struct numbers *numa)
{
	struct share share = { .first_place =
				       arena_alloc(arena, node->numa_nodes.count, sizeof(int)) };
	struct numbers homes = { 0 };
	int least = INT_MAX;

	FOR_EACH (port, ports)
		if (nearness_to_numa(node, numa, *port) < least)
			least = nearness_to_numa(node, numa, *port);
	FOR_EACH (port, ports) {
		if (nearness_to_numa(node, numa, *port) == least) {
			PUSH(arena, &share.ports, *port);
			PUSH(arena, &homes, node_numa_index(node, (*port)->pci.numa));
		}
	}
	for (int from = 0; from < (int)node->numa_nodes.count; from++) {
		int distance = INT_MAX;

		FOR_EACH (home, &homes)
			if (node_distance(node, from, *home) < distance)
				distance = node_distance(node, from, *home);
		share.first_place[from] = distance == least ? share.cores : -1;
		share.cores += distance == least ? node->numa_nodes.at[from].cores : 0;
	}
	return share;
}

struct chooser chooser_for(struct arena *arena, const struct node *node,
			   const struct ports *offered)
{
	struct chooser chooser = { .node = node };

	FOR_EACH (port, offered) {
		size_t index = 0;

		while (index < chooser.planes.count &&
		       !pool_same_fabric(chooser.planes.at[index].ports.at[0], *port))
			index++;
		if (index == chooser.planes.count)
			PUSH(arena, &chooser.planes, (struct plane){ 0 });
		PUSH(arena, &chooser.planes.at[index].ports, *port);
	}
	FOR_EACH (plane, &chooser.planes) {
		plane->of_gpu = share_among_gpus(arena, node, &plane->ports);
		plane->of_numa =
			arena_alloc(arena, node->numa_nodes.count, sizeof(*plane->of_numa));
		for (int numa = 0; numa < (int)node->numa_nodes.count; numa++)
			plane->of_numa[numa] =
				share_near(arena, node, &plane->ports,
					   &(struct numbers){ .at = &numa, .count = 1 });
	}
	return chooser;
}

/* A task's CPUs, as the cores and NUMA nodes that they are on. */
struct footprint {
	struct {
		ARRAY_OF(struct cpu);
	} cores; /* by NUMA node, then number */
	struct numbers numa;
};

static int compare_cores(const void *left, const void *right)
{
	const struct cpu *a = left, *b = right;

	return a->numa != b->numa ? a->numa - b->numa : a->core - b->core;
}

static struct footprint footprint_of(struct arena *arena, const struct node *node,
				     const struct numbers *cpus)
{
	struct footprint footprint = { 0 };
	size_t kept = 0;

	FOR_EACH (cpu, cpus)
		if ((size_t)*cpu < node->cpus.count && node->cpus.at[*cpu].numa != NO_NUMA)
			PUSH(arena, &footprint.cores, node->cpus.at[*cpu]);
	SORT(&footprint.cores, compare_cores);
	FOR_EACH (core, &footprint.cores) {
		if (!kept || footprint.cores.at[kept - 1].numa != core->numa)
			PUSH(arena, &footprint.numa, core->numa);
		if (!kept || compare_cores(&footprint.cores.at[kept - 1], core))
			footprint.cores.at[kept++] = *core;
	}
	footprint.cores.count = kept;
	return footprint;
}

/*
 * A task's place among the equally near cores says which of the equally near ports are its own.
 * So equal tasks load them evenly, and so do separate jobs, with no word between them.
 */
static struct ports share_among_cores(struct arena *arena, const struct share *share,
				      const struct footprint *footprint)
{
	size_t width = footprint->cores.count, place = 0;
	struct ports own = { 0 };

	FOR_EACH (core, &footprint->cores) {
		if (share->first_place[core->numa] >= 0) {
			place = (size_t)share->first_place[core->numa] + (size_t)core->core;
			break;
		}
	}
	size_t groups = width ? (size_t)share->cores / width : 1;
	if (groups > share->ports.count)
		groups = share->ports.count;
	if (groups <= 1)
		return share->ports;
	for (size_t j = place / width % groups; j < share->ports.count; j += groups)
		PUSH(arena, &own, share->ports.at[j]);
	return own;
}

static struct ports choose_in_plane(struct arena *arena, const struct node *node,
				    const struct plane *plane, const struct placement *task,
				    const struct footprint *footprint)
{
	struct ports chosen = { 0 };

	FOR_EACH (gpu, &task->gpus)
		add_all(arena, &chosen, &plane->of_gpu[*gpu]);
	if (chosen.count) {
		ports_tidy(&chosen);
		return chosen;
	}

	struct share share = footprint->numa.count == 1
				     ? plane->of_numa[footprint->numa.at[0]]
				     : share_near(arena, node, &plane->ports, &footprint->numa);
	return task->alone ? share.ports : share_among_cores(arena, &share, footprint);
}

static int distance_to_task(const struct node *node, const struct placement *task,
			    const struct footprint *footprint, const struct port *port)
{
	int least = task->gpus.count ? INT_MAX : nearness_to_numa(node, &footprint->numa, port);

	FOR_EACH (gpu, &task->gpus)
		if (nearness_to_gpu(node, &node->gpus.at[*gpu], port) < least)
			least = nearness_to_gpu(node, &node->gpus.at[*gpu], port);
	return least;
}

/* The nearest ports first; among ties, each rank starts where the one before it ended. */
static struct ports limit_rails(struct arena *arena, const struct ports *ports,
				const struct numbers *distances, size_t rails, size_t rank)
{
	struct ports kept = { 0 };

	for (int taken = INT_MIN; kept.count < rails && kept.count < ports->count;) {
		struct ports ties = { 0 };
		int least = INT_MAX;

		FOR_EACH (distance, distances)
			if (*distance > taken && *distance < least)
				least = *distance;
		for (size_t i = 0; i < ports->count; i++)
			if (distances->at[i] == least)
				PUSH(arena, &ties, ports->at[i]);

		size_t wanted = rails - kept.count;
		for (size_t i = 0; i < wanted && i < ties.count; i++)
			PUSH(arena, &kept, ties.at[(rank * wanted + i) % ties.count]);
		taken = least;
	}
	return kept;
}

struct ports choose_ports(struct arena *arena, const struct chooser *chooser, enum device_mode mode,
			  int rails, const struct placement *task)
{
	struct footprint footprint = footprint_of(arena, chooser->node, &task->cpus);
	struct placement seen = *task;
	struct ports chosen = { 0 };

	if (mode == DEVICES_CPU)
		seen.gpus.count = 0;
	FOR_EACH (plane, &chooser->planes) {
		struct ports ports = plane->ports;
		struct numbers distances = { 0 };

		if (mode == DEVICES_AUTO || mode == DEVICES_CPU)
			ports = choose_in_plane(arena, chooser->node, plane, &seen, &footprint);
		if (rails && ports.count > (size_t)rails) {
			FOR_EACH (port, &ports)
				PUSH(arena, &distances,
				     distance_to_task(chooser->node, &seen, &footprint, *port));
			ports = limit_rails(arena, &ports, &distances, (size_t)rails,
					    (size_t)task->rank);
		}
		add_all(arena, &chosen, &ports);
	}
	ports_tidy(&chosen);
	return chosen;
}

struct ports choose_for_gpu(struct arena *arena, const struct chooser *chooser, int gpu)
{
	return choose_ports(arena, chooser, DEVICES_AUTO, 0,
			    &(struct placement){ .gpus = { .at = &gpu, .count = 1 } });
}
