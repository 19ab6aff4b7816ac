#!/usr/bin/env bats
# Failing system calls, kills, races, hostile surroundings and the limits on input.
load helpers

# A user's rc file, and the text that a write gives it.
prepare_write() {
	fake_stack "$R/usr/local/cuda" 10.2 7.6.5
	put "$TMP/old" "# precious" "[global]" "mode = FAST_RUN"
	mkdir home
	RC=$PWD/home/.theanorc
	cp "$TMP/old" "$RC"
	cudacfg write --root "$R" "$RC"
	cp "$RC" "$TMP/new"
	# LeakSanitizer cannot work under ptrace.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
}

# Runs a write in which the Nth call of one kind meets a fault, and sets $status.
inject() {
	rm -f home/.[a-z]*
	cp "$TMP/old" "$RC"
	status=0
	strace -o "$TMP/trace" -y -e trace="$1" -e inject="$1:$2:when=$3" cudacfg write --root "$R" "$RC" >"$TMP/said" 2>&1 || status=$?
	cmp -s "$RC" "$TMP/old" || cmp -s "$RC" "$TMP/new" || fail "$1 $3 left a part:" "$(<"$RC")"
	[[ ! -e $RC.cudacfg-orig~ ]] || cmp "$RC.cudacfg-orig~" "$TMP/old"
}

# The numbers of the calls of one kind that touch the user's folder.
calls_on_home() {
	inject "$1" error=EIO 65535
	grep -n "$PWD/home" "$TMP/trace" | grep -v '^[0-9]*:write([12]<' | cut -d: -f1
}

@test "each open, read, write, fsync, close and rename fails in turn" {
	need strace
	prepare_write
	for call in openat read write fchmod fsync close rename; do
		refusals=0
		for number in $(calls_on_home "$call"); do
			inject "$call" error=ENOSPC "$number"
			equal "$(find home -name '.cudacfg-*')" ""
			if ((status == 0)); then
				cmp "$RC" "$TMP/new"
				continue
			fi
			refusals=$((refusals + 1))
			equal "$status" 2
			cmp "$RC" "$TMP/old"
			unwrapped <"$TMP/said" | grep -q "$RC.*: No space left on device" || fail "$call $number:" "$(<"$TMP/said")"
		done
		((refusals)) || fail "no failing $call was reported"
	done
}

@test "a kill at each step leaves the old file or the new, and a signal leaves no temporary file" {
	need strace
	prepare_write
	for call in openat write fsync close rename; do
		for number in $(calls_on_home "$call"); do
			inject "$call" signal=KILL "$number"
			equal "$status" 137
			inject "$call" signal=TERM "$number"
			equal "$status $(find home -name '.cudacfg-*')" "143 "
		done
	done
}

@test "why says that a program cannot be read, and no more" {
	need strace
	cp "$(type -P true)" program
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
	expect 2 strace -f -o "$TMP/trace" -P "$PWD/program" -e inject=pread64:error=EIO cudacfg why ./program
	[[ $(unwrapped <<<"$stderr") == *"program cannot be read: "*"I/O error" ]] || fail "$stderr"
}

@test "a full disk, and a limit on file size" {
	need unshare
	unshare -rm true || missing "user namespaces"
	prepare_write
	expect 2 unshare -rm sh -c "mount -t tmpfs -o size=8k none home && cp $TMP/old $RC && head -c 4096 /dev/zero >home/filler
		cudacfg write --root $R $RC; status=\$?; cmp $TMP/old $RC && ls -A home && exit \$status"
	says "No space left on device"
	equal "$output" $'.theanorc\nfiller'
	cp "$TMP/old" "$RC"
	expect 2 bash -c "set -o pipefail; (ulimit -f 0; exec cudacfg write --root $R $RC) 2>&1 | cat"
	says "File too large"
	cmp "$TMP/old" "$RC"
}

@test "twenty writers race, and a reader never sees a part" {
	prepare_write
	fake_stack "$R/opt/cuda" 9.2 7.1.4
	cp "$TMP/old" "$TMP/other.theanorc"
	cudacfg write --root "$R" --cuda 9 "$TMP/other.theanorc"
	rm home/.[a-z]*
	cp "$TMP/old" "$RC"
	writers=()
	for writer in {1..20}; do
		cudacfg write --root "$R" --cuda $((9 + writer % 2)) "$RC" &>/dev/null 3>&- &
		writers+=($!)
		cp "$RC" "$TMP/seen$writer"
	done
	for writer in "${writers[@]}"; do
		wait "$writer"
	done
	for seen in "$RC" "$TMP"/seen*; do
		cmp -s "$seen" "$TMP/old" || cmp -s "$seen" "$TMP/new" || cmp "$seen" "$TMP/other.theanorc"
	done
	cmp "$RC.cudacfg-orig~" "$TMP/old"
	equal "$(find home -name '.cudacfg-*')" ""
}

