/* SPDX-License-Identifier: MIT */
/* NCCL and RCCL. */
#include "lib/plan/stacks.h"

enum {
	NCCL_PORTS_MAX = 32
};

/* NCCL pairs GPUs with ports itself. Without the '=' it would take each name as a prefix. */
void stack_nccl(struct stacks *stacks)
{
	struct ports ports = stacks->step->offer.ports;

	if (!(stacks->step->stacks & STACK_NCCL))
		return;
	if (ports.count > NCCL_PORTS_MAX)
		ports.count = NCCL_PORTS_MAX;
	stacks_suggest(stacks, NCCL_IB_HCA,
		       text_format(stacks->arena, "=%s", ports_format(stacks->arena, &ports)));
}
