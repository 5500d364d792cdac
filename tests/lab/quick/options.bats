#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The plugin's options on srun, sbatch and salloc, and the ports that tasks get.
load nodes

@test "srun, sbatch and salloc list every option in their help" {
	for command in srun sbatch salloc; do
		run as_user "$command --help"
		for option in devices rails tls stacks require verbose report; do says "--ib-$option"; done
	done
}

@test "each task gets the port nearest to the CPU that it is bound to" {
	run as_user 'srun -N2 -n4 --ib-devices=auto show SLURMD_NODENAME cpus UCX_NET_DEVICES UCX_TLS'
	prints n{1,2}' 0 mlx5_0:1 ^tcp' n{1,2}' 1 mlx5_1:1 ^tcp'
}

@test "the binding counts, not the rank" {
	run as_user 'srun -N1 -n2 --cpu-bind=map_cpu:1,0 show SLURM_LOCALID cpus SLURM_IB_PORTS'
	prints '0 1 mlx5_1:1' '1 0 mlx5_0:1'
}

@test "a task that spans both NUMA nodes gets both ports, or one under --ib-rails=1" {
	run as_user 'srun -n1 -c2 --ib-devices=auto show cpus UCX_NET_DEVICES'
	prints '0-1 mlx5_0:1,mlx5_1:1'
	run as_user 'srun -n1 -c2 --ib-devices=auto --ib-rails=1 show UCX_NET_DEVICES'
	prints mlx5_0:1
}

@test "all, a list, an interface and map_hca give what they name" {
	run as_user 'srun --ib-devices=all show UCX_NET_DEVICES'
	prints mlx5_0:1,mlx5_1:1
	run as_user 'srun -N1 -n2 --ib-devices=mlx5_1 show UCX_NET_DEVICES'
	prints mlx5_1:1 mlx5_1:1
	run as_user 'srun -N1 -n2 --ib-devices=ib0 show UCX_NET_DEVICES'
	prints mlx5_0:1 mlx5_0:1
	run as_user 'srun -N1 -n2 --ib-devices=map_hca:mlx5_1,mlx5_0 show SLURM_LOCALID UCX_NET_DEVICES'
	prints '0 mlx5_1:1' '1 mlx5_0:1'
}

@test "none sets nothing" {
	run as_user 'srun --ib-devices=none show SLURM_IB_PORTS UCX_NET_DEVICES UCX_TLS OMPI_MCA_pml'
	prints 'unset unset unset unset'
}

@test "where the site steers, a step with no option keeps a way over TCP" {
	ib_conf DefaultDevices=auto
	run as_user 'srun -N1 -n2 show cpus UCX_NET_DEVICES UCX_TLS OMPI_MCA_pml'
	prints '0 mlx5_0:1,ib0,eth0,lo unset unset' '1 mlx5_1:1,ib0,eth0,lo unset unset'
}

@test "TCPFallback=no makes a step with no option RDMA-only" {
	ib_conf TCPFallback=no
	run as_user 'srun -N1 -n2 show cpus UCX_NET_DEVICES UCX_TLS'
	prints '0 mlx5_0:1 ^tcp' '1 mlx5_1:1 ^tcp'
}

@test "a NodeName line of ib.conf holds on that node alone" {
	ib_conf 'NodeName=n[2-3] ExcludeDevices=mlx5_1'
	run as_user 'srun -N2 -w n1,n2 --ib-devices=all show SLURMD_NODENAME UCX_NET_DEVICES'
	prints 'n1 mlx5_0:1,mlx5_1:1' 'n2 mlx5_0:1'
}

@test "a batch script has the whole pool, and its steps inherit the option" {
	run batch '-N2 -n4 --ib-devices=auto' 'show UCX_NET_DEVICES UCX_TLS
		srun show cpus UCX_NET_DEVICES UCX_TLS'
	prints 'mlx5_0:1,mlx5_1:1 unset' '0 mlx5_0:1 ^tcp'{,} '1 mlx5_1:1 ^tcp'{,}
}

@test "an #SBATCH line works as the option does" {
	run batch '' '#SBATCH --ib-devices=mlx5_1
		show UCX_NET_DEVICES'
	prints mlx5_1:1
}

@test "a batch script with no option gets no UCX variable" {
	ib_conf DefaultDevices=auto
	run batch '' 'show SLURM_IB_PORTS UCX_NET_DEVICES UCX_TLS'
	prints 'mlx5_0:1,mlx5_1:1 unset unset'
}

@test "salloc passes the option to its steps, which may give another" {
	run as_user 'salloc -Q --ib-devices=mlx5_1 sh -c "srun show UCX_NET_DEVICES
		srun --ib-devices=all show UCX_NET_DEVICES"'
	prints mlx5_1:1 mlx5_0:1,mlx5_1:1
}

@test "a step of mpirun's daemons has the whole pool" {
	cp "$LAB/node/show" "$LAB/home/orted"
	run as_user 'srun -N2 --ib-devices=auto ./orted UCX_NET_DEVICES'
	prints mlx5_0:1,mlx5_1:1{,}
}

@test "a port whose uverbs node the user may not open is not offered" {
	chmod 600 "$LAB/sysroots/n1/dev/infiniband/uverbs0"
	chmod 666 "$LAB/sysroots/n1/dev/infiniband/uverbs1"
	run as_user 'srun -w n1 -N1 -n2 --ib-devices=auto show UCX_NET_DEVICES 2>/dev/null'
	prints mlx5_1:1{,}
}

@test "--ib-verbose gives each task's ports" {
	run as_user 'srun -w n2 -N1 -n2 --cpu-bind=map_cpu:0,1 --ib-verbose true'
	succeeded
	says_once 'slurm-ib: n2: task 0: mlx5_0:1 ('
	says_once 'slurm-ib: n2: task 1: mlx5_1:1 ('
	says 'the step is not steered, so its libraries choose)'
	run as_user 'srun -w n2 --ib-devices=auto --ib-verbose true'
	says UCX_NET_DEVICES=
	never_says 'not steered'
}

@test "--network=DEVNAME gets one hint, from srun, salloc and sbatch" {
	run as_user 'srun -N2 -n4 --network=DEVNAME=mlx5_1 true'
	warned network-devname
	says --ib-devices=
	run as_user 'salloc -N2 -n4 --network=DEVNAME=mlx5_1 srun true'
	warned network-devname
	run batch '-N2 --network=DEVNAME=mlx5_1' true
	warned network-devname
}
