/* SPDX-License-Identifier: MIT */
/* The ports of a rank: which it tries in each pass of --each-port, and which went down. */
#pragma once

#include "lib/state/saved_fabric.h"

struct pool_port {
	const char *name; /* NULL: none */
	const char *plane;
	const char *slot; /* its PCI address and number, or "" */
	float rate;
};

struct pool_ports {
	ARRAY_OF(struct pool_port);
};

/* To and from "NAME/PLANE/SLOT/RATE,...", in which a pool goes to the helper and to the other
 * ranks. */
const char *ports_pack(struct arena *arena, const struct ports *pool);
struct pool_ports ports_unpack(struct arena *arena, const char *packed);

/* A port for each rail: on each plane, those of the pool that has the most. No plane means any. */
struct pool_ports ports_rails(struct arena *arena, const struct pool_ports *pools, int size);
/*
 * The pool's port on each rail, or NULL. A port takes the rail that is in its slot, so that the
 * loss of one port does not move the others. The rest go in the order of their names.
 */
const struct pool_port **ports_on_rails(struct arena *arena, const struct pool_ports *pool,
					const struct pool_ports *rails);
/*
 * The rank's port in each pass, given every rank's pool. A pass is a rail: a rank that lacks it
 * takes another port of that plane, if it has one. There is at least one pass.
 */
struct pool_ports ports_schedule(struct arena *arena, const struct pool_ports *pools, int size,
				 int rank);

/* "mlx5_0:1 to leaf3 port 17", for each port whose cable is known, with tabs between. */
const char *cables_pack(struct arena *arena, const struct saved_fabric *fabric);
/* Those of the named ports. The packed text may be NULL. */
const char *cables_of(struct arena *arena, const char *packed, const struct strings *names,
		      const char *separator);

/* Those of the named ports that are known not to be active, with commas between; or NULL. */
const char *ports_down(struct sysroot *root, const struct strings *names);
