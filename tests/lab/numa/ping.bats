# SPDX-License-Identifier: MIT
# shellcheck disable=SC2154 # measure sets the counts of bytes
# slurm-ib ping on nodes with two ports.
load ../helpers

@test "ping --each-port tries the whole pool, though each task was given one port" {
	local ping='srun -N2 --cpu-bind=cores --ib-devices=auto --mpi=pmix slurm-ib ping --timeout=20 --duration=0.3'
	measure run -0 as_user "$ping"
	never_says rxe1
	((rxe0_bytes > 3 << 20 && rxe1_bytes < 1 << 20))
	measure run as_user "$ping --each-port"
	# The host may stall an emulated guest during one port's turn.
	((status == 0)) || [[ $status == 1 && $output == *'warning: port-slow '* ]]
	[[ $output =~ rxe0:1\ +1@n2\ +rc_verbs/rxe0:1 && $output =~ rxe1:1\ +1@n2\ +rc_verbs/rxe1:1 ]]
	((rxe0_bytes > 3 << 20 && rxe1_bytes > 3 << 20))
}
