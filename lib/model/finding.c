/* SPDX-License-Identifier: MIT */
#include "lib/model/finding.h"

const struct finding_kind finding_kinds[FINDING_COUNT] = {
#define AS_KIND(name, id, subject, traits) [FINDING_##name] = { id, SUBJECT_##subject, traits },
	FINDING_TABLE(AS_KIND)
};

const char *const severity_names[] = { "info", "warning", "critical", NULL };

const char *finding_name(enum finding_id id)
{
	return finding_kinds[id].name;
}

enum finding_id finding_named(const char *name)
{
	for (enum finding_id id = FINDING_NONE; id < FINDING_COUNT; id++)
		if (text_is(finding_name(id), name))
			return id;
	return FINDING_NONE;
}

struct finding *finding_add(struct arena *arena, struct findings *findings, enum severity severity,
			    enum finding_id id, const char *subject, const char *format, ...)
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
				    enum finding_id id, const char *subject)
{
	FOR_EACH (finding, findings)
		if (finding->severity >= at_least && (!id || finding->id == id) &&
		    (!subject || text_is(finding->subject, subject)))
			return finding;
	return NULL;
}

const struct finding *findings_fault(const struct findings *findings)
{
	return findings_find(findings, SEVERITY_CRITICAL, FINDING_NONE, NULL);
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
	return severity_names[severity];
}

const char *severity_status(enum severity worst)
{
	return worst == SEVERITY_INFO ? "ok" : severity_name(worst);
}

const char *finding_line(struct arena *arena, const struct finding *finding)
{
	return text_format(arena, "%s %s: %s", finding_name(finding->id), finding->subject,
			   finding->message);
}
