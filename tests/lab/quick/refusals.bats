#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Steps that cannot have what they ask for. Nothing that a user types drains a node.
load nodes

wrong_device_is_refused() {
	run as_user 'srun -N1 -n2 --ib-devices=mlx5_7 echo RAN'
	refused unknown-device
	says_once unknown-device
	says mlx5_0
	says mlx5_1
	never_says RAN
	run batch --ib-devices=mlx5_7 'echo RAN'
	refused unknown-device
	never_says RAN
	nothing_drained
}

@test "a wrong device stops the step with the real names, when the plugin is optional" {
	wrong_device_is_refused
}

@test "a wrong device stops the step with the real names, when the plugin is required" {
	plugin_is_required
	wrong_device_is_refused
}

# It is a race, which a task that ends at once loses about once in some hundreds.
@test "a refusal's reason reaches the user, though the step's input is still flowing" {
	undo n1 'quick-acks 1'
	on n1 'quick-acks 0'
	run as_user 'seq 300 | salloc -Q xargs -P8 -I{} sh -c "yes | srun --overlap --ib-devices=mlx5_7 true 2>&1"'
	[[ $(grep -c 'error: unknown-device' <<<"$output") == 300 ]] || fail 'expected 300 reasons'
}

@test "a refusal on one node ends the tasks on the others" {
	without_prolog
	port_down n2 mlx5_0 mlx5_1
	LAB_TIMEOUT=60 run as_user 'srun -N3 --ib-require sleep 600'
	refused no-usable-port
	says_once 'no-usable-port: on n2'
	nothing_drained
}

@test "a refusal ends the step and not its job" {
	without_prolog
	port_down n2 mlx5_0 mlx5_1
	LAB_TIMEOUT=60 run batch '-N2 -w n1,n2' 'srun --ib-require sleep 600 || srun echo NEXT'
	succeeded
	says 'error: no-usable-port'
	says NEXT
}

@test "a step with no option runs on a node with no usable port, and is warned once" {
	without_prolog
	port_down n2 mlx5_0 mlx5_1
	run as_user 'srun -w n2,n3 -N2 -n4 show UCX_NET_DEVICES'
	warned no-usable-port
	says unset
}

@test "a step with no option is left alone on a node without InfiniBand" {
	remove_infiniband n2
	run as_user 'srun -w n2 show UCX_NET_DEVICES SLURM_IB_PORTS'
	prints 'unset unset'
	nothing_drained
}

@test "none is never refused" {
	remove_infiniband n2
	run as_user 'srun -w n2 --ib-devices=none echo RAN'
	prints RAN
}

@test "under a bad ib.conf jobs run untouched, are told the line, and drain nothing" {
	plugin_is_required
	ib_conf MinPort=3
	run batch -N2 'srun show UCX_NET_DEVICES'
	succeeded
	says 'ib.conf:3'
	says MinPorts
	says unset
	nothing_drained
}

# From Slurm 24.05, user_init then runs in a clone, which is no parent of the child that reads.
@test "under contain_spank, tasks get their ports, and a read that blocks is still ended" {
	without_prolog
	ib_conf Timeout=3
	slurm_conf SlurmdParameters=config_overrides,contain_spank
	run as_user 'srun -w n2 -N1 -n2 show SLURM_IB_PORTS'
	prints mlx5_0:1 mlx5_1:1
	hang_port n2 mlx5_0
	LAB_TIMEOUT=60 run as_user 'srun -w n2 --ib-devices=auto sh -c "pgrep --parent \$PPID --runstates S slurm || echo ALONE"'
	warned probe-timeout
	says ALONE
}

@test "when a read of sysfs blocks for ever, jobs still start, with a warning" {
	plugin_is_required
	without_prolog
	ib_conf Timeout=3
	hang_port n2 mlx5_0
	LAB_TIMEOUT=60 run as_user 'srun -w n2,n3 -N2 -n4 echo RAN'
	warned probe-timeout
	says RAN
	run batch '-N2 -w n2,n3' 'echo RAN'
	warned probe-timeout
	says RAN
	LAB_TIMEOUT=60 run as_user 'srun -w n2 --ib-require echo RAN'
	refused probe-timeout
	nothing_drained
	wait_for 10 on n2 '! pgrep "slurmstepd|slurm-ib"'
}
