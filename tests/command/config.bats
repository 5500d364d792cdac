#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# ib.conf as a file, and slurm-ib config.

load common

pin() {
	ib config >pinned
	mv pinned "$CONF"
}

@test "every machine passes under its own pinned settings, and its tasks get the same ports" {
	for file in "$TOP"/tests/cases/machines/*.toml; do
		machine "$(basename "$file" .toml)"
		conf
		ib plan --json --ib-rails=9 >before
		pin
		ib check
		ib plan --json --ib-rails=9 | diff before -
	done
}

@test "a pinned node fails once it loses a port, speed or lanes" {
	machine dgx-h100
	pin
	local device=sys/class/infiniband/mlx5_9 change file
	for change in 'ports/1/state|1: DOWN|port-down' 'ports/1/rate|200 Gb/sec (4X HDR)|rate-low' \
		'device/current_link_width|8|pcie-narrow' 'device/current_link_speed|8.0 GT/s PCIe|pcie-slow'; do
		IFS='|' read -r file text id <<<"$change"
		cp "$NODE/$device/$file" kept
		put "$device/$file" "$text"
		run ib check
		exits 2
		says "$id mlx5_9:1"
		cp kept "$NODE/$device/$file"
	done
}

@test "pinning keeps the site's other settings, finds the subnet, and refuses an unhealthy node" {
	machine oneslurm-worker
	conf TCPFallback=no MinRate=400
	[ "$(ib config --json | json '[d["settings"][k] for k in ("TCPFallback", "MinRate", "IPoIBSubnet")]')" = \
		"['no', '200', '10.20.0.0/24']" ]
	port mlx5_0 state '2: INIT'
	run ib config
	exits 2
	says 'fix it first' port-init
}

@test "pinning says what it lowers, and which ports the minimums do not hold" {
	machine lassen
	conf MinRate=400
	put sys/class/infiniband/mlx5_0/device/current_link_width 4
	put sys/class/infiniband/mlx5_0/device/max_link_width 4
	run ib config
	says '# MinRate was 400' MinPCIeWidth=4 "would still pass: mlx5_1:1,mlx5_2:1,mlx5_3:1"
}

@test "pinning refuses a Devices that names a dead port, an absent one, or none" {
	machine lassen
	port mlx5_1 state '1: DOWN'
	for devices in mlx5_0,mlx5_1 mlx5_9 'mlx4*'; do
		conf "Devices=$devices"
		run ib config
		exits 2
		says 'fix it first' Devices
	done
}

@test "the sample is valid as it is, and with each line switched on" {
	machine ethernet-only
	CONF=$TOP/conf/ib.conf ib check
	sed 's/^#\([A-Z]\)/\1/' "$TOP/conf/ib.conf" >"$CONF"
	run ib plan
	exits 0
}

@test "the examples of the manual and the sample pass on the DGX H100 that they are for" {
	machine dgx-h100
	local example
	for example in "$(sed -n '/^.SH EXAMPLE/,/^.fi/ { /^\./d; s/\\-/-/g; p }' "$TOP/docs/man/ib.conf.5.in")" \
		"$(sed -n 's/^#NodeName/NodeName/p' "$TOP/conf/ib.conf")"; do
		conf "$example"
		run ib --node gpu01 check
		prints 'gpu01 is healthy: 8 active InfiniBand ports'
	done
}

@test "the worked example for a mixed cluster passes each kind of node, and holds what it says" {
	local pair
	for pair in cpu001:one-card gpu001:dgx-h100 roce01:h100-roce eth01:ethernet-only; do
		machine "${pair#*:}"
		conf "$(awk '/^```/ { inside = /ini$/; next } inside' "$TOP/docs/operating.md")"
		run ib --node "${pair%:*}" check
		exits 0
	done
	run ib --node cpu001 check
	exits 2
	says too-few-ports
}

@test "a file that cannot be used is refused with the remedy" {
	machine oneslurm-worker
	head -c 1048577 /dev/zero | tr '\0' '#' >"$CONF"
	run ib check
	exits 3
	says 'larger than 1 MiB'
	echo MinPorts=1 | iconv -t UTF-16 >"$CONF"
	run ib check
	says 'ib.conf:1' 'save it as UTF-8'
	conf && chmod o+w "$CONF"
	run ib check
	says 'chmod o-w'
	ln -s unmounted/ib.conf dangling
	CONF=dangling run prolog
	says 'not checked' 'link to nothing'
	CONF=$NODE run ib check
	exits 3
	says 'Is a directory'
}

@test "a bad line for other nodes is check's warning, and nothing to a job" {
	machine oneslurm-worker
	conf 'NodeName=n[2-9] MinRat=1'
	run ib check
	exits 1
	says config-line ib.conf:2 'did you mean MinRate'
	ib plan
}

@test "a name that only its domain keeps from matching, and a %n in a path, are pointed out" {
	machine four-cards
	for line in 'NodeName=n1.example.org MinPorts=9' RDMANodes=N[1-4] "MetricsFile=$PWD/%n.prom"; do
		conf "$line"
		run ib check
		exits 1
		says "warning: config-line ${line%%=*}"
	done
}
