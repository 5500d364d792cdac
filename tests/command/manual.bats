#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The manual names whatever the source has.
load common

# matches PATTERN PATH...: each distinct match of a Perl pattern in the C sources there.
matches() {
	(cd "$TOP" && grep -rhoP --include='*.[ch]' "$@") | sort -u
}

# names LEAST FILE... <WORDS: each word is in one of the files, and there are at least so many words.
names() {
	local text word count=0 missing=()
	text=$(sed -e 's/\\-/-/g' -e 's/\\f[BIRP]/ /g' "${@:2}")
	while read -r word; do
		count=$((count + 1))
		[[ $text =~ (^|[^-_[:alnum:]])"$word"([^-_[:alnum:]]|$) ]] || missing+=("$word")
	done
	echo "of $count words, these are missing from ${*:2}: ${missing[*]}"
	((count >= $1 && ${#missing[@]} == 0))
}

long_options() {
	matches '\{ "\K[a-z-]+(?=", \w+_argument)' "$1" | sed 's/^/--/'
}

# finding_ids PATH...: the findings that the sources there name.
finding_ids() {
	matches '\bFINDING_\K[A-Z_]+' "$@" | grep -vxE 'NONE|COUNT|TABLE' | tr A-Z_ a-z-
}

MAN=$BUILD/docs/man

@test "mandoc finds no fault, and every path is filled in" {
	needs mandoc
	mandoc -Tlint "$MAN"/*.[158]
	run grep '@[A-Za-z]*@' "$MAN"/*.[158]
	exits 1
}

@test "ib.conf(5) and the sample name every key" {
	matches '\tROW\(\K\w+' lib/model/key_table.h >keys
	names 27 "$MAN/ib.conf.5" <keys
	names 27 "$TOP/conf/ib.conf" <keys
}

@test "spank_ib(8) names every option, variable and finding of the plugin" {
	matches '"\Kib-[a-z]+(?=")' lib/model/options.c | sed 's/^/--/' | names 7 "$MAN/spank_ib.8"
	matches '\b[VX]\(\K\w+' lib/model/stack_table.h lib/plan/variables.h | names 16 "$MAN/spank_ib.8"
	finding_ids spank lib/plan lib/model/pool.c | names 17 "$MAN/spank_ib.8"
}

@test "slurm-ib-prolog(8) names every option, finding and metric of the prolog" {
	long_options prolog | names 6 "$MAN/slurm-ib-prolog.8"
	finding_ids prolog lib/health lib/gate lib/model/config.c | names 20 "$MAN/slurm-ib-prolog.8"
	matches '"\Kslurm_ib_\w+' lib/health | names 6 "$MAN/slurm-ib-prolog.8"
}

@test "slurm-ib(1) names every command, option, finding and JSON field" {
	matches '\{ "\K\w+(?=", command_)' cli | names 8 "$MAN/slurm-ib.1"
	long_options cli | names 14 "$MAN/slurm-ib.1"
	finding_ids cli | names 40 "$MAN/slurm-ib.1"
	matches 'json_add_?\w*\(\w+, "\K\w+' cli | names 25 "$MAN/slurm-ib.1"
}

@test "findings.md gives the cause and remedy of every finding" {
	grep '^| `' "$TOP/docs/findings.md" | cut -d'|' -f2 >rows
	matches '\tROW\(\w+, "\K[a-z-]+' lib/model/finding_table.h >table
	names 65 rows <table
	finding_ids lib spank prolog cli | sort | diff table -
}

@test "slurm-ib-prolog(8) explains draining on one screen" {
	mandoc -T ascii -O width=100 "$MAN/slurm-ib-prolog.8" | sed 's/.\x08//g' | sed -n '/^DRAINING/,/^[A-Z]/p' >section
	(($(wc -l <section) > 20 && $(wc -l <section) <= 50))
}

@test "every link between the pages leads to a file, and to a heading in it" {
	local page link file
	for page in "$TOP"/{README,NEWS}.md "$TOP"/docs/*.md; do
		while read -r link; do
			echo "$page: $link"
			file=$(dirname "$page")/${link%#*}
			[[ $link != '#'* ]] || file=$page
			[[ -e $file ]]
			[[ $link != *'#'* ]] ||
				sed -n 's/^#\+ //p' "$file" | tr 'A-Z ' a-z- | tr -d ",.?\`'" | grep -qxF "${link#*#}"
		done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
	done
}
