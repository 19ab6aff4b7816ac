#!/usr/bin/env bats
# Selection, the driver, the settings, and the flags that follow.
load helpers

three_stacks() {
	fake_stack "$R/usr/local/cuda-11.8" 11.8 8.9.7
	fake_stack "$R/usr/local/cuda-12.4" 12.4 9.1.0
	fake_stack "$R/usr/local/cuda-13.0" 13.0 9.19.0
}

@test "the newest stack wins, and options narrow the choice" {
	three_stacks
	while IFS='|' read -r options wanted; do
		eval "scan 0 $options"
		selected "$wanted"
	done <<-'END'
		|13.0 9.19.0
		--cuda 12|12.4 9.1.0
		--cuda '>=11.2,<13'|12.4 9.1.0
		--cuda '11.*'|11.8 8.9.7
		--cuda 12.4.42|12.4 9.1.0
		--cudnn 9.1|12.4 9.1.0
		--cudnn /usr/local/cuda-11.8/lib64|11.8 8.9.7
		--arch sm_61|12.4 9.1.0
		--gpu 'Tesla K80'|11.8 8.9.7
	END
}

@test "options beat settings, which beat the active environment, which beats the newest" {
	for version in 12.1 12.2 12.3 12.4; do
		fake_stack "$HOME/cuda-$version" "$version" "9.${version#*.}.0"
	done
	export CUDA_HOME=$HOME/cuda-12.3
	expect 0 cudacfg detect --json
	selected 12.3 9.3.0
	json '.selected.reasons[0]' "CUDA_HOME points to it"
	export CONDA_PREFIX=$HOME/cuda-12.2
	expect 0 cudacfg detect --json
	selected 12.2 9.2.0
	echo 'cuda = "12.1"; cudnn = "9.1";' >cudacfg.conf
	expect 0 cudacfg detect --json
	selected 12.1 9.1.0
	json '.selected.reasons[0]' "$PWD/cudacfg.conf:1 asks for 12.1"
	expect 0 cudacfg detect --json --cuda 12.4 --cudnn 9.4
	selected 12.4 9.4.0
}

@test "flags stops at the stack that the environment points to, unless another could win" {
	need strace
	fake_stack "$HOME/cuda-12.1" 12.1 9.1.0
	fake_stack "$HOME/cuda-12.9" 12.9 9.10.0
	put cuda/12.9 '#%Module' "setenv CUDA_HOME $HOME/cuda-12.9"
	echo 'prefer_cuda = "12.9";' >prefer.conf
	export CUDA_HOME=$HOME/cuda-12.1
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 expect 0 strace -o calls -e trace=%file cudacfg flags
	says "-I$CUDA_HOME/include"
	[[ $(grep -c cuda-12.9 calls) == 0 ]]
	while read -r command; do
		eval "expect 0 env $command"
		says "-L$HOME/cuda-12.9/"
	done <<-END
		cudacfg flags --cuda 12.9
		cudacfg flags --cudnn $HOME/cuda-12.9
		cudacfg flags --gpu B200
		cudacfg flags --config prefer.conf
		_LMFILES_=$PWD/cuda/12.9 cudacfg flags
		CUDA_HOME= CUDA_DIR=$CUDA_HOME cudacfg flags
	END
	# A compiler inside an install is never started, even if the scan had not reached that install.
	put "$HOME/cuda-12.9/bin/gcc" '#!/bin/sh' "touch $PWD/ran"
	chmod +x "$HOME/cuda-12.9/bin/gcc"
	NVCC_CCBIN=$HOME/cuda-12.9/bin/gcc expect 0 cudacfg flags
	[[ ! -e ran ]]
}

@test "a complete stack beats a newer one that only runs" {
	fake_stack "$R/usr/local/cuda-12.4" 12.4 9.1.0
	fake_runtime "$R/usr/local/cuda-13.0/lib64" 13.0
	fake_cudnn "$R/usr/local/cuda-13.0" 9.19.0 13.0
	scan
	selected 12.4 9.1.0
}

@test "when nothing fits, each candidate has its reason" {
	three_stacks
	scan 1 --cuda 12 --cudnn 9.19
	faults error:cudnn-build-incompatible
	says "built for CUDA 13, not for CUDA 12.4" "--cuda asks for 12" "--cudnn asks for 9.19"
	scan 1 --arch sm_30
	faults error:gpu-arch-unsupported
	says "it cannot target sm_30, which needs CUDA <11" "it runs on no GPU before sm_75"
}

@test "a header of one cuDNN beside the library of another is no stack" {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	fake_cudnn_header "$R/usr/local/cuda/include" 8.9.7
	scan 1
	faults error:header-lib-mismatch
}

