/* SPDX-License-Identifier: MIT */
/* The fields of the records that describe a node. docs/formats.md lists the kinds. */
#pragma once

#include "lib/base/record.h"
#include "lib/model/meter.h"

enum {
	NODE_PORTS_MAX = 16384
};

/* A NUMA node, with its part of the node's arrays as lists of numbers. */
struct numa_record {
	int id, cores;
	const char *distances, *cpus;
	const char *places; /* for each of those CPUs, the place of its core */
};

struct address_record {
	const char *interface, *ipv4;
};

/* The first key of a record that adds to a port which an earlier record has described. */
struct port_key {
	const char *port;
};

/* Each table is for the struct of its name. */
extern const struct field facts_fields[], port_fields[], interface_fields[], address_fields[],
	pci_fields[], slot_fields[], numa_fields[], gpu_fields[], vpd_fields[], card_event_fields[],
	meter_fields[], link_fields[], port_key_fields[], cable_fields[], trial_fields[];
/* The members of struct node_facts that may change after sysfs was read. */
extern const struct field notes_fields[];
/* These are parts of struct port. */
extern const struct field counter_fields[], verbs_fields[], reporter_fields[], manager_fields[];
/* A part of struct observation. */
extern const struct field tcp_fields[];

/* Each adds what the record describes to the node. It returns -1 if the record is not valid. */
int node_read_port(struct arena *arena, const char *line, struct node *node);
int node_read_interface(struct arena *arena, const char *line, struct node *node);
int node_read_numa(struct arena *arena, const char *line, struct node *node);
