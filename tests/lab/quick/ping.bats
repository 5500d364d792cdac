# SPDX-License-Identifier: MIT
# slurm-ib ping among three nodes, under real Slurm, PMIx and UCX. These nodes have no real RDMA.
load ../helpers

# ping_with SRUN_OPTIONS PING_OPTIONS [COMMAND]: each task runs COMMAND first.
ping_with() {
	printf '%s\n' "${3-}" "exec slurm-ib ping --duration=0.05 --size=64K $2" >"$LAB/home/task.sh"
	as_user "UCX_TLS=tcp UCX_NET_DEVICES=eth0 srun --mpi=pmix $1 bash task.sh"
}

# holds EXPRESSION: Python, about the report r.
holds() {
	python3 -c "import json, sys; r = json.load(sys.stdin); sys.exit(not ($1))" <<<"$output" ||
		fail "expected: $1"
}

only_on() {
	echo "if [[ \$SLURMD_NODENAME == $1 ]]; then $2; fi"
}

# fault_on NODE [COMPILER OPTION]: prints a command that makes that node's tasks go wrong.
fault_on() {
	cc -D_GNU_SOURCE "${@:2}" -shared -fPIC -o "$LAB/home/fault.so" "$BATS_TEST_DIRNAME/fault.c"
	only_on "$1" 'export LD_PRELOAD=/run/lab/home/fault.so'
}

@test "ping --json is only JSON, whatever UCX prints" {
	run -2 --separate-stderr ping_with -N2 --json \
		'export UCX_TLS=tcp,nonsense UCX_LOG_FILE=stdout'
	holds 'r["status"] == "critical" and r["ranks"] == r["nodes"] == 2'
	holds '[(f["id"], f["subject"]) for f in r["findings"]] == [("tcp-used", "n1+n2")]'
	holds 'r["pairs"][0]["to"] == {"rank": 1, "node": "n2", "lanes": ["tcp/eth0"]}'
	holds 'all(p["result"] == "verified" and p["latency_us"] > 0 < p["bandwidth_gbps"] for p in r["pairs"])'
	# shellcheck disable=SC2154
	[[ $stderr == *"'nonsense' is not available"* ]]
}

@test "ping --all-pairs tries every pair once, with progress, and prints no matrix" {
	run -2 ping_with '-N3 -n9 --overcommit' --all-pairs
	says 'round 1 of 9'
	says '9 ranks on 3 nodes; data verified in 36 of 36 pairs'
	says_once 'tcp-used '
	never_says 0@n1
}

@test "ping warns on one node, and holds pairs to --min-bandwidth" {
	run -1 ping_with '-N1 -n2' ''
	says 'warning: one-node n1: '
	run -2 ping_with '-N1 -n2' --min-bandwidth=80000
	says 'critical: bandwidth-low n1: '
}

@test "ping notices one wrong bit, and finds the node that sends it" {
	run -2 ping_with -N2 '' "$(fault_on n1)"
	says 'critical: data-damaged n1+n2: '
	run -2 ping_with '-N3 -n3' --all-pairs "$(fault_on n2)"
	says 'critical: data-damaged n2: '
	says 'critical: tcp-used n1+n3: '
}

@test "ping notices stale data from either end, and a wrong bit in an odd last byte" {
	local node
	for node in n1 n2; do
		run -2 ping_with -N2 '' "$(fault_on $node -DFAULT_STALE)"
		says 'critical: data-damaged n1+n2: '
	done
	run -2 ping_with -N2 --size=1001
	says 'data verified in 1 of 1 pairs'
	run -2 ping_with -N2 --size=1001 "$(fault_on n2)"
	says 'critical: data-damaged n1+n2: '
}

@test "ping names a node on which UCX does not start" {
	run -2 ping_with -N3 '' "$(only_on n2 'export UCX_TLS=nonsense')"
	says_once 'critical: ucx-failed n2: '
}

@test "ping names a rank that never joins, and ends the step" {
	run -2 ping_with -N3 --timeout=3 "$(only_on n2 'exec sleep 1000')"
	says_once 'rank-lost'
	says 'critical: rank-lost n2: '
	run -2 ping_with -N3 '--timeout=3 --each-port' "$(only_on n2 'exec sleep 1000')"
	says_once 'rank-lost'
	says 'critical: rank-lost n2: '
}

@test "ping names a frozen rank, even the first, and ends the step" {
	run -2 ping_with -N2 --timeout=3 "$(fault_on n1 -DFAULT_SIGNAL=SIGSTOP)"
	says 'critical: rank-lost n1: '
	says 'critical: peer-unreachable n1: '
}

@test "ping ends when a rank is killed" {
	run ping_with -N2 --timeout=3 "$(fault_on n2 -DFAULT_SIGNAL=SIGKILL)"
	failed
	says 'n1 gets no answer from n2'
}

@test "ping says how to start it when it has one task, or no PMIx" {
	run -3 ping_with -n1 ''
	says 'run: srun -N2 --mpi=pmix slurm-ib ping'
	run -3 as_user 'srun -N2 --mpi=none slurm-ib ping'
	says 'run: srun -N2 --mpi=pmix slurm-ib ping'
}

@test "ping --each-port names the nodes that have no port" {
	run -2 ping_with -N2 --each-port
	says 'critical: ucx-failed n2: UCX did not start: the node has no usable port'
}
