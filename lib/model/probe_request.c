/* SPDX-License-Identifier: MIT */
#include "lib/model/probe_request.h"

#include "lib/model/config_records.h"

const char *const probe_task_names[] = { "node",     "watch",	 "files", "pkeys",
					 "register", "selftest", NULL };

static const char *const profiles[] = { "step", "health", "full", NULL };
static const char *const queries[] = { "none", "due", "all", NULL };

/* clang-format off */
#define F(member) FIELD(struct probe_request, member)
const struct field probe_request_fields[] = {
	WORD_FIELD(struct probe_request, profile, profiles),
	WORD_FIELD(struct probe_request, queries, queries),
	WORD_FIELD(struct probe_request, is_roce, WORDS("", "yes", "no")),
	F(needs.gpus), F(needs.rails), F(needs.cores), F(needs.all_states), F(needs.other_rates),
	F(for_job), F(forgets), F(forgets_cables), F(deadline), F(sysroot), F(node_name),
	F(watch.ports), F(watch.measures), F(watch.uid), F(watch.gid), F(watch.tasks),
	F(watch.job_id), F(watch.job_nodes), F(watch.reports),
	F(measures), F(device), F(port), F(bytes), { 0 }
};
/* clang-format on */

const char *probe_request_format(struct arena *arena, const struct probe_request *request,
				 const char *sysroot)
{
	const struct node *node = request->node;
	struct probe_request whole = *request;
	struct text text = { 0 };

	whole.sysroot = sysroot;
	whole.node_name = request->config->node_name;
	record_add(arena, &text, "request", probe_request_fields, &whole);
	config_add_records(arena, &text, request->config);
	for (size_t i = 0; node && i < node->ports.count; i++)
		record_add(arena, &text, "port", port_fields, &node->ports.at[i]);
	for (size_t i = 0; node && i < node->interfaces.count; i++)
		record_add(arena, &text, "interface", interface_fields, &node->interfaces.at[i]);
	text_add(arena, &text, "end\n");
	return text.at;
}

struct step_needs step_needs_of(const struct config *config, const struct options *options,
				char *const *environment, bool has_gpus, bool has_several_tasks)
{
	bool names_ports = environment_get(environment, "UCX_NET_DEVICES") ||
			   environment_get(environment, "NCCL_IB_HCA") ||
			   environment_get(environment, "NVSHMEM_HCA_LIST");
	/* The site's list for NCCL must drop no GPU's rail, also in a batch script. */
	bool site_lists_for_nccl = (config->stacks & STACK_NCCL) && !options_insist(options);

	return (struct step_needs){
		.gpus = has_gpus || site_lists_for_nccl,
		.rails = has_gpus && options_step_kind(options, config) == STEP_REQUIRED,
		.cores = has_several_tasks,
		.all_states = names_ports || site_lists_for_nccl,
		.other_rates = has_gpus && options_leave_nccl_open(options, config),
	};
}
