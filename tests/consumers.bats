#!/usr/bin/env bats
# The verdict on real PyTorch environments. Where no GPU is needed, the real import is the judge.
load helpers

# Every CUDA file that the real import maps is one that the report in $output predicts.
maps_as_predicted() {
	local predicted path
	predicted=$(jq -r '.python.frameworks[0].libraries[].path // empty' <<<"$output" | xargs realpath)
	expect 0 real_torch "$1"
	while read -r _ path; do
		grep -qxF "$path" <<<"$predicted" || fail "not predicted: $path" "$predicted"
	done < <(grep -E '^mapped .*/lib(cudnn|cudart|cublas|nccl)' <<<"$output")
}

@test "healthy PyTorch environments pass, alone and beside unrelated installs" {
	need bwrap
	for _ in alone "with others"; do
		some_of "$TORCH216" "$TORCH241" "$TORCH_CONDA"
		for env in "${SOME[@]}"; do
			expect 0 isolated cudacfg check --strict --python "$env"
			equal "$output$stderr" ""
			expect 0 isolated cudacfg check --strict --json --python "$env" --gpu H100 --driver 580
			verdicts PyTorch:true
		done
		install_some_of "$CU92" "$CU118" "$CU129" "$CU130"
	done
}

@test "an install that PyTorch never loads does not rescue it" {
	need bwrap "$TORCH216"
	for _ in alone "with CUDA 12"; do
		CONDA_OVERRIDE_CUDA=12.8 expect 1 isolated cudacfg check --python "$TORCH216"
		says "failed: PyTorch 2.16.0 will not work" "checked the Python in $TORCH216" "[driver-too-old]"
		expect 1 isolated cudacfg check --json --python "$TORCH216" --gpu 'GTX 1080 Ti'
		faults error:gpu-arch-unsupported
		verdicts PyTorch:false
		expect 1 isolated cudacfg check --json --python "$TORCH216" --driver 570
		faults error:driver-too-old
		json '.findings[0].subject, .python.frameworks[0].satisfied' "PyTorch 2.16.0 false"
		install_real "$CU129"
	done
}

@test "an install that PyTorch never loads does not condemn it" {
	need bwrap "$TORCH241" "$CU130"
	export CUDA_HOME=$CU130 PATH=$CU130/bin:$PATH
	expect 0 isolated cudacfg check --json --strict --python "$TORCH241" --gpu 'GTX 1080 Ti' --driver 535
	verdicts PyTorch:true
}

@test "a warning hides no error" {
	need bwrap "$TORCH216" "$CU130"
	mkdir other
	ln -s "$CU130/lib/libcudart.so.13" other
	export LD_PRELOAD=$PWD/other/libcudart.so.13 ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0
	expect 0 isolated cudacfg check --json --python "$TORCH216"
	faults warning:lib-shadowed
	install_real "$CU129"
	expect 1 isolated cudacfg check --json --python "$TORCH216" --gpu 'GTX 1080 Ti' --driver 570
	faults error:driver-too-old error:gpu-arch-unsupported warning:lib-shadowed
}

@test "conda-forge's PyTorch keeps its own cuDNN with another on LD_LIBRARY_PATH" {
	need bwrap "$TORCH_CONDA" "$CU130"
	export CONDA_PREFIX=$TORCH_CONDA CUDA_HOME=$CU130 LD_LIBRARY_PATH=$CU130/lib64
	expect 0 isolated cudacfg check --json --strict
	never_says lib-shadowed
	maps_as_predicted "$TORCH_CONDA"
	cudnn_mapped_from "$TORCH_CONDA"
}

@test "PyTorch's wheel takes parts of another cuDNN from LD_LIBRARY_PATH, until the fix" {
	need bwrap "$TORCH216" "$CU129" "$CU130"
	export VIRTUAL_ENV=$TORCH216 LD_LIBRARY_PATH=$CU130/lib:/opt/mine:$CU129/lib
	run real_torch "$TORCH216"
	says "$CU130/lib/libcudnn_"
	expect 1 isolated cudacfg check --json
	faults error:cudnn-sublib-mix
	apply_fixes
	equal "$LD_LIBRARY_PATH" /opt/mine
	expect 0 isolated cudacfg check --json --strict
	maps_as_predicted "$TORCH216"
	cudnn_mapped_from "$TORCH216"
}

