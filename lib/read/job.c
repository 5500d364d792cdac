/* SPDX-License-Identifier: MIT */
/* What is read only for a job's sake. */
#include <errno.h>
#include <stdio.h>

#include "lib/base/record.h"
#include "lib/base/store.h"
#include "lib/read/read.h"

#define GIDS "sys/class/infiniband/%s/ports/%d/gids"

unsigned read_scope_of_step(const struct config *config, const struct options *options,
			    char *const *environment, bool has_gpus, bool shares_node)
{
	bool names_ports = environment_get(environment, "UCX_NET_DEVICES") ||
			   environment_get(environment, "NCCL_IB_HCA") ||
			   environment_get(environment, "NVSHMEM_HCA_LIST");

	/* The site's list for NCCL must drop no GPU's rail, also in a batch script. */
	bool site_lists_for_nccl = (config->stacks & STACK_NCCL) && !options_insist(options);
	unsigned scope = READ_CHOICE;

	if (has_gpus || site_lists_for_nccl)
		scope |= READ_GPUS;
	if (shares_node)
		scope |= READ_CORES;
	if (names_ports || site_lists_for_nccl)
		scope |= READ_ANY_STATE;
	if (has_gpus && options_leave_nccl_open(options, config))
		scope |= READ_OTHER_RATES;
	return scope;
}

/* A hole reads as zeros, or on some kernels fails. */
static bool gid_is_empty(struct sysroot *root, const struct port *port, int index)
{
	const char *gid = sysroot_text(root, GIDS "/%d", port->device, port->number, index);

	if (gid)
		return !gid[strspn(gid, "0:")];
	return (errno == ENOENT || errno == EINVAL) &&
	       sysroot_exists(root, GIDS, port->device, port->number);
}

struct ports read_ports_lacking_gid(struct sysroot *root, const struct ports *ports, int index)
{
	struct ports lacking = { 0 };

	FOR_EACH (port, ports)
		if (index >= 0 && (*port)->link_layer == LINK_ETHERNET &&
		    gid_is_empty(root, *port, index))
			PUSH(root->arena, &lacking, *port);
	return lacking;
}

/* Of the state file "history", which lib/gate writes, a step needs only this much. */
struct verdict_record {
	const char *boot_id, *severity, *id, *subject, *message;
};

static void read_last_fault(struct arena *arena, const struct config *config,
			    struct node_facts *facts)
{
	static const struct field fields[] = {
		FIELD(struct verdict_record, boot_id), FIELD(struct verdict_record, severity),
		FIELD(struct verdict_record, id),      FIELD(struct verdict_record, subject),
		FIELD(struct verdict_record, message), { 0 },
	};
	struct store store = config_state_store(arena, config);
	bool is_this_boot = false;
	struct strings lines;

	store_read(&store, "history", &lines);
	FOR_EACH (line, &lines) {
		struct verdict_record record = { .id = "", .subject = "", .message = "" };

		if (record_is(*line, "run") && record_read(arena, *line, fields, &record) == 0)
			is_this_boot = text_is(record.boot_id, facts->boot_id);
		if (!is_this_boot || !record_is(*line, "finding") ||
		    record_read(arena, *line, fields, &record) ||
		    !text_is(record.severity, severity_name(SEVERITY_CRITICAL)))
			continue;
		/* The rest of the message is a remedy for an administrator. */
		snprintf(facts->last_fault, sizeof(facts->last_fault), "%s %s: %.*s", record.id,
			 record.subject, (int)strcspn(record.message, ";"), record.message);
		return;
	}
}

void read_for_job(struct sysroot *root, const struct read_request *request, struct node *node)
{
	read_gres(root, request->config->node_name, node);
	if (request->scope & READ_VERDICT)
		read_last_fault(root->arena, request->config, &node->facts);
}
