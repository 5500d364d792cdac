# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# What the fabric cluster's tests share. Each starts with a health check of every node.
# shellcheck source=tests/lab/quick/nodes.bash
source "$(dirname "${BASH_SOURCE[0]}")/../quick/nodes.bash"

NODES=(n1 n2 n3 n4 n5)

setup() {
	fabric_setup
	health_check
}

# The nodes' clocks stand still, but for `later`.
fabric_setup() {
	lab_setup
	ib_conf GraceTime=0 UndrainAfter=0
	now=$EPOCHSECONDS
	later 0
}

later() {
	local node
	now=$((now + $1))
	for node in "${NODES[@]}"; do echo "$now" >"$LAB/sysroots/$node/clock"; done
}

# The longest that a node goes without asking.
next_round() {
	later 720
	health_check "$@"
}

# health_check [NODE...]: as slurmd runs it. One by one, since ibsim has room for ten clients.
health_check() {
	local node
	(($#)) || set -- "${NODES[@]}"
	for node; do
		on "$node" "env -i SLURMD_NODENAME=$node /run/lab/bin/prolog 2>/dev/null" || (($? <= 2))
	done
}

fabric() {
	on n1 "fabric ${*@Q}"
}

# card NODE DEVICE: its name in ibsim.
card() {
	echo "\"$1-${2#mlx5_}\"[1]"
}

port_reads() {
	fabric sync
	[[ $(<"$(port_directory "$1" "$2")/$3") == $4 ]]
}

# unplug NODE DEVICE, and plug NODE DEVICE SWITCH PORT
unplug() {
	fabric sim "Unlink $(card "$@")"
	wait_for 60 port_reads "$1" "$2" state '1: DOWN'
}

plug() {
	fabric sim "Link $(card "$@") \"$3\"[$4]"
	wait_for 60 port_reads "$1" "$2" state '4: ACTIVE'
}

# uplinks Unlink|ReLink LEAF
uplinks() {
	fabric sim "$1 \"$2\"[5]" "$1 \"$2\"[6]"
}

manager_answers() {
	fabric at "$1" sminfo -t 200 2>&1 | grep -q MASTER
}

# add_fault NODE NAME: see umad-bridge.c.
add_fault() {
	touch "$LAB/sysroots/$1/faults/$2"
}

reboot_node() {
	echo "boot-$RANDOM$RANDOM" >"$LAB/sysroots/$1/proc/sys/kernel/random/boot_id"
	on "$1" 'rm -r /run/slurm-ib'
}

# datagrams NODE [PATTERN]: how many it has sent since forget_datagrams.
datagrams() {
	touch "$LAB/log/datagrams-$1"
	grep -c -- "${2-}" "$LAB/log/datagrams-$1" || true
}

forget_datagrams() {
	rm -f "$LAB"/log/datagrams-*
}

# verdict_is NODE [FINDING...]: each as "warning sm-silent mlx5_0:1". It is what an ordinary user
# sees, and so what a health check has saved.
verdict_is() {
	run findings_in "$(on "$1" 'as-user ib check --json 2>/dev/null')"
	prints "${@:2}"
}

findings_in() {
	python3 -c 'import json, sys
for f in json.loads(sys.argv[1])["findings"]: print(f["severity"], f["id"], f["subject"])' "$1"
}

# drained_nodes_are HOSTLIST
drained_nodes_are() {
	run on n1 'sinfo --noheader --states=drain --format=%N'
	prints "$1"
}

# ports_of_job NODES [OPTION...]: prints each rank's node and its RDMA ports.
ports_of_job() {
	as_user "srun -Q -w $1 --ib-devices=all ${*:2} show SLURMD_NODENAME UCX_NET_DEVICES"
}
