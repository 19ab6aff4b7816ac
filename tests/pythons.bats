#!/usr/bin/env bats
# Which Python is examined, and what its records say.
load helpers

# broken_python PREFIX: an environment whose only package lacks the CUDA runtime.
broken_python() {
	fake_package "$1" kernels 1.0
	fake "$TMP/libcudart.so.11.0"
	fake "$SP/kernels.so" -Wl,--no-as-needed "$TMP/libcudart.so.11.0"
	put "$SP/kernels-1.0.dist-info/RECORD" kernels.so,,
	plain_python "$1"
}

plain_python() {
	mkdir -p "$1/bin" "$1/lib/python3.11/site-packages"
	put "$1/pyvenv.cfg" "home = /usr/bin" "include-system-site-packages = false"
	ln -s /usr/bin/python3 "$1/bin/python"
}

examined() {
	json '.python | .prefix, .inferred' "$*"
}

@test "the first python on PATH is examined, then ./.venv, then pixi's" {
	need bwrap
	for place in "$TMP/docker" "$PWD/.venv" "$PWD/.pixi/envs/default"; do
		broken_python "$place"
	done
	PATH=$TMP/docker/bin:$PATH
	for place in "$TMP/docker" "$PWD/.venv" "$PWD/.pixi/envs/default"; do
		expect 1 isolated cudacfg check --json
		examined "$place" true
		verdicts kernels:false
		rm -r "$place"/lib/python3.11/site-packages/*
	done
	expect 1 isolated cudacfg check
	says "the Python in $TMP/docker has no GPU package"
	VIRTUAL_ENV=$PWD/.venv expect 77 isolated cudacfg check --json
	examined "$PWD/.venv" false
}

@test "a real PyTorch on PATH passes without a toolkit, and the pass names it" {
	need bwrap "$TORCH216"
	PATH=$TORCH216/bin:$PATH
	expect 0 isolated cudacfg check --verbose --gpu H100 --driver 580
	says "will work on the H100" "$TORCH216/bin/python was checked"
	expect 1 isolated cudacfg check --json --driver 570
	faults error:driver-too-old
}

@test "an inferred Python changes no selection, and fails no gate that asks for a stack" {
	need bwrap "$TORCH216"
	fake_stack "$HOME/cuda" 12.4 9.1.0
	expect 0 isolated cudacfg flags
	flags=$output
	PATH=$TORCH216/bin:$PATH expect 0 isolated cudacfg flags
	equal "$output" "$flags"
	PATH=$TORCH216/bin:$PATH expect 0 isolated cudacfg detect --json
	selected 12.4 9.1.0
	broken_python .venv
	expect 0 isolated cudacfg detect
	for gate in "--cuda 12" "--cudnn 9" "--require nvcc"; do
		eval "expect 0 isolated cudacfg check --json --strict $gate"
		verdicts build:true kernels:false
		json '.findings[] | select(.subject == "kernels 1.0").severity' note
	done
	expect 1 isolated cudacfg check --json --require gpu --gpu A100 --driver 580
	json '.findings[] | select(.subject == "kernels 1.0").severity' error
	CONDA_BUILD=1 PREFIX=$HOME/cuda expect 0 isolated cudacfg check --json
	json .python null
}

@test "pyenv's shims lead to the version that pyenv would start" {
	need bwrap
	for version in 3.11.2 3.11.10 3.12.1; do
		plain_python "$HOME/.pyenv/versions/$version"
	done
	put "$HOME/.pyenv/shims/python" '#!/bin/sh' 'touch ran'
	chmod +x "$HOME/.pyenv/shims/python"
	put "$HOME/.pyenv/version" 3.11.2
	PATH=$HOME/.pyenv/shims:$PATH
	expect 1 isolated cudacfg check --json
	examined "$HOME/.pyenv/versions/3.11.2" true
	printf '\xef\xbb\xbf# the latest\r\n3.11\r\n' >../.python-version
	expect 77 isolated cudacfg check --json --python python
	examined "$HOME/.pyenv/versions/3.11.10" false
	PYENV_VERSION=3.12.1 expect 1 isolated cudacfg check --json
	examined "$HOME/.pyenv/versions/3.12.1" true
	PYENV_VERSION=3.7 expect 2 isolated cudacfg check --python python
	says "not installed"
	[[ ! -e ran ]]
}

@test "eggs, setuptools's finders and .pth files that name each other" {
	need bwrap
	broken_python "$TMP/env"
	mv "$SP/kernels.so" "$TMP"
	rm -r "$SP/kernels-1.0.dist-info"
	egg=$SP/kernels-1.0-py3.11-linux-x86_64.egg
	put "$egg/EGG-INFO/top_level.txt" kernels
	cp "$TMP/kernels.so" "$egg"
	put "$SP/easy-install.pth" "# a comment" "./${egg##*/}" "import site; site.addsitedir('$SP')"
	expect 1 isolated cudacfg check --json --python "$TMP/env"
	verdicts kernels:false
	rm -r "$egg"
	put "$SP/kernels-1.0.dist-info/RECORD" "__editable__.kernels-1.0.pth,,"
	put "$SP/__editable__.kernels-1.0.pth" "import __editable___kernels_1_0_finder; __editable___kernels_1_0_finder.install()"
	put "$SP/__editable___kernels_1_0_finder.py" "import sys" "MAPPING: dict[str, str] = {'kernels': '$TMP/kernels'}"
	expect 1 isolated cudacfg check --json --python "$TMP/env"
	verdicts kernels:false
}

