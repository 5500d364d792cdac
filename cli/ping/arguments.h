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
	bool all_pairs, each_port, serves;
	double timeout, duration; /* seconds */
	double min_gbps;
	uint64_t size;
};

/* Starting may take this many timeouts: every rank opens every device of its node at once. */
enum {
	START_TIMEOUTS = 3
};

/* The options that sweep has too. */
/* clang-format off */
#define MEASURE_DEFAULTS { .timeout = 10, .duration = 1, .size = 1 << 20 }
#define MEASURE_OPTIONS \
	{ "min-bandwidth", required_argument, NULL, 'b' }, \
	{ "timeout", required_argument, NULL, 't' }, \
	{ "duration", required_argument, NULL, 'd' }, \
	{ "size", required_argument, NULL, 's' }
#define MEASURE_HELP \
	"  --min-bandwidth=GBPS  fail a pair of nodes that moves fewer Gb/s\n" \
	"  --timeout=SECONDS     how long a peer may take to answer (10)\n" \
	"  --duration=SECONDS    how long to measure a pair's bandwidth (1)\n" \
	"  --size=BYTES          of each message in that measurement (1M)\n"
/* clang-format on */

/* An exchange never takes longer than this. */
static inline double measure_seconds_most(const struct ping_options *options)
{
	return 2 * options->timeout + 5 * options->duration;
}

/* Takes a result of cli_next_option. Any but those of MEASURE_OPTIONS is bad usage. */
enum status measure_option_read(const struct cli *cli, int option, struct ping_options *options);
enum status ping_options_read(struct cli *cli, struct ping_options *options);
