/* SPDX-License-Identifier: MIT */
/* Part of layer 7: whether a PCIe switch sends a card's requests to a GPU round by the CPU. */
#include "cli/doctor/layers.h"
#include "lib/model/nearness.h"

enum {
	UNPRIVILEGED_BYTES = 64,
	FIRST_CAPABILITY = 0x100,
	CAPABILITY_ACS = 0x0d,
	ACS_CONTROL = 6,
	REQUEST_REDIRECT = 0x04
};

/* Each extended capability points to the next. A bad list may run in a circle. */
static unsigned control_in(const struct contents *space)
{
	const unsigned char *bytes = (const unsigned char *)space->bytes;
	size_t at = FIRST_CAPABILITY;

	for (size_t left = space->length / 4;
	     left && at >= FIRST_CAPABILITY && at + ACS_CONTROL < space->length; left--) {
		if (bytes[at] == CAPABILITY_ACS && bytes[at + 1] == 0)
			return bytes[at + ACS_CONTROL];
		at = bytes[at + 2] / 16U + bytes[at + 3] * 16U;
	}
	return 0;
}

struct switch_ports acs_read(struct sysroot *root, const struct node *node)
{
	struct switch_ports found = { 0 };

	FOR_EACH (port, &node->ports) {
		struct strings seen = { 0 };

		FOR_EACH (gpu, &node->gpus) {
			struct strings bridges = nearness_bridges_toward(
				root->arena, nearness_gpu_side(port), &gpu->pci);
			struct contents space;

			FOR_EACH (bridge, &bridges) {
				if (strings_have(&seen, *bridge) ||
				    sysroot_private(root, &space, "%s/config", *bridge))
					continue;
				PUSH(root->arena, &seen, *bridge);
				PUSH(root->arena, &found,
				     ((struct switch_port){ port, *bridge,
							    space.length <= UNPRIVILEGED_BYTES,
							    control_in(&space) }));
			}
		}
	}
	return found;
}

struct contents acs_image(struct arena *arena, const struct switch_port *bridge)
{
	size_t length = FIRST_CAPABILITY + ACS_CONTROL + 2;
	char *bytes = arena_alloc(arena, length, 1);

	bytes[FIRST_CAPABILITY] = CAPABILITY_ACS;
	bytes[FIRST_CAPABILITY + ACS_CONTROL] = (char)bridge->control;
	return (struct contents){ bytes, bridge->denied ? UNPRIVILEGED_BYTES : length };
}

void acs_judge(const struct stack_facts *facts, struct layer *layer)
{
	struct strings redirecting = { 0 };
	struct ports slowed = { 0 };
	bool denied = false;

	FOR_EACH (bridge, &facts->switch_ports) {
		if (!ports_have(&facts->pool.ports, bridge->port))
			continue;
		denied |= bridge->denied;
		if (!(bridge->control & REQUEST_REDIRECT))
			continue;
		if (!strings_have(&redirecting, text_basename(bridge->directory)))
			PUSH(layer->arena, &redirecting, text_basename(bridge->directory));
		if (!ports_have(&slowed, bridge->port))
			PUSH(layer->arena, &slowed, bridge->port);
	}
	if (denied)
		SKIP(layer, "ACS on the PCIe switches, which only root may read");
	if (slowed.count)
		WARN(layer, FINDING_ACS_ON, ports_format(layer->arena, &slowed),
		     "ACS on %s sends GPUDirect RDMA through the CPU, which is slow and may hang; "
		     "unless this host passes devices to guests, turn ACS off in the BIOS, or run "
		     "setpci -s ADDRESS ECAP_ACS+6.w=0 at each boot",
		     text_join(layer->arena, &redirecting, ", "));
}
