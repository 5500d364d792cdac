# shellcheck shell=bash
load ../helpers

setup() {
	local node
	lab_setup
	for node in n1 n2 n3; do undo $node 'lay-node --undo'; done
	on_all lay-node
}

# Shown even when the test passes.
note() {
	printf '# %s\n' "$@" >&3
}

# Those of a node that Slurm or the product may have left.
leftovers() {
	on_all "ps -e -o comm= | grep -E '^(slurmstepd|slurm-ib|prolog|srun|scontrol|scancel)' || true"
}

nothing_is_left() {
	[[ ! $(leftovers) ]]
}
