#!/usr/bin/env bats
# Each format is used by its real consumer, with another cuDNN first on LD_LIBRARY_PATH.
load helpers

# The real CUDA 12.9 is to be used, and the real CUDA 13 lies in wait.
ambush() {
	install_real "$CU129" "$CU130"
	export LD_LIBRARY_PATH=$CU130/lib CPATH=$CU130/include LIBRARY_PATH=$CU130/lib
	OURS=$CU129
}

# A real cuDNN, cut down to what conv.c calls, in a folder of an awkward name.
awkward_install() {
	need "$CU130"
	OURS=$TMP/$1
	mkdir -p "$OURS/lib64"
	fake_cudnn_libraries "$OURS/lib64" 9.19.0 13.0
	cp "$CU130"/lib/libcud{nn{,_graph,_ops,_cnn}.so.9,art.so.13} "$OURS/lib64"
	cp -r "$CU130/include" "$OURS"
}

uses_ours() {
	expect 0 "$@"
	cudnn_mapped_from "$OURS"
}

# Each of these writes its format, and has the real consumer build and run conv.c.
use_pkg_config() {
	cudacfg write --cuda "$OURS" pc/cudnn-env.pc
	pkg-config --validate pc/cudnn-env.pc
	eval "cc $CONV -o app $(PKG_CONFIG_PATH=pc pkg-config --cflags --libs cudnn-env)"
	uses_ours ./app
}

use_sh() {
	cudacfg write --cuda "$OURS" env.sh
	uses_ours dash -uc ". ./env.sh; env >once; . ./env.sh; env | cmp - once && cc $CONV -lcudnn -o app && ./app"
}

use_fish() {
	cudacfg write --cuda "$OURS" env.fish
	uses_ours fish --no-config -c "source env.fish; env >once; source env.fish; env | cmp - once; and cc $CONV -lcudnn -o app; and ./app"
}

use_cmake() {
	cudacfg write --cuda "$OURS" cuda.cmake
	put ./CMakeLists.txt 'cmake_minimum_required(VERSION 3.18)' 'project(p C)' "add_executable(app $CONV)" \
		"target_include_directories(app PRIVATE \${CUDACFG_INCLUDE_DIRS})" "target_link_libraries(app PRIVATE \${CUDACFG_LIBS})"
	rm -rf b
	cmake -G Ninja -B b "${1:--C}" cuda.cmake
	cmake --build b
	uses_ours b/app
}

use_meson() {
	cudacfg write --cuda "$OURS" native.ini
	cp "$CONV" .
	put ./meson.build "project('p', 'c')" "executable('app', 'conv.c')"
	rm -rf b
	meson setup --native-file native.ini b
	ninja -C b
	uses_ours b/app
}

use_make() {
	cudacfg write --cuda "$OURS" cuda.mk
	put ./Makefile 'include cuda.mk' "app: ; cc \$(CUDNN_CFLAGS) $CONV \$(CUDNN_LIBS) -o app"
	make -B app
	uses_ours ./app
}

use_modules() {
	cudacfg write --cuda "$OURS" modulefiles/cudnn/ours
	for program in "/usr/bin/tclsh $(echo /usr/lib/*/modulecmd.tcl)" "$LMOD/lmod/lmod/libexec/lmod"; do
		MODULEPATH=$PWD/modulefiles PATH=$PATH:$LMOD/bin uses_ours bash -c "eval \"\$($program bash load cudnn/ours)\" &&
			cc $CONV -lcudnn -o app && ./app && eval \"\$($program bash unload cudnn/ours)\" && [[ -z \$CUDA_HOME ]]"
	done
}

