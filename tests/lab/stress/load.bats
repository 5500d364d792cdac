#!/usr/bin/env bats
# Many prologs at once, and many steps. STRESS_STEPS says how many.
load stress

# Runs 200 prologs on n2, where each probe notes whether it was alone, and each scontrol is logged.
# Every one must exit with the given status, within the default Timeout of 8 seconds.
prologs_exit_with() {
	local slowest
	# shellcheck disable=SC2016
	printf '#!/bin/sh\necho "$*" >>/run/lab/home/scontrol.log\nexec scontrol "$@"\n' |
		install /dev/stdin "$LAB/home/scontrol"
	: >"$LAB/home/scontrol.log"
	ib_conf Scontrol=/run/lab/home/scontrol
	run --separate-stderr on n2 'ln -s list:watch /run/provider && many-prologs 200'
	slowest=$(sort -k2n <<<"$output" | tail -n 1 | cut -d' ' -f2)
	note "the slowest took $slowest ms; probes: $(on n2 'wc -l </run/probes')"
	[[ $(grep -c "^$1 " <<<"$output") == 200 ]] || fail "expected 200 times status $1"
	# shellcheck disable=SC2154
	[[ $slowest -le 8000 && $stderr != *'gave up'* && $stderr != *probe-* ]] || fail "$stderr"
	[[ $(on n2 'sort -u /run/probes') == alone ]]
}

@test "200 prologs at once on a healthy node probe one at a time, and never call the controller" {
	prologs_exit_with 0
	[[ ! -s $LAB/home/scontrol.log ]]
	nothing_drained
}

@test "200 prologs at once on an unhealthy node probe one at a time, and drain it once" {
	on n2 'SLURM_JOB_ID=1 prolog && echo 1: DOWN >/sys/class/infiniband/mlx5_1/ports/1/state'
	prologs_exit_with 1
	[[ $(grep -c '^update NodeName' "$LAB/home/scontrol.log") == 1 ]]
	drained n2 'slurm-ib: port-down mlx5_1:1'
}

slurmd_descriptors() {
	# shellcheck disable=SC2016
	on_all 'echo "$HOSTNAME" $(ls /proc/$(cat /run/slurmd.pid)/fd | wc -l)' | sort
}

descriptors_are() {
	[[ $(slurmd_descriptors) == "$1" ]]
}

@test "steps that are cancelled at random fail no other, drain nothing and leave nothing" {
	local jobs=$((${STRESS_STEPS:-1000} / 20)) before
	as_user 'srun --nodes=3 true'
	wait_for 60 nothing_is_left
	before=$(slurmd_descriptors)
	LAB_TIMEOUT=3000 run as_user "seq $jobs | xargs -P 2 -I SEED salloc --quiet --nodes=3 many-steps SEED 20"
	succeeded
	note "$(grep -cx ran <<<"$output") steps ran, and $(grep -cx cancelled <<<"$output") were cancelled"
	[[ $(grep -cxE 'ran|cancelled' <<<"$output") == $((jobs * 20)) ]] || fail 'expected no failed step'
	wait_for 120 nothing_is_left
	wait_for 60 descriptors_are "$before"
	nothing_drained
}
