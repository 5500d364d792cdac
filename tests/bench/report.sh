# shellcheck shell=bash disable=SC2034
# SPDX-License-Identifier: MIT
# How the parts of ./dev bench measure and print.

# take COMMAND...: runs interleave, here or on a node, and sets the arrays ms and kib.
take() {
	local lines time memory
	lines=$("$@")
	ms=() kib=()
	while read -r time memory; do ms+=("$time") kib+=("$memory"); done <<<"$lines"
}

median() {
	sort -n | awk '{ sample[NR] = $1 } END { if (!NR) exit 1; print sample[int(NR / 2) + 1] }'
}

# figure WHAT EXPRESSION UNIT
figure() {
	printf '  %-62s %9.2f %s\n' "$1" "$(awk "BEGIN { print $2 }")" "$3"
}

# target WHAT EXPRESSION UNIT MOST
target() {
	local verdict
	verdict=$(awk "BEGIN { print (($2) <= ($4) ? \"met\" : \"MISSED\") }")
	figure "$1" "$2" "$(printf '%-5s at most %s: %s' "$3" "$4" "$verdict")"
}
