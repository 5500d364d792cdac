/* SPDX-License-Identifier: MIT */
#include "lib/plan/hca_list.h"

/* The libraries read no more. */
enum {
	ENTRIES_MAX = 128
};

struct entry {
	const char *name;
	uint64_t port; /* 0 for any */
};

struct hca_list {
	bool negated, exact;
	struct {
		ARRAY_OF(struct entry);
	} entries;
};

static struct hca_list parse(struct arena *arena, const char *value, bool always_exact)
{
	struct hca_list list = { .negated = *value == '^' };

	value += list.negated;
	list.exact = always_exact || *value == '=';

	struct strings words = text_split(arena, value + (*value == '='), ',');
	FOR_EACH (word, &words) {
		struct entry entry = { text_slice(arena, *word, strcspn(*word, ":")), 0 };
		const char *port = text_after(*word + strlen(entry.name), ":");

		if (port)
			number_scan(&port, 10, &entry.port);
		if (*entry.name && list.entries.count < ENTRIES_MAX)
			PUSH(arena, &list.entries, entry);
	}
	return list;
}

static bool names(const struct hca_list *list, const struct port *port, bool exactly)
{
	FOR_EACH (entry, &list->entries) {
		const char *rest = text_after(port->device, entry->name);

		if (rest && !(exactly && *rest) &&
		    (!entry->port || entry->port == (uint64_t)port->number))
			return true;
	}
	return false;
}

static bool leaves(const struct hca_list *list, const struct port *port)
{
	return port->is_adapter && port_may_work(port) &&
	       (!list->entries.count || names(list, port, list->exact) != list->negated);
}

/* A user who writes "mlx5" wants a prefix. One who writes "mlx5_1" does not want mlx5_10. */
static void warn_of_longer_names(const struct stacks *stacks, const char *variable,
				 struct preset preset, struct hca_list list)
{
	const struct node *node = stacks->step->node;
	struct hca_list whole = { 0 };
	struct ports strays = { 0 };

	FOR_EACH (entry, &list.entries) {
		bool is_device = false;

		FOR_EACH (port, &node->ports)
			is_device |= text_is(port->device, entry->name);
		if (is_device)
			PUSH(stacks->arena, &whole.entries, *entry);
	}
	FOR_EACH (port, &node->ports)
		if (port_may_work(port) && names(&whole, port, false) && !names(&list, port, true))
			PUSH(stacks->arena, &strays, port);
	if (strays.count)
		finding_add(
			stacks->arena, stacks->findings, SEVERITY_WARNING, FINDING_DEVICES_TOO_MANY,
			variable,
			"%s%s%s also %s %s, as NCCL takes each name for a prefix; start it with %s",
			variable, preset.source ? " in " : "", preset.source ? preset.source : "",
			list.negated ? "excludes" : "matches", ports_format(stacks->arena, &strays),
			list.negated ? "^=" : "=")
			->whole_step = !preset.is_sites;
}

void hca_list_judge(const struct stacks *stacks, enum variable variable, enum gid_variable gid)
{
	const char *name = variable_name(variable);
	struct preset preset = stacks_preset(stacks, variable);
	/* NCCL's files are there for every job, and matter only to one with a GPU. */
	const char *value = preset.source && !stacks->task->has_gpu ? NULL : preset.value;
	struct ports own = { 0 };
	bool leaves_any = false;

	if (!stacks_are_judged(stacks))
		return;

	struct hca_list list = parse(stacks->arena, value ? value : "", variable != NCCL_IB_HCA);
	FOR_EACH (port, &stacks->step->node->ports) {
		leaves_any |= leaves(&list, port);
		if (leaves(&list, port) && ports_have(&stacks->ports, port))
			PUSH(stacks->arena, &own, port);
	}
	if (value && !leaves_any)
		finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
			    FINDING_DEVICES_UNUSABLE, name,
			    "%s leaves no working port of this node; %s, or name %s",
			    stacks_describe(stacks, name, preset), stacks_removal(preset),
			    ports_format(stacks->arena, &stacks->step->offer.ports));
	else if (!list.exact)
		warn_of_longer_names(stacks, name, preset, list);
	stacks_judge_gid(stacks, gid, &own);
}
