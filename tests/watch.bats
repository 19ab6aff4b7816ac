#!/usr/bin/env bats
# `run` watches real builds beside a rival CUDA. Each program prints what it was compiled with and what it loads.
# shellcheck disable=SC2016,SC2034,SC2153
load helpers
load builds

# conda's CUDA 12.9, which has no nvrtc.h, beside a CUDA 13.0 that has.
small_stack() {
	need "$CU129" "$@"
	RIVAL=$CU130 TOOLKIT=$CU129 CUDNN=$CU129 STACK=(--cuda "$CU129" --cudnn "$CU129" --arch sm_80)
	# GCC ignores an -I that names one of its default folders.
	DEFAULT_HEADERS=none
	put ./dnn.c '#include <cudnn.h>' '#include <stdio.h>' \
		'int main(void) { printf("%d %zu\n", CUDNN_VERSION, cudnnGetVersion()); return 0; }'
}

# strictly STATUS COMMAND...
strictly() {
	expect "$1" rivalled cudacfg run --strict "${STACK[@]}" -- "${@:2}"
}

is_clean() {
	strictly 0 "$@"
	equal "$stderr" ""
}

# Pastes the fix.
cured_by_fix() {
	expect 0 rivalled bash -ec "$(sed '1,/^Fix:/d' <<<"$stderr")"
	equal "$stderr" ""
	loads_stack "$@"
}

# The program was compiled for the stack's cuDNN, and gets it outside `run`.
loads_stack() {
	expect 0 rivalled "$1"
	equal "$output" "91002 91002"
}

@test "a hard-coded folder is named, fails only with --strict, and the fix cures it" {
	small_stack
	expect 0 rivalled cudacfg run "${STACK[@]}" -- cc -I/usr/local/cuda/include dnn.c -lcudnn
	says "warning: the build took files from outside the stack" "cudnn.h and" "in /usr/local/cuda/include (cuDNN 9.19"
	expect 0 rivalled ./a.out
	equal "$output" "91900 91002"
	strictly 1 cc -I/usr/local/cuda/include dnn.c -lcudnn
	cured_by_fix ./a.out
	is_clean cc dnn.c -lcudnn
}

@test "any variable of a Makefile is named, and the fix overrides it" {
	small_stack make
	put ./kernel.cu '__global__ void nothing() {}'
	put ./Makefile 'include paths.inc' 'app: dnn.c kernel.cu' $'\t$(COMPILER) -arch=sm_80 -ptx kernel.cu' \
		$'\tcc $(HEADERS) dnn.c -L$(MY_GPU_DIR)/lib -lcudnn -o app'
	printf '%s\r\n' '# MY_GPU_DIR = /usr/local/cuda' >paths.inc
	printf '%s\n' 'MY_GPU_DIR := /usr/local/cuda' 'COMPILER ?= /usr/local/cuda/bin/nvcc' 'HEADERS = -I. -I/usr/local/cuda/include' >>paths.inc
	strictly 1 make
	says "nvcc in /usr/local/cuda/bin (CUDA 13.0)" "libcudnn.so in /usr/local/cuda/lib" "paths.inc:2 has" "paths.inc:4 has"
	never_says paths.inc:1
	cured_by_fix ./app
	rm app
	put ./go.sh 'make'
	strictly 1 sh go.sh
	says MAKEFLAGS=
	cured_by_fix ./app
}

@test "a Makefile for a toolkit that is not there gets the fix, and another failure does not" {
	small_stack make
	put ./Makefile 'TOP = /usr/local/cuda-8.0' 'app:' $'\ttest -x $(TOP)/bin/nvcc' $'\tcc dnn.c -lcudnn -o app'
	strictly 2 make
	says "Makefile:1 has"
	cured_by_fix ./app
	put ./Makefile 'all:' $'\tfalse'
	strictly 2 make
	never_says cudacfg:
}

