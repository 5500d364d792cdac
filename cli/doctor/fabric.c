/* SPDX-License-Identifier: MIT */
/* Layer 1: the node's health as the prolog judges it, and the uverbs nodes. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "cli/doctor/layers.h"
#include "lib/base/clock.h"
#include "lib/health/judge.h"
#include "lib/model/config_keys.h"
#include "lib/read/library_files.h"
#include "lib/read/uverbs.h"
#include "lib/state/baseline_dir.h"

enum {
	OPEN_TO_ALL = S_IROTH | S_IWOTH
};

static struct uverbs_node read_uverbs(struct sysroot *root, const struct port *port)
{
	struct uverbs_node node = { 0 };
	struct stat status;

	if (!port_is_candidate(port) || !port_is_active(port) || port_is_psm(port))
		return node;
	if (port->opens != YES && (!*port->uverbs || uverbs_try_open(root, port))) {
		node.missing = !*port->uverbs || errno == ENOENT;
		node.denied = !node.missing && (errno == EACCES || errno == EPERM);
	}
	if (!node.missing && sysroot_is_live(root) &&
	    stat(sysroot_path(root, "dev/infiniband/%s", port->uverbs), &status) == 0)
		node.mode = status.st_mode;
	return node;
}

static struct findings health_under(struct arena *arena, const struct stack_facts *facts,
				    struct config config)
{
	const struct probe *probe = &facts->probe;
	struct reading reading = { &probe->node, probe->outcome == PROBE_OK,
				   probe->outcome == PROBE_TIMED_OUT, .problem = probe->problem };

	config.warnings = (struct findings){ 0 }; /* the setup layer reports them */
	return judge_reading(arena, &config, &reading,
			     reading.was_read ? &facts->history : &(struct history){ 0 })
		.findings;
}

struct findings fabric_health(struct arena *arena, const struct stack_facts *facts)
{
	struct config lenient = config_defaults();

	lenient.link_layer = facts->config.link_layer;
	lenient.exclude_devices = facts->config.exclude_devices;
	lenient.ignore = facts->config.ignore;
	lenient.pkey = facts->config.pkey;
	lenient.fabric = facts->config.fabric;
	lenient.timeout = facts->config.timeout;
	return health_under(arena, facts, facts->compute_node ? facts->config : lenient);
}

void fabric_read(struct sysroot *root, struct stack_facts *facts)
{
	const struct node *node = &facts->probe.node;
	struct probe_request request = { .config = &facts->config,
					 .profile = PROFILE_FULL,
					 .queries = QUERIES_ALL };

	facts->probe =
		probe_run(root, &request, clock_now() + config_probe_seconds(&facts->config));
	library_files_add_sites(root, &facts->site_settings);
	facts->history = history_recall(root->arena, &facts->config, node);
	facts->pool = pool_of(root->arena, &facts->config, node);
	facts->uverbs = arena_alloc(root->arena, node->ports.count, sizeof(*facts->uverbs));
	for (size_t i = 0; i < node->ports.count; i++)
		facts->uverbs[i] = read_uverbs(root, &node->ports.at[i]);
}

static void judge_uverbs(const struct port *port, const struct uverbs_node *node,
			 struct layer *layer)
{
	if (node->missing)
		FAIL(layer, FINDING_UVERBS_MISSING, port->name,
		     "it has no device file in /dev/infiniband; run modprobe ib_uverbs, or pass "
		     "that directory into the container");
	else if (node->denied && (node->mode & OPEN_TO_ALL) == OPEN_TO_ALL)
		FAIL(layer, FINDING_UVERBS_DENIED, port->name,
		     "a device cgroup denies /dev/infiniband/%s; allow it, or ask for its GRES",
		     port->uverbs);
	else if (node->denied || (node->mode && (node->mode & OPEN_TO_ALL) != OPEN_TO_ALL))
		finding_add(layer->arena, &layer->findings,
			    node->denied ? SEVERITY_CRITICAL : SEVERITY_WARNING,
			    FINDING_UVERBS_DENIED, port->name,
			    "/dev/infiniband/%s has mode %04o, not 0666, so %s may not open it; "
			    "install rdma-core's udev rules",
			    port->uverbs, node->mode & ALLPERMS,
			    node->denied ? "this user" : "other users");
}

/* A login node shares ib.conf with the compute nodes, but not their hardware. */
static void skip_for_a_login_node(const struct stack_facts *facts, struct layer *layer)
{
	struct findings as_compute_node = health_under(layer->arena, facts, facts->config);
	const struct finding *fault = findings_fault(&as_compute_node);

	if (fault && !findings_find(&layer->findings, SEVERITY_INFO, fault->id, fault->subject) &&
	    fault->id != FINDING_VERBS_UNUSABLE)
		SKIP(layer,
		     "what ib.conf asks of a compute node, as no slurmd is visible here; "
		     "one would fail with %s",
		     finding_line(layer->arena, fault));
}

static void skip_for_want_of_ports(const struct node *node, struct layer *layer)
{
	if (node->ports.count)
		SKIP(layer, "no port here is a candidate (%s: %s); see slurm-ib ports",
		     node->ports.at[0].name, port_problem(layer->arena, &node->ports.at[0]));
	else
		SKIP(layer,
		     "this host has no RDMA port; on a login node, try srun slurm-ib doctor");
}

