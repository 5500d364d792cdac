# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A real slurmctld with no slurmd, for a caller that has namespaces and a /run of its own.

export SLURM_CONF=/run/ctld/slurm.conf PATH=$PATH:/usr/sbin

# eventually COMMAND...: polls for up to a minute.
eventually() {
	for _ in {1..300}; do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 0.2
	done
	"$@"
}

# Slurm resolves no name without an address beside the loopback's.
controller_prepare() {
	ip link set lo up
	ip link add v0 type veth peer name v1
	ip address add 10.1.0.1/24 dev v0
	ip link set v0 up && ip link set v1 up
	mkdir -p /run/ctld /run/munge
	(umask 077 && head -c 128 /dev/urandom >/run/ctld/key)
	munged --force --key-file /run/ctld/key --log-file /run/ctld/munged.log \
		--seed-file /run/ctld/seed --pid-file /run/ctld/munged.pid 2>/dev/null
	echo CgroupPlugin=cgroup/v1 >/run/ctld/cgroup.conf
}

controller_is_up() {
	[[ $(scontrol ping) == *UP* ]]
}

# controller_start <LINES: those of slurm.conf that name the nodes and partitions.
controller_start() {
	printf '%s\n' ClusterName=lab "SlurmctldHost=$(hostname -s)(127.0.0.1)" SlurmUser=root \
		StateSaveLocation=/run/ctld/state SlurmctldPidFile=/run/ctld/pid \
		SlurmctldLogFile=/run/ctld/log PlugStackConfig=/dev/null MailProg=/bin/true \
		SlurmdTimeout=0 "$(cat)" >"$SLURM_CONF"
	slurmctld -c -D >/dev/null 2>&1 &
	controller=$!
	eventually controller_is_up
}

controller_stop() {
	kill -KILL "$controller"
	wait "$controller" 2>/dev/null || true
}

# nodes FORMAT COUNT: a line of slurm.conf for each.
nodes() {
	seq -f "NodeName=$1 NodeAddr=127.0.0.1 CPUs=8 State=IDLE" "$2"
}
