#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

# offers WORD...: what Tab gives on the last word. Like bash, the caller splits at "=".
offers() {
	# shellcheck source=share/completion.bash
	source "$BUILD/share/slurm-ib"
	COMP_WORDS=(slurm-ib "$@") COMP_CWORD=$#
	_slurm_ib
	echo "${COMPREPLY[*]}"
}

@test "it offers the commands that --help lists" {
	run offers ''
	prints "$("$BUILD/cli/slurm-ib" --help | grep -oP '^  \K[a-z]+(?=  )' | xargs)"
	run offers --json p
	prints 'ports plan ping'
}

@test "it offers each option that a command's --help describes" {
	local command option count=0
	for command in $(offers ''); do
		run offers "$command" --
		"$BUILD/cli/slurm-ib" "$command" --help >help
		while read -r option; do
			says "$option"
			count=$((count + 1))
		done < <(grep '^  --' help | grep -oP '(?<=  )--[a-z-]+')
	done
	((count >= 20))
	run offers check --
	never_says --tree
}

@test "it offers an option's values, after a space or =" {
	run offers plan --ib-devices = a
	prints 'auto all'
	run offers plan --ib-stacks =
	prints 'ucx openmpi nccl libfabric nvshmem ipoib'
	run offers ping --timeout ''
	prints ''
	mkdir 'my node'
	touch my.conf
	run offers --sysroot my
	prints 'my node'
	run offers check --config = my.
	prints my.conf
	run offers snapshot my
	prints 'my node'
}

@test "a directory that is named like a command is not taken for one" {
	run offers --sysroot ports ch
	prints check
	run offers --sysroot = ports check --f
	prints --forget
}
