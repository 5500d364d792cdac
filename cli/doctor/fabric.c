/* SPDX-License-Identifier: MIT */
/* Layer 1: the driver, the uverbs nodes, the subnet manager and the ports. */
#include <errno.h>
#include <sys/stat.h>

#include "cli/doctor/doctor.h"
#include "lib/clock.h"
#include "lib/health/judge.h"

enum {
	OPEN_TO_ALL = S_IROTH | S_IWOTH
};

static struct uverbs_node read_uverbs(struct sysroot *root, const struct port *port)
{
	struct uverbs_node node = { 0 };
	struct stat status;

	if (!port_is_candidate(port) || !port_is_active(port) || port_is_psm(port))
		return node;
	if (port->opens != YES && (!*port->uverbs || read_may_open(root, port))) {
		node.missing = !*port->uverbs || errno == ENOENT;
		node.denied = !node.missing && (errno == EACCES || errno == EPERM);
	}
	if (!node.missing && sysroot_is_live(root) &&
	    stat(sysroot_path(root, "dev/infiniband/%s", port->uverbs), &status) == 0)
		node.mode = status.st_mode;
	return node;
}

void fabric_read(struct sysroot *root, struct stack_facts *facts)
{
	const struct node *node = &facts->probe.node;

	facts->probe = probe_node(root, &facts->config,
				  READ_CHOICE | READ_GPUS | READ_DETAILS | READ_PCI_BUS,
				  clock_now() + config_probe_seconds(&facts->config));
	facts->pool = pool_of(root->arena, &facts->config, node);
	facts->uverbs = arena_alloc(root->arena, node->ports.count, sizeof(*facts->uverbs));
	for (size_t i = 0; i < node->ports.count; i++)
		facts->uverbs[i] = read_uverbs(root, &node->ports.at[i]);
}

static void judge_uverbs(const struct port *port, const struct uverbs_node *node,
			 struct layer *layer)
{
	if (node->missing)
		FAIL(layer, "uverbs-missing", port->name,
		     "it has no node in /dev/infiniband; run modprobe ib_uverbs, or pass that "
		     "folder into the container");
	else if (node->denied && (node->mode & OPEN_TO_ALL) == OPEN_TO_ALL)
		FAIL(layer, "uverbs-denied", port->name,
		     "a device cgroup denies /dev/infiniband/%s; allow it, or ask for its GRES",
		     port->uverbs);
	else if (node->denied || (node->mode && (node->mode & OPEN_TO_ALL) != OPEN_TO_ALL))
		finding_add(layer->arena, &layer->findings,
			    node->denied ? SEVERITY_CRITICAL : SEVERITY_WARNING, "uverbs-denied",
			    port->name,
			    "/dev/infiniband/%s has mode %04o, not 0666, so %s may not open it; "
			    "install rdma-core's udev rules",
			    port->uverbs, node->mode & ALLPERMS,
			    node->denied ? "this user" : "other users");
}

/* Many nodes have a port with no cable: one that is down is a fault only if ports are lacking. */
static void judge_port(const struct port *port, bool lacking, struct layer *layer)
{
	bool unmanaged = port->state == PORT_INIT || port->state == PORT_ARMED;

	if (port->state == PORT_UNKNOWN)
		SKIP(layer, "%s, whose state cannot be read", port->name);
	else if (!port_is_active(port) && (lacking || unmanaged))
		finding_add(layer->arena, &layer->findings,
			    lacking ? SEVERITY_CRITICAL : SEVERITY_WARNING,
			    unmanaged ? "port-init" : "port-down", port->name,
			    "it is %s, not ACTIVE; %s", port_state_text(layer->arena, port),
			    port_state_cure(port));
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

void fabric_judge(const struct stack_facts *facts, struct layer *layer)
{
	const struct node *node = &facts->probe.node;
	const struct config *config = &facts->config;
	struct ports active = { 0 };
	int candidates = 0, unknown = 0;

	if (facts->probe.outcome != PROBE_OK) {
		FAIL(layer,
		     facts->probe.outcome == PROBE_TIMED_OUT ? "probe-timeout" : "probe-failed",
		     "node", "%s; see dmesg", facts->probe.problem);
		return;
	}
	FOR_EACH (port, &node->ports) {
		candidates += port_is_candidate(port);
		unknown += port_is_candidate(port) && port->state == PORT_UNKNOWN;
		if (port_is_candidate(port) && port_is_active(port))
			PUSH(layer->arena, &active, port);
	}

	int wanted = judge_min_ports(config, node);
	bool lacking = (int)active.count + unknown < wanted;

	FOR_EACH (pci, &node->driverless)
		finding_add(layer->arena, &layer->findings,
			    lacking ? SEVERITY_CRITICAL : SEVERITY_WARNING, "hca-no-driver",
			    pci->address,
			    "this HCA has no RDMA device; load its driver (mlx5_ib, or mlx4_ib for "
			    "ConnectX-3), and see dmesg");
	FOR_EACH (port, &node->ports) {
		if (port_is_candidate(port))
			judge_port(port, lacking, layer);
		judge_uverbs(port, &facts->uverbs[port - node->ports.at], layer);
	}
	if (lacking && !findings_find(&layer->findings, SEVERITY_CRITICAL, NULL, NULL))
		FAIL(layer, "too-few-ports", "node",
		     "%zu ports are active, not %d; see slurm-ib ports and dmesg", active.count,
		     wanted);
	pool_warn(layer->arena, &facts->pool, &layer->findings);

	if (candidates)
		SUM_UP(layer, "%zu of %d ports active%s%s", active.count, candidates,
		       active.count ? ": " : "", ports_format(layer->arena, &active));
	else
		skip_for_want_of_ports(node, layer);
	if (node->facts.vpd_denied)
		SKIP(layer, "which cards only manage NVSwitches: only root may read their VPD");
}
