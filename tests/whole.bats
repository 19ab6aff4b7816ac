#!/usr/bin/env bats
# A stack is more than its cuDNN: its other components, its nvcc, and its architectures.
# shellcheck disable=SC2016,SC2034
load helpers
load builds

@test "flags and the .pc file reach every component of wheels, and --with links them" {
	need pkg-config "$TORCH241"
	printf '#include <%s.h>\n' nvrtc cusparse nccl cufft >parts.c
	echo 'int main(void) { int a, b; return nvrtcVersion(&a, &b) || ncclGetVersion(&a) || cufftGetVersion(&b); }' >>parts.c
	variant "$TORCH241"
	TOOLKIT=$ENV CUDNN=$ENV
	cp -r "$WHEELS12"/lib/python3*/site-packages/nvidia/cuda_nvcc "$SP/nvidia"
	mkdir "$SP/nvidia/cuda_runtime/include/nv"
	cp -r "$CU120"/targets/*/include/nv "$SP/nvidia/cuda_runtime/include"
	rivalled cudacfg write --python "$ENV" --with 'nvrtc,NCCL>=2.20,cufft' cudnn-env.pc
	for flags in "$(pkg-config --cflags --libs ./cudnn-env.pc)" "$(rivalled cudacfg flags --python "$ENV" --with nvrtc,nccl --with cufft)"; do
		traced sh -c "cc parts.c -o app $flags"
		all_from_stack nvrtc.h cusparse.h nccl.h cufft.h libnccl.so libcufft.so
		LD_LIBRARY_PATH=$CU130/lib traced ./app
		all_from_stack libnvrtc.so libnccl.so libcufft.so
	done
}

@test "--with passes over a stack that lacks the component, and its fix brings it" {
	install_real "$CU129_FULL" "$CU130"
	expect 0 cudacfg check --json --with curand
	selected 12.9 9.10.2
	expect 2 cudacfg flags --with kurand
	says kurand curand
	expect 1 cudacfg check --with 'curand>=11'
	says "its cuRAND is 10.3"
	expect 0 cudacfg flags --cuda "$CU129_FULL" --with nccl --search "$TORCH241"
	says "$TORCH241/lib/python3.11/site-packages/nvidia/nccl/lib"
	variant "$TORCH216_NVCC"
	uv pip uninstall -q --python "$ENV" nvidia-curand
	expect 1 cudacfg check --json --python "$ENV" --cuda "$ENV" --with curand
	json '[.findings[] | select(.severity == "error").id] | unique[]' component-missing
	apply_fixes
	expect 0 cudacfg check --python "$ENV" --cuda "$ENV" --with curand
}

@test "--with and --cudnn none are settings too, and are pinned for a team" {
	install_real "$CU129_FULL"
	expect 0 cudacfg write --with curand --cudnn none cudacfg.conf
	expect 0 cudacfg flags --libs
	says -lcurand
	never_says cudnn
	expect 0 cudacfg flags --libs --cudnn 9
	says -lcudnn
}

@test "--cudnn none serves a machine with only a toolkit, and the message about cuDNN names it" {
	need pkg-config cmake
	fake_toolkit "$HOME/cuda" 12.4
	for command in detect check flags "write x.pc" "run -- true"; do
		# shellcheck disable=SC2086
		expect 1 cudacfg $command
		says "--cudnn none"
		eval "expect 0 cudacfg ${command%% *} --cudnn none $(cut -sd' ' -f2- <<<"$command")"
	done
	expect 0 cudacfg detect --json --cudnn none
	json '.selected.cudnn' null
	expect 2 cudacfg verify --cudnn none
	cudacfg write --cudnn none env.{sh,fish} x.{cmake,ini,mk,module}
	expect 1 grep -E 'CUDNN_(ROOT|PATH|INCLUDE)[A-Z_]*[ =}]+.?/|lcudnn|libcudnn' env.{sh,fish} x.*

	install_real "$CU129"
	cudacfg write --cudnn none --cuda 12.9 --arch sm_80 x.pc
	echo 'int runtime_of_kernel(void); int main(void) { return runtime_of_kernel() != 12090; }' >main.c
	eval "$(pkg-config --variable=nvcc ./x.pc) $(pkg-config --variable=nvcc_flags ./x.pc) $PROJECTS/kernel.cu main.c $(pkg-config --variable=nvcc_libs ./x.pc)"
	./a.out
	expect 0 ldd a.out
	never_says cudnn
}

@test "why flags a program that loads two majors of one library" {
	need "$CU129" "$CU130"
	echo 'int main(void) { return 0; }' >main.c
	for other in "$CU130/lib/libcudart.so.13" "$CU129/lib/libcudart.so.12"; do
		cc -shared -o libpart.so main.c -Wl,--no-as-needed "$other" -Wl,-rpath,"${other%/*}"
		cc main.c -o "app${other##*.}" -Wl,--no-as-needed -L. -lpart "$CU129/lib/libcudart.so.12" -Wl,-rpath,"$PWD:$CU129/lib"
		expect 0 cudacfg why --json "app${other##*.}"
		if [[ $(ldd "app${other##*.}" | grep -c libcudart) == 2 ]]; then
			faults warning:soname-major-mismatch
			says "two majors of" "for libpart.so"
			flagged=$other
		else
			faults
		fi
	done
	equal "$flagged" "$CU130/lib/libcudart.so.13"
}

@test "--require nvcc judges the one on PATH, which may be too old for the GPU" {
	install_real "$CU120" "$CU129"
	local build=(nvcc -arch=sm_120 -c "$PROJECTS/kernel.cu")
	PATH=$CU120/bin:$PATH
	expect 0 cudacfg check --require nvcc --arch sm_80
	expect 1 "${build[@]}"
	expect 1 cudacfg check --json --require nvcc --arch sm_120
	says "a build will call the nvcc of CUDA 12.0"
	apply_fixes
	expect 0 cudacfg check --require nvcc --arch sm_120
	expect 0 "${build[@]}"
}

# What PyTorch itself says of the nvcc that it finds.
torch_accepts_nvcc() {
	"$1/bin/python" -B -W ignore -c 'from torch.utils import cpp_extension as e; e._check_cuda_version("g++", e.TorchVersion("11.0"))'
}

@test "--require nvcc agrees with PyTorch on the nvcc for its extensions, and its fixes cure" {
	need "$TORCH241_EXT"
	install_real "$CU130"
	export CUDA_HOME=$CU130
	expect 0 cudacfg check --python "$TORCH241_EXT"
	expect 1 torch_accepts_nvcc "$TORCH241_EXT"
	expect 1 cudacfg check --json --python "$TORCH241_EXT" --require nvcc --search "$CU120"
	faults error:wrong-toolkit-selected
	apply_fixes
	expect 0 torch_accepts_nvcc "$TORCH241_EXT"
	expect 0 cudacfg check --python "$TORCH241_EXT" --require nvcc
}

@test "without an nvcc, run says what to install, and that gives PyTorch one" {
	variant "$TORCH216_NVCC"
	uv pip uninstall -q --python "$ENV" nvidia-cuda-{nvcc,crt} nvidia-nvvm
	expect 0 isolated cudacfg run --python "$ENV" -- true setup.py
	says "builds extensions only with an nvcc of CUDA 13"
	run_quoted "to get one:"
	expect 0 isolated cudacfg run --python "$ENV" --gpu "RTX 4090" -- \
		sh -c 'nvcc -arch=sm_89 -c "$1" && echo "$TORCH_CUDA_ARCH_LIST"' setup.py "$PROJECTS/kernel.cu"
	equal "$output" 8.9+PTX
	never_says warning
	TORCH_CUDA_ARCH_LIST=8.0 expect 0 cudacfg run --python "$ENV" -- printenv TORCH_CUDA_ARCH_LIST
	equal "$output" 8.0
}

@test "write warns of a stack without nvcc" {
	need "$WHEELS12" "$CU130"
	expect 0 cudacfg write --python "$WHEELS12" cuda.cmake
	says "kernels cannot be built" "to get one:"
	expect 0 cudacfg write --cuda "$CU130" cuda.cmake
	never_says warning
}

# builds_kernel OPTION...: with the real CMake, and leaves the architectures of the object in $output.
builds_kernel() {
	rm -rf b
	cudacfg write cuda.cmake "$@"
	cmake -G Ninja -B b -C cuda.cmake
	ninja -C b
	expect 0 cudacfg why --json --no-deps b/libkernel.a
}

@test "with no GPU a project is built for the common ones, and CMake gets no family name" {
	slow
	need cmake ninja
	install_real "$CU129"
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p CUDA)' "add_library(kernel $PROJECTS/kernel.cu)"
	builds_kernel
	json '.built_for.cubin[]' "sm_70 sm_80 sm_90 sm_100 sm_120"
	builds_kernel --arch sm_100f
	json '.built_for.cubin[]' "sm_100a sm_103a"
	CUDAARCHS=86 builds_kernel
	json '.built_for.cubin[]' sm_86
}

# nccl_wheel ENV CUDA-MAJOR VERSION: beside a runtime, by which the scan finds the folder.
nccl_wheel() {
	fake_package "$1" "nvidia_nccl_cu$2" "$3"
	fake "$SP/nvidia/nccl/lib/libnccl.so.2"
	put "$SP/nvidia/nccl/include/nccl.h"
	put "$SP/nvidia_nccl_cu$2-$3.dist-info/RECORD" nvidia/nccl/lib/libnccl.so.2,,
	fake_runtime "$SP/nvidia/cuda_runtime/lib" 12.1
}

@test "--with borrows no copy that is for another CUDA, or that anyone may write to" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	nccl_wheel "$TMP/envs/cuda13" 13 2.28.3
	nccl_wheel "$TMP/envs/old" 12 2.20.5
	nccl_wheel "$TMP/envs/new" 12 2.27.5
	expect 0 cudacfg flags --cuda "$HOME/cuda" --with nccl --search "$TMP/envs"
	says "-L$TMP/envs/new/"
	chmod o+w "$SP/nvidia/nccl/lib/libnccl.so.2"
	expect 0 cudacfg flags --cuda "$HOME/cuda" --with nccl --search "$TMP/envs"
	says "-L$TMP/envs/old/"
}

@test "PyTorch borrows no nvcc that anyone may write to" {
	need bwrap "$TORCH241"
	fake_toolkit "$HOME/cuda-12.1" 12.1
	fake_toolkit "$HOME/cuda-12.4" 12.4
	for release in 12.1 12.4; do
		expect 0 isolated cudacfg run --python "$TORCH241" -- sh -c 'readlink "$CUDA_HOME/bin/nvcc"'
		equal "$output" "$HOME/cuda-$release/bin/nvcc"
		chmod o+w "$output"
	done
}
