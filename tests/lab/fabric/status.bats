#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What status and ports make of the cables that the health checks have found.
load fabric

@test "status names the node whose rails are swapped, and keeps it in its group" {
	unplug n2 mlx5_0
	unplug n2 mlx5_1
	plug n2 mlx5_0 leaf1-1 2
	plug n2 mlx5_1 leaf1-0 2
	next_round
	run as_user 'slurm-ib status'
	[[ $status == 1 && ${lines[-1]} == 'n2 '*rails-crossed* && ${#lines[@]} == 3 ]]
	run as_user 'slurm-ib status --topology'
	says 'group1 Nodes=n[1-3]'
	says 'group2 Nodes=n[4-5]'
}

@test "status and ports name a pulled cable, after a reboot too" {
	unplug n2 mlx5_1
	reboot_node n2
	health_check n2
	run as_user 'slurm-ib status n2'
	says 'port-down mlx5_1:1, cable to leaf1-1 port 2'
	run on n2 'ib ports'
	[[ $output == *CABLE*mlx5_0:1*'leaf1-0 port 2'*mlx5_1:1*DOWN*'leaf1-1 port 2'* ]]
	run on n2 'ib ports --json'
	says '"switch": "leaf1-1"'
	run as_user 'slurm-ib status --topology'
	says 'group1 Nodes=n[1-3]'
}
