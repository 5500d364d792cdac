/* SPDX-License-Identifier: MIT */
/* What is reported: what was seen, what was expected, and the remedy. */
#pragma once

#include "lib/base/text.h"
#include "lib/model/finding_table.h"

enum finding_id {
	FINDING_NONE,
#define AS_ID(name, ...) FINDING_##name,
	FINDING_TABLE(AS_ID) FINDING_COUNT,
#undef AS_ID
};

struct finding_kind {
	const char *name;
	enum subject_kind subject;
	unsigned traits;
};

extern const struct finding_kind finding_kinds[FINDING_COUNT];

enum severity {
	SEVERITY_INFO,
	SEVERITY_WARNING,
	SEVERITY_CRITICAL,
};

struct finding {
	enum finding_id id;
	enum severity severity;
	const char *subject; /* printable, like the message */
	const char *message;
	bool whole_step;   /* it is the same on every node of a step, so one node prints it */
	bool is_transient; /* a link that is still coming up looks like this */
	bool at_boot;	   /* hardware that has not worked yet in this boot looks like this */
	bool is_demanded;  /* by ib.conf, so no resume accepts it */
	bool is_loss;	   /* the node has less than its baseline */
	/* These name the port and the finding even after a rename: see waivers.h. */
	const char *port_id, *key;
	double level;	   /* the rate, lanes or GT/s that remain; less is worse */
	int64_t lapses_at; /* if it ends by itself; else 0 */
	int64_t since;	   /* the date of the first check in a row that had it; 0 if unknown */
};

struct findings {
	ARRAY_OF(struct finding);
};

const char *finding_name(enum finding_id id);
/* FINDING_NONE if there is no such id. */
enum finding_id finding_named(const char *name);

/* The result is valid until the next addition. */
struct finding *finding_add(struct arena *arena, struct findings *findings, enum severity severity,
			    enum finding_id id, const char *subject, const char *format, ...)
	PRINTF(6);

/* FINDING_NONE and NULL match any id and subject. Returns the first match, or NULL. */
const struct finding *findings_find(const struct findings *findings, enum severity at_least,
				    enum finding_id id, const char *subject);

/* The first critical one, which is the best drain reason; or NULL. */
const struct finding *findings_fault(const struct findings *findings);

/* SEVERITY_INFO if there is nothing worse. The value is also the exit status. */
enum severity findings_worst(const struct findings *findings);

/* "info", "warning", "critical" */
extern const char *const severity_names[];
const char *severity_name(enum severity severity);
/* The same, with "ok" in place of "info". */
const char *severity_status(enum severity worst);

/* "ID SUBJECT: MESSAGE" */
const char *finding_line(struct arena *arena, const struct finding *finding);
