#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib doctor on generated machines, and on this host with stubs for Slurm and Open MPI.

bats_require_minimum_version 1.5.0
load common

setup() {
	common_setup
	PATH=$BUILD/cli:$PATH
	mkdir bin plugins
	conf "Scontrol=$PWD/bin/scontrol"
	program scontrol "exec /bin/cat '$PWD/slurm-config'"
	program srun 'echo "      --ib-devices=LIST"'
	program slurm-ib-prolog ''
	printf '%s\n' 'MpiDefault = pmix' "PluginDir = $PWD/plugins" 'PrologFlags = Alloc' \
		"Prolog = $PWD/bin/slurm-ib-prolog" "HealthCheckProgram = $PWD/bin/slurm-ib-prolog" \
		"Epilog = $PWD/bin/slurm-ib-prolog" 'HealthCheckInterval = 60 sec' 'HealthCheckNodeState = ANY' \
		'SchedulerParameters = nohold_on_prolog_fail' >slurm-config
}

program() {
	printf '#!/bin/sh\n%s\n' "$2" | install /dev/stdin "bin/$1"
}

slurm_has() {
	sed -i "/^$1 =/d" slurm-config
	echo "$1 = $2" >>slurm-config
}

# layer NAME [OPTION...]: sets $output to that layer's status, finding ids and texts, from --json.
layer() {
	PATH=$PWD/bin "$BUILD/cli/slurm-ib" doctor --json --config ib.conf "${@:2}" >report || :
	output=$("$PYTHON" -c 'import json, sys
layer, = [layer for layer in json.load(open("report"))["layers"] if layer["name"] == sys.argv[1]]
print(layer["status"], *[f["id"] for f in layer["findings"]], end=": ")
print(layer["summary"], *[f["message"] for f in layer["findings"]], *layer["unchecked"])' "$1")
	echo "$output"
}

@test "doctor gives every layer a line, in order, and changes nothing" {
	machine dgx-a100
	run -0 slurm-ib doctor --sysroot node --config ib.conf
	[[ $(grep -o '^[a-z]*' <<<"$output" | xargs) == 'fabric verbs ucx pmix openmpi setup gpu' ]]
	[[ $output == *'ucx      skipped   a snapshot does not hold'* && $output != *$'\e'* ]]
	[[ ! -e $STATE ]]
}

@test "doctor colours a terminal, unless NO_COLOR is set" {
	needs script
	machine dgx-a100
	run -0 env TERM=xterm NO_COLOR= script -qec 'slurm-ib doctor --sysroot node --config ib.conf' /dev/null
	[[ $output == *$'\e[32mok'* ]]
	run -0 env TERM=xterm NO_COLOR=1 script -qec 'slurm-ib doctor --sysroot node --config ib.conf' /dev/null
	[[ $output == fabric* && $output != *$'\e'* ]]
}

@test "doctor finds no fault in a host without an HCA, unless it should have one" {
	machine ethernet-only
	layer fabric --sysroot node
	[[ $output == 'skipped: '*'LinkLayer=Ethernet'* ]]
	rm node/sys/class/infiniband/*
	layer fabric --sysroot node
	[[ $output == 'skipped: '*'try srun slurm-ib doctor' ]]
	echo MinPorts=1 >>ib.conf
	run -2 slurm-ib doctor --sysroot node --config ib.conf
	[[ $output == 'fabric   critical  too-few-ports '* ]]
}

@test "doctor names a missing subnet manager, and then a missing driver" {
	machine oneslurm-worker
	echo '2: INIT' | tee node/sys/class/infiniband/*/ports/1/state
	layer fabric --sysroot node
	[[ $output == 'critical port-init too-few-ports: '*opensm* ]]
	rm node/sys/class/infiniband/*
	layer fabric --sysroot node
	[[ $output == 'critical hca-no-driver too-few-ports: '*mlx5_ib* ]]
}

# as_check STATUS SETTING: doctor and check both give that status, and the same findings.
as_check() {
	conf "$2"
	local command got
	for command in check doctor; do
		got=0
		ib $command --json >"$command.json" || got=$?
		((got == $1))
	done
	diff <(json 'd["findings"]' <check.json) <(json 'd["findings"]' <doctor.json)
}

@test "doctor gives the prolog's verdict on the hardware" {
	machine two-planes
	port mlx5_1 state '1: DOWN'
	as_check 0 ''
	for setting in Devices=mlx5_0,mlx5_1 Devices=mlx5_0,mlx5_9 MinRate=400 PKey=0x12; do
		as_check 2 $setting
	done
	as_check 1 'MinRate=400 Ignore=rate-low'
	put dev/infiniband/uverbs0 'failed: no provider'
	as_check 1 Ignore=verbs-unusable
	layer verbs --sysroot node
	[[ $output == 'warning verbs-unusable: '* ]]
	rm node/sys/class/infiniband/*
	as_check 0 'ExcludeDevices=0000:*'
}

@test "doctor warns of two fabrics that UCX cannot tell apart" {
	machine two-planes
	sed -i 's/^....:....:....:..../fe80:0000:0000:0000/' node/sys/class/infiniband/*/ports/1/gids/0
	echo 0x77 | tee node/sys/class/infiniband/mlx5_[13]/ports/1/sm_lid
	layer fabric --sysroot node
	[[ $output == 'warning fabric-ambiguous: '* ]]
}

@test "doctor judges the site's UCX_NET_DEVICES, where there is a port to miss" {
	machine oneslurm-worker
	put etc/ucx/ucx.conf UCX_NET_DEVICES=eth0
	layer ucx --sysroot node
	[[ $output == 'warning devices-no-rdma: '* ]]
	put etc/ucx/ucx.conf UCX_NET_DEVICES=mlx5_9:1
	layer ucx --sysroot node
	[[ $output == 'warning devices-unusable: '* ]]
	put etc/ucx/ucx.conf UCX_NET_DEVICES=^mlx5_9:1
	layer ucx --sysroot node
	[[ $output == skipped:* ]]
	machine ethernet-only
	put etc/ucx/ucx.conf UCX_NET_DEVICES=eth0
	layer ucx --sysroot node
	[[ $output == skipped:* ]]
}

@test "doctor tells how GPUDirect works, and which partition NCCL would miss" {
	machine dgx-a100
	echo 6.8.0 >node/proc/sys/kernel/osrelease
	layer gpu --sysroot node
	[[ $output == 'warning gpudirect-off: '*nvidia-peermem* ]]
	echo 'NVRM version: NVIDIA UNIX Open Kernel Module for x86_64' >node/proc/driver/nvidia/version
	layer gpu --sysroot node
	[[ $output == 'ok: 8 GPUs; GPUDirect RDMA through dma-buf' ]]
	mkdir -p node/sys/module/nvidia_peermem node/etc
	echo 0x7fff >node/sys/class/infiniband/mlx5_0/ports/1/pkeys/0
	echo 0x8012 | tee node/sys/class/infiniband/*/ports/1/pkeys/2
	layer gpu --sysroot node
	[[ $output == 'warning nccl-pkey: '*peermem*0x8012*NCCL_IB_PKEY=2* ]]
	echo NCCL_IB_PKEY=2 >node/etc/nccl.conf
	layer gpu --sysroot node
	[[ $output == ok:* ]]
}

@test "doctor names the line of a bad ib.conf, exits 3, and still checks the rest" {
	machine dgx-a100
	echo MinRat=100 >>ib.conf
	run -3 slurm-ib doctor --sysroot node --config ib.conf
	[[ $output == 'fabric   ok '*'setup    critical  config-invalid '*ib.conf:3*MinRate* ]]
	run -3 slurm-ib doctor --config absent.conf
	[[ $output == *'absent.conf does not exist'* ]]
}

@test "doctor follows a Prolog that is a glob, a link or the site's own script" {
	layer setup
	[[ $output == 'ok: '*'Prolog is set; Epilog is set; HealthCheckProgram is set'* ]]
	mkdir prolog.d
	echo '# slurm-ib-prolog' >prolog.d/10-site
	slurm_has Prolog "$PWD/prolog.d/*"
	layer setup
	[[ $output == 'warning prolog-unset: '* ]]
	ln -s ../bin/slurm-ib-prolog prolog.d/50-ib
	echo '/usr/sbin/slurm-ib-prolog --health' >health
	slurm_has HealthCheckProgram "$PWD/health"
	slurm_has PrologFlags '(null)'
	slurm_has SchedulerParameters '(null)'
	layer setup
	[[ $output == 'warning prolog-late requeue-held: '*'HealthCheckProgram is set'* ]]
}

@test "doctor does not guess what a binary runs, or a script that runs others" {
	slurm_has Prolog "$PWD/bin/site"
	slurm_has HealthCheckProgram "$PWD/bin/site"
	# shellcheck disable=SC2016
	for script in 'run-parts /etc/slurm/prolog.d' 'for part in *.sh; do sh "$part"; done' ''; do
		program site "$script"
		[[ $script ]] || cp /bin/true bin/site
		layer setup
		[[ $output == 'ok: '*'whether Prolog runs'*'whether HealthCheckProgram runs'* ]]
	done
	program site 'echo hello'
	layer setup
	[[ $output == 'warning prolog-unset no-undrain: '* ]]
}

@test "doctor does not call a missing prolog set, and in a job calls it a fault" {
	rm bin/slurm-ib-prolog
	layer setup
	[[ $output == *'slurm-ib-prolog does not exist here'* && $output != *'Prolog is set'* ]]
	SLURMD_NODENAME=n1 layer setup
	[[ $output == 'critical program-missing program-missing program-missing: '* ]]
}

@test "doctor misses the Epilog, and says if this host cannot reach slurmdbd" {
	slurm_has Epilog '(null)'
	layer setup
	[[ $output == 'ok epilog-unset: '* ]]
	slurm_has AccountingStorageType accounting_storage/slurmdbd
	slurm_has AccountingStorageHost localhost
	layer setup
	[[ $output == 'warning epilog-unset: '* ]]
	slurm_has Epilog "$PWD/bin/slurm-ib-prolog"
	program sacct 'echo Connection refused; exit 1'
	layer setup
	[[ $output == 'warning slurmdbd-unreachable: '*'at localhost'*'Connection refused'* ]]
	program sacct ''
	layer setup
	[[ $output == 'ok: '*'slurmdbd answers'* ]]
}

@test "doctor passes on why srun does not load the plugin" {
	program srun 'echo Usage: srun'
	layer setup
	[[ $output == 'warning plugin-unlisted: '*plugstack.conf* ]]
	program srun 'echo "srun: error: spank: /x/spank_ib.so: Dlopen of plugin file failed" >&2; exit 1'
	layer setup
	[[ $output == 'critical plugin-broken: '*/x/spank_ib.so* ]]
}

@test "doctor ends programs that hang, and says what it could not check" {
	program scontrol 'exec /bin/sleep 1000'
	program ompi_info 'printf "\033[2J\377 %%n\n"; exit 1'
	echo Timeout=1 >>ib.conf
	layer pmix
	[[ $output == *"Slurm's settings: scontrol gave no answer in 1 s"* ]]
	layer openmpi
	[[ $output == 'skipped: '*'ompi_info ended with status 1: \x1b[2J\xff %n' ]]
}

@test "doctor fails when its help cannot be written" {
	run -3 sh -c 'slurm-ib doctor --help >/dev/full'
	says 'cannot write the output'
}

@test "doctor's helper opens no domain but those of verbs" {
	[[ -x $BUILD/cli/ucx/slurm-ib-ucx ]] || skip 'built without UCX'
	run -0 "$BUILD/cli/ucx/slurm-ib-ucx" transports
	says 'component self'
	never_says 'lane self/'
}
