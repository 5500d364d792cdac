#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The watcher, and the warnings that a step gets at its end. The TCP is real; the job itself moves the sysroot's counters.
load nodes

setup() {
	lab_setup
	ib_conf TrafficWarn=4M
	find "$LAB/sysroots" -name counters -exec chmod -R a+w {} +
}

# The kernel counts a FIN as a byte, and which end sees one depends on which closes first.
says_about_8_mib() {
	[[ $output =~ $1\ 8(\.0)?\ MiB ]] || fail "expected: $1 8 MiB"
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
	says_about_8_mib sent
	says 'add --ib-devices=auto'
	says --ib-stacks=ipoib
	grep -E 'slurm-ib: job=[0-9]+ step=0 uid=61000 user=labuser id=traffic-on-ethernet' "$LAB/log/syslog-n2"
	run as_user 'srun -N2 -w n1,n2 sh -c "tcp-talk back n2 8; true"'
	warned traffic-on-ethernet
}

@test "so it is for a step whose first node only schedules, and for a broadcast" {
	run as_user 'srun -N3 sh -c "case \$SLURM_PROCID in
		1) tcp-talk serve 9000 1 ;; 2) tcp-talk call n2 9000 8 8 ;; esac"'
	warned traffic-on-ethernet
	run as_user 'srun -N3 sh -c "case \$SLURM_PROCID in
		0) tcp-talk serve 9000 2 ;; *) tcp-talk call n1 9000 0 8 ;; esac"'
	warned traffic-on-ethernet
	says_about_8_mib received
}

@test "so it is for a job that starts one step on each node, as Ray does" {
	run batch -N3 'srun -N1 -w n1 tcp-talk serve 9000 2 &
		for node in n2 n3; do srun -N1 -w $node tcp-talk call n1 9000 8 8 & done; wait'
	warned traffic-on-ethernet
	says "on n3, this step sent 8.0 MiB to the job's other nodes"
}

@test "and for one whose script ends while those steps run, which kills their sruns" {
	run batch -N2 'srun -N1 -w n1 tcp-talk hold n1 8 & srun -N1 -w n2 tcp-talk hold n1 8 &
		until [ -e holding ]; do sleep .1; done'
	says_once 'traffic-on-ethernet: on n1, this job sent 8'
}

@test "so it is, once, for a heterogeneous step, and for a script's own processes" {
	run as_user 'salloc -Q -N2 -w n1,n2 srun -N1 tcp-talk pair n1 8 : -N1 tcp-talk pair n1 8'
	warned traffic-on-ethernet
	printf '%s\n' '#!/bin/sh' 'exec tcp-talk serve 9000 1' | install /dev/stdin "$LAB/home/orted"
	run batch '-N2 -w n1,n2' 'srun -N1 -w n2 ./orted & tcp-talk call n2 9000 8 8; wait'
	warned traffic-on-ethernet
	says 'on n1, this job'
}

