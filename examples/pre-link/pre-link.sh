#!/bin/sh
# Nothing of the transaction is linked yet, so cudacfg has to be on PATH already.
command -v cudacfg >/dev/null || exit 0
# conda shows what a script prints only if the script fails.
exec cudacfg check --cuda '>=12' --cudnn '>=9.1'
