#!/usr/bin/env bats
# The folder of links that stands for a stack: what it holds, where it lies, and how it is replaced.
# shellcheck disable=SC2016
load helpers

# A toolkit and a cuDNN that lie apart.
split_stack() {
	fake_toolkit "$HOME/cuda" 12.4
	fake_cudnn "$HOME/cudnn" 9.1.0 12.4
}

@test "a prefix of real wheels has NVIDIA's names, and the real compiler builds with it" {
	need "$WHEELS12"
	expect 0 cudacfg write --json --python "$WHEELS12" --format prefix cuda
	json '.files[] | .format, .status, .prefix' "prefix created $PWD/cuda"
	[[ ! -e cuda/bin/nvcc ]]
	equal "$(find -L cuda -type l)" ""
	equal "$(find -L cuda/{include,lib64} -maxdepth 1 -type f ! -name libculibos.a -exec realpath {} + | grep -v "^$WHEELS12/")" ""
	cc "$CONV" -Icuda/include -Lcuda/lib64 -lcudnn -lcublas -lcudart -lnvrtc -o app
	expect 0 cudacfg run --python "$WHEELS12" -- ./app
	cudnn_mapped_from "$WHEELS12"
}

@test "a prefix takes nothing else out of a conda environment, and is not taken for a further install" {
	install_real "$CU129"
	cudacfg write --format prefix cuda
	for other in include/zlib.h lib/libstdc++.so.6 lib/libz.so.1 bin/gcc bin/python; do
		[[ ! -e cuda/$other ]] || fail "it has $other"
	done
	CUDA_HOME=$PWD/cuda PATH=$PWD/cuda/bin:$PATH expect 0 cudacfg detect --json
	json '.toolkits[].root, .cudnns[].root' "$CU129 $CU129"
	expect 0 cudacfg write --check --cuda cuda --cudnn cuda --format prefix cuda
}

@test "a stack that is one folder needs none" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	expect 0 cudacfg write --json env.sh
	json '.files[].prefix' null
	expect 0 cudacfg run -- printenv CUDA_HOME
	equal "$output $(ls -A)" "$HOME/cuda env.sh"
	[[ ! -e $HOME/.local/share/cudacfg/prefixes ]]
}

@test "a file's prefix lies beside it, and --check notices when only that is stale" {
	split_stack
	expect 0 cudacfg write --json env.sh
	json '.files[].prefix' "$PWD/.env.sh.prefix"
	[[ ! -e $HOME/.local && ! -e $HOME/.cache ]]
	equal "$(sh -c '. ./env.sh; echo "$CUDA_HOME $CUDNN_ROOT $LD_RUN_PATH"')" \
		"$PWD/.env.sh.prefix $PWD/.env.sh.prefix $HOME/cudnn/lib64:$HOME/cuda/lib64"
	for damage in 'rm -r .env.sh.prefix' 'rm .env.sh.prefix/include/cudnn.h' 'ln -sf /dev/null .env.sh.prefix/lib/libcudnn.so' \
		'touch "$HOME/cuda/include/new.h"' 'rm "$HOME/cuda/include/new.h"'; do
		expect 0 cudacfg write --check env.sh
		eval "$damage"
		expect 1 cudacfg write --check env.sh
		expect 0 cudacfg write env.sh
		says updated
	done
	equal "$(find -L .env.sh.prefix -type l)" ""
}

@test "--dry-run shows the links, and makes none" {
	split_stack
	expect 0 cudacfg write --dry-run --format prefix cuda
	says "+lib/libcudnn.so	$HOME/cudnn/lib64/libcudnn.so.9"
	expect 0 cudacfg write --dry-run env.sh
	says "would be made"
	expect 2 cudacfg write --format prefix -
	says "needs a path"
	equal "$(ls -A)" ""
}

