#!/usr/bin/env bats
# Usage, help, and what is the same for every command.
load helpers

COMMANDS=(check fix advise explain verify why detect flags write run diff)

@test "every command has help with examples" {
	for command in "${COMMANDS[@]}"; do
		expect 0 cudacfg "$command" --help
		says "Usage: cudacfg $command" "Examples:" "cudacfg $command"
	done
	equal "$(cudacfg --help | sed -n 's/^  \([a-z]*\)  .*/\1/p' | xargs)" "${COMMANDS[*]}"
	expect 0 cudacfg help why
	says "cudacfg why [OPTION]... FILE"
	expect 0 cudacfg --version
	says "cudacfg 0."
}

@test "the help has examples first, then groups, and leaves rare options to the man page" {
	expect 0 cudacfg check --help
	equal "$(grep -oE '^(Examples|What to check|For which machine|With which stack)' <<<"$output" | paste -sd,)" \
		"Examples,What to check,For which machine,With which stack"
	equal "$(grep -A1 -E '^(What|For|With) ' <<<"$output" | awk '/^  / { print $1 }' | xargs)" "PATH --gpu --with"
	never_says --theano
	never_says --ccbin
	expect 1 cudacfg check --theano 1.0 --ccbin "$(command -v cc)"
	for command in "" "${COMMANDS[@]}"; do
		equal "$(cudacfg ${command:+"$command"} --help | awk 'length > 100')" ""
	done
}

@test "wrong usage exits 2 and names the cause" {
	while IFS='|' read -r arguments message; do
		eval "expect 2 cudacfg $arguments"
		says "$message"
		equal "$output" ""
	done <<-'END'
		|Usage:
		detcet|did you mean 'detect'?
		--json detect|the command comes before its options
		detect --jsno|did you mean '--json'?
		detect --json=1|--json takes no value
		detect --cuda|--cuda needs a value
		detect extra|extra is no container image
		flags --cflags extra more|does not expect
		detect --cuda twelve|'twelve' is not a version
		detect --cuda /no/such|cannot find /no/such
		detect --arch sm_x|'sm_x' is not a GPU architecture
		detect --gpu Voodoo|no GPU called 'Voodoo'
		detect --root /no/such|cannot use the root /no/such
		detect --search /no/such|cannot search /no/such
		detect --python /no/such|/no/such
		detect --python /etc|is not a Python environment
		detect --config /no/such|cannot read /no/such
		detect --ccbin /no/such|is not a program
		detect --theano 3|--theano takes
		flags --force-inlines=maybe|not one of auto, always and never
		check --require gpus|did you mean 'gpu'?
		write|give a path
		write --pkg-config x.pc|give neither
		write notes.txt|does not show a format
		write --format cmak|did you mean 'cmake'?
		verify --device first|--device takes
		verify --root /|has no option --root
		why|usage: cudacfg why
		why /etc/passwd|is not an ELF file
		explain /no/such|cannot read /no/such
		run|usage: cudacfg run
	END
}

@test "with no CUDA, it says where it looked and how to get one" {
	expect 1 cudacfg detect --root "$R"
	says "no CUDA toolkit or cuDNN was found" "looked in ld.so.cache" "conda create"
	for command in flags "write out.pc" "write .theanorc" check; do
		eval "expect 1 cudacfg $command --root $R"
		equal "$output" ""
	done
	equal "$(ls -A)" ""
	expect 1 cudacfg verify --json
	json '.stages[].status' "not-run not-run not-run not-run"
	expect 1 cudacfg run -- touch ran
	[[ ! -e ran ]]
}

@test "the JSON has the promised keys" {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	expect 0 cudacfg detect --json --root "$R"
	json '.schema, .driver, (["host", "toolkits", "cudnns", "driver", "gpus", "selected", "findings"] - keys)' "1 null []"
	json '["id", "root", "version", "layout", "nvcc", "include_dirs", "lib_dirs", "found_by"] - (.toolkits[0] | keys)' "[]"
	json '["id", "version", "cuda_major", "library", "header", "layout", "found_by"] - (.cudnns[0] | keys)' "[]"
	json '.selected | .toolkit, .cudnn, (.reasons | length > 0)' "cuda-12.4 cudnn-9.1.0 true"
}