@test "pkg-config: gcc, clang and nvcc, its variables and its version" {
	need pkg-config clang
	ambush
	use_pkg_config
	export PKG_CONFIG_PATH=pc
	eval "clang $CONV -o app $(pkg-config --cflags --libs cudnn-env)"
	uses_ours ./app
	cp "$CONV" conv.cu
	eval "$(pkg-config --variable=nvcc cudnn-env) $(pkg-config --cflags cudnn-env) -c conv.cu"
	eval "$(pkg-config --variable=nvcc cudnn-env) $(pkg-config --variable=nvcc_flags cudnn-env) conv.o -o app $(pkg-config --variable=nvcc_libs cudnn-env)"
	uses_ours ./app
	equal "$(pkg-config --variable=cuda_version cudnn-env) $(pkg-config --variable=arch cudnn-env)" "12.9 sm_50"
	expect 0 pkg-config --atleast-version=9.10 cudnn-env
	expect 1 pkg-config --atleast-version=9.11 cudnn-env
}

@test "sh and fish, sourced twice" {
	need dash fish shellcheck
	ambush
	use_sh
	shellcheck --shell=sh env.sh
	use_fish
}

@test "conda: activating applies the stack, and deactivating restores everything" {
	PATH=$ORIGINAL_PATH need micromamba
	ambush
	mkdir -p env/conda-meta
	CONDA_PREFIX=$PWD/env cudacfg write --format conda --cuda "$OURS"
	show="printenv | grep -E '^(CUD|_CUD|LD_|CPATH|LIBRARY|NVCC)' | sort"
	CUDA_HOME="my own" uses_ours bash -ec "eval \"\$($(PATH=$ORIGINAL_PATH command -v micromamba) shell hook --shell bash)\"
		$show >before; micromamba activate $PWD/env; cc $CONV -lcudnn; ./a.out; micromamba deactivate; $show | cmp - before"
}

@test "CMake, as an initial cache and as a toolchain file" {
	need cmake ninja
	ambush
	use_cmake
	use_cmake --toolchain
	[[ $(sed -n 's/^CMAKE_CUDA_COMPILER:FILEPATH=//p' b/CMakeCache.txt) -ef $CU129/bin/nvcc ]]
}

@test "Meson and Make" {
	need meson ninja make
	ambush
	use_meson
	use_make
}

@test "a modulefile, in Environment Modules and in Lmod" {
	need tclsh "$LMOD"
	ambush
	use_modules
}

@test "the Autoconf macro" {
	need autoreconf make
	ambush
	cp "$CONV" .
	put ./configure.ac 'AC_INIT([p], [1])' 'AM_INIT_AUTOMAKE([foreign])' 'AC_PROG_CC' "CUDACFG_CHECK([--cudnn '>=9'])" \
		'AC_CONFIG_FILES([Makefile])' 'AC_OUTPUT'
	put ./Makefile.am 'bin_PROGRAMS = conv' "conv_CPPFLAGS = \$(CUDNN_CFLAGS)" "conv_LDADD = \$(CUDNN_LIBS)"
	ACLOCAL_PATH=$SOURCE/m4 autoreconf -i
	expect 1 ./configure --with-cuda=11
	says "CUDA 11 not found"
	./configure --with-cuda=12 --with-cuda-arch=8.6
	grep -qx "NVCC = $CU129/bin/nvcc" Makefile
	grep -q '^NVCC_FLAGS = .*-arch=sm_86' Makefile
	make
	uses_ours ./conv
}

@test "cudacfg.conf holds a team to the present versions" {
	fake_stack "$HOME/cuda-a" 12.4 9.1.0
	expect 0 cudacfg write --arch sm_86 cudacfg.conf
	fake_stack "$HOME/cuda-b" 12.9 9.10.2
	expect 0 cudacfg detect --json
	selected 12.4 9.1.0
	json '.selected.arch[]' sm_86
	expect 0 cudacfg write --check cudacfg.conf
}

@test "spaces, %, # and non-ASCII letters work in every format" {
	need pkg-config dash fish cmake meson ninja make tclsh "$LMOD"
	awkward_install "my cuda #1 100% é"
	for format in pkg_config sh fish cmake meson make modules; do
		"use_$format"
	done
}

