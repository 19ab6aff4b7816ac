#!/usr/bin/env bats
# Mounts that do not answer, made with the kernel's own FUSE. A hang ends a test by its time limit.
load helpers

# with_mounts MODE FOLDER... -- COMMAND...: see support/hanging_fs.py.
with_mounts() {
	unshare --mount python3 "$SOURCE/tests/support/hanging_fs.py" "$@"
}

# A healthy stack, and $FAR, which is to be mounted, with a newer one.
cluster() {
	need python3 unshare
	unshare --mount test -w /dev/fuse 2>/dev/null || missing "the right to mount FUSE"
	FAR=$TMP/far
	mkdir "$FAR"
	fake_stack "$HOME/cuda-12.4" 12.4 9.1.0
	fake_stack "$FAR.files/env" 12.8 9.8.0
}

exclude() {
	echo "exclude = [ \"/usr\", \"/opt\", \"$1\" ];" >"$HOME/.config/cudacfg/cudacfg.conf"
}

@test "dead mounts are named, waited for together, and left out, however they are reached" {
	cluster
	mkdir -p "$TMP/far away" "$TMP/linked" "$TMP/tree/below" "$TMP/unused"
	put "$HOME/.conda/environments.txt" "$FAR/env"
	ln -s "$TMP/linked/cuda" "$HOME/cuda-13"
	expect 0 with_mounts dead "$FAR" "$TMP/far away" "$TMP/linked" "$TMP/tree/below" "$TMP/unused" -- \
		env PATH="$TMP/far away/bin:$PATH" "$CUDACFG" detect --json --search "$TMP/tree"
	selected 12.4 9.1.0
	json '.findings[] | select(.severity != "note") | "\(.severity):\(.id)"' \
		"$(echo warning:path-not-answering{,,,})"
	says "mount $FAR (fuse) does not answer" "mount $TMP/linked (fuse)" "mount $TMP/tree/below (fuse)"
	equal "$(grep 'is not answering' <<<"$stderr")" "cudacfg: $TMP/far away (fuse) is not answering; waiting 4 more seconds"
	never_says unused
	json '.findings[0].steps[0] | .kind, .entries[]' "remove-path $TMP/far away/bin"
}

@test "a caller that not even SIGKILL ends holds up neither cudacfg nor the command that it runs" {
	cluster
	put "$TMP/bin/job" '#!/bin/sh' 'uname'
	chmod +x "$TMP/bin/job"
	mkdir "$TMP/excluded"
	exclude "$TMP/excluded"
	expect 0 with_mounts stuck "$FAR" "$TMP/excluded" -- env PATH="$FAR/bin:$PATH" "$CUDACFG" run -- job
	equal "$output" Linux
	says "warning: the mount $FAR (fuse) does not answer"
	# The other mounts are asked during that wait, but not one that is excluded.
	[[ -e $FAR.requests && ! -e $TMP/excluded.requests ]]
}

@test "the compiler that verify starts is kept off a dead mount" {
	cluster
	need "$CU129"
	expect 0 with_mounts dead "$FAR" -- env PATH="$FAR/bin:$PATH" CPATH="$FAR/include" LIBRARY_PATH="$FAR/lib" \
		TMPDIR="$FAR" "$CUDACFG" verify --no-gpu --cuda "$CU129"
}

@test "a path that the user named fails, and so does a check of the active environment" {
	cluster
	ln -s "$FAR/x" link
	for words in "detect --cuda $FAR/env" "check --python $FAR/env" "detect --search $FAR" "detect --root $FAR/x" \
		"check --config $FAR/c" "check --target link" "check -r link" "check --build $FAR/b" "why link" \
		"explain link" "diff link" "write $FAR/a.pc" "verify --keep link" "flags --ccbin $FAR/gcc" "run -- $FAR/job"; do
		# shellcheck disable=SC2086
		expect 2 with_mounts gone "$FAR" -- cudacfg $words
		says "cannot use" "the mount $FAR (fuse) does not answer"
	done
	expect 2 with_mounts gone "$FAR" -- env XDG_DATA_HOME="$FAR" HOME="$FAR" cudacfg write --format pkg-config --cuda "$HOME/cuda-12.4"
	says "cannot use"
	expect 1 with_mounts gone "$FAR" -- env VIRTUAL_ENV="$FAR/env" cudacfg check
	says "the active environment $FAR/env was not examined"
	expect 2 with_mounts gone "$FAR" -- env CC="$FAR/gcc -O2" cudacfg verify
	says "cannot use $FAR/gcc"
	expect 1 with_mounts gone "$FAR" -- env CUDA_HOME="$FAR/env" cudacfg check
	says "CUDA_HOME names a folder on a mount that does not answer"
}

