#!/usr/bin/env bats
# check PATH: each kind of subject, and exit status 77 for what was not examined.
# shellcheck disable=SC2016
load helpers

# taken_for KIND OK
taken_for() {
	json '.subject.kind, .ok' "$1 $2"
}

# package NAME: in $TMP/env, with one module that links the CUDA runtime in $TMP/cuda.
package() {
	fake_package "$TMP/env" "$1" 1.0
	fake_runtime "$TMP/cuda" 12.4
	fake "$SP/$1/_C.so" -Wl,--no-as-needed "$TMP/cuda/libcudart.so.12" "${@:2}"
	put "$SP/$1-1.0.dist-info/RECORD" "$1/_C.so,,"
	put "$SP/$1/__init__.py" 'from . import _C'
}

kernel() {
	put kernel/kernel.json "{ \"argv\": [\"$1\", \"-m\", \"ipykernel_launcher\"], \"env\": { ${2-} } }"
}

@test "an environment is known by its folder, its Python or its site-packages" {
	need bwrap "$TORCH241"
	for path in "$TORCH241" "$TORCH241/bin/python" "$TORCH241"/lib/python3*/site-packages; do
		expect 0 isolated cudacfg check "$path" --gpu A100 --driver 535
		says "checked the Python in $TORCH241" "ok: PyTorch 2.4.1 will work"
		expect 1 isolated cudacfg check "$path" --gpu 'RTX 5090' --json
		taken_for environment false
	done
	expect 1 isolated cudacfg fix "$TORCH241" --gpu 'RTX 5090' --driver 580
	says "torch==2.8.0"
	expect 2 cudacfg check "$TORCH241" --python "$TORCH241"
	says "--python does not go with a Python environment"
}

@test "a list, a toolkit, a build folder and a program are each judged as their option or command would" {
	need bwrap "$CU129"
	echo torch==2.4.1 >wanted
	expect 0 isolated cudacfg check wanted --gpu A100 --json
	taken_for list true
	expect 1 isolated cudacfg check - --gpu 'RTX 5090' --json <wanted
	taken_for list false
	expect 2 cudacfg check wanted -r wanted

	expect 0 isolated cudacfg check "$CU129" --cudnn none --json
	expect 0 isolated cudacfg check "$CU129/bin/nvcc" --json
	taken_for stack true
	expect 1 isolated cudacfg check "$CU129/bin/nvcc" --driver 470 --json

	put ./a.c '#include <cudnn.h>'
	fake_stack "$TMP/one" 12.4 9.1.0
	fake_stack "$TMP/other" 12.6 9.5.0
	put b/compile_commands.json "[{\"directory\": \"$PWD\", \"command\": \"cc -I$TMP/one/include -c a.c\"}]"
	expect 0 isolated cudacfg check b --cuda "$TMP/one" --json
	taken_for build true
	expect 1 isolated cudacfg check b --cuda "$TMP/other" --json
	taken_for build false

	with_code ./libk.so sm_80
	expect 0 cudacfg check libk.so --gpu A100 --json
	taken_for program true
	expect 1 cudacfg check libk.so --gpu H100
	says "as a program or library" "libk.so is built for sm_80"
}

@test "what is of no kind, or uses no CUDA, cannot pass" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	put project/train.py 'import torch'
	for path in project project/train.py /bin/true; do
		expect 77 cudacfg check "$path" --strict --json
		json '.ok, .findings[].id' "null not-examined"
	done
	put project/requirements/nvidia.txt torch
	expect 77 cudacfg check project
	says "name one of $PWD/project/requirements/nvidia.txt" "not checked: "
	expect 2 cudacfg check absent
	says "$PWD/absent: No such file"
}

@test "a kernel is judged with its own variables, and its fix goes into kernel.json" {
	need bwrap
	variant "$TORCH241"
	fake_cudnn_libraries "$TMP/other" 9.5.0 11.8
	kernel "$ENV/bin/python"
	expect 0 isolated cudacfg check kernel --json
	taken_for kernel true
	kernel "$ENV/bin/python" '"LD_LIBRARY_PATH": "${HOME}/../other:/kept"'
	expect 1 isolated cudacfg check kernel
	says "as a Jupyter kernel" "in $PWD/kernel/kernel.json, set \"LD_LIBRARY_PATH\" to \"/kept\""
	kernel "$ENV/bin/python" '"LD_LIBRARY_PATH": "/kept"'
	LD_LIBRARY_PATH=$TMP/other expect 0 isolated cudacfg check kernel/kernel.json

	kernel python
	expect 77 isolated cudacfg check kernel
	mkdir -p "$ENV/share/jupyter/kernels"
	cp -r kernel "$ENV/share/jupyter/kernels/python3"
	expect 0 isolated cudacfg check "$ENV/share/jupyter/kernels/python3" --json
	verdicts PyTorch:true
	kernel /bin/bash
	expect 77 isolated cudacfg check kernel
	says "starts /bin/bash, which is no Python"
	kernel /gone/bin/python
	expect 1 isolated cudacfg check kernel
	put kernel/kernel.json '{ "argv": ['
	expect 2 cudacfg check kernel
	says kernel.json:2
}