@test "two installs whose folders shadow each other in either order are no stack" {
	fake_stack "$R/opt/cuda-a" 12.4 9.1.0
	fake_stack "$R/opt/cuda-b" 12.2 9.0.0
	scan 1 --cuda 12.4 --cudnn 9.0
	says "in any order of their folders"
}

@test "the driver: its versions, its GPUs, and what it rules out" {
	three_stacks
	fake_driver 535.216.03 "NVIDIA A100-SXM4-80GB" "NVIDIA GeForce RTX 3090"
	scan
	json '.driver | .version, .cuda_version, .kind, .kernel_version' "535.216.03 12.2 real 535.216.03"
	json '.gpus[].compute_capability, .selected.arch[]' "8.0 8.6 sm_80 sm_86"
	selected 12.4 9.1.0
	faults ""
	scan 1 --cuda 13
	faults error:driver-too-old
	put "$R/proc/driver/nvidia/version" \
		"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  555.58.02  Release Build  (x@y)  Tue Jun 25 2024"
	scan
	faults error:driver-kernel-mismatch
}

@test "a new driver does not make CUDA 13 fit an old GPU" {
	three_stacks
	fake_driver 580.95.05 "Tesla V100-SXM2-16GB"
	scan
	selected 12.4 9.1.0
}

@test "a GPU that a toolkit predates runs its generation's code, or PTX" {
	fake_stack "$R/usr/local/cuda-11.3" 11.3 8.2.0
	fake_driver 580.95.05 "NVIDIA GeForce RTX 4090"
	scan
	json '.selected.arch[]' sm_86
	fake_driver 580.95.05 "NVIDIA GeForce RTX 5090"
	scan 1
	faults error:gpu-arch-unsupported
}

@test "stub, compat and WSL drivers" {
	fake_stack "$R/usr/local/cuda" 13.0 9.19.0
	fake_driver 535.216.03 "NVIDIA H100 80GB HBM3"
	put "$R/etc/ld.so.conf" /usr/local/cuda/compat
	fake "$R/usr/local/cuda/compat/libcuda.so.580.65.06" -Wl,-soname,libcuda.so.1
	ldconfig -r "$R" 2>/dev/null || missing "the right to chroot, for ldconfig -r"
	scan
	json '.driver | .kind, .cuda_version' "compat 13.0"
	faults ""
	fake_driver 590.44.01
	scan
	faults error:wrong-libcuda

	rm -r "$R/proc" "$R/etc/ld.so.cache"
	fake "$R/usr/lib/wsl/lib/libcuda.so.1"
	scan
	says "WSL needs the one in /usr/lib/wsl/lib"
	rm "$R"/usr/lib/x86_64-linux-gnu/libcuda.so*
	scan
	faults error:libcuda-not-found
	fake "$R/usr/lib/x86_64-linux-gnu/libcuda.so.1" -DSTUB
	scan
	json '.driver.kind' stub
}

@test "GPU names" {
	fake_stack "$R/usr/local/cuda-11.8" 11.8 8.9.7
	fake_stack "$R/usr/local/cuda-12.9" 12.9 9.10.2
	while read -r arch name; do
		scan 0 --gpu "$name"
		json '.selected.arch[]' "$arch"
	done <<-END
		sm_50 GTX 750 Ti
		sm_50 GeForce GTX 960M
		sm_52 GeForce GTX TITAN X
		sm_61 TITAN X (Pascal)
		sm_61 gtx1080ti
		sm_52 NVIDIA GeForce GTX TITAN X
		sm_75 Quadro RTX 4000
		sm_75 NVIDIA T1200 Laptop GPU
		sm_80 GRID A100DX-1-10C
		sm_86 NVIDIA RTX A500 Laptop GPU
		sm_86 NVIDIA RTXA6000-2B
		sm_86 NVIDIA GeForce RTX 3050 Laptop GPU
		sm_89 NVIDIA GeForce RTX 3050 A Laptop GPU
		sm_89 NVIDIA RTX 3500 Ada Generation Laptop GPU
		sm_90 NVIDIA H100XM-1-10C
		sm_80 a100
		sm_89 rtx6000ada
		sm_120 rtxpro6000
		sm_75 GRID RTX6000P-24Q
		sm_86 A10
		sm_86 3090
		sm_80 gpu:a100:4
		sm_80 gres/gpu:nvidia_a100_3g.20gb=1
		sm_80 gpu:a100l:2(S:0,1)
		sm_75 gpu:2080ti:8(IDX:0-7)
		sm_86 gpu:a6000:2
		sm_70 gpu:teslav100:1
		sm_70 gpu:volta:2
		sm_61 gpu:titanxp:1
		sm_90 8xH100
		sm_90 8 × H200 141GB
		sm_90 H100x8
		sm_90 gpu_8x_h100_sxm5
		sm_90 h100nvl
		sm_89 RTX 4090D
		sm_89 2x4070TiSuper
		sm_120 RTX 5090 D v2
		sm_86 nvidia.com/gpu.product=NVIDIA-A10G
		sm_75 Standard_NC4as_T4_v3
		sm_80 a2-highgpu-1g
		sm_80 ml.p4d.24xlarge
		sm_100 p6-b200.48xlarge
		sm_52 Tesla M4
		sm_89 gpu:ada6000
		sm_80 BM.GPU4.8
		sm_87 Jetson Orin Nano
		sm_89 NVIDIA RTX 4000 SFF Ada Generation
		sm_120 NVIDIA RTX PRO 6000 Blackwell Server Edition
	END
	scan 2 --gpu "RTX 6000"
	says "Quadro RTX 6000 (sm_75)" "RTX 6000 Ada (sm_89)" "RTX PRO 6000 (sm_120)"
	scan 2 --gpu "TITAN X"
	says sm_52 sm_61
	scan 2 --gpu gpu:ampere:1
	says sm_80 sm_86
	scan 0 --gpu 'gpu:t4:2(S:0,1),gpu:a100:1'
	json '.selected.arch[]' "sm_75 sm_80"
	for name in 'Apple M4' 'M4 Max' 'Intel Arc Pro A40' 'AMD A10-7850K' gpu:mi250x:8 'Radeon RX 7900 XTX' g4ad.xlarge 'Iluvatar BI-V100'; do
		scan 2 --gpu "$name"
		says "CUDA runs only on NVIDIA's GPUs"
	done
	for name in VM.Standard.A2.Flex m4.xlarge t4g.large gpu:4 'GTX 960A' 'RTX 9090' ','; do
		scan 2 --gpu "$name"
		says "no GPU called"
	done
}

