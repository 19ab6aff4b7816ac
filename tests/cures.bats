#!/usr/bin/env bats
# Plans that change whole frameworks, carried out by real installers from the real indexes.
load helpers

# The downloads of this file are not kept.
setup_file() {
	local cache=$INSTALLS/.uv
	! in_this_run "$SPARES" || cache=$INSTALLS/more/.uv
	[[ -e $cache ]] || return 0
	CUDACFG_TEST_DOWNLOADS=$(mktemp -d "$INSTALLS/variant.XXXXXX")
	cp -al "$cache" "$CUDACFG_TEST_DOWNLOADS/uv"
	export CUDACFG_TEST_DOWNLOADS
}

teardown_file() {
	rm -rf "${CUDACFG_TEST_DOWNLOADS-}"
}

with_small_downloads() {
	need bwrap "$INSTALLS/drivers"
	variant "$1"
	unset UV_OFFLINE
	export UV_CACHE_DIR=$CUDACFG_TEST_DOWNLOADS/uv
	TEST_LIBCUDA=$(echo "$INSTALLS"/drivers/libcuda.so.595*)
	export TEST_LIBCUDA
}

online() {
	need "$SPARES"
	with_small_downloads "${1:-$TORCH216}"
}

fresh() {
	online
	rm -r "$ENV"
	uv -q venv --python /usr/bin/python3 "$@" "$ENV"
}

# conda_from_cache PACKAGE...: a new environment in $ENV, with most packages from the kept ones.
conda_from_cache() {
	online
	PATH=$ORIGINAL_PATH need micromamba "$TORCH_CONDA"
	cp -L "$(PATH=$ORIGINAL_PATH command -v micromamba)" "$TMP/bin"
	export MAMBA_ROOT_PREFIX=$VARIANT/mamba MAMBA_ALWAYS_YES=true
	mkdir "$MAMBA_ROOT_PREFIX"
	cp -al "$INSTALLS/.mamba/pkgs" "$MAMBA_ROOT_PREFIX"
	rm -rf "$MAMBA_ROOT_PREFIX"/pkgs/{cache,urls.txt}
	ENV=$VARIANT/conda
	micromamba create -qp "$ENV" -c conda-forge "$@"
}

# has_cubin SM FILE...: by NVIDIA's own tool, for files below site-packages.
has_cubin() {
	local file tool=("$TORCH216"/lib/*/site-packages/triton/backends/nvidia/bin/cuobjdump)
	for file in "${@:2}"; do
		"${tool[0]}" --list-elf "$SP/$file" >listed
		grep -q "\.sm_$1\.cubin" listed || fail "$file has no code for sm_$1"
	done
}

@test "PyTorch and JAX for CUDA 13 move to driver 535 in one round, and back" {
	online "$TORCH216_EXT"
	uv -q pip install --python "$ENV" torch==2.16.0 'jax[cuda13]==0.10.2'
	remember
	cure --python "$ENV" --gpu A100 --driver 535
	expect 0 real_import "$ENV" torch torchvision torchaudio bitsandbytes jax
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu A100 --driver 535
	[[ -e $SP/jax_cuda12_plugin-0.10.2.dist-info && -e $SP/torch-2.10.0.dist-info ]]
	eval "$RESTORE"
	unchanged
	expect 0 real_import "$ENV" torch jax
}

@test "PyTorch and its extensions move to the nearest releases with code for a new GPU" {
	online "$TORCH241_EXT"
	cure --python "$ENV" --gpu 'RTX 5090' --driver 580
	expect 0 real_import "$ENV" torch torchvision torchaudio xformers bitsandbytes
	expect 0 isolated cudacfg check --python "$ENV" --gpu 'RTX 5090' --driver 580
	expect 0 "$ENV/bin/python" -W ignore -c 'import torch; print(torch.__version__, torch._C._cuda_getArchFlags())'
	says 2.8.0 sm_120
}

@test "a move to CUDA 13 leaves no wheel of CUDA 12 that PyTorch would load instead of its own" {
	online "$TORCH241"
	target=(--python "$ENV" --gpu 'RTX 5090' --driver 580)
	eval "$(isolated cudacfg advise torch==2.16.0 "${target[@]}")"
	expect 0 real_torch "$ENV"
	never_says /nvidia/cusparse/lib/
	expect 0 isolated cudacfg check --strict "${target[@]}"

	# A plain upgrade does leave it.
	uv -q pip install --python "$ENV" nvidia-cusparse-cu12==12.1.0.106
	expect 0 real_torch "$ENV"
	says /nvidia/cusparse/lib/libcusparse.so.12
	# The cached Triton lacks its large library, so its import fails.
	expect 1 with_runpath "$ENV" isolated cudacfg verify --json --python "$ENV"
	json '.proofs[].parts[] | select(.status | test("inconclusive|failed")).name' triton
	expect 1 isolated cudacfg check --strict --json "${target[@]}"
	faults warning:lib-shadowed
	apply_fixes
	expect 0 real_torch "$ENV"
	says /nvidia/cu13/lib/libcusparse.so.12
	expect 0 isolated cudacfg check --strict "${target[@]}"

	# Without its own nvJitLink it cannot be loaded, and PyTorch does without it.
	uv -q pip uninstall --python "$ENV" nvidia-nvjitlink-cu12
	uv -q pip install --python "$ENV" --no-deps nvidia-cusparse-cu12==12.1.0.106
	expect 0 real_torch "$ENV"
	says /nvidia/cu13/lib/libcusparse.so.12
	expect 0 isolated cudacfg check --strict "${target[@]}"
}

@test "CTranslate2 4.4 moves to the cuDNN of PyTorch, which stays" {
	with_small_downloads "$TORCH241"
	uv -q pip install --python "$ENV" ctranslate2==4.4.0 'setuptools<80'
	expect 1 real_import "$ENV" ctranslate2
	cure --python "$ENV" --gpu A100 --driver 535
	expect 0 real_import "$ENV" torch ctranslate2
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu A100 --driver 535
	[[ -e $SP/torch-2.4.1.dist-info ]]
}

@test "TensorFlow without its extra, and JAX for the CPU, get the wheels for a V100" {
	fresh
	uv -q pip install --python "$ENV" tensorflow==2.22.1 jax==0.10.2
	expect 1 real_import "$ENV" tensorflow
	cure --python "$ENV" --gpu V100 --driver 535
	expect 0 real_import "$ENV" tensorflow jax
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu V100 --driver 535
	has_cubin 70 nvidia/cudnn/lib/libcudnn_ops.so.9 tensorflow/libtensorflow_framework.so.2
}

@test "pip replaces ONNX Runtime for the CPU, and restores it" {
	fresh --seed
	export PIP_CACHE_DIR=$VARIANT/pip
	uv -q pip install --python "$ENV" onnxruntime==1.23.2
	remember
	cure --python "$ENV" --gpu T4 --driver 535
	expect 0 real_import "$ENV" onnxruntime
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu T4 --driver 535
	eval "$RESTORE"
	unchanged
	"$ENV/bin/python" -c 'import onnxruntime; onnxruntime.InferenceSession'
}

@test "in a uv project, the cure outlasts a sync" {
	online
	cd "$VARIANT"
	put ./pyproject.toml '[project]' 'name = "p"' 'version = "1"' 'requires-python = "==3.11.*"' \
		'dependencies = ["torch==2.16.0"]'
	uv -q sync --python /usr/bin/python3
	expect 1 isolated cudacfg fix --json --python .venv --gpu V100 --driver 535
	eval "$(jq -r .script <<<"$output")"
	uv -q sync
	expect 0 real_import .venv torch
	expect 0 isolated cudacfg check --strict --python .venv --gpu V100 --driver 535
	uv -q export | expect 0 cudacfg check -r - --strict --python .venv --gpu V100 --driver 535
	SP=$(echo .venv/lib/*/site-packages) has_cubin 70 torch/lib/libtorch_cuda.so
}

