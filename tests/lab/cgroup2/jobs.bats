#!/usr/bin/env bats
# The main uses, on the newest Slurm. It has no PMIx plugin, and the UCX beside it has no verbs.
load ../helpers

@test "the cluster is what it claims: a recent Slurm, with cgroup v2 around each task" {
	run on n1 'srun --version'
	[[ $output =~ \ ([0-9]+)\. ]] && ((BASH_REMATCH[1] >= 26)) || fail 'expected Slurm 26.05 or later'
	run as_user 'srun cat /proc/self/cgroup'
	says /step_0/user/task_0
}

@test "MPICH runs" {
	run as_user 'srun -N2 --mpi=pmi2 pingpong-mpich'
	prints '2 ranks swapped 8 MiB'
}

@test "a verbs program gets its port and its memlock, unless the device cgroup denies the port" {
	run as_user 'ulimit -l 64; srun --ib-devices=auto sh -c "show UCX_NET_DEVICES; register-memory"'
	prints rxe0:1 'registered 32 MiB'
	echo 'Name=nic File=/dev/infiniband/uverbs0' >"$LAB/etc/gres.conf"
	sed -i 's/^NodeName=.*/& Gres=nic:1/' "$LAB/etc/slurm.conf"
	slurm_conf GresTypes=nic
	run as_user 'srun --ib-devices=auto true'
	refused no-usable-port
	run as_user 'srun --gres=nic:1 --ib-devices=auto register-memory'
	prints 'registered 32 MiB'
}

@test "under contain_spank a step is watched too" {
	ib_conf TrafficWarn=4M
	slurm_conf SlurmdParameters=config_overrides,contain_spank
	run as_user 'srun -N2 tcp-talk back n2 8'
	warned traffic-on-ethernet
}

@test "a script is told of the TCP of the steps that it leaves running, and a heterogeneous step once" {
	ib_conf TrafficWarn=4M
	run batch -N2 'srun -N1 -w n1 tcp-talk hold n1 8 & srun -N1 -w n2 tcp-talk hold n1 8 &
		until [ -e holding ]; do sleep .5; done'
	says 'traffic-on-ethernet: on n1, this job sent 8'
	run as_user 'UCX_TLS=tcp salloc -Q -N2 srun -N1 tcp-talk back n2 8 : -N1 tcp-talk back n2 8'
	warned tls-no-rdma
	warned traffic-on-ethernet
}

@test "a link that is taken down drains the node, which comes back with it" {
	ib_conf GraceTime=0 UndrainAfter=0
	as_user 'srun -N2 true'
	on n2 'ip link set fab0 down'
	# Slurm may start the step as it cancels the job, and then miss it. So the tasks end by themselves.
	run as_user 'srun -N2 sh -c "until [ -e /tmp/over ]; do sleep 1; done"'
	on_all 'touch /tmp/over'
	failed
	drained n2 'slurm-ib: port-down rxe0:1: '
	on n2 'ip link set fab0 up'
	wait_for 60 on n2 'slurm-ib check >/dev/null'
	on n2 'prolog --health'
	nothing_drained
}
