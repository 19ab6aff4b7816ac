#!/usr/bin/env bats
# The shape of the source. The table in docs/architecture.md gives the order of the folders.
load helpers

@test "each folder includes only those above it in the architecture page" {
	# shellcheck disable=SC2016
	mapfile -t folders < <(sed -n 's/^| `\([a-z]*\)\/` |.*/\1/p' "$SOURCE/docs/architecture.md")
	equal "$(printf '%s\n' "${folders[@]}" | sort)" "$(ls "$SOURCE/src")"
	allowed=../../templates
	for folder in "${folders[@]}"; do
		allowed+="|$folder"
		equal "$(grep -r '^#include "' "$SOURCE/src/$folder" | grep -vE "#include \"($allowed)/")" ""
	done
}

@test "outside cli/, no two modules share a name, and each source has its own header or is a part" {
	mapfile -t sources < <(find "$SOURCE/src" -name '*.[ch]' ! -path '*/cli/*')
	((${#sources[@]} > 100))
	equal "$(printf '%s\n' "${sources[@]%.?}" | sort -u | sed 's|.*/||' | sort | uniq -d)" ""
	for module in "${sources[@]%.?}"; do
		[[ -e $module.h || -e ${module%_*}.h ]] || fail "$module.c belongs to no module"
	done
}

@test "only its own folder and the command line name Theano" {
	equal "$(grep -rliE 'theano|aesara' "$SOURCE/src" --exclude-dir=theano --exclude-dir=cli)" ""
}
