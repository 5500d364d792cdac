#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Where an MPI program's bytes go, by the counters.
load ../helpers

# bats test_tags=smoke
@test "UCX_TLS=tcp,self,sm is warned of, overridden by --ib-devices, and refused by --ib-require" {
	measure run as_user 'UCX_TLS=tcp,self,sm srun -N2 --mpi=pmix pingpong'
	warned tls-no-rdma
	took_tcp
	measure run as_user 'UCX_TLS=tcp,self,sm srun -N2 --mpi=pmix --ib-devices=auto pingpong'
	warned env-overridden
	took_rdma
	run as_user 'UCX_TLS=tcp,self,sm srun -N2 --mpi=pmix --ib-require pingpong'
	refused tls-no-rdma
	never_says swapped
	nothing_drained
}

# bats test_tags=smoke
@test "--ib-require takes RDMA" {
	measure run as_user 'srun -N2 --mpi=pmix --ib-require pingpong'
	took_rdma
	prints '2 ranks swapped 8 MiB'
}

@test "mpirun inside sbatch --ib-devices=auto takes RDMA" {
	measure run batch '-N2 --ib-devices=auto' 'mpirun pingpong'
	took_rdma
	never_says warning
}

@test "mpirun in salloc's shell, on one of the job's nodes, takes RDMA" {
	measure run as_user 'ulimit -Sl 64; salloc -Q -N2 --ib-devices=auto mpirun pingpong'
	took_rdma
	ib_conf RDMANodes=all
	measure run as_user 'salloc -Q -N2 mpirun pingpong'
	took_rdma
}

@test "where that shell cannot be known to have RDMA, all of its ranks take TCP" {
	measure run as_user 'ulimit -l 64; salloc -N2 --ib-devices=auto mpirun pingpong'
	took_tcp
	warned openmpi-bans-ucx
	ib_conf 'RDMANodes=n[1-2]'
	measure run as_user 'salloc -Q -N2 mpirun pingpong'
	took_tcp
}

@test "within RDMANodes, a script that keeps UCX off RDMA before its mpirun takes TCP" {
	ib_conf RDMANodes=all
	measure run batch -N2 'export UCX_TLS=tcp,self,sm; mpirun pingpong'
	took_tcp
}

@test "a UCX_NET_DEVICES that the script sets is kept by the srun after it" {
	run batch '-N2 --ib-devices=auto' 'export UCX_NET_DEVICES=rxe0:1,eth0; srun show UCX_NET_DEVICES'
	prints rxe0:1,eth0{,}
}

@test "Open MPI's own TCP moves over IPoIB under --ib-stacks=ipoib" {
	measure run as_user 'srun -N2 --mpi=pmix --ib-stacks=ipoib pingpong'
	took_ipoib
}

@test "so it does under mpirun in a batch script" {
	measure run batch '-N2 --ib-stacks=ipoib' 'mpirun pingpong'
	took_ipoib
}

@test "a plain srun is told that Open MPI bans UCX, and what to add" {
	measure run as_user 'srun -N2 --mpi=pmix pingpong'
	warned openmpi-bans-ucx
	says --ib-devices
	took_tcp
}

@test "a plain srun takes RDMA under TCPFallback=no" {
	ib_conf TCPFallback=no
	slurm_conf MpiDefault=pmix
	measure run as_user 'srun -N2 pingpong'
	took_rdma
	never_says warning
}

@test "a plain srun takes RDMA on a OneSlurm worker" {
	sed -i /IPoIBSubnet/d "$LAB/etc/ib.conf"
	on_all "mkdir /run/one-context; umask 377; printf 'export %s\n' \
		'ONEAPP_SLURM_INFINIBAND_ENABLE=\"YES\"' 'ONEAPP_SLURM_IPOIB_SUBNET=\"10.20.0.0/24\"' \
		>/run/one-context/one_env"
	measure run as_user 'srun -N2 --mpi=pmix pingpong'
	took_rdma
	nothing_drained
}

@test "a plain srun takes RDMA within RDMANodes, and finishes where it cannot" {
	ib_conf 'RDMANodes=n[1-2]' Action=report
	measure run as_user 'srun -N2 --mpi=pmix pingpong'
	took_rdma
	prints '2 ranks swapped 8 MiB'
	on n2 'rdma link delete rxe0'
	measure run as_user 'srun -N2 --mpi=pmix pingpong'
	took_tcp
	ib_conf RDMANodes=n1
	measure run as_user 'srun -N2 --mpi=pmix pingpong'
	took_tcp
	warned mixed-nodes
	never_says --ib-devices
}

@test "within RDMANodes, a node that cannot be read still takes RDMA" {
	ib_conf RDMANodes=all Action=report 'NodeName=n2 Timeout=3'
	on n2 'mkfifo /run/silent && mount --bind /run/silent /sys/class/infiniband/rxe0/ports/1/rate'
	undo n2 'umount /sys/class/infiniband/rxe0/ports/1/rate; rm /run/silent'
	measure run as_user 'ulimit -Sl 64; srun -N2 --mpi=pmix pingpong'
	warned probe-timeout
	took_rdma
}
