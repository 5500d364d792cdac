/* SPDX-License-Identifier: MIT */
#include "cli/status/print.h"

#include <stdio.h>

#include "cli/document.h"
#include "cli/output.h"

enum {
	NODES_WIDTH = 24,
	HEALTH_WIDTH = 8
};

struct widths {
	int nodes, slurm;
};

/* A longer host list does not widen its column. On a terminal it has lines of its own. */
static void print_row(struct arena *arena, struct widths widths, const char *nodes,
		      const struct row *row)
{
	static const enum colour colours[] = { GREEN, DIM, YELLOW, RED };
	const char *health = text_format(arena, "%-*s", *row->detail ? HEALTH_WIDTH : 0,
					 health_name(row->health));

	if (output_width(stdout) && strlen(nodes) > (size_t)widths.nodes) {
		output_line(stdout, 2, nodes);
		nodes = "";
	}
	output_line(stdout, (size_t)widths.nodes + (size_t)widths.slurm + HEALTH_WIDTH + 6,
		    text_format(arena, "%-*s  %-*s  %s%s%s", widths.nodes, nodes, widths.slurm,
				row->slurm, output_paint(arena, colours[row->health], health),
				*row->detail ? "  " : "", row->detail));
}

void status_print_table(struct arena *arena, const struct members *members)
{
	struct rows rows = rows_of(arena, members);
	struct widths widths = { (int)strlen("NODES"), (int)strlen("SLURM") };
	size_t widest = output_width(stdout) ? output_width(stdout) / 4 : NODES_WIDTH;
	struct strings lists = { 0 };

	FOR_EACH (row, &rows) {
		const char *list = members_fold(arena, &row->members);

		if (strlen(list) <= widest && (int)strlen(list) > widths.nodes)
			widths.nodes = (int)strlen(list);
		if ((int)strlen(row->slurm) > widths.slurm)
			widths.slurm = (int)strlen(row->slurm);
		PUSH(arena, &lists, list);
	}
	output_line(stdout, 0,
		    output_paint(arena, BOLD,
				 text_format(arena, "%-*s  %-*s  INFINIBAND", widths.nodes, "NODES",
					     widths.slurm, "SLURM")));
	for (size_t i = 0; i < lists.count; i++)
		print_row(arena, widths, lists.at[i], &rows.at[i]);
}

static void add_port_row(struct arena *arena, struct table *table, const char *node,
			 const struct faulty_port *port)
{
	const char *cells[] = { node,
				port->finding.subject,
				port->pci,
				port->slot,
				port->switch_name,
				port->switch_port ? text_format(arena, "%d", port->switch_port)
						  : NULL,
				port->since ? output_time(arena, port->since) : NULL };

	for (size_t i = 0; i < LENGTH(cells); i++)
		table_add(arena, table, cells[i] ? PLAIN : DIM, cells[i] ? cells[i] : "unknown");
	table_add(arena, table, output_colour_of(port->finding.severity),
		  port->finding.id ? port->finding.id : "unknown");
}

void status_print_ports(struct arena *arena, const struct members *members)
{
	struct table table = table_start(arena, WORDS("NODE", "DEVICE", "PCI", "SLOT", "SWITCH",
						      "PORT", "SINCE", "FINDING"));

	FOR_EACH (member, members)
		FOR_EACH (port, &(*member)->ports)
			add_port_row(arena, &table, (*member)->name, port);
	putchar('\n');
	if (table.count > table.columns)
		table_print(arena, &table);
	else
		puts("No faulty port is known.");
}

static void add_port(struct json entry, const struct faulty_port *port)
{
	json_add_text(entry, "name", port->finding.subject);
	json_add_text(entry, "id", port->finding.id);
	json_add_text(entry, "severity", severity_name(port->finding.severity));
	json_add_text(entry, "pci", port->pci);
	json_add_text(entry, "slot", port->slot);
	json_add_text(entry, "switch", port->switch_name);
	json_add_known(entry, "switch_port", port->switch_port);
	json_add_time(entry, "since", port->since);
}

static void add_member(struct json entry, const struct member *member)
{
	json_add_text(entry, "name", member->name);
	json_add_text(entry, "status", health_name(member->health));
	json_add_text(entry, "why_unknown", member->why_unknown);
	json_add_truth(entry, "stale", member->stale);
	json_add_text(entry, "slurm", member_slurm_state(member));
	json_add_truth(entry, "drained", member->slurm.drained);
	json_add_text(entry, "waits", member->waits ? wait_names[member->waits] : NULL);
	json_add_truth(entry, "capped", member->capped);
	json_add_truth(entry, "reporting", member->reporting);
	json_add_text(entry, "shape", member->shape);
	json_add_text(entry, "expected_shape", member->expected_shape);
	json_add_text(entry, "firmware", member->firmware);
	json_add_text(entry, "cable", member->cable);
	json_add_number(entry, "more_findings", member->more_findings);

	struct json findings = json_add_array(entry, "findings");
	FOR_EACH (finding, &member->findings) {
		struct json item = json_add_object(findings, NULL);

		json_add_text(item, "id", finding->id);
		json_add_text(item, "severity", severity_name(finding->severity));
		json_add_text(item, "subject", finding->subject);
		json_add_text(item, "message", finding->message);
	}

	struct json ports = json_add_array(entry, "faulty_ports");
	FOR_EACH (port, &member->ports)
		add_port(json_add_object(ports, NULL), port);
}

/* A node at a time: as one tree, 10,000 would take more memory than all the rest. */
void status_print_json(struct arena *arena, const struct members *members, const char *rdma_nodes)
{
	fputs("{ \"nodes\": [\n", stdout);
	FOR_EACH (member, members) {
		struct arena scratch = { .unwind = arena->unwind };
		struct json entry = json_document(&scratch);

		add_member(entry, *member);
		json_print_item(entry, member == members->at);
		arena_free(&scratch);
	}
	/* No name holds a character that JSON would escape. */
	printf("], \"rdma_nodes\": %s }\n",
	       rdma_nodes ? text_format(arena, "\"%s\"", rdma_nodes) : "null");
}

static void print_topology_json(struct arena *arena, const struct topology *topology)
{
	struct json document = json_document(arena), groups = json_add_array(document, "groups");

	FOR_EACH (group, topology)
		json_add_text(groups, NULL, members_fold(arena, group));
	json_add_text(document, "unplaced",
		      topology->unplaced.count ? members_fold(arena, &topology->unplaced) : NULL);
	json_print(document);
}

void status_print_topology(struct arena *arena, const struct topology *topology, bool json)
{
	if (json) {
		print_topology_json(arena, topology);
		return;
	}
	puts("# From slurm-ib status --topology. It needs TopologyPlugin=topology/tree.\n"
	     "# Slurm 25.05 and later ignore topology.conf where there is a topology.yaml.");
	for (size_t i = 0; i < topology->count; i++)
		printf("SwitchName=group%zu Nodes=%s\n", i + 1,
		       members_fold(arena, &topology->at[i]));
	/* A node under no switch could share a job with no other. */
	if (topology->unplaced.count)
		printf("# No leaf is known for these.\nSwitchName=unplaced Nodes=%s\n",
		       members_fold(arena, &topology->unplaced));
	printf("SwitchName=top Switches=%s%s\n",
	       topology->count > 1 ? text_format(arena, "group[1-%zu]", topology->count) : "group1",
	       topology->unplaced.count ? ",unplaced" : "");
}
