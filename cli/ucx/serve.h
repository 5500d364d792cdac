/* SPDX-License-Identifier: MIT */
/* One node's part in a sweep: it opens every port of its pool, and meets whom sweep names. */
#pragma once

#include "cli/ping/arguments.h"
#include "cli/ucx/job.h"

/* Answers on the descriptor, until the standard input ends. */
enum status serve(struct cli *cli, const struct ping_options *options, struct job *job, int fd);
