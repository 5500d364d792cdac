#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib ping, as far as it goes without a step.

bats_require_minimum_version 1.5.0
load common

setup() {
	common_setup
	PATH=$BUILD/cli:$PATH
}

@test "ping without PMIx prints the srun line to use" {
	[[ -x $BUILD/cli/ucx/slurm-ib-ucx ]] || skip 'built without UCX'
	run -3 env -u PMIX_NAMESPACE slurm-ib ping
	[[ $output == *'run: srun -N2 --mpi=pmix slurm-ib ping' ]]
}

@test "ping and its helper have help with examples, and a version" {
	run -0 slurm-ib ping --help
	[[ $output == *Examples:*--all-pairs*--each-port* ]]
	run -0 slurm-ib ping --version
	[[ $output == 'slurm-ib '[0-9]* ]]
	[[ -x $BUILD/cli/ucx/slurm-ib-ucx ]] || skip 'built without UCX'
	run -0 "$BUILD/cli/ucx/slurm-ib-ucx" --version
	[[ $output == 'slurm-ib-ucx '[0-9]* ]]
	run -3 "$BUILD/cli/ucx/slurm-ib-ucx"
	[[ $output == *'slurm-ib doctor' ]]
}

@test "ping refuses a bad option, and names it" {
	local option
	for option in --timeout={0,-1,1s,nan,,1e9,99999999} --duration=%n --min-bandwidth=fast \
		--size={7,2G,unlimited} --size --all-pairs=yes --pairs n2; do
		run -3 slurm-ib ping "$option"
		[[ $output == "slurm-ib: "*"${option%%=*}"* && ${#lines[@]} == 1 ]]
	done
}

# A tree like one made by make install DESTDIR, with a helper that shows how it was run.
stage() {
	local bindir libexec
	# shellcheck disable=SC2016
	read -r bindir libexec < <(MAKEFLAGS='' make -s -C "$BUILD" -o Makefile --no-print-directory directories \
		--eval 'directories: ; @echo $(bindir) $(pkglibexecdir)')
	staged=$BATS_TEST_TMPDIR/stage$bindir/slurm-ib
	helper=$BATS_TEST_TMPDIR/stage$libexec/slurm-ib-ucx
	installed=$libexec/slurm-ib-ucx
	install -D "$BUILD/cli/slurm-ib" "$staged"
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "$* to $UCX_LOG_FILE"\nexit 2\n' | install -D /dev/stdin "$helper"
}

@test "ping runs the helper of its own tree, with its options" {
	stage
	run -2 env -u UCX_LOG_FILE PMIX_NAMESPACE=step "$staged" --json ping --size 4K
	[[ $output == 'ping --size 4K --json to stderr' ]]
	run -3 env PMIX_NAMESPACE=step "$staged" ping --sysroot "$BATS_TEST_TMPDIR"
	[[ $output == *'leave out --sysroot' ]]
}

@test "ping --each-port tells the helper why the node could not be read" {
	stage
	printf '#!%s -f\nBEGIN { print ENVIRON["SLURM_IB_PING_NO_POOL"]; exit }\n' "$(command -v awk)" >"$helper"
	# With one descriptor to spare, the probe gets no socket.
	run -0 env PMIX_NAMESPACE=step prlimit --nofile=4 "$staged" --config "$CONF" ping --each-port 3>&-
	says 'the node cannot be read (cannot start ' 'Too many open files'
}

@test "ping says what to install when the helper was left out" {
	stage
	[[ ! -e $installed ]] || skip 'this host has the helper installed'
	rm "$helper"
	run -3 "$staged" ping
	[[ $output == *'has no helper'*libucx-dev* ]]
}

@test "only the helper links UCX and PMIx" {
	run -0 readelf -d "$BUILD/cli/slurm-ib"
	[[ $output == *libc.so* && $output != *libuc[mpst]* && $output != *libpmix* ]]
}
