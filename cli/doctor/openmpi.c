/* SPDX-License-Identifier: MIT */
/* Layer 5: the Open MPI on the PATH. Was it built with UCX and PMIx, and will it take UCX? */
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/doctor/ask.h"
#include "cli/doctor/layers.h"
#include "cli/doctor/slurm.h"
#include "lib/plan/stacks.h"

#define PML "mca:pml:base:param:pml:"
#define DRIVERS "mca:pml:ucx:param:pml_ucx_devices:"
#define RDMA_ONLY_REMEDY                                                                           \
	", set RDMANodes or TCPFallback=no in ib.conf, or give srun --ib-devices=auto"

enum {
	ALWAYS_HAS_PMIX = 5 /* from this major version on */
};

void openmpi_read(struct sysroot *root, struct stack_facts *facts)
{
	const char *path = getenv("PATH");
	struct strings directories = text_split(root->arena, path ? path : "", ':');

	if (!facts->live)
		return;
	/* RHEL's is on the PATH only once its module is loaded. */
	PUSH(root->arena, &directories, "/usr/lib64/openmpi/bin");
	FOR_EACH (directory, &directories) {
		const char *program = text_format(root->arena, "%s/ompi_info", *directory);

		if (**directory != '/' || access(program, X_OK))
			continue;
		facts->openmpi =
			ask_program(root->arena, &facts->config,
				    (const char *[]){ program, "--parsable", "--param", "all",
						      "all", "--level", "2", NULL });
		/* This is a separate call, since all of level 3 can be too much output. */
		if (!facts->openmpi.failure && facts->pool.ports.count)
			facts->openmpi_ucx =
				ask_program(root->arena, &facts->config,
					    (const char *[]){ program, "--parsable", "--param",
							      "pml", "ucx", "--level", "3", NULL });
		return;
	}
}

/* The components that speak PMIx are pmix3x, ext3x and the like. */
static bool has_pmix(struct arena *arena, const struct reply *info, const char *version)
{
	return strtol(version, NULL, 10) >= ALWAYS_HAS_PMIX ||
	       reply_line(arena, info->output, "mca:pmix:pmix") ||
	       reply_line(arena, info->output, "mca:pmix:ext");
}

/*
 * Whether the plugin lifts Open MPI's ban on UCX, and its test of the driver, in an RDMA-only step.
 */
static bool plugin_serves_openmpi(const struct stack_facts *facts)
{
	return slurm_loads_plugin(facts) && (facts->config.stacks & STACK_OPENMPI);
}

/* Whether it does so in a step that names no option, too. */
static bool plugin_lifts_ban(const struct stack_facts *facts)
{
	return plugin_serves_openmpi(facts) &&
	       (config_is_rdma_only(&facts->config) ||
		(facts->config.rdma_nodes &&
		 (!facts->compute_node || job_place_of(&facts->config, NULL) == JOB_WITHIN)));
}

/* Open MPI ranks UCX under ob1, and so takes TCP, unless some port has a driver that it favours. */
static void judge_drivers(const struct stack_facts *facts, const char *pml, struct layer *layer)
{
	struct arena *arena = layer->arena;
	const char *favoured = reply_line(arena, facts->openmpi_ucx.output, DRIVERS "value:");
	const char *source = reply_line(arena, facts->openmpi_ucx.output, DRIVERS "source:");
	struct strings patterns = text_list(arena, favoured ? favoured : "");

	if (facts->openmpi_ucx.failure)
		SKIP(layer, "whether it prefers UCX on these ports: %s",
		     facts->openmpi_ucx.failure);
	if (!text_is(source, "default") || openmpi_bans(arena, pml, "ob1") ||
	    plugin_lifts_ban(facts))
		return;
	FOR_EACH (port, &facts->pool.ports)
		FOR_EACH (pattern, &patterns)
			if (fnmatch(*pattern, (*port)->driver, 0) == 0)
				return;
	WARN(layer, FINDING_OPENMPI_SKIPS_UCX, "opal_common_ucx_devices",
	     "it is %s, which matches no driver of %s, so MPI uses TCP between nodes; set it to "
	     "any in openmpi-mca-params.conf%s",
	     text_quoted(arena, text_join(arena, &patterns, ",")),
	     ports_format(arena, &facts->pool.ports),
	     plugin_serves_openmpi(facts) ? RDMA_ONLY_REMEDY : "");
}

static void judge_ban(const struct stack_facts *facts, struct layer *layer)
{
	const char *pml = reply_line(layer->arena, facts->openmpi.output, PML "value:");
	const char *source = reply_line(layer->arena, facts->openmpi.output, PML "source:");

	if (!pml || !source) {
		SKIP(layer, "whether UCX is banned: ompi_info did not show pml");
		return;
	}
	if (!openmpi_bans(layer->arena, pml, "ucx")) {
		judge_drivers(facts, pml, layer);
		return;
	}

	bool liftable = text_after(source, "file") && plugin_serves_openmpi(facts);
	if (liftable && plugin_lifts_ban(facts))
		SUM_UP(layer, "spank_ib.so lifts its ban on UCX");
	else
		WARN(layer, FINDING_OPENMPI_BANS_UCX, "pml",
		     "it is %s, so MPI uses TCP between nodes; remove it from the %s%s",
		     text_quoted(layer->arena, pml), source, liftable ? RDMA_ONLY_REMEDY : "");
}

void openmpi_judge(const struct stack_facts *facts, struct layer *layer)
{
	struct arena *arena = layer->arena;
	const struct reply *info = &facts->openmpi;
	const char *component = reply_line(arena, info->output, "mca:pml:ob1:version:\"component:");

	if (!info->output) {
		SKIP(layer, "%s",
		     facts->live ? "no ompi_info is on the PATH; load Open MPI's module first"
				 : SNAPSHOT_LACKS_IT);
		return;
	}
	if (info->failure || !component) {
		SKIP(layer, "%s", info->failure ? info->failure : "ompi_info listed no components");
		return;
	}

	const char *version = text_slice(arena, component, strcspn(component, "\""));
	if (!has_pmix(arena, info, version))
		WARN(layer, FINDING_OPENMPI_NO_PMIX, "openmpi",
		     "Open MPI %s has no PMIx, so srun --mpi=pmix cannot start it; build it "
		     "--with-pmix",
		     version);
	if (!reply_line(arena, info->output, "mca:pml:ucx:version:")) {
		WARN(layer, FINDING_OPENMPI_NO_UCX, "openmpi",
		     "Open MPI %s has no UCX, or cannot load it; install UCX, then build it "
		     "--with-ucx",
		     version);
		SUM_UP(layer, "Open MPI %s", version);
		return;
	}
	SUM_UP(layer, "Open MPI %s has UCX%s", version, layer->findings.count ? "" : " and PMIx");
	judge_ban(facts, layer);
}
