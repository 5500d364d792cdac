#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The layers of lib/: what each may include and call.
load common

declare -gA BELOW=([base]='' [model]=base [read]='base model' [plan]='base model'
	[health]='base model' [gate]='base model read plan health')

# symbols OPTION LAYER
symbols() {
	nm "$1" --extern-only "$BUILD/lib/lib$2.a" | awk 'NF > 1 { print $NF }' | sort -u
}

@test "a layer includes only its own headers and those of the layers below it" {
	local layer used
	for layer in "${!BELOW[@]}"; do
		while read -r used; do
			echo "$layer includes $used"
			[[ " $layer ${BELOW[$layer]} " == *" ${used#lib/} "* ]]
		done < <(grep -rhoP '#include "\K(lib/)?\w+' "$TOP/lib/$layer" | sort -u)
	done
}

@test "model, plan and health open, lock, fork and time nothing" {
	local layer
	symbols --defined-only base | grep -E '^(child|file|store|sysroot)_' >impure
	printf '%s\n' {,f}open{,64} openat{,64} opendir stat access flock fcntl fork time clock_gettime \
		nanosleep getenv gethostname socket syslog >>impure
	symbols --undefined-only read | grep -qxFf impure
	for layer in model plan health; do
		run grep -xFf impure <(symbols --undefined-only "$layer")
		prints ''
	done
}

@test "the prolog links no planning, and the plugin no judging" {
	run nm "$BUILD/prolog/slurm-ib-prolog"
	says drain_step
	never_says plan_task
	never_says read_gres
	run nm "$BUILD/spank/spank_ib.so"
	says plan_task
	never_says judge_node
}

@test "the plugin's way to read the node links nothing that asks the fabric" {
	run nm --undefined-only "$BUILD/lib/read/probe.o"
	says read_node
	never_says fabric_ask
}
