#!/usr/bin/env bats
# Whole Python environments of real wheels. The real import judges each verdict, and each fix.
load helpers

swap() {
	uv -q pip install --no-deps --python "$ENV" "$@"
}

check_env() {
	expect "$1" isolated cudacfg check --json --python "$ENV" "${@:2}"
}

verdict_of() {
	json ".consumers[] | select(.name == \"$1\").ok" "$2"
}

# fails_until_fixed NAME FAULT...: the real NAME fails, the check finds those faults, and the fix cures.
# Its log leads explain to the same fix, unless $SILENT says that only a GPU would make it print one.
fails_until_fixed() {
	expect 1 real_import "$ENV" "$1"
	[[ -n ${SILENT-} ]] || explained_as_by_check --python "$ENV"
	check_env 1
	faults "${@:2}"
	report=$output
	cure --python "$ENV"
	expect 0 real_import "$ENV" "$1"
	check_env 0 --strict
	output=$report
}

@test "healthy environments pass, alone and beside unrelated installs" {
	need bwrap "$TORCH216_EXT" "$TORCH241_EXT" "$TF_JAX"
	expect 0 real_import "$TORCH216_EXT" torch torchvision torchaudio bitsandbytes triton
	expect 0 real_import "$TF_JAX" tensorflow jax
	for _ in alone "with others"; do
		ENV=$TORCH216_EXT check_env 0 --strict --gpu H100 --driver 580
		verdicts PyTorch:true bitsandbytes:true torchaudio:true torchvision:true
		ENV=$TORCH241_EXT check_env 0 --strict --gpu A100 --driver 535
		verdicts PyTorch:true bitsandbytes:true torchaudio:true torchvision:true xformers:true
		ENV=$TF_JAX check_env 0 --strict --gpu A100 --driver 580
		verdicts TensorFlow:true JAX:true
		install_real "$CU92" "$CU118" "$CU129" "$CU130"
	done
	ENV=$TORCH216_EXT check_env 1 --driver 570
	faults error:driver-too-old
	verdicts PyTorch:false bitsandbytes:false torchaudio:false torchvision:false
}

@test "a PyTorch that the driver cannot run is replaced with its companions, unless a pin forbids it" {
	need bwrap g++
	variant "$TORCH216_EXT"
	build_extension "$SP/mine/_C.so" "$ENV" -lc10
	record mine
	put "$SP/mine-1.0.dist-info/METADATA" "Name: mine" "Requires-Dist: torch==2.16.0"
	check_env 1 --gpu 'GTX 1080 Ti' --driver 535
	json '.findings[0].steps[0].kind' manual
	says "the pin of mine 1.0 (torch==2.16.0)" "this fits: torch==2.7.1"
	put "$SP/mine-1.0.dist-info/METADATA" "Name: mine"
	check_env 1 --gpu A100 --driver 570
	json '.findings[0].steps[0].kind' manual
	says "which is compiled against PyTorch 2.16" "Driver 580 would"
	rm -r "$SP"/mine*
	uv -q pip uninstall --python "$ENV" bitsandbytes
	check_env 1 --gpu A100 --driver 570
	json '.findings[0].steps[] | select(.kind == "install").packages[1:][]' "torchaudio==2.10.0 torchvision==0.25.0"
}

@test "torchvision for an older PyTorch" {
	need bwrap
	variant "$TORCH216_EXT"
	swap torchvision==0.19.1
	fails_until_fixed torchvision error:wrong-python-package
	verdicts PyTorch:true bitsandbytes:true torchaudio:true torchvision:false
}

@test "torchaudio and xformers for a newer PyTorch, by their pins and by their symbols alone" {
	need bwrap
	variant "$TORCH241_EXT"
	swap torchaudio==2.5.1 xformers==0.0.29.post3
	check_env 1
	says "is made for torch==2.6.0"
	sed -i '/^Requires-Dist: torch/d' "$SP"/{torchaudio,xformers}-*.dist-info/METADATA
	fails_until_fixed torchaudio,xformers error:wrong-python-package error:wrong-python-package
	says "undefined symbol _ZN2at"
}

