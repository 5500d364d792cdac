#!/usr/bin/env bats
# Jobs that name no option, on nodes with two rails: each does with the plugin what it does without.
# shellcheck disable=SC2154 # measure sets the bytes
load ../helpers

BOUND='srun -N2 -n2 --exclusive -c2 --cpu-bind=map_cpu:0 --kill-on-bad-exit'

teardown() {
	lab_teardown
	[[ ! ${LAB-} ]] || on_switch 'ip link delete rail1 2>/dev/null || true
		for tap in tap{1,2}-{2,3}; do ip link set $tap master fabric; done'
}

took_both_rails() {
	took_rdma && ((rxe0_bytes > 4 << 20 && rxe1_bytes > 4 << 20))
}

took_rxe1() {
	took "$rxe1_bytes" rxe1
}

connected() {
	succeeded && says 'the server received hello'
}

@test "one bound rank a node takes both rails" {
	unharmed took_both_rails measure run as_user "$BOUND --mpi=pmi2 pingpong-mpich"
}

@test "MPICH runs on two rails that are not joined, with a rank on each socket" {
	on_switch 'ip link add rail1 up type bridge mcast_snooping 0
		ip link set tap1-3 master rail1; ip link set tap2-3 master rail1'
	unharmed took_rdma measure run as_user \
		'srun -N2 -n4 --kill-on-bad-exit --mpi=pmi2 pingpong-mpich'
}

@test "a job whose ~/ucx.conf names the rail that works runs on it" {
	on_switch 'ip link set tap1-2 nomaster'
	echo UCX_NET_DEVICES=rxe1:1 >"$LAB/home/ucx.conf"
	ALSO_UNDER=DefaultDevices=auto unharmed took_rxe1 measure run as_user \
		"$BOUND --chdir=/tmp --mpi=pmi2 pingpong-mpich"
}

@test "a UCX client reaches a server on the address of a port that the server was not given" {
	for n in 1 2; do
		on n$n 'echo 1 | tee /proc/sys/net/ipv4/conf/fab?/arp_ignore'
		on n$n "ip address add 10.30.0.$n/24 dev fab0; ip address add 10.31.0.$n/24 dev fab1"
		undo n$n 'ip -4 address flush dev fab0; ip -4 address flush dev fab1'
	done
	# The server is beside rxe0, and the client beside rxe1.
	ALSO_UNDER=DefaultDevices=auto unharmed connected run as_user "rm -f ucx-connect.*
		salloc -Q -N2 --exclusive srun --kill-on-bad-exit \
		-n1 -c2 --cpu-bind=map_cpu:0 ucx-connect 10.31.0.1 : \
		-n1 -c2 --cpu-bind=map_cpu:1 ucx-connect 10.31.0.1"
}
