#!/usr/bin/env bats
# What fix --apply may do; undo.bats has the way back. Installers that must fail or do nothing are stand-ins.
load helpers
load index

broken() {
	need bwrap
	variant "$TORCH241_EXT"
	uv -q pip install --no-deps --python "$ENV" torchaudio==2.5.1
	remember
}

@test "fix alone changes nothing, and --apply needs a terminal or --yes" {
	broken
	expect 1 isolated cudacfg fix --python "$ENV"
	says "uv pip install --python $ENV/bin/python torch==2.4.1"
	expect 2 isolated cudacfg fix --python "$ENV" --apply <<<y
	says "needs --yes"
	expect 2 cudacfg fix --yes
	unchanged
	[[ ! -e $ENV/.cudacfg-undo ]]
}

@test "on a terminal it asks, and does what it is told" {
	need script
	broken
	expect 1 isolated script -qec "cudacfg fix --python $ENV --apply" /dev/null <<<n
	says "[y/N]" "nothing was changed"
	unchanged
	expect 0 isolated script -qec "cudacfg fix --python $ENV --apply" /dev/null <<<y
	says "The fix is applied."
	expect 0 real_import "$ENV" torchaudio
}

@test "an install that cannot be had leaves a real PyTorch as it was" {
	need bwrap
	slow
	variant "$TORCH216"
	remember
	UV_CACHE_DIR=$TMP/empty expect 1 isolated cudacfg fix --python "$ENV" --gpu V100 --apply --yes
	says "uv pip uninstall" "so every file is as it was"
	never_says "The plan has run"
	unchanged
}

@test "nothing changes without the installer" {
	broken
	rm "$TMP/bin/uv"
	expect 2 isolated cudacfg fix --python "$ENV" --apply --yes
	says "uv was not found"
}

@test "a system Python, and a .venv that nobody chose, are only advised on" {
	broken
	mv "$ENV" "$VARIANT/.venv"
	ENV=$VARIANT/.venv
	(cd "$VARIANT" && expect 1 isolated cudacfg fix --apply --yes && says "name the environment with --python")
	unchanged
	mv "$ENV/pyvenv.cfg" .
	rm "$ENV"/bin/python*
	expect 1 isolated cudacfg fix --python "$ENV" --apply --yes
	says "does not change a system Python"
	[[ -e $ENV/lib/python3.11/site-packages/torchaudio-2.5.1.dist-info && ! -e $ENV/.cudacfg-undo ]]
}

@test "in a project, the plan changes the project, and is not applied" {
	broken
	project=$VARIANT/"my project"
	put "$project/pyproject.toml" '[project]'
	mkdir -p "$project/.pixi/envs"
	while IFS='|' read -r lock place command; do
		touch "$project/$lock"
		mv "$ENV" "$project/$place"
		ENV=$project/$place
		expect 1 isolated cudacfg fix --python "$ENV" --apply --yes
		says "$command" "next sync would undo"
		unchanged
		rm "$project/$lock"
		mv "$ENV" "$VARIANT/env"
		ENV=$VARIANT/env
	done <<-END
		uv.lock|.venv|uv add --project '$project' torchaudio==2.4.1
		poetry.lock|.venv|poetry add --directory '$project' torchaudio==2.4.1
		pixi.toml|.pixi/envs/default|pixi add --manifest-path '$project/pixi.toml' --pypi torchaudio==2.4.1
	END
}

@test "a path stays an argument" {
	broken
	# shellcheck disable=SC2016
	mv "$ENV" "$VARIANT/"'a $(touch ran) b'
	ENV=$(echo "$VARIANT"/a*)
	cure --python "$ENV"
	eval "$RESTORE"
	unchanged
	[[ ! -e ran ]]
}

@test "a framework keeps its version where another build of it fits" {
	need bwrap
	variant "$TORCH216"
	mv "$SP"/torch-2.{16.0,14.1}.dist-info
	expect 1 isolated cudacfg fix --json --python "$ENV" --gpu V100
	json '.steps[] | select(.kind == "install") | .packages[], .index' "torch==2.14.1+cu126 https://download.pytorch.org/whl/cu126"
	says documents
	expect 1 isolated cudacfg fix --json --python "$ENV" --gpu V100 --pypi-only
	json '.steps[] | select(.kind == "install") | .packages[], .index' "torch==2.10.0 null"
}

@test "a warning that no build cures leaves nothing to do" {
	need bwrap "$TF_JAX"
	expect 0 isolated cudacfg fix --json --python "$TF_JAX" --gpu 'RTX 5090' --driver 580
	json '.steps[], .script, .unresolved[].id' " gpu-arch-unsupported"
}

