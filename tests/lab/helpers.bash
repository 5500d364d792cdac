# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2154
# What every lab test loads: the functions of lab.sh, a reset before each test, and checks on the
# $status and $output of bats's `run`.
bats_require_minimum_version 1.5.0
# shellcheck source=tests/lab/lab.sh
source "$(dirname "${BASH_SOURCE[0]}")/lab.sh"

# A test file with a setup or teardown of its own calls these two from there.
lab_setup() {
	[[ ${LAB-} ]] || cannot_test 'the lab needs root'
	lab_reset
}

lab_teardown() {
	[[ ${BATS_TEST_COMPLETED-}${BATS_TEST_SKIPPED-} || ! ${LAB-} ]] ||
		tail -n 8 "$LAB"/log/{slurm,syslog}*
}

setup() {
	lab_setup
}

teardown() {
	lab_teardown
}

fail() {
	printf '%s\n' "$1" "status: ${status-}" "output:" "${output-}" >&2
	return 1
}

# cannot_test WHY: skips the test, except in CI, which must run them all.
cannot_test() {
	[[ ${CI-} != true ]] || fail "cannot be skipped in CI: $1" || return
	skip "$1"
}

succeeded() {
	((status == 0)) || fail 'expected status 0'
}

# A command that `on` had to end has hung, which is no refusal.
failed() {
	[[ $status != 0 && $output != *'timeout: sending signal'* ]] || fail 'expected a prompt failure'
}

says() {
	[[ $output == *"$1"* ]] || fail "expected: $1"
}

says_once() {
	[[ $(grep -cF -- "$1" <<<"$output") == 1 ]] || fail "expected on exactly one line: $1"
}

never_says() {
	[[ $output != *"$1"* ]] || fail "did not expect: $1"
}

# prints LINE...: the output is exactly these lines, in any order. A job may have had to queue.
prints() {
	local queued='^srun: job [0-9]+ (queued and waiting for|has been allocated) resources$'
	[[ $(grep -vE "$queued" <<<"$output" | sort) == "$(printf '%s\n' "$@" | sort)" ]] ||
		fail "$(printf '%s\n' 'expected:' "$@")"
}

# refused ID: the plugin stopped the step with that finding.
refused() {
	failed && says "slurm-ib: error: $1: "
}

# warned ID: the step ran, and got that warning once.
warned() {
	succeeded && says_once "slurm-ib: warning: $1: "
}

# unharmed CHECK COMMAND...: the check holds after the command without the plugin, with it, and
# under each line of ib.conf in $ALSO_UNDER.
unharmed() {
	local line
	without_plugin "${@:2}"
	"$1" || fail 'without the plugin' || return
	for line in '' ${ALSO_UNDER-}; do
		ib_conf "$line"
		"${@:2}"
		"$1" || fail "with the plugin, under '$line'" || return
	done
}

# node_state NODE: as "idle+drain". node_reason NODE: as sinfo -R gives it, or "none".
node_state() {
	on n1 "sinfo --noheader --nodes=$1 --Format=statecomplete:80" | tr -d ' '
}

node_reason() {
	on n1 "sinfo --noheader --nodes=$1 --format=%E"
}

# drained NODE TEXT: the node is drained with a reason that starts so.
drained() {
	local state reason
	state=$(node_state "$1") reason=$(node_reason "$1")
	[[ $state == *drain* && $reason == "$2"* ]] ||
		fail "expected $1 drained with '$2', but it is $state with '$reason'"
}

nothing_drained() {
	local reasons
	reasons=$(on n1 'sinfo --noheader --list-reasons --format="%N %E"')
	[[ ! $reasons ]] || fail "expected no drain, but: $reasons"
}

job_state() {
	on n1 "squeue --noheader --states=all --jobs=$1 --format=%T"
}

job_is() {
	[[ $(job_state "$1") =~ ^($2)$ ]]
}

# submit OPTIONS SCRIPT [COMMAND]: prints the id of a new batch job, submitted after COMMAND.
submit() {
	printf '#!/bin/bash\n%s\n' "$2" >"$LAB/home/job.sh"
	as_user "${3:-:}; sbatch --parsable $1 job.sh"
}

# batch OPTIONS SCRIPT [COMMAND]: runs a batch job, prints its output, and fails if the job did.
# It notices the end sooner than sbatch --wait.
batch() {
	local job
	job=$(submit "$@") || return
	wait_for "${LAB_TIMEOUT:-300}" job_has_ended "$job" || return
	cat "$LAB/home/slurm-$job.out"
	job_is "$job" COMPLETED
}

job_has_ended() {
	# Asking slurmctld often would slow an emulated guest down.
	[[ $(<"$LAB/kind") == quick ]] || sleep 2
	job_is "$1" 'COMPLETED|FAILED|CANCELLED|NODE_FAIL|TIMEOUT'
}

# took_rdma, took_ipoib, took_tcp: where the 16 MiB of one `measure run as_user '... pingpong'` went.
took() {
	succeeded || return
	(($1 >= 16 << 20 && rdma_bytes + ipoib_bytes + ethernet_bytes - $1 < 1 << 20)) ||
		fail "expected $2, but RDMA $rdma_bytes, IPoIB $ipoib_bytes, Ethernet $ethernet_bytes bytes"
}

took_rdma() {
	took "$rdma_bytes" RDMA
}

took_ipoib() {
	took "$ipoib_bytes" IPoIB
}

took_tcp() {
	took $((ethernet_bytes + ipoib_bytes)) TCP
}

# runbook PAGE HEADING NUMBER: that block of commands under the heading, in docs/.
runbook() {
	sed -n "/^## $2/,/^## /p" "$LAB_SOURCE/../../docs/$1" |
		awk -v wanted="$3" '/^```/ { fences++; next } fences == 2 * wanted - 1' | grep . ||
		echo "echo $1 has no block $3 under '$2'; exit 99"
}

# follow_runbook NODE HEADING NUMBER [SED SCRIPT]: runs a block of operating.md there, on the lab's
# names. Like a person, it goes on after a command that fails.
follow_runbook() {
	local options=
	[[ $(<"$LAB/kind") != quick ]] || options='/^slurm-ib \(check\|selftest\)/s|$| --sysroot /run/sysroot|'
	on "$1" "$(runbook operating.md "$2" "$3" |
		sed -e 's/ *# .*//; s/gpu119/n2/; s/gpu118/n1/; s/gpu\[[-0-9]*\]/n[1-2]/' -e "$options" -e "${4-}")"
}
