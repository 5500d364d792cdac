#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The far end of each cable: its name, its errors and its rate.
load fabric

@test "a pulled cable is named in the drain reason as iblinkinfo had it, after a reboot too" {
	run fabric at sm1 iblinkinfo --line
	[[ $(grep '^0x[0-9a-f]* " *n2 mlx5_1"' <<<"$output") =~ \ 2\[\ \ \]\ \"MF0\;leaf1-1: ]]
	unplug n2 mlx5_1
	health_check
	drained_nodes_are n2
	run node_reason n2
	says 'slurm-ib: port-down mlx5_1:1: '
	says '; cable to leaf1-1 port 2'

	reboot_node n2
	on n1 'scontrol update nodename=n2 state=resume'
	ib_conf MetricsFile=/tmp/metrics
	health_check n2
	run node_reason n2
	says '; cable to leaf1-1 port 2'
	run on n2 'cat /tmp/metrics'
	says 'slurm_ib_port_cable{device="mlx5_1",port="1",switch="leaf1-1",switch_port="2"} 1'

	plug n2 mlx5_1 leaf1-1 4
	health_check n2
	nothing_drained
	run on n2 'cat /tmp/metrics'
	says 'switch="leaf1-1",switch_port="4"} 1'
}

@test "errors that only the switch's end counts warn for an hour, and old ones never" {
	fabric sim 'PerformanceSet "leaf1-0"[2] PortCounters.SymbolErrorCounter=5000' \
		'PerformanceSet "leaf1-0"[3] PortCounters.SymbolErrorCounter=5000'
	reboot_node n3
	next_round n2 n3
	verdict_is n2 'warning link-errors mlx5_0:1'
	verdict_is n3
	run on n2 'ib check'
	says "the switch's end counted 5000 symbol errors"
	says 'cable to leaf1-0 port 2'
	nothing_drained

	# They were not reset.
	lid=$(fabric at n2-0 smpquery -D portinfo 0,1 0 | sed -n 's/^Lid:\.*//p')
	run fabric at n2-0 perfquery "$lid" 2
	[[ $output =~ SymbolErrorCounter:\.+5000 ]]
	later 3600
	next_round n2
	verdict_is n2
}

@test "a link that trained low warns, and one that an end limits on purpose does not" {
	add_fault n2 trained
	fabric at n3-0 ibportstate -D 0,1 3 width 1 >/dev/null
	run fabric at n3-0 smpquery -D portinfo 0,1 3
	[[ $output =~ LinkWidthActive:\.+1X ]]
	next_round n2 n3
	verdict_is n2 'warning rate-low mlx5_0:1' 'warning rate-low mlx5_1:1'
	verdict_is n3
	run on n2 'ib check'
	says 'runs at 1X HDR, but both of its ends enable 4X HDR'
	nothing_drained
}

@test "a snapshot gives the node's answers a day later, and sends nothing" {
	uplinks Unlink leaf1-0
	add_fault n2 trained
	ib_conf Action=report
	next_round n2
	run on n2 'ib check; ib ports --json; ib snapshot /tmp/snapshot >/dev/null'
	says port-isolated
	says 'cable to leaf1-1 port 2'
	undo n2 'rm -r /tmp/snapshot'
	live=$output
	forget_datagrams
	run on n2 "echo $((EPOCHSECONDS + 86400)) >/tmp/snapshot/clock; rm -r /run/slurm-ib ~/baselines
		for command in check 'ports --json'; do
			LD_PRELOAD=/run/lab/bin/umad-bridge.so slurm-ib --sysroot /tmp/snapshot \$command
		done"
	# Whether we hold the node is in StateDir, which is no part of a snapshot.
	hold='"\(drained\|drained_since\|waits\)":'
	diff <(grep -v "$hold" <<<"$live") <(grep -v "$hold" <<<"$output")
	[ "$(datagrams n2)" = 0 ]
}

@test "a cable that moves to another leaf warns, until it is put back" {
	unplug n2 mlx5_1
	plug n2 mlx5_1 leaf2-1 4
	for _ in 1 2; do next_round n2; done
	nothing_drained
	verdict_is n2 'warning cable-moved mlx5_1:1'
	run on n2 'ib check'
	says 'put the cable back into leaf1-1 port 2'
	says 'cable to leaf2-1 port 4'

	unplug n2 mlx5_1
	plug n2 mlx5_1 leaf1-1 2
	next_round n2
	verdict_is n2
}

@test "a cable that moves to another fabric drains, though prefix and manager's LID are the same" {
	fabric manager sm3
	unplug n2 mlx5_1
	health_check n2
	plug n2 mlx5_1 storage 2
	port_reads n2 mlx5_1 sm_lid "$(<"$(port_directory n2 mlx5_0)/sm_lid")"
	health_check n2
	drained n2 'slurm-ib: port-down mlx5_1:1: '
	later 120
	health_check n2
	drained n2 'slurm-ib: cable-moved mlx5_1:1: '
	run node_reason n2
	says 'cable to storage port 2'
	reboot_node n2
	for _ in 1 2; do next_round n2; done
	drained n2 'slurm-ib: cable-moved mlx5_1:1: '

	unplug n2 mlx5_1
	plug n2 mlx5_1 leaf1-1 2
	next_round n2
	nothing_drained
	verdict_is n2
}
