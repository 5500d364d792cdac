#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# A rolling upgrade from the package of release 0.2.0, under a running job. Needs ./dev package first.
# tests/command/upgrade.bats and release.bats open the files of both earlier releases.
load ../helpers
load packages

TOP=$LAB_SOURCE/../..
RELEASE=c67f44a
export LAB_TIMEOUT=600

build_old_package() {
	local work=$BATS_TEST_TMPDIR
	git -c safe.directory='*' -C "$TOP" archive --prefix=old/ $RELEASE | tar -C "$work" -x
	DEB_BUILD_OPTIONS="nocheck noopt parallel=$(nproc)" env -C "$work/old" dpkg-buildpackage --build=binary --no-sign \
		>"$work/build.log" 2>&1 || { tail -n 30 "$work/build.log" && false; }
	cp "$work"/slurm-ib_0.2.0*.deb "$LAB/home/old.deb"
}

health_check() {
	on "$1" slurm-ib-prolog || true
}

# link NODE down|up
link() {
	on "$1" "ip link set fab0 $2"
	wait_for 60 on "$1" "grep -q $([[ $2 == up ]] && echo ACTIVE || echo DOWN) /sys/class/infiniband/rxe0/ports/1/state"
}

flap() {
	link "$1" down && link "$1" up && health_check "$1"
}

snapshot_ports() {
	on n1 'slurm-ib --sysroot /tmp/before --config /tmp/before/ib.conf plan --ib-devices=auto' |
		grep -oE 'UCX_NET_DEVICES=.*'
}

runs_release() {
	run on "$1" 'slurm-ib --version'
	says "slurm-ib $2"
}

# waive_lost_port NODE: it loses a second port, is drained for that, and is resumed.
waive_lost_port() {
	undo "$1" 'rdma link delete rxe1 2>/dev/null || true'
	on "$1" 'rdma link add rxe1 type rxe netdev wire0 && chmod 666 /dev/infiniband/*'
	health_check "$1"
	on "$1" 'rdma link delete rxe1'
	health_check "$1"
	drained "$1" 'slurm-ib: port-missing rxe1:1'
	on n1 "scontrol update nodename=$1 state=resume"
	health_check "$1"
}

# Ends the job's first step, and lets it run its MPI step.
run_step() {
	touch "$LAB/home/go"
	wait_for 300 test -e "$LAB/home/done"
}

@test "a job, a drain, a waiver, flaps and a snapshot all outlast the upgrade" {
	git -c safe.directory='*' -C "$TOP" cat-file -e "$RELEASE^{commit}" 2>/dev/null ||
		skip "this checkout lacks commit $RELEASE, from which the old package is built"
	build_old_package
	cp "$TOP"/dist/slurm-ib_*.deb "$LAB/home/new.deb"
	shorten_package_database "$LAB/home/new.deb"
	undo n1 'dpkg --purge slurm-ib'
	undo n2 'dpkg --purge slurm-ib'
	on_all 'dpkg --install old.deb'
	echo 'include /usr/share/slurm-ib/slurm-ib.conf' >"$LAB/etc/plugstack.conf"
	slurm_conf Prolog=/usr/sbin/slurm-ib-prolog PrologFlags=Alloc
	ib_conf UndrainAfter=0 GraceTime=0
	waive_lost_port n1
	health_check n2
	flap n1
	flap n1
	nothing_drained
	on n1 'slurm-ib snapshot /tmp/before'
	ports=$(snapshot_ports)
	[[ $ports == *rxe0:1* ]]

	job=$(submit -N2 'srun sh -c "touch started; until [ -e go ]; do sleep 1; done" || touch broke
		srun --mpi=pmix --ib-devices=auto pingpong || touch broke; touch done; [ ! -e broke ]')
	wait_for 120 test -e "$LAB/home/started"
	on n1 'dpkg --install new.deb'
	runs_release n1 "$(sed -n 's/^VERSION = //p' "$TOP/build/Makefile")"
	runs_release n2 0.2.0
	health_check n1
	run as_user 'slurm-ib status'
	[[ $output =~ n1[^$'\n']*warning && $output =~ n2[^$'\n']*ok ]] || fail 'expected n1 warning, and n2 ok'
	nothing_drained

	link n2 down
	health_check n2
	drained n2 'slurm-ib: port-down rxe0:1: '
	reason=$(node_reason n2)
	run as_user 'slurm-ib status n2'
	says 'port-down rxe0:1'
	on n2 'dpkg --install new.deb'
	health_check n2
	drained n2 "$reason"
	link n2 up
	health_check n2
	nothing_drained
	measure run run_step
	took_rdma
	wait_for 120 job_is "$job" COMPLETED

	[[ $(snapshot_ports) == "$ports" ]]
	run on n1 'slurm-ib check'
	says 'warning: port-missing rxe1:1'
	says 'waived by a resume'
	flap n1
	drained n1 'slurm-ib: link-flapping rxe0:1: the link went down 3 times'
}
