#!/usr/bin/env bats
# A step that names no option, at a site that has not asked for steering.
load nodes

# environment_of SRUN: sorted, less what differs from job to job, and less our own variables.
environment_of() {
	as_user "$1" | grep -Ev '^(SLURM_IB_|SLURM_RLIMIT_MEMLOCK=|srun: job)' |
		sed -E '/^SLURM_[A-Z_]*(JOB_?ID|PID|PORT|TIME|SLUID|MPI_SECRET)=/s/=.*//' | sort
}

@test "a task's whole environment is the same as without the plugin, but for SLURM_IB_*" {
	local job stock
	for job in 'srun -N2 -w n1,n2 env' 'salloc -Q -w n1 env' \
		'sbatch -Q -N2 -w n1,n2 --wait -o out --wrap "env; srun env"; cat out'; do
		stock=$(without_plugin environment_of "$job")
		[[ $stock == *SLURM_JOB_NODELIST=n* ]]
		diff <(echo "$stock") <(environment_of "$job")
	done
	run as_user 'srun -N1 -n2 show cpus SLURM_IB_PORTS'
	prints '0 mlx5_0:1' '1 mlx5_1:1'
}

prints_braces() {
	prints '{}'
}

@test "a one-node job gets no warning, though the node's log does" {
	unharmed prints_braces run as_user 'UCX_TLS=sm,self srun -N1 -w n1 echo {}'
	grep -q id=tls-no-rdma "$LAB/log/syslog-n1"
	unharmed prints_braces run batch -N1 'srun echo {}' 'export UCX_TLS=sm,self'
}

@test "it does if it names an option, and so does a one-node step of a larger job" {
	run as_user 'UCX_TLS=sm,self srun -N1 --ib-report true'
	warned tls-no-rdma
	run as_user 'UCX_TLS=sm,self salloc -Q -N2 srun -N1 true'
	warned tls-no-rdma
}

@test "it is not warned of a setting in /etc that the user's own file overrides" {
	mkdir -p "$LAB"/sysroots/n{1,2}/etc/ucx
	echo UCX_TLS=tcp | tee "$LAB"/sysroots/n{1,2}/etc/ucx/ucx.conf
	run as_user 'srun -N2 -w n1,n2 true'
	says 'on n2, UCX_TLS="tcp" in /etc/ucx/ucx.conf'
	echo UCX_TLS=all >"$LAB/home/ucx.conf"
	run as_user 'srun -N2 -w n1,n2 true'
	prints ''
}

@test "a home directory that hangs does not hold it" {
	on n2 ': </dev/fuse' || cannot_test 'the kernel has no FUSE'
	touch "$LAB/home/ucx.conf"
	on n2 'setsid hung-file ucx.conf </dev/null >/dev/null 2>&1 & echo $! >/run/hung.pid'
	wait_for 30 on n2 'findmnt ucx.conf >/dev/null'
	LAB_TIMEOUT=60 run as_user 'srun -N2 -w n1,n2 echo RAN'
	on n2 'kill $(</run/hung.pid); umount --lazy ucx.conf'
	prints RAN RAN
}
