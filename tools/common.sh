# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# What the commands in this directory share. Sourcing it moves to the top of the checkout.
set -euo pipefail
SELF=$(realpath "$0")
TOP=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
BUILD=$TOP/build
PATH=$PATH:/usr/sbin:/sbin
cd "$TOP" || exit

# Debian packages, by what needs them.
BUILD_PACKAGES=(gcc libc6-dev make autoconf automake pkg-config libslurm-dev slurm-client
	libibverbs-dev libibumad-dev libjson-c-dev libucx-dev libpmix-dev libcmocka-dev bats mandoc python3)
UNIT_PACKAGES=(prometheus netplan.io strace util-linux) # prometheus for its promtool
LINT_PACKAGES=(git clang-format clang-tidy shellcheck flake8 mypy libopenmpi-dev)
QUICK_PACKAGES=(munge slurmctld slurmd busybox-static iproute2 procps util-linux mount hostname
	libpmix2 python3)
REAL_PACKAGES=("${QUICK_PACKAGES[@]}" qemu-system-x86 cpio kmod xz-utils ibverbs-providers
	ibverbs-utils strace ucx-utils openmpi-bin libopenmpi-dev
	mpich libmpich-dev python3-mpi4py libfabric-bin perftest)
FABRIC_PACKAGES=("${QUICK_PACKAGES[@]}" ibsim-utils libumad2sim0 opensm infiniband-diags)
ACCOUNTING_PACKAGES=("${QUICK_PACKAGES[@]}" slurmdbd slurm-wlm-mysql-plugin mariadb-server-core
	mariadb-client-core openmpi-bin)
# libelf1 and libssl3 are for the kernel's build tools.
HCA_PACKAGES=("${FABRIC_PACKAGES[@]}" qemu-system-x86 cpio kmod xz-utils libelf1 libssl3)
ROOT_PACKAGES=(debootstrap debian-archive-keyring git)
ARM64_PACKAGES=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
DEB_PACKAGES=(build-essential debhelper)

say() {
	printf '%s\n' "$*" >&2
}

die() {
	say "${SELF##*/}: $*"
	exit 2
}

# Prints the comment at the head of the running command.
usage() {
	sed -n '/^# shellcheck/q; 3,$s/^# \?//p' "$SELF"
}

# as_root WHY COMMAND...: says why before it uses sudo.
as_root() {
	if ((EUID == 0)); then
		"${@:2}"
		return
	fi
	command -v sudo >/dev/null || die "root is needed to $1: install sudo, or run this as root"
	say "Using sudo to $1."
	sudo env "PATH=$PATH" "CI=${CI-}" "${@:2}"
}

# install_packages PACKAGE...: installs those that are missing, and starts none of their services.
install_packages() {
	local package missing=()
	command -v dpkg-query >/dev/null || die "this needs Debian, or a system like it"
	for package in $(printf '%s\n' "$@" | sort -u); do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "Installing: ${missing[*]}"
	as_root 'install these packages' bash "$TOP/tools/install-packages.sh" "${missing[@]}" >&2
}

# The address from which apt takes this machine's own Debian release.
debian_mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p | grep . ||
		die 'apt knows no Debian mirror; run apt-get update'
}

# Writes a tar archive of the checkout as it is now, without what git ignores.
pack_sources() {
	git ls-files -z --cached --others --exclude-standard |
		tar --null --files-from=- --ignore-failed-read -c
}

# quietly LOG COMMAND...: shows what the command printed only if it fails.
quietly() {
	"${@:2}" >"$1" 2>&1 || {
		tail -n 60 "$1" >&2
		return 1
	}
}

# gently PROGRAM...: while stages run side by side, runs it on the CPU time that their tests leave,
# so that it causes no timeout in them. Linux may share time out by session first, and then nice
# counts only within one. So it gets a session with the lowest share, and signals are passed on.
gently() (
	[[ ${SIDE_BY_SIDE-} ]] || exec "$@"
	setsid nice -n 19 sh -c '{ echo 19 >/proc/self/autogroup; } 2>/dev/null; exec "$@"' sh "$@" <&0 &
	trap 'kill -- -$! 2>/dev/null; exit 130' INT TERM HUP
	wait $!
)

# make_variables BUILD TEXT: expands $(NAME) as that build's Makefile does, one word to a line.
make_variables() {
	make -s -C "$1" --no-print-directory words --eval "words: ; @printf '%s\\n' $2"
}

# build_in DIRECTORY [CONFIGURE OPTION...]: configures it unless it has these options, and makes.
build_in() {
	local directory=$1 options=(--prefix=/usr --sysconfdir=/etc --enable-werror "${@:2}")
	mkdir -p "$directory"
	say "Building in ${directory#"$TOP"/}/"
	[[ configure -nt configure.ac ]] ||
		quietly "$directory/autoreconf.log" autoreconf --force --install || return
	if [[ ! -e $directory/Makefile ||
		$(cat "$directory/options" 2>/dev/null) != "${options[*]}" ]]; then
		(cd "$directory" && quietly configure.log "$TOP/configure" "${options[@]}") || return
		quietly "$directory/make.log" make -C "$directory" clean || return
		echo "${options[*]}" >"$directory/options"
	fi
	quietly "$directory/make.log" gently make -C "$directory" -j"$(nproc)"
}

# enter_lab ARGUMENT...: installs and builds as the caller, then starts this command again as root,
# with these arguments and the functions of tests/lab/lab.sh.
enter_lab() {
	if [[ ! ${LAB_ENTERED-} ]]; then
		install_packages "${BUILD_PACKAGES[@]}" "${REAL_PACKAGES[@]}"
		[[ ! -e configure.ac ]] || build_in "$BUILD"
		if ((EUID != 0)); then
			as_root "make the lab's private namespaces" env LAB_ENTERED=yes "$SELF" "$@"
			exit
		fi
	fi
	# shellcheck source=tests/lab/lab.sh
	source tests/lab/lab.sh
	trap lab_stop EXIT
	trap 'exit 130' INT
	trap 'exit 143' TERM HUP
}
