# For tests that configure and build projects: a rival CUDA, three kinds of stack, and a tracer.
# shellcheck shell=bash disable=SC2034

PROJECTS=$SOURCE/tests/projects
RIVAL=$CU130_FULL
UNDER=()
STACKS=(wheels conda mixed)

# Runs a command with the real CUDA 13.0 and cuDNN 9.19 in every default folder, on PATH and in
# the loader's cache, beside a real driver library. They are copies to the kernel, so a traced
# file of theirs has a path below /usr/local.
rivalled() {
	local mounts=(--dev-bind / / --dev /dev --tmpfs /usr/local --ro-bind "$RIVAL" /usr/local/cuda
		--symlink "${DEFAULT_HEADERS-cuda/include}" /usr/local/include --symlink cuda/lib /usr/local/lib
		--ro-bind "$(echo "$INSTALLS"/drivers/libcuda.so.595.*)" /usr/local/driver/libcuda.so.1)
	if [[ ! -e $TMP/ld.so.cache ]]; then
		need bwrap strace "$RIVAL" "$INSTALLS/drivers"
		rm -f "$HOME/.config/cudacfg/cudacfg.conf"
		bwrap "${mounts[@]}" ldconfig -X -i -f /dev/null -C "$TMP/ld.so.cache" /usr/local/cuda/lib /usr/local/driver
	fi
	bwrap "${mounts[@]}" --ro-bind "$TMP/ld.so.cache" /etc/ld.so.cache \
		--setenv PATH "$PATH:/usr/local/cuda/bin" --setenv CUDA_HOME "${CUDA_HOME-/usr/local/cuda}" "$@"
}

# use_stack KIND: sets the options that select it, and the folders of its toolkit and its cuDNN.
use_stack() {
	need "$TORCH216_NVCC" "$CU129_FULL" "$WHEELS12"
	TOOLKIT=$CU129_FULL
	[[ $1 != wheels ]] || TOOLKIT=$TORCH216_NVCC
	CUDNN=$TOOLKIT
	[[ $1 != mixed ]] || CUDNN=$WHEELS12
	STACK=(--cuda "$TOOLKIT" --cudnn "$CUDNN" --arch sm_80)
}

# Runs it beside the rival, and adds the real path of every file that it opens or runs to $TMP/opened.
traced() {
	expect 0 rivalled "${UNDER[@]}" strace -f -y -qq --seccomp-bpf -e trace=open,openat,execve -e status=successful -o "$TMP/trace" "$@"
	sed -n 's/.* = [0-9]*<\(.*\)>$/\1/p' "$TMP/trace" >>"$TMP/opened"
	sed -nE 's/.*execve\("([^"]*\/(nvcc|cicc|ptxas))".*/\1/p' "$TMP/trace" | xargs -r realpath -m >>"$TMP/opened"
}

traced_under_run() {
	local UNDER=(cudacfg run "${STACK[@]}" --)
	traced "$@"
}

# all_from_stack NAME...: every CUDA file in $TMP/opened is the stack's, and those are among them.
all_from_stack() {
	local path name
	while read -r path; do
		case $path in
		*/libcudnn*.so* | */cudnn.h) [[ $path == "$CUDNN"/* ]] ;;
		*) [[ $path == "$TOOLKIT"/* || $path == "${NVCC_FROM-$TOOLKIT}"/* ]] ;;
		esac || fail "not from the stack: $path"
	done < <(grep -E '/(lib(cudnn|cudart|cudadevrt|cublas|curand|cusolver|cusparse|nvrtc|nvJitLink|nccl|cufft)[^/]*\.(so[.0-9]*|a)|(cuda_runtime|cuda_fp16|cublas_api|curand|cusolverDn|cusparse|cudnn|nvrtc|nccl|cufft|crt/host_config)\.h|bin/(nvcc|cicc|ptxas))$' "$TMP/opened" | sort -u)
	for name; do
		grep -q "/$name" "$TMP/opened" || fail "$name was never opened"
	done
	rm "$TMP/opened"
}
