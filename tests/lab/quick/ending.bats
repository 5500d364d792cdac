#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What a step is told at its end. The TCP is real; the job itself moves the sysroot's counters.
load nodes

setup() {
	lab_setup
	ib_conf TrafficWarn=4M
	find "$LAB/sysroots" -name counters -exec chmod -R a+w {} +
}

# start NODE COMMAND: runs it there as root, outside any job, until it ends or the test does.
start() {
	undo "$1" "kill $(on "$1" "setsid $2 </dev/null >/dev/null 2>&1 & echo \$!") 2>/dev/null || true"
}

# A second network, whose addresses have no names.
add_network() {
	local n
	for n in 1 2 3; do
		on n$n "ip address add 10.9.0.$n/24 dev eth0"
		undo n$n "ip address delete 10.9.0.$n/24 dev eth0"
	done
}

# run_while OPTIONS STATUS COMMAND...: runs the command here while a step runs on n1 and n2.
run_while() {
	rm -f "$LAB"/home/{started,done}
	{ wait_for 60 test -e "$LAB/home/started" && "${@:3}"; touch "$LAB/home/done"; } &
	run as_user "srun -N2 -w n1,n2 $1 sh -c 'sleep 1; touch started
		until [ -e done ]; do sleep .1; done; exit $2'"
	wait $!
}

@test "TCP between a step's nodes is told once, whichever end calls, and logged" {
	run as_user 'srun -N2 -w n1,n2 tcp-talk pair n1 8'
	warned traffic-on-ethernet
	says 'sent 8.0 MiB'
	says 'add --ib-devices=auto'
	grep -E 'slurm-ib: job=[0-9]+ step=0 uid=61000 user=labuser id=traffic-on-ethernet' "$LAB/log/syslog-n1"
	run as_user 'srun -N2 -w n1,n2 sh -c "tcp-talk back n2 8; true"'
	warned traffic-on-ethernet
}

@test "so it is on a network without names, and under --ib-require as an error with other advice" {
	add_network
	run as_user 'srun -N2 -w n1,n2 --ib-require tcp-talk back 10.9.0.2 8'
	succeeded
	says_once 'slurm-ib: error: traffic-on-ethernet: '
	never_says --ib-devices
}

@test "TCP under TrafficWarn, on one node, or beside much RDMA is not told" {
	run as_user 'srun -N2 -w n1,n2 tcp-talk pair n1 3'
	prints ''
	run as_user 'srun -N1 -n2 -w n1 tcp-talk pair n1 8'
	prints ''
	run as_user 'srun -N2 -w n1,n2 sh -c "tcp-talk pair n1 8
		echo 9999999 >/run/sysroot/sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data"'
	prints ''
	ib_conf TrafficWarn=never
	run as_user 'srun -N2 -w n1,n2 tcp-talk pair n1 8'
	prints ''
}

@test "nor are files copied to and from a server, with a name or without" {
	add_network
	start n3 'tcp-talk serve 9000 5'
	run as_user 'srun -N2 -w n1,n2 sh -c "[ \$SLURM_PROCID = 1 ] && exit
		for server in n3 10.9.0.3; do tcp-talk call \$server 9000 32 0; tcp-talk call \$server 9000 0 32; done
		tcp-talk call n3 9000 32 32"'
	succeeded
	prints ''
}

@test "nor is another job's TCP, of the same user and between the same nodes" {
	run_while -n2 0 as_user 'srun -N2 -n2 -w n1,n2 tcp-talk pair n1 32 2>other'
	succeeded
	prints ''
	grep -q traffic-on-ethernet "$LAB/home/other"
}

