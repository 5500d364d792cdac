/* SPDX-License-Identifier: MIT */
/* Our drain reasons: "slurm-ib: ID SUBJECT: MESSAGE [TAG]". */
#pragma once

#include "lib/health/old_formats.h"
#include "lib/health/verdict.h"

#define REASON_PREFIX "slurm-ib: "

/* What the node has less of than its baseline, for other nodes to compare with. */
struct shortfall {
	const char *has;       /* its shape now, where that is not the tag's */
	const char *slow_pcie; /* the GT/s of its slow PCIe paths, as a shape */
};

extern const struct field shortfall_fields[];
struct shortfall shortfall_of(struct arena *arena, const struct verdict *verdict,
			      const struct tag *tag);

/* What a node was drained for. */
struct reason {
	enum finding_id id; /* FINDING_NONE if the reason is not ours */
	const char *subject, *message;
	enum repeat repeat;
	bool has_tag;		 /* even if its id is of a later release */
	bool has_note;		 /* an administrator's, after the tag */
	bool lists_faults;	 /* as those of earlier releases do not */
	struct strings lost;	 /* the other ports that were lost then */
	struct strings subjects; /* of all that was critical then */

	struct tag tag;
	struct shortfall shortfall;
	const char *faults; /* what a resume accepts, as waivers_format writes it */
	const char *others; /* the subjects that the words do not name */
	double pcie;	    /* the lanes or GT/s that were too few */
	struct old_reason old;
};

const char *reason_format(struct arena *arena, const struct verdict *verdict,
			  const struct finding *fault, enum repeat repeat);
/* The same reason, with other words on a repeat. */
const char *reason_reword(struct arena *arena, const struct reason *reason, enum repeat repeat);
struct reason reason_read(struct arena *arena, const char *text);
/* The same for what slurmdbd has kept of one. Only its id, subject and message are set. */
struct reason reason_read_accounted(struct arena *arena, const char *text);
/* "leaf3 port 17", or NULL. */
const char *reason_cable(struct arena *arena, const struct reason *reason);
