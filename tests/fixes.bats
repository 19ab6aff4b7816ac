#!/usr/bin/env bats
# Fixes: each is applied, all those of a run cure together, and none does harm.
load helpers

# program_needing SONAME...: ./app, which needs libraries that are nowhere.
program_needing() {
	local soname
	for soname; do
		fake "$TMP/gone/$soname"
	done
	echo 'int main(void) { return 0; }' | cc -xc - -xnone -o app -Wl,--no-as-needed "$TMP"/gone/*
	rm -r "$TMP/gone"
}

@test "with two entries that both shadow, the fixes agree in any order" {
	need "$CU129" "$CU130" "$WHEELS12"
	mkdir a b mine
	ln -s "$CU130"/lib/libcudnn*.so.9 a
	ln -s "$WHEELS12"/lib/*/site-packages/nvidia/cuda_runtime/lib/libcudart.so.12 b
	for order in . reverse; do
		export CONDA_PREFIX=$CU129 LD_LIBRARY_PATH=$PWD/a:$PWD/mine:$PWD/b
		expect 1 cudacfg check --json
		faults error:lib-shadowed warning:lib-shadowed
		json '.findings[0].steps[0] | .kind, .variable, .entries[]' "remove-path LD_LIBRARY_PATH $PWD/a"
		output=$(jq ".findings |= $order" <<<"$output") apply_fixes
		equal "$LD_LIBRARY_PATH" "$PWD/mine"
		expect 0 cudacfg check --strict
	done
}

@test "a semicolon parts LD_LIBRARY_PATH for the scan, the fix and run, as it does for the loader" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_cudnn "$TMP/other" 9.0.0 12.2
	export CUDA_HOME=$HOME/cuda LD_LIBRARY_PATH="/opt/mine;$TMP/other/lib64"
	expect 0 cudacfg run -- printenv LD_LIBRARY_PATH
	equal "$output" "$HOME/cuda/lib64:/opt/mine"
	expect 1 cudacfg check --json
	json '.cudnns | length' 2
	apply_fixes
	equal "$LD_LIBRARY_PATH" /opt/mine
}

@test "a fix that takes away a folder also replaces what the program got from it" {
	need bwrap "$CU130"
	variant "$TORCH216"
	uv -q pip uninstall --python "$ENV" nvidia-cufft
	mkdir system
	ln -s "$CU130"/lib/libcudnn*.so.9 "$TORCH216"/lib/*/site-packages/nvidia/cu13/lib/libcufft.so.12 system
	export VIRTUAL_ENV=$ENV LD_LIBRARY_PATH=$PWD/system
	expect 1 isolated cudacfg check --json
	apply_fixes
	expect 0 real_torch "$ENV"
	cudnn_mapped_from "$ENV"
	expect 0 isolated cudacfg check --strict
}

@test "wheels that PyTorch lacks come back at its own pins, through uv where there is no pip" {
	need bwrap
	install_real "$CU130"
	for torch in "$TORCH216" "$TORCH241"; do
		variant "$torch"
		before=$(uv -q pip freeze --python "$ENV")
		mapfile -t wheels < <(grep -oE '^nvidia-(nccl|cufft)[^=]*' <<<"$before")
		uv -q pip uninstall --python "$ENV" "${wheels[@]}"
		rm "$SP"/nvidia/*/lib/libcusparse.so.12
		expect 1 real_torch "$ENV"
		explained_as_by_check --python "$ENV"
		expect 1 isolated cudacfg check --json --python "$ENV"
		json '[.findings[] | select(.severity == "error").steps[].installer] | unique[]' uv
		apply_fixes
		expect 0 real_torch "$ENV"
		expect 0 isolated cudacfg check --strict --python "$ENV"
		equal "$(uv -q pip freeze --python "$ENV")" "$before"
	done
}

@test "a library of PyTorch's own that is gone is reinstalled" {
	need bwrap
	variant "$TORCH241"
	rm "$SP/torch/lib/libtorch_cuda.so"
	expect 1 real_torch "$ENV"
	explained_as_by_check --python "$ENV"
	expect 1 isolated cudacfg check --json --python "$ENV"
	apply_fixes
	expect 0 real_torch "$ENV"

	rm "$SP"/torch/_C.*.so
	expect 1 real_torch "$ENV"
	expect 1 isolated cudacfg check --json --python "$ENV"
	apply_fixes
	expect 0 real_torch "$ENV"
}

@test "a conda environment is mended by the program that made it" {
	need bwrap "$TORCH_CONDA"
	VARIANT=$(mktemp -d "$INSTALLS/variant.XXXXXX")
	cp -al "$TORCH_CONDA" "$VARIANT/env"
	rm "$VARIANT"/env/{lib/libnccl.so*,conda-meta/nccl-*}
	expect 1 real_torch "$VARIANT/env"
	explained_as_by_check --python "$VARIANT/env"
	expect 1 isolated cudacfg check --json --python "$VARIANT/env"
	json '.findings[0].steps[] | .kind, .installer, .environment, .packages[0]' "install micromamba $VARIANT/env nccl"
	PATH=$ORIGINAL_PATH MAMBA_ROOT_PREFIX=$INSTALLS/.mamba CONDA_OVERRIDE_CUDA=12.9 MAMBA_ALWAYS_YES=true apply_fixes
	expect 0 real_torch "$VARIANT/env"
	expect 0 isolated cudacfg check --strict --python "$VARIANT/env"
}

