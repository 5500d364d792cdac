# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Bash completion for slurm-ib(1).

_slurm_ib_words() {
	case $1 in
	'') echo status job history ports plan check config ipoib doctor selftest ping sweep snapshot ;;
	status) echo --long --healed --topology ;;
	job) echo --bad-nodes --since= ;;
	history) echo --since= ;;
	ports) echo --tree ;;
	plan) echo --task= --batch --ib-devices= --ib-rails= --ib-tls= --ib-stacks= --ib-require ;;
	check) echo --history --record --forget ;;
	ipoib) echo --subnet= --netplan --hosts= ;;
	ping) echo --all-pairs --each-port --serve --min-bandwidth= --timeout= --duration= --size= ;;
	sweep) echo --good --drain --min-bandwidth= --timeout= --duration= --size= ;;
	esac
}

# _slurm_ib_values OPTION WORD. Fails if the option takes no value.
_slurm_ib_values() {
	local devices
	case $1 in
	--sysroot) compgen -d -- "$2" ;;
	--config | --netplan) compgen -f -- "$2" ;;
	--node | --hosts) compgen -A hostname -- "$2" ;;
	--since) compgen -W 'today yesterday 7days 30days' -- "$2" ;;
	--ib-stacks) compgen -W 'ucx openmpi nccl libfabric nvshmem ipoib' -- "$2" ;;
	--ib-devices)
		# Not through -W, which would expand a device's name.
		compgen -W 'auto cpu all none map_hca:' -- "$2"
		devices=/sys/class/infiniband
		compgen -d -- "$devices/$2" | sed "s|^$devices/||"
		;;
	--task | --ib-rails | --ib-tls | --subnet | --min-bandwidth | --timeout | --duration | --size) ;;
	*) return 1 ;;
	esac
	return 0
}

_slurm_ib_command() {
	local i
	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i - 1]} in --sysroot | --config | --node | =) continue ;; esac
		if [[ " $(_slurm_ib_words '') " == *" ${COMP_WORDS[i]} "* ]]; then
			echo "${COMP_WORDS[i]}"
			return
		fi
	done
}

_slurm_ib() {
	local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} command found
	local common='--sysroot= --config= --node= --json --help --version'

	# Bash makes three words of --name=VALUE.
	[[ $word != = ]] || word=
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}
	command=$(_slurm_ib_command)

	if [[ $word != -* ]] && found=$(_slurm_ib_values "$option" "$word"); then
		[[ $option != --@(sysroot|config|netplan) ]] || compopt -o filenames 2>/dev/null
	elif [[ $command == snapshot && $word != -* ]]; then
		found=$(compgen -d -- "$word")
		compopt -o filenames 2>/dev/null
	else
		[[ $command || $word == -* ]] || common=
		found=$(compgen -W "$(_slurm_ib_words "$command") $common" -- "$word")
	fi
	COMPREPLY=()
	[[ ! $found ]] || mapfile -t COMPREPLY <<<"$found"
	[[ ${COMPREPLY[0]-} != *[=:] || ${#COMPREPLY[@]} != 1 ]] || compopt -o nospace 2>/dev/null
	return 0
}

complete -F _slurm_ib slurm-ib
