/* SPDX-License-Identifier: MIT */
#include "lib/finding.h"

struct finding *finding_add(struct arena *arena, struct findings *findings, enum severity severity,
			    const char *id, const char *subject, const char *format, ...)
{
	struct finding finding = { .id = id, .severity = severity };
	va_list arguments;

	va_start(arguments, format);
	finding.message = text_printable(arena, text_vformat(arena, format, arguments));
	va_end(arguments);
	finding.subject = text_printable(arena, subject);
	PUSH(arena, findings, finding);
	return &findings->at[findings->count - 1];
}

const struct finding *findings_find(const struct findings *findings, enum severity at_least,
				    const char *id, const char *subject)
{
	FOR_EACH (finding, findings)
		if (finding->severity >= at_least && (!id || text_is(finding->id, id)) &&
		    (!subject || text_is(finding->subject, subject)))
			return finding;
	return NULL;
}

enum severity findings_worst(const struct findings *findings)
{
	enum severity worst = SEVERITY_INFO;

	FOR_EACH (finding, findings)
		if (finding->severity > worst)
			worst = finding->severity;
	return worst;
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { "info", "warning", "critical" };

	return names[severity];
}

const char *severity_status(enum severity worst)
{
	return worst == SEVERITY_INFO ? "ok" : severity_name(worst);
}

const char *finding_line(struct arena *arena, const struct finding *finding)
{
	return text_format(arena, "%s %s: %s", finding->id, finding->subject, finding->message);
}
