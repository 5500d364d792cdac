#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The baseline: what it holds a node to, and what trouble with BaselineDir does.

load common

setup() {
	common_setup
	machine four-cards
	after 0
	DISK=$PWD/disk
	conf "BaselineDir=$DISK"
}

guids_of_another_machine() {
	sed -i --follow-symlinks 's/^0002/0003/' "$NODE"/sys/class/infiniband/*/node_guid
}

dies_in_a_reboot() {
	port mlx5_3 state '1: DOWN'
	reboot
}

runs_and_stays_in_service() {
	run prolog
	exits 0
	in_service
}

@test "it is a file named for the node, written only when it changes" {
	health_check
	[ "$(head -n 1 "$DISK/n1.baseline")" = 'slurm-ib n1.baseline 2' ]
	local inode
	inode=$(stat -c %i.%y "$DISK/n1.baseline")
	after 60 && health_check
	reboot && after 4000 && health_check
	[ "$(stat -c %i.%y "$DISK/n1.baseline")" = "$inode" ]
	port mlx5_0 rate '400 Gb/sec (4X NDR)'
	health_check
	[ "$(stat -c %i.%y "$DISK/n1.baseline")" = "$inode" ]
	after 7600 && health_check
	grep -q 'name=mlx5_0:1 rate=400' "$DISK/n1.baseline"
}

@test "a job that has waited in vain for the controller leaves the saving to a health check" {
	conf "BaselineDir=$DISK" Timeout=2 GraceTime=0 MinPorts=5
	touch "$FAKE_SLURM/hangs"
	run prolog
	says 'no answer within Timeout'
	[ ! -e "$DISK/n1.baseline" ]
	rm "$FAKE_SLURM/hangs"
	health_check
	[ -e "$DISK/n1.baseline" ]
}

@test "BaselineDir=none keeps it for the boot only" {
	conf BaselineDir=none
	ib check --record
	port mlx5_3 state '1: DOWN'
	run ib check
	exits 2
	reboot
	run ib check
	exits 0
	[ -z "$(find . -name '*.baseline')" ]
}

@test "a cloned image's baseline is dropped, and so is the shape that Slurm has for the name" {
	health_check
	guids_of_another_machine
	dies_in_a_reboot
	health_check
	in_service
	grep -F 'ok [v1 shape=3x200' "$FAKE_SLURM/comment"
}

@test "a node that has lost its only HCA is not taken for another by its Ethernet card" {
	machine mixed-roce
	ib check --record
	local device
	for device in "$NODE"/sys/class/infiniband/*; do
		[[ $(<"$device/ports/1/link_layer") == Ethernet ]] ||
			rm "$NODE/sys/bus/pci/devices/$(basename "$(realpath "$device/device")")" "$device"
	done
	reboot
	run ib check
	exits 2
	says port-missing
}

@test "a port that boots in Ethernet mode is missed, unless LinkLayer has changed too" {
	ib check --record
	port mlx5_2 link_layer Ethernet
	reboot
	run ib check
	says 'critical: port-missing mlx5_2:1: its link layer is now Ethernet'
	conf "BaselineDir=$DISK LinkLayer=Ethernet"
	run ib check
	exits 0
}

@test "a cable that is moved to another port leaves the shape whole, but a slower link does not" {
	port mlx5_3 state '1: DOWN'
	ib check --record
	port mlx5_2 state '1: DOWN'
	port mlx5_3 state '4: ACTIVE'
	port mlx5_3 rate '100 Gb/sec (4X EDR)'
	run ib check --record
	exits 2
	port mlx5_3 rate '200 Gb/sec (4X HDR)'
	run ib check --record
	exits 0
}

@test "a BaselineDir that others may write, or that is damaged, drains nothing" {
	ib check --record
	dies_in_a_reboot
	chmod g+w "$DISK"
	runs_and_stays_in_service
	says 'trouble with BaselineDir' 'not trusted'
	chmod g-w "$DISK"
	cp "$DISK/n1.baseline" whole
	for damage in 'head -c 200' 'tr 2 x' 'sed 1s/2$/3/' 'sed s/rate=/rate=-/' gzip; do
		$damage <whole >"$DISK/n1.baseline"
		reboot
		runs_and_stays_in_service
		says 'will be replaced'
	done
}

@test "a BaselineDir that is full or read-only is still read, and check --forget says so" {
	unshare --mount --map-root-user true 2>/dev/null || needs 'a mount namespace'
	ib check --record
	dies_in_a_reboot
	export -f prolog health_check ib
	export BUILD NODE CONF DISK
	# shellcheck disable=SC2016
	for mount in 'mount --bind -o ro $DISK $DISK' \
		'cp $DISK/* saved; mount -t tmpfs -o size=4k,mode=755 t $DISK; cp saved $DISK/n1.baseline'; do
		reboot
		run unshare --mount --map-root-user bash -ec "$mount; prolog || ! ib check --forget"
		exits 0
		says 'trouble with BaselineDir' 'lost at the next reboot'
		reason_is 'slurm-ib: port-down mlx5_3:1'
		resume
	done
}

@test "nodes that share a BaselineDir keep apart" {
	ib check --record
	machine oneslurm-worker
	conf "BaselineDir=$DISK StateDir=$PWD/other"
	run ib --node ../n2 check --record
	exits 0
	[ "$(echo "$DISK"/* "$DISK"/.*.baseline)" = "$DISK/n1.baseline $DISK/..%2Fn2.baseline" ]
}

@test "a resume waives the rate that it saw and no lower, until the port has recovered" {
	health_check
	port mlx5_1 rate '100 Gb/sec (4X EDR)'
	run health_check
	resume
	runs_and_stays_in_service
	run ib check
	says 'warning: rate-low mlx5_1:1' 'waived by a resume'
	port mlx5_1 rate '50 Gb/sec (1X HDR)'
	run ib check
	exits 2
	port mlx5_1 rate '200 Gb/sec (4X HDR)'
	after 60 && health_check
	port mlx5_1 rate '100 Gb/sec (4X EDR)'
	run ib check
	exits 2
}

@test "check --forget, or excluding the port, lets a drained node return" {
	local remedy
	for remedy in 'ib check --forget' "conf BaselineDir=$DISK UndrainAfter=0 ExcludeDevices=mlx5_3"; do
		rm -rf "$STATE" "$DISK" "$FAKE_SLURM/comment"
		conf "BaselineDir=$DISK UndrainAfter=0"
		port mlx5_3 state '4: ACTIVE'
		health_check
		port mlx5_3 state '1: DOWN'
		health_check
		reason_is 'slurm-ib: port-down'
		$remedy
		health_check
		in_service
	done
}

@test "a node with no disk keeps its shape, its waiver and --forget in its comment" {
	conf BaselineDir=none UndrainAfter=0
	health_check
	dies_in_a_reboot
	health_check
	reason_is 'slurm-ib: too-few-ports node: its ports are 3x200, but were 4x200'
	resume && after 60 && health_check
	reboot && health_check
	in_service
	grep -F 'warning too-few-ports node' "$FAKE_SLURM/comment"
	ib check --forget
	health_check
	reboot && health_check
	grep -F 'ok [v1 shape=3x200' "$FAKE_SLURM/comment"
}

@test "a drained node with no disk returns if its dead port is excluded, and not for another" {
	conf BaselineDir=none UndrainAfter=0
	health_check
	port mlx5_3 state '1: DOWN'
	health_check
	reboot
	conf BaselineDir=none UndrainAfter=0 ExcludeDevices=mlx5_9
	health_check
	reason_is 'slurm-ib: port-down mlx5_3:1'
	conf BaselineDir=none UndrainAfter=0 ExcludeDevices=mlx5_3
	health_check
	in_service
}

@test "a dead rail is not pinned, and is not judged once it is accepted" {
	machine dgx-a100
	port mlx5_7 state '1: DOWN'
	run ib config
	exits 2
	says mlx5_7:1
	ib check --forget
	reboot
	run ib check
	exits 0
	ib config
	run ib doctor
	never_says port-down
}

@test "check --forget under the host's name is kept for the node that the prolog knows" {
	machine four-cards
	health_check
	port mlx5_3 state '1: DOWN'
	ib --node some-host check --forget
	[ ! -e "$STATE/some-host.baseline" ]
	reboot
	health_check
	in_service
}

@test "the prolog reads its node's baseline, though a command came first under the host's name" {
	machine four-cards
	health_check
	reboot
	port mlx5_3 state '1: DOWN'
	ib --node some-host check --record
	health_check
	reason_is 'slurm-ib: port-down'
}

@test "a waiver outlasts a run that could not read what it is about" {
	local file value
	for file in ports/1/rate device/current_link_width; do
		rm -rf "$STATE" "${FAKE_SLURM:?}"/*
		machine dgx-h100
		health_check
		file=sys/class/infiniband/mlx5_0/$file
		value=8
		put "$file" $value && health_check
		resume && health_check
		put "$file" Unknown && health_check
		put "$file" $value && health_check
		in_service
	done
}

@test "a node is not undrained because what was wrong can no longer be read" {
	local change file bad unreadable
	for change in 'device/current_link_width 8 255' 'device/current_link_speed 2.5 Unknown' \
		'ports/1/pkeys/0 0x8002 ?'; do
		read -r file bad unreadable <<<"$change"
		rm -rf "$STATE" "${FAKE_SLURM:?}"/*
		machine dgx-h100
		conf UndrainAfter=0 PKey=0x7fff
		health_check
		in_service
		file=sys/class/infiniband/mlx5_0/$file
		cp "$NODE/$file" good
		put "$file" "$bad" && health_check
		put "$file" "$unreadable"
		run health_check
		says 'mlx5_0:1 has not recovered'
		cp good "$NODE/$file" && health_check
		in_service
	done
}
