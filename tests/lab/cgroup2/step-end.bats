#!/usr/bin/env bats
# Since 25.05, Slurm waits for every process beside slurmstepd, and drains the node if one stays.
# Whatever a user types or a card does, a step ends at once and leaves nothing behind.
load ../helpers

PORT=/sys/class/infiniband/rxe0/ports/1

# The prolog would meet a hung card first, and then the plugin would start no probe.
setup() {
	lab_setup
	on_all 'mount --bind /bin/true /usr/sbin/slurm-ib-prolog'
	undo n1 'umount /usr/sbin/slurm-ib-prolog'
	undo n2 'umount /usr/sbin/slurm-ib-prolog'
}

# leftovers NODE: the cgroups of jobs there, and the processes of steps.
leftovers() {
	on "$1" 'find /sys/fs/cgroup -name "step_*"
		pgrep --list-full --runstates R,S,D,T "slurmstepd|slurm-ib" | grep -v infinity' || true
}

has_no_leftovers() {
	[[ ! $(leftovers n1)$(leftovers n2) ]]
}

queue_is_empty() {
	[[ ! $(on n1 'squeue --noheader') ]]
}

# A step that is held would end only after 60 s, with a drain.
left_nothing() {
	wait_for 120 queue_is_empty && nothing_drained || return
	wait_for 30 has_no_leftovers || fail "left behind: $(leftovers n1) $(leftovers n2)"
}

# hang FILE: on n2, a read of it then blocks beyond any signal, until release.
hang() {
	on n2 "setsid hung-file $1 </dev/null >/dev/null 2>&1 & echo \$! >/run/hung.pid"
	undo n2 "kill \$(</run/hung.pid) 2>/dev/null || true; umount --lazy $1"
	wait_for 60 on n2 'grep -q ^hung /proc/mounts'
}

# The reader that is stuck on n2 is outside the job's cgroups. Then it is released.
only_the_reader_was_left() {
	wait_for 120 queue_is_empty && nothing_drained || return
	run on n2 'cat /proc/$(pgrep --runstates D slurm-ib-probe)/cgroup; find /sys/fs/cgroup -name "step_*"'
	prints 0::/system.slice/n2_slurmstepd.scope/system || return
	on n2 'kill $(</run/hung.pid)'
	left_nothing
}

@test "an output file that cannot be opened" {
	as_user 'sbatch -N2 -o /nonexistent/out --wrap "srun true"'
	left_nothing
	run as_user 'srun -N2 -o /nonexistent/out%t true'
	says 'could not connect IO'
	left_nothing
}

@test "a working directory that does not exist, and a missing program" {
	as_user 'sbatch -N2 --chdir=/nonexistent --wrap "srun true"'
	run as_user 'srun -N2 --chdir=/nonexistent pwd'
	says /tmp
	run as_user 'srun -N2 --ib-devices=auto no-such-program'
	failed
	never_says slurm-ib
	left_nothing
}

@test "a probe that times out" {
	ib_conf 'NodeName=n2 Timeout=3'
	on n2 "mkfifo /run/silent && mount --bind /run/silent $PORT/state"
	undo n2 "umount $PORT/state; rm /run/silent"
	run as_user 'srun -N2 echo RAN'
	warned probe-timeout
	says RAN
	as_user 'sbatch -N1 -w n2 -o /nonexistent/out --wrap true'
	left_nothing
}

@test "a probe that is stuck in the kernel" {
	ib_conf 'NodeName=n2 Timeout=6'
	hang $PORT/state
	run as_user 'srun -N2 echo RAN'
	warned probe-timeout
	says RAN
	only_the_reader_was_left
}

@test "a watcher that is stuck in the kernel" {
	ib_conf 'NodeName=n2 Timeout=12'
	hang $PORT/hw_counters/link_downed
	run as_user 'srun -N2 echo RAN'
	warned probe-timeout
	says "on n2, the hardware did not answer at the step's end"
	only_the_reader_was_left
}

@test "a cancel at a random moment" {
	local seed=${SEED:-$RANDOM}
	echo "SEED=$seed"
	RANDOM=$seed
	for _ in {1..8}; do
		as_user "job=\$(sbatch --parsable -N2 --wrap 'srun sleep 600') &&
			sleep $((RANDOM % 6)).$((RANDOM % 10)) && scancel \$job"
		wait_for 120 queue_is_empty
	done
	left_nothing
}

step_runs() {
	[[ -e $LAB/home/started0 && -e $LAB/home/started1 ]]
}

@test "a time limit" {
	job=$(submit '-N2 --time=10' "srun sh -c 'touch started\$SLURM_PROCID; sleep 3600'")
	wait_for 120 step_runs
	on n1 "scontrol update jobid=$job endtime=now+1"
	wait_for 120 job_is "$job" TIMEOUT
	left_nothing
}

@test "after scancel -s USR1, a step that used TCP is still told" {
	ib_conf TrafficWarn=4M
	cat >"$LAB/home/task" <<-'X'
		trap 'signalled=yes' USR1
		touch "started$SLURM_PROCID"
		until [[ $signalled ]]; do sleep .5; done
		tcp-talk back n2 8
	X
	{ wait_for 120 step_runs && on n1 'scancel -s USR1 $(squeue --noheader --format=%i)'; } &
	run as_user 'srun -N2 bash task'
	wait $!
	warned traffic-on-ethernet
	left_nothing
}
