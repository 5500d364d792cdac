#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# How a record reaches slurmdbd: what that costs, what it leaves alone, and what happens if it cannot.
# shellcheck disable=SC2016,SC2154
load accounting

# Has each of our calls to a Slurm command noted in ~/calls.
note_calls() {
	local command
	mkdir "$LAB/home/noted"
	for command in scontrol sinfo squeue sacct sacctmgr; do
		printf '#!/bin/sh\necho %s >>/run/lab/home/calls\nexec /usr/bin/%s "$@"\n' \
			$command $command >"$LAB/home/noted/$command"
		chmod +x "$LAB/home/noted/$command"
	done
	ib_conf Scontrol=/run/lab/home/noted/scontrol
}

field() {
	on n1 "sacct --noheader --allocations --parsable2 --jobs=$job --format=$1"
}

@test "a healthy job makes no call of ours, and a faulty one calls only slurmdbd" {
	note_calls
	batch -N3 'srun true; srun true'
	wait_for 30 no_writer_runs
	[ ! -e "$LAB/home/calls" ]
	start_job -N3 "srun $PAUSE"
	flap n2 mlx5_0
	end_job
	[ "$(xargs <"$LAB/home/calls")" = 'sacct sacctmgr sacct' ]
}

@test "a site's own comments survive, and the record survives a site that overwrites AdminComment" {
	start_job '-N3 --comment=mine' "srun $PAUSE"
	printf '%s\n' 'staged c:\data | 100% é' 'second line' >"$LAB/home/own"
	on n1 "sacctmgr -i modify job where jobid=$job set SystemComment=\"\$(<own)\""
	on n1 "scontrol update jobid=$job admincomment=Billing"
	own=$(field SystemComment)
	flap n2 mlx5_0
	flap n3 mlx5_0
	end_job
	[[ $own == *'second line' && $(field SystemComment) == "$own [slurm-ib v1 "* ]]
	[ "$(field AdminComment)" = Billing ]
	on n1 "sacctmgr -i modify job where jobid=$job set AdminComment=JS1:statistics"
	ask "$job"
	names 2 port-down n2 0
	names 2 port-down n3 0
}

@test "a SystemComment that sacctmgr would change is kept exactly, in a copy" {
	start_job -N3 "srun $PAUSE"
	wait_for 30 eval '[[ $(field User) == labuser ]]'
	sql "update lab_job_table set system_comment = '{\"Pool\": \"NVMe\"}' where id_job = $job"
	flap n2 mlx5_0
	end_job
	run field SystemComment
	says '[slurm-ib-kept {%22%50ool%22:%20%22%4e%56%4de%22}] [slurm-ib v1 id=port-down'
}

@test "a fault that a health check has seen is recorded, though the node then dies" {
	as_user 'srun -N3 true'
	start_job '-N3 --no-requeue' "srun $PAUSE"
	card_fault n3 mlx5_0
	health_check n3
	wait_for 60 no_writer_runs
	on n3 'rm -r /run/slurm-ib'
	on n1 'scontrol update nodename=n3 state=down reason=dead'
	end_job
	ask "$job"
	names 2 hca-fault n3 0
}

@test "with slurmdbd hung, jobs start and end; the record is written once it is back" {
	as_user 'srun -N3 true'
	undo n1 'accounting resume'
	on n1 'accounting pause'
	start_job -N3 "srun $PAUSE"
	flap n2 mlx5_1
	touch "$LAB/home/go"
	wait_for 60 has_left_queue "$job"
	as_user 'srun -N3 true'
	# The writer of the first job is still waiting.
	wait_for 30 on n2 'pgrep --exact sacct'
	on n1 'accounting resume'
	end_job
	health_check n2
	wait_for 60 no_writer_runs
	ask "$job"
	names 2 port-down n2 1
}

@test "while a node cannot reach slurmdbd, doctor and status say so, and no job is called fault-free" {
	undo n2 'ip rule delete dport 6819 prohibit 2>/dev/null || true'
	on n2 'ip rule add dport 6819 prohibit'
	start_job -N3 "srun $PAUSE"
	flap n2 mlx5_1
	end_job
	run on n2 'slurm-ib doctor'
	says slurmdbd-unreachable
	run as_user 'slurm-ib status'
	says record-unwritten
	ask "$job"
	((status == 1))
	says 'n2 has a job'"'"'s record that it could not write'

	on n2 'ip rule delete dport 6819 prohibit'
	health_check n2
	wait_for 60 no_writer_runs
	health_check n2
	ask "$job"
	names 2 port-down n2 1
	run as_user 'slurm-ib status'
	never_says record-unwritten
	run on n2 'slurm-ib doctor'
	never_says slurmdbd-unreachable
}

@test "with slurmdbd stopped, jobs run, and each command says that it cannot know" {
	undo n1 'accounting start n1'
	on n1 'accounting stop'
	start_job -N3 "srun $PAUSE"
	flap n2 mlx5_1
	end_job
	grep -q "the record of job $job could not be written" "$LAB/log/syslog-n2"
	for command in "job $job" 'job --since 1day' history; do
		run -3 as_user "slurm-ib $command"
		says 'cannot ask slurmdbd'
	done
}

@test "a fault on all 500 nodes of a job makes at most 20 writes" {
	start_job -N3 "srun $PAUSE"
	end_job
	# Each simulated node has a name and a StateDir, and all have the hardware of n1.
	cat >"$LAB/home/each-node" <<-END
		for n in \$(seq 500); do
			echo GraceTime=0 StateDir=/tmp/many/\$n BaselineDir=/tmp/many/\$n >/tmp/many.conf
			SLURM_SCRIPT_CONTEXT=\$1 SLURM_JOB_ID=$job SLURM_JOB_NUM_NODES=500 \
				/run/lab/bin/prolog --config /tmp/many.conf --node gpu\$n 2>/dev/null
		done
	END
	undo n1 'rm -rf /tmp/many'
	on n1 'bash each-node prolog_slurmd'
	flap n1 mlx5_0
	on n1 'bash each-node epilog_slurmd'
	wait_for 240 no_writer_runs
	echo "# $(writes) writes" >&3
	(($(writes) <= 20))
	on n1 '! grep -rq " problem=" /tmp/many'
	run -2 as_user "slurm-ib job $job"
	says 'more may have had it'
}

@test "a job whose start a node has missed is not called fault-free, and a one-node job costs nothing" {
	as_user 'srun -N3 true'
	note_calls
	batch -N1 'srun true'
	wait_for 30 no_writer_runs
	[ ! -e "$LAB/home/calls" ]
	start_job -N3 "srun $PAUSE"
	# As after an upgrade under the job.
	on n2 "sed -i '/^job /d' /run/slurm-ib/state"
	flap n2 mlx5_1
	end_job
	ask "$job"
	((status == 1))
	says 'n2 could not check its network during the job'
}

@test "with no Epilog, no job is called fault-free, and doctor misses the line" {
	sed -i /^Epilog=/d "$LAB/etc/slurm.conf"
	restart_slurm
	start_job -N3 "srun $PAUSE"
	flap n2 mlx5_1
	end_job
	ask "$job"
	((status == 1))
	says 'Epilog in slurm.conf does not run slurm-ib-prolog'
	run on n2 'slurm-ib doctor'
	says 'warning   epilog-unset'
}