@test "the machine's toolkit does not answer for an environment without a GPU package" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_package "$TMP/env" numpy 2.1.0
	expect 0 cudacfg check
	expect 0 cudacfg check --python "$TMP/env" --cuda '*'
	expect 77 cudacfg check --python "$TMP/env" --strict --json
	json '.consumers[], .ok' null
	expect 77 cudacfg fix --python "$TMP/env"
	VIRTUAL_ENV=$TMP/env expect 77 cudacfg check
	VIRTUAL_ENV=$TMP/env expect 0 cudacfg detect

	mkdir "$SP/~orch" "$SP/~orch-2.4.1.dist-info"
	expect 77 cudacfg check "$TMP/env"
	says "an interrupted pip has left $SP/~orch"

	fake_package "$TMP/env" llama_cpp_python 0.3.16
	fake "$SP/llama_cpp/lib/libllama.so"
	put "$SP/llama_cpp_python-0.3.16.dist-info/RECORD" llama_cpp/lib/libllama.so,,
	expect 77 cudacfg check "$TMP/env" --gpu A100
	says "llama-cpp-python 0.3.16 shows no use of CUDA"
	echo 'silence = [ "not-examined" ];' >cudacfg.conf
	expect 0 cudacfg check "$TMP/env"
}

@test "a package that links CUDA statically gets a verdict" {
	need "$CU130"
	fake_package "$TMP/env" boost 1.0
	put ./k.cu '__global__ void k(int *p) { *p = 1; }'
	"$CU130/bin/nvcc" -shared -Xcompiler -fPIC -gencode arch=compute_80,code=sm_80 k.cu -o "$SP/boost.so"
	put "$SP/boost-1.0.dist-info/RECORD" boost.so,,
	expect 0 cudacfg check "$TMP/env" --json
	verdicts boost:true
	expect 0 cudacfg check "$TMP/env" --gpu A100 --driver 580 --strict
	for command in "check $TMP/env" "why $SP/boost.so"; do
		read -ra words <<<"$command"
		expect 1 cudacfg "${words[@]}" --gpu A100 --driver 570 --json
		faults error:driver-too-old
	done

	fake "$TMP/gone/libusb.so"
	"$CU130/bin/nvcc" -shared -Xcompiler -fPIC -arch=sm_80 k.cu -Xlinker --no-as-needed -L"$TMP/gone" -lusb -o "$SP/boost.so"
	expect 1 cudacfg check "$TMP/env" --gpu A100 --driver 580 --json
	faults error:component-missing
	LD_LIBRARY_PATH=$TMP/gone expect 0 cudacfg check "$TMP/env" --gpu A100 --driver 580
}

@test "a runtime that is bundled under a hashed name sets the oldest driver" {
	fake_package "$TMP/env" a 1.0
	fake "$SP/a.libs/libcudart-53d54daa.so.12.6.68"
	fake "$SP/a/_C.so" -Wl,--no-as-needed "$SP"/a.libs/libcudart-* -Wl,-rpath,'$ORIGIN/../a.libs'
	put "$SP/a-1.0.dist-info/RECORD" a/_C.so,,
	put "$SP/a/__init__.py" 'from . import _C'
	expect 0 cudacfg check "$TMP/env" --gpu A100 --driver 535 --strict
	expect 1 cudacfg check "$TMP/env" --gpu A100 --driver 470 --json
	faults error:driver-too-old
}

