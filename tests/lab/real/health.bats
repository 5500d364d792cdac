#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The prolog, with real netlink and libibverbs. Each fault comes after a healthy job.
load ../helpers

setup() {
	lab_setup
	ib_conf GraceTime=0 UndrainAfter=0
	as_user 'srun -N2 true'
}

# breaks COMMAND REASON: after the command on n2, the next job drains it and is cancelled.
# Slurm may start the tasks before it cancels them, so they must not end by themselves.
breaks() {
	on n2 "$1"
	run as_user 'srun -N2 sleep 3600'
	failed
	drained n2 "slurm-ib: $2"
	run node_reason n1
	prints none
}

# bats test_tags=smoke
@test "a link that is taken down drains the node, which comes back with it" {
	breaks 'ip link set fab0 down' 'port-down rxe0:1: '
	on n2 'ip link set fab0 up'
	wait_for 60 on n2 'slurm-ib check >/dev/null'
	on n2 'prolog --health'
	nothing_drained
}

@test "ib0 without carrier" {
	breaks 'ip link set ib0 carrier off' 'ipoib-down ib0: '
}

@test "ib0 with a wrong address" {
	breaks 'ip address flush dev ib0; ip address add 10.20.0.99/24 dev ib0' 'ipoib-address ib0: '
	run node_reason n2
	says 10.20.0.2/24
}

@test "a device that is removed" {
	breaks 'rdma link delete rxe0' 'port-missing rxe0:1: '
}

@test "a device that libibverbs cannot open" {
	undo n2 'mv /dev/uverbs? /dev/infiniband'
	breaks 'mv /dev/infiniband/uverbs? /dev' 'verbs-unusable rxe0:1: '
}

@test "however few descriptors libibverbs gets, the node is not taken for unhealthy" {
	# shellcheck disable=SC2016
	run on n2 'for most in {4..10}; do prlimit --nofile=$most slurm-ib check; echo "status $?"; done'
	says 'Too many open files'
	says 'n2 is healthy'
	never_says 'status 2'
}

@test "the real kernel log is read, and a fatal line that a program wrote there is nothing" {
	# shellcheck disable=SC2016
	run on n2 'card=$(basename "$(realpath /sys/class/net/fab0/device/..)")
		echo "<3>mlx5_core $card: poll_health:800:(pid 0): Fatal error 1 detected" >/dev/kmsg
		dmesg | grep -c "$card: poll_health"
		strace -f -e read -s 200 -o /tmp/reads prolog --health && grep -c "Fatal error 1 detected" /tmp/reads
		slurm-ib snapshot /tmp/kmsg >/dev/null && ls /tmp/kmsg/dev; rm -r /tmp/kmsg; slurm-ib check'
	succeeded
	prints 1 1 infiniband 'n2 is healthy: 1 active RoCE port'
	nothing_drained
}
