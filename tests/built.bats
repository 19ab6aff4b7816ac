#!/usr/bin/env bats
# check --build on folders that the real CMake and Meson configured beside a rival CUDA. The real
# compiler and linker say whether a build is mixed, before the fix and after it.
# shellcheck disable=SC2016,SC2153
load helpers
load builds

judge() {
	expect "$1" rivalled cudacfg check --json --build "${@:2}" "${STACK[@]}"
}

foreign_files() {
	json '.build.files | map(select(.in_stack | not).name) | sort[]' "$*"
}

# Pastes the fix, and builds.
cured_by_fix() {
	rivalled bash -ec "$(jq -r '.findings[0].fix' <<<"$output")"
	judge 0 b
	traced "$@"
	all_from_stack cudnn.h curand.h cicc libcudnn.so
}

@test "a CMake folder that took the rival's files, with Ninja and with Make, and the fix" {
	need cmake ninja make
	use_stack mixed
	for generator in Ninja "Unix Makefiles"; do
		rm -rf b
		rivalled cmake -G "$generator" -B b -S "$PROJECTS" -DMY_DNN_HEADERS="$(echo "$CUDNN"/lib/*/*/nvidia/cudnn/include)" -DMINE=kept
		judge 1 b
		json '.build.files[] | select(.name | test("cudnn|nvcc")) | "\(.name):\(.in_stack)"' "nvcc:false libcudnn.so:false cudnn.h:true"
		json '.build.files[] | select(.name == "libcudnn.so") | .settings[], (.stack_path | startswith("'"$CUDNN"'"))' "MY_DNN_LIBRARY true"
		cured_by_fix cmake --build b
		grep -q '^MINE.*=kept' b/CMakeCache.txt
	done
}

@test "a folder of the old FindCUDA, and the fix" {
	need cmake ninja
	use_stack wheels
	rivalled cmake -G Ninja -B b -S "$PROJECTS" -DOLD=ON
	expect 1 rivalled cudacfg check --build b "${STACK[@]}"
	says CUDA_NVCC_EXECUTABLE CUDA_curand_LIBRARY
	judge 1 b
	cured_by_fix ninja -C b
}

@test "a Meson folder, and the fix" {
	need meson ninja
	use_stack conda
	rivalled meson setup b "$PROJECTS" -Ddependency=true
	judge 1 b
	json '.findings[].id' "wrong-toolkit-selected header-lib-mismatch header-lib-mismatch"
	cured_by_fix ninja -C b
}

@test "dlib with the wheel's header and the system's library, as a static library, and the fix" {
	need cmake ninja "$RELEASES"
	use_stack wheels
	rivalled cudacfg write "${STACK[@]}" --format prefix cuda
	expect 0 rivalled cmake -G Ninja -B b -S "$RELEASES"/dlib-*/dlib -DCMAKE_CUDA_COMPILER="$PWD/cuda/bin/nvcc" \
		-DCMAKE_CUDA_ARCHITECTURES=80 -DCUDNN_INCLUDE_PATH="$PWD/cuda/include" -DDLIB_NO_GUI_SUPPORT=ON \
		-DDLIB_{USE_{BLAS,LAPACK,FFMPEG},{PNG,JPEG,GIF,WEBP,JXL}_SUPPORT}=OFF
	says "DLIB WILL USE CUDA"
	grep -qx 'CUDNN_LIBRARY_PATH:FILEPATH=/usr/local/.*' b/CMakeCache.txt || fail "$(grep CUDNN b/CMakeCache.txt)"
	judge 1 b
	json '.build.files[] | select(.name == "libcudnn.so") | .in_stack, .settings[]' "false CUDNN_LIBRARY_PATH"
	rivalled bash -ec "$(jq -r '.findings[0].fix' <<<"$output")"
	judge 0 b
	grep -qx "CUDNN_LIBRARY_PATH:.*=$CUDNN/.*" b/CMakeCache.txt
}

