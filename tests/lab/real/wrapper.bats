#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# share/sriov-wrapper under a real mpirun.
load ../helpers

WRAPPER=/usr/share/slurm-ib/sriov-wrapper

@test "mpirun's ranks take RDMA through the wrapper, though they inherit another container's port" {
	measure run batch '-N2 --ib-devices=none' "mpirun -x UCX_NET_DEVICES=mlx4_2:1 --mca pml ucx \
		$WRAPPER pingpong"
	took_rdma
}

@test "without Slurm, each rank gets the function of its own container" {
	local machine=$LAB_SOURCE/../cases/machines/sriov-container.toml rank
	for rank in 0 1; do
		sed "s/, net = \"ib26\"//; /^mlx4_$((rank + 5)) /s/ }/, net = \"ib$rank\" }/" "$machine" \
			>"$LAB/home/$rank.toml"
		python3 "$LAB_SOURCE/../cases/mknode.py" "$LAB/home/$rank.toml" "$LAB/home/container$rank"
	done
	# An emulated guest reads 17 functions slowly.
	echo Timeout=150 >"$LAB/home/slow.conf"
	# The wrapper runs the slurm-ib of its own prefix. This one sees the rank's container.
	mkdir -p "$LAB"/home/{bin,share/slurm-ib}
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nexec /usr/bin/slurm-ib --config slow.conf --sysroot container$PMIX_RANK "$@"\n' |
		install /dev/stdin "$LAB/home/bin/slurm-ib"
	on n1 "cp $WRAPPER share/slurm-ib"

	run as_user "mpirun --oversubscribe -n 2 share/slurm-ib/sriov-wrapper \
		sh -c 'echo \$PMIX_RANK \$UCX_NET_DEVICES \$OMPI_MCA_btl_openib_if_include'"
	prints '0 mlx4_5:1 mlx4_5:1' '1 mlx4_6:1 mlx4_6:1'
}
