/* SPDX-License-Identifier: MIT */
/* NUMA nodes, the distances between them, and which CPUs make up each core. */
#include "probe/node/read.h"

#define SYSTEM "sys/devices/system"

enum {
	REMOTE_DISTANCE = 20,
	DISTANCE_MAX = 255,
	NUMA_ID_MAX = 1023
};

static struct numbers parse_list(struct sysroot *root, const char *text)
{
	struct numbers list = { 0 };

	if (text)
		numbers_parse(root->arena, text, &list);
	return list;
}

static struct numbers threads_of(struct sysroot *root, int cpu)
{
	return parse_list(
		root, sysroot_text(root, SYSTEM "/cpu/cpu%d/topology/thread_siblings_list", cpu));
}

/* Telling cores apart costs a file for each. Without that, every CPU counts as a core. */
static void add_numa_node(struct sysroot *root, bool with_cores, struct node *node, int id,
			  const char *cpu_list)
{
	struct numbers cpus = parse_list(root, cpu_list);
	struct cpu place = { .numa = (int)node->numa_nodes.count };

	FOR_EACH (cpu, &cpus) {
		if ((size_t)*cpu < node->cpus.count && node->cpus.at[*cpu].numa != NO_NUMA)
			continue;

		struct numbers threads =
			with_cores ? threads_of(root, *cpu) : (struct numbers){ 0 };
		node_place_cpu(root->arena, node, *cpu, place);
		FOR_EACH (thread, &threads)
			node_place_cpu(root->arena, node, *thread, place);
		place.core++;
	}
	PUSH(root->arena, &node->numa_nodes, ((struct numa_node){ .id = id, .cores = place.core }));
}

static void read_distances(struct sysroot *root, struct node *node)
{
	size_t count = node->numa_nodes.count;

	for (size_t from = 0; from < count; from++) {
		const char *text = sysroot_text(root, SYSTEM "/node/node%d/distance",
						node->numa_nodes.at[from].id);
		uint64_t distance;

		for (size_t to = 0; to < count; to++) {
			if (!text || number_scan(&text, 10, &distance) || distance > DISTANCE_MAX)
				distance = from == to ? LOCAL_DISTANCE : REMOTE_DISTANCE;
			else
				text += *text == ' ';
			PUSH(root->arena, &node->distances, (int)distance);
		}
	}
}

void read_cpus(struct sysroot *root, bool with_cores, struct node *node)
{
	struct strings names = sysroot_list(root, SYSTEM "/node");

	FOR_EACH (name, &names) {
		const char *digits = text_after(*name, "node");
		int id;

		if (digits && number_parse_int(digits, NUMA_ID_MAX, &id) == 0)
			add_numa_node(root, with_cores, node, id,
				      sysroot_text(root, SYSTEM "/node/%s/cpulist", *name));
	}
	if (!node->numa_nodes.count) /* a kernel without NUMA */
		add_numa_node(root, with_cores, node, 0, sysroot_text(root, SYSTEM "/cpu/online"));
	read_distances(root, node);
}
