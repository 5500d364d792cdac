#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The prolog against a real slurmctld. A test runs `prolog` on a node as slurmd runs a health check.
load nodes

setup() {
	lab_setup
	ib_conf MinPorts=2 GraceTime=0 UndrainAfter=0
}

# Not by its reason: without accounting, Slurm 24.11 keeps that after an undrain.
in_service() {
	[[ $(node_state "$1") =~ ^(idle|mixed|allocated) && $(node_state "$1") != *@(drain|fail)* ]]
}

drain_n2() {
	port_down n2 mlx5_1
	health_check n2
	drained n2 'slurm-ib: '
}

# left_alone: neither an unhealthy nor a healthy n2 changes its state or reason.
left_alone() {
	local before
	before="$(node_state n2) $(node_reason n2)"
	port_down n2 mlx5_1
	health_check n2
	run echo "$(node_state n2) $(node_reason n2)"
	prints "$before"
	port_up n2 mlx5_1
	health_check n2
	health_check n2
	run echo "$(node_state n2) $(node_reason n2)"
	prints "$before"
}

@test "a port goes down, the node drains, the job finishes elsewhere, and the node comes back" {
	# A requeued job waits until its first credential has expired.
	slurm_conf AuthInfo=cred_expire=10 HealthCheckProgram=/run/lab/bin/prolog HealthCheckInterval=2 \
		HealthCheckNodeState=IDLE
	# While n2 runs this, no health check gets ahead of the prolog.
	blocker=$(submit '-w n2' 'sleep 600')
	wait_for 30 job_is "$blocker" RUNNING
	other=$(submit '-w n3 --exclusive' 'sleep 600')
	wait_for 30 test -e "$LAB/home/slurm-$blocker.out" -a -e "$LAB/home/slurm-$other.out"
	port_down n2 mlx5_1
	job=$(submit -N2 'srun show SLURMD_NODENAME SLURM_RESTART_COUNT')
	wait_for 30 drained n2 'slurm-ib: '
	on n1 "scancel $blocker $other"
	wait_for 120 job_is "$job" COMPLETED
	run grep '^n[0-9]' "$LAB/home/slurm-$job.out"
	prints 'n1 1' 'n3 1'
	run node_reason n2
	says mlx5_1

	port_up n2 mlx5_1
	wait_for 60 in_service n2
	run as_user 'srun -Q -w n2 hostname'
	prints n2
}

@test "a wrong IPoIB address drains the node, with the right one in the reason" {
	sed -i 's/10.20.0.12/10.20.0.99/' "$LAB/sysroots/n2/addresses"
	run as_user 'srun -N3 sleep 3600'
	failed
	drained n2 'slurm-ib: ipoib-address ib0: '
	run node_reason n2
	says 10.20.0.12
	in_service n1
}

@test "by default a one-node job runs on the node that its prolog drains" {
	port_down n2 mlx5_1
	run as_user 'srun -w n2 echo RAN'
	succeeded
	says RAN
	drained n2 'slurm-ib: '
}

@test "it does so too if the controller takes 1.5 s a call" {
	mkdir "$LAB/home/slow"
	for command in scontrol sinfo squeue; do
		printf '#!/bin/sh\nsleep 1.5\nexec /usr/bin/%s "$@"\n' $command >"$LAB/home/slow/$command"
		chmod +x "$LAB/home/slow/$command"
	done
	ib_conf GraceTime=5 "Scontrol=$(as_user pwd)/slow/scontrol"
	port_down n2 mlx5_1
	run as_user 'srun -w n2 echo RAN'
	succeeded
	says RAN
	health_check n2
	drained n2 'slurm-ib: '
}

@test "FailJobs=all stops a one-node job" {
	ib_conf FailJobs=all
	port_down n2 mlx5_1
	run as_user 'srun -w n2 sleep 3600'
	failed
	drained n2 'slurm-ib: '
}

