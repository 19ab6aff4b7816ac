# Completion for cudacfg. Commands, options and ids come from the program, so they cannot go stale.
# shellcheck shell=bash

_cudacfg() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words=
	local program=${COMP_WORDS[0]}

	if [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	case $previous in
	--format) words=$("$program" write --help | sed -n 's/^    \([a-z]\)/\1/p') ;;
	--id) words="all $("$program" explain --id all | sed -n 's/^## //p')" ;;
	--require) words='gpu nvcc headers' ;;
	--theano) words='0.8 0.9 1.0 pymc aesara' ;;
	*)
		if ((COMP_CWORD == 1)); then
			words="--help --version $("$program" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
		elif [[ $current == -* ]]; then
			words=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
		elif [[ ${COMP_WORDS[1]} == advise && ! $previous =~ ^(-r|--(list|python|target|config))$ ]]; then
			words=$("$program" advise --help | sed -n 's/^    \([a-z]\)/\1/p')
		fi
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _cudacfg cudacfg
