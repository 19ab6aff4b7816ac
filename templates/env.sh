# Source this file; a second time changes nothing.

# Sets _cudacfg_list to the list $2 with the folder $1 first, and nowhere else.
_cudacfg_prepend() {
	_cudacfg_list=$1
	_cudacfg_rest=${2:+$2:}
	while [ -n "$_cudacfg_rest" ]; do
		[ "${_cudacfg_rest%%:*}" = "$1" ] || _cudacfg_list=$_cudacfg_list:${_cudacfg_rest%%:*}
		_cudacfg_rest=${_cudacfg_rest#*:}
	done
}

{{#flag_variables}}
_cudacfg_rest=${{{name}}-}
_cudacfg_rest=${_cudacfg_rest#"${CUDACFG_{{name}}-}"}
export {{name}}={{value}}"${_cudacfg_rest:+ ${_cudacfg_rest# }}"
{{/flag_variables}}
{{#variables}}
export {{name}}={{value|list}}
{{/variables}}
{{#defaults}}
case ${{{name}}-} in
'' | "${CUDACFG_GUESSED_{{name}}-}") export {{name}}={{value|list}} CUDACFG_GUESSED_{{name}}={{value|list}} ;;
esac
{{/defaults}}
{{#search_paths}}
_cudacfg_prepend {{value}} "${{{name}}-}"
export {{name}}="$_cudacfg_list"
{{/search_paths}}

unset -f _cudacfg_prepend
unset _cudacfg_list _cudacfg_rest
