#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Where a faulty port is, and since when: from a node's checks to status --long, and in ports.
load common

setup() {
	common_setup
	export TZ=UTC
	machine dgx-a100
	after 0
	slot 4 0000:54:00
	health_check
	sed -i '/^cable port=mlx5_3:1 /s|$| switch_guid=7 switch_port=17 switch_name=leaf3|' "$STATE/state"
	health_check
}

# slot NAME ADDRESS
slot() {
	put "sys/bus/pci/slots/$1/address" "$2"
}

# bridge_above ADDRESS STEPS: the address of a bridge on its path, less the function.
bridge_above() {
	realpath "$NODE/sys/bus/pci/devices/$1" | awk -F/ "{ print substr(\$(NF - $2), 1, 10) }"
}

unbind() {
	rm "$NODE/sys/class/infiniband/$1"
}

# pull DEVICE ADDRESS
pull() {
	unbind "$1"
	rm "$NODE/sys/bus/pci/devices/$2"
}

# ask OPTION...: runs status on what the node has left with Slurm, and squeezes its blanks.
ask() {
	printf '#!/bin/sh\n%q show node n1 | sed "1s/$/ CPUTot=8/; s/2026-01-01T00:00/2027-01-15T09:00/"\n' \
		"$TOP/tests/command/fake-scontrol" >scontrol
	chmod +x scontrol
	echo "Scontrol=$PWD/scontrol" >login.conf
	CONF=login.conf run ib status "$@"
	output=$(tr -s ' ' <<<"$output")
}

@test "a healthy node's comment has none of it" {
	run cat "$FAKE_SLURM/comment"
	says 'slurm-ib: ok ['
	never_says ports=
}

@test "each faulty port has its place and time, also a warning's and past the three that are listed" {
	after 60
	port mlx5_4 state '1: DOWN'
	health_check
	after 120
	for device in mlx5_{0,1,2,3}; do port "$device" state '1: DOWN'; done
	health_check
	ask --long
	exits 2
	says 'n1 mlx5_0:1 0000:0c:00.0 unknown unknown unknown 2027-01-15T08:02:00 port-down' \
		'n1 mlx5_3:1 0000:54:00.0 4 leaf3 17 2027-01-15T08:02:00 port-down' \
		'n1 mlx5_4:1 0000:61:00.0 unknown unknown unknown 2027-01-15T08:01:00 port-down'
	ask --json
	run json '[list(p.values()) for p in d["nodes"][0]["faulty_ports"][3:]]' <<<"$output"
	prints "[['mlx5_3:1', 'port-down', 'critical', '0000:54:00.0', '4', 'leaf3', 17, 1800000120], \
['mlx5_4:1', 'port-down', 'warning', '0000:61:00.0', None, None, None, 1800000060]]"
}

@test "the comment stays as it is while the fault does, with jobs between the checks" {
	lose_a_port
	health_check
	local before seconds
	before=$(calls ' Comment=')
	for seconds in 300 600 900; do
		after $seconds
		run prolog
		health_check
	done
	(($(calls ' Comment=') == before))
	[[ $(<"$FAKE_SLURM/comment") == *' ports=mlx5_3:1,port-down,c,0000:54:00.0,4,leaf3,17,1800000000 '* ]]
}

@test "so it does on a node that can save nothing" {
	conf StateDir=/dev/null/state Devices=mlx5_3
	lose_a_port
	run health_check
	grep -F 'ports=mlx5_3:1,port-down,c,0000:54:00.0,4,,, ' "$FAKE_SLURM/comment"
}

@test "a fault that comes back has a new time" {
	port mlx5_4 state '1: DOWN'
	health_check
	port mlx5_4 state '4: ACTIVE'
	after 60
	health_check
	port mlx5_4 state '1: DOWN'
	after 120
	health_check
	ask --long
	says '2027-01-15T08:02:00 port-down'
}

@test "a card that is gone after a reboot keeps its slot and cable, and the time of its drain" {
	pull mlx5_3 0000:54:00.0
	rm -r "$NODE/sys/bus/pci/slots"
	health_check
	after 7200
	reboot
	health_check
	ask --long
	says 'n1 mlx5_3:1 0000:54:00.0 4 leaf3 17 2027-01-15T09:00:00 port-missing'
}

@test "so does one that Devices names" {
	conf Devices=mlx5_2,mlx5_3
	pull mlx5_3 0000:54:00.0
	health_check
	ask --long
	says 'n1 mlx5_3 0000:54:00.0 4 leaf3 17 2027-01-15T08:00:00 port-missing'
}

@test "a card behind a PCIe switch is in the nearest slot above it, in a snapshot too" {
	slot 'Riser 2' "$(bridge_above 0000:4b:00.0 2)"
	slot 0-1 0000:4b:00
	ib snapshot copy
	for root in "$NODE" copy; do
		run json '[p["slot"] for p in d["ports"][1:4]]' < <(NODE=$root ib ports --json)
		prints "[None, 'Riser 2', '4']"
	done
}

@test "a job's prolog reads no slot" {
	opens() {
		"$PYTHON" "$BATS_TEST_DIRNAME/count-opens" "$NODE" "$BUILD/prolog/slurm-ib-prolog" \
			--sysroot "$NODE" --config "$CONF" --node n1
	}
	run opens
	says slots/4/address
	SLURM_JOB_ID=7 run opens
	says mlx5_3/ports/1/state
	never_says slots
}

@test "ports lists a card that is gone and one with no driver, apart from those that work" {
	pull mlx5_3 0000:54:00.0
	unbind mlx5_2
	run ib ports
	output=$(tr -s ' ' <<<"$output")
	says 'mlx5_3:1 GONE - 0000:54:00.0 - - - leaf3 port 17 no: its card in slot 4 is gone' \
		'mlx5_2:1 NO_DRIVER - 0000:4b:00.0 1 - - - no: its card has no RDMA device'
	ib ports --json >out
	run json '[(p["name"], p["state"], p["usable"], p["in_pool"]) for p in d["lost_ports"]]' <out
	prints "[('mlx5_2:1', 'NO_DRIVER', False, False), ('mlx5_3:1', 'GONE', False, False)]"
	[[ $(json 'len(d["ports"]), d["lost_ports"][1]["cable"]["switch"]' <out) == "(10, 'leaf3')" ]]
	run ib ports --tree
	says $'Gone\n`-- mlx5_3:1     0000:54:00.0  cable to leaf3 port 17' '    |-- mlx5_2:1     0000:4b:00.0  (left out'
	conf ExcludeDevices=54:00.0,4b:00.0
	[[ $(ib ports --json | json 'd["lost_ports"]') == '[]' ]]
}

@test "ports lists a card that has never had a driver, once" {
	rm -r "$STATE"
	unbind mlx5_3
	unbind mlx5_4
	run json '[(p["name"], p["slot"], p["device"]) for p in d["lost_ports"]]' < <(ib ports --json)
	prints "[('0000:54:00.0', '4', None), ('0000:61:00.0', None, None)]"
}

@test "a port that takes the name of a lost one does not take its cable" {
	pull mlx5_3 0000:54:00.0
	local device
	device=$(realpath "$NODE/sys/class/infiniband/mlx5_4")
	unbind mlx5_4
	mv "$device" "${device%4}3"
	ln -sr "${device%4}3" "$NODE/sys/class/infiniband/mlx5_3"
	run json '[(p["pci"], bool(p["cable"])) for p in d["ports"] + d["lost_ports"] if p["name"] == "mlx5_3:1"]' \
		< <(ib ports --json)
	prints "[('0000:61:00.0', False), ('0000:54:00.0', True)]"
}
