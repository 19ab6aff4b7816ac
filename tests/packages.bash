# For tests that build cudacfg's packages and use them outside the checkout.
# shellcheck shell=bash disable=SC2034

BUILT=$BATS_FILE_TMPDIR/build

# snapshot DIR: a repository with the working tree's files, committed or not.
snapshot() {
	slow
	need git autoreconf make
	git -C "$SOURCE" rev-parse 2>/dev/null || skip "needs a git checkout"
	mkdir "$1"
	git -C "$SOURCE" ls-files -z --cached --others --exclude-standard |
		tar -C "$SOURCE" --null --ignore-failed-read -cT - | tar -xC "$1"
	git -C "$1" init -q
	git -C "$1" add -A
	git -C "$1" -c user.name=test -c user.email=test@localhost commit -qm snapshot
}

# make_packages TARGET...: in $BUILT, which the tests of one file share.
make_packages() {
	slow
	need curl "$INSTALLS/uv"
	PATH=$ORIGINAL_PATH need micromamba
	if [[ ! -e $BUILT ]]; then
		snapshot "$BATS_FILE_TMPDIR/source"
		mkdir "$BUILT"
		(cd "$BUILT" && autoreconf -i ../source && ../source/configure -q --enable-werror)
	fi
	PATH=$ORIGINAL_PATH MAMBA_ROOT_PREFIX=$INSTALLS/more/.mamba HOME=$BUILT expect 0 make -s -j2 -C "$BUILT" "$@"
	release=$(cudacfg --version)
	release=${release#cudacfg }
	[[ " $* " != *" wheel "* ]] || download_uv
}

# Puts uv's wheel beside cudacfg's, which requires it, so that the tests can install without an index.
download_uv() {
	local wheel arch
	wheel=$(echo "$BUILT"/cudacfg-*.whl)
	arch=$(basename "${wheel##*manylinux_2_17_}" .whl)
	HOME=$ORIGINAL_HOME expect 0 "$INSTALLS/uv/bin/pip" download --quiet --no-cache-dir --only-binary :all: \
		--platform "manylinux2014_$arch" --dest "$BUILT" "$wheel"
}

# under_old_glibc ARCH COMMAND...: in a root with nothing but the real glibc 2.17, $TMP and the installs.
under_old_glibc() {
	local sysroot=$BUILT/packages/$1/tools/$1-conda-linux-gnu/sysroot
	need bwrap
	bwrap --ro-bind "$sysroot/lib64" /lib64 --symlink lib64 /lib --proc /proc --dev /dev \
		--ro-bind "$INSTALLS" "$INSTALLS" --bind "$TMP" "$TMP" "${@:2}"
}

does_the_main_job() {
	install_real "$CU129"
	expect 0 "$1" detect
	expect 0 "$1" write ~/.theanorc pc/cudnn-env.pc
	eval "cc $SOURCE/examples/conv.c $(PKG_CONFIG_PATH=pc pkg-config --cflags --libs cudnn-env)"
	expect 0 ./a.out
	cudnn_mapped_from "$CU129"
	expect 77 "$1" verify
}

has_companions() {
	local file
	for file in aclocal/cudacfg.m4 man/man1/cudacfg.1 man/man5/cudacfg.conf.5 zsh/site-functions/_cudacfg \
		bash-completion/completions/cudacfg.bash fish/vendor_completions.d/cudacfg.fish \
		doc/cudacfg/{README.md,CHANGELOG.md}; do
		[[ -s $1/$file ]] || fail "not installed: $file"
	done
	has_manual "$1"
}

# has_manual SHARE: every page is there, and none has a dead link.
has_manual() {
	local file
	equal "$(ls "$1/doc/cudacfg/docs")" "$(ls "$SOURCE/docs")"
	while read -r file; do
		[[ -s $1/doc/cudacfg/docs/$file ]] || fail "the installed manual links to $file"
	done < <(grep -ohP '\]\(\K(?!https?:)[^)#]+' "$1"/doc/cudacfg/docs/*.md | sort -u)
}

# links_work PREFIX: the wheel installed there has no relative link, and has each page that it names.
links_work() {
	local metadata page pages
	metadata=$(echo "$1"/lib/python3*/site-packages/cudacfg-*.dist-info/METADATA)
	equal "$(grep -P '(\]\(|^\[[^]]+\]: +|(href|src)=")(?!https?://)' "$metadata")" ""
	mapfile -t pages < <(grep -o 'share/doc/cudacfg/[^`]*' "$metadata")
	((${#pages[@]})) || fail "the description names no page"
	for page in "${pages[@]}"; do
		[[ -e $1/$page ]] || fail "not installed: $page"
	done
}

has_licences() {
	local file
	for file in LICENSE LGPL-2.1 LGPL-3 GPL-3 GCC-exception-3.1 \
		{elfutils,inih,isa-l,jansson,libarchive,libconfig,libzstd,nettle,pcre2,tomlplusplus,yaml,zlib}.copyright; do
		[[ -s $1/$file ]] || fail "no licence: $file"
	done
}