@test "FailJobs=none lets a multi-node job run" {
	ib_conf FailJobs=none
	port_down n2 mlx5_1
	run as_user 'srun -N3 echo RAN'
	succeeded
	drained n2 'slurm-ib: '
}

@test "Action=report logs the fault once, and drains nothing" {
	ib_conf Action=report
	port_down n2 mlx5_1
	logged=$(wc -l <"$LAB/log/syslog-n2")
	for _ in 1 2 3; do as_user 'srun -N3 true'; done
	nothing_drained
	run tail -n +$((logged + 1)) "$LAB/log/syslog-n2"
	says_once too-few-ports
}

@test "as Epilog it drains with its own reason, and the job succeeds" {
	slurm_conf Epilog=/run/lab/bin/prolog
	job=$(submit '-N2 -w n1,n2' 'srun touch started; until [ -e go ]; do sleep .1; done')
	wait_for 30 test -e "$LAB/home/started"
	port_down n2 mlx5_1
	touch "$LAB/home/go"
	wait_for 30 job_is "$job" COMPLETED
	drained n2 'slurm-ib: '
}

@test "a node stays drained until it has been healthy for UndrainAfter" {
	ib_conf UndrainAfter=3600
	drain_n2
	port_up n2 mlx5_1
	health_check n2
	health_check n2
	drained n2 'slurm-ib: '
	ib_conf UndrainAfter=0
	health_check n2
	in_service n2
}

@test "--health undrains from nhc.conf too" {
	drain_n2
	port_up n2 mlx5_1
	on n2 'prolog --health'
	in_service n2
}

# As NHC: a check that fails drains a node in service, and its own drain is lifted once all pass.
nhc() {
	local failed=
	on n2 'test ! -e /tmp/bad-disk && prolog --health' || failed=1
	if [[ $failed ]] && in_service n2; then
		on n1 'scontrol update nodename=n2 state=drain reason="NHC: a check failed"'
	elif [[ ! $failed ]] && drained n2 'NHC: '; then
		on n1 'scontrol update nodename=n2 state=resume'
	fi
}

@test "NHC does not return a node whose port died under its drain" {
	nhc
	on n2 'touch /tmp/bad-disk'
	nhc
	port_down n2 mlx5_1
	on n2 'rm /tmp/bad-disk'
	nhc
	drained n2 'NHC: '
	port_up n2 mlx5_1
	nhc
	in_service n2
}

@test "an administrator's reason is left as it was" {
	on n1 'scontrol update nodename=n2 state=drain reason="new disk on Monday"'
	left_alone
}

@test "so is one that replaced ours" {
	drain_n2
	on n1 'scontrol update nodename=n2 state=drain reason="cable ordered"'
	left_alone
}

@test "a node that an administrator drained and resumed is ours to drain again" {
	on n1 'scontrol update nodename=n2 state=drain reason="new disk on Monday"'
	on n1 'scontrol update nodename=n2 state=resume'
	drain_n2
}

@test "a pending reboot is left as it was" {
	slurm_conf RebootProgram=/bin/true
	job=$(submit '-w n2' 'sleep 600')
	wait_for 30 test -e "$LAB/home/slurm-$job.out"
	drain_n2
	on n1 'scontrol reboot asap n2'
	[[ $(node_state n2) == *reboot* ]]
	left_alone
}

@test "DOWN is left as it was, even under our reason" {
	drain_n2
	reason=$(node_reason n2)
	on n1 "scontrol update nodename=n2 state=down reason=${reason@Q}"
	left_alone
}

@test "FAIL is left as it was, even under our reason" {
	drain_n2
	reason=$(node_reason n2)
	on n1 "scontrol update nodename=n2 state=fail reason=${reason@Q}"
	left_alone
}

@test "a flapping link keeps its node out, though it is up" {
	health_check n2
	echo 3 >"$(port_directory n2 mlx5_1)/counters/link_downed"
	for _ in 1 2 3; do
		health_check n2
		drained n2 'slurm-ib: link-flapping mlx5_1:1: '
	done
}

