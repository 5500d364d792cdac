/* SPDX-License-Identifier: MIT */
/* Whether a node is healthy. What could not be read is unknown, and never a fault. */
#pragma once

#include "lib/health/reason.h"

/* The history already holds this reading. The first critical finding is the best drain reason. */
struct findings judge_node(struct arena *arena, const struct config *config,
			   const struct node *node, const struct history *history);
/* The same for a history that does not hold it yet, and may be empty. */
struct findings judge_reading(struct arena *arena, const struct config *config,
			      const struct node *node, const struct history *earlier);
/* The verdict when the hardware did not answer, or the probe failed for another reason. */
struct findings judge_probe_failure(struct arena *arena, const struct config *config,
				    const struct history *history, bool timed_out,
				    const char *problem);

/* Fills in a verdict whose node and history are set, and drops the waivers that have cleared. */
void judge_verdict(struct arena *arena, const struct config *config, struct verdict *verdict);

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

#define FORGET_HINT "if that is meant, run slurm-ib check --forget"
#define REPORT(severity, id, ...)                                                                  \
	finding_add(judge->arena, judge->findings, severity, id, port->name, __VA_ARGS__)

void judge_card_events(const struct judge *judge, const struct port *port);
void judge_named(const struct judge *judge);
void judge_baseline(const struct judge *judge);
void judge_rails(const struct judge *judge);
void judge_count(const struct judge *judge);
void judge_link(const struct judge *judge, const struct port *port);
void judge_fabric(const struct judge *judge);
/* Adds the far end of its cable to each finding about a port. */
void judge_name_cables(const struct judge *judge);
void judge_pcie(const struct judge *judge);
void judge_ipoib(const struct judge *judge);

/* Lets a resume waive the finding. "what" is the kind of loss, and the level what is left. */
void judge_waivable(const struct judge *judge, struct finding *finding, const char *what,
		    const struct port *port, double level);
/* A candidate whose state is known, and is not ACTIVE. */
bool judge_is_inactive(const struct port *port);
/* A port has one such finding, and the gravest ground for it decides. */
void judge_report_inactive(const struct judge *judge, const struct port *port,
			   enum severity severity, const char *expectation, bool waivable);
void judge_failed_cards(const struct judge *judge);
bool judge_is_driverless_hca(const struct config *config, const struct pci *function);
void judge_report_driverless(const struct judge *judge, const struct pci *function,
			     enum severity severity, bool waivable);
