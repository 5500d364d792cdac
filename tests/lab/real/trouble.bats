#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A running job whose link fails, or whose peer dies.
load ../helpers

sent_packets() {
	on n1 'cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts'
}

has_sent_more_than() {
	(($(sent_packets) > $1))
}

# interrupt NODE COMMAND: runs it there once a long RDMA job is moving data.
interrupt() {
	local before
	before=$(sent_packets)
	{ wait_for 200 has_sent_more_than $((before + 1000)) && on "$@"; } &
	run as_user 'srun -N2 --kill-on-bad-exit --mpi=pmix --ib-devices=auto pingpong 100000'
	wait $!
}

@test "a link that is taken down under a job is named with its node" {
	ib_conf Action=report
	# Ranks that are both waiting to receive never notice, and their user has to end the job.
	# Soft-RoCE can hold a dying rank for 50 s, unless the link returns and frees its packets.
	interrupt n2 'ip link set fab0 down && sleep 15 && ip link set fab0 up && scancel --user=labuser'
	failed
	says_once 'link-trouble: on n2, rxe0:1 went down'
	never_says 'on n1, rxe0:1 went down'
}

@test "a rank whose peer was killed does not blame its own link" {
	interrupt n2 'kill -KILL $(pgrep --exact pingpong)'
	failed
	never_says 'the fault is on this node'
}
