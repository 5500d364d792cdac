/* SPDX-License-Identifier: MIT */
/* Steers programs that use sockets to the IPoIB interface. */
#include "lib/model/ipoib.h"
#include "lib/plan/stacks.h"

const char *stack_ipoib_interface(const struct stacks *stacks)
{
	const struct step *step = stacks->step;
	const struct interface *interface = ipoib_interface(step->config, step->node);
	const char *name = interface ? interface->name : ipoib_expected_name(step->config);

	if (interface && interface_works(interface) && interface->has_address)
		return name;
	finding_add(stacks->arena, stacks->findings, SEVERITY_WARNING, FINDING_IPOIB_DOWN, name,
		    "%s %s, so sockets will not use IPoIB; an administrator can see why with "
		    "slurm-ib check",
		    name,
		    !interface			 ? "is not an IPoIB interface here"
		    : interface_works(interface) ? "has no address"
						 : "is down");
	return NULL;
}

void stack_ipoib(struct stacks *stacks)
{
	const char *name = stacks->ipoib;

	if (!name)
		return;
	/* MPICH dies if it gets an interface as well as the host name that its launcher sets. */
	if (stacks->step->batch) {
		stacks_suggest(stacks, HYDRA_IFACE, name);
		stacks_suggest(stacks, I_MPI_HYDRA_IFACE, name);
	} else if (!stacks_is_set(stacks, "MPIR_CVAR_CH3_INTERFACE_HOSTNAME") &&
		   !stacks_is_set(stacks, "MPICH_INTERFACE_HOSTNAME")) {
		stacks_suggest(stacks, MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE, name);
	}
	/* With both lists, Open MPI shuts its TCP off. */
	if (!stacks_is_set(stacks, "OMPI_MCA_btl_tcp_if_exclude"))
		stacks_suggest(stacks, OMPI_MCA_btl_tcp_if_include, name);
	stacks_suggest(stacks, FI_TCP_IFACE, name);
	stacks_suggest(stacks, FI_SOCKETS_IFACE, name);
	stacks_suggest(stacks, GLOO_SOCKET_IFNAME, name);
	stacks_suggest(stacks, NCCL_SOCKET_IFNAME, text_format(stacks->arena, "=%s", name));
}