@test "so it is where a node's other name has a prefix" {
	add_network
	on n2 'echo 10.9.0.1 ib-n1 >>/etc/hosts'
	undo n2 'sed -i /ib-n1/d /etc/hosts'
	run as_user 'srun -N2 -w n1,n2 tcp-talk pair ib-n1 8'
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

@test "nor is what Slurm itself carries: 80 MiB of input and output, and a file for sbcast" {
	local pipe='{ sleep 1; head -c 80M /dev/zero; } | srun -N2 --input=1 cat | wc -c'
	run as_user "$pipe"
	prints $((80 << 20))
	run batch -N2 "$pipe; head -c 32M /dev/urandom >/tmp/big; sbcast -f /tmp/big /tmp/copy"
	prints $((80 << 20))
}

@test "nor are files copied to and from a server, with a name or without" {
	add_network
	start n3 'tcp-talk serve 9000 5'
	run as_user 'srun -N2 -w n1,n2 sh -c "[ \$SLURM_PROCID = 0 ] && exit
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
	run as_user 'UCX_TLS=tcp srun -Q -N2 --export=UCX_TLS /bin/true'
	prints ''
	run as_user 'UCX_TLS=tcp srun -Q --ib-require true'
	refused tls-no-rdma
	run as_user 'UCX_TLS=tcp salloc -Q -N2 srun -Q -N1 srun --overlap -N1 true'
	warned tls-no-rdma
	run as_user 'salloc -Q -N2 srun -N1 env UCX_TLS=tcp srun -Q --overlap -N1 true'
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
	run_while '-n2 --exclusive --cpu-bind=map_cpu:0 --ib-devices=auto' 0 port_down n1 mlx5_1
	prints ''
}

@test "a batch script and its step each tell of a flap, and say which they are" {
	without_prolog
	rm -f "$LAB"/home/{started,done}
	job=$(submit '-N2 -w n1,n2' "srun sh -c 'sleep 1; touch started; until [ -e done ]; do sleep .1; done'")
	wait_for 60 test -e "$LAB/home/started"
	count n1 mlx5_0 counters/link_downed 1
	touch "$LAB/home/done"
	wait_for 60 job_has_ended "$job"
	run cat "$LAB/home/slurm-$job.out"
	says_once 'went down and came back during the step'
	says_once 'went down and came back during the job'
}

@test "a step that is not steered may have used any port" {
	without_prolog
	run_while '-n2 --exclusive --cpu-bind=map_cpu:0' 0 port_down n1 mlx5_1
	says_once 'link-trouble: on n1, mlx5_1:1 went down'
}

@test "the ports that count are those of the user's own list, where that decides" {
	without_prolog
	run_while '--ib-rails=1 --export=ALL,UCX_NET_DEVICES=mlx5_1:1' 0 count n2 mlx5_0 counters/link_downed 1
	prints ''
	run_while '--ib-rails=1 --export=ALL,UCX_NET_DEVICES=mlx5_1:1' 0 count n2 mlx5_1 counters/link_downed 1
	says 'on n2, mlx5_1:1 went down and came back'
}

# append LINE FILE
append() {
	echo "$1" >>"$2"
}

@test "a fault of its card is told, and an earlier one is not" {
	local line='mlx5_core 0000:10:00.0: poll_health:800:(pid 0): Fatal error 1 detected'
	local log=$LAB/sysroots/n2/dev/kmsg
	without_prolog
	echo '500.00 0.00' >"$LAB/sysroots/n2/proc/uptime"
	echo "3,1,400000000,-;$line" >"$log"
	run_while --ib-devices=all 0 true
	prints ''
	run_while --ib-devices=all 0 append "3,2,501000000,-;$line" "$log"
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
}

@test "a step that fails by itself is told nothing" {
	run -1 as_user 'srun -N2 --ib-devices=auto false'
	never_says slurm-ib
}

@test "a watcher that was killed says nothing, and holds nobody" {
	ib_conf Timeout=3600
	LAB_TIMEOUT=60 run_while '' 0 on n2 'kill -KILL $(pgrep --exact slurm-ib-probe)'
	succeeded
	prints ''
}

@test "a counter that hangs holds a step's end no longer than Timeout, and is told" {
	ib_conf Timeout=2
	rm "$(port_directory n2 mlx5_0)/counters/port_xmit_data"
	mkfifo "$(port_directory n2 mlx5_0)/counters/port_xmit_data"
	LAB_TIMEOUT=60 run as_user 'srun -N2 -w n1,n2 echo RAN'
	warned probe-timeout
	says 'on n2, the hardware did not answer'
	[ "$(grep -cx RAN <<<"$output")" = 2 ]
	wait_for 20 on n2 '! pgrep "slurmstepd|slurm-ib"'
}

# On n2, once its watcher has settled, prints those lines of /proc/PID/status.
watcher_status() {
	wait_for 60 on n2 'pgrep --exact --uid labuser slurm-ib-probe >/dev/null'
	on n2 "grep -E '^($1):' /proc/\$(pgrep --exact slurm-ib-probe)/status" | xargs
}

inspect_watcher() {
	watcher_status 'Uid|Gid|Groups|CapPrm' >"$BATS_TEST_TMPDIR/status"
	on n2 'pid=$(pgrep --exact slurm-ib-probe)
		echo "as root: $(pgrep --count --uid 0 slurm-ib), $(pgrep --count slurmstepd) slurmstepd"
		echo "sock_diag: $(grep -cE "^\w+ +4 +$pid " /proc/net/netlink)"
		echo "of the job: $(grep -ac "SLURM_JOB_ID\|MARK" /proc/$pid/environ)"
		as-user ls /proc/$pid/fd 2>&1 || true' >"$BATS_TEST_TMPDIR/seen"
}

@test "while a step runs, no process of ours is root's: its sockets are parsed as the job's user" {
	run_while --export=ALL,MARK=1 0 inspect_watcher
	succeeded
	run cat "$BATS_TEST_TMPDIR"/{status,seen}
	says 'Uid: 61000 61000 61000 61000 Gid: 61000 61000 61000 61000 Groups: CapPrm: 0000000000000000'
	# One for the step, and one for the job's extern step if Slurm makes that.
	[[ $output =~ as\ root:\ 0,\ [12]\ slurmstepd ]] || fail "expected no process of root's"
	says 'sock_diag: 1'
	says 'of the job: 0'
	says 'Permission denied'
}

close_many_sockets() {
	local before started=$SECONDS
	before=$(watcher_status voluntary_ctxt_switches)
	on n2 'as-user python3 -c "
import socket, time
with socket.create_server((\"127.0.0.1\", 0)) as server:
    for _ in range(3000):
        socket.create_connection(server.getsockname()).close()
        server.accept()[0].close()
        time.sleep(.0002)"'
	local after
	after=$(watcher_status voluntary_ctxt_switches)
	# It looks 50 times a second at most.
	echo $((${after#* } - ${before#* } - 60 * (SECONDS - started + 1))) >"$BATS_TEST_TMPDIR/excess"
}

@test "sockets that others close do not wake the watcher" {
	run_while '' 0 close_many_sockets
	succeeded
	(($(<"$BATS_TEST_TMPDIR/excess") <= 0))
}

@test "the watcher outlives the SIGKILL that ends its step" {
	without_prolog
	fail_link_and_kill() {
		count n2 mlx5_0 counters/link_downed 1
		on n1 'scancel --signal=KILL "$(squeue --noheader --format=%i).0"'
		wait_for 60 grep -q id=link-trouble "$LAB/log/syslog-n2" && touch "$BATS_TEST_TMPDIR/logged"
	}
	: >"$LAB/log/syslog-n2"
	run_while --ib-devices=all 0 fail_link_and_kill
	[ -e "$BATS_TEST_TMPDIR/logged" ]
}
