#!/usr/bin/env bats
# Broken hardware, libraries and limits under the real slurmstepd. tests/hardening has many more
# such faults, without Slurm.
load stress

# A job on n2 starts all the same, with this warning, and the node stays in service. On one node it
# is warned only if it names an option.
job_starts_with() {
	run as_user 'srun --nodelist=n2 --ntasks=2 --ib-rails=1 echo started'
	warned "$1"
	[[ $(grep -cx started <<<"$output") == 2 ]]
	nothing_drained
	wait_for 60 nothing_is_left
}

@test "with nothing broken, a job gets a port through libibverbs" {
	run as_user 'srun --nodelist=n2 --ntasks=2 printenv SLURM_IB_PORTS'
	prints mlx5_0:1 mlx5_1:1
}

@test "a provider that crashes costs a job its ports, and no more" {
	on n2 'ln -s open:crash /run/provider'
	job_starts_with no-usable-port
	says crashed
}

@test "a node without libibverbs runs jobs, and says what to install" {
	on n2 ': >/run/node/libibverbs.so.1'
	job_starts_with no-usable-port
	says 'install libibverbs1'
}

@test "a provider that hangs holds a job up only until Timeout" {
	ib_conf Timeout=5
	on n2 'ln -s query:hang /run/provider'
	job_starts_with probe-timeout
}

@test "a sysfs read that never ends is a warning once, and drains the second time" {
	ib_conf Timeout=5
	on n2 'cd /sys/class/infiniband/mlx5_0/ports/1 && rm state && mkfifo state'
	job_starts_with probe-timeout
	as_user 'srun --nodelist=n2 true'
	drained n2 'slurm-ib: probe-timeout node'
}

@test "a device that vanishes during a job is not offered to its next step, and then drains" {
	as_user 'salloc --quiet --nodelist=n2 --ntasks=2 --no-shell --job-name=holder'
	# shellcheck disable=SC2016
	local step='srun --jobid="$(squeue -h --name=holder -o %i)" --ntasks=2 printenv SLURM_IB_PORTS'
	run as_user "$step"
	prints mlx5_0:1 mlx5_1:1
	# shellcheck disable=SC2016
	on n2 'rm -r "$(realpath /sys/class/infiniband/mlx5_1)" /dev/infiniband/uverbs1'
	run as_user "$step"
	prints mlx5_0:1 mlx5_0:1
	run -1 on n2 'SLURM_JOB_ID=1 prolog'
	drained n2 'slurm-ib: port-missing mlx5_1:1'
}

# starve KIND ERRNO FIRST: in n2's slurmstepd, the plugin's calls of that kind fail from that one on.
starve() {
	undo n2 'daemons stop slurmd; daemons start slurmd'
	on n2 "daemons stop slurmd && LD_PRELOAD=/run/lab/bin/faults.so FAULT_CALLER=spank_ib.so \
		FAULT_KIND=$1 FAULT_ERRNO=$2 FAULT_FIRST=$3 daemons start slurmd"
	on n1 cluster-wait
}

@test "slurmstepd survives when the plugin gets no memory" {
	starve memory 12 20
	run as_user 'srun --nodelist=n2 --ib-rails=1 echo started'
	warned probe-failed
	says started
	nothing_drained
}

@test "slurmstepd survives when the plugin gets no descriptors" {
	starve file 24 1
	job_starts_with config-invalid
	says 'Too many open files'
}

@test "a watcher that its user has stopped does not hold the step until Slurm drains the node" {
	ib_conf Timeout=3600
	LAB_TIMEOUT=120 run as_user 'srun -N2 -w n1,n2 sh -c "sleep 1; kill -STOP \$(pgrep --exact slurm-ib-probe)"'
	succeeded
	says 'probe-timeout: on n1'
	says 'probe-timeout: on n2'
	nothing_drained
	wait_for 60 nothing_is_left
}
