#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The prolog at boot, under a bad ib.conf, beside the controller and the jobs, and after a health check.

load common

setup() {
	common_setup
	machine four-cards
	after 0
}

lose_a_port() {
	port mlx5_3 state '1: DOWN'
}

@test "slurmd's first health check waits for a link that is training, and --health does not" {
	health_check
	conf GraceTime=0.1
	lose_a_port
	reboot 30
	run health_check --health
	says 'given five minutes'
	reboot 30
	(until [ -e "$STATE/drains" ]; do sleep .1; done && port mlx5_3 state '4: ACTIVE') 3>&- &
	health_check
	run grep -c ^finding "$STATE/history"
	prints 0
	in_service
}

@test "just after a boot, a job is still stopped, and a port that was up still drains" {
	health_check
	lose_a_port
	reboot 30
	run prolog
	exits 1
	resume && port mlx5_3 state '4: ACTIVE' && reboot 30 && health_check
	lose_a_port
	health_check
	reason_is 'slurm-ib: port-down'
}

@test "a healthy node asks about itself once a boot, then every one to two hours, by sinfo" {
	local minute
	for minute in 0 1 2 30 59; do after $((minute * 60)) && health_check; done
	[ "$(calls '^sinfo.* --nodes n1 ')" = 1 ]
	[ "$(calls Comment=)" = 1 ]
	rm "$FAKE_SLURM/comment"
	after 6900 && health_check
	[ "$(calls ^sinfo)" = 2 ]
	[ "$(calls ^show)" = 0 ]
	grep -F 'slurm-ib: ok [v1 shape=4x200' "$FAKE_SLURM/comment"
}

@test "a node in no partition, which sinfo does not know, is drained all the same" {
	touch "$FAKE_SLURM/no-partition"
	health_check
	lose_a_port
	health_check
	reason_is 'slurm-ib: port-down'
	[ "$(calls Comment=)" = 2 ]
}

@test "the comment is not set over a site's own, under Publish=no, or by a job" {
	prolog
	conf Publish=no
	health_check
	conf
	echo 'rack 7' >"$FAKE_SLURM/comment"
	health_check
	health_check
	[ "$(calls Comment=)" = 0 ]
	[ "$(calls ^sinfo)" = 2 ]
}

@test "a controller that has started since the drain was last seen has not resumed the node" {
	health_check
	lose_a_port
	health_check
	resume
	date -d tomorrow +%FT%T >"$FAKE_SLURM/started"
	health_check
	reason_is 'slurm-ib: port-down'
	[ "$(grep -c '^drain ' "$STATE/drains")" = 1 ]
}

@test "a drain that is gone waives nothing until the controller has said when it started" {
	health_check
	lose_a_port
	health_check
	resume
	date -d tomorrow +%FT%T >"$FAKE_SLURM/started"
	touch "$FAKE_SLURM/no-config"
	run health_check
	says 'could not ask when the controller was started'
	rm "$FAKE_SLURM/no-config"
	health_check
	reason_is 'slurm-ib: port-down'
}

@test "a resume does not waive a port that has worked since, and then fails again" {
	prolog
	lose_a_port
	run prolog
	port mlx5_3 state '4: ACTIVE' && resume
	after 1000 && prolog
	lose_a_port
	after 700000
	run prolog
	exits 1
	reason_is 'slurm-ib: port-down'
}

@test "a reason of release 0.1.0 is lifted when its port has recovered" {
	conf UndrainAfter=0
	lose_a_port
	echo IDLE+DRAIN >"$FAKE_SLURM/state"
	echo 'slurm-ib: port-down mlx5_3:1: DOWN (Polling), but was ACTIVE in this boot' >"$FAKE_SLURM/reason"
	run health_check
	says 'mlx5_3:1 has not recovered'
	port mlx5_3 state '4: ACTIVE'
	health_check
	in_service
}

@test "the metrics say what a node that we hold is waiting for" {
	conf "MetricsFile=$PWD/ib.prom"
	health_check
	grep -x 'slurm_ib_drained 0' ib.prom
	lose_a_port && health_check
	grep -x 'slurm_ib_drain_waiting{for="repair"} 1' ib.prom
	port mlx5_3 state '4: ACTIVE' && after 60 && health_check
	grep -x 'slurm_ib_drain_waiting{for="time"} 1' ib.prom
	grep -x 'slurm_ib_undrain_timestamp_seconds 1800000360' ib.prom
	echo "$(<"$FAKE_SLURM/reason") ticket 42" >"$FAKE_SLURM/reason"
	after 600 && health_check
	grep -x 'slurm_ib_drain_waiting{for="administrator"} 1' ib.prom
}

