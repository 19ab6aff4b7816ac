#!/usr/bin/env bats
# Projects that know nothing of cudacfg, against each kind of stack, with a rival CUDA in the default
# folders. strace tells where each file really came from.
# shellcheck disable=SC2016,SC2034,SC2153
load helpers
load builds

# The program starts with no help, once every prefix is gone.
runs_alone() {
	rm -rf .*.prefix "$HOME/.local/share/cudacfg"
	traced "$@"
	all_from_stack libcudnn.so libcudnn_graph.so libcurand.so
}

# configure_by WAY SOURCE OPTION...: into ./b, through the written file or through run.
configure_by() {
	rm -rf b
	if [[ $1 == file ]]; then
		expect 0 rivalled cudacfg write "${STACK[@]}" cuda.cmake
		expect 0 rivalled cmake -G Ninja -B b -C cuda.cmake -S "${@:2}"
	else
		expect 0 rivalled cudacfg run "${STACK[@]}" -- cmake -G Ninja -B b -S "${@:2}"
	fi
}

# Has the real compilers read the headers of those sources, and notes the libraries of every link.
trace_configured() {
	local source
	for source; do
		traced sh -c "$(jq -r --arg source "$source" 'first(.[] | select(.file | endswith($source))) |
			"cd \(.directory) && \(.command | sub(" -c "; " -M ") | sub(" -o [^ ]*"; " -o /dev/null"))"' b/compile_commands.json)"
	done
	ninja -C b -t commands | grep -oE ' /[^ ]*/lib(cu|nv)[^ /]*\.(so|a)[^ ]*' | grep -v /libcuda.so | sort -u | xargs realpath >>"$TMP/opened"
	expect 0 rivalled cudacfg check --build b "${STACK[@]}"
}

@test "dlib" {
	need cmake ninja "$RELEASES"
	for kind in "${STACKS[@]}"; do
		use_stack "$kind"
		for way in file run; do
			configure_by "$way" "$RELEASES"/dlib-*/dlib -DBUILD_SHARED_LIBS=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DDLIB_NO_GUI_SUPPORT=ON \
				-DDLIB_{USE_{BLAS,LAPACK,FFMPEG},{PNG,JPEG,GIF,WEBP,JXL}_SUPPORT}=OFF
			says "DLIB WILL USE CUDA"
			trace_configured cudnn_dlibapi.cpp curand_dlibapi.cpp cusolver_dlibapi.cu
			all_from_stack cudnn.h curand.h cusolverDn.h lib{cudnn,cublas,curand,cusolver,cudart}.so
		done
	done
}

@test "llama-cpp-python" {
	need cmake ninja "$RELEASES"
	cp -r "$RELEASES"/llama_cpp_python-* llama
	for kind in "${STACKS[@]}"; do
		use_stack "$kind"
		for way in file run; do
			configure_by "$way" llama -DGGML_CUDA=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
			says "CMAKE_CUDA_ARCHITECTURES=80"
			trace_configured ggml-cuda.cu
			all_from_stack cublas_api.h cuda_fp16.h lib{cublas,cudart}.so
		done
	done
}

builds_and_runs() {
	configure_by "$1" "$PROJECTS" "${@:2}"
	traced ninja -C b
	all_from_stack cudnn.h curand.h cicc libcudnn.so
	expect 0 rivalled cudacfg check --build b "${STACK[@]}"
	runs_alone b/app
}

@test "the old FindCUDA, and the newest CMake with the language" {
	need cmake ninja "$NEW_TOOLS"
	for kind in "${STACKS[@]}"; do
		use_stack "$kind"
		for way in file run; do
			builds_and_runs $way -DOLD=ON
			PATH=$NEW_TOOLS/bin:$PATH builds_and_runs $way
		done
	done
}

@test "the CMake file holds with the rival on CPATH and LIBRARY_PATH, as a loaded module leaves them" {
	need cmake ninja
	use_stack mixed
	export CPATH=$CU130_FULL/include LIBRARY_PATH=$CU130_FULL/lib
	for old in ON OFF; do
		configure_by file "$PROJECTS" -DOLD=$old
		traced ninja -C b
		all_from_stack cudnn.h curand.h cicc libcudnn.so
		expect 0 rivalled cudacfg check --build b "${STACK[@]}"
	done
}

