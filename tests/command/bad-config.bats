#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A bad ib.conf: its message, and what the prolog goes on with.
load common

setup() {
	common_setup
	machine four-cards
	after 0
}

@test "a bad ib.conf leaves the last valid one in force, and reaches the metrics and the comment" {
	conf "MetricsFile=$PWD/ib.prom MinRate=100"
	health_check
	conf MinRat=400
	port mlx5_1 rate '50 Gb/sec (1X HDR)'
	run health_check
	says 'last valid ib.conf since boot is used' 'ib.conf:2'
	reason_is 'slurm-ib: rate-low mlx5_1:1: 50 Gb/s, expected 100 (MinRate)'
	grep 'id="config-invalid"' ib.prom
	grep 'config-invalid ib.conf' "$FAKE_SLURM/comment"
}

@test "with no valid ib.conf in this boot it checks nothing, says so there too, and keeps the shape" {
	health_check
	reboot
	conf MinRat=400 "MetricsFile=$PWD/ib.prom"
	lose_a_port
	run health_check
	exits 0
	says 'the node is not checked'
	in_service
	grep 'id="config-invalid"' ib.prom
	grep -F 'warning config-invalid ib.conf [v1 shape=4x200' "$FAKE_SLURM/comment"
}

@test "a blank before a percent sign is named" {
	conf 'MaxDrained=25 %'
	run ib check
	[[ $output == *'no blank before it'* ]]
}

@test "a slip that can name nothing is an error in Devices and IPoIBInterface, and else a warning" {
	local line
	for line in 'IPoIBInterface=ib0;' 'IPoIBInterface=(ib0)' IPoIBInterface=ib0. 'Devices=[mlx5_0,mlx5_1]' \
		'Devices=[mlx5_0]:1' Devices=mlx5_0:mlx5_1 Devices=mlx5_0:0 Devices=mlx5_0,mlx5_1: 'Devices=mlx5_0]' \
		MaxDrained=-1 MaxDrained=101% MaxDrained=2.5% 'BaselineDir=/x;' BaselineDir=x Publish=off; do
		conf "$line"
		run ib check
		exits 3
		says ib.conf:2
	done
	for line in 'EthernetInterface=eth0;' 'ExcludeDevices=[mlx5_0,mlx5_1]' 'Firmware=[20.39.1002]' \
		'Devices=mlx5_[10,11]' 'MetricsFile=/tmp/ib.prom;'; do
		conf "$line"
		run ib check
		exits 1
		says 'warning: config-line' ib.conf:2
	done
	for line in 'Devices=mlx5_[0,1]' 'Devices=10:00.0,0000:11:00.*' 'Devices=*:1' 'Devices=[m]lx5_0:[12]' \
		'MaxDrained = 10%' MaxDrained=UNLIMITED BaselineDir=None EthernetInterface=bond0.100; do
		conf "$line"
		run ib check
		exits 0
	done
}

# Quadratic work on these would take most of an hour.
@test "a megabyte of continued lines, brackets or bad lines is read" {
	local text
	for text in '"MinPorts=1" + "\\\n" * 500000 + "0"' '"Devices=mlx5_0," + "\\\n " * 300000 + "mlx5_1"' \
		'"x=1\n" * 250000' '("Devices=" + "[" * 127 + "]\n") * 7000'; do
		conf
		"$PYTHON" -c "print($text)" >>"$CONF"
		run ib check
		[[ $output == *'n1 is'* || $output == *ib.conf:2* ]]
		run prolog 1
		never_says 'gave up'
	done
}

@test "doctor warns of an ib.conf that a group may write, and still reads it" {
	chmod g+w "$CONF"
	run ib doctor
	says 'warning' 'config-writable ib.conf: group'
	chmod g-w "$CONF"
	run ib doctor
	never_says config-writable
}

@test "root refuses an ib.conf of another user's, unless that user owns its directory too" {
	((EUID == 0)) || skip 'only root can give a file away'
	mkdir etc
	mv "$CONF" etc
	ln -s etc/ib.conf "$CONF"
	chown 61000 etc/ib.conf
	for path in "$PWD"/{,etc/}ib.conf; do
		run ib check --config "$path"
		exits 3
		says 'user 61000 owns it but not its directory' 'chown root'
		chown 61000 etc
		run ib check --config "$path"
		exits 0
		chown 0 etc
	done
}

@test "the last valid files of two paths do not displace each other" {
	conf MinRate=400
	cp "$CONF" other.conf
	conf
	CONF=$PWD/other.conf run health_check
	run health_check
	echo MinRat=1 >>other.conf
	CONF=$PWD/other.conf run health_check
	says 'last valid ib.conf since boot is used' 'expected 400 (MinRate)'
}
