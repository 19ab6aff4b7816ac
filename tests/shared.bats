#!/usr/bin/env bats
# Writing where others are: teammates, sudo, mounts and locks, and writes that fail half way.
# shellcheck disable=SC2016
load helpers

ANN=61001
BOB=61002
TEAM=61000

teardown() {
	[[ -z ${TOP-} ]] || rm -rf "$TOP"
}

# A toolkit with two cuDNNs that lie apart from it, so that env.sh has a prefix.
stacks() {
	fake_toolkit "$HOME/cuda" 12.4
	fake_cudnn "$HOME/cudnn-a" 9.1.0 12.4
	fake_cudnn "$HOME/cudnn-b" 9.2.0 12.4
}

# The same where other users can reach them and the program. The working folder is the team's.
team() {
	need setpriv
	((EUID == 0)) || missing root
	TOP=$(mktemp -d /tmp/cudacfg-test.XXXXXX)
	mv "$HOME" "$TOP/home"
	HOME=$TOP/home
	stacks
	cp "$CUDACFG" "$TOP/cudacfg"
	chmod -R a+rX "$TOP"
	install -d -m 2775 -g $TEAM "$TOP/project"
	cd "$TOP/project" || return
}

# as USER UMASK ARGUMENT...: cudacfg, run by a member of the team who has a group of their own.
as() {
	(
		umask "$2"
		unset LSAN_OPTIONS
		exec setpriv --reuid "$1" --regid "$1" --groups $TEAM "$TOP/cudacfg" "${@:3}"
	)
}

# Every name below the working folder, with its inode, owner, mode and content.
snapshot() {
	find . -printf '%p %i %U:%G %m %l\n' | sort
	find . -type f -exec cksum {} + | sort
}

# changes_nothing STATUS COMMAND...
changes_nothing() {
	local before
	before=$(snapshot)
	expect "$@"
	equal "$output" ""
	diff <(echo "$before") <(snapshot) || fail "left by: $*"
}

# owners PATH...: each distinct UID:GID at or below them.
owners() {
	find "$@" -printf '%U:%G\n' | sort -u | xargs
}

# set_list access|default PATH GROUP-RIGHTS USER: the list also lets that user read and write.
set_list() {
	python3 -c 'import os, struct, sys
kind, path, group, user = sys.argv[1:]
entries = (1, 6, -1), (2, 6, int(user)), (4, int(group), -1), (16, 6, -1), (32, 0, -1)
os.setxattr(path, "system.posix_acl_" + kind, struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries))' "$@"
}

list_of() {
	python3 -c 'import os, sys
print(*(os.getxattr(sys.argv[1], name).hex() for name in os.listxattr(sys.argv[1]) if name.endswith("acl_access")))' "$1"
}

# mounted BWRAP-OPTION... COMMAND...
mounted() {
	bwrap --dev-bind / / "$@"
}

# LeakSanitizer cannot work under ptrace.
traced() {
	ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 env --default-signal strace -o "$TMP/trace" "$@"
}

# in_background COMMAND...: its process is $writer, and its stderr $TMP/said.
in_background() {
	: >"$TMP/said"
	"$@" >/dev/null 2>"$TMP/said" 3>&- 9<&- &
	writer=$!
}

ends_with() {
	status=0
	wait "$writer" || status=$?
	equal "$status" "$1"
}

waits_for() {
	for _ in {1..400}; do
		! unwrapped <"$TMP/said" | grep -qF "waiting for another process to unlock the folder $1;" || return 0
		kill -0 "$writer" || break
		sleep 0.05
	done
	fail "it did not wait for $1" "$(<"$TMP/said")"
}

