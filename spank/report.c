/* SPDX-License-Identifier: MIT */
/* --ib-report: the node's counters before the first task and after the last. */
#include "lib/base/clock.h"
#include "lib/read/meters.h"
#include "spank/plugin.h"

static int read_meters(struct plugin *plugin, struct meters *meters)
{
	struct sysroot root = sysroot_at(&plugin->arena, plugin->sysroot);

	return meters_read(&root, &plugin->node,
			   clock_now() + config_probe_seconds(&plugin->config), meters);
}

void report_start(struct plugin *plugin)
{
	plugin->metering = read_meters(plugin, &plugin->meters) == 0;
}

void report_finish(struct plugin *plugin)
{
	const char *line = "no report, as the counters could not be read";
	struct findings findings = { 0 };
	struct meters after;

	if (plugin->metering && read_meters(plugin, &after) == 0)
		line = traffic_report(
			&plugin->arena, &plugin->meters, &after,
			plugin->step.spans_nodes
				? plan_remedy_for_traffic(&plugin->arena, &plugin->step)
				: NULL,
			&findings);
	log_user(text_format(&plugin->arena, "%s%s: %s", plugin->config.node_name,
			     step_is_batch(plugin->step_id) ? ", whole script" : "", line));
	log_user_findings(plugin, &findings);
}
