/* SPDX-License-Identifier: MIT */
/* A baseline as a tag, from which a node with no disk gets its shape and its waivers back. */
#pragma once

#include "lib/health/baseline.h"

struct tag baseline_tag(struct arena *arena, const struct baseline *baseline);
/* For a baseline whose origin is new. The tag may be empty. */
void baseline_inherit(struct arena *arena, struct baseline *baseline, const struct tag *tag,
		      const char *boot_id);

/* Whether it may be this machine's. A cloned image brings another's. */
bool baseline_is_of(struct arena *arena, const struct baseline *baseline, const struct node *node);
/* These two are part of baseline_advance. */
void baseline_note_machine(struct arena *arena, struct baseline *baseline,
			   const struct config *config, const struct node *node);
void baseline_settle_inheritance(struct arena *arena, struct baseline *baseline,
				 const struct config *config, const struct node *node);

/* The shape that Slurm had for the node, until the node has reached it; then an empty one. */
struct shape baseline_inherited_shape(struct arena *arena, const struct baseline *baseline);
bool baseline_lacks_inherited(struct arena *arena, const struct baseline *baseline);

/* The inherited shape and the node's own; of the compute ports only, where the tag tells them. */
struct shape_pair {
	struct shape wanted, have;
};

struct shape_pair baseline_compare_inherited(struct arena *arena, const struct baseline *baseline,
					     const struct config *config, const struct node *node);
/* The Gb/s that such a comparison would find after a reboot; 0 if there is no loss to accept. */
double baseline_total_after(struct arena *arena, const struct baseline *baseline,
			    const struct waivers *losses);
