#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The prolog just after a boot, while links may still be training.
load common

setup() {
	common_setup
	machine four-cards
	after 0
}

@test "slurmd's first health check waits for a link that is training, and --health does not" {
	health_check
	conf GraceTime=0.1
	lose_a_port
	reboot 30
	run health_check --health
	says 'given five minutes'
	reboot 30
	(until [ -e "$STATE/state" ]; do sleep .1; done && port mlx5_3 state '4: ACTIVE') 3>&- &
	health_check
	run grep -c ^finding "$STATE/state"
	prints 0
	in_service
}

@test "just after a boot, a job is still stopped, and a port that was up still drains" {
	health_check
	lose_a_port
	reboot 30
	run prolog
	exits 1
	resume && port mlx5_3 state '4: ACTIVE' && reboot 30 && health_check
	lose_a_port
	health_check
	reason_is 'slurm-ib: port-down'
}
