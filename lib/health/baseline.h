/* SPDX-License-Identifier: MIT */
/* What a node should have: the best that it has shown, across reboots. */
#pragma once

#include "lib/health/shape.h"
#include "lib/health/tag.h"
#include "lib/health/waivers.h"
#include "lib/model/finding.h"

/* A port that was active. It is known by its card's GUID, else by its PCI address. */
struct expected_port {
	uint64_t guid;
	const char *pci;
	int number;
	const char *name, *interface; /* as it was last seen, for messages and for Devices */
	enum link_layer link_layer;   /* LINK_OTHER in state format 1, which lacks it */
	uint64_t prefix;
	int64_t since;
	double rate;
	double path[PCIE_MEASURES];
	/* Where its cable led, and whether that switch had a link to another. */
	uint64_t switch_guid;
	int switch_port;
	const char *switch_name;
	bool had_uplink;
	bool accepted;		/* its PCIe path, by check --forget */
	const struct port *now; /* in the node that the baseline was last advanced with, or NULL */
};

enum baseline_origin {
	BASELINE_NEW,	    /* Slurm may still know better */
	BASELINE_INHERITED, /* the node has not shown the shape that Slurm had for it */
	BASELINE_OWN,
};

struct baseline {
	enum baseline_origin origin;
	struct {
		ARRAY_OF(struct expected_port);
	} ports;
	struct {
		ARRAY_OF(uint64_t);
	} cards; /* the GUID of every RDMA device that was seen last, candidate or not */
	struct waivers waivers;
	const char *selection; /* see struct tag */
	int64_t accepted;      /* when check --forget ran */
	struct tag inherited;
};

/* The baseline with this reading added. Another machine's is dropped. */
struct baseline baseline_advance(struct arena *arena, const struct baseline *earlier,
				 const struct config *config, const struct node *node);
/* check --forget: the node as it is now is what is intended. */
struct baseline baseline_accept(struct arena *arena, const struct config *config,
				const struct node *node);

const struct expected_port *baseline_of(const struct baseline *baseline, const struct port *port);
/* The cable of the port with this name: as it is known now, else as it was before it went down. */
struct cable baseline_cable(const struct baseline *baseline, const struct node *node,
			    const char *name);
/*
 * The shape that Slurm had for the node, until the node has reached it; after that, an empty one.
 */
struct shape baseline_inherited_shape(struct arena *arena, const struct baseline *baseline);

/* The ports of the baseline itself, each at its best rate. */
struct shape baseline_own_shape(struct arena *arena, const struct baseline *baseline);
/* Four characters that stand for a card's GUID in a tag. */
const char *baseline_card_digest(struct arena *arena, uint64_t guid);
/* The key of a waiver for this kind of loss on that port. */
const char *expected_key(struct arena *arena, const char *what, const struct expected_port *port);
