/* SPDX-License-Identifier: MIT */
/* What a node should have: what it has shown for long enough, across reboots. */
#pragma once

#include "lib/health/rails.h"
#include "lib/health/shape.h"
#include "lib/health/tag.h"
#include "lib/health/waivers.h"

enum port_role {
	ROLE_UNKNOWN,
	ROLE_COMPUTE, /* a healthy node's pool has held it */
	ROLE_OTHER,   /* it has only ever worked outside the pool, as for storage */
};

/* What the self-test last showed of a port, from the best to the worst. */
enum reach {
	REACH_UNTESTED,
	REACH_PASSED,
	REACH_NEVER,	/* no port of its fabric reaches another, and this one never has */
	REACH_DOUBTFUL, /* it has failed, and so have all others */
	REACH_SUSPECT,	/* it has failed, and stands out */
	REACH_DEAD,	/* and nothing but its link explains that */
};

struct fabric_id {
	uint64_t prefix;
	struct manager manager;
};

/* A port is known by its card's GUID, else by its PCI address. */
struct known_port {
	uint64_t guid;
	const char *pci, *slot;	      /* the slot may be NULL */
	const char *name, *interface; /* as it was last seen, for messages and for Devices */
	int number;		      /* 0 for a card that has never had a driver */
	enum link_layer link_layer;   /* LINK_OTHER if that is not known */

	enum port_role role;
	bool is_expected; /* else it is new, or has no cable */
	bool is_seeded;	  /* only the like rails say that it should have its rate */
	bool accepted;	  /* as it was, by check --forget */
	int64_t since;
	double rate;
	double path[PCIE_MEASURES];
	struct fabric_id fabric;
	bool had_address; /* RoCE */
	int mtu;	  /* RoCE: the largest */

	/* Where its cable last led, and whether that switch had a link to another. */
	uint64_t switch_guid;
	const char *switch_name;
	int switch_port;
	bool had_uplink;
	/* Where it led at first. */
	uint64_t home_switch;
	const char *home_cable;

	enum reach reach;
	bool damages_data;
	const char
		*partners; /* the ids of ports that it has reached, with commas between; or NULL */

	/* These hold for one boot. */
	int64_t active_since,
		tested_since; /* its link has been up; the same at the last self-test */
	bool needs_retest;    /* it lost one round of that, and the second told nothing */
	int64_t better_since; /* it has been new, or faster than its rate */
	double better_rate;   /* the least since then */
	uint64_t link_downed;
	int64_t astray_since; /* it has been on another fabric than the others */
	bool has_left;	      /* and that is no failover */
	bool is_steady;	      /* its link has stayed up since it was last seen on its fabric */

	/* These are of the node that the baseline was last advanced with. */
	bool is_excluded;	/* by ib.conf */
	const struct port *now; /* or NULL */
};

enum baseline_origin {
	BASELINE_NEW,	    /* Slurm may still know better */
	BASELINE_INHERITED, /* the node has not shown the shape that Slurm had for it */
	BASELINE_OWN,
};

/* A copy shares its arrays. baseline_advance returns one with arrays of its own. */
struct baseline {
	enum baseline_origin origin;
	const char *first_boot; /* in which it began */
	bool is_seeded;		/* by the like rails, which are then never compared again */
	/* For an unset LinkLayer. It is undecided while the other kind of port may still come up.
	 */
	enum answer is_roce;
	bool is_undecided;
	struct {
		ARRAY_OF(struct known_port);
	} ports;
	struct {
		ARRAY_OF(uint64_t);
	} cards; /* what tells this machine from others: see baseline_is_of */
	struct waivers waivers;
	struct waivers ignored; /* what Ignore let pass in the last verdict, for the tag */
	const char *selection;	/* see struct tag */
	int64_t accepted;	/* when check --forget ran */
	struct tag inherited;
};

/* The baseline with this reading added, at that steady time. Another machine's is dropped. */
struct baseline baseline_advance(struct arena *arena, const struct baseline *earlier,
				 const struct config *config, const struct node *node, int64_t now);
/* check --forget: the node as it is now is what is intended. */
struct baseline baseline_accept(struct arena *arena, const struct config *config,
				const struct node *node, int64_t now);
/* Call this only with a healthy node, or one that has inherited the shape of its compute ports. */
void baseline_learn_roles(struct arena *arena, struct baseline *baseline,
			  const struct config *config, const struct node *node);
/* Enters the rails that are short as expected. */
void baseline_seed(struct arena *arena, struct baseline *baseline, const struct rails *rails);
/* Enters a port as expected: by its PCI address if that is not "", else by its name. */
void baseline_expect(struct arena *arena, struct baseline *baseline, const char *name,
		     const char *pci, double rate);

/* UNKNOWN if it has had no active port. */
enum answer baseline_is_roce(const struct baseline *baseline);
/* NULL if there is none. */
const struct known_port *baseline_of(const struct baseline *baseline, const struct port *port);
/* The cable of the port with this name: as it is known now, else as it was before it went down. */
struct cable baseline_cable(const struct baseline *baseline, const struct node *node,
			    const char *name);

/* The same for a port of the baseline, whatever has its name now. */
struct cable known_cable(const struct known_port *known);
/* "mlx5_0"; for a card that has never had a driver, its name as it is. */
const char *known_device(struct arena *arena, const struct known_port *known);
/* The port that a finding is about, be it gone or not. NULL if the baseline does not have it. */
const struct known_port *baseline_of_finding(struct arena *arena, const struct baseline *baseline,
					     const struct finding *finding);

/* It is expected, and ib.conf does not exclude it. */
static inline bool known_is_expected(const struct known_port *known)
{
	return known->is_expected && !known->is_excluded;
}

static inline bool known_is_active(const struct known_port *known)
{
	return known->now && port_is_active_candidate(known->now);
}

static inline const char *known_id(struct arena *arena, const struct known_port *known)
{
	return waiver_port_id(arena, known->guid, known->pci, known->number);
}
