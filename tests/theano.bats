#!/usr/bin/env bats
# .theanorc: the merge, and real Theano as its judge.
load helpers
load machines

RC=.theanorc

merge() {
	expect "${1:-0}" cudacfg write --root "$R" "${@:2}" "$RC"
}

# value SECTION KEY, as Python reads it.
value() {
	python3 -c 'import configparser, sys
parser = configparser.ConfigParser()
parser.read(sys.argv[1])
print(parser.get(*sys.argv[2:], fallback="<unset>"))' "$RC" "$@"
}

theano() {
	isolated env THEANO_FLAGS="device=cpu${3-}" "$1/bin/python" -W ignore "$SOURCE/tests/support/$2"
}

# theano_says ENV EXPRESSION
theano_says() {
	expect 0 isolated "$1/bin/python" -W ignore -c "from theano import config as c; print(' '.join(map(str, [$2])))"
}

@test "report 004: Theano 1.0.5 finds no cudnn.h, and builds its convolution from the written rc" {
	need bwrap "$THEANO105"
	install_real "$CU102_HEADERS" "$CU130"
	put "$HOME/.theanorc" "[global]" "device = cuda"
	expect 1 theano "$THEANO105" theano_conv.py
	says "cudnn.h: No such file"
	explained_as_by_check --python "$THEANO105"
	expect 1 isolated cudacfg check --json --python "$THEANO105"
	faults error:build-path-missing error:lib-not-on-loader-path
	apply_fixes
	fake "$TMP/rival/libcudnn.so.7"
	LD_LIBRARY_PATH=$TMP/rival expect 0 theano "$THEANO105" theano_conv.py
	cudnn_mapped_from "$CU102_HEADERS"
	expect 0 isolated cudacfg check --strict --python "$THEANO105"
	expect 77 isolated cudacfg verify --theanorc ~/.theanorc --python "$THEANO105"
}

@test "report 000: with only cuDNN 9 it is turned off, and a later write turns it on" {
	need bwrap "$THEANO105"
	install_real "$CU130"
	put "$HOME/.theanorc" "[global]" "device = cuda" "[cuda]" "root = $CU130"
	expect 1 theano "$THEANO105" theano_conv.py
	says cudnnGetConvolutionForwardAlgorithm
	cp "$TMP/stderr" failure.log
	expect 0 cudacfg explain --json failure.log
	json '.causes[0] | .id, .confirmed' "cudnn-api-removed true"
	expect 1 isolated cudacfg check --json --python "$THEANO105"
	faults error:cudnn-api-removed error:lib-not-on-loader-path
	expect 1 isolated cudacfg verify --theanorc ~/.theanorc --python "$THEANO105"

	expect 0 cudacfg write --python "$THEANO105" ~/.theanorc
	says "cuDNN is turned off" "conda create"
	theano_says "$THEANO105" "c.dnn.enabled, __import__('theano').tensor.arange(3).sum().eval()"
	equal "$output" "False 3"

	# This is what that advice installs: a toolkit without headers.
	install_real "$CU102"
	expect 0 cudacfg write --python "$THEANO105" ~/.theanorc
	says "has no headers, so Theano gets those in $CU130/include"
	expect 0 theano "$THEANO105" theano_conv.py
	cudnn_mapped_from "$CU102"
	expect 1 isolated cudacfg verify --json --theanorc ~/.theanorc --python "$THEANO105"
	apply_fixes
	expect 77 isolated cudacfg verify --theanorc ~/.theanorc --python "$THEANO105"
}

# As libgpuarray does, it opens NVRTC by its bare name and compiles for the GPU's own architecture.
compiles_for_v100() {
	isolated "$THEANO105/bin/python" - <<-END
		import ctypes as c
		nvrtc, program = c.CDLL("libnvrtc.so"), c.c_void_p()
		nvrtc.nvrtcCreateProgram(c.byref(program), b"__global__ void k() {}", b"k.cu", 0, None, None)
		exit(nvrtc.nvrtcCompileProgram(program, 1, (c.c_char_p * 1)(b"-arch=compute_70")) != 0)
	END
}

