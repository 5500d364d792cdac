#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What the prolog asks the controller, and what it writes there: drains, comments and notices to jobs.

load common

setup() {
	common_setup
	machine four-cards
	after 0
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
	[ "$(grep -c '^drain ' "$STATE/state")" = 1 ]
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
	says 'critical: port-down mlx5_3:1'
	reason_is 'slurm-ib: port-down mlx5_3:1: DOWN (Polling)'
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

@test "the metrics count flaps and errors across a counter's reset, and give no 0 for a blind counter" {
	local port='device="mlx5_0",port="1"'
	conf "MetricsFile=$PWD/ib.prom"
	rm "$NODE/sys/class/infiniband/mlx5_1/ports/1/counters/symbol_error"
	port mlx5_2 counters/symbol_error 65535
	port mlx5_3 state '1: DOWN'
	health_check
	after 60 && port mlx5_0 counters/symbol_error 70 && port mlx5_0 counters/link_downed 1 && health_check
	after 120 && port mlx5_0 counters/symbol_error 0 && health_check
	after 7200 && health_check
	after 7260 && port mlx5_0 counters/symbol_error 5 && prolog
	run cat ib.prom
	says "flaps{$port,window=\"1h\"} 0" "flaps{$port,window=\"30d\"} 1" \
		"errors{counter=\"symbol_error\",$port,window=\"1h\"} 5" \
		"errors{counter=\"symbol_error\",$port,window=\"30d\"} 75" \
		"expected{$port} 1" "compute{$port} 1" \
		'expected{device="mlx5_3",port="1"} 0' 'compute{device="mlx5_3",port="1"} 0'
	run grep 'symbol_error",device="mlx5_[123]' ib.prom
	prints ''
}

@test "the metrics say that somebody else has drained the node, and a job's prolog does not ask" {
	conf "MetricsFile=$PWD/ib.prom"
	echo drain >"$FAKE_SLURM/state"
	echo recabling >"$FAKE_SLURM/reason"
	health_check
	rm "$FAKE_SLURM/calls"
	prolog
	[ "$(calls .)" = 0 ]
	grep -x 'slurm_ib_out_of_service 1' ib.prom
	resume
	lose_a_port && after 60 && health_check
	grep -x 'slurm_ib_drained 1' ib.prom
	grep -x 'slurm_ib_out_of_service 0' ib.prom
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

@test "with no StateDir a node goes by the shape in its comment, says so there, and never undrains" {
	conf BaselineDir=none UndrainAfter=0
	health_check
	chmod g+w "$STATE"
	lose_a_port
	health_check
	reason_is 'slurm-ib: too-few-ports'
	grep 'probe-failed StateDir .v1 shape=4x200 .*has=3x200' "$FAKE_SLURM/comment"
	port mlx5_3 state '4: ACTIVE'
	run health_check
	says 'nothing can be saved in StateDir'
	reason_is 'slurm-ib: too-few-ports'
	chmod g-w "$STATE"
	after 7200 && health_check
	in_service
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

@test "a healthy node renews its comment's date about every six hours" {
	local hour
	for hour in {0..24}; do after $((hour * 3600)) && health_check; done
	(($(calls Comment=) >= 4 && $(calls Comment=) <= 6))
}

@test "a look at the other nodes that fails is tried at the next check, and then ever more rarely" {
	local minute
	health_check
	lose_a_port
	touch "$FAKE_SLURM/no-table"
	for minute in 1 2 3; do after $((minute * 60)) && health_check; done
	[ "$(calls NodeList:)" = 2 ]
	for minute in {4..60}; do after $((minute * 60)) && health_check; done
	[ "$(calls NodeList:)" = 5 ]
	[ "$(calls '--local .*NodeList:')" = 5 ]
}

@test "only under --health does an unhealthy node fail the check while another's reason holds it" {
	health_check
	echo IDLE+DRAIN >"$FAKE_SLURM/state"
	echo 'NHC: disk' >"$FAKE_SLURM/reason"
	health_check --health
	lose_a_port
	health_check
	run health_check --health
	exits 1
	reason_is 'NHC: disk'
}
