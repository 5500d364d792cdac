/* SPDX-License-Identifier: MIT */
/*
 * What Slurm calls. No hook but an option's callback on the submit host ever fails: where the
 * plugin is listed as required, that would drain the node.
 */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spank/plugin.h"

SPANK_PLUGIN(ib, 1)

static struct plugin plugin;

struct call {
	void (*body)(struct plugin *);
};

static int call_body(struct arena *arena, void *context)
{
	(void)arena;
	((struct call *)context)->body(&plugin);
	return 0;
}

/* Returns -1 if memory ran out. */
static int run(spank_t spank, void (*body)(struct plugin *))
{
	plugin.spank = spank;
	return arena_run(&plugin.arena, call_body, &(struct call){ body }, -1);
}

struct given_option {
	enum option_id id;
	const char *value;
	bool remote;
};

static int store_option(struct arena *arena, void *context)
{
	const struct given_option *given = context;
	const char *problem = options_set(arena, &plugin.options, given->id, given->value);

	if (!problem)
		return 0;
	/* An option's variable can be set by hand, so the node checks again, and refuses later. */
	if (given->remote)
		finding_add(arena, &plugin.setup_error, SEVERITY_CRITICAL, FINDING_BAD_OPTION,
			    option_specs[given->id].name, "%s", problem)
			->whole_step = true;
	else
		slurm_error("slurm-ib: %s", problem);
	return -1;
}

static int on_option(int id, const char *value, int remote)
{
	struct given_option given = { (enum option_id)id, value, remote };

	return arena_run(&plugin.arena, store_option, &given, -1) && !remote ? -1 : 0;
}

/* Before Slurm 23.11, sbatch --export=NONE hides options from the batch step, but for this copy. */
static void recover_options(struct plugin *self)
{
	uint32_t step_id = 0;

	if (spank_get_item(self->spank, S_JOB_STEPID, &step_id) || !step_is_batch(step_id))
		return;
	for (int id = 0; id < OPTION_COUNT; id++) {
		const char *name =
			text_format(&self->arena, "SLURM_SPANK__SLURM_SPANK_OPTION_ib_ib_%s",
				    text_after(option_specs[id].name, "ib-"));
		const char *value = environment_get(step_environment(self), name);

		if (value && !self->options.given[id])
			on_option(id, value, true);
	}
}

int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	for (int i = 0; i < argc; i++) {
		if (text_after(argv[i], "config=/"))
			plugin.config_path = text_after(argv[i], "config=");
		else if (text_after(argv[i], "sysroot=/"))
			plugin.sysroot = text_after(argv[i], "sysroot=");
		else if (spank_context() != S_CTX_REMOTE)
			slurm_error("slurm-ib: plugstack.conf gives the argument \"%s\", which is "
				    "ignored; only config=/FILE and sysroot=/DIR are known",
				    argv[i]);
	}
	if (spank_context() == S_CTX_SLURMD || spank_context() == S_CTX_JOB_SCRIPT)
		return 0;
	for (int id = 0; id < OPTION_COUNT; id++) {
		const struct option_spec *spec = &option_specs[id];
		struct spank_option option = { .name = (char *)spec->name,
					       .arginfo = (char *)spec->argument,
					       .usage = (char *)spec->help,
					       .has_arg = spec->argument != NULL,
					       .val = id,
					       .cb = on_option };

		spank_option_register(spank, &option);
	}
	return 0;
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
	(void)argc, (void)argv;
	switch (spank_context()) {
	case S_CTX_LOCAL:
		run(spank, network_pass_on);
		run(spank, het_options_compare);
		run(spank, submit_choose_fence);
		break;
	case S_CTX_ALLOCATOR:
		run(spank, network_pass_on);
		run(spank, het_options_compare);
		run(spank, submit_prepare_allocation);
		break;
	case S_CTX_REMOTE:
		if (run(spank, recover_options) == 0)
			run(spank, step_prepare);
		break;
	default:
		break;
	}
	return 0;
}

int slurm_spank_local_user_init(spank_t spank, int argc, char **argv)
{
	(void)argc, (void)argv;
	run(spank, submit_pass_on_quiet);
	return 0;
}

int slurm_spank_user_init(spank_t spank, int argc, char **argv)
{
	(void)argc, (void)argv;
	run(spank, step_plan);
	return 0;
}

int slurm_spank_task_init_privileged(spank_t spank, int argc, char **argv)
{
	(void)argc, (void)argv;
	run(spank, memlock_force);
	return 0;
}

int slurm_spank_task_post_fork(spank_t spank, int argc, char **argv)
{
	(void)argc, (void)argv;
	run(spank, step_after_fork);
	return 0;
}

int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
	(void)argc, (void)argv;
	if (run(spank, task_apply_plan) == 0)
		return 0;
	log_user("warning: probe-failed: this node is out of memory, so no ports are chosen");
	if (options_step_kind(&plugin.options, &plugin.config) == STEP_REQUIRED)
		refuse_task();
	return 0;
}

int slurm_spank_task_exit(spank_t spank, int argc, char **argv)
{
	(void)argc, (void)argv;
	run(spank, watch_after_task);
	return 0;
}

int slurm_spank_exit(spank_t spank, int argc, char **argv)
{
	(void)argc, (void)argv;
	if (plugin.phase == STEP_READING)
		probe_abandon(&plugin.probe);
	parking_close(&plugin.parking);
	if (plugin.syslog)
		close(plugin.syslog);
	if (plugin.shared) {
		run(spank, step_cancel_if_refused);
		munmap(plugin.shared, sizeof(*plugin.shared));
	}
	arena_free(&plugin.arena);
	plugin = (struct plugin){ 0 };
	return 0;
}
