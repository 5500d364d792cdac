#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# slurm-ib job: the faults that it names, however the job was started and ended.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load accounting

# each_fault: one of each kind, on three ports.
each_fault() {
	flap n1 mlx5_0
	storm n2 mlx5_0
	card_fault n3 mlx5_1
}

names_each_fault() {
	names 2 'critical: port-down' n1 0
	names 2 'warning: link-errors' n2 0
	says '20000 symbol errors'
	names 2 'critical: hca-fault' n3 1
}

@test "each kind of fault is named under srun, under mpirun and between two steps" {
	local jobs=() script
	for script in "srun $PAUSE" "mpirun.openmpi -n 3 --map-by node $PAUSE" "srun true; $PAUSE; srun false"; do
		on_all 'rm -rf /run/slurm-ib /var/lib/slurm-ib'
		start_job -N3 "$script"
		each_fault
		end_job
		jobs+=("$job")
	done
	for job in "${jobs[@]}"; do
		wait_for 120 is_forgotten "$job"
		ask "$job"
		names_each_fault
		says "job $job of labuser: FAILED, on n[1-3] from"
		says 'run the job again with --exclude=n[1-3]'
	done
}

@test "so it is for a job that was cancelled, and for one that timed out" {
	start_job -N3 "srun $PAUSE"
	each_fault
	as_user "scancel $job"
	wait_for 90 has_left_queue "$job"
	end_job
	cancelled=$job

	start_job '-N3 --time=10' "srun $PAUSE"
	each_fault
	on n1 "scontrol update jobid=$job endtime=now+1"
	wait_for 120 has_left_queue "$job"
	end_job
	wait_for 120 is_forgotten "$job"
	ask "$job"
	names_each_fault
	says ': TIMEOUT, '
	ask "$cancelled"
	names_each_fault
	says ': CANCELLED, '
}

