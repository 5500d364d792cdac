#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The memlock limit that the program itself sees, in KiB. MemlockMin is 1M here. What needs a hard
# limit to be raised is tested in the real cluster.
load nodes

setup() {
	lab_setup
	hard=$(on n2 'ulimit -Hl')
	[[ $hard == unlimited ]] || ((hard >= 1024)) || cannot_test "the hard memlock limit is $hard KiB"
}

@test "raise undoes the submit host's low limit, for tasks and batch scripts" {
	run as_user 'ulimit -Sl 64; srun -N2 show memlock'
	prints "$hard" "$hard"
	run batch '' 'show memlock; srun show memlock' 'ulimit -Sl 64'
	prints "$hard" "$hard"
}

@test "force does so too" {
	ib_conf Memlock=force
	run as_user 'ulimit -Sl 64; srun show memlock'
	[[ $output == "$hard" || $output == unlimited ]] || fail "expected $hard or unlimited"
}

@test "warn changes nothing, and names propagation once" {
	ib_conf Memlock=warn
	run as_user 'ulimit -Sl 64; salloc -Q -N2 -n4 srun -N1 -n2 show memlock'
	warned memlock-low
	says PropagateResourceLimitsExcept
	[[ $(grep -cx 64 <<<"$output") == 2 ]]
}

@test "fail refuses a low limit, and lets a high one pass" {
	ib_conf Memlock=fail
	run as_user 'ulimit -Sl 64; srun echo RAN'
	refused memlock-low
	never_says RAN
	run as_user 'ulimit -Sl 1024; srun show memlock'
	prints 1024
	nothing_drained
}

@test "off neither raises nor warns" {
	ib_conf Memlock=off
	run as_user 'ulimit -Sl 64; srun show memlock'
	prints 64
}

@test "--propagate=MEMLOCK is honoured, and refused under --ib-require" {
	run as_user 'ulimit -Sl 64; srun --ib-devices=auto --propagate=MEMLOCK show memlock'
	warned memlock-low
	grep -qx 64 <<<"$output"
	run as_user 'ulimit -Sl 64; srun --propagate=MEMLOCK --ib-require true'
	refused memlock-low
}

@test "a low limit of slurmd's is named, and keeps Open MPI off UCX" {
	undo n2 'daemons stop slurmd; daemons start slurmd'
	on n2 'daemons stop slurmd; ulimit -l 512; daemons start slurmd'
	run as_user 'srun -w n2 --ib-devices=auto show memlock OMPI_MCA_pml'
	warned memlock-low
	says LimitMEMLOCK
	says '512 unset'
}

@test "a task that is offered no port keeps its limit" {
	remove_infiniband n2
	run as_user 'ulimit -Sl 64; srun -w n2 show memlock'
	prints 64
}
