# SPDX-License-Identifier: MIT
# slurm-ib doctor on a real node: each layer is broken, and must be the first that it names.
load ../helpers

LIB=/usr/lib/x86_64-linux-gnu

# What the lab leaves out of the sample slurm.conf.
set_up_slurm() {
	local prolog
	prolog=$(sed -n 's/^Prolog=//p' "$LAB/etc/slurm.conf")
	slurm_conf MpiDefault=pmix "HealthCheckProgram=$prolog" HealthCheckInterval=3600
}

# hide FILE...: until the next test.
hide() {
	local file
	for file; do
		undo n1 "mv $file.hidden $file"
		on n1 "mv $file $file.hidden"
	done
}

# names LAYER SEVERITY ID: that finding is in that layer, and every layer below is fine.
names() {
	local first
	first=$(awk '/^[a-z]/ { layer = $1 } substr($0, 10) ~ /^(warning|critical) / { print layer; exit }' <<<"$output")
	[[ $first == "$1" ]] || fail "expected the first fault in $1" || return
	grep -qE "^($1| +) +$2 +$3 " <<<"$output" || fail "expected $2 $3"
}

@test "doctor finds a good node good, and then each of its upper layers broken" {
	ib_conf TCPFallback=no Timeout=120
	set_up_slurm
	run -0 as_user 'slurm-ib doctor'
	says 'fabric   ok        1 of 1 ports active: rxe0:1'
	says 'registered 64 MiB with memlock unlimited'
	says 'rc_verbs, ud_verbs on rxe0:1'
	says "has PMIx, MpiDefault=pmix; slurmd's memlock is unlimited"
	says 'has UCX and PMIx; spank_ib.so lifts its ban'
	says 'srun loads the plugin; Prolog is set; HealthCheckProgram is set'

	ib_conf TCPFallback=yes
	run -1 as_user 'slurm-ib doctor'
	names openmpi warning openmpi-bans-ucx

	undo n1 'mv /etc/openmpi/mca.saved /etc/openmpi/openmpi-mca-params.conf'
	on n1 'mv /etc/openmpi/openmpi-mca-params.conf /etc/openmpi/mca.saved'
	echo 'const char plugin_name[] = "ib", plugin_type[] = "spank"; const int plugin_version = 0x140b00;' |
		cc -x c -shared -fPIC -o "$LAB/home/spank_ib.so" -
	echo 'optional /run/lab/home/spank_ib.so' >"$LAB/etc/plugstack.conf"
	run -2 as_user 'slurm-ib doctor'
	says 'openmpi  warning   openmpi-skips-ucx '
	never_says openmpi-bans-ucx
	says 'setup    critical  plugin-release '

	cp "$LAB/pristine/etc/plugstack.conf" "$LAB/etc"
	hide "$LIB/openmpi/lib/openmpi3/mca_pml_ucx.so"
	run -1 as_user 'slurm-ib doctor'
	names openmpi warning openmpi-no-ucx
}

@test "doctor names a port that is down, and a uverbs node that is closed or gone" {
	on n1 'chmod 600 /dev/infiniband/uverbs*'
	undo n1 'chmod 666 /dev/infiniband/uverbs*'
	run -2 as_user 'slurm-ib doctor'
	names fabric critical uverbs-denied
	run on n1 'slurm-ib doctor'
	names fabric warning uverbs-denied
	run -2 on n1 'unshare --mount sh -c "mount -t tmpfs none /dev/infiniband && slurm-ib doctor"'
	names fabric critical uverbs-missing
	on n1 'ip link set fab0 down'
	run -2 as_user 'slurm-ib doctor'
	names fabric critical port-down
}

@test "doctor names a low memlock limit, and a missing provider" {
	run -2 as_user 'ulimit -l 8192; slurm-ib doctor'
	names verbs critical memlock-low
	says 'may lock 8 MiB, not 1 GiB, and cannot register 64 MiB'
	hide /etc/libibverbs.d
	run -2 as_user 'slurm-ib doctor'
	names verbs critical verbs-unusable
}

@test "doctor names a UCX without verbs" {
	hide "$LIB/ucx/libuct_ib.so.0"
	run -2 as_user 'slurm-ib doctor'
	names ucx critical ucx-no-rdma
	says 'with-verbs'
}

@test "doctor names a Slurm without PMIx, and slurmd's own memlock limit" {
	undo n1 'daemons stop slurmd; daemons start slurmd'
	on n1 'daemons stop slurmd; ulimit -l 8192; daemons start slurmd'
	hide "$LIB/slurm-wlm/mpi_pmix.so"
	run -2 as_user 'slurm-ib doctor'
	names pmix critical pmix-plugin-missing
	names pmix critical slurmd-memlock
	says 'no-undrain HealthCheckProgram'
}

@test "doctor names GPUs without GPUDirect, on a machine that the guest only reads" {
	printf '%s\n' 'numa = [{ id = 0, socket = 0, cpus = "0" }]' 'gpus = [{ pci = "0000:06:00.0" }]' \
		'hcas.mlx5_0 = { pci = "0000:05:00.0" }' >"$LAB/home/gpu.toml"
	"$BATS_TEST_DIRNAME/../../cases/mknode.py" "$LAB/home/gpu.toml" "$LAB/home/node"
	echo 5.4.0 >"$LAB/home/node/proc/sys/kernel/osrelease"
	run -1 as_user 'slurm-ib doctor --sysroot node --config /dev/null'
	names gpu warning gpudirect-off
}
