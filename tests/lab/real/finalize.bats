#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Slurm's PMIx fence can return early, and then about one UCX job in four hangs in MPI_Finalize.
load ../helpers

@test "thirty jobs in a row all end, under Slurm's default TreeWidth" {
	run ! grep -i TreeWidth "$LAB/etc/slurm.conf"
	for round in {1..30}; do
		measure run as_user 'srun -N2 --mpi=pmix --ib-devices=auto pingpong'
		took_rdma || fail "in round $round"
	done
}
