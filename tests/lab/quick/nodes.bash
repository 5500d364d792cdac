# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Changes the quick cluster's hardware, which is a sysroot for each node, made from node.toml.
# shellcheck source=tests/lab/helpers.bash
source "$(dirname "${BASH_SOURCE[0]}")/../helpers.bash"

# port_directory NODE DEVICE
port_directory() {
	echo "$LAB/sysroots/$1/sys/class/infiniband/$2/ports/1"
}

# port_down NODE DEVICE..., and port_up
port_down() {
	set_ports '1: DOWN' '2: Polling' "$@"
}

port_up() {
	set_ports '4: ACTIVE' '5: LinkUp' "$@"
}

set_ports() {
	local device
	for device in "${@:4}"; do
		echo "$1" >"$(port_directory "$3" "$device")/state"
		echo "$2" >"$(port_directory "$3" "$device")/phys_state"
	done
}

# hang_port NODE DEVICE: reading its state blocks for ever, as under hung firmware.
hang_port() {
	rm "$(port_directory "$@")/state"
	mkfifo "$(port_directory "$@")/state"
}

# use_machine NODE FILE: gives the node the hardware that a file describes.
use_machine() {
	find "$LAB/sysroots/$1" -mindepth 1 -delete
	python3 "$LAB_SOURCE/../cases/mknode.py" "$2" "$LAB/sysroots/$1"
}

remove_infiniband() {
	use_machine "$1" "$LAB_SOURCE/../cases/machines/ethernet-only.toml"
}

# use_gres FILES: as gres.conf would name them.
use_gres() {
	local files count
	files=$(on n1 "scontrol show hostnames '$1'")
	count=$(wc -l <<<"$files")
	on_all "mkdir -p /dev/dri; minor=0; for file in ${files//$'\n'/ }; do
		rm -f \$file; mknod -m 666 \$file c 60 \$((minor++)); done"
	echo "Name=gpu File=$1" >"$LAB/etc/gres.conf"
	sed -i "s/^NodeName=.*/& Gres=gpu:$count/" "$LAB/etc/slurm.conf"
	slurm_conf GresTypes=gpu
}

# For a test of the plugin on hardware that the prolog would drain.
without_prolog() {
	ib_conf Action=report GraceTime=0
}

plugin_is_required() {
	sed -i 's/^optional/required/' "$LAB/etc/plugstack.conf"
}

# health_check NODE: as slurmd runs it.
health_check() {
	on "$1" "env -i SLURMD_NODENAME=$1 /run/lab/bin/prolog 2>/dev/null" || (($? <= 2))
}

# eth0_is_a_rail [COMMAND]: lets sweep run on these nodes, which have no RDMA. Each task runs
# COMMAND first.
eth0_is_a_rail() {
	local node helper=/usr/libexec/slurm-ib/slurm-ib-ucx
	printf '%s\n' '#!/bin/bash' "${1-}" "SLURM_IB_PING_POOL=eth0/0//1 exec $helper.real \"\$@\"" >"$LAB/home/helper"
	for node in n1 n2 n3; do undo $node "mv $helper.real $helper"; done
	on_all "mv $helper $helper.real && install /run/lab/home/helper $helper"
}
