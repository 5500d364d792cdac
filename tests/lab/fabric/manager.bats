#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A subnet manager that dies, hangs or hands over, and two fabrics that look like one.
load fabric

every_node_warns_and_none_drains() {
	local node
	run ! manager_answers n2-0
	next_round
	verdict_is n2
	run on n2 'ib doctor'
	says 'sm-silent mlx5_0:1: no subnet manager answers just now'
	later 120
	health_check
	for node in "${NODES[@]}"; do
		verdict_is "$node" 'warning sm-silent mlx5_0:1' 'warning sm-silent mlx5_1:1'
	done
	nothing_drained
	run as_user 'srun -Q -N5 true'
	succeeded
}

# fail_over: from sm1 to sm2. The sysroots keep the old LID until `fabric sync`.
fail_over() {
	fabric manager sm2
	fabric kill sm1
	wait_for 120 follow_sm2
}

follow_sm2() {
	local card
	for card in n{1,2}-{0,1}; do
		fabric at "$card" sminfo -t 200 2>&1 | grep -q 'priority 8 .*MASTER' || return
	done
}

# Each of n1 and n2 gets a port on the storage fabric.
add_storage() {
	fabric manager sm3
	plug n1 mlx5_2 storage 1
	plug n2 mlx5_2 storage 2
	port_reads n2 mlx5_2 sm_lid "$(<"$(port_directory n2 mlx5_0)/sm_lid")"
}

job_gets() {
	run ports_of_job 'n[1-2]'
	succeeded
	[[ $(grep -c "^n[12] $1\$" <<<"$output") == 2 ]] || fail "expected $1 on both nodes"
}

@test "a dead manager makes every node warn, and the warning ends with its return" {
	run on n2 'ib doctor'
	says "subnet manager $(fabric at n2-0 sminfo | sed 's/.* guid 0x\([0-9a-f]*\),.*/0x0\1/') answers"
	fabric kill sm1
	every_node_warns_and_none_drains
	fabric manager sm1
	health_check n2
	verdict_is n2
}

@test "a hung manager does the same, and under a short Timeout is no hung card" {
	fabric hang sm1
	every_node_warns_and_none_drains
	ib_conf Timeout=3
	for _ in 1 2; do next_round n2; done
	verdict_is n2 'warning sm-silent mlx5_0:1' 'warning sm-silent mlx5_1:1'
}

@test "a node with eight ports hears of a hung manager on each, in the time that it has" {
	cp "$BATS_TEST_DIRNAME/node.toml" "$BATS_TEST_TMPDIR"
	for card in {3..7}; do
		echo "mlx5_$card = { pci = \"0000:9$card:00.0\", numa = 1, rate = 200 }"
	done >>"$BATS_TEST_TMPDIR/node.toml"
	find "$LAB/sysroots/n2" -mindepth 1 -delete
	"$BATS_TEST_DIRNAME/lay-node" "$BATS_TEST_TMPDIR/node.toml" "$LAB/sysroots/n2"
	later 0
	for card in {2..7}; do plug n2 "mlx5_$card" "spine$((card % 2 + 1))" $((card / 2 + 4)); done
	health_check n2
	fabric hang sm1
	# Too short for all eight: each check goes on where the last one stopped.
	ib_conf Timeout=6
	all_warn() {
		later 120
		health_check n2
		run on n2 'as-user ib check'
		[[ $(grep -c sm-silent <<<"$output") == 8 ]]
	}
	wait_for 120 all_warn
	never_says probe-
	nothing_drained
}

@test "a failover drains nothing and changes no job's ports, midway or after a reboot" {
	job_gets mlx5_0:1,mlx5_1:1
	old=$(<"$(port_directory n2 mlx5_1)/sm_lid")
	fail_over
	fabric sync
	run ! port_reads n2 mlx5_1 sm_lid "$old"
	# One port has not heard yet.
	echo "$old" >"$(port_directory n2 mlx5_1)/sm_lid"
	job_gets mlx5_0:1,mlx5_1:1
	health_check n1 n2
	job_gets mlx5_0:1,mlx5_1:1

	fabric sync
	reboot_node n1
	next_round
	job_gets mlx5_0:1,mlx5_1:1
	verdict_is n2
	nothing_drained
}

@test "a port that was unplugged during a failover has not moved" {
	unplug n2 mlx5_1
	health_check n2
	fabric manager sm2
	fabric kill sm1
	wait_for 120 manager_answers n2-0
	plug n2 mlx5_1 leaf1-1 2
	wait_for 120 follow_sm2
	fabric sync
	for _ in 1 2; do next_round n1 n2; done
	verdict_is n1
	verdict_is n2
	nothing_drained
}

@test "no rank gets a port of another fabric with the same prefix and manager's LID" {
	add_storage
	health_check n1 n2
	job_gets mlx5_0:1,mlx5_1:1
	never_says fabric-ambiguous
	ib_conf DefaultDevices=auto
	run as_user 'srun -Q -w n[1-2] -n4 show UCX_NET_DEVICES'
	says mlx5_0:1
	never_says mlx5_2

	# Without the questions, they look like one.
	ib_conf Fabric=no
	job_gets mlx5_0:1,mlx5_1:1,mlx5_2:1
}

@test "of two equal fabrics like nodes take the same and warn, also after a failover and a reboot" {
	add_storage
	ib_conf ExcludeDevices=mlx5_1
	health_check n1 n2
	job_gets mlx5_0:1
	says fabric-ambiguous

	# Its manager's LID is now higher than the storage fabric's.
	fail_over
	fabric sync
	reboot_node n1
	next_round n1 n2
	job_gets mlx5_0:1
}

@test "a switch that never had an uplink isolates nobody when its manager dies" {
	add_storage
	health_check n2
	fabric kill sm3
	next_round n2
	next_round n2
	verdict_is n2 'warning sm-silent mlx5_2:1'
}
