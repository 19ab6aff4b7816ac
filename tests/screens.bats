#!/usr/bin/env bats
# The first screen of each command: the verdict, then why, then what to type, in 100 columns.
load helpers

# screen STATUS FIRST-LINE ARGUMENT...: that line comes first, and none is too long or repeated.
screen() {
	expect "$1" bash -c '"$@" 2>&1' - cudacfg "${@:3}"
	# shellcheck disable=SC2053
	[[ ${output%%$'\n'*} == $2 ]] || fail "the first line is not: $2" "$output"
	# Paths, commands to paste and the rows of tables may be longer.
	# shellcheck disable=SC2016
	equal "$(sed -E '/^Fix/,$ { /^ *#/!d }; s/`[^`]*`//g; s|[^ ]*/[^ ]*||g' <<<"$output" | awk 'length > 100')" ""
	equal "$(grep . <<<"$output" | sort | uniq -d)" ""
}

@test "a stack: healthy, missing, and failed only by --strict" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	screen 0 "ok: CUDA 12.4 + cuDNN 9.1.0" detect
	says "note: no GPU was checked; pass --gpu and --driver"
	screen 0 "ok: CUDA 12.4 + cuDNN 9.1.0 will work on the T4 (sm_75) with driver 550" \
		check "$HOME/cuda" --gpu T4 --driver 550
	for command in check flags verify "write out.pc" "run true"; do
		read -ra words <<<"$command"
		screen 1 "error: CUDA 11 not found (found 12.4) ?component-missing?" "${words[0]}" --cuda 11 "${words[@]:1}"
		equal "$(grep -c 'not found' <<<"$output")" 1
		says $'\nFix:\n  '
	done
	fake_stack "$TMP/other" 12.2 9.0.0
	LD_LIBRARY_PATH=$TMP/other/lib64 screen 1 "failed: a build with CUDA 12.4 + cuDNN 9.1.0 will not work" check "$HOME/cuda"
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	fake_driver 550.54.14 "Tesla T4"
	screen 1 "failed: --strict allows no warning" check --root "$R" --arch sm_90 --strict
}

@test "a project: healthy, broken, and unknown" {
	put project/requirements.txt torch==2.4.1
	screen 0 "ok: PyTorch 2.4.1 will work on the A100 (sm_80) with driver 535" \
		check project --gpu A100 --driver 535 --offline
	screen 1 "failed: PyTorch 2.4.1 will not work on the RTX 5090 (sm_120) with driver 580" \
		check project --gpu 'RTX 5090' --driver 580 --offline
	equal "$(grep -c 'is built for' <<<"$output")" 1
	stderr=${output/--apply/--apply --yes} run_quoted "to make this edit, run"
	expect 0 cudacfg check project --gpu 'RTX 5090' --driver 580 --offline
	put project/requirements.txt torch
	screen 77 "unsure: PyTorch may not work*" check project --offline
	equal "$(grep -c 'is not pinned' <<<"$output")" 1
	mkdir empty
	screen 77 "not checked: cudacfg found nothing to check in *" check empty
}

@test "advice, logs and long errors" {
	screen 0 "*pip install *torch==*" advise torch --gpu V100 --driver 535
	screen 1 "failed: *" advise 'torch>=2.9' --gpu 'Tesla K80'
	echo 'RuntimeError: CUDA error: no kernel image is available for execution on the device' >log
	screen 0 "likely cause: The build does not support this GPU*" explain --no-scan log
	screen 1 "unsure: nothing in this log is recognised" explain /dev/null
	screen 2 "cudacfg: --with: there is no component*" flags --with nothing
	equal "$(grep -vc '^cudacfg: ' <<<"$output")" 0
}

@test "a secret stays masked wherever its line is wrapped" {
	for length in $(seq 0 4 60); do
		printf 'RuntimeError: CUDA error: out of memory %s Authorization: Bearer hunter2hunter2hunter2\n' \
			"$(printf '%*s' "$length" '' | tr ' ' x)" >log
		expect 0 cudacfg explain --no-scan log
		says '****'
		never_says hunter2
	done
}

@test "a pass shows its warning, and is not called unsure" {
	put project/requirements.txt ctranslate2==4.6.0 nvidia-cublas-cu12==12.8.4.1 nvidia-cudnn-cu12==9.10.2.21
	screen 0 "warning: CTranslate2 4.6.0 may not work*" check project --gpu 'RTX 5090' --driver 580 --offline
	says "the first start is slow"
	never_says unsure
}

@test "rival causes give a shared command once, and a slip on the command line gets a hint" {
	echo 'Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9.1, libcudnn_ops.so.9, libcudnn_ops.so}' >log
	screen 0 "likely cause: *" explain --no-scan log
	equal "$(grep -c 'pip install --target' <<<"$output")" 1
	screen 2 "cudacfg: check does not expect '5090'; put quotes*" check . --gpu RTX 5090
	screen 2 "cudacfg: torch is not a file or folder*" check torch
	says "cudacfg advise torch"
}
