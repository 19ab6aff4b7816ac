#!/usr/bin/env bats
# The real imports of verify --python, and the pins that check reads, on small wheels from a local index.
load helpers
load index

teardown() {
	[[ -z ${SERVER-} ]] || kill "$SERVER"
	[[ -z ${VARIANT-} ]] || rm -rf "$VARIANT"
}

# environment PACKAGE...: a new venv in $ENV, with those wheels and nothing that they ask for.
environment() {
	ENV=$TMP/env
	SP=$ENV/lib/python3.11/site-packages
	uv -q venv --clear --python /usr/bin/python3 "$ENV"
	uv -q pip install --no-deps --python "$ENV" "$@"
}

# module NAME VERSION CODE [REQUIREMENT...]: a wheel with one module of that name.
module() {
	put "$TMP/module.py" "$3"
	wheel simple "$1" "$2" "${1//-/_}/__init__.py=$TMP/module.py" "${@:4}"
}

imports() {
	expect "$1" cudacfg verify --json --no-gpu --python "$ENV" "${@:3}"
	json '.proofs[-1].parts[] | "\(.name):\(.status)"' "$2"
}

@test "what uses the GPU is imported, and so is all that depends on it, and nothing else" {
	serve
	module kernels-gpu 1 pass
	module layers 1 pass kernels-gpu
	module app 1 pass layers
	module bridge 1 pass 'kernels-gpu; extra == "fast"'
	module behind-bridge 1 'raise SystemExit' bridge
	module tested 1 'raise SystemExit' 'kernels-gpu; extra == "test"'
	put ./script.py "open('$TMP/ran', 'w')"
	put ./empty.py
	wheel simple space-part 1 space/part/__init__.py=empty.py examples/__init__.py=script.py layers
	wheel simple unlike 1 other/__init__.py=empty.py tests/__init__.py=script.py layers
	environment kernels-gpu layers app bridge behind-bridge tested space-part unlike
	cp script.py app.py
	imports 0 "app:passed bridge:passed kernels_gpu:passed layers:passed space.part:passed other:passed"
	[[ ! -e $TMP/ran ]]
	expect 77 cudacfg verify --python "$ENV"
	says "passed   6 of 6"
}

@test "an error, an exit and a crash fail, a hang is inconclusive, and a lack of the driver is not run" {
	serve
	module a-gpu 1 'import os; os.dup2(os.open(os.devnull, os.O_WRONLY), 1); print("x\n" * 10**5); 1 / 0'
	module b-gpu 1 'raise SystemExit(0)'
	module c-gpu 1 'import ctypes; ctypes.string_at(0)'
	module d-gpu 1 'import time; time.sleep(60)'
	module e-gpu 1 'raise OSError("libcuda.so.1: cannot open shared object file: No such file or directory")'
	module f-gpu 1 'print("Found no NVIDIA driver on your system"); import a_gpu'
	module g-gpu 1 'import threading, time; threading.Thread(target=time.sleep, args=[60]).start()'
	environment {a,b,c,d,e,f,g}-gpu
	imports 1 "a_gpu:failed b_gpu:failed c_gpu:failed d_gpu:inconclusive e_gpu:not-run f_gpu:failed g_gpu:passed" --timeout 2 --offline
	says "a_gpu and f_gpu cannot be imported: ZeroDivisionError" "Segmentation fault"
	module exporter 1 'import tensorflow' g-gpu
	module app 1 pass exporter
	environment g-gpu exporter app
	imports 0 "app:passed exporter:not-run g_gpu:passed"
	environment g-gpu exporter
	imports 1 "exporter:failed g_gpu:passed" --offline
	module h-gpu 1 'raise ImportError("this needs a usable CUDA device")'
	environment {e,h}-gpu
	imports 77 "e_gpu:not-run h_gpu:not-run"
}

