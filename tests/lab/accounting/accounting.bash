# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the tests under a real slurmdbd share. Port mlx5_R of node nN leads to port N of LeafR.
# shellcheck source=tests/lab/quick/nodes.bash
source "$(dirname "${BASH_SOURCE[0]}")/../quick/nodes.bash"

CLEAN='no network fault was seen'

setup() {
	[[ ${LAB-} ]] || cannot_test 'the lab needs root'
	on n1 'scancel --quiet --partition=all; until [ -z "$(squeue --noheader)" ]; do sleep .2; done'
	wait_for 120 no_writer_runs
	# This spares a restart of Slurm. It fails for the nodes that are in service.
	on n1 'scontrol update nodename=n[1-3] state=resume 2>/dev/null; cluster-wait'
	lab_setup
	sql 'delete from lab_job_table; delete from lab_event_table; delete from txn_table'
	ib_conf GraceTime=0 TrafficWarn=4M
}

no_writer_runs() {
	on_all '! pgrep --exact slurm-ib-prolog >/dev/null'
}

sql() {
	on n1 "accounting sql <<<${1@Q}"
}

writes() {
	sql "select count(*) from txn_table where info like '%system_comment%'"
}

# slurmdbd_conf LINE...: restarts slurmdbd with these, until the test ends.
slurmdbd_conf() {
	undo n1 'accounting stop; accounting start n1'
	on n1 "accounting stop; accounting start n1 $*"
}

# The faults. Each takes NODE and DEVICE.
flap() {
	add_to "$@" link_downed 1
}

storm() {
	add_to "$@" symbol_error 20000
}

add_to() {
	local file
	file=$(port_directory "$1" "$2")/counters/$3
	echo $(($(<"$file") + $4)) >"$file"
}

card_fault() {
	local log=$LAB/sysroots/$1/dev/kmsg card
	card=$(basename "$(realpath "$LAB/sysroots/$1/sys/class/infiniband/$2/device")")
	printf "3,%d,1000000,-;mlx5_core $card: %s\n" $(($(wc -l <"$log") + 1)) \
		'poll_health:800:(pid 0): Fatal error 1 detected' $(($(wc -l <"$log") + 2)) \
		'mlx5_health_try_recover:350:(pid 9): health recovery succeeded' >>"$log"
}

# What a job runs where a test is to act. Each task adds a line to "started", with the count of
# tasks. It fails once the test lets it go.
PAUSE="sh -c 'echo \${OMPI_COMM_WORLD_SIZE:-\${SLURM_STEP_NUM_TASKS:-1}} >>started"
PAUSE+="; until [ -e go ]; do sleep .1; done; exit 1'"

# start_job OPTIONS SCRIPT: sets $job, and returns once the job has paused.
start_job() {
	rm -f "$LAB"/home/{started,go}
	job=$(submit "$@")
	await_pause
}

all_tasks_pause() {
	local counts
	[[ -s $LAB/home/started ]] && mapfile -t counts <"$LAB/home/started" &&
		((${#counts[@]} == counts[0]))
}

# It waits for every task, since a late one would pass for the job's next run.
await_pause() {
	wait_for 90 all_tasks_pause && rm "$LAB/home/started"
}

is_forgotten() {
	! on n1 "scontrol show job $1" >/dev/null 2>&1
}

has_left_queue() {
	[[ ! $(on n1 "squeue --noheader --jobs=$1" 2>/dev/null) ]]
}

# end_job: lets $job go, and returns once its record is written.
end_job() {
	touch "$LAB/home/go"
	wait_for 90 has_left_queue "$job"
	wait_for 120 no_writer_runs
}

# ask ARGUMENT...: runs slurm-ib job as the user, once slurmdbd has the job's end and its record.
ask() {
	wait_for 120 has_settled "$@"
}

has_settled() {
	run as_user "slurm-ib job $*"
	[[ $output != *@('ask again'|'it still runs'|'not started'|'check the id')* ]]
}

# names STATUS FINDING NODE RAIL: the answer has that fault, with its port, cable and time.
names() {
	local time='[0-9]{4}-[0-9-]{5}T[0-9:]{8}'
	((status == $1)) || fail "expected status $1" || return
	grep -qE "$2 $3 mlx5_$4:1, (at|between $time and) $time: .*; cable to Leaf$4 port ${3#n}$" \
		<<<"$output" || fail "expected $2 on $3" || return
	never_says "$CLEAN"
}
