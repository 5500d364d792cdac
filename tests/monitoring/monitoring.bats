#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib status under a real controller, and the dashboard on a real Prometheus.
load ../command/common

# privately FUNCTION: runs it in namespaces of its own, where every daemon ends with it.
privately() {
	((EUID == 0)) || needs 'root, for private namespaces,'
	needs slurmctld
	install -m 755 "$BUILD/cli/slurm-ib" slurm-ib
	export TOP BUILD
	# shellcheck disable=SC2016
	run unshare --net --pid --fork --mount-proc --kill-child bash -ec "$(declare -f "$1")"'
		mount -t tmpfs -o mode=755 run /run
		cp slurm-ib /run
		source "$TOP/tests/monitoring/controller.bash"
		controller_prepare
		as_user() { setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
		status() { as_user /run/slurm-ib --config /dev/null status "$@" || echo "exit $?"; }
		comment() { scontrol update "NodeName=$1" "Comment=$2"; }
		"$0"' "$1"
	exits 0
}

hidden_nodes() {
	controller_start < <(nodes n%g 4 && printf 'PartitionName=%s\n' 'a Nodes=n[1-2]' 'b Nodes=n[2-3] Hidden=YES')
	comment 'n[1-4]' 'slurm-ib: ok [v1 shape=4x200]'
	sdiag --reset >/dev/null
	status
	echo "calls: $(sdiag | grep -oP 'REQUEST_NODE_INFO .*count:\K\d+')"
}

@test "a user sees the nodes of a hidden partition and of none, with one call for the nodes" {
	privately hidden_nodes
	says 'n[1-3]  in use        ok        4x200' 'n4      no partition  ok' 'calls: 1'
	never_says exit
}

hostile_comments() {
	controller_start < <(nodes n%g 4 && echo 'PartitionName=a Nodes=ALL')
	comment n1 $'\e[2J|\x1f\n\nNodeName=ghost\n   State=IDLE'
	comment n2 "slurm-ib: warning link-errors $(printf '\e[2J"%.0s' {1..600}) [v1 shape=4x200]"
	comment n3 'slurm-ib: ok [v9 shape=4x200]'
	scontrol update NodeName=n4 State=DRAIN $'Reason=slurm-ib: port-down \e[2J: x [v1]\n\nNodeName=ghost'
	status
	status --json | sed '$d' >status.json
}

@test "what Slurm lets into a comment or reason breaks neither the table nor the JSON" {
	privately hostile_comments
	says "site's own" 'later release' 'link-errors \x1b[2J' 'port-down \x1b[2J' 'exit 2'
	never_says $'\e'
	never_says ghost
	run json '[n["status"] for n in d["nodes"]]' <status.json
	prints "['unknown', 'warning', 'unknown', 'critical']"
}

no_answer() {
	controller_start < <(nodes n%g 1 && printf '%s\n' 'PartitionName=a Nodes=ALL' PrivateData=nodes)
	status
	controller_stop
	echo Timeout=1 >/run/ib.conf
	status --config /run/ib.conf
}

@test "PrivateData and a dead controller are each named, with status 3" {
	privately no_answer
	[[ $output == *PrivateData=nodes*'exit 3'*'cannot ask the controller'*'exit 3' ]]
}

topology() {
	controller_start < <(nodes n%g 9 && echo 'PartitionName=a Nodes=ALL')
	comment 'n[1-2]' 'slurm-ib: ok [v1 shape=4x200 leaves=a.b.c.d]'
	comment n3 'slurm-ib: ok [v1 shape=4x200 leaves=a.-.c.d]'
	comment n4 'slurm-ib: ok [v1 shape=4x200 leaves=a.b.c.h]'
	comment 'n[5-8]' 'slurm-ib: ok [v1 shape=4x200 leaves=e.f.g.h]'
	status --topology | grep -v ^exit >/run/ctld/topology.conf
	controller_stop
	controller_start < <(nodes n%g 9 && printf '%s\n' 'PartitionName=a Nodes=ALL' TopologyPlugin=topology/tree)
	scontrol show topology
	grep -i 'error.*\(topo\|switch\)' /run/ctld/log || true
}

@test "slurmctld starts on the topology.conf, and finds every node in it" {
	privately topology
	says 'group1 Level=0 LinkSpeed=1 Nodes=n[1-4]' 'group2 Level=0 LinkSpeed=1 Nodes=n[5-8]' \
		'unplaced Level=0 LinkSpeed=1 Nodes=n9' 'top Level=1 LinkSpeed=1 Nodes=n[1-9]'
	never_says error
}

# n1 is healthy, with a flap and errors. n2 loses a port and a card. n3 does too, after an
# administrator has drained it. The port mlx5_3 has no cable on any.
dashboard() {
	local n
	check() { "$BUILD/prolog/slurm-ib-prolog" --sysroot "n$n" --config /run/ib.conf --node "n$n" --health || true; }
	put() { echo "$3" >"n$n/sys/class/infiniband/$1/ports/1/$2"; }
	controller_start < <(nodes n%g 3 && echo 'PartitionName=a Nodes=ALL')
	scontrol update NodeName=n3 State=DRAIN Reason=recabling
	for n in 1 2 3; do
		mkdir "/run/n$n"
		cp -a node "n$n"
		echo "StateDir=/run/n$n/state MetricsFile=/run/n$n/slurm-ib.prom GraceTime=0" >/run/ib.conf
		put mlx5_3 state '1: DOWN'
		check
		sed -i -E "/^cable port=mlx5_[0-2]/s/port=mlx5_(.):1.*/& switch_guid=1\1 switch_port=$n switch_name=leaf\1/" \
			"/run/n$n/state/state"
		check
		put mlx5_0 counters/link_downed 1
		put mlx5_0 counters/symbol_error $((n * 30))
		if ((n > 1)); then put mlx5_1 state '1: DOWN' && rm "n$n/sys/class/infiniband/mlx5_2"; fi
		check
		prometheus-node-exporter --collector.disable-defaults --collector.textfile \
			"--collector.textfile.directory=/run/n$n" "--web.listen-address=127.0.0.1:910$n" 2>/dev/null &
	done
	cat >/run/prometheus.yml <<-EOF
		global: {scrape_interval: 1s, evaluation_interval: 1s}
		rule_files: ['$TOP/share/alerts.yml']
		scrape_configs: [{job_name: node, static_configs: [{targets: ['127.0.0.1:9101', '127.0.0.1:9102', '127.0.0.1:9103']}]}]
	EOF
	prometheus --config.file=/run/prometheus.yml --storage.tsdb.path=/run/tsdb \
		--web.listen-address=127.0.0.1:9090 2>/dev/null &
	query() { promtool query instant http://127.0.0.1:9090 "$1" | sed 's/ @.*//' | grep '=>'; }
	eventually query 'count(slurm_ib_drained) == 3 and count(ALERTS{alertname="SlurmIBNeedsRepair"})'
	# shellcheck disable=SC2016 # $instance is Grafana's
	python3 -c 'import json, sys
for panel in json.load(sys.stdin)["panels"]:
    for target in panel["targets"]:
        print(panel["title"], target["expr"].replace("$instance", ".+"), sep="\t")' \
		<"$TOP/share/dashboard.json" >queries
	while IFS=$'\t' read -r title expression; do
		query "$expression" >answer
		sed "s/^/$title: /" answer
	done <queries
	query ALERTS
}

@test "each query of the dashboard answers from the prolog's metrics, through node_exporter" {
	needs prometheus
	needs prometheus-node-exporter
	machine four-cards
	privately dashboard
	says 'Healthy: {} => 1' 'Unhealthy: {} => 1' 'With warnings: {} => 0' 'by slurm-ib: {} => 1' \
		'MaxDrained: {} => 0' '15 minutes: {} => 0' 'by id: {id="port-down"} => 1' \
		'wait for: {for="repair"} => 1' 'active ports: {} => 1000000000000'
	local n1='instance="127.0.0.1:9101", job="node", port="1"' n2='instance="127.0.0.1:9102", job="node", port="1"'
	says 'subject="mlx5_2:1", switch="leaf2", switch_port="2"} => 1' \
		"not active: {device=\"mlx5_1\", $n2, switch=\"leaf1\", switch_port=\"2\"} => 1" \
		"not active: {device=\"mlx5_2\", $n2, switch=\"leaf2\", switch_port=\"2\"} => 0" \
		'not active, by switch: {switch="leaf2"} => 1' \
		"flaps{device=\"mlx5_0\", $n1, switch=\"leaf0\", switch_port=\"1\", window=\"30d\"} => 1" \
		"$n2, switch=\"leaf0\", switch_port=\"2\", window=\"30d\"} => 60" \
		'Flaps in an hour, by switch: {switch="leaf0"} => 2' 'Errors in an hour, by switch: {switch="leaf0"} => 90'
	never_says 'device="mlx5_3"'
	never_says :9103
}
