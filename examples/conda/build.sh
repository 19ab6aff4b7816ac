#!/bin/sh
set -eu

# In a conda build this judges PREFIX and BUILD_PREFIX, not the machine's own toolkit.
cudacfg check --cuda '>=12,<13' --cudnn '>=9.1' --arch sm_80 --require headers

cudacfg write --arch sm_80 pc/cudnn-env.pc
mkdir -p "$PREFIX/bin"
# shellcheck disable=SC2046
"$CC" conv.c -o "$PREFIX/bin/conv" $(PKG_CONFIG_PATH=pc pkg-config --cflags --libs cudnn-env)