@test "a destination that cannot be written leaves no new file, folder, backup or prefix" {
	need bwrap
	stacks
	cudacfg write --cudnn 9.1 old.sh mounted.pc
	mkdir locked
	touch file
	write=(cudacfg write new/deep/env.sh old.sh)
	changes_nothing 2 mounted --ro-bind locked "$PWD/locked" "${write[@]}" locked/b.cmake
	says "Read-only file system"
	changes_nothing 2 mounted --size 4096 --tmpfs "$PWD/locked" sh -c '"$@"; set -- $?; ls -A locked; exit $1' - "${write[@]}" locked/{a,b}.pc
	says "locked/b.pc: No space left on device"
	changes_nothing 2 "${write[@]}" file/b.pc
	says "file/b.pc: Not a directory"
	changes_nothing 2 mounted --ro-bind mounted.pc "$PWD/mounted.pc" "${write[@]}" mounted.pc
	says "this file is mounted read-only"
	changes_nothing 2 mounted --bind locked "$PWD/locked" cudacfg write --format prefix new/cuda .old.sh.prefix locked
	says "it is a mount point; name a folder inside it"
	(echo '[global]' && seq -f '# line %g' 5000) >big.theanorc
	changes_nothing 2 prlimit --fsize=30000 "${write[@]}" big.theanorc
	says "File too large"
}

@test "an immutable file or a folder of somebody else's stops the files before it" {
	team
	need chattr
	mkdir -p env/etc/conda/deactivate.d
	chmod 775 env/etc/conda
	changes_nothing 2 as $ANN 022 write a.pc env/etc/conda/activate.d/cuda.sh
	says "deactivate.d/cuda.sh: Permission denied"
	cudacfg write --cudnn 9.1 b.pc
	chattr +i b.pc
	changes_nothing 2 sh -c 'cudacfg write a.pc b.pc; set -- $?; chattr -i b.pc; exit $1'
	says immutable
}

@test "a failure or a signal at any rename takes back the renames before it, also as on NFS" {
	need strace
	stacks
	cudacfg write --cudnn 9.1 old.sh
	echo '# edited' >>old.sh
	cudacfg write --cudnn 9.1 old.sh
	echo '# edited again' >>old.sh
	cudacfg write --cudnn 9.1 old.sh
	write=(cudacfg write new/env.sh old.sh last.pc)
	for number in {1..8}; do
		changes_nothing 2 traced -e inject=renameat2:error=EINVAL -e inject="rename:error=EDQUOT:when=$number" "${write[@]}"
		says "Disk quota exceeded"
	done
	changes_nothing 2 traced -e inject=rename:error=EIO:when=3 "${write[@]}"
	says "last.pc: Input/output error"
	changes_nothing 143 traced -e inject=renameat2:signal=TERM:when=2 "${write[@]}"
	changes_nothing 138 traced -e inject=rename:signal=USR1:when=3 "${write[@]}"
	changes_nothing 129 traced -e inject=symlinkat:signal=HUP:when=2 "${write[@]}"
	expect 2 traced -e inject=rename:error=EIO:when=3+ "${write[@]}"
	says "old.sh could not be put back" "half done"
	grep -q cudnn-a old.sh.cudacfg-prev~
}

@test "teammates take turns at a file, its backups and its prefix, whatever their umask" {
	team
	as $ANN 077 write --cudnn 9.1 env.sh
	chmod 660 env.sh
	for turn in "$BOB 9.2 $ANN" "$ANN 9.1 $BOB" "$BOB 9.2 $ANN"; do
		read -r user version previous <<<"$turn"
		expect 0 as "$user" 077 write --cudnn "$version" env.sh
		says "env.sh now belongs to user $user instead of user $previous" "prefix now belongs to"
		expect 0 as "$previous" 077 write --check --cudnn "$version" env.sh
	done
	equal "$(stat -c %a:%g env.sh* | xargs)" "660:$TEAM 660:$TEAM 660:$TEAM"
	equal "$(find . -mindepth 1 -maxdepth 1 | wc -l)" 4
	chmod -R g-w .env.sh.prefix
	expect 0 as $ANN 077 write --cudnn 9.1 env.sh
	says "only its owner can remove the old"
	chmod g-w env.sh
	changes_nothing 2 as $BOB 022 write env.sh
	says "env.sh: Permission denied"
}

@test "the group is kept in a folder that is not setgid" {
	team
	chmod g-s .
	as $ANN 002 write --cudnn 9.1 env.sh
	chgrp -hR $TEAM .
	expect 0 as $BOB 077 write env.sh
	equal "$(owners env.sh* .env.sh.prefix)" "$BOB:$TEAM"
	expect 0 as $ANN 077 write --cudnn 9.1 env.sh
	equal "$(owners env.sh .env.sh.prefix) $(find . -mindepth 1 -maxdepth 1 | wc -l)" "$ANN:$TEAM 4"
}

