/* SPDX-License-Identifier: MIT */
#include "cli/accounting/query.h"

#include <strings.h>
#include <time.h>

#include "lib/base/clock.h"
#include "lib/base/number.h"
#include "lib/model/cable.h"

/* "7days", "12h" or "now-2weeks". Returns -1 for anything else. */
static int64_t seconds_ago(const char *text)
{
	static const struct {
		const char *name;
		int64_t seconds;
	} units[] = { { "seconds", 1 },
		      { "minutes", MINUTE },
		      { "hours", HOUR },
		      { "days", DAY },
		      { "weeks", (int64_t)7 * DAY } };
	uint64_t count;

	text += strncasecmp(text, "now-", strlen("now-")) ? 0 : strlen("now-");
	if (number_scan(&text, 10, &count) || count > UINT32_MAX)
		return -1;
	text += strspn(text, " ");
	for (size_t i = 0; *text && i < LENGTH(units); i++)
		if (strncasecmp(text, units[i].name, strlen(text)) == 0)
			return (int64_t)count * units[i].seconds;
	return -1;
}

/* Local time. Returns -1 for anything else. */
static int64_t date_of(const char *text, time_t now)
{
	static const char *const formats[] = { "%F", "%FT%R", "%FT%T", "%F %R", "%F %T" };
	bool is_yesterday = strcasecmp(text, "yesterday") == 0;
	struct tm today;

	if ((is_yesterday || strcasecmp(text, "today") == 0) && localtime_r(&now, &today))
		return mktime(&(struct tm){ .tm_year = today.tm_year,
					    .tm_mon = today.tm_mon,
					    .tm_mday = today.tm_mday - is_yesterday,
					    .tm_isdst = -1 });
	for (size_t i = 0; i < LENGTH(formats); i++) {
		struct tm parts = { .tm_isdst = -1 };

		if (!text_is(strptime(text, formats[i], &parts), ""))
			continue;

		/* mktime takes 30 February for a day in March. */
		int day = parts.tm_mday;
		time_t time = mktime(&parts);
		return parts.tm_mday == day ? time : -1;
	}
	return -1;
}

enum status query_read_since(const struct cli *cli, const char *text, int64_t *since)
{
	time_t now = time(NULL);
	int64_t ago = seconds_ago(text);

	*since = ago < 0 ? date_of(text, now) : ago < now ? now - ago : 0;
	if (*since < 0)
		return cli_fail(cli, STATUS_USAGE,
				"--since %s is not a time; give one such as 7days, 12hours, "
				"yesterday, 2026-01-31 or 2026-01-31T14:00",
				text_quoted(cli->arena, text));
	if (*since > now)
		return cli_fail(cli, STATUS_USAGE,
				"--since %s is in the future; give an earlier time",
				text_quoted(cli->arena, text));
	return STATUS_OK;
}

struct slurm query_start(const struct cli *cli, const struct config *config, bool is_long)
{
	return (struct slurm){ cli->arena, config,
			       .deadline = clock_now() + config->timeout * (is_long ? 30 : 2) };
}

const char *query_problem(const struct slurm *slurm)
{
	if (slurm_lacks_accounting(slurm))
		return "this cluster has no slurmdbd, so Slurm keeps no record of past jobs and "
		       "drains; search the nodes' syslog for slurm-ib, or run slurm-ib check "
		       "--history on a node";
	if (strstr(slurm->output, "Access/permission denied"))
		return "slurmdbd hides the nodes' drains from this user, as with "
		       "PrivateData=events; a Slurm operator can see them";
	return text_format(slurm->arena, "cannot ask slurmdbd: %s", slurm->problem);
}
