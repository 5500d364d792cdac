#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Faults of a card or its link: the kernel log, devlink, the PCIe path, error rates, bonds and RoCE's carrier.

load common

CARD=0000:3c:00.0 # mlx5_3

setup() {
	common_setup
	machine hgx-h100-8rail
	after 0
	put proc/uptime '5000.00 0.00'
	DEVICE=$(realpath "$NODE/sys/class/infiniband/mlx5_3/device")
	[[ $DEVICE == */$CARD ]]
}

# log SECONDS TEXT [PRIORITY]
log() {
	echo "${3:-3},$((++sequence)),${1}000000,-;mlx5_core $CARD: $2" >>"$NODE/dev/kmsg"
}

# verdict STATUS [TEXT...]
verdict() {
	run ib check --record
	exits "$1"
	says "${@:2}"
}

@test "a fatal line is critical until the card recovers, and then a warning for an hour" {
	log 4900 'poll_health:800:(pid 0): Fatal error 1 detected'
	verdict 2 'critical: hca-fault mlx5_3:1' 'Fatal error'
	log 4910 'wait_func_handle_exec_timeout:1:(pid 9): cmd[0]: recovered after timeout'
	verdict 2
	log 4950 'mlx5_health_try_recover:350:(pid 9): health recovery succeeded'
	verdict 1 'warning: hca-fault mlx5_3:1'
	put proc/uptime '8601.00 0.00'
	verdict 0
}

@test "a fault is remembered when the log's ring has lost it, until check --forget" {
	log 4900 'health recovery failed'
	verdict 2
	cp "$NODE/dev/kmsg" ring && : >"$NODE/dev/kmsg"
	verdict 2 hca-fault
	cp ring "$NODE/dev/kmsg"
	ib check --forget
	verdict 0
	log 4990 'health recovery failed'
	verdict 2
}

@test "an old fatal line counts only while the card does not work" {
	log 100 'Driver is in error state'
	verdict 0
	port mlx5_3 state '1: DOWN'
	verdict 2 hca-fault
}

@test "a health report counts by its severity, and heat only warns" {
	log 4900 'print_health_info:1:(pid 0): Health issue observed, x, severity(6) INFO:'
	verdict 0
	log 4901 'mlx5_temp_warn:1:(pid 0): High temperature on sensors with bit set 1 0'
	verdict 1 'High temperature'
	log 4902 'print_health_info:1:(pid 0): Health issue observed, x, severity(2) CRITICAL:'
	verdict 2
}

@test "a line that a program wrote, or that only quotes a card, is nothing" {
	log 4900 'Fatal error 1 detected' 11
	echo "6,7,4900000000,-;audit: comm=\"mlx5_core $CARD: Fatal error 1 detected\"" >>"$NODE/dev/kmsg"
	verdict 0
	printf '3,8,4900000000,-;Fatal error 1 detected\n SUBSYSTEM=pci\n DEVICE=+pci:%s\n' $CARD >>"$NODE/dev/kmsg"
	verdict 2
}

@test "a snapshot holds what the log says of the cards, and nothing else of it" {
	log 4900 'secret: Fatal error 1 detected'
	echo 16.0 >"$DEVICE/current_link_speed"
	ib snapshot copy
	run grep -r secret copy
	exits 1
	diff <(ib check) <(NODE=copy ib check)
}

@test "devlink's fw_fatal in error is critical while it lasts, and a rise of errors warns" {
	put "devlink/$CARD/errors" 4
	verdict 0
	put "devlink/$CARD/fw_fatal" error
	verdict 2 'critical: hca-fault mlx5_3:1: devlink'
	put "devlink/$CARD/fw_fatal" healthy
	put "devlink/$CARD/errors" 5
	verdict 1 'warning: hca-fault mlx5_3:1'
}

@test "a state that fails with an I/O error warns, and twice in a row is critical" {
	verdict 0
	# Nothing is mapped at address 0, so this read gives EIO.
	ln -sf /proc/self/mem "$NODE/sys/class/infiniband/mlx5_3/ports/1/state"
	verdict 1 'warning: hca-fault mlx5_3:1' '7 active'
	verdict 2 'critical: hca-fault mlx5_3:1' 'twice in a row'
}

