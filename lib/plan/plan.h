/* SPDX-License-Identifier: MIT */
/* What each task gets on this node: ports, variables and findings. Nothing is read here. */
#pragma once

#include "lib/model/gids.h"
#include "lib/plan/choose.h"
#include "lib/plan/job_nodes.h"
#include "lib/plan/memlock.h"
#include "lib/plan/variables.h"

/* The ports that a step may draw from. */
struct offer {
	struct ports ports;
	struct chooser chooser;
};

/* For a step of mpirun's daemons: what the ranks beside mpirun itself, outside the step, have. */
enum mpirun_ranks {
	MPIRUN_HAS_NO_RANKS, /* or this is any other step */
	MPIRUN_KEPT_BAN,
	MPIRUN_LIFTED_BAN,
	MPIRUN_ON_TCP, /* they have it lifted, but cannot use RDMA */
};

struct step {
	const struct config *config;
	const struct node *node;
	const struct options *options;
	bool batch; /* or anything else that may start mpirun, or is started by it */
	bool spans_nodes;
	enum job_place place;
	enum mpirun_ranks mpirun;
	bool is_unread; /* the node or ib.conf could not be read, so the node is empty */

	/* plan_step fills in the rest. */
	enum device_mode mode;
	enum step_kind kind;
	unsigned stacks;
	bool is_steered; /* if not, the libraries' variables are only judged */
	struct offer offer;
	struct {
		ARRAY_OF(struct offer);
	} map;		     /* for map_hca, an offer for each entry */
	const char *why_not; /* if the offer is empty */
	bool is_ambiguous;   /* the fabric is, so a step that keeps TCP is not steered */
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
	struct library_settings settings;
	struct ports empty_gid[GID_VARIABLE_COUNT]; /* the ports where that index is empty */
	const char *network; /* what was given to Slurm's --network, or NULL */
};

struct plan {
	struct ports ports;
	struct ports used; /* the same, unless the library or the user's own list decides */
	const char *why;
	struct changes changes;
	struct findings findings; /* the step's too; a critical one refuses the task */
	bool raise_memlock;
};

void plan_step(struct arena *arena, struct step *step);
struct plan plan_task(struct arena *arena, const struct step *step, const struct task *task);
/* What an MPI or UCX program that takes TCP can do about it, beyond what the step has done. */
const char *plan_remedy_for_tcp(const struct step *step);
/* The same for traffic of any program. */
const char *plan_remedy_for_traffic(struct arena *arena, const struct step *step);
/* The index that the task's variable or file picks in a RoCE port's GID table, or -1. */
int plan_gid_index(const struct task *task, enum gid_variable variable);

/*
 * salloc's shell is no step, but mpirun starts ranks from it if it is on one of the job's nodes.
 * Lifts Open MPI's ban there, if every node is sure to do so too, or else adds a finding where
 * the shell is the cause. Returns whether it lifted it.
 */
bool plan_allocation(const struct step *step, const struct task *shell,
		     struct environment *environment, struct findings *findings);

/*
 * Gives a step that may have Open MPI's ban lifted on any node the ring fence of Slurm's PMIx
 * plugin. All nodes must use the same fence, so srun decides, before it knows them. A node keeps
 * that, and adds it only where srun did not know the site's settings.
 */
void plan_fence(struct environment *environment, const struct options *options,
		const struct config *config);
