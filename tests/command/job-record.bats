#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What a node records of a job, and what it tells a running one. The lab has a real slurmdbd.
load common

setup() {
	common_setup
	machine four-cards
	put dev/kmsg ''
	after 0
	echo '7|7|usr|FAILED|1800000000|1800090000|n[1-2]|' >"$FAKE_SLURM/runs"
	echo '7 2 n[1-2]' >"$FAKE_SLURM/jobs"
}

epilog() {
	SLURM_SCRIPT_CONTEXT=epilog_slurmd SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=${1-2} health_check
	await_writer
}

await_writer() {
	local tries=600
	while grep -q '^job .* claimed=' "$STATE/state"; do ((tries--)) && sleep .1 || return; done
}

# With no state, only the writer's command line shows that it still runs.
stateless_epilog() {
	SLURM_SCRIPT_CONTEXT=epilog_slurmd SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=2 health_check
	local tries=600
	while pgrep -f -- "--config $CONF" >/dev/null; do ((tries--)) && sleep .1 || return; done
}

# recorded TEXT...: with a blank for each %20.
recorded() {
	run sed 's/%20/ /g' "$FAKE_SLURM/system-comment"
	says "$@"
}

nothing_recorded() {
	[ ! -e "$FAKE_SLURM/accounting-calls" ]
	! grep '^job ' "$STATE/state"
}

@test "errors count from the job's start, however they are spread, and a reset loses none" {
	health_check
	port mlx5_0 counters/symbol_error 5000
	after 10
	prolog
	port mlx5_0 counters/symbol_error 5100
	after 30
	epilog
	nothing_recorded

	prolog
	for minute in 1 2 3; do
		port mlx5_1 counters/symbol_error $((70 * minute))
		after $((30 + 60 * minute))
		health_check
	done
	port mlx5_1 counters/symbol_error 0
	port mlx5_2 counters/local_link_integrity_errors 1
	after 300
	epilog
	recorded 'severity=warning node=n1 port=mlx5_1:1 detail=140 symbol errors within an hour' \
		'severity=critical node=n1 port=mlx5_2:1 detail=1 integrity errors'
	never_says mlx5_0
}

@test "in a long job with no health check, errors are judged by their rate" {
	prolog
	port mlx5_0 counters/symbol_error 2000
	port mlx5_1 counters/symbol_error 60000
	after 86400
	epilog
	recorded 'port=mlx5_1:1 detail=60000 symbol errors after=1800000000 at=1800086400 run=1800000000]'
	never_says mlx5_0
}

@test "a link that a health check saw down is recorded with that time, even if no counter shows it" {
	conf Ignore=port-down
	prolog
	after 60
	health_check
	lose_a_port
	after 120
	health_check
	port mlx5_3 state '4: ACTIVE'
	rm -r "$NODE/sys/class/infiniband/mlx5_2"
	after 900
	epilog
	recorded 'port=mlx5_3:1 detail=the link went down after=1800000060 at=1800000120' \
		'id=port-missing severity=critical node=n1 port=mlx5_2:1'
}

@test "no record is made of a storage port, of a port whose loss was accepted, or for a one-node job" {
	machine dgx-a100
	conf Ignore=port-down
	health_check
	storage=$(ib ports --json | json '[p["name"] for p in d["ports"] if p["state"] == "ACTIVE" and not p["in_pool"]][0]')
	port mlx5_0 state '1: DOWN'
	prolog
	port "${storage%:*}" counters/link_downed 1
	epilog
	nothing_recorded
	prolog 1
	port mlx5_1 counters/link_downed 1
	epilog 1
	nothing_recorded
}

