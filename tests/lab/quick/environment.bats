#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The user's variables against the plugin's, and the marks that tell them apart.
load nodes

@test "a UCX_TLS without RDMA is kept, and warned of once for the whole step" {
	run as_user 'UCX_TLS=tcp,self srun -N3 -n6 show UCX_TLS UCX_NET_DEVICES'
	warned tls-no-rdma
	says 'tcp,self unset'
}

@test "and once for a heterogeneous step" {
	run as_user 'UCX_TLS=tcp,self salloc -Q -N3 srun -N1 true : -N2 true'
	warned tls-no-rdma
}

@test "where the site steers, a ucx.conf in the working directory is kept" {
	ib_conf DefaultDevices=auto
	mkdir "$LAB/home/work"
	echo UCX_NET_DEVICES=mlx5_1:1 >"$LAB/home/work/ucx.conf"
	run as_user 'srun --chdir=$PWD/work show UCX_NET_DEVICES; srun -n1 -c2 show UCX_NET_DEVICES'
	prints unset mlx5_0:1,mlx5_1:1,ib0,eth0,lo
}

@test "an option beats the user's variable, with one warning" {
	run as_user 'UCX_NET_DEVICES=eth0 srun -N3 -n6 --ib-devices=mlx5_1 show UCX_NET_DEVICES'
	warned env-overridden
	[[ $(grep -cx mlx5_1:1 <<<"$output") == 6 ]]
}

@test "a finding about a node comes once on that node" {
	without_prolog
	port_down n2 mlx5_0 mlx5_1
	port_down n3 mlx5_0 mlx5_1
	run as_user 'srun -N3 -n6 true'
	succeeded
	says_once 'no-usable-port: on n2'
	says_once 'no-usable-port: on n3'
	never_says 'on n1'
}

@test "--ib-tls sets UCX_TLS" {
	run as_user 'srun --ib-tls=rc,sm,self show UCX_TLS'
	prints rc,sm,self
}

@test "a step in a batch job recomputes the script's ports for its own node" {
	ib_conf 'NodeName=n2 ExcludeDevices=mlx5_1'
	run batch '-N2 -w n1,n2 --ib-devices=all' 'srun show SLURMD_NODENAME UCX_NET_DEVICES'
	prints 'n1 mlx5_0:1,mlx5_1:1' 'n2 mlx5_0:1'
}

@test "a variable that the script sets beats the option that its steps inherit" {
	run batch --ib-devices=auto 'UCX_NET_DEVICES=mlx5_1:1 srun show UCX_NET_DEVICES'
	prints mlx5_1:1
}

@test "so does one that is set under salloc" {
	run as_user 'salloc -Q --ib-devices=mlx5_0 env UCX_NET_DEVICES=mlx5_1:1 srun show UCX_NET_DEVICES'
	prints mlx5_1:1
}

@test "an option that the step itself gives beats the script's variable" {
	run batch --ib-devices=auto 'UCX_NET_DEVICES=mlx5_1:1 srun --ib-devices=mlx5_0 show UCX_NET_DEVICES'
	warned env-overridden
	[[ ${lines[-1]} == mlx5_0:1 || ${lines[0]} == mlx5_0:1 ]]
}

@test "none removes what the batch step set" {
	run batch --ib-devices=auto 'srun --ib-devices=none show UCX_NET_DEVICES UCX_TLS OMPI_MCA_pml'
	prints 'unset unset unset'
}

@test "the option survives sbatch --export=NONE" {
	run batch '--export=NONE --ib-devices=mlx5_1' '/run/lab/node/show UCX_NET_DEVICES
		srun /run/lab/node/show UCX_NET_DEVICES UCX_TLS'
	prints mlx5_1:1 'mlx5_1:1 ^tcp'
}

@test "a mark that outlives its value, under srun --export=NONE, does no harm" {
	run batch '-N1 -n2 --ib-devices=auto' 'srun --export=NONE /run/lab/node/show cpus UCX_NET_DEVICES'
	prints '0 mlx5_0:1' '1 mlx5_1:1'
}

@test "a nested step gets the ports of its own CPUs" {
	ib_conf DefaultDevices=auto
	run as_user 'salloc -Q -N1 -n2 srun -n1 -c2 srun --overlap -n2 -c1 --cpu-bind=map_cpu:1,0 \
		show SLURM_LOCALID UCX_NET_DEVICES'
	prints '0 mlx5_1:1,ib0,eth0,lo' '1 mlx5_0:1,ib0,eth0,lo'
}

@test "an inherited value is removed on a node without InfiniBand" {
	remove_infiniband n2
	run as_user 'srun -w n1 --ib-devices=auto env -u SLURM_JOB_ID -u SLURM_JOBID sh -c "
		unset \$(env | grep -o \"^_*SLURM_[A-Za-z_]*\" | grep -v ^SLURM_IB_)
		srun -w n2 show UCX_NET_DEVICES UCX_TLS SLURM_IB_PORTS"'
	prints 'unset unset unset'
}

@test "a job that a job submits does not take its parent's ports for the user's" {
	run batch '--ib-devices=mlx5_1' 'sbatch -Q --wait -w n3 -o child.out --ib-devices=mlx5_0 \
		--wrap "show UCX_NET_DEVICES"; cat child.out'
	prints mlx5_0:1
}

@test "Open MPI's ban on UCX is lifted for an RDMA-only step, and UCX forced only by --ib-require" {
	run as_user 'srun --ib-devices=auto show OMPI_MCA_pml'
	succeeded
	[[ $output != unset && $output != *ucx* ]]
	run as_user 'srun --ib-require show OMPI_MCA_pml'
	prints ucx
}

@test "nccl gives every task the whole pool, unless the user has chosen" {
	run as_user 'srun -N1 -n2 --ib-stacks=nccl show NCCL_IB_HCA'
	prints '=mlx5_0:1,mlx5_1:1'{,}
	run as_user 'NCCL_IB_HCA=mlx5_1 srun --ib-stacks=nccl show NCCL_IB_HCA'
	prints mlx5_1
}

@test "ipoib points the sockets of other stacks at ib0, or warns that it is down" {
	run as_user 'srun --ib-stacks=ipoib show OMPI_MCA_btl_tcp_if_include GLOO_SOCKET_IFNAME UCX_TLS'
	prints 'ib0 ib0 unset'
	without_prolog
	echo 0 >"$LAB/sysroots/n2/sys/class/net/ib0/carrier"
	run as_user 'srun -w n2 --ib-stacks=ipoib show GLOO_SOCKET_IFNAME'
	warned ipoib-down
	says unset
}
