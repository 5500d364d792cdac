/* SPDX-License-Identifier: MIT */
/*
 * UCX_NET_DEVICES and UCX_TLS are set as a pair, so that together they always leave a transport. An
 * option overrides the user's variable, which overrides the site's default.
 */
#include "lib/model/nearness.h"
#include "lib/model/ucx_tls.h"
#include "lib/plan/stacks.h"
#include "lib/plan/ucx_devices.h"

static bool option_rules(const struct stacks *stacks, enum option_id option, enum variable variable)
{
	return environment_option_rules(stacks->environment, stacks->step->options, option,
					variable);
}

static const char *describe(const struct stacks *stacks, enum variable variable,
			    struct preset preset)
{
	return stacks_describe(stacks, variable_name(variable), preset);
}

/* The option overrides a file, which may not be the user's to change. */
static const char *removal(const struct stacks *stacks, struct preset preset)
{
	return preset.source && !stacks->step->options->given[OPTION_DEVICES]
		       ? "add --ib-devices=auto"
		       : stacks_removal(preset);
}

static void override(const struct stacks *stacks, enum option_id option, enum variable variable,
		     const char *value)
{
	struct preset preset = stacks_preset(stacks, variable);

	environment_set(stacks->environment, variable, value);
	if (preset.value && !text_is(preset.value, value))
		finding_add(stacks->arena, stacks->findings, SEVERITY_WARNING,
			    FINDING_ENV_OVERRIDDEN, variable_name(variable),
			    "--%s replaces %s; unset that, or leave out the option to keep it",
			    option_specs[option].name, describe(stacks, variable, preset))
			->whole_step = !preset.is_sites;
}

/* A batch script is left to choose for itself, and sockets need their TCP. */
static const char *default_tls(const struct stacks *stacks)
{
	const struct step *step = stacks->step;

	return step->kind != STEP_PLAIN && !step->batch && !stacks->ipoib
		       ? step->config->ucx_transports
		       : NULL;
}

/* Returns the UCX_TLS that the task ends up with. */
static struct preset settle_tls(const struct stacks *stacks, bool devices_are_ours)
{
	struct preset preset = stacks_preset(stacks, UCX_TLS);
	const char *ours = devices_are_ours ? default_tls(stacks) : NULL;

	if (option_rules(stacks, OPTION_TLS, UCX_TLS)) {
		ours = stacks->step->options->given[OPTION_TLS];
		override(stacks, OPTION_TLS, UCX_TLS, ours);
	} else if (!preset.value) {
		environment_set(stacks->environment, UCX_TLS, ours);
	} else if (devices_are_ours && !ucx_tls_parse(stacks->arena, preset.value).rdma &&
		   option_rules(stacks, OPTION_DEVICES, UCX_TLS)) {
		/* Merely unsetting it would bring out the value in ucx.conf. */
		if (!ours && library_settings_find(&stacks->task->settings, variable_name(UCX_TLS)))
			ours = "all";
		override(stacks, OPTION_DEVICES, UCX_TLS, ours);
	} else {
		return preset;
	}
	return (struct preset){ .value = ours };
}

static void warn_if_gpu_memory_is_lost(const struct stacks *stacks, struct preset tls,
				       struct ucx_tls left)
{
	const struct node *node = stacks->step->node;
	const struct numbers *gpus = &stacks->task->placement.gpus;
	bool is_amd = node->gpus.count && node->gpus.at[gpus->count ? gpus->at[0] : 0].is_amd;

	if (stacks->task->has_gpu && !(is_amd ? left.rocm : left.cuda))
		finding_add(stacks->arena, stacks->findings, SEVERITY_WARNING, FINDING_TLS_NO_GPU,
			    "UCX_TLS",
			    "%s leaves out GPU memory, so a program that sends from it will crash; "
			    "let the list allow %s",
			    describe(stacks, UCX_TLS, tls), is_amd ? "rocm" : "cuda")
			->whole_step = true;
}

static bool judge_users_devices(struct stacks *stacks, struct preset devices)
{
	struct ucx_devices left =
		ucx_devices_judge(stacks->arena, stacks->step->node, devices.value);
	const char *ours = ports_format(stacks->arena, &stacks->ports);

	stacks->users_ports = left.ports;
	if (left.unknown)
		finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
			    FINDING_DEVICES_UNUSABLE, "UCX_NET_DEVICES",
			    "%s names %s, which is neither an interface nor a working port of this "
			    "node; %s to get %s",
			    describe(stacks, UCX_NET_DEVICES, devices),
			    text_quoted(stacks->arena, left.unknown), removal(stacks, devices),
			    ours);
	else if (!left.rdma)
		finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks),
			    FINDING_DEVICES_NO_RDMA, "UCX_NET_DEVICES",
			    "%s names no RDMA port, so UCX will use TCP; %s to get %s",
			    describe(stacks, UCX_NET_DEVICES, devices), removal(stacks, devices),
			    ours)
			->whole_step = !devices.is_sites && *devices.value != '^';
	return left.rdma;
}