@test "compile_commands.json: only what a source includes counts" {
	use_stack conda
	cudacfg write "${STACK[@]}" --format prefix cuda
	put ./plain.c '#include <cuda_runtime_api.h>' '#ifdef WITH_DNN' '#include "dnn.h"' '#endif' '/*' '#include <nvrtc.h>' '*/'
	put ./dnn.h '#include <cudnn.h>'
	toolkit=$(echo "$TOOLKIT"/targets/*/include)
	while read -r status foreign flags; do
		jq -n --arg dir "$PWD" --arg line "cc $flags -c plain.c" '[{directory: $dir, command: $line, file: "plain.c"}]' >compile_commands.json
		judge "$status" compile_commands.json
		foreign_files "${foreign#-}"
		json .build.links_examined false
		equal "$(rivalled sh -c "cc $flags -M plain.c" | grep -oE '/usr/local/[^ ]*/(cudnn|cuda_runtime_api)\.h' | sed 's|.*/||')" "${foreign#-}"
	done <<-END
		0 - -I$toolkit
		1 cudnn.h -I$toolkit -DWITH_DNN
		0 - -isystem cuda/include -DWITH_DNN
		1 cuda_runtime_api.h -O2
	END
}

@test "every way to reach a header that the stack lacks is seen, and only those that the compiler takes" {
	use_stack conda
	cudacfg write "${STACK[@]}" --format prefix cuda
	while IFS='|' read -r flags source; do
		printf '#include <cuda_runtime_api.h>\n%b\n' "${source//OR/||}" >a.c
		jq -n --arg dir "$PWD" --arg line "cc -Icuda/include $flags -c a.c" '[{directory: $dir, command: $line}]' >compile_commands.json
		taken=$(rivalled sh -c "cc -Icuda/include $flags -M a.c" | grep -cE '/usr/local/[^ ]*/(cufft|nvToolsExt)\.h') || true
		judge "$taken" . || fail "for $flags $source"
		outcomes+=$taken
	done <<-'END'
		|#include <nvtx3/nvToolsExt.h>
		-include cufft.h|
		|#define H <cufft.h>\n#include H
		-DA|#if defined(A) OR \\\n defined(B)\n#include <cufft.h>\n#endif
		-DA|#if defined A && !defined(A) // never\n#include <cufft.h>\n#endif
		|#if CUDART_VERSION >= 11000\n#include <cufft.h>\n#endif
		|#if (CUDART_VERSION >= 13000)\n#include <cufft.h>\n#endif
		-DA=0|#ifndef A\n#define A 1\n#endif\n#if A\n#include <cufft.h>\n#endif
		-DA=2|#if A == 1\n#elif A > 1\n#include "cufft.h"\n#endif
	END
	equal "$outcomes" 111101001
	printf '#include <cuda_runtime_api.h>\n#if __GNUC__ * 2 > 3\n#include <cufft.h>\n#endif\n' >a.c
	judge 0 .
	faults warning:header-lib-mismatch
	judge 1 . --strict
}

@test "what only FindCUDA's scripts, a precompiled header or the linker's own flags name" {
	need cmake make ninja
	use_stack conda
	rivalled cudacfg write "${STACK[@]}" cuda.cmake
	put ./a.cu '#include <cufft.h>'
	put ./a.c 'int main(void) { return 0; }'
	while IFS='|' read -r generator foreign lines; do
		printf 'cmake_minimum_required(VERSION 3.18)\nproject(p C CXX)\n%b\n' "$lines" >CMakeLists.txt
		rm -rf b
		rivalled cmake -Wno-dev -G "$generator" -B b -C cuda.cmake
		judge 1 b
		foreign_files "$foreign"
	done <<-'END'
		Ninja|cufft.h libcufft.so|find_package(CUDA)\ncuda_add_library(a a.cu)
		Unix Makefiles|cufft.h libcufft.so|find_package(CUDA)\ncuda_add_library(a a.cu)
		Ninja|cufft.h|add_executable(a a.c)\ntarget_precompile_headers(a PRIVATE <cufft.h>)
		Ninja|libcufft.so|add_executable(a a.c)\ntarget_link_options(a PRIVATE -Wl,-lcufft)
	END
}

@test "a configuration that stopped does not pass, and the fix calls the CMake that made the folder" {
	need "$NEW_TOOLS" ninja
	use_stack wheels
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 4.0)' 'project(p C CXX)' 'find_package(CUDAToolkit REQUIRED)' \
		'if(STOP)' 'message(FATAL_ERROR stop)' 'endif()' 'add_executable(a a.c)' 'target_link_libraries(a CUDA::cublas CUDA::culibos)'
	put ./a.c '#include <cublas_v2.h>' 'int main(void) { return !cublasGetCudartVersion(); }'
	expect 1 rivalled cudacfg run "${STACK[@]}" -- "$NEW_TOOLS/bin/cmake" -G Ninja -B stopped -DSTOP=ON
	judge 1 stopped
	says "did not finish"
	rivalled "$NEW_TOOLS/bin/cmake" -G Ninja -B b
	judge 1 b
	foreign_files cublas_v2.h libcublas.so libcublasLt.so libculibos.a
	rivalled bash -ec "$(jq -r '.findings[0].fix' <<<"$output")"
	judge 0 b
	traced ninja -C b
	all_from_stack cublas_api.h libcublas.so
	b/a
}

