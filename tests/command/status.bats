#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The command around the rules of tests/unit/test_status.c, on a stub for scontrol.
load common

REASON='slurm-ib: port-down mlx5_4:1: it is DOWN [v1 shape=4x200]'

setup() {
	common_setup
	printf '#!/bin/sh\necho "$*" >>%q/calls\nexec cat %q/nodes\n' "$PWD" "$PWD" >scontrol
	chmod +x scontrol
	echo "Scontrol=$PWD/scontrol" >"$CONF"
	mkdir "$NODE"
	: >nodes
}

# node NAME WORDS FIELDS [REASON]
node() {
	printf 'NodeName=%s\n   CPUTot=8\n   State=IDLE%s\n   Partitions=p\n%s   Comment=slurm-ib: %s [v1 %s]\n\n' \
		"$1" "${4:++DRAIN}" "${4:+   Reason=$4$'\n'}" "$2" "$3" >>nodes
}

cluster() {
	node gpu001 ok 'shape=4x200 leaves=a.b'
	node gpu002 ok 'shape=4x200 leaves=a.b'
	node gpu003 'critical port-down mlx5_4:1' \
		'shape=4x200 has=3x200 leaves=c.- cable=leaf3%20port%2017 critical=1 waits=repair' "$REASON"
	node gpu004 ok 'shape=4x200 leaves=c.d waits=time' "$REASON"
	node gpu005 ok 'shape=3x200 leaves=c.d'
}

@test "it prints the table after one call, and exits as the worst node" {
	cluster
	run ib status
	exits 2
	prints 'NODES         SLURM    INFINIBAND
gpu[001-002]  in use   ok        4x200
gpu004        drained  ok        returns by itself
gpu005        in use   warning   node-differs: 3x200, where 4 like nodes have 4x200
gpu003        drained  critical  port-down mlx5_4:1, cable to leaf3 port 17; waits for repair'
	[[ $(<calls) == 'show nodes --all' ]]
}

@test "NODES limits the rows and the exit status, but not the comparison" {
	cluster
	run ib status 'gpu[001-002],gpu001'
	exits 0
	never_says gpu003
	run ib status gpu005
	exits 1
	says 'where 4 like nodes'
}

@test "a node whose comment is over a day old is unknown, unless its reason says more" {
	node n1 ok "shape=4x200 date=$((EPOCHSECONDS - 80000))"
	node n2 ok "shape=4x200 date=$((EPOCHSECONDS - 90000))"
	node n3 ok "shape=4x200 date=$((EPOCHSECONDS - 90000))" "$REASON"
	[[ $(ib status --json | json '[n["status"] for n in d["nodes"]]') == "['ok', 'unknown', 'critical']" ]]
}

@test "flaps need no repair, unless they have come again" {
	local flaps='slurm-ib: link-flapping mlx5_4:1: it went down'
	node n1 ok shape=4x200 "$flaps [v1]"
	node n2 ok shape=4x200 "$flaps (second time in seven days: resume it by hand) [v1]"
	[[ $(ib status --json | json '[n["waits"] for n in d["nodes"]]') == "['time', 'administrator']" ]]
}

@test "--json has each node" {
	cluster
	ib status --json >out || true
	run json '[d["nodes"][2][k] for k in "name status drained shape expected_shape waits cable".split()]' <out
	prints "['gpu003', 'critical', True, '3x200', '4x200', 'repair', 'leaf3 port 17']"
	run json '[(f["id"], f["severity"], f["subject"]) for n in d["nodes"] for f in n["findings"]]' <out
	prints "[('port-down', 'critical', 'mlx5_4:1'), ('node-differs', 'warning', 'node')]"
}

@test "--long gives what a reason and a comment of 0.2.0 can tell, of the nodes that are named" {
	node n1 ok shape=4x200
	node n2 'critical port-down a:1, too-few-ports node, hca-no-driver 0000:4f:00.0' \
		'cable=leaf3%20port%2017 critical=2 waits=repair' \
		'slurm-ib: port-down a:1: x [v1] [root@2027-01-15T08:00:00]'
	node n3 ok shape=4x200 \
		'slurm-ib: port-down a:1: x; cable to leaf4 port 2 (also lost: b:1) [v1] [root@2027-01-16T09:00:00]'
	run ib status --long
	exits 2
	says '
NODE  DEVICE        PCI           SLOT     SWITCH   PORT     SINCE                FINDING
n2    a:1           unknown       unknown  leaf3    17       2027-01-15T08:00:00  port-down
n2    0000:4f:00.0  0000:4f:00.0  unknown  unknown  unknown  unknown              hca-no-driver
n3    a:1           unknown       unknown  leaf4    2        2027-01-16T09:00:00  port-down
n3    b:1           unknown       unknown  unknown  unknown  2027-01-16T09:00:00  unknown'
	run ib status --long n1
	exits 0
	says 'No faulty port is known.'
}

