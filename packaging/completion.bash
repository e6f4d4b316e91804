# Completes paddock's commands and options, as its --help lists them. File names are the default.

_paddock() {
	local word=${COMP_WORDS[COMP_CWORD]} choices='' at

	for ((at = 2; at < COMP_CWORD; at++)); do
		if [[ ${COMP_WORDS[at]} == -- ]]; then
			((at + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
			return 0
		fi
	done
	if ((COMP_CWORD == 1)); then
		choices="$("$1" --help | awk '/^  [a-z]/ { print $1 }') --help --version"
	elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --mode ]]; then
		choices='enforce audit'
	elif [[ $word == -* ]]; then
		# Lower down, the text may mention the options of other programs.
		choices="$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
			grep -E '^(Usage:| +(--|paddock))' | grep -oE -- '--[a-z][a-z-]*' | sort -u) --help"
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _paddock paddock
