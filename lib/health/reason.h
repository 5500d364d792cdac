/* SPDX-License-Identifier: MIT */
/* Our drain reasons: "slurm-ib: ID SUBJECT: MESSAGE [TAG]". */
#pragma once

#include "lib/health/verdict.h"

#define REASON_PREFIX "slurm-ib: "

/* Phrases that reason_read looks for, since the reasons of release 0.1.0 have no tag. */
#define EARLIER_RATE "ran at "
#define EARLIER_PLACE "gone from "
#define NAMED_BY_DEVICES "Devices names it"

/* What follows this is a switch's own text, in which no phrase counts. */
#define CABLE_TO "; cable to "

/* What a node was drained for. */
struct reason {
	enum finding_id id; /* FINDING_NONE if the reason is not ours */
	const char *subject, *message;
	bool held; /* it is the third drain within a day */
	bool has_tag;
	struct tag tag;
	double pcie;   /* the lanes or GT/s that were too few */
	bool has_note; /* an administrator's, after the tag */

	double earlier_rate;	   /* or 0 */
	const char *earlier_place; /* a PCI address, or "" */
	bool named_by_devices;
	struct strings also_lost; /* other ports */
};

const char *reason_format(struct arena *arena, const struct verdict *verdict,
			  const struct finding *fault, bool held);
/* The same reason, less its word of a third drain. */
const char *reason_without_hold(struct arena *arena, const char *text);
struct reason reason_read(struct arena *arena, const char *text);

/* The subject or other port of the reason that is not known to have recovered, or NULL. */
const char *reason_awaits(struct arena *arena, const struct config *config,
			  const struct verdict *verdict, const struct reason *reason);
bool verdict_has_lost(const struct verdict *verdict, const char *port);
