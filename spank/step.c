/* SPDX-License-Identifier: MIT */
/* In slurmstepd, before any task exists: reads the node once for the whole step. */
#include <fnmatch.h>
#include <slurm/slurm.h>
#include <sys/mman.h>

#include "lib/base/child.h"
#include "lib/base/clock.h"
#include "lib/plan/task_gpus.h"
#include "spank/plugin.h"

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

static void describe_step(struct plugin *plugin)
{
	char **argv = NULL;
	int argc = 0;

	spank_get_item(plugin->spank, S_JOB_ID, &plugin->job_id);
	spank_get_item(plugin->spank, S_JOB_STEPID, &plugin->step_id);
	spank_get_item(plugin->spank, S_JOB_NNODES, &plugin->nodes);
	spank_get_item(plugin->spank, S_JOB_NODEID, &plugin->node_id);
	spank_get_item(plugin->spank, S_JOB_LOCAL_TASK_COUNT, &plugin->local_tasks);
	spank_get_item(plugin->spank, S_JOB_ARGV, &argc, &argv);
	plugin->command = text_format(&plugin->arena, "%s", argc > 0 && argv[0] ? argv[0] : "");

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

/* It needs the node's name from the configuration, and the environment as the step inherited it. */
static void describe_job(struct plugin *plugin, const struct environment *environment)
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

void step_note_setup_error(struct plugin *plugin, enum finding_id id, const char *what,
			   const char *problem)
{
	bool required = options_step_kind(&plugin->options, &plugin->config) == STEP_REQUIRED;

	finding_add(
		&plugin->arena, &plugin->setup_error,
		required ? SEVERITY_CRITICAL : SEVERITY_WARNING, id, "node",
		"no ports are chosen, as %s; an administrator can see more with slurm-ib check: %s",
		what, problem);
}

static unsigned scope_of(const struct plugin *plugin)
{
	char *const *environment = step_environment(plugin);
	bool wants_gpus = !plugin->step.batch && task_has_gpus(environment);

	return READ_VERDICT | read_scope_of_step(&plugin->config, &plugin->options, environment,
						 wants_gpus, plugin->local_tasks > 1);
}

/* The node is read while Slurm sets the step up, so step_plan seldom has long to wait. */
void step_prepare(struct plugin *plugin)
{
	struct sysroot root = sysroot_at(&plugin->arena, plugin->sysroot);
	const char *error = NULL;

	describe_step(plugin);
	if (plugin->step_id == SLURM_EXTERN_CONT)
		return;

	void *shared = mmap(NULL, sizeof(*plugin->shared), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	plugin->shared = shared == MAP_FAILED ? NULL : shared;
	syslog_connect(plugin);

	bool configured = config_load(&root, &(struct config_source){ .path = plugin->config_path },
				      &plugin->config, &error) == 0;
	/* Slurm's PMIx plugin reads this next, and must not find another node's ports. */
	struct environment environment =
		environment_cleaned(&plugin->arena, step_environment(plugin));
	describe_job(plugin, &environment);
	plan_fence(&environment, &plugin->options, &plugin->config);
	step_change_environment(plugin, &environment.changes);
	spank_unsetenv(plugin->spank, QUIET_VARIABLE);

	if (!configured && !text_is(plugin->options.given[OPTION_DEVICES], "none"))
		step_note_setup_error(plugin, FINDING_CONFIG_INVALID, "ib.conf cannot be used",
				      error);
	plugin->phase = STEP_PREPARED;
	if (plugin->setup_error.count ||
	    (options_mode(&plugin->options, &plugin->config) == DEVICES_NONE &&
	     !plugin->options.given[OPTION_REPORT]))
		return;
	plugin->probing =
		probe_start(&root, &(struct read_request){ &plugin->config, scope_of(plugin),
							   .keeps_state = true, .for_job = true,
							   .read_more = read_for_job });
	plugin->phase = STEP_READING;
	ending_prepare(plugin);
}

static void await_node(struct plugin *plugin)
{
	plugin->phase = STEP_UNPLANNED;

	struct probe probe =
		probe_finish(&plugin->probing, clock_now() + config_probe_seconds(&plugin->config));
	plugin->node = probe.node;
	if (probe.outcome != PROBE_OK)
		step_note_setup_error(plugin,
				      probe.outcome == PROBE_TIMED_OUT ? FINDING_PROBE_TIMEOUT
								       : FINDING_PROBE_FAILED,
				      "this node could not be read", probe.problem);
	plugin->phase = STEP_PREPARED;
}

void step_plan(struct plugin *plugin)
{
	if (plugin->phase == STEP_READING)
		await_node(plugin);
	if (plugin->phase != STEP_PREPARED)
		return;
	plugin->step.is_unread = plugin->setup_error.count;
	plugin->step.config = &plugin->config;
	plugin->step.node = &plugin->node;
	plugin->step.options = &plugin->options;
	plugin->step.place = job_place_of(&plugin->config, step_environment(plugin));
	plan_step(&plugin->arena, &plugin->step);
	plugin->phase = STEP_PLANNED;
}

/* Ranks on other nodes would wait minutes in MPI's start-up for those refused here. */
void step_end_if_stranded(struct plugin *plugin)
{
	const char *scontrol = plugin->config.scontrol, *output;

	bool has_peers = plugin->nodes > 1 || (plugin->step.spans_nodes && !plugin->step.batch);
	if (!has_peers || !plugin->shared->strands_others || !scontrol)
		return;

	const char *argv[] = {
		text_beside(&plugin->arena, scontrol, "scancel"), "--quiet",
		text_format(&plugin->arena, "%u.%u", plugin->job_id, plugin->step_id), NULL
	};
	if (child_run(&plugin->arena, argv, clock_now() + plugin->config.timeout, &output))
		slurm_info("slurm-ib: %s could not end the refused step", argv[0]);
}
