#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# How the prolog notifies a job's owner, against a real slurmctld.
# shellcheck disable=SC2016
load nodes

setup() {
	lab_setup
	ib_conf GraceTime=0 UndrainAfter=0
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
