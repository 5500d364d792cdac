#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Reads that never return, even to SIGKILL: of the hardware, and of BaselineDir.
# shellcheck disable=SC2016
load nodes

setup() {
	lab_setup
	ib_conf GraceTime=0 UndrainAfter=0
}

# hang NODE FILE: a read of it never returns, even to SIGKILL, until unhang.
hang() {
	on "$1" ': </dev/fuse' || cannot_test 'the kernel has no FUSE'
	on "$1" "setsid hung-file $2 </dev/null >/dev/null 2>&1 & echo \$! >/run/hung.pid"
	HUNG=("$@")
	wait_for 30 on "$1" "findmnt $2 >/dev/null"
}

unhang() {
	[[ ! ${HUNG-} ]] || on "${HUNG[0]}" "kill \$(</run/hung.pid) && umount --lazy ${HUNG[1]}"
	HUNG=()
}

teardown() {
	unhang
	lab_teardown
}

stuck_on_n2() {
	on n2 "ps -eLo stat=,pid= | awk '/^D/ { print \$2 }' | sort -u | wc -l"
}

@test "hung firmware drains the node, holds two processes at most, and makes no job wait" {
	ib_conf Timeout=3 FailJobs=none
	health_check n2
	hang n2 /run/lab/sysroots/n2/sys/class/infiniband/mlx5_0/ports/1/state
	for _ in {1..8}; do health_check n2; done
	drained n2 'slurm-ib: probe-timeout node: '
	[ "$(stuck_on_n2)" = 2 ]

	# With this Timeout, a prolog or a step that waited would be ended by the lab.
	ib_conf Timeout=3000 Action=report
	on n1 'scontrol update nodename=n2 state=resume'
	LAB_TIMEOUT=100 run as_user 'srun -N2 -w n2,n3 echo RAN'
	warned probe-timeout
	says RAN
	[ "$(stuck_on_n2)" = 2 ]

	unhang
	ib_conf Action=drain
	health_check n2
	run as_user 'srun -Q -N3 echo RAN'
	prints RAN RAN RAN
}

@test "a devlink that hangs holds one process, leaves the node healthy, and hides no line of the kernel log" {
	local stub=devlink/0000:10:00.0/fw_fatal
	mkdir -p "$LAB/sysroots/n2/${stub%/*}"
	touch "$LAB/sysroots/n2/$stub"
	hang n2 "/run/lab/sysroots/n2/$stub"
	for _ in {1..4}; do health_check n2; done
	run as_user 'srun -Q -N3 echo RAN'
	prints RAN RAN RAN
	nothing_drained
	run on n2 'grep ^finding /run/slurm-ib/state'
	says 'id=probe-failed subject=devlink'
	[[ $output != *severity=[wc]* ]]
	[ "$(stuck_on_n2)" = 1 ]

	echo '500.00 0.00' >"$LAB/sysroots/n2/proc/uptime"
	echo '3,1,499000000,-;mlx5_core 0000:10:00.0: Fatal error 1 detected' >"$LAB/sysroots/n2/dev/kmsg"
	health_check n2
	drained n2 'slurm-ib: hca-fault'
}

@test "a GPU driver that hangs holds one process, leaves the node healthy, and stops no GPU step" {
	use_gres '/dev/nvidia[0-3]'
	hang n2 /run/lab/sysroots/n2/proc/driver/nvidia/gpus/0000:12:00.0/information
	for _ in {1..3}; do health_check n2; done
	on n2 '! grep ^finding /run/slurm-ib/state'
	[ "$(stuck_on_n2)" = 0 ]
	for _ in {1..3}; do
		run as_user 'srun -w n2 --gres=gpu:1 --cpu-bind=map_cpu:0 --exclusive -n1 --ib-require show UCX_NET_DEVICES'
		warned probe-timeout
		says mlx5_0:1
	done
	nothing_drained
	[ "$(stuck_on_n2)" = 1 ]
}

@test "a BaselineDir that hangs blocks no job" {
	health_check n2
	on n2 'rm -r /run/slurm-ib'
	hang n2 /var/lib/slurm-ib/n2.baseline
	run as_user 'srun -Q -N3 echo RAN && srun -Q -N3 true'
	prints RAN RAN RAN
	nothing_drained
	[ "$(stuck_on_n2)" = 1 ]
}
