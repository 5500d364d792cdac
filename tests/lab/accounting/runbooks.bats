#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2154 # start_job sets $job
# The runbooks of docs/operating.md that read slurmdbd.
load accounting

names_the_drain() {
	run follow_runbook n1 'A node was drained' 1
	[[ $output == *'still drained'* ]]
}

@test "the runbook for a drained node names its port and cable" {
	health_check n2
	port_down n2 mlx5_1
	health_check n2
	wait_for 60 names_the_drain
	says 'port-down mlx5_1:1, cable to Leaf1 port 2; waits for repair'
	[[ $output =~ n2\ +mlx5_1:1\ +Leaf1\ port\ 2\ +1\  ]]
	run follow_runbook n2 'A node was drained' 2
	says 'critical: port-down mlx5_1:1'
}

@test "the runbook for a user's complaint names the fault, and sweeps the job's nodes" {
	eth0_is_a_rail
	start_job '-w n[2-3]' "srun $PAUSE"
	flap n2 mlx5_1
	end_job
	ask "$job"
	run follow_runbook n1 'A user blames' 1 "s/1234/$job/"
	names 2 port-down n2 1
	run -0 follow_runbook n1 'A user blames' 2 "s/1234/$job/"
	says 'ok: 2 of 2 nodes passed'
}