@test "bitsandbytes takes the library for PyTorch's CUDA, or for its variable" {
	need bwrap
	variant "$TORCH216_EXT"
	swap bitsandbytes==0.45.0
	SILENT=1 fails_until_fixed bitsandbytes error:wrong-python-package
	says "no library for CUDA 13.2"
	export BNB_CUDA_VERSION=99
	fails_until_fixed bitsandbytes error:wrong-python-package
}

@test "JAX's plugin beside another jaxlib, and TensorFlow without three of its libraries" {
	need bwrap
	variant "$TF_JAX"
	swap jaxlib==0.6.2
	expect 1 real_import "$ENV" tensorflow
	fails_until_fixed jax error:wrong-python-package error:wrong-python-package
	verdicts TensorFlow:false JAX:false
	says "has jaxlib 0.6.2"
	uv -q pip uninstall --python "$ENV" nvidia-{cufft,cusolver,cusparse}-cu12
	fails_until_fixed tensorflow error:component-missing error:component-missing
}

@test "a broken pin on NVIDIA's wheel is a warning, and an error once a symbol is lost" {
	need bwrap
	variant "$TORCH241_EXT"
	swap nvidia-cusparse-cu12==12.5.10.65 nvidia-nvjitlink-cu12==12.9.86
	expect 0 real_import "$ENV" torch
	check_env 0
	faults warning:wrong-python-package
	swap nvidia-nvjitlink-cu12==12.1.105
	fails_until_fixed torch error:header-lib-mismatch
	says __nvJitLink
}

@test "NVIDIA's wheels are held to each other where there is no framework" {
	need bwrap
	variant "$CTRANSLATE2"
	uv -q pip uninstall --python "$ENV" ctranslate2
	swap nvidia-cusparse-cu12==12.5.10.65 nvidia-nvjitlink-cu12==12.1.105
	load_it=("$ENV/bin/python" -c "import ctypes; ctypes.CDLL('$SP/nvidia/cusparse/lib/libcusparse.so.12')")
	expect 1 isolated "${load_it[@]}"
	check_env 1
	verdict_of nvidia-cusparse-cu12 false
	apply_fix
	expect 0 isolated "${load_it[@]}"
}

@test "a wheel for CUDA 12 overwrites PyTorch's, and its uninstall takes the file away" {
	need bwrap
	variant "$TORCH216_EXT"
	swap nvidia-nccl-cu12==2.20.5
	fails_until_fixed torch error:wrong-python-package
	says "nvidia-nccl-cu13 2.32.3, whose files nvidia-nccl-cu12 2.20.5 has overwritten"
	swap nvidia-nccl-cu12==2.20.5
	uv -q pip uninstall --python "$ENV" nvidia-nccl-cu12
	fails_until_fixed torch error:component-missing
	says "nvidia-nccl-cu13 2.32.3 lists it, but it is gone"
}

@test "JAX for CUDA 12 overwrites PyTorch's wheels, and moves to CUDA 13" {
	need bwrap "$TF_JAX"
	variant "$TORCH216_EXT"
	uv -q pip install --python "$ENV" 'jax[cuda12]==0.10.2' nvidia-cudnn-cu12==9.29.0.40
	SILENT=1 fails_until_fixed torch error:wrong-python-package warning:wrong-python-package warning:wrong-python-package
	says "the copy on disk is that of nvidia-cudnn-cu12"
	expect 0 real_import "$ENV" jax
}

