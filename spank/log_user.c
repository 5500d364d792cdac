/* SPDX-License-Identifier: MIT */
/* Lines to the user. */
#include <unistd.h>

#include "spank/plugin.h"

enum {
	OUTPUT_MICROSECONDS = 100 * 1000
};

void log_user(const char *line)
{
	slurm_spank_log("slurm-ib: %s", line);
}

void log_user_warning(struct plugin *plugin, const struct finding *finding)
{
	log_user(text_format(&plugin->arena, "warning: %s: %s", finding_name(finding->id),
			     finding->message));
}

static unsigned fingerprint(const struct finding *finding)
{
	unsigned hash = 5381 * 33 + finding->id;

	for (const char *at = finding->subject; *at; at++)
		hash = hash * 33 + (unsigned char)*at;
	return hash ? hash : 1;
}

/* True for the one task that is first to claim the finding. */
static bool claim(struct shared *shared, const struct finding *finding)
{
	for (size_t i = 0; shared && i < LENGTH(shared->printed); i++) {
		unsigned found = 0;

		if (atomic_compare_exchange_strong(&shared->printed[i], &found,
						   fingerprint(finding)))
			break;
		if (found == fingerprint(finding))
			return false;
	}
	return true;
}

/*
 * Each part of a heterogeneous step has a node 0, and only a task's SLURM_NODEID counts through
 * them all. But a later part alone may have GPUs, or be refused.
 */
static bool prints_for_step(const struct plugin *plugin, const struct finding *finding)
{
	const char *node_id = environment_get(step_environment(plugin), "SLURM_NODEID");

	return plugin->node_id == 0 &&
	       (plugin->is_script || !node_id || text_is(node_id, "0") ||
		finding->severity == SEVERITY_CRITICAL || finding->id == FINDING_TLS_NO_GPU);
}

void log_user_findings(struct plugin *plugin, const struct findings *findings)
{
	const char *node = plugin->config.node_name;

	FOR_EACH (finding, findings) {
		if ((finding->whole_step && !prints_for_step(plugin, finding)) ||
		    !claim(plugin->shared, finding))
			continue;
		syslog_finding(plugin, finding);
		if (plugin->is_quiet && finding->severity != SEVERITY_CRITICAL)
			continue;
		log_user(text_format(&plugin->arena, "%s: %s: %s%s",
				     finding->severity == SEVERITY_CRITICAL ? "error" : "warning",
				     finding_name(finding->id),
				     finding->whole_step || !node
					     ? ""
					     : text_format(&plugin->arena, "on %s, ", node),
				     finding->message));
	}
}

/*
 * A slurmstepd that ends with input unread resets its connection to srun, and output that is still
 * waiting for a delayed acknowledgement is lost. So the reason gets time to leave.
 */
void refuse_task(void)
{
	usleep(OUTPUT_MICROSECONDS);
	_exit(1);
}
