#!/usr/bin/env bats
# How a container of an image starts: requirements, capabilities, the choice of libcuda, the job, and the fixes.
# shellcheck disable=SC2016
load helpers
load images

OLD=535.261.03
NEW=595.45.04
REQUIRE='cuda>=12.9 brand=tesla,driver>=535,driver<536 brand=nvidia,driver>=535,driver<536'

# with_libcuda DIR VERSION: a real one, in the next layer.
with_libcuda() {
	need "$INSTALLS/drivers"
	mkdir -p "$R$1"
	cp "$INSTALLS/drivers/libcuda.so.$2" "$R$1"
	ln -s "libcuda.so.$2" "$R$1/libcuda.so.1"
}

# loads MODE VERSION PATH: mounts that driver as the toolkit does, and asks the real ldconfig and loader.
# The toolkit's rule for cuda-compat is not replayed here.
loads() {
	need bwrap
	unpack
	cp "$INSTALLS/drivers/libcuda.so.$2" "bundle/rootfs$SYSTEM"
	if [[ $1 == legacy ]]; then in_bundle ldconfig "$SYSTEM"; else in_bundle ldconfig; fi 2>/dev/null
	expect 0 in_bundle python3 -c 'import ctypes; ctypes.CDLL("libcuda.so.1"); print(open("/proc/self/maps").read())'
	equal "$(grep -o '/.*libcuda.*' <<<"$output" | sort -u)" "$3"
}

# with_venv DIR CODE: an environment whose one package has that GPU code.
with_venv() {
	put "$R$1/pyvenv.cfg" 'home = /usr/bin' 'version = 3.11.2'
	fake_package "$R$1" kernels 1.0
	with_code "$SP/kernels/_C.cpython-311-x86_64-linux-gnu.so" "$2"
	put "$SP/kernels/__init__.py" 'from . import _C'
	put "$SP/kernels-1.0.dist-info/RECORD" kernels/__init__.py,, kernels/_C.cpython-311-x86_64-linux-gnu.so,,
	mkdir "$R$1/bin"
	ln -s /usr/bin/python3 "$R$1/bin/python"
	put "$R$1/bin/activate" "PATH=$1/bin:\$PATH"
}

with_script() {
	put "$R/start.sh" '#!/bin/sh' "$@"
	chmod +x "$R/start.sh"
	add_layer
	configure image --config.entrypoint /start.sh
}

@test "a healthy image passes, and its program starts once ldconfig has run" {
	new_image
	expect 0 cudacfg check image "${A100[@]}" --strict
	says "checked image as a container image" "job will work on the A100 (sm_80) with driver 535"
	unpack
	expect 0 in_bundle sh -c 'ldconfig && /app/job'
	judged 1 --gpu 'RTX 5090' --driver 580
	faults error:gpu-arch-unsupported
	judged 1 --gpu A100 --driver 470
	faults error:driver-too-old
}

@test "the cache is that of the real ldconfig: a library needs no link, but its folder has to be listed" {
	new_image
	mkdir -p "$R/usr/local/cuda-12.9/lib64" "$R/opt/lib"
	touch "$R/usr/local/cuda-12.9/lib64/.wh.libcudart.so.12"
	cp -L "$CU129/lib/libcudart.so.12" "$R/opt/lib/libcudart.so.12.9.79"
	add_layer
	judged 1 "${A100[@]}"
	unpack
	expect 127 in_bundle sh -c 'ldconfig && /app/job'
	put "$R/etc/ld.so.conf.d/own.conf" /opt/lib/
	add_layer
	judged 0 "${A100[@]}"
	unpack
	expect 0 in_bundle sh -c 'ldconfig && /app/job'
}

@test "with no target, it tells the GPUs and the drivers" {
	new_image
	judged 0
	json '.reach[0]' "it runs on sm_70 to sm_90; job rules out older and newer GPUs"
	json '.reach[-1]' "it needs driver 525 or later; job sets that limit"
	with_variables "NVIDIA_REQUIRE_CUDA=$REQUIRE"
	expect 0 cudacfg check image
	says "on a data-centre GPU it needs driver 535 or later, except 545" "on a GeForce it needs driver 575 or later"
	judged 0 --gpu 'RTX 3090'
	json '.reach[]' "it needs driver 575 or later; the image sets that limit"
}

