#!/usr/bin/env bats
# What scripts and stored files rely on. Each folder of tests/released holds what a release wrote,
# and the lines of its interface. CUDACFG_TEST_RECORD=DIR makes such a folder from $CUDACFG.
load helpers

FILES=(.theanorc .aesararc cudnn-env.pc env.sh env.fish cuda.cmake native.ini flags.mk cudacfg.conf
	modulefiles/cudnn activate.d/cudacfg.sh)

make_image() {
	put "$R/etc/hostname" node1
	fake_stack "$R/usr/local/cuda-10.2" 10.2 7.6.5
	fake_stack "$R/usr/local/cuda-12.4" 12.4 9.1.0
	fake_driver 550.54.14 "Tesla T4"
	fake_glibc 2.24
	fake_gcc gcc 8
	fake_package "$R/env" torch 2.5.1
	put "$SP/torch/version.py" "cuda = '12.4'"
	fake "$SP/torch/lib/libtorch_cuda.so" -Wl,--no-as-needed,-rpath,/usr/local/cuda-12.4/lib64 \
		"$R/usr/local/cuda-12.4/lib64/libcudart.so"
	cp "$SP/torch/lib/libtorch_cuda.so" "$R/plugin.so"
}

# Runs a command, and prints its exit status and the type of each value in its JSON.
outcome() {
	local status=0
	eval "cudacfg $1" >out 2>/dev/null || status=$?
	echo "exit $status: $1"
	[[ $1 != *--json* ]] || jq -r --arg command "${1%% *}" 'paths as $p | getpath($p) | select(. != null) |
		"key \($command) \($p | map(if type == "number" then "[]" else ".\(.)" end) | join("")) \(type)"' out
}

# The help leaves rare options out, so the command is asked about each one of the man page.
options_taken() {
	local name
	grep -oE 'Fl -[a-z-]+' "$SOURCE/man/cudacfg.1" | cut -c4- | sort -u | while read -r name; do
		case $(cudacfg "$1" --help "-$name" 2>&1 >/dev/null) in
		"") echo "option $1 -$name" ;;
		*"needs a value") echo "option $1 -$name VALUE" ;;
		esac
	done
}

# shellcheck disable=SC2016
interface() {
	local command name
	for command in $(cudacfg --help | sed -n 's/^  \([a-z]*\)  *[A-Z].*/\1/p'); do
		options_taken "$command"
	done
	cudacfg write --help | sed -n 's/^    \([a-z]\)/\1/p' | xargs -n1 echo format
	cudacfg explain --id all --json | jq -r '"finding " + .findings[].id'
	cudacfg write --root "$R" --format pc - | sed -n 's/^\([a-z_]*\)=.*/pc-variable \1/p'
	for name in cuda_{version,release,root} cudnn_{version,root,include_dir,lib_dir,library} {include,lib}_dirs cflags libs \
		arch{,_numbers,_is_known} nvcc{,_cflags,_libs} ccbin; do
		echo "{{$name}}" >template
		echo "template-variable $name $(cudacfg write --root "$R" --format make --template template - | tail -n +2)"
	done
	while read -r command name; do
		put "$HOME/.config/cudacfg/templates/$name" "mine"
		! cudacfg write --root "$R" --format "$command" - | grep -qx mine || echo "template $name"
	done <<-END
		pc cudnn-env.pc
		sh env.sh
		fish env.fish
		cmake cache.cmake
		meson native.ini
		make flags.mk
		settings cudacfg.conf
		modulefile modulefile
		conda-activate activate.sh
		conda-deactivate deactivate.sh
	END
	rm -r "$HOME/.config/cudacfg/templates"
	sed -n 's/^AC_DEFUN(\[\([A-Z_]*\)\].*/m4 \1/p' "$SOURCE/m4/cudacfg.m4"
	cudacfg detect --json --root "$R" --cuda 10 >old.json
	cudacfg detect --json --root "$R" >new.json
	echo torch==2.4.1 >pinned.txt
	while read -r command; do
		outcome "$command"
	done <<-'END'
		detect --json --root $R --python /env
		detect --json --root $R --cuda 13
		check --json --root $R --cuda '>=12,<13' --cudnn '>=9.1' --arch sm_75 --require gpu,nvcc,headers --strict
		check --root $R --cudnn 8
		check --root $R --arch sm_90 --strict
		check --root $R --python /env --theano 1.0 --json
		check --root $R --gpu 'Tesla K80'
		check --no-such-option
		flags --json --nvcc --root $R
		flags --json --root $R --cuda 13
		write --json --root $R fresh.pc
		write --check --root $R absent.pc
		verify --json
		why --json --root $R /plugin.so
		why /no/such
		explain --json --root $R "$SOURCE/tests/logs/002-link-path.log"
		explain /dev/null
		diff --json old.json new.json /dev/null
		diff old.json old.json
		advise --json torch torchvision --gpu V100 --driver 535
		advise --json cuda cudnn
		advise 'torch>=2.9' --gpu 'Tesla K80'
		fix --json --root $R --python /env --driver 470
		fix --root $R --python /env
		check --json -r pinned.txt --gpu 'RTX 5090' --driver 580
		check --json --root $R --python /env --target new.json
		check --root $R --with nccl
		run --cuda $R/usr/local/cuda-12.4 -- sh -c 'exit 42'
	END
}

