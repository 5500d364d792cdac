#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The self-test on a sysroot, where it cannot run. tests/lab/numa has ports that carry traffic.

load common

setup() {
	common_setup
	machine dgx-h100
	after 0
}

# failed_once: as if root's last test had found mlx5_3 dead.
failed_once() {
	health_check
	sed -i '/^expected .* name=mlx5_3:1 /s/$/ reach=dead partners=0002c90300000000:1/' "$STATE/state"
}

@test "it lists the compute ports as not tested, which is no finding" {
	run ib selftest
	exits 0
	says 'mlx5_3:1' 'not tested: a sysroot has no real port' 'not proved: traffic proved 0 of the 8'
	never_says 'mlx5_1:1'
	[[ $(ib selftest --json | json 'd["ports"][0], d["findings"]') == "({'name': 'mlx5_0:1', 'result': 'not-tested', 'partner': None, 'sent_gbps': None, 'received_gbps': None, 'problem': 'a sysroot has no real port'}, [])" ]]
	[ ! -e "$STATE/state" ]
}

@test "it exits as check does" {
	lose_a_port
	run ib selftest
	exits 2
	says 'port-down mlx5_3:1' 'of the 7'
	run ib selftest now
	exits 3
}

@test "a failed test stops jobs, outlasts a reboot, and is erased by SelfTest=no" {
	failed_once
	run prolog
	exits 1
	reason_is 'slurm-ib: no-traffic mlx5_3:1: ACTIVE, but it no longer reaches'
	reboot
	health_check
	run ib selftest
	exits 2
	conf SelfTest=no UndrainAfter=0
	health_check
	in_service
	conf
	run ib check
	exits 0
}

@test "check --forget gives a failed test up" {
	failed_once
	run ib check --forget
	exits 0
	says 'no longer expected: no-traffic mlx5_3:1'
}
