/* SPDX-License-Identifier: MIT */
#include "lib/plan/stacks.h"

void stacks_suggest(const struct stacks *stacks, enum variable variable, const char *value)
{
	if (!environment_preset(stacks->environment, stacks->step->node, variable).value)
		environment_set(stacks->environment, variable, value);
}

bool stacks_is_set(const struct stacks *stacks, const char *name)
{
	return environment_get(stacks->task->environment, name) ||
	       node_site_variable(stacks->step->node, name);
}

void stacks_apply(struct stacks *stacks)
{
	if (stacks->step->stacks & STACK_IPOIB)
		stacks->ipoib = stack_ipoib_interface(stacks);
#define APPLY(NAME, word, variables) stack_##word(stacks);
	STACK_TABLE(APPLY, )
}
