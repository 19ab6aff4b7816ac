#!/usr/bin/env bats
# The Arm wheel's program under qemu, on NVIDIA's aarch64 wheels and Debian's arm64 packages.
load helpers
load packages

ARM=$INSTALLS/more/arm
CU12=$ARM/cu12/site-packages/nvidia
CU13=$ARM/cu13/site-packages/nvidia/cu13
SYSTEM=/usr/lib/aarch64-linux-gnu

# Leaves the program in ./cudacfg, as pip takes it from the wheel for an Arm machine.
arm_machine() {
	need "$ARM" qemu-aarch64-static bwrap
	[[ -e $BUILT ]] || make_packages wheel tarball ARCH=aarch64
	"$INSTALLS/uv/bin/pip" install -q --no-index --only-binary :all: --platform manylinux2014_aarch64 --target "$TMP/wheel" "$BUILT"/*.whl
	cp "$TMP/wheel/bin/cudacfg" "$(command -v qemu-aarch64-static)" .
	rm ~/.config/cudacfg/cudacfg.conf
}

# In the root of Debian's packages, with pages of $PAGE_SIZE bytes.
on_arm() {
	bwrap --ro-bind "$ARM/root/usr" /usr --ro-bind "$ARM/root/lib" /lib --ro-bind "$ARM/root/etc" /etc --proc /proc --dev /dev \
		--ro-bind "$ARM" "$ARM" --bind "$TMP" "$TMP" ./qemu-aarch64-static -p "${PAGE_SIZE:-4096}" "$@"
}

arm_cc() {
	"$BUILT/packages/aarch64/tools/bin/aarch64-conda-linux-gnu-gcc" "$@"
}

# bare FOLDER FILE...: copies with no package record, header or version in their names.
bare() {
	mkdir -p "$1"
	cp -t "$1" "${@:2}"
}

@test "the versions read from aarch64 code are those that the libraries return" {
	arm_machine
	arm_cc "$SOURCE/tests/support/ask_library.c" -ldl -o ask
	for runtime in "$CU12"/cuda_runtime/lib/libcudart.so.12 "$CU13/lib/libcudart.so.13"; do
		rm -rf bare
		bare bare "$runtime"
		expect 0 on_arm ./ask "$runtime" cudaRuntimeGetVersion
		wanted=$((output / 1000)).$((output % 1000 / 10))
		output=$(on_arm ./cudacfg detect --json --search bare) || true
		json ".toolkits[] | select(.root == \"$PWD/bare\").version" "$wanted"
	done

	# CUDA 11's runtime answers only with a driver, so Debian's name for the file is the judge.
	bare bare11 "$ARM/root$SYSTEM/libcudart.so.11.0"
	output=$(on_arm ./cudacfg detect --json --search bare11) || true
	json ".toolkits[] | select(.root == \"$PWD/bare11\").version" "$(readlink "$ARM/root$SYSTEM/libcudart.so.11.0" | cut -d. -f3-4)"

	bare bare12 "$CU12"/cublas/lib/libcublas{,Lt}.so.12 "$CU12"/cuda_runtime/lib/libcudart.so.12
	expect 0 on_arm ./ask bare12/libcublasLt.so.12 cublasLtGetVersion
	wanted=$((output / 10000)).$((output / 100 % 100)).$((output % 100))
	output=$(on_arm ./cudacfg detect --json --search bare12) || true
	json '.components[] | select(.name == "cuBLASLt").version' "$wanted"
}

@test "a CUDA 12 cuDNN in a bare folder is not paired with Debian's CUDA 11.8, but with CUDA 12" {
	arm_machine
	bare dnn "$CU12"/cudnn/lib/libcudnn*.so.9
	arm_cc "$SOURCE/tests/support/ask_library.c" -ldl -o ask
	expect 0 on_arm ./ask dnn/libcudnn_graph.so.9 cudnnGetCudartVersion
	major=$((output / 1000))
	expect 1 on_arm ./cudacfg detect --json --search dnn
	json '.host.arch, .toolkits[].version, (.cudnns[] | .version, .cuda_major), .selected' "aarch64 11.8 9.1.1 $major null"
	expect 0 on_arm ./cudacfg detect --json --search dnn --search "$CU12" --cudnn "$PWD/dnn"
	selected 12.4 9.1.1
}

@test "a program linked with its flags starts, and loads the selected cuDNN" {
	arm_machine
	expect 0 on_arm ./cudacfg flags --search "$CU12"
	# Its libraries need the Arm machine's glibc, which is newer than the compiler's.
	eval "arm_cc $CONV -Wl,--allow-shlib-undefined $output"
	expect 0 on_arm ./a.out
	cudnn_mapped_from "$CU12/cudnn"
	expect 0 on_arm ./cudacfg why ./a.out --json
	json '.libraries[] | select(.name == "libcudnn.so.9").path' "$CU12/cudnn/lib/libcudnn.so.9"
}

@test "on a GH200's 64 KiB pages, cuDNN 9.1's wheel fails as it does with the loader, and a newer one cures" {
	arm_machine
	eval "arm_cc $CONV -Wl,--allow-shlib-undefined $(on_arm ./cudacfg flags --search "$CU12")"
	expect 0 on_arm ./cudacfg check --search "$CU12"
	PAGE_SIZE=65536 on_arm ./cudacfg detect --json >gh200.json || true
	expect 1 on_arm ./cudacfg check --search "$CU12" --target gh200.json --json
	json 'any(.findings[]; .id == "page-size-unsupported")' true

	PAGE_SIZE=65536
	arm_cc "$SOURCE/tests/support/ask_library.c" -ldl -o ask
	expect 1 on_arm ./ask "$CU12/cudnn/lib/libcudnn_graph.so.9" cudnnGetVersion
	expect 0 on_arm ./cudacfg explain <<<"$stderr"
	says page-size-unsupported
	expect 127 on_arm ./a.out
	expect 1 on_arm ./cudacfg why ./a.out --json
	faults error:page-size-unsupported
	expect 1 on_arm ./cudacfg check --search "$CU12" --json
	faults error:page-size-unsupported
	says "install a newer release of nvidia-cudnn-cu12"

	newer=(--search "$CU12" --cudnn "$ARM/newer/site-packages/nvidia/cudnn")
	expect 0 on_arm ./cudacfg check "${newer[@]}"
	eval "arm_cc $CONV -Wl,--allow-shlib-undefined $(on_arm ./cudacfg flags "${newer[@]}")"
	expect 0 on_arm ./a.out
	expect 0 on_arm ./cudacfg why ./a.out
}

@test "nvcc's version is read, and a real driver library is told from a stub" {
	arm_machine
	output=$(on_arm ./cudacfg detect --json --search "$CU13") || true
	json '.toolkits[] | select(.nvcc).components.nvcc' "$(on_arm "$CU13/bin/nvcc" --version | sed -n 's/.*, V//p')"

	output=$(on_arm -E "LD_LIBRARY_PATH=$SYSTEM/nvidia/current" ./cudacfg detect --json) || true
	json '.driver | .kind, .library_version[:3]' "real 535"
	mkdir driver
	arm_cc -O1 -shared -fPIC -DSTUB "$SOURCE/tests/support/fake.c" -Wl,-soname,libcuda.so.1 -o driver/libcuda.so.1
	output=$(on_arm -E "LD_LIBRARY_PATH=$PWD/driver" ./cudacfg detect --json) || true
	json .driver.kind stub
}

@test "the Arm tarball's program works under glibc 2.17" {
	arm_machine
	tar -xf "$BUILT"/cudacfg-*-linux-aarch64.tar.gz --strip-components=1
	has_licences share/licenses/cudacfg
	expect 0 under_old_glibc aarch64 ./qemu-aarch64-static bin/cudacfg detect --json --search "$CU12"
	json '.host | .arch, .glibc' "aarch64 2.17"
	selected 12.4 9.1.1
	# So many that PCRE2 compiles the expression to Arm code.
	yes "libcudart.so.12: cannot open shared object file" | head -n 100 >log
	expect 0 under_old_glibc aarch64 ./qemu-aarch64-static bin/cudacfg explain --no-scan --json log
	json '.causes[0].count' 100
}

@test "the Arm program's tracer records an Arm process, under Debian's glibc and under 2.17" {
	arm_machine
	# qemu cannot start an Arm child, so this only makes the program write its tracer out.
	on_arm ./cudacfg run --search "$CU12" -- make || true
	tracer=$(find ~ -path '*/tracers/*.so')
	put ./reader.c '#include <stdio.h>' 'int main(void) { return !fopen("reader.c", "r"); }'
	arm_cc reader.c
	traced=(-E "LD_PRELOAD=$tracer" -E "CUDACFG_TRACE=$PWD/log" ./a.out)
	: >log
	expect 0 on_arm "${traced[@]}"
	expect 0 under_old_glibc aarch64 ./qemu-aarch64-static "${traced[@]}"
	equal "$(grep -zcx reader.c log)" 2
}

@test "an x86-64 machine reads an unpacked Arm image the same way" {
	need "$ARM" bwrap
	expect 0 bwrap --dev-bind / / --tmpfs "$R" --ro-bind "$ARM/root/usr" "$R/usr" --ro-bind "$ARM/root/lib" "$R/lib" \
		--ro-bind "$CU12/cudnn/lib" "$R/dnn" --ro-bind "$CU12/cuda_runtime/lib" "$R/runtime" \
		cudacfg detect --json --root "$R" --search /dnn --search /runtime
	json '.host.arch, .cudnns[].cuda_major' "aarch64 12"
	selected 12.4 9.1.1
}
