/* SPDX-License-Identifier: MIT */
/* What a run leaves for administrators: the log and the metrics. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <syslog.h>

#include "lib/base/clock.h"
#include "lib/gate/run.h"
#include "lib/health/metrics.h"

void run_log(struct run *run, enum severity severity, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *line = text_vformat(run->arena, format, arguments);
	va_end(arguments);
	PUSH(run->arena, &run->log, ((struct log_entry){ severity, line }));
}

void run_log_once(struct run *run, struct standing *standing, enum severity severity,
		  const char *line)
{
	if (line && !text_is(line, standing->last_decision))
		run_log(run, severity, "%s", line);
	standing->last_decision = line;
}

void run_log_now(struct arena *arena, enum severity severity, const char *format, ...)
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

/* The findings that the run before did not have, and those that have gone. */
static void log_changes(const struct run *run)
{
	const struct findings *findings = &run->decision.verdict.findings;

	FOR_EACH (finding, findings) {
		const char *line = finding_line(run->arena, finding);
		bool critical = finding->severity == SEVERITY_CRITICAL;

		if (!has(&run->earlier_history.findings, finding))
			run_log_now(run->arena, finding->severity, "%s: %s%s",
				    severity_name(finding->severity), line,
				    critical && run->config.action == ACTION_REPORT
					    ? " (Action=report: not drained)"
					    : "");
		else if (critical || finding->id == FINDING_CONFIG_INVALID)
			fprintf(stderr, "slurm-ib: %s: %s\n", severity_name(finding->severity),
				line);
	}
	FOR_EACH (earlier, &run->earlier_history.findings)
		if (run->reading.node->ports.count &&
		    !findings_find(findings, SEVERITY_INFO, earlier->id, earlier->subject))
			run_log_now(run->arena, SEVERITY_INFO, "cleared: %s %s",
				    finding_name(earlier->id), earlier->subject);
}

static void write_metrics(const struct run *run)
{
	const struct verdict *verdict = &run->decision.verdict;
	const char *path = run->config.metrics_file;
	struct standing standing = run->decision.standing;

	standing.returns_at = verdict_wall_time(verdict, standing.returns_at);

	const char *metrics = metrics_format(run->arena, &run->config, verdict, &standing,
					     clock_now() - run->started);
	if (file_replace_at(AT_FDCWD, path, metrics))
		run_log_now(run->arena, SEVERITY_WARNING, "cannot write MetricsFile %s: %s", path,
			    strerror(errno));
}

void run_report(struct run *run)
{
	if (run->state_problem)
		run_log_now(run->arena, SEVERITY_WARNING, "trouble with StateDir: %s",
			    run->state_problem);
	if (run->baseline_problem)
		run_log_now(run->arena, SEVERITY_WARNING, "trouble with BaselineDir: %s",
			    run->baseline_problem);
	log_changes(run);
	FOR_EACH (entry, &run->log)
		run_log_now(run->arena, entry->severity, "%s", entry->line);
	if (run->config.metrics_file)
		write_metrics(run);
}
