#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The structure of the source: what each part may include, call and change.
# shellcheck disable=SC2016
load common

declare -gA BELOW=([base]='' [model]=base [plan]='base model' [health]='base model'
	[state]='base model health' [slurm]='base model health' [read]='base model plan state'
	[gate]='base model health state slurm read')

# symbols OPTION FILE...: a build for coverage has its own name for fork.
symbols() {
	nm "$1" --extern-only "${@:2}" |
		awk 'NF > 1 { sub(/@.*/, "", $NF); sub(/^__gcov_fork$/, "fork", $NF); print $NF }' | sort -u
}

# objects_of DIRECTORY...: each source file there, and its object.
objects_of() {
	local source object
	while read -r source; do
		object=$BUILD/${source%.c}.o
		[[ $source != spank/* ]] || object=$BUILD/spank/spank_ib_so-$(basename "$source" .c).o
		echo "$source $object"
	done < <(cd "$TOP" && find "$@" -name '*.c' | sort)
}

@test "a layer includes only its own headers and those of the layers below it" {
	local layer used
	[[ $(ls "$TOP/lib" -I '*.mk' -I '*.a') == "$(printf '%s\n' "${!BELOW[@]}" | sort)" ]]
	for layer in "${!BELOW[@]}"; do
		while read -r used; do
			echo "$layer includes $used"
			[[ " $layer ${BELOW[$layer]} " == *" ${used#lib/} "* ]]
		done < <(grep -rhoP '#include "\K(lib/)?\w+' "$TOP/lib/$layer" | sort -u)
	done
	run grep -rl --include='*.[ch]' '#include "probe/' "$TOP"/{spank,prolog,cli}
	prints ''
}

@test "no files call each other in a circle" {
	local source object
	while read -r source object; do
		nm --extern-only "$object" | awk -v file="$source" '{ print ($1 == "U" ? "uses" : "has"), $NF, file }'
	done < <(objects_of lib probe spank prolog cli/doctor) >names
	awk '$1 == "has" { home[$2] = $3 } $1 == "uses" { name[NR] = $2; user[NR] = $3 }
		END { for (i in name) if (name[i] in home && name[i] !~ /^__/) print user[i], home[name[i]] }' names >calls
	grep -qx 'lib/health/judge.c lib/health/judge_link.c' calls
	tsort calls >/dev/null
}

@test "model, plan and health open, lock, fork and time nothing" {
	local layer
	symbols --defined-only "$BUILD/lib/libbase.a" | grep -E '^(child|file|sysroot)_' >impure
	printf '%s\n' {,f}open{,64} openat{,64} opendir stat access flock fcntl fork time clock_gettime \
		nanosleep getenv gethostname socket syslog >>impure
	symbols --undefined-only "$BUILD/lib/libread.a" | grep -qxFf impure
	for layer in model plan health; do
		run grep -xFf impure <(symbols --undefined-only "$BUILD/lib/lib$layer.a")
		prints ''
	done
}

@test "the prolog links no planning, and the plugin no judging" {
	run nm "$BUILD/prolog/slurm-ib-prolog"
	says drain_decide
	never_says plan_task
	run nm "$BUILD/spank/spank_ib.so"
	says plan_task
	never_says judge_find
}

@test "the plugin neither forks nor loads a library, starts a thread or asks for a name" {
	printf '%s\n' fork dlopen pthread_create getnameinfo >heavy
	[[ $(symbols --undefined-only "$BUILD"/probe/{main.o,libprobe.a} | grep -cxFf heavy) == 4 ]]
	symbols --undefined-only --dynamic "$BUILD/spank/spank_ib.so" >imports
	grep -qx posix_spawn imports
	run grep -xFf heavy imports
	prints ''
}

@test "how-it-works.md lists exactly the files of root's programs that can change anything" {
	local source object
	# The C library's ways to change a file or a process, and our own wrappers of them.
	printf '%s\n' 'f?chmod(at)?' 'mkdir(at)?' 'rename(at2?)?' 'unlink(at)?' 'symlink(at)?' 'f?truncate(64)?' \
		kill fork 'posix_spawnp?' 'exec[lv]p?e?' system popen 'setrlimit(64)?' 'set(res|re|e)?[ug]id' \
		'file_(replace_at|replace_durably_at|make_directories)' cgroup_leave_job \
		'store_(write|remove|lock|open_lock)' 'child_(start_helper|run|run_by_line|call|detach|kill)' 'probe_(start|run)' \
		watcher_start 'slurm_(run|run_by_line|drain|undrain|set_.*|notify|cancel_step)' state_save \
		baseline_dir_write vpd_file_add step_note_write config_copy_save stuck_forget >changes
	{
		while read -r source object; do
			! symbols --undefined-only "$object" | grep -qxEf changes || echo "$source"
		done < <(objects_of lib probe spank prolog)
		# These write to a cgroup, and call the others. The drain rules decide what is changed.
		printf '%s\n' lib/base/cgroup.c spank/hooks.c prolog/main.c
		(cd "$TOP" && ls lib/health/drain*.c)
	} | sort -u >expected
	sed -n '/^### What can change/,/^##/p' "$TOP/docs/how-it-works.md" | grep '^|' |
		grep -oE '`[a-z_/]+\.c`' | tr -d '`' | sort >listed
	diff expected listed
}
