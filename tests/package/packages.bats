#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What ./dev package left in dist/. tests/lab/install installs the packages.
load ../command/common

setup() {
	common_setup
	version=$(sed -n 's/^VERSION = //p' "$BUILD/Makefile")
	release=$(sed -n 's/^SLURM_RELEASE = //p' "$BUILD/Makefile")
	deb=$TOP/dist/slurm-ib_$version+slurm${release}_$(dpkg --print-architecture).deb
	rpm=$TOP/dist/slurm-ib-$version-1.slurm$release.$(uname -m).rpm
}

# deb_suits VERSION: the package's conditions on Slurm hold for that version of it.
deb_suits() {
	local relation bound
	while read -r relation bound; do
		dpkg --compare-versions "$1" "$relation" "$bound" || return
	done < <(dpkg-deb --field "$deb" Depends | grep -oP ' ?\bslurm-client \(\K[^)]+')
}

@test "the tarball takes nothing from the build directory, though tests have run there" {
	mkdir -p "$BUILD"/tests/{cases,command,unit}
	touch "$BUILD"/tests/{cases,command,unit}/left-behind.log
	make -C "$BUILD" distdir distdir="$PWD/packed" >make.log
	rm "$BUILD"/tests/*/left-behind.log
	diff -rq "$TOP" packed >differences || true
	grep -q "^Only in $TOP" differences
	run grep -v "^Only in $TOP" differences
	exits 1
}

@test "lintian finds no error" {
	lintian --allow-root --fail-on error "$deb"
}

@test "the .deb suits any patch level of this Slurm release, and no other release" {
	deb_suits "$release.0-1"
	deb_suits "$release.99-1"
	run deb_suits 21.08.8-1
	exits 1
	run deb_suits "${release%.*}.12.0-1"
	exits 1
}

@test "the .rpm is tied to this Slurm release" {
	run rpm --dbpath "$PWD" -qp --requires "$rpm"
	says "slurm >= $release" "slurm < ${release%.*}."
}

@test "neither package needs UCX, PMIx or rdma-core, so a login node can do without" {
	{ dpkg-deb --field "$deb" Depends && rpm --dbpath "$PWD" -qp --requires "$rpm"; } >needs
	run grep -E 'libuc|pmix|ibverbs|ibumad' needs
	exits 1
	run dpkg-deb --field "$deb" Recommends
	says libucx libpmix libibverbs libibumad3
	run rpm --dbpath "$PWD" -qp --recommends "$rpm"
	says ucx pmix libibverbs libibumad
}

@test "both packages hold every part, and nothing in /etc" {
	for list in "$(dpkg-deb --contents "$deb")" "$(rpm --dbpath "$PWD" -qpl "$rpm")"; do
		run echo "$list"
		says /usr/bin/slurm-ib /usr/sbin/slurm-ib-prolog /spank_ib.so /slurm-ib-ucx /sriov-wrapper \
			/spank_ib.8 /completions/slurm-ib /doc/slurm-ib/docs/findings.md /var/lib/slurm-ib \
			/usr/share/slurm-ib/alerts.yml /usr/share/slurm-ib/dashboard.json
		never_says /etc/
	done
}

@test "both packages own BaselineDir, which all may read and only root may write" {
	directory=$(grep -oP 'ROW\(BaselineDir,.*"\K/[^"]+' "$TOP/lib/model/key_table.h")
	dpkg-deb --contents "$deb" | grep -E "^drwxr-xr-x root/root .* \.$directory/\$"
	rpm --dbpath "$PWD" -qplv "$rpm" | grep -E "^drwxr-xr-x +[0-9]+ root +root .* $directory\$"
}

@test "the tarball holds every file of the product, its docs and its packaging" {
	tar -tf "$TOP/dist/slurm-ib-$version.tar.gz" | cut -d/ -f2- >packed
	git -c safe.directory='*' -C "$TOP" ls-files cli conf debian docs lib m4 prolog share spank \
		tests/command tests/unit ':!*.gitignore' >tracked
	[[ -s tracked ]]
	run grep -vxFf packed tracked
	exits 1
}
