#!/usr/bin/env bats
# Findings, why and run. Each fault is made to fail for real, is flagged, and is cured by its fix.
load helpers

# link OUTPUT INSTALL FLAG...: against a conda install, with the given way of finding it again.
link() {
	cc "$CONV" -o "$1" -I"$2/include" -I"$2/targets/x86_64-linux/include" -L"$2/lib" -lcudnn "${@:3}"
}

# The cuDNN files that `why` predicts include every one that the program really maps.
predicts() {
	local predicted line
	predicted=$(cudacfg why --json "$1" | jq -r '.libraries[].path // empty' | xargs realpath)
	while read -r _ line; do
		grep -qxF "$line" <<<"$predicted" || fail "not predicted: $line" "$predicted"
	done < <("$1" 2>&1 | grep '^mapped')
}

@test "healthy machines raise no alarm" {
	need bwrap
	install_some_of "$CU92" "$CU118" "$CU120" "$CU129" "$CU130" "$WHEELS12"
	while read -ra settings; do
		in_this_run "${settings[@]}" || continue
		expect 0 isolated env "${settings[@]}" cudacfg check --strict
		equal "$output$stderr" ""
	done <<-END
		A=1
		CONDA_PREFIX=$CU118
		CONDA_PREFIX=$CU129 PATH=$CU129/bin:$PATH LD_LIBRARY_PATH=$CU129/lib
		VIRTUAL_ENV=$WHEELS12 CUDA_HOME=$CU130
		CUDA_HOME=$CU130 PATH=$CU130/bin:$PATH LD_LIBRARY_PATH=$CU130/lib64
		LIBRARY_PATH=$CU129/targets/x86_64-linux/lib/stubs
		CUDA_HOME=$CU130 LD_LIBRARY_PATH=$CU118/lib
	END
}

@test "check says what was required, what was found and what to do" {
	install_real "$CU118" "$CU129"
	expect 0 cudacfg check --cuda '>=12,<13' --cudnn '>=9.1' --arch sm_80 --require nvcc,headers
	expect 1 cudacfg check --cuda '>=13' --arch sm_80
	says "error: CUDA >=13 not found (found " 12.9 11.8 "conda create" cuda-version=13
	expect 1 cudacfg check --cuda 11 --require nvcc
	says "nvcc is required, and it has none"
	expect 1 cudacfg check --cuda 11 --require headers
	CUDA_VISIBLE_DEVICES='' expect 1 cudacfg check --require gpu
	says "a GPU is required"
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	fake_driver 550.54.14 "Tesla T4"
	expect 0 cudacfg check --root "$R" --require gpu --strict
	expect 0 cudacfg check --root "$R" --arch sm_90
	expect 1 cudacfg check --root "$R" --arch sm_90 --strict
	says "will not run on this machine: it"
}

@test "LD_LIBRARY_PATH to another cuDNN is one finding, with the line that sets it" {
	need bwrap "$CU129" "$CU130"
	put "$HOME/.bashrc" "# export LD_LIBRARY_PATH=$CU129/lib" "export LD_LIBRARY_PATH=/opt/x" "export LD_LIBRARY_PATH=$CU129/lib:\$LD_LIBRARY_PATH"
	export CUDA_HOME=$CU130 CPATH=$CU130/include LIBRARY_PATH=$CU130/lib LD_LIBRARY_PATH=$CU129/lib:$CU130/lib
	isolated cc "$CONV" -lcudnn
	expect 1 ./a.out
	expect 1 isolated cudacfg check --json
	faults error:lib-shadowed
	says "$HOME/.bashrc:3: export"
	apply_fix
	expect 0 ./a.out
	expect 0 isolated cudacfg check --strict
}

@test "a header of one cuDNN and the library of another" {
	need bwrap "$CU120" "$CU130"
	export CUDA_HOME=$CU130 CPATH=$CU120/include:$CU130/include LIBRARY_PATH=$CU130/lib LD_LIBRARY_PATH=$CU130/lib
	isolated cc "$CONV" -lcudnn
	expect 1 ./a.out
	expect 1 isolated cudacfg check --json
	faults error:header-lib-mismatch
	apply_fix
	isolated cc "$CONV" -lcudnn
	expect 0 ./a.out
}

