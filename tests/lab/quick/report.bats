#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --ib-report. The job itself moves the sysroot's counters.
load nodes

setup() {
	local node name
	lab_setup
	for node in n1 n2 n3; do
		for name in eth0 ib0 ib1; do
			mkdir -p "$LAB/sysroots/$node/sys/class/net/$name/statistics"
			echo 0 | tee "$LAB/sysroots/$node/sys/class/net/$name"/statistics/{tx,rx}_bytes >/dev/null
		done
	done
	find "$LAB/sysroots" \( -name '*_bytes' -o -name 'port_*_data' \) -exec chmod 666 {} +
	cat >"$LAB/home/send" <<-'X'
		#!/bin/bash
		# Usage: send PORT_MIB IPOIB_MIB ETHERNET_MIB. A port counts words, and its IPoIB too.
		cd /run/sysroot/sys/class
		echo $(($1 << 18)) >infiniband/mlx5_0/ports/1/counters/port_xmit_data
		echo $(($2 << 20)) >net/ib0/statistics/tx_bytes
		echo $(($3 << 20)) >net/eth0/statistics/tx_bytes
	X
	chmod +x "$LAB/home/send"
}

@test "each node gives its totals once, with IPoIB counted once" {
	run as_user 'srun -N2 -n4 -w n1,n2 --ib-report ./send 50 20 3'
	succeeded
	for node in n1 n2; do
		says_once "slurm-ib: $node: RDMA mlx5_0:1 30 MiB, mlx5_1:1 0 B; IPoIB 20 MiB; Ethernet 3 MiB"
	done
	never_says warning
}

@test "bulk over Ethernet is warned of between nodes, and not on one" {
	run as_user 'srun -N2 -w n1,n2 --ib-report ./send 0 0 100'
	says_once 'warning: traffic-on-ethernet: on n1'
	run as_user 'srun -w n3 --ib-report ./send 0 0 100'
	says 'Ethernet 100 MiB'
	never_says warning
}

@test "under sbatch the script and its steps report to the job's file" {
	run batch '-w n2 --ib-report' 'srun ./send 7 0 0'
	succeeded
	says_once 'slurm-ib: n2: RDMA mlx5_0:1 7 MiB'
	says_once 'slurm-ib: n2, whole script: RDMA mlx5_0:1 7 MiB'
}

@test "a step that fails still reports, and keeps its status" {
	run -5 as_user 'srun -w n1 --ib-report sh -c "./send 9 0 0; exit 5"'
	says 'mlx5_0:1 9 MiB'
}

@test "a counter that is absent is unknown" {
	rm -r "$(port_directory n1 mlx5_1)/counters"
	run as_user 'srun -w n1 --ib-report ./send 4 0 0'
	says 'mlx5_0:1 4 MiB, mlx5_1:1 unknown'
	says 'n1: shares: unknown; errors: unknown on mlx5_1:1; retries: unknown; waiting: unknown on mlx5_1:1'
}

@test "a second line gives each rail's share, and its errors, retries and waiting during the step" {
	local device
	for device in mlx5_0 mlx5_1; do
		mkdir -p "$(port_directory n1 $device)/hw_counters"
		echo 40 >"$(port_directory n1 $device)/hw_counters/local_ack_timeout_err"
	done
	chmod 666 "$(port_directory n1 mlx5_1)"/*counters/*
	run as_user 'srun -w n1 --ib-report sh -ec "./send 3 0 0
		cd /run/sysroot/sys/class/infiniband/mlx5_1/ports/1
		echo 262144 >counters/port_rcv_data; echo 60000 >counters/symbol_error
		echo 52 >hw_counters/local_ack_timeout_err; echo 900 >counters/port_xmit_wait"'
	succeeded
	says_once 'slurm-ib: n1: shares: 75% on mlx5_0:1, 25% on mlx5_1:1; errors: 60000 on mlx5_1:1; retries: 12 on mlx5_1:1; waiting: 900 ticks on mlx5_1:1'
}

@test "without the option a watched step reads none of those counters" {
	rm "$(port_directory n2 mlx5_0)/counters/port_xmit_wait"
	mkfifo "$(port_directory n2 mlx5_0)/counters/port_xmit_wait"
	ib_conf Timeout=300
	LAB_TIMEOUT=60 run as_user 'srun -N2 -w n1,n2 --ib-devices=auto echo RAN'
	prints RAN RAN
}

@test "without the option a one-node step reads no counter" {
	rm "$(port_directory n1 mlx5_0)/counters/port_xmit_data"
	mkfifo "$(port_directory n1 mlx5_0)/counters/port_xmit_data"
	ib_conf Timeout=300
	LAB_TIMEOUT=60 run as_user 'srun -w n1 echo RAN'
	prints RAN
}
