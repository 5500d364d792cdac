#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib-prolog's roles and exit statuses. tests/lab has it against a real controller.

load common

setup() {
	common_setup
	machine oneslurm-worker
	put clock 1800000000
}

unplug() {
	port mlx5_0 state '1: DOWN'
	port mlx5_0 phys_state '2: Polling'
}

plug() {
	port mlx5_0 state '4: ACTIVE'
}

@test "a healthy prolog says nothing and runs nothing" {
	run prolog
	exits 0
	prints ''
	[ ! -e "$FAKE_SLURM/calls" ]
}

@test "an unhealthy prolog drains with the remedy, and stops the jobs that FailJobs covers" {
	unplug
	run prolog 2
	exits 1
	reason_is 'slurm-ib: port-down mlx5_0:1: DOWN (Polling), expected ACTIVE; check the cable'
	run prolog 1
	exits 0
	run prolog ''
	exits 1
	conf FailJobs=all
	run prolog 1
	exits 1
	conf FailJobs=none
	run prolog 2
	exits 0
	[ "$(calls "^update NodeName")" = 1 ]
}

@test "an epilog drains and exits 0, and neither it nor a prolog undrains" {
	conf UndrainAfter=0
	unplug
	SLURM_SCRIPT_CONTEXT=epilog_slurmd SLURM_JOB_ID=7 run health_check
	exits 0
	plug
	SLURM_SCRIPT_CONTEXT=epilog_slurmd SLURM_JOB_ID=7 health_check
	prolog
	reason_is 'slurm-ib: port-down'
	prolog 2 --health
	in_service
}

@test "Action=report logs once, and never drains or stops a job" {
	conf Action=report
	unplug
	run prolog
	exits 0
	says 'Action=report'
	run health_check
	exits 0
	never_says 'Action=report'
	[ "$(calls State=)" = 0 ]
}

@test "a relapse starts the wait for UndrainAfter anew, and each decision is logged once" {
	unplug && health_check
	plug && after 10
	run health_check
	says 'cleared: port-down' 'returns if it stays so for 300 s'
	run health_check
	prints ''
	unplug && after 200 && prolog 1
	plug && after 310 && health_check
	reason_is slurm-ib:
	after 610
	run health_check
	says 'undrained the node'
	in_service
}

@test "when an administrator resumes the node, its history starts anew" {
	prolog
	port mlx5_0 counters/link_downed 3
	run prolog
	reason_is 'slurm-ib: link-flapping'
	resume
	run prolog
	exits 0
	in_service
	port mlx5_0 counters/link_downed 6
	run prolog
	reason_is 'slurm-ib: link-flapping'
}

@test "a resume does not excuse a fault that is still there, or one that comes later" {
	unplug && prolog 1
	resume
	prolog 1
	reason_is 'slurm-ib: port-down'
	plug && resume && after 5 && prolog
	port mlx5_0 rate '100 Gb/sec (4X EDR)'
	prolog 1
	reason_is 'slurm-ib: rate-low'
}

@test "a resume that cannot be recorded at once is applied by the next run" {
	conf Timeout=3
	prolog
	port mlx5_0 counters/link_downed 3
	prolog 1
	resume
	# This scontrol takes the probe's lock and keeps it, as another prolog might just then.
	printf '%s\n' '#!/bin/bash' "exec 9<'$STATE/probe.lock'; flock 9; sleep 600 >&- 2>&- &" \
		"echo \$! >'$PWD/holder'; exec '$TOP/tests/command/fake-scontrol' \"\$@\"" >slow
	chmod +x slow
	conf Timeout=3 "Scontrol=$PWD/slow"
	run prolog
	kill "$(cat holder)"
	exits 0
	conf
	prolog
	in_service
}

@test "a drain that fails stops the job, and Slurm's own reason for that is then ours" {
	conf UndrainAfter=0
	unplug
	touch "$FAKE_SLURM/refuses"
	run prolog 1
	exits 1
	says 'could not drain' 'Access denied'
	rm "$FAKE_SLURM/refuses"
	echo IDLE+DRAIN >"$FAKE_SLURM/state"
	echo 'Prolog error' >"$FAKE_SLURM/reason"
	health_check
	reason_is 'slurm-ib: port-down'
}

@test "another prolog's error is not ours" {
	conf UndrainAfter=0
	echo IDLE+DRAIN >"$FAKE_SLURM/state"
	echo 'Prolog error' >"$FAKE_SLURM/reason"
	unplug && prolog 1
	plug && health_check
	reason_is 'Prolog error'
}