@test "a configured folder follows its file to another stack, and keeps the user's linker flags" {
	need cmake make "$CU120" "$TORCH216_NVCC"
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' 'add_executable(app main.c)' \
		'find_library(RUNTIME cudart)' 'target_link_libraries(app ${RUNTIME})'
	put ./main.c '#include <cuda_runtime_api.h>' '#include <stdio.h>' \
		'int main(void) { int v; cudaRuntimeGetVersion(&v); return !printf("%d %d", CUDART_VERSION, v); }'
	rivalled cudacfg write --cuda "$CU129" cuda.cmake
	rivalled cmake -B b -C cuda.cmake -DCMAKE_EXE_LINKER_FLAGS=-Wl,-z,now
	rivalled make -C b
	expect 0 rivalled cudacfg write --cuda "$CU120" cuda.cmake
	says "stands for another stack"
	equal "$(rivalled b/app)" "12090 12090"
	expect 1 rivalled cudacfg check --build b --cuda "$CU120"
	says "by the rpath"
	rivalled cmake -B b -C cuda.cmake
	expect 0 rivalled cudacfg check --build b --cuda "$CU120"
	rivalled make -C b
	equal "$(rivalled b/app)" "12000 12000"
	expect 0 readelf -d b/app
	says NOW
	never_says "$CU129"
	rivalled cudacfg write --cuda "$TORCH216_NVCC" cuda.cmake
	expect 1 rivalled cudacfg check --build b --cuda "$TORCH216_NVCC"
	says "by the rpath"
	mv .cuda.cmake.prefix moved
	expect 1 cmake -B b -C cuda.cmake
	says "cudacfg write"
}

@test "a toolchain file's new stack and architecture hold at once, and an installed program keeps its rpath" {
	need cmake ninja "$CU129" "$CU120"
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p CXX CUDA)' 'find_package(CUDAToolkit)' \
		'message(STATUS "nvcc ${CMAKE_CUDA_COMPILER_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")' \
		'add_executable(app main.cpp)' 'target_link_libraries(app CUDA::cudart)' 'install(TARGETS app)'
	put ./main.cpp '#include <cuda_runtime_api.h>' 'int main() { int v; return cudaRuntimeGetVersion(&v) || v != CUDART_VERSION; }'
	while read -r stack arch wanted; do
		rivalled cudacfg write --cuda "$stack" --arch "$arch" cuda.cmake
		expect 0 rivalled cmake -G Ninja -B b --toolchain cuda.cmake
		says "$wanted"
	done <<-END
		$CU120 80 nvcc 12.0.76 for 80
		$CU129 80 nvcc 12.9.86 for 80
		$CU129 90 nvcc 12.9.86 for 90
	END
	rivalled cmake -G Ninja -B own -C cuda.cmake -DCMAKE_EXE_LINKER_FLAGS=-Wl,-O1 -DCMAKE_INSTALL_PREFIX=installed
	rivalled ninja -C own install
	rm -r .cuda.cmake.prefix
	rivalled installed/bin/app
}

@test "a folder that was configured without the file takes it on, and keeps its cache" {
	need cmake ninja "$CU129"
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p CUDA)'
	cmake -G Ninja -B b -DCMAKE_CUDA_COMPILER="$CU129/bin/nvcc" -DMINE=kept
	cudacfg write --cuda "$CU129" --arch 80 cuda.cmake
	cmake -B b -C cuda.cmake
	expect 0 cat b/CMakeCache.txt
	says '=kept' CUDACFG_LIBS "=$PWD/.cuda.cmake.prefix/bin/nvcc"
	expect 0 cmake -B b -C cuda.cmake
	never_says identification
}

@test "Meson" {
	need meson ninja
	for kind in "${STACKS[@]}"; do
		use_stack "$kind"
		expect 0 rivalled cudacfg write "${STACK[@]}" cuda.ini
		expect 0 rivalled meson setup --native-file cuda.ini "file-$kind" "$PROJECTS"
		traced ninja -C "file-$kind"
		all_from_stack cudnn.h curand.h cicc libcurand.so
		expect 0 rivalled cudacfg check --build "file-$kind" "${STACK[@]}"
		runs_alone "file-$kind/app"
		expect 0 rivalled cudacfg run "${STACK[@]}" -- meson setup -Ddependency=true "run-$kind" "$PROJECTS"
		expect 0 rivalled cudacfg run "${STACK[@]}" -- cudacfg check --build "run-$kind" "${STACK[@]}"
		traced_under_run ninja -C "run-$kind"
		all_from_stack cudnn.h curand.h cicc libcurand.so
		runs_alone "run-$kind/app"
	done
}

@test "a Makefile that knows only CUDA_HOME" {
	need make
	cp "$PROJECTS"/{Makefile,main.c,kernel.cu} .
	for kind in "${STACKS[@]}"; do
		use_stack "$kind"
		expect 0 rivalled cudacfg write "${STACK[@]}" env.sh
		traced sh -c '. ./env.sh && make -B'
		all_from_stack cudnn.h curand.h cicc libcudart.so
		runs_alone ./app
		traced_under_run make -B
		all_from_stack cudnn.h curand.h cicc libcudart.so
		runs_alone ./app
	done
}