@test "an access list is kept, and a folder's default list goes to new files only" {
	need python3
	team
	as $ANN 022 write --cudnn 9.1 listed.pc plain.pc
	set_list access listed.pc 6 61003
	list=$(list_of listed.pc)
	set_list default . 4 61004
	expect 0 as $ANN 077 write listed.pc plain.pc new.pc
	equal "$(list_of listed.pc) $(list_of listed.pc.cudacfg-orig~)" "$list $list"
	equal "$(list_of plain.pc) $(stat -c %a plain.pc new.pc | xargs)" " 644 660"
	expect 0 as $BOB 077 write --cudnn 9.1 listed.pc
	equal "$(list_of listed.pc) $(owners listed.pc)" "$list $BOB:$TEAM"
}

@test "a file whose owner or group would lose it is overwritten in place" {
	need python3
	team
	as $ANN 022 write --cudnn 9.1 listed.pc private.pc stranger.pc
	set_list access listed.pc 4 $BOB
	chgrp $ANN private.pc && chmod 660 private.pc && set_list access private.pc 6 $BOB
	chown daemon stranger.pc && chmod 664 stranger.pc
	before=$(stat -c '%i %u %g %a' ./*.pc)
	expect 0 as $BOB 022 write ./*.pc
	says "listed.pc was overwritten in place" "a new file the same group" "daemon could not write to it"
	equal "$(stat -c '%i %u %g %a' ./*.pc)" "$before"
	expect 0 cudacfg write --check ./*.pc
	# The team could not read the file, so it must not read the backup.
	expect 1 setpriv --reuid 61003 --regid $TEAM --clear-groups cat private.pc.cudacfg-orig~
}

@test "a sticky folder, and a writable file in a folder that is not" {
	team
	chmod +t .
	as $ANN 002 write --cudnn 9.1 a.pc env.sh
	as $ANN 002 write --cudnn 9.2 a.pc
	as $ANN 002 write --cudnn 9.1 a.pc
	cp a.pc "$TMP/old"
	expect 0 as $BOB 022 write a.pc
	says "its folder is sticky" "a.pc.cudacfg-prev-$BOB~"
	cmp "$TMP/old" a.pc.cudacfg-prev-$BOB~
	equal "$(owners a.pc)" "$ANN:$TEAM"
	expect 0 cudacfg write --check a.pc
	changes_nothing 2 as $BOB 022 write env.sh
	says "its folder is sticky, so only user $ANN can"
	chmod 755 .
	changes_nothing 2 as $BOB 022 write --cudnn 9.1 a.pc
	says "a backup cannot be created in its folder" "copy the result here with cp"
	expect 0 as $BOB 022 write a.pc
	says unchanged
}

@test "under sudo, what is new in a user's folder is the user's, and a system folder stays root's" {
	team
	chown -hR $ANN:$ANN "$HOME"
	ln -s "$PWD/system.pc" "$HOME/link.pc"
	chown -h $ANN:$ANN "$HOME/link.pc"
	expect 0 cudacfg write --cudnn 9.1 "$HOME"/{new/deep/env.sh,a.pc,link.pc} etc/env.sh
	says "$HOME/new was given to user $ANN" "a.pc was given to" "env.sh.prefix was given to"
	never_says "system.pc was given"
	expect 0 cudacfg write "$HOME/new/deep/env.sh"
	expect 0 cudacfg run -- true
	says "$HOME/.local was given to user $ANN"
	expect 0 cudacfg write --cudnn 9.1 --format sh -
	says "$HOME/.local/share/cudacfg/prefixes/cuda12-" "was given to"
	equal "$(owners "$HOME") $(owners .)" "$ANN:$ANN 0:$TEAM"
	expect 0 as $ANN 022 write --cudnn 9.1 "$HOME/new/deep/env.sh"
	chown -hR 0:0 "$HOME"/new/deep/{env.sh,.env.sh.prefix}
	expect 0 cudacfg write --json "$HOME/new/deep/env.sh"
	json '[.files[].notes[] | select(contains("belongs to root, as before"))] | length' 2
}

@test "a mounted file is overwritten in place after a backup, and restored if the write fails" {
	need bwrap strace
	stacks
	(echo '# Generated by cudacfg' && seq 2000) >outside.pc
	cp outside.pc "$TMP/old"
	touch a.pc
	bind=(--bind outside.pc "$PWD/a.pc")
	mkdir .env.sh.prefix
	changes_nothing 2 mounted "${bind[@]}" --tmpfs "$PWD/.env.sh.prefix" cudacfg write a.pc env.sh
	says "it is a mount point"
	changes_nothing 2 traced -f -e inject=ftruncate:error=EIO:when=1 bwrap --dev-bind / / "${bind[@]}" cudacfg write a.pc
	says "a.pc: Input/output error"
	expect 0 mounted "${bind[@]}" cudacfg write a.pc
	says "updated $PWD/a.pc" "overwritten in place" "it is a mount point"
	expect 0 cudacfg write --check outside.pc
	cmp "$TMP/old" a.pc.cudacfg-orig~
}

@test "a prefix in a lower layer of an overlay is refused with a hint that works" {
	need unshare
	stacks
	cudacfg write --cudnn 9.1 lower/env.sh
	mkdir scratch merged
	expect 0 unshare -rm sh -ec 'mount -t tmpfs none scratch; mkdir scratch/upper scratch/work
		mount -t overlay -o lowerdir=lower,upperdir=scratch/upper,workdir=scratch/work,userxattr none merged
		cudacfg write merged/env.sh || echo "refused, leaving [$(ls -A scratch/upper)]"
		rm -r merged/.env.sh.prefix; cudacfg write merged/env.sh'
	says "lower layer" "remove it first" "refused, leaving []" "updated $PWD/merged/env.sh"
}

@test "a writer waits for the lock on a folder, says so, and then reads what is there" {
	need flock
	stacks
	exec 9<.
	flock 9
	in_background cudacfg write a.pc new/b.pc
	waits_for "$PWD"
	kill "$writer"
	ends_with 143
	equal "$(ls -A)" ""
	in_background cudacfg write a.pc
	waits_for "$PWD"
	echo mine >a.pc
	exec 9<&-
	ends_with 2
	equal "$(<a.pc)" mine
}

@test "run waits for the lock on its prefix's folder, even if that is removed meanwhile" {
	need flock
	stacks
	prefixes=$HOME/.local/share/cudacfg/prefixes
	mkdir -p "$prefixes"
	exec 9<"$prefixes"
	flock 9
	in_background cudacfg run -- true
	waits_for "$prefixes"
	rmdir "$prefixes"
	exec 9<&-
	ends_with 0
	ls "$prefixes"/cuda12-*/include/cudnn.h
}

@test "writers that name two folders in opposite orders lock them in one order" {
	need strace
	stacks
	mkdir one two
	traced -y -e trace=flock cudacfg write {one,two}/a.pc one/b.pc
	grep -o '<.*>' "$TMP/trace" >first
	traced -y -e trace=flock cudacfg write {two,one}/a.pc
	equal "$(grep -o '<.*>' "$TMP/trace") $(wc -l <first)" "$(<first) 2"
	for version in 9.1 9.2 9.1; do
		timeout 20 cudacfg write --cudnn $version {one,two}/a.pc >/dev/null 3>&- &
		writers+=($!)
		timeout 20 cudacfg write --cudnn 9.2 {two,one}/a.pc >/dev/null 3>&- &
		writers+=($!)
	done
	for writer in "${writers[@]}"; do
		wait "$writer"
	done
	cmp {one,two}/a.pc
}

@test "under sudo, a reproducer in a user's folder is the user's" {
	team
	chown -hR $ANN:$ANN "$HOME"
	run cudacfg verify --no-gpu --keep "$HOME/bug/kept"
	says "$HOME/bug was given to user $ANN" "build.sh was given to"
	equal "$(owners "$HOME/bug")" "$ANN:$ANN"
}
