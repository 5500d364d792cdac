#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# make install. The options of configure take longer, and are tried in tests/package.
load common

staged() {
	env -u MAKEFLAGS make -s -C "$BUILD" "$1" "DESTDIR=$PWD/stage" >/dev/null
}

@test "make install keeps to DESTDIR and switches nothing on, and uninstall takes it all back" {
	staged install
	run find stage ! -type d
	says /slurm-ib-prolog /man5/ib.conf.5 /completions/slurm-ib /sriov-wrapper /docs/install.md
	never_says /etc/
	[[ $(find stage -name '*spank_ib*' ! -name '*.8' -printf %f) == spank_ib.so ]]

	# The samples name the programs where they will be, not where they were staged.
	[[ -f stage$(find stage -name slurm-ib.conf -exec sed -n 's/^optional //p' {} +) ]]
	[[ -x stage$(find stage -name slurm.conf -exec sed -n 's/^Prolog=//p' {} +) ]]

	staged uninstall
	run find stage ! -type d
	prints ''
}
