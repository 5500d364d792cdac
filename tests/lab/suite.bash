# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# One cluster serves all the tests of a directory, and is of the kind that it is named for.
# If $LAB names a running cluster, the tests use that one.
# shellcheck source=tests/lab/lab.sh
source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/lab.sh"

setup_suite() {
	# Given --filter-tags, bats 1.8 leaves a comma in IFS.
	local IFS=$' \t\n'
	[[ ! ${LAB-} && $EUID == 0 ]] || return 0
	started_here=yes
	lab_start "$(basename "$(dirname "$(realpath --no-symlinks "${BASH_SOURCE[0]}")")")"
}

teardown_suite() {
	[[ ! ${started_here-} ]] || lab_stop
}