@test "CUDA's headers of one major and its library of another" {
	need bwrap
	fake_stack "$TMP/a" 12.4 9.1.0
	fake_toolkit "$TMP/b" 11.8
	export CUDA_HOME=$TMP/a CPATH=$TMP/b/include:$TMP/a/include LIBRARY_PATH=$TMP/a/lib64 LD_LIBRARY_PATH=$TMP/a/lib64
	expect 1 isolated cudacfg check --json --strict
	faults warning:header-lib-mismatch
	apply_fix
	expect 0 isolated cudacfg check --strict
}

@test "LD_LIBRARY_PATH does nothing for -lcudnn" {
	need bwrap "$CU130"
	export CPATH=$CU130/include LD_LIBRARY_PATH=$CU130/lib
	expect 1 isolated cc "$CONV" -lcudnn
	expect 1 isolated cudacfg check --json --strict
	faults warning:build-path-missing
	apply_fix
	isolated cc "$CONV" -lcudnn
	expect 0 isolated cudacfg check --strict
	unset LD_LIBRARY_PATH
	expect 1 isolated cudacfg check --json --strict
	faults warning:lib-not-on-loader-path
}

@test "malformed variables" {
	fake_stack "$TMP/cuda" 12.4 9.1.0
	put "$HOME/.profile" "CUDA_HOME=\$CUDA_HOME:$TMP/cuda"
	for value in ":$TMP/cuda" "$TMP/cuda/bin" "$TMP/gone"; do
		export CUDA_HOME=$value
		expect 1 cudacfg check --json --search "$TMP/cuda"
		json '.findings[] | select(.severity == "error").id' env-malformed
		says "$HOME/.profile:1"
		apply_fix
		equal "$CUDA_HOME" "$TMP/cuda"
	done
	CUDACXX=$TMP/gone/nvcc expect 1 cudacfg check
	says "CUDACXX names no program [build-path-missing]"
}

@test "build tools that would pick different toolkits; real CMake picks as predicted" {
	need bwrap cmake "$CU129" "$CU130"
	export CUDA_HOME=$CU130 CUDA_ROOT=$CU130 PATH=$CU129/bin:$PATH
	expect 1 isolated cudacfg check --json --strict
	faults warning:wrong-toolkit-selected
	json '.searches.picks | .PyTorch.via, .CMake.via, .Meson.via, .Theano.via, .CMake.path' "CUDA_HOME PATH CUDA_HOME CUDA_ROOT $CU129/bin/nvcc"
	fix=$output
	# shellcheck disable=SC2016
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' 'find_package(CUDAToolkit)' 'message(STATUS "took ${CUDAToolkit_NVCC_EXECUTABLE}")'
	expect 0 isolated cmake -B b
	says "took $CU129/bin/nvcc"
	output=$fix apply_fix
	expect 0 isolated cudacfg check --strict
}

@test "the real stub on the loader's path" {
	need "$CU129"
	mkdir lib
	cp "$CU129/targets/x86_64-linux/lib/stubs/libcuda.so" lib/libcuda.so.1
	CONDA_PREFIX=$CU129 LD_LIBRARY_PATH=$PWD/lib expect 1 cudacfg check --json --strict
	json '.driver.kind, .findings[0].id, .findings[0].fix' "stub wrong-libcuda unset LD_LIBRARY_PATH"
}

@test "why: an RPATH alone mixes two cuDNN 9s, and two cuDNN 8s" {
	install_some_of "$CU118" "$CU120" "$CU129" "$CU130"
	while read -r own other; do
		in_this_run "$other" || continue
		link app "$own" -Wl,--disable-new-dtags,-rpath,"$own/lib"
		export LD_LIBRARY_PATH=$other/lib
		output=$(./app 2>&1 || true)
		says "mapped $own/lib/libcudnn.so" "mapped $other/lib/libcudnn_"
		predicts ./app
		expect 1 cudacfg why --json app
		faults error:cudnn-sublib-mix
		apply_fix
		expect 0 ./app
		cudnn_mapped_from "$own"
		expect 0 cudacfg why app
	done <<-END
		$CU129 $CU130
		$CU120 $CU118
	END
}

