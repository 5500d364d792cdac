# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2119,SC2154
# What the command tests share. Each test has a node in $NODE, its ib.conf in $CONF and a StateDir.

TOP=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=${BUILD:-$TOP/build}
PYTHON=${PYTHON:-python3}

setup() {
	common_setup
}

common_setup() {
	unset "${!UCX_@}" "${!SLURM@}" "${!OMPI_@}" "${!NCCL_@}" NO_COLOR
	umask 022
	cd "$BATS_TEST_TMPDIR" || return
	NODE=$PWD/node CONF=$PWD/ib.conf STATE=$PWD/state
	export FAKE_SLURM=$PWD/slurm
	mkdir "$FAKE_SLURM"
	conf
}

# machine NAME: makes $NODE a machine of tests/cases/machines.
machine() {
	local built=$BATS_FILE_TMPDIR/$1
	[[ -d $built ]] ||
		"$PYTHON" "$TOP/tests/cases/mknode.py" "$TOP/tests/cases/machines/$1.toml" "$built"
	rm -rf "$NODE"
	cp -a "$built" "$NODE"
}

# conf LINE...
# shellcheck disable=SC2120 # the tests pass the lines
conf() {
	printf '%s\n' "StateDir=$STATE Scontrol=$TOP/tests/command/fake-scontrol GraceTime=0" "$@" >"$CONF"
}

# put PATH TEXT: writes a file of the node.
put() {
	mkdir -p "$(dirname "$NODE/$1")"
	printf '%s\n' "$2" >"$NODE/$1"
}

# port DEVICE FILE TEXT
port() {
	put "sys/class/infiniband/$1/ports/1/$2" "$3"
}

ib() {
	"$BUILD/cli/slurm-ib" --sysroot "$NODE" --config "$CONF" --node n1 "$@"
}

health_check() {
	SLURMD_NODENAME=n1 "$BUILD/prolog/slurm-ib-prolog" --sysroot "$NODE" --config "$CONF" "$@"
}

# prolog [NODE COUNT [OPTION...]]
prolog() {
	SLURM_SCRIPT_CONTEXT=prolog_slurmd SLURM_JOB_ID=7 SLURM_JOB_NUM_NODES=${1-2} health_check "${@:2}"
}

# after SECONDS: sets the node's clock. After a reboot, the uptime follows it.
after() {
	[[ ! ${BOOTED-} ]] || put proc/uptime "$((1800000000 + $1 - BOOTED)).00 0.00"
	put clock $((1800000000 + $1))
}

lose_a_port() {
	port mlx5_3 state '1: DOWN'
}

reason_is() {
	[[ $(cat "$FAKE_SLURM/reason") == "$1"* ]]
}

in_service() {
	[ ! -e "$FAKE_SLURM/state" ]
}

resume() {
	rm "$FAKE_SLURM"/{state,reason}
}

# reboot [UPTIME]: a new boot, which empties StateDir but for the baseline.
reboot() {
	put proc/sys/kernel/random/boot_id "boot-$RANDOM$RANDOM"
	put proc/uptime "${1:-4000}.00 0.00"
	[[ ! -e $NODE/clock ]] || BOOTED=$(($(<"$NODE/clock") - ${1:-4000}))
	find "$STATE" -type f ! -name '*.baseline' -delete
}

# calls PATTERN: how many such calls the controller has had.
calls() {
	touch "$FAKE_SLURM/calls"
	grep -c -- "$1" "$FAKE_SLURM/calls" || true
}

# These judge the last "run".
mismatch() {
	printf '%s\nstatus %s, output:\n%s\n' "$1" "$status" "$output"
	return 1
}

exits() {
	((status == $1)) || mismatch "expected status $1"
}

says() {
	local text
	for text; do
		[[ $output == *"$text"* ]] || mismatch "expected: $text" || return
	done
}

never_says() {
	[[ $output != *"$1"* ]] || mismatch "did not expect: $1"
}

prints() {
	[[ $output == "$1" ]] || mismatch "expected exactly: $1"
}

# json EXPRESSION: evaluates Python over the document "d" on standard input.
json() {
	"$PYTHON" -c 'import json, sys; d = json.load(sys.stdin); print(eval(sys.argv[1]))' "$1"
}

# needs PROGRAM: skips the test without it; in CI, fails it.
needs() {
	command -v "$1" >/dev/null && return
	[[ ! ${CI-} ]] || { echo "$1 is missing" && return 1; }
	skip "$1 is missing"
}
