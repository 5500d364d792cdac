#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Follows docs/install.md, with the commands taken from that page. Needs ./dev package first.
load ../helpers
load packages

TOP=$LAB_SOURCE/../..
export LAB_TIMEOUT=600

# guide NAME: the block of commands that the page marks with that name.
guide() {
	sed -n "/^<!-- tested: $1 -->\$/,/^\`\`\`\$/p" "$TOP/docs/install.md" | grep -v '^<!--\|^```' ||
		echo "echo the guide has no block named $1; exit 99"
}

# follow NAME: that block, after what the page says to set. The nodes share /etc/slurm.
follow() {
	printf 'set -e; prefix=%s; PATH=%s/bin:$PATH\n' "$prefix" "$prefix"
	guide "$1"
}

look_and_enable() {
	ln -s /run/lab/bin/pingpong "$LAB/home/my-mpi-program"
	run on n2 "$(follow look)"
	says 'n2 is healthy'
	says UCX_NET_DEVICES=rxe0:1
	says plugin-unlisted
	says prolog-unset
	on n1 "$(follow enable)"
	on n1 "$(follow reconfigure)"
	wait_for 60 as_user 'srun -N2 --immediate=10 true'
}

prove_rdma() {
	measure run as_user "$(follow prove)"
	took_rdma
	says 'ok: 2 ranks on 2 nodes'
	says '2 ranks swapped 8 MiB'
	says 'n1: RDMA rxe0:1 about '
}

report_then_drain() {
	on n2 'ip link set ib0 carrier off'
	as_user 'srun -N2 true'
	nothing_drained
	grep 'ipoib-down.*Action=report' "$LAB/log/syslog-n2"

	on n1 "$(follow fabric)"
	on n1 "$(follow act)"
	run as_user 'srun -N2 --immediate=30 true'
	failed
	wait_for 60 drained n2 'slurm-ib: ipoib-down ib0: '
}

# no_file_is_left NODE FILES: neither what the package held, nor what the programs wrote.
no_file_is_left() {
	run on "$1" "ls -d /var/lib/slurm-ib /run/slurm-ib /usr/*/slurm-ib* \
		$(grep -E 'slurm-ib|spank_ib|ib\.conf' <<<"$2" | xargs) 2>/dev/null"
	prints ''
}

@test "from the Debian package: MPI over RDMA, a drain, and removal" {
	prefix=/usr
	cp "$TOP"/dist/slurm-ib_*.deb "$LAB/home"
	shorten_package_database "$LAB"/home/slurm-ib_*.deb
	undo n1 'dpkg --purge slurm-ib'
	undo n2 'dpkg --purge slurm-ib'
	on_all "$(follow package)"
	diff -r "$LAB/pristine/etc" "$LAB/etc"

	look_and_enable
	prove_rdma
	report_then_drain

	files=$(on n2 'dpkg --listfiles slurm-ib')
	on n1 'slurm-ib-prolog && ls /var/lib/slurm-ib/* /run/slurm-ib/*'
	run on n2 'dpkg --remove slurm-ib'
	succeeded
	says 'WARNING: /etc/slurm/slurm.conf still names slurm-ib-prolog'
	says 'scontrol update nodename=n2 state=resume'
	lift=$(grep -o 'scontrol update .*' <<<"$output")
	on n1 "$(follow disable)"
	run on n1 'dpkg --purge slurm-ib'
	succeeded
	never_says WARNING
	on n2 'dpkg --purge slurm-ib'
	no_file_is_left n1 "$files"
	no_file_is_left n2 "$files"
	on n2 "$lift"
	nothing_drained
	cmp "$LAB/pristine/etc/ib.conf" "$LAB/etc/ib.conf"
	as_user 'srun -w n1 true'
}

@test "from a clone, under another prefix: MPI over RDMA, and a drain" {
	prefix=/opt/slurm-ib
	cd "$BATS_TEST_TMPDIR"
	mkdir origin
	git -c safe.directory='*' -C "$TOP" ls-files -z --cached --others --exclude-standard |
		tar -C "$TOP" --null -T - --ignore-failed-read -c | tar -C origin --no-same-owner -x
	git -C origin init -q
	git -C origin add .
	git -C origin -c user.name=test -c user.email=test@example.org commit -qm 'The checkout as it is'
	# An emulated guest would compile for many minutes, so the host builds, and the guests unpack.
	repository=file://$PWD/origin DESTDIR=$LAB/home/stage bash -ec "$(guide source)" >build.log 2>&1 ||
		{ tail -n 30 build.log && false; }
	undo n1 "rm -r $prefix"
	undo n2 "rm -r $prefix"
	on_all "cp -a stage$prefix $prefix"

	look_and_enable
	prove_rdma
	report_then_drain
}

@test "the .rpm installs, runs, and warns when it is removed too early" {
	cp "$TOP"/dist/slurm-ib-*."$(uname -m)".rpm "$LAB/home"
	run on n2 'rpm --dbpath /tmp/rpm --install --nodeps slurm-ib-*.rpm && slurm-ib check'
	succeeded
	says 'n2 is healthy'

	files=$(on n2 'rpm --dbpath /tmp/rpm --query --list slurm-ib')
	on n2 'slurm-ib-prolog && ls /var/lib/slurm-ib/* /run/slurm-ib/*'
	on n2 'scontrol update nodename=n2 state=drain reason="slurm-ib: port-down rxe0:1: it is down"'
	on n2 'mkdir /etc/slurm/prolog.d && ln -s /usr/sbin/slurm-ib-prolog /etc/slurm/prolog.d/50-ib'
	run on n2 'rpm --dbpath /tmp/rpm --erase slurm-ib && test ! -e /usr/bin/slurm-ib'
	succeeded
	says_once 'WARNING: /etc/slurm/prolog.d/50-ib still names slurm-ib-prolog'
	says 'scontrol update nodename=n2 state=resume'
	no_file_is_left n2 "$files"
}
