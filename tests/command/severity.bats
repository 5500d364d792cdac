#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What makes a finding critical: its port's role, Ignore and Critical. mlx5_4 and mlx5_10 are for storage.

load common

setup() {
	common_setup
	machine dgx-a100
	after 0
	health_check
}

# under SETTINGS STATUS [TEXT...]
under() {
	conf "$1"
	run ib check
	exits "$2"
	says "${@:3}"
}

@test "whatever befalls a storage port is a warning" {
	local device=sys/class/infiniband/mlx5_4 change file text id
	for change in 'ports/1/state|1: DOWN|port-down' 'ports/1/state|2: INIT|port-init' \
		'ports/1/rate|100 Gb/sec (4X EDR)|rate-low' 'device/current_link_width|4|pcie-narrow' \
		'ports/1/counters/link_downed|9|link-flapping' \
		'ports/1/counters/local_link_integrity_errors|9|link-errors'; do
		IFS='|' read -r file text id <<<"$change"
		cp "$NODE/$device/$file" kept
		put "$device/$file" "$text"
		under '' 1 "warning: $id mlx5_4:1" 'not a compute port'
		under "Critical=$id" 2 "critical: $id mlx5_4:1"
		cp kept "$NODE/$device/$file"
	done
}

@test "an entry with a device holds for that device, and beats one without" {
	port mlx5_4 state '1: DOWN'
	under Critical=port-down@mlx5_10 1
	under Critical=port-down@mlx5_1 1
	under Critical=port-down@mlx5_4:1 2
	under Critical=port-down@0000:61:00.0 2
	under 'Critical=port-down@mlx5_4 Ignore=port-down' 2
	under 'Critical=port-down Ignore=port-down@mlx5_4' 1
	under 'Critical=port-down Ignore=port-down' 1
	port mlx5_0 state '1: DOWN'
	under Ignore=port-down@ib0 1
	under Ignore=port-down@ib1 2
}

@test "so it does for a card that is gone" {
	rm "$NODE"/sys/class/infiniband/mlx5_{0,4}
	under Ignore=port-missing@ib0 1 'warning: port-missing mlx5_4:1'
	under 'Ignore=port-missing@mlx5_0 Critical=port-missing@mlx5_4' 2 'critical: port-missing mlx5_4:1'
}

@test "a resume does not accept what Critical names" {
	conf Critical=port-down@mlx5_4
	port mlx5_4 state '1: DOWN'
	after 60 && health_check
	resume
	after 120 && health_check
	reason_is 'slurm-ib: port-down mlx5_4:1'
}

@test "a bad entry is refused with its cause, and one in the wrong case is pointed out" {
	under Critical=port-dwn 3 port-down
	under Critical=port-down@ 3 'give one device'
	under Critical=port-down@mlx5_4,mlx5_5 3 'give one device'
	under Critical=port-down@mlx5_4,mlx5_10 3 mlx5_10
	under Ignore=too-few-ports@mlx5_4 3 'is not about a device'
	under Critical=port-down@MLX5_4 1 'config-line Critical' 'this node has mlx5_4'
}

@test "check --forget prints what it gives up" {
	port mlx5_0 rate '50 Gb/sec (1X HDR)'
	run ib check --forget
	says 'no longer expected: rate-low mlx5_0:1: 50 Gb/s, but ran at 200 before'
	port mlx5_1 state '1: DOWN'
	[[ $(ib check --forget --json | json '[f["id"] for f in d["given_up"]["findings"]]') == "['port-down']" ]]
}