@test "a release newer than the tables is usable and marked unknown" {
	fake_stack "$R/usr/local/cuda" 15.1 11.2.0
	fake_driver 700.12.01 "NVIDIA H200"
	fake_gcc gcc 19
	scan 0 --arch sm_140
	json '(.toolkits[], .cudnns[]).known' "false false"
	json '.findings[] | select(.severity == "error")' ""
}

@test "-ccbin appears when the default compiler will not do, and the toolkit's own limit beats the table" {
	fake_stack "$R/usr/local/cuda" 12.0 8.9.7
	fake_gcc gcc 14
	scan 1
	faults error:host-toolchain-too-new
	fake_gcc g++ 11
	fake_gcc g++ 12
	fake_gcc g++ 13
	expect 0 cudacfg flags --nvcc --root "$R"
	says "-ccbin /usr/bin/g++-12 "
	scan 1 --ccbin /usr/bin/g++-13
	put "$R/usr/local/cuda/include/crt/host_config.h" "#if __GNUC__ > 14"
	expect 0 cudacfg flags --nvcc --root "$R"
	never_says -ccbin
}

@test "a doubtful compiler limit and a glibc clash only warn" {
	fake_stack "$R/usr/local/cuda-10.2" 10.2 7.6.5
	fake_gcc gcc 12
	scan
	faults warning:host-toolchain-too-new
	fake_stack "$R/usr/local/cuda-12.9" 12.9 9.10.2
	fake_glibc 2.41
	scan
	says "sinpi and cospi"
	put "$R/usr/local/cuda-12.9/include/crt/math_functions.h" "extern double cospi(double x) noexcept (true);"
	scan
	faults ""
}

@test "real nvcc 12.0 rejects GCC 14, and works with the -ccbin that cudacfg picks" {
	need "$CU120" "$CU129"
	export NVCC_PREPEND_FLAGS=-ccbin=$CU129/bin/x86_64-conda-linux-gnu-g++
	echo '__global__ void k() {}' >k.cu
	expect 1 "$CU120/bin/nvcc" -c k.cu
	says "unsupported GNU version"
	expect 0 cudacfg flags --nvcc --cflags --cuda "$CU120"
	says -ccbin
	eval "$CU120/bin/nvcc -c k.cu $output"
}

@test "-D_FORCE_INLINES: for CUDA before 8 on glibc 2.23 to 2.25, or as told" {
	fake_stack "$R/usr/local/cuda" 7.5 5.1.10
	while read -r glibc choice count; do
		fake_glibc "$glibc"
		expect 0 cudacfg flags --nvcc --root "$R" --gpu "GTX 750 Ti" --force-inlines="$choice"
		says -arch=sm_50
		equal "$(grep -c -- -D_FORCE_INLINES <<<"$output")" "$count"
	done <<-END
		2.23 auto 1
		2.23 never 0
		2.26 auto 0
		2.26 always 1
	END
}

