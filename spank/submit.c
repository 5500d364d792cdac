/* SPDX-License-Identifier: MIT */
/* On the submit host. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/read/config_in_force.h"
#include "lib/read/slurm_processes.h"
#include "spank/plugin.h"

enum {
	USUAL_LOG_LEVEL = 3
};

/* It is not in Slurm's public headers, so a release may lack it. SRUN_DEBUG is often inherited. */
extern int get_log_level(void) __attribute__((weak));

/* --quiet lowers the log level. */
static bool is_quiet(void)
{
	return get_log_level && get_log_level() < USUAL_LOG_LEVEL;
}

static void apply(const struct changes *changes)
{
	FOR_EACH (change, changes) {
		if (change->value)
			setenv(change->name, change->value, 1);
		else
			unsetenv(change->name);
	}
}

/* A bad ib.conf is not reported here, since the nodes do that. */
static void load_config(struct plugin *plugin)
{
	struct sysroot root = sysroot_at(&plugin->arena, plugin->sysroot);
	const char *error;

	config_load_in_force(&root, &(struct config_source){ .path = plugin->config_path }, false,
			     &plugin->config, &error);
}

/* The job has no nodes yet, so RDMANodes vouches for them only if it is "all". */
static void prepare_shell_for_mpirun(struct plugin *plugin, struct environment *environment)
{
	const struct config *config = &plugin->config;
	struct sysroot live = sysroot_at(&plugin->arena, NULL);
	struct findings findings = { 0 };
	struct memlock memlock = memlock_of_process(NULL);
	struct task shell = { .environment = environ, .memlock = &memlock };

	plugin->step = (struct step){ .config = config,
				      .node = &plugin->node,
				      .options = &plugin->options,
				      .place = text_is(config->rdma_nodes, ALL_HOSTS) ? JOB_WITHIN
										      : JOB_OUTSIDE,
				      .is_unread = true };
	plan_step(&plugin->arena, &plugin->step);
	task_read_settings(plugin, &shell, plugin->step.is_steered);
	if (plan_allocation(&plugin->step, &shell, environment, &findings) &&
	    memlock_is_raised(config, &memlock))
		memlock_raise(&memlock);
	/* On a login node, mpirun has no ranks of its own. */
	if (findings.count && options_insist(&plugin->options) && !is_quiet() &&
	    slurm_processes_slurmd(&live))
		log_user_warning(plugin, findings.at);
}

/* A batch step records its own options. The shell of salloc is no step, so it is done here. */
void submit_prepare_allocation(struct plugin *plugin)
{
	struct environment environment = environment_from(&plugin->arena, environ);

	if (!text_is(program_invocation_short_name, "salloc"))
		return;
	load_config(plugin);
	environment_record_allocation(&environment, &plugin->options);
	prepare_shell_for_mpirun(plugin, &environment);
	apply(&environment.changes);
}

void submit_choose_fence(struct plugin *plugin)
{
	struct environment environment = environment_from(&plugin->arena, environ);

	load_config(plugin);
	plan_fence(&environment, &plugin->options, &plugin->config);
	apply(&environment.changes);
}

void submit_pass_on_quiet(struct plugin *plugin)
{
	(void)plugin;
	if (is_quiet())
		setenv(QUIET_VARIABLE, "1", 1);
}