@test "the fix for a failed import cures it, and never guesses a package's name" {
	serve
	module helper 1 pass
	module helper 2 'NEW = 1'
	module absent 1 pass
	module six 1 pass
	module app-gpu 1 'import absent; from helper import NEW' 'helper>=2' absent
	module app-gpu 2 'import six'
	module app-gpu 3 'import absent'
	for release in 1 2; do
		environment app-gpu=="$release" helper==1
		imports 1 app_gpu:failed
		apply_fixes
		imports 0 app_gpu:passed
	done
	module old-gpu 1 'from helper import OLD' helper
	module old-gpu 2 'from helper import NEW' helper
	for pair in "old-gpu==1 helper==2" "old-gpu==2 helper==1"; do
		eval "environment $pair"
		imports 1 old_gpu:failed
		apply_fixes
		imports 0 old_gpu:passed
	done
	environment app-gpu==3
	imports 1 app_gpu:failed
	json '.findings[].steps[].kind' manual
}

@test "the real import refutes a library that check takes for missing, but no other error" {
	serve
	fake "$TMP/private/libcudart.so.11.0"
	fake "$TMP/_C.so" -Wl,--no-as-needed "$TMP/private/libcudart.so.11.0"
	put ./init.py 'import ctypes, os' "ctypes.CDLL('$TMP/private/libcudart.so.11.0')" \
		'ctypes.CDLL(os.path.dirname(__file__) + "/lib/libllama.so")'
	put ./lazy.py pass
	wheel simple llama-cpp-python 1 llama_cpp/__init__.py=init.py "llama_cpp/lib/libllama.so=$TMP/_C.so"
	wheel simple llama-cpp-python 2 llama_cpp/__init__.py=lazy.py "llama_cpp/lib/libllama.so=$TMP/_C.so"
	environment llama-cpp-python==1
	expect 1 cudacfg check --offline --python "$ENV"
	imports 0 llama_cpp:passed
	environment llama-cpp-python==2
	imports 1 llama_cpp:passed --offline
	json '.stages[2].status' failed
}

@test "a broken pin on a GPU package is a warning, and its fix meets it" {
	serve
	module kernels-gpu 1 pass
	module kernels-gpu 2 pass
	module plain 1 pass
	module app 1 pass 'kernels-gpu>=2' 'plain>=2'
	environment kernels-gpu==1 app plain
	expect 1 cudacfg check --json --strict --python "$ENV"
	json '.findings[] | select(.severity != "note").message' "app 1 asks for kernels-gpu>=2, but 1 is installed"
	module plain 2 pass
	expect 1 cudacfg check --json --strict --python "$ENV"
	apply_fixes
	expect 77 cudacfg check --strict --python "$ENV"
}

@test "a missing requirement is an error only if the import needs it, as the real import shows" {
	serve
	module plain-maths 1 pass
	module kernels-gpu 1 'import plain_maths' plain-maths
	module kernels-gpu 2 $'def plot():\n    import plain_maths' plain-maths
	environment kernels-gpu==2
	"$ENV/bin/python" -c 'import kernels_gpu'
	expect 77 cudacfg check --python "$ENV"
	environment kernels-gpu==1
	expect 1 "$ENV/bin/python" -c 'import kernels_gpu'
	expect 1 cudacfg check --json --python "$ENV"
	json '.findings[] | select(.severity == "error").message' "kernels-gpu 1 imports plain_maths, which is not installed"
	apply_fixes
	"$ENV/bin/python" -c 'import kernels_gpu'
	expect 77 cudacfg check --python "$ENV"
}

