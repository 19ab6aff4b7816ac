#!/usr/bin/env bats
# explain on logs that real tools print here, with the machine's confirmation and the fix applied.
# The broken environments of the other files are explained there, by explained_as_by_check.
load helpers

# explained WANTED [OPTION...]: the first cause of ./log, as ID:CONFIRMED.
explained() {
	expect 0 isolated cudacfg explain --json "${@:2}" log || fail "$(<log)"
	json '.causes[0] | "\(.id):\(.confirmed)"' "$1" || fail "$(<log)"
}

fails() {
	! "$@" >log 2>&1
}

first_fix() {
	jq -r '.causes[0].fix' <<<"$output"
}

# A PATH in $TMP/few with only these programs, and what the tests themselves need.
only_programs() {
	local name
	mkdir -p "$TMP/few"
	for name in cudacfg jq bwrap "$@"; do
		ln -sf "$(command -v "$name")" "$TMP/few"
	done
}

@test "what CUDA 12 and 13 removed, in the words of nvcc, GCC and Clang" {
	need bwrap clang "$CU129_FULL" "$CU130_FULL" "$DEBIAN"
	declare -A include=([11]=$DEBIAN/usr/include [12]=$CU129_FULL/targets/x86_64-linux/include [13]=$CU130_FULL/include)
	while IFS='|' read -r removed header code; do
		put ./a.cu "#include <$header>" "void f() { $code; }"
		g++ -x c++ -w -fsyntax-only -I"${include[$((removed - 1))]}" a.cu
		for compiler in "g++ -x c++" "clang -x c++" "$CU130_FULL/bin/nvcc"; do
			# shellcheck disable=SC2086
			[[ $compiler == */nvcc ]] && fails $compiler -c a.cu || fails $compiler -fsyntax-only -I"${include[$removed]}" a.cu
			explained cuda-api-removed:null --no-scan
			json '.causes[0].facts.removed_in' "$removed"
		done
	done <<-'END'
		12|cuda_runtime.h|textureReference t
		12|cuda_runtime.h|cudaUnbindTexture(0)
		12|cusparse.h|csrsv2Info_t info
		12|cusparse.h|int algorithm = CUSPARSE_MV_ALG_DEFAULT
		13|cuda_runtime.h|cudaDeviceProp p; p.clockRate = 0
		13|cuda_runtime.h|cudaThreadSynchronize()
		13|cuda_runtime.h|cudaMemPrefetchAsync((void *)0, 1, 0, 0)
		13|cuda.h|cuCtxCreate(0, 0, 0)
		13|cudaTypedefs.h|PFN_cuTensorMapEncodeTiled encode
		13|cuda_texture_types.h|
		13|cusolverDn.h|(void)cusolverDnPotrf
	END
}

@test "a removed or later name is confirmed by the nvcc in use, and the fix compiles it" {
	need bwrap
	install_real "$CU120" "$CU129_FULL" "$CU130_FULL"
	while IFS='|' read -r toolkit wanted header code; do
		put ./a.cu "#include <$header>" "$code;"
		put ./Makefile "all:" $'\tnvcc -c a.cu'
		PATH=$toolkit/bin:$PATH fails isolated make
		PATH=$toolkit/bin:$PATH explained "$wanted:true"
		eval "isolated $(first_fix)"
		[[ $(PATH=$CU129_FULL/bin:$PATH isolated cudacfg explain log) != *confirmed* ]]
	done <<-END
		$CU130_FULL|cuda-api-removed|cub/thread/thread_operators.cuh|cub::Sum sum
		$CU120|wrong-toolkit-selected|cuda_fp8.h|__nv_fp8_e8m0 scale
	END
}

@test "a gcc without its C++ compiler" {
	need bwrap g++ "$CU130"
	echo '__global__ void k() {}' >k.cu
	cc1plus=$(gcc -print-prog-name=cc1plus)
	without=(bwrap --dev-bind / / --tmpfs "${cc1plus%/*}" --ro-bind "${cc1plus%plus}" "${cc1plus%plus}")
	fails "${without[@]}" "$CU130/bin/nvcc" -ccbin gcc -c k.cu
	expect 0 "${without[@]}" cudacfg explain --json log
	json '.causes[0] | .id, .confirmed, .steps[0].packages[]' "host-tool-missing true g++-$(gcc -dumpversion)"
	explained host-tool-missing:null
}

@test "CMake without ninja, a C++ compiler or nvcc" {
	need bwrap cmake ninja
	install_real "$CU130"
	cmake=$(command -v cmake)
	only_programs make sh
	while read -r wanted language generator; do
		put ./CMakeLists.txt "cmake_minimum_required(VERSION 3.18)" "project(a $language)"
		rm -rf out
		fails isolated env PATH="$TMP/few" "$cmake" -B out -G "$generator" -DCMAKE_IGNORE_PATH="/usr/bin;/bin"
		PATH=$TMP/few explained "$wanted:true"
	done <<-END
		host-tool-missing NONE Ninja
		host-tool-missing CXX Unix Makefiles
		build-path-missing CUDA Unix Makefiles
	END
	put ./Makefile "all:" $'\tcmake -B good'
	eval "isolated $(first_fix)"
}

