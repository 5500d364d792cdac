#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Guests with two NUMA nodes: CPU 0 beside rxe0, and CPU 1 beside rxe1.
# shellcheck disable=SC2154 # measure sets the bytes
load ../helpers

# only_through BYTES: those are the whole transfer, and the other device moved next to nothing.
only_through() {
	took "$1" 'one device'
}

@test "each task is given the device beside its CPU" {
	run as_user 'srun -N2 -n4 --ib-devices=auto show cpus UCX_NET_DEVICES'
	prints '0 rxe0:1'{,} '1 rxe1:1'{,}
}

@test "a rank's bytes go through the device beside its CPU" {
	job='srun -N2 -n2 --exclusive -c2 --mpi=pmix --ib-devices=auto'
	measure run as_user "$job --cpu-bind=map_cpu:0 pingpong"
	only_through "$rxe0_bytes"
	measure run as_user "$job --cpu-bind=map_cpu:1 pingpong"
	only_through "$rxe1_bytes"
}

@test "ranks that fill the nodes load both devices" {
	measure run as_user 'srun -N2 -n4 --mpi=pmix --ib-devices=auto pingpong'
	took_rdma
	((rxe0_bytes >= 16 << 20 && rxe1_bytes >= 16 << 20))
}

@test "a named device beats the nearest" {
	measure run as_user 'srun -N2 -n2 -c2 --cpu-bind=map_cpu:0 --mpi=pmix --ib-devices=rxe1 pingpong'
	only_through "$rxe1_bytes"
}