@test "quotes, \$ and ; work where a format can hold them, and are refused where not" {
	need dash fish make
	awkward_install "it's \"\$(touch ran)\" \`touch ran\`"
	for format in sh fish make; do
		"use_$format"
	done
	eval "cc $CONV -o app $(cudacfg flags --cuda "$OURS")"
	uses_ours ./app
	for name in x.pc x.ini x.module; do
		expect 2 cudacfg write --cuda "$OURS" "$name"
		says "format cannot hold"
		[[ ! -e $name ]]
	done
	expect 2 cudacfg flags --nvcc --cuda "$OURS"
	says "nvcc would hand to a shell"
	[[ ! -e ran ]]
	mv "$OURS" "$TMP/a;b"
	expect 2 cudacfg write --cuda "$TMP/a;b" x.cmake
	expect 2 cudacfg write --cuda "$TMP/a;b" x.sh
	mv "$TMP/a;b" "$TMP/a:b"
	expect 2 cudacfg flags --cuda "$TMP/a:b"
	says "an rpath cannot contain"
}

@test "real nvcc takes a path with spaces" {
	awkward_install "my cuda"
	cp "$CONV" conv.cu
	eval "$CU130/bin/nvcc conv.cu -o app $(cudacfg flags --nvcc --cuda "$OURS")"
	uses_ours ./app
}

@test "--dry-run shows a diff that patch accepts, and --check tells when a file is stale" {
	need patch
	fake_stack "$HOME/cuda-a" 12.4 9.1.0
	expect 1 cudacfg write --check new/env.sh
	expect 0 cudacfg write --dry-run new/env.sh
	says "--- /dev/null" "+export CUDA_HOME="
	[[ ! -e new ]]
	cudacfg write env.sh
	expect 0 cudacfg write --check env.sh
	equal "$output$stderr" ""
	fake_stack "$HOME/cuda-b" 12.9 9.10.2
	expect 1 cudacfg write --check env.sh
	cudacfg write --dry-run env.sh >change
	patch env.sh change
	expect 0 cudacfg write --check env.sh
	cudacfg write --format sh - | cmp - env.sh
}

@test "backups, mode, owner and links are kept" {
	fake_stack "$HOME/cuda-a" 10.1 7.6.4
	fake_stack "$HOME/cuda-b" 10.2 7.6.5
	put dotfiles/rc "# the first original"
	chmod 640 dotfiles/rc
	((EUID)) || chown 1234:5678 dotfiles/rc
	before=$(stat -c '%a %u %g' dotfiles/rc)
	ln -s dotfiles/rc .theanorc
	cudacfg write --cuda 10.1 .theanorc
	cp dotfiles/rc second
	cudacfg write .theanorc
	[[ -L .theanorc ]]
	equal "$(stat -c '%a %u %g' dotfiles/rc)" "$before"
	equal "$(<dotfiles/rc.cudacfg-orig~)" "# the first original"
	cmp second dotfiles/rc.cudacfg-prev~
	umask 027
	ln -s not-yet.pc link.pc
	cudacfg write link.pc
	equal "$(stat -c %a not-yet.pc)" 640
}

@test "someone else's file needs --force, and a FIFO or a folder is refused" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	echo mine >env.sh
	expect 2 cudacfg write env.sh
	says "--force replaces it"
	equal "$(<env.sh)" mine
	expect 0 cudacfg write --force --json env.sh
	json '.files[] | .format, .status, .backup' "sh updated $PWD/env.sh.cudacfg-orig~"
	mkfifo pipe.pc
	mkdir dir.pc
	for name in pipe.pc dir.pc; do
		expect 2 timeout 20 cudacfg write "$name"
		says "not a regular file"
	done
}

@test "when one of several files is refused, none is written" {
	fake_stack "$HOME/cuda" 10.2 7.6.5
	echo mine >env.sh
	echo 'device = cuda' >.theanorc
	for refused in env.sh .theanorc; do
		expect 2 cudacfg write new/first.pc "$refused"
		says "$refused"
		equal "$(ls -A)" .theanorc$'\n'env.sh
	done
}

