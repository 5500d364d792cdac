/* SPDX-License-Identifier: MIT */
#pragma once

#include "cli/commands.h"

/* slurm-ib ipoib --hosts: the address that each host would get in the subnet. */
enum status ipoib_check_hosts(struct cli *cli, struct ipv4 subnet, const struct strings *lists);
