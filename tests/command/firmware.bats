#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# On a real card these reads call the firmware, which a generated tree hides. So they are counted.

load common

# count_opens PROGRAM [ARGUMENT...]: sorted, since ports are read side by side, in any order.
count_opens() {
	SLURM_JOB_ID=7 "$PYTHON" "$BATS_TEST_DIRNAME/count-opens" "$NODE" "$BUILD/$1" \
		--sysroot "$NODE" --config "$CONF" "${@:2}" >opens
	sort -o opens opens
}

opened() {
	grep -cE "$1" opens || true
}

QUERIES='ports/1/(state|phys_state|rate|lid|sm_lid)$'

@test "a full check reads two port files and six counters of each candidate, and no more" {
	machine hgx-b200
	count_opens prolog/slurm-ib-prolog
	[ "$(opened /sm_lid)" = 8 ] # only of a link that is new in this boot
	count_opens prolog/slurm-ib-prolog
	# libibverbs makes the third query.
	[ "$(opened "$QUERIES")" = 16 ]
	[ "$(opened "mlx5_4/$QUERIES")" = 2 ]
	[ "$(opened /counters/)" = 48 ]
	[ "$(opened /pkeys/)" = 0 ]
	[ "$(opened 'mlx5_[0-3]/ports/1/(state|counters)')" = 0 ]
}

@test "after a recent health check, a plan reads only each port's state and rate" {
	machine hgx-b200
	after 0
	health_check
	after 360
	count_opens cli/slurm-ib plan --task=0
	[ "$(opened "$QUERIES") $(opened '/(state|rate)$')" = '16 16' ]
}

@test "a plan reads sm_lid with no recent health check, and of a port that was down then" {
	machine hgx-b200
	after 0
	count_opens cli/slurm-ib plan
	[ "$(opened /sm_lid)" = 8 ]
	port mlx5_4 state '1: DOWN'
	ib check --record || true
	port mlx5_4 state '4: ACTIVE'
	count_opens cli/slurm-ib plan
	[ "$(opened /sm_lid) $(opened mlx5_4/ports/1/sm_lid)" = '1 1' ]
	after 361
	count_opens cli/slurm-ib plan
	[ "$(opened /sm_lid)" = 8 ]
}

@test "the search for a partition key stops at the first match" {
	machine oneslurm-worker
	conf PKey=0x7fff
	count_opens prolog/slurm-ib-prolog
	[ "$(opened /pkeys/)" = 1 ]
}

@test "VPD is read once a boot, and choosing ports reuses it and reads no counter" {
	machine hgx-b200
	count_opens prolog/slurm-ib-prolog
	[ "$(opened /vpd)" = 1 ]
	count_opens prolog/slurm-ib-prolog
	[ "$(opened /vpd)" = 0 ]
	count_opens cli/slurm-ib plan --task=0
	[ "$(opened '/vpd|counters/')" = 0 ]
	put proc/sys/kernel/random/boot_id another
	count_opens prolog/slurm-ib-prolog
	[ "$(opened /vpd)" = 1 ]
}

@test "a check reads nothing of a GPU's driver, which may stall" {
	machine dgx-h100
	count_opens prolog/slurm-ib-prolog
	[ "$(opened /information)" = 0 ]
	count_opens cli/slurm-ib plan --task=0:0
	[ "$(opened /information)" = 8 ]
}

@test "a step without GPUs looks for none, unless they decide the pool" {
	machine dgx-h100
	count_opens cli/slurm-ib plan --task=0
	[ "$(opened '/class$')" = 0 ]
}

@test "choosing ports leaves an excluded card alone, so that one that hangs harms no job" {
	machine hgx-b200
	conf ExcludeDevices=0000:05:00.*
	count_opens cli/slurm-ib plan
	[ "$(opened "/vpd|mlx5_[0-3]/$QUERIES")" = 0 ]
}

@test "more tasks cost no more reads" {
	machine lassen
	count_opens cli/slurm-ib plan --task={8,9}
	mv opens few
	count_opens cli/slurm-ib plan --task={8..87}
	diff few opens
}

@test "a GPU task's plan asks no firmware about a few ports of the other link layer" {
	machine dgx-a100
	after 0
	health_check
	count_opens cli/slurm-ib plan --task=0:0
	[ "$(opened "$QUERIES")" = 20 ]
}
