#!/usr/bin/env bats
# cudacfg as it is shipped: built from source, and in each package.
load helpers
load packages

needs_only_glibc() {
	equal "$(readelf -d "$1" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -vE '^(lib(dl|m|pthread)\.|ld-linux)')" libc.so.6
}

# judges_and_writes COMMAND...: the main job where there is no compiler. The flags are tried outside.
judges_and_writes() {
	need "$TORCH241" "$CU102" "$CU129" pkg-config
	expect 0 "$@" check --cuda "$CU102" --cudnn "$CU102" --gpu T4 --driver 580
	expect 1 "$@" check --python "$TORCH241" --gpu 'RTX 5090' --driver 580
	says "is built for sm_50 to sm_90"
	expect 0 "$@" write --cuda "$CU129" --cudnn "$CU129" "$PWD/pc/cudnn-env.pc"
	eval "cc $CONV $(PKG_CONFIG_PATH=pc pkg-config --cflags --libs cudnn-env)"
	expect 0 ./a.out
	cudnn_mapped_from "$CU129"
}

# watches COMPILER COMMAND...: the tracer inside the program sees a real compiler take another stack's header.
watches() {
	need "$CU102" "$CU129"
	local run=("${@:2}" run --strict --cuda "$CU102" --cudnn "$CU102" --arch sm_70 -- "$1" -c dnn.c)
	put ./dnn.c '#include <cudnn_version.h>' 'int version = CUDNN_VERSION;'
	expect 1 "${run[@]}" -I"$CU129/include"
	says "the build took files from outside the stack" "cudnn_version.h in $CU129/include"
	put ./dnn.c 'int version;'
	expect 0 "${run[@]}" -I"$CU129/include"
	[[ $stderr != *"outside the stack"* ]] || fail "$stderr"
}

@test "from a git URL with clang, and from the tarball, with the source gone; the standalone build needs only glibc" {
	need clang
	# Debian has no archive of ISA-L, so the standalone build borrows the packages' one.
	make_packages portable
	mkdir isal
	cp "$BUILT/packages/x86_64/libraries/lib/libisal.a" isal
	put ./isal/libisal.pc 'Name: libisal' 'Description: ISA-L' 'Version: 2' "Libs: -L$PWD/isal -lisal" \
		"Cflags: -isystem $BUILT/packages/x86_64/libraries/include"
	snapshot "$TMP/repository"
	git clone -q "file://$TMP/repository" clone
	(cd clone && autoreconf -i && ./configure -q --prefix="$TMP/from-git" CC=clang CXX=clang++ CFLAGS=-O0 CXXFLAGS=-O0)
	expect 0 make -s -j2 -C clone install dist
	says "$TMP/from-git/bin/cudacfg write --pkg-config"
	tar -xf clone/cudacfg-*.tar.gz
	mkdir build
	(cd build && sh ../cudacfg-*/configure -q --prefix="$TMP/from-tarball" --enable-standalone CFLAGS=-O0 CXXFLAGS=-O0 \
		PKG_CONFIG_PATH="$OLDPWD/isal" && make -s -j2 install)
	rm -rf clone build cudacfg-* "$TMP/repository"

	does_the_main_job "$TMP/from-git/bin/cudacfg"
	watches cc "$TMP/from-git/bin/cudacfg"
	has_companions "$TMP/from-git/share"
	mv "$TMP/from-tarball/bin/cudacfg" ./alone
	rm -r "$TMP/from-tarball"
	needs_only_glibc alone
	does_the_main_job ./alone
}