@test "a Makefile whose own variable defaults to /usr/local/cuda" {
	need make
	use_stack conda
	cp "$PROJECTS"/{main.c,kernel.cu} .
	sed -e '1i CUDAPATH ?= /usr/local/cuda' -e 's/CUDA_HOME/CUDAPATH/g' "$PROJECTS/Makefile" >Makefile
	traced_under_run make
	all_from_stack cudnn.h curand.h cicc libcudart.so
	runs_alone ./app
}

# follows_each_stack COMMAND PROGRAM: built for each stack in turn, it prints that cuDNN's version twice.
follows_each_stack() {
	local stack
	for stack in "$CU129 91002" "$CU120 8907"; do
		expect 0 rivalled cudacfg write --cuda "${stack% *}" env.sh
		expect 0 rivalled env CUDA="${stack% *}" sh -c "$1"
		equal "$(rivalled "$2")" "${stack#* } ${stack#* }"
	done
}

@test "cgo, with another CUDA in its directives and a warm build cache" {
	need "$CU130_FULL" "$CU130" "$CU129" "$CU120" "$INSTALLS/more/go"
	PATH=$PATH:$INSTALLS/more/go/bin
	export CC=gcc CGO_ENABLED=1 GOFLAGS=-buildvcs=false
	put ./go.mod 'module app'
	put ./main.go 'package main' "// #cgo CFLAGS: -I$CU130/include" '// #cgo LDFLAGS: -L/usr/local/cuda/lib -lcudnn' \
		'// #include <cudnn.h>' 'import "C"' 'import "fmt"' 'func main() { fmt.Println(C.CUDNN_VERSION, C.cudnnGetVersion()) }'
	# Only conda-forge's Go reads LDFLAGS.
	follows_each_stack 'cudacfg run --cuda "$CUDA" -- env -u LDFLAGS go build' ./app
	follows_each_stack '. ./env.sh && env -u LDFLAGS go build' ./app
}

@test "Cargo, with /usr/local/cuda in build.rs and flags of the project's own" {
	need "$CU130_FULL" "$CU129" "$CU120"
	PATH=$PATH:$ORIGINAL_HOME/.cargo/bin
	command -v cargo >/dev/null || skip "needs cargo"
	export RUSTUP_HOME=$ORIGINAL_HOME/.rustup
	put ./Cargo.toml '[package]' 'name = "app"' 'version = "0.1.0"' 'edition = "2021"'
	put ./build.rs 'fn main() { println!("cargo:rustc-link-search=/usr/local/cuda/lib\ncargo:rustc-link-lib=cudnn"); }'
	put src/main.rs 'extern "C" { fn cudnnGetVersion() -> usize; }' \
		'#[cfg(mine)] fn main() { println!("{0} {0}", unsafe { cudnnGetVersion() }); }'
	put .cargo/config.toml '[build]' 'rustflags = ["--cfg", "mine"]'
	follows_each_stack '. ./env.sh && cargo build --offline' target/debug/app
	follows_each_stack 'cudacfg run --strict --cuda "$CUDA" -- cargo build --offline' target/debug/app
	RUSTFLAGS='--cfg mine' follows_each_stack 'cudacfg run --strict --cuda "$CUDA" -- cargo build --offline' target/debug/app
}

# extension_builds ENV: through run and through the shell file, and then loads beside PyTorch.
extension_builds() {
	local build=(python setup.py build_ext --force --inplace)
	cp "$PROJECTS"/{setup.py,extension.cpp,kernel.cu} .
	TOOLKIT=$1 CUDNN=$1 STACK=(--python "$1" --arch sm_80)
	export PYTHONDONTWRITEBYTECODE=1
	traced_under_run "${build[@]}"
	all_from_stack cusparse.h cuda_fp16.h cicc libcudart.so
	rm -r build
	expect 0 rivalled cudacfg write "${STACK[@]}" env.sh
	PATH=$1/bin:$PATH traced sh -c '. ./env.sh && "$@"' sh "${build[@]}"
	all_from_stack cusparse.h cuda_fp16.h cicc libcudart.so
	rm -rf .*.prefix "$HOME/.local/share/cudacfg"
	traced "$1/bin/python" -c 'import ctypes, glob, torch; print(ctypes.CDLL(glob.glob("./twice*.so")[0]).runtime_of_extension())'
	all_from_stack libcudart.so
}

@test "a PyTorch extension, with the nvcc of its own wheels" {
	need "$TORCH216_NVCC"
	extension_builds "$TORCH216_NVCC"
	equal "$output" 13020
}