@test "requirements are judged as the legacy mode does" {
	local text gpu driver wanted
	new_image
	while IFS='|' read -r wanted gpu driver text; do
		with_variables "NVIDIA_REQUIRE_CUDA=$text"
		judged "$wanted" --gpu "$gpu" --driver "$driver" || fail "for $text"
		((wanted == 0)) || json '.findings[0].id' image-requirement-unmet
	done <<-END
		0|A100|535|$REQUIRE
		0|g5.xlarge|535.54.03|$REQUIRE
		1|A100|550|$REQUIRE
		1|3090|535|$REQUIRE
		0|3090|575|$REQUIRE
		77|RTX A6000|535|$REQUIRE
		0|A100|550|CUDA=12.4,,arch>7.5,Brand!=GeForce
		1|V100|550|arch>=7.5
		1|A100|535.54.03|driver>=535.104
		0|A100|535|driver>=535.104
		0|A100|535|cuda>=9 colour=red
		1|A100|535|colour=red cuda>=9
		1|A100|535|cuda=>9
		1|A100|535|brand>tesla
		0|A100|535|
	END
}

@test "other variables add a requirement, imply one, or switch them off" {
	new_image
	with_variables 'NVIDIA_REQUIRE_JETPACK=csv-mounts=all' CUDA_VERSION=12.2.0
	judged 0 "${A100[@]}"
	with_variables CUDA_VERSION=12.9.1 NVIDIA_DISABLE_REQUIRE=yes
	expect 1 cudacfg check image "${A100[@]}"
	says "legacy mode" "in CDI mode, which ignores that error" "job will work" "-e NVIDIA_DISABLE_REQUIRE=1"
	expect 1 cudacfg check image --gpu A100 --driver 470
	says "use a base image for CUDA 11.4 or older"
	never_says NVIDIA_DISABLE_REQUIRE
	with_variables 'NVIDIA_REQUIRE_CUDA=cuda>=9.0' 'NVIDIA_REQUIRE_ARCH=arch>=9.0'
	judged 1 "${A100[@]}"
	echo 'silence = [ "image-requirement-unmet" ];' >>"$HOME/.config/cudacfg/cudacfg.conf"
	judged 0 "${A100[@]}"
	rm "$HOME/.config/cudacfg/cudacfg.conf"
	with_variables NVIDIA_DISABLE_REQUIRE=true
	judged 0 "${A100[@]}"
}

@test "an image cannot silence its own findings" {
	new_image
	put "$R/etc/cudacfg.conf" 'silence = [ "gpu-arch-unsupported" ];'
	put "$R/root/.config/cudacfg/cudacfg.conf" 'silence = [ "gpu-arch-unsupported" ];'
	add_layer
	judged 1 --gpu 'RTX 5090' --driver 580
}

@test "cuda-compat lifts an old driver on a data-centre GPU, and fails on a GeForce until the fix" {
	new_image
	with_libcuda /usr/local/cuda-12.9/compat $NEW
	add_layer
	expect 0 cudacfg check image "${A100[@]}" --strict
	says "with driver 535 and the image's cuda-compat $NEW"
	judged 0 --gpu 'RTX 3090' --driver 595
	judged 77 --gpu 'RTX A6000' --driver 535
	judged 1 --gpu V100 --driver 535
	says "does not support the V100"
	judged 1 --gpu A100 --driver 550
	says "in the toolkit's legacy mode" "error 803"
	judged 1 --gpu 'RTX 3090' --driver 535
	faults error:wrong-libcuda
	says "error 804"
	configure image --config.user app
	rebuild --gpu 'RTX 3090' --driver 535
	judged 0 --gpu 'RTX 3090' --driver 535 --strict
	equal "$(skopeo inspect --config oci:image:x | jq -r .config.User)" app
}