@test "a third drain in a day stays for an administrator" {
	for _ in 1 2; do
		drain_n2
		port_up n2 mlx5_1
		health_check n2
		in_service n2
	done
	drain_n2
	port_up n2 mlx5_1
	health_check n2
	health_check n2
	drained n2 'slurm-ib: '
}

@test "an administrator's resume starts the node's history anew" {
	health_check n2
	echo 3 >"$(port_directory n2 mlx5_1)/counters/link_downed"
	health_check n2
	drained n2 'slurm-ib: link-flapping'
	on n1 'scontrol update nodename=n2 state=resume'
	run as_user 'srun -Q -N3 echo RAN'
	prints RAN RAN RAN
	nothing_drained
}

@test "an administrator's resume does not hide a fault that is still there" {
	drain_n2
	on n1 'scontrol update nodename=n2 state=resume'
	health_check n2
	drained n2 'slurm-ib: '
}

@test "a reboot hides no dead port" {
	ib_conf MinPorts=1
	health_check n2
	drain_n2
	on n2 'rm -r /run/slurm-ib /var/lib/slurm-ib'
	echo 00000000-0000-4000-8000-000000000002 >"$LAB/sysroots/n2/proc/sys/kernel/random/boot_id"
	health_check n2
	health_check n2
	drained n2 'slurm-ib: port-down mlx5_1:1: '
}

@test "hardware that hangs drains the node at the second run, not the first" {
	ib_conf Timeout=4
	hang_port n2 mlx5_0
	health_check n2
	in_service n2
	health_check n2
	drained n2 'slurm-ib: probe-timeout node: '
}

@test "a damaged state file, or a read-only StateDir, drains nothing and blocks no job" {
	as_user 'srun -N3 true'
	on n1 'find /run/slurm-ib -type f | grep . | while read -r file; do
		head -c 300 /dev/urandom >"$file"; done'
	undo n2 'umount /run/slurm-ib'
	on n2 'mount --bind -o ro /run/slurm-ib /run/slurm-ib'
	run as_user 'srun -Q -N3 echo RAN'
	prints RAN RAN RAN
	nothing_drained
}

# A stopped slurmctld accepts connections and never answers, so scontrol waits for MessageTimeout.
stop_controller() {
	slurm_conf MessageTimeout=100
	on n1 'kill -STOP $(</run/slurmctld.pid)'
}

start_controller() {
	on n1 'kill -CONT $(</run/slurmctld.pid)'
}

teardown() {
	[[ ! ${LAB-} ]] || start_controller
	lab_teardown
}

as_prolog() {
	on "$1" "env -i SLURMD_NODENAME=$1 SLURM_SCRIPT_CONTEXT=prolog_slurmd SLURM_JOB_ID=1 \
		SLURM_JOB_NUM_NODES=1 /run/lab/bin/prolog"
}

@test "with the controller stopped, an unhealthy node's prolog ends at Timeout, and the next run drains" {
	ib_conf Timeout=3
	port_down n2 mlx5_1
	stop_controller
	LAB_TIMEOUT=15 run -1 as_prolog n2
	on n2 '! pgrep scontrol'
	start_controller
	health_check n2
	drained n2 'slurm-ib: '
}

@test "with the controller stopped, a healthy node's prolog does not wait for it" {
	ib_conf Timeout=90
	stop_controller
	LAB_TIMEOUT=30 run -0 as_prolog n2
}

in_maintenance() {
	[[ $(node_state n2) == *maint* ]]
}

@test "in a maintenance reservation, neither drains nor flaps count" {
	health_check n2
	on n1 'scontrol create reservation=work start=now duration=60 users=root flags=maint nodes=n2'
	wait_for 120 in_maintenance
	for flaps in 3 6 9; do
		port_down n2 mlx5_1
		echo $flaps >"$(port_directory n2 mlx5_1)/counters/link_downed"
		health_check n2
		drained n2 'slurm-ib: port-down'
		port_up n2 mlx5_1
		health_check n2
		[[ $(node_state n2) != *drain* ]]
	done
}
