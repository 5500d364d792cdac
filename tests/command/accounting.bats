#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib job and slurm-ib history, on a stub for slurmdbd. The lab has a real one.
# shellcheck disable=SC2153
load common

CLEAN='no network fault was seen'

setup() {
	common_setup
	mkdir "$NODE"
	export TZ=UTC
	printf '%s = /usr/sbin/slurm-ib-prolog\n' Prolog Epilog >"$FAKE_SLURM/config"
	echo '7|7|usr|FAILED|1700000000|1700000600|n[1-2]|' >"$FAKE_SLURM/runs"
	printf 'n%s|idle|x|none|1|(null);\n' 1 2 >"$FAKE_SLURM/table"
}

@test "a record of version 1 is read, among a site's own text" {
	echo 'staged [slurm-ib v1 id=port-down severity=critical node=n2 port=mlx5_1:1 cable=%4ceaf3%20port%2017' \
		'detail=the%20link%20went%20down after=1700000060 at=1700000120 run=1700000001 new=1] done' \
		>"$FAKE_SLURM/system-comment"
	run ib job 7.batch
	exits 2
	prints 'job 7 of usr: FAILED, on n[1-2] from 2023-11-14T22:13:20 to 2023-11-14T22:23:20
  critical: port-down n2 mlx5_1:1, between 2023-11-14T22:14:20 and 2023-11-14T22:15:20: the link went down; cable to Leaf3 port 17
a network fault was seen on n2; run the job again with --exclude=n2'
	[ "$(ib job 7 --json | json '[d["status"], d["bad_nodes"], d["runs"][0]["incidents"][0]["time"]]')" = "['critical', 'n2', 1700000120]" ]
	run ib job --since 2023-11-01
	exits 2
	says '7    usr   2023-11-14T22:15:20  port-down  n2    mlx5_1:1  Leaf3 port 17'
}

@test "text from Slurm stays text, and a node's name that is none never reaches --exclude" {
	printf '[slurm-ib v1 id=x%%1b severity=critical node=n1 port=%%0a detail=%%1b%%5b2J at=5]
		[slurm-ib v1 id=port-down severity=critical node=--wrap%%3dx at=5]' >"$FAKE_SLURM/system-comment"
	run ib job 7
	says 'x\x1b n1 \x0a' '\x1b[2J' 'a part of its record is damaged'
	[ "$(ib job --bad-nodes 7)" = n1 ]
}

@test "--bad-nodes and --json say when more nodes may have had the fault" {
	printf '[slurm-ib v1 id=port-down severity=critical node=n%s at=5]' 1 2 3 4 >"$FAKE_SLURM/system-comment"
	run ib job --bad-nodes 7
	says 'n[1-4]' 'more may have had it'
	[ "$(ib job 7 --json | json 'd["capped"]')" = True ]
}

@test "where it cannot know, it says why" {
	run ib job 7
	exits 0
	says "$CLEAN"
	echo 'Prolog = /usr/sbin/slurm-ib-prolog' >"$FAKE_SLURM/config"
	run ib job 7
	exits 1
	says 'it is not known whether the network failed this job: Epilog in slurm.conf does not run'
	run ib job --since 1day
	says 'faults may be missing: Epilog'
	echo 'Epilog = /on/compute/nodes/only' >>"$FAKE_SLURM/config"
	[ "$(ib job 7 --json | json 'd["status"]')" = unknown ]
	# The nodes' comments then tell.
	for node in n1 n2; do
		echo "$node|idle|x|none|1|slurm-ib: ok [v1 recorded_since=1690000000];"
	done >"$FAKE_SLURM/table"
	run ib job 7
	exits 0
	: >"$FAKE_SLURM/table"
	run ib job 7
	exits 1
	says PrivateData=nodes
	touch "$FAKE_SLURM/no-config"
	run ib job 7
	exits 1
	says 'the controller did not say'
}

@test "with no slurmdbd, or a hung one, each command says so" {
	conf Timeout=1
	touch "$FAKE_SLURM/slurmdbd-hangs"
	run ib job 7
	exits 3
	says 'is slurmdbd up?'
	rm "$FAKE_SLURM/runs"
	for command in 'job 7' 'job --since 1d' history; do
		# shellcheck disable=SC2086
		run ib $command
		exits 3
		says 'this cluster has no slurmdbd'
	done
}

@test "bad usage names the remedy" {
	for word in 7x 7,8 0 7_ '7_[1-2]' 99999999999 ''; do
		run ib job "$word"
		exits 3
		says "is not a job id"
	done
	run ib job
	says "give either a job's id or --since"
	run ib job 7 --since 1day
	says "give either a job's id or --since"
	: >"$FAKE_SLURM/runs"
	run ib job 8
	exits 3
	says 'slurmdbd shows no job 8'
	for time in 7 soon 2023-02-30 2023-13-01 7dayz ''; do
		run ib history --since "$time"
		exits 3
		says 'is not a time; give one such as'
	done
	run ib history --since 2999-01-01
	says 'in the future'
}

since() {
	ib history --json --since "$1" | json 'd["since"]'
}

@test "--since takes a time as people type it" {
	[ "$(since 2023-11-14)" = 1699920000 ]
	[ "$(since 2023-11-14T22:13)" = 1699999980 ]
	[ "$(TZ=EST5 since '2023-11-14 17:13:20')" = 1700000000 ]
	[ $(($(since Yesterday) % 86400)) = 0 ]
	for time in 14d '14 days' now-2weeks 336H 2w; do
		before=$(date +%s) asked=$(since "$time")
		((asked >= before - 14 * 86400 && asked <= $(date +%s) - 14 * 86400))
	done
}

# drain NODE START END PORT [CABLE]
drain() {
	echo "$1|$2|$3|slurm-ib: port-down $4: DOWN${5+; cable to $5} [v1 shape=4x200]" >>"$FAKE_SLURM/events"
}

@test "history puts repeat offenders first, and folds an outage" {
	drain n9 1700000000 1700036000 mlx5_1:1
	drain n5 1700000000 1700001800 mlx5_0:1 'leaf3 port 5'
	drain n5 1700100000 1700101800 mlx5_0:1 'leaf3 port 5'
	for n in 1 2 3 4; do drain n$n 170020000$n 170020090$n mlx5_2:1 "leaf2 port $n"; done
	run ib history --since 2023-01-01
	exits 0
	prints 'NODE  PORT      CABLE         DRAINS  NODE-HOURS  LAST                 FINDINGS
n5    mlx5_0:1  leaf3 port 5  2       1.0         2023-11-16T02:00:00  port-down
n9    mlx5_1:1  -             1       10.0        2023-11-14T22:13:20  port-down

Outages that several nodes shared:
NODES   PORT      SWITCH  DRAINS  NODE-HOURS  BEGAN                FINDINGS
n[1-4]  mlx5_2:1  leaf2   4       1.0         2023-11-17T05:46:41  port-down'
	[ "$(ib history n2,n5 --since 2023-01-01 --json | json '[p["node"] for p in d["ports"]] + [o["nodes"] for o in d["outages"]]')" = "['n5', 'n2']" ]
}

@test "history prints every row of many, and says so if there is none" {
	run ib history
	exits 0
	says 'slurmdbd has no drain for a single port or cable since'
	seq 2500 | awk '{ printf "n%d|%d|Unknown|slurm-ib: rate-low p%d:1: slow [v1]\n", $1, 1700000000 + $1, $1 }' >"$FAKE_SLURM/events"
	[ "$(ib history --json | json 'len(d["ports"])')" = 2500 ]
	[ "$(ib history | grep -c 'still drained')" = 2500 ]
}
