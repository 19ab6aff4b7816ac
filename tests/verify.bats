#!/usr/bin/env bats
# shellcheck disable=SC2016
# verify. The first three stages are real; the run stage is judged through support/standin.c.
load helpers
load machines

stages() {
	json '.stages[].status' "$*"
}

parts() {
	json '.parts[] | "\(.name):\(.status)"' "$*"
}

# AddressSanitizer wraps dlopen, so a library loses the RPATH that leads to what it opens.
restore_nvrtc_path() {
	is_sanitized || return 0
	mkdir "$TMP/nvrtc"
	ln -s "$1"/lib/libnvrtc{,-builtins}.so "$TMP/nvrtc"
	export LD_LIBRARY_PATH=$TMP/nvrtc
}

standin() {
	need "$CU130" bwrap
	STANDIN=$BATS_RUN_TMPDIR/standin.so
	[[ -e $STANDIN ]] || cc -D_GNU_SOURCE -shared -fPIC -I"$CU130/include" "$SOURCE"/tests/support/standin{,_graph}.c -o "$STANDIN"
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0
}

# cuDNN compiles its engines only if it can open a libcuda, of which it then asks nothing.
real_libcuda() {
	need bwrap
	real_driver /real/libcuda.so.1 595
	export LD_LIBRARY_PATH=$R/real${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# A real libcuda that root starts makes a node in /dev, so it gets a /dev of its own.
with_standin() {
	bwrap --dev-bind / / --dev /dev env LD_PRELOAD="$STANDIN" cudacfg verify --json "$@"
}

# With no compiler on PATH, the libraries are loaded directly, which is quicker.
with_standin_directly() {
	bwrap --dev-bind / / --dev /dev env PATH="$TMP/bin" LD_PRELOAD="$STANDIN" cudacfg verify --json "$@"
}

gpus() {
	json '.devices[].status' "$*"
}

@test "compile, link and load, with cuDNN 7, 8 and 9 and nvcc 12.0, 12.9 and 13.0" {
	need "$CU102_HEADERS" "$CU120" "$CU129" "$CU130" "$WHEELS12"
	while read -r install detail; do
		LD_LIBRARY_PATH=$CU120/lib:$CU129/lib expect 77 cudacfg verify --json --cuda "$install"
		stages passed passed passed not-run
		says "$detail"
		json "[.loaded[] | select(test(\"libcud|libcublas\")) | startswith(\"$install/\")] | all and length >= 3" true
	done <<-END
		$CU102_HEADERS no kernel
		$CU120 a kernel with nvcc
		$CU129 a kernel with nvcc
		$CU130 a kernel with nvcc
		$WHEELS12 no kernel
	END
	expect 0 cudacfg verify --no-gpu --cuda "$WHEELS12"
	says "compile  passed" "run      not-run  --no-gpu"
}

@test "a stack without headers is loaded directly" {
	install_real "$CU92" "$CU102" "$CU118"
	restore_nvrtc_path "$CU118"
	expect 77 cudacfg verify --all --json
	json '.proofs[] | .stages[2].status' "passed passed passed"
	stages not-run not-run passed not-run
	says "has no complete set of headers"
	expect 77 cudacfg verify --all
	says "not-run  not-run  passed  not-run  CUDA 9.2 + cuDNN 7.6.5"
}

@test "a stack is loaded directly where there is no compiler" {
	need "$CU129"
	expect 77 env PATH="$TMP/bin" cudacfg verify --json --cuda "$CU129"
	says "there is no C compiler"
}

@test "unpinned flags fail the load stage, with the mapped file and the fix" {
	install_real "$WHEELS12" "$CU130"
	LD_LIBRARY_PATH=$CU130/lib expect 1 cudacfg verify --json --cuda 12 --no-pin
	stages passed passed failed not-run
	faults error:lib-shadowed
	json '.findings[0].fix' "unset LD_LIBRARY_PATH"
}

@test "a failed compile shows its command, its lines and its cause" {
	need "$CU120" "$CU129" pkg-config
	cudacfg write --cuda "$CU120" x.pc
	sed -i "s|^nvcc_flags=|&-ccbin $CU129/bin/x86_64-conda-linux-gnu-g++ |" x.pc
	expect 1 cudacfg verify --pkg-config ./x.pc
	says "compile  failed" "\$ $CU120/bin/nvcc -ccbin" "unsupported GNU version" "[host-toolchain-too-new]" "link     not-run"
	CC=no-such-cc expect 1 cudacfg verify --cuda "$CU120"
	says "could not be started"
}

@test "a stale or hand-edited .pc file fails" {
	need "$WHEELS12" "$CU129" pkg-config
	export PKG_CONFIG_PATH=$PWD
	cudacfg write --cuda "$WHEELS12" good.pc
	expect 77 cudacfg verify --pkg-config good
	while IFS='|' read -r edit wanted finding; do
		sed "$edit" good.pc >bad.pc
		expect 1 cudacfg verify --json --pkg-config bad
		stages "$wanted"
		faults "error:$finding"
	done <<-END
		s,nvidia/cudnn,nvidia/gone,g|failed not-run not-run not-run|build-path-missing
		s,^Cflags: ,&-I$CU129/include ,|passed passed failed not-run|header-lib-mismatch
		s,-l:libcudnn[^ ]*,,g|passed failed not-run not-run|build-path-missing
		s,^cudnn_version=.*,cudnn_version=9.0.0,|passed passed failed not-run|header-lib-mismatch
	END
	expect 2 cudacfg verify --pkg-config absent
}

@test "a .pc file that links the static runtime is not failed for that" {
	need "$CU129" pkg-config
	cudacfg write --cuda "$CU129" x.pc
	sed -i '/^Libs/s/-lcudart/-lcudart_static/' x.pc
	expect 0 cudacfg verify --json --no-gpu --pkg-config ./x.pc
	parts nvrtc:passed graph:not-run half:not-run fused:not-run
	says "needs a shared libcudart"
}

@test "a stub in place of the driver is a failure, not the absence of a GPU" {
	need "$WHEELS12" "$CU129"
	mkdir lib
	cp "$CU129/targets/x86_64-linux/lib/stubs/libcuda.so" lib/libcuda.so.1
	LD_LIBRARY_PATH=$PWD/lib expect 1 cudacfg verify --json --cuda "$WHEELS12"
	stages passed passed passed failed
	faults error:wrong-libcuda
}

@test "stand-in: right numbers pass on each GPU, compiled and loaded directly" {
	standin
	need "$CU102" "$CU120"
	real_libcuda
	for install in "$CU130" "$CU120" "$CU102"; do
		STANDIN_GPUS=2 expect 0 with_standin --cuda "$install"
		json '.stages[3].status, (.devices[] | .name, .largest_error)' "passed Stand-in 0 0 Stand-in 1 0"
	done
	export STANDIN_GPUS=3 STANDIN_ON=2 STANDIN_FAULT=data:wrong
	expect 1 with_standin --cuda "$CU102"
	says "GPU 2 (Stand-in 2): cudnnConvolutionBackwardData: wrong result"
	expect 0 with_standin --cuda "$CU102" --device 1
	json '.devices[].index' 1
	expect 1 with_standin --cuda "$CU102" --device 3
	STANDIN_GPUS=0 expect 77 with_standin --cuda "$CU102"
}

@test "stand-in: every kind of wrong result fails the proof" {
	standin
	need "$CU102" "$CU129"
	export STANDIN_STRAY=$CU129/lib/libcudnn.so.9
	for call in forward data filter gemm; do
		while read -r how message; do
			STANDIN_FAULT=$call:$how expect 1 with_standin --cuda "$CU102" --timeout 30
			stages not-run not-run passed failed
			says "$message"
		done <<-END
			wrong wrong result
			nan is nan
			untouched nan
			flipped wrong result
			error (error
			crash killed by signal 6
			stray does not belong to this stack
		END
	done
	STANDIN_FAULT=forward:hang expect 1 with_standin --cuda "$CU102" --timeout 3
	says "timed out after 3 s"
}

@test "stand-in: the compiled probe fails too, on its kernel and on a crash" {
	standin
	while read -r fault message; do
		STANDIN_FAULT=$fault expect 1 with_standin --cuda "$CU130"
		stages passed passed passed failed
		says "$message"
	done <<-END
		kernel:wrong the kernel: wrong result
		kernel:error gpu-arch-unsupported
		filter:crash killed by signal 6
	END
}

@test "scratch files are private, and gone afterwards, also after Ctrl-C" {
	standin
	need "$WHEELS12"
	mkdir scratch
	export TMPDIR=$PWD/scratch
	expect 77 cudacfg verify --cuda "$WHEELS12"
	equal "$(ls -A scratch)" ""
	# A shell starts background jobs with SIGINT ignored.
	LD_PRELOAD=$STANDIN STANDIN_FAULT=forward:hang env --default-signal=INT cudacfg verify --cuda "$WHEELS12" >log 3>&- &
	until grep -q '^load' log; do
		kill -0 $!
		sleep 0.1
	done
	equal "$(stat -c %a scratch/*)" 700
	kill -INT $!
	wait $! || status=$?
	equal "$status $(ls -A scratch)" "130 "
	expect 1 pgrep -f "$TMPDIR"
}

@test "a noexec temporary folder is worked around" {
	need "$WHEELS12" unshare
	unshare -rm true || missing "user namespaces"
	mkdir scratch
	TMPDIR=$PWD/scratch expect 77 unshare -rm sh -c "mount -t tmpfs -o noexec none scratch && cudacfg verify --cuda $WHEELS12"
}

@test "--keep leaves a reproducer that builds, and overwrites nobody's files" {
	need "$WHEELS12"
	expect 77 cudacfg verify --cuda "$WHEELS12" --keep kept
	expect 0 kept/build.sh load
	cudnn_mapped_from "$WHEELS12"
	put mine/probe.c "my own"
	expect 2 cudacfg verify --cuda "$WHEELS12" --keep mine
	equal "$(<mine/probe.c)" "my own"
}

@test "the script for a machine with a GPU says so when there is none" {
	put "$TMP/bin/nvidia-smi" '#!/bin/sh' 'exit 9'
	chmod +x "$TMP/bin/nvidia-smi"
	expect 77 sh "$SOURCE/tests/check-gpu" "$CUDACFG"
	says "no GPU"
}

@test "stand-in: the script for a machine with a GPU saves one that can be replayed" {
	slow
	standin
	need bwrap
	machine slurm-job
	sed -i 's/NVIDIA A100-SXM4-80GB/Stand-in 0/; s/GPU-00000000-0000/GPU-5ec4e7aa-1234/' "$R"/proc/driver/nvidia/gpus/*/information
	kernel_module "595.45.04 (root@secret-host)"
	mv "$R/dev/nvidia1" "$R/proc/driver/nvidia/gpus/0000:17:00.0" .
	real_libcuda
	put "$TMP/bin/nvidia-smi" '#!/bin/sh' 'case $1 in' '-L) echo GPU 0 ;;' '*=driver_version) echo 595.45.04 ;;' \
		'*=name,compute_cap) printf "Hidden, 7.0\nStand-in 0 (nvgpu), 8.0\n" ;;' '*=compute_cap) printf "7.0\n8.0\n" ;;' 'esac'
	put ./wrapper '#!/bin/sh' 'case "${CUDA_VISIBLE_DEVICES-0} $*" in' '" "*) export STANDIN_GPUS=0 ;;' \
		'*--arch*) export STANDIN_FAULT=kernel:error ;;' 'esac' "LD_PRELOAD=$STANDIN exec $CUDACFG \"\$@\""
	chmod +x wrapper "$TMP/bin/nvidia-smi"
	mkdir -p pci/0000:3b:00.0
	echo 0x20b2 >pci/0000:3b:00.0/device
	expect 0 with_proc_of_machine bwrap --dev-bind / / --bind pci /sys/bus/pci/devices sh "$SOURCE/tests/check-gpu" ./wrapper --cuda "$CU130"
	says "10 passed, 0 failed, 1 skipped"
	expect 1 grep -E 'secret|5ec4e7aa' machine.txt
	machine ./machine.txt
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	unset LD_LIBRARY_PATH
	expect 0 on_machine check --json --strict --require gpu
	sees sm_80
}

@test "the graph probe's constants and signatures are those of the real headers" {
	need "$CU120" "$CU129" "$CU130"
	for install in "$CU120" "$CU129" "$CU130"; do
		eval "cc -fsyntax-only -I$SOURCE/src $(cudacfg flags --cflags --cuda "$install") -idirafter $CU130/include $SOURCE/tests/support/abi.c"
	done
}

@test "without a GPU, the real NVRTC compiles and the real cuDNN accepts the operations" {
	need "$CU102"
	some_of "$CU118" "$CU120" "$CU129" "$WHEELS12"
	! in_this_run "$CU118" || restore_nvrtc_path "$CU118"
	for install in "${SOME[@]}"; do
		expect 77 cudacfg verify --json --cuda "$install"
		parts nvrtc:passed graph:not-run half:not-run fused:not-run
		json '[.parts[1:][].detail | startswith("cuDNN accepts")] | unique[]' true
	done
	expect 77 cudacfg verify --json --cuda "$CU102"
	parts ""
}

@test "an NVRTC that opens its built-ins by a bare name gets its own, from verify and from the flags" {
	need "$CU110" "$CU118" "$CU130"
	stack=(--cuda "$CU110" --cudnn "$CU118")
	cat >compile.c <<-END
		int nvrtcCreateProgram(), nvrtcCompileProgram();
		int main(void) { void *p; nvrtcCreateProgram(&p, "__global__ void k() {}", "k.cu", 0, 0, 0); return nvrtcCompileProgram(p, 0, 0); }
	END
	eval "cc compile.c -o pinned $(cudacfg flags --libs "${stack[@]}")"
	eval "cc compile.c -o loose $(cudacfg flags --libs --no-pin "${stack[@]}") -lnvrtc"
	mkdir rival
	ln -s "$CU130/lib/libnvrtc-builtins.so" rival
	export LD_LIBRARY_PATH=$PWD/rival
	expect 0 ./pinned
	expect 7 ./loose
	restore_nvrtc_path "$CU110"
	expect 77 cudacfg verify --json "${stack[@]}"
	says "NVRTC 11.0 compiles a kernel"
}

@test "an NVRTC that has lost the bare name of its built-ins fails, and the fix cures it" {
	need "$CU110" "$CU118"
	! is_sanitized || skip "AddressSanitizer hides the RPATH that leads to the link"
	VARIANT=$(mktemp -d "$INSTALLS/variant.XXXXXX")
	cp -al "$CU110" "$VARIANT/cuda"
	cp -al "$CU118" "$VARIANT/cudnn"
	rm "$VARIANT"/*/lib/libnvrtc-builtins.so
	stack=(--cuda "$VARIANT/cuda" --cudnn "$VARIANT/cudnn")
	expect 1 cudacfg verify --json --no-gpu "${stack[@]}"
	json '.parts[0] | .name, .status' "nvrtc failed"
	apply_fixes
	expect 0 cudacfg verify --no-gpu "${stack[@]}"
}

@test "under run, cuBLASLt 12.0 gets its own NVRTC for the bare name that conda leaves out" {
	need bwrap "$CU120" "$CU130"
	mkdir rival
	ln -s "$CU130/lib/libnvrtc.so" rival
	export LD_LIBRARY_PATH=$PWD/rival
	expect 77 cudacfg verify --json --cuda "$CU120"
	faults warning:lib-shadowed
	expect 77 cudacfg run --cuda "$CU120" -- cudacfg verify --json --cuda "$CU120"
	faults ""
}

@test "the real JIT-only cuDNN is whole, serves the graph API, and proves no convolution" {
	need bwrap "$CUDNN_JIT"
	expect 0 cudacfg check --json --strict --python "$CUDNN_JIT" --cudnn 9
	json '.cudnns[] | .can, .jit_only' "build-c true"
	expect 77 cudacfg verify --json --cuda "$CUDNN_JIT"
	stages passed passed passed not-run
	says "JIT-only"
	eval "cc -x c - -o graph $(cudacfg flags --cuda "$CUDNN_JIT")" <<<$'#include <cudnn.h>\nint main(void) { return !cudnnGetVersion(); }'
	expect 0 ./graph
	expect 0 cudacfg why --json graph
	faults warning:libcuda-not-found
	eval "cc $CONV -o conv $(cudacfg flags --cuda "$CUDNN_JIT")"
	expect 1 isolated cudacfg why conv
	says libcudnn_ops
}

@test "a cuDNN whose engines need the driver still loads without one" {
	need "$TORCH216"
	expect 77 cudacfg verify --json --cuda "$TORCH216"
	stages not-run not-run passed not-run
	eval "cc -x c - $(cudacfg flags --libs --cuda "$TORCH216")" <<<'int main(void) { return 0; }'
	./a.out
}

@test "NVRTC is pinned against another toolkit's" {
	need "$WHEELS12" "$CU129"
	LD_LIBRARY_PATH=$CU129/lib expect 77 cudacfg verify --json --cuda "$WHEELS12"
	json ".loaded[] | select(test(\"libnvrtc.so\")) | startswith(\"$WHEELS12/\")" true
	says "NVRTC 12.4 compiles"
}

@test "a stack without NVRTC, or with a broken or old one, is flagged, and the fix cures it" {
	need bwrap
	without_triton "$TORCH241"
	uv -q pip uninstall --python "$ENV" torch nvidia-cuda-nvrtc-cu12
	for _ in uninstalled deleted; do
		expect 1 isolated cudacfg verify --json --cuda "$ENV"
		stages not-run not-run passed not-run
		parts nvrtc:failed graph:not-run half:not-run fused:not-run
		expect 1 isolated cudacfg check --json --strict --python "$ENV"
		faults warning:component-missing
		apply_fixes
		expect 0 isolated cudacfg check --strict --python "$ENV"
		expect 77 isolated cudacfg verify --cuda "$ENV"
		rm "$SP"/nvidia/cuda_nvrtc/lib/libnvrtc.so.12
	done
	uv -q pip install --reinstall --python "$ENV" nvidia-cuda-nvrtc-cu12==12.1.105
	rm "$SP"/nvidia/cuda_nvrtc/lib/libnvrtc-builtins*
	expect 1 isolated cudacfg verify --json --python "$ENV"
	says "failed to open libnvrtc-builtins"
	apply_fixes
	expect 77 isolated cudacfg verify --python "$ENV"
	mv "$SP"/nvidia_nvjitlink_cu12-* "$SP/nvidia_nvjitlink_cu12-12.0.76.dist-info"
	expect 1 isolated cudacfg check --strict --python "$ENV"
	says "has no nvJitLink of its own release" "nvidia-nvjitlink-cu12==12.1.*"
}

@test "a framework fails without the NVRTC that its packages bring, and the fix cures it" {
	need bwrap
	without_triton "$TORCH241"
	rm "$SP"/nvidia/cuda_nvrtc/lib/libnvrtc*
	expect 1 with_runpath "$ENV" isolated cudacfg verify --json --no-gpu --python "$ENV"
	json '.parts[0] | .name, .status' "nvrtc failed"
	apply_fixes
	expect 0 with_runpath "$ENV" isolated cudacfg verify --no-gpu --python "$ENV"
}

@test "the real CuPy's NVRTC is tried without a GPU" {
	slow
	need bwrap
	without_triton "$TORCH241"
	uv -q pip uninstall --python "$ENV" torch
	UV_OFFLINE=0 UV_NO_CACHE=1 uv -q pip install --python "$ENV" cupy-cuda12x==14.3.0
	expect 0 isolated cudacfg verify --json --no-gpu --python "$ENV"
	parts nvrtc:passed import:passed compute:not-run
	rm "$SP"/nvidia/cuda_nvrtc/lib/libnvrtc-builtins*
	expect 1 isolated cudacfg verify --json --no-gpu --python "$ENV"
	says "CuPy 14.3.0 cannot compile its kernels"
	apply_fixes
	expect 0 isolated cudacfg verify --no-gpu --python "$ENV"
}

@test "stand-in: the real cuDNN plans each graph, and compiles the fused engine with the real NVRTC" {
	standin
	need "$CU120" "$CU129" "$TORCH216"
	real_libcuda
	while read -r install sm; do
		STANDIN_SM=$sm STANDIN_GPUS=2 expect 0 with_runpath "$install" with_standin_directly --cuda "$install"
		parts nvrtc:passed graph:passed half:passed fused:passed
		json '.parts[3].detail' "GPU 0 (Stand-in 0): largest error 0; GPU 1 (Stand-in 1): largest error 0"
	done <<-END
		$CU129 75
		$CU130 90
		$TORCH216 120
	END
	STANDIN_SM=61 expect 0 with_standin_directly --cuda "$CU129"
	parts nvrtc:passed graph:passed half:passed fused:not-run
	says "only from sm_70"
}

@test "stand-in: without a libcuda the real cuDNN offers no fused engine, and that fails" {
	standin
	need "$CU129"
	for install in "$CU129" "$CU130"; do
		expect 1 with_standin_directly --cuda "$install"
		parts nvrtc:passed graph:passed half:passed fused:failed
		says "cuDNN has no engine"
	done
	says "cuDNN says: CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING" libcuda
	faults error:lib-not-on-loader-path
	real_libcuda
	expect 0 with_standin_directly --cuda "$CU130"
}

@test "stand-in: no engine or an error in the plain convolution fails, and a doubt is never a pass" {
	standin
	real_libcuda
	while read -r fault graphs code plain fused; do
		[[ $graphs == all ]] || export STANDIN_GRAPH=$graphs
		STANDIN_FAULT=$fault expect "$code" with_standin_directly --cuda "$CU130"
		stages not-run not-run passed passed
		parts nvrtc:passed "graph:$plain" "half:$plain" "fused:$fused"
		gpus "$([[ $code == 1 ]] && echo failed || echo inconclusive)"
		never_says not-setup
	done <<-END
		graph:wrong all 1 failed failed
		graph:untouched all 1 failed failed
		graph:error all 1 failed inconclusive
		graph:crash all 1 failed inconclusive
		plan:unsupported all 1 failed failed
		plan:refused all 1 failed inconclusive
		engines:none plain 1 failed passed
		plan:refused fused 77 passed inconclusive
	END
}

@test "stand-in: each GPU gets a result, and a busy one is called busy" {
	standin
	need "$CU120"
	export STANDIN_GPUS=3 STANDIN_ON=1
	while read -r fault code result message; do
		STANDIN_FAULT=$fault expect "$code" with_standin_directly --cuda "$CU120"
		gpus passed "$result" passed
		json '.parts[1].detail' "GPU 0 (Stand-in 0): largest error 0; GPU 2 (Stand-in 2): largest error 0"
		says "GPU 1 (Stand-in 1): $message"
	done <<-END
		forward:crash 1 failed the probe was killed
		forward:error 1 failed cudnnConvolutionForward
		device:exclusive 77 busy busy: another process holds it
		device:full 77 busy busy: only 90 MiB
		device:cramped 77 busy busy: only 90 MiB
	END
	says gpu-busy
	says "or pass --device 0"
	STANDIN_FAULT=device:full expect 0 with_standin_directly --cuda "$CU120" --device 0
	real_libcuda
	STANDIN_ON=0 STANDIN_FAULT=device:exclusive expect 77 with_standin --cuda "$CU130"
	stages passed passed passed inconclusive
	gpus busy passed passed
}

@test "stand-in: a framework computes on each GPU that is free, in a process that sees no other" {
	standin
	without_triton "$TORCH241"
	# PyTorch computes on the CPU and takes that for a GPU, unless the mask names GPU-c.
	cat >"$SP/pretend.py" <<-END
		import os, torch
		def name(device):
		    if os.environ["CUDA_VISIBLE_DEVICES"] == "GPU-c":
		        raise RuntimeError("CUDA error: out of memory")
		    return os.environ["CUDA_VISIBLE_DEVICES"]
		torch.Tensor.is_cuda = True
		torch.cuda.is_available = lambda: False
		torch.cuda.get_device_name = name
		torch.compile = lambda function: torch.neg if os.getenv("MISCOMPILE") else function
	END
	put "$SP/zz.pth" "import pretend"
	export CUDA_VISIBLE_DEVICES=GPU-a,GPU-b,GPU-c STANDIN_GPUS=3 STANDIN_ON=0 STANDIN_FAULT=device:exclusive
	expect 77 with_runpath "$ENV" with_standin --python "$ENV"
	gpus busy passed busy
	says "GPU 1 (Stand-in 1): GPU-b computed it" "GPU 2 (Stand-in 2): busy: its memory is full"
	expect 0 with_runpath "$ENV" with_standin --python "$ENV" --device 1
	json '.parts[-1] | .name, .status' "jit passed"
	MISCOMPILE=1 expect 1 with_runpath "$ENV" with_standin --python "$ENV" --device 1
	json '.parts[-1] | .name, .status' "jit failed"
}

@test "stand-in: what is inferred of the machine stops no run, and explains a failed one" {
	standin
	need bwrap
	machine container
	kernel_module 535.261.03
	real_driver /real/libcuda.so.1 535
	export LD_LIBRARY_PATH=$R/real
	expect 1 with_proc_of_machine cudacfg check --cuda "$CU130"
	expect 0 with_proc_of_machine LD_PRELOAD="$STANDIN" cudacfg verify --json --cuda "$CU130"
	faults ""
	STANDIN_FAULT=forward:error expect 1 with_proc_of_machine LD_PRELOAD="$STANDIN" cudacfg verify --json --cuda "$CU130"
	stages passed passed passed failed
	json '[.findings[].id] | unique[]' driver-too-old
}

@test "--python imports the real PyTorch, compares its files with the prediction, and convolves" {
	need bwrap
	some_of "$TORCH216" "$TORCH241" "$TORCH_CONDA"
	put ./torch.py 'open("ran", "w")'
	for env in "${SOME[@]}"; do
		without_triton "$env"
		expect 77 with_runpath "$ENV" isolated cudacfg verify --json --python "$ENV"
		json '.parts[-2:][].status' "passed not-run"
		says " 0 different" "the CPU computed it, with a largest error of 0"
	done
	[[ ! -e ran ]]
}

@test "--python fails on what only the real import shows" {
	need bwrap "$CU129"
	without_triton "$TORCH241"
	while IFS='|' read -r code wanted message; do
		put "$SP/zz.pth" "$code"
		expect 0 isolated cudacfg check --python "$ENV"
		expect 1 isolated cudacfg verify --json --python "$ENV"
		json '.parts[-2:][].status' "$wanted"
		says "$message"
	done <<-END
		import ctypes; ctypes.CDLL("$CU129/lib/libcudnn.so.9")|failed not-run|loaded a different cuDNN than cudacfg predicted
		import sys; sys.modules["typing_extensions"] = None|failed not-run|typing_extensions
		import torch; torch.nn.functional.conv2d = lambda x, w, c=torch.conv2d: c(x, w.flip(3))|passed failed|wrong result on the CPU
	END
}

@test "a framework that falls back to the CPU beside a GPU fails" {
	need bwrap "$TORCH241"
	machine container
	export LD_LIBRARY_PATH=$R/usr/lib/x86_64-linux-gnu
	expect 1 with_proc_of_machine cudacfg verify --json --python "$TORCH241"
	json '.parts[-1].status' failed
	says "it does not see this machine's GPU; the CPU computed it"
}

@test "the kernel for the real torch.compile is right on the CPU, and fails without a compiler" {
	need "$TORCH216_EXT" g++
	expect 0 "$TORCH216_EXT/bin/python" -B "$SOURCE/templates/framework.py" PyTorch jit
	says "cudacfg gpu torch.compile built a kernel"
	CXX=false TORCHINDUCTOR_CACHE_DIR=$TMP/cache expect 0 "$TORCH216_EXT/bin/python" -B "$SOURCE/templates/framework.py" PyTorch jit
	says "cudacfg failed"
}