@test "over a grid of targets, uv resolves the advice to a list that passes" {
	fresh
	for target in P100:535 V100:580 T4:525 A100:470 H100:535 H100:580 B200:570 'RTX 5090:580'; do
		options=(--python "$ENV" --gpu "${target%:*}" --driver "${target#*:}")
		for names in 'torch torchvision torchaudio' 'torch jax cupy onnxruntime' 'tensorflow jax ctranslate2' 'xformers tensorflow'; do
			# shellcheck disable=SC2086
			output=$(cudacfg advise --json --pypi-only $names "${options[@]}") || continue
			jq -r '.packages[]' <<<"$output" | uv -q pip compile --python "$ENV" --no-build - >resolved
			expect 0 isolated cudacfg check --json -r resolved "${options[@]}"
			echo "$target $names" >>resolved-cases
		done
	done
	(($(wc -l <resolved-cases) >= 27))
}

@test "the advice for a Pascal card installs, imports and has code for it" {
	fresh
	expect 0 cudacfg advise --json jax cupy --python "$ENV" --gpu 'GTX 1080 Ti' --driver 535
	eval "$(jq -r .command <<<"$output")"
	expect 0 real_import "$ENV" jax cupy
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu 'GTX 1080 Ti' --driver 535
	has_cubin 60 jax_plugins/xla_cuda12/xla_cuda_plugin.so
}

@test "micromamba gives PyTorch for the CPU the same release for CUDA, and takes it back" {
	conda_from_cache python=3.13 'pytorch=2.10.0=cpu*'
	remember
	cure --python "$ENV" --gpu V100 --driver 535
	expect 0 real_import "$ENV" torch
	expect 0 "$ENV/bin/python" -W ignore -c 'import torch; print(torch.__version__, torch._C._cuda_getArchFlags())'
	says 2.10.0 sm_70
	eval "$RESTORE"
	unchanged
}

@test "conda's CuPy is judged like the wheel's" {
	conda_from_cache python=3.11 cupy cuda-version=12.9
	expect 0 real_import "$ENV" cupy
	expect 0 isolated cudacfg check --json --strict --python "$ENV" --gpu T4 --driver 535
	verdicts CuPy:true
	expect 1 isolated cudacfg fix --python "$ENV" --gpu T4 --driver 470
	says "cuda-version>=11.2,<12"
}
