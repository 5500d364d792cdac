/* SPDX-License-Identifier: MIT */
/* The node's IPoIB interface and its derived address, by OneSlurm's rules. */
#pragma once

#include "lib/model/node.h"

/* IPoIBInterface, else ib0, else the first by name; or the bond that it is in. NULL if absent. */
const struct interface *ipoib_interface(const struct config *config, const struct node *node);
/* What to call it when it is absent. */
const char *ipoib_expected_name(const struct config *config);

/* Whether this is an Ethernet address that the IPoIB address may be derived from. */
bool ipoib_is_source(const struct config *config, const struct node *node,
		     const struct address *address);

/* Derives from the first such address. Returns NULL, or why it cannot and the remedy. */
const char *ipoib_derive(struct arena *arena, const struct config *config, const struct node *node,
			 struct ipv4 *derived, const struct address **source);

/* The text of OneSlurm's netplan file. */
const char *ipoib_netplan(struct arena *arena, const char *interface, struct ipv4 address);