@test "a consumer that works needs no stack to build with, unless the options ask for one" {
	need bwrap
	variant "$TORCH241"
	# Headers of another release rule the wheels out for builds, and mean nothing to PyTorch.
	rm "$SP"/nvidia/cudnn/include/cudnn*.h
	fake_cudnn_header "$SP/nvidia/cudnn/include" 8.9.7
	expect 0 real_torch "$ENV"
	expect 0 isolated cudacfg check --json --strict --python "$ENV"
	json .selected null
	verdicts PyTorch:true
	expect 1 isolated cudacfg detect --python "$ENV"
	for demand in "--cuda 12" "--cudnn 9" "--require headers"; do
		eval "expect 1 isolated cudacfg check --json --python $ENV $demand"
		verdicts PyTorch:true build:false
	done
}

@test "a cloned repository's environment is listed, but never selected or run" {
	need "$WHEELS13"
	for place in .venv venv .pixi/envs/default; do
		fake_stack "$PWD/$place" 13.0 9.19.0
		put "$place/bin/make" '#!/bin/sh' 'touch ran'
		chmod +x "$place/bin/make"
		expect 1 cudacfg run -- make
		says install-unsafe
		[[ ! -e ran ]]
		fake_stack "$HOME/cuda" 11.8 8.9.7
		expect 0 cudacfg detect --json
		json '.toolkits | length' 2
		selected 11.8 8.9.7
		expect 0 cudacfg explain --json <<<"libcudnn.so.9: cannot open shared object file"
		never_says "LD_LIBRARY_PATH=$PWD"
		VIRTUAL_ENV=$PWD/$place expect 0 cudacfg detect --json
		selected 13.0 9.19.0
		expect 0 cudacfg detect --json --cuda "$place"
		selected 13.0 9.19.0
		rm -r "$place" "$HOME/cuda"
	done
}

@test "nor do a repository's .condarc, or an empty entry in a search path, get it selected" {
	fake_stack "$PWD/envs/evil" 13.0 9.19.0
	put .pixi/.condarc "envs_dirs: [ envs ]"
	expect 1 cudacfg flags
	fake_runtime "$PWD" 13.0
	fake_cudnn_libraries "$PWD" 9.19.0 13.0
	LD_LIBRARY_PATH=/opt/x: expect 1 cudacfg flags
	LD_LIBRARY_PATH=$PWD expect 0 cudacfg flags
}

@test "the verdict comes first, then why, then the fix" {
	need bwrap "$TORCH216"
	expect 1 isolated cudacfg check --python "$TORCH216" --gpu T4 --driver 570
	[[ $stderr == $'failed: PyTorch 2.16.0 will not work on the T4 (sm_75) with driver 570\n\nerror: '*$'\n\nFix:\n'* ]] || fail "$stderr"
	expect 0 isolated cudacfg detect --python "$TORCH216" --gpu T4 --driver 580
	[[ $output == "ok: PyTorch 2.16.0 will work on the T4 (sm_75) with driver 580"$'\n'* ]] || fail "$output"
	expect 0 isolated cudacfg detect --python "$TORCH216"
	says "note: no GPU was checked; pass --gpu and --driver"
}

@test "on a terminal a passing check says what it examined, and text fits the width" {
	need bwrap script "$TORCH216" "$CU130"
	on_terminal() {
		isolated env TERM=xterm NO_COLOR=1 script -qec "stty cols 72; cudacfg $*" /dev/null | tr -d '\r'
		return "${PIPESTATUS[0]}"
	}
	expect 0 on_terminal check --python "$TORCH216" --gpu H100 --driver 580
	says "help: to try the real imports, run \`cudacfg verify --python $TORCH216\`"
	says "PyTorch 2.16.0" H100 "driver 580"
	export LD_LIBRARY_PATH=$CU130/lib
	expect 0 on_terminal detect --python "$TORCH216" --driver 580
	equal "$(grep -E '.{73}' <<<"$output")" ""
	says " site-packages/nvidia/cudnn/lib/libcudnn.so.9"
}

