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

const char *stacks_users(const struct stacks *stacks, enum variable variable)
{
	return environment_preset(stacks->environment, NULL, variable).value;
}

enum severity stacks_miss_rdma(const struct stacks *stacks)
{
	return stacks->step->kind == STEP_REQUIRED ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

bool stacks_are_judged(const struct stacks *stacks)
{
	return stacks->step->kind == STEP_REQUIRED || (stacks->step->spans_nodes && !stacks->ipoib);
}

void stacks_warn_of_tcp(const struct stacks *stacks, const char *name, const char *value,
			const char *library)
{
	if (stacks_are_judged(stacks))
		finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
			    FINDING_STACK_NO_RDMA, name,
			    "%s=%s keeps %s on TCP between nodes; unset it", name,
			    text_quoted(stacks->arena, value), library)
			->whole_step = true;
}

void stacks_judge_gid(const struct stacks *stacks, enum gid_variable variable,
		      const struct ports *ports)
{
	const char *name = gid_variable_name(variable);
	struct ports lacking = { 0 };

	FOR_EACH (port, ports)
		if ((*port)->gid_is_empty[variable])
			PUSH(stacks->arena, &lacking, *port);
	if (lacking.count && stacks_are_judged(stacks))
		finding_add(
			stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
			FINDING_DEVICES_UNUSABLE, name,
			"%s=%s is an empty entry of the GID table of %s, so connections there will "
			"fail; unset it, and the library picks one for each port",
			name, environment_get(stacks->task->environment, name),
			ports_format(stacks->arena, &lacking));
}

void stacks_apply(struct stacks *stacks)
{
	if (stacks->step->stacks & STACK_IPOIB)
		stacks->ipoib = stack_ipoib_interface(stacks);
#define APPLY(NAME, word, variables) stack_##word(stacks);
	STACK_TABLE(APPLY, )
}
