# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Starts a cluster and runs commands on its nodes. Needs root. docs/lab.md describes the clusters.
#
# $LAB is a directory that every node sees as /run/lab. $LAB/etc is their /etc/slurm, and
# $LAB/home is the job user's home.
#
# If $LAB_COUNTS names a file, lab_stop leaves in it a tar archive of a coverage build's counts.

LAB_SOURCE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
LAB_BUILD=${LAB_BUILD:-$LAB_SOURCE/../../build}

# wait_for SECONDS COMMAND...: polls until the command succeeds.
wait_for() {
	local deadline=$((SECONDS + $1))
	until "${@:2}"; do
		if ((SECONDS >= deadline)); then
			echo "lab: after $1 s, still not true: ${*:2}" >&2
			return 1
		fi
		sleep .2
	done
}

# lab_start CLUSTER, as ./dev lab names them. It ends with lab_stop, or else when this shell does.
lab_start() {
	LAB=$(mktemp -d --tmpdir slurm-ib-lab.XXXXXX)/lab
	export LAB
	"$LAB_SOURCE/prepare" "$1" "$LAB" "$LAB_BUILD" || return
	setpriv --pdeathsig KILL setsid unshare --net --pid --fork --mount-proc --kill-child \
		"$LAB_SOURCE/network" "$LAB" </dev/null >"$LAB/log/network" 2>&1 3>&- 4>&- &
	echo $! >"$LAB/pid"
	disown
	wait_for 600 lab_has_settled && [[ ! -e $LAB/ended ]] && on n1 cluster-wait &&
		lab_start_fabric && return
	echo "lab: the cluster did not start" >&2
	lab_logs >&2
	return 1
}

lab_start_fabric() {
	[[ ! -e $LAB/fabric.net ]] || on n1 'fabric start'
}

lab_has_settled() {
	local node
	kill -0 "$(<"$LAB/pid")" 2>/dev/null || touch "$LAB/ended"
	for node in $(<"$LAB/nodes"); do
		[[ -e $LAB/up/$node || -e $LAB/ended ]] || return 1
	done
}

lab_has_ended() {
	[[ ! -e /proc/$1/ns/pid ]]
}

lab_stop() {
	local pid first
	[[ -d ${LAB-} ]] || return 0
	if [[ -s $LAB/pid ]]; then
		# The kernel ends every process of a namespace with its first, and unshare waits for that.
		pid=$(<"$LAB/pid")
		first=$(pgrep --parent "$pid") || first=$pid
		kill -KILL "$first" 2>/dev/null || true
		wait_for 60 lab_has_ended "$pid"
	fi
	[[ ! -d $LAB/counts ]] || tar -C "$LAB/counts" --mode=a+rX -cf "$LAB_COUNTS" .
	rm -rf "${LAB%/lab}"
}

lab_logs() {
	tail -n 15 "$LAB"/log/*
}

# on NODE COMMAND: runs a shell command as root, with no input, for $LAB_TIMEOUT seconds at most.
# Gives its output, errors and status.
on() {
	local call status=255
	call=$(mktemp "$LAB/calls/XXXXXXXX")
	printf '%s\n' "$2" >"$call"
	: >"$call.err"
	nsenter --target "$(<"$LAB/pid")" --net "$LAB_SOURCE/call" "10.1.0.${1#n}" "$call" \
		"${LAB_TIMEOUT:-300}" || true
	[[ ! -s $call.status ]] || status=$(<"$call.status")
	rm -f "$call" "$call".*
	return "$status"
}

# as_user COMMAND: the same on n1, as the job user.
as_user() {
	on n1 "exec as-user bash -c ${1@Q}"
}

# on_all COMMAND: the same as root on every node at once.
on_all() {
	local node pid pids=() status=0
	for node in $(<"$LAB/nodes"); do
		on "$node" "$1" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
	return "$status"
}

# on_switch COMMAND: runs it in the namespace of the cluster's bridges. A guest's Nth NIC is tapNODE-N.
on_switch() {
	nsenter --target "$(<"$LAB/pid")" --net bash -ec "$1"
}

# without_plugin COMMAND...: runs it as on stock Slurm.
without_plugin() {
	local result=0
	mv "$LAB/etc/plugstack.conf" "$LAB/plugstack.conf"
	"$@" || result=$?
	mv "$LAB/plugstack.conf" "$LAB/etc/plugstack.conf"
	return "$result"
}

# lab_shell: a terminal on n1.
lab_shell() {
	on n1 'busybox telnetd -f /dev/null -l /run/lab/node/login-shell' || return
	# telnet ends with status 1 when the shell does.
	nsenter --target "$(<"$LAB/pid")" --net busybox telnet 10.1.0.1 || true
}

# counters NODE: prints the bytes that the node has sent and received over Ethernet, over IPoIB,
# and through each RDMA device.
counters() {
	on "$1" counters
}

# measure COMMAND...: runs it, and sets what n1 moved meanwhile, in bytes: ethernet_bytes,
# ipoib_bytes, rxe0_bytes, rxe1_bytes, and their sum rdma_bytes.
# shellcheck disable=SC2034
measure() {
	local before after result=0
	read -ra before <<<"$(counters n1)"
	"$@" || result=$?
	read -ra after <<<"$(counters n1)"
	ethernet_bytes=$((after[0] - before[0]))
	ipoib_bytes=$((after[1] - before[1]))
	rxe0_bytes=$((after[2] - before[2]))
	rxe1_bytes=$((after[3] - before[3]))
	rdma_bytes=$((rxe0_bytes + rxe1_bytes))
	return "$result"
}

# ib_conf LINE...: adds lines to the cluster's ib.conf.
ib_conf() {
	printf '%s\n' "$@" >>"$LAB/etc/ib.conf"
}

# slurm_conf KEY=VALUE...: sets these in slurm.conf, and restarts Slurm.
slurm_conf() {
	local line
	for line; do
		sed -i "/^${line%%=*}=/d" "$LAB/etc/slurm.conf"
		echo "$line" >>"$LAB/etc/slurm.conf"
	done
	restart_slurm
}

# restart_slurm: every daemon starts anew, with no jobs and no node states.
restart_slurm() {
	on_all 'daemons stop' && on n1 'daemons start slurmctld' && on_all 'daemons start slurmd' &&
		on n1 cluster-wait
}

# undo NODE COMMAND: has the next lab_reset run the command there.
undo() {
	printf '%s\n' "$2" >>"$LAB/undo/$1"
}

# lab_reset: back to the first configuration and hardware, with idle nodes and no history.
lab_reset() {
	local restart=false
	diff -rq --exclude=ib.conf "$LAB/pristine/etc" "$LAB/etc" >/dev/null || restart=true
	on n1 cluster-clear || restart=true
	find "$LAB/etc" "$LAB/home" "$LAB/sysroots" -mindepth 1 -delete
	cp -a "$LAB"/pristine/* "$LAB"
	on_all node-reset || return
	[[ $(<"$LAB/kind") == hca ]] || lab_start_fabric || return
	# A health check that the last test's slurm.conf had started may have written its history late.
	if $restart; then restart_slurm && on_all 'rm -rf /run/slurm-ib /var/lib/slurm-ib'; fi
}
