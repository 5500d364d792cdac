/* SPDX-License-Identifier: MIT */
/*
 * InfiniBand management datagrams, as bytes. Only a Get can be built, and it carries no key.
 * A reply comes from another machine, so it is not trusted. Its M_Key is never read.
 */
#pragma once

#include "lib/model/cable.h"

enum {
	MAD_BYTES = 256
};

enum mad_class {
	MAD_ROUTED = 0x01, /* subnet management, to a LID */
	MAD_ADMINISTRATION = 0x03,
	MAD_PERFORMANCE = 0x04,
	MAD_DIRECTED = 0x81, /* subnet management, hop by hop */
};

enum mad_attribute {
	MAD_CLASS_PORT_INFO = 0x01,
	MAD_NODE_DESCRIPTION = 0x10,
	MAD_NODE_INFO = 0x11,
	MAD_PORT_COUNTERS = 0x12,
	MAD_PORT_INFO = 0x15,
	MAD_SM_INFO = 0x20,
};

struct mad {
	uint8_t bytes[MAD_BYTES];
	int lid; /* where a request goes */
};

/* The ports by which a request leaves each node, ours first. With no hop, our card answers. */
struct route {
	int hops;
	int ports[2];
};

/* The port is the one that the attribute is wanted of, or 0. */
struct mad mad_directed(struct route route, enum mad_attribute attribute, int port);
struct mad mad_routed(enum mad_class class, int lid, enum mad_attribute attribute, int port);
enum mad_class mad_class(const struct mad *mad);
int mad_class_version(const struct mad *mad);
void mad_set_id(struct mad *mad, uint32_t id);
bool mad_same_id(const struct mad *a, const struct mad *b);

enum mad_outcome {
	MAD_LOST,
	MAD_REFUSED,
	MAD_ANSWERED,
};

/* What is not a whole reply to this very request counts as lost. */
enum mad_outcome mad_check(const struct mad *request, const struct mad *reply, size_t length);

struct node_info {
	uint64_t guid;
	bool is_adapter, is_switch;
	int ports;
	int entry_port; /* by which the request came in */
};

struct port_info {
	int lid;
	bool is_down;
	/* A bit for each; bit 0 is SDR. */
	unsigned width, widths_enabled, speed, speeds_enabled;
	unsigned speeds_valid; /* by the capability masks, which a switch has in port 0 only */
};

/* These take a reply that passed mad_check. They return -1 if it makes no sense. */
int mad_node_info(const struct mad *reply, struct node_info *node);
int mad_port_info(const struct mad *reply, struct port_info *port);
int mad_counters(const struct mad *reply, int port, int counts[FAR_COUNTERS]);
void mad_description(const struct mad *reply, char text[65]);
/* 0 unless it is the master. */
uint64_t mad_master_guid(const struct mad *reply);

/* How the link runs, and the best that both of its ends enable. */
void mad_link_modes(const struct port_info *near, const struct port_info *far, struct cable *cable);