@test "CTranslate2's bundled dispatcher needs the parts of cuDNN 8" {
	need bwrap
	variant "$CTRANSLATE2"
	export LD_LIBRARY_PATH=$SP/nvidia/cublas/lib:$SP/nvidia/cudnn/lib
	expect 1 real_import "$ENV" ctranslate2
	says libcudnn_ops_infer.so.8
	explained_as_by_check --python "$ENV"
	check_env 1 --gpu T4 --driver 535
	faults error:soname-major-mismatch
	says libcudnn_ops_infer.so.8
	apply_fixes
	expect 0 real_import "$ENV" ctranslate2
	check_env 0 --strict --gpu T4 --driver 535
}

with_libcuda() {
	need "$INSTALLS/drivers"
	TEST_LIBCUDA=$(echo "$INSTALLS"/drivers/libcuda.so.595.*)
	export TEST_LIBCUDA
}

@test "ONNX Runtime finds its libraries only after PyTorch" {
	need bwrap
	with_libcuda
	variant "$TORCH241_EXT"
	swap onnxruntime-gpu==1.23.2
	expect 1 real_import "$ENV" onnxruntime torch,onnxruntime
	says "fails onnxruntime:" "works torch,onnxruntime"
	check_env 0 --import torch,onnxruntime --strict
	verdicts PyTorch:true "ONNX Runtime:true"
	check_env 1 --import onnxruntime,torch
	verdicts "ONNX Runtime:false" PyTorch:true
	check_env 0
	verdict_of "ONNX Runtime" null
	says "only after \`import torch\`"
	apply_fixes
	expect 0 real_import "$ENV" onnxruntime
	check_env 0 --strict
}

@test "PyTorch 2.16 loads no cuRAND for ONNX Runtime; CuPy and Numba find their own libraries" {
	need bwrap "$RUNTIMES"
	with_libcuda
	ENV=$RUNTIMES
	expect 1 real_import "$ENV" torch,onnxruntime cupy numba
	says "fails torch,onnxruntime" libcurand "works cupy" "works numba"
	check_env 1 --import torch,onnxruntime
	says libcurand
	check_env 1
	verdicts PyTorch:true "ONNX Runtime:false" CuPy:true numba-cuda:true
	apply_fixes
	expect 0 real_import "$ENV" onnxruntime
	check_env 0 --strict
}

@test "Numba without NVVM, and TensorRT without its libraries" {
	need bwrap
	variant "$RUNTIMES"
	uv -q pip uninstall --python "$ENV" nvidia-nvvm onnxruntime-gpu
	fails_until_fixed numba error:component-missing error:component-missing
	swap tensorrt-cu12-bindings==11.4.0.106
	expect 1 real_import "$ENV" tensorrt_bindings
	explained_as_by_check --python "$ENV"
	check_env 1
	verdict_of TensorRT false
	says tensorrt-cu
}

@test "two frameworks that work alone, and cannot share a process" {
	need bwrap "$TORCH241"
	variant "$TF_JAX"
	# PyTorch comes from another folder, with the older cuDNN that it has there.
	echo "$TORCH241"/lib/python3*/site-packages >"$SP/torch.pth"
	expect 1 real_import "$ENV" jax torch,jax
	says "works jax" "fails torch,jax"
	check_env 1 --import torch,jax
	verdicts PyTorch:true JAX:false
	check_env 0
	says "JAX 0.10.2 cannot share a process that has run \`import torch\` first"
}

@test "Triton needs a C compiler and Python.h" {
	need bwrap "$TORCH216_EXT"
	export CC=no-such-compiler
	expect 1 real_import "$TORCH216_EXT" triton
	ENV=$TORCH216_EXT check_env 0
	faults warning:host-tool-missing
	apply_fixes
	expect 0 real_import "$TORCH216_EXT" triton
	without_headers=(bwrap --dev-bind / / --tmpfs "$(echo /usr/include/python3*)")
	expect 1 "${without_headers[@]}" "$TORCH216_EXT/bin/python" -B "$SOURCE/tests/support/real_import.py" triton
	expect 1 "${without_headers[@]}" cudacfg check --python "$TORCH216_EXT" --import triton
	says host-tool-missing "apt install python3"
}