@test "MaxDrained=0 keeps an unhealthy node in service, lets its jobs run, and says so" {
	conf MaxDrained=0
	health_check
	lose_a_port
	run prolog
	exits 0
	says 'stays in service'
	health_check
	in_service
	grep 'critical port-down mlx5_3:1 .*capped=1' "$FAKE_SLURM/comment"
}

@test "on a node that MaxDrained keeps in service, a job does not wait for the link again" {
	conf MaxDrained=0
	health_check
	lose_a_port
	port mlx5_3 phys_state '2: Polling'
	health_check
	conf MaxDrained=0 GraceTime=3
	SLURM_JOB_ID=7 "$PYTHON" "$BATS_TEST_DIRNAME/count-opens" "$NODE" "$BUILD/prolog/slurm-ib-prolog" \
		--sysroot "$NODE" --config "$CONF" --node n1 >opens
	[ "$(grep -c mlx5_3/ports/1/state opens)" = 1 ]
}

@test "with no StateDir a node says so in its comment, and leaves its shape there" {
	conf BaselineDir=none
	health_check
	chmod g+w "$STATE"
	lose_a_port
	health_check
	grep 'warning probe-failed StateDir .v1 shape=4x200 .*has=3x200' "$FAKE_SLURM/comment"
	chmod g-w "$STATE"
	reboot
	health_check
	reason_is 'slurm-ib: too-few-ports'
}

@test "a bad ib.conf leaves the last valid one in force, and reaches the metrics and the comment" {
	conf "MetricsFile=$PWD/ib.prom MinRate=100"
	health_check
	conf MinRat=400
	port mlx5_1 rate '50 Gb/sec (1X HDR)'
	run health_check
	says 'last valid file is used' 'ib.conf:2'
	reason_is 'slurm-ib: rate-low mlx5_1:1: 50 Gb/s, expected 100 (MinRate)'
	grep 'id="config-invalid"' ib.prom
	grep 'config-invalid ib.conf' "$FAKE_SLURM/comment"
}

@test "with no valid ib.conf in this boot it checks nothing, says so there too, and keeps the shape" {
	health_check
	reboot
	conf MinRat=400 "MetricsFile=$PWD/ib.prom"
	lose_a_port
	run health_check
	exits 0
	says 'the node is not checked'
	in_service
	grep 'id="config-invalid"' ib.prom
	grep -F 'warning config-invalid ib.conf [v1 shape=4x200' "$FAKE_SLURM/comment"
}

@test "a stuck standard error prevents no drain, and stops the job" {
	prolog
	lose_a_port
	mkfifo full
	exec {pipe}<>full
	dd if=/dev/zero of=full oflag=nonblock status=none 2>/dev/null || true
	status=0
	prolog 2>&"$pipe" || status=$?
	[ "$status" = 1 ]
	reason_is 'slurm-ib: port-down'
}

@test "a stopped job gets the reason once, and running jobs are told of the drain" {
	printf '%s\n' '7 2 n[1-2]' '8 1 n1' >"$FAKE_SLURM/jobs"
	prolog
	lose_a_port
	run prolog
	run prolog
	grep 'unhealthy node n1: port-down mlx5_3:1: DOWN' "$FAKE_SLURM/admin-comment"
	[ "$(calls '^notify 7 slurm-ib: the job was stopped')" = 1 ]
	[ "$(calls '^notify 8 slurm-ib: node n1 of this job was drained')" = 1 ]
	[ "$(calls ^notify)" = 2 ]
}

