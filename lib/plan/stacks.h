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
};

void stacks_apply(struct stacks *stacks);

/* Open MPI's "pml" names what is allowed, or after '^' what is not. */
bool openmpi_bans_ucx(struct arena *arena, const char *pml);

/* Sets UCX_NET_DEVICES and UCX_TLS as a pair. Returns whether UCX is left a way to RDMA. */
bool stack_ucx(const struct stacks *stacks);
/* Where Stacks leaves UCX out, its variables can still keep a job from RDMA. */
void stack_ucx_only_judge(const struct stacks *stacks);