@test "check and write agree on the NVRTC that libgpuarray will load, and the fix cures" {
	need bwrap "$THEANO105"
	install_real "$CU102_HEADERS" "$CU130"
	target=(--python "$THEANO105" --gpu V100 --driver 535)
	export LD_LIBRARY_PATH=$CU130/lib
	expect 1 compiles_for_v100
	expect 0 isolated cudacfg write "${target[@]}" ~/.theanorc
	says "libgpuarray will load the NVRTC of CUDA 13.0" "runs on no GPU before sm_75"
	expect 0 isolated cudacfg check --json --python "$THEANO105"
	json '.consumers[0].ok' null
	expect 1 isolated cudacfg check --json "${target[@]}"
	json '.consumers[0] | .name, .ok' "Theano false"
	says "runs on no GPU before sm_75"
	apply_fix
	expect 0 compiles_for_v100
	expect 0 isolated cudacfg check --json "${target[@]}"
	json '.consumers[0].ok' true
	expect 0 isolated cudacfg write "${target[@]}" ~/.theanorc
	never_says libgpuarray
}

@test "for an A100, Theano is promised no cuDNN, and gets an NVRTC that the driver takes" {
	need bwrap "$THEANO105"
	install_real "$CU102_HEADERS" "$CU129"
	fake_toolkit "$HOME/cuda-11.8" 11.8
	fake "$HOME/cuda-11.8/lib64/libnvrtc.so.11.2"
	target=(--python "$THEANO105" --gpu A100 --driver 535)
	expect 0 isolated cudacfg write "${target[@]}" ~/.theanorc
	says "no such release supports the A100"
	never_says "to get one"
	run_quoted "before you start it:"
	[[ $LD_LIBRARY_PATH == "$HOME/cuda-11.8/lib64" ]]
	expect 0 isolated cudacfg write "${target[@]}" ~/.theanorc
	never_says libgpuarray
}

@test "libgpuarray needs a driver under its bare name, and one that takes its NVRTC's PTX" {
	need bwrap
	machine container
	fake_stack "$R/opt/cuda-12.4" 12.4 7.6.5
	fake "$R/opt/cuda-12.4/lib64/libnvrtc.so"
	ln -s libcublas.so.12 "$R/opt/cuda-12.4/lib64/libcublas.so"
	put "$R/root/.theanorc" "[global]" "device = cuda" "[cuda]" "root = /opt/cuda-12.4"
	options=(LD_LIBRARY_PATH=/opt/cuda-12.4/lib64 check --json --theano 1.0)
	errors='.findings[] | select(.subject == "Theano 1.0").id'
	expect 1 on_machine "${options[@]}" --driver 535
	json "$errors" "driver-too-old lib-not-on-loader-path"
	says "only as PTX, which needs driver" "ln -s libcuda.so.1"
	ln -s libcuda.so.1 "$R/usr/lib/x86_64-linux-gnu/libcuda.so"
	expect 1 on_machine "${options[@]}" --driver 550
	json "$errors" ""
}

@test "report 003: an older cuDNN in Python's prefix" {
	need bwrap "$THEANO105"
	install_real "$CU102_HEADERS"
	prefix=$(mktemp -d "$INSTALLS/theano105-copy.XXXXXX")
	cp -al "$THEANO105/." "$prefix"
	# No cuDNN 6 is packaged: this has every function of 7 but the one that the report missed.
	nm -D --defined-only "$CU102/lib/libcudnn.so" | sed -n '/GroupCount/d; s/.* T \(cudnn\w*\).*/long \1(void) { return 6021; }/p' >old.c
	cc -O1 -shared -fPIC old.c -Wl,-soname,libcudnn.so.6 -o "$prefix/lib/libcudnn.so.6"
	ln -s libcudnn.so.6 "$prefix/lib/libcudnn.so"
	put "$HOME/.theanorc" "[global]" "device = cuda" "[cuda]" "root = $CU102_HEADERS"
	export LD_LIBRARY_PATH=$prefix/lib:$CU102_HEADERS/lib64

	expect 1 theano "$prefix" theano_conv.py
	says "undefined symbol: cudnnGetConvolutionGroupCount"
	explained_as_by_check --python "$prefix"
	expect 1 isolated cudacfg check --json --python "$prefix"
	faults error:header-lib-mismatch
	expect 0 cudacfg write --python "$prefix" ~/.theanorc
	says "the compile cache is stale"
	expect 1 isolated cudacfg check --json --strict --python "$prefix"
	faults warning:stale-cache
	rm -r ~/.theano
	expect 0 theano "$prefix" theano_conv.py
	cudnn_mapped_from "$CU102_HEADERS"
	rm -r "$prefix"
}

