/* SPDX-License-Identifier: MIT */
/* In slurmstepd: has the node read once for the whole step, and ends a step that was refused. */
#include <slurm/slurm.h>
#include <sys/mman.h>

#include "lib/base/clock.h"
#include "lib/plan/task_gpus.h"
#include "lib/read/config_in_force.h"
#include "lib/slurm/command.h"
#include "lib/state/vpd_file.h"
#include "spank/plugin.h"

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

static void load_config(struct plugin *plugin, struct sysroot *root)
{
	const char *error;
	enum config_outcome outcome =
		config_load_in_force(root, &(struct config_source){ .path = plugin->config_path },
				     true, &plugin->config, &error);

	if (text_is(plugin->options.given[OPTION_DEVICES], "none"))
		return;
	if (outcome == CONFIG_UNUSABLE)
		step_note_setup_error(plugin, FINDING_CONFIG_INVALID, "ib.conf cannot be used",
				      error);
	else if (outcome == CONFIG_LAST_VALID)
		finding_add(root->arena, &plugin->config_warning, SEVERITY_WARNING,
			    FINDING_CONFIG_INVALID, "node",
			    "this boot's last valid ib.conf is used; tell an administrator: %s",
			    error);
}

static void start_probe(struct plugin *plugin, const struct sysroot *root)
{
	char *const *environment = step_environment(plugin);
	bool has_gpus = !plugin->step.batch && task_has_gpus(environment);
	struct probe_request request = {
		.config = &plugin->config,
		.profile = PROFILE_STEP,
		.needs = step_needs_of(&plugin->config, &plugin->options, environment, has_gpus,
				       plugin->local_tasks > 1),
		.for_job = true,
		.keeps_state = true,
	};

	plugin->probe = probe_start(root, &request);
	plugin->phase = STEP_READING;
}

/* The node is read while Slurm sets the step up, so step_plan seldom has long to wait. */
void step_prepare(struct plugin *plugin)
{
	struct sysroot root = sysroot_at(&plugin->arena, plugin->sysroot);

	context_describe_step(plugin);
	if (plugin->step_id == SLURM_EXTERN_CONT)
		return;

	void *shared = mmap(NULL, sizeof(*plugin->shared), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	plugin->shared = shared == MAP_FAILED ? NULL : shared;
	syslog_connect(plugin);
	load_config(plugin, &root);

	/* Slurm's PMIx plugin reads this next, and must not find another node's ports. */
	struct environment environment =
		environment_cleaned(&plugin->arena, step_environment(plugin));
	context_describe_job(plugin, &environment);
	plan_fence(&environment, &plugin->options, &plugin->config);
	step_change_environment(plugin, &environment.changes);
	spank_unsetenv(plugin->spank, QUIET_VARIABLE);

	bool needs_node = options_mode(&plugin->options, &plugin->config) != DEVICES_NONE ||
			  plugin->options.given[OPTION_REPORT];
	if (plugin->setup_error.count || !needs_node) {
		plugin->phase = STEP_PREPARED;
		return;
	}
	start_probe(plugin, &root);
	watch_prepare(plugin);
}

static void await_node(struct plugin *plugin)
{
	plugin->phase = STEP_UNPLANNED;

	struct probe probe =
		probe_finish(&plugin->probe, clock_now() + config_probe_seconds(&plugin->config));
	plugin->node = probe.node;
	plugin->new_vpds = probe.new_vpds;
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

/* A step may fail before it has tasks, and then no hook could end a watcher in time. */
void step_after_fork(struct plugin *plugin)
{
	pid_t task = 0;

	spank_get_item(plugin->spank, S_TASK_PID, &task);
	text_add(&plugin->arena, &plugin->task_pids, "%d,", task);
	if (++plugin->forked_tasks != plugin->local_tasks || plugin->phase != STEP_PLANNED)
		return;
	/* This is the first hook after the probe's answer that runs as root. */
	vpd_file_add(&plugin->arena, &plugin->config, plugin->node.facts.boot_id,
		     &plugin->new_vpds);
	watch_start(plugin);
}

/* Ranks on other nodes would wait minutes in MPI's start-up for those refused here. */
void step_cancel_if_refused(struct plugin *plugin)
{
	bool has_peers = plugin->nodes > 1 || (plugin->step.spans_nodes && !plugin->step.batch);
	struct slurm slurm = { &plugin->arena, &plugin->config,
			       .deadline = clock_now() + plugin->config.timeout };

	if (has_peers && plugin->shared->must_cancel_step && plugin->config.scontrol &&
	    slurm_cancel_step(&slurm, plugin->job_id, plugin->step_id))
		slurm_info("slurm-ib: the refused step was not ended: %s", slurm.problem);
}
