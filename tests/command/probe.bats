#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib-probe: its privileges, and what its callers do when it is missing or broken.
# shellcheck disable=SC2016
load common

setup() {
	common_setup
	machine four-cards
	after 0
}

# use_probe [SCRIPT]: copies of the programs then find this as their probe, or none. $REAL is the real one.
use_probe() {
	export REAL=${REAL:-$BUILD/probe/slurm-ib-probe}
	if [[ ! -d tree ]]; then
		mkdir -p tree/{cli,prolog,probe}
		cp "$BUILD/cli/slurm-ib" tree/cli
		cp "$BUILD/prolog/slurm-ib-prolog" tree/prolog
		BUILD=$PWD/tree
	fi
	printf '#!/bin/sh\n%s\n' "$1" >tree/probe/slurm-ib-probe
	chmod "$([[ $1 ]] && echo 755 || echo 644)" tree/probe/slurm-ib-probe
}

# Twice, since a second timeout would drain.
only_warns() {
	for _ in 1 2; do
		run prolog
		exits 0
	done
	in_service
	run ib check
	exits 1
	says 'warning: probe-failed' "$1"
}

# ask_probe: the real one, by hand and with no deadline but its own, in the background as $!.
ask_probe() {
	printf '%s\n' "request profile=health sysroot=$NODE" 'setting key=Timeout value=100' \
		"setting key=StateDir value=$STATE" end >request
	"$BUILD/probe/slurm-ib-probe" node <request 3>&- &
}

@test "a probe that cannot run, crashes or prints garbage stops no job, and drains nothing" {
	use_probe ''
	only_warns 'cannot start'
	use_probe 'kill -SEGV $$'
	only_warns 'crashed: Segmentation fault'
	use_probe 'exit 0'
	only_warns 'ended early'
	use_probe 'printf "\033[2J%s\n" garbage'
	only_warns 'it said "\x1b[2Jgarbage"'
	use_probe 'echo slurm-ib probe 1; yes'
	only_warns 'File too large'
	use_probe '"$REAL" "$@" | sed "s/ rate=200/ rate=fast/"'
	only_warns 'gave a bad record'
}

@test "a probe of a later release is understood, unless its answer has another version" {
	use_probe '"$REAL" "$@" | sed -e "2,\$s/ / later=1 /" -e "1a gadget name=x"'
	run ib check
	prints 'n1 is healthy: 4 active InfiniBand ports'
	use_probe '"$REAL" "$@" | sed 1s/1/2/'
	only_warns 'of another release'
}

@test "a caller of a later release is understood" {
	use_probe 'sed -e "s/^request /&later=1 /" -e "1a setting key=Later value=1" -e "1a gadget" -e /^end/q | "$REAL" "$@"'
	conf ExcludeDevices=mlx5_0
	run ib check
	prints 'n1 is healthy: 3 active InfiniBand ports'
}

@test "run by hand, the probe says which command to use, and refuses a bad request" {
	run "$BUILD/probe/slurm-ib-probe" --help
	exits 3
	says 'run: slurm-ib ports --json'
	run "$BUILD/probe/slurm-ib-probe" node <<<hello
	exits 1
	says 'failed text='
}

@test "a probe that hangs warns once, and then drains" {
	conf Timeout=2
	use_probe 'echo slurm-ib probe 1; exec sleep 600'
	run prolog
	exits 0
	says 'warning: probe-timeout'
	run prolog
	reason_is 'slurm-ib: probe-timeout node'
}

@test "a probe that never gets to run is not blamed on the hardware" {
	conf Timeout=2
	use_probe 'exec sleep 600'
	prolog
	run prolog
	exits 0
	in_service
	grep -q 'id=probe-failed.*did%20not%20start' "$STATE/state"
}

@test "a kernel log that hangs is unknown, and hides no other fault" {
	mkdir -p "$NODE/dev"
	mkfifo "$NODE/dev/kmsg"
	exec {log}<>"$NODE/dev/kmsg"
	only_warns 'the kernel log and the fabric were not checked'
	lose_a_port
	run prolog
	exec {log}>&-
	reason_is 'slurm-ib: port-down'
}

@test "a probe that ends after the kernel log keeps its faults, and one that ends later says so" {
	use_probe '"$REAL" "$@" | sed "/^done part=events/q"'
	health_check 2>/dev/null
	run grep -c ^cable "$STATE/state"
	prints 0
	run ib check
	says 'the fabric was not checked'
	put dev/kmsg '3,1,1,-;mlx5_core 0000:10:00.0: Fatal error 1 detected'
	put proc/uptime '100.00 0.00'
	use_probe '"$REAL" "$@" | sed "/^done part=events/,\$d"'
	run prolog
	reason_is 'slurm-ib: hca-fault'
}

