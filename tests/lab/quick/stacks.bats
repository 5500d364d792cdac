#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The stacks beyond UCX, RDMANodes, and what a step is told of its nodes.
load nodes

@test "a step that asks gets every stack, each with the task's own port" {
	run as_user 'srun -N1 -n2 --ib-require show cpus PSM3_NIC FI_VERBS_DEVICE_NAME NVSHMEM_HCA_LIST FI_PROVIDER'
	prints '0 mlx5_0 mlx5_0 mlx5_0:1 ^tcp,sockets,udp,net' '1 mlx5_1 unset mlx5_1:1 ^tcp,sockets,udp,net'
}

@test "the user's variables are judged once behind a script, and only across nodes" {
	run as_user 'OMPI_MCA_pml=ob1 srun -N3 -n6 sh -c true'
	warned stack-no-rdma
	run as_user 'OMPI_MCA_pml=ob1 NCCL_IB_DISABLE=1 srun -N1 true'
	prints ''
	run as_user 'FI_PROVIDER=tcp srun -N2 --ib-require echo RAN'
	refused stack-no-rdma
	never_says RAN
}

@test "a job within RDMANodes has the ban lifted and keeps TCP; one on both sides is told" {
	local show='show OMPI_MCA_opal_common_ucx_devices UCX_NET_DEVICES'
	remove_infiniband n3
	slurm_conf SchedulerParameters=bf_interval=1 # only backfill starts a heterogeneous job
	ib_conf 'RDMANodes=n[1-2]'
	run as_user "srun -N2 -w n1,n2 --cpu-bind=map_cpu:0 $show"
	prints 'any mlx5_0:1,ib0,eth0,lo'{,}
	run as_user 'srun -N3 show OMPI_MCA_pml'
	warned mixed-nodes
	[[ $(grep -cx unset <<<"$output") == 3 ]]
	run as_user 'srun -w n1 show OMPI_MCA_pml : -w n3 show OMPI_MCA_pml'
	says 'warning: mixed-nodes: '
	[[ $(grep -cx unset <<<"$output") == 2 ]]
	run as_user 'srun -w n3 show OMPI_MCA_pml'
	prints unset
}

@test "parts of a heterogeneous job that give different values are told, once" {
	run as_user 'salloc -Q -N2 srun -N1 --ib-devices=none true : -N1 --ib-devices auto true'
	warned options-differ
	run as_user 'salloc -Q -N2 srun -N1 --ib-devices=none --ib-devices=auto true : -N1 --ib-devices=auto true'
	never_says slurm-ib
}

@test "a step on an unhealthy node that MaxDrained keeps in service is told, or refused" {
	ib_conf MinPorts=2 GraceTime=0 MaxDrained=1
	port_down n2 mlx5_1
	port_down n3 mlx5_1
	run as_user 'srun -w n3 true'
	drained n3 'slurm-ib: '
	run as_user 'srun -N2 -w n1,n2 echo RAN'
	warned node-unhealthy
	says 'on n2, the last health check failed ('
	run as_user 'srun -w n2 --ib-require echo RAN'
	refused node-unhealthy
	ib_conf Action=report
	run as_user 'srun -w n2 --ib-require echo RAN'
	prints RAN
}
