#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The runbooks of docs/operating.md that need no RDMA and no slurmdbd.
load nodes

check_both() {
	health_check n1
	health_check n2
}

# For a moment after an undrain, Slurm shows "maint*": it has not heard from the node.
both_in_maintenance() {
	[[ $(on n1 'sinfo --noheader --nodes=n[1-2] --format=%t') == maint ]]
}

@test "a firmware update shows a port that has not come back, and the nodes return" {
	ib_conf GraceTime=0
	check_both
	follow_runbook n1 'Update firmware' 1
	drained n2 'firmware update'
	port_down n2 mlx5_1
	run follow_runbook n2 'Update firmware' 2
	says 'critical: port-down mlx5_1:1'
	port_up n2 mlx5_1
	run -0 follow_runbook n2 'Update firmware' 2
	follow_runbook n1 'Update firmware' 3
	check_both
	nothing_drained
}

@test "work on a switch costs its nodes no flaps, and they return by themselves" {
	local node
	eth0_is_a_rail
	ib_conf GraceTime=0 UndrainAfter=0
	check_both
	undo n1 'scontrol delete ReservationName=switch 2>/dev/null || true'
	follow_runbook n1 'Maintain a switch' 1
	wait_for 120 both_in_maintenance
	for node in n1 n2; do
		port_down $node mlx5_1
		echo 4 >"$(port_directory $node mlx5_1)/counters/link_downed"
	done
	check_both
	drained n2 'slurm-ib: '
	port_up n1 mlx5_1
	port_up n2 mlx5_1
	check_both
	nothing_drained
	wait_for 120 both_in_maintenance
	run -0 follow_runbook n1 'Maintain a switch' 2
	says 'ok: 2 of 2 nodes passed'
	run on n1 'scontrol show reservation'
	says 'No reservations'
}