# No cuDNN 5 is packaged, so a generated one goes into a toolkit, and real nvcc 12.0 does the link.
@test "report 002: Theano 0.8.2 drops the -L, and reads back what was written" {
	need bwrap "$THEANO082" "$CU120"
	old=$TMP/cuda-7.5
	fake_stack "$old" 7.5 5.1.10
	rm "$old"/include/{cuda_runtime,driver_types}.h "$old"/include/crt/host_config.h "$old"/lib64/libcudart.so
	put "$old/include/cuda_runtime_api.h" '#if 0' '#define CUDART_VERSION 7050' '#endif' '#include_next <cuda_runtime_api.h>'
	echo 'extern "C" unsigned long cudnnGetVersion();' >>"$old/include/cudnn.h"
	# Theano reads the version from nvcc's last line, where later releases have another.
	put "$TMP/bin/nvcc" '#!/bin/sh' "[ \"\$1\" = --version ] && echo 'Cuda compilation tools, release 7.5, V7.5.17' && exit" \
		"exec $CU120/bin/nvcc \"\$@\""
	chmod +x "$TMP/bin/nvcc"
	export LD_LIBRARY_PATH=$old/lib64
	put "$HOME/.theanorc" "[global]" "device = gpu" "[cuda]" "root = $old" "[nvcc]" "flags = -DMINE"

	expect 1 theano "$THEANO082" theano_nvcc.py ,force_device=True
	says "cannot find -lcudnn"
	explained_as_by_check --python "$THEANO082"
	expect 1 isolated cudacfg check --json --python "$THEANO082"
	says "it drops -L$old/lib64"
	json '.findings[] | select(.severity == "error").id' build-path-missing
	expect 0 cudacfg write --python "$THEANO082" --gpu "GTX 750 Ti" --force-inlines=always ~/.theanorc
	expect 0 theano "$THEANO082" theano_nvcc.py ,force_device=True
	PATH=/usr/bin:/bin theano_says "$THEANO082" "c.device, c.cuda.root, c.dnn.include_path, c.dnn.library_path, c.nvcc.flags"
	equal "${output##*$'\n'}" "gpu $old $old/include $old/lib64/ -arch=sm_50 -D_FORCE_INLINES -DMINE"
}

@test "what stops real Theano 1.0.5 is flagged, repaired and reported" {
	need bwrap "$THEANO105"
	install_real "$CU102_HEADERS"
	printf '\xef\xbb\xbf[global]\r\ndevice = gpu0\r\n[nvcc]\r\noptimizer_including = cudnn\r\n[global]\r\nfloatX = "float32" ; fast\r\n[dnn.conv]\r\nworkmem = large\r\n' >~/.theanorc
	expect 1 isolated "$THEANO105/bin/python" -c 'import theano'
	expect 1 isolated cudacfg check --json --python "$THEANO105"
	json '.findings[].id | select(startswith("rc-"))' "rc-invalid rc-key-ignored"
	expect 0 cudacfg write --python "$THEANO105" ~/.theanorc
	says ":1: a byte-order mark" ":5: section [global] appears twice" "changed it to cuda0" "refuses any value for dnn.conv.workmem" \
		":4: 'optimizer_including' under [nvcc] has no effect"
	theano_says "$THEANO105" "c.device, c.floatX"
	equal "$output" "cuda0 float32"
}

@test "only our keys change, our old flags go, and a second run changes nothing" {
	need python3
	fake_stack "$R/opt/cuda-9.0" 9.0 7.0.5
	fake_stack "$R/opt/cuda-10%2" 10.2 7.6.5
	printf '; mine\r\n[gcc]\r\nCXXFLAGS: -O3 -I/mine\r\n\r\n[cuda]\r\n# old\r\nroot=/old\r\n  /continued\r\n[dnn]\r\n[global]\r\ndevice = cpu' >"$RC"
	merge 0 --cuda 9
	merge
	printf '%s\r\n' '; mine' '[gcc]' \
		'# cudacfg added to gcc.cxxflags: -I/opt/cuda-10%%2/include -L/opt/cuda-10%%2/lib64 -Wl,--disable-new-dtags -Wl,-rpath,/opt/cuda-10%%2/lib64' \
		'CXXFLAGS: -I/opt/cuda-10%%2/include -L/opt/cuda-10%%2/lib64 -Wl,--disable-new-dtags -Wl,-rpath,/opt/cuda-10%%2/lib64 -O3 -I/mine' \
		'' '[cuda]' '# old' 'root=/opt/cuda-10%%2' 'include_path = /opt/cuda-10%%2/include' '[dnn]' 'include_path = /opt/cuda-10%%2/include' \
		'library_path = /opt/cuda-10%%2/lib64' 'bin_path = /opt/cuda-10%%2/lib64' '[global]' >wanted
	printf 'device = cpu' >>wanted
	diff wanted "$RC"
	equal "$(value cuda root)" /opt/cuda-10%2
	merge
	says unchanged
}