@test "configure names the package that is missing, and takes the shared libraries where there are no archives" {
	snapshot "$TMP/repository"
	autoreconf -i "$TMP/repository"
	mkdir modules shared
	for module in libconfig inih libelf zlib jansson libarchive libzstd nettle libpcre2-8 yaml-0.1; do
		cp "$(pkg-config --path $module)" modules
	done
	PKG_CONFIG_LIBDIR=$PWD/modules expect 1 "$TMP/repository/configure" -q
	says "does not find libisal: install libisal-dev"

	# The linker finds these empty archives first.
	for library in config inih elf jansson archive isal zstd nettle; do
		printf '!<arch>\n' >"shared/lib$library.a"
		ln -s "$(cc -print-file-name="lib$library.so")" shared
	done
	expect 1 "$TMP/repository/configure" -q LDFLAGS="-L$PWD/shared" --enable-standalone
	says "needs the static archive of libconfig"
	expect 0 "$TMP/repository/configure" -q LDFLAGS="-L$PWD/shared"
	equal "$(sed -n 's/^\(DEPS\|IMAGE\)_LIBS =//p' Makefile | xargs)" "-lconfig -linih -lelf -ljansson -larchive -lisal -lzstd -lnettle"
}

@test "the wheel is small, has its licences, and installs with pip, which brings uv" {
	make_packages wheel
	wheel=$(echo "$BUILT/cudacfg-$release"-py3-none-manylinux2014_x86_64.*.whl)
	python3 -m venv env
	expect 0 env/bin/pip install --no-index --find-links "$BUILT" "$wheel"
	expect 0 env/bin/uv --version
	needs_only_glibc env/bin/cudacfg
	(($(stat -c %s "$wheel") < 3000000 && $(stat -c %s env/bin/cudacfg) < 4000000))
	has_companions env/share
	links_work env
	has_licences env/lib/python3*/site-packages/cudacfg-*.dist-info/licenses
	does_the_main_job env/bin/cudacfg
	watches cc env/bin/cudacfg
	judges_and_writes under_old_glibc x86_64 "$PWD/env/bin/cudacfg"
	expect 0 env/bin/pip uninstall --yes cudacfg
	equal "$(find env -type f -name '*cudacfg*')" ""
}

@test "from the wheel it checks the user's Python: under uvx, as uv's tool, and in an environment that is not active" {
	make_packages wheel
	wheel=$(echo "$BUILT"/cudacfg-*_x86_64.whl)
	variant "$TORCH241"
	rm "$TMP/bin/cudacfg"
	export UV_CACHE_DIR=$TMP/uv-cache UV_FIND_LINKS=$BUILT
	uvx=(uv tool run --python /usr/bin/python3 --from "$wheel" cudacfg)
	old_torch=(check --gpu 'RTX 5090' --driver 580 --json)

	for round in cached installed; do
		[[ $round == cached ]] || expect 0 uv tool install --python /usr/bin/python3 "$wheel"
		PATH=$ENV/bin:$PATH expect 1 "${uvx[@]}" "${old_torch[@]}"
		json '.python.prefix, .consumers[0].name' "$ENV PyTorch"
		PATH=$ENV/bin:$PATH expect 0 "${uvx[@]}" run --cuda "$ENV" --cudnn "$ENV" -- python -c 'import sys; print(sys.prefix)'
		equal "$output" "$ENV"
	done
	PATH=$ENV/bin:$PATH expect 1 ~/.local/bin/cudacfg "${old_torch[@]}"
	json .python.prefix "$ENV"
	expect 1 ~/.local/bin/cudacfg "${old_torch[@]}"
	json .python null
	[[ -x $(uv tool dir)/cudacfg/bin/uv ]]

	expect 0 uv pip install --python "$ENV" "$wheel"
	expect 1 "$ENV/bin/cudacfg" "${old_torch[@]}"
	json '.python.prefix, .consumers[0].name' "$ENV PyTorch"
}

