#!/usr/bin/env bats
# The GPU code inside real files. cuobjdump, PyTorch, ptxas and NVRTC are the judges.
load helpers

triton_tool() {
	echo "$1"/lib/python3*/site-packages/triton/backends/nvidia/bin/"$2"
}

# compile INSTALL NVCC-ARGUMENT...: with kernel.cu, which has one kernel, and empty.cu, with none.
compile() {
	need "$1"
	[[ -e kernel.cu ]] || echo '__global__ void kernel(int *p) { *p = 1; } int main() { kernel<<<1, 1>>>(0); }' >kernel.cu
	[[ -e empty.cu ]] || echo 'int host_only() { return 1; }' >empty.cu
	"$1/bin/nvcc" -Wno-deprecated-gpu-targets -Xcompiler -fPIC -L"$1/lib" "${@:2}"
}

# dumped CUOBJDUMP KIND FILE: the architectures of its cubins (elf) or PTX, as a sorted JSON list.
# It leaves the f out of a cubin's name, and gives some old cubins an a that did not exist yet.
dumped() {
	"$1" "--list-$2" "$3" 2>/dev/null | grep -oE 'sm_[0-9]+[af]?\.(cubin|ptx)$' |
		jq -Rnc '[inputs | sub("f?[.].*"; "") | select(test("sm_[1-8].a") | not)] | unique'
}

# lists_like CUOBJDUMP FILE [FILE-TO-DUMP]
lists_like() {
	expect 0 cudacfg why --json --no-deps "$2"
	json '.gpu_code | (.cubin | map(rtrimstr("f")) | unique), (.ptx | map(rtrimstr("f")) | unique)' \
		"$(dumped "$1" elf "${3:-$2}") $(dumped "$1" ptx "${3:-$2}")"
}

# poke FILE OFFSET BYTES: changes the last container of GPU code in the file.
poke() {
	python3 - "$@" <<-'END'
		import sys
		data = bytearray(open(sys.argv[1], "rb").read())
		at, new = data.rindex(b"\x50\xed\x55\xba") + int(sys.argv[2]), bytes.fromhex(sys.argv[3])
		data[at : at + len(new)] = new
		open(sys.argv[1], "wb").write(data)
	END
}

cannot_tell() {
	expect 77 cudacfg why --json "$1" --gpu H100
	json '.gpu_code, .consumers[0].ok, .findings[].id' "null null gpu-code-unknown"
	expect 1 cudacfg why "$1" --arch sm_90
	says "cannot tell"
}

@test "the lists are cuobjdump's, for many forms of -gencode and three releases of nvcc" {
	need "$TORCH216" "$TORCH_CONDA"
	while read -r install flags; do
		# No one cuobjdump reads the code of every release.
		dump=$TORCH_CONDA/bin/cuobjdump
		[[ $install != "$CU130" ]] || dump=$(triton_tool "$TORCH216" cuobjdump)
		# shellcheck disable=SC2086
		compile "$install" $flags -c kernel.cu
		lists_like "$dump" kernel.o
		rm -f kernel.a
		ar rc kernel.a kernel.o
		lists_like "$dump" kernel.a
		# cuobjdump lists the link's stub too, so the object is what a program must equal.
		[[ $flags == *-rdc* ]] || { compile "$install" kernel.o -o program && lists_like "$dump" program kernel.o; }
	done <<-END
		$CU120
		$CU120 -arch=sm_90a
		$CU120 -arch=all-major -Xfatbin -compress-all
		$CU120 -gencode arch=compute_60,code=[sm_61,sm_70,compute_60] -G
		$CU129 -arch=compute_80
		$CU129 -arch=sm_86 -rdc=true
		$CU129 -gencode arch=compute_50,code=sm_50 -gencode arch=compute_120a,code=sm_120a --compress-mode=size -Xfatbin -compress-all
		$CU129 -gencode arch=compute_100f,code=[sm_100f,compute_100f] -lineinfo
		$CU130
		$CU130 -arch=all
		$CU130 -gencode arch=compute_75,code=sm_75 -Xfatbin -compress-all
		$CU130 -gencode arch=compute_87,code=sm_87 -gencode arch=compute_110f,code=sm_110f --compress-mode=none
	END
	json '.gpu_code.cubin[]' "sm_87 sm_110f"
}

