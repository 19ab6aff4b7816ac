#!/usr/bin/env bats
# verify. The first three stages are real; the run stage is judged through support/standin.c.
load helpers

stages() {
	json '.stages[].status' "$*"
}

# AddressSanitizer wraps dlopen, so cuBLASLt loses the RPATH that leads to its own NVRTC.
restore_nvrtc_path() {
	is_sanitized || return 0
	mkdir "$TMP/nvrtc"
	ln -s "$CU118"/lib/libnvrtc.so "$TMP/nvrtc"
	export LD_LIBRARY_PATH=$TMP/nvrtc
}

standin() {
	need "$CU130"
	restore_nvrtc_path
	STANDIN=$BATS_RUN_TMPDIR/standin.so
	[[ -e $STANDIN ]] || cc -D_GNU_SOURCE -shared -fPIC -I"$CU130/include" "$SOURCE/tests/support/standin.c" -o "$STANDIN"
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:verify_asan_link_order=0
}

with_standin() {
	LD_PRELOAD=$STANDIN cudacfg verify --json "$@"
}

@test "compile, link and load, with cuDNN 7, 8 and 9 and nvcc 12.0, 12.9 and 13.0" {
	need "$CU102_HEADERS" "$CU120" "$CU129" "$CU130" "$WHEELS12"
	while read -r install detail; do
		LD_LIBRARY_PATH=$CU118/lib expect 77 cudacfg verify --json --cuda "$install"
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

@test "a stack without headers or without a compiler is loaded directly" {
	install_real "$CU92" "$CU102" "$CU118"
	restore_nvrtc_path
	expect 77 cudacfg verify --all --json
	json '.proofs[] | .stages[2].status' "passed passed passed"
	stages not-run not-run passed not-run
	says "has no complete set of headers"
	expect 77 cudacfg verify --all
	says "not-run  not-run  passed  not-run  CUDA 9.2 + cuDNN 7.6.5"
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
	need "$CU118" "$CU120"
	for install in "$CU130" "$CU120" "$CU118"; do
		STANDIN_GPUS=2 expect 0 with_standin --cuda "$install"
		json '.stages[3].status, (.devices[] | .name, .largest_error)' "passed Stand-in 0 0 Stand-in 1 0"
	done
	export STANDIN_GPUS=3 STANDIN_ON=2 STANDIN_FAULT=data:wrong
	expect 1 with_standin --cuda "$CU118"
	says "GPU 2 (Stand-in 2): cudnnConvolutionBackwardData: wrong result"
	expect 0 with_standin --cuda "$CU118" --device 1
	json '.devices[].index' 1
	expect 1 with_standin --cuda "$CU118" --device 3
	STANDIN_GPUS=0 expect 77 with_standin --cuda "$CU118"
}

@test "stand-in: every kind of wrong result fails the proof" {
	standin
	need "$CU118" "$CU129"
	export STANDIN_STRAY=$CU129/lib/libcudnn.so.9
	for call in forward data filter gemm; do
		while read -r how message; do
			STANDIN_FAULT=$call:$how expect 1 with_standin --cuda "$CU118" --timeout 30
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
	STANDIN_FAULT=forward:hang expect 1 with_standin --cuda "$CU118" --timeout 3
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