static void warn_of_no_rdma(const struct stacks *stacks, struct preset tls)
{
	const char *remedy = option_rules(stacks, OPTION_TLS, UCX_TLS) ? "leave out --ib-tls"
								       : removal(stacks, tls);

	finding_add(stacks->arena, stacks->findings, stacks_miss_rdma(stacks), FINDING_TLS_NO_RDMA,
		    "UCX_TLS",
		    "%s allows no RDMA transport, so UCX will not use %s; %s, or let the "
		    "list allow rc",
		    describe(stacks, UCX_TLS, tls), node_network(stacks->step->node), remedy)
		->whole_step = !tls.is_sites;
}

/* From 1.20, UCX has a device for a GPU and each port nearest to it. CUDA counts GPUs from 0. */
static struct strings gpu_initiated_devices(const struct stacks *stacks)
{
	const struct node *node = stacks->step->node;
	const struct numbers *gpus = &stacks->task->placement.gpus;
	struct strings devices = { 0 };

	if (!environment_get(stacks->task->environment, "CUDA_VISIBLE_DEVICES") || !gpus->count ||
	    node->gpus.at[gpus->at[0]].is_amd)
		return devices;
	for (size_t i = 0; i < gpus->count; i++) {
		struct ports nearest =
			nearest_to_gpu(stacks->arena, node, &node->gpus.at[gpus->at[i]],
				       &stacks->step->offer.ports);

		FOR_EACH (port, &nearest)
			if (ports_have(&stacks->ports, *port))
				PUSH(stacks->arena, &devices,
				     text_format(stacks->arena, "cuda%zu-%s", i, (*port)->name));
	}
	return devices;
}

static bool user_has_set_ucx(const struct stacks *stacks)
{
	FOR_EACH (setting, &stacks->task->settings)
		if (!setting->is_sites && text_after(setting->name, "UCX_"))
			return true;
	return environment_has_users(stacks->environment, "UCX_");
}

static void set_devices(struct stacks *stacks, struct ucx_tls left)
{
	const struct step *step = stacks->step;
	bool asked = options_insist(step->options);
	struct strings interfaces = { 0 }, extras = { 0 };

	if (step->batch && !asked)
		return;
	if (stacks->ipoib) {
		PUSH(stacks->arena, &interfaces, stacks->ipoib);
	} else if (step->kind == STEP_PLAIN || left.wires_up_over_tcp) {
		interfaces = ucx_devices_fallback(stacks->arena, step->config, step->node);
		/*
		 * A list of only ports would switch off UCX's TCP, and we cannot name the interface
		 * for it.
		 */
		if (step->kind == STEP_PLAIN && !interfaces.count &&
		    ucx_devices_any_tcp(step->node))
			return;
		ucx_devices_add_loopback(stacks->arena, step->node, &interfaces);
	}
	/* rdmacm would use the port under the server's address, which its list may lack. */
	if (interfaces.count && left.tcp)
		stacks_suggest(stacks, UCX_SOCKADDR_TLS_PRIORITY, "tcp");
	/*
	 * A UCX that lacks one of these, as in a container, would complain on standard output. But
	 * silencing that would also hide a slip in the user's own settings.
	 */
	if (!asked && !user_has_set_ucx(stacks))
		stacks_suggest(stacks, UCX_WARN_INVALID_CONFIG, "n");
	if (!asked)
		extras = gpu_initiated_devices(stacks);
	override(stacks, OPTION_DEVICES, UCX_NET_DEVICES,
		 ucx_devices_format(stacks->arena, &stacks->ports, &interfaces, &extras));
}

/* Where Stacks leaves UCX out, its variables can still keep a job from RDMA. */
static void only_judge(struct stacks *stacks)
{
	struct preset tls = stacks_preset(stacks, UCX_TLS),
		      devices = stacks_preset(stacks, UCX_NET_DEVICES);

	if (tls.value && !ucx_tls_parse(stacks->arena, tls.value).rdma)
		warn_of_no_rdma(stacks, tls);
	if (devices.value)
		judge_users_devices(stacks, devices);
}

/* Returns whether UCX is left a way to RDMA. */
static bool set_pair(struct stacks *stacks)
{
	struct preset devices = stacks_preset(stacks, UCX_NET_DEVICES);
	bool devices_are_ours =
		!devices.value || option_rules(stacks, OPTION_DEVICES, UCX_NET_DEVICES);
	struct preset tls = settle_tls(stacks, devices_are_ours);
	struct ucx_tls left = ucx_tls_parse(stacks->arena, tls.value ? tls.value : "all");

	if (left.rdma)
		warn_if_gpu_memory_is_lost(stacks, tls, left);
	else
		warn_of_no_rdma(stacks, tls);

	if (!devices_are_ours)
		return judge_users_devices(stacks, devices) && left.rdma;
	if (left.rdma)
		set_devices(stacks, left);
	else if (devices.value)
		override(stacks, OPTION_DEVICES, UCX_NET_DEVICES, "all");
	return left.rdma;
}

void stack_ucx(struct stacks *stacks)
{
	const struct step *step = stacks->step;

	if ((step->stacks & STACK_UCX) || stacks->ipoib || step->options->given[OPTION_TLS])
		stacks->ucx_lacks_rdma = !set_pair(stacks);
	else if (stacks_are_judged(stacks))
		only_judge(stacks);
	stacks_judge_gid(stacks, GID_UCX, &stacks->ports);
}
