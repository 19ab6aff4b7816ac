# Source this file; a second time changes nothing.

function __cudacfg_prepend --argument-names name dir
    set --local rest
    for entry in (string split --no-empty : -- $$name)
        test "$entry" = "$dir"; or set --append rest $entry
    end
    set --global --export --path $name $dir $rest
end

{{#flag_variables}}
set --global --export {{name}} (string trim -- {{value}}' '(string replace -- "$CUDACFG_{{name}}" '' "${{name}}" | string trim))
{{/flag_variables}}
{{#variables}}
set --global --export {{name}} {{value|list}}
{{/variables}}
{{#defaults}}
if contains -- "${{name}}" '' "$CUDACFG_GUESSED_{{name}}"
    set --global --export {{name}} {{value|list}}
    set --global --export CUDACFG_GUESSED_{{name}} {{value|list}}
end
{{/defaults}}
{{#search_paths}}
__cudacfg_prepend {{name}} {{value}}
{{/search_paths}}

functions --erase __cudacfg_prepend
