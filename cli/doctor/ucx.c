/* SPDX-License-Identifier: MIT */
/* Layer 3: whether UCX has verbs transports on the pool's ports, or only TCP. */
#include <unistd.h>

#include "cli/doctor/ask.h"
#include "cli/doctor/layers.h"
#include "cli/ping/lanes.h"
#include "lib/model/ucx_tls.h"
#include "lib/plan/ucx_devices.h"
#include "lib/read/locate.h"

#define VERBS_REMEDY                                                                               \
	"install UCX's verbs module (libuct_ib; ucx-ib and ucx-ib-mlx5 on RHEL), or build it "     \
	"--with-verbs"
#define VARIABLE_REMEDY "remove it from the environment and from /etc/ucx/ucx.conf"

void ucx_read(struct sysroot *root, struct stack_facts *facts)
{
	const char *helper = locate_program(root->arena, UCX_PROGRAM);

	facts->ucx_tls = ask_variable(facts, "UCX_TLS");
	facts->ucx_devices = ask_variable(facts, "UCX_NET_DEVICES");
	if (facts->live && access(helper, X_OK) == 0)
		facts->ucx = ask_program(root->arena, &facts->config,
					 (const char *[]){ helper, "transports", NULL });
}

static void judge_ports(const struct stack_facts *facts, const char *version, struct layer *layer)
{
	struct arena *arena = layer->arena;
	struct strings lanes = reply_lines(arena, facts->ucx.output, "lane ");
	struct strings components = reply_lines(arena, facts->ucx.output, "component ");
	struct strings transports = { 0 }, served = { 0 };
	struct ports unserved = { 0 };
	bool has_verbs = strings_have(&components, "ib");

	FOR_EACH (lane, &lanes) {
		const char *transport = text_slice(arena, *lane, strcspn(*lane, "/"));

		if (!lane_rdma_port(*lane))
			continue;
		PUSH(arena, &served, lane_rdma_port(*lane));
		if (!strings_have(&transports, transport))
			PUSH(arena, &transports, transport);
	}
	FOR_EACH (port, &facts->pool.ports)
		if (!strings_have(&served, (*port)->name))
			PUSH(arena, &unserved, *port);

	if (unserved.count)
		FAIL(layer, FINDING_UCX_NO_RDMA, ports_format(arena, &unserved),
		     "UCX %s has no verbs transport there, so it would use TCP; %s", version,
		     has_verbs ? "see why with UCX_LOG_LEVEL=debug ucx_info -d" : VERBS_REMEDY);
	else if (facts->pool.ports.count)
		SUM_UP(layer, "UCX %s has %s on %s", version, text_join(arena, &transports, ", "),
		       ports_format(arena, &facts->pool.ports));
	else if (!has_verbs)
		WARN(layer, FINDING_UCX_NO_RDMA, "ucx",
		     "UCX %s has no verbs transports; " VERBS_REMEDY, version);
	else
		SUM_UP(layer, "UCX %s was built with verbs", version);
	if (!facts->pool.ports.count)
		SKIP(layer, "its transports, as no port is usable");
}

static void judge_devices(const struct stack_facts *facts, struct layer *layer)
{
	struct ucx_devices left =
		ucx_devices_judge(layer->arena, &facts->probe.node, facts->ucx_devices);
	const char *value = text_quoted(layer->arena, facts->ucx_devices);

	if (left.unknown)
		WARN(layer, FINDING_DEVICES_UNUSABLE, "UCX_NET_DEVICES",
		     "%s names %s, which is neither an interface nor a working port "
		     "here; " VARIABLE_REMEDY,
		     value, text_quoted(layer->arena, left.unknown));
	else if (!left.rdma)
		WARN(layer, FINDING_DEVICES_NO_RDMA, "UCX_NET_DEVICES",
		     "%s names no RDMA port, so UCX will use TCP; " VARIABLE_REMEDY, value);
}

void ucx_judge(const struct stack_facts *facts, struct layer *layer)
{
	const char *version = reply_line(layer->arena, facts->ucx.output, "version ");

	if (!facts->ucx.output)
		SKIP(layer, "%s", facts->live ? UCX_PROGRAM_MISSING : SNAPSHOT_LACKS_IT);
	else if (facts->ucx.timed_out)
		WARN(layer, FINDING_UCX_FAILED, "ucx",
		     "%s; raise Timeout in ib.conf if the node is busy, or look in dmesg for hung "
		     "firmware",
		     facts->ucx.failure);
	else if (facts->ucx.failure || !version)
		FAIL(layer, FINDING_UCX_FAILED, "ucx",
		     "%s; install the UCX and PMIx that slurm-ib was built with, and try ucx_info "
		     "-d",
		     facts->ucx.failure ? facts->ucx.failure : "the helper named no version");
	else
		judge_ports(facts, version, layer);
	if (facts->ucx_tls && !ucx_tls_parse(layer->arena, facts->ucx_tls).rdma)
		WARN(layer, FINDING_TLS_NO_RDMA, "UCX_TLS", "%s allows no RDMA; " VARIABLE_REMEDY,
		     text_quoted(layer->arena, facts->ucx_tls));
	if (facts->ucx_devices && facts->pool.ports.count)
		judge_devices(facts, layer);
}