@test "files that a package does not load cannot fail it, or pass it" {
	need python3
	package a -Wl,-rpath,"$TMP/cuda"
	fake "$TMP/gone/libother.so"
	fake "$SP/a/lib/stubs/aarch64/libruntime.so" -Wl,--no-as-needed "$TMP/cuda/libcudart.so.12" "$TMP/gone/libother.so"
	with_code "$SP/a/_hopper.so" sm_90a
	with_code "$SP/a/_all.cpython-38-x86_64-linux-gnu.so" sm_80
	put "$SP/a-1.0.dist-info/RECORD" a/{_C,_hopper,_all.cpython-38-x86_64-linux-gnu}.so,,
	expect 0 cudacfg check "$TMP/env" --gpu A100 --driver 535 --strict
	echo 'from . import _hopper' >>"$SP/a/__init__.py"
	expect 0 cudacfg check "$TMP/env" --gpu H100 --driver 535 --strict
	expect 1 cudacfg check "$TMP/env" --gpu A100 --driver 535

	put "$SP/a/__init__.py" 'from . import _C'
	put "$SP/a-1.0.dist-info/RECORD" a/lib/stubs/aarch64/libruntime.so,,
	expect 77 cudacfg check "$TMP/env" --json
	verdicts
}

@test "a build folder and the object that it makes get the same verdict for a GPU" {
	need "$CU130"
	put ./k.cu '__global__ void k(int *p) { *p = 1; }'
	failures=0
	for flags in -arch=sm_80 '-arch sm_90a' --gpu-architecture=compute_86 '-arch=compute_80 -code=sm_80,sm_90' \
		'--generate-code=arch=compute_80,code=[sm_80]' '-gencode arch=compute_86,code=[sm_86,compute_86] -gencode=arch=compute_75,code=sm_75'; do
		read -ra words <<<"$flags"
		"$CU130/bin/nvcc" "${words[@]}" -c k.cu
		put b/compile_commands.json "[{\"directory\": \"$PWD\", \"command\": \"$CU130/bin/nvcc $flags -c k.cu\"}]"
		for gpu in T4 A100 H100 B200; do
			run cudacfg check k.o --gpu "$gpu" --driver 580
			failures=$((failures + status))
			expect "$status" cudacfg check b --cuda "$CU130" --cudnn none --gpu "$gpu" --driver 580
		done
	done
	[ "$failures" -eq 11 ]
}

@test "check and why agree on a library, in whatever order its parts are linked" {
	need python3
	fake_package "$TMP/env" a 1.0
	put "$SP/a-1.0.dist-info/RECORD" a/_C.so,,
	while read -r wanted ok parts; do
		read -ra parts <<<"$parts"
		with_code "$SP/a/_C.so" "${parts[@]}"
		for command in "check $TMP/env" "check $SP/a/_C.so" "why $SP/a/_C.so"; do
			read -ra words <<<"$command"
			expect "$wanted" cudacfg "${words[@]}" --gpu 'RTX 5090' --driver 580 --json
			json '.consumers[].ok' "$ok"
		done
	done <<-END
		77 null sm_80,sm_120 19*sm_80
		77 null 19*sm_80 sm_80,sm_120
		77 null 10*sm_80,sm_120 10*sm_80
		77 null sm_120,sm_121a 19*sm_121a
		0 null 10*sm_80,sm_120 10*sm_80,compute_80:9.2
		0 true 10*sm_80,sm_120 10*sm_80,compute_80:9.0
		0 true 19*sm_80,sm_120 sm_80
		0 true sm_80 19*sm_80,sm_120
		1 false 20*sm_80
	END
}

@test "a framework with a GPU's code in its first part alone fails" {
	need bwrap python3
	fake_package "$TMP/env" torch 2.8.0
	put "$SP/torch/version.py" "cuda = '12.8'"
	with_code "$SP/torch/lib/libtorch_cuda.so" sm_80,sm_120 '19*sm_80'
	expect 0 isolated cudacfg check "$TMP/env" --gpu A100
	for subject in "$TMP/env" "$SP/torch/lib/libtorch_cuda.so"; do
		expect 1 isolated cudacfg check "$subject" --gpu 'RTX 5090' --json
		faults error:gpu-arch-unsupported
	done
}

@test "a list in which nothing gets a verdict, or a part is not read, cannot pass" {
	for text in '-r https://example.org/a.txt' '-e .' torch==2.4.99 numpy xformers==0.0.28.1 \
		'torch==2.4.1\n-r https://example.org/a.txt' 'torch==2.4.1\nfaiss-gpu-cu12' 'torch==2.4.1\nspconv-cu126'; do
		printf '%b\n' "$text" >list.txt
		expect 77 cudacfg check list.txt --gpu A100 --driver 535 --strict --json
		json '[.findings[].id] | unique[]' not-examined
	done
	printf '%s\n' '-e .' torch==2.4.1, nvidia-nvtx-cu12 cutensor-cu12 >list.txt
	expect 0 cudacfg check list.txt --gpu A100 --driver 535 --strict
}