@test "why: a RUNPATH loses to LD_LIBRARY_PATH, and the loser is shown" {
	install_real "$CU129" "$CU130"
	link app "$CU129" -Wl,--enable-new-dtags,-rpath,"$CU129/lib"
	export LD_LIBRARY_PATH=$CU130/lib
	expect 1 ./app
	predicts ./app
	expect 1 cudacfg why --json app
	faults error:lib-shadowed
	json '.libraries[0] | .name, .path, .via, .needed_by, .shadowed[0]' "libcudnn.so.9 $CU130/lib/libcudnn.so.9 LD_LIBRARY_PATH $PWD/app $CU129/lib/libcudnn.so.9"
	json 'any(.libraries[]; .name == "libc.so.6")' true
	expect 1 cudacfg why app
	never_says libc.so.6
	expect 1 cudacfg why --all app
	says libc.so.6 "passed over"
}

@test "why: a sub-library that one install lacks comes from another" {
	need "$CU129" "$CU130"
	mkdir lib
	cp "$CU130"/lib/libcudnn{,_graph,_cnn}.so.9 lib
	cc "$CONV" -I"$CU130/include" lib/libcudnn.so.9 -Wl,-rpath,"$PWD/lib" -o app
	LD_LIBRARY_PATH=$PWD/lib:$CU129/lib expect 1 cudacfg why --json app
	faults error:cudnn-sublib-mix
	LD_LIBRARY_PATH=$PWD/lib:$CU129/lib predicts ./app
}

@test "why: off the path, the wrong major, or absent" {
	need bwrap "$CU120" "$CU129"
	link app "$CU120"
	expect 127 isolated ./app
	expect 1 isolated cudacfg why --json app
	faults error:component-missing
	install_real "$CU129"
	expect 1 isolated cudacfg why --json app
	faults error:soname-major-mismatch
	install_real "$CU120"
	expect 1 isolated cudacfg why --json app
	faults error:lib-not-on-loader-path
	apply_fix
	expect 0 isolated ./app
}

