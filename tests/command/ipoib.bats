#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib ipoib.

load common

setup() {
	common_setup
	machine oneslurm-worker
}

oneslurm() {
	put run/one-context/one_env "export ONEAPP_SLURM_INFINIBAND_ENABLE=\"YES\"
export ONEAPP_SLURM_IPOIB_SUBNET=\"$1\""
}

@test "a stock OneSlurm worker needs no setting" {
	oneslurm 10.20.0.0/24
	run ib ipoib
	prints 10.20.0.11/24
	ib check
	[ "$(ib ipoib --subnet 10.0.0.0/8 --json | json 'd["address"], d["interface"]')" = "('10.16.0.11/8', 'ib0')" ]
}

@test "a bad subnet in OneSlurm's context warns, and is not printed" {
	oneslurm secret
	run ib check
	exits 1
	says ONEAPP_SLURM_IPOIB_SUBNET
	never_says secret
}

@test "with no subnet, or no address to derive from, it says which" {
	run ib ipoib
	exits 3
	says IPoIBSubnet
	put addresses 'eth0 172.16.0.255/16'
	run ib ipoib --subnet 10.20.0.0
	exits 2
	says 'all 0 or all 255'
}

@test "the netplan file is OneSlurm's, is replaced by rename, and netplan accepts it" {
	needs netplan
	oneslurm 10.20.0.0/16
	local file=$NODE/etc/netplan/90-oneslurm-ipoib.yaml
	put etc/netplan/90-oneslurm-ipoib.yaml old
	ln "$file" earlier
	ib ipoib --netplan
	[ "$(cat earlier)" = old ]
	[ "$(stat -c %a "$file")" = 644 ]
	printf '%s\n' network: '  version: 2' '  ethernets:' '    ib0:' '      dhcp4: false' '      addresses:' \
		'        - 10.20.0.11/16' | diff - "$file"
	ib ipoib --netplan named && cmp named "$file"
	ib ipoib --netplan - | cmp - "$file"
	# The generator alone: "netplan generate" would also have udev and systemd reload.
	/usr/libexec/netplan/generate --root-dir "$NODE"
	grep -qx Address=10.20.0.11/16 "$NODE"/run/systemd/network/*ib0.network
}

@test "netplan never replaces what is not a plain file" {
	mkfifo pipe
	run ib ipoib --subnet 10.20.0.0 --netplan pipe
	exits 3
	[ -p pipe ]
}

@test "--hosts reports those that would share an address or get none" {
	conf IPoIBSubnet=10.20.0.0/24
	run ib ipoib --hosts '172.16.0.[1-3],172.16.0.2'
	exits 0
	run ib ipoib --hosts $'172.16.[0-1].7\n172.16.0.255' localhost
	exits 2
	says 'ipoib-collision 10.20.0.7: 172.16.0.7, 172.16.1.7' 'ipoib-address 172.16.0.255' 'ipoib-address localhost'
	[ "$(ib ipoib --subnet 10.20.0.0/16 --json --hosts '172.16.[0-1].7' | json '[h["address"] for h in d["hosts"]]')" = \
		"['10.20.0.7/16', '10.20.1.7/16']" ]
	run ib ipoib --hosts 'n[1-99999999]'
	exits 3
	says 65536
}
