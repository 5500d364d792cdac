/* SPDX-License-Identifier: MIT */
#include "lib/slurm/command.h"

#include <errno.h>

#include "lib/base/child.h"

enum {
	KEPT_BYTES = 1024
};

/*
 * Slurm's commands print their complaints about slurm.conf first, and the cause of a failure last.
 */
static const char *last_line(struct arena *arena, const char *output)
{
	struct strings lines = text_split(arena, output, '\n');

	while (lines.count > 1 && !*lines.at[lines.count - 1])
		lines.count--;
	return lines.at[lines.count - 1];
}

static const char *const *argv_of(const struct slurm *slurm, const char *command,
				  const char *const *arguments)
{
	const char *scontrol = slurm->config->scontrol;
	struct strings argv = { 0 };

	PUSH(slurm->arena, &argv,
	     text_is(command, "scontrol") ? scontrol
					  : text_beside(slurm->arena, scontrol, command));
	do
		PUSH(slurm->arena, &argv, *arguments);
	while (*arguments++);
	return argv.at;
}

/* Call this at once, as it reads errno. */
static int note_outcome(struct slurm *slurm, const char *command, const char *verb, int status)
{
	struct arena *arena = slurm->arena;
	int error = errno;

	slurm->timed_out = status < 0 && error == ETIMEDOUT;
	if (status == 0)
		return 0;

	const char *call =
		text_is(command, "scontrol") ? text_format(arena, "scontrol %s", verb) : command;
	const char *silence = text_after(command, "sacct")
				      ? "no answer in time; is slurmdbd up?"
				      : "no answer within Timeout; is slurmctld up?";
	if (status > 0)
		slurm->problem = text_format(arena, "%s failed: %s", call,
					     text_quoted(arena, last_line(arena, slurm->output)));
	else
		slurm->problem = text_format(arena, "%s: %s", call,
					     slurm->timed_out ? silence : strerror(error));
	return -1;
}

const char *slurm_run(struct slurm *slurm, const char *command, const char *const *arguments)
{
	int status = child_run(slurm->arena, argv_of(slurm, command, arguments), slurm->deadline,
			       &slurm->output);

	return note_outcome(slurm, command, arguments[0], status) ? NULL : slurm->output;
}

struct line_taker {
	void (*take)(void *context, const char *line);
	void *context;
	char *last; /* lines, which may give the cause of a failure */
};

static void take_line(void *context, const char *line)
{
	struct line_taker *taker = context;
	size_t length = strlen(taker->last), added = strnlen(line, KEPT_BYTES - 2);
	size_t kept = length + added + 2 > KEPT_BYTES ? 0 : length;

	memcpy(mempcpy(taker->last + kept, line, added), "\n", 2);
	taker->take(taker->context, line);
}

int slurm_run_by_line(struct slurm *slurm, const char *command, const char *const *arguments,
		      void (*take)(void *context, const char *line), void *context)
{
	struct line_taker taker = { take, context, arena_alloc(slurm->arena, KEPT_BYTES, 1) };
	int status = child_run_by_line(slurm->arena, argv_of(slurm, command, arguments),
				       slurm->deadline, take_line, &taker);

	slurm->output = taker.last;
	return note_outcome(slurm, command, arguments[0], status);
}

int slurm_cancel_step(struct slurm *slurm, uint32_t job_id, uint32_t step_id)
{
	return SLURM_RUN(slurm, "scancel", "--quiet",
			 text_format(slurm->arena, "%u.%u", job_id, step_id))
		       ? 0
		       : -1;
}
