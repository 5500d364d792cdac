#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib snapshot: the same answers from the copy, and no secret in it.

load common

answers() {
	local command
	for command in 'ports --json' 'ports --tree' 'check --json' config 'ipoib --json' \
		'plan --json --task=0 --task=9 --task=100' 'plan --ib-devices=auto --task=0:1' 'plan --ib-stacks=ipoib,nccl'; do
		# shellcheck disable=SC2086
		ib $command 2>&1 || echo "status $?"
	done
}

replays() {
	rm -rf copy
	ib snapshot copy
	answers >original
	NODE=copy CONF=copy/ib.conf answers | diff original -
}

@test "machines of each kind give the same answers from their snapshots" {
	for name in hgx-b200 gb300-nvl72 apollo70 connectx3 sriov-container mixed-roce omnipath; do
		machine $name
		replays
	done
	[ "$(cat copy/snapshot)" = 'slurm-ib snapshot 1' ]
}

@test "so does an unhealthy node with settings of its own, and under other settings too" {
	machine juwels-booster
	conf 'NodeName=n1 MinPorts=4 IPoIBSubnet=10.20.0.0/24'
	port mlx5_1 state '1: DOWN'
	rm "$NODE/dev/infiniband/uverbs2"
	put etc/ucx/ucx.conf UCX_TLS=tcp
	put etc/openmpi/openmpi-mca-params.conf 'btl_tcp_if_exclude = lo'
	replays
	grep -q verbs-unusable original
	conf PKey=0x0005 MinPCIeWidth=32
	diff <(ib check) <(NODE=copy ib check)
}

doctor_replays() {
	rm -rf copy
	ib snapshot copy
	run ib doctor
	says "$1"
	NODE=copy run ib doctor
	says "$1"
}

@test "doctor finds the same GPUDirect and partition in a snapshot" {
	machine dgx-a100
	port mlx5_0 pkeys/0 0x7fff
	echo 0x8012 | tee "$NODE"/sys/class/infiniband/*/ports/1/pkeys/2
	put etc/nccl.conf NCCL_IB_PKEY=2
	put proc/sys/kernel/osrelease 6.8.0
	put proc/driver/nvidia/version 'NVRM version: NVIDIA UNIX Open Kernel Module'
	doctor_replays 'ok        8 GPUs; GPUDirect RDMA through dma-buf'
	put sys/kernel/mm/memory_peers/nv_mem/version 1.0
	doctor_replays 'through peermem'
	rm -r "$NODE/sys/kernel/mm"
	put sys/module/nvidia_peermem/refcnt 0
	doctor_replays 'through peermem'
}

@test "a snapshot knows which GIDs are empty" {
	machine oci-h100-roce
	conf LinkLayer=Ethernet
	export NCCL_IB_GID_INDEX=5 UCX_IB_GID_INDEX=3
	replays
	grep -q 'NCCL_IB_GID_INDEX=5 is an empty entry' original
	run grep 'UCX_IB_GID_INDEX=3 is' original
	exits 1
}

@test "doctor finds the same ACS in a snapshot, and says when it may not look" {
	machine plx-acs
	doctor_replays 'acs-on mlx5_0:1,mlx5_1:1'
	find "$NODE" -name config -exec truncate --size=64 {} +
	doctor_replays 'ACS on the PCIe switches, which only root may read'
}

@test "no secret or serial number is copied" {
	machine hgx-b200
	put run/one-context/one_env 'export TOKENTXT="secret"
export ONEAPP_SLURM_INFINIBAND_ENABLE="YES"
export ONEAPP_SLURM_IPOIB_SUBNET="10.30.0.0/24"'
	put etc/ucx/ucx.conf 'UCX_OTHER=secret'
	put sys/bus/pci/devices/0000:05:00.0/vpd 'SN secret SW_MNG'
	conf '# secret'
	replays
	grep -q 10.30.0.11 original
	run grep -r secret copy
	exits 1
}

@test "a directory that holds something is left alone" {
	machine oneslurm-worker
	mkdir copy && echo mine >copy/ib.conf
	run ib snapshot copy
	exits 3
	[ "$(cat copy/ib.conf)" = mine ]
	run ib snapshot copy/ib.conf
	exits 3
	says 'cannot write'
}
