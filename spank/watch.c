/* SPDX-License-Identifier: MIT */
/* Has a step watched. After its last task here, prints what went wrong, and --ib-report. */
#include <time.h>
#include <unistd.h>

#include "lib/base/hosts.h"
#include "lib/state/step_note.h"
#include "spank/plugin.h"

enum {
	TAKEN_BITS = 64
};

/* Ray and its kin start one step on each node. Only those on the job's last node are watched. */
static bool may_use_network(struct plugin *plugin)
{
	return plugin->step.spans_nodes ||
	       (plugin->job_spans_nodes &&
		job_ends_here(&plugin->arena, &plugin->config, step_environment(plugin)));
}

/*
 * One node reports a step's TCP: the last, since the first often holds only a scheduler. If mpirun
 * has ranks of its own, the script that runs it reports instead of its daemons. The script also
 * reports for the steps that it leaves running: Slurm kills those, and drops what they then print.
 */
static bool reports_tcp(struct plugin *plugin)
{
	return plugin->is_script ||
	       (plugin->step.mpirun == MPIRUN_HAS_NO_RANKS &&
		job_step_ends_here(&plugin->arena, &plugin->config, step_environment(plugin)));
}

void watch_prepare(struct plugin *plugin)
{
	plugin->is_watched = plugin->shared && may_use_network(plugin) &&
			     options_mode(&plugin->options, &plugin->config) != DEVICES_NONE;
	if (plugin->is_watched || plugin->options.given[OPTION_REPORT])
		parking_open(&plugin->parking);
}

static struct watch_request request_for(struct plugin *plugin)
{
	const char *nodes = job_nodes(&plugin->arena, step_environment(plugin));
	bool watches_tcp = plugin->is_watched && plugin->config.traffic_warn != UINT64_MAX &&
			   reports_tcp(plugin) && !hosts_problem(nodes);
	uid_t uid = (uid_t)-1;
	gid_t gid = (gid_t)-1;

	spank_get_item(plugin->spank, S_JOB_UID, &uid);
	spank_get_item(plugin->spank, S_JOB_GID, &gid);
	return (struct watch_request){
		.ports = plugin->is_watched
				 ? ports_format(&plugin->arena, &plugin->step.offer.ports)
				 : NULL,
		.measures = watches_tcp || plugin->options.given[OPTION_REPORT],
		.reports = plugin->options.given[OPTION_REPORT],
		.uid = uid,
		.gid = gid,
		.tasks = text_string(&plugin->task_pids),
		.job_id = plugin->is_script ? plugin->job_id : 0,
		.job_nodes = watches_tcp ? nodes : NULL,
	};
}

void watch_start(struct plugin *plugin)
{
	struct sysroot root = sysroot_at(&plugin->arena, plugin->sysroot);
	bool reports = plugin->options.given[OPTION_REPORT];

	plugin->is_watched &= plugin->step.offer.ports.count > 0;
	if (!plugin->parking.is_open || plugin->step.is_unread || (!plugin->is_watched && !reports))
		return;

	struct probe_request request = { .task = TASK_WATCH,
					 .config = &plugin->config,
					 .for_job = true,
					 .node = &plugin->node,
					 .watch = request_for(plugin) };
	if (watcher_start(&root, &request, &plugin->watcher))
		return;
	/* The tasks are held until this hook returns, so a report misses none of their bytes. */
	if (reports)
		watcher_await_start(&plugin->watcher);
	parking_put(&plugin->parking, plugin->watcher.process.child.fd);
}

void watch_note_task(struct plugin *plugin, const struct plan *plan)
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

static void print_findings(struct plugin *plugin, const struct observation *seen)
{
	const struct ports *offered = &plugin->step.offer.ports;

	for (size_t i = 0; i < offered->count && i < TAKEN_BITS; i++)
		if (plugin->shared->taken >> i & 1)
			PUSH(&plugin->arena, &plugin->ending.ports, offered->at[i]);

	struct findings findings =
		plan_ending(&plugin->arena, &plugin->step, &plugin->ending, seen);
	log_user_findings(plugin, &findings);
	FOR_EACH (finding, &findings)
		if (finding->id == FINDING_TRAFFIC_ON_ETHERNET)
			step_note_write(
				&plugin->arena, &plugin->config, plugin->job_id,
				&(struct incident){ finding_name(finding->id), SEVERITY_WARNING,
						    .detail = finding->message, .at = time(NULL) });
}

static void print_report(struct plugin *plugin, const struct observation *seen)
{
	struct arena *arena = &plugin->arena;
	const char *remedy =
		plugin->step.spans_nodes ? plan_remedy_for_traffic(arena, &plugin->step) : NULL;
	struct findings findings = { 0 };
	const char *line = seen->is_whole ? traffic_report(arena, &seen->before, &seen->after,
							   remedy, &findings)
					  : "no report, as the counters could not be read";
	const char *rails = traffic_rails(arena, &seen->before, &seen->after);
	const char *whose = text_format(arena, "%s%s", plugin->config.node_name,
					step_is_batch(plugin->step_id) ? ", whole script" : "");

	log_user(text_format(arena, "%s: %s", whose, line));
	if (rails)
		log_user(text_format(arena, "%s: %s", whose, rails));
	log_user_findings(plugin, &findings);
}

/* The exit hook would be too late: by then nothing reaches the user's terminal. */
void watch_after_task(struct plugin *plugin)
{
	struct observation seen = { 0 };

	note_exit(plugin);
	if (++plugin->exited_tasks != plugin->local_tasks || plugin->phase != STEP_PLANNED)
		return;
	plugin->watcher.process.child.fd = parking_take(&plugin->parking);
	if (plugin->watcher.process.child.fd >= 0)
		seen = watcher_finish(&plugin->watcher);
	if (plugin->is_watched)
		print_findings(plugin, &seen);
	if (plugin->options.given[OPTION_REPORT])
		print_report(plugin, &seen);
}