@test "an old cuda-compat in ld.so.conf wins only with CDI" {
	new_image
	with_libcuda /usr/local/cuda-12.9/compat $OLD
	add_layer
	judged 0 --gpu A100 --driver $NEW --strict
	loads cdi $NEW "$SYSTEM/libcuda.so.$NEW"
	put "$R/etc/ld.so.conf.d/cuda-compat.conf" /usr/local/cuda/compat/
	add_layer
	judged 1 --gpu A100 --driver $NEW
	says "in the toolkit's CDI mode" "error 803"
	loads cdi $NEW /usr/local/cuda-12.9/compat/libcuda.so.$OLD
	loads legacy $NEW "$SYSTEM/libcuda.so.$NEW"
	judged 0 --gpu A100 --driver $OLD
	rebuild --gpu A100 --driver $NEW
	judged 0 --gpu A100 --driver $NEW --strict
	loads cdi $NEW "$SYSTEM/libcuda.so.$NEW"
}

@test "one fix clears every way to a wrong libcuda, and other entries stay text" {
	local odd='/opt/a "b" $HOME\x'
	new_image
	with_libcuda /opt/compat $OLD
	fake "$R/usr/local/cuda-12.9/lib64/stubs/libcuda.so.1" -DSTUB
	add_layer
	with_variables "LD_LIBRARY_PATH=$odd:/usr/local/cuda/lib64/stubs:/opt/compat"
	judged 1 --gpu A100 --driver $NEW
	faults error:wrong-libcuda error:wrong-libcuda
	loads legacy $NEW /usr/local/cuda-12.9/lib64/stubs/libcuda.so.1
	rebuild --gpu A100 --driver $NEW
	judged 0 --gpu A100 --driver $NEW --strict
	loads legacy $NEW "$SYSTEM/libcuda.so.$NEW"
	equal "$(in_bundle printenv LD_LIBRARY_PATH)" "$odd"
	with_variables "LD_LIBRARY_PATH=$SYSTEM:/opt/compat"
	judged 0 --gpu A100 --driver $NEW --strict
	loads legacy $NEW "$SYSTEM/libcuda.so.$NEW"
}

@test "a stub among the toolkit's libraries goes, and their folder stays on the path" {
	new_image
	put "$R/etc/ld.so.conf.d/000_cuda.conf" ''
	fake "$R/usr/local/cuda-12.9/lib64/stubs/libcuda.so" -DSTUB
	ln -s stubs/libcuda.so "$R/usr/local/cuda-12.9/lib64/libcuda.so.1"
	add_layer
	with_variables LD_LIBRARY_PATH=/usr/local/cuda/lib64
	judged 1 --gpu A100 --driver $NEW
	rebuild --gpu A100 --driver $NEW
	judged 0 --gpu A100 --driver $NEW --strict
	loads cdi $NEW "$SYSTEM/libcuda.so.$NEW"
	expect 0 in_bundle /app/job
}

@test "a driver that is built in wins only if it is newer, and a link or an empty file never does" {
	new_image
	with_libcuda "$SYSTEM" $NEW
	add_layer
	judged 1 --gpu 'RTX 3090' --driver $OLD
	loads cdi $OLD "$SYSTEM/libcuda.so.$NEW"
	rebuild --gpu 'RTX 3090' --driver $OLD
	judged 0 --gpu 'RTX 3090' --driver $OLD --strict
	loads cdi $OLD "$SYSTEM/libcuda.so.$OLD"
	with_libcuda "$SYSTEM" $OLD
	touch "$R$SYSTEM/libcuda.so.600.1.1"
	fake "$R/opt/stubs/libcuda.so.1" -DSTUB
	ln -sf /opt/stubs/libcuda.so.1 "$R$SYSTEM/libcuda.so.1"
	add_layer
	judged 0 --gpu 'RTX 3090' --driver $NEW --strict
	loads cdi $NEW "$SYSTEM/libcuda.so.$NEW"
}

@test "NGC's cuda-compat counts only where it works" {
	new_image
	with_libcuda /usr/local/cuda-12.9/compat/lib.real $NEW
	add_layer
	with_variables _CUDA_COMPAT_PATH=/usr/local/cuda/compat LD_LIBRARY_PATH=/usr/local/cuda/compat/lib
	judged 0 "${A100[@]}"
	json .target.driver $NEW
	judged 0 --gpu 'RTX 3090' --driver 535
	json .target.driver 535
}

