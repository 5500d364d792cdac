/* SPDX-License-Identifier: MIT */
#include "lib/plan/stacks.h"

#include "lib/ipoib.h"

enum {
	NCCL_PORTS_MAX = 32
};

/* What somebody else has set is kept. */
static void suggest(const struct stacks *stacks, enum variable variable, const char *value)
{
	if (!environment_preset(stacks->environment, stacks->step->node, variable).value)
		environment_set(stacks->environment, variable, value);
}

static bool is_set(const struct stacks *stacks, const char *name)
{
	return environment_get(stacks->task->environment, name) ||
	       node_site_variable(stacks->step->node, name);
}

bool openmpi_bans_ucx(struct arena *arena, const char *pml)
{
	struct strings names = text_list(arena, pml + (*pml == '^'));

	return names.count && strings_have(&names, "ucx") == (*pml == '^');
}

static void warn_of_ban(const struct stacks *stacks, const char *users_pml)
{
	const char *pml = users_pml ? users_pml : stacks->task->openmpi_pml;
	const char *cure = users_pml ? "unset OMPI_MCA_pml" : "add --ib-devices=auto";

	if (!stacks->task->openmpi_pml || stacks->ipoib || !openmpi_bans_ucx(stacks->arena, pml))
		return;
	if (users_pml && !stacks->step->strict)
		cure = "unset OMPI_MCA_pml and add --ib-devices=auto";
	finding_add(stacks->arena, stacks->findings,
		    stacks->step->required ? SEVERITY_CRITICAL : SEVERITY_WARNING,
		    "openmpi-bans-ucx", "OMPI_MCA_pml",
		    "this Open MPI has pml set to %s, which bans UCX, so it will use TCP between "
		    "nodes; %s",
		    text_quoted(stacks->arena, pml), cure)
		->whole_step = true;
}

/*
 * Lifting a ban on UCX kills a job in which only some ranks can use it, and hangs one with low
 * memlock. So only a strict step has it lifted. An empty pml keeps Open MPI's fallback to TCP.
 */
static void lift_ban(const struct stacks *stacks)
{
	const char *users_pml = environment_preset(stacks->environment, NULL, OMPI_MCA_pml).value;

	if (users_pml || !stacks->step->strict)
		warn_of_ban(stacks, users_pml);
	if (!stacks->step->strict || stacks->memlock_low)
		return;
	/* A site's own pml = ucx forbids that fallback, and is kept. */
	const struct site_variable *site = node_site_variable(stacks->step->node, "OMPI_MCA_pml");
	bool site_insists = site && text_is(site->value, "ucx") && !stacks->step->required;
	if (!users_pml && !site_insists)
		environment_set(stacks->environment, OMPI_MCA_pml,
				stacks->step->required ? "ucx" : "");
	suggest(stacks, OMPI_MCA_osc, "");
	suggest(stacks, OMPI_MCA_opal_common_ucx_devices, "any");
}

static void stack_openmpi(const struct stacks *stacks, bool ucx_has_rdma)
{
	const struct step *step = stacks->step;

	if (ucx_has_rdma)
		lift_ban(stacks);
	/* mpirun would copy a batch script's value to every node. A second list disables openib. */
	if (!step->batch &&
	    environment_option_rules(stacks->environment, step->options, OPTION_DEVICES,
				     UCX_NET_DEVICES) &&
	    !is_set(stacks, "OMPI_MCA_btl_openib_if_exclude") &&
	    !is_set(stacks, "OMPI_MCA_btl_openib_ipaddr_include") &&
	    !is_set(stacks, "OMPI_MCA_btl_openib_ipaddr_exclude"))
		suggest(stacks, OMPI_MCA_btl_openib_if_include,
			ports_format(stacks->arena, &stacks->ports));
}

/* NCCL pairs GPUs with ports itself. Without the '=' it would take each name as a prefix. */
static void stack_nccl(const struct stacks *stacks)
{
	struct ports ports = stacks->step->offer.ports;

	if (ports.count > NCCL_PORTS_MAX)
		ports.count = NCCL_PORTS_MAX;
	suggest(stacks, NCCL_IB_HCA,
		text_format(stacks->arena, "=%s", ports_format(stacks->arena, &ports)));
}

static const char *working_ipoib(const struct stacks *stacks)
{
	const struct step *step = stacks->step;
	const struct interface *interface = ipoib_interface(step->config, step->node);
	const char *name = interface ? interface->name : ipoib_expected_name(step->config);

	if (interface && interface_works(interface) && interface->has_address)
		return name;
	finding_add(stacks->arena, stacks->findings, SEVERITY_WARNING, "ipoib-down", name,
		    "%s %s, so sockets will not use IPoIB; an administrator can see why with "
		    "slurm-ib check",
		    name,
		    !interface			 ? "is no IPoIB interface here"
		    : interface_works(interface) ? "has no address"
						 : "is down");
	return NULL;
}

static void stack_ipoib(const struct stacks *stacks)
{
	const char *name = stacks->ipoib;

	/* MPICH dies if it gets an interface as well as the host name that its launcher sets. */
	if (stacks->step->batch) {
		suggest(stacks, HYDRA_IFACE, name);
		suggest(stacks, I_MPI_HYDRA_IFACE, name);
	} else if (!is_set(stacks, "MPIR_CVAR_CH3_INTERFACE_HOSTNAME") &&
		   !is_set(stacks, "MPICH_INTERFACE_HOSTNAME")) {
		suggest(stacks, MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE, name);
	}
	/* With both lists, Open MPI shuts its TCP off. */
	if (!is_set(stacks, "OMPI_MCA_btl_tcp_if_exclude"))
		suggest(stacks, OMPI_MCA_btl_tcp_if_include, name);
	suggest(stacks, FI_TCP_IFACE, name);
	suggest(stacks, FI_SOCKETS_IFACE, name);
	suggest(stacks, GLOO_SOCKET_IFNAME, name);
	suggest(stacks, NCCL_SOCKET_IFNAME, text_format(stacks->arena, "=%s", name));
}

void stacks_apply(struct stacks *stacks)
{
	unsigned wanted = stacks->step->stacks;
	bool ucx_has_rdma = true;

	if (wanted & STACK_IPOIB)
		stacks->ipoib = working_ipoib(stacks);
	if ((wanted & STACK_UCX) || stacks->ipoib || stacks->step->options->given[OPTION_TLS])
		ucx_has_rdma = stack_ucx(stacks);
	else if (stacks->step->required)
		stack_ucx_only_judge(stacks);
	if (wanted & STACK_OPENMPI)
		stack_openmpi(stacks, ucx_has_rdma);
	if (wanted & STACK_NCCL)
		stack_nccl(stacks);
	if (stacks->ipoib)
		stack_ipoib(stacks);
}
