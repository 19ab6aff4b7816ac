#!/usr/bin/env bats
# explain beyond its signatures: the facts of a log, the planner's fixes, and what stopped the program.
# shellcheck disable=SC2016,SC2154
load helpers
load index

# explained WANTED LINE...: the first cause of a log of those lines from elsewhere, as ID:BASIS.
explained() {
	put ./log "${@:2}"
	expect 0 cudacfg explain --no-scan --json log
	json '.causes[0] | "\(.id):\(.basis)"' "$1" || fail "$(<log)"
}

first_fix() {
	jq -r '.causes[0].fix' <<<"$output"
}

# The packages that the first fix installs go to ./list, with their index.
list_installed() {
	jq -r '.causes[0].steps[]? | select(.kind == "install") | .packages[]' <<<"$output" >list
	first_fix | grep -o -- '-index-url [^ ]*' | sed 's/^/--extra/' >>list || true
}

frame() {
	echo "  File \"/srv/env/lib/python3.11/site-packages/$1\", line 1, in f"
}

@test "a missing cuDNN 8 beside a PyTorch with cuDNN 9 changes the caller, and never cuDNN" {
	local error="Could not load library libcudnn_ops_infer.so.8. Error: libcudnn_ops_infer.so.8: cannot open shared object file"
	explained soname-major-mismatch:signature "PyTorch version: 2.5.1+cu124" "$error"
	says "Keep PyTorch 2.5.1" ctranslate2==
	never_says nvidia-cudnn
	explained soname-major-mismatch:signature "torch 2.5.1" "$(frame faster_whisper/transcribe.py)" "ctranslate2 4.4.0" "$error"
	list_installed
	grep -qx torch==2.5.1 list
	expect 0 cudacfg check --offline -r list --gpu A100 --driver 550
}

@test "the fix for a library that PyTorch's wheels have lets another package load it" {
	need "$TORCH241"
	local load=("$TORCH241/bin/python" -B -c "import ctypes; ctypes.CDLL('libcublas.so.12')")
	expect 1 "${load[@]}"
	explained lib-not-on-loader-path:signature "torch 2.4.1" "$stderr"
	PATH=$TORCH241/bin:$PATH eval "$(first_fix)"
	"${load[@]}"
}

@test "a wheel that explain advises without knowing the environment goes outside it" {
	for library in libcudnn.so.8 libcudnn.so.9 libcublas.so.11 libcudart.so.13 libnccl.so.2; do
		expect 0 cudacfg explain --no-scan --json <<<"$library: cannot open shared object file"
		json '[.causes[].fix | scan("pip install [^ ]+")] | unique[]' "pip install --target"
	done
}

@test "every plan for a log passes check on the log's machine, and keeps what the log shows" {
	local planned=0
	while IFS='|' read -r gpu driver; do
		while IFS='|' read -r releases package error; do
			put ./log "GPU 0: $gpu" "Driver Version: $driver" "$releases" "$(frame "$package/x.py")" "$error"
			cudacfg explain --no-scan --json log >answer || true
			output=$(<answer)
			list_installed
			[[ -s list ]] || continue
			planned=$((planned + 1))
			run cudacfg check --offline -r list --gpu "$gpu" --driver "$driver" --python 3.11
			((status != 1)) || fail "$(<log) $(<list) $output"
			[[ $releases != torch* ]] || grep -q '^torch==' list || fail "$(<log) $(<list)"
		done <<-'END'
			torch 2.5.1+cu124|torch|RuntimeError: CUDA error: no kernel image is available for execution on the device
			torch 2.16.0|torch|RuntimeError: The NVIDIA driver on your system is too old
			torch 2.6.0+cpu|torch|AssertionError: Torch not compiled with CUDA enabled
			|torch|AssertionError: Torch not compiled with CUDA enabled
			torch 2.7.1 torchvision 0.19.1|torchvision|RuntimeError: operator torchvision::nms does not exist
			torch 2.8.0 xformers 0.0.28|xformers|xFormers can't load C++/CUDA extensions
			torch 2.8.0 ctranslate2 4.4.0|ctranslate2|libcudnn_ops_infer.so.8: cannot open shared object file
			torch 2.8.0 onnxruntime-gpu 1.18.0|onnxruntime|libcublasLt.so.11: cannot open shared object file
			torch 2.8.0 onnxruntime 1.20.1|onnxruntime|Specified provider 'CUDAExecutionProvider' is not in available provider names
			torch 2.8.0|jax|Mismatched PJRT plugin PJRT API version (0.54) and framework PJRT API version 0.51).
			|jax|An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed
			torch 2.2.0 numpy 2.1.0|torch|ValueError: something new
			tensorflow 2.15.1|tensorflow|ValueError: something new
		END
	done <<-'END'
		NVIDIA GeForce RTX 5090|580.65.06
		Tesla V100|535.104.05
		NVIDIA A100|570.86.10
		GeForce GTX 1080|470.256.02
	END
	((planned >= 30)) || fail "only $planned plans"
}

