#!/usr/bin/env bats
# explain. The unit tests run every signature's own sample; these are other logs.
load helpers

LOGS=$BATS_TEST_DIRNAME/logs

explain() {
	expect "${1:-0}" cudacfg explain --json "${@:2}"
}

@test "the five founding reports" {
	while read -r log wanted; do
		explain 0 --no-scan "$LOGS/$log"*.log
		json '.causes[0] | .id, .line, .confirmed' "$wanted null"
	done <<-END
		000 cudnn-api-removed 3
		001 not-setup 3
		002 build-path-missing 1
		003 header-lib-mismatch 1
		004 component-missing 2
	END
	explain 0 --no-scan "$LOGS"/000*.log
	json '.causes[].facts.removed_in' 6
	explain 0 --no-scan "$LOGS"/002*.log
	json '.causes[0].facts.command[][]' "/usr/local/cuda-8.0/include /opt/conda/lib /usr/local/cuda-8.0/lib64"
}

@test "messages from public reports, and their forms with other names and numbers" {
	while IFS=$'\t' read -r wanted message; do
		[[ $wanted == none ]] && status=1 || status=0
		explain "$status" --no-scan <<<"$message"
		json '.causes[0].id // "none"' "$wanted" || fail "$message"
	done < <(grep -v '^#' "$LOGS/messages.tsv")
}

@test "in 'could not load A: B', B is the culprit" {
	explain 0 --no-scan <<<"Could not load library libcudnn_cnn_infer.so.8. Error: libz.so.1: cannot open shared object file: No such file"
	json '.causes[] | .id, .facts.library' "component-missing libz.so.1"
	explain 0 --no-scan <<<"Could not load library libcudnn_cnn_infer.so.8. Error: libnvrtc.so: cannot open shared object file: No such file"
	json '[.causes[].facts.library] | unique[]' libnvrtc.so
}

@test "the machine tells the causes of one message apart" {
	message="libcudnn_ops.so.9: cannot open shared object file: No such file or directory"
	explain 0 --root "$R" <<<"$message"
	json '.causes[] | .id, .confirmed' "component-missing true lib-not-on-loader-path false soname-major-mismatch false"
	fake_cudnn "$R/opt/cudnn-8" 8.9.7 12.2
	explain 0 --root "$R" <<<"$message"
	json '.causes[0] | .id, .confirmed' "soname-major-mismatch true"
	fake_cudnn "$R/opt/cudnn it's 9" 9.1.0 12.2
	explain 0 --root "$R" <<<"$message"
	json '.causes[0] | .id, .confirmed' "lib-not-on-loader-path true"
	eval "$(jq -r '.causes[0].fix' <<<"$output")"
	equal "$LD_LIBRARY_PATH" "/opt/cudnn it's 9/lib64"
	expect 0 cudacfg explain --no-scan <<<"$message"
	says "likely cause:" "or:" "to confirm:"
}

@test "the wheel that it advises exists: there is no cuDNN 8 for CUDA 13" {
	fake_stack "$R/opt/cuda" 13.0 9.19.0
	explain 0 --root "$R" <<<"libcudnn.so.8: cannot open shared object file: No such file or directory"
	says "nvidia-cudnn-cu12==8.*"
}

@test "a driver's error is confirmed or refuted by the driver here" {
	explain 0 --root "$R" <<<"CUDA error 35"
	json '.causes[] | .id, .confirmed' "libcuda-not-found true driver-too-old false container-no-gpu false"
	fake_driver 550.54.14 "Tesla T4"
	explain 0 --root "$R" <<<"CUDA error 35"
	json '.causes[].id' "driver-too-old libcuda-not-found container-no-gpu"
	explain 0 --root "$R" <<<"CUDA error 803"
	json '.causes[].confirmed' "false false"
	put "$R/sys/module/nvidia/version" 535.216.03
	rm "$R/proc/driver/nvidia/version"
	explain 0 --root "$R" <<<"CUDA error 803"
	json '.causes[0] | .id, .confirmed' "driver-kernel-mismatch true"
}

@test "what the real tools print" {
	need bwrap "$CU120" "$CU130"
	export CUDA_HOME=$CU130
	put ./a.c '#include <cudnn.h>' 'int main(void) { return CUDNN_CONVOLUTION_FWD_PREFER_FASTEST; }'
	echo '__global__ void k() { oops(); }' >k.cu
	cc "$SOURCE/examples/conv.c" -I"$CU130/include" -L"$CU130/lib" -lcudnn -o app
	while read -r wanted command; do
		eval "isolated $command" >log 2>&1 || true
		expect 0 isolated cudacfg explain --json log
		json '.causes[0] | "\(.id):\(.confirmed)"' "$wanted"
	done <<-END
		build-path-missing:true cc -fdiagnostics-color=always a.c
		build-path-missing:true clang a.c
		cudnn-api-removed:true cc -I$CU130/include a.c
		cudnn-api-removed:true clang -I$CU130/include a.c
		build-path-missing:true cc -I$CU130/include $SOURCE/examples/conv.c -lcudnn
		lib-not-on-loader-path:true ./app
		gpu-arch-unsupported:null $CU120/bin/nvcc -arch=sm_120 -c k.cu
		not-setup:null $CU130/bin/nvcc -c k.cu
	END
}