@test "any one open, read or listing may fail during a scan, as when files vanish" {
	need strace
	prepare_write
	for call in openat pread64 getdents64 readlink; do
		strace -o trace -y -e trace="$call" cudacfg detect --root "$R" >/dev/null
		while read -r number; do
			status=0
			strace -o /dev/null -e inject="$call:error=ENOENT:when=$number" cudacfg detect --json --root "$R" >report 2>said || status=$?
			((status <= 1)) && jq -e .schema report >/dev/null || grep -q "cannot use the root" said || fail "$call $number: $status"
		done < <(grep -n "$R" trace | grep -v ENOENT | cut -d: -f1)
	done
}

@test "a user who is not root, with unreadable folders and a read-only file" {
	as_user=()
	((EUID)) || as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	top=$(mktemp -d /tmp/cudacfg-test.XXXXXX)
	cp "$CUDACFG" "$top"
	fake_stack "$top/root/usr/local/cuda-10.2" 10.2 7.6.5
	fake_stack "$top/root/usr/local/cuda-12.4" 12.4 9.1.0
	put "$top/mine/.theanorc" "[global]"
	((EUID)) || chown -R 65534 "$top/mine"
	chmod -R a+rX "$top"
	chmod 0 "$top/root/usr/local/cuda-12.4"
	chmod a-w "$top/mine/.theanorc"
	cd /
	expect 0 "${as_user[@]}" "$top/cudacfg" detect --json --root "$top/root" --search /usr
	selected 10.2 7.6.5
	says "cuda-12.4 is not readable by this user"
	for path in "$top/mine/.theanorc" /usr/x.pc; do
		expect 2 "${as_user[@]}" "$top/cudacfg" write --root "$top/root" "$path"
		says "$path: Permission denied"
	done
	chmod 755 "$top/root/usr/local/cuda-12.4"
	rm -rf "$top"
}

@test "an empty environment, no HOME, a deleted working folder and another locale" {
	fake_stack "$TMP/cuda" 12.4 9.1.0
	wanted=$(cudacfg flags --cuda "$TMP/cuda")
	expect 0 env -i "$CUDACFG" flags --cuda "$TMP/cuda"
	equal "$output" "$wanted"
	expect 2 env -i "$CUDACFG" write --format pkg-config
	says "HOME, which is not set"
	expect 0 env LC_ALL=tr_TR.UTF-8 cudacfg flags --cuda "$TMP/cuda" --gpu "TITAN V"
	equal "$output" "$wanted"
	rmdir "$PWD"
	expect 0 cudacfg flags --cuda "$TMP/cuda"
	equal "$output" "$wanted"
}

@test "a closed or full stdout is an error, and damages no file" {
	prepare_write
	for command in detect "detect --json" flags "write --format sh -"; do
		expect 2 sh -c "cudacfg $command --root $R >/dev/full"
		says "cannot write to standard output: No space left on device"
		expect 2 sh -c "cudacfg $command --root $R >&-"
	done
	cp "$TMP/old" "$RC"
	expect 2 sh -c "cudacfg write --root $R $RC <&- >&- 2>&-"
	cmp "$RC" "$TMP/new"
}

# AddressSanitizer reserves terabytes of address space, so it cannot run under a cap on that.
capped() {
	(
		is_sanitized || ulimit -v "${CAP_MB:-100}000"
		ulimit -t 30
		exec cudacfg "$@"
	)
}

@test "past a limit comes a quick refusal, within a cap on memory and time" {
	fake_stack "$R/usr/local/cuda" 10.2 7.6.5
	truncate -s 20G huge.theanorc huge.conf huge.json
	expect 2 capped write --root "$R" huge.theanorc
	says "larger than the limit of 1 MiB"
	expect 2 capped write --root "$R" --template huge.conf x.sh
	says "larger than the limit of 1 MiB"
	expect 2 capped detect --config huge.conf
	says "larger than the limit of 64 KiB"
	expect 2 capped diff huge.json
	says "larger than the limit of 160 MiB"
	CAP_MB=800 expect 2 capped diff </dev/zero
	says "larger than the limit of 160 MiB"
	yes '# comment' | head -n 10001 >long.theanorc
	expect 2 capped write --root "$R" long.theanorc
	says "longer than the limit of 10000 lines"
	mkdir -p "deep$(printf '/d%.0s' {1..130})"
	expect 2 capped detect --search deep
	says "deeper than the limit of 128 folders"
	truncate -s 20G "$R/usr/local/cuda/"{include/cudnn.h,version.json} "$R/usr/local/cuda/lib64/libcudnn.so.7"
	expect 0 capped detect --root "$R"
	says "cudnn.h is larger than the limit of 4 MiB"
}

@test "just under a limit, the worst input still fits the cap" {
	fake_stack "$R/usr/local/cuda" 10.2 7.6.5
	(echo '[dnn]' && seq -f 'key%g = value' 9900 && yes '[dnn]' | head -n 90) >big.theanorc
	CAP_MB=400 expect 0 capped write --root "$R" big.theanorc
	expect 0 capped explain --no-scan < <(seq -f 'libcublas.so.%g: cannot open shared object file' 20000 && yes 'g++ -c x.cc' | head -c 300M)
}