@test "a program for a newer glibc is confirmed by the library that the message names" {
	mkdir old
	echo 'GLIBC_2.99 { later; };' >new.map
	echo 'GLIBC_2.17 { later; };' >old.map
	echo 'int later(void) { return 0; }' >lib.c
	cc -shared -fPIC lib.c -Wl,--version-script=new.map -o libpart.so
	cc -shared -fPIC lib.c -Wl,--version-script=old.map -o old/libpart.so
	cc -x c - -L. -lpart -o app <<<'int later(void); int main(void) { return later(); }'
	LD_LIBRARY_PATH=$PWD/old fails ./app
	explained host-runtime-too-old:true
	cp libpart.so old
	explained host-runtime-too-old:false
}

@test "PyTorch's data loader in a small /dev/shm" {
	need bwrap "$TORCH241"
	put ./load.py "import torch" "data = [torch.zeros(1 << 22)] * 2" \
		"list(torch.utils.data.DataLoader(data, num_workers=1))"
	small=(isolated --size $((4 << 20)) --tmpfs /dev/shm)
	large=(isolated --size $((1 << 30)) --tmpfs /dev/shm)
	fails "${small[@]}" "$TORCH241/bin/python" -B load.py
	expect 0 "${small[@]}" cudacfg explain --json log
	json '.causes[0] | .id, .confirmed' "shm-too-small true"
	"${large[@]}" "$TORCH241/bin/python" -B load.py
	expect 0 "${large[@]}" cudacfg explain --json log
	json '.causes[0].confirmed' null
}

@test "Triton's own ptxas is blamed, and not nvcc" {
	need bwrap "$TORCH241"
	install_real "$CU129"
	put ./k.ptx ".version 8.0" ".target sm_80" ".address_size 64"
	fails "$TORCH241"/lib/python3*/site-packages/triton/backends/nvidia/bin/ptxas --gpu-name=sm_120a k.ptx
	explained gpu-arch-unsupported:null --no-scan
	says "TRITON_PTXAS_PATH to the ptxas of CUDA 12.8 or later"
	explained gpu-arch-unsupported:true --python "$TORCH241" --arch sm_120
	explained gpu-arch-unsupported:null --python "$TORCH241" --arch sm_80
}

@test "the environment that a traceback names is judged, whichever is active" {
	need bwrap "$TORCH216"
	variant "$TORCH241_EXT"
	rm "$SP"/nvidia/nccl/lib/libnccl.so.2
	fails isolated "$ENV/bin/python" -B -c "import torch"
	VIRTUAL_ENV=$TORCH216 explained component-missing:true
	eval "$(first_fix)"
	isolated "$ENV/bin/python" -B -c "import torch"
	explained lib-not-on-loader-path:false
}

@test "a finding with the same id about something else confirms nothing" {
	need bwrap "$TORCH216_EXT"
	install_real "$CU118" "$CU130"
	export CPATH=$CU118/include LIBRARY_PATH=$CU130/lib
	expect 1 isolated cudacfg check --json --strict
	json 'any(.findings[]; .id == "header-lib-mismatch")' true
	echo "libtorch_cuda.so: undefined symbol: ncclCommRegister" >log
	explained wrong-python-package:null
	json '.causes[] | select(.id == "lib-shadowed") | .confirmed, .evidence[]' \
		"false neither LD_LIBRARY_PATH nor LD_PRELOAD is set here"

	echo "RuntimeError: The NVIDIA driver on your system is too old (found version 12020)" >log
	explained driver-too-old:true --python "$TORCH216_EXT" --driver 535
	explained driver-too-old:null --python "$TORCH216_EXT" --driver 580
	echo "./app: CUDA driver version is insufficient for CUDA runtime version" >log
	expect 0 isolated cudacfg explain --json --python "$TORCH216_EXT" --driver 535 log
	json '.causes[] | select(.id == "driver-too-old").confirmed' null
	echo "AssertionError: Torch not compiled with CUDA enabled" >log
	explained wrong-python-package:false --python "$TORCH216_EXT"
}

@test "the fixes for a header and a link cure, and are then refuted" {
	need bwrap
	install_real "$CU130_FULL"
	put ./a.c '#include <curand.h>' 'int main(void) { return curandGetVersion(0); }'
	for _ in header link; do
		fails isolated cc a.c -lcurand
		explained build-path-missing:true
		eval "$(first_fix)"
		explained build-path-missing:false || explained component-missing:false
	done
	isolated cc a.c -lcurand
	fails isolated cc a.c -lcudnn8
	explained component-missing:null
}

@test "an extension for another PyTorch is replaced, whatever it happens to lack first" {
	need bwrap "$TORCH241_EXT"
	variant "$TORCH216_EXT"
	rm -r "$SP"/torchaudio*
	cp -al "$TORCH241_EXT"/lib/python3*/site-packages/{torchaudio*,torio} "$SP"
	expect 1 isolated "$ENV/bin/python" -B -c "import torchaudio"
	says libcudart.so.12
	explained_as_by_check --python "$ENV"
	json '.findings[0].id' wrong-python-package
}

@test "explain does not point a build at the headers of a cloned repository" {
	need bwrap
	put ./.venv/pyvenv.cfg "home = /usr/bin"
	fake_runtime .venv/lib/python3.11/site-packages/nvidia/cuda_runtime/lib 12.4
	fake_cuda_headers .venv/lib/python3.11/site-packages/nvidia/cuda_runtime/include 12.4
	put ./a.c '#include <cuda_runtime.h>'
	fails isolated cc -c a.c
	explained component-missing:true
	[[ $(first_fix) != *CPATH* ]]
	never_says .venv
}
