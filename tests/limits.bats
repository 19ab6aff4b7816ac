#!/usr/bin/env bats
# The limits on input, and input that would grow much faster than its size.
# shellcheck disable=SC2016
load helpers

# repeat COUNT TEXT: the text that many times, with each @N as its number.
repeat() {
	awk -v count="$1" -v text="$2" 'BEGIN {
		parts = split(text, part, "@N")
		for (i = 1; i <= count; i++)
			for (j = 1; j <= parts; j++)
				printf "%s%s", part[j], j < parts ? i : ""
	}'
}

# lean STATUS COMMAND...: expect, within 100 MB of address space. A sanitizer takes more by itself.
lean() {
	if is_sanitized; then
		expect "$@"
	else
		expect "$1" bash -c 'ulimit -v 100000 && exec "$@"' - "${@:2}"
	fi
}

# list STATUS: check -r on list.txt.
list() {
	lean "$1" cudacfg check --json -r list.txt --gpu A100 --driver 535
}

# built STATUS: check --build on the folder b.
built() {
	lean "$1" cudacfg check --json --build b
}

# ninja_command TEXT: a build of that one command.
ninja_command() {
	put b/build.ninja 'rule r' "  command = $1" 'build o: r'
}

# A stack, and beside it a cuDNN in $TMP/other that a build must not use.
stack_and_rival() {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_cudnn "$TMP/other" 8.9.7 12.4
}

# A package whose compiled module needs a library that is not there, and that only its source imports.
broken_extension() {
	fake_package "$TMP/env" a 1.0
	fake "$TMP/libcudart.so.12"
	fake "$SP/a/_C.so" -Wl,--no-as-needed "$TMP/libcudart.so.12"
	put "$SP/a-1.0.dist-info/RECORD" a/_C.so,,
	put "$SP/a/__init__.py" 'from . import _C'
}

# imported STATUS: check on that environment.
imported() {
	lean "$1" cudacfg check --json --python "$TMP/env" --gpu T4 --driver 535
}

@test "a list: its size, its lines and its files count together" {
	truncate -s 17M list.txt
	list 2
	says "list.txt is larger than the limit of 16 MiB"
	repeat 9000 "#$(repeat 1000 x)\n" >half.txt
	cp half.txt other.txt
	expect 2 cudacfg check -r other.txt -r half.txt
	says "with half.txt, the list is larger than the limit of 16 MiB"
	{ echo torch==2.4.1 && repeat 199999 '\n'; } >list.txt
	list 0
	echo numpy >>list.txt
	list 2
	says "limit of 200000 lines"
	for i in {1..200}; do
		echo "-r $((i + 1)).txt" >"$i.txt"
	done
	echo '-r 1.txt' >list.txt
	list 2
	says "199.txt:1" "limit of 200 files"
}

@test "a list: the requirements on one package, and a marker's brackets" {
	repeat 100 'torch!=1.@N\n' >list.txt
	repeat 500 'torch!=1.1\n' >>list.txt
	list 77
	echo 'torch<9' >>list.txt
	list 2
	says list.txt:601 "limit of 100 requirements"
	repeat 101 'nvidia-cudnn-cu@N\n' >list.txt
	list 2
	says "limit of 100 requirements"
	echo "torch==2$(repeat 600 .0)" >list.txt
	list 2
	says "limit of 1 KiB"
	echo "torch; $(repeat 101 '(')os_name == 'posix'$(repeat 101 ')')" >list.txt
	list 2
	says "brackets are nested deeper than the limit of 100"
}

@test "a build: no file that is too large is passed over" {
	stack_and_rival
	for file in t/{flags.make,build.make,link.txt} CMakeFiles/TargetDirectories.txt a.rsp a_generated_a.cmake \
		CMakeCache.txt build.ninja meson-info/intro-buildoptions.json; do
		put b/Makefile ''
		put b/CMakeFiles/TargetDirectories.txt "$PWD/b/t"
		put b/t/link.txt "cc @$PWD/b/a.rsp" "cmake -P $PWD/b/a_generated_a.cmake"
		put "b/$file" "$(repeat 2000 x)"
		truncate -s 257M "b/$file"
		built 2
		says "$file is larger than the limit of 256 MiB"
		rm -r b
	done
	put b/compile_commands.json "[$(repeat 1000000 '{},'){}]"
	built 2
	says "limit of 1000000 objects"
}