@test "logs as people have them" {
	plain="RuntimeError: cuDNN version incompatibility: PyTorch was compiled against (8, 3, 2) but linked against (8, 0, 3)"
	while read -r mangle; do
		printf 'noise\n%s\nmore\n' "$plain" | eval "$mangle" >log
		explain 0 --no-scan log
		json '.causes[0] | .id, .facts.loaded' "lib-shadowed 8, 0, 3" || fail "$mangle"
	done <<-'END'
		fold -sw 20
		fold -sw 30 | sed 's/^/> > /'
		fold -sw 30 | sed 's/^/> /' | tr '\n' ' '
		fold -sw 25 | sed 's/^/[rank3]: /; s/$/\r/'
		fold -sw 25 | sed 's/^/2026-01-02T03:04:05.678Z /'
		fold -sw 25 | sed 's/^/ 12: /'
		fold -sw 25 | sed 's/^/node07: [12:00:01] /'
		sed 's/version/\x1b[1;31m&\x1b[0m/; s/noise/\xff\xfe\xc3&\x00/; 1s/^/x/'
		sed 's/ /\xc2\xa0/g'
		tr '\n' '\r'
		fold -sw 30 | sed 's/.*/│ & │/'
		iconv -t UTF-16
		sed '1s/^/\xef\xbb\xbf/' | iconv -t UTF-16BE
		(head -c 3000000 /dev/zero | tr '\0' x; tr '\n' ' ')
	END
}

@test "a progress bar's updates do not hide what follows, or move its line number" {
	for updates in 10 9000 200000; do
		{
			seq -f $' %g%%|#####     | 5/10 [00:01<00:02, 3.1it/s]\r' "$updates" | tr -d '\n'
			printf '\nTraceback:\n    raise AssertionError("Torch not compiled with CUDA enabled")\n'
			printf '[rank1]: OSError: libcublas.so.12: cannot open\n[rank1]: shared object file\n'
		} >log
		explain 0 --no-scan log
		json '[.causes[] | .line, .facts.library] | unique[]' "4 libcublas.so.12"
	done
	printf 'one\rtwo\rCUDA error 35\r' >log
	explain 0 --no-scan log
	json '.causes[0].line' 3
}

@test "an id appears once for a message" {
	while IFS=$'\t' read -r wanted message; do
		[[ $wanted != none ]] || continue
		explain 0 --no-scan <<<"$message"
		json '[.causes[] | [.id, .facts.library]] | length == (unique | length)' true || fail "$message"
	done < <(grep -v '^#' "$LOGS/messages.tsv")
	explain 0 --no-scan <<<$'RTX 5090 with CUDA capability sm_120 is not compatible.\nThe current PyTorch install supports CUDA capabilities sm_50'
	json '.causes[].id' gpu-arch-unsupported
}

# advised LOG: the packages of its first fix go to ./list.
advised() {
	explain 0 --no-scan <<<"$1"
	jq -r '.causes[0].steps[0].packages[]' <<<"$output" >list
}

@test "the fix for a log from elsewhere suits the GPU, the driver and the PyTorch that it names" {
	advised "NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation."
	never_says "older CUDA"
	expect 0 cudacfg check -r list --gpu "RTX 5090" --driver 570
	advised $'GPU 0: Tesla V100-SXM2\nFile "/v/lib/python3.11/site-packages/torch/nn/functional.py"\nCUDA error: no kernel image is available'
	expect 0 cudacfg check -r list --gpu V100 --driver 535
	advised "The NVIDIA driver on your system is too old (found version 11080)."
	expect 0 cudacfg check -r list --driver 520
	advised "xFormers was built for: PyTorch 2.6.0+cu124 with CUDA 1204 (you have 2.4.1+cu121)"
	equal "$(xargs <list)" "torch==2.4.1 xformers==0.0.28.post1"
	advised $'PyTorch version: 2.5.1+cu124\nRuntimeError: operator torchvision::nms does not exist'
	equal "$(xargs <list)" "torch==2.5.1 torchvision==0.20.1"

	explain 0 --no-scan --gpu "RTX 5090" --driver 570 <<<$'torch==2.5.1\ntorchvision==0.20.1\nCUDA error: no kernel image is available'
	jq -r '.causes[0].steps[0].packages[]' <<<"$output" >list
	grep -q torchvision list
	expect 0 cudacfg check -r list --gpu "RTX 5090" --driver 570

	explain 0 --no-scan <<<$'GPU: GeForce GTX 1080\n./app: no kernel image is available'
	says "sm_61" "a CUDA before 13"
	explain 0 --no-scan <<<$'GPU 0: GeForce GTX 1080\nGPU 1: GeForce RTX 5090\n./app: no kernel image is available'
	never_says sm_
}

