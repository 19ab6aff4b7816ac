#!/usr/bin/env bats
# Packages that compile while they run. Each package's own compile is the judge, in the slow tests.
load helpers

# pure_package NAME VERSION: the record of one that has no compiled files, on PYTHONPATH.
pure_package() {
	export PYTHONPATH=$TMP/site
	put "$PYTHONPATH/$1-$2.dist-info/METADATA" "Name: $1" "Version: $2"
	put "$PYTHONPATH/${1%_python}/__init__.py" ""
}

# judged STATUS ENV [OPTION...]
judged() {
	expect "$1" isolated cudacfg check --json --offline --python "$2" "${@:3}"
}

# compiles STATUS NAME [SM]
compiles() {
	rm -rf "$HOME/.cache" "$HOME/.triton"
	PATH=$PATH:$ENV/bin expect "$1" isolated "$ENV/bin/python" -B "$SOURCE/tests/support/real_compile.py" "${@:2}"
	rm -rf "$HOME/.cache"
}

# online VENV [REQUIREMENT...]: a copy, with those from the real index.
online() {
	slow
	need bwrap
	variant "$1"
	unset UV_OFFLINE
	export UV_CACHE_DIR=$VARIANT/uv
	(($# == 1)) || uv -q pip install --python "$ENV" "${@:2}"
}

@test "DeepSpeed needs an nvcc of PyTorch's major, and its older releases cannot be imported without one" {
	need bwrap "$TORCH241" "$CU130"
	pure_package deepspeed 0.20.4
	judged 0 "$TORCH241"
	faults warning:component-missing
	verdicts PyTorch:true DeepSpeed:null
	CUDA_HOME=$CU130 judged 1 "$TORCH241" --strict
	faults warning:wrong-toolkit-selected
	says "nvcc of CUDA 13.0" "by CUDA_HOME" "cuda-version=12.1"
	CUDA_HOME=$CU130 DS_SKIP_CUDA_CHECK=1 judged 0 "$TORCH241" --strict
	CUDA_HOME=$CU130 judged 0 "$TORCH241" --strict --import torch
	verdicts PyTorch:true

	put "$PYTHONPATH/deepspeed/git_version_info.py" "    op_compatible = builder.is_compatible()"
	judged 1 "$TORCH241"
	faults error:component-missing
	DS_ACCELERATOR=cpu judged 0 "$TORCH241" --strict
}

@test "a variable that names a toolkit ends the search, and unsetting it is the fix if the next place serves" {
	need bwrap "$TORCH241" "$CU120"
	pure_package gsplat 1.5.3
	export PATH=$PATH:$CU120/bin CUDA_PATH=$TMP/gone
	judged 1 "$TORCH241"
	says "$TMP/gone, by CUDA_PATH"
	json '.findings[0].fix' "unset CUDA_PATH"
	apply_fixes
	judged 0 "$TORCH241" --strict
	verdicts PyTorch:true gsplat:true
}

@test "a package's own binaries, or a caller that can do without, lower what a missing nvcc costs" {
	need bwrap "$TORCH216"
	pure_package gsplat 1.5.3
	judged 1 "$TORCH216"
	put "$HOME/.cache/torch_extensions/py311_cu132/gsplat_cuda/gsplat_cuda.so" ""
	judged 0 "$TORCH216"
	faults warning:component-missing
	rm -r "$PYTHONPATH"

	pure_package flashinfer_python 0.7.8
	judged 1 "$TORCH216" --strict
	pure_package flashinfer_jit_cache 0.7.8
	judged 0 "$TORCH216" --strict
	verdicts PyTorch:true FlashInfer:true
}

@test "nvcc must suit the GPU, the driver and the headers that CCCL compares it with" {
	need bwrap "$TORCH241"
	pure_package flashinfer_python 0.7.8
	export CUDA_HOME=$TMP/cuda
	fake_toolkit "$CUDA_HOME" 13.2
	chmod +x "$CUDA_HOME/bin/nvcc"
	judged 0 "$TORCH241" --strict --gpu A100 --driver 580
	judged 1 "$TORCH241" --gpu A100 --driver 550
	faults error:driver-too-old
	judged 1 "$TORCH241" --gpu V100
	faults error:gpu-arch-unsupported

	fake_cuda_headers "$CUDA_HOME/include" 13.0
	judged 0 "$TORCH241" --strict
	put "$PYTHONPATH/flashinfer/data/cccl/libcudacxx/include/cuda/std/__cccl/cuda_toolkit.h" "#if !_CCCL_CUDACC_EQUAL(1, 2)"
	judged 1 "$TORCH241"
	faults error:header-lib-mismatch
	says "the nvcc of CUDA 13.2 has the headers of CUDA 13.0"
}

@test "an nvcc whose release cannot be read earns no pass" {
	need bwrap "$TORCH216"
	pure_package pycuda 2026.1
	put "$TMP/bin/nvcc" '#!/bin/sh' "touch $TMP/ran"
	chmod +x "$TMP/bin/nvcc"
	judged 77 "$TORCH216"
	says "whose release cannot be read"
	[[ ! -e $TMP/ran ]]
}

@test "plain Numba is judged only on its own or by name, and its PTX goes to the driver" {
	need bwrap "$TORCH216" "$CU129"
	pure_package numba 0.68.1
	judged 0 "$TORCH216" --strict
	verdicts PyTorch:true
	judged 1 "$TORCH216" --import numba.cuda
	verdicts Numba:false

	python3 -m venv --without-pip env
	judged 1 env
	faults error:component-missing
	says "numba-cuda[cu13]"
	export CUDA_HOME=$CU129
	judged 0 env --strict --gpu A100 --driver 575
	verdicts Numba:true
	judged 1 env --gpu A100 --driver 550
	faults error:driver-too-old
	says "numba-cuda[cu12]"
}

@test "the real DeepSpeed refuses nvcc 13 beside a PyTorch for CUDA 12, until the fix" {
	online "$TORCH241" deepspeed==0.20.4 setuptools 'numpy<2'
	install_real "$CU120"
	need "$CU130"
	export CUDA_HOME=$CU130
	compiles 1 deepspeed
	says CUDAMismatchException
	judged 0 "$ENV"
	faults warning:wrong-toolkit-selected
	apply_fixes
	compiles 0 deepspeed
	judged 0 "$ENV" --strict
}

@test "the real FlashInfer fails with wheels of different releases, until the fix" {
	online "$TORCH216" flashinfer-python==0.7.8.post1 ninja nvidia-cuda-nvcc==13.0.88
	need "$INSTALLS/drivers"
	ln -s "$INSTALLS"/drivers/libcuda.so.595* libcuda.so
	export CUDA_HOME=$SP/nvidia/cu13 LIBRARY_PATH=$PWD
	compiles 1 flashinfer
	says "headers are incompatible"
	judged 1 "$ENV"
	faults error:header-lib-mismatch
	apply_fixes
	compiles 0 flashinfer
	judged 0 "$ENV" --strict

	CUDA_HOME=$SP/nvidia/cu13 compiles 1 flashinfer
	says "cannot find -lcudart"
	CUDA_HOME=$SP/nvidia/cu13 judged 1 "$ENV"
	faults error:build-path-missing

	uv -q pip install --python "$ENV" nvidia-nvvm==13.5.79
	compiles 1 flashinfer
	says "Unsupported .version"
	judged 1 "$ENV"
	says "cannot read the output of NVVM 13.5"
}

@test "the real JAX needs a ptxas that knows the GPU, and TensorFlow takes the one on PATH first" {
	online "$TF_JAX"
	need "$CU130"
	PATH=$PATH:$CU130/bin judged 0 "$ENV" --gpu A100 --driver 570
	verdicts TensorFlow:null JAX:true
	json '.findings[0].fix' "export XLA_FLAGS=--xla_gpu_cuda_data_dir=$SP/nvidia/cuda_nvcc"
	compiles 0 jax 70
	CUDA_ROOT=$CU130 compiles 1 jax 70
	CUDA_ROOT=$CU130 judged 1 "$ENV" --gpu V100
	says "JAX 0.10.2 cannot compile its kernels: the ptxas of CUDA 13.0"

	uv -q pip uninstall --python "$ENV" nvidia-cuda-nvcc-cu12
	compiles 1 jax
	judged 1 "$ENV"
	verdicts TensorFlow:null JAX:false
	apply_fixes
	compiles 0 jax
	judged 0 "$ENV" --strict
}

@test "the real CuPy needs CUDA's headers, and numba-cuda an nvJitLink as new as its NVVM" {
	online "$RUNTIMES"
	uv -q pip uninstall --python "$ENV" onnxruntime-gpu
	uv -q pip install --python "$ENV" --no-deps nvidia-nvjitlink==13.0.88
	rm "$SP/nvidia/cu13/include/cuda_runtime.h"
	compiles 1 cupy
	compiles 1 numba_cuda
	judged 1 "$ENV"
	verdicts PyTorch:true CuPy:false numba-cuda:false
	cure --python "$ENV"
	compiles 0 cupy
	compiles 0 numba_cuda
}

@test "the real Triton 3.0 cannot use a ptxas that is much newer than itself" {
	online "$TORCH241" --reinstall --no-deps triton==3.0.0 setuptools
	need "$CU129"
	export TRITON_PTXAS_PATH=$CU129/bin/ptxas
	compiles 1 triton
	judged 0 "$ENV"
	faults warning:wrong-toolkit-selected
	apply_fixes
	compiles 0 triton
	judged 0 "$ENV" --strict
}
