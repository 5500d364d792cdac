/* SPDX-License-Identifier: MIT */
/* Layer 7: whether GPUDirect RDMA can work, and whether NCCL would take the right partition. */
#include "cli/doctor/ask.h"
#include "cli/doctor/layers.h"

enum {
	FULL_MEMBER = 0x8000,
	PARTITION = 0x7fff,
	NO_ENTRY = -1
};

/* The first kernel that lets an HCA register a dma-buf. */
#define DMA_BUF_KERNEL "5.12"
#define PEERS "sys/kernel/mm/memory_peers"

/* Returns -1 if the probe failed. */
static int read_pkeys(const struct sysroot *root, const struct config *config,
		      const struct port *port, struct pkeys *pkeys)
{
	struct probe table = ask_probe(root, &(struct probe_request){ .task = TASK_PKEYS,
								      .config = config,
								      .device = port->device,
								      .port = port->number });
	uint64_t pkey;

	for (size_t i = 0; i < table.values.count && i < LENGTH(pkeys->at); i++)
		if (number_parse(table.values.at[i], &pkey) == 0)
			pkeys->at[i] = (uint16_t)pkey;
	return table.outcome == PROBE_OK ? 0 : -1;
}

struct gpudirect gpu_read_direct(struct sysroot *root)
{
	struct strings peers = sysroot_list(root, PEERS);

	return (struct gpudirect){
		.peermem = sysroot_exists(root, "sys/module/nvidia_peermem") ||
			   (peers.count && sysroot_exists(root, PEERS "/%s", peers.at[0])),
		.kernel = sysroot_text(root, "proc/sys/kernel/osrelease"),
		.nvidia_driver = sysroot_text(root, "proc/driver/nvidia/version"),
	};
}

void gpu_read(struct sysroot *root, struct stack_facts *facts)
{
	const struct ports *pool = &facts->pool.ports;

	if (!facts->probe.node.gpus.count)
		return;
	facts->gpudirect = gpu_read_direct(root);
	facts->switch_ports = acs_read(root, &facts->probe.node);
	facts->nccl_pkey = ask_variable(facts, "NCCL_IB_PKEY");
	facts->pkeys = arena_alloc(root->arena, pool->count, sizeof(*facts->pkeys));
	for (size_t i = 0; i < pool->count && facts->probe.node.facts.link_layer == LINK_INFINIBAND;
	     i++)
		if (read_pkeys(root, &facts->config, pool->at[i], &facts->pkeys[i]))
			return;
}

static void judge_gpudirect(const struct stack_facts *facts, struct layer *layer)
{
	const struct gpudirect *found = &facts->gpudirect;
	bool amd = facts->probe.node.gpus.at[0].is_amd;
	bool exports = amd || (found->nvidia_driver && strstr(found->nvidia_driver, "Open Kernel"));

	if (found->peermem)
		SUM_UP(layer, "GPUDirect RDMA through peermem");
	else if (!found->kernel)
		SKIP(layer, "GPUDirect RDMA: the kernel's version is not known");
	else if (exports && text_compare_naturally(found->kernel, DMA_BUF_KERNEL) >= 0)
		SUM_UP(layer, "GPUDirect RDMA through dma-buf");
	else
		WARN(layer, FINDING_GPUDIRECT_OFF, "node",
		     "there is neither peermem nor dma-buf, so GPU data is copied through the "
		     "host; %s with Linux " DMA_BUF_KERNEL " or later",
		     amd ? "load AMD's own amdgpu module, or use the kernel's"
			 : "run modprobe nvidia-peermem, or use NVIDIA's open kernel modules");
}

/* The site's PKey if it has one. Else any full membership: two limited members cannot talk. */
static bool serves(const struct config *config, uint16_t pkey)
{
	if (config->pkey)
		return (pkey & PARTITION) == (config->pkey & PARTITION);
	return (pkey & FULL_MEMBER) && (pkey & PARTITION);
}

/* NCCL takes the entry that NCCL_IB_PKEY numbers, or else the first, where UCX searches. */
static void judge_pkeys(const struct stack_facts *facts, size_t place, struct layer *layer)
{
	const struct pkeys *table = &facts->pkeys[place];
	int last = (int)LENGTH(table->at) - 1, taken = 0, right = NO_ENTRY;

	if (facts->nccl_pkey && number_parse_int(facts->nccl_pkey, last, &taken))
		taken = NO_ENTRY;
	for (int i = last; i >= 0; i--)
		right = serves(&facts->config, table->at[i]) ? i : right;
	if (right != NO_ENTRY && (taken == NO_ENTRY || !serves(&facts->config, table->at[taken])))
		WARN(layer, FINDING_NCCL_PKEY, facts->pool.ports.at[place]->name,
		     "NCCL takes entry %s of the partition table, and would miss 0x%04x; put "
		     "NCCL_IB_PKEY=%d in /etc/nccl.conf",
		     facts->nccl_pkey ? facts->nccl_pkey : "0", table->at[right], right);
}

void gpu_judge(const struct stack_facts *facts, struct layer *layer)
{
	size_t gpus = facts->probe.node.gpus.count;

	if (!gpus) {
		SKIP(layer, "no GPU was found on this host");
		return;
	}
	SUM_UP(layer, "%zu GPU%s", gpus, gpus == 1 ? "" : "s");
	if (facts->pool.ports.count)
		judge_gpudirect(facts, layer);
	else
		SKIP(layer, "GPUDirect RDMA, as no port is usable");
	acs_judge(facts, layer);
	for (size_t i = 0; i < facts->pool.ports.count; i++) {
		static const struct pkeys unread;

		if (memcmp(&facts->pkeys[i], &unread, sizeof(unread)) != 0)
			judge_pkeys(facts, i, layer);
		else if (facts->probe.node.facts.link_layer == LINK_INFINIBAND)
			SKIP(layer, "the partitions of %s, which cannot be read",
			     facts->pool.ports.at[i]->name);
	}
}