@test "a job that is requeued twice hears of each run's fault, and each run has its own record" {
	start_job '-N3 --open-mode=append' "srun $PAUSE"
	for node in n1 n2; do
		flap $node mlx5_1
		health_check $node
		flap $node mlx5_1
		health_check $node
		wait_for 30 grep -q "node $node of this job lost a link" "$LAB/home/slurm-$job.out"
		[ $node = n1 ] || storm n3 mlx5_0
		on n1 "scontrol requeue $job"
		await_pause
	done
	card_fault n1 mlx5_0
	end_job
	[ "$(grep -c 'of this job lost a link' "$LAB/home/slurm-$job.out")" = 2 ]
	wait_for 120 is_forgotten "$job"
	ask "$job"
	says 'run 3 of 3: FAILED'
	run as_user "slurm-ib job --json $job | python3 -c 'import json, sys
for run in json.load(sys.stdin)[\"runs\"]:
    print(*sorted(i[\"node\"] + \":\" + i[\"id\"] for i in run[\"incidents\"]), end=\"; \")'"
	prints 'n1:port-down; n2:port-down n3:link-errors; n1:hca-fault; '
}

@test "an array's task gets its own answer, also the one that has the array's id" {
	start_job '-N2 -w n1,n2 --array=1-3%1' '[ $SLURM_ARRAY_TASK_ID != 2 ] || exit 0; srun '"$PAUSE"'; rm go'
	flap n1 mlx5_0
	touch "$LAB/home/go"
	wait_for 60 test ! -e "$LAB/home/go"
	wait_for 60 test -e "$LAB/home/slurm-${job}_3.out"
	storm n2 mlx5_1
	end_job
	ask "${job}_1"
	names 2 port-down n1 0
	never_says link-errors
	ask "${job}_3"
	names 1 link-errors n2 1
	never_says port-down
	ask "${job}_2"
	succeeded
	says "$CLEAN"
	ask "$job"
	names 2 port-down n1 0
	names 2 link-errors n2 1
}

@test "each part of a heterogeneous job is judged, though it has one node" {
	printf '#!/bin/bash\n#SBATCH -w n1\n#SBATCH hetjob\n#SBATCH -w n2\n%s\n' "$PAUSE" >"$LAB/home/het.sh"
	job=$(as_user 'sbatch --parsable het.sh')
	await_pause
	wait_for 30 on n2 'grep -q "^job " /run/slurm-ib/state'
	flap n2 mlx5_1
	end_job
	ask "$job"
	names 2 port-down n2 1
	ask "$job+1"
	names 2 port-down n2 1
}

@test "no fault is seen for a job that failed by itself, or that ended just before the fault" {
	storm n2 mlx5_0
	as_user 'srun -N3 true'
	flap n2 mlx5_0
	storm n2 mlx5_0
	start_job '-N2 -w n1,n2' "srun $PAUSE"
	add_to n2 mlx5_0 symbol_error 3
	end_job
	port_down n2 mlx5_1
	health_check n2
	drained n2 'slurm-ib: port-down'
	wait_for 120 is_forgotten "$job"
	ask "$job"
	succeeded
	says "$CLEAN"
	says 'later: n2 was drained at'
	[ "$(writes)" = 0 ]
	run -0 as_user "sbatch --exclude=\"\$(slurm-ib job --bad-nodes $job)\" --wrap true"
}

@test "a link that stays down is named, and --bad-nodes keeps the next job off its node" {
	ib_conf Action=report
	start_job '-N2 -w n1,n2' "srun $PAUSE"
	port_down n1 mlx5_1
	end_job
	ask "$job"
	names 2 port-down n1 1
	run -2 as_user "slurm-ib job --bad-nodes $job"
	prints n1
	run batch "-N2 --exclude=\"\$(slurm-ib job --bad-nodes $job)\"" 'srun hostname'
	prints n2 n3
}

@test "a job that the prolog stops has a record, and so has one whose node dies of its card" {
	as_user 'srun -N3 true'
	port_down n3 mlx5_0
	job=$(submit '-N3 --no-requeue' 'sleep 600')
	end_job
	ask "$job"
	names 2 port-down n3 0

	start_job '-N2 -w n1,n2 --no-requeue' "srun $PAUSE"
	on n1 'scontrol update nodename=n2 state=down reason=dead'
	end_job
	ask "$job"
	says ': NODE_FAIL, '
	says 'it is not known whether'
	port_down n1 mlx5_0
	health_check n1
	wait_for 30 eval 'ask "$job"; ((status == 2))'
	says 'critical: n1 was drained at'
}

@test "--since lists the jobs that ran over Ethernet, and PrivateData hides others' jobs" {
	# Under PrivateData, a user with no account sees not even their own jobs.
	on n1 'sacctmgr -i add account lab && sacctmgr -i add user labuser account=lab'
	as_user 'srun -N2 -w n1,n2 true'
	as_user 'srun -N2 -w n1,n2 tcp-talk pair n1 8'
	on n1 'srun -N2 -w n1,n2 tcp-talk pair n1 8'
	wait_for 30 eval '[ "$(writes)" = 2 ]'
	wait_for 30 eval '[ "$(on n1 "sacct -naX -o user" | grep -c labuser)" = 2 ] && on n1 "sacct -nX -u root | grep -q COMPLETED"'
	run -1 as_user 'slurm-ib job --since 1hour'
	[ "$(grep -cE '^[0-9]+ +(labuser|root) .* traffic-on-ethernet +n2 ' <<<"$output")" = 2 ]
	[ "${#lines[@]}" = 3 ]
	own=$(awk '/labuser/ { print $1 }' <<<"$output") other=$(awk '/root/ { print $1 }' <<<"$output")
	ask "$own"
	says 'the job ran over Ethernet'
	never_says --exclude

	slurmdbd_conf PrivateData=jobs,events
	run -1 as_user 'slurm-ib job --since 1hour'
	says labuser
	never_says root
	says 'PrivateData=jobs hides'
	run -3 as_user "slurm-ib job $other"
	says 'PrivateData=jobs hides it'
	ask $((own - 1))
	says PrivateData=events
	never_says "$CLEAN"
	run -3 as_user 'slurm-ib history'
	says PrivateData=events
	run -1 on n1 'slurm-ib job --since 1hour'
	says root
	never_says PrivateData
}
