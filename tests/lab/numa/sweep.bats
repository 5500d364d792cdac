# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016,SC2154 # measure sets the counts of bytes
# slurm-ib sweep on two nodes with two rails. What needs no RDMA is tested in the quick cluster.
load ../helpers

# The far ends of n1's rxe0 and rxe1, and of n2's.
TAPS='tap1-2 tap1-3 tap2-2 tap2-3'
SWEEP='slurm-ib sweep --timeout=15 --duration=1 --size=32K'

# throttle TAP RATE: limits what that port receives.
throttle() {
	on_switch "tc qdisc replace dev $1 root tbf rate $2 burst 32k latency 4s"
}

# An emulated link's own speed follows the host's load. Every link gets one rate, far below that.
setup() {
	local tap
	lab_setup
	for tap in $TAPS; do throttle "$tap" 5mbit; done
}

teardown() {
	[[ ! ${LAB-} ]] || on_switch "for tap in $TAPS; do
		tc qdisc del dev \$tap root || true; ip link set \$tap master fabric; done
		ip link del rail1 2>/dev/null || true"
	lab_teardown
}

@test "sweep crosses both rails, and srun takes the nodes that passed" {
	measure run -0 as_user "srun -w \"\$($SWEEP --good 2>errors)\" printenv SLURMD_NODENAME"
	prints n1 n2
	((rxe0_bytes > 1 << 19 && rxe1_bytes > 1 << 19))
	run cat "$LAB/home/errors"
	never_says rails-not-joined
}

@test "in a batch script, sweep names a port that receives slowly" {
	throttle tap1-3 700kbit
	run batch '-N2 --exclusive' "$SWEEP"
	says 'warning: port-slow n1: rxe1:1 '
	says 'warning: 1 of 2 nodes passed'
}

@test "sweep --drain names a port that is ACTIVE and dead, and drains only its node" {
	on_switch 'ip link set tap2-2 nomaster'
	run -2 on n1 "$SWEEP --drain"
	says 'critical: no-traffic n2: rxe0:1 '
	says 'critical: 1 of 2 nodes passed'
	drained n2 'slurm-ib sweep: no-traffic rxe0:1: '
	[[ $(node_reason n1) == none ]]
	on n1 'scontrol update NodeName=n2 State=RESUME'
}

@test "rails that are not joined get advice, and drain nothing" {
	on_switch 'ip link add rail1 up type bridge mcast_snooping 0
		ip link set tap1-3 master rail1; ip link set tap2-3 master rail1'
	run -0 on n1 "$SWEEP --drain"
	says 'info: rails-not-joined fabric: '
	says '--ib-devices=all'
	nothing_drained
}
