#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# --ib-report against transfers of a known size.
load ../helpers

# reported NODE NETWORK LEAST MOST: the node's line gives that many bytes for the network.
reported() {
	local pattern="slurm-ib: $1: [^("$'\n'"]*$2 (about )?([0-9.]+) ([KMG]i)?B" bytes
	[[ $output =~ $pattern ]] || fail "expected a figure for $2 on $1" || return
	bytes=$(numfmt --from=auto "${BASH_REMATCH[2]}${BASH_REMATCH[3]}")
	((bytes >= $(numfmt --from=auto "$3") && bytes <= $(numfmt --from=auto "$4"))) ||
		fail "expected $3 to $4 for $2 on $1"
}

# An emulated job may move nothing in ten seconds.
shows_rdma() {
	run as_user "$1"
	succeeded && reported n1 rxe0:1 1Mi 10Gi && reported n2 rxe0:1 1Mi 10Gi
}

@test "16 MiB each way over RDMA are 32 MiB and their headers" {
	run as_user 'srun -N2 --mpi=pmix --ib-devices=auto --ib-report pingpong 16'
	succeeded
	for node in n1 n2; do
		reported $node rxe0:1 32Mi 35Mi
		reported $node IPoIB 0 1Mi
		reported $node Ethernet 0 1Mi
		# Soft-RoCE counts its retries, but neither errors nor waiting.
		grep -Ex "slurm-ib: $node: shares: 100% on rxe0:1; errors: unknown; retries: (none|[0-9]+ on rxe0:1); waiting: unknown" <<<"$output"
	done
	never_says warning
}

@test "bytes over IPoIB are counted there alone" {
	run as_user 'srun -N2 --mpi=pmix --ib-stacks=ipoib --ib-report pingpong'
	succeeded
	reported n1 rxe0:1 0 1Mi
	reported n1 IPoIB 16Mi 18Mi
	reported n1 Ethernet 0 1Mi
}

@test "bytes over Ethernet are warned of" {
	run as_user 'OMPI_MCA_btl_tcp_if_include=eth0 srun -N2 --mpi=pmix --ib-report pingpong'
	succeeded
	reported n1 rxe0:1 0 1Mi
	reported n1 Ethernet 16Mi 18Mi
	says_once 'warning: traffic-on-ethernet: on n1'
}

@test "the users' guide shows the traffic of a running job that named no option" {
	ib_conf TCPFallback=no
	job=$(submit '-N2 --exclusive' 'touch started; while srun --mpi=pmix pingpong; do :; done')
	wait_for 120 test -e "$LAB/home/started"
	wait_for 180 shows_rdma "$(runbook users.md 'Look at a running job' 1 | sed "s/1234/$job/")"
	job_is "$job" RUNNING
}
