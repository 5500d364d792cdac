/* SPDX-License-Identifier: MIT */
/* Whether a node is healthy. What could not be read is unknown, and never a fault. */
#pragma once

#include "lib/health/reason.h"

/* The history already holds this reading. The first critical finding is the best drain reason. */
struct findings judge_node(struct arena *arena, const struct config *config,
			   const struct node *node, const struct history *history);

/* The same for a node of which nothing is remembered. */
struct findings judge_first_sight(struct arena *arena, const struct config *config,
				  const struct node *node);

/* The verdict when the hardware did not answer, or the probe failed for another reason. */
struct findings judge_probe_failure(struct arena *arena, const struct config *config,
				    const struct history *history, bool timed_out,
				    const char *problem);

/* MinPorts, or its default for this node. */
int judge_min_ports(const struct config *config, const struct node *node);

/* What the parts of judge_node share. */
struct judge {
	struct arena *arena;
	const struct config *config;
	const struct node *node;
	const struct history *history;
	struct findings *findings;
};

#define FORGET_HINT "if that is meant, run slurm-ib check --forget and resume the node"

void judge_presence(const struct judge *judge);
void judge_link(const struct judge *judge, const struct port *port);
void judge_ipoib(const struct judge *judge);
