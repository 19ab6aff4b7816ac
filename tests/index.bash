# For tests of projects: the real uv, and an index on this machine that stands in for PyPI.
# Its frameworks are empty wheels, since cudacfg judges a release in its table without its files.
# shellcheck shell=bash disable=SC2034

WWW=$BATS_TEST_TMPDIR/www

# wheel INDEX NAME VERSION [ITEM...]; see support/index.py.
wheel() {
	python3 "$SOURCE/tests/support/index.py" wheel "$WWW/$1" "${@:2}"
}

# source_only INDEX NAME VERSION [REQUIREMENT...]: its build would create $TMP/ran.
source_only() {
	python3 "$SOURCE/tests/support/index.py" source "$WWW/$1" "$2" "$3" "$TMP/ran" "${@:4}"
}

# kernels INDEX NAME VERSION PARTS [ITEM...]: a wheel with that GPU code.
kernels() {
	with_code "$TMP/_C.so" "$4"
	wheel "$1" "$2" "$3" "${2//-/_}/_C.so=$TMP/_C.so" "${@:5}"
}

# conda_package NAME VERSION BUILD DEPENDS [PARTS]: in the channel $TMP/channel.
conda_package() {
	local dir=$TMP/package/$1-$3
	put "$dir/info/files" ${5:+lib/libcode.so}
	[[ -z ${5-} ]] || with_code "$dir/lib/libcode.so" "$5"
	put "$dir/bin/.$1-post-link.sh" "touch $TMP/ran"
	conda_pack "${@:1:4}"
}

# The same for the files that are in $TMP/package/NAME-BUILD.
conda_pack() {
	local dir=$TMP/package/$1-$3 file=$1-$2-$3.tar.bz2
	jq -n "{name: \"$1\", version: \"$2\", build: \"$3\", build_number: 0, depends: [$4], subdir: \"noarch\"}" >"$dir/info/index.json"
	mkdir -p "$TMP/channel/noarch"
	(cd "$dir" && tar -cjf "$TMP/channel/noarch/$file" -- *)
	jq "{\"$file\": (. + {md5: \"$(md5sum <"$TMP/channel/noarch/$file" | cut -c-32)\"})}" "$dir/info/index.json" >>"$TMP/records"
	jq -s '{packages: add}' "$TMP/records" >"$TMP/channel/noarch/repodata.json"
}

with_micromamba() {
	ln -s "$(PATH=$ORIGINAL_PATH command -v micromamba)" "$TMP/bin" || missing micromamba
}

with_uv() {
	need python3 "$INSTALLS/uv"
	ln -sf "$INSTALLS/uv/bin/uv" "$TMP/bin"
}

# Serves $WWW at $URL. pip's and uv's own settings name $URL/simple, which has two PyTorches.
serve() {
	with_uv
	wheel simple torch 2.4.1
	wheel simple torch 2.16.0
	python3 "$SOURCE/tests/support/index.py" serve "$WWW" 3>&- >/dev/null 2>&1 &
	SERVER=$!
	until [[ -s $WWW/port ]]; do sleep 0.05; done
	URL=http://127.0.0.1:$(<"$WWW/port")
	put "$HOME/.config/pip/pip.conf" '[global]' "index-url = $URL/simple"
	put "$HOME/.config/uv/uv.toml" '[[index]]' "url = \"$URL/simple\"" 'default = true'
}

teardown() {
	[[ -z ${SERVER-} ]] || kill "$SERVER"
	[[ -z ${VARIANT-} ]] || rm -rf "$VARIANT"
}

# judged STATUS [OPTION...]: the project in the working folder, for an A100 with driver 535.
judged() {
	expect "$1" cudacfg check . --json --gpu A100 --driver 535 "${@:2}"
}

# takes VERSION: of PyTorch.
takes() {
	json '.consumers[] | select(.name == "PyTorch").version' "$1"
}

# project LINE...: a pyproject.toml whose [project] table goes on with those lines.
project() {
	put ./pyproject.toml '[project]' 'name = "mine"' 'version = "1"' 'requires-python = ">=3.9"' "$@"
}