@test "a build: its commands may not outgrow its files" {
	stack_and_rival
	put b/build.ninja 'a = x x' "$(repeat 24 'a = $a$a\n')" 'rule r' '  command = cc $a' 'build o: r'
	built 2
	says "limit of 200 times the size of its files"
	ninja_command "cc $(repeat 5000 x)"
	repeat 500 'build o: r\n' >>b/build.ninja
	built 2
	says "limit of 200 times"
	put b/a.rsp "$(repeat 3000 x)"
	ninja_command "cc $(repeat 500 '@a.rsp ')"
	built 2
	says "limit of 200 times"
	ninja_command "$(repeat 2100 'cd a && ')cc"
	built 2
	says "limit of 4095 bytes"
	rm b/build.ninja
	put b/Makefile ''
	put b/CMakeFiles/TargetDirectories.txt "$PWD/b/t"
	put b/t/flags.make "C_FLAGS = $(repeat 9000 x)"
	put b/t/build.make "$(repeat 500 '\tcc $(C_FLAGS) -c a.c\n')"
	built 2
	says "limit of 200 times"
}

@test "a build: files that name each other" {
	stack_and_rival
	ninja_command "cc @a.rsp"
	put b/a.rsp @b.rsp
	put b/b.rsp "$TMP/other/lib64/libcudnn.so"
	built 1
	says "$TMP/other/lib64/libcudnn.so.8"
	put b/b.rsp @a.rsp
	built 2
	says "response files are nested deeper than the limit of 32"
	for i in {1..33}; do
		echo "include $((i + 1)).ninja" >"b/$i.ninja"
	done
	put b/build.ninja 'include 1.ninja'
	built 2
	says "33.ninja: Ninja files are nested deeper than the limit of 32"
}

@test "a build: a source is followed whatever its size, and as deep as GCC goes" {
	stack_and_rival
	ninja_command "cc -I$TMP/other/include -c a.c"
	put b/a.c '#include <cudnn.h>'
	truncate -s 33M b/a.c
	built 1
	says "$TMP/other/include/cudnn.h"
	put b/a.c '#include "1.h"'
	for i in {1..197}; do
		echo "#include \"$((i + 1)).h\"" >"b/$i.h"
	done
	put b/198.h '#include <cudnn.h>'
	cc -E -I"$TMP/other/include" b/a.c >/dev/null
	built 1
	says "$TMP/other/include/cudnn.h"
}

@test "a build: long commands and long macros take little memory" {
	stack_and_rival
	ninja_command "cc $(repeat 2000 'a@N.c -DA@N -Ii@N -lcudnn -L@N ') -I$TMP/other/include a.c"
	put b/a.c "#define A $(repeat 50000 x)" "$(repeat 2000 '#if A\n#include <h@N>\n#endif\n')" '#include <cudnn.h>'
	built 1
	says "$TMP/other/include/cudnn.h"
}

@test "a package: long sources, and a finder that is named again and again, take little memory" {
	broken_extension
	repeat 300000 '#' >"$SP/__editable__.py"
	repeat 1000 'import __editable__\n' >"$SP/a.pth"
	repeat 5000 'import (\n' >>"$SP/a/__init__.py"
	imported 1
	verdicts a:false
}

@test "a package: only sources count against the limit on imports, whatever their size" {
	broken_extension
	put "$SP/a/__init__.py" "from . import $(repeat 700 'name@N, ')last"
	{ repeat 1100 "#$(repeat 1000 x)\n" && echo 'from . import _C'; } >"$SP/a/last.py"
	imported 1
	verdicts a:false
}

@test "an rc file: repairs take little memory, and a section's name has a limit" {
	fake_stack "$R/usr/local/cuda" 10.2 7.6.5
	{ echo "[$(repeat 200 s)]" && repeat 3000 'k@N = 1\n' && repeat 3 '[a]\n'; } >.theanorc
	lean 0 cudacfg write --root "$R" .theanorc
	equal "$(grep -c '^\[a\]' .theanorc)" 1
	{ echo "[$(repeat 80000 s)]" && repeat 9000 'k@N = 1\n'; } >.theanorc
	lean 2 cudacfg write --root "$R" .theanorc
	says .theanorc:1:
}

