# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016
# slurm-ib sweep under real Slurm, PMIx and UCX. These nodes have no RDMA, so eth0 is their one rail.
load nodes

SWEEP='slurm-ib sweep --duration=0.2 --size=64K'

# fault_on NODE [COMPILER OPTION]: see fault.c.
fault_on() {
	cc -D_GNU_SOURCE "${@:2}" -shared -fPIC -o "$LAB/home/fault.so" "$BATS_TEST_DIRNAME/fault.c"
	eth0_is_a_rail "[[ \$SLURMD_NODENAME != $1 ]] || export LD_PRELOAD=/run/lab/home/fault.so"
}

# On a busy host any pair may be slow. So these tests look at whether its data arrived.
verified() {
	python3 -c 'import json, sys
pairs = [p for p in json.load(sys.stdin)["pairs"] if p["result"] == "verified"]
print(*sorted({p[end]["node"] for p in pairs for end in ("from", "to")}))' <"$LAB/home/report"
}

jobs_are() {
	[[ $(on n1 'squeue --noheader --name=slurm-ib-sweep --format=%T') == "$1" ]]
}

@test "sweep exits 3 with an unknown node, no idle node, or no PMIx plugin" {
	run -3 as_user "slurm-ib sweep 'n[2-4]'"
	says 'knows no node "n4"'
	run -3 as_user 'slurm-ib sweep -- --no-such-option'
	says 'unrecognized option'
	on n1 'scontrol update NodeName=n[1-3] State=DRAIN Reason=work'
	run -3 as_user 'slurm-ib sweep'
	says 'no node of the partition all is idle'
	on n1 'scontrol update NodeName=n[1-3] State=RESUME'
	undo n1 'mv /run/pmix-away/* $(cat /run/pmix-home); rmdir /run/pmix-away'
	on n1 'dirname /usr/lib/*/slurm*/mpi_pmix.so >/run/pmix-home; mkdir /run/pmix-away
		mv $(cat /run/pmix-home)/mpi_pmix* /run/pmix-away'
	run -3 as_user 'slurm-ib sweep'
	says 'Slurm has no PMIx plugin'
}

@test "sweep --drain refuses a user who may not, before it starts a job" {
	run -3 as_user 'slurm-ib sweep --drain'
	says 'does not let this user drain'
	never_says starting
	run -2 on n1 'slurm-ib sweep --drain'
	says 'critical: no-usable-port n[1-3]: '
	nothing_drained
}

# interrupt STATE: presses Ctrl-C once the sweep's job is so.
interrupt() {
	as_user "echo \$\$ >pid; exec env --default-signal setsid slurm-ib sweep --duration=100 'n[1-3]' 2>errors" 3>&- &
	wait_for 60 jobs_are "$1"
	[[ $1 != RUNNING ]] || wait_for 60 grep -q 'round 1' "$LAB/home/errors"
	as_user 'kill -INT -- -$(<pid)'
	wait $! || true
}

@test "Ctrl-C leaves no job, whether it runs or waits" {
	eth0_is_a_rail
	interrupt RUNNING
	wait_for 30 jobs_are ''
	wait_for 30 job_is "$(submit -wn2 'sleep 1000')" RUNNING
	interrupt PENDING
	jobs_are ''
}

@test "a node that freezes or is killed in a round does not cost the others their result" {
	local signal
	for signal in SIGSTOP SIGKILL; do
		lab_reset
		fault_on n2 -DFAULT_SIGNAL=$signal
		run -2 as_user "$SWEEP --timeout=3 --json >report"
		grep -q rank-lost "$LAB/home/report"
		[[ $(verified) == 'n1 n3' ]]
		wait_for 30 jobs_are ''
	done
}

@test "sweep starts again without a node whose task never joins" {
	eth0_is_a_rail '[[ $SLURMD_NODENAME != n1 ]] || exec sleep 1000'
	run -2 as_user "$SWEEP --timeout=3 --json >report"
	says 'starting again, on 2 nodes'
	[[ $(verified) == 'n2 n3' ]]
}

@test "sweep starts again without a node whose slurmd is dead" {
	eth0_is_a_rail
	local job
	job=$(submit -N3 "touch started; until [[ -e go ]]; do sleep .1; done; $SWEEP --json >report")
	wait_for 60 test -e "$LAB/home/started"
	on n3 'daemons stop slurmd'
	touch "$LAB/home/go"
	wait_for 120 grep -qs rank-lost "$LAB/home/report"
	run cat "$LAB/home/slurm-$job.out"
	restart_slurm
	says 'failed on node n3'
	[[ $(verified) == 'n1 n2' ]]
}

@test "sweep starts again without a node that its prolog drains" {
	eth0_is_a_rail
	ib_conf GraceTime=0
	health_check n2
	port_down n2 mlx5_0
	run as_user "$SWEEP --json >report"
	grep -q not-swept "$LAB/home/report"
	[[ $(verified) == 'n1 n3' ]]
}

@test "sweep --drain takes the node that damages data, and the health check leaves it drained" {
	ib_conf UndrainAfter=0
	fault_on n2
	run -2 on n1 "$SWEEP --drain"
	drained n2 'slurm-ib sweep: data-damaged eth0: '
	on n2 'SLURMD_NODENAME=n2 prolog --health'
	drained n2 'slurm-ib sweep: data-damaged eth0: '
	[[ $(node_reason n1) == none && $(node_reason n3) == none ]]
}

@test "the runbook for a new rack drains the faulty node, and ends the reservation once all pass" {
	local three_nodes='s/n\[1-2\]/n[1-3]/'
	undo n1 'scontrol delete ReservationName=rack 2>/dev/null || true'
	fault_on n3
	run follow_runbook n1 'Accept a new rack' 1 "$three_nodes"
	drained n3 'slurm-ib sweep: '
	run on n1 'scontrol show reservation'
	says ReservationName=rack
	run follow_runbook n1 'Accept a new rack' 1
	run on n1 'scontrol show reservation'
	says 'No reservations'
}

# Debian 12 has no scrontab, whose entries are batch jobs.
@test "the weekly sweep starts a job of its own on the idle nodes" {
	local table
	table=$(runbook operating.md 'Sweep every week' 1 | sed 's/=gpu/=all/')
	eth0_is_a_rail
	table=${table/\#SCRON/#SBATCH}
	run batch '-wn1 --output=slurm-%j.out' "${table/0 3 \* \* sun /}"
	says 'starting on 2 nodes'
	says 'ok: 2 of 2 nodes passed'
}

@test "the job scripts of the users' guide stop at a faulty node, or go on without it" {
	local job='s/^#SBATCH --nodes=[0-9]*/#SBATCH --nodes=3/; s|./my-program|printenv SLURMD_NODENAME|'
	fault_on n2
	run batch '' "$(runbook users.md 'Check the nodes' 1 | sed "$job; s/ sweep/& --duration=0.2/")"
	failed
	says 'critical: data-damaged n2: '
	run -0 batch '' "$(runbook users.md 'Check the nodes' 2 | sed "$job; s/--good/& --duration=0.2/")"
	[[ $(grep -x 'n[1-3]' <<<"$output" | sort | xargs) == 'n1 n3' ]]
}