@test "the driver's other libraries come with their capabilities" {
	new_image
	fake video/libnvcuvid.so.1
	fake video/libnvidia-ml.so.1
	mkdir "$R/app"
	echo '__global__ void k() {} int main() {}' >k.cu
	"$CU129/bin/nvcc" -w -ccbin /usr/bin/g++ -arch=sm_80 k.cu -o "$R/app/job" \
		-Xlinker --no-as-needed,video/libnvcuvid.so.1,video/libnvidia-ml.so.1
	add_layer
	judged 1 "${A100[@]}"
	faults error:driver-capability-missing
	says "job needs the capability video"
	rebuild "${A100[@]}"
	judged 0 "${A100[@]}" --strict
	for words in video,utility compute,video compute,utility,video,gpu; do
		with_variables NVIDIA_DRIVER_CAPABILITIES=$words
		judged 1 "${A100[@]}"
	done
	with_variables NVIDIA_DRIVER_CAPABILITIES=video,utility,compute
	judged 0 "${A100[@]}" --strict
}

@test "an image may hide the GPUs, be for another processor, or lack its program" {
	new_image
	rm "$HOME/.config/cudacfg/cudacfg.conf"
	with_variables CUDA_VISIBLE_DEVICES=-1
	judged 1 "${A100[@]}"
	faults error:gpu-hidden
	with_variables CUDA_VISIBLE_DEVICES=0,1
	configure image --config.entrypoint /mounted/later --config.cmd /app/job
	judged 77 "${A100[@]}"
	faults warning:image-cannot-start
	cudacfg detect --json >node.json || true
	configure image --architecture arm64
	judged 1 --target node.json
	says "the image is for aarch64 processors"
}

@test "PATH, the command, its scripts and the working folder choose the Python" {
	new_image
	with_venv /opt/good sm_80
	with_venv /srv/.venv sm_70
	touch "$R/train.py" "$R/srv/"{train,x}.py
	add_layer
	configure image --config.cmd python --config.cmd train.py
	with_variables PATH=/opt/good/bin:/usr/bin
	judged 0 "${A100[@]}"
	json .python.prefix /opt/good
	judged 1 "${A100[@]}" --python /srv/.venv
	configure image --config.workingdir /srv --config.cmd .venv/bin/python
	judged 1 "${A100[@]}"
	configure image --config.cmd sh --config.cmd -c --config.cmd '. .venv/bin/activate && exec python x.py'
	judged 1 "${A100[@]}"
	configure image --config.cmd /usr/bin/python3 --config.cmd train.py
	judged 77 "${A100[@]}"
	says "/srv/.venv"
	configure image --config.cmd python
	with_script '# . /opt/good/bin/activate' 'export PATH="/srv/.venv/bin${PATH:+:$PATH}"' 'exec "$@"'
	judged 1 "${A100[@]}"
	json .python.prefix /srv/.venv
}

@test "the image's user has to be able to read the libraries" {
	new_image
	install -d -m 700 "$R/usr/local/cuda-12.9/lib64"
	add_layer
	judged 0 "${A100[@]}"
	configure image --config.user app
	judged 1 "${A100[@]}"
	says "may not enter /usr/local/cuda-12.9/lib64"
	rebuild "${A100[@]}"
	judged 0 "${A100[@]}"
	configure image --config.user absent
	judged 1 "${A100[@]}"
	faults error:image-cannot-start
}

@test "a script's variables count unless they are conditional, and the fix is in that script" {
	new_image
	with_libcuda /opt/compat $OLD
	with_script 'if [ -n "$COMPAT" ]; then' '  export LD_LIBRARY_PATH=/opt/compat' 'fi' \
		'[ -z "$COMPAT" ] || export LD_LIBRARY_PATH=/opt/compat' 'exec "$@"'
	judged 0 --gpu A100 --driver $NEW
	with_script 'export LD_LIBRARY_PATH=/opt/compat:$LD_LIBRARY_PATH' 'exec "$@"'
	judged 1 --gpu A100 --driver $NEW
	json '.findings[0].fix' "# in /start.sh, take /opt/compat out of LD_LIBRARY_PATH"
}