@test "-arch, -gencode, and what is assumed without a GPU" {
	fake_stack "$R/usr/local/cuda" 12.9 9.11.0
	expect 0 cudacfg flags --nvcc --cflags --root "$R" --arch 9.0a,sm_86 --arch 8.6
	equal "$output" "-I/usr/local/cuda/include -gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_90a,code=sm_90a -gencode=arch=compute_90a,code=compute_90a"
	equal "$stderr" ""
	expect 0 cudacfg flags --nvcc --cflags --root "$R"
	equal "$output" "-I/usr/local/cuda/include -arch=sm_75"
	says "sm_75 is assumed"
}

@test "the link flags pin cuDNN against LD_LIBRARY_PATH, and --no-pin does not" {
	some_of "$CU118" "$CU120" "$CU129" "$CU130" "$WHEELS12"
	while read -r own other; do
		in_this_run "$other" || continue
		eval "cc $SOURCE/examples/conv.c -o pinned $(cudacfg flags --cuda "$own")"
		LD_LIBRARY_PATH=$other/lib expect 0 ./pinned
		cudnn_mapped_from "$own"
		readelf -d pinned >dynamic
		grep -q '(RPATH)' dynamic
		expect 1 grep stubs dynamic
	done <<-END
		$CU129 $CU130
		$WHEELS12 $CU130
		$CU120 $CU118
	END
	eval "cc $SOURCE/examples/conv.c -o loose $(cudacfg flags --cuda "$CU129" --no-pin)"
	LD_LIBRARY_PATH=$CU130/lib expect 1 ./loose
	cudnn_mapped_from "$CU130"
}

@test "real nvcc takes the flags of --nvcc, and they pin too" {
	need "$CU129" "$CU130" "$WHEELS13"
	cp "$SOURCE/examples/conv.c" conv.cu
	while read -r own other; do
		expect 0 cudacfg flags --nvcc --arch sm_90 --cuda "$own" --json
		eval "$(jq -r '[.nvcc, "conv.cu", .flags[]] | @sh' <<<"$output")"
		LD_LIBRARY_PATH=$other/lib expect 0 ./a.out
		cudnn_mapped_from "$own"
	done <<-END
		$CU129 $CU130
		$WHEELS13 $CU129
	END
}

@test "settings: roots, exclusions, preferences, architectures and silence" {
	fake_stack "$TMP/a" 12.4 9.1.0
	fake_stack "$TMP/b" 12.2 9.0.0
	fake_stack "$HOME/cuda" 13.0 9.19.0
	put "$TMP/my.conf" 'search = [ "a", "b" ];' 'exclude = [ "~/cuda", "/usr", "/opt" ];' 'prefer_cuda = "12.2|11";' \
		'arch = [ "sm_80" ];' 'silence = "multiple-toolkits";'
	expect 0 cudacfg detect --json --config "$TMP/my.conf"
	selected 12.2 9.0.0
	json '.toolkits[].version, .selected.arch[], (.findings[].id | select(startswith("multiple")))' "12.4 12.2 sm_80 multiple-cudnns"
}

@test "settings: a mistake has its file and line" {
	while IFS='|' read -r text message; do
		put ./my.conf "# settings" "$text"
		expect 2 cudacfg detect --config my.conf
		says "$PWD/my.conf:2: " "$message"
	done <<-'END'
		cudn = "9";|did you mean 'cudnn'?
		cuda = 12.10;|double quotes
		cuda = '12';|plain double quotes
		cuda = “12”;|plain double quotes
		cuda = "twelve";|is not a version
		cuda = [ "12" ];|takes one text
		arch = [ "sm_80", "fast" ];|'fast' is not a GPU architecture
		silence = [ "lib-shadow" ];|did you mean 'lib-shadowed'?
		@include "/etc/passwd"|@include is not supported
	END
}

@test "settings: a cloned cudacfg.conf can name no path and no program" {
	fake_stack evil 12.4 9.1.0
	printf '#!/bin/sh\ntouch ran\n' >g++
	chmod +x g++
	for text in 'ccbin = "./g++";' 'ccbin = "g++";' 'search = [ "evil" ];' 'cuda = "./evil";' 'exclude = "/usr";'; do
		echo "$text" >cudacfg.conf
		expect 2 cudacfg detect
		says "cudacfg.conf:1: " "cannot name paths or programs"
	done
	[[ ! -e ran ]]
}

@test "settings as Windows and hurried people save them" {
	three_stacks
	for text in '\xef\xbb\xbfcuda = "12";\r\n' '# c\rcuda = "12"\r' '  CUDA:"12" # no newline' 'cuda\xc2\xa0= 12' 'Prefer-Cuda = " 12 ";'; do
		printf '%b' "$text" >my.conf
		scan 0 --config my.conf
		selected 12.4 9.1.0
	done
	printf 'cuda = "12";\r\n' | iconv -t UTF-16 >my.conf
	scan 0 --config my.conf
	selected 12.4 9.1.0
}
