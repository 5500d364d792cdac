/* SPDX-License-Identifier: MIT */
/* Layer 2: libibverbs, its provider, and registering memory as this user. */
#include <limits.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/doctor/ask.h"
#include "cli/doctor/layers.h"
#include "lib/health/judge.h"

/* More than any default limit allows, and little enough for a node that is running jobs. */
static const uint64_t trial_bytes = 64 << 20;

void verbs_read(struct sysroot *root, struct stack_facts *facts)
{
	struct rlimit limit;

	if (!facts->live || !facts->pool.ports.count || getrlimit(RLIMIT_MEMLOCK, &limit))
		return;

	/* Half, since the device's own queues count against the limit too. */
	uint64_t bytes = MAX(MIN(facts->config.memlock_min / 2, trial_bytes), 4096);
	struct probe trial =
		ask_probe(root, &(struct probe_request){ .task = TASK_REGISTER,
							 .config = &facts->config,
							 .device = facts->pool.ports.at[0]->device,
							 .bytes = bytes });
	facts->registration = (struct registration){
		.bytes = bytes,
		.limit = limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX : limit.rlim_cur,
		.as_root = geteuid() == 0,
		.failure = trial.problem,
	};
	FOR_EACH (error, &trial.values)
		number_parse_int(*error, INT_MAX, &facts->registration.error);
}

static void judge_registration(const struct stack_facts *facts, struct layer *layer)
{
	const struct registration *trial = &facts->registration;
	const char *bytes = number_format_size(layer->arena, trial->bytes);
	const char *limit = number_format_size(layer->arena, trial->limit);
	const char *port = facts->pool.ports.at[0]->name;

	if (!trial->as_root && trial->limit < facts->config.memlock_min)
		finding_add(
			layer->arena, &layer->findings,
			trial->error ? SEVERITY_CRITICAL : SEVERITY_WARNING, FINDING_MEMLOCK_LOW,
			"memlock",
			"this user may lock %s, not %s%s; raise it in /etc/security/limits.conf, "
			"or for jobs with slurmd's LimitMEMLOCK=infinity",
			limit, number_format_size(layer->arena, facts->config.memlock_min),
			trial->error ? text_format(layer->arena, ", and cannot register %s", bytes)
				     : "");
	else if (trial->error)
		FAIL(layer, FINDING_REGISTER_FAILED, port,
		     "cannot register %s (%s); see dmesg, and the node's free memory", bytes,
		     strerror(trial->error));
	if (trial->failure)
		FAIL(layer, FINDING_REGISTER_FAILED, port,
		     "cannot register %s (%s); run ibv_devinfo, and see dmesg", bytes,
		     trial->failure);
	else if (!trial->error)
		SUM_UP(layer, "registered %s%s%s", bytes, trial->as_root ? "" : " with memlock ",
		       trial->as_root ? "" : limit);
	if (trial->as_root)
		SKIP(layer, "a user's memlock limit: root may lock any amount");
}

/*
 * The prolog passes a port that libibverbs could not try, but no job gets it, so doctor fails it.
 */
static void judge_opening(const struct stack_facts *facts, struct layer *layer)
{
	const struct node *node = &facts->probe.node;
	FOR_EACH (finding, &facts->health) {
		if (finding->id != FINDING_VERBS_UNUSABLE)
			continue;

		const struct port *port = node_port(node, finding->subject);
		const struct uverbs_node *uverbs =
			port ? &facts->uverbs[port - node->ports.at] : NULL;
		if (uverbs && (uverbs->missing || uverbs->denied)) /* the layer below has told */
			continue;
		if (finding->severity == SEVERITY_INFO)
			finding->severity = judge_matches(&facts->config.ignore, node,
							  &facts->history.baseline, finding)
						    ? SEVERITY_WARNING
						    : SEVERITY_CRITICAL;
		PUSH(layer->arena, &layer->findings, *finding);
	}
}

void verbs_judge(const struct stack_facts *facts, struct layer *layer)
{
	int opened = 0;

	judge_opening(facts, layer);
	FOR_EACH (port, &facts->probe.node.ports)
		opened += port_is_usable(port);
	if (!opened) {
		if (!layer->findings.count)
			SKIP(layer, "there is no port to open");
		return;
	}
	SUM_UP(layer, "libibverbs opens %d port%s", opened, opened == 1 ? "" : "s");
	if (facts->registration.bytes)
		judge_registration(facts, layer);
	else
		SKIP(layer, "registering memory; run doctor on the node itself");
}