@test "an entry script gets the verdict that the real shell gives it" {
	local wanted lines started
	new_image
	need bwrap
	put "$R/etc/ld.so.conf.d/.wh.000_cuda.conf"
	put "$R/usr/bin/paths.sh" 'export LD_LIBRARY_PATH=/usr/local/cuda/lib64'
	put "$R/app/inner.sh" '#!/bin/sh' '. paths.sh'
	put "$R/app/plain.sh" '#!/bin/sh' 'exec "$@"'
	put "$R/app/crlf.sh" $'#!/bin/sh\r' $'exec "$@"\r'
	put "$R/app/moved" '#!/build/venv/bin/python'
	chmod +x "$R/app/"{inner.sh,crlf.sh,moved}
	with_script
	cp -r image before
	unpack
	while IFS='|' read -r wanted lines; do
		rm -r image && cp -r before image
		lines=$(printf '%b' "${lines//@LIB@//usr/local/cuda/lib64}")
		with_script "$lines"
		judged "$wanted" "${A100[@]}" || fail "for $lines"
		put bundle/rootfs/start.sh '#!/bin/sh' "$lines"
		in_bundle /start.sh /app/job </dev/null &>/dev/null && started=1 || started=0
		((started == (wanted == 0))) || fail "the shell disagrees for $lines"
	done <<-'END'
		0|export LD_LIBRARY_PATH=@LIB@\nexec "$@"
		1|LD_LIBRARY_PATH=@LIB@\nexec "$@"
		0|set -a; LD_LIBRARY_PATH=@LIB@; exec "$@"
		0|LD_LIBRARY_PATH=@LIB@ "$@"
		1|LD_LIBRARY_PATH=@LIB@ ls\nexec "$@"
		0|ROOT=${CUDA_ROOT:-/usr/local/cuda}\nexport LD_LIBRARY_PATH="$ROOT/lib64:${LD_LIBRARY_PATH:-}"\nexec "$@"
		0|CUDA_HOME_DIR=/usr/local/cuda\nexport LD_LIBRARY_PATH=$CUDA_HOME_DIR/lib64\nexec "$@"
		0|. paths.sh; PATH_TO_JOB=/app/job; exec $PATH_TO_JOB
		1|ROOT=${CUDA_ROOT:-/opt}\nexport LD_LIBRARY_PATH="$ROOT/lib64"\nexec "$@"
		0|. paths.sh && exec "$@"
		1|source /usr/bin/paths.sh\nexec "$@"
		1|/app/inner.sh\nexec "$@"
		1|. paths.sh; unset LD_LIBRARY_PATH; exec "$@"
		1|. paths.sh; exec env -i "$@"
		1|cat <<EOF\nexport LD_LIBRARY_PATH=@LIB@\nEOF\nexec "$@"
		0|. paths.sh; cd /app; exec ./job
		1|. paths.sh; exec /app/plain.sh "$@"
		0|. paths.sh; exec sh /app/plain.sh "$@"
		1|. paths.sh; exec /app/crlf.sh "$@"
		1|. paths.sh; exec /app/moved
		1|. paths.sh; set -e; absent; exec "$@"
		0|. paths.sh; absent; exec "$@"
		77|. paths.sh; exec /app/absent "$@"
	END
}

@test "an entry point that the kernel refuses is an error until the fix" {
	new_image
	put "$R/start.sh" '#!/bin/sh' 'exec "$@"'
	add_layer
	configure image --config.entrypoint /start.sh --config.cmd /app/job
	judged 1 "${A100[@]}"
	faults error:image-cannot-start
	says "/start.sh is not executable"
	rebuild "${A100[@]}"
	judged 0 "${A100[@]}" --strict
	unpack
	expect 0 in_bundle sh -c 'ldconfig && /start.sh /app/job'
	put "$R/start.sh" 'exec "$@"'
	chmod +x "$R/start.sh"
	add_layer
	judged 1 "${A100[@]}"
	says "does not start with #!"
}

@test "a script or a module that Python would not find is no pass" {
	new_image
	with_venv /opt/good sm_80
	touch "$R/train.py"
	add_layer
	with_variables PATH=/opt/good/bin:/usr/bin
	for job in '0 train.py' '77 serve.py' '0 -m train' '0 -m json.tool' '0 -m kernels' '77 -m uvicorn'; do
		configure image --config.cmd sh --config.cmd -c --config.cmd "python ${job#* }"
		judged "${job%% *}" "${A100[@]}" || fail "for $job"
	done
}

