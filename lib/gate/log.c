/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <syslog.h>

#include "lib/gate/run.h"

void log_line(struct arena *arena, enum severity severity, const char *format, ...)
{
	static const int priorities[] = { LOG_NOTICE, LOG_WARNING, LOG_ERR };
	va_list arguments;

	va_start(arguments, format);
	const char *line = text_printable(arena, text_vformat(arena, format, arguments));
	va_end(arguments);
	fprintf(stderr, "slurm-ib: %s\n", line);
	openlog("slurm-ib-prolog", LOG_PID, LOG_DAEMON);
	syslog(priorities[severity], "%s", line);
}

static bool has(const struct findings *findings, const struct finding *wanted)
{
	const struct finding *found =
		findings_find(findings, SEVERITY_INFO, wanted->id, wanted->subject);

	return found && found->severity == wanted->severity;
}

void log_changes(const struct run *run)
{
	const struct checkup *checkup = &run->checkup;

	FOR_EACH (finding, &checkup->verdict.findings) {
		const char *line = finding_line(run->arena, finding);
		bool critical = finding->severity == SEVERITY_CRITICAL;

		if (!has(&checkup->earlier_findings, finding))
			log_line(run->arena, finding->severity, "%s: %s%s",
				 severity_name(finding->severity), line,
				 critical && run->config.action == ACTION_REPORT
					 ? " (Action=report: not drained)"
					 : "");
		else if (critical)
			fprintf(stderr, "slurm-ib: critical: %s\n", line);
	}
	FOR_EACH (earlier, &checkup->earlier_findings)
		if (checkup->verdict.conclusive && checkup->verdict.node->ports.count &&
		    !findings_find(&checkup->verdict.findings, SEVERITY_INFO, earlier->id,
				   earlier->subject))
			log_line(run->arena, SEVERITY_INFO, "cleared: %s %s",
				 finding_name(earlier->id), earlier->subject);
}
