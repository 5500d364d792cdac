/* SPDX-License-Identifier: MIT */
/* Watches a step that spans nodes, and after its last task here tells what went wrong. */
#include <unistd.h>

#include "lib/base/hosts.h"
#include "spank/plugin.h"

enum {
	TAKEN_BITS = 64
};

/* Ray and its kin start one step on each node. Those on the job's last node speak for them all. */
static bool is_watched(struct plugin *plugin)
{
	return plugin->step.spans_nodes ||
	       (plugin->job_spans_nodes &&
		job_ends_here(&plugin->arena, &plugin->config, step_environment(plugin)));
}

/*
 * One node speaks for a step's TCP: the last, since the first often holds only a scheduler. For
 * the daemons of an mpirun that has ranks of its own, the script that runs it speaks. It also
 * speaks for the steps that it leaves running: Slurm kills those, and drops what they then print.
 */
static bool speaks_for_tcp(struct plugin *plugin)
{
	return plugin->is_script ||
	       (plugin->step.mpirun == MPIRUN_HAS_NO_RANKS &&
		job_step_ends_here(&plugin->arena, &plugin->config, step_environment(plugin)));
}

void ending_prepare(struct plugin *plugin)
{
	plugin->stepd = getpid();
	if (plugin->shared && options_mode(&plugin->options, &plugin->config) != DEVICES_NONE &&
	    is_watched(plugin))
		parking_open(&plugin->parking);
}

static void start_watcher(struct plugin *plugin)
{
	struct sysroot root = sysroot_at(&plugin->arena, plugin->sysroot);
	const char *nodes = job_nodes(&plugin->arena, step_environment(plugin));
	bool speaks = speaks_for_tcp(plugin) && !hosts_problem(nodes);
	struct watch_request request = { .node = &plugin->node,
					 .ports = &plugin->step.offer.ports,
					 .read_seconds = config_probe_seconds(&plugin->config),
					 .measures = speaks,
					 .stepd = plugin->stepd,
					 .job_id = plugin->is_script ? plugin->job_id : 0,
					 .job_nodes = nodes,
					 .tcp_floor = speaks ? plugin->config.traffic_warn
							     : UINT64_MAX };

	if (watch_start(&root, &request, &plugin->watcher) == 0)
		parking_put(&plugin->parking, plugin->watcher.child.fd);
}

/* A step may fail before it has tasks, and then no hook could end a watcher in time. */
void ending_after_fork(struct plugin *plugin)
{
	if (++plugin->forked_tasks != plugin->local_tasks || plugin->phase != STEP_PLANNED)
		return;
	if (plugin->parking.is_open && plugin->step.offer.ports.count)
		start_watcher(plugin);
	if (plugin->options.given[OPTION_REPORT] && !plugin->step.is_unread)
		report_start(plugin);
}

void ending_note_task(struct plugin *plugin, const struct plan *plan)
{
	const struct ports *offered = &plugin->step.offer.ports;

	if (!plugin->shared)
		return;
	for (size_t i = 0; i < offered->count && i < TAKEN_BITS; i++)
		if (ports_have(&plan->used, offered->at[i]))
			plugin->shared->taken |= UINT64_C(1) << i;
}

static void note_exit(struct plugin *plugin)
{
	int status = 0;

	spank_get_item(plugin->spank, S_TASK_EXIT_STATUS, &status);
	plugin->ending.failed |= status != 0;
}

static void tell(struct plugin *plugin)
{
	const struct ports *offered = &plugin->step.offer.ports;
	struct arena *arena = &plugin->arena;
	struct observation seen = watch_finish(arena, &plugin->watcher, plugin->ending.failed);

	for (size_t i = 0; i < offered->count && i < TAKEN_BITS; i++)
		if (plugin->shared->taken >> i & 1)
			PUSH(arena, &plugin->ending.ports, offered->at[i]);

	struct findings findings = plan_ending(arena, &plugin->step, &plugin->ending, &seen);
	log_user_findings(plugin, &findings);
	/* A second reader would only hang as well. */
	plugin->metering &= !seen.is_late;
}

/* By the exit hook, the way to the user's terminal is shut. */
void ending_after_task(struct plugin *plugin)
{
	note_exit(plugin);
	if (++plugin->exited_tasks != plugin->local_tasks || plugin->phase != STEP_PLANNED)
		return;
	plugin->watcher.child.fd = parking_take(&plugin->parking);
	if (plugin->watcher.child.fd >= 0)
		tell(plugin);
	if (plugin->options.given[OPTION_REPORT])
		report_finish(plugin);
}