@test "colour appears on a terminal only, and not under NO_COLOR" {
	need script
	expect 1 cudacfg detect --root "$R"
	never_says $'\e['
	expect 1 env TERM=xterm script -qec "cudacfg detect --root $R" /dev/null
	says $'\e[1;31merror:'
	expect 1 env TERM=xterm NO_COLOR=1 script -qec "cudacfg detect --root $R" /dev/null
	never_says $'\e['
}

@test "hostile names reach neither the terminal nor the JSON as they are" {
	fake_stack "$TMP/"$'evil\e]0;x\a\xff' 12.4 9.1.0
	expect 0 cudacfg detect --search "$TMP"
	never_says $'\e'
	expect 0 cudacfg detect --search "$TMP" --json
	json '.toolkits | length' 1
}

@test "--redact leaves no user or host name" {
	export HOME=$TMP/users/jdoe USER=jdoe
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_stack "$TMP/scratch/jdoe-$(hostname)-x/cuda" 12.2 9.0.0
	for view in --json --verbose; do
		expect 0 cudacfg detect --redact "$view" --search "$TMP/scratch"
		says /home/USER/cuda scratch/USER-
		never_says jdoe
	done
	put "$R/etc/hostname" node17.example.org
	fake_stack "$R/home/asmith/cuda-node17" 12.4 9.1.0
	fake_driver 550.54.14 "Tesla T4"
	expect 0 cudacfg detect --redact --json --root "$R"
	json '.host.hostname, .toolkits[0].root, .gpus[0].uuid' "HOST /home/USER/cuda-HOST GPU-UUID"
}

@test "the man page and the completions know every command and option" {
	mapfile -t options < <(sed -n 's/^\t{ "\([a-z-]*\)", .*FIELD.*/\1/p' "$SOURCE/src/cli/options.c")
	((${#options[@]} > 40))
	for word in "${COMMANDS[@]}" "${options[@]}"; do
		grep -qE -- "(Fl -|Cm )$word( |\$)" "$SOURCE/man/cudacfg.1" || fail "man page lacks $word"
	done
	need fish zsh
	expect 0 bash -c ". $SOURCE/completions/cudacfg.bash
		COMP_WORDS=(cudacfg verify --no) COMP_CWORD=2; _cudacfg; echo \${COMPREPLY[*]}
		COMP_WORDS=(cudacfg write --format c) COMP_CWORD=3; _cudacfg; echo \${COMPREPLY[*]}
		COMP_WORDS=(cudacfg f) COMP_CWORD=1; _cudacfg; echo \${COMPREPLY[*]}
		COMP_WORDS=(cudacfg fix --ap) COMP_CWORD=2; _cudacfg; echo \${COMPREPLY[*]}
		COMP_WORDS=(cudacfg advise jax torch) COMP_CWORD=3; _cudacfg; echo \${COMPREPLY[*]}"
	says "--no-gpu" "conda-activate conda-deactivate cmake" "fix flags" --apply "torch torchvision torchaudio"
	expect 0 fish -c "source $SOURCE/completions/cudacfg.fish
		complete -C 'cudacfg ex'; complete -C 'cudacfg explain --no'; complete -C 'cudacfg explain --id stale'
		complete -C 'cudacfg adv'; complete -C 'cudacfg advise torchv'; complete -C 'cudacfg fix --require h'"
	says explain --no-scan stale-cache advise torchvision headers
	expect 0 zsh -fc "_arguments() { print -l -- \"\$@\" }; complete() { source $SOURCE/completions/_cudacfg }
		for name in why advise write explain; do words=(cudacfg \$name); CURRENT=3; complete; done"
	says "--all[show every library" "--python=" "--pypi-only[" "*:package:(torch torchvision " "NAME:(theanorc " " stale-cache "
}
