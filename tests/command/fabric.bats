#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What is saved of the fabric, on a node that cannot ask. tests/lab/fabric has nodes that can.

load common

ALL=mlx5_0:1,mlx5_1:1,mlx5_2:1,mlx5_3:1

setup() {
	common_setup
	machine lassen
	after 0
	health_check
}

pool_is() {
	run ib plan --ib-devices=all
	says "UCX_NET_DEVICES=$1"
	never_says "UCX_NET_DEVICES=$1,mlx5"
}

manager_lid() {
	local device
	for device in "${@:2}"; do port "$device" sm_lid "$1"; done
}

# learned KEY=VALUE...: as if the health check had heard this through mlx5_1.
learned() {
	sed -i "/^cable port=mlx5_1:1 /s|\$| switch_guid=7 switch_port=17 switch_name=leaf3 $*|" "$STATE/state"
}

cut_off() {
	learned uplink=40 cut_off=1 silent_since=1800000000 manager_asked=1800000000
}

@test "a failover changes no job's ports, even if a health check falls into it" {
	manager_lid 0x9 mlx5_0
	pool_is $ALL
	after 300
	health_check
	pool_is $ALL
	manager_lid 0x9 mlx5_{1,2,3}
	pool_is $ALL
	after 600
	health_check
	pool_is $ALL
}

@test "nor does it for a port that was down until after it" {
	port mlx5_2 state '1: DOWN'
	health_check
	manager_lid 0x9 mlx5_{0,1,2,3}
	port mlx5_2 state '4: ACTIVE'
	pool_is $ALL
}

@test "ports that still disagree after two minutes are two fabrics" {
	manager_lid 0x9 mlx5_0
	health_check
	after 120
	health_check
	pool_is mlx5_1:1,mlx5_2:1,mlx5_3:1
}

@test "a job's prolog judges by what was saved, for an hour, and not under Fabric=no" {
	cut_off
	after 3601
	prolog
	after 3600
	conf Fabric=no
	prolog
	in_service
	conf
	run prolog
	exits 1
	reason_is 'slurm-ib: port-isolated mlx5_1:1: '
	says '; cable to leaf3 port 17'
}

@test "a link that has gone down since ends what was saved of it" {
	cut_off
	port mlx5_1 counters/link_downed 1
	after 400
	prolog
	in_service
}

@test "the baseline names the cable of a card that is gone after a reboot" {
	learned
	health_check
	[[ $(<"$FAKE_SLURM/comment") =~ leaves=-\.[0-9a-f]{6}\.-\.- ]]
	reboot
	rm "$NODE/sys/class/infiniband/mlx5_1"
	health_check
	[[ $(<"$FAKE_SLURM/reason") == 'slurm-ib: port-missing mlx5_1:1: '*'; cable to leaf3 port 17 ['* ]]
	[[ $(<"$FAKE_SLURM/comment") == *' cable=leaf3%20port%2017 '* ]]
}

@test "the metrics name the cable of a port that has been down since boot" {
	learned
	health_check
	reboot
	port mlx5_1 state '1: DOWN'
	conf "MetricsFile=$PWD/ib.prom"
	health_check
	grep -Fx 'slurm_ib_port_cable{device="mlx5_1",port="1",switch="leaf3",switch_port="17"} 1' ib.prom
}

@test "a lost card keeps its series, by its address once another card has its name" {
	local cable='switch="leaf3",switch_port="17"'
	needs promtool
	conf "MetricsFile=$PWD/ib.prom"
	learned
	health_check
	after 60 && port mlx5_1 counters/link_downed 2 && health_check
	reboot
	rm "$NODE/sys/class/infiniband/mlx5_1"
	health_check
	run cat ib.prom
	says 'slurm_ib_port_state{device="mlx5_1",port="1"} 0' \
		"slurm_ib_port_compute{device=\"mlx5_1\",port=\"1\",$cable} 1" \
		"slurm_ib_port_flaps{device=\"mlx5_1\",port=\"1\",$cable,window=\"30d\"} 2" \
		"id=\"port-missing\",severity=\"critical\",subject=\"mlx5_1:1\",$cable} 1"

	reboot
	mv "$NODE"/sys/class/infiniband/mlx5_{2,1}
	health_check
	promtool check metrics <ib.prom
	run grep '^slurm_ib_port_\(state\|cable\)' ib.prom
	says 'state{device="mlx5_1",port="1"} 4' 'state{device="0003:01:00.1",port="1"} 0' \
		"cable{device=\"0003:01:00.1\",port=\"1\",$cable} 1"
	never_says 'cable{device="mlx5_1"'
}

@test "a switch's name cannot break the metrics" {
	needs promtool
	conf "MetricsFile=$PWD/ib.prom"
	learned 'switch_name=a%22}%5C%0Ab%FF'
	health_check
	port mlx5_1 state '1: DOWN'
	health_check
	promtool check metrics <ib.prom
	grep -F 'subject="mlx5_1:1",switch="a_}\\\\x0ab\\xff",switch_port="17"} 1' ib.prom
}

@test "a snapshot holds what was saved, and takes nothing from the StateDir where it is replayed" {
	ib snapshot plain
	learned
	ib snapshot cabled
	port mlx5_1 state '1: DOWN'
	echo '1: DOWN' | tee {plain,cabled}/sys/class/infiniband/mlx5_1/ports/1/state
	NODE=plain run ib check
	never_says leaf3
	rm "$STATE/state"
	NODE=cabled run ib check
	says 'cable to leaf3 port 17'
}

@test "a refusal that 0.2.0 saved for the boot no longer holds, and the rest of its record does" {
	learned obstacle=refused
	run ib ports
	says 'leaf3 port 17'
	health_check
	run cat "$STATE/state"
	never_says refused
}

@test "check --forget forgets the fabric too" {
	learned obstacle=refused
	ib check --forget
	run cat "$STATE/state"
	says mlx5_1:1
	never_says leaf3
}

@test "the cable stands in the 255 bytes of a reason that slurmdbd keeps" {
	local name
	name=$(printf 'leaf%.0s' {1..15})
	learned "switch_name=$name"
	health_check
	port mlx5_1 state '2: INIT'
	health_check
	[[ $(head -c 255 "$FAKE_SLURM/reason") == 'slurm-ib: port-init mlx5_1:1: INIT'*"cable to $name port 17"* ]]
}