@test "--import takes modules, follows what they import, and names one that is missing" {
	need bwrap
	broken_python "$TMP/env"
	put "$SP/app.py" "import os, kernels"
	put "$SP/other.py" "def later():" "    import kernels"
	expect 1 isolated cudacfg check --json --python "$TMP/env" --import "json, app"
	verdicts kernels:false
	expect 77 isolated cudacfg check --python "$TMP/env" --import other
	says "loads links CUDA or has GPU code"
	expect 1 isolated cudacfg check --python "$TMP/env" --import kernel
	says "did you mean 'kernels'"
	expect 2 isolated cudacfg check --python "$TMP/env" --import flash-attn
	expect 2 isolated cudacfg check --import torch
	says "needs a Python"
}

@test "a pin counts where its marker holds, by the numbers of its versions" {
	need bwrap
	variant "$TORCH241"
	fake "$SP/mine.so" -Wl,--no-as-needed "$SP/torch/lib/libc10.so"
	put "$SP/mine-1.0.dist-info/RECORD" mine.so,,
	with_pin() {
		put "$SP/mine-1.0.dist-info/METADATA" "Name: mine" "Requires-Dist: $2"$'\r'
		expect "$1" isolated cudacfg check --strict --offline --python "$ENV"
	}
	with_pin 0 "Torch (==2.4.1+cu121)"
	with_pin 0 "torch>2.4.1a0,<2.5.0.dev0,!=2.4.1rc1"
	with_pin 0 "torch==2.2; sys_platform == 'darwin' or (python_version < '3.9' and os_name == 'posix')"
	with_pin 0 'torch==2.2; extra == "old"'
	with_pin 0 "torch @ https://example.org/torch.whl"
	with_pin 1 "torch[opt-einsum]~=2.5"
	with_pin 1 'torch==2.2.*; platform_system != "Windows" and python_version >= "3.9"'
	# Its one file loads, so the broken pin is no error.
	expect 0 isolated cudacfg check --json --python "$ENV"
	faults warning:wrong-python-package
}

