# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# As ../suite.bash, but the tests are skipped if the module cannot be built.
# shellcheck source=tests/lab/lab.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lab.sh"

setup_suite() {
	[[ ! ${LAB-} && $EUID == 0 ]] || return 0
	if ! "$LAB_SOURCE/hca/headers" >/dev/null 2>"$BATS_SUITE_TMPDIR/errors"; then
		NO_HEADERS="no kernel with headers: $(tail -n 1 "$BATS_SUITE_TMPDIR/errors")"
		export NO_HEADERS
		return
	fi
	started_here=yes
	lab_start hca
}

teardown_suite() {
	[[ ! ${started_here-} ]] || lab_stop
}