# fault_for_step: what a step's probe says of the last verdict.
fault_for_step() {
	printf '%s\n' "request profile=step for_job=1 sysroot=$NODE" "setting key=StateDir value=$STATE" end |
		"$BUILD/probe/slurm-ib-probe" node | grep -w '^notes' | tail -n 1 | grep -oP 'last_fault=\K[a-z-]+' || true
}

@test "a step's node is unhealthy while it has any critical fault, and only after a check found one" {
	health_check
	lose_a_port
	[ "$(fault_for_step)" = '' ]
	health_check
	[ "$(fault_for_step)" = port-down ]
	port mlx5_3 state '2: INIT'
	[ "$(fault_for_step)" = port-init ]
	port mlx5_3 state '4: ACTIVE'
	[ "$(fault_for_step)" = '' ]
}

@test "a card's fault is not taken for repaired while the events cannot be read" {
	conf UndrainAfter=0
	put devlink/0000:10:00.0/fw_fatal error
	health_check
	reason_is 'slurm-ib: hca-fault'
	use_probe '"$REAL" "$@" | sed "/^done part=verbs/q"'
	health_check
	reason_is 'slurm-ib: hca-fault'
	rm -r "$NODE/devlink"
	use_probe 'exec "$REAL" "$@"'
	health_check
	in_service
}

@test "the kernel log is parsed as nobody, by a process that this user cannot trace" {
	((EUID == 0)) || skip 'only root has privileges to give up'
	mkdir -p "$NODE/dev"
	mkfifo -m 600 "$NODE/dev/kmsg"
	exec {log}<>"$NODE/dev/kmsg"
	ask_probe >answer {log}>&-
	# It has the log open, and sleeps: so it is reading it.
	until readlink "/proc/$!"/fd/* | grep -q kmsg && grep -q '^State:.S' "/proc/$!/status"; do sleep .05; done
	run grep -E '^(Uid|Gid|Groups|CapPrm):' "/proc/$!/status"
	owner=$(stat -c %u "/proc/$!/environ")
	echo '3,1,1,-;mlx5_core 0000:10:00.0: Fatal error 1 detected' >&"$log"
	exec {log}>&-
	wait $!
	[[ $(xargs <<<"$output") == "Uid:$(printf ' 65534%.0s' 1 2 3 4) Gid:$(printf ' 65534%.0s' 1 2 3 4) Groups: CapPrm: 0000000000000000" ]]
	[ "$owner" = 0 ]
	grep '^event address=0000:10:00.0 kind=fault' answer
}

@test "where root cannot become nobody, the kernel log is not parsed, and check says so" {
	unshare --map-root-user true || skip 'this user may not make a user namespace'
	put dev/kmsg '3,1,1,-;mlx5_core 0000:10:00.0: Fatal error 1 detected'
	run unshare --map-root-user "$BUILD/cli/slurm-ib" --sysroot "$NODE" --config "$CONF" check
	exits 1
	says 'root cannot become user 65534'
	never_says hca-fault
}

@test "a probe whose caller is slow to read is not taken for stuck" {
	local i
	health_check
	for i in {4..400}; do ln -s "$(readlink "$NODE/sys/class/infiniband/mlx5_0")" "$NODE/sys/class/infiniband/mlx5_$i"; done
	# The probe ends with its parent, so that waits.
	exec {answer}< <(ask_probe && wait)
	until [[ ${REPLY-} == port* ]]; do read -r <&"$answer"; done
	run grep -c ":$(stat -c %i "$STATE/readers.lock") " /proc/locks
	prints 0
	grep -qx 'done part=fabric' <&"$answer"
}

@test "the probe writes no file" {
	needs strace
	machine hgx-b200
	use_probe 'exec strace -f -qq -o "$FAKE_SLURM/trace" -e trace=%file "$REAL" "$@"'
	health_check
	grep -q /vpd "$FAKE_SLURM/trace"
	grep -q role=management "$STATE/vpd"
	# A build for coverage writes its counts, and makes their directories.
	run grep -E 'O_CREAT|O_WRONLY|rename|unlink|mkdir' <(grep -vF -e .gcda -e "${OTHERS_COUNTS:-.gcda}" "$FAKE_SLURM/trace")
	prints ''
}
