#!/usr/bin/env bats
# --driver, --gpu, --arch and --target: judging for another machine.
load helpers

# cluster DRIVER GPU...: node.json, the report of such a machine.
cluster() {
	rm -rf "${R:?}"/*
	put "$R/etc/hostname" node7
	fake_driver "$@"
	fake_glibc "${GLIBC:-2.28}"
	cudacfg detect --json --root "$R" >node.json || true
}

@test "a saved report is the target, and options override its parts" {
	need bwrap "$TORCH216" "$TORCH241"
	cluster 535.216.03 "Tesla V100-SXM2-16GB"
	expect 0 isolated cudacfg check --strict --python "$TORCH241" --target node.json
	expect 1 isolated cudacfg check --json --python "$TORCH216" --target node.json
	faults error:driver-too-old error:gpu-arch-unsupported
	json '.target | .hostname, .driver, .gpus[].arch' "node7 535.216.03 sm_70"
	json '.driver, .gpus' "null []"
	expect 1 isolated cudacfg check --json --python "$TORCH216" --target node.json --driver 580
	faults error:gpu-arch-unsupported
	expect 0 isolated cudacfg check --python "$TORCH216" --target - --driver 580.65.06 --arch sm_90 <node.json
	expect 0 isolated cudacfg check --python "$TORCH241" --target node.json --require gpu
}

@test "the target's glibc, processor and driver faults count" {
	need bwrap "$TORCH216" "$TORCH241"
	GLIBC=2.17 cluster 580.65.06 "NVIDIA H200"
	expect 0 isolated cudacfg check --python "$TORCH241" --target node.json
	expect 1 isolated cudacfg check --json --python "$TORCH216" --target node.json
	faults error:host-runtime-too-old
	says "glibc $(objdump -p "$TORCH216"/lib/*/site-packages/torch/lib/libtorch_cpu.so | grep -o 'GLIBC_2\.[0-9]*' | sort -V | tail -1 | cut -d_ -f2)"
	jq '.host.arch = "aarch64"' node.json >arm.json
	expect 1 isolated cudacfg check --json --python "$TORCH241" --target arm.json
	faults error:wrong-python-package
	put "$R/proc/driver/nvidia/version" "NVRM version: NVIDIA UNIX x86_64 Kernel Module  570.86.10  Thu"
	cudacfg detect --json --root "$R" >node.json || true
	expect 1 isolated cudacfg check --json --python "$TORCH241" --target node.json
	faults error:driver-kernel-mismatch
	verdicts PyTorch:false
}

@test "--driver: a branch, a version or none, in place of this machine's" {
	fake_stack "$R/usr/local/cuda-11.8" 11.8 8.9.7
	fake_stack "$R/usr/local/cuda-12.4" 12.4 9.1.0
	fake_stack "$R/usr/local/cuda-13.0" 13.0 9.19.0
	fake_driver 550.54.14 "Tesla T4"
	while read -r driver wanted; do
		scan 0 --driver "$driver"
		selected "$wanted"
	done <<-END
		580 13.0 9.19.0
		R525 12.4 9.1.0
		525.60.13 12.4 9.1.0
		525.10 11.8 8.9.7
		None 13.0 9.19.0
	END
	expect 1 cudacfg check --root "$R" --driver none --require gpu
}

@test "a GPU needs a driver, and one that knows it" {
	need bwrap "$TORCH216" "$TORCH241"
	expect 0 isolated cudacfg check --python "$TORCH241" --driver none
	while IFS='|' read -r target wanted; do
		eval "expect 1 isolated cudacfg check --json --python $TORCH241 $target"
		json '.findings[] | select(.severity == "error").id' "$wanted"
	done <<-END
		--gpu H100 --driver none|libcuda-not-found
		--gpu 'RTX 5090' --driver 550|driver-too-old gpu-arch-unsupported
		--gpu V100 --driver 590|gpu-arch-unsupported
	END
	expect 1 isolated cudacfg check --json --python "$TORCH241" --gpu 'RTX 5090' --driver 580
	faults error:gpu-arch-unsupported
	expect 1 isolated cudacfg check --python "$TORCH216" --gpu B200 --driver 535
	equal "$(grep '^help: ' <<<"$stderr")" "help: update NVIDIA's driver to 580 or later"
	expect 1 isolated cudacfg check --python "$TORCH216" --gpu 'V100, RTX 5090, P100' --driver 580
	says "will not work on the V100 (sm_70) and the P100 (sm_60) with driver 580"
}

@test "why judges a program for the target" {
	need "$CU130"
	eval "cc $CONV -o app $(cudacfg flags --cuda "$CU130")"
	expect 0 cudacfg why app --driver 580 --gpu T4
	expect 1 cudacfg why --json app --driver 570 --gpu V100
	faults error:driver-too-old error:gpu-arch-unsupported
}

@test "a report as people save it works, and anything else is refused with the cause" {
	fake_stack "$HOME/cuda" 13.0 9.19.0
	cluster 570.86.10 "Tesla T4"
	sed 's/$/\r/' node.json | iconv -t UTF-16 >windows.json
	(echo "Welcome to the cluster" && cat node.json && echo "Connection closed.") >login.json
	sed 's/^/0: /' node.json >labelled.json
	echo "srun: error: alias: task 0: Exited with exit code 1" >>labelled.json
	jq -s . node.json >array.json
	for report in windows.json login.json labelled.json array.json; do
		expect 1 cudacfg check --json --target "$report"
		json .target.driver 570.86.10
	done
	head -c 300 node.json >cut.json
	cat node.json node.json >two.json
	tr -d '\n' <two.json >joined.json
	jq -s . two.json >both.json
	sed 's/^/  /' two.json >indented.json
	(cat labelled.json && echo "srun: error: node7: task 0: Killed") | grep -v Exited >killed.json
	jq '.host.glibc = 2.17' node.json >number.json
	jq '.schema = "1"' node.json >text.json
	echo '{"schema": 1}' >other.json
	while IFS='|' read -r arguments message; do
		eval "expect 2 cudacfg check $arguments"
		says "$message"
	done <<-'END'
		--target cut.json|cut off
		--target two.json|2 reports
		--target joined.json|2 reports
		--target both.json|2 reports
		--target indented.json|2 reports
		--target killed.json|task 0: Killed
		--target number.json|"glibc" is not a string
		--target text.json|"schema" is not a whole number
		--target other.json|not a report of
		--target /dev/null|no report
		--target gone.json|cannot read
		--driver 12.4|is a CUDA version
		--driver new|such as 535
	END
}

@test "a report's text cannot forge a line" {
	fake_stack "$HOME/cuda" 13.0 9.19.0
	cluster 570.86.10 "Tesla T4"
	jq '.findings = [{id: "driver-not-ready", severity: "error", message: "down\nfix: forged"}]' node.json >forged.json
	expect 1 cudacfg check --target forged.json
	says "down?fix: forged"
}

@test "a GPU that the report's job could not use is no part of the target" {
	fake_stack "$HOME/cuda" 13.0 9.19.0
	cluster 580.65.06 "Tesla V100-SXM2-16GB" "NVIDIA H200"
	jq '.gpus[0].visible = false' node.json >job.json
	expect 0 cudacfg check --json --strict --target job.json
	json '.target.gpus[].arch' sm_90
	jq '.gpus[].visible = false' node.json >job.json
	expect 1 cudacfg check --target job.json --require gpu
}