@test "after a recent health check a job leaves the counters to the next, but no link" {
	health_check
	port mlx5_0 counters/link_downed 3
	after 60
	prolog
	after 400
	run prolog
	exits 1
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

# hold_in_the_log: a full check then waits, with the ports read, until release_the_log.
hold_in_the_log() {
	mkdir -p "$NODE/dev"
	mkfifo "$NODE/dev/kmsg"
	exec {log}<>"$NODE/dev/kmsg"
}

release_the_log() {
	rm "$NODE/dev/kmsg"
	exec {log}>&-
}

# reader_of PID: the child of that run, once it has the log open.
reader_of() {
	local child
	until child=$(pgrep -P "$1") && readlink "/proc/$child"/fd/* | grep -q kmsg; do sleep .05; done
	echo "$child"
}

# start_check [VARIABLE=VALUE...]: in the background, as $!.
start_check() {
	env "$@" "$BUILD/prolog/slurm-ib-prolog" --sysroot "$NODE" --config "$CONF" --node n1 {log}>&- 3>&- &
}

@test "a job does not share the verdict of a check that read the ports before it came" {
	conf Timeout=100
	health_check
	hold_in_the_log
	start_check
	reader_of $!
	lose_a_port
	start_check SLURM_JOB_ID=7
	until readlink /proc/$!/fd/* | grep -q probe.lock; do sleep .05; done
	release_the_log
	status=0
	wait $! || status=$?
	[ "$status" = 1 ]
	reason_is 'slurm-ib: port-down'
}

@test "a job does not lean on a health check whose findings a failed probe has replaced" {
	conf Timeout=100
	machine dgx-h100
	lose_a_port
	touch "$FAKE_SLURM/refuses"
	run health_check
	hold_in_the_log
	start_check SLURM_SCRIPT_CONTEXT=epilog_slurmd
	kill -KILL "$(reader_of $!)"
	wait $!
	release_the_log
	grep '^finding.*probe-failed' "$STATE/history"
	run prolog
	exits 1
}

@test "a prolog that waits for another check in vain says so" {
	conf Timeout=1
	prolog
	exec {lock}<"$STATE/probe.lock"
	flock "$lock"
	run prolog
	exits 0
	says 'probe-failed node: the node was not checked: another check was under way'
}

@test "a blank before a percent sign is named" {
	conf 'MaxDrained=25 %'
	run ib check
	[[ $output == *'no blank before it'* ]]
}

@test "a slip that can name nothing is an error in Devices and IPoIBInterface, and else a warning" {
	local line
	for line in 'IPoIBInterface=ib0;' 'IPoIBInterface=(ib0)' IPoIBInterface=ib0. 'Devices=[mlx5_0,mlx5_1]' \
		'Devices=[mlx5_0]:1' Devices=mlx5_0:mlx5_1 Devices=mlx5_0:0 Devices=mlx5_0,mlx5_1: 'Devices=mlx5_0]' \
		MaxDrained=-1 MaxDrained=101% MaxDrained=2.5% 'BaselineDir=/x;' BaselineDir=x Publish=off; do
		conf "$line"
		run ib check
		exits 3
		says ib.conf:2
	done
	for line in 'EthernetInterface=eth0;' 'ExcludeDevices=[mlx5_0,mlx5_1]' 'Firmware=[20.39.1002]' \
		'Devices=mlx5_[10,11]' 'MetricsFile=/tmp/ib.prom;'; do
		conf "$line"
		run ib check
		exits 1
		says 'warning: config-line' ib.conf:2
	done
	for line in 'Devices=mlx5_[0,1]' 'Devices=10:00.0,0000:11:00.*' 'Devices=*:1' 'Devices=[m]lx5_0:[12]' \
		'MaxDrained = 10%' MaxDrained=UNLIMITED BaselineDir=None EthernetInterface=bond0.100; do
		conf "$line"
		run ib check
		exits 0
	done
}

# Quadratic work on these would take most of an hour.
@test "a megabyte of continued lines, brackets or bad lines is read" {
	local text
	for text in '"MinPorts=1" + "\\\n" * 500000 + "0"' '"Devices=mlx5_0," + "\\\n " * 300000 + "mlx5_1"' \
		'"x=1\n" * 250000' '("Devices=" + "[" * 127 + "]\n") * 7000'; do
		conf
		"$PYTHON" -c "print($text)" >>"$CONF"
		run ib check
		[[ $output == *'n1 is'* || $output == *ib.conf:2* ]]
		run prolog 1
		never_says 'gave up'
	done
}

@test "doctor warns of an ib.conf that a group may write, and still reads it" {
	chmod g+w "$CONF"
	run ib doctor
	says 'warning' 'config-writable ib.conf: group'
	chmod g-w "$CONF"
	run ib doctor
	never_says config-writable
}