@test "a missing library is answered with a package that has it" {
	need bwrap
	while read -r soname package; do
		program_needing "$soname"
		expect 1 isolated cudacfg why --json app
		json '.findings[0].steps[0].packages[0]' "$package"
	done <<-END
		libnccl.so.2 nvidia-nccl-cu13==2.*
		libnvinfer.so.10 tensorrt-cu13-libs==10.*
		libcufft.so.10 nvidia-cufft-cu11
		libcufft.so.11 nvidia-cufft-cu12
		libcufft.so.12 nvidia-cufft==12.*
		libcusolver.so.11 nvidia-cusolver-cu12
		libcudart.so.10.2 cudatoolkit=10.2
	END
	program_needing libnvinfer.so.7
	expect 1 isolated cudacfg why --json app
	json '.findings[0].steps[].kind' manual
}

@test "a program outside any environment starts after its fix" {
	need bwrap python3
	program_needing libcudart.so.11.0
	expect 127 isolated ./app
	expect 1 isolated cudacfg why --json app
	PATH=$WHEELS12/bin:$PATH apply_fixes
	expect 0 isolated ./app
	expect 0 isolated cudacfg why app
}

@test "a PyTorch that the target cannot run is replaced by one that it can" {
	need bwrap
	variant "$TORCH216"
	while IFS='|' read -r target wanted; do
		eval "expect 1 isolated cudacfg check --json --python $ENV $target"
		json '[.findings[] | select(.severity == "error").steps[] | select(.kind == "install").packages[]] | unique[]' "$wanted"
		json '.findings[].fix | select(test("conda"))' ""
	done <<-END
		--driver 570|torch==2.10.0
		--gpu V100|torch==2.10.0
		--gpu 'GTX 1080 Ti' --driver 535|torch==2.7.1
		--gpu 'Tesla K80' --driver 470|numpy<2 torch==2.0.1
		--gpu 'RTX 5090' --driver 535|
	END
}

@test "one framework's fix does not take away another's library" {
	need bwrap
	variant "$TORCH241"
	fake_package "$ENV" ctranslate2 4.4.0
	expect 1 isolated cudacfg check --json --python "$ENV" --gpu H100
	verdicts PyTorch:true CTranslate2:false
	json '.findings[].steps[] | select(.kind == "install").packages[] | select(test("cudnn"))' ""
	json '.findings[0].steps[0].packages[]' "torch==2.4.1 ctranslate2==4.5.0"
}

@test "anyone may write to it: the fix closes only the install's own folders" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	chmod 1777 "$HOME/cuda"
	expect 1 cudacfg check --json
	never_says chmod
	chmod 777 "$HOME/cuda" "$HOME/cuda/lib64"
	chmod 755 "$HOME/cuda"
	expect 1 cudacfg check --json
	json '.findings[0].fix' "chmod o-w $HOME/cuda/lib64"
	apply_fixes
	expect 0 cudacfg check --strict
}

@test "no fix deletes files or changes permissions recursively" {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	fake_driver 550.54.14 "Tesla T4"
	fake "$R/usr/lib/x86_64-linux-gnu/libcuda.so.550.54.14" -DSTUB
	scan
	faults error:wrong-libcuda
	json '.findings[0].fix | startswith("# ")' true
	expect 1 grep -rnE '\b(rm|rmdir|purge)\b|ch(mod|own) +-[a-zA-Z]*R' --include='*.cfg' "$SOURCE/data"
	expect 1 grep -rnE '"([^"]* )?(rm|rmdir|purge)( [^"]*)?"|ch(mod|own) +-[a-zA-Z]*R|"-R"' "$SOURCE/src" --include='*.c' \
		--exclude=container_driver.c # whose steps are lines of a Dockerfile, which only hide a file in a new layer
}

@test "a path stays text in a fix, also in its remark" {
	fake_stack "$TMP/"$'a\ntouch ran #' 12.4 9.1.0
	chmod 1777 "$TMP/"$'a\ntouch ran #'
	expect 1 cudacfg check --json --search "$TMP"
	apply_fixes
	[[ ! -e ran ]]
}

@test "an entry that the program cannot spare stays, and its own folder goes in front" {
	fake_cudnn_libraries "$TMP/own" 9.1.0 12.4
	fake_cudnn_libraries "$TMP/other" 9.0.0 12.4
	fake "$TMP/other/libmine.so"
	echo 'int main(void) { return 0; }' | cc -xc - -xnone -o app \
		-Wl,--no-as-needed,--enable-new-dtags,-rpath,"$TMP/own" "$TMP/own/libcudnn.so" "$TMP/other/libmine.so"
	export LD_LIBRARY_PATH=$TMP/other
	expect 1 cudacfg why --json app
	apply_fixes
	expect 0 ldd app
	says "$TMP/own/libcudnn.so.9" "$TMP/other/libmine.so"
	expect 0 cudacfg why app
}

