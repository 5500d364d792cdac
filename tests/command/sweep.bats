#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib sweep, with an srun that answers for every rank.
# shellcheck disable=SC2154 # run sets $stderr

bats_require_minimum_version 1.5.0
load common

setup() {
	local name
	common_setup
	mkdir bin
	for name in srun sinfo scontrol; do
		{ echo "#!$(command -v "$PYTHON")" && cat "$TOP/tests/command/fake-srun"; } >"bin/$name"
		chmod +x "bin/$name"
	done
	echo "Scontrol=$PWD/bin/scontrol Timeout=60" >"$CONF"
	nodes 'n1 all* idle' 'n2 all* idle' 'n3 all* idle' 'n4 all* idle'
}

nodes() {
	printf '%s\n' "$@" >"$FAKE_SLURM/nodes"
}

# fault NODE PORT=FAULT
fault() {
	sed -i "/^$1 /s/\$/ $2/" "$FAKE_SLURM/nodes"
}

sweep() {
	"$BUILD/cli/slurm-ib" --config "$CONF" sweep "$@"
}

@test "sweep folds equal rows, and names each faulty port with its cable" {
	run -0 --separate-stderr sweep
	prints $'Gb/s    mlx5_0:1  mlx5_1:1\nn[1-4]  390       390\nok: 4 of 4 nodes passed; 2 rails, 5 rounds'
	[[ $stderr == *'sweep: round 1 of at most 8'* ]]
	fault n2 1=slow
	run -1 sweep
	says 'n[1,3-4]  390       390' 'n2        390       SLOW' 'warning: port-slow n2: mlx5_1:1 ' \
		'(40.0 Gb/s; usual 390)' 'cable to leaf1 port 2;'
	fault n3 0=dead
	FAKE_RAILS=8 run -2 sweep
	says 'critical: no-traffic n3: mlx5_0:1 ' 'rail7' 'rails: mlx5_0:1 mlx5_1:1 ' '2 of 4 nodes passed'
	run -2 sweep --min-bandwidth=391
	says 'critical: bandwidth-low ' '390?'
	(($(calls update) == 0))
}

@test "sweep --good prints only a host list, and fails if that is empty" {
	fault n3 0=dead
	run -0 --separate-stderr sweep --good
	prints 'n[1-2,4]'
	[[ $stderr == *'no-traffic n3: '* ]]
	FAKE_RAILS=1 run -2 --separate-stderr sweep --good 'n[3-4]'
	prints ''
	[[ $stderr == *'peer-unreachable n[3-4]: '*'no node passed' ]]
}

@test "sweep --json has every port and pair, and a switch's name stays text" {
	fault n1 0=errors
	fault n3 1=dead
	# shellcheck disable=SC2016
	export FAKE_SWITCH='%1B[2J"$(id)%0A'
	sweep --json --drain >report || (($? == 2))
	run json '[d["status"], d["good"], d["rails"], d["nodes"][0]["ports"][0]["errors"]]' <report
	prints "['critical', 'n[2,4]', ['mlx5_0:1', 'mlx5_1:1'], {'symbol_error': 999}]"
	run json '[(n["drained"], n["ports"][1]["result"]) for n in d["nodes"][1:3]]' <report
	prints "[(False, 'ok'), (True, 'dead')]"
	run json '{p["result"] for p in d["pairs"] if {"node": "n3", "port": "mlx5_1:1"} in p.values()}' <report
	prints "{'no-answer'}"
	run -2 sweep
	# shellcheck disable=SC2016
	says '\x1b[2J"$(id)\x0a1 port 3'
	run -1 grep -q $'\e' report "$FAKE_SLURM/calls"
}

@test "sweep --drain drains the nodes with a proved fault, and keeps a reason that is there" {
	nodes 'n1 all* idle 0=errors' 'n2 all* idle 1=slow' 'n3 all* drain 0=dead' 'n4 all* idle' 'n5 all* idle'
	SLURM_JOB_ID=7 SLURM_JOB_NODELIST='n[1-5]' run -2 sweep --drain
	says 'drained n2; ' 'n3 is out of service already, and keeps its reason' theirs
	(($(calls State=DRAIN) == 1))
	(($(calls 'NodeName=n2 State=DRAIN Reason=slurm-ib sweep: port-slow mlx5_1:1: .*; cable to leaf1 port 2') == 1))
}

@test "sweep takes the job's nodes, or the idle ones of a partition, and passes on what follows --" {
	nodes 'n1 all* idle' 'n2 all* alloc' 'n3 all* idle' 'n4 gpu idle' 'n5 gpu idle' 'n6 gpu drain'
	run -0 sweep --good -- --account=x --json --version
	says 'n[1,3]'
	(($(calls '--exclusive --cpus-per-task=48 --account=x --json --version --nodelist') == 1))
	run -1 sweep 'n[4-6]'
	says 'warning: not-swept n6: it is drained' '2 of 3 nodes passed'
	export SLURM_JOB_ID=7 SLURM_JOB_NODELIST='n[1-2]'
	run -0 sweep --good
	says 'n[1-2]'
	(($(calls '--overlap .* in job 7') == 1))
	run -0 sweep --good -- -p gpu
	says 'n[4-5]'
	(($(calls '--exclusive .* -p gpu .* in job None') == 1))
}

@test "sweep starts again without a node whose task never comes" {
	fault n2 all=absent
	run -2 sweep --timeout=2 --drain
	says 'starting again, on 3 nodes' 'critical: rank-lost n2: ' LOST '3 of 4 nodes passed'
	(($(calls State=DRAIN) == 0))
}

@test "sweep judges nothing if srun ends under it" {
	FAKE_TIME_LIMIT=1 run -3 sweep --drain
	says 'DUE TO TIME LIMIT' 'nothing is judged'
	never_says rank-lost
}

# refuses TEXT ARGUMENT...
refuses() {
	run -3 sweep "${@:2}"
	says "$1"
	never_says $'\n'
	(($(calls --serve) == 0))
}

@test "sweep says why it cannot run, and starts nothing" {
	refuses 'knows no node' 'n[3-9]'
	refuses 'is not a host list' 'n[3-'
	refuses 'unexpected argument' n1 n2
	refuses 'has only n1' n1,n1
	refuses 'shows no node in the partition' -- --partition=none
	refuses 'name the nodes before --' -- n1
	refuses '--timeout cannot be' --timeout=0
	refuses 'leave out --sysroot' --sysroot .
	FAKE_MPI=pmi2 refuses 'no PMIx plugin'
	SLURM_JOB_ID=7 SLURM_JOB_NODELIST=n1 refuses 'two nodes that are in the job'
	nodes 'n1 all* alloc' 'n2 all* idle*'
	refuses 'no node of the partition all is idle'
	rm bin/srun
	refuses 'needs a working srun'
}
