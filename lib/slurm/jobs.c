/* SPDX-License-Identifier: MIT */
#include "lib/slurm/jobs.h"

#include <stdlib.h>

#include "lib/slurm/output.h"

const char *slurm_list_jobs(struct slurm *slurm)
{
	return SLURM_RUN(slurm, "squeue", "--all", "--noheader", "--states=RUNNING", "--nodelist",
			 slurm->config->node_name, "--format=%A %D %N");
}

const char *slurm_list_completing(struct slurm *slurm)
{
	return SLURM_RUN(slurm, "squeue", "--all", "--noheader", "--states=COMPLETING",
			 "--format=%A");
}

int slurm_ask_job(struct slurm *slurm, const char *id, struct slurm_job *job)
{
	struct arena *arena = slurm->arena;
	const char *shown = SLURM_RUN(slurm, "scontrol", "show", "job", id);
	const char *in_array = text_format(arena, "JobId=%s ArrayJobId=%s ArrayTaskId=", id, id);
	const char *task = shown ? slurm_line(arena, shown, in_array) : NULL;

	job->name = id;
	/* One task of an array has the array's own id, which to scontrol means every task. */
	if (task) {
		job->name =
			text_format(arena, "%s_%.*s", id, (int)strspn(task, "0123456789"), task);
		shown = SLURM_RUN(slurm, "scontrol", "show", "job", job->name);
	}
	if (!shown || !strstr(shown, "JobId="))
		return -1;
	job->admin_comment = slurm_line(arena, shown, "AdminComment=");

	const char *line = slurm_line(arena, shown, "Requeue=");
	const char *count = line ? strstr(line, " Restarts=") : NULL;
	job->restarts = count ? (uint16_t)strtol(count + strlen(" Restarts="), NULL, 10) : 0;
	return 0;
}

int slurm_set_admin_comment(struct slurm *slurm, const struct slurm_job *job, const char *text)
{
	const char *which = text_format(slurm->arena, "JobId=%s", job->name);
	const char *setting = text_format(slurm->arena, "AdminComment=%s", text);

	return SLURM_RUN(slurm, "scontrol", "update", which, setting) ? 0 : -1;
}

int slurm_notify(struct slurm *slurm, const char *id, const char *text)
{
	return SLURM_RUN(slurm, "scontrol", "notify", id, text) ? 0 : -1;
}
