#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Option values and variables that no careful user would give.
load nodes

setup() {
	lab_setup
	plugin_is_required
	bad_values=('' "$(printf 'x%.0s' {1..20000})" $'mlx5_0\nmlx5_1' '%n%s%n' "'\"" $'\xff\xfe' $'\e[2J')
}

# Our message is short, printable text. Slurm's own, after it, repeats the value as it is.
refused_cleanly() {
	local ours
	failed
	says 'slurm-ib: '
	never_says RAN
	ours=$(LC_ALL=C grep -a 'slurm-ib: ' <<<"$output")
	[[ ${#ours} -lt 1000 && $ours != *$'\e'* ]] || fail 'expected a short, printable message'
	iconv -f UTF-8 -t UTF-8 <<<"$ours" >/dev/null
}

@test "srun and sbatch refuse a bad value, naming the option" {
	for command in 'srun OPTION true' 'sbatch OPTION --wrap=true' 'salloc OPTION true'; do
		for option in --ib-rails={0,-1,two,99999999999999999999} --ib-stacks=mpich \
			--ib-devices={,map_hca:} --ib-tls=; do
			run as_user "${command/OPTION/$option}"
			failed
			says 'slurm-ib: '
			says "${option%%=*}"
		done
	done
	run on n1 'squeue --noheader --states=all --name=wrap,true --user=labuser --format=%j'
	never_says wrap
}

@test "odd text as a value is refused" {
	for value in "${bad_values[@]}"; do
		for option in devices rails stacks; do
			run as_user "srun --ib-$option=${value@Q} echo RAN"
			refused_cleanly
		done
	done
	nothing_drained
}

# --export puts a variable into the job without sbatch reading it as an option.
@test "odd text in an option's variable, set by hand, is refused on the node" {
	for value in "${bad_values[@]}"; do
		for option in devices rails; do
			printf 'PATH=/usr/bin\0_SLURM_SPANK_OPTION_ib_ib_%s=%s\0' $option "$value" >"$LAB/home/env"
			run batch --export-file=env 'echo RAN'
			refused_cleanly
		done
	done
	nothing_drained
}

@test "odd text in the marks, or in what Slurm would set, stops no job" {
	local name value settings
	for value in "${bad_values[@]}"; do
		settings=
		for name in SLURM_IB_{OPTIONS,PORTS,SET_UCX_TLS,SET_UCX_NET_DEVICES,SET_} SLURM_STEP_GPUS \
			CUDA_VISIBLE_DEVICES; do
			settings+="$name=\$value "
		done
		run as_user "value=${value@Q}; $settings srun --ib-devices=mlx5_1 show UCX_NET_DEVICES"
		prints mlx5_1:1
	done
	nothing_drained
}

@test "odd text in UCX's variables is refused under --ib-require" {
	for value in "${bad_values[@]}"; do
		for name in UCX_TLS UCX_NET_DEVICES; do
			run as_user "$name=${value@Q} srun --ib-require echo RAN"
			refused_cleanly
		done
	done
	nothing_drained
}

@test "a job's environment chooses neither the node's name nor its ib.conf" {
	ib_conf 'NodeName=n3 ExcludeDevices=mlx5_1'
	mkdir "$LAB/home/etc"
	cp "$LAB"/etc/{slurm,plugstack}.conf "$LAB/home/etc"
	echo ExcludeDevices=mlx5_0 >"$LAB/home/etc/ib.conf"
	run as_user 'SLURM_CONF=$PWD/etc/slurm.conf SLURMD_NODENAME=n3 \
		srun -w n2 --ib-devices=all show UCX_NET_DEVICES'
	prints mlx5_0:1,mlx5_1:1
}
