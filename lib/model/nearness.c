/* SPDX-License-Identifier: MIT */
#include "lib/model/nearness.h"

#include <limits.h>

/*
 * The levels of a directory: host bridge, root port, a switch's upstream port, its downstream port.
 */
enum {
	SWITCH_LEVEL = 3,
	LEVELS_MAX = 64,
	LEVEL_WEIGHT = 256
};

/* How many levels, from the host bridge down, two devices have in common. */
static int shared_levels(const struct pci *a, const struct pci *b)
{
	const char *host_bridge = strstr(a->directory, "/pci");
	int levels = 0;

	for (size_t i = 0; host_bridge && a->directory[i] && a->directory[i] == b->directory[i];
	     i++)
		levels += a->directory[i] == '/' && a->directory + i > host_bridge;
	return levels;
}

const struct pci *nearness_gpu_side(const struct port *port)
{
	return *port->data_direct.address ? &port->data_direct : &port->pci;
}

int nearness_to_gpu(const struct node *node, const struct gpu *gpu, const struct port *port)
{
	const struct pci *place = nearness_gpu_side(port);
	int numa = node_distance(node, node_numa_index(node, gpu->pci.numa),
				 node_numa_index(node, place->numa));

	return (LEVELS_MAX - shared_levels(&gpu->pci, place)) * LEVEL_WEIGHT + numa;
}

bool nearness_is_beside(const struct gpu *gpu, const struct port *port)
{
	return shared_levels(&gpu->pci, nearness_gpu_side(port)) >=
	       (*port->data_direct.address ? 1 : SWITCH_LEVEL);
}

int nearness_to_numa(const struct node *node, const struct numbers *numa, const struct port *port)
{
	int home = node_numa_index(node, port->pci.numa);
	int least = numa->count ? INT_MAX : LOCAL_DISTANCE;

	FOR_EACH (from, numa)
		if (node_distance(node, *from, home) < least)
			least = node_distance(node, *from, home);
	return least;
}

struct ports nearest_to_gpu(struct arena *arena, const struct node *node, const struct gpu *gpu,
			    const struct ports *ports)
{
	struct ports nearest = { 0 };
	int least = INT_MAX;

	FOR_EACH (port, ports) {
		int distance = nearness_to_gpu(node, gpu, *port);

		if (distance < least)
			nearest.count = 0;
		if (distance <= least) {
			least = distance;
			PUSH(arena, &nearest, *port);
		}
	}
	return nearest;
}

size_t nearness_switch_length(const struct pci *pci)
{
	const char *at = strstr(pci->directory, "/pci");

	for (int level = 0; at && level < SWITCH_LEVEL; level++)
		at = strchr(at + 1, '/');
	/* Below the upstream port come a downstream port and the device. */
	return at && strchr(at + 1, '/') ? (size_t)(at - pci->directory) : 0;
}

struct strings nearness_bridges_toward(struct arena *arena, const struct pci *from,
				       const struct pci *to)
{
	const char *at = strstr(from->directory, "/pci");
	int shared = shared_levels(from, to);
	struct strings bridges = { 0 };

	for (int level = 1; shared >= SWITCH_LEVEL && (at = strchr(at + 1, '/')); level++)
		if (level > shared)
			PUSH(arena, &bridges,
			     text_slice(arena, from->directory, (size_t)(at - from->directory)));
	return bridges;
}
