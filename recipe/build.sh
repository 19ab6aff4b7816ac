#!/bin/sh
set -eu

# conda-forge has no inih, so the build machine's archive (Debian's libinih-dev) is linked in.
system_inih() {
	env -u PKG_CONFIG_PATH -u PKG_CONFIG_LIBDIR /usr/bin/pkg-config --variable="$1" inih
}
mkdir inih
cp "$(system_inih libdir)/libinih.a" "$(system_inih includedir)/ini.h" inih
cp /usr/share/doc/libinih-dev/copyright inih/COPYRIGHT

autoreconf --install --force
mkdir conda-build
cd conda-build
../configure --prefix="$PREFIX" DEPS_CFLAGS="-I$SRC_DIR/inih" \
	DEPS_LIBS="-L$SRC_DIR/inih -linih -lconfig -lelf -ljansson"
make -j"$CPU_COUNT" install
