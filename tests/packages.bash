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
