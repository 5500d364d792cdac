#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Management datagrams through the kernel's own ib_core and ib_umad.
load ../helpers

# As ./cards adds them. All but REFUSING and OTHER are on leaf1-0.
REFUSING=lab0 ORDINARY=lab1 OTHER=lab2 NO_QP0=lab3 NEEDS_GRH=lab4

setup() {
	[[ ! ${NO_HEADERS-} ]] || cannot_test "$NO_HEADERS"
	lab_setup
	ib_conf GraceTime=0 UndrainAfter=0
	ahead=0
	undo n1 'rm -f /run/fabric/drop-*'
	on n1 'dmesg --clear; : >/run/fabric/datagrams'
}

teardown() {
	lab_teardown
	[[ ! ${LAB-} ]] || ! grep -E 'WARNING:|BUG:' "$LAB/log/console-n1"
}

uses() {
	local IFS=,
	ib_conf "Devices=$*"
}

# in_time COMMAND: runs it with the node's uptime $ahead seconds on, so that no test has to wait.
in_time() {
	on n1 "unshare --time --boottime $ahead --fork $1"
}

health_check() {
	in_time 'env -i SLURMD_NODENAME=n1 /run/lab/bin/prolog 2>/dev/null' || (($? <= 2))
}

# The longest that a node goes without asking.
next_round() {
	ahead=$((ahead + 720))
	health_check
}

# findings_are FINDING...: each as "warning sm-silent lab1:1". A user sees what has been saved.
findings_are() {
	run python3 -c 'import json, sys
for f in json.loads(sys.argv[1])["findings"]:
    if f["id"] != "verbs-unusable": print(f["severity"], f["id"], f["subject"])' \
		"$(in_time 'as-user slurm-ib check --json 2>/dev/null')"
	prints "$@"
}

# sent PATTERN: how many such requests have left the cards in this test.
sent() {
	on n1 "grep -c -- '$1' /run/fabric/datagrams || true"
}

# lose CARD CLASS
lose() {
	on n1 "touch /run/fabric/drop-$1-$2"
}

UNTIL_MANAGER_ANSWERS="until sminfo -C $ORDINARY -t 200 &>/dev/null; do sleep .2; done"

cut_off_leaf() {
	undo n1 "fabric sim 'ReLink \"leaf1-0\"[5]' 'ReLink \"leaf1-0\"[6]'; $UNTIL_MANAGER_ANSWERS"
	on n1 "fabric sim 'Unlink \"leaf1-0\"[5]' 'Unlink \"leaf1-0\"[6]'"
}

@test "a cut-off leaf is found beside a port whose SMPs are refused" {
	uses $REFUSING $ORDINARY
	health_check
	findings_are
	cut_off_leaf
	next_round
	drained n1 "slurm-ib: port-isolated $ORDINARY:1: "
	run node_reason n1
	says 'cable to leaf1-0 port 1'
}

@test "a cut-off leaf is found after a lost first query, which silences no other card" {
	uses $ORDINARY $OTHER
	lose $ORDINARY 81
	health_check
	[ "$(sent "^$ORDINARY") $(sent "^$OTHER class=04")" = '3 1' ]
	on n1 'rm /run/fabric/drop-*'
	next_round
	cut_off_leaf
	next_round
	drained n1 "slurm-ib: port-isolated $ORDINARY:1: "
}

@test "a port whose SMPs are refused is not sent to again" {
	uses $REFUSING
	health_check
	next_round
	run in_time 'slurm-ib doctor'
	[ "$(on n1 'dmesg | grep -c "refused to send an SMP"')" = 1 ]
	says "the switch of $REFUSING:1: the port may not send subnet management packets"
	[ "$(sent "^$REFUSING class=03")" = 3 ]
	never_says 'whether a subnet manager answers'
}

@test "a port with no QP0, and one that needs a GRH, warn of a silent manager and never drain" {
	uses $NO_QP0 $NEEDS_GRH
	health_check
	findings_are
	undo n1 "kill -CONT \$(</run/fabric/sm1.pid); $UNTIL_MANAGER_ANSWERS"
	on n1 'fabric hang sm1'
	next_round
	next_round
	findings_are "warning sm-silent $NO_QP0:1" "warning sm-silent $NEEDS_GRH:1"
	nothing_drained
	[ "$(sent "^$NEEDS_GRH class=03 .* guid=200000000000002")" = $((1 + 3 + 3)) ]
}

@test "a switch that never answers PortCounters is asked ever more rarely, and doctor says so" {
	uses $ORDINARY
	lose $ORDINARY 04
	health_check
	[ "$(sent "^$ORDINARY class=04")" = 3 ]
	# The waits are 8 to 12 minutes, then 16 to 24, then 32 to 48.
	totals=()
	for _ in {1..5}; do
		next_round
		totals+=("$(sent "^$ORDINARY class=04")")
	done
	[ "${totals[*]}" = '4 4 5 5 5' ]
	findings_are
	run in_time 'slurm-ib doctor'
	says "errors at the switch's end of $ORDINARY:1: the switch does not answer PortCounters"
}

@test "general datagrams take the default partition's P_Key index and the manager's service level" {
	run on n1 "cd /sys/class/infiniband/$NO_QP0/ports/1; cat pkeys/0 pkeys/1 sm_sl"
	[ "${lines[*]}" = '0x8010 0xffff 2' ]
	uses $ORDINARY $NO_QP0
	health_check
	run on n1 "grep -E '^($ORDINARY|$NO_QP0) class=0[34]' /run/fabric/datagrams"
	prints "$ORDINARY class=04 attribute=12 pkey_index=1 sl=2 guid=0" \
		"$NO_QP0 class=03 attribute=01 pkey_index=1 sl=2 guid=0"
}