static const char *why_not_asked(const struct stack_facts *facts, const struct cable *cable)
{
	static const char *const obstacles[] = {
		[OBSTACLE_NONE] = "no answer is saved yet, and only root, on the node, can ask",
		[OBSTACLE_NO_DEVICE] = "there is no umad device; run modprobe ib_umad",
		[OBSTACLE_NO_LIBRARY] = "libibumad cannot be loaded; install libibumad3",
		[OBSTACLE_CANNOT_OPEN] = "the port's umad device does not open; try sminfo",
		[OBSTACLE_NO_QP0] = "the subnet administrator has not answered; try saquery -c",
		[OBSTACLE_UNANSWERED] = "a switch does not answer; try smpquery -D nodeinfo 0,1",
	};

	if (!facts->config.fabric)
		return "ib.conf has Fabric=no";
	if (cable->manager_asked && (!cable->obstacle || cable->obstacle == OBSTACLE_NO_QP0))
		return NULL;
	return obstacles[cable->obstacle];
}

/* Names the ports through which a switch tells nothing, or not all. */
static void skip_switches(const struct ports *active, struct layer *layer)
{
	struct ports no_qp0 = { 0 }, unanswered = { 0 }, no_counters = { 0 };

	FOR_EACH (port, active) {
		if ((*port)->cable.obstacle == OBSTACLE_NO_QP0)
			PUSH(layer->arena, &no_qp0, *port);
		else if ((*port)->cable.obstacle == OBSTACLE_UNANSWERED)
			PUSH(layer->arena, &unanswered, *port);
		else if ((*port)->cable.errors.misses)
			PUSH(layer->arena, &no_counters, *port);
	}
	if (no_qp0.count)
		SKIP(layer, "the switch of %s: the port may not send subnet management packets",
		     ports_format(layer->arena, &no_qp0));
	if (unanswered.count)
		SKIP(layer,
		     "the switch of %s: it does not answer, and is asked ever more rarely; it may "
		     "require an M_Key",
		     ports_format(layer->arena, &unanswered));
	if (no_counters.count)
		SKIP(layer,
		     "errors at the switch's end of %s: the switch does not answer PortCounters, "
		     "and is asked ever more rarely; the port may be only a limited member of the "
		     "default partition",
		     ports_format(layer->arena, &no_counters));
}

/* An administrator who asks need not wait out the two minutes of sm-silent. */
static void judge_managers(const struct stack_facts *facts, const struct ports *active,
			   struct layer *layer)
{
	struct strings said = { 0 };

	FOR_EACH (each, active) {
		const struct port *port = *each;
		const struct cable *cable = &port->cable;
		const char *why = why_not_asked(facts, cable);
		const char *guid = cable->manager.guid ? text_format(layer->arena, " 0x%016" PRIx64,
								     cable->manager.guid)
						       : "";

		if (port->link_layer != LINK_INFINIBAND || port_is_psm(port) ||
		    !port_is_link(&facts->probe.node, port))
			continue;
		if (!why && cable->silent_since) {
			if (!findings_find(&layer->findings, SEVERITY_INFO, FINDING_SM_SILENT,
					   port->name) &&
			    !findings_find(&layer->findings, SEVERITY_INFO, FINDING_PORT_ISOLATED,
					   port->name))
				WARN(layer, FINDING_SM_SILENT, port->name,
				     "no subnet manager answers just now; unless a standby takes "
				     "over within two minutes, check opensm");
		} else if (!strings_have(&said, why ? why : guid)) {
			PUSH(layer->arena, &said, why ? why : guid);
			if (why)
				SKIP(layer, "whether a subnet manager answers: %s", why);
			else
				SUM_UP(layer, "subnet manager%s answers", guid);
		}
	}
}

void fabric_judge(const struct stack_facts *facts, struct layer *layer)
{
	const struct node *node = &facts->probe.node;
	struct ports active = { 0 };
	int candidates = 0;

	FOR_EACH (finding, &facts->health)
		if (finding->id != FINDING_VERBS_UNUSABLE) /* the next layer's */
			PUSH(layer->arena, &layer->findings, *finding);
	if (facts->probe.outcome != PROBE_OK)
		return;
	FOR_EACH (port, &node->ports) {
		if (!port_is_candidate(port))
			continue;
		candidates++;
		if (port_is_active(port))
			PUSH(layer->arena, &active, port);
		judge_uverbs(port, &facts->uverbs[port - node->ports.at], layer);
	}
	pool_warn(layer->arena, &facts->pool, &layer->findings);

	if (candidates)
		SUM_UP(layer, "%zu of %d ports active%s%s", active.count, candidates,
		       active.count ? ": " : "", ports_format(layer->arena, &active));
	else
		skip_for_want_of_ports(node, layer);
	judge_managers(facts, &active, layer);
	skip_switches(&active, layer);
	if (!facts->compute_node)
		skip_for_a_login_node(facts, layer);
	if (node->facts.log_denied)
		SKIP(layer, "what the kernel log says of the cards: this user may not read it");
	if (node->facts.vpd_denied)
		SKIP(layer, "which cards only manage NVSwitches: only root may read their VPD");
}
