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
	struct ports users_ports; /* those that the user's own list leaves UCX */
};

/* Every rule runs, since one whose stack is off may still have the user's variables to judge. */
#define DECLARE_RULE(NAME, word, variables) void stack_##word(struct stacks *stacks);
STACK_TABLE(DECLARE_RULE, )

/* What the user or the site has set, in the environment or else in the library's files. */
struct preset stacks_setting(const struct stacks *stacks, const char *name);
/* The same for a variable that an earlier step may have set, which does not count. */
struct preset stacks_preset(const struct stacks *stacks, enum variable variable);
bool stacks_is_set(const struct stacks *stacks, const char *name);
/* Sets a variable, unless the user or the site has. */
void stacks_suggest(const struct stacks *stacks, enum variable variable, const char *value);
/* For a message: NAME="value", and the file that has it. */
const char *stacks_describe(const struct stacks *stacks, const char *name, struct preset preset);
/* For a message: "unset it", or "remove it there". */
const char *stacks_removal(struct preset preset);
/* A finding that refuses a step under --ib-require. */
enum severity stacks_miss_rdma(const struct stacks *stacks);
/* Whether the variables of stacks other than UCX are judged: on one node they seldom matter. */
bool stacks_are_judged(const struct stacks *stacks);
/* Adds stack-no-rdma. */
void stacks_warn_of_tcp(const struct stacks *stacks, const char *name, struct preset preset,
			const char *library);
/* Adds devices-unusable if the job's GID index is empty on one of these ports. */
void stacks_judge_gid(const struct stacks *stacks, enum gid_variable variable,
		      const struct ports *ports);

/* The IPoIB interface; or NULL, with a warning, if it does not work. */
const char *stack_ipoib_interface(const struct stacks *stacks);

/* Open MPI's "pml" names the components that are allowed, or after '^' those that are not. */
bool openmpi_bans(struct arena *arena, const char *pml, const char *component);
/* The user's pml, which is kept. --ib-devices and --ib-require override that of ~/.openmpi. */
struct preset openmpi_users_pml(const struct stacks *stacks);
/* Whether the step has the ban on UCX lifted. The answer is the same on all of its nodes. */
bool openmpi_lifts_ban(const struct stacks *stacks);
/* Sets the variables for that, also in a task that has no port. It runs after the stacks' rules. */
void openmpi_settle_ban(const struct stacks *stacks);
