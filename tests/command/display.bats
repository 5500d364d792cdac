#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What the commands show of a node: its hold, its history, its name, and all that on a terminal.
load common

setup() {
	common_setup
	export TZ=UTC
	machine four-cards
	check_at 0
}

# check_at SECONDS: a health check, so long after 2027-01-15T08:00:00.
check_at() {
	put clock $((1800000000 + $1))
	health_check 2>/dev/null || true
}

@test "check says whether we hold the node, and what it waits for" {
	run ib check
	never_says drained
	[[ $(ib check --json | json 'd["drained"], d["waits"]') == '(False, None)' ]]
	port mlx5_1 state '1: DOWN'
	check_at 60
	run ib check
	says 'drained by slurm-ib since 2027-01-15T08:01:00; it waits for repair'
	port mlx5_1 state '4: ACTIVE'
	check_at 120
	run ib check
	exits 0
	says 'returns by itself, at the first check after 2027-01-15T08:07:00'
	[[ $(ib check --json | json 'd["drained"], d["waits"], d["returns_at"]') == "(True, 'time', 1800000420)" ]]
	conf UndrainAfter=never
	check_at 180
	run ib check
	says 'waits for an administrator'
}

@test "check --history shows the baseline, waivers, flaps and drains, and records nothing" {
	run ib check --history
	says 'mlx5_3:1  200 Gb/s' 'since 2027-01-15T08:00:00' 'compute' 'Waived: none' 'Flaps: none'
	port mlx5_1 state '1: DOWN'
	check_at 60
	check_at 120
	rm "$FAKE_SLURM"/{state,reason}
	check_at 180
	port mlx5_2 counters/link_downed 1
	check_at 240
	cp "$STATE/state" before
	run ib check --history
	says 'port-down mlx5_1:1  since 2027-01-15T08:03:00, by a resume' \
		'mlx5_2:1  1 between 2027-01-15T08:03:00 and 2027-01-15T08:04:00'
	cmp before "$STATE/state"
	ib check --history --json >out || true
	run json 'len((h := d["history"])["baseline"]["ports"]), h["waivers"][0]["since"], h["flaps"][0]["count"]' <out
	prints '(4, 1800000180, 1)'
}

@test "check --history lists a drain" {
	port mlx5_1 state '1: DOWN'
	check_at 60
	run ib check --history
	says 'port-down mlx5_1:1  at 2027-01-15T08:01:00'
	[[ $(ib check --history --json | json 'd["history"]["drains"][0]["at"]') == 1800000060 ]]
}

@test "each document about a node names it" {
	local command
	for command in ports check config doctor; do
		[[ $(ib $command --json | json 'd["node"]') == n1 ]]
	done
}

@test "ports --json has the GUID, LID, PCIe link and counters; with no cable known, the table has none" {
	port mlx5_0 lid 0x2a
	port mlx5_0 counters/symbol_error 123456789
	ib ports --json >out
	run json '(p := d["ports"][0])["lid"], len(p["guid"]), p["pcie_width"], p["counters"]["symbol_error"], p["cable"]' <out
	prints '(42, 18, 16, 123456789, None)'
	run ib ports
	never_says CABLE
}

@test "ports, check and doctor fit a terminal, and lose no word to it" {
	local command width word
	machine dgx-a100
	port mlx5_1 state '1: DOWN'
	check_at 60
	for command in ports 'ports --tree' 'check --history' doctor; do
		# shellcheck disable=SC2086
		ib $command 2>&1 | grep -oP '[\w.:-]{2,17}' | sort -u >words || true
		for width in 80 60; do
			# shellcheck disable=SC2086
			run "$TOP/tests/command/on-terminal" $width "$BUILD/cli/slurm-ib" --sysroot "$NODE" \
				--config "$CONF" --node n1 $command
			(($(wc -L <<<"$output") <= width)) || mismatch "wider than $width"
			output=$(tr -d ' \n' <<<"$output")
			while read -r word; do says "$word"; done <words
		done
	done
}
