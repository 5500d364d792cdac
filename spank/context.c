/* SPDX-License-Identifier: MIT */
/* What Slurm and the system say of this step or command. */
#include <fnmatch.h>
#include <slurm/slurm.h>

#include "spank/plugin.h"

enum {
	COMMAND_LINE_MAX = 1 << 20
};

static bool is_openmpi_daemon(const char *command)
{
	return text_is(text_basename(command), "orted") || text_is(text_basename(command), "prted");
}

/* mpirun starts one of these on each node, and the ranks there inherit its variables. */
static bool is_launcher_daemon(const char *command)
{
	const char *name = text_basename(command);

	return is_openmpi_daemon(command) || text_is(name, "pmi_proxy") ||
	       fnmatch("hydra_*proxy", name, 0) == 0;
}

bool step_is_batch(uint32_t step_id)
{
	return step_id == SLURM_BATCH_SCRIPT;
}

char *const *step_environment(const struct plugin *plugin)
{
	char **environment = NULL;

	spank_get_item(plugin->spank, S_JOB_ENV, &environment);
	return environment;
}

void step_change_environment(const struct plugin *plugin, const struct changes *changes)
{
	FOR_EACH (change, changes) {
		if (change->value)
			spank_setenv(plugin->spank, change->name, change->value, 1);
		else
			spank_unsetenv(plugin->spank, change->name);
	}
}

void context_describe_step(struct plugin *plugin)
{
	char **argv = NULL;
	int argc = 0;

	spank_get_item(plugin->spank, S_JOB_ID, &plugin->job_id);
	spank_get_item(plugin->spank, S_JOB_STEPID, &plugin->step_id);
	spank_get_item(plugin->spank, S_JOB_NNODES, &plugin->nodes);
	spank_get_item(plugin->spank, S_JOB_NODEID, &plugin->node_id);
	spank_get_item(plugin->spank, S_JOB_LOCAL_TASK_COUNT, &plugin->local_tasks);
	spank_get_item(plugin->spank, S_JOB_ARGV, &argc, &argv);
	plugin->command = text_copy(&plugin->arena, argc > 0 && argv[0] ? argv[0] : "");

	plugin->is_script =
		step_is_batch(plugin->step_id) || plugin->step_id == SLURM_INTERACTIVE_STEP;
	plugin->step.batch = plugin->is_script || is_launcher_daemon(plugin->command);
	if (plugin->is_script)
		plugin->node_id = 0;
}

/* Open MPI's mpirun starts its own node's ranks itself, if that node is one of the job's. */
static enum mpirun_ranks ranks_beside_mpirun(const struct plugin *plugin,
					     const struct environment *environment)
{
	const char *count = environment_get(environment->inherited, "SLURM_JOB_NUM_NODES");
	uint64_t job_nodes;

	if (!is_openmpi_daemon(plugin->command) || !count || number_parse(count, &job_nodes) ||
	    plugin->nodes >= job_nodes)
		return MPIRUN_HAS_NO_RANKS;
	if (!environment_is_ours(environment, OMPI_MCA_pml))
		return MPIRUN_KEPT_BAN;
	return environment_is_ours(environment, MPI_UCX_TLS) ? MPIRUN_ON_TCP : MPIRUN_LIFTED_BAN;
}

static bool names_an_option(const struct plugin *plugin)
{
	for (enum option_id id = 0; id < OPTION_COUNT; id++)
		if (plugin->options.given[id])
			return true;
	return false;
}

void context_describe_job(struct plugin *plugin, const struct environment *environment)
{
	/* S_JOB_NNODES counts only one part of a heterogeneous step. */
	const char *count = environment_get(environment->inherited, "SLURM_STEP_NUM_NODES");
	bool step_spans_nodes =
		plugin->nodes > 1 || (!plugin->is_script && count && !text_is(count, "1"));

	plugin->job_spans_nodes =
		step_spans_nodes || job_has_other_nodes(&plugin->config, environment->inherited);
	plugin->step.spans_nodes = plugin->step.batch ? plugin->job_spans_nodes : step_spans_nodes;
	plugin->step.mpirun = ranks_beside_mpirun(plugin, environment);
	/* A job on one node has no use for InfiniBand, unless it says so. */
	plugin->is_quiet = environment_get(environment->inherited, QUIET_VARIABLE) ||
			   (!plugin->job_spans_nodes && !names_an_option(plugin));
}

struct contents context_command_line(struct arena *arena)
{
	struct contents line;

	return file_read(arena, "/proc/self/cmdline", COMMAND_LINE_MAX, &line)
		       ? (struct contents){ .bytes = "" }
		       : line;
}
