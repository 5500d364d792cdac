#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016,SC2154 # measure sets the counts of bytes
# Traffic between the ports of n1: slurm-ib selftest, and the same in health checks.
load ../helpers

CABLE=tap1-3 # of rxe1

setup() {
	lab_setup
	ib_conf GraceTime=0 UndrainAfter=0
}

teardown() {
	lab_teardown
	[[ ! ${LAB-} ]] || on_switch "tc qdisc delete dev $CABLE root 2>/dev/null || true
		ip link set $CABLE master fabric; ip link set tap1-1 master ipoib"
}

# The port stays ACTIVE.
kill_link() {
	on_switch "ip link set $CABLE nomaster"
}

repair_link() {
	on_switch "ip link set $CABLE master fabric"
}

# It holds back what rxe1 receives, to far under what a busy host leaves of the others.
throttle_link() {
	on_switch "tc qdisc add dev $CABLE root tbf rate 4mbit burst 32k latency 2s"
}

# The card under the stub for IPoIB becomes rxe2.
add_third_port() {
	undo n1 'rdma link delete rxe2; echo 1 >/proc/sys/net/ipv6/conf/wire0/disable_ipv6'
	on_switch 'ip link set tap1-1 master fabric'
	on n1 'cd /proc/sys/net/ipv6/conf/wire0; echo 0 | tee accept_dad disable_ipv6 >/dev/null
		rdma link add rxe2 type rxe netdev wire0 && chmod 666 /dev/infiniband/*'
}

# at MINUTES COMMAND: runs it on n1, with the node's uptime that far ahead.
at() {
	on n1 "unshare --time --fork --boottime $(($1 * 60)) $2"
}

health_check_at() {
	at "$1" "${2-} prolog --health"
}

has_no_queue_pair() {
	[[ ! $(on n1 'rdma resource show qp type RC') ]]
}

@test "selftest crosses both cables, and says so where it can only loop back" {
	measure run as_user 'slurm-ib selftest'
	says 'traffic proved 2 of the 2'
	[[ $output =~ rxe0:1\ +rxe1:1\ +[0-9.]+\ +[0-9.]+\ +verified ]]
	((rxe0_bytes > 2 << 20 && rxe1_bytes > 2 << 20))

	ib_conf Devices=rxe1
	measure run -0 on n1 'slurm-ib selftest'
	says 'its cable was not tested'
	says 'traffic proved 0 of the 1'
	((rdma_bytes < 64 << 10))
	has_no_queue_pair
}

@test "between two ports, selftest finds a throttled link and a dead one, and names both" {
	throttle_link
	run -1 on n1 'slurm-ib selftest'
	says 'port-slow rxe0:1: it sends at most 0.00'
	says 'port-slow rxe1:1: it receives at most 0.00'
	run -0 on n1 'slurm-ib check'

	kill_link
	run -2 at 3 'slurm-ib selftest'
	says 'critical: no-traffic rxe0:1: '
	says 'critical: no-traffic rxe1:1: '
	run -2 at 3 'slurm-ib check'
}

@test "with a third port, it names the right one" {
	add_third_port
	throttle_link
	run -1 on n1 'slurm-ib selftest --json'
	python3 -c 'import json, sys; d = json.load(sys.stdin)
assert [p["name"] for p in d["ports"] if p["received_gbps"] < 0.005] == ["rxe1:1"]
assert ("port-slow", "rxe1:1") in [(f["id"], f["subject"]) for f in d["findings"]]' <<<"$output"

	kill_link
	run -2 at 3 'slurm-ib selftest'
	says 'critical: no-traffic rxe1:1: '
	says_once no-traffic
}

@test "a link that goes dead drains its node until a test passes, and a health check sends little" {
	measure health_check_at 0
	((rxe0_bytes > 8 << 10 && rxe1_bytes > 8 << 10 && rdma_bytes < 1 << 20))
	kill_link
	measure at 70 'env SLURM_JOB_ID=1 prolog'
	((rdma_bytes < 4 << 10))
	measure health_check_at 70
	((rdma_bytes < 1 << 20))
	drained n1 'slurm-ib: no-traffic rxe'
	health_check_at 200
	drained n1 'slurm-ib: no-traffic rxe'
	repair_link
	health_check_at 201
	nothing_drained
}

@test "a node that was drained for port-down does not return on a link that carries nothing" {
	health_check_at 0
	on n1 'ip link set fab1 down'
	health_check_at 1
	drained n1 'slurm-ib: port-down rxe1:1'
	kill_link
	on n1 'ip link set fab1 up; until grep -q ACTIVE /sys/class/infiniband/rxe1/ports/1/state; do sleep .1; done'
	health_check_at 2
	drained n1 'slurm-ib: port-down rxe1:1'
	health_check_at 5
	drained n1 'slurm-ib: no-traffic rxe'
	repair_link
	health_check_at 6
	nothing_drained
}

@test "rails that are not joined drain nothing" {
	kill_link
	health_check_at 0
	health_check_at 70
	nothing_drained
	run -0 at 70 'slurm-ib check'
	says 'info: no-traffic node: '
}

@test "a job that fills the link gives no finding" {
	local options='-d rxe1 -x 0 --run_infinitely --qp-timeout=20 --qp=8'
	health_check_at 0
	on_switch "tc qdisc add dev $CABLE root tbf rate 20mbit burst 32k latency 3s"
	undo n1 'kill -KILL $(</run/filler) || true'
	undo n2 'kill -KILL $(</run/filler) || true'
	on n1 "setsid ib_write_bw $options >/dev/null 2>&1 & echo \$! >/run/filler
		until ss -Hltn sport = 18515 | grep -q .; do sleep .1; done"
	on n2 "setsid ib_write_bw $options n1 >/dev/null 2>&1 & echo \$! >/run/filler"
	wait_for 60 on_switch "tc -s qdisc show dev $CABLE | grep -qE 'backlog [0-9]{7,}b|backlog [0-9]{4,}Kb'"
	health_check_at 70
	run -0 at 70 'slurm-ib check'
	prints 'n1 is healthy: 2 active RoCE ports'
	on_all 'kill -0 $(</run/filler)'
}

@test "low memlock, low memory and a kill in mid-test give no finding, and leave no queue pair" {
	health_check_at 0
	for mebibytes in 6 12 24; do
		run health_check_at $((mebibytes * 60)) "prlimit --as=$((mebibytes << 20))"
		never_says no-traffic
	done
	kill_link
	run -0 health_check_at 1600 'setpriv --bounding-set -ipc_lock prlimit --memlock=0'
	never_says no-traffic
	run -0 as_user 'ulimit -l 0; slurm-ib selftest'
	says 'not tested: cannot register memory'

	on n1 'unshare --time --fork --boottime $((1700 * 60)) prolog --health & check=$!
		until pid=$(rdma resource show qp type RC | grep -oPm1 "pid \K\d+"); do kill -0 $check || exit; done
		kill -KILL $pid && wait'
	run -0 at 1700 'slurm-ib check'
	prints 'n1 is healthy: 2 active RoCE ports'
	wait_for 30 has_no_queue_pair
}