@test "a folder that cudacfg did not make is never changed, and what was added to its own is kept" {
	split_stack
	put mine/lib/data "my work"
	put ./.env.sh.prefix/data "my work"
	for arguments in "--format prefix mine" "--force --format prefix mine" "--force env.sh" "--format prefix $HOME/cuda"; do
		# shellcheck disable=SC2086
		expect 2 cudacfg write $arguments
		says "did not make"
	done
	equal "$(find . -type f -o -type l | sort | xargs)" "./.env.sh.prefix/data ./mine/lib/data"
	expect 2 cudacfg write --format prefix mine/lib/data
	says "Not a directory"

	mkdir -m 750 ours
	ln -s ours link
	cudacfg write --format prefix link
	put ours/lib/libmine.so "my work"
	rm ours/include/cudnn.h && put ours/include/cudnn.h "my edit"
	expect 0 cudacfg write --format prefix link
	says "$PWD/ours.cudacfg-prev~"
	equal "$(cat ours.cudacfg-prev~/{lib/libmine.so,include/cudnn.h} | xargs) $(stat -c %a ours)" "my work my edit 750"
	[[ -L link && -L ours/include/cudnn.h && -f $HOME/cudnn/include/cudnn.h ]]
}

@test "writers at the same time leave one whole prefix" {
	split_stack
	fake_cudnn "$HOME/cudnn-b" 9.2.0 12.4
	cudacfg write --format prefix cuda
	for i in {1..20}; do
		cudacfg write --format prefix --cudnn "9.$((1 + i % 2))" cuda >/dev/null &
		writers+=($!)
	done
	for writer in "${writers[@]}"; do
		wait "$writer"
	done
	equal "$(ls -A)" cuda
	cudacfg write --check --format prefix --cudnn 9.1 cuda || cudacfg write --check --format prefix --cudnn 9.2 cuda
}

@test "run keeps its prefix with the user's data, and goes on where it cannot" {
	split_stack
	expect 0 cudacfg run -- printenv CUDA_HOME
	[[ $output == "$HOME"/.local/share/cudacfg/prefixes/cuda12-* && -e $output/lib64/libcudnn.so ]]
	expect 0 cudacfg run -- printenv PATH CPATH LDFLAGS LD_LIBRARY_PATH CMAKE_PREFIX_PATH
	equal "$(cudacfg run -- cudacfg run -- printenv PATH CPATH LDFLAGS LD_LIBRARY_PATH CMAKE_PREFIX_PATH)" "$output"
	XDG_DATA_HOME=/dev/null/data expect 0 cudacfg run -- sh -c 'echo "$CUDA_HOME"' make
	equal "$output" "$HOME/cuda"
	says "there is no prefix of links"
}

@test "what one stack guessed or put in LDFLAGS is not taken for the user's by the next" {
	need fish
	install_real "$CU129" "$CU120"
	cudacfg write --cuda 12.9 new.{sh,fish}
	cudacfg write --cuda 12.0 old.{sh,fish}
	equal "$(sh -c '. ./new.sh; . ./old.sh; echo "$CUDAARCHS"')" "70;80;90"
	equal "$(fish --no-config -c 'source new.fish; source old.fish; echo $CUDAARCHS')" "70;80;90"
	equal "$(sh -c '. ./new.sh; CUDAARCHS=86; . ./old.sh; echo "$CUDAARCHS"')" 86
	LDFLAGS=-s expect 0 sh -c '. ./new.sh; cudacfg run --cuda 12.0 --cudnn 8 -- env'
	says $'\nCUDAARCHS=70;80;90\n' $' -s\n'
	never_says "$CU129"
	never_says .new.sh.prefix
	equal "$(LDFLAGS=-s sh -c '. ./new.sh; . ./old.sh; echo "$LDFLAGS"')" "$(sh -c '. ./old.sh; echo "$LDFLAGS -s"')"
	equal "$(LDFLAGS=-s fish --no-config -c 'source new.fish; source old.fish; echo $LDFLAGS')" "$(fish --no-config -c 'source old.fish; echo $LDFLAGS -s')"
}

