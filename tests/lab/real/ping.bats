# SPDX-License-Identifier: MIT
# shellcheck disable=SC2154 # measure sets the counts of bytes
# slurm-ib ping over Soft-RoCE. What needs no RDMA is tested in the quick cluster.
load ../helpers

# An emulated guest on a busy host can stall for longer than the default timeout.
PING='srun -N2 --mpi=pmix slurm-ib ping --timeout=20'

@test "ping exits 0, names rxe0:1, and its bytes are on that port" {
	measure run as_user "$PING"
	succeeded
	[[ $output =~ 0@n1\ +rc_verbs/rxe0:1\ +1@n2\ +rc_verbs/rxe0:1\ .*\ us\ .*\ Gb/s\ +verified ]]
	((rdma_bytes > 3 << 20 && ethernet_bytes + ipoib_bytes < 1 << 20))
}

@test "ping exits 2 under UCX_TLS=tcp,self,sm, and 0 once the remedy that it names is added" {
	run -2 as_user "UCX_TLS=tcp,self,sm $PING"
	says 'critical: tcp-used n1+n2: '
	says 'add --ib-devices=auto'
	run -0 as_user "UCX_TLS=tcp,self,sm ${PING/srun/srun --ib-devices=auto}"
	says rc_verbs/rxe0:1
}

rdma_has_passed() {
	sleep 1 # asking often would slow the guest down
	(($(counters n1 | cut -d' ' -f3) > $1))
}

@test "ping exits 2 and names the node whose link is cut during the run" {
	local start
	start=$(counters n1 | cut -d' ' -f3)
	(wait_for 120 rdma_has_passed $((start + (4 << 20))) && on n2 'ip link set fab0 down') 3>&- &
	run -2 as_user "$PING --duration=100"
	wait $!
	says 'critical: port-down n2: rxe0:1 went down'
	says 'critical: peer-unreachable n2: '
	never_says 'unreachable n1'
}

@test "ping names the node whose UCX has no RDMA, when that makes the pair take TCP" {
	run -2 as_user "srun -N2 --mpi=pmix sh -c '
		[ \$SLURMD_NODENAME = n1 ] || export UCX_NET_DEVICES=eth0
		exec slurm-ib ping --timeout=20 --duration=0.1'"
	says 'critical: tcp-used n2: '
}

@test "ping ends where too little memlock makes UCX spin" {
	ib_conf Memlock=off
	run as_user "ulimit -l 64; $PING --timeout=4 2>&1 | grep -v UCX.*ERROR; exit \${PIPESTATUS[0]}"
	failed
	says 'slurm-ib doctor'
}