@test "variants that overwrite each other all go, also where the release changes" {
	need bwrap
	variant "$RUNTIMES"
	fake_package "$ENV" onnxruntime 1.32.0
	expect 1 isolated cudacfg fix --json --python "$ENV" --gpu T4 --driver 535
	json '.steps[0].packages[] | select(test("onnx|cupy"))' "onnxruntime onnxruntime-gpu cupy-cuda13x"
	put ./pyproject.toml '[project]' 'name = "mine"' 'dependencies = ["CuPy_cuda13x (>=14)"]'
	touch poetry.lock
	mkdir -p "$VARIANT/pypoetry/virtualenvs"
	mv "$ENV" "$VARIANT/pypoetry/virtualenvs/mine-AbCdEfGh-py3.11"
	expect 1 isolated cudacfg fix --python "$VARIANT"/pypoetry/virtualenvs/* --gpu T4 --driver 535
	says "poetry remove --lock --directory $PWD cupy-cuda13x"$'\n'
}

# A real venv whose pip only writes its arguments to ./calls, and fails at the command in $PIP_FAILS.
venv_with_idle_pip() {
	need bwrap python3
	ENV=$TMP/env
	python3 -m venv --without-pip "$ENV"
	fake_package "$ENV" pip 24.0
	put "$SP/pip/__main__.py" 'import os, sys' 'sys.argv[1] != "config" or sys.exit()' 'print(*sys.argv[1:], file=open("calls", "a"))' \
		'sys.exit(sys.argv[1] == os.getenv("PIP_FAILS"))'
}

# A micromamba that only writes its arguments to ./calls.
idle_micromamba() {
	put "$TMP/bin/micromamba" '#!/bin/sh' 'echo "$*" >>calls'
	chmod +x "$TMP/bin/micromamba"
}

# apply_for_t4 STATUS OPTION...
apply_for_t4() {
	expect "$1" isolated cudacfg fix --apply --yes --python "$ENV" --gpu T4 --driver 535 "${@:2}"
}

@test "no step runs after one that failed" {
	venv_with_idle_pip
	fake_package "$ENV" onnxruntime 1.23.2
	PIP_FAILS=uninstall apply_for_t4 1 --json
	says "pip exited with status 1" "every file is as it was"
	json '.applied[]' ""
	equal "$(tail -n 1 calls)" "uninstall -y onnxruntime"
}

@test "a module named pip in the working folder is not run" {
	venv_with_idle_pip
	fake_package "$ENV" onnxruntime 1.23.2
	put ./pip.py 'open("ran", "w")'
	apply_for_t4 1
	[[ ! -e ran ]]
	grep -q '^install onnxruntime-gpu' calls

	# Python 3.8 does not know PYTHONSAFEPATH.
	need "$THEANO105"
	ENV=$TMP/old
	"$THEANO105/bin/python" -B -m venv --without-pip "$ENV"
	SP=$ENV/lib/python3.8/site-packages
	mkdir "$SP"/{pip-24.0,onnxruntime-1.19.2}.dist-info
	put "$SP/pip/__main__.py" "open('$PWD/own-pip-ran', 'w')"
	apply_for_t4 1
	[[ -e own-pip-ran && ! -e ran ]]
}

@test "another environment than the examined one is only advised on" {
	venv_with_idle_pip
	idle_micromamba
	fake_stack "$TMP/other" 12.2 9.1.0
	mv "$TMP"/other/{lib64,lib}
	put "$TMP/other/conda-meta/history"
	apply_for_t4 1 --cuda "$TMP/other" --with curand
	says "micromamba install -p $TMP/other" "changes only the Python environment that it examined"
	[[ ! -e calls ]]
}

@test "an address in a package's record is never handed to the installer" {
	venv_with_idle_pip
	fake_package "$ENV" torch 2.5.1
	fake_package "$ENV" nvidia_cudnn_cu12 9.1.0@file:x
	put "$SP/torch/version.py" "__version__ = '2.5.1'" "cuda = '12.4'"
	fake "$TMP/libcudnn.so.9"
	fake "$SP/torch/lib/libtorch_cuda.so" -Wl,--no-as-needed "$TMP/libcudnn.so.9"
	put "$SP"/nvidia_cudnn_cu12-9.1.0@file:x.dist-info/RECORD nvidia/cudnn/lib/libcudnn.so.9,,
	apply_for_t4 2
	says "is not a package name"
	[[ ! -e calls ]]
}

@test "a package in the user's site-packages is only advised on" {
	venv_with_idle_pip
	rm "$ENV/pyvenv.cfg" "$ENV"/bin/python*
	put "$ENV/conda-meta/history"
	fake_package ~/.local onnxruntime 1.23.2
	apply_for_t4 1
	says "onnxruntime lies in $SP, outside the environment"
	never_says "Taking a snapshot of"
}

# owned PLACE COMMAND: the project in the working folder has made an environment there, which fix
# leaves to its tool. The plan has that command, and it works.
owned() {
	ENV=$(compgen -G "$1")
	remember
	expect 1 cudacfg fix "$ENV" --apply --yes --json --gpu T4 --driver 535
	says "$2" "next sync would undo"
	unchanged
	eval "$(jq -r .script <<<"$output")"
	compgen -G "$ENV/lib/*/site-packages/onnxruntime_gpu-*"
	[[ ! $(compgen -G "$ENV/lib/*/site-packages/onnxruntime-*") ]]
}