@test "a library that CMake did not find fails the folder, though its commands were written" {
	need cmake "$CU129"
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' 'find_library(CUDA_LIB absent)' \
		'add_executable(a a.c)' 'target_link_libraries(a cudart ${CUDA_LIB})'
	put ./a.c 'int main(void) { return 0; }'
	expect 1 cudacfg run --cuda "$CU129" -- cmake -B b
	expect 1 cudacfg check --build b --cuda "$CU129"
	says "did not finish" "CUDA_LIB was not found"
}

@test "an ExternalProject is a build of its own, with a fix of its own" {
	need cmake ninja make
	use_stack conda
	rivalled cudacfg write "${STACK[@]}" cuda.cmake
	put inner/CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' 'add_executable(a a.c)' 'target_link_libraries(a cudart)'
	put inner/a.c '#include <cuda_runtime_api.h>' 'int main(void) { return CUDART_VERSION / 1000; }'
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' 'include(ExternalProject)' \
		'ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner BINARY_DIR inner BUILD_ALWAYS ON INSTALL_COMMAND "")'
	for generator in Ninja "Unix Makefiles"; do
		rm -rf b
		rivalled cmake -G "$generator" -B b -C cuda.cmake
		judge 1 b --strict
		says "gets none of its settings"
		rivalled cmake --build b
		expect 13 rivalled b/inner/a
		judge 1 b
		rivalled bash -ec "$(jq -r '.findings[0].fix' <<<"$output")"
		judge 0 b --strict
		rivalled cmake --build b
		expect 12 rivalled b/inner/a
	done
}

@test "CCCL's CMake package comes from the wheels, also after the fix and with the newest CMake" {
	need "$NEW_TOOLS" cmake ninja
	use_stack wheels
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p CXX CUDA)' 'find_package(CCCL CONFIG REQUIRED)' \
		'add_library(a a.cu)' 'target_link_libraries(a CCCL::CCCL)'
	put ./a.cu '#include <thrust/version.h>' '#include <thrust/pair.h>'
	for cmake in cmake "$NEW_TOOLS/bin/cmake"; do
		rm -rf b
		rivalled "$cmake" -G Ninja -B b
		judge 1 b
		json '.build.files[] | select(.name | startswith("thrust")).settings[]' CCCL_DIR
		rivalled bash -ec "$(jq -r '.findings[0].fix' <<<"$output")"
		judge 0 b
		traced ninja -C b
		equal "$(grep /thrust/version.h "$TMP/opened" | grep -c -v "^$TOOLKIT/")" 0
		all_from_stack thrust/version.h
	done
}

@test "a build of another whole stack is named as that, and one without CUDA does not pass" {
	need cmake ninja
	install_real "$CU129_FULL" "$CU130"
	cudacfg run --cuda 12 --arch sm_80 -- cmake -G Ninja -B b -S "$PROJECTS"
	expect 1 cudacfg check --build b
	says "consistent with"
	expect 0 cudacfg check --build b --cuda 12
	put plain/CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' 'option(USE_CUDA "" OFF)' 'add_executable(app main.c)'
	put plain/main.c 'int main(void) { return 0; }'
	cmake -G Ninja -B plain/b -S plain
	expect 1 cudacfg check --build plain/b
	says "uses no CUDA at all" "USE_CUDA is OFF"
}