@test "the tarball's one file works under glibc 2.17, which the usual build does not" {
	make_packages tarball
	mkdir ~/.local
	tar -xf "$BUILT/cudacfg-$release-linux-x86_64.tar.gz" -C ~/.local --strip-components=1
	has_companions ~/.local/share
	has_licences ~/.local/share/licenses/cudacfg
	mv ~/.local/bin/cudacfg alone
	rm -r ~/.local
	expect 0 readelf -d alone
	never_says PATH
	needs_only_glibc alone
	judges_and_writes under_old_glibc x86_64 ./alone
	tools=$BUILT/packages/x86_64/tools
	watches "$tools/bin/x86_64-conda-linux-gnu-gcc" under_old_glibc x86_64 --ro-bind "$tools" "$tools" --setenv TMPDIR "$TMP" ./alone
	# That stack itself is too new for this glibc, as its real loader confirms.
	expect 1 under_old_glibc x86_64 ./alone check --json --cuda "$CU129" --cudnn "$CU129"
	json .host.glibc 2.17
	faults error:host-runtime-too-old
	culprit=$(jq -r '.findings[0].evidence[0] | split(" ")[0]' <<<"$output")
	output=$(under_old_glibc x86_64 /lib64/ld-linux-x86-64.so.2 --library-path "$CU129/lib" --list "$culprit" 2>&1) || true
	says "version \`GLIBC_2.27' not found"
	cp "$CUDACFG" usual
	expect 127 under_old_glibc x86_64 ./usual --version
}

@test "a build of the packages tries a library's second URL, and refuses a library that has been changed" {
	need curl
	cp -R "$SOURCE/packaging" .
	put ./library.tar genuine
	echo "x86_64 $(sha256sum <library.tar | cut -c-64) file://$PWD/first/library.tar file://$PWD/second/renamed.tar" \
		>packaging/libraries.txt
	expect 1 packaging/libraries x86_64 libraries
	says "cannot download library.tar; put a copy in $PWD/libraries"
	put ./first/library.tar changed
	expect 1 packaging/libraries x86_64 libraries
	says "first/library.tar does not have the SHA-256" "cannot download"
	put ./second/renamed.tar genuine
	expect 1 packaging/libraries x86_64 libraries
	says "there is no rule for library.tar"
	cmp library.tar libraries/library.tar
	expect 1 "$SOURCE/packaging/portable" ppc64le portable
	says "not for ppc64le"
}

@test "the Debian package passes lintian, and works in a root with only what it depends on" {
	slow
	need dpkg-buildpackage dh lintian bwrap
	make_packages deb
	deb=$(echo "$BUILT/cudacfg_$release"_*.deb)
	expect 0 lintian --fail-on error,warning "$deb"
	dpkg -x "$deb" "$R"
	mapfile -t packages < <(dpkg-deb --field "$deb" Depends | tr , '\n' | awk '{ print $1 }')
	mapfile -t packages < <(apt-cache depends --recurse --important --installed "${packages[@]}" | grep '^lib\|^zlib')
	dpkg --listfiles "${packages[@]}" | grep '\.so' | tar -c --no-recursion -T - 2>/dev/null | tar -xC "$R"
	[[ -s $R/usr/share/zsh/vendor-completions/_cudacfg && -s $R/usr/share/man/man1/cudacfg.1.gz ]]
	has_manual "$R/usr/share"
	cmp "$SOURCE/CHANGELOG.md" "$R/usr/share/doc/cudacfg/CHANGELOG.md"
	judges_and_writes bwrap --bind "$R" / --proc /proc --dev /dev --ro-bind "$INSTALLS" "$INSTALLS" \
		--bind "$PWD" "$PWD" /usr/bin/cudacfg
	watches cc "$R/usr/bin/cudacfg"
	dpkg-deb --field "$deb" Suggests | grep -qw skopeo
}

@test "the kit for a GPU machine works where it is carried, with the stack that it holds" {
	need "$CU102"
	make_packages gpu-kit STACK="$CU102"
	mv "$BUILT/gpu-kit" carried
	expect 77 carried/cudacfg verify --verbose --cuda carried/stack
	cudnn_mapped_from "$PWD/carried/stack"
	expect 77 carried/check-gpu carried/cudacfg
	says "no GPU"
}

