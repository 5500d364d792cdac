#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A job's prolog makes the whole check, also just after a health check or beside one.
load common

setup() {
	common_setup
	machine four-cards
	after 0
}

@test "a job is stopped for a link that has flapped since a recent health check" {
	health_check
	port mlx5_0 counters/link_downed 5
	after 60
	run prolog
	exits 1
	reason_is 'slurm-ib: link-flapping mlx5_0:1'
}

@test "so it is for a link that has changed since" {
	local change
	for change in 'state 1:DOWN' 'state 2:INIT' 'rate 100' 'link_layer Ethernet'; do
		rm -rf "$STATE" "${FAKE_SLURM:?}"/*
		machine four-cards
		health_check
		# shellcheck disable=SC2086
		port mlx5_2 $change
		run prolog
		exits 1
	done
}

@test "after a recent health check a card or a port that has gone, or does not open, stops a job" {
	local gone
	for gone in sys/class/infiniband/mlx5_2{,/ports/1} sys/class/infiniband_verbs/uverbs2; do
		rm -rf "$STATE" "${FAKE_SLURM:?}"/*
		machine four-cards
		health_check
		rm -r "${NODE:?}/$gone"
		run prolog
		exits 1
		says mlx5_2:1
	done
}

@test "after a recent health check an interface that is in use and loses its carrier stops a job" {
	machine oneslurm-worker
	health_check
	prolog
	put sys/class/net/ib0/carrier 0
	run prolog
	exits 1
	[[ $output == *'ipoib-down ib0'* ]]
}

@test "after a health check a port counts even if only its virtual function has an address" {
	cat >machine.toml <<-END
		numa = [{ id = 0, socket = 0, cpus = "0-1" }]
		[hcas]
		mlx5_0 = { pci = "0000:10:00.0", numa = 0, rate = 200, net = "ib0" }
		mlx5_1 = { pci = "0000:10:00.1", numa = 0, rate = 200, net = "ib1", physfn = "mlx5_0" }
	END
	rm -r "$NODE"
	"$PYTHON" "$BATS_TEST_DIRNAME/../cases/mknode.py" machine.toml "$NODE"
	put addresses 'ib1 10.20.0.5/24'
	health_check
	port mlx5_0 rate 100
	run prolog
	exits 1
	[[ $output == *'rate-low mlx5_0:1'* ]]
}

# The next probe then waits, with the ports read, until release_probe.
hold_probe() {
	held=$NODE/sys/devices/system/node/node0/distance
	rm "$held"
	mkfifo "$held"
	exec {holder}<>"$held"
}

release_probe() {
	exec {holder}>&-
}

# await_probe_of PID: later probes are not held.
await_probe_of() {
	local child
	until child=$(pgrep -P "$1") && readlink "/proc/$child"/fd/* | grep -q distance; do sleep .05; done
	rm "$held"
}

# start_check [VARIABLE=VALUE...]: in the background, as $!.
start_check() {
	env "$@" "$BUILD/prolog/slurm-ib-prolog" --sysroot "$NODE" --config "$CONF" --node n1 {holder}>&- 3>&- &
}

@test "a job does not share the verdict of a check that read the ports before it came" {
	conf Timeout=100
	health_check
	hold_probe
	start_check SLURM_JOB_ID=6
	await_probe_of $!
	lose_a_port
	start_check SLURM_JOB_ID=7
	until readlink /proc/$!/fd/* | grep -q probe.lock; do sleep .05; done
	release_probe
	status=0
	wait $! || status=$?
	[ "$status" = 1 ]
	reason_is 'slurm-ib: port-down'
}

@test "a job does not wait for a health check's probe, whose older counters then count no flap twice" {
	conf Timeout=100
	health_check
	hold_probe
	start_check
	await_probe_of $!
	port mlx5_0 counters/link_downed 2
	prolog
	release_probe
	wait $!
	prolog
	in_service
	[ "$(ib check --history --json | json 'sum(flap["count"] for flap in d["history"]["flaps"])')" = 2 ]
}

@test "a prolog that waits for another check in vain says so, and judges the node itself" {
	conf Timeout=3
	prolog
	exec {lock}<"$STATE/probe.lock"
	flock "$lock"
	run prolog
	exits 0
	says 'another process holds'
	lose_a_port
	run prolog
	exits 1
	reason_is 'slurm-ib: port-down mlx5_3:1'
}

@test "a health check whose probe fails beside a job's prolog does not replace that one's verdict" {
	conf Timeout=100
	health_check
	hold_probe
	start_check
	await_probe_of $!
	lose_a_port
	run prolog
	kill -KILL "$(pgrep -P $!)"
	wait $! || true
	release_probe
	grep '^finding severity=critical id=port-down' "$STATE/state"
}