@test "a fix is for the processor of the target's report" {
	local options=(--no-scan --gpu "RTX 5090" --driver 570)
	printf '%s\n' torch==2.5.1 "CUDA error: no kernel image is available" >log
	cudacfg detect --json --root "$R" >here.json || true
	jq '.host.arch = "aarch64"' here.json >arm.json
	explain 0 "${options[@]}" <<<"aarch64 $(<log)"
	local for_arm=$output
	explain 0 "${options[@]}" --target arm.json <log
	same "$(jq -r '.causes[0].fix' <<<"$output")" "$(jq -r '.causes[0].fix' <<<"$for_arm")"
	explain 0 "${options[@]}" <log
	[[ $(jq -r '.causes[0].fix' <<<"$output") != "$(jq -r '.causes[0].fix' <<<"$for_arm")" ]]
}

@test "a message is found wherever the stream's blocks happen to end" {
	for padding in 65500 65530 131050 196590 200680 204780; do
		{
			yes 'gcc -c some_file.c' | head -c "$padding"
			printf '\nlibcublas.so.11: cannot open\nshared object file\n'
			yes 'gcc -c other_file.c' | head -c 70000
		} >log
		explain 0 --no-scan log
		json '.causes[0] | .line, .count' "$(grep -n 'shared object' log | cut -d: -f1 | xargs -I{} expr {} - 1) 1"
	done
}

@test "the root cause comes first, and a repeated error once" {
	{
		echo "Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN"
		echo "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR"
		yes "Loaded runtime CuDNN library: 8.5.0 but source was compiled with: 8.6.0." | head -500
	} >log
	explain 0 --no-scan log
	json '[.causes[] | [.line, .count]] | unique | length' 3
	json '.causes[0] | .id, .line, .count' "cudnn-build-incompatible 3 500"
	json '.causes[-1].line' 1
}

@test "a failure comes before a warning that has nothing to do with it" {
	put ./log "2026-01-02 03:04:05.6: W dso_loader.cc:64] Could not load dynamic library 'libcufft.so.11'" \
		"WARNING[XFORMERS]: xFormers can't load C++/CUDA extensions." "" "" "" "torch.OutOfMemoryError: CUDA out of memory."
	explain 0 --no-scan log
	json '.causes[0].line' 6
}

@test "a message that fills the log is counted, and hides no other" {
	{
		yes "libcublas.so.12: cannot open shared object file" | head -n 50000
		echo "libcufft.so.11: cannot open shared object file"
	} >log
	explain 0 --no-scan log
	json '[.causes[] | [.facts.library, .count]] | unique[][]' "libcublas.so.12 50000 libcufft.so.11 1"
}

@test "a log's control characters and shell text stay harmless" {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	printf '\e]0;title\a\xc2\x9b2J\b\xe2\x80\xae cannot find -lcudnn for cmd -rpath,/cuda/%s\n' "\$(touch\${IFS}ran);\`reboot\`" >log
	expect 0 cudacfg explain --root "$R" log
	equal "$(LC_ALL=C tr -d '\n -~' <<<"$output")" ""
	explain 0 --root "$R" log
	json '.causes[].fix | test("touch|reboot")' "false false"
}

@test "nothing recognised is said so" {
	expect 1 cudacfg explain </dev/null
	says "nothing in this log is recognised"
}

@test "the list of findings has every row of the table, and every id in the source" {
	expect 0 cudacfg explain --id lib-shadowed
	says "Another copy wins"
	expect 2 cudacfg explain --id lib-shadow
	expect 0 cudacfg explain --id all
	same "$(sed -n 's/^## //p' <<<"$output")" "$(sed -n 's/.*{ id = "\([a-z-]*\)";.*/\1/p' "$SOURCE/data/findings.cfg")"
	while read -r id; do
		expect 0 cudacfg explain --id "$id"
	done < <(cat "$SOURCE"/src/*/*.c | tr -d '\n\t ' | grep -oE '(finding_add|reject|report|settle)\([^,;]*,"[a-z]+(-[a-z]+)+"' | cut -d'"' -f2 | sort -u)
}

@test "a UTF-16 log is read across blocks, and a broken one is refused" {
	{
		yes '😀 step' | head -n 30000
		echo 'libcublas.so.11: cannot open shared object file'
	} | iconv -t UTF-16 >windows.log
	expect 0 cudacfg explain --no-scan --json windows.log
	json '.causes[0].line' 30001
	expect 2 cudacfg explain --no-scan < <(printf '\xff\xfe\x00\xdca\x00')
	says "not valid UTF-16"
}
