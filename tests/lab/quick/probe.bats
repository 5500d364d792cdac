#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Steps on a node whose probe is missing or broken, and what they take from earlier checks.
# shellcheck disable=SC2016
load nodes

PROBE=/usr/libexec/slurm-ib/slurm-ib-probe

setup() {
	lab_setup
	plugin_is_required
	ib_conf GraceTime=0
}

# use_probe SCRIPT: on n2, in place of the real one, which is $REAL there. With no script, there is none.
use_probe() {
	if ! on n2 "test -e $PROBE.real"; then
		on n2 "mv $PROBE $PROBE.real"
		undo n2 "mv $PROBE.real $PROBE"
	fi
	on n2 "rm -f $PROBE"
	[[ ! $1 ]] || on n2 "printf '#!/bin/sh\nREAL=$PROBE.real\n%s\n' ${1@Q} >$PROBE && chmod 755 $PROBE"
}

@test "a probe that is missing, crashes, prints garbage or has a later version harms no job" {
	local script
	for script in '' 'kill -SEGV $$' 'head -c 99999 /dev/urandom' '"$REAL" "$@" | sed -u 1s/1/2/'; do
		use_probe "$script"
		run as_user 'srun -N2 -w n1,n2 echo RAN'
		warned probe-failed
		[ "$(grep -cx RAN <<<"$output")" = 2 ]
		run batch '-N2 -w n2,n3' 'echo RAN'
		succeeded
		says RAN
		run as_user 'srun -w n2 --ib-require echo RAN'
		refused probe-failed
		health_check n2
		nothing_drained
	done
}

@test "a package that is upgraded or removed under a running job harms no step" {
	use_probe '[ "$1" = node ] || exit; "$REAL" "$@" | sed -u "2,\$s/ / later=1 /"'
	run as_user 'srun -N2 -w n1,n2 --ib-require --ib-report echo RAN'
	succeeded
	says 'n2: no report'
	never_says warning
}

@test "where no prolog runs, the first step saves what the cards' VPD says" {
	slurm_conf Prolog=/bin/true
	use_machine n2 "$LAB_SOURCE/../cases/machines/hgx-b200.toml"
	as_user 'srun -w n2 true'
	on n2 'grep -q role=management /run/slurm-ib/vpd'
}

# require_after_resume REPAIR...: on a node with no Prolog, which a health check has drained.
require_after_resume() {
	health_check n2
	drained n2 'slurm-ib: '
	"$@"
	on n1 'scontrol update nodename=n2 state=resume'
	run as_user 'srun -w n2 --ib-require echo RAN'
}

set_clock() {
	echo $((1800000000 + $1)) >"$LAB/sysroots/n2/clock"
}

@test "a step ignores the last verdict once the fault is repaired, or when that is an hour old" {
	slurm_conf Prolog=/bin/true
	set_clock 0
	health_check n2
	port_down n2 mlx5_1
	require_after_resume port_up n2 mlx5_1
	succeeded
	never_says slurm-ib
	health_check n2

	echo 5 >"$(port_directory n2 mlx5_0)/counters/link_downed"
	require_after_resume set_clock 60
	refused node-unhealthy
	says link-flapping
	set_clock 3601
	run as_user 'srun -w n2 --ib-require echo RAN'
	prints RAN
}

@test "a step is not refused for the last verdict if the node cannot be checked again" {
	local counter
	counter=$(port_directory n2 mlx5_0)/counters/symbol_error
	slurm_conf Prolog=/bin/true
	health_check n2
	port_down n2 mlx5_1
	require_after_resume true
	refused node-unhealthy
	ib_conf Timeout=2
	port_up n2 mlx5_1
	rm "$counter" && mkfifo "$counter"
	run as_user 'srun -w n2 --ib-require echo RAN'
	succeeded
	never_says node-unhealthy
}
