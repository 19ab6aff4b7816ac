#!/usr/bin/env bats
# Large machines: output and memory grow in step with them.
load helpers

# within MEGABYTES COMMAND...: a sanitizer needs more than any such limit.
within() (
	is_sanitized || ulimit -d $(($1 * 1024))
	"${@:2}"
)

@test "where every pair clashes, each cuDNN is named once" {
	fake_toolkit toolkit 12.4
	fake_cudnn_header toolkit/include 8.9.7
	fake_cudnn cudnn 9.1.0 12.4
	fake_cuda_headers cudnn/include 11.8
	mkdir "$R/opt"
	for i in {1..100}; do
		cp -al toolkit "$R/opt/cuda-$i"
		cp -al cudnn "$R/opt/cudnn-$i"
	done
	expect 1 within 48 cudacfg detect --json --root "$R"
	json '.findings[] | select(.id == "header-lib-mismatch") | .severity, .message, (.evidence | length)' \
		"error headers and libraries would not match with 100 installs of cuDNN 100"

	# The one pair that does not clash is still found, though it ranks last.
	fake_cudnn "$R/opt/cudnn-old" 9.0.0 12.4
	scan
	selected 12.4 9.0.0
}

@test "a library path of 2,000 folders gives what the real loader takes" {
	mkdir -p "$TMP"/modules/package-{1..2000}/lib
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_cudnn_libraries "$TMP/modules/package-1500/lib/glibc-hwcaps/x86-64-v2" 9.2.0 12.4
	fake_cudnn_libraries "$TMP/modules/package-1600/lib" 9.3.0 12.4
	fake_runtime "$TMP/modules/package-1700/lib" 12.2
	put ./app.c 'int main(void) { return 0; }'
	cc app.c -o app -Wl,--no-as-needed -L"$HOME/cuda/lib64" -lcudnn -lcudart
	path=$(printf '%s:' "$TMP"/modules/package-{1..2000}/lib | sed "s|$TMP|..|g")
	loaded=$(LD_LIBRARY_PATH=$path LD_TRACE_LOADED_OBJECTS=1 ./app | awk '/libcud/ { print $3 }' | xargs realpath | xargs)
	expect 0 within 32 env LD_LIBRARY_PATH="$path" cudacfg why app --json
	json '.libraries[] | select(.name == "libcudnn.so.9" or .name == "libcudart.so.12").path' "$loaded"
	expect 0 within 32 env LD_LIBRARY_PATH="$path" cudacfg detect
}

# modules PACKAGES EACH CC-ARGUMENT...: packages whose modules link the CUDA runtime.
modules() {
	need python3
	fake_package "$TMP/env" pip 24.0
	fake_runtime "$TMP/cuda" 12.4
	fake "$TMP/module" -Wl,-soname,"" -Wl,--no-as-needed "$TMP/cuda/libcudart.so.12" "${@:3}"
	python3 - "$SP" "$TMP/module" "$1" "$2" <<-'END'
		import pathlib, shutil, sys
		site, module, packages, each = sys.argv[1:]
		def names(count): return ["m" + str(i).translate(str.maketrans("0123456789", "abcdefghij")) for i in range(int(count))]
		for package in names(packages):
		    folder, record = pathlib.Path(site, package), pathlib.Path(site, package + "-1.0.dist-info")
		    folder.mkdir(), record.mkdir()
		    (folder / "__init__.py").write_text("".join(f"from . import {name}\n" for name in names(each)))
		    (record / "RECORD").write_text("".join(f"{package}/{name}.so,,\n" for name in names(each)))
		    for name in names(each):
		        shutil.copy(module, folder / f"{name}.so")
	END
}

@test "a package with 6,000 modules takes less than 100 MB" {
	modules 1 6000 -Wl,-rpath,"$TMP/cuda"
	expect 0 within 100 cudacfg check "$TMP/env" --json
	verdicts ma:true
}

@test "1,000 broken packages take less than 100 MB" {
	modules 1000 1
	expect 1 within 100 cudacfg check "$TMP/env" --json
	json '[.consumers[] | select(.ok == false)] | length' 1000
}