@test "a card that has lost PCIe lanes in a reboot is critical, though it could carry its rate" {
	sed -i --follow-symlinks 's/.*/100 Gb\/sec (4X EDR)/' "$NODE"/sys/class/infiniband/*/ports/1/rate
	verdict 0
	echo 8 >"$DEVICE/current_link_width"
	reboot
	verdict 2 'pcie-narrow mlx5_3:1' 'had 16 before'
}

@test "a card on a quarter of its lanes is critical at first sight, and nothing once accepted" {
	echo 4 >"$DEVICE/current_link_width"
	verdict 2 'pcie-narrow mlx5_3:1' 'cannot carry'
	ib check --forget
	verdict 0
	echo 2 >"$DEVICE/current_link_width"
	verdict 2
}

@test "a slot that a BIOS reset has capped is critical, though the card fills it" {
	verdict 0
	echo 8 | tee "$DEVICE/current_link_width" "$DEVICE/../max_link_width"
	verdict 2 'pcie-narrow mlx5_3:1' 'had 16 before'
	ib check --forget
	verdict 0
}

@test "a card whose PCIe figures are unknown is healthy" {
	verdict 0
	echo 255 >"$DEVICE/current_link_width"
	echo Unknown >"$DEVICE/current_link_speed"
	verdict 0
}

@test "a rise of uncorrectable AER errors on a bridge warns, but not of unsupported requests" {
	aer() { printf 'DLP %d\nUnsupReq %d\nTOTAL_ERR_NONFATAL %d\n' "$1" "$2" $(($1 + $2)) >"$DEVICE/../../aer_dev_nonfatal"; }
	aer 5 0
	verdict 0
	aer 5 9
	verdict 0
	aer 6 9
	verdict 1 'pcie-errors mlx5_3:1: 1 uncorrectable'
}

@test "receive errors and error recoveries count by their rate" {
	verdict 0
	port mlx5_3 counters/port_rcv_errors 3000
	port mlx5_3 counters/link_error_recovery 25
	after 300 && put proc/uptime '5300.00 0.00'
	verdict 0
	port mlx5_3 counters/link_error_recovery 31
	after 360 && put proc/uptime '5360.00 0.00'
	verdict 1 'link-errors mlx5_3:1' '6 error recoveries'
}

@test "a bond with a member down warns, and a bridge's idle port does not" {
	machine oci-h100-roce
	conf LinkLayer=Ethernet
	local name
	for name in spare veth0; do
		put "sys/class/net/$name/type" 1
		put "sys/class/net/$name/carrier" 0
	done
	put sys/class/net/br0/type 1
	ln -s ../br0 "$NODE/sys/class/net/veth0/master"
	ln -s ../br0 "$NODE/sys/class/net/eth0/master"
	verdict 0
	port mlx5_0 gid_attrs/ndevs/0 bond0
	ln -s ../bond0 "$NODE/sys/class/net/spare/master"
	verdict 1 'warning: bond-degraded spare: this member of bond0'
}

@test "a RoCE port without carrier is not taken for disabled" {
	machine oci-h100-roce
	conf LinkLayer=Ethernet Devices=mlx5_2
	port mlx5_2 state '1: DOWN'
	port mlx5_2 phys_state '3: Disabled'
	verdict 2 'DOWN (no carrier)' 'check the cable'
	put sys/class/net/eth0/flags 0x1002
	verdict 2 'DOWN (Disabled)' 'ip link set'
}

@test "a reset ends a fault that the log's ring has lost" {
	log 4900 'health recovery failed'
	verdict 2
	: >"$NODE/dev/kmsg"
	log 4950 'firmware version: 28.39.1002' 6
	verdict 1 'had a firmware error'
	put proc/uptime '9000.00 0.00'
	log 8990 'firmware version: 28.40.1000' 6
	verdict 0
}

@test "a devlink that does not answer is unknown: it neither warns nor undrains" {
	conf UndrainAfter=0
	put "devlink/$CARD/fw_fatal" error
	health_check
	rm "$NODE/devlink/$CARD/fw_fatal"
	mkfifo "$NODE/devlink/$CARD/fw_fatal"
	verdict 0 'info: probe-failed devlink'
	health_check
	reason_is 'slurm-ib: hca-fault'
	rm "$NODE/devlink/$CARD/fw_fatal"
	health_check
	in_service
}

@test "with a GPU driver that does not answer, the node is healthy, and commands still answer" {
	local files=("$NODE"/proc/driver/nvidia/gpus/*/information)
	rm "${files[3]}"
	mkfifo "${files[3]}"
	verdict 0
	run ib plan --ib-require --task=0:7
	exits 0
	says 'mlx5_11:1 (nearest to GPU 7)'
	run ib ports
	exits 0
}

@test "a RoCE node is called that, and its snapshot stays one" {
	machine h100-roce
	verdict 0 '12 active RoCE ports'
	for device in mlx5_{0,3,4,5,6}; do port "$device" state '1: DOWN'; done
	ib snapshot copy
	grep -x LinkLayer=Ethernet copy/ib.conf
}

@test "a RoCE port whose bond has moved the address to another port is healthy" {
	machine broadcom-roce
	conf LinkLayer=Ethernet
	verdict 0
	port bnxt_re1 gids/2 0000:0000:0000:0000:0000:0000:0000:0000
	port bnxt_re1 gids/3 0000:0000:0000:0000:0000:0000:0000:0000
	verdict 2 'roce-address bnxt_re1:1'
	put sys/class/net/bond0/type 1
	mkdir "$NODE/sys/class/net/bond0/bonding"
	for name in rail0 rail1; do ln -s "$NODE/sys/class/net/bond0" "$NODE/sys/class/net/$name/master"; done
	verdict 0
}
