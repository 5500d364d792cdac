/* SPDX-License-Identifier: MIT */
/* Our drain reasons: "slurm-ib: ID SUBJECT: MESSAGE". */
#pragma once

#include "lib/health/verdict.h"

#define REASON_PREFIX "slurm-ib: "

/* Phrases of a finding's message that reason_read looks for. Reasons in Slurm hold them. */
#define EARLIER_RATE "ran at "
#define EARLIER_PLACE "gone from "
#define NAMED_BY_DEVICES "Devices names it"

/* What a node was drained for. */
struct reason {
	enum finding_id id; /* FINDING_NONE if the reason is not ours */
	const char *subject;
	double earlier_rate;	   /* or 0 */
	const char *earlier_place; /* a PCI address, or "" */
	bool named_by_devices;
	struct strings also_lost; /* other ports */
	bool held;		  /* it is the third drain within a day */
};

/* For a verdict with a fault. */
const char *reason_format(struct arena *arena, const struct verdict *verdict, bool held);
struct reason reason_read(struct arena *arena, const char *text);

/*
 * The subject or other port that has not recovered yet, or NULL. No finding is not enough: after a
 * reboot, a dead port looks like one that never had a cable.
 */
const char *reason_awaits(const struct config *config, const struct verdict *verdict,
			  const struct reason *reason);
bool verdict_has_lost(const struct verdict *verdict, const char *port);
