# Undoes the script of the same name in ../activate.d.

# Sets _cudacfg_list to the list $2 without its first $1. Conda edits PATH
# too, so putting an old value back would undo its work.
_cudacfg_remove() {
	_cudacfg_list=:$2:
	case $_cudacfg_list in
	*:"$1":*) _cudacfg_list=${_cudacfg_list%%:"$1":*}:${_cudacfg_list#*:"$1":} ;;
	esac
	_cudacfg_list=${_cudacfg_list#:}
	_cudacfg_list=${_cudacfg_list%:}
}

if [ -n "${_CUDACFG_ACTIVE-}" ]; then
{{#variables}}
	unset {{name}}
	[ -z "${_CUDACFG_OLD_{{name}}+set}" ] || export {{name}}="$_CUDACFG_OLD_{{name}}"
	unset _CUDACFG_OLD_{{name}}
{{/variables}}
{{#defaults}}
	[ -z "${_CUDACFG_SET_{{name}}-}" ] || unset {{name}} CUDACFG_GUESSED_{{name}} _CUDACFG_SET_{{name}}
{{/defaults}}
{{#flag_variables}}
	case ${{{name}}-} in
	{{value}}) unset {{name}} ;;
	*{{value}}*)
		_cudacfg_list=${{{name}}#*{{value}}}
		{{name}}=${{{name}}%%{{value}}*}${_cudacfg_list# }
		;;
	esac
{{/flag_variables}}
{{#search_paths}}
	_cudacfg_remove {{value}} "${{{name}}-}"
	if [ -n "$_cudacfg_list" ]; then export {{name}}="$_cudacfg_list"; else unset {{name}}; fi
{{/search_paths}}
fi

unset -f _cudacfg_remove
unset _cudacfg_list _CUDACFG_ACTIVE