@test "a build of the same version is uninstalled first, and vLLM moves with PyTorch" {
	explained wrong-python-package:signature "torch 2.6.0+cpu" "AssertionError: Torch not compiled with CUDA enabled"
	[[ $(first_fix) == "python3 -m pip uninstall -y torch "*" && python3 -m pip install torch==2.6.0 "* ]]
	explained gpu-arch-unsupported:signature "uv pip list" "torch 2.5.1" "RTX 5090" "$(frame vllm/a.py)" "$(frame torch/b.py)" \
		"RuntimeError: CUDA error: no kernel image is available"
	[[ $(first_fix) == "cudacfg advise vllm --arch sm_120 # "* ]]
}

@test "a fix is for the log's own installer, and says if its Python is the obstacle" {
	local log=("torch 2.4.1" "RTX 5090" "$(frame torch/b.py)" "RuntimeError: CUDA error: no kernel image is available")
	while IFS='|' read -r sign start; do
		explained gpu-arch-unsupported:signature "$sign" "${log[@]}"
		[[ $(first_fix) == "$start"* ]] || fail "$sign: $(first_fix)"
	done <<-'END'
		$ uv pip list|uv pip install --python python3 torch==
		$ uv run train.py|uv add torch==
		$ poetry run python train.py|poetry add torch==
		$ pixi run train|In the manifest
		pytorch 2.4.1 py3.11_cuda12.1_cudnn9.1.0_0|This PyTorch is conda's
	END
	explained gpu-arch-unsupported:signature "${log[@]/3.11/3.8}"
	says "no release that fits has a wheel for Python 3.8"
}

@test "a healthy log gets no cause and no failure" {
	while read -r log; do
		run cudacfg explain --no-scan --json < <(printf '%b\n' "$log")
		json '.unexplained, any(.causes[]; .id != "not-setup")' "null false" || fail "$log"
	done <<-'END'
		PyTorch version: 2.5.1+cu124\nCUDA runtime version: Could not collect\ncuDNN version: Could not collect
		INFO:jax:Unable to initialize backend 'rocm': module 'jaxlib.xla_extension' has no attribute 'GpuAllocatorConfig'
		-- Could NOT find NCCL (missing: NCCL_LIBRARY)\nFailed to find the CUDA samples\n[100%] Built target app
		loss: 0.3 - mean_absolute_error: 0.1
		ld: cannot find -laio\ncollect2: error: ld returned 1 exit status\nProcess 12 exits successfully.
	END
}

@test "a framework that suits the GPU is not replaced for another package's kernel" {
	explained gpu-arch-unsupported:signature "torch 2.8.0" "RTX 5090" "RuntimeError: CUDA error: no kernel image is available"
	json '.causes[0].steps | length' 0
	says TORCH_CUDA_ARCH_LIST=12.0
}

@test "no plan brings NVIDIA's wheels to a PyTorch whose build is not known" {
	explained wrong-python-package:signature "torch 2.99.0" "$(frame jax/a.py)" "a CUDA-enabled jaxlib is not installed"
	json '.causes[0].steps | length' 0
}