@test "one file under two names is written once, and refused if the contents differ" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	put real/a.pc "# mine"
	ln -s real other
	ln -s real/a.pc link.pc
	ln -s real/a.pc link.mk
	expect 2 timeout 20 cudacfg write --force real/a.pc link.mk
	says "named twice"
	equal "$(ls -A real) $(<real/a.pc)" "a.pc # mine"
	expect 0 timeout 20 cudacfg write --force real/a.pc other/a.pc link.pc other/b.mk
	equal "$(cd real && echo *) $(<real/a.pc.cudacfg-orig~)" "a.pc a.pc.cudacfg-orig~ b.mk # mine"
	expect 0 cudacfg write --check link.pc real/b.mk
	expect 2 cudacfg write new.prefix new.prefix/a.pc
	says "one lies inside the other"
	[[ ! -e new.prefix ]]
}

@test "with no path it takes the usual place, and says if pkg-config will not look there" {
	need pkg-config
	fake_stack "$HOME/cuda" 12.4 9.1.0
	expect 0 cudacfg write --format pkg-config
	says "created $HOME/.local/lib/pkgconfig/cudnn-env.pc" "pkg-config does not look there"
	run_quoted "start-up file:"
	expect 0 pkg-config --modversion cudnn-env
	expect 0 cudacfg write --format pkg-config
	never_says "does not look"
}

@test "--pkg-config is the one step that detect names, and pkg-config then finds the selected stack" {
	need pkg-config bwrap
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_stack "$TMP/other place" 11.8 8.9.7
	mkdir local
	system=(bwrap --dev-bind / / --bind "$PWD/local" /usr/local --bind "$TMP" "$TMP")
	expect 0 cudacfg detect --search "$TMP/other place" --cuda 11
	expect 0 "${system[@]}" sh -c "$(grep 'cudacfg write --pkg-config' <<<"$output")"
	says "created /usr/local/"
	never_says "does not look"
	expect 0 "${system[@]}" pkg-config --modversion cudnn-env
	equal "$output" 8.9.7
	expect 0 cudacfg detect --root / --search "$HOME/cuda"
	never_says "To build"
}

@test "--pkg-config updates the file that is found, never hides behind one, and says what to export as a last resort" {
	need pkg-config bwrap
	fake_stack "$HOME/cuda" 12.4 9.1.0
	mkdir locked first last
	locked=(bwrap --dev-bind / / --ro-bind "$PWD/locked" "$PWD/locked")
	usual=$HOME/.local/lib/pkgconfig
	export PKG_CONFIG_LIBDIR=$PWD/last

	PKG_CONFIG_PATH=relative:$PWD/locked expect 0 "${locked[@]}" cudacfg write --pkg-config
	says "created $PWD/last/cudnn-env.pc"
	PKG_CONFIG_PATH=$PWD/first:$usual expect 0 cudacfg write --pkg-config
	says "unchanged $PWD/last/cudnn-env.pc"
	mv last/cudnn-env.pc locked
	PKG_CONFIG_PATH=$PWD/first:$usual expect 0 cudacfg write --pkg-config --dry-run
	says "+++ $usual/cudnn-env.pc"
	PKG_CONFIG_PATH=$PWD/first:$PWD/locked:$usual expect 0 "${locked[@]}" cudacfg write --pkg-config
	says "created $PWD/first/cudnn-env.pc"

	export PKG_CONFIG_PATH=$PWD/locked
	expect 0 "${locked[@]}" cudacfg write --pkg-config
	run_quoted "start-up file:"
	equal "$(pkg-config --variable=pcfiledir cudnn-env)" "$usual"
}

@test "templates can be overridden, and a mistake in one has its line" {
	fake_stack "$HOME/cuda it's" 12.4 9.1.0
	put "$HOME/.config/cudacfg/templates/env.sh" '{{#lib_dirs}}' 'dir={{.}}' '{{/lib_dirs}}' '{{^ccbin}}v={{ cudnn_version }}{{/ccbin}}'
	eval "$(cudacfg write --format sh -)"
	equal "${dir-} ${v-}" "$HOME/cuda it's/lib64 9.1.0"
	put ./bad 'fine' '{{cuda_verison}}'
	expect 2 cudacfg write --template bad x.sh
	says "bad:2: there is no variable 'cuda_verison'"
}
