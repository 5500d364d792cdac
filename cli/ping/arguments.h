/* SPDX-License-Identifier: MIT */
/* The options of ping. slurm-ib checks them, and its helper reads them again. */
#pragma once

#include "cli/commands.h"

#define SRUN_LINE "srun -N2 --mpi=pmix slurm-ib ping"

/* With --each-port, slurm-ib tells the helper the node's pool, and why it may be empty. */
#define POOL_VARIABLE "SLURM_IB_PING_POOL"
#define NO_POOL_VARIABLE "SLURM_IB_PING_NO_POOL"
/* In any case, it tells where the cables lead: see cables_pack. */
#define CABLES_VARIABLE "SLURM_IB_PING_CABLES"

struct ping_options {
	bool all_pairs, each_port;
	double timeout, duration; /* seconds */
	double min_gbps;
	uint64_t size;
};

enum status ping_options_read(struct cli *cli, struct ping_options *options);