@test "GPU code: containers that each hold all the rest cannot be told" {
	# A container's header, then that of a PTX entry for sm_90 whose payload is the next header.
	python3 - >code <<-'END'
		import struct, sys
		for left in range(2000, -1, -1):
		    sys.stdout.buffer.write(b"\x50\xed\x55\xba\1\0\x10\0" + struct.pack("<QHHIQ12xI32x", left * 80, 1, 0x101, 64, 16, 90))
	END
	ld -r -b binary -z noexecstack code -o hidden.o
	head -c 16080 code | tail -c 80 >one
	printf '\x50\0\0\0' | dd of=one bs=1 seek=8 conv=notrunc status=none
	head -c 16 /dev/zero >>one
	objcopy --add-section .nv_fatbin=one hidden.o
	expect 77 cudacfg why --json hidden.o --gpu T4
	json '.findings[].id' gpu-code-unknown
}

@test "symbols: a hash chain that leads to one long name for ever takes little memory" {
	fake_stack "$R/usr/local/cuda" 12.4 9.1.0
	library=$R/usr/local/cuda/lib64/libcudart.so.12
	cc -shared -nostdlib -Wl,--hash-style=sysv,-soname,libcudart.so.12 -x c - -o "$library" <<<"int $(repeat 60000 x);"
	printf '\1\0\0\0%.0s' {1..5} >table
	objcopy --update-section .hash=table "$library"
	lean 0 cudacfg detect --json --root "$R"
	json '.toolkits[].root' /usr/local/cuda
}

@test "a process: many libraries and a long search path take little memory" {
	fake_cudnn "$TMP/dnn" 7.6.5 10.2
	lean 0 env PLACES="$(repeat 4000 /@N:)$TMP/dnn/lib64" python3 -c 'import os, subprocess, sys
holder = """import ctypes, mmap, sys
ctypes.CDLL("libcudnn.so.7")
maps = []
for number in range(500):
    with open(f"{number}.so", "w+b", 0) as file:
        maps.append(mmap.mmap(file.fileno(), file.write(b"x")))
print(flush=True)
sys.stdin.read()"""
with subprocess.Popen([sys.executable, "-c", holder], stdin=-1, stdout=-1, env={"LD_LIBRARY_PATH": os.environ["PLACES"]}) as child:
    child.stdout.readline()
    sys.exit(subprocess.call(["cudacfg", "why", "--json", "--pid", str(child.pid)]))'
	json '.libraries[] | select(.name == "libcudnn.so.7").via' LD_LIBRARY_PATH
}

@test "as people save them: a list" {
	for text in 'torch==2.4.1\xc2\xa0' 'torch (>= 2.4, == v2.4.1) ;' '--requirem base.txt' \
		'torch==2.4.1; "lin" in sys_platform and "3" < python_version\ntorch==2.2.0; "darwin" == sys_platform'; do
		printf '%b\r\n' "$text" >list.txt
		echo torch==2.4.1 >base.txt
		list 0
		json '.consumers[] | .version, .ok' "2.4.1 true"
	done
	for text in '- torch==2.4.1' '-torch==2.4.1' 'torch==2.4.1 numpy' 'torch==2.4.1#new' 'torch==2.4.1\xc2\xb9' \
		'torch;2.4.1' 'torch==2.4.1; numpy' 'pytorch=2.4.1#new'; do
		printf '%b\n' numpy "$text" >list.txt
		list 2
		says list.txt:2
	done
}

@test "as people save them: a build folder and its sources" {
	stack_and_rival
	for encoding in UTF-8 UTF-16LE; do
		put b/Makefile ''
		while IFS='|' read -r file text; do
			mkdir -p "b/${file%/*}"
			printf '\xef\xbb\xbf%b\r\n' "$text" | iconv -f UTF-8 -t "$encoding" >"b/$file"
		done <<-END
			CMakeFiles/TargetDirectories.txt|$PWD/b/t
			t/flags.make|C_FLAGS=@a.rsp
			t/build.make|\r\n\tcc \$(C_FLAGS) -c a.c
			./a.rsp|-I$TMP/other/include
		END
		printf '#if 0 || \\\r\n 1\r\n#include \\ \r\n <cudnn.h>\r\n#endif\r\n' >b/a.c
		cc -M -I"$TMP/other/include" b/a.c 2>/dev/null | grep -q other/include/cudnn.h
		built 1
		json '.build.files[].path' "$TMP/other/include/cudnn.h"
	done
	printf 'rule r\r  command = cc @a.rsp $\r  -c a.c\rbuild o: r\r' >b/build.ninja
	built 1
	json '.build.files[].path' "$TMP/other/include/cudnn.h"
}

