#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A leaf that loses its uplinks. Its ports stay ACTIVE.
load fabric

restore_uplinks() {
	uplinks ReLink "$1"
	wait_for 60 manager_answers "$2"
	fabric sync
}

@test "its nodes drain, no others do, and they return by themselves" {
	fabric sim 'Unlink "leaf1-1"[6]'
	wait_for 60 manager_answers n2-1
	uplinks Unlink leaf2-1
	run fabric at n4-1 iblinkinfo --line
	says leaf2-1
	never_says spine
	port_reads n4 mlx5_1 state '4: ACTIVE'
	next_round
	drained_nodes_are 'n[4-5]'
	drained n5 'slurm-ib: port-isolated mlx5_1:1: '
	run node_reason n5
	says 'cable to leaf2-1 port 2'
	verdict_is n5 'critical port-isolated mlx5_1:1'
	verdict_is n2

	restore_uplinks leaf2-1 n4-1
	health_check
	nothing_drained
	run as_user 'srun -Q -N5 true'
	succeeded
}

@test "a node stays drained through a reboot while it is cut off, with a disk or without" {
	uplinks Unlink leaf2-0
	next_round n4 n5
	rm "$LAB/home/baselines/n5.baseline"
	reboot_node n4
	reboot_node n5
	for _ in 1 2; do next_round n4 n5; done
	drained n4 'slurm-ib: port-isolated mlx5_0:1: '
	drained n5 'slurm-ib: port-isolated mlx5_0:1: '

	restore_uplinks leaf2-0 n4-0
	health_check n4 n5
	nothing_drained
}

@test "a job's prolog stops the job on what was saved, and sends nothing" {
	uplinks Unlink leaf2-0
	later 720
	run on n4 'ib check --record'
	says port-isolated
	nothing_drained
	forget_datagrams
	run as_user 'srun -w n[3-4] sleep 3600'
	failed
	drained n4 'slurm-ib: port-isolated mlx5_0:1: '
	[ "$(datagrams n4)" = 0 ]
}

@test "after a repair and a resume, a job runs before the next health check" {
	uplinks Unlink leaf2-0
	next_round n4 n5
	restore_uplinks leaf2-0 n4-0
	later 60
	on n1 'scontrol update nodename=n4 state=resume'
	run as_user 'srun -w n[3-4] true'
	succeeded
	drained_nodes_are n5
}

@test "a resume without a repair accepts it, until it has cleared" {
	uplinks Unlink leaf2-0
	next_round n4
	later 60
	on n1 'scontrol update nodename=n4 state=resume'
	next_round n4
	nothing_drained
	verdict_is n4 'warning port-isolated mlx5_0:1'

	restore_uplinks leaf2-0 n4-0
	next_round n4
	uplinks Unlink leaf2-0
	next_round n4
	drained n4 'slurm-ib: port-isolated '
}
