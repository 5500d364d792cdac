#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# share/sriov-wrapper, in a container that sees 17 functions and owns mlx4_13.
load common

setup() {
	common_setup
	machine sriov-container
	mkdir -p prefix/bin prefix/share/slurm-ib
	cp "$TOP/share/sriov-wrapper" prefix/share/slurm-ib
	printf '#!/bin/bash\nexec %q --sysroot %q --config %q "$@"\n' \
		"$BUILD/cli/slurm-ib" "$NODE" "$CONF" >prefix/bin/slurm-ib
	chmod +x prefix/bin/slurm-ib
}

wrapped() {
	prefix/share/slurm-ib/sriov-wrapper "$@"
}

@test "a rank gets its container's own function, not the one that it inherited" {
	UCX_NET_DEVICES=mlx4_2:1 OMPI_MCA_btl_openib_if_include=mlx4_2:1 \
		run wrapped printenv UCX_NET_DEVICES OMPI_MCA_btl_openib_if_include
	prints $'mlx4_13:1\nmlx4_13:1'
}

@test "the program's arguments, input and status pass through" {
	# shellcheck disable=SC2016
	run wrapped sh -c 'printf "[%s]" "$@"; cat; exit 7' sh 'a b' '' '*' <<<input
	exits 7
	prints '[a b][][*]input'
}

@test "a rank whose function is down is stopped, and borrows no other" {
	port mlx4_13 state '1: DOWN'
	run wrapped echo started
	exits 1
	says no-usable-port mlx4_13:1
	never_says started
}

@test "a bad ib.conf stops the rank, with the line" {
	conf Devics=mlx4_0
	run wrapped echo started
	exits 1
	says ib.conf:2
	never_says started
}

@test "with no program it gives its usage" {
	run wrapped
	exits 3
	says 'Usage: mpirun'
}
