#!/bin/sh
set -eu

# The libraries are linked in, so that the program needs nothing but glibc.
packaging/libraries "${HOST%%-*}" libraries
autoreconf --install --force
mkdir conda-build
cd conda-build
CONFIG_SITE=$SRC_DIR/libraries/config.site ../configure --prefix="$PREFIX" --host="$HOST"
make -j"$CPU_COUNT" install-strip