@test "srun --quiet silences its own warnings, but not an error or the log" {
	run as_user 'NCCL_IB_DISABLE=1 srun --quiet -N2 -w n1,n2 tcp-talk pair n1 8'
	prints ''
	grep -q id=stack-no-rdma "$LAB/log/syslog-n1"
	run as_user 'UCX_TLS=tcp srun -Q --export=UCX_TLS /bin/true'
	prints ''
	run as_user 'UCX_TLS=tcp srun -Q --ib-require true'
	refused tls-no-rdma
	run as_user 'UCX_TLS=tcp srun -Q -N1 srun --overlap true'
	warned tls-no-rdma
	run as_user 'srun -N1 env UCX_TLS=tcp srun -Q --overlap true'
	prints ''
}

# count NODE DEVICE FILE VALUE
count() {
	mkdir -p "$(dirname "$(port_directory "$1" "$2")/$3")"
	echo "$4" >"$(port_directory "$1" "$2")/$3"
}

@test "a port that goes down is named with its node, but only to a step that has it" {
	without_prolog
	run_while --ib-devices=mlx5_0 0 count n2 mlx5_0 counters/link_downed 1
	warned link-trouble
	says 'on n2, mlx5_0:1 went down and came back'
	run_while '-n2 --exclusive --cpu-bind=map_cpu:0' 0 port_down n1 mlx5_1
	prints ''
}

@test "the ports that count are those of the user's own list, where that decides" {
	without_prolog
	run_while '--ib-rails=1 --export=ALL,UCX_NET_DEVICES=mlx5_1:1' 0 count n2 mlx5_0 counters/link_downed 1
	prints ''
	run_while '--ib-rails=1 --export=ALL,UCX_NET_DEVICES=mlx5_1:1' 0 count n2 mlx5_1 counters/link_downed 1
	says 'on n2, mlx5_1:1 went down and came back'
}

@test "a fault of its card is told, and an earlier one is not" {
	local line='mlx5_core 0000:10:00.0: poll_health:800:(pid 0): Fatal error 1 detected'
	local log=$LAB/sysroots/n2/dev/kmsg
	without_prolog
	echo '500.00 0.00' >"$LAB/sysroots/n2/proc/uptime"
	echo "3,1,400000000,-;$line" >"$log"
	run_while --ib-devices=all 0 true
	prints ''
	run_while --ib-devices=all 0 sed -i "\$a 3,2,501000000,-;$line" "$log"
	warned link-trouble
	says 'on n2, mlx5_0:1 had a fault in its card (Fatal error'
}

@test "exhausted retries point at a peer if the step failed, and are another job's if not" {
	local file=hw_counters/req_transport_retries_exceeded
	count n1 mlx5_0 $file 5
	run_while --ib-devices=all 0 count n1 mlx5_0 $file 6
	prints ''
	run_while --ib-devices=all 1 count n1 mlx5_0 $file 7
	says_once 'link-trouble: on n1, a connection through mlx5_0:1 ran out of retries'
	says 'probably at a peer'
	never_says tcp-forbidden
}

@test "a step that allowed no TCP and failed before any RDMA is told so, and no other" {
	run -1 as_user 'srun -N3 --ib-devices=auto false'
	says_once 'warning: tcp-forbidden: '
	says --ib-devices=none
	run as_user 'srun -N2 false; srun -N1 --ib-devices=auto false
		srun -N2 --ib-devices=auto no-such-program; srun -N2 --ib-devices=auto sh -c "kill \$\$"'
	never_says slurm-ib
	run_while --ib-devices=all 1 count n1 mlx5_0 counters/port_xmit_data 100
	never_says slurm-ib
}

@test "a counter that hangs holds a step's end no longer than Timeout, and is told" {
	ib_conf Timeout=2
	rm "$(port_directory n1 mlx5_0)/counters/port_xmit_data"
	mkfifo "$(port_directory n1 mlx5_0)/counters/port_xmit_data"
	LAB_TIMEOUT=60 run as_user 'srun -N2 -w n1,n2 echo RAN'
	warned probe-timeout
	says 'on n1, the hardware did not answer'
	[ "$(grep -cx RAN <<<"$output")" = 2 ]
	wait_for 20 on n1 '! pgrep slurmstepd'
}