@test "each flag variable keeps the user's flags, and only the last stack's" {
	need fish
	fake_stack "$HOME/old" 12.4 9.1.0
	fake_stack "$HOME/new" 13.0 9.19.0
	cudacfg write --cuda "$HOME/old" old.{sh,fish}
	cudacfg write --cuda "$HOME/new" new.{sh,fish}
	local names=(CGO_CPPFLAGS CGO_LDFLAGS CARGO_BUILD_RUSTFLAGS) way
	for way in 'sh|. ./old.sh; . ./new.sh;' 'fish|source old.fish; source new.fish;' 'sh|. ./old.sh; cudacfg run --cuda ~/new --'; do
		CGO_CPPFLAGS=-mine CGO_LDFLAGS=-mine CARGO_BUILD_RUSTFLAGS=-mine expect 0 "${way%%|*}" -c "${way#*|} printenv ${names[*]}"
		equal "$(grep -c "$HOME/new/.* -mine$" <<<"$output")" 3
		never_says "$HOME/old"
	done
	put "$HOME/.config/go/env" CGO_LDFLAGS=-lstored
	expect 0 cudacfg run --cuda "$HOME/old" -- cudacfg run --cuda "$HOME/new" -- printenv CGO_LDFLAGS
	equal "$output" "-O2 -g -L$HOME/new/lib64 -Xlinker -rpath=$HOME/new/lib64 -lstored"
}

@test "run replaces or unsets a variable that leads to another install, and keeps a project's own" {
	fake_stack "$HOME/ours" 12.4 9.1.0
	fake_stack "$HOME/other" 13.0 9.19.0
	mkdir -p own/include
	local names=(CUDAPATH CUDA_DIR CUDA_TOOLKIT CUDA_BIN_PATH CUDA_INC_DIR CUDA_LIB_DIR CUDA_LIBRARY_PATH CUDNN_DIR NVCC)
	expect 0 env "${names[@]/%/=$HOME/other}" CUDA_BIN_PATH="$HOME/other/bin" CUDA_INC_DIR="-Iown -I$HOME/other/include" \
		CUDA_LIBRARY_PATH="/none:$HOME/other/lib64" cudacfg run --cuda "$HOME/ours" -- env
	says "CUDAPATH=$HOME/ours" "CUDA_DIR=$HOME/ours"
	never_says "$HOME/other"
	CUDA_LIB_DIR=own CUDA_INC_DIR=$HOME/ours/include CUDA_TOOLKIT=12-8 NCCL_HOME=$PWD/own \
		expect 0 cudacfg run --cuda "$HOME/ours" -- printenv CUDA_LIB_DIR CUDA_INC_DIR CUDA_TOOLKIT NCCL_HOME
	equal "${output//$'\n'/ }" "own $HOME/ours/include 12-8 $PWD/own"
}

# jobs_with AVAILABLE-GIB CGROUP-LINE...: MAX_JOBS and NVCC_THREADS, with ./cgroup as the kernel's.
jobs_with() {
	put ./meminfo "MemFree: 1 kB" "MemAvailable:   $(($1 * 1024 * 1024)) kB"
	put ./groups "${@:2}"
	mkdir -p cgroup
	unshare -rm sh -ec 'mount --bind meminfo /proc/meminfo; mount --bind groups /proc/$$/cgroup
		mount --bind cgroup /sys/fs/cgroup; exec cudacfg run -- printenv MAX_JOBS NVCC_THREADS' | xargs
}

@test "MAX_JOBS fits the cores, the free memory and the limits of every cgroup above" {
	need bwrap unshare taskset
	(($(nproc) > 1)) || skip "needs two cores"
	fake_stack "$HOME/cuda" 12.4 9.1.0
	local gib=$((1 << 30)) file text wanted
	equal "$(jobs_with 99999 0::/)" "$(nproc) 1"
	equal "$(jobs_with 10 0::/), $(jobs_with 9 0::/), $(jobs_with 1 nonsense)" "2 1, 1 1, 1 1"
	equal "$(NVCC_THREADS=2 jobs_with 10 0::/)" "1 2"
	equal "$(taskset -c "$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)" cudacfg run -- printenv MAX_JOBS)" 1
	while read -r wanted file text; do
		rm -r cgroup
		put "cgroup/$file" "$text"
		put cgroup/cpu/job/cpu.cfs_period_us 100000
		put cgroup/job/step/memory.stat "anon $((3 * gib))" "file $((9 * gib))"
		put cgroup/memory/job/memory.stat "rss 0" "total_rss $((3 * gib))"
		equal "$file $text $(jobs_with 10 5:cpuset:/other 4:memory:/job/step 3:cpuacct,cpu:/job/step 0::/job/step)" "$file $text $wanted 1"
	done <<-END
		1 job/cpu.max 50000 50000
		2 job/cpu.max 150000 100000
		2 job/cpu.max max 100000
		1 memory.max $((9 * gib))
		2 job/memory.max max
		1 job/memory.high $((9 * gib))
		1 job/step/memory.max $((12 * gib))
		2 job/step/memory.max $((13 * gib))
		2 other/memory.max 1
		1 cpu/job/cpu.cfs_quota_us 100000
		2 cpu/job/cpu.cfs_quota_us -1
		1 memory/job/memory.limit_in_bytes $((12 * gib))
		2 memory/job/memory.limit_in_bytes 9223372036854771712
	END
	equal "$(MAX_JOBS=77 CUDACFG_GUESSED_MAX_JOBS=77 jobs_with 10 0::/)" "2 1"
	equal "$(cudacfg run -- env MAX_JOBS=777 cudacfg run -- printenv MAX_JOBS)" 777
	equal "$(MAX_JOBS=777 cudacfg run -- sh -c 'echo "$MAX_JOBS${NVCC_THREADS-}"')" 777
}