@test "what is no configured build is refused with the cause" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	while IFS='|' read -r name text message; do
		put "./b/$name" "$text"
		expect 2 cudacfg check --build b
		says "$message"
		rm -r b
	done <<-'END'
		CMakeLists.txt|project(p)|not a configured build folder
		compile_commands.json|[{"command": |compile_commands.json:2:
		compile_commands.json|{}|not a list of compile commands
		compile_commands.json|[{"file": "a.c"}]|entry 1 has neither
		build.ninja|include rules.ninja|rules.ninja
	END
	expect 2 cudacfg check --build nowhere
	says "No such file"
}

# kernel_project LANGUAGES [LINE...]: a CMake project of one kernel.
kernel_project() {
	put ./a.cu '__global__ void k() {}'
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' "project(p $1)" "${@:2}"
	rm -rf b
}

# one_command FLAGS: a compile_commands.json that calls $NVCC.
one_command() {
	put ./a.cu '__global__ void k() {}'
	jq -n --arg dir "$PWD" --arg line "$NVCC $1 -c a.cu" '[{directory: $dir, command: $line}]' >compile_commands.json
}

strictly() {
	expect "$1" cudacfg check --json --strict --build "${@:2}" --cuda "${NVCC%/bin/nvcc}"
}

# cured_for OPTION...: after the fix, b passes and builds.
cured_for() {
	apply_fixes
	strictly 0 b "$@"
	expect 0 ninja -C b -v
}

@test "a host compiler is refused where the real nvcc refuses it" {
	need "$CU120" "$CU129"
	NVCC=$CU120/bin/nvcc
	new=$(echo "$CU129"/bin/*-g++)
	mkdir new
	ln -s "$new" new/gcc
	echo "-ccbin $new" >flags
	while IFS='|' read -r wanted setting flags; do
		one_command "$flags"
		expect "$wanted" env "$setting" cudacfg check --json --strict --build . --cuda "$CU120"
		((!wanted)) || faults error:host-toolchain-too-new
		# shellcheck disable=SC2086
		expect "$wanted" env "$setting" "$NVCC" $flags -E a.cu -o a.ii
	done <<-END
		0|A=|
		1|A=|-ccbin $new
		1|A=|--compiler-bindir=./new
		1|A=|--options-file=flags
		0|A=|-ccbin=$new -ccbin g++
		1|PATH=$PWD/new:$PATH|
		0|NVCC_CCBIN=$new|
		1|NVCC_APPEND_FLAGS=-ccbin $new|-ccbin g++
		0|NVCC_PREPEND_FLAGS=-ccbin $new|-ccbin g++
	END
	one_command "-ccbin $new -allow-unsupported-compiler"
	strictly 1 .
	faults warning:host-toolchain-too-new
}

@test "NVCC_CCBIN counts for an nvcc that reads it, Clang has its own limit, and no named compiler is run" {
	need "$CU129"
	NVCC=$CU129/bin/nvcc
	put tools/clang++-30 '#!/bin/sh' "touch $PWD/ran"
	cp tools/clang++-30 tools/g++
	chmod +x tools/*
	one_command ""
	NVCC_CCBIN=$PWD/tools/clang++-30 strictly 1 .
	says "accepts Clang up to 19"
	one_command "-ccbin tools/g++"
	strictly 0 .
	[[ ! -e ran ]]
}

@test "the fix for a host compiler cures FindCUDA, CMake's language and Meson" {
	slow
	need cmake meson ninja "$CU120" "$CU129"
	NVCC=$CU120/bin/nvcc
	new=$(echo "$CU129"/bin/*-g++)
	mkdir new
	ln -s "$new" new/gcc
	cudacfg write --cuda "$CU120" cuda.cmake
	for setting in "CUDA_HOST_COMPILER=$new" "CUDA_NVCC_FLAGS=-O2;-ccbin;$new"; do
		kernel_project "C CXX" 'find_package(CUDA)' 'cuda_add_library(a a.cu)'
		cmake -G Ninja -B b -C cuda.cmake "-D$setting"
		expect 1 ninja -C b
		says "unsupported GNU version"
		strictly 1 b
		faults error:host-toolchain-too-new
		cured_for
	done
	kernel_project "CXX CUDA" 'add_library(a a.cu)'
	expect 1 cmake -G Ninja -B b -C cuda.cmake "-DCMAKE_CUDA_HOST_COMPILER=$new"
	strictly 1 b
	cured_for
	rm -r b
	cmake -G Ninja -B b -C cuda.cmake
	PATH=$PWD/new:$PATH strictly 1 b
	PATH=$PWD/new:$PATH cured_for
	put ./meson.build "project('p', 'cpp', 'cuda')" "static_library('a', 'a.cu')"
	rm -r b
	CUDACXX=$NVCC PATH=$CU120/bin:$PATH meson setup b
	PATH=$PATH:$CU120/bin
	meson configure b "-Dcuda_ccbindir=$new"
	expect 1 ninja -C b
	strictly 1 b
	cured_for
}

@test "architectures: those that leave out the GPU, that nvcc does not know, or that nobody asked for" {
	need "$CU130"
	NVCC=$CU130/bin/nvcc
	echo '--generate-code arch=compute_90,code=sm_90' >flags
	while IFS='|' read -r fault options flags message; do
		one_command "$flags"
		# shellcheck disable=SC2086
		strictly "$((${#fault} > 0))" . $options
		faults "$fault"
		says "$message"
	done <<-'END'
		|--arch sm_80|-arch=sm_80
		|--gpu A10|-gencode arch=compute_75,code=[compute_75,sm_80]
		|--arch sm_90|-arch sm_90a
		|--arch sm_80|-ptx
		||-arch=all
		warning:gpu-arch-unsupported|--gpu A100||takes its default, sm_75
		warning:gpu-arch-unsupported|--gpu A100|-arch=native|finds no GPU
		error:gpu-arch-unsupported|--gpu A100|-optf flags
		error:gpu-arch-unsupported|--gpu A100|-arch=compute_75 -code=sm_75
		error:gpu-arch-unsupported||-gencode=arch=compute_70,code=sm_80|cannot compile for sm_70
		warning:gpu-arch-surplus|--arch sm_80|-arch=all-major --threads 4|5 more architectures
	END
	one_command -arch=sm_90
	echo 'arch = "sm_80";' >wish.conf
	strictly 1 . --config wish.conf
	faults error:gpu-arch-unsupported
}

@test "a GPU that the architectures leave out is a warning on this machine, and an error in a report" {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	fake_driver 550.54.14 "NVIDIA A100-SXM4-40GB"
	put "$R/b/compile_commands.json" '[{"directory": "/b", "command": "/usr/local/cuda/bin/nvcc -arch=sm_90 -c a.cu"}]'
	rm "$HOME/.config/cudacfg/cudacfg.conf"
	expect 1 cudacfg check --json --strict --root "$R" --build /b
	faults warning:gpu-arch-unsupported
	cudacfg detect --json --root "$R" >report.json
	expect 1 cudacfg check --json --root "$R" --build /b --target report.json
	faults error:gpu-arch-unsupported
	sed -i s/sm_90/native/ "$R/b/compile_commands.json"
	expect 0 cudacfg check --strict --root "$R" --build /b
}

@test "the fix sets the architectures wherever CMake or Meson holds them, or names the line" {
	slow
	need cmake meson ninja "$CU129"
	NVCC=$CU129/bin/nvcc
	cudacfg write --cuda "$CU129" cuda.cmake
	while IFS='|' read -r fault languages setting lines; do
		kernel_project "$languages" "$(printf %b "$lines")"
		cmake -G Ninja -B b -C cuda.cmake "-D$setting" || [[ $fault == *build-path-missing* ]]
		strictly 1 b --gpu A100
		faults "$fault"
		cured_for --gpu A100
		rm -r b/CMakeFiles/a.dir/*.o
		equal "$(NVCC_APPEND_FLAGS=-Xptxas=-v ninja -C b 2>&1 | grep -o "for 'sm_[0-9]*'")" "for 'sm_80'"
	done <<-'END'
		error:gpu-arch-unsupported|CUDA|CMAKE_CUDA_ARCHITECTURES=90|add_library(a a.cu)
		error:build-path-missing error:gpu-arch-unsupported|CUDA|CMAKE_CUDA_ARCHITECTURES=35|add_library(a a.cu)
		error:build-path-missing warning:gpu-arch-unsupported|CUDA|CMAKE_CUDA_ARCHITECTURES=native|add_library(a a.cu)
		warning:gpu-arch-unsupported|CUDA|CMAKE_CUDA_ARCHITECTURES=OFF|add_library(a a.cu)
		warning:gpu-arch-surplus|CUDA|CMAKE_CUDA_FLAGS=--threads 4|set(MY_GPUS 60 61 70 75 80 86 89 90 120 CACHE STRING "")\nset(CMAKE_CUDA_ARCHITECTURES ${MY_GPUS})\nadd_library(a a.cu)
		warning:gpu-arch-unsupported|C CXX|A=|find_package(CUDA)\ncuda_add_library(a a.cu)
		error:gpu-arch-unsupported|C CXX|CUDA_NVCC_FLAGS=-O2 -gencode arch=compute_90,code=sm_90|find_package(CUDA)\ncuda_add_library(a a.cu)
		warning:gpu-arch-surplus|C CXX|CUDA_ARCH_LIST=7.0;7.5;8.0+PTX|find_package(CUDA)\ncuda_select_nvcc_arch_flags(F ${CUDA_ARCH_LIST})\ncuda_add_library(a a.cu OPTIONS ${F})
	END
	kernel_project CUDA 'set(CMAKE_CUDA_ARCHITECTURES 70 80 90 CACHE STRING "" FORCE)' 'add_library(a a.cu)'
	cudacfg run --cuda "$CU129" --arch sm_80 -- cmake -G Ninja -B b -C cuda.cmake -DCMAKE_CUDA_ARCHITECTURES=80
	strictly 1 b --arch sm_80
	says "2 more architectures" CMakeLists.txt:3
	PATH=$PATH:$CU129/bin
	put ./meson_options.txt "option('cc_cuda', type: 'string', value: '')"
	put ./meson.build "project('p', 'cpp', 'cuda')" "sm = get_option('cc_cuda')" \
		"shared_library('a', 'a.cu', cuda_args: sm == '' ? [] : ['-arch=sm_' + sm])"
	for setting in cc_cuda= cc_cuda=90 cuda_args=-arch=sm_90; do
		rm -r b
		meson setup b "-D$setting"
		strictly 1 b --gpu A100
		cured_for --gpu A100
		says sm_80
	done
}

@test "a folder that has the stack's settings is not told to take them again" {
	need cmake meson ninja "$CU130"
	use_stack conda
	rivalled cudacfg write "${STACK[@]}" cuda.cmake
	other=$CU130/include
	put ./a.c '#include <cuda_runtime_api.h>' 'int main(void) { return 0; }'
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' "include_directories($other)" 'add_executable(a a.c)'
	put ./meson.build "project('p', 'c')" "executable('a', 'a.c'," "c_args: '-I$other')"
	rivalled cmake -G Ninja -B file -C cuda.cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
	rivalled cudacfg run "${STACK[@]}" -- cmake -G Ninja -B run
	rivalled cudacfg run "${STACK[@]}" -- meson setup meson
	rivalled meson setup fixed
	judge 1 fixed
	rivalled bash -ec "$(jq -r '.findings[0].fix' <<<"$output")"
	mkdir bare
	cp file/compile_commands.json bare
	for folder in file run meson fixed bare; do
		judge 1 $folder
		json '.findings[].fix | test("change that in .*/(CMakeLists.txt|meson.build):3$") and (contains("cudacfg ") | not)' true
	done
	sed -i /include_directories/d CMakeLists.txt
	echo '#include <cufft.h>' >>a.c
	rivalled cmake file
	judge 1 file
	json '.findings[].fix | contains("libcufft-dev"), contains("cmake")' "true false"
}
