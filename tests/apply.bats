#!/usr/bin/env bats
# What fix --apply may do, and the way back. Installers that must fail or do nothing are stand-ins.
load helpers

broken() {
	need bwrap
	variant "$TORCH241_EXT"
	uv -q pip install --no-deps --python "$ENV" torchaudio==2.5.1
	uv -q pip freeze --python "$ENV" >before
}

unchanged() {
	uv -q pip freeze --python "$ENV" | diff before -
}

# The real uv for everything but an install that follows a first one, which does this instead.
uv_that() {
	rm "$TMP/bin/uv"
	# shellcheck disable=SC2016
	put "$TMP/bin/uv" '#!/bin/sh' "'$INSTALLS/uv/bin/uv' \"\$@\"" 'case $* in *" -r "* | *freeze* | *uninstall*) exit ;; esac' "$1"
	chmod +x "$TMP/bin/uv"
}

restore_from() {
	eval "$(grep -A1 'To restore the environment' <<<"$1" | tail -n 1)"
}

@test "fix alone changes nothing, and --apply needs a terminal or --yes" {
	broken
	expect 1 isolated cudacfg fix --python "$ENV"
	says "uv pip install --python $ENV/bin/python torch==2.4.1"
	expect 2 isolated cudacfg fix --python "$ENV" --apply <<<y
	says "needs --yes"
	expect 2 cudacfg fix --yes
	unchanged
	[[ ! -e ~/.local/state ]]
}

@test "on a terminal it asks, and does what it is told" {
	need script
	broken
	expect 1 isolated script -qec "cudacfg fix --python $ENV --apply" /dev/null <<<n
	says "[y/N]" "nothing was changed"
	unchanged
	expect 0 isolated script -qec "cudacfg fix --python $ENV --apply" /dev/null <<<y
	says "Nothing to fix"
	expect 0 real_import "$ENV" torchaudio
}

@test "the pins come back after a cure, a failure and an interrupt" {
	broken
	cure --python "$ENV"
	eval "$RESTORE"
	unchanged
	uv_that 'exit 3'
	expect 1 isolated cudacfg fix --python "$ENV" --apply --yes
	says "uv exited with status 3"
	restore_from "$stderr"
	unchanged
	# shellcheck disable=SC2016
	uv_that 'kill -TERM $PPID; exec sleep 60'
	expect 143 isolated cudacfg fix --python "$ENV" --apply --yes
	restore_from "$stderr"
	unchanged
}

@test "nothing is uninstalled for an install that cannot be had" {
	need bwrap
	variant "$TORCH216"
	uv -q pip freeze --python "$ENV" >before
	UV_CACHE_DIR=$TMP/empty expect 1 isolated cudacfg fix --python "$ENV" --gpu V100 --apply --yes
	says --dry-run "nothing was changed"
	unchanged
}

@test "nothing changes unless the pins are saved, or without the installer" {
	broken
	put ~/.local/state "a file"
	expect 2 isolated cudacfg fix --python "$ENV" --apply --yes
	says .local/state
	unchanged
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
	[[ -e $ENV/lib/python3.11/site-packages/torchaudio-2.5.1.dist-info && ! -e ~/.local/state ]]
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
	put "$SP/pip/__main__.py" 'import os, sys' 'print(*sys.argv[1:], file=open("calls", "a"))' \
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
	says "pip exited with status 1" "not carried out in full"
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

@test "the saved pins bring each wheel back from where it came, and leave conda's alone" {
	venv_with_idle_pip
	for package in onnxruntime:1.23.2 torchaudio:2.4.1+cu121 torchvision:0.19.1 xformers:0.0.28 mine:1.0 numpy:2.1.0; do
		fake_package "$ENV" "${package%:*}" "${package#*:}"
	done
	put "$SP/torchvision-0.19.1.dist-info/direct_url.json" '{"url": "file:///wheels/torchvision.whl"}'
	put "$SP/xformers-0.0.28.dist-info/direct_url.json" '{"url": "file:///a.whl\n--index-url=file:///b.whl"}'
	put "$SP/mine-1.0.dist-info/direct_url.json" '{"url": "file:///src/mine", "dir_info": {"editable": true}}'
	put "$SP/numpy-2.1.0.dist-info/INSTALLER" conda
	apply_for_t4 1 --json
	equal "$(grep -v '^#' ~/.local/state/cudacfg/wheels-* | sort | paste -sd,)" \
		"onnxruntime==1.23.2,pip==24.0,torchaudio==2.4.1+cu121,torchvision @ file:///wheels/torchvision.whl"
	json '.restore | contains("--extra-index-url https://download.pytorch.org/whl/cu121 ")' true
}

@test "the saved pins of a conda environment name each channel but conda-forge" {
	need bwrap
	idle_micromamba
	ENV=$TMP/env
	fake_package "$ENV" torch 2.5.1
	put "$SP/torch-2.5.1.dist-info/INSTALLER" conda
	put "$SP/torch/version.py" "__version__ = '2.5.1'" "cuda = None"
	put "$ENV/conda-meta/pytorch-2.5.1-cpu_0.json" '{"build": "cpu_0", "url": "file:///channels/pytorch/linux-64/a.conda"}'
	put "$ENV/conda-meta/zlib-1.3.1-h0_2.json" '{"build": "h0_2", "url": "file:///channels/conda-forge/linux-64/b.conda"}'
	apply_for_t4 1
	equal "$(sort ~/.local/state/cudacfg/conda-* | xargs)" "file:///channels/pytorch::pytorch=2.5.1=cpu_0 zlib=1.3.1=h0_2"
}
