#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Other people's stacks, judged by each Soft-RoCE port's own count of packets.
load ../helpers

setup() {
	lab_setup
	ib_conf TrafficWarn=4M
}

# counting COMMAND...: runs it, and sets how many packets each port of n1 sent meanwhile.
counting() {
	local before after read='cat /sys/class/infiniband/rxe?/ports/1/hw_counters/sent_pkts'
	mapfile -t before < <(on n1 "$read")
	"$@"
	mapfile -t after < <(on n1 "$read")
	packets=($((after[0] - before[0])) $((after[1] - before[1])))
}

# 8 MiB are 2048 packets. rxe1 is the port that no library would take by itself.
took_rxe1() {
	succeeded && never_says slurm-ib || return
	((packets[0] == 0 && packets[1] >= 2048)) || fail "expected rxe1, but packets: ${packets[*]}"
}

# Under emulation, 1% of a CPU pays for a sample only every few seconds. So these jobs last longer.
told_of_tcp() {
	warned traffic-on-ethernet || return
	((packets[0] + packets[1] == 0)) || fail "expected TCP, but packets: ${packets[*]}"
}

@test "mpi4py takes its port, or is told that it took TCP" {
	counting run as_user 'srun -N2 --mpi=pmix --ib-devices=rxe1 pingpong.py'
	took_rxe1
	counting run as_user 'srun -N2 --mpi=pmix pingpong.py 20'
	told_of_tcp
}

@test "so does MPICH" {
	counting run as_user 'srun -N2 --mpi=pmi2 --ib-devices=rxe1 pingpong-mpich'
	took_rxe1
	counting run as_user 'UCX_TLS=tcp,self srun -N2 --mpi=pmi2 pingpong-mpich 8 20'
	told_of_tcp
}

@test "so does a libfabric program" {
	for n in 1 2; do
		# Else either interface may answer for both addresses, and RoCE goes to the wrong port.
		on n$n 'echo 1 | tee /proc/sys/net/ipv4/conf/fab?/arp_ignore'
		on n$n "ip address add 10.30.0.$n/24 dev fab0; ip address add 10.31.0.$n/24 dev fab1"
		undo n$n 'ip -4 address flush dev fab0; ip -4 address flush dev fab1'
	done
	counting run as_user 'srun -N2 --ib-require --ib-devices=rxe1 fi-pair'
	took_rxe1
	counting run as_user 'FI_PROVIDER=tcp srun -N2 fi-pair 30'
	told_of_tcp
	warned stack-no-rdma
}

@test "so does mpirun in a batch script" {
	counting run batch '-N2 --ib-devices=rxe1' 'mpirun pingpong'
	took_rxe1
	counting run batch -N2 'mpirun pingpong 8 20'
	told_of_tcp
}
