#!/usr/bin/env bats
# pip and uv compile cudacfg from a checkout, a git URL or an sdist.
load helpers
load packages

UV=$INSTALLS/uv/bin/uv

# An empty environment in ./env, and the settings for a quick build.
prepare() {
	need "$INSTALLS/uv" autoreconf
	python3 -m venv --without-pip env
	rm "$TMP/bin/cudacfg"
	export CFLAGS=-O0 CXXFLAGS=-O0 PYTHONDONTWRITEBYTECODE=1 UV_PYTHON=/usr/bin/python3 UV_NO_PROGRESS=1
}

pip_in_env() {
	"$INSTALLS/uv/bin/pip" --python env/bin/python --disable-pip-version-check "$@"
}

# A repository in $TMP/repository, whose git URL is $URL. uv's own wheel is the only download.
prepare_repository() {
	snapshot "$TMP/repository"
	prepare
	URL=git+file://$TMP/repository
}

# works PREFIX: the program there is this release, does the main job, and has its manual.
works() {
	same "$("$1/bin/cudacfg" --version)" "$("$CUDACFG" --version)"
	does_the_main_job "$1/bin/cudacfg"
	expect 0 "$1/bin/cudacfg" check --cuda "$CU129" --cudnn "$CU129" --gpu A100 --driver 580
	expect 1 "$1/bin/cudacfg" check --cuda '>=13' --gpu A100 --driver 580
	has_companions "$1/share"
	links_work "$1"
}

# without PROGRAM...: takes them off PATH.
without() {
	mkdir programs
	cp -s /usr/bin/* programs 2>/dev/null || true
	(cd programs && rm -f "$@")
	PATH=$PWD/programs:$BATS_LIBEXEC
}

# asks_for PACKAGE...: pip and uv both show one message, which names exactly those packages.
asks_for() {
	local installer
	for installer in pip uv; do
		if [[ $installer == pip ]]; then
			expect 1 pip_in_env install --no-deps "$SOURCE"
		else
			expect 1 "$UV" pip install --offline --no-deps --python env "$SOURCE"
		fi
		says "error: cannot compile cudacfg; not found:"
		never_says Traceback
		# uv wraps long lines.
		equal "$(tr -s ' \n' ' ' <<<"$output$stderr" | grep -oP 'apt-get install \K.*?(?= help:)')" "$*"
	done
}

@test "pip installs from an sdist that uv built, and removes all of it again" {
	need "$CU129"
	prepare
	expect 0 "$UV" build --offline --sdist --out-dir dist "$SOURCE"
	expect 0 pip_in_env install --no-index --no-deps dist/cudacfg-*.tar.gz
	works "$PWD/env"
	expect 0 pip_in_env uninstall --yes cudacfg
	equal "$(find env -type f -path '*cudacfg*')" ""
}

@test "one message names every missing library" {
	prepare
	mkdir modules
	cp -s /usr/lib/*/pkgconfig/*.pc /usr/share/pkgconfig/*.pc modules
	rm modules/{libisal,jansson}.pc
	PKG_CONFIG_LIBDIR=$PWD/modules asks_for libisal-dev libjansson-dev
}

@test "one message names the missing compilers and tools, and the libraries that they would have found" {
	prepare
	without automake cc gcc clang c++ g++ clang++
	asks_for automake g++ gcc libc6-dev libtomlplusplus-dev
	rm programs/{autoreconf,make,pkg-config}
	# shellcheck disable=SC2046
	asks_for $(sed '/^#/d; s/ .*//' "$SOURCE/packaging/build-packages.txt")
}

@test "the description says where each page is, and keeps code and full URLs" {
	mkdir recipe
	cp -R "$SOURCE/packaging" .
	cp "$SOURCE/recipe/recipe.yaml" recipe
	cat >README.md <<-'END'
		[A `long`
		name](./docs/a.md#part), [below](#limits), [MIT](LICENSE), [uv](https://example.org/uv), `f[0](x)`
		```
		g[1](y)
		```
	END
	PYTHONPATH=packaging expect 0 python3 -c 'import cudacfg_wheel; print(cudacfg_wheel.description())'
	# shellcheck disable=SC2016
	says 'A `long`'$'\n''name (`share/doc/cudacfg/docs/a.md`), below, MIT (`LICENSE` in the source)' \
		'[uv](https://example.org/uv), `f[0](x)`' 'g[1](y)'
}

@test "pip install . ignores the checkout's own builds, and changes nothing there" {
	prepare_repository
	(cd "$TMP/repository" && autoreconf -i && mkdir build && cd build && ../configure -q && cd .. && ./configure -q)
	put "$TMP/repository/src/cli/main.o" "not an object file"
	files_of "$TMP/repository" >before
	expect 0 env -C "$TMP/repository" "$INSTALLS/uv/bin/pip" --python "$PWD/env/bin/python" install .
	files_of "$TMP/repository" | diff before -
	rm -rf "$TMP/repository"
	expect 0 env/bin/uv --version
	works "$PWD/env"
}

@test "pip wheel and pip install take a git URL" {
	prepare_repository
	expect 0 pip_in_env wheel --no-deps --wheel-dir wheels "$URL"
	expect 0 pip_in_env install --no-deps --target target wheels/cudacfg-*-py3-none-linux_"$(uname -m)".whl
	expect 0 target/bin/cudacfg --version
	expect 0 pip_in_env install "$URL"
	works "$PWD/env"
}

@test "uvx and uv tool install take a git URL, and check the user's Python" {
	need "$TORCH241"
	prepare_repository
	PATH=$TORCH241/bin:$PATH expect 1 "${UV}x" --from "$URL" cudacfg check --gpu 'RTX 5090' --driver 580 --json --offline
	json '.python.prefix, .consumers[0].name' "$TORCH241 PyTorch"
	expect 0 "$UV" tool install "$URL"
	expect 0 ~/.local/bin/cudacfg --version
	works "$("$UV" tool dir)/cudacfg"
}

@test "python -m build makes an sdist and its wheel under Python 3.8, and twine accepts both" {
	need "$THEANO105"
	prepare_repository
	expect 0 "${UV}x" --python "$THEANO105/bin/python" --from build pyproject-build --outdir dist "$TMP/repository"
	expect 0 "${UV}x" twine check --strict dist/*
	expect 0 pip_in_env install --no-deps dist/*.whl
	works "$PWD/env"
}

@test "uv compiles a checkout again after its source has changed, and shows the compiler's error" {
	prepare_repository
	expect 0 "$UV" pip install --no-deps --python env "$TMP/repository"
	echo '#error a changed source' >>"$TMP/repository/src/cli/advise.c"
	expect 1 "$UV" pip install --no-deps --python env "$TMP/repository"
	says "a changed source" "error: cannot compile cudacfg"
}
