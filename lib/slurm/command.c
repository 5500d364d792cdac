/* SPDX-License-Identifier: MIT */
#include "lib/slurm/command.h"

#include <errno.h>

#include "lib/base/child.h"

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

const char *slurm_run(struct slurm *slurm, const char *command, const char *const *arguments)
{
	struct arena *arena = slurm->arena;
	const char *scontrol = slurm->config->scontrol, *output;
	bool is_scontrol = text_is(command, "scontrol");
	struct strings argv = { 0 };

	PUSH(arena, &argv, is_scontrol ? scontrol : text_beside(arena, scontrol, command));
	do
		PUSH(arena, &argv, *arguments);
	while (*arguments++);

	int status = child_run(arena, argv.at, slurm->deadline, &output), error = errno;
	const char *call = is_scontrol ? text_format(arena, "scontrol %s", argv.at[1]) : command;
	slurm->output = output;
	slurm->timed_out = status < 0 && error == ETIMEDOUT;
	if (status == 0)
		return output;
	if (status > 0)
		slurm->problem = text_format(arena, "%s failed: %s", call,
					     text_quoted(arena, last_line(arena, output)));
	else
		slurm->problem =
			text_format(arena, "%s: %s", call,
				    slurm->timed_out ? "no answer within Timeout; is slurmctld up?"
						     : strerror(error));
	return NULL;
}

int slurm_cancel_step(struct slurm *slurm, uint32_t job_id, uint32_t step_id)
{
	return SLURM_RUN(slurm, "scancel", "--quiet",
			 text_format(slurm->arena, "%u.%u", job_id, step_id))
		       ? 0
		       : -1;
}
