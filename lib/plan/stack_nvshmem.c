/* SPDX-License-Identifier: MIT */
/* NVSHMEM, and DeepEP over it. */
#include "lib/plan/hca_list.h"

void stack_nvshmem(struct stacks *stacks)
{
	hca_list_judge(stacks, NVSHMEM_HCA_LIST, GID_NVSHMEM);
	/* A list would beat the user's own mapping. */
	if ((stacks->step->stacks & STACK_NVSHMEM) &&
	    !stacks_is_set(stacks, "NVSHMEM_HCA_PE_MAPPING"))
		stacks_suggest(stacks, NVSHMEM_HCA_LIST,
			       ports_format(stacks->arena, &stacks->ports));
}
