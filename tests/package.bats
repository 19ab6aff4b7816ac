#!/usr/bin/env bats
# cudacfg as it is shipped: installed, packaged, and as the README describes it.
load helpers

# A repository with the working tree's files, committed or not.
snapshot() {
	need git autoreconf make
	git -C "$SOURCE" rev-parse 2>/dev/null || skip "needs a git checkout"
	mkdir "$TMP/repository"
	git -C "$SOURCE" ls-files -z --cached --others --exclude-standard |
		tar -C "$SOURCE" --null --ignore-failed-read -cT - | tar -xC "$TMP/repository"
	git -C "$TMP/repository" init -q
	git -C "$TMP/repository" add -A
	git -C "$TMP/repository" -c user.name=test -c user.email=test@localhost commit -qm snapshot
}

does_the_main_job() {
	install_real "$CU129"
	expect 0 "$1" detect
	expect 0 "$1" write ~/.theanorc pc/cudnn-env.pc
	eval "cc $SOURCE/examples/conv.c $(PKG_CONFIG_PATH=pc pkg-config --cflags --libs cudnn-env)"
	expect 0 ./a.out
	cudnn_mapped_from "$CU129"
	expect 77 "$1" verify
}

@test "from a git URL and from the tarball, with the source gone; the standalone build needs only glibc" {
	snapshot
	git clone -q "file://$TMP/repository" clone
	(cd clone && autoreconf -i && ./configure -q --prefix="$TMP/from-git" CFLAGS=-O0 && make -s -j2 install dist)
	tar -xf clone/cudacfg-*.tar.gz
	mkdir build
	(cd build && sh ../cudacfg-*/configure -q --prefix="$TMP/from-tarball" --enable-standalone CFLAGS=-O0 && make -s -j2 install)
	rm -rf clone build cudacfg-* "$TMP/repository"

	does_the_main_job "$TMP/from-git/bin/cudacfg"
	for file in aclocal/cudacfg.m4 man/man1/cudacfg.1 man/man5/cudacfg.conf.5 zsh/site-functions/_cudacfg \
		bash-completion/completions/cudacfg.bash fish/vendor_completions.d/cudacfg.fish; do
		[[ -s $TMP/from-git/share/$file ]] || fail "not installed: $file"
	done
	mv "$TMP/from-tarball/bin/cudacfg" ./alone
	rm -r "$TMP/from-tarball"
	equal "$(readelf -d alone | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' | grep -v '^lib\(dl\|m\|pthread\)\.')" libc.so.6
	does_the_main_job ./alone
}

@test "the kit for a GPU machine works where it is carried, with the stack that it holds" {
	need "$CU102"
	snapshot
	(cd "$TMP/repository" && autoreconf -i && ./configure -q && CFLAGS=-O0 make -s -j2 gpu-kit STACK="$CU102")
	mv "$TMP/repository/gpu-kit" carried
	rm -rf "$TMP/repository"
	expect 77 carried/cudacfg verify --verbose --cuda carried/stack
	cudnn_mapped_from "$PWD/carried/stack"
	expect 77 carried/check-gpu carried/cudacfg
	says "no GPU"
}

rattler_build() {
	RATTLER_CACHE_DIR=$INSTALLS/.rattler CONDA_OVERRIDE_CUDA=12.9 "$INSTALLS/tools/bin/rattler-build" build --log-style plain \
		--output-dir "$TMP/channel" --channel conda-forge --recipe "$@"
}

conda_create() {
	CONDA_PKGS_DIRS=$TMP/packages "$INSTALLS/tools/bin/conda" create --yes --quiet --override-channels \
		--channel "file://$TMP/channel" --prefix "$@"
}

@test "conda: cudacfg's recipe builds, and the example stops on a stack that does not fit" {
	need "$INSTALLS/tools"
	PATH=$ORIGINAL_PATH need micromamba
	snapshot
	rm "$TMP/bin/cudacfg"
	expect 0 rattler_build "$TMP/repository/recipe"

	CUDNN_PIN=8.9 expect 1 rattler_build "$SOURCE/examples/conda"
	says "cudacfg: check failed" "Required: CUDA >=12,<13, cuDNN >=9.1" "--cudnn asks for >=9.1"
	never_says /usr/local/cuda
	expect 0 rattler_build "$SOURCE/examples/conda" --test skip --package-format conda:min
	PATH=$ORIGINAL_PATH CONDA_OVERRIDE_CUDA=12.9 micromamba create --quiet --yes --root-prefix "$INSTALLS/.mamba" --prefix "$PWD/env" \
		-c "file://$TMP/channel" -c conda-forge cudnn-example
	expect 0 env/bin/conv
	cudnn_mapped_from "$PWD/env"
}

@test "conda: the pre-link check stops an install, with cudacfg's message" {
	need "$INSTALLS/tools"
	expect 0 rattler_build "$SOURCE/examples/pre-link"
	install_real "$CU120"
	expect 1 conda_create "$PWD/refused" needs-cudnn
	says "cudacfg: check failed" "--cudnn asks for >=9.1"
	install_real "$CU129"
	expect 0 conda_create "$PWD/accepted" needs-cudnn
	[[ -e accepted/bin/.needs-cudnn-pre-link.sh && ! -e refused/bin/.needs-cudnn-pre-link.sh ]]
}

@test "the README's commands" {
	need pkg-config
	install_real "$CU129" "$CU102"
	cp "$SOURCE/examples/conv.c" .
	put ./train.py 'raise SystemExit("ImportError: libcudnn.so.7: cannot open shared object file")'
	put ./requirements.txt torch
	put ./kernels.cu '__global__ void kernel(int *p) { *p = 1; }'
	"$CU129/bin/nvcc" -shared -Xcompiler -fPIC -L"$CU129/lib" kernels.cu -o libkernels.so \
		-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
	ln -s "$(command -v python3)" "$TMP/bin/python"
	# The README's own two commands build cudacfg; this suite is running under one of them.
	# shellcheck disable=SC2016
	sed -n '/^```sh$/,/^```$/p' "$SOURCE/README.md" | grep -v -e '^```' -e bootstrap -e '^sudo' >commands
	(($(wc -l <commands) >= 8))
	while read -r command <&4; do
		eval "$command" || [[ $? == 77 && $command == "cudacfg verify"* ]] || fail "failed: $command"
	done 4<commands
	grep -q "$CU102/lib" ~/.theanorc
}