@test "conda's records: a broken pin, a shared file and a lost one" {
	need bwrap
	variant "$TORCH_CONDA"
	record=$(echo "$ENV"/conda-meta/nccl-*.json)
	mv "$record" "$ENV/conda-meta/nccl-2.20.5.1-h0_0.json"
	expect 0 isolated cudacfg check --json --python "$ENV"
	faults warning:wrong-python-package
	json '.findings[0].steps[0].packages[0]' "nccl>=2.29.3.1,<3.0a0"
	jq '(.paths_data.paths[] | select(._path | test("[.]so"))) |= (.sha256 = "0" | .size_in_bytes = 1)' \
		"$ENV/conda-meta/nccl-2.20.5.1-h0_0.json" >"$record"
	rm "$ENV"/lib/libnvblas.so*
	expect 0 isolated cudacfg detect --python "$ENV"
	says "own the same files; those on disk are from nccl" "libnvblas.so"
}

@test "a chain of libraries in other packages, as RAPIDS has it, and the requirement that holds one" {
	need bwrap
	plain_python "$TMP/env"
	fake_package "$TMP/env" frames_cu12 1.0
	fake "$SP/logger/lib/liblogger.so"
	fake "$SP/memory/lib/libmemory.so" -Wl,--no-as-needed "$SP/logger/lib/liblogger.so"
	fake "$SP/frames.so" -Wl,--no-as-needed "$SP"/{memory/lib/libmemory,logger/lib/liblogger}.so
	put "$SP/frames_cu12-1.0.dist-info/RECORD" frames.so,,
	put "$SP/frames_cu12-1.0.dist-info/METADATA" "Name: frames-cu12" "Requires-Dist: memory==2.*"
	put "$SP/logger-1.0.dist-info/RECORD" logger/lib/liblogger.so,,
	put "$SP/memory-2.0.dist-info/RECORD" memory/lib/libmemory.so,,
	expect 0 isolated cudacfg check --json --strict --python "$TMP/env"
	verdicts frames-cu12:true
	rm -r "$SP"/memory*
	expect 1 isolated cudacfg check --json --python "$TMP/env"
	json '.findings[0].steps[0].packages[]' "memory==2.*"
}

@test "a zipped egg is not passed over in silence" {
	need bwrap
	variant "$TORCH241"
	put "$SP/mine-1.0-py3.11-linux-x86_64.egg" PK
	put "$SP/easy-install.pth" ./mine-1.0-py3.11-linux-x86_64.egg
	expect 77 isolated cudacfg check --json --python "$ENV"
	verdicts PyTorch:true mine:null
}

@test "llama-cpp-python and vLLM cannot do without the library that they load by hand" {
	need bwrap
	plain_python "$TMP/env"
	fake "$TMP/libcudart.so.11.0"
	fake_package "$TMP/env" llama_cpp_python 0.3.16
	fake "$SP/llama_cpp/lib/libggml-cuda.so" -Wl,--no-as-needed "$TMP/libcudart.so.11.0"
	fake "$SP/llama_cpp/lib/libllama.so" -Wl,--no-as-needed "$SP/llama_cpp/lib/libggml-cuda.so"
	put "$SP/llama_cpp_python-0.3.16.dist-info/RECORD" llama_cpp/lib/lib{llama,ggml-cuda}.so,,
	fake "$SP/vllm/_moe_C.abi3.so" -Wl,--no-as-needed "$TMP/libcudart.so.11.0"
	put "$SP/vllm-0.36.0.dist-info/RECORD" vllm/{_moe_C,_C_stable_libtorch}.abi3.so,,
	expect 1 isolated cudacfg check --json --python "$TMP/env"
	verdicts llama-cpp-python:false vLLM:false
	says "needs libcudart.so.11.0" "_C_stable_libtorch.abi3.so, which is gone"
	export LD_LIBRARY_PATH=$TMP
	cp "$SP"/vllm/{_moe_C,_C_stable_libtorch}.abi3.so
	expect 0 isolated cudacfg check --json --python "$TMP/env"
	verdicts llama-cpp-python:true vLLM:true
	fake "$SP/triton/_C/libtriton.so"
	put "$SP/triton-3.9.0.dist-info/RECORD" triton/_C/libtriton.so,,
	CC=no-such-compiler expect 1 isolated cudacfg check --json --python "$TMP/env"
	faults error:host-tool-missing warning:host-tool-missing
}
