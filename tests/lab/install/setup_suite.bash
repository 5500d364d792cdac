# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# A real cluster with stock Slurm: these tests install the product themselves.
# shellcheck source=tests/lab/lab.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lab.sh"

setup_suite() {
	((EUID == 0)) || return 0
	LAB_BUILD=/nonexistent lab_start real
	started_here=yes
	sed -i '/^PrologFlags=/d; /^SchedulerParameters=/d' "$LAB/pristine/etc/slurm.conf"
}

teardown_suite() {
	[[ ! ${started_here-} ]] || lab_stop
}
