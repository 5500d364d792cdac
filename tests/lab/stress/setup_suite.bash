# shellcheck shell=bash
# A quick cluster with no sysroot: its generated nodes lie over /sys and /dev/infiniband, and a
# stub over libibverbs, so that the product takes the same path as on real hardware.
# shellcheck source=tests/lab/lab.sh
source "$(dirname "${BASH_SOURCE[0]}")/../lab.sh"

setup_suite() {
	((EUID == 0)) || return 0
	lab_start quick
	"$LAB_SOURCE/../hardening/compile" "$LAB_BUILD" "$LAB/bin" libibverbs.so.1 faults.so
	cp "$LAB_SOURCE"/stress/{lay-node,many-prologs,many-steps} "$LAB/bin"
	sed -i 's| --sysroot /run/sysroot||' "$LAB/bin/prolog"
	sed -i 's| sysroot=/run/sysroot||' "$LAB"/{,pristine/}etc/plugstack.conf
	sed -i /IPoIBSubnet/d "$LAB"/{,pristine/}etc/ib.conf
}

teardown_suite() {
	lab_stop
}
