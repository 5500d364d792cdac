/* SPDX-License-Identifier: MIT */
/* What each task gets on this node: ports, variables and findings. Nothing is read here. */
#pragma once

#include "lib/plan/choose.h"
#include "lib/plan/memlock.h"
#include "lib/plan/rdma_nodes.h"
#include "lib/plan/variables.h"

/* The ports that a step may draw from. */
struct offer {
	struct ports ports;
	struct chooser chooser;
};

struct step {
	const struct config *config;
	const struct node *node;
	const struct options *options;
	bool batch; /* or anything else that may start mpirun, or is started by it */
	bool spans_nodes;
	enum job_place place;

	/* plan_step fills in the rest. */
	enum device_mode mode;
	enum step_kind kind;
	unsigned stacks;
	struct offer offer;
	struct {
		ARRAY_OF(struct offer);
	} map;		     /* for map_hca, an offer for each entry */
	const char *why_not; /* if the offer is empty */
	bool is_ambiguous;   /* it is empty, as the fabric is */
	struct findings findings;
};

struct task {
	struct placement placement;
	char *const *environment;
	bool has_gpu;		       /* even if the placement could not tell which */
	struct ports denied;	       /* offered ports that this task may not open */
	const struct memlock *memlock; /* NULL to leave memlock out */
	/* If this is Open MPI across nodes, the value of "pml" in its files; else NULL. */
	const char *openmpi_pml;
	bool has_nccl_file;  /* the user's own nccl.conf names ports */
	const char *network; /* what was given to Slurm's --network, or NULL */
};

struct plan {
	struct ports ports;
	struct ports used; /* the same, unless the user's own list decides */
	const char *why;
	struct changes changes;
	struct findings findings; /* the step's too; a critical one refuses the task */
	bool raise_memlock;
	bool forbids_tcp;
};

void plan_step(struct arena *arena, struct step *step);
struct plan plan_task(struct arena *arena, const struct step *step, const struct task *task);
/* What a step that took TCP can do about it. */
const char *plan_remedy_for_tcp(const struct step *step);

/*
 * Gives a step that may have Open MPI's ban lifted on any node the ring fence of Slurm's PMIx
 * plugin. All nodes must use the same fence, so srun decides, before it knows them. A node keeps
 * that, and adds it only where srun did not know the site's settings.
 */
void plan_fence(struct environment *environment, const struct options *options,
		const struct config *config);
