#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# ConstrainDevices, with a real device cgroup. Only a guest may have cgroups of its own.
load ../helpers

# constrain NAME COUNT FILES: makes the files a generic resource that task/cgroup guards.
constrain() {
	on_all 'mountpoint -q /sys/fs/cgroup || mount -t tmpfs cgroups /sys/fs/cgroup'
	printf '%s\n' CgroupAutomount=yes ConstrainDevices=yes >>"$LAB/etc/cgroup.conf"
	echo "Name=$1 File=$3" >"$LAB/etc/gres.conf"
	sed -i "s/^NodeName=.*/& Gres=$1:$2/" "$LAB/etc/slurm.conf"
	slurm_conf "GresTypes=$1" TaskPlugin=task/affinity,task/cgroup
}

# QEMU has no GPU, so here alone the plugin reads a sysfs fixture, whose GPUs' files are real.
@test "GPUs that the cgroup renumbers from 0 still lead to their own ports" {
	python3 "$LAB_SOURCE/../cases/mknode.py" "$LAB_SOURCE/quick/node.toml" "$LAB/sysroots/gpus"
	ln -sf /dev/nvidia{0..3} "$LAB/sysroots/gpus/dev"
	# The shared directory is too slow for the many small reads of a probe.
	tar -C "$LAB/sysroots" -cf "$LAB/sysroots/gpus.tar" gpus
	undo n1 'rm -r /dev/nvidia? /tmp/gpus'
	undo n2 'rm -r /dev/nvidia? /tmp/gpus'
	on_all 'tar -C /tmp -xf /run/lab/sysroots/gpus.tar'
	on_all 'for minor in 0 1 2 3; do mknod -m 666 /dev/nvidia$minor c 60 $minor; done'
	sed -i 's|$| sysroot=/tmp/gpus|' "$LAB/etc/plugstack.conf"
	ib_conf LinkLayer=InfiniBand
	constrain gpu 4 '/dev/nvidia[0-3]'
	run as_user 'srun -N1 -n2 --gpus-per-task=2 sh -c "echo \$(find /dev/nvidia? -readable) \
		\$(show CUDA_VISIBLE_DEVICES SLURM_IB_PORTS)"'
	prints '/dev/nvidia0 /dev/nvidia1 0,1 mlx5_1:1' '/dev/nvidia2 /dev/nvidia3 0,1 mlx5_0:1'
}

@test "a device that the cgroup denies is not offered" {
	constrain nic 1 /dev/infiniband/uverbs0
	run as_user 'srun find /dev/infiniband -name "uverbs?" -readable 2>/dev/null'
	prints /dev/infiniband/uverbs1
	run as_user 'srun -N1 -n2 --ib-devices=auto show UCX_NET_DEVICES 2>/dev/null'
	prints rxe1:1{,}
	run as_user 'srun -N1 -n2 --gres=nic:1 --ib-devices=auto show UCX_NET_DEVICES'
	prints rxe0:1 rxe1:1
}