@test "importing PyTorch first does not give cuDNN's parts to a bundled copy" {
	need bwrap
	variant "$TORCH241"
	fake_package "$ENV" ctranslate2 4.5.0
	put "$SP/ctranslate2/__init__.py"
	fake "$SP/ctranslate2.libs/libcudnn-1a2b3c4d.so.9.1.0"
	# shellcheck disable=SC2016
	fake "$SP/ctranslate2.libs/libctranslate2-1a.so.4.5.0" -Wl,--no-as-needed,-rpath,'$ORIGIN' "$SP"/ctranslate2.libs/libcudnn-*
	expect 1 isolated "$ENV/bin/python" -c 'import ctypes, torch; ctypes.CDLL("libcudnn_ops.so.9")'
	says "libcudnn_ops.so.9: cannot open"
	options=(--json --python "$ENV" --import 'torch,ctranslate2' --gpu A100 --driver 550)
	expect 1 isolated cudacfg check "${options[@]}"
	apply_fixes
	expect 0 isolated "$ENV/bin/python" -c 'import ctypes, torch; ctypes.CDLL("libcudnn_ops.so.9")'
	expect 0 isolated cudacfg check "${options[@]}"
}

@test "nor does a fix move a wheel off the version that another framework insists on" {
	need bwrap
	variant "$TORCH241"
	for package in jax_cuda12_plugin jax_cuda12_pjrt jaxlib; do
		fake_package "$ENV" "$package" 0.10.2
	done
	expect 1 isolated cudacfg check --json --python "$ENV"
	verdicts PyTorch:true JAX:false
	json '[.findings[] | select(.severity == "error").steps[].packages[]] | unique[]' "jax[cuda12]==0.5.3 torch==2.4.1"
}

@test "an empty venv gets wheels that compile, for an old GPU and driver too" {
	slow
	need bwrap "$INSTALLS/uv"
	ln -s "$INSTALLS/uv/bin/uv" "$TMP/bin"
	uv -q venv --python /usr/bin/python3 env
	expect 1 isolated cudacfg check --json --require headers --python env --gpu V100 --driver 535
	UV_NO_CACHE=1 apply_fixes
	expect 0 isolated cudacfg check --strict --require headers --python env --gpu V100 --driver 535
	expect 0 isolated cudacfg verify --json --no-gpu --python env
	json '.stages[].status' "passed passed passed not-run"
	rm -r env
}

@test "a damaged library in a conda stack fails the check, and its package is reinstalled" {
	need "$CU129"
	VARIANT=$(mktemp -d "$INSTALLS/variant.XXXXXX")
	cp -al "$CU129" "$VARIANT/env"
	library=$(realpath "$VARIANT/env/lib/libcublas.so.12")
	head -c 100000 "$library" >short
	mv short "$library"
	expect 1 cudacfg check --json --cuda "$VARIANT/env"
	json '.findings[0].steps[] | .kind, (.packages[0] | split("=")[0])' "reinstall libcublas"
}

@test "a wheel that is too old for another is upgraded, not installed again" {
	slow
	need bwrap
	variant "$TORCH241"
	export UV_OFFLINE=0 UV_NO_CACHE=1
	while read -r wheels; do
		# shellcheck disable=SC2086
		uv -q pip install --no-deps --python "$ENV" $wheels
		expect 1 real_torch "$ENV"
		explained_as_by_check --python "$ENV"
		expect 1 isolated cudacfg check --json --python "$ENV"
		apply_fixes
		expect 0 real_torch "$ENV"
		expect 0 isolated cudacfg check --strict --python "$ENV"
	done <<-END
		nvidia-nvjitlink-cu12==12.0.140
		nvidia-nvjitlink-cu12==12.4.127 nvidia-cusparse-cu12==12.5.10.65
	END
}

@test "wheels without CCCL build for cuDNN, and for cuBLAS after their fix" {
	need bwrap
	variant "$WHEELS12"
	echo '#include <cublas_v2.h>' >blas.c
	expect 1 isolated sh -c "cc -c blas.c $(cudacfg flags --cflags --cuda "$ENV")"
	expect 77 isolated cudacfg verify --cuda "$ENV"
	expect 1 isolated cudacfg check --json --strict --require headers --cuda "$ENV"
	faults warning:component-missing
	apply_fixes
	expect 0 isolated cudacfg check --strict --require headers --cuda "$ENV"
	expect 0 isolated sh -c "cc -c blas.c $(cudacfg flags --cflags --cuda "$ENV")"
}

@test "a search path that a fix writes again has no empty entry, which means the working folder" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_cudnn "$TMP/other" 9.0.0 12.2
	export CUDA_HOME=$HOME/cuda LD_LIBRARY_PATH=$TMP/other/lib64:/opt/mine:
	expect 1 cudacfg check --json
	apply_fix
	equal "$LD_LIBRARY_PATH" /opt/mine
}