@test "the real PyTorch's pins on Triton and NumPy count, and those on it; an extra's are only a note" {
	need bwrap
	variant "$TORCH241"
	warned() {
		expect "$1" isolated cudacfg check --json --strict --offline --python "$ENV"
		json '.findings[] | select(.severity != "note").message' "$2"
	}
	put "$SP/models-5.0.dist-info/METADATA" 'Requires-Dist: torch>=2.6; extra == "fast"'
	warned 0 ""
	put "$SP/models-5.0.dist-info/METADATA" 'Requires-Dist: torch>=2.6; extra == "torch"'
	warned 0 ""
	json '.findings[] | select(.subject == "models 5.0").severity' note
	put "$SP/models-5.0.dist-info/METADATA" 'Requires-Dist: torch>=2.6'
	warned 1 "models 5.0 asks for torch>=2.6, but 2.4.1 is installed"
	put "$SP/models-5.0.dist-info/METADATA" 'Requires-Dist: torchvision' 'Requires-Dist: tqdm'
	warned 1 "models 5.0 asks for torchvision, but that is not installed"
	rm -r "$SP/models-5.0.dist-info"
	mv "$SP"/triton-3.{0,1}.0.dist-info
	warned 1 "PyTorch 2.4.1 asks for triton==3.0.0, but 3.1.0 is installed"
}

@test "files for other releases of PyTorch are a warning, unless another package has brought them" {
	need bwrap
	variant "$TORCH241"
	for release in 2.2.1 2.3.1; do
		cc -shared -fPIC -x c - -x none -o "$SP/libgraph_pytorch_$release.so" -Wl,--no-as-needed "$SP/torch/lib/libc10.so" \
			<<<'void _ZN3c104goneEv(void); void f(void) { _ZN3c104goneEv(); }'
	done
	put "$SP/graph-1.0.dist-info/RECORD" libgraph_pytorch_2.{2,3}.1.so,,
	expect 1 isolated cudacfg check --strict --offline --python "$ENV"
	says "graph 1.0 may not work" torch==2.3.1
	put "$SP/app-1.0.dist-info/METADATA" "Requires-Dist: graph"
	expect 0 isolated cudacfg check --strict "$ENV"
	never_says "may not work"
}

@test "ONNX Runtime for the CPU gets no sentence beside a framework, if another package has brought it" {
	need bwrap
	variant "$TORCH241"
	fake_package "$ENV" onnxruntime 1.23.2
	expect 0 isolated cudacfg check "$ENV" --gpu A100 --driver 535
	says "unsure: ONNX Runtime 1.23.2 may not work"
	put "$SP/app-1.0.dist-info/METADATA" "Requires-Dist: onnxruntime"
	expect 0 isolated cudacfg check --strict "$ENV" --gpu A100 --driver 535
	never_says "may not work"
}

@test "a package that opens the driver by name gets a verdict from its row, or 77" {
	need bwrap
	variant "$TORCH241"
	fake_package "$ENV" drjit 1.5.0
	expect 0 isolated cudacfg check --json --python "$ENV" --gpu A100 --driver 535
	verdicts PyTorch:true drjit:true
	expect 1 isolated cudacfg check --json --offline --python "$ENV" --gpu A100 --driver 525
	verdicts PyTorch:true drjit:false
	fake_package "$ENV" paddlepaddle_gpu 2.6.2
	expect 77 isolated cudacfg check --json --python "$ENV" --gpu A100 --driver 535
	verdicts PyTorch:true drjit:true paddlepaddle-gpu:null
	expect 0 isolated cudacfg check --python "$ENV" --import torch --gpu A100 --driver 525
}

@test "compiled modules beside a package are alternatives, unless it imports one at its top" {
	need bwrap
	variant "$TORCH241"
	fake "$TMP/libcudart.so.11.0"
	fake "$SP/hook_old.abi3.so" -Wl,--no-as-needed "$TMP/libcudart.so.11.0"
	fake "$SP/hook_new.abi3.so" -Wl,--no-as-needed "$SP/nvidia/cuda_runtime/lib/libcudart.so.12"
	put "$SP/saver-1.0.dist-info/RECORD" hook_{old,new}.abi3.so,,
	put "$SP/saver/__init__.py" "import torch"
	expect 0 isolated cudacfg check --strict --python "$ENV"
	put "$SP/saver/__init__.py" "import torch, hook_old"
	expect 1 isolated cudacfg check --offline --python "$ENV"
}

