#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The installed samples, used as they are. They name no sysroot, so they see the container itself,
# which has no InfiniBand.
load nodes

setup() {
	lab_setup
	samples=$(find "$LAB/stage" -path '*/share/slurm-ib' -printf '/%P')
	sed -i -E '/^(Prolog|PrologFlags|SchedulerParameters)=/d' "$LAB/etc/slurm.conf"
	echo "Include $samples/slurm.conf" >>"$LAB/etc/slurm.conf"
	echo 'include /etc/slurm/plugstack.conf.d/*.conf' >"$LAB/etc/plugstack.conf"
	on n1 "cd /etc/slurm && cp $samples/ib.conf . && mkdir plugstack.conf.d &&
		ln -s $samples/slurm-ib.conf plugstack.conf.d"
	restart_slurm
}

@test "under the samples a job runs in silence, and the plugin's options are known" {
	run as_user 'srun -Q -N3 hostname'
	prints n1 n2 n3
	run as_user 'srun -Q --ib-devices=no_such_0 true'
	failed
	says 'slurm-ib: error: '
	nothing_drained
}

@test "the sample ib.conf is valid with its settings switched on" {
	sed -i -E 's/^#([A-Za-z]+=)/\1/' "$LAB/etc/ib.conf"
	run -0 on n1 'slurm-ib --sysroot /run/sysroot ports'
}

@test "under the samples an unhealthy node is drained, and its batch job is not held" {
	ib_conf 'NodeName=n2 MinPorts=99 GraceTime=0 FailJobs=all'
	job=$(submit '-w n2' true)
	wait_for 30 drained n2 'slurm-ib: too-few-ports node: '
	wait_for 30 job_is "$job" PENDING
	run on n1 "squeue --noheader --jobs=$job --format=%r"
	never_says held
}
