/* SPDX-License-Identifier: MIT */
/* The health rules, one topic in each judge_*.c, and what they share. judge.c runs them. */
#pragma once

#include "lib/health/history.h"

struct judge {
	struct arena *arena;
	const struct config *config;
	const struct node *node;
	const struct history *history;
	struct findings *findings;
};

#define FORGET_HINT "if the hardware was changed on purpose, run slurm-ib check --forget"
#define REPORT(severity, id, ...)                                                                  \
	finding_add(judge->arena, judge->findings, severity, id, port->name, __VA_ARGS__)

void judge_card_events(const struct judge *judge, const struct port *port);
void judge_failed_cards(const struct judge *judge);
void judge_named(const struct judge *judge);
void judge_baseline(const struct judge *judge);
void judge_count(const struct judge *judge);
void judge_link(const struct judge *judge, const struct port *port);
void judge_fabric(const struct judge *judge);
void judge_reach(const struct judge *judge);
void judge_pcie(const struct judge *judge);
void judge_ipoib(const struct judge *judge);
void judge_roce(const struct judge *judge);
void judge_unknown_speed(const struct judge *judge);
/* Names in ib.conf that would match but for their case. */
void judge_spelling(const struct judge *judge);
/* Adds the far end of the port's cable to each finding about a port. */
void judge_name_cables(const struct judge *judge);

/* MinPorts, or its default for this node. */
int judge_min_ports(const struct config *config, const struct node *node);
/* Whether MinRate, MinPCIeWidth, MinPCIeSpeed and Firmware hold for the port. */
bool judge_has_minimums(const struct judge *judge, const struct port *port);
/* Whether the port is a candidate whose state is known, and is not ACTIVE. */
bool judge_is_inactive(const struct port *port);
bool judge_is_driverless_hca(const struct config *config, const struct node *node,
			     const struct pci *function);

const char *judge_port_id(const struct judge *judge, const struct port *port);

/* Why a port or a card should work. */
enum ground {
	BY_BASELINE,
	BY_CONFIG,
	BY_NOTHING,
};

/* Several rules may report the same port or card. It gets one finding, of the worst severity. */
void judge_report_inactive(const struct judge *judge, const struct port *port,
			   enum severity severity, const char *expectation, enum ground ground);
void judge_report_driverless(const struct judge *judge, const char *address, enum severity severity,
			     enum ground ground);
