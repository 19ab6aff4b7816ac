#!/bin/sh
# `cudacfg run --python` puts this first on PATH, so that pip acts on that Python.
#
# PIP_PYTHON would not do: pip before 22.3 ignores it, and it would also
# redirect the pip of any other environment that a script makes.

python=${CUDACFG_RUN_PYTHON:?is not set: this pip works only under cudacfg run --python}

if "$python" -c 'import pip.__main__' 2>/dev/null; then
	exec "$python" -m pip "$@"
fi

# The rest of PATH, without this script.
rest=
set -f
IFS=:
for dir in $PATH; do
	[ -e "$dir/.cudacfg-pip" ] || rest=${rest:+$rest:}$dir
done

# Borrow another Python's pip, as `pip --python` does. A wrapper such as
# pyenv's is only asked where it is, since it would put its Python on PATH.
for dir in $rest; do
	for pip in "$dir/pip3" "$dir/pip"; do
		home=$(PATH=$rest "$pip" --version 2>/dev/null) || continue
		home=${home#* from }
		runner=${home% (python *}/__pip-runner__.py
		if "$python" "$runner" --version >/dev/null 2>&1; then
			exec "$python" "$runner" "$@"
		fi
	done
done

case $python in
*[!A-Za-z0-9_./+-]*) quoted="'$(printf %s "$python" | sed "s/'/'\\\\''/g")'" ;;
*) quoted=$python ;;
esac
if command -v uv >/dev/null; then
	cure="uv pip install --python $quoted pip"
else
	cure="$quoted -m ensurepip"
fi
printf 'cudacfg: %s has no pip, and no pip on PATH can install into it. Add pip with: %s\n' "$python" "$cure" >&2
exit 127
