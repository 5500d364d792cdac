/* SPDX-License-Identifier: MIT */
/*
 * libfabric, under Intel MPI, MPICH and others. Its providers take devices, and no ports. Those
 * that run over UCX follow UCX's variables.
 */
#include <ctype.h>
#include <strings.h>

#include "lib/plan/stacks.h"

#define TCP_PROVIDERS "tcp,sockets,udp,net"

/* "tcp;ofi_rxm,shm" has only sockets, shared memory, and a layer over them. */
static bool allows_only_tcp(struct arena *arena, const char *value)
{
	struct strings sockets = text_list(arena, TCP_PROVIDERS);
	bool any = false;

	for (const char *at = value; *at; at += strspn(at, ",;")) {
		char *name = text_slice(arena, at, strcspn(at, ",;"));

		at += strlen(name);
		for (char *letter = name; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		if (strings_have(&sockets, name))
			any = true;
		else if (*name && !text_is(name, "shm") && !text_after(name, "ofi_"))
			return false;
	}
	return any;
}

static void judge_providers(const struct stacks *stacks, const char *name, const char *value)
{
	if (value && allows_only_tcp(stacks->arena, value))
		stacks_warn_of_tcp(stacks, name, (struct preset){ .value = value }, "libfabric");
}

/* Whether a device's name, whole or as a prefix, would also take a port that is not the task's. */
static bool takes_another(const struct stacks *stacks, const char *device, bool as_prefix)
{
	FOR_EACH (port, &stacks->step->node->ports)
		if (port_may_work(port) && !ports_have(&stacks->ports, port) &&
		    strncasecmp(port->device, device, strlen(device) + !as_prefix) == 0)
			return true;
	return false;
}

static void steer_psm3(const struct stacks *stacks, const struct strings *devices)
{
	const char *names = text_join(stacks->arena, devices, "|");

	FOR_EACH (device, devices)
		if (takes_another(stacks, *device, false))
			return;
	stacks_suggest(stacks, PSM3_NIC,
		       devices->count == 1 ? names : text_format(stacks->arena, "@(%s)", names));
}

/*
 * libfabric before 2.6 reads a list as one name. The provider also connects by IP address: if it is
 * held to a card with none, it offers nothing, and the program uses TCP.
 */
static void steer_verbs(const struct stacks *stacks, const struct strings *devices)
{
	const struct node *node = stacks->step->node;
	bool has_address = false;

	FOR_EACH (interface, &node->interfaces)
		has_address |= interface->port != NO_PORT && interface->has_address &&
			       ports_have(&stacks->ports, &node->ports.at[interface->port]);
	if (devices->count == 1 && has_address && !takes_another(stacks, devices->at[0], true) &&
	    !environment_get(stacks->task->environment, "FI_VERBS_IFACE"))
		stacks_suggest(stacks, FI_VERBS_DEVICE_NAME, devices->at[0]);
}

void stack_libfabric(struct stacks *stacks)
{
	const char *intels = environment_get(stacks->task->environment, "I_MPI_OFI_PROVIDER");
	struct strings devices = { 0 };

	judge_providers(stacks, "FI_PROVIDER", stacks_preset(stacks, FI_PROVIDER).value);
	judge_providers(stacks, "I_MPI_OFI_PROVIDER", intels);
	stacks_judge_gid(stacks, GID_LIBFABRIC, &stacks->ports);
	if (!(stacks->step->stacks & STACK_LIBFABRIC))
		return;
	FOR_EACH (port, &stacks->ports)
		if (!strings_have(&devices, (*port)->device))
			PUSH(stacks->arena, &devices, (*port)->device);
	steer_psm3(stacks, &devices);
	steer_verbs(stacks, &devices);
	if (stacks->step->kind == STEP_REQUIRED && !stacks->ipoib && !intels)
		stacks_suggest(stacks, FI_PROVIDER, "^" TCP_PROVIDERS);
}