record() {
	mkdir -p "$1/files"
	interface | LC_ALL=C sort -u >"$1/interface.txt"
	cudacfg detect --json --root "$R" --python /env >"$1/report.json"
	cd "$1/files" || return
	put ./.theanorc "[gcc]" "cxxflags = -O3" "[dnn]" "enabled = True"
	cudacfg write --root "$R" "${FILES[@]}"
	cp .theanorc off.theanorc
	cudacfg write --root "$R" --cuda 12 off.theanorc
	find . -name '*~' -delete
}

@test "every option, exit code, JSON key, finding id and variable of a release remains" {
	need gcc
	make_image
	[[ -z ${CUDACFG_TEST_RECORD-} ]] || (record "$CUDACFG_TEST_RECORD")
	interface | LC_ALL=C sort -u >now
	for release in "$SOURCE"/tests/released/*; do
		(($(wc -l <"$release/interface.txt") > 400))
		equal "$(LC_ALL=C comm -23 "$release/interface.txt" now)" ""
	done
}

# The formats for other people's projects have gained variables, so one write brings those up to date.
@test "the files that a release wrote are known as cudacfg's own, and lose no variable" {
	make_image
	for release in "$SOURCE"/tests/released/*; do
		cp -r --no-preserve=mode "$release/files" "$TMP/${release##*/}"
		cd "$TMP/${release##*/}"
		expect 0 cudacfg write --check --root "$R" .theanorc .aesararc cudnn-env.pc flags.mk cudacfg.conf
		sh -c '. ./env.sh; env' | sort >before
		expect 0 cudacfg write --root "$R" "${FILES[@]}"
		expect 0 cudacfg write --check --root "$R" "${FILES[@]}"
		equal "$(sh -c '. ./env.sh; env' | sort | comm -23 before -)" ""
		equal "$(grep -oE 'set\([A-Z]\w+ ' cuda.cmake | sort -u | comm -13 - <(grep -oE '^set\([A-Z]\w+ ' "$release/files/cuda.cmake" | sort -u))" ""
		expect 0 cudacfg write --root "$R" off.theanorc
		diff .theanorc off.theanorc
		expect 0 cudacfg write --root "$R" --cuda 12 "${FILES[@]}"
		equal "$(grep -c ^updated <<<"$output")" $((${#FILES[@]} + 1))
		expect 1 grep 'cxxflags.*10\.2' .theanorc
		grep -q -- -O3 .theanorc
	done
}

@test "a release's settings and reports open" {
	make_image
	for release in "$SOURCE"/tests/released/*; do
		scan 0 --config "$release/files/cudacfg.conf"
		selected 10.2 7.6.5
		scan 0 --config "$release/every-key.conf"
		selected 12.4 9.1.0
		json '.selected.arch[], (.findings[].id | select(startswith("multiple")))' "sm_75 sm_80 multiple-cudnns"
		scan 0 --python /env
		expect 0 cudacfg diff "$release/report.json" - <<<"$output"
		fake_stack "$HOME/cuda" 13.0 9.19.0
		expect 1 cudacfg check --json --target "$release/report.json"
		faults error:driver-too-old
		json '.target | .hostname, .driver, .gpus[].arch, .glibc' "node1 550.54.14 sm_75 2.24"
	done
}