@test "another critical finding is recorded, and so is a node that could not be read or saved" {
	conf Action=report
	prolog
	port mlx5_1 rate 10
	epilog
	recorded 'id=rate-low severity=critical node=n1 port=mlx5_1:1'

	rm "$FAKE_SLURM/system-comment"
	machine four-cards
	conf Timeout=1
	prolog
	rm "$NODE/sys/class/infiniband/mlx5_0/ports/1/state"
	mkfifo "$NODE/sys/class/infiniband/mlx5_0/ports/1/state"
	epilog
	recorded 'id=probe-failed severity=info node=n1 detail=the node could not be read when the job ended'

	machine four-cards
	conf StateDir=/proc/none
	prolog
	stateless_epilog
	recorded 'did not watch the job'
}

@test "a job that began unseen is recorded as unwatched, unless it has one node" {
	export SLURM_SCRIPT_CONTEXT=epilog_slurmd SLURM_JOB_ID=7
	SLURM_NODELIST=n1 health_check
	nothing_recorded
	SLURM_NODELIST='n[1-2]' health_check
	await_writer
	recorded 'id=probe-failed severity=info node=n1 detail=the node did not watch the job'

	rm "$FAKE_SLURM/system-comment" "$STATE/state"
	SLURM_NODELIST=n1 SLURM_HET_JOB_ID=7 health_check
	await_writer
	recorded 'did not watch the job'
}

@test "a job that the prolog has stopped does not count as unwatched" {
	prolog
	epilog
	port mlx5_0 state '1: DOWN'
	run prolog
	exits 1
	await_writer
	epilog
	recorded id=port-down
	never_says probe-failed
}

@test "a running job is told of a flap once in each run" {
	prolog
	health_check
	[ "$(calls squeue)" = 0 ]
	port mlx5_0 counters/link_downed 1
	health_check
	port mlx5_1 counters/link_downed 1
	health_check
	[ "$(calls 'notify 7 slurm-ib: node n1 of this job lost a link.*mlx5_0:1')$(calls notify)" = 11 ]
	epilog
	echo 1 >"$FAKE_SLURM/restarts"
	prolog
	port mlx5_2 counters/link_downed 1
	health_check
	[ "$(calls 'notify.*mlx5_2:1.*(after restart 1)')$(calls notify)" = 12 ]
}

@test "a record that cannot be written is a warning until a health check has written it" {
	touch "$FAKE_SLURM/slurmdbd-is-down"
	prolog
	port mlx5_0 counters/link_downed 1
	epilog
	grep -q '^slurm-ib: warning record-unwritten slurmdbd' "$FAKE_SLURM/comment"
	run ib check
	exits 1
	says 'record-unwritten slurmdbd: the record of job 7 could not be written' 'Problem talking'
	rm "$FAKE_SLURM/slurmdbd-is-down"
	health_check
	await_writer
	recorded 'id=port-down'
	run ib check
	exits 0
}

@test "a job that the prolog stops is recorded, and a failure is a warning only once an Epilog has run" {
	health_check
	port mlx5_0 state '1: DOWN'
	run prolog
	exits 1
	for _ in {1..600}; do [[ -s $FAKE_SLURM/system-comment ]] || sleep .1; done
	recorded 'id=port-down' port=mlx5_0:1

	touch "$FAKE_SLURM/slurmdbd-is-down"
	run prolog
	exits 1
	run grep '^job ' "$STATE/state"
	exits 1

	port mlx5_0 state '4: ACTIVE'
	resume
	prolog
	epilog
	port mlx5_1 state '1: DOWN'
	run prolog
	exits 1
	await_writer
	run ib check
	says record-unwritten
}

@test "the comment says since when jobs are recorded, through a reboot, but not past a lost record" {
	prolog
	after 100
	epilog
	health_check
	grep -q ' recorded_since=1800000100 ' "$FAKE_SLURM/comment"
	reboot 60
	after 900
	prolog
	epilog
	health_check
	grep -q ' recorded_since=1800000100 ' "$FAKE_SLURM/comment"

	touch "$FAKE_SLURM/slurmdbd-is-down"
	prolog
	port mlx5_0 counters/link_downed 1
	epilog
	after 700000
	health_check
	await_writer
	health_check
	grep -q '^slurm-ib: ok .* recorded_since=1800700000 ' "$FAKE_SLURM/comment"

	prolog
	port mlx5_1 counters/link_downed 1
	epilog
	health_check
	await_writer
	reboot 60
	health_check
	run cat "$FAKE_SLURM/comment"
	never_says recorded_since
}

