/* SPDX-License-Identifier: MIT */
/* The variables of each software stack, for a task that has ports. */
#pragma once

#include "lib/plan/plan.h"

struct stacks {
	struct arena *arena;
	const struct step *step;
	const struct task *task;
	struct ports ports;
	bool memlock_low;
	struct environment *environment;
	struct findings *findings;

	const char *ipoib; /* the interface, if that stack is on and works */
	bool ucx_lacks_rdma;
	bool forbids_tcp;	  /* UCX is left no interface */
	struct ports users_ports; /* those that the user's own list leaves UCX */
};

void stacks_apply(struct stacks *stacks);

/* Every rule runs, since one whose stack is off may still have the user's variables to judge. */
#define DECLARE_RULE(NAME, word, variables) void stack_##word(struct stacks *stacks);
STACK_TABLE(DECLARE_RULE, )

/* Sets a variable, unless the user or the site has. */
void stacks_suggest(const struct stacks *stacks, enum variable variable, const char *value);
bool stacks_is_set(const struct stacks *stacks, const char *name);
/* What the user's environment has, and no earlier step put there; or NULL. */
const char *stacks_users(const struct stacks *stacks, enum variable variable);
/* A finding that refuses a step under --ib-require. */
enum severity stacks_miss_rdma(const struct stacks *stacks);
/* Whether the variables of stacks other than UCX are judged: on one node they seldom matter. */
bool stacks_are_judged(const struct stacks *stacks);
/* Adds stack-no-rdma. */
void stacks_warn_of_tcp(const struct stacks *stacks, const char *name, const char *value,
			const char *library);
/* Adds devices-unusable if the job's GID index is empty on one of these ports. */
void stacks_judge_gid(const struct stacks *stacks, enum gid_variable variable,
		      const struct ports *ports);

/* Lets a task with no port follow the other ranks of a job within RDMANodes. */
void stack_openmpi_without_ports(const struct step *step, struct environment *environment);
/* The IPoIB interface; or NULL, with a warning, if it does not work. */
const char *stack_ipoib_interface(const struct stacks *stacks);
/* Open MPI's "pml" names the components that are allowed, or after '^' those that are not. */
bool openmpi_bans(struct arena *arena, const char *pml, const char *component);