@test "the lists are cuobjdump's for real libraries" {
	need "$TORCH216" "$TORCH241" "$CU118" "$CU129"
	new=$(triton_tool "$TORCH216" cuobjdump)
	old=$(triton_tool "$TORCH241" cuobjdump)
	for library in "$CU118"/lib/lib{cublas.so.11,cudnn_ops_infer.so.8} \
		"$TORCH241"/lib/*/site-packages/{torch/lib/libtorch_cuda_linalg.so,nvidia/cudnn/lib/libcudnn_cnn.so.9}; do
		lists_like "$old" "$library"
	done
	for library in "$CU129"/lib/libcublasLt.so.12 "$TORCH216"/lib/*/site-packages/nvidia/{cudnn/lib/libcudnn_{ops,engines_precompiled}.so.9,cusparselt/lib/*.so.0}; do
		lists_like "$new" "$library"
	done
}

@test "what every part of PyTorch has is the list that PyTorch gives" {
	some_of "$TORCH216" "$TORCH241" "$TORCH_CONDA"
	for env in "${SOME[@]}"; do
		expect 0 cudacfg why --json --no-deps "$(find "$env/lib" -name libtorch_cuda.so -print -quit)"
		json '.gpu_code.common | .cubin[], (.ptx[] | sub("sm"; "compute"))' \
			"$("$env/bin/python" -W ignore -c 'import torch; print(torch._C._cuda_getArchFlags())')"
	done
}

@test "no real install raises an alarm on a GPU that it supports" {
	need bwrap
	while read -r option install driver arches; do
		in_this_run "$install" || continue
		need "$install"
		for arch in $arches; do
			[[ $option == --python ]] && also=() || also=(--cudnn "$install")
			expect 0 isolated cudacfg check --json "$option" "$install" "${also[@]}" --arch "$arch" --driver "$driver"
			json '.findings[] | select(.id | test("^gpu-|^driver-")).message' ""
		done
	done <<-END
		--python $TORCH241 525 50 52 60 61 70 75 80 86 89 90
		--python $TORCH_CONDA 575 50 61 70 75 80 86 89 90 100 103 120 121
		--python $TORCH_CONDA 525 50 61 70 75 80 86 89 90
		--python $TORCH216 580 75 80 86 89 90 100 103 120 121
		--cuda $CU92 418 30 35 37 50 61 70
		--cuda $CU102 440 30 37 52 61 70 75
		--cuda $CU118 520 50 61 70 75 80 86 89 90
		--cuda $CU120 525 50 61 70 75 80 86 89 90
		--cuda $CU129 525 50 61 70 75 80 86 89 90
		--cuda $CU129 575 100 103 120 121
		--cuda $CU130 580 75 80 86 89 90 100 103 120 121
	END
}

@test "why agrees with check on PyTorch's own library" {
	need bwrap "$TORCH241" "$TORCH216"
	while read -r env driver arches; do
		expect 0 isolated cudacfg why --json "$env"/lib/*/site-packages/torch/lib/libtorch_cuda.so --arch "$arches" --driver "$driver"
		json '.findings[] | select(.id | test("^gpu-|^driver-")).message' ""
	done <<-END
		$TORCH241 525 50,61,70,75,90
		$TORCH216 580 75,90,100,120
	END
}

@test "a framework without code for the GPU fails, and names both sides and the nearest release" {
	need bwrap "$TORCH216" "$CU130"
	variant "$TORCH241"
	for _ in alone "with others"; do
		expect 1 isolated cudacfg check --json --python "$ENV" --gpu 'RTX 5090'
		faults error:gpu-arch-unsupported
		says "built for sm_50 to sm_90; the RTX 5090 is sm_120" "NVRTC 12.1" "ptxas of CUDA 12.4"
		install_real "$CU130" "$TORCH216"
	done
	json '.findings[0].steps[].packages[]' torch==2.8.0
}

@test "why is a gate: every listed GPU must be served" {
	compile "$CU129" -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a -c kernel.cu
	compile "$CU129" -shared kernel.o -o libkernel.so
	compile "$CU129" kernel.o -o program
	compile "$CU129" -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90a,code=sm_90a -fatbin kernel.cu
	ar rc kernel.a kernel.o
	for file in kernel.o kernel.a kernel.fatbin libkernel.so ./program; do
		expect 0 cudacfg why "$file" --arch sm_80,sm_89,sm_90 --strict
		says "sm_80 sm_90a"
		# The link's stub is for sm_52, and serves nothing.
		for arch in 52 75 87 100; do
			expect 1 cudacfg why "$file" --arch "sm_80,sm_$arch"
			says "is built for sm_80 and sm_90a; the target is sm_$arch"
		done
	done
	expect 1 cudacfg why --json program --arch sm_75,sm_120
	says "the target has sm_75 and sm_120"
	expect 1 cudacfg why program --arch sm_75,sm_80
	says "program will not work on sm_75" "list sm_90a as well"
	expect 1 cudacfg why --json program --arch sm_75,sm_120
	install_real "$CU129"
	# shellcheck disable=SC2046
	compile "$CU129" kernel.cu -o program $(apply_fix)
	expect 0 cudacfg why program --arch sm_75,sm_120 --strict
}

@test "a file without kernels is no alarm, and fails only a strict gate" {
	for install in "$CU120" "$CU130"; do
		for flags in '' '-Xfatbin -compress-all'; do
			# shellcheck disable=SC2086
			compile "$install" $flags -shared empty.cu -o libempty.so
			expect 0 cudacfg why --json libempty.so --arch sm_50,sm_120
			json '.gpu_code.cubin, .gpu_code.ptx, .findings' "[] [] []"
		done
	done
	expect 1 cudacfg why libempty.so --arch sm_80 --strict
	says "no GPU kernels"
}

@test "PTX alone is a warning, and an error that names the driver if that cannot compile it" {
	compile "$CU129" -arch=sm_80 kernel.cu -o program
	expect 0 cudacfg why --json program --gpu H100 --driver 575
	faults warning:gpu-arch-unsupported
	verdicts program:true
	says "first start is slow"
	expect 1 cudacfg why program --arch sm_90 --strict
	says "given driver 575 or later"
	expect 1 cudacfg why --json program --gpu H100 --driver 570
	faults error:driver-too-old
	says "needs driver 575 or later"
	expect 0 cudacfg why program --gpu A100 --driver 525 --strict
}

@test "zstd and a static runtime each need their driver" {
	compile "$CU129" -arch=sm_80 --compress-mode=size -Xfatbin -compress-all kernel.cu -o packed
	expect 1 cudacfg why packed --gpu A100 --driver 535
	says "needs driver 550 or later"
	expect 0 cudacfg why packed --gpu A100 --driver 550 --strict
	expect 0 cudacfg why packed --gpu A100
	says "given driver 550 or later"
	compile "$CU130" -gencode arch=compute_80,code=sm_80 kernel.cu -o static
	expect 1 cudacfg why static --gpu A100 --driver 570
	says "needs driver 580 or later"
	expect 0 cudacfg why static --gpu A100 --driver 580 --strict
}

@test "what a program loads is judged too, and the fix names that file" {
	compile "$CU129" -gencode arch=compute_80,code=sm_80 -shared kernel.cu -Dmain=work -o libwork.so
	echo 'int main(void) { return 0; }' >main.c
	cc main.c -o program -Wl,--no-as-needed,-rpath,"$PWD" -L. -lwork
	expect 0 cudacfg why program --arch sm_86 --strict
	expect 1 cudacfg why --json program --gpu H100
	json '.gpu_code.cubin, (.libraries[] | select(.name == "libwork.so").gpu_code.cubin)' '[] ["sm_80"]'
	says "will load libwork.so, which is built for sm_80; the H100 is sm_90" "build libwork.so again"
}

@test "code for the GPU in a few source files does not pass for all of them" {
	compile "$CU129" -gencode arch=compute_80,code=sm_80 -c kernel.cu -o old.o
	compile "$CU129" -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90 -c kernel.cu -o new.o
	ar q half.a new.o old.o 2>/dev/null
	expect 77 cudacfg why --json half.a --arch sm_90
	verdicts half.a:null
	says "only 1 of its 2 parts"
	ar q most.a new.o{,,} old.o 2>/dev/null
	expect 1 cudacfg why most.a --arch sm_90 --strict
	says "only 3 of its 4 parts"

	# Kernels for newer GPUs alone are extras, which fail only a strict gate.
	compile "$CU129" -gencode arch=compute_90a,code=sm_90a -c kernel.cu -o extra.o
	ar q extras.a new.o extra.o{,} 2>/dev/null
	expect 0 cudacfg why --json extras.a --arch sm_80
	verdicts extras.a:true
	expect 1 cudacfg why extras.a --arch sm_80 --strict
	says "in every part: none"
	ar q few.a new.o old.o{,,,,,,,,,,} 2>/dev/null
	expect 1 cudacfg why few.a --arch sm_90
	says "only 1 of its 12 parts"
	expect 0 cudacfg why few.a --arch sm_80 --strict
}

@test "hidden code and unknown kinds cannot be told" {
	need "$TORCH216"
	compile "$CU129" -gencode arch=compute_80,code=lto_80 -dc kernel.cu -o lto.o
	cannot_tell lto.o
	for kind in fatbin cubin ptx; do
		compile "$CU129" -arch=sm_90 "-$kind" kernel.cu -o code
		ld -r -b binary -z noexecstack code -o "$kind.o"
		cc -shared "$kind.o" -o "lib$kind.so"
		cannot_tell "lib$kind.so"
	done
	cannot_tell "$(echo "$TORCH216"/lib/*/site-packages/nvidia/cu13/lib/libcufft.so.12)"

	# Visible code for another GPU does not make it "no code", unless the hidden code misses too.
	compile "$CU129" -gencode arch=compute_80,code=sm_80 kernel.cu fatbin.o -o mixed
	expect 77 cudacfg why --json mixed --gpu H100
	json '.findings[].id' gpu-code-unknown
	expect 1 cudacfg why mixed --gpu T4

	# The driver can link the PTX of -rdc again.
	compile "$CU129" -arch=sm_80 -rdc=true kernel.cu -o relinked
	expect 77 cudacfg why --json relinked --gpu H100
	json '.findings[].id' gpu-code-unknown
	says "PTX from -rdc"
}

@test "clang's code is read" {
	need clang++ "$CU120" "$TORCH_CONDA"
	compile "$CU120" -fatbin -arch=sm_70 kernel.cu
	# Debian's clang cannot compile these CUDA headers, so it only embeds the code.
	put ./host.cu 'extern "C" int cudaSetupArgument(void *, long, long), cudaLaunch(const void *);' \
		'__attribute__((global)) void kernel(int *) {}'
	clang++ --cuda-host-only --cuda-path=/nonexistent -nocudainc -nocudalib -c host.cu -o kernel.o \
		-Xclang -fcuda-include-gpubinary -Xclang kernel.fatbin
	lists_like "$TORCH_CONDA/bin/cuobjdump" kernel.o
	json '.gpu_code.cubin[]' sm_70
}

@test "a cut or corrupt file cannot be told" {
	compile "$CU129" -gencode arch=compute_80,code=sm_80 -c kernel.cu
	compile "$CU129" kernel.o -o whole
	expect 1 cudacfg why whole --gpu H100
	while read -r offset bytes; do
		cp whole program
		poke program "$offset" "$bytes"
		cannot_tell program
	done <<-END
		0 ff
		8 ffffffffffffffff
		16 4000
		18 0202
		20 00000000
		24 f8ffffffffffffff
		44 ffffffff
	END
	ar rc kernel.a kernel.o
	for file in whole kernel.o kernel.a; do
		head -c -200 "$file" >"cut-$file"
		cannot_tell "cut-$file"
	done
	head -c 100000 whole >half
	expect 2 cudacfg why half --arch sm_80
	says "is truncated" "cannot tell"
}

@test "a cuDNN newer than the tables is judged by its files, and the fix cures" {
	slow
	need bwrap "$CU129"
	variant "$TORCH241"
	UV_OFFLINE=0 UV_NO_CACHE=1 uv -q pip install --no-deps --python "$ENV" 'nvidia-cudnn-cu12==9.29.*'
	expect 0 isolated cudacfg check --cuda "$ENV" --cudnn "$ENV" --gpu T4
	expect 1 isolated cudacfg check --cuda "$ENV" --cudnn "$ENV" --gpu V100
	says "built for sm_75 to sm_120f" "the V100 is sm_70"
	# This part keeps code for the GPUs that the release has dropped.
	expect 1 cudacfg why --no-deps "$SP/nvidia/cudnn/lib/libcudnn_engines_precompiled.so.9" --arch sm_61
	says libcudnn_ops.so.9

	install_real "$CU129"
	for choice in T4:9.29 V100:9.10; do
		expect 0 isolated cudacfg detect --json --cuda 12 --cudnn '>=9.10' --python "$ENV" --gpu "${choice%:*}"
		json ".selected.cudnn | test(\"${choice#*:}\")" true
	done

	expect 0 isolated cudacfg check --python "$ENV" --gpu T4
	expect 1 isolated cudacfg check --json --python "$ENV" --gpu V100
	says "PyTorch 2.4.1 will load cuDNN 9.29"
	apply_fixes
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu V100
	expect 0 real_torch "$ENV"
}

@test "a stack whose libraries have only PTX for the GPU is a warning" {
	need bwrap "$WHEELS12"
	expect 0 isolated cudacfg check --json --cuda "$WHEELS12" --cudnn "$WHEELS12" --target <(
		cudacfg detect --json | jq '.gpus = [{name: "B200", arch: "sm_100", compute_capability: "10.0", visible: true}] | del(.target)'
	) --driver 580
	says "cuDNN is built for sm_50 to sm_90, with PTX for sm_90; the B200 is sm_100"
	verdicts build:null
}

@test "an extension is judged by the best of its files" {
	need bwrap
	variant "$TORCH241"
	mkdir "$SP/fast" "$SP/fast_ops-1.0.dist-info"
	compile "$CU120" -shared -gencode arch=compute_90a,code=sm_90a kernel.cu -o "$SP/fast/_hopper.so"
	compile "$CU120" -shared -gencode arch=compute_80,code=sm_80 kernel.cu -o "$SP/fast/_C.so"
	printf '%s,,\r\n' fast/_hopper.so fast/gone.so fast/_C.so >"$SP/fast_ops-1.0.dist-info/RECORD"
	for gpu in A100 H100; do
		expect 0 isolated cudacfg check --json --strict --python "$ENV" --gpu "$gpu"
		verdicts PyTorch:true fast-ops:true
	done
	expect 1 isolated cudacfg check --json --python "$ENV" --gpu T4
	verdicts PyTorch:true fast-ops:false
	says "the T4 is sm_75" "install a release of fast-ops"
	expect 0 isolated cudacfg check --strict --python "$ENV"

	# A small helper does not rescue the main library, nor does one for another CUDA.
	truncate -s 1G "$SP/fast/_C.so"
	expect 1 isolated cudacfg check --python "$ENV" --gpu H100
	cp "$SP/fast/_hopper.so" small.so
	truncate -s 12M "$SP/fast/_hopper.so"
	expect 0 isolated cudacfg check --python "$ENV" --gpu H100
	mv small.so "$SP/fast/_hopper.so"
	mv "$SP/fast/_C.so" "$SP/fast/libfast_cuda128.so"
	mv "$SP/fast/_hopper.so" "$SP/fast/libfast_cuda121.so"
	printf 'fast/libfast_cuda%s.so,,\n' 121 128 >"$SP/fast_ops-1.0.dist-info/RECORD"
	expect 0 isolated cudacfg check --python "$ENV" --gpu H100
	expect 1 isolated cudacfg check --python "$ENV" --gpu A100
}

@test "Triton's ptxas must know the GPU, as the real one shows" {
	need bwrap "$TORCH241" "$CU130"
	variant "$TORCH216"
	old=$(triton_tool "$TORCH241" ptxas)
	compile "$CU120" -arch=sm_75 -ptx kernel.cu
	expect 255 "$old" -arch=sm_120 kernel.ptx

	export TRITON_PTXAS_BLACKWELL_PATH=$old
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu H100
	expect 0 isolated cudacfg check --json --python "$ENV" --gpu 'RTX 5090'
	faults warning:gpu-arch-unsupported
	says "ptxas of CUDA 12.4" TRITON_PTXAS_BLACKWELL_PATH
	apply_fixes
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu 'RTX 5090'

	uv -q pip install --no-deps --python "$ENV" triton==3.0.0
	install_real "$CU130"
	expect 0 isolated cudacfg check --json --python "$ENV" --gpu 'RTX 5090'
	verdicts PyTorch:null
	# That Triton cannot use the ptxas of CUDA 13.
	says "Triton 3.0.0" "install a release of Triton"
}

@test "the NVRTC that a framework loads must know the GPU, as the real one shows" {
	slow
	need bwrap
	variant "$TORCH241"
	uv -q pip uninstall --python "$ENV" torch
	export UV_OFFLINE=0 UV_NO_CACHE=1
	uv -q pip install --python "$ENV" cupy-cuda12x==14.3.0
	knows_120() {
		python3 - "$SP/nvidia/cuda_nvrtc/lib/libnvrtc.so.12" <<-'END'
			import ctypes, sys
			archs = (ctypes.c_int * 99)()
			ctypes.CDLL(sys.argv[1]).nvrtcGetSupportedArchs(archs)
			sys.exit(120 not in archs)
		END
	}
	expect 1 knows_120
	# A copy further along the path is no reason to keep the wheel as it is.
	mkdir spare
	ln -s "$CU120/lib/libnvrtc.so.12" spare
	export LD_LIBRARY_PATH=$SP/nvidia/cuda_nvrtc/lib:$PWD/spare
	expect 0 isolated cudacfg check --strict --python "$ENV" --gpu H100
	expect 1 isolated cudacfg check --json --python "$ENV" --gpu 'RTX 5090'
	says "compiles its kernels with NVRTC 12.1, which does not know the RTX 5090"
	apply_fixes
	expect 0 knows_120
	expect 0 isolated cudacfg check --json --python "$ENV" --gpu 'RTX 5090'
	verdicts CuPy:true
}

@test "a healthy verdict reads only headers, and nothing without a GPU" {
	need bwrap strace "$TORCH241"
	is_sanitized && export ASAN_OPTIONS=detect_leaks=0
	isolated strace -y -e trace=pread64 -o "$TMP/calls" cudacfg check --python "$TORCH241" --gpu H100
	bytes=$(awk '/libtorch_cuda.so>/ { sum += $NF } END { print sum }' "$TMP/calls")
	((bytes > 0 && bytes < 2000000))
	isolated strace -e trace=fadvise64 -o "$TMP/calls" cudacfg check --python "$TORCH241"
	expect 1 grep fadvise "$TMP/calls"
}