@test "nor past a state that was lost, or while a stuck counter would hide a fault" {
	put proc/uptime '90000.00 0.00'
	prolog
	epilog
	health_check
	grep -q recorded_since "$FAKE_SLURM/comment"
	rm "$STATE/state"
	health_check
	run cat "$FAKE_SLURM/comment"
	never_says recorded_since

	port mlx5_0 counters/symbol_error 65535
	prolog
	epilog
	health_check
	run cat "$FAKE_SLURM/comment"
	never_says recorded_since
}

@test "where an Epilog has run, a health check writes a running job's record, and restores a lost one" {
	prolog
	port mlx5_0 counters/link_downed 1
	health_check
	[ ! -e "$FAKE_SLURM/accounting-calls" ]
	epilog
	after 10
	prolog
	port mlx5_1 counters/link_downed 1
	for seconds in 60 120; do after $seconds && health_check && await_writer; done
	recorded port=mlx5_0:1 port=mlx5_1:1
	port mlx5_2 counters/link_downed 1
	epilog
	: >"$FAKE_SLURM/system-comment"
	for seconds in 180 240 300 360; do after $seconds && health_check && await_writer; done
	recorded port=mlx5_1:1 port=mlx5_2:1
	run grep '^job ' "$STATE/state"
	exits 1
}

@test "beside a site's AdminComment, only a few nodes of a large job tell it of a flap" {
	echo billing >"$FAKE_SLURM/admin-comment"
	echo '7 64 n[1-64]' >"$FAKE_SLURM/jobs"
	for n in {1..64}; do
		conf "StateDir=$STATE.$n Publish=no"
		cp "$CONF" "$CONF.$n"
		prolog 64 --node "n$n"
	done
	port mlx5_0 counters/link_downed 1
	printf '%s\n' {1..64} | xargs -P 16 -I @ "$BUILD/prolog/slurm-ib-prolog" --sysroot "$NODE" --config "$CONF.@" --node n@
	(($(calls notify) >= 1 && $(calls notify) <= 16))
}

@test "with no slurmdbd the fault is logged with the job's id, and nothing is left waiting" {
	rm "$FAKE_SLURM/runs"
	prolog
	port mlx5_0 counters/link_downed 1
	run epilog
	says 'job=7 id=port-down mlx5_0:1: the link went down and came back'
	nothing_recorded
}

@test "with no Epilog the list of jobs stays bounded" {
	for job in {1..130}; do SLURM_JOB_ID=$job health_check; done
	[ "$(grep -c '^job ' "$STATE/state")" = 128 ]
}

@test "a running job that a full list has dropped is recorded as unwatched" {
	prolog
	for job in {101..228}; do SLURM_JOB_ID=$job health_check; done
	epilog
	recorded 'did not watch the job'
}

@test "a full list drops a job whose record is written, and not one that runs" {
	SLURM_JOB_ID=1000 health_check
	prolog
	port mlx5_0 counters/link_downed 1
	epilog
	after 100
	for job in {101..227}; do SLURM_JOB_ID=$job health_check; done
	run grep '^job' "$STATE/state"
	says 'job id=1000 ' 'recorded_since=1800000000'
	never_says 'job id=7 '
}

@test "the comment vouches for no job from before a state that could not be saved" {
	prolog
	epilog
	health_check
	grep -q recorded_since "$FAKE_SLURM/comment"
	(ulimit -S -f 0 && prolog) 2>&1 | cat
	for _ in 1 2; do
		health_check
		run cat "$FAKE_SLURM/comment"
		never_says recorded_since
	done

	prolog
	epilog
	health_check
	grep -q recorded_since "$FAKE_SLURM/comment"
	chmod o+w "$STATE"
	health_check
	run cat "$FAKE_SLURM/comment"
	never_says recorded_since
}
