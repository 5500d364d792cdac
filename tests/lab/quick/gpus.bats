#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# GPUs as Slurm's GRES hands them out. The driver numbers node.toml's against PCI order:
# nvidia0 and nvidia1 lie beside mlx5_1, and nvidia2 and nvidia3 beside mlx5_0.
load nodes

@test "a task gets the port of its GPU, though its CPU is nearer to another" {
	use_gres '/dev/nvidia[0-3]'
	run as_user 'srun --gres=gpu:1 --cpu-bind=map_cpu:0 --exclusive -n1 --gpu-bind=map_gpu:0 \
		--ib-devices=auto sh -c "show cpus SLURM_STEP_GPUS UCX_NET_DEVICES"'
	prints '0 0 mlx5_1:1'
}

@test "--ib-devices=cpu ignores the GPUs" {
	use_gres '/dev/nvidia[0-3]'
	run as_user 'srun -N1 -n2 --gres=gpu:1 --ib-devices=cpu show cpus UCX_NET_DEVICES'
	prints '0 mlx5_0:1' '1 mlx5_1:1'
}

@test "--gpus-per-task gives each task the port of its own GPUs" {
	use_gres '/dev/nvidia[0-3]'
	run as_user 'srun -N1 -n2 --gpus-per-task=2 show SLURM_STEP_GPUS SLURM_IB_PORTS'
	prints '0,1 mlx5_1:1' '2,3 mlx5_0:1'
}

@test "so does --gpu-bind" {
	use_gres '/dev/nvidia[0-3]'
	run as_user 'srun -N1 -n2 --gres=gpu:4 --gpu-bind=map_gpu:3,1 show SLURM_LOCALID SLURM_IB_PORTS'
	prints '0 mlx5_0:1' '1 mlx5_1:1'
}

@test "tasks that share all the step's GPUs get the ports of them all" {
	use_gres '/dev/nvidia[0-3]'
	run as_user 'srun -N1 -n2 --gres=gpu:4 show SLURM_IB_PORTS'
	prints mlx5_0:1,mlx5_1:1{,}
}

@test "GPUs that gres.conf leaves out shift Slurm's numbers, and not the choice" {
	use_gres '/dev/nvidia[2-3]'
	run as_user 'srun -N1 -n2 --gpus-per-task=1 show SLURM_STEP_GPUS SLURM_IB_PORTS'
	prints '0 mlx5_0:1' '1 mlx5_0:1'
}

@test "Slurm numbers GPUs as gres.conf and the files that it includes write them" {
	use_gres '/dev/nvidia[0-3]'
	echo 'Name=gpu File=/dev/nvidia[3,0]' >"$LAB/etc/first.conf"
	printf '%s\n' 'Include first.conf' 'Name=gpu File=/dev/nvidia[1-2]' >"$LAB/etc/gres.conf"
	restart_slurm
	run as_user 'for gpu in 0 1 2 3; do
		srun -w n1 -n2 --gres=gpu:4 --gpu-bind=map_gpu:$gpu show SLURM_STEP_GPUS SLURM_IB_PORTS; done | uniq'
	prints '0 mlx5_0:1' '1 mlx5_1:1' '2 mlx5_1:1' '3 mlx5_0:1'
}

@test "a step without GPUs in a job that has some goes by its CPUs" {
	use_gres '/dev/nvidia[0-3]'
	run batch '-N1 -n2 --gres=gpu:1' 'srun --gres=none show cpus SLURM_IB_PORTS'
	prints '0 mlx5_0:1' '1 mlx5_1:1'
}

@test "a steered GPU task keeps UCX's GPU-initiated devices, and NCCL off a slower port" {
	printf '%s\n' "$(<"$BATS_TEST_DIRNAME/node.toml")" \
		'mlx5_2 = { pci = "0000:c0:00.0", numa = 1, rate = 40 }' >"$BATS_TEST_TMPDIR/storage.toml"
	use_machine n1 "$BATS_TEST_TMPDIR/storage.toml"
	use_gres '/dev/nvidia[0-3]'
	ib_conf DefaultDevices=auto
	run as_user 'srun -w n1 --gres=gpu:2 show UCX_NET_DEVICES NCCL_IB_HCA'
	prints 'mlx5_1:1,ib0,eth0,lo,cuda0-mlx5_1:1,cuda1-mlx5_1:1 =mlx5_0:1,mlx5_1:1'
	echo NCCL_IB_HCA=mlx5_1 >"$LAB/home/.nccl.conf"
	run as_user 'srun -w n1 --gres=gpu:2 show NCCL_IB_HCA'
	prints unset
}

@test "NCCL keeps a slower port that is some GPU's rail" {
	use_gres '/dev/nvidia[0-3]'
	without_prolog
	ib_conf DefaultDevices=auto
	echo '40 Gb/sec (4X QDR)' >"$(port_directory n1 mlx5_1)/rate"
	run as_user 'srun -w n1 --gres=gpu:2 show SLURM_IB_PORTS NCCL_IB_HCA'
	prints 'mlx5_0:1 unset'
}

@test "a UCX_TLS that drops GPU memory is warned of" {
	use_gres '/dev/nvidia[0-3]'
	run as_user 'UCX_TLS=rc,sm,self srun -N2 -n4 --gpus-per-task=1 true'
	warned tls-no-gpu
}

@test "AMD's GPUs are told by their render nodes" {
	local minor=128 address
	{ echo 'gpu_kind = "amd"' && cat "$BATS_TEST_DIRNAME/node.toml"; } >"$BATS_TEST_TMPDIR/amd.toml"
	use_machine n1 "$BATS_TEST_TMPDIR/amd.toml"
	for address in 82 81 12 11; do
		mkdir -p "$LAB/sysroots/n1/sys/class/drm/renderD$minor"
		ln -s "../../../bus/pci/devices/0000:$address:00.0" \
			"$LAB/sysroots/n1/sys/class/drm/renderD$((minor++))/device"
	done
	use_gres '/dev/dri/renderD[128-131]'
	run as_user 'srun -w n1 -N1 -n2 --gpus-per-task=2 show ROCR_VISIBLE_DEVICES SLURM_IB_PORTS'
	prints '0,1 mlx5_1:1' '2,3 mlx5_0:1'
}