@test "why: symbols that will be undefined" {
	need "$CU129" "$CU130" "$WHEELS12"
	put ./new.c 'int cudnnBackendPopulateCudaGraph(void);' 'int main(void) { return cudnnBackendPopulateCudaGraph(); }'
	cc new.c -L"$CU129/lib" -lcudnn -Wl,-z,now -o app
	LD_LIBRARY_PATH=$(echo "$WHEELS12"/lib/*/site-packages/nvidia/cudnn/lib)
	export LD_LIBRARY_PATH
	expect 127 ./app
	expect 1 cudacfg why --json app
	faults error:header-lib-mismatch
	json '.undefined_symbols[].name' cudnnBackendPopulateCudaGraph
	put ./old.c 'int cudnnGetConvolutionForwardAlgorithm(void);' 'int f(void) { return cudnnGetConvolutionForwardAlgorithm(); }'
	cc -shared -fPIC old.c -Wl,--no-as-needed -L"$CU129/lib" -lcudnn -o old.so
	expect 1 cudacfg why --json old.so
	faults error:cudnn-api-removed
}

@test "why: a cuDNN for another CUDA under the right SONAME" {
	install_real "$CU118" "$CU120"
	link app "$CU120" -Wl,--no-as-needed -lcudart -Wl,-rpath,"$CU120/targets/x86_64-linux/lib"
	LD_LIBRARY_PATH=$CU118/lib expect 1 cudacfg why --json app
	faults error:cudnn-build-incompatible
}

@test "why: a program that links only a part of such a cuDNN" {
	fake_runtime "$TMP/lib" 12.4
	fake_cudnn_libraries "$TMP/lib" 9.1.0 11.8
	fake "$TMP/plugin.so" -Wl,--no-as-needed,-rpath,"$TMP/lib" "$TMP"/lib/{libcudart.so,libcudnn_graph.so.9}
	expect 1 cudacfg why --json "$TMP/plugin.so"
	faults error:cudnn-build-incompatible
	says "$TMP/lib/libcudnn_graph.so.9"
}

# An environment whose frameworks are tiny, but whose NVIDIA wheels are the real ones.
make_env() {
	need bwrap "$WHEELS12"
	fake_package "$TMP/env" pip 24.0
	put "$TMP/env/pyvenv.cfg" "home = /usr/bin" "include-system-site-packages = false"
	mkdir "$SP/nvidia"
	ln -s "$WHEELS12"/lib/*/site-packages/nvidia/* "$SP/nvidia"
	for library in cufft/lib/libcufft.so.11 cusolver/lib/libcusolver.so.11 cusparse/lib/libcusparse.so.12 cuda_cupti/lib/libcupti.so.12; do
		fake "$SP/nvidia/$library"
	done
	NEEDS=("-Wl,--no-as-needed" "$SP/nvidia/cudnn/lib/libcudnn.so.9" "$SP/nvidia/cuda_runtime/lib/libcudart.so.12")
}

@test "--python: PyTorch gets its wheels, unless LD_LIBRARY_PATH gets in first" {
	make_env
	need "$CU130"
	fake_package "$TMP/env" torch 2.5.1
	put "$SP/torch/version.py" "__version__ = '2.5.1+cu124'" "cuda: Optional[str] = '12.4'" "hip = None"
	fake "$SP/torch/lib/libtorch_cuda.so" "${NEEDS[@]}" \
		"-Wl,--enable-new-dtags,-rpath,\$ORIGIN/../../nvidia/cudnn/lib:\$ORIGIN/../../nvidia/cuda_runtime/lib"
	VIRTUAL_ENV=$TMP/env expect 0 isolated cudacfg check --json --strict
	json '.python.frameworks[] | .name, .cuda, .cudnn, .satisfied' "PyTorch 12.4 9 true"
	LD_LIBRARY_PATH=$CU130/lib expect 1 isolated cudacfg check --json --python "$TMP/env"
	faults error:lib-shadowed
	says "PyTorch 2.5.1 will load cuDNN 9.19.0 from LD_LIBRARY_PATH instead of its own 9.1.0"
	put "$SP/torch-2.5.1.dist-info/METADATA" "Name: torch" "Requires-Dist: nvidia-cudnn-cu12==9.5.1.17; x"
	expect 1 isolated cudacfg check --json --python "$TMP/env"
	faults error:cudnn-build-incompatible
}

@test "--python: ONNX Runtime does not look in the wheels, and its CPU package overwrites it" {
	make_env
	fake_package "$TMP/env" onnxruntime_gpu 1.20.1
	fake "$SP/onnxruntime/capi/libonnxruntime_providers_cuda.so" "${NEEDS[@]}"
	expect 1 isolated cudacfg check --json --python "$TMP/env"
	faults error:lib-not-on-loader-path
	apply_fix
	expect 0 isolated cudacfg check --python "$TMP/env"
	expect 77 isolated cudacfg verify --python "$TMP/env" --json
	json '.subject, .stages[].status' "ONNX Runtime 1.20.1 not-run not-run passed not-run"
	unset LD_LIBRARY_PATH
	expect 1 isolated cudacfg verify --python "$TMP/env" --json
	faults error:lib-not-on-loader-path
	fake_package "$TMP/env" onnxruntime 1.20.1
	expect 1 isolated cudacfg check --python "$TMP/env"
	says "overwrite each other's files [wrong-python-package]"
}

@test "--python: what TensorFlow, JAX, CTranslate2 and CuPy need" {
	make_env
	fake_package "$TMP/env" tensorflow 2.15.0
	put "$SP/tensorflow/python/platform/build_info.py" \
		"build_info = collections.OrderedDict([('cuda_compute_capabilities', ['sm_50']), ('cuda_version', '12.2'), ('cudnn_version', '8')])"
	for package in jax_cuda12_plugin jax_cuda12_pjrt jaxlib; do
		fake_package "$TMP/env" "$package" 0.4.35
	done
	fake_package "$TMP/env" ctranslate2 4.4.0
	fake_package "$TMP/env" cupy_cuda11x 13.3.0
	expect 1 isolated cudacfg check --json --python "$TMP/env"
	json '.python.frameworks[] | "\(.name):\(.cuda):\(.cudnn):\(.satisfied)"' \
		"TensorFlow:12.2:8.9:false JAX:12:9.1:true CTranslate2:12:8:false CuPy:11:null:false"
	says "TensorFlow 2.15.0 needs libcudnn.so.8; only libcudnn.so.9 is installed" "CuPy 13.3.0 needs libnvrtc.so.11.2"
	says cupy-cuda11x==13.3.0 nvidia-cuda-nvrtc-cu11 nvidia-cublas-cu11
}

@test "--python: a TensorFlow that states no CUDA version, and a JAX that prefers its wheels" {
	make_env
	fake_package "$TMP/env" tensorflow 2.22.0
	info=$SP/tensorflow/python/platform/build_info.py
	put "$info" "build_info = collections.OrderedDict([('is_cuda_build', True), ('is_rocm_build', False)])"
	put "$SP/tensorflow-2.22.0.dist-info/METADATA" "Name: tensorflow" \
		'Requires-Dist: nvidia-cudnn-cu12<10.0,>=9.10.2.21; extra == "and-cuda"'
	run isolated cudacfg check --json --python "$TMP/env"
	json '.python.frameworks[] | .cuda, .cudnn' "12 9.10"
	sed -i 's/True/False/' "$info"
	for package in jax_cuda12_plugin jax_cuda12_pjrt jaxlib; do
		fake_package "$TMP/env" "$package" 0.4.35
	done
	fake_runtime "$TMP/other" 12.1
	export LD_LIBRARY_PATH=$TMP/other
	run isolated cudacfg check --json --python "$TMP/env"
	json '.python.frameworks[] | .cuda' "null 12"
	says "JAX 0.4.35 will load libcudart.so.12 from LD_LIBRARY_PATH instead of its own"
	put "$SP/jax_plugins/xla_cuda12/__init__.py" "  _load_nvidia_libraries()"
	run isolated cudacfg check --json --python "$TMP/env"
	json '.python.frameworks[1].satisfied' true
}

@test "--python: JAX needs its partners, and each library that it looks at when it starts" {
	make_env
	fake_package "$TMP/env" jax_cuda12_plugin 0.4.35
	rm "$SP/nvidia/cufft/lib/libcufft.so.11"
	expect 1 isolated cudacfg check --json --python "$TMP/env"
	says "needs jaxlib==0.4.35 and jax-cuda12-pjrt==0.4.35" libcufft.so.11
	json '[.findings[] | select(.severity == "error").steps[].packages[]] | unique[]' "jax[cuda12]==0.4.35"
}

@test "--python: the CPU's onnxruntime is an error alone, and a note beside a framework that uses the GPU" {
	make_env
	fake_package "$TMP/env" onnxruntime 1.20.1
	expect 1 isolated cudacfg check --json --python "$TMP/env" --gpu T4 --driver 550
	json '.findings[0].steps[] | .kind, .packages[0]? // empty' "uninstall onnxruntime install onnxruntime-gpu==1.20.2 add-path"
	variant "$TORCH241"
	fake_package "$ENV" onnxruntime 1.20.1
	expect 0 isolated cudacfg check --json --strict --python "$ENV" --gpu T4 --driver 550
	verdicts PyTorch:true "ONNX Runtime:null"
}

@test "--python: the copy of a package that real Python would import" {
	need python3
	python3 -m venv --without-pip "$TMP/env"
	site=lib/$(ls "$TMP/env/lib")/site-packages
	agrees_on() {
		equal "$("$TMP/env/bin/python" -c 'import importlib.metadata as m
print(*[d.version for d in m.distributions(name="torch")][:1])')" "$1"
		run cudacfg detect --json --python "$TMP/env"
		json '.python.frameworks[].version' "$1"
	}
	put "$HOME/.local/$site/torch-1.0.dist-info/METADATA" "Version: 1.0"
	agrees_on ""
	printf 'Include-System-Site-Packages=True\r\n' >>"$TMP/env/pyvenv.cfg"
	agrees_on 1.0
	put "$TMP/base/$site/torch-1.5.dist-info/METADATA" "Version: 1.5"
	PYTHONUSERBASE=$TMP/base agrees_on 1.5
	put "$TMP/env/$site/torch-2.0.dist-info/METADATA" "Version: 2.0"
	agrees_on 2.0
	put "$TMP/target/torch-2.5.dist-info/METADATA" "Version: 2.5"
	PYTHONPATH=$TMP/target agrees_on 2.5
}

@test "--python: a CPU build beside a GPU, and a wheel too new for the driver" {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	fake_driver 550.54.14 "Tesla T4"
	fake_package "$R/env" torch 2.5.1+cpu
	put "$SP/torch/version.py" "cuda: Optional[str] = None" "git_version = '1234'"
	expect 1 cudacfg check --json --root "$R" --python /env
	faults error:wrong-python-package
	json '.findings[0].steps[] | .kind, .packages[]' "uninstall torch install torch==2.5.1"
	expect 77 cudacfg check --json --root "$R" --python /env --driver none
	verdicts PyTorch:null
	put "$SP/torch/version.py" "cuda = '13.0'"
	expect 1 cudacfg check --json --root "$R" --python /env
	json '.findings[] | select(.severity == "error").id' driver-too-old
}

@test "run: the stack's folders come first, and conflicting entries are gone" {
	need bwrap "$CU129" "$CU130"
	mkdir other
	export LD_LIBRARY_PATH=$CU130/lib:$PWD/other:$CU129/targets/x86_64-linux/lib/stubs CPATH=$CU130/include \
		CUDA_HOME=$CU130 PATH=$CU130/bin:$PATH CUDNN_INSTALL_PATH=$CU130 KEPT=yes
	expect 0 cudacfg run --cuda "$CU129" -- env
	[[ $(sed -n 's/^CUDA_HOME=//p' <<<"$output")/bin/nvcc -ef $CU129/bin/nvcc ]]
	says "/loader:$CU129/targets/x86_64-linux/lib:$PWD/other"$'\n' KEPT=yes
	never_says "$CU130"
	expect 0 isolated cudacfg run --cuda "$CU129" -- sh -c "cc $CONV -lcudnn && ./a.out && nvcc --version && cudacfg check --strict"
	cudnn_mapped_from "$CU129"
	says "release 12.9"
}

@test "run: exit status, signals and arguments pass through" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	expect 42 cudacfg run sh -c 'exit 42'
	expect 143 cudacfg run -- sh -c 'kill -TERM $$'
	expect 0 cudacfg run printf '[%s]' --json '' 'a b'
	equal "$output" "[--json][][a b]"
	expect 127 cudacfg run -- no-such-command
	expect 126 cudacfg run -- /etc/passwd
	says "/etc/passwd: Permission denied"
}

@test "why: a symbol version that the library lacks" {
	mkdir new old
	for release in new:PART_2 old:PART_1; do
		echo "${release#*:} { part; };" >map
		cc -shared -fPIC -x c - -Wl,--version-script=map -o "${release%:*}/libpart.so" <<<'int part(void) { return 0; }'
	done
	cc -x c - -Lnew -lpart -o app <<<'int part(void); int main(void) { return part(); }'
	LD_LIBRARY_PATH=$PWD/new expect 0 cudacfg why app
	export LD_LIBRARY_PATH=$PWD/old
	expect 1 ./app
	expect 1 cudacfg why app
	says PART_2
}
