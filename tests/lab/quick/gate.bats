#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The prolog beside hung files, reservations and jobs, against a real slurmctld.
# shellcheck disable=SC2016
load nodes

setup() {
	lab_setup
	ib_conf GraceTime=0 UndrainAfter=0
}

health_check() {
	on "$1" "env -i SLURMD_NODENAME=$1 /run/lab/bin/prolog 2>/dev/null" || (($? <= 2))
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

@test "a BaselineDir that hangs blocks no job" {
	health_check n2
	on n2 'rm -r /run/slurm-ib'
	hang n2 /var/lib/slurm-ib/n2.baseline
	run as_user 'srun -Q -N3 echo RAN && srun -Q -N3 true'
	prints RAN RAN RAN
	nothing_drained
	[ "$(stuck_on_n2)" = 1 ]
}

@test "a --config that is gone leaves the last valid file in force" {
	ib_conf StateDir=/run/elsewhere MinRate=100
	undo n2 'rm -rf /run/elsewhere'
	cp "$LAB/etc/ib.conf" "$LAB/home/ib.conf"
	# On the node's own /sys, as Slurm runs it.
	on n2 'slurm-ib-prolog --config /run/lab/home/ib.conf'
	rm "$LAB/home/ib.conf"
	run on n2 'slurm-ib-prolog --config /run/lab/home/ib.conf'
	says 'config-invalid ib.conf: this boot'
	on n2 'grep config-invalid /run/elsewhere/history'
	run on n2 'slurm-ib-prolog --config /run/lab/home/never.conf'
	says 'the defaults are used: /run/lab/home/never.conf does not exist'
}

in_maintenance() {
	[[ $(node_state n2) == *maint* ]]
}

@test "in a maintenance reservation, neither drains nor flaps count" {
	health_check n2
	on n1 'scontrol create reservation=work start=now duration=60 users=root flags=maint nodes=n2'
	wait_for 120 in_maintenance
	for flaps in 3 6 9; do
		port_down n2 mlx5_1
		echo $flaps >"$(port_directory n2 mlx5_1)/counters/link_downed"
		health_check n2
		drained n2 'slurm-ib: port-down'
		port_up n2 mlx5_1
		health_check n2
		[[ $(node_state n2) != *drain* ]]
	done
}

admin_comment() {
	on n1 "scontrol show job $1" | sed -n 's/^ *AdminComment=\(.*[^ ]\) *$/\1/p'
}

@test "a job that several prologs stop is told why once, at its terminal and in scontrol" {
	as_user 'srun -N3 true'
	for node in n1 n2 n3; do port_down $node mlx5_1; done
	run as_user 'salloc -N3 sleep 60'
	says 'slurm-ib: the job was stopped before it met the unhealthy node n'
	(($(grep -c 'the job was stopped' <<<"$output") < 3))
	run admin_comment "$(grep -oPm1 'job allocation \K\d+' <<<"$output")"
	says 'port-down mlx5_1:1: DOWN'
}

@test "a waiting srun is told too, and a site's own AdminComment is kept" {
	as_user 'srun -N3 true'
	port_down n2 mlx5_1
	run as_user 'srun -N3 sleep 3600'
	failed
	says_once 'unhealthy node n2: port-down mlx5_1:1'

	job=$(submit '-N2 -w n1,n3' 'touch started; sleep 600')
	wait_for 30 test -e "$LAB/home/started"
	on n1 "scontrol update jobid=$job admincomment=billing"
	port_down n1 mlx5_1
	port_down n3 mlx5_1
	health_check n1
	health_check n3
	wait_for 30 grep -q 'node n1 of this job was drained' "$LAB/home/slurm-$job.out"
	[ "$(grep -c 'of this job was drained' "$LAB/home/slurm-$job.out")" = 1 ]
	[ "$(admin_comment "$job")" = billing ]
}

@test "a running job is told once, however many of its nodes are drained" {
	as_user 'srun -N3 true'
	job=$(submit -N3 'touch started; sleep 600')
	wait_for 30 test -e "$LAB/home/started"
	for node in n1 n2 n3; do port_down $node mlx5_1 && health_check $node; done
	wait_for 30 grep -q 'node n1 of this job was drained' "$LAB/home/slurm-$job.out"
	[ "$(grep -c 'of this job was drained' "$LAB/home/slurm-$job.out")" = 1 ]
}

@test "the task that has its array's id is told, and no other task" {
	as_user 'srun -N3 true'
	job=$(submit '--array=1-2 --hold -N2' 'touch started; sleep 600')
	on n1 "scontrol update jobid=${job}_1 starttime=now+1hour && scontrol release $job"
	wait_for 30 test -e "$LAB/home/started"
	[ "$(on n1 "squeue -h -t running -o '%A %i'")" = "$job ${job}_2" ]
	node=$(on n1 'scontrol show hostnames "$(squeue -h -t running -o %N)"' | tail -n 1)
	port_down "$node" mlx5_1
	health_check "$node"
	[[ $(admin_comment "${job}_2") == *"node $node of this job was drained"* ]]
	[ "$(admin_comment "${job}_1")" = '' ]
}
