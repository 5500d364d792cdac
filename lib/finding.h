/* SPDX-License-Identifier: MIT */
/* What we have to tell: what was seen, what was expected, and the cure. */
#pragma once

#include "lib/text.h"

enum severity {
	SEVERITY_INFO,
	SEVERITY_WARNING,
	SEVERITY_CRITICAL,
};

struct finding {
	const char *id;
	enum severity severity;
	const char *subject; /* printable, like the message */
	const char *message;
	bool whole_step; /* it is the same on every node of a step, so one node prints it */
	bool may_pass;	 /* a link that is still coming up would look like this */
};

struct findings {
	ARRAY_OF(struct finding);
};

/* The result is valid until the next addition. The id is not copied. */
struct finding *finding_add(struct arena *arena, struct findings *findings, enum severity severity,
			    const char *id, const char *subject, const char *format, ...) PRINTF(6);

/* NULL for the id or the subject matches any. Returns the first match, or NULL. */
const struct finding *findings_find(const struct findings *findings, enum severity at_least,
				    const char *id, const char *subject);

/* SEVERITY_INFO if there is nothing worse. The value is also the exit status. */
enum severity findings_worst(const struct findings *findings);

/* "info", "warning", "critical" */
const char *severity_name(enum severity severity);
/* The same, with "ok" in place of "info". */
const char *severity_status(enum severity worst);

/* "ID SUBJECT: MESSAGE" */
const char *finding_line(struct arena *arena, const struct finding *finding);
