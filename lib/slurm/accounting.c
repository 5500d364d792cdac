/* SPDX-License-Identifier: MIT */
#include "lib/slurm/accounting.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
	TIME_MIN = 1000000 /* Slurm refuses less */
};

static const char *time_argument(struct arena *arena, const char *key, int64_t time)
{
	return text_format(arena, "%s=uts%" PRId64, key, MAX(time, TIME_MIN));
}

/* Seconds since the epoch have no time zone, and no hour that comes twice. */
static int ask(struct slurm *slurm, const char *command, const char *const *arguments,
	       void (*take)(void *, const char *), void *reader)
{
	setenv("SLURM_TIME_FORMAT", "%s", true);

	int result = slurm_run_by_line(slurm, command, arguments, take, reader);
	unsetenv("SLURM_TIME_FORMAT");
	return result;
}

static int ask_sacct(struct slurm *slurm, const char *which, bool wants_only_records,
		     struct job_rows *rows)
{
	struct job_reader reader = { slurm->arena, .wants_only_records = wants_only_records };
	int result =
		ask(slurm, "sacct",
		    WORDS("--local", "--allusers", "--allocations", "--duplicates", "--noheader",
			  "--parsable", "--delimiter", SACCT_NEXT, "--format", SACCT_FIELDS, which),
		    job_reader_take, &reader);

	*rows = reader.rows;
	return result;
}

int slurm_ask_runs(struct slurm *slurm, const char *name, struct job_rows *rows)
{
	return ask_sacct(slurm, text_format(slurm->arena, "--jobs=%s", name), false, rows);
}

int slurm_ask_recorded_runs(struct slurm *slurm, int64_t since, struct job_rows *rows)
{
	return ask_sacct(slurm, time_argument(slurm->arena, "--starttime", since), true, rows);
}

int slurm_ask_drains(struct slurm *slurm, int64_t since, int64_t until, struct drain_rows *rows)
{
	struct drain_reader reader = { .arena = slurm->arena };
	int result = ask(slurm, "sacctmgr",
			 WORDS("--noheader", "--parsable2", "show", "event", "Event=Node",
			       "Reason=slurm-ib:", time_argument(slurm->arena, "Start", since),
			       time_argument(slurm->arena, "End", until + 1),
			       text_format(slurm->arena, "Format=%s", EVENT_FIELDS)),
			 drain_reader_take, &reader);

	drain_rows_join(&reader.rows);
	*rows = reader.rows;
	return result;
}

int slurm_set_system_comment(struct slurm *slurm, const char *name, const char *comment)
{
	const char *setting = text_format(slurm->arena, "SystemComment=%s", comment);

	return SLURM_RUN(slurm, "sacctmgr", "--immediate", "modify", "job", "where",
			 text_format(slurm->arena, "JobID=%s", name), "set", setting)
		       ? 0
		       : -1;
}

bool slurm_lacks_accounting(const struct slurm *slurm)
{
	return strstr(slurm->output, "accounting storage is disabled") ||
	       strstr(slurm->output, "not running a supported accounting_storage");
}
