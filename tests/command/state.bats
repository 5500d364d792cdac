#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# StateDir: nothing is lost, and nothing that is wrong with it drains a node.

load common

setup() {
	common_setup
	machine two-planes
	put clock 1800000000
}

not_drained() {
	run prolog
	exits 0
	[ ! -e "$FAKE_SLURM/calls" ]
}

@test "check leaves no state, --record keeps it, and --forget clears it" {
	ib check
	[ ! -e "$STATE" ]
	ib check --record
	lose_a_port
	run ib check
	exits 2
	says 'n1 is unhealthy' 'check --forget'
	run ib check --forget
	exits 0
	run ib check
	prints 'n1 is healthy: 3 active InfiniBand ports'
}

@test "state of format version 1 is read whole" {
	cp -r "$BATS_TEST_DIRNAME/state-1" "$STATE"
	chmod -R u+w,go-w "$STATE"
	lose_a_port
	run ib check
	says 'port-down mlx5_3:1' 'link-flapping mlx5_0:1' 'ran at 400'
	run ib ports
	says 'manages the NVSwitches'
	echo IDLE+DRAIN >"$FAKE_SLURM/state"
	echo 'Prolog error' >"$FAKE_SLURM/reason"
	health_check
	grep -q '^slurm-ib: .*third drain' "$FAKE_SLURM/reason"
}

@test "a run that cannot read the boot's id leaves the state as it is" {
	machine four-cards
	health_check
	cp "$STATE/state" before
	rm "$NODE/proc/sys/kernel/random/boot_id"
	health_check
	cmp before "$STATE/state"
}

@test "a baseline's draft that a slow disk left behind is replaced" {
	machine four-cards
	mkdir "$STATE"
	echo half >"$STATE/n1.baseline.new"
	health_check
	[ "$(echo "$STATE"/n1.baseline*)" = "$STATE/n1.baseline" ]
}

# These files are what release 766ad79 wrote in the middle of a boot: see their README.
@test "flaps, errors and the count of drains survive an upgrade" {
	mkdir "$STATE"
	cp "$BATS_TEST_DIRNAME"/release-766ad79/{history,drains,vpd} "$STATE"
	chmod u+w "$STATE"/*
	conf UndrainAfter=0
	port mlx5_0 counters/link_downed 2
	port mlx5_1 counters/symbol_error 100
	put clock 1800000600
	run health_check
	prints ''
	[ "$(head -n 1 "$STATE/state")" = 'slurm-ib state 2' ]
	[[ ! -e $STATE/history && ! -e $STATE/drains ]]

	port mlx5_0 counters/link_downed 3
	port mlx5_1 counters/symbol_error 121
	put clock 1800000660
	run health_check
	says 'link-flapping mlx5_0:1: the link went down 3 times' 'link-errors mlx5_1:1: 121 symbol errors'
	grep 'third drain' "$FAKE_SLURM/reason"
}

@test "keys and kinds of a later release are skipped" {
	prolog
	sed -i -e '2,$s/ / later=1 /' -e '2a gadget name=x best_rate=fast' "$STATE/state"
	lose_a_port
	run ib check
	says 'port-down mlx5_3:1'
	never_says 'will be replaced'
}

@test "a state file that is cut short, garbled or from a later release starts anew" {
	prolog
	cp "$STATE/state" whole
	[ "$(head -n 1 whole)" = 'slurm-ib state 2' ]
	port mlx5_0 counters/link_downed 3
	for damage in 'head -c -5' 'head -c 0' 'sed s/rate=/rate=x/' 'sed 1s/2/3/' 'sed 2d' gzip; do
		$damage <whole >"$STATE/state"
		not_drained
		says 'will be replaced'
		run prolog
		prints ''
	done
}

@test "a StateDir that others may write is not trusted" {
	prolog
	chmod o+w "$STATE"
	lose_a_port
	not_drained
	says 'not trusted'
	run ib check --forget
	exits 3
}

@test "a full StateDir drains no healthy node, and hides no fault" {
	prolog
	# shellcheck disable=SC2317 # run calls it
	full() { (ulimit -S -f 0 && prolog) 2>&1 | cat; }
	run full
	says 'cannot write'
	[ ! -e "$FAKE_SLURM/calls" ]
	lose_a_port
	run full
	says 'critical: port-down mlx5_3:1'
	reason_is 'slurm-ib: port-down mlx5_3:1'
	[ "$(echo "$STATE"/*)" = "$(echo "$STATE"/{config,n1.baseline,probe.lock,readers.lock,state,unsaved})" ]
	port mlx5_3 state '4: ACTIVE'
	conf UndrainAfter=0
	health_check
	in_service
	[ ! -e "$STATE/unsaved" ]
}

@test "a StateDir that cannot be made drains nothing" {
	conf "StateDir=$CONF/state"
	not_drained
	says 'Not a directory'
}

@test "a fault that needs no history still drains without a StateDir" {
	conf "StateDir=$CONF/state MinPorts=4"
	lose_a_port
	run prolog
	exits 1
	grep -q port-down "$FAKE_SLURM/reason"
}

@test "a kill at any write leaves state that the next run reads" {
	needs strace
	prolog
	lose_a_port
	local call nth kills=0
	for call in write 'renameat,?renameat2'; do
		for nth in 1 2 3 4 5 6; do
			rm -f "$FAKE_SLURM"/*
			rm -f "$STATE/state"
			ASAN_OPTIONS=detect_leaks=0 run strace -o /dev/null -e "inject=?$call:signal=KILL:when=$nth" \
				"$BUILD/prolog/slurm-ib-prolog" --sysroot "$NODE" --config "$CONF" --node n1
			kills=$((kills + (status == 137)))
			run health_check
			never_says 'will be replaced'
			grep -q 'port-down mlx5_3:1' "$FAKE_SLURM/reason"
		done
	done
	((kills >= 6))
}

@test "waiting for another probe is no timeout" {
	conf Timeout=1
	prolog
	exec {lock}<"$STATE/probe.lock"
	flock "$lock"
	not_drained
	not_drained
	run grep -c timeout "$STATE/state"
	prints 0
}

@test "many unhealthy prologs at once drain once" {
	conf MinPorts=4 Timeout=60
	lose_a_port
	local pids=() pid
	for _ in {1..20}; do
		prolog 1 2>/dev/null 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	[ "$(grep -c ^update "$FAKE_SLURM/calls")" = 1 ]
}

@test "a file that another user has left in StateDir is not believed" {
	((EUID == 0)) || skip 'only root can give a file away'
	machine four-cards
	health_check
	chown 65534 "$STATE/config"
	conf MinRat=400
	run health_check
	says 'the node is not checked'
}