@test "no fix tells the user of another language to run pip" {
	while IFS=$'\t' read -r wanted message; do
		[[ $wanted != none && $message != *-packages/* ]] || continue
		expect 0 cudacfg explain --no-scan --json <<<$'cargo run --release\n'"$message"
		json 'any(.causes[].fix; test("pip (un)?install"))' false || fail "$message"
	done < <(grep -v '^#' "$BATS_TEST_DIRNAME/logs/messages.tsv")
}

@test "without a signature, the versions in a log are judged" {
	explained gpu-arch-unsupported:versions "$(frame torch/a.py)" "ValueError: something new" "PyTorch version: 2.5.1+cu124" \
		"GPU 0: NVIDIA GeForce RTX 5090"
	json '.causes[0] | .line, .confirmed' "2 null"
	expect 0 cudacfg explain --no-scan log
	says "less sure"
	explained driver-too-old:versions "[pip3] torch==2.16.0" "| NVIDIA-SMI 535.104.05   Driver Version: 535.104.05 |"
	explained wrong-python-package:versions "jaxlib 0.6.2" "jax-cuda12-plugin 0.4.38"
	says "jax-cuda12-plugin==0.6.2"
	explained header-lib-mismatch:versions "nvidia-cuda-nvcc 13.2.51" "nvidia-cuda-runtime 13.0.96"
	explained wrong-python-package:versions "torch==2.5.1" "nvidia-cudnn-cu12==8.9.2.26"
	says nvidia-cudnn-cu12==9.1.0.70

	# A fault of other packages does not take over a known message.
	explained wrong-python-package:signature "onnxruntime 1.20.1 onnxruntime-gpu 1.20.1" \
		"ImportError: /e/site-packages/flash_attn_2_cuda.so: undefined symbol: _ZN3c105ErrorC2E"
	[[ $(first_fix) != *onnxruntime* ]]

	# Healthy releases, a demand in place of a release, and a fault in another framework.
	for log in "torch 2.8.0 torchvision 0.23.0 RTX 5090" "RTX 5090 vllm 0.6.3 requires torch==2.4.0" \
		"torch 2.5.1 RTX 5090"$'\n'"$(frame jax/a.py)"$'\nValueError: something new'; do
		expect 1 cudacfg explain --no-scan --json <<<"$log"
	done
}

@test "failing that, the package and the line that failed are named" {
	put ./log "Traceback (most recent call last):" "$(frame trainer/a.py)" "ValueError: something new" \
		"subprocess.CalledProcessError: Command 'x' returned non-zero exit status 1." "I: oneDNN custom operations are on"
	expect 1 cudacfg explain --no-scan --json <(head -n 4 log)
	json '.unexplained | .line, .package' "3 trainer"
	json '.causes | length' 0
	expect 0 cudacfg explain --no-scan log
	[[ $output == "unsure: "*"line 3: ValueError"*"The failure is in trainer"*"help: "*"cudacfg check"*"line 5"* ]]
}

@test "the last failure is found before a long list of packages" {
	{
		frame vllm/a.py
		echo "TypeError: f() got an unexpected keyword argument 'x'"
		seq -f 'some-package-%g 1.0' 60000
	} >log
	expect 0 cudacfg explain --no-scan --json log
	json '.causes[0] | .id, .basis, .line' "wrong-python-package wording 2"
}

@test "a traceback that no signature knows gets the finding about its package in the real environment" {
	need bwrap
	variant "$TORCH241"
	put ./log "  File \"$SP/torch/a.py\", line 1, in f" "  File \"$SP/pure/b.py\", line 1, in g" "ValueError: something new"
	expect 1 isolated cudacfg explain --json log
	[[ $(jq -r .unexplained.next <<<"$output") == "cudacfg verify --python $ENV "* ]]
	rm "$SP"/nvidia/nccl/lib/libnccl.so.2
	expect 0 isolated cudacfg explain --json log
	json '.causes[0] | .id, .basis, .confirmed' "component-missing environment null"
	sed -i /torch.a.py/d log
	expect 1 isolated cudacfg explain --json log
}

@test "this machine confirms nothing for a log from another environment" {
	local error="ImportError: libcudnn.so.9: cannot open shared object file"
	expect 0 cudacfg explain --json --root "$R" <<<"$error"
	json '.causes[0].confirmed' true
	for sign in "$(frame torch/a.py)" "PyTorch version: 2.5.1" "Driver Version: 550.54.14"; do
		expect 0 cudacfg explain --json --root "$R" <<<"$sign"$'\n'"$error"
		json '[.causes[].confirmed] | unique[]' null
		says "the log is from elsewhere"
	done
}

@test "a warning does not outrank what stopped the program, and a success clears it" {
	local tried='level=DEBUG msg="Unable to load nvcuda" error="/usr/lib/libcuda.so.550.120: wrong ELF class: ELFCLASS32"'
	expect 1 cudacfg explain --no-scan --json <<<"$tried"$'\nlevel=INFO msg="inference compute" library=cuda compute=8.6'
	json '.causes | length' 0
	explained driver-not-ready:signature "$tried" "" "" "cuInit err: 999" 'level=INFO msg="inference compute" library=cpu'
	explained not-setup:signature "$tried" "" "" "CUDA error: out of memory"
	explained libcuda-not-found:signature "$tried"

	put ./log "W dso_loader.cc:64] Could not load dynamic library 'libnvinfer.so.7'" "$(frame pandas/a.py)" "KeyError: 'label'"
	expect 0 cudacfg explain --no-scan log
	[[ $output == "unsure: "*"line 3: KeyError"*"the program went on"* ]]
	put ./log "ImportError: libcudnn.so.8: cannot open shared object file" "$(seq -f 'step %g' 200)" "$(frame pandas/a.py)" "KeyError: 'label'"
	expect 0 cudacfg explain --no-scan log
	[[ $output == "unsure: "*"line 203: KeyError"* ]]
}

@test "every missing library is named, up to a limit that is stated" {
	seq -f $'\tlibnppi%g.so.12 => not found' 20 >log
	expect 0 cudacfg explain --no-scan log
	equal "$(grep -o 'libnppi[0-9]*' <<<"$output" | sort -u | wc -l)" 20
	never_says "not examined"
	seq -f $'\tlibnppi%g.so.12 => not found' 100 >log
	expect 0 cudacfg explain --no-scan log
	says "up to 36 more after line 64 were not examined"
	expect 0 cudacfg explain --no-scan --json log
	json '.omitted | length' 1
}

# failed WANTED COMMAND...: the command fails, and that is the first cause of its output.
failed() {
	! "${@:2}" >log 2>&1 || fail "it passed: $*"
	expect 0 cudacfg explain --no-scan --json log || fail "$(<log)"
	json '.causes[0].id' "$1" || fail "$(<log)"
}

@test "the real uv: an index that hides another, a tag, a Python and a conflict" {
	serve
	wheel simple nvidia-cublas-cu12 12.4.5.8
	wheel simple torch 2.6.0 nvidia-cublas-cu12==12.4.5.8
	wheel simple xformers 0.0.28 torch==2.4.1
	wheel extra nvidia-cublas-cu12 12.1.0.26
	local compile=(uv pip compile -q --python-version 3.11 list --extra-index-url "$URL/extra")

	put ./list torch==2.6.0
	failed install-unresolved "${compile[@]}"
	says "--index-strategy unsafe-best-match"
	"${compile[@]}" --index-strategy unsafe-best-match

	put ./list torch==2.4.1+cu121
	failed install-unresolved "${compile[@]}"
	says "--extra-index-url https://download.pytorch.org/whl/cu121"
	put ./list torch==2.16.0 xformers
	failed install-unresolved "${compile[@]}"
	says "Drop your own pin"
	put ./list xformers
	"${compile[@]}"

	put ./list requests==99
	expect 1 "${compile[@]}"
	echo "$stderr" >log
	expect 1 cudacfg explain --no-scan log
}

@test "the real uv and pip: a build that cannot see PyTorch, and the fix for it" {
	serve
	put ./ext/pyproject.toml '[build-system]' 'requires = []' 'build-backend = "backend"' 'backend-path = ["."]'
	put ./ext/backend.py 'import torch' "open('$TMP/built', 'w')"
	python3 -m venv env
	put "$(echo env/lib/python3*/site-packages)/torch.py"
	for installer in "uv pip install --python env" "env/bin/pip install"; do
		# shellcheck disable=SC2086
		failed build-isolated $installer ./ext
		says --no-build-isolation
		[[ ! -e $TMP/built ]]
		$installer --no-build-isolation ./ext >log 2>&1 || true
		rm "$TMP/built"
	done
	failed install-unresolved env/bin/pip install torch==2.4.1+cu121
	says https://download.pytorch.org/whl/cu121
}

@test "the real micromamba: a solver that sees no driver, and the fix for it" {
	with_micromamba
	conda_package pytorch-gpu 2.7.1 cuda126_0 '"__cuda"'
	local create=(micromamba create --dry-run -p "$TMP/env" --override-channels -c "$TMP/channel" pytorch-gpu)
	failed install-unresolved "${create[@]}"
	env "$(first_fix | grep -o 'CONDA_OVERRIDE_CUDA=[0-9.]*')" "${create[@]}"
}

@test "the real nvcc with the headers of another CUDA" {
	need "$CU129" "$CU130"
	put ./k.cu '__global__ void k() {}' 'void f() { k<<<1, 1>>>(); }'
	failed header-lib-mismatch "$CU129/bin/nvcc" -I"$CU130/include" -I"$CU130/targets/x86_64-linux/include" -c k.cu
	"$CU129/bin/nvcc" -c k.cu
}
