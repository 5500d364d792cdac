/* SPDX-License-Identifier: MIT */
/* Whether a node is healthy. What could not be read is unknown, and never a fault. */
#pragma once

#include "lib/health/history.h"

/* The history already holds this reading. The first critical finding is the best drain reason. */
struct findings judge_node(struct arena *arena, const struct config *config,
			   const struct node *node, const struct history *history);

/* The verdict when the hardware did not answer, or the probe failed for another reason. */
struct findings judge_silence(struct arena *arena, const struct config *config,
			      const struct history *history, bool timed_out, const char *problem);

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
/* cause.c reads these back from a drain's reason, since a reboot loses the history. */
#define EARLIER_RATE "ran at "
#define EARLIER_PLACE "gone from "
#define NAMED_BY_DEVICES "Devices names it"

void judge_presence(const struct judge *judge);
void judge_link(const struct judge *judge, const struct port *port);
void judge_ipoib(const struct judge *judge);