@test "a marker sees Python's third number, and one that cannot be decided is no pass" {
	need "$TORCH241"
	version=$("$TORCH241/bin/python" -c 'import platform; print(platform.python_version())')
	printf '%s\n' "torch==2.4.1; python_full_version >= '$version'" "torch==2.8.0; python_full_version < '$version'" >list.txt
	expect 1 cudacfg check list.txt --python "$TORCH241" --gpu 'RTX 5090' --json
	json '.consumers[].version' 2.4.1
	fake_package "$TMP/env" a 1.0
	echo "torch==2.8.0; python_full_version >= '3.11.2'" >list.txt
	expect 77 cudacfg check list.txt --python "$TMP/env" --gpu A100
	says "whether the marker at $PWD/list.txt:1 holds"
	put "$TMP/env/pyvenv.cfg" 'version = 3.11.7'
	expect 0 cudacfg check list.txt --python "$TMP/env" --gpu A100
}

@test "a wheel for another system or Python fails, and conda's own syntax is read" {
	fake_package "$TMP/env" a 1.0
	while read -r wanted tags; do
		echo "https://example.org/torch-2.4.1-$tags.whl" >list.txt
		expect "$wanted" cudacfg check list.txt --python "$TMP/env" --gpu A100
	done <<-END
		1 cp38-cp38-win_amd64
		1 cp38-cp38-linux_$(uname -m)
		0 cp311-cp311-manylinux2014_$(uname -m)
	END
	while IFS=';' read -r wanted text; do
		printf '%s\n' 'python 3.11' 'cuda-version=12.6' 'a>=2.4,<2.5|>=2.6' "$text" >list.txt
		expect "$wanted" cudacfg check list.txt --gpu A100 --driver 535 --json
		json '.consumers[].name' PyTorch
	done <<-'END'
		77;pytorch==2.5.1=cuda126_py311_303
		77;conda-forge::pytorch >=2.5 cuda*
		1;pytorch[build=cpu*]
	END
}

@test "a fault is found behind thousands of sources, and in a pin of any length" {
	need bwrap
	package a
	mkdir "$SP/a/src"
	touch "$SP"/a/src/m{1..3000}.py
	{ printf 'from .src import m%d\n' {1..3000} && echo 'from . import _C'; } >"$SP/a/__init__.py"
	expect 1 isolated cudacfg check "$TMP/env" --json
	verdicts a:false

	variant "$TORCH241"
	fake "$SP/mine.so" -Wl,--no-as-needed "$SP/torch/lib/libc10.so"
	put "$SP/mine-1.0.dist-info/RECORD" mine.so,,
	put "$SP/mine-1.0.dist-info/METADATA" "Requires-Dist: torch$(printf '!=1.%d,' {1..2000})>=2.4"
	expect 0 isolated cudacfg check "$ENV"
	put "$SP/mine-1.0.dist-info/METADATA" "Requires-Dist: torch$(printf '!=1.%d,' {1..2000})>=2.5"
	expect 1 isolated cudacfg check "$ENV" --json --strict
	verdicts PyTorch:true mine:null
}

@test "past a limit, a healthy environment is not passed" {
	package a -Wl,-rpath,"$TMP/cuda"
	expect 0 cudacfg check "$TMP/env" --strict
	for file in a-1.0.dist-info/RECORD a.pth a/__init__.py; do
		truncate -s 33M "$SP/$file"
		expect 77 cudacfg check "$TMP/env" --strict
		says "$file is larger than the limit"
		rm "$SP/$file"
		package a -Wl,-rpath,"$TMP/cuda"
	done
	for i in {1..1001}; do
		echo "from . import m$((i + 1))" >"$SP/a/m$i.py"
	done
	echo 'from . import m1' >"$SP/a/__init__.py"
	expect 77 cudacfg check "$TMP/env"
	says "more than 1000 deep"

	package a -Wl,-rpath,"$TMP/cuda"
	python3 -c 'for i in range(600): print(f".quad s{i}" + "x" * 60000)' >long.s
	sed -i '1i .data' long.s
	cc -shared -nostdlib -z noexecstack long.s -Wl,--no-as-needed "$TMP/cuda/libcudart.so.12" -Wl,-rpath,"$TMP/cuda" -o "$SP/a/_C.so"
	expect 77 cudacfg check "$TMP/env"
	says "more undefined symbols than cudacfg reads"
}
