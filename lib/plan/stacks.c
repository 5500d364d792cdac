/* SPDX-License-Identifier: MIT */
#include "lib/plan/stacks.h"

enum {
	GID_INDEX_MAX = 65535
};

static struct preset in_variable_or_files(const struct task *task, const char *name,
					  const char *variable)
{
	const struct library_setting *setting = library_settings_find(&task->settings, name);

	if (variable || !setting)
		return (struct preset){ .value = variable };
	return (struct preset){ setting->value, setting->source, setting->is_sites };
}

static struct preset setting_of(const struct task *task, const char *name)
{
	return in_variable_or_files(task, name, environment_get(task->environment, name));
}

struct preset stacks_setting(const struct stacks *stacks, const char *name)
{
	return setting_of(stacks->task, name);
}

struct preset stacks_preset(const struct stacks *stacks, enum variable variable)
{
	const char *users = environment_users(stacks->environment, variable);
	/* libfabric copies its list into UCX's variable, unless that is set. */
	const char *libfabrics =
		variable == UCX_NET_DEVICES && !users
			? environment_get(stacks->task->environment, "FI_UCX_DEVICES")
			: NULL;

	if (libfabrics)
		return (struct preset){ .value = libfabrics, .source = "FI_UCX_DEVICES" };
	return in_variable_or_files(stacks->task, variable_name(variable), users);
}

bool stacks_is_set(const struct stacks *stacks, const char *name)
{
	return stacks_setting(stacks, name).value;
}

void stacks_suggest(const struct stacks *stacks, enum variable variable, const char *value)
{
	if (!stacks_preset(stacks, variable).value)
		environment_set(stacks->environment, variable, value);
}

const char *stacks_describe(const struct stacks *stacks, const char *name, struct preset preset)
{
	return text_format(stacks->arena, "%s=%s%s%s", name,
			   text_quoted(stacks->arena, preset.value), preset.source ? " in " : "",
			   preset.source ? preset.source : "");
}

const char *stacks_removal(struct preset preset)
{
	return preset.source ? "remove it there" : "unset it";
}

enum severity stacks_miss_rdma(const struct stacks *stacks)
{
	return stacks->step->kind == STEP_REQUIRED ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

bool stacks_are_judged(const struct stacks *stacks)
{
	return stacks->step->kind == STEP_REQUIRED || (stacks->step->spans_nodes && !stacks->ipoib);
}

void stacks_warn_of_tcp(const struct stacks *stacks, const char *name, struct preset preset,
			const char *library)
{
	if (stacks_are_judged(stacks))
		finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
			    FINDING_STACK_NO_RDMA, name, "%s keeps %s on TCP between nodes; %s",
			    stacks_describe(stacks, name, preset), library,
			    preset.is_sites ? "a variable of that name overrides it"
					    : stacks_removal(preset))
			->whole_step = !preset.is_sites;
}

/* NCCL's files are there for every job, and matter only to one with a GPU. */
int plan_gid_index(const struct task *task, enum gid_variable variable)
{
	struct preset preset = setting_of(task, gid_variable_name(variable));
	const char *at = preset.value;
	uint64_t index;

	if (!at || (variable == GID_NCCL && preset.source && !task->has_gpu))
		return -1;
	at += strspn(at, " \t");
	return number_scan(&at, 10, &index) || index > GID_INDEX_MAX ? -1 : (int)index;
}

void stacks_judge_gid(const struct stacks *stacks, enum gid_variable variable,
		      const struct ports *ports)
{
	const char *name = gid_variable_name(variable);
	struct preset preset = stacks_setting(stacks, name);
	struct ports lacking = { 0 };

	FOR_EACH (port, ports)
		if (ports_have(&stacks->task->empty_gid[variable], *port))
			PUSH(stacks->arena, &lacking, *port);
	if (lacking.count && stacks_are_judged(stacks))
		finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
			    FINDING_DEVICES_UNUSABLE, name,
			    "%s=%d%s%s is an empty entry of the GID table of %s, so connections "
			    "there will fail; %s, and the library picks one for each port",
			    name, plan_gid_index(stacks->task, variable),
			    preset.source ? " in " : "", preset.source ? preset.source : "",
			    ports_format(stacks->arena, &lacking), stacks_removal(preset));
}