@test "an excluded folder is not touched, by whichever name it is excluded or reached" {
	cluster
	ln -s "$FAR" "$TMP/alias"
	ln -s "$FAR/env" "$HOME/cuda-13"
	put "$HOME/.conda/environments.txt" "$FAR/env" "$TMP/alias/env"
	for folder in "$FAR" "$FAR/env" "$TMP/alias/env"; do
		exclude "$folder"
		expect 0 with_mounts stuck "$FAR" -- cudacfg detect --json
		never_says answer
		expect 0 with_mounts stuck "$FAR" -- env PATH="$FAR/env/bin:$PATH" "$CUDACFG" detect --json
		json '.findings[] | select(.id == "path-not-answering").severity' note
		[[ ! -e $FAR.requests ]]
	done
	exclude "$FAR"
	expect 0 with_mounts stuck "$FAR" -- cudacfg detect --search "$TMP"
	[[ ! -e $FAR.requests ]]

	need strace
	exclude "$FAR.files"
	put "$HOME/.conda/environments.txt" "$FAR.files/env"
	ASAN_OPTIONS=detect_leaks=0 strace -o calls -e trace=%file cudacfg detect
	equal "$(grep -c "$FAR.files/env" calls)" 0
}

@test "a healthy mount is read like any folder, and one that is only slow is waited for" {
	cluster
	put "$HOME/.conda/environments.txt" "$FAR/env"
	expect 0 with_mounts healthy "$FAR" -- cudacfg detect --json
	selected 12.8 9.8.0
	never_says answer
	expect 0 with_mounts slow "$FAR" -- cudacfg detect --json
	selected 12.8 9.8.0
	says "$FAR/env/include/cuda_runtime_api.h is not answering; waiting for it"

	# A link on the mount still excludes the install that it leads to.
	ln -s env "$FAR.files/default"
	exclude "$FAR/default"
	expect 0 with_mounts healthy "$FAR" -- cudacfg detect --json
	selected 12.4 9.1.0
}

@test "a mount that dies during the run ends it with an error" {
	cluster
	put "$HOME/.conda/environments.txt" "$FAR/env"
	expect 2 with_mounts dies "$FAR" -- cudacfg detect
	says "is not answering; waiting for it" "cannot go on: $FAR/env has stopped answering"
}

@test "exclusion holds on a mount that is in use, and lets no active environment pass unseen" {
	cluster
	mkdir -p "$FAR.files/bad/bin"
	put "$HOME/.conda/environments.txt" "$FAR/env" "$FAR/bad/env"
	exclude "$FAR/bad"
	expect 0 with_mounts partial "$FAR" -- env PATH="$FAR/env/bin:$FAR/bad/bin:$PATH" "$CUDACFG" detect --json --search "$FAR"
	selected 12.8 9.8.0
	equal "$stderr" ""
	exclude "$FAR"
	expect 1 with_mounts failing "$FAR" -- env CONDA_PREFIX="$FAR/env" cudacfg check
	says "Input/output error, so the active environment $FAR/env was not examined"
	fake_package "$FAR.files/env" six 1.16.0
	expect 0 with_mounts healthy "$FAR" -- cudacfg detect --json --python "$FAR/env"
	json .python.prefix "$FAR/env"
}

@test "run keeps its prefix off a dead mount, even if that is excluded" {
	cluster
	fake_cudnn "$HOME/cudnn" 9.2.0 12.4
	exclude "$FAR"
	expect 0 with_mounts gone "$FAR" -- env XDG_DATA_HOME="$FAR" cudacfg run --cudnn 9.2 -- true make
	says "there is no prefix of links" "the mount $FAR (fuse) does not answer"
}