# in_new_project NAME LINE...
in_new_project() {
	mkdir "$TMP/$1"
	cd "$TMP/$1" || return
	project '[dependency-groups]' 'dev = ["onnxruntime"]' "${@:2}"
}

serve_runtimes() {
	serve
	for name in onnxruntime{,-gpu}:1.23.2 nvidia-{cuda-runtime,cublas,cufft,curand,cuda-nvrtc,cudnn}-cu12:9.1; do
		wheel simple "${name%:*}" "${name#*:}"
	done
}

@test "uv's environment is left to uv, behind a link, in a workspace and in another place" {
	slow
	serve_runtimes
	in_new_project linked
	uv -q venv "$TMP/far"
	ln -s "$TMP/far" .venv
	uv -q sync
	cd "$TMP"
	owned "$TMP/linked/.venv" "uv add --project $TMP/linked"
	in_new_project workspace '[tool.uv.workspace]' 'members = ["member"]'
	put member/pyproject.toml '[project]' 'name = "member"' 'version = "1"'
	cd member
	UV_PROJECT_ENVIRONMENT=$TMP/elsewhere uv -q sync --all-packages
	expect 1 cudacfg fix "$TMP/elsewhere" --gpu T4 --driver 535
	says "uv add --project $TMP/workspace"
	UV_PROJECT_ENVIRONMENT=$TMP/elsewhere owned "$TMP/elsewhere" "uv add --project $TMP/workspace"
}

@test "the environments of Poetry, PDM and pipenv are left to them, wherever they lie" {
	need "$PROJECT_TOOLS"
	with_uv
	uv -q venv --python /usr/bin/python3 "$TMP/tool"
	uv -q pip install --python "$TMP/tool" pipenv
	ln -s "$PROJECT_TOOLS"/bin/{poetry,pdm} "$TMP/tool/bin/pipenv" "$TMP/bin"
	serve_runtimes
	export PYTHONDONTWRITEBYTECODE=1 PDM_PYPI_URL=$URL/simple PDM_CHECK_UPDATE=0
	for setting in "CACHE_DIR=$TMP/a:$TMP/a/virtualenvs/mine-*" "VIRTUALENVS_PATH=$TMP/b:$TMP/b/mine-*" VIRTUALENVS_IN_PROJECT=1:.venv; do
		in_new_project "${setting%%=*}" '[tool.poetry]' 'package-mode = false' \
			'[[tool.poetry.source]]' 'name = "own"' "url = \"$URL/simple\""
		export "POETRY_${setting%:*}"
		poetry -q install
		far=$(realpath "$(compgen -G "${setting#*:}")")
		(cd / && expect 1 env -i "$CUDACFG" fix "$far" --gpu T4 --driver 535 --offline && says "poetry manages")
		owned "${setting#*:}" "poetry add --directory $PWD"
	done
	in_new_project pdm '[tool.pdm]' 'distribution = false'
	PDM_VENV_IN_PROJECT=0 pdm install -q --no-self
	owned "$HOME/.local/share/pdm/venvs/*" "pdm remove --no-sync --project $PWD -dGdev onnxruntime"
	in_new_project pipenv
	put ./Pipfile '[[source]]' "url = \"$URL/simple\"" 'name = "own"' 'verify_ssl = false' '[dev-packages]' 'onnxruntime = "*"'
	rm pyproject.toml
	pipenv -q install --dev
	cd "$TMP"
	owned "$HOME/.local/share/virtualenvs/*" "PIPENV_PIPFILE=$TMP/pipenv/Pipfile pipenv uninstall --dev onnxruntime"
}

@test "pixi's environment is left to pixi, also when it is detached" {
	need "$PIXI"
	serve
	conda_package onnxruntime 1.23.2 cpu ''
	ln -s "$TMP/channel" "$WWW"
	put ./pixi.toml '[workspace]' "channels = [\"$URL/channel\"]" 'platforms = ["linux-64"]' '[dependencies]' 'onnxruntime = "*"'
	put .pixi/config.toml "detached-environments = \"$TMP/far\""
	"$PIXI/bin/pixi" install -q
	ENV=$(echo "$TMP"/far/*/envs/default)
	fake_package "$ENV" onnxruntime 1.23.2
	cd "$TMP"
	expect 1 cudacfg fix "$ENV" --apply --yes --gpu T4 --driver 535 --offline
	says "pixi add --manifest-path $TMP/work/pixi.toml" "next sync would undo"
}