# build_extension FILE TORCH-ENV G++-ARGUMENT...: a module that calls PyTorch with a std::string.
build_extension() {
	local name=${1##*/} torch
	torch=$(echo "$2"/lib/python3*/site-packages/torch)
	name=${name%%.*}
	mkdir -p "${1%/*}"
	g++ -std=c++20 -shared -fPIC -I"$torch/include" -I/usr/include/python3.11 -o "$1" -x c++ - -x none \
		-L"$torch/lib" -Wl,--no-as-needed "${@:3}" <<-EOF
			#include <Python.h>
			#include <c10/util/Exception.h>
			void complain(const std::string &text) { c10::detail::torchCheckFail("f", "f.cpp", 1, text); }
			static PyModuleDef module = { PyModuleDef_HEAD_INIT, "$name" };
			PyMODINIT_FUNC PyInit_$name() { return PyModule_Create(&module); }
		EOF
}

# record NAME: a record without pins for what is in $SP/NAME.
record() {
	mkdir -p "$SP/$1-1.0.dist-info"
	(cd "$SP" && find "$1" -type f -printf '%p,,%s\r\n') >"$SP/$1-1.0.dist-info/RECORD"
}

@test "a local extension: the right build, the other C++ ABI, and a library that it does not link" {
	slow
	need bwrap g++
	variant "$TORCH216"
	put "$SP/mine/__init__.py" "import torch" "from . import _C"
	build_extension "$SP/mine/_C.so" "$ENV" -lc10
	record mine
	expect 0 real_import "$ENV" mine
	check_env 0 --strict
	verdicts PyTorch:true mine:true

	build_extension "$SP/mine/_C.so" "$ENV" -lc10 -D_GLIBCXX_USE_CXX11_ABI=0
	expect 1 real_import "$ENV" mine
	explained_as_by_check --python "$ENV"
	check_env 1
	faults error:wrong-python-package
	says "_GLIBCXX_USE_CXX11_ABI=0, and PyTorch with 1" no-build-isolation

	build_extension "$SP/mine/_C.so" "$ENV" "$SP/nvidia/cu13/lib/libcudart.so.13"
	expect 1 real_import "$ENV" mine
	explained_as_by_check --python "$ENV"
	check_env 1
	says "is not linked with libc10.so"

	build_extension "$SP/mine/_C.cpython-310-x86_64-linux-gnu.so" "$ENV" -lc10
	rm "$SP/mine/_C.so"
	record mine
	expect 1 real_import "$ENV" mine
	check_env 1
	says "another Python than 3.11"
}

@test "a plugin that is loaded on demand is no fault, until the import needs it" {
	need bwrap g++
	variant "$TORCH216"
	fake "$TMP/libcodec.so.1"
	put "$SP/mine/__init__.py" '"""Use it so:' "from mine import plugin" '"""' "import torch" "from . import _C" \
		"try:" "    from . import plugin" "except ImportError:" "    pass"
	build_extension "$SP/mine/_C.so" "$ENV" -lc10
	build_extension "$SP/mine/plugin.so" "$ENV" -lc10 "$TMP/libcodec.so.1"
	record mine
	expect 0 real_import "$ENV" mine
	check_env 0 --strict
	verdicts PyTorch:true mine:true
	cp "$SP/mine/_C.so" "$SP/mine/ops.cpython-310-x86_64-linux-gnu.so"
	record mine
	check_env 0 --strict
	printf '\xef\xbb\xbfimport torch\r\nfrom . import (\r\n  _C,  # the core\r\n  plugin,\r\n)\r\n' >"$SP/mine/__init__.py"
	expect 1 real_import "$ENV" mine
	check_env 1
	says "needs libcodec.so.1"
}

@test "an editable install and an overlay are followed" {
	need bwrap g++
	variant "$TORCH216_EXT"
	put "$TMP/my project/mine/__init__.py" "import torch" "from . import _C"
	build_extension "$TMP/my project/mine/_C.so" "$ENV" -lc10 -D_GLIBCXX_USE_CXX11_ABI=0
	put "$SP/mine-1.0.dist-info/RECORD" "__editable__.mine-1.0.pth,,"
	put "$SP/__editable__.mine-1.0.pth" "$TMP/my project"
	expect 1 real_import "$ENV" mine
	says "undefined symbol"
	explained_as_by_check --python "$ENV"
	check_env 1
	verdict_of mine false
	expect 1 uv -q run --no-project --python "$ENV/bin/python" --with setuptools==79.0.1 cudacfg check --json
	json ".python.prefix == \"$ENV\"" false
	verdicts PyTorch:true bitsandbytes:true mine:false torchaudio:true torchvision:true
}

@test "an extension that needs a newer libstdc++ than it loads" {
	need bwrap g++ "$TORCH_CONDA"
	variant "$TORCH241"
	newer=$(realpath "$TORCH_CONDA/lib/libstdc++.so.6")
	echo 'extern "C" void __cxa_call_terminate(void *); void end() { __cxa_call_terminate(0); }' >end.cpp
	put "$SP/mine/__init__.py" "import torch" "from . import _C"
	build_extension "$SP/mine/_C.so" "$ENV" -lc10 -D_GLIBCXX_USE_CXX11_ABI=0 end.cpp "$newer"
	record mine
	expect 1 real_import "$ENV" mine
	says CXXABI_1.3.15
	explained_as_by_check --python "$ENV"
	check_env 1
	faults error:host-runtime-too-old
	mkdir newer
	ln -s "$newer" newer/libstdc++.so.6
	export LD_LIBRARY_PATH=$PWD/newer
	expect 0 real_import "$ENV" mine
	check_env 0 --strict
}

# start_python CODE: runs it in the background, with its number in $pid, until the test ends.
start_python() {
	coproc "$ENV/bin/python" -W ignore -c "import ctypes; $1; print(flush=True); input()" 2>/dev/null 3>&-
	pid=$COPROC_PID
	read -r <&"${COPROC[0]}"
}

@test "why --pid: a sound process, one whose file was replaced, and one with two cuDNNs" {
	need "$CU129" "$TORCH241_EXT"
	variant "$CTRANSLATE2"
	own=$SP/nvidia/cudnn/lib
	start_python "ctypes.CDLL('$own/libcudnn.so.9').cudnnGetVersion()"
	expect 0 cudacfg why --pid "$pid" --strict
	says "belong together" "$own/libcudnn_graph.so.9 (cuDNN 9.1.0"
	swap nvidia-cudnn-cu12==9.29.0.40
	expect 0 cudacfg why --pid "$pid" --json
	faults warning:header-lib-mismatch
	json '.libraries[] | select(.name == "libcudnn.so.9").replaced' true
	kill "$pid" && wait "$pid" || true
	expect 2 cudacfg why --pid "$pid"
	says "there is no process"

	swap nvidia-cudnn-cu12==9.1.0.70
	LD_LIBRARY_PATH=$CU129/lib start_python "ctypes.CDLL('$own/libcudnn.so.9').cudnnGetVersion()"
	grep -q "$CU129/lib/libcudnn_graph" "/proc/$pid/maps"
	expect 1 cudacfg why --pid "$pid" --json
	kill "$pid" && wait "$pid" || true
	faults error:cudnn-sublib-mix
	json '.findings[0].steps[0] | .kind, .entries[0]' "remove-path $CU129/lib"
	ENV=$TORCH241_EXT start_python "import torchvision"
	expect 0 cudacfg why --pid "$pid" --strict
	kill "$pid"
	expect 0 cudacfg why --pid $$
	says "no CUDA library so far"
	expect 2 cudacfg why --pid x
	expect 2 cudacfg why --pid $$ /bin/sh
}
