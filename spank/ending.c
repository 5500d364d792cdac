/* SPDX-License-Identifier: MIT */
/* Watches a step that spans nodes, and after its last task here tells what went wrong. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/hosts.h"
#include "spank/plugin.h"

enum {
	TAKEN_BITS = 64,
	SHELL_CANNOT_RUN = 126,
	SHELL_NOT_FOUND = 127
};

void ending_prepare(struct plugin *plugin)
{
	plugin->stepd = getpid();
	if (plugin->step.spans_nodes && plugin->shared &&
	    options_mode(&plugin->options, &plugin->config) != DEVICES_NONE)
		parking_open(&plugin->parking);
}

/* One node speaks for the step's traffic. Under mpirun that is the node of mpirun itself. */
static void start_watcher(struct plugin *plugin)
{
	struct sysroot root = sysroot_at(&plugin->arena, plugin->sysroot);
	bool speaks = plugin->node_id == 0 && !step_is_rest_of_mpirun(plugin);
	const char *nodes = job_nodes(&plugin->arena, step_environment(plugin));
	struct watch_request request = { .node = &plugin->node,
					 .ports = &plugin->step.offer.ports,
					 .read_seconds = config_probe_seconds(&plugin->config),
					 .measures = speaks,
					 .stepd = plugin->stepd,
					 .job_nodes = nodes,
					 .tcp_floor = speaks && !hosts_problem(nodes)
							      ? plugin->config.traffic_warn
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
	if (plugin->options.given[OPTION_REPORT])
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
	if (plan->forbids_tcp)
		plugin->shared->forbade_tcp = true;
}

/* It was cancelled; or it was not found, or not executable, as Slurm and shells say it. */
static bool is_plain_failure(int status)
{
	int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;

	return signal == SIGINT || signal == SIGTERM || signal == SIGKILL || code == ENOENT ||
	       code == EACCES || code == SHELL_CANNOT_RUN || code == SHELL_NOT_FOUND;
}

static void note_exit(struct plugin *plugin)
{
	int status = 0;

	spank_get_item(plugin->spank, S_TASK_EXIT_STATUS, &status);
	plugin->ending.failed |= status != 0;
	plugin->ending.has_other_cause |= is_plain_failure(status);
}

static void tell(struct plugin *plugin)
{
	const struct ports *offered = &plugin->step.offer.ports;
	struct arena *arena = &plugin->arena;
	struct observation seen = watch_finish(arena, &plugin->watcher, plugin->ending.failed);

	for (size_t i = 0; i < offered->count && i < TAKEN_BITS; i++)
		if (plugin->shared->taken >> i & 1)
			PUSH(arena, &plugin->ending.ports, offered->at[i]);
	plugin->ending.forbade_tcp = plugin->shared->forbade_tcp;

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