@test "the fix for pip builds the package anew, and installs that" {
	small_stack python3
	slow
	python3 -m venv venv
	put e/e.c '#include <cudnn.h>' 'int built_with(void) { return CUDNN_VERSION; }'
	put e/setup.py 'import os' 'from setuptools import Extension, setup' 'top = os.environ.get("MY_CUDA", "/usr/local/cuda")' \
		'setup(name="e", version="1", ext_modules=[Extension("e", ["e.c"], include_dirs=[top + "/include"])])'
	strictly 1 venv/bin/pip install -q ./e
	rivalled bash -ec "$(sed '1,/^Fix:/d' <<<"$stderr")"
	expect 0 python3 -c 'import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).built_with())' venv/lib/*/site-packages/e.*so
	equal "$output" 91002
}

@test "a list of flags that is added to is not overridden, and its line is named" {
	small_stack make
	put ./Makefile 'FLAGS = -I/usr/local/cuda/include' 'FLAGS += -O2' 'all:' $'\tcc $(FLAGS) dnn.c -lcudnn'
	strictly 1 make
	says "at Makefile:1, take the folder from the variable CUDA_HOME"
	never_says "cudacfg run"
	sed -i 's|/usr/local/cuda|$(CUDA_HOME)|' Makefile
	is_clean make
}

@test "a variable of the user's, and one that a script reads, are set by the fix" {
	small_stack make python3
	LDLIBS=-lcudnn CFLAGS="-O1 -I/usr/local/cuda/include" strictly 1 make dnn
	says "CFLAGS is -O1 -I/usr/local/cuda/include"
	LDLIBS=-lcudnn cured_by_fix ./dnn
	put ./setup.py 'import os, subprocess' 'top = os.environ.get("GPU_TOP", "/usr/local/cuda")' \
		'subprocess.run(["cc", "-I", top + "/include", "dnn.c", "-lcudnn"], check=True)'
	strictly 1 python3 setup.py
	says GPU_TOP=
	cured_by_fix ./a.out
}

@test "a build that gives its compilers an environment of its own is watched too" {
	small_stack python3
	unset DEFAULT_HEADERS
	strictly 1 env -i PATH=/usr/bin cc -c dnn.c
	says "cudnn.h and" "hides the environment"
	strictly 1 python3 -c 'import subprocess; subprocess.run(["cc", "-c", "dnn.c"], env={"PATH": "/usr/bin"})'
	says "cudnn.h and"
}

@test "what the stack lacks is told with its package, and before the compiler starts" {
	small_stack make
	unset DEFAULT_HEADERS
	put ./rtc.c '#include <nvrtc.h>'
	put ./Makefile 'LDLIBS = -lnvrtc' 'ifdef FFT' 'LDLIBS += -lcufft' 'endif' 'all:' $'\t@until grep -q "to install it" log; do sleep 0.1; done' $'\tcc -c rtc.c'
	expect 1 rivalled timeout 30 sh -c 'exec "$@" 2>log' sh cudacfg run --strict "${STACK[@]}" -- make
	expect 0 cat log
	says "note: Makefile mentions NVRTC" "error: the stack lacks NVRTC" "nvrtc.h in /usr/local/" "cuda-nvrtc-dev cuda-version=12.9"
	never_says cuFFT
}

@test "looking at another install, a project's own headers, and other processes are not blamed" {
	small_stack
	unset DEFAULT_HEADERS
	put own/nccl.h '#pragma once'
	put own/cudnn_helpers.h '#include <cudnn.h>'
	put own/thrust/version.h '#define THRUST_VERSION 1'
	put ./own.c '#include "own/nccl.h"' '#include "own/cudnn_helpers.h"' '#include "own/thrust/version.h"'
	rivalled mkfifo started finished
	rivalled sh -c 'cat started && cc dnn.c -lcudnn -o foreign; echo >finished' 3>&- &
	is_clean sh -ec 'grep -q CUDNN /usr/local/cuda/include/cudnn_version.h; /usr/local/cuda/bin/nvcc --version
		cc -shared own.c -o libcublas_own.so; echo >started; cat finished; cc dnn.c -L. -lcublas_own -lcudnn
		cc -shared own.c -o own/libcudart.so; cc dnn.c -Wl,--no-as-needed,-rpath,"$PWD/own" -Lown -lcudart -lcudnn'
	wait
	[[ -e foreign ]]
}

@test "every linker leaves the stack's rpath, also beside the project's own, and a static program gets none" {
	small_stack ld.lld mold ld.gold readelf
	for linker in bfd gold lld mold; do
		is_clean cc "-fuse-ld=$linker" dnn.c -lcudnn
		loads_stack ./a.out
		echo "-fuse-ld=$linker dnn.c -lcudnn -Wl,-rpath,/opt/own" >arguments
		is_clean cc @arguments
		loads_stack ./a.out
		expect 0 readelf -d a.out
		says "[/opt/own:$CU129/"
	done
	echo 'int main(void) { return 0; }' >plain.c
	is_clean cc -fuse-ld=lld -static-pie plain.c -lculibos
	./a.out
}

@test "a product that will load another stack outside run is named, and why agrees" {
	small_stack
	strictly 1 cc dnn.c -lcudnn -Wl,-rpath,/usr/local/cuda/lib
	says "outside cudacfg run" "a.out loads /usr/local/cuda/lib/libcudnn.so.9"
	report=$stderr
	expect 0 rivalled ./a.out
	equal "$output" "91002 91900"
	expect 1 rivalled cudacfg why --strict "${STACK[@]}" a.out
	says "does not get the libraries of CUDA 12.9"
	expect 0 rivalled cudacfg why --strict --cuda 13 --arch sm_80 a.out
	stderr=$report cured_by_fix ./a.out
	expect 0 rivalled cudacfg why --strict "${STACK[@]}" a.out
	LD_LIBRARY_PATH=/usr/local/cuda/lib strictly 0 cc dnn.c -lcudnn
	says "warning: outside cudacfg run" "unset LD_LIBRARY_PATH"
}

@test "a CMake folder that was configured for the rival, and the fix" {
	small_stack cmake ninja
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' 'find_library(DNN cudnn)' \
		'add_executable(app dnn.c)' 'target_link_libraries(app ${DNN})'
	rivalled cmake -G Ninja -B b
	strictly 1 cmake --build b
	rivalled bash -ec "$(sed '1,/^Fix:/d' <<<"$stderr")"
	is_clean cmake --build b
	loads_stack b/app
}

@test "architectures that were not asked for, or that leave out the GPU, are told" {
	small_stack make
	put ./kernel.cu '__global__ void nothing() {}'
	put ./Makefile 'CODES = -gencode arch=compute_86,code=sm_86 $(MORE)' 'all:' $'\tnvcc $(CODES) -c kernel.cu'
	strictly 1 make
	says "[gpu-arch-unsupported]" Makefile:1
	strictly 0 make CODES=-Wno-deprecated-gpu-targets
	says PTX
	strictly 0 make "MORE=-gencode arch=compute_80,code=sm_80"
	says "1 more architecture than you asked for: sm_86"
	is_clean make CODES=-arch=sm_80
}

@test "a build is told from an ordinary program, which cudacfg becomes" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	show='echo "${CUDACFG_TRACE:+watched}"'
	put ./train.sh '#!/bin/sh' '# make sure of the GPU' "$show"
	put ./all.sh '#!/bin/sh' "$show" 'exit 0' '$CC -c a.c'
	put ./train.py 'import os' 'print("watched" * ("CUDACFG_TRACE" in os.environ))  # pip install it' 'make = build = 1'
	put ./all.py "$(<train.py)" 'compiler = "nvcc"'
	chmod +x ./*.sh
	while IFS='|' read -r wanted command; do
		eval "expect 0 cudacfg run $command"
		equal "$command: $(head -1 <<<"$output")" "$command: $wanted"
	done <<-'END'
		|./train.sh --compile build/model
		|python3 train.py
		|sh -c "$show"
		watched|./all.sh
		watched|python3 all.py
		watched|sh -c "$show; exit; x86_64-linux-gnu-gcc-12 --version"
		watched|./train.sh install
		watched|--strict ./train.sh
	END
	says "nothing was checked"
	expect 0 sh -c 'echo $$; exec cudacfg run sh -c "echo \$\$"'
	equal "${lines[0]}" "${lines[1]}"
}

@test "a watched command keeps its input, its status and its signals, and leaves nothing behind" {
	need python3
	fake_stack "$HOME/cuda" 12.4 9.1.0
	export TMPDIR=$TMP/scratch
	mkdir "$TMPDIR"
	expect 42 cudacfg run --strict sh -c 'read -r status; exit $status' <<<42
	expect 127 cudacfg run --strict no-such-command
	expect 0 python3 "$SOURCE/tests/support/signals.py" cudacfg run --strict --
	equal "$(ls "$TMPDIR")" ""
}

@test "the tracer disturbs neither a sanitizer, a preload nor a limit on file size, and needs no home" {
	small_stack
	echo 'int main(void) { return 0; }' >plain.c
	echo 'int getpid(void) { return 7; }' | cc -shared -fPIC -x c - -o seven.so
	is_clean sh -ec 'cc -fsanitize=address plain.c; ./a.out; ulimit -f 1; cat plain.c'
	strictly 0 env LD_PRELOAD="$PWD/seven.so" sh -c 'echo $$; cc -c dnn.c'
	equal "$output" 7
	XDG_DATA_HOME=/proc/none strictly 1 cc -I/usr/local/cuda/include -c dnn.c
	says "cudnn.h and"
}

@test "a log that was damaged or removed is no pass" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	expect 77 cudacfg run --strict sh -c 'echo rubbish of some length >>"$CUDACFG_TRACE"'
	says "not watched in full"
	expect 77 cudacfg run --strict sh -c 'rm "$CUDACFG_TRACE"'
}