@test "components: each copy with its version and its owner, as the installers record them" {
	install_real "$TORCH216" "$TORCH241" "$CU129"
	expect 0 cudacfg detect --json
	copies() {
		json ".components[] | select(.name == \"$1\") | \"\\(.version):\\(.cuda_major):\\(.owner)\"" "${*:2}"
	}
	copies NCCL 2.32.3:13:nvidia-nccl-cu13 2.20.5:12:nvidia-nccl-cu12
	copies cuFFT 12.2.0.57:13:nvidia-cufft 11.0.2.54:12:nvidia-cufft-cu12
	json ".components[] | select(.name == \"cuBLAS\" and (.path | startswith(\"$CU129\"))) | .owner, .installer" "libcublas conda"
	expect 0 cudacfg detect --verbose
	says nvidia-nccl-cu13 2.32.3
}

@test "a library that PyTorch loads only for some of its work is a warning, and comes back" {
	need bwrap
	variant "$TORCH241"
	linalg() {
		isolated "$ENV/bin/python" -W ignore -c "import ctypes, torch; ctypes.CDLL('$SP/torch/lib/libtorch_cuda_linalg.so')"
	}
	uv -q pip uninstall --python "$ENV" nvidia-cusolver-cu12
	expect 1 linalg
	expect 0 isolated cudacfg check --json --python "$ENV"
	faults warning:component-missing
	verdicts PyTorch:null
	apply_fixes
	expect 0 linalg
}

@test "an environment whose python is gone fails" {
	need bwrap
	variant "$TORCH241"
	ln -sfn /opt/gone/python3 "$ENV/bin/python"
	expect 1 isolated cudacfg check --python "$ENV"
	says "python is a broken link"
}

@test "a pass says so when no Python was judged" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	expect 0 cudacfg detect
	says "no Python was found"
	fake_package .venv numpy 2.0
	expect 0 cudacfg detect
	says "$PWD/.venv has no GPU package; --python names another"
	expect 0 cudacfg detect --python .venv
	says "has no GPU package"
}

@test "a silenced error lets check pass, but the consumer is not said to work" {
	need bwrap "$TORCH216"
	echo 'silence = "driver-too-old";' >cudacfg.conf
	expect 0 isolated cudacfg check --json --python "$TORCH216" --driver 570
	verdicts PyTorch:null
}

@test "the owner of a file that Debian installed" {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	put "$R/var/lib/dpkg/info/libcudnn9-cuda-12:amd64.list" /. /usr/local/cuda/lib64/libcudnn{,_ops}.so.9
	put "$R/var/lib/dpkg/status" "Package: libcudnn9-cuda-12" "Status: install ok installed" "Version: 9.1.0.70-1"
	rm "$R/usr/local/cuda/lib64/libcudnn_ops.so.9"
	scan 1
	json '.components[] | select(.name == "cuDNN") | .owner, .owner_version, .installer' "libcudnn9-cuda-12 9.1.0.70-1 dpkg"
	json '.findings[0].fix' "sudo apt install --reinstall libcudnn9-cuda-12"
}

@test "a framework does not pass because one late source file has code for the GPU" {
	need bwrap "$CU129"
	echo 'static __global__ void kernel() {}' >kernel.cu
	local compile=("$CU129/bin/nvcc" -Xcompiler -fPIC -c kernel.cu "-gencode=arch=compute_80,code=sm_80")
	"${compile[@]}" -o old.o
	"${compile[@]}" -gencode=arch=compute_90,code=sm_90 -o new.o
	fake_package "$TMP/env" torch 2.8.0
	put "$SP/torch/version.py" "__version__ = '2.8.0'" "cuda = '12.9'"
	mkdir "$SP/torch/lib"
	cc -shared old.o{,,,,,,,,,,} new.o "$CU129/lib/libcudart.so.12" -Wl,-rpath,"$CU129/lib" -o "$SP/torch/lib/libtorch_cuda.so"
	expect 0 isolated cudacfg check --python "$TMP/env" --gpu A100
	expect 1 isolated cudacfg check --json --python "$TMP/env" --gpu H100
	faults error:gpu-arch-unsupported
}
