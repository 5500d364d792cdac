#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The lines of docs/monitoring.md that open a ticket, under a real slurmctld.
load nodes

has_ticket() {
	grep -qs "fault on $1 " "$LAB/home/tickets"
}

@test "our drain of an idle or a busy node mails a ticket, and an administrator's drain does not" {
	runbook monitoring.md 'A ticket' 1 >"$LAB/home/slurm-ib-ticket"
	cat >"$LAB/home/mail" <<-'X'
		#!/bin/sh
		echo "$(cat)" "mail $*" >>/run/lab/home/tickets
	X
	undo n1 'rm /usr/local/sbin/slurm-ib-ticket /usr/local/bin/mail; strigger --clear --user=root'
	on n1 'cd /run/lab/home && install slurm-ib-ticket /usr/local/sbin && install mail /usr/local/bin'
	on n1 "$(runbook monitoring.md 'A ticket' 2)"
	ib_conf MinPorts=2 GraceTime=0

	on n1 'scontrol update NodeName=n3 State=DRAIN Reason=recabling'
	port_down n2 mlx5_1
	health_check n2
	wait_for 60 has_ticket n2
	job=$(submit '-w n1' 'sleep 600')
	wait_for 30 test -e "$LAB/home/slurm-$job.out"
	port_down n1 mlx5_0
	health_check n1
	on n1 "scancel $job"
	wait_for 60 has_ticket n1

	run cat "$LAB/home/tickets"
	says_once 'mail -s InfiniBand fault on n2 tickets@example.com'
	says 'port-down mlx5_1:1'
	says 'port-down mlx5_0:1'
	never_says n3
}
