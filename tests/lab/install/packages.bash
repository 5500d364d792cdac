# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# What the tests that install packages share.

# An emulated guest takes minutes over the host's package database and triggers. So the guests get
# one that lists only the host's versions of what the package depends on.
shorten_package_database() {
	local package packages
	read -ra packages < <(dpkg-deb --field "$1" Depends | grep -oP '(^|, )\K[^ ,]+' | uniq | xargs)
	mkdir -p "$LAB"/home/dpkg/{info,updates}
	for package in "${packages[@]}"; do : >"$LAB/home/dpkg/info/$package.list"; done
	dpkg-query --status "${packages[@]/%/:$(dpkg --print-architecture)}" |
		grep -E '^((Package|Status|Version|Architecture|Maintainer|Description):|$)' >"$LAB/home/dpkg/status"
	# shellcheck disable=SC2016
	on_all 'for directory in /etc/apt /var/lib/apt /var/lib/dpkg; do mount -t tmpfs none $directory; done
		mkdir /etc/apt/{apt.conf,preferences,sources.list}.d && cp -r dpkg /var/lib'
}
