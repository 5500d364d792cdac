#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# configure: a Slurm in another place, and what it says when a package is missing.
load ../command/common

configure() {
	run "$TOP/configure" "$@"
}

# make_slurm DIRECTORY: the layout of a Slurm 25.05 that was built with --prefix=DIRECTORY.
make_slurm() {
	mkdir -p "$1"/{bin,etc,include,lib/slurm}
	install /dev/null "$1/bin/scontrol"
	touch "$1/etc/slurm.conf"
	cp -r /usr/include/slurm "$1/include"
	sed -i 's/\(define SLURM_VERSION_NUMBER\).*/\1 0x190500/' "$1"/include/slurm/*.h
}

without_header() {
	rm -rf broken
	mkdir -p "broken/${1%/*}"
	echo '#error' >"broken/$1"
	configure "CPPFLAGS=-I$PWD/broken"
}

@test "a Slurm under its own prefix needs only to be on the PATH" {
	make_slurm opt
	PATH=$PWD/opt/bin:$PATH configure
	exits 0
	says 'release... 25.05' "plugin directory... $PWD/opt/lib/slurm" "configuration directory... $PWD/opt/etc"
}

@test "the --with- options reach the programs, the samples and the manual" {
	make_slurm opt
	configure --prefix=/site --with-scontrol=/s/scontrol "--with-slurm-includedir=$PWD/opt/include" \
		--with-slurm-plugindir=/s/plugins --with-slurm-confdir=/s/conf --without-ucx CFLAGS=-O0
	exits 0
	make -s -j"$(nproc)" install "DESTDIR=$PWD/stage" >/dev/null

	[[ -f stage/s/plugins/spank_ib.so && ! -e stage/site/libexec/slurm-ib/slurm-ib-ucx ]]
	grep -x 'optional /s/plugins/spank_ib.so' stage/site/share/slurm-ib/slurm-ib.conf
	grep -F /s/conf/ib.conf stage/site/share/man/man5/ib.conf.5
	grep -qF /s/scontrol stage/site/sbin/slurm-ib-prolog
	run stage/site/bin/slurm-ib --help
	says /s/conf/ib.conf
	run stage/site/bin/slurm-ib --version
	says 'for Slurm 25.05'
	run stage/site/bin/slurm-ib ping
	exits 3
	says libucx-dev
}

@test "without scontrol, it names the package and the option" {
	mkdir bin
	ln -s /usr/bin/* bin
	rm bin/scontrol
	PATH=$PWD/bin configure
	exits 1
	says slurm-client --with-scontrol
}

@test "without a header of Slurm or rdma-core, it names the packages" {
	without_header infiniband/verbs.h
	exits 1
	says libibverbs-dev rdma-core-devel
	without_header infiniband/umad.h
	exits 1
	says libibumad-dev rdma-core-devel
	without_header slurm/spank.h
	exits 1
	says libslurm-dev slurm-devel --with-slurm-includedir
}

@test "a missing json-c is an error, and a missing UCX only if it was asked for" {
	configure PKG_CONFIG_LIBDIR=/nonexistent
	exits 1
	says 'WARNING: leaving out "slurm-ib ping"' 'error: json-c is missing' libjson-c-dev
	configure PKG_CONFIG_LIBDIR=/nonexistent --with-ucx
	exits 1
	says 'error: --with-ucx needs libucx-dev' libpmix-dev
}

@test "a wrong or relative path is refused" {
	configure --with-slurm-includedir=/nonexistent
	exits 1
	says '/nonexistent has no slurm/spank.h'
	configure --with-slurm-confdir=etc
	exits 1
	says '--with-slurm-confdir needs an absolute path'
}
