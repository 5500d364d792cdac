#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The runbooks of docs/operating.md that test a link by traffic.
load ../helpers

# An emulated link's speed follows the host's load, so only the data's arrival is checked.
PATIENTLY='s/slurm-ib sweep/& --timeout=15 --size=32K --json/'

setup() {
	lab_setup
	ib_conf GraceTime=0
}

# second_rail NODE down|up
second_rail() {
	on "$1" "ip link set fab1 $2
		until grep -q $([[ $2 == up ]] && echo ACTIVE || echo DOWN) /sys/class/infiniband/rxe1/ports/1/state; do sleep .1; done"
}

health_check() {
	on "$1" 'prolog --health'
}

swept_both_rails() {
	says '"pairs"' || return
	python3 -c 'import json, sys
text = sys.stdin.read()
pairs = json.loads(text[text.index("{"):])["pairs"]
assert {p["to"]["port"] for p in pairs if p["result"] == "verified"} == {"rxe0:1", "rxe1:1"}' <<<"$output"
}

@test "a flapping cable is replaced, tested and resumed, and its flaps are gone" {
	health_check n2
	for _ in 1 2 3; do second_rail n2 down && second_rail n2 up; done
	health_check n2
	drained n2 'slurm-ib: link-flapping rxe1:1'
	follow_runbook n1 'Replace a cable' 1
	second_rail n2 down && second_rail n2 up
	health_check n2
	drained n2 'new cable'
	run follow_runbook n2 'Replace a cable' 2
	says 'traffic proved 2 of the 2'
	run follow_runbook n1 'Replace a cable' 3 "$PATIENTLY"
	swept_both_rails
	health_check n2
	nothing_drained
	run -0 on n2 'slurm-ib check'
}

@test "a new rail is tested, given to jobs, and expected from then on" {
	local node
	for node in n1 n2; do second_rail $node down && health_check $node; done
	follow_runbook n1 'Update firmware' 1
	for node in n1 n2; do
		second_rail $node up
		run follow_runbook $node 'Add a rail' 1
		[[ $output =~ rxe1:1\ +ACTIVE[^$'\n']*yes ]]
		says 'traffic proved 2 of the 2'
		follow_runbook $node 'Add a rail' 2
	done
	run follow_runbook n1 'Add a rail' 3 "$PATIENTLY"
	swept_both_rails
	second_rail n2 down
	health_check n2
	drained n2 'slurm-ib: port-down rxe1:1'
}
