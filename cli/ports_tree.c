/* SPDX-License-Identifier: MIT */
/* slurm-ib ports --tree: NUMA nodes, and under each its PCIe switches, GPUs and ports. */
#include <stdio.h>
#include <stdlib.h>

#include "cli/ports.h"
#include "lib/model/nearness.h"

enum {
	WRAP_INDENT = 21, /* under the PCI addresses */
	NOWHERE = NO_NUMA - 1
};

struct leaf {
	int numa;		 /* an index, NO_NUMA, or NOWHERE for a card that is gone */
	const char *pcie_switch; /* its address; "" if the device hangs on a root port */
	const char *address, *line;
};

struct leaves {
	ARRAY_OF(struct leaf);
};

static struct leaf leaf_at(struct arena *arena, const struct node *node, const struct pci *pci,
			   const char *line)
{
	return (struct leaf){
		.numa = node_numa_index(node, pci->numa),
		.pcie_switch = text_basename(
			text_slice(arena, pci->directory, nearness_switch_length(pci))),
		.address = pci->address,
		.line = line,
	};
}

enum colour port_view_colour(const struct port_view *view)
{
	if (!view->left_out)
		return GREEN;
	return port_is_candidate(view->port) && !port_is_usable(view->port) ? RED : DIM;
}

static const char *port_line(struct arena *arena, const struct port_view *view)
{
	const struct port *port = view->port;
	struct text line = { 0 };

	text_add(arena, &line, "%-12s %s", port->name, port->pci.address);
	if (port->rate > 0)
		text_add(arena, &line, "  %g Gb/s", port->rate);
	if (*port->interface)
		text_add(arena, &line, "  %s", port->interface);
	if (view->gpus.count)
		text_add(arena, &line, "  for GPU %s", numbers_format(arena, &view->gpus));
	if (port->cable.switch_guid)
		text_add(arena, &line, "  cable to %s", cable_text(arena, &port->cable));
	if (view->left_out)
		text_add(arena, &line, "  (left out: %s)", view->left_out);
	return output_paint(arena, port_view_colour(view), text_printable(arena, line.at));
}

static int compare_leaves(const void *left, const void *right)
{
	const struct leaf *a = left, *b = right;
	int order = strcmp(a->pcie_switch, b->pcie_switch);

	if (!order)
		order = strcmp(a->address, b->address);
	return order ? order : text_compare_naturally(a->line, b->line);
}

static void print_branch(struct arena *arena, const struct leaves *all, int numa)
{
	struct leaves own = { 0 };

	FOR_EACH (leaf, all)
		if (leaf->numa == numa)
			PUSH(arena, &own, *leaf);
	for (size_t i = 0; i < own.count; i++) {
		const char *pcie_switch = own.at[i].pcie_switch;
		bool is_last = i + 1 == own.count;

		if (!*pcie_switch) {
			output_line(stdout, WRAP_INDENT,
				    text_format(arena, "%s %s", is_last ? "`--" : "|--",
						own.at[i].line));
			continue;
		}

		bool is_last_switch = text_is(pcie_switch, own.at[own.count - 1].pcie_switch);
		if (i == 0 || !text_is(pcie_switch, own.at[i - 1].pcie_switch))
			printf("%s PCIe switch %s\n", is_last_switch ? "`--" : "|--",
			       text_printable(arena, pcie_switch));
		output_line(stdout, WRAP_INDENT,
			    text_format(arena, "%s   %s %s", is_last_switch ? " " : "|",
					is_last || !text_is(pcie_switch, own.at[i + 1].pcie_switch)
						? "`--"
						: "|--",
					own.at[i].line));
	}
}

static const char *cpus_of(struct arena *arena, const struct node *node, int numa)
{
	struct numbers cpus = { 0 };

	for (int cpu = 0; cpu < (int)node->cpus.count; cpu++)
		if (node->cpus.at[cpu].numa == numa)
			PUSH(arena, &cpus, cpu);
	return cpus.count ? numbers_format(arena, &cpus) : "none";
}

void ports_print_tree(struct arena *arena, const struct node *node, const struct port_views *views)
{
	struct leaves leaves = { 0 };
	bool any_unplaced = false, any_gone = false;

	FOR_EACH (gpu, &node->gpus)
		PUSH(arena, &leaves,
		     leaf_at(arena, node, &gpu->pci,
			     text_format(arena, "GPU %-8td %s", gpu - node->gpus.at,
					 text_printable(arena, gpu->pci.address))));
	FOR_EACH (view, views) {
		struct leaf leaf = leaf_at(arena, node, &view->port->pci, port_line(arena, view));

		leaf.numa = view->presence == GONE ? NOWHERE : leaf.numa;
		any_gone |= leaf.numa == NOWHERE;
		PUSH(arena, &leaves, leaf);
	}
	SORT(&leaves, compare_leaves);

	for (int numa = 0; numa < (int)node->numa_nodes.count; numa++) {
		output_line(stdout, WRAP_INDENT,
			    text_format(arena, "%s  CPUs %s",
					output_paint(arena, BOLD,
						     text_format(arena, "NUMA %d",
								 node->numa_nodes.at[numa].id)),
					cpus_of(arena, node, numa)));
		print_branch(arena, &leaves, numa);
	}
	FOR_EACH (leaf, &leaves)
		any_unplaced |= leaf->numa == NO_NUMA;
	if (any_unplaced)
		puts(output_paint(arena, BOLD, "Equally near to all CPUs"));
	print_branch(arena, &leaves, NO_NUMA);
	if (any_gone)
		puts(output_paint(arena, BOLD, "Gone"));
	print_branch(arena, &leaves, NOWHERE);
}
