#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The lab itself: other tests rest on these.
load ../helpers

@test "a command's output, errors and status come back" {
	run -7 --separate-stderr as_user 'whoami; echo trouble >&2; exit 7'
	prints labuser
	# shellcheck disable=SC2154
	[[ $stderr == trouble ]]
}

@test "a command that hangs is ended, and does not count as a refusal" {
	LAB_TIMEOUT=1 run -124 on n2 'sleep 60'
	run ! failed
}

@test "what a node writes reaches neither the host nor another node" {
	local file=/usr/bin/written-by-$$
	undo n2 "rm $file"
	on n2 "touch $file"
	[[ ! -e $file ]]
	on n1 "test ! -e $file"
}

@test "a node cannot write to the host's own directories" {
	run on n2 'for directory in / /var /var/tmp /home; do test ! -w $directory || echo $directory; done'
	prints ''
}

@test "a cluster ends with the shell that started it, even under SIGKILL" {
	run bash -c "source '$LAB_SOURCE/lab.sh'; lab_start quick && echo \$LAB &&
		readlink /proc/\$(<\$LAB/pid)/ns/pid_for_children && kill -KILL \$\$"
	[[ ${lines[0]} == */slurm-ib-lab.*/lab && ${lines[1]} == pid:* ]]
	namespace_is_empty() { ! readlink /proc/[0-9]*/ns/pid | grep -qxF "${lines[1]}"; }
	wait_for 30 namespace_is_empty
	rm -r "${lines[0]%/lab}"
}
