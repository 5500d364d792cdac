#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Jobs that run without the plugin, and name no option, still run.
load ../helpers

connected() {
	succeeded && says 'the server received hello'
}

@test "an MPI job that spans a node with no RDMA device finishes" {
	on n2 'rdma link delete rxe0'
	measure run as_user 'srun -N2 --mpi=pmix pingpong'
	took_tcp
	nothing_drained
}

@test "so does a UCX program there" {
	on n2 'rdma link delete rxe0'
	ALSO_UNDER=DefaultDevices=auto unharmed connected run as_user 'rm -f ucx-connect.*; srun -N2 ucx-connect 10.1.0.1'
}

@test "hostname prints the names and nothing else" {
	run as_user 'srun -N2 hostname'
	prints n1 n2
}

@test "a one-node MPI job finishes, with no word from the plugin" {
	run as_user 'srun -N1 -n2 --overcommit --mpi=pmix pingpong 1'
	prints '2 ranks swapped 1 MiB'
}

@test "a UCX client connects by its server's Ethernet or IPoIB address" {
	ib_conf DefaultDevices=auto
	for address in 10.1.0.1 10.20.0.1; do
		run as_user "mkdir $address && cd $address && srun -N2 ucx-connect $address"
		succeeded
		says 'the server received hello'
	done
}

@test "and by an address on a bridge" {
	for n in 1 2; do
		undo n$n "ip link delete br0; ip address add 10.1.0.$n/24 dev eth0"
		on n$n "ip link add br0 address \$(</sys/class/net/eth0/address) up type bridge
			ip -batch - <<<'address flush dev eth0 scope global
			link set eth0 master br0
			address add 10.1.0.$n/24 dev br0'"
	done
	ALSO_UNDER=DefaultDevices=auto unharmed connected run as_user 'rm -f ucx-connect.*; srun -N2 -K ucx-connect 10.1.0.1'
}

@test "mpiexec.hydra from inside a task takes RDMA, on nodes whose cards have other names" {
	undo n2 'rdma dev set other0 name rxe0'
	on n2 'rdma dev set rxe0 name other0'
	unharmed took_rdma measure run as_user \
		'SLURM_OVERLAP=1 salloc -Q -N2 srun -N1 -n1 mpiexec.hydra -hosts n1,n2 -n 2 pingpong-mpich'
}

@test "without libibverbs a job still starts, and nothing is drained" {
	library=$(realpath /usr/lib/*/libibverbs.so.1)
	undo n2 "mv $library.gone $library"
	on n2 "mv $library $library.gone"
	run as_user 'srun -N2 hostname'
	succeeded
	says_once 'slurm-ib: warning: '
	says libibverbs
	nothing_drained
}

@test "a UCX client connects by the loopback address" {
	ib_conf DefaultDevices=auto
	run as_user 'srun -N1 -n2 --overcommit ucx-connect 127.0.0.1'
	prints 'the server received hello'
}

@test "a task that cannot see /dev/infiniband gets no complaint from UCX" {
	local step='srun unshare --map-root-user --mount sh -c "mount -t tmpfs none /dev/infiniband && ucx_info -p -u t"'
	ib_conf DefaultDevices=auto
	run as_user "$step"
	says tcp/eth0
	never_says WARN
	run as_user "UCX_WARN_INVALID_CONFIG=y $step"
	says "network device 'rxe0:1' is not available"
}