# A venv without pip, and a wheel to install.
venv_and_wheel() {
	need "$INSTALLS/uv" pip3
	fake_stack "$HOME/cuda" 12.4 9.1.0
	python3 -m venv --without-pip "my env"
	put tiny-1.dist-info/METADATA "Metadata-Version: 2.1" "Name: tiny" "Version: 1"
	put tiny-1.dist-info/WHEEL "Wheel-Version: 1.0" "Root-Is-Purelib: true" "Tag: py3-none-any"
	touch tiny-1.dist-info/RECORD
	python3 -m zipfile -c tiny-1-py3-none-any.whl tiny-1.dist-info
	rm -r tiny-1.dist-info
	RUN=(cudacfg run --cuda "$HOME/cuda" --python "my env" --)
}

@test "under run --python, pip and uv act on that environment, though it has no pip" {
	venv_and_wheel
	python3 -m venv --without-pip other
	export VIRTUAL_ENV=$PWD/other UV_PYTHON=$PWD/other PIP_PYTHON=$PWD/other
	expect 0 "${RUN[@]}" sh -c 'pip3.9 install --no-index tiny-*.whl'
	ls "my env"/lib/*/site-packages/tiny-1.dist-info
	expect 0 "${RUN[@]}" "$INSTALLS/uv/bin/uv" pip uninstall tiny
	says "Uninstalled 1 package"
	expect 0 cudacfg run --cuda "$HOME/cuda" --python /usr/bin/python3 -- sh -c 'echo "$UV_PYTHON${VIRTUAL_ENV-}"'
	equal "$output" /usr/bin/python3
}

@test "under run --python, a pip that cannot act on that environment is not run, and the cure works" {
	venv_and_wheel
	ln -s /bin/sed /bin/sh "$INSTALLS/uv/bin/uv" "$TMP/bin"
	printf '#!/bin/sh\necho "pip 21.3 from %s (python 3.6)"\n' "$TMP" >"$TMP/bin/pip"
	chmod +x "$TMP/bin/pip"
	expect 127 env PATH="$TMP/bin" "${RUN[@]}" pip install tiny
	says "has no pip" "Add pip with: uv pip install --python '$PWD/my env/bin/python"
	compgen -G '/usr/share/python-wheels/pip-*' >/dev/null || skip "needs a wheel of pip"
	UV_OFFLINE=1 UV_FIND_LINKS=/usr/share/python-wheels eval "${stderr#*with: }"
	expect 0 env PATH="$TMP/bin" "${RUN[@]}" pip --version
	says "from $PWD/my env/"
}

@test "under run --python, a stack's own python and pip stay behind, and a noexec home does no harm" {
	need bwrap unshare
	venv_and_wheel
	ln -s /bin/false "$HOME/cuda/bin/python"
	ln -s /bin/false "$HOME/cuda/bin/python3"
	ln -s /bin/false "$HOME/cuda/bin/pip"
	mkdir data
	XDG_DATA_HOME=$PWD/data TMPDIR=$TMP expect 0 unshare -rm sh -c 'mount -t tmpfs -o noexec tmpfs data && "$@"' sh \
		"${RUN[@]}" sh -c 'command -v python; command -v pip; command -v nvcc'
	says "$PWD/my env/bin/python" "$TMP/cudacfg-user-0/" "$HOME/cuda/bin/nvcc"
}

@test "a package that is installed after the file was written is found without a new write" {
	variant "$TORCH216_NVCC"
	uv pip uninstall -q --python "$ENV" nvidia-curand
	cudacfg write --python "$ENV" env.sh
	uv pip install -q --python "$ENV" 'cuda-toolkit[curand]==13.2.*'
	echo '#include <curand.h>' >a.cu
	expect 0 .env.sh.prefix/bin/nvcc -M a.cu
	says installed/include/curand.h
	expect 0 sh -c '. ./env.sh && c++ -x c++ -M a.cu'
	says installed/include/curand.h
}

@test "of conda's lib, only CUDA and what that needs gets on the loader's path" {
	need "$TORCH_CONDA"
	expect 0 cudacfg run --python "$TORCH_CONDA" -- ldd /usr/bin/openssl
	says libssl
	never_says "$TORCH_CONDA/lib/libssl"
	echo 'int main(void) { return 0; }' | cc -x c - -x none -Wl,--no-as-needed "$TORCH_CONDA"/lib/lib{nccl.so.2,cudnn.so.9}
	expect 0 isolated cudacfg run --python "$TORCH_CONDA" -- ./a.out
}

@test "a path that nvcc cannot name is refused for a prefix, and avoided for a file" {
	split_stack
	expect 2 cudacfg write --format prefix 'a$b'
	says "holds '\$'"
	expect 0 cudacfg write --json 'a$b/env.sh'
	[[ $(jq -r '.files[].prefix' <<<"$output") == "$HOME"/.local/share/* ]]
}

@test "real nvcc compiles through a prefix with spaces in its path" {
	install_real "$CU129"
	cudacfg write --format prefix "my cuda é"
	"my cuda é/bin/nvcc" -arch=sm_80 -c "$SOURCE/tests/projects/kernel.cu"
	expect 0 cudacfg why --no-deps --arch sm_80 kernel.o
}

@test "a modulefile's prefix is no module, and a module's or conda's variables lead to it" {
	need tclsh "$LMOD"
	install_real "$CU129"
	cudacfg write modulefiles/cudnn/ours
	for program in "/usr/bin/tclsh $(echo /usr/lib/*/modulecmd.tcl)" "$LMOD/lmod/lmod/libexec/lmod"; do
		MODULEPATH=$PWD/modulefiles PATH=$PATH:$LMOD/bin expect 0 bash -c "$program bash -t avail >/dev/null &&
			eval \"\$($program bash load cudnn)\" && ls \$CUDA_HOME/include/cudnn.h"
		equal "$(grep -v '[:/]$' <<<"$stderr")" cudnn/ours
	done
	mkdir -p env/conda-meta
	CONDA_PREFIX=$PWD/env cudacfg write --format conda
	LDFLAGS=-s sh -ec 'env | sort >before; . env/etc/conda/activate.d/cudacfg.sh; ls $CUDA_HOME/include/cudnn.h
		. env/etc/conda/deactivate.d/cudacfg.sh; env | sort | diff - before'
}

@test "a prefix has no part of the cuDNN that lies in the toolkit, if another is chosen" {
	split_stack
	fake_cudnn "$HOME/cuda" 8.9.7 12.4
	cudacfg write --cudnn 9 --format prefix cuda
	equal "$(realpath cuda/{include,lib}/*cudnn* | grep -v "^$HOME/cudnn/")" ""
}

@test "a name with a tab or a line break adds no line to the list of what may be replaced" {
	split_stack
	touch "$HOME/cuda/include/"$'a\nnotes\t(a file)\nb.h'
	cudacfg write --format prefix cuda
	put cuda/notes "my work"
	fake_cudnn "$HOME/cudnn-b" 9.2.0 12.4
	cudacfg write --cudnn 9.2 --format prefix cuda
	equal "$(cat cuda.cudacfg-prev~/notes)" "my work"
}
