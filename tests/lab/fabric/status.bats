#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What status and ports make of the cables, and what Slurm makes of our topology.conf.
load fabric

@test "ports gives each port's switch as smpquery does, to any user" {
	run fabric at n5-1 smpquery -D nodeinfo 0,1
	guid=$(sed -n 's/^Guid:\.*//p' <<<"$output") number=$(sed -n 's/^LocalPort:\.*//p' <<<"$output")
	run on n5 'as-user ib ports'
	says "leaf2-1 port $number"
	run on n5 'as-user ib ports --json'
	says "$guid"
}

@test "status names a pulled cable, and so does ports after a reboot" {
	run as_user 'slurm-ib status'
	succeeded
	unplug n3 mlx5_0
	reboot_node n3
	health_check n3
	run as_user 'slurm-ib status'
	says 'port-down mlx5_0:1, cable to leaf1-0 port 3'
	run on n3 'as-user ib ports'
	[[ $output == *CABLE*mlx5_0:1*DOWN*'leaf1-0 port 3'*mlx5_1:1*'leaf1-1 port 3'* ]]
	run on n3 'ib ports --json'
	says '"switch": "leaf1-0"'
	run as_user 'slurm-ib status --topology'
	says 'group1 Nodes=n[1-3]'
}

@test "a cut-off leaf is one row, and --long gives each of its cables" {
	mkdir -p "$LAB/sysroots/n5/sys/bus/pci/slots/7"
	echo 0000:80:00 >"$LAB/sysroots/n5/sys/bus/pci/slots/7/address"
	uplinks Unlink leaf2-1
	next_round
	run as_user 'slurm-ib status'
	[[ ${lines[-1]} == 'n[4-5] '*'port-isolated mlx5_1:1, cables to leaf2-1;'* ]]
	run as_user 'SLURM_TIME_FORMAT=relative slurm-ib status --long n[4-5]'
	output=$(tr -s ' ' <<<"$output")
	says 'n4 mlx5_1:1 0000:80:00.0 unknown leaf2-1 1 20'
	says 'n5 mlx5_1:1 0000:80:00.0 7 leaf2-1 2 20'

	on n1 'scontrol update NodeName=n4 Comment=rack7'
	run as_user 'SLURM_TIME_FORMAT=relative slurm-ib status --long n4'
	output=$(tr -s ' ' <<<"$output")
	says 'n4 mlx5_1:1 unknown unknown leaf2-1 1 20'
}

@test "status names the node whose rails are swapped, and keeps it in its group" {
	unplug n2 mlx5_0
	unplug n2 mlx5_1
	plug n2 mlx5_0 leaf1-1 2
	plug n2 mlx5_1 leaf1-0 2
	run fabric at n2-0 smpquery -D nodedesc 0,1
	says leaf1-1
	next_round
	run as_user 'slurm-ib status'
	[[ $status == 1 && ${lines[-1]} == 'n2 '*rails-crossed* && ${#lines[@]} == 3 ]]
	run as_user 'slurm-ib status --topology'
	says 'group1 Nodes=n[1-3]'
	says 'group2 Nodes=n[4-5]'
	nothing_drained
}

@test "slurmctld starts on our topology.conf, and keeps a job within a group of leaves" {
	as_user 'slurm-ib status --topology' >"$LAB/home/topology.conf"
	run grep -v '^#' "$LAB/home/topology.conf"
	prints 'SwitchName=group1 Nodes=n[1-3]' 'SwitchName=group2 Nodes=n[4-5]' \
		'SwitchName=top Switches=group[1-2]'
	place='salloc -Q --no-shell --exclusive -w n[1-2] && srun -Q -N2 --exclusive hostname'
	run as_user "$place"
	prints n3 n4

	on n1 cluster-clear
	cp "$LAB/home/topology.conf" "$LAB/etc"
	slurm_conf TopologyPlugin=topology/tree
	run as_user "$place"
	prints n4 n5
}