rattler_build() {
	RATTLER_CACHE_DIR=$INSTALLS/.rattler CONDA_OVERRIDE_CUDA=12.9 "$CONDA/bin/rattler-build" build --log-style plain \
		--output-dir "$TMP/channel" --channel conda-forge --recipe "$@"
}

conda_create() {
	CONDA_PKGS_DIRS=$TMP/packages "$CONDA/bin/conda" create --yes --quiet --override-channels \
		--channel "file://$TMP/channel" --prefix "$@"
}

micromamba_create() {
	PATH=$ORIGINAL_PATH CONDA_OVERRIDE_CUDA=12.9 micromamba create --quiet --yes --root-prefix "$INSTALLS/.mamba" \
		-c "file://$TMP/channel" -c conda-forge --prefix "$@"
}

@test "conda: cudacfg's package needs only uv, and the example stops on a stack that does not fit" {
	need "$CONDA"
	PATH=$ORIGINAL_PATH need micromamba
	snapshot "$TMP/repository"
	rm "$TMP/bin/cudacfg"
	expect 0 rattler_build "$TMP/repository/recipe"
	micromamba_create "$PWD/alone" cudacfg
	equal "$(jq -r '"\(.name) \(.version)"' alone/conda-meta/cudacfg-*.json)" "$("$CUDACFG" --version)"
	equal "$(jq -r '.depends[] | select(startswith("__glibc") | not)' alone/conda-meta/cudacfg-*.json)" uv
	expect 0 alone/bin/uv --version
	needs_only_glibc alone/bin/cudacfg
	has_companions alone/share
	judges_and_writes alone/bin/cudacfg
	watches cc alone/bin/cudacfg

	CUDNN_PIN=8.9 expect 1 rattler_build "$SOURCE/examples/conda"
	says "cudacfg: check failed" "cuDNN >=9.1 not found (found 8.9"
	never_says /usr/local/cuda
	expect 0 rattler_build "$SOURCE/examples/conda" --test skip --package-format conda:min
	micromamba_create "$PWD/env" cudnn-example
	expect 0 env/bin/conv
	cudnn_mapped_from "$PWD/env"
}

@test "conda: the pre-link check stops conda, with cudacfg's message, and does not stop micromamba" {
	need "$CONDA"
	PATH=$ORIGINAL_PATH need micromamba
	expect 0 rattler_build "$SOURCE/examples/pre-link"
	install_real "$CU120"
	expect 1 conda_create "$PWD/refused" needs-cudnn
	says "cudacfg: check failed" "cuDNN >=9.1 not found (found 8.9"
	ORIGINAL_PATH=$TMP/bin:$ORIGINAL_PATH expect 0 micromamba_create "$PWD/anyway" needs-cudnn
	says "cudacfg: check failed"
	[[ -e anyway/bin/.needs-cudnn-pre-link.sh ]]
	install_real "$CU129"
	expect 0 conda_create "$PWD/accepted" needs-cudnn
	[[ -e accepted/bin/.needs-cudnn-pre-link.sh && ! -e refused/bin/.needs-cudnn-pre-link.sh ]]
}

@test "bootstrap on a machine without CUDA ends with what to do next, and its test run with how to skip less" {
	snapshot "$TMP/repository"
	expect 0 "$TMP/repository/bootstrap" CFLAGS=-O0 CXXFLAGS=-O0
	says "this machine has no CUDA toolkit" "make -C build install"
	(cd "$TMP/repository" && eval "$(grep -m1 '^ *build/cudacfg advise' <<<"$output") --gpu A100 --driver 580") | grep -q 'install .*torch'

	# The suite in the suite must not see this one's variables and helpers.
	expect 0 env -i HOME="$HOME" PATH=/usr/bin:/bin:/usr/sbin:/sbin MAKEFLAGS=TESTS=tests/manual.bats \
		"$TMP/repository/bootstrap" check CFLAGS=-O0 CXXFLAGS=-O0
	says "tests were skipped because they need real CUDA installs" tests/make-installs
}
