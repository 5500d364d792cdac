#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Whether a verbs program can register 32 MiB, under each Memlock mode.
load ../helpers

# try MODE [COMMAND]: runs the program on n2, after COMMAND on the submit host.
try() {
	ib_conf "Memlock=$1"
	run as_user "${2:-:}; srun -w n2 --ib-devices=auto register-memory"
}

lower_slurmds_limit() {
	undo n2 'daemons stop slurmd; daemons start slurmd'
	on n2 'daemons stop slurmd; ulimit -l 8192; daemons start slurmd'
}

@test "a limit that the submit host lowered" {
	for mode in raise force; do
		try $mode 'ulimit -l 64'
		prints 'registered 32 MiB'
	done
	try warn 'ulimit -l 64'
	says_once 'warning: memlock-low: '
	says PropagateResourceLimitsExcept
	says 'cannot register'
	try fail 'ulimit -l 64'
	refused memlock-low
	never_says register-memory:
	try off 'ulimit -l 64'
	says 'cannot register'
	never_says slurm-ib
	nothing_drained
}

@test "a limit that slurmd lowered" {
	lower_slurmds_limit
	for mode in raise warn; do
		try $mode
		says_once 'warning: memlock-low: '
		says LimitMEMLOCK
		says 'cannot register'
	done
	try force
	prints 'registered 32 MiB'
	try fail
	refused memlock-low
	never_says register-memory:
	try off
	says 'cannot register'
	never_says slurm-ib
	nothing_drained
}

@test "an MPI job takes RDMA under force, with both limits low" {
	lower_slurmds_limit
	ib_conf Memlock=force
	measure run as_user 'ulimit -l 64; srun -N2 --mpi=pmix --ib-devices=auto pingpong'
	took_rdma
}

# On UCX it would hang.
@test "an MPI job whose limit stays low is kept on TCP, and ends" {
	ib_conf Memlock=warn
	measure run as_user 'ulimit -l 8192; srun -N2 --mpi=pmix --ib-devices=auto pingpong'
	says 'warning: memlock-low: '
	took_tcp
}

@test "within RDMANodes, one node whose limit is low does not abort an MPI job" {
	lower_slurmds_limit
	ib_conf 'RDMANodes=n[1-2]'
	measure run as_user 'srun -N2 --mpi=pmix pingpong'
	warned memlock-low
	took_tcp
	measure run batch -N2 'mpirun pingpong'
	took_tcp
}

@test "an RDMA-only MPI job is refused on that node, and another program is not" {
	lower_slurmds_limit
	run as_user 'srun -N2 --mpi=pmix --ib-devices=auto pingpong'
	refused memlock-low
	never_says 'selected pml'
	run as_user 'srun -N2 --ib-devices=auto true'
	warned memlock-low
}
