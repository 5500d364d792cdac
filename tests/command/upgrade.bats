#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What earlier releases left on a drained node. The README in each release's directory tells its story.

load common

setup() {
	common_setup
	machine dgx-a100
	DISK=$PWD/disk
	conf "BaselineDir=$DISK UndrainAfter=0"
	# shellcheck disable=SC2034 # common.bash reads it
	BOOTED=$((1800000000 - 4000))
	after 480
	port mlx5_0 counters/link_downed 2
	port mlx5_2 state '1: DOWN'
	echo IDLE+DRAIN >"$FAKE_SLURM/state"
}

from_0_1() {
	OLD=$BATS_TEST_DIRNAME/release-766ad79/drained
	install -D -m 644 -t "$STATE" "$OLD"/state/*
	install -m 644 "$OLD/reason" "$FAKE_SLURM"
}

from_0_2() {
	OLD=$BATS_TEST_DIRNAME/release-c67f44a
	install -D -m 644 -t "$STATE" "$OLD"/state/*
	install -D -m 644 -t "$DISK" "$OLD/n1.baseline"
	install -m 644 "$OLD"/{reason,comment} "$FAKE_SLURM"
	port mlx5_1 state '1: DOWN'
}

check_at() {
	after "$1"
	run health_check
	never_says 'will be replaced'
}

stays_drained_until_repaired() {
	check_at 540
	check_at 600
	reason_is 'slurm-ib: '
	port mlx5_2 state '4: ACTIVE'
	check_at 660
	in_service
}

a_third_flap_drains() {
	port mlx5_0 counters/link_downed 3
	check_at 720
	reason_is 'slurm-ib: link-flapping mlx5_0:1: the link went down 3 times'
}

a_resume_accepts_the_port() {
	check_at 540
	resume
	check_at 600
	in_service
	run ib check
	says 'warning: port-down mlx5_2:1'
}

@test "0.1.0: in mid-boot, the drain and the flaps survive" {
	from_0_1
	stays_drained_until_repaired
	a_third_flap_drains
}

@test "0.1.0: its reason alone holds the node after a reboot" {
	from_0_1
	reboot
	stays_drained_until_repaired
}

@test "0.1.0: a resume accepts what it drained for" {
	from_0_1
	a_resume_accepts_the_port
}

@test "0.1.0: each reason that it wrote is ours, and none that somebody has added to" {
	local reason
	port mlx5_2 state '4: ACTIVE'
	conf BaselineDir=none UndrainAfter=never
	while read -r reason; do
		echo "$reason" | tee "$FAKE_SLURM/reason"
		rm -rf "$STATE" && health_check
		grep -q '^standing phase=drained' "$STATE/state"
		echo "$reason, ticket 7" >"$FAKE_SLURM/reason"
		rm -r "$STATE" && health_check
		grep -q '^standing phase=in-service' "$STATE/state"
	done <"$BATS_TEST_DIRNAME/release-766ad79/reasons"
}

@test "0.2.0: check shows the drain, the waiver, the flaps and the cable, and changes no file" {
	from_0_2
	run ib check --history
	says 'warning: port-down mlx5_1:1' 'waived by a resume' 'cable to leaf3 port 17' \
		'drained by slurm-ib since 2027-01-15T08:06:00; it waits for repair' 'mlx5_0:1  2 between'
	diff -r "$OLD/state" "$STATE"
}

@test "0.2.0: in mid-boot, the drain, the waiver and the flaps survive" {
	from_0_2
	check_at 480
	cmp "$OLD/reason" "$FAKE_SLURM/reason"
	grep 'critical port-down mlx5_2:1, port-down mlx5_1:1 .*cable=leaf3%20port%2017 .*date=' "$FAKE_SLURM/comment"
	[[ ! -e $STATE/history && ! -e $STATE/drains && ! -e $STATE/fabric ]]
	stays_drained_until_repaired
	a_third_flap_drains
}

@test "0.2.0: a resume accepts what it drained for" {
	from_0_2
	a_resume_accepts_the_port
}

@test "0.2.0: so does one that came before the first check of this release" {
	from_0_2
	resume
	check_at 540
	in_service
}

@test "0.2.0: after a reboot, its baseline keeps the waiver and the cable" {
	from_0_2
	reboot
	run ib check
	says 'warning: port-down mlx5_1:1' 'critical: port-down mlx5_2:1' 'cable to leaf3 port 17'
	stays_drained_until_repaired
}

@test "0.2.0: with no disk, its reason and comment keep the shape and the waiver" {
	from_0_2
	reboot
	rm -r "$DISK"
	stays_drained_until_repaired
}

@test "0.2.0: a storage port drains until a healthy check has shown the roles" {
	from_0_2
	port mlx5_4 state '1: DOWN'
	run ib check
	says 'critical: port-down mlx5_4:1'
	port mlx5_4 state '4: ACTIVE'
	stays_drained_until_repaired
	port mlx5_4 state '1: DOWN'
	check_at 720
	in_service
	says 'warning: port-down mlx5_4:1'
}
