# The script of the same name in ../deactivate.d undoes this one.

if [ -z "${_CUDACFG_ACTIVE-}" ]; then
	export _CUDACFG_ACTIVE=1
{{#variables}}
	[ -z "${{{name}}+set}" ] || export _CUDACFG_OLD_{{name}}="${{name}}"
	export {{name}}={{value|list}}
{{/variables}}
{{#defaults}}
	[ -n "${{{name}}-}" ] || export {{name}}={{value|list}} CUDACFG_GUESSED_{{name}}={{value|list}} _CUDACFG_SET_{{name}}=1
{{/defaults}}
{{#flag_variables}}
	export {{name}}={{value}}"${{{name}}:+ ${{name}}}"
{{/flag_variables}}
{{#search_paths}}
	export {{name}}={{value}}"${{{name}}:+:${{name}}}"
{{/search_paths}}
fi