@test "a library that a script may put on the path is no error" {
	new_image
	put "$R/etc/ld.so.conf.d/.wh.000_cuda.conf"
	with_script 'export LD_LIBRARY_PATH=$(dirname /usr/local/cuda/lib64/x)' 'exec "$@"'
	judged 77 "${A100[@]}"
}

@test "code that calls ONNX Runtime's preload_dlls() turns a library off the path into a doubt" {
	new_image
	with_venv /opt/good sm_80
	fake_package "$R/opt/good" onnxruntime_gpu 1.22.0
	fake_package "$R/opt/good" nvidia_cufft_cu12 11.2.1.3
	fake "$SP/nvidia/cufft/lib/libcufft.so.11"
	fake "$SP/onnxruntime/capi/libonnxruntime_providers_cuda.so" -Wl,--no-as-needed "$SP/nvidia/cufft/lib/libcufft.so.11"
	put "$R/app/serve.py" 'import onnxruntime'
	add_layer
	configure image --config.workingdir /app --config.cmd /opt/good/bin/python --config.cmd serve.py
	judged 1 "${A100[@]}"
	says lib-not-on-loader-path
	put "$R/app/serve.py" 'import onnxruntime' 'onnxruntime.preload_dlls()'
	add_layer
	judged 77 "${A100[@]}"
	says "/app/serve.py calls preload_dlls()"
}

@test "a script that grows without end is no pass, and takes little memory" {
	cut_short() {
		with_script "$@" 'exec "$@"'
		expect 77 bash -c "$(is_sanitized && echo ASAN_OPTIONS+=:hard_rss_limit_mb=1000 || echo 'ulimit -d 300000;') cudacfg check image --gpu A100"
		says "too long"
	}
	new_image
	cut_short A=abcdefgh "$(yes 'A=$A$A' | head -100)"
	cut_short "$(yes 'export PATH=$PATH:$PATH' | head -100)"
	cut_short A=abcdefgh "$(yes 'A=$A$A' | head -15)" "echo $(printf '$A%.0s' {1..4000})"
	cut_short A=abcdefgh "$(yes 'A=$A$A' | head -15)" "echo $(printf '${U:-$}A%.0s' {1..1000})"
	cut_short '. /start.sh' '. /start.sh'
	put "$R/more.sh" 'sh /more.sh "$@" "$@" "$@" "$@"'
	cut_short A=abcdefgh "$(yes 'A=$A$A' | head -15)" 'sh /more.sh $A'
}

@test "a missing cuDNN is cured by another base image" {
	new_image
	mkdir "$R/app"
	echo 'int cudnnGetVersion(void); int main(void) { return !cudnnGetVersion(); }' |
		cc -x c - -x none -o "$R/app/job" "$CU129/lib/libcudnn.so.9" -Wl,--no-as-needed "$CU129/lib/libcudart.so.12"
	add_layer
	judged 1 "${A100[@]}"
	json '.findings[0].fix' "# use an nvidia/cuda base image for CUDA 12 whose tag has cudnn-runtime"
}

@test "real PyTorch in a venv: the verdicts are those of --root and of the import, and Triton lacks a compiler" {
	slow
	new_image
	need "$TORCH241" bwrap
	tar -cf torch.tar -C "$INSTALLS" --transform 'flags=rh;s,^torch241,opt/venv,' torch241
	umoci raw add-layer --image image:x torch.tar
	rm torch.tar
	configure image --config.cmd python --config.env PATH=/opt/venv/bin:/usr/bin
	unpack
	expect 0 in_bundle python -c 'import torch; assert torch.backends.cudnn.version() == 90100'
	for gpu in A100 'RTX 5090'; do
		same "$(cudacfg check image --json --gpu "$gpu" --driver 580 | jq .consumers)" \
			"$(cudacfg check --root bundle/rootfs --python /opt/venv --json --gpu "$gpu" --driver 580 | jq .consumers)"
	done
	put "$R/opt/venv/lib/python3.11/site-packages/nvidia/.wh.cudnn"
	add_layer
	judged 1 "${A100[@]}"
	says "libcudnn.so.9" "RUN --mount="
	unpack
	expect 1 in_bundle python -c 'import torch'
}
