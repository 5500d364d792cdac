#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib ports and plan, as an administrator reads them, and usage errors.

load common

@test "ports says which are used, for which GPU, and why the others are not" {
	machine dgx-a100
	conf ExcludeDevices=ib7
	port mlx5_2 state '2: INIT'
	port mlx5_6 rate '100 Gb/sec (4X EDR)'
	rm "$NODE/dev/infiniband/uverbs10"
	run ib ports
	exits 0
	output=$(tr -s ' ' <<<"$output")
	says 'mlx5_0:1 ACTIVE 200 0000:0c:00.0 3 0 ib0 yes' 'mlx5_3:1 ACTIVE 200 0000:54:00.0 1 2-3 ib3 yes' \
		'ib2 no: INIT' 'ib4 no: slower than the pool' 'no: on another fabric' \
		'no: an Ethernet port' 'ib7 no: in ExcludeDevices' 'uverbs10 does not open'
	[ "$(ib ports --json | json '[p["name"] for p in d["ports"] if p["gpus"] == [6, 7]]')" = "['mlx5_8:1']" ]
}

@test "ports --tree hangs each GPU and port on its switch and NUMA node" {
	machine juwels-booster
	run ib ports --tree
	says 'NUMA 0  CPUs 0-5,48-53
NUMA 1  CPUs 6-11,54-59
`-- PCIe switch 0000:f0:08.0
    |-- mlx5_1:1     0000:43:00.0  200 Gb/s  ib1  for GPU 1
    `-- GPU 1        0000:44:00.0
'
	machine oneslurm-worker
	run ib ports --tree
	says 'Equally near to all CPUs
`-- mlx5_0:1'
}

@test "colour is for a terminal only, and not under NO_COLOR" {
	machine oneslurm-worker
	# shellcheck disable=SC2317 # run calls it
	on_terminal() {
		TERM=xterm "$PYTHON" -c 'import pty, sys; pty.spawn(sys.argv[1:])' \
			"$BUILD/cli/slurm-ib" --sysroot "$NODE" --config "$CONF" ports </dev/null
	}
	run on_terminal
	says $'\e[32mACTIVE'
	NO_COLOR=1 run on_terminal
	says ACTIVE
	never_says $'\e'
	run ib ports
	never_says $'\e'
}

@test "plan says which ports and why" {
	machine dgx-a100
	run ib plan --ib-devices=auto --task 0-15:3 --task=17
	says 'task 0: mlx5_3:1 (nearest to GPU 3)' 'task 1: mlx5_3:1 (its share of the ports nearest to CPU 17)' \
		'UCX_TLS=^tcp'
	never_says SLURM_IB_SET
	run ib plan --task=0:8
	exits 3
	says 'GPU 8' 'has 8'
}

@test "Soft-RoCE lies where its parent does, and iWARP is left out" {
	machine mixed-roce
	conf 'LinkLayer=Ethernet Devices=rxe0,siw0'
	for device in rxe0 siw0; do
		port $device state '4: ACTIVE'
		port $device link_layer Ethernet
		put sys/class/infiniband/$device/parent enp129s0f1
	done
	put sys/class/infiniband/siw0/node_type '4: RNIC'
	rm -r "${NODE:?}/dev/infiniband"
	[ "$(ib ports --json | json '[(p["name"], p["numa"]) for p in d["ports"] if p["usable"]]')" = "[('rxe0:1', 1)]" ]
}

@test "a bonded RoCE port goes by the interface that it names" {
	machine mixed-roce
	conf LinkLayer=Ethernet
	put sys/class/net/bond0/type 1
	port rocep33s0f1 gid_attrs/ndevs/0 bond0
	run ib plan --ib-devices=bond0
	says 'task 0: rocep33s0f1:1 '
}

@test "an IPoIB bond is no port's own interface, and holds the address for its member" {
	machine oneslurm-worker
	conf IPoIBSubnet=10.20.0.0/24 DefaultDevices=auto
	mkdir -p "$NODE/sys/class/net/bond0/bonding"
	cp "$NODE"/sys/class/net/ib0/{type,flags,carrier,address} "$NODE/sys/class/net/bond0"
	ln -s ../bond0 "$NODE/sys/class/net/ib0/master"
	sed -i s/^ib0/bond0/ "$NODE/addresses"
	ib check
	run ib plan
	says UCX_NET_DEVICES=mlx5_0:1,bond0,eth0
	[ "$(ib ports --json | json 'd["ports"][0]["interface"]')" = ib0 ]
}

@test "an old kernel's interface finds its port by dev_id" {
	machine connectx3
	rm "$NODE"/sys/class/net/ib?/{address,dev_port}
	[ "$(ib ports --json | json '[p["interface"] for p in d["ports"]]')" = "['ib0', 'ib1']" ]
}

@test "a card that is passed to a guest, or serves Ethernet, is not driverless" {
	machine ethernet-only
	local card=sys/bus/pci/devices/0000:99:00.0
	put $card/vendor 0x15b3
	put $card/class 0x028000
	run ib check
	says 'hca-no-driver 0000:99:00.0'
	mkdir "$NODE/$card/net"
	ib check
	put $card/class 0x020700
	conf ExcludeDevices=99:00.0
	ib check
	conf
	ln -s ../../drivers/vfio-pci "$NODE/$card/driver"
	ib check
}

@test "an AMD GPU is found with its render node" {
	machine apollo70
	mkdir -p "$NODE/sys/class/drm/renderD128"
	ln -s ../../../bus/pci/devices/0000:82:00.0 "$NODE/sys/class/drm/renderD128/device"
	UCX_TLS=rc,cuda run ib plan --task=0:1
	says 'task 0: mlx5_3:1' 'tls-no-gpu' 'rocm'
}

@test "a device's text stays text in JSON and on the screen" {
	machine oneslurm-worker
	conf Firmware=1
	put sys/class/infiniband/mlx5_0/fw_ver $'%n"\e[2J\xff'
	[[ $(ib check --json | json 'd["findings"][0]["message"]') == 'firmware %n"\x1b[2J\xff,'* ]]
}

@test "a user who may not read what root reads is told so in one line" {
	machine hgx-b200
	put run/one-context/one_env ''
	chmod 0 "$NODE/run/one-context/one_env" "$NODE"/sys/bus/pci/devices/*/vpd
	local drop=()
	((EUID)) || drop=(setpriv '--bounding-set=-dac_override,-dac_read_search')
	run "${drop[@]}" "$BUILD/cli/slurm-ib" --sysroot "$NODE" --config "$CONF" check
	[ "$(grep -c "may not read the cards' VPD or /run/one-context/one_env" <<<"$output")" = 1 ]
}

@test "bad usage names the word, and exits 3" {
	machine oneslurm-worker
	local words
	# shellcheck disable=SC2089,SC2090 # the quotes are in the expected text
	for words in 'prots|did you mean ports' '|name a command' 'ports --trees|"--trees"' 'ports -x|"-x"' \
		'check now|"now"' 'plan --task|needs a value' 'plan --task=a|CPUS' '--tree ports|before a command' \
		'check --config /absent|does not exist' 'ports --sysroot /absent|not a directory' 'ports --node|need a value'; do
		# shellcheck disable=SC2086
		run ib ${words%|*}
		exits 3
		says "${words#*|}"
	done
}

@test "every command has --help with an example, and --version" {
	mkdir "$NODE"
	for command in ports plan check config ipoib snapshot doctor ping; do
		run ib $command --help
		exits 0
		says "slurm-ib $command" Example
		run ib $command --version
		says 'slurm-ib 0.'
	done
	run health_check --help
	says Example
	run health_check --version
	says 'slurm-ib-prolog 0.'
}
