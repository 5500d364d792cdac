# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Installs Debian packages, as root. The labs run Slurm and munge in private, so the host's own
# services must not start: a policy-rc.d forbids that meanwhile, unless the host has its own.
set -eu
export DEBIAN_FRONTEND=noninteractive
policy=/usr/sbin/policy-rc.d
apt=(apt-get -qq -o DPkg::Lock::Timeout=600 -o Dpkg::Use-Pty=0)

if [[ ! -e $policy ]]; then
	trap 'rm -f $policy' EXIT
	printf '#!/bin/sh\nexit 101\n' >$policy
	chmod 755 $policy
fi
"${apt[@]}" update
"${apt[@]}" install --no-install-recommends "$@"

# Nor at the next boot. Only packages that were missing are named here.
for package; do
	if [[ $package =~ ^(munge|opensm|slurmd|slurmctld|slurmdbd)$ && -d /run/systemd/system ]]; then
		systemctl disable --quiet "$package"
	fi
done
