#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What is sent, and that a fabric which does not answer changes no verdict.
load fabric

setup() {
	fabric_setup
}

# The node is healthy, also when the manager dies, and is drained for a port that goes down.
judged_as_without_the_fabric() {
	health_check n2
	fabric kill sm1
	for _ in 1 2 3; do next_round n2; done
	verdict_is n2
	run on n2 'ib doctor'
	says "whether a subnet manager answers: $1"
	port_down n2 mlx5_1
	health_check n2
	drained n2 'slurm-ib: port-down mlx5_1:1: '
	run node_reason n2
	never_says 'cable to'
}

@test "a port gets seven Gets about every ten minutes, and jobs and users send none" {
	health_check n2
	# The walk: two ports with no cable, and then an uplink and its neighbour.
	[ "$(datagrams n2 mlx5_0)" = $((7 + 4)) ]
	[ "$(datagrams n2 'method=01 .* retries=0')" = "$(datagrams n2)" ]

	forget_datagrams
	later 470
	health_check n2
	later 250
	as_user 'srun -Q -N5 --ib-devices=auto true'
	on n2 'as-user ib check; as-user ib ports; as-user ib doctor' >/dev/null
	[ "$(cat "$LAB"/log/datagrams-* 2>/dev/null | wc -l)" = 0 ]
	health_check n2
	health_check n2
	[ "$(datagrams n2 mlx5_0) $(datagrams n2 mlx5_1) $(datagrams n2)" = '7 7 14' ]
}

@test "datagrams are sent and parsed as nobody" {
	health_check n2
	on n2 'ib ports && ib doctor' >/dev/null || true
	(($(datagrams n2) > 30))
	[ "$(datagrams n2 'uid=65534$')" = "$(datagrams n2)" ]
}

@test "no lock is held while a switch is asked, so a job's prolog does not wait for a silent one" {
	health_check n2
	fabric hang sm1
	later 720
	forget_datagrams
	health_check n2 &
	# Stopped in the middle of its queries, the health check holds its locks for good.
	wait_for 60 test -s "$LAB/log/datagrams-n2"
	run on n2 'pid=$(pgrep --exact slurm-ib-prolog) && kill -STOP $pid
		SLURM_JOB_ID=1 SLURMD_NODENAME=n2 prolog; echo "status $?"; kill -CONT $pid'
	wait $!
	prints 'status 0'
}

@test "a port that is cut off stays within ten datagrams, and a look at the lost uplink" {
	health_check n2
	uplinks Unlink leaf1-0
	next_round n2
	forget_datagrams
	next_round n2
	[ "$(datagrams n2 mlx5_0)" = $((10 + 1)) ]
}

@test "a fabric that drops queries gets three tries a port, and then one after each doubled wait" {
	add_fault n2 m-key
	judged_as_without_the_fabric 'a switch does not answer'
	# Of the three later rounds, the second falls in a wait. doctor asks once more.
	[ "$(datagrams n2 mlx5_0) $(datagrams n2 mlx5_1)" = "$((3 + 2 + 1)) $((3 + 2 + 1))" ]
}

@test "a fabric that refuses them gets no second try" {
	add_fault n2 refuse
	judged_as_without_the_fabric 'a switch does not answer'
	[ "$(datagrams n2 mlx5_0) $(datagrams n2 mlx5_1)" = "$((1 + 2 + 1)) $((1 + 2 + 1))" ]
}

@test "a port with no QP0, or whose has_smi is 0, asks only the subnet administrator" {
	add_fault n2 no-qp0
	echo 0 >"$(port_directory n3 mlx5_1)/has_smi"
	health_check n2 n3
	run on n3 'ib doctor'
	says 'the switch of mlx5_1:1: the port may not send'
	fabric kill sm1
	for _ in 1 2; do next_round n2 n3; done
	verdict_is n2 'warning sm-silent mlx5_0:1' 'warning sm-silent mlx5_1:1'
	verdict_is n3 'warning sm-silent mlx5_0:1' 'warning sm-silent mlx5_1:1'
	nothing_drained
	[ "$(datagrams n2 class=03)" = "$(datagrams n2)" ]
	[ "$(datagrams n3 'mlx5_1 class=03')" = "$(datagrams n3 mlx5_1)" ]
}

@test "a subnet administrator that has never answered such a port is no silent manager" {
	add_fault n2 no-qp0
	fabric hang sm1
	judged_as_without_the_fabric 'the subnet administrator has not answered'
}

@test "a node with no umad device sends none" {
	rm -r "$LAB"/sysroots/n2/sys/class/infiniband_mad/umad*
	judged_as_without_the_fabric 'there is no umad device'
	[ "$(datagrams n2)" = 0 ]
}

@test "a node with no libibumad sends none" {
	on n2 'for file in /usr/lib/*/libibumad.so.3; do mv $file $file.away; done'
	undo n2 'for file in /usr/lib/*/libibumad.so.3.away; do mv $file ${file%.away}; done'
	judged_as_without_the_fabric 'libibumad cannot be loaded'
	[ "$(datagrams n2)" = 0 ]
}

@test "Fabric=no sends none" {
	ib_conf Fabric=no
	judged_as_without_the_fabric 'ib.conf has Fabric=no'
	[ "$(datagrams n2)" = 0 ]
}

@test "a fabric that stops answering, or that filters SMInfo, is no silent manager" {
	health_check n2 n3
	add_fault n2 m-key
	add_fault n3 no-sminfo
	for _ in 1 2; do next_round n2 n3; done
	verdict_is n2
	verdict_is n3
	forget_datagrams
	next_round n2
	[ "$(datagrams n2)" = 0 ]
}

@test "with 10% loss every verdict stays, and so does the budget" {
	health_check n2
	fabric sim 'Error "leaf1-0"[2] 10' 'Error "leaf1-1"[2] 10'
	total=0
	for _ in {1..15}; do
		forget_datagrams
		next_round n2
		verdict_is n2
		# A manager that seems silent adds a look at the uplink.
		(($(datagrams n2 mlx5_0) <= 10 + 6 && $(datagrams n2 mlx5_1) <= 10 + 6))
		total=$((total + $(datagrams n2)))
	done
	((total > 15 * 14)) # some were lost
	nothing_drained
}