@test "as people save them: Python source" {
	broken_extension
	for text in 'import os\rfrom . import _C\r' 'import os; from . import _C' 'from\t.\timport _C' \
		'from . import (b,\r\n  _C)\r\n'; do
		printf '%b' "$text" >"$SP/a/__init__.py"
		imported 1
		verdicts a:false
	done
}

@test "as people save them: a package's records" {
	broken_extension
	fake_package "$TMP/env" torch 2.4.1
	fake "$SP/torch/lib/libc10.so"
	fake "$SP/a/_C.so" -Wl,--no-as-needed "$SP/torch/lib/libc10.so"
	for text in 'Name: a\r\nrequires-dist:\ttorch==2.2\r\n' 'Name: a\nRequires-Dist: torch\n  ==2.2\n'; do
		printf '%b' "$text" >"$SP/a-1.0.dist-info/METADATA"
		run cudacfg check --python "$TMP/env"
		[[ $output == *"is made for torch==2.2"* ]] || fail "$text" "$output"
	done
	printf 'Name: a\r\n\r\nAn example:\r\nRequires-Dist: torch==2.2\r\n' >"$SP/a-1.0.dist-info/METADATA"
	run cudacfg check --python "$TMP/env"
	never_says "torch==2.2"
}

@test "as people save them: pyvenv.cfg" {
	broken_extension
	base=$TMP/$(repeat 40 long/)"base ;1"
	mkdir -p "$base" "$TMP/venv/lib/python3.11/site-packages"
	mv "$TMP/env/lib" "$base"
	printf '\xef\xbb\xbfhome = %s\r\ninclude-system-site-packages = true\r\n' "$base/bin" >"$TMP/venv/pyvenv.cfg"
	expect 1 cudacfg check --json --python "$TMP/venv" --gpu T4 --driver 535
	verdicts a:false
}

@test "as people save them: a project's manifest" {
	fake_package "$PWD/.venv" onnxruntime_gpu 1.20.1
	fake_package "$PWD/.venv" onnxruntime 1.20.1
	touch poetry.lock
	while IFS='|' read -r named text; do
		printf '\xef\xbb\xbf[tool.poetry.dependencies]\r\n%b\r\n' "$text" >pyproject.toml
		expect 1 cudacfg check --json --python .venv --gpu T4 --driver 535
		json 'any(.findings[].fix // ""; test("poetry remove"))' "$named"
	done <<-'END'
		true|\tONNXRuntime = "*"
		true|[tool.poetry.dependencies.onnxruntime]
		false|# "onnxruntime" is gone
		false|onnxruntime-extensions = "*"
	END
}

@test "an rc file: a hundred repairs among thousands of keys take little memory" {
	fake_stack "$R/usr/local/cuda" 10.2 7.6.5
	{ echo "[$(repeat 200 s)]" && repeat 9000 'k@N = 1\n' && repeat 99 'z = 1\n'; } >.theanorc
	lean 0 cudacfg write --root "$R" .theanorc
	equal "$(grep -c '^z' .theanorc)" 1
	repeat 1000000 '\n' >.theanorc
	lean 2 cudacfg write --root "$R" .theanorc
	says "limit of 10000 lines"
	echo "[$(repeat 201 s)]" >.theanorc
	lean 2 cudacfg write --root "$R" .theanorc
	says "limit of 200 bytes"
}

@test "a package: a list of files with a byte-order mark, or all on one line" {
	broken_extension
	printf '\xef\xbb\xbfa/_C.so,,\r\n' >"$SP/a-1.0.dist-info/RECORD"
	put "$SP/b-1.0.dist-info/RECORD" "$(repeat 6000 a.so,)"
	imported 1
	verdicts a:false
}
