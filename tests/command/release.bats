#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Whatever release 0.1.0 offered or wrote still works. release-766ad79/README says what is there.

bats_require_minimum_version 1.5.0
load common

OLD=$BATS_TEST_DIRNAME/release-766ad79

setup() {
	common_setup
	tar -xzf "$OLD/snapshot.tar.gz"
	# shellcheck disable=SC2034 # common.bash reads it
	NODE=$PWD/snapshot
	conf "$(<snapshot/ib.conf)" "MetricsFile=$PWD/ib.prom"
}

# names KIND
names() {
	sed -n "s/^$1 //p" "$OLD/names" | grep .
}

@test "its snapshot and pinned ib.conf give the same ports, statuses and JSON fields" {
	local name expected arguments
	while read -r name expected arguments; do
		# shellcheck disable=SC2086
		run --separate-stderr ib --json $arguments
		exits "$expected"
		"$PYTHON" "$OLD/within" "$OLD/$name.json" <<<"$output"
	done <"$OLD/commands"
}

@test "its pinned ib.conf still fails the node when it loses a port" {
	port mlx5_1 state '1: DOWN'
	run ib check
	exits 2
	run prolog
	exits 1
	reason_is 'slurm-ib: port-down mlx5_1:1: '
}

@test "every key, and every finding that Ignore took, is still taken" {
	local name
	for name in $(names key); do
		conf "$name="
		run ib check
		says "$name: it has no value"
	done
	conf "Ignore=$(names ignore | paste -sd,)"
	ib check
}

@test "every option is still taken" {
	local command option
	while read -r command option; do
		if [[ $command == prolog ]]; then run health_check --help; else run ib "$command" --help; fi
		says "$option"
	done < <(names option)
}

@test "its metrics keep their labels and values" {
	port mlx5_1 state '1: DOWN'
	run health_check
	run grep -Fvxf ib.prom <(grep -v '^#\|_seconds ' "$OLD/metrics")
	prints ''
}

@test "bad usage and a bad ib.conf still exit 3" {
	run -3 ib check --nonsense
	conf Nonsense=1
	run -3 ib check
}

@test "every finding, metric and variable is still there" {
	local name
	for name in $(names finding); do grep -qF "\"$name\"" "$TOP/lib/model/finding_table.h"; done
	health_check
	for name in $(names metric); do grep -q "^# TYPE $name gauge" ib.prom; done
	for name in $(names variable); do grep -qaF "$name" "$BUILD/spank/spank_ib.so"; done
}