@test "pip installs a PyTorch extension into a venv that has no pip" {
	need pip3
	variant "$TORCH216_NVCC"
	cp "$PROJECTS"/{setup.py,extension.cpp,kernel.cu} .
	TOOLKIT=$ENV CUDNN=$ENV STACK=(--python "$ENV" --arch sm_80)
	traced_under_run pip install --no-build-isolation --no-index --no-deps .
	all_from_stack cusparse.h cuda_fp16.h cicc libcudart.so
	expect 0 rivalled "$ENV/bin/python" -c 'import ctypes, sys, torch; print(ctypes.CDLL(sys.argv[1]).runtime_of_extension())' "$SP"/twice*.so
	equal "$output" 13020
}

@test "a PyTorch extension, whose wheels have no nvcc, borrows the nearest of its major" {
	need "$TORCH241_EXT"
	install_real "$CU129" "$CU120"
	NVCC_FROM=$CU120 extension_builds "$TORCH241_EXT"
	equal "$output" 12010
}

@test "an extension for conda's PyTorch, which has no headers of CUDA" {
	need "$TORCH_CONDA"
	install_real "$CU129_FULL"
	NVCC_FROM=$CU129_FULL extension_builds "$TORCH_CONDA"
	equal "$output" 12090
}

# A test calls this itself, since a skip inside `expect` is lost.
need_debian() {
	need "$DEBIAN" "$CU118" g++-11 unshare "$@"
}

# Runs a command with Debian's own toolkit over /usr, and cuDNN where its package puts that.
on_debian() {
	local extra=$TMP/cudnn/usr
	if [[ ! -e $extra ]]; then
		mkdir -p "$extra"/{lib,include}/x86_64-linux-gnu
		cp -P "$CU118"/lib/libcudnn{,_ops_infer}.so* "$extra/lib/x86_64-linux-gnu"
		for part in ops_train cnn_{infer,train} adv_{infer,train}; do
			fake "$extra/lib/x86_64-linux-gnu/libcudnn_$part.so.8"
		done
		cp "$CU118"/include/cudnn*.h "$extra/include/x86_64-linux-gnu"
		rm "$HOME/.config/cudacfg/cudacfg.conf"
	fi
	unshare -rm sh -ec 'mount -t overlay overlay -o "lowerdir=$1/usr:$2:/usr" /usr
		mount -t overlay overlay -o "lowerdir=$1/etc:/etc" /etc
		mount -t tmpfs tmpfs /usr/local
		mkdir /usr/local/cuda && mount --bind "$3" /usr/local/cuda
		[ -z "$4" ] || ln -s cuda/include cuda/lib /usr/local
		[ -e "$2/../ld.so.cache" ] || ldconfig -X -i -C "$2/../ld.so.cache"
		mount --bind "$2/../ld.so.cache" /etc/ld.so.cache
		shift 4 && exec "$@"' sh "$DEBIAN" "$extra" "$CU130" "${RIVAL_IN_DEFAULTS-}" "$@"
}

@test "Debian's real toolkit is called through /usr/bin/nvcc, and its cuDNN holds against LD_LIBRARY_PATH" {
	need_debian pkg-config
	expect 0 on_debian cudacfg flags --nvcc --json --cuda /usr
	json .nvcc /usr/bin/nvcc
	expect 0 on_debian cudacfg check --cuda /usr --require nvcc
	cp "$PROJECTS/main.c" .
	echo 'int runtime_of_kernel(void) { return 0; }' >stub.c
	on_debian cudacfg write --cuda /usr --with curand cudnn-env.pc
	eval "LIBRARY_PATH=$CU130/lib on_debian cc main.c stub.c -o app $(pkg-config --cflags --libs ./cudnn-env.pc)"
	LD_LIBRARY_PATH=$CU118/lib LD_DEBUG=files expect 0 on_debian ./app
	says "cuDNN 8907" "calling init: /usr/lib/x86_64-linux-gnu/libcudnn_ops_infer.so.8"
	never_says "$CU118/lib/libcu"
}

@test "Debian's real toolkit builds CMake and Make projects, with a rival in /usr/local" {
	need_debian cmake ninja make
	export RIVAL_IN_DEFAULTS=yes
	on_debian cudacfg write --cuda /usr --arch sm_80 cuda.cmake
	on_debian cmake -G Ninja -S "$PROJECTS" -B file -C cuda.cmake
	on_debian cudacfg run --cuda /usr --arch sm_80 -- cmake -G Ninja -S "$PROJECTS" -B run -DOLD=ON
	cp "$PROJECTS"/{Makefile,main.c,kernel.cu} .
	on_debian cudacfg run --cuda /usr -- make
	for folder in file run; do
		on_debian ninja -C $folder
		expect 0 on_debian cudacfg check --build $folder --cuda /usr
	done
	for program in file/app run/app ./app; do
		expect 0 on_debian "$program"
		equal "$output" "cuDNN 8907, cuRAND 10300, runtime 11080"
	done
}