@test "a pin that moves JAX keeps its build for CUDA" {
	need bwrap
	variant "$TF_JAX"
	uv -q pip uninstall --python "$ENV" tensorflow
	put "$SP/models-5.0.dist-info/METADATA" 'Requires-Dist: jax<0.10'
	expect 1 isolated cudacfg check --strict --offline --python "$ENV" --gpu A100 --driver 535
	says "'jax[cuda12]==0.9."
}

@test "a package on PYTHONPATH that hides the environment's own is named, and taken off it" {
	serve
	module helper 1 pass
	module helper 2 'NEW = 1'
	module app-gpu 1 'from helper import NEW' 'helper>=2'
	environment app-gpu helper==2
	uv -q pip install --python "$ENV" --target stray helper==1
	export PYTHONPATH=$PWD/stray
	imports 1 app_gpu:failed
	says "Python takes helper from $PWD/stray"
	apply_fixes
	imports 0 app_gpu:passed
}

@test "a package that imports a framework without asking for it is imported too" {
	serve
	module ctranslate2 4.9.5 pass
	module quiet 1 $'import os\nimport ctranslate2\n1 / 0'
	module other 1 $'# import ctranslate2\nimport ctranslate2_like'
	environment ctranslate2 quiet other
	imports 1 quiet:failed --offline
}

@test "the imports see a conda environment as active, and its fix keeps its CUDA" {
	serve
	module app-gpu 1 'import os, shutil, sys; assert os.environ["CONDA_PREFIX"] == sys.prefix and shutil.which("own")'
	environment app-gpu
	put "$ENV/conda-meta/cuda-version-12.9-h0_0.json" '{}'
	install -m 755 /dev/null "$ENV/bin/own"
	imports 0 app_gpu:passed
	put "$SP/app_gpu-1.dist-info/INSTALLER" conda
	put "$ENV/conda-meta/app-gpu-1-h0_0.json" '{"depends": ["kernels-gpu >=2"]}'
	put "$ENV/conda-meta/kernels-gpu-1-h0_0.json" '{}'
	put "$SP/kernels_gpu-1.dist-info/INSTALLER" conda
	expect 1 cudacfg check --json --strict --offline --python "$ENV"
	json '.findings[0].steps[0].packages[]' "kernels-gpu>=2 cuda-version=12.9"
}

@test "the resolver keeps JAX's plugin when only jaxlib has to move" {
	need bwrap
	variant "$TF_JAX"
	uv -q pip uninstall --python "$ENV" tensorflow
	uv -q pip install --no-deps --python "$ENV" jaxlib==0.6.2
	UV_OFFLINE=0 UV_CACHE_DIR=$TMP/cache expect 1 isolated cudacfg fix --json --python "$ENV" --gpu A100 --driver 595
	json '.steps[].packages[], .repair.confirmed' "jaxlib==0.10.2 true"
}

@test "a limit that is known to break a package is an error, with --import too" {
	need bwrap
	variant "$TORCH241"
	mv "$SP"/torch-{2.4.1,2.2.2}.dist-info
	fake_package "$ENV" numpy 1.26.4
	expect 0 isolated cudacfg check "$ENV" --offline
	mv "$SP"/numpy-{1.26.4,2.1.0}.dist-info
	for only in '' --import=torch; do
		expect 1 isolated cudacfg check "$ENV" --offline ${only:+"$only"}
		says "needs numpy<2, but 2.1.0 is installed"
	done
}

@test "a constraint that a conda package states on NumPy stays a warning" {
	need bwrap
	variant "$TORCH241"
	rm "$SP/torch-2.4.1.dist-info/INSTALLER"
	put "$SP/torch-2.4.1.dist-info/INSTALLER" conda
	put "$ENV/conda-meta/torch-2.4.1-0.json" '{"depends": [], "constrains": ["numpy <2"]}'
	put "$ENV/conda-meta/numpy-2.1.0-0.json" '{"depends": []}'
	fake_package "$ENV" numpy 2.1.0
	expect 0 isolated cudacfg check "$ENV" --offline
	says "warning: PyTorch 2.4.1 asks for numpy"
}