@test "an scontrol that hangs is ended" {
	conf Timeout=2
	unplug
	touch "$FAKE_SLURM/hangs"
	run prolog 1
	exits 1
	says 'no answer within Timeout'
}

@test "a link that comes up within GraceTime is waited for" {
	conf GraceTime=60 Timeout=90
	local file=$NODE/sys/class/infiniband/mlx5_0/ports/1/state
	# The first read gets INIT from a pipe, and later ones ACTIVE from a file.
	echo '4: ACTIVE' >active
	rm "$file" && mkfifo "$file"
	# shellcheck disable=SC2094 # the pipe stays open while it is replaced
	({ echo '2: INIT' && mv active "$file"; } >"$file") 3>&- &
	run prolog
	exits 0
	[ -f "$file" ]
	[ ! -e "$FAKE_SLURM/calls" ]
}

@test "a health check saves the fabric of a link that it has waited for" {
	conf GraceTime=60 Timeout=90
	unplug
	(until grep -qs '^cable port=mlx5_0:1' "$STATE/state"; do sleep .05; done && sleep .5 && plug) 3>&- &
	health_check
	grep '^cable port=mlx5_0:1 .*was_active=1' "$STATE/state"
}

@test "hardware that hangs is a warning once, and drains twice in a row" {
	conf Timeout=2
	local rate=$NODE/sys/class/infiniband/mlx5_0/ports/1/rate
	rm "$rate" && mkfifo "$rate"
	run prolog
	exits 0
	says 'warning: probe-timeout'
	in_service
	run prolog
	exits 1
	reason_is 'slurm-ib: probe-timeout node'
}

@test "checks that meet the same stall count it once" {
	conf Timeout=6
	local rate=$NODE/sys/class/infiniband/mlx5_0/ports/1/rate
	rm "$rate" && mkfifo "$rate"
	health_check 3>&- &
	health_check
	wait $!
	grep -q ' timeouts=1 ' "$STATE/state"
	in_service
}

@test "a prolog that leaves the drain to another run still knows Slurm's drain for its own" {
	conf UndrainAfter=0
	health_check
	unplug
	sed -i "s/^standing/& claimed_until=$(awk '{ print $1 + 600 }' /proc/uptime)/" "$STATE/state"
	run prolog
	exits 1
	in_service
	echo IDLE+DRAIN >"$FAKE_SLURM/state"
	echo 'Prolog error' >"$FAKE_SLURM/reason"
	plug
	health_check
	health_check
	in_service
}

@test "a bad ib.conf is logged, and neither drains nor undrains" {
	unplug
	conf MinRat=1
	run prolog
	exits 0
	says 'ib.conf:2' 'did you mean MinRate'
	[ ! -e "$FAKE_SLURM/calls" ]
}

@test "a node name that would reach other nodes is never sent" {
	unplug
	run health_check --node 'n[1-9]'
	says 'not the name of one node'
	[ ! -e "$FAKE_SLURM/calls" ]
}

@test "promtool accepts the metrics" {
	needs promtool
	conf "MetricsFile=$PWD/ib.prom MinRate=400"
	prolog 1
	promtool check metrics <ib.prom
	run cat ib.prom
	says 'slurm_ib_health_status 2' 'slurm_ib_last_run_timestamp_seconds 1800000000' \
		'slurm_ib_finding{id="rate-low",severity="critical",subject="mlx5_0:1"} 1' \
		'slurm_ib_port_state{device="mlx5_0",port="1"} 4' \
		'slurm_ib_port_rate_bytes_per_second{device="mlx5_0",port="1"} 25000000000'
}

@test "a MetricsFile that cannot be written stops no job" {
	conf MetricsFile=/absent/ib.prom
	run prolog
	exits 0
	says 'cannot write MetricsFile'
}

@test "a reboot that brings back one of two lost ports does not bring back the node" {
	machine lassen
	conf UndrainAfter=0
	health_check
	port mlx5_0 state '1: DOWN'
	port mlx5_2 state '1: DOWN'
	run health_check
	reason_is 'slurm-ib: port-down mlx5_0:1: '
	grep -F '(also lost: mlx5_2:1)' "$FAKE_SLURM/reason"

	put proc/sys/kernel/random/boot_id second
	plug
	run health_check
	reason_is 'slurm-ib: port-down mlx5_2:1: '
	port mlx5_2 state '4: ACTIVE'
	run health_check
	says undrained
}

@test "when the first of two lost ports returns, the reason moves on to the second" {
	machine lassen
	health_check
	port mlx5_0 state '1: DOWN'
	port mlx5_2 state '1: DOWN'
	run health_check
	plug
	run health_check
	reason_is 'slurm-ib: port-down mlx5_2:1: '
}
