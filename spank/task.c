/* SPDX-License-Identifier: MIT */
/* In each task, just before its exec: gathers what only the task knows, and applies its plan. */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "lib/plan/task_gpus.h"
#include "lib/read/gids.h"
#include "lib/read/library_files.h"
#include "lib/read/openmpi.h"
#include "lib/read/uverbs.h"
#include "spank/plugin.h"

enum {
	CPUS_MAX = 65536
};

static struct numbers bound_cpus(struct arena *arena)
{
	size_t size = CPU_ALLOC_SIZE(CPUS_MAX);
	cpu_set_t *set = arena_alloc(arena, 1, size);
	size_t count = sched_getaffinity(0, size, set) ? 0 : (size_t)CPU_COUNT_S(size, set);
	struct numbers cpus = { 0 };

	for (size_t cpu = 0; cpus.count < count; cpu++)
		if (CPU_ISSET_S(cpu, size, set))
			PUSH(arena, &cpus, (int)cpu);
	return cpus;
}

static struct numbers own_gpus(const struct sysroot *root, const struct node *node,
			       char *const *environment)
{
	bool *reachable = arena_alloc(root->arena, node->gpus.count, sizeof(*reachable));
	size_t absent = 0;

	/* Opening an idle GPU can take seconds. One whose file is not known is not ruled out. */
	for (size_t i = 0; i < node->gpus.count; i++) {
		reachable[i] =
			access(sysroot_path(root, "dev/%s", node->gpus.at[i].file), R_OK) == 0;
		absent += !reachable[i] && errno == ENOENT;
	}
	/* If no GPU has a device file, as in a sysroot, all count as reachable. */
	for (size_t i = 0; i < node->gpus.count; i++)
		reachable[i] |= absent == node->gpus.count;
	return task_gpus(root->arena, node, environment, reachable);
}

void task_read_settings(struct plugin *plugin, struct task *task, bool with_users)
{
	struct sysroot root = sysroot_at(&plugin->arena, plugin->sysroot);
	struct sysroot live = sysroot_at(&plugin->arena, NULL);

	task->settings = (struct library_settings){ 0 };
	if (with_users)
		library_files_add_users(&live, task->environment, &task->settings);
	library_files_add_sites(&root, &task->settings);
	read_empty_gids(&root, &plugin->step.offer.ports, task);
}

/* Only one task of the step reads the program's file, unless the answer could refuse this task. */
static bool looks_at_program(const struct plugin *plugin, const struct task *task)
{
	const struct step *step = &plugin->step;
	bool has_pml = environment_get(task->environment, "OMPI_MCA_pml");

	if (step->kind != STEP_PLAIN && task->memlock->hard < plugin->config.memlock_min)
		return true;
	if (step->kind == STEP_REQUIRED && (has_pml || step->mpirun == MPIRUN_KEPT_BAN))
		return true;
	return plugin->node_id == 0 && (has_pml || task->placement.rank == 0);
}

static struct task describe_task(struct plugin *plugin, const struct memlock *memlock)
{
	struct arena *arena = &plugin->arena;
	struct sysroot root = sysroot_at(arena, plugin->sysroot);
	struct task task = { .memlock = memlock };

	spank_get_item(plugin->spank, S_TASK_ID, &task.placement.rank);
	task.network = network_of_task(plugin);
	task.environment = step_environment(plugin);
	if (!plugin->step.offer.ports.count)
		return task;

	task.placement.alone = plugin->local_tasks == 1;
	task.placement.cpus = bound_cpus(arena);
	task.has_gpu = !plugin->step.batch && task_has_gpus(task.environment);
	if (task.has_gpu)
		task.placement.gpus = own_gpus(&root, &plugin->node, task.environment);
	FOR_EACH (port, &plugin->step.offer.ports)
		if (uverbs_try_open(&root, *port))
			PUSH(arena, &task.denied, *port);
	if (plugin->step.spans_nodes && looks_at_program(plugin, &task))
		task.openmpi_pml = openmpi_pml_of(&root, plugin->command, task.environment);
	return task;
}

static bool names_a_sites_file(const struct task *task, const struct findings *findings)
{
	FOR_EACH (finding, findings)
		if (library_settings_find(&task->settings, finding->subject) &&
		    finding->id != FINDING_OPENMPI_BANS_UCX)
			return true;
	return false;
}

/*
 * The home directory may be on a server that is slow or down. A step that is not steered reads it
 * only before it warns of a setting in /etc, which the user's own files may override.
 */
static struct plan make_plan(struct plugin *plugin, struct task *task)
{
	const struct step *step = &plugin->step;
	bool reads_users = step->is_steered || options_steer(step->options, step->config);

	if (step->mode != DEVICES_NONE)
		task_read_settings(plugin, task, reads_users);

	struct plan plan = plan_task(&plugin->arena, step, task);
	if (reads_users || plugin->is_quiet || !names_a_sites_file(task, &plan.findings))
		return plan;
	task_read_settings(plugin, task, true);
	return plan_task(&plugin->arena, step, task);
}

static void explain(struct plugin *plugin, const struct plan *plan)
{
	struct arena *arena = &plugin->arena;
	struct text line = { 0 };
	uint32_t rank = 0;

	spank_get_item(plugin->spank, S_TASK_GLOBAL_ID, &rank);
	text_add(arena, &line, "%s: %s: %s (%s)", plugin->config.node_name,
		 step_is_batch(plugin->step_id) ? "batch script"
						: text_format(arena, "task %u", rank),
		 plan->ports.count ? ports_format(arena, &plan->ports) : "no ports", plan->why);
	FOR_EACH (change, &plan->changes)
		if (change->value && !text_after(change->name, "SLURM_IB_"))
			text_add(arena, &line, " %s=%s", change->name, change->value);
	log_user(text_printable(arena, line.at));
}

static void enforce(struct plugin *plugin, const struct findings *findings)
{
	log_user_findings(plugin, findings);
	FOR_EACH (finding, findings)
		if (finding->severity == SEVERITY_CRITICAL && !finding->whole_step &&
		    plugin->shared)
			plugin->shared->must_cancel_step = true;
	if (findings_worst(findings) == SEVERITY_CRITICAL)
		refuse_task();
}

void task_apply_plan(struct plugin *plugin)
{
	if (plugin->phase != STEP_PLANNED && !plugin->setup_error.count)
		step_note_setup_error(plugin, FINDING_PROBE_FAILED, "this node could not be read",
				      strerror(ENOMEM));
	log_user_findings(plugin, &plugin->config_warning);
	enforce(plugin, &plugin->setup_error);
	if (plugin->phase != STEP_PLANNED)
		return;

	struct memlock memlock = memlock_of_process(step_environment(plugin));
	struct task task = describe_task(plugin, &memlock);
	struct plan plan = make_plan(plugin, &task);

	enforce(plugin, &plan.findings);
	if (plugin->options.given[OPTION_VERBOSE])
		explain(plugin, &plan);
	step_change_environment(plugin, &plan.changes);
	watch_note_task(plugin, &plan);
	/* Slurm would put the submit host's limit back after this hook. */
	if (plan.raise_memlock && memlock_raise(&memlock) == 0)
		spank_unsetenv(plugin->spank, MEMLOCK_VARIABLE);
}
