#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A bad ib.conf has one outcome, for the plugin and the prolog alike.
# shellcheck disable=SC2016
load nodes

setup() {
	lab_setup
	ib_conf GraceTime=0 UndrainAfter=0
}

@test "a --config that is gone leaves the last valid file in force" {
	ib_conf StateDir=/run/elsewhere MinRate=100
	undo n2 'rm -rf /run/elsewhere'
	cp "$LAB/etc/ib.conf" "$LAB/home/ib.conf"
	# On the node's own /sys, as Slurm runs it.
	on n2 'slurm-ib-prolog --config /run/lab/home/ib.conf'
	rm "$LAB/home/ib.conf"
	run on n2 'slurm-ib-prolog --config /run/lab/home/ib.conf'
	says 'config-invalid ib.conf: the last valid ib.conf'
	on n2 'grep config-invalid /run/elsewhere/state'
	run on n2 'slurm-ib-prolog --config /run/lab/home/never.conf'
	says 'the defaults are used: /run/lab/home/never.conf does not exist'
}

# Both a job and its prolog act on the last valid file, which steers jobs and demands two ports.
last_valid_file_is_in_force() {
	run as_user 'srun -w n2 --ib-verbose show UCX_NET_DEVICES'
	warned config-invalid
	says "$1"
	says UCX_NET_DEVICES=mlx5_1:1
	run as_user 'srun -w n2 --ib-require true'
	succeeded
	port_down n2 mlx5_1
	health_check n2
	drained n2 'slurm-ib: port-down mlx5_1:1'
}

@test "after a typo, the last valid file stays in force" {
	ib_conf Devices=mlx5_1
	health_check n2
	ib_conf MinRat=100
	last_valid_file_is_in_force 'did you mean MinRate'
}

@test "so it does when the file has become a user's, whose Scontrol root never runs" {
	ib_conf Devices=mlx5_1
	health_check n2
	printf '#!/bin/sh\ntouch /run/lab/home/ran\n' | install /dev/stdin "$LAB/home/scontrol"
	ib_conf Devices=mlx5_0 Scontrol=/run/lab/home/scontrol
	chown 61000 "$LAB/etc/ib.conf"
	last_valid_file_is_in_force 'user 61000 owns it'
	[ ! -e "$LAB/home/ran" ]
}

@test "the plugin keeps its own copy where no prolog runs" {
	slurm_conf Prolog=/bin/true
	ib_conf Devices=mlx5_1
	as_user 'srun -w n2 true'
	ib_conf MinRat=100
	run as_user 'srun -w n2 show UCX_NET_DEVICES'
	[[ $output == mlx5_1:1* ]]
}

@test "a node that has booted since the typo still agrees with the others on Open MPI and the fence" {
	ib_conf RDMANodes=all
	health_check n2
	ib_conf MinRat=100
	run as_user 'srun -Q -N2 -w n2,n3 sh -c "echo \${OMPI_MCA_pml-banned}."'
	prints . .
	# Tasks do not inherit the fence, so srun's own prolog runs the command too.
	run as_user 'srun -Q -w n3 --prolog=/usr/bin/env env'
	says SLURM_PMIX_FENCE=ring
}

@test "with no valid file in this boot, only a job that requires RDMA is stopped" {
	ib_conf MinRat=100
	run as_user 'srun -N2 -w n1,n2 echo RAN'
	succeeded
	says 'warning: config-invalid: on n2, no ports are chosen'
	run as_user 'srun -w n2 --ib-require true'
	refused config-invalid
	nothing_drained
}