@test "each release gets its own keys" {
	need python3
	fake_stack "$R/opt/cuda-7.5" 7.5 5.1.10
	fake_stack "$R/opt/cuda-10.2" 10.2 7.6.5
	fake_glibc 2.23
	merge 0 --theano 0.8 --arch sm_50
	equal "$(value global device) $(value dnn library_path) $(value nvcc flags) $(value dnn bin_path)" \
		"gpu /opt/cuda-7.5/lib64/ -arch=sm_50 -D_FORCE_INLINES <unset>"
	merge 0 --theano 1.0
	equal "$(value global device) $(value dnn bin_path) $(value nvcc flags)" "cuda /opt/cuda-10.2/lib64 <unset>"
	merge 0 --theano 0.9
	equal "$(value global device) $(value cuda enabled) $(value dnn include_path)" "cuda False /opt/cuda-7.5/include"
	merge 0 --theano pymc
	equal "$(value cuda enabled)" "<unset>"
	fake_package "$R/env" aesara 2.5.3
	RC=.aesararc merge 0 --python /env
	never_says "found no"
	equal "$(RC=.aesararc value dnn bin_path)" /opt/cuda-10.2/lib64
}

@test "the user's own choices stay: cuDNN off, True, and an -arch" {
	need python3
	fake_stack "$R/opt/cuda-8.0" 8.0 5.1.10
	fake_stack "$R/opt/cuda-12.4" 12.4 9.1.0
	put "./$RC" "[dnn]" "enabled = False" "[nvcc]" "flags = -arch=sm_35"
	merge 0 --theano 0.8 --arch sm_61
	says "your own dnn.enabled = False stays" "has an -arch of your own"
	equal "$(value dnn enabled) $(value nvcc flags)" "False -arch=sm_35"
	put "./$RC" "[dnn]" "enabled = True" "[global]" "optimizer_including = fast_run:cudnn"
	merge 0 --cuda 12
	equal "$(value dnn enabled) $(value global optimizer_including)" "False fast_run"
	merge
	equal "$(value dnn enabled) $(value global optimizer_including)" "True fast_run:cudnn"
	expect 1 grep '# cudacfg t' "$RC"
}

@test "what is ambiguous is refused with its line, and the file is left alone" {
	fake_stack "$R/opt/cuda" 10.2 7.6.5
	while IFS='|' read -r text message; do
		printf '%b' "$text" | tee "$RC" >before
		merge 2
		says "$RC:$message"
		cmp before "$RC"
	done <<-'END'
		device = cuda\n|1: a key before any section
		[global]\nmode = A\n\nMODE = B\n|4: global.mode is also set on line 2
		[global]\nwhat is this\n|2: neither a [section]
		[global]\n# caf\xe9\n|2: a byte that is not UTF-8
		[global]\ndevice = tpu\n|2: 'tpu' is not a valid value
		[global]\ndevice = cuda\n  floatX = float32\n|2: the indented line below
		[global]\n\n\0\n|3: a NUL byte
	END
	equal "$(ls -A)" "$RC"$'\n'before
}

@test "verify's fix for an rc file that cannot be read is one that works" {
	fake_stack "$HOME/cuda" 10.2 7.6.5
	printf '\xef\xbb\xbf[global]\n' >.aesararc
	expect 1 cudacfg verify --json --theanorc .aesararc
	json '.findings[0] | .id, .fix' "rc-invalid cudacfg write --format aesararc $PWD/.aesararc"
	apply_fix
	equal "$(RC=.aesararc value dnn include_path)" "$HOME/cuda/include"
	echo 'device = cuda' >"$RC"
	expect 1 cudacfg verify --json --theanorc "$RC"
	json '.findings[0] | .id, .fix' "rc-invalid \"\${EDITOR:-vi}\" $PWD/$RC"
}

@test "UTF-16 is repaired, and overriding variables are pointed out" {
	need python3
	fake_stack "$HOME/cuda" 10.2 7.6.5
	printf '[blas]\r\nldflags = -lmkl\r\n[cuda]\r\nrooot = x\r\n' | iconv -t UTF-16 >"$RC"
	THEANO_FLAGS=mode=FAST_RUN,cuda.root=/elsewhere THEANORC=/etc/theanorc expect 0 cudacfg write "$RC"
	says "saved it as UTF-8" "THEANO_FLAGS overrides cuda.root" "THEANORC is set and does not list this file" "did you mean 'root'?"
	equal "$(value blas ldflags)" -lmkl
}