@test "--long prints no control character of a comment" {
	node n1 'warning link-errors a:1' 'ports=a%251B:1,x%251B,w,%251B[2J,%250A,%25FF,1,1'
	run ib status --long
	says 'a\x1b:1  \x1b[2J  \x0a  \xff'
	never_says $'\e'
	[[ $(ib status --json | json 'len(d["nodes"][0]["faulty_ports"])') == 1 ]]
}

@test "--healed prints a host list, or nothing" {
	cluster
	run ib status --healed
	exits 0
	prints gpu004
	[[ -z $(ib status --healed gpu001) ]]
	[[ $(ib status --healed --json gpu001 | json 'd["nodes"]') == '[]' ]]
}

@test "--healed leaves out a node for which a resume would do more than undrain" {
	local state
	for state in REBOOT_REQUESTED FAIL; do
		: >nodes
		node gpu1 ok 'shape=4x200 waits=administrator' "$REASON"
		[[ $(ib status --healed) == gpu1 ]]
		sed -i "s/+DRAIN/&+$state/" nodes
		[[ -z $(ib status --healed) ]]
	done
}

@test "nodes are alike whatever the order of their features, and the sockets of their GRES" {
	local i
	for i in 1 2 3; do node "gpu$i" ok shape=8x400; done
	sed -i 's/^   CPUTot=8$/&\n   AvailableFeatures=ib,h100\n   Gres=gpu:8(S:0,1),nvme:1/' nodes
	node gpu4 ok shape=7x400
	sed -i '/^NodeName=gpu4/ { n; s/$/\n   AvailableFeatures=h100,ib\n   Gres=nvme:1,gpu:8/ }' nodes
	run ib status
	says node-differs
	sed -i s/nvme:1,gpu:8/nvme:1,gpu:4/ nodes
	run ib status
	exits 0
}

@test "a failed call is told by its cause, and not by a complaint before it" {
	printf '#!/bin/sh\necho "Ignoring obsolete FastSchedule"; cat cause; exit 1\n' >scontrol
	echo 'slurm_load_node error: Access/permission denied' >cause
	run ib status
	says PrivateData
	echo 'Unable to contact slurm controller' >cause
	run ib status
	says 'Unable to contact' 'scontrol ping'
	rm scontrol
	run ib status
	says 'correct Scontrol in ib.conf'
}

@test "--topology leaves no node out, and says when it knows no leaf" {
	node cpu1 ok shape=0
	run ib status --topology
	exits 3
	says 'no node has reported its leaf switches'
	cluster
	run ib status --topology
	exits 1
	says 'group1 Nodes=gpu[001-002]' 'group2 Nodes=gpu[003-005]' 'unplaced Nodes=cpu1' \
		'top Switches=group[1-2],unplaced' 'no leaf is known for "cpu1"' 'where there is a topology.yaml'
	[[ $(ib status --topology --json 'gpu[002-003]' | json 'd["groups"]') == "['gpu002', 'gpu003']" ]]
}

@test "it suggests RDMANodes where some nodes have no InfiniBand" {
	node cpu1 ok shape=0
	node gpu1 ok shape=4x200
	run ib status
	exits 0
	says 'no InfiniBand' RDMANodes=gpu1
	[[ $(ib status --json | json 'd["rdma_nodes"]') == gpu1 ]]
	echo RDMANodes=gpu1 >>"$CONF"
	run ib status
	never_says RDMANodes
}

@test "bad usage and an empty answer each give their cause, and status 3" {
	run ib status
	exits 3
	says PrivateData
	cluster
	run ib status 'gpu[004-009]'
	exits 3
	says 'no node "gpu[006-009]"'
	run ib status 'gpu[9-1]'
	exits 3
	says 'a range must rise'
	run ib status 'gpu[1-999999999]'
	exits 3
	says 'too many hosts'
	run ib status --healed --topology
	exits 3
	says 'not both'
	run ib status --long --healed
	exits 3
	says 'which --healed does not print'
	run ib status --topology --long
	exits 3
	says 'which --topology does not print'
}

@test "it fits a terminal, with a long host list and long words too" {
	local i width
	cluster
	for i in {11..99..2}; do node "gpu0$i" ok shape=4x200; done
	node odd "warning link-errors $(printf 'x%%1B%.0s' {1..700})" shape=4x200
	for width in 80 60 40; do
		run "$TOP/tests/command/on-terminal" $width "$BUILD/cli/slurm-ib" --config "$CONF" status
		says '099]' repair
		(($(wc -L <<<"$output") <= width))
	done
}

@test "each alert fires for its cause alone" {
	needs promtool
	promtool test rules "$TOP/tests/command/alerts.yml"
}
