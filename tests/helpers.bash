# What every test file shares: a clean environment, assertions, real installs and generated trees.
# shellcheck shell=bash disable=SC2034

bats_require_minimum_version 1.5.0

SOURCE=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
CUDACFG=${CUDACFG:-$SOURCE/build/cudacfg}
INSTALLS=${CUDACFG_TEST_INSTALLS:-${XDG_CACHE_HOME:-$HOME/.cache}/cudacfg-tests}
CONV=$SOURCE/examples/conv.c
ORIGINAL_PATH=$PATH
ORIGINAL_HOME=$HOME

CU92=$INSTALLS/more/cu92-dnn7
CU102=$INSTALLS/cu102-dnn7
CU102_HEADERS=$INSTALLS/cu102-headers
CU110=$INSTALLS/more/cu110
CU118=$INSTALLS/more/cu118-dnn8
CU120=$INSTALLS/cu120-dnn8
CU129=$INSTALLS/cu129-dnn9
CU130=$INSTALLS/cu130-dnn9
WHEELS12=$INSTALLS/wheels-cu12
WHEELS13=$INSTALLS/wheels-cu13
TORCH216=$INSTALLS/torch216
TORCH241=$INSTALLS/torch241
TORCH_CONDA=$INSTALLS/more/torch-conda
TORCH216_EXT=$INSTALLS/more/torch216-ext
TORCH241_EXT=$INSTALLS/more/torch241-ext
RUNTIMES=$INSTALLS/more/runtimes
TF_JAX=$INSTALLS/more/tf-jax
CTRANSLATE2=$INSTALLS/more/ctranslate2
TORCH216_NVCC=$INSTALLS/more/torch216-nvcc
CU129_FULL=$INSTALLS/more/cu129-full
CU130_FULL=$INSTALLS/more/cu130-full
NEW_TOOLS=$INSTALLS/more/new-tools
DEBIAN=$INSTALLS/more/debian
RELEASES=$INSTALLS/more/sources
SPARES=$INSTALLS/more/spares
CUDNN_JIT=$INSTALLS/more/cudnn-jit
CONDA=$INSTALLS/more/conda
PIXI=$INSTALLS/more/pixi
PROJECT_TOOLS=$INSTALLS/more/project-tools
PARSERS=$INSTALLS/parsers
LMOD=$INSTALLS/lmod
THEANO105=$INSTALLS/theano105
THEANO082=$INSTALLS/more/theano082

# The settings hide the machine's own installs from cudacfg; `isolated` hides them from every tool.
setup() {
	local name
	for name in $(compgen -e); do
		case $name in
		BATS_* | CUDACFG_TEST_* | *SAN_OPTIONS | PATH | *_CA_BUNDLE | SSL_CERT_*) ;;
		*) export -n "${name?}" ;;
		esac
	done
	unset CUDA_HOME LD_LIBRARY_PATH LIBRARY_PATH CONDA_PREFIX VIRTUAL_ENV
	TMP=$(realpath "$BATS_TEST_TMPDIR")
	R=$TMP/root
	export HOME=$TMP/home LC_ALL=C.UTF-8 PATH=$TMP/bin:/usr/bin:/bin:/usr/sbin:/sbin:$BATS_LIBEXEC
	# The tests expect no GPU; tests/check-gpu is for a machine that has one.
	[[ ! -e /dev/nvidiactl ]] || export CUDA_VISIBLE_DEVICES=
	mkdir -p "$HOME/.config/cudacfg" "$TMP/bin" "$TMP/work" "$R"
	echo 'exclude = [ "/usr", "/opt" ];' >"$HOME/.config/cudacfg/cudacfg.conf"
	[[ ! -e /dev/nvidiactl ]] || echo 'silence = [ "gpu-hidden" ];' >>"$HOME/.config/cudacfg/cudacfg.conf"
	ln -s "$CUDACFG" "$TMP/bin/cudacfg"
	cd "$TMP/work" || return
}

teardown() {
	[[ -z ${VARIANT-} ]] || rm -rf "$VARIANT"
}

# variant VENV: a copy to break, in $ENV with its site-packages in $SP. It is made of hard links, so
# replace a file there and never write into one. uv is on PATH, and installs from its cache.
variant() {
	need "$1" "$INSTALLS/uv"
	VARIANT=${VARIANT:-$(mktemp -d "$INSTALLS/variant.XXXXXX")}
	ENV=$VARIANT/${1##*/}
	cp -al "$1" "$ENV"
	SP=$(echo "$ENV"/lib/python3*/site-packages)
	ln -sf "$INSTALLS/uv/bin/uv" "$TMP/bin/uv"
	export UV_CACHE_DIR=$INSTALLS/.uv UV_OFFLINE=1 UV_NO_PROGRESS=1
	if [[ $1 == "$INSTALLS"/more/* ]]; then
		need "$SPARES"
		UV_CACHE_DIR=$INSTALLS/more/.uv
	fi
}

# The same for real imports. The installs' Triton lacks its large library, and so cannot be imported.
without_triton() {
	variant "$1"
	if [[ $1 == "$TORCH_CONDA" ]]; then
		rm -r "$SP"/triton{,-*} "$ENV"/conda-meta/triton-*
	else
		uv -q pip uninstall --python "$ENV" triton
	fi
}

# Under .ci/run and tests/slow, which install what they need, such a skip is a failure.
missing() {
	[[ -z ${CUDACFG_TEST_STRICT-} ]] || fail "needs $1"
	skip "needs $1"
}

# Leaves the rest of a test to tests/slow.
slow() {
	[[ ${CUDACFG_TEST_SLOW-} ]] || skip "tests/slow runs it"
}

# Whether this run uses all those installs: the ones below more/ are for tests/slow.
in_this_run() {
	[[ ${CUDACFG_TEST_SLOW-} || $* != *"$INSTALLS/more/"* ]]
}

# some_of INSTALL...: needs those that this run uses, and lists them in $SOME.
some_of() {
	local install
	SOME=()
	for install; do
		! in_this_run "$install" || SOME+=("$install")
	done
	need "${SOME[@]}"
}

# Each argument is a real install's path, or a program's name.
need() {
	local thing
	in_this_run "$@" || slow
	for thing; do
		if [[ $thing == /* ]]; then
			[[ -e $thing/.complete ]] || missing "the real install ${thing##*/}: run tests/make-installs"
		elif [[ $thing == bwrap ]]; then
			bwrap --dev-bind / / true 2>/dev/null || missing "a working bwrap"
		else
			command -v "$thing" >/dev/null || missing "$thing"
		fi
	done
}

# Lists real installs in conda's environments.txt, as if the user had made them.
install_real() {
	need "$@"
	mkdir -p "$HOME/.conda"
	printf '%s\n' "$@" >>"$HOME/.conda/environments.txt"
}

# The same for those of them that this run uses.
install_some_of() {
	some_of "$@"
	install_real "${SOME[@]}"
}

isolated() {
	bwrap --dev-bind / / --tmpfs /usr/local --bind "$TMP" "$TMP" "$@"
}

is_sanitized() {
	grep -q __asan_init "$CUDACFG"
}

# with_runpath INSTALL COMMAND...: AddressSanitizer wraps dlopen, so a framework's cuDNN loses the
# RUNPATH that leads to its parts.
with_runpath() {
	local dir=("$1"/lib/*/site-packages/nvidia/cudnn/lib)
	[[ $1 != "$TORCH_CONDA" ]] || dir=("$1/lib")
	if is_sanitized && [[ -d ${dir[0]} ]]; then
		LD_LIBRARY_PATH=${dir[0]}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "${@:2}"
	else
		"${@:2}"
	fi
}

fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# expect STATUS COMMAND...: runs it, with stdout in $output and stderr in $stderr.
expect() {
	local wanted=$1
	shift
	status=0
	output=$("$@" 2>"$TMP/stderr") || status=$?
	stderr=$(<"$TMP/stderr")
	[[ $status == "$wanted" ]] || fail "exit status $status, not $wanted: $*" "$output" "$stderr"
}

# scan [STATUS [OPTION...]]: detect --json on the image at $R.
scan() {
	expect "${1:-0}" cudacfg detect --json --root "$R" "${@:2}"
}

# Joins the lines of wrapped prose, comments and remarks on stdin.
unwrapped() {
	sed -zE 's/\n(cudacfg:   | *# | +)/ /g'
}

has_said() {
	[[ $output$'\n'$stderr == *"$1"* || $(unwrapped <<<"$output"$'\n'"$stderr") == *"$1"* ]]
}

says() {
	local part
	for part; do
		has_said "$part" || fail "missing: $part" "$output" "$stderr"
	done
}

# It must be able to fail: there has to be output, and a phrase has to be one that cudacfg still has.
never_says() {
	[[ ! $1 =~ ^[A-Za-z]+(\ [A-Za-z]+)+$ ]] || grep -qF "$1" "$CUDACFG" || fail "cudacfg cannot say: $1" || return
	[[ $output$stderr ]] || fail "there is no output to search for: $1" || return
	! has_said "$1" || fail "unexpected: $1" "$output" "$stderr"
}

# run_quoted WORDS: runs the command that stands between backticks after those words on stderr.
run_quoted() {
	local rest
	rest=$(unwrapped <<<"$stderr")
	[[ $rest == *"$1 \`"* ]] || fail "no command after: $1" "$stderr" || return
	rest=${rest##*"$1" \`}
	eval "${rest%%\`*}"
}

# same A B: two results of commands agree, and are not both missing.
same() {
	[[ $1 && $1 != null ]] || fail "nothing to compare" || return
	equal "$1" "$2"
}

equal() {
	[[ $1 == "$2" ]] || fail "got:    $1" "wanted: $2"
}

# json FILTER WANTED: the filter's results on $output, joined by spaces.
json() {
	local found
	found=$(jq -nr "input | [$1 | tostring] | join(\" \")" <<<"$output") || fail "cannot apply: $1" "$output" || return
	equal "$found" "$2" || fail "for: $1" "$output"
}

# The findings above a note, as SEVERITY:ID.
faults() {
	json '.findings[] | select(.severity != "note") | "\(.severity):\(.id)"' "$*"
}

apply_fix() {
	local fix
	fix=$(jq -ner 'input.findings[0].fix' <<<"$output") || fail "there is no fix" "$output" || return
	eval "$fix"
}

# Those of every warning and error, as a user would paste them one after the other.
apply_fixes() {
	local fixes
	fixes=$(jq -ner 'input.findings[] | select(.severity != "note").fix' <<<"$output") ||
		fail "there is no fix" "$output" || return
	eval "$fixes"
}

# verdicts NAME:OK...
verdicts() {
	json '.consumers[] | "\(.name):\(.ok)"' "$*"
}

# real_torch ENV: imports PyTorch, makes cuDNN load its parts, and prints "mapped" lines.
real_torch() {
	isolated "$1/bin/python" -B -W ignore "$SOURCE/tests/support/torch_maps.py"
}

# real_import ENV NAME...: imports and uses each, and fails if one does not work. It has a /dev of
# its own, where a real libcuda may leave its nvidiactl.
real_import() {
	isolated --dev /dev "$1/bin/python" -B "$SOURCE/tests/support/real_import.py" "${@:2}"
}

# Every cuDNN file in the "mapped" lines of $output lies below that folder, and there is one.
cudnn_mapped_from() {
	local line count=0
	while read -r line; do
		[[ $line == "mapped $1/"* ]] || fail "not from $1: $line" "$output"
		count=$((count + 1))
	done < <(grep '^mapped .*/libcudnn' <<<"$output")
	((count)) || fail "no cuDNN is mapped" "$output"
}

# with_code FILE PART...: a library whose only use of CUDA is that GPU code.
with_code() {
	python3 "$SOURCE/tests/support/fatbin.py" "$TMP/code.fatbin" "${@:2}"
	mkdir -p "${1%/*}"
	printf '.section .nv_fatbin,"a"\n.incbin "%s"\n.section .note.GNU-stack\n' "$TMP/code.fatbin" |
		cc -shared -nostdlib -x assembler - -o "$1"
}

# fake PATH CC-ARGUMENT...: a tiny library from support/fake.c, whose SONAME is its name.
fake() {
	local path=$1 built
	shift
	built=$BATS_RUN_TMPDIR/fake-$(cksum <<<"${path##*/} $*" | tr ' ' -)
	[[ -e $built ]] || cc -O1 -shared -nostdlib -fPIC -o "$built" -Wl,-soname,"${path##*/}" \
		"$SOURCE/tests/support/fake.c" "$@"
	mkdir -p "${path%/*}"
	cp "$built" "$path"
}

packed_cuda() {
	echo $((${1%.*} * 1000 + ${1#*.} * 10))
}

# The generated pieces of an install. Each takes its folder and its version.
fake_runtime() {
	fake "$1/libcudart.so.${2%.*}" -DCUDART="$(packed_cuda "$2")"
	ln -sf "libcudart.so.${2%.*}" "$1/libcudart.so"
}

fake_cublas() {
	fake "$1/libcublas.so.${2%.*}"
}

fake_cuda_headers() {
	mkdir -p "$1/crt"
	echo "#define CUDART_VERSION $(packed_cuda "$2")" >"$1/cuda_runtime_api.h"
	touch "$1/cuda_runtime.h" "$1/driver_types.h" "$1/crt/host_config.h"
}

fake_nvcc() {
	fake "$1/nvcc" -DNVCC="$2"
	touch "$1/ptxas"
}

# fake_cudnn_libraries DIR VERSION CUDA
fake_cudnn_libraries() {
	local major minor patch part flags parts=()
	IFS=. read -r major minor patch <<<"$2"
	flags=(-DCUDNN=$((major * (major < 9 ? 1000 : 10000) + minor * 100 + patch))
		-DBUILT_FOR="$(packed_cuda "$3")" "-Wl,--enable-new-dtags,-rpath,\$ORIGIN")
	((major != 8)) || parts=({ops,cnn,adv}_{infer,train})
	((major < 9)) || parts=(graph ops cnn adv heuristic engines_{pre,runtime_}compiled)
	fake "$1/libcudnn.so.$major" "${flags[@]}"
	for part in "${parts[@]}"; do
		fake "$1/libcudnn_$part.so.$major" "${flags[@]}"
	done
	ln -sf "libcudnn.so.$major" "$1/libcudnn.so"
}

fake_cudnn_header() {
	local major minor patch
	IFS=. read -r major minor patch <<<"$2"
	mkdir -p "$1"
	printf '#define CUDNN_%s %s\n' MAJOR "$major" MINOR "$minor" PATCHLEVEL "$patch" >"$1/cudnn.h"
}

# fake_toolkit ROOT VERSION, and fake_cudnn ROOT VERSION CUDA: whole installs.
fake_toolkit() {
	fake_runtime "$1/lib64" "$2"
	fake_cublas "$1/lib64" "$2"
	fake_cuda_headers "$1/include" "$2"
	fake_nvcc "$1/bin" "$2"
	mkdir -p "$1/nvvm/libdevice"
}

fake_cudnn() {
	fake_cudnn_libraries "$1/lib64" "$2" "$3"
	fake_cudnn_header "$1/include" "$2"
}

# fake_stack ROOT CUDA CUDNN
fake_stack() {
	fake_toolkit "$1" "$2"
	fake_cudnn "$1" "$3" "$2"
}

put() {
	mkdir -p "${1%/*}"
	printf '%s\n' "${@:2}" >"$1"
}

# fake_driver VERSION GPU...: in the image at $R.
fake_driver() {
	local version=$1 index=0 name
	put "$R/proc/driver/nvidia/version" \
		"NVRM version: NVIDIA UNIX x86_64 Kernel Module  $version  Thu Apr  3 01:14:19 UTC 2025"
	fake "$R/usr/lib/x86_64-linux-gnu/libcuda.so.$version"
	ln -sf "libcuda.so.$version" "$R/usr/lib/x86_64-linux-gnu/libcuda.so.1"
	for name in "${@:2}"; do
		put "$R/proc/driver/nvidia/gpus/0000:0$index:00.0/information" $'Model: \t\t '"$name" \
			$'GPU UUID: \t GPU-'"$index"'dfee158-11c1' $'Device Minor: \t '"$index"
		index=$((index + 1))
	done
}

# fake_gcc NAME MAJOR: a compiler in the image at $R, known by its name.
fake_gcc() {
	fake "$R/usr/bin/$1-$2"
	[[ $1 != gcc ]] || ln -sf "gcc-$2" "$R/usr/bin/gcc"
}

# fake_glibc VERSION
fake_glibc() {
	echo "const char banner[] = \"GNU C Library (GNU libc) stable release version $1.\";" >"$TMP/libc.c"
	mkdir -p "$R/usr/lib/x86_64-linux-gnu"
	cc -shared -nostdlib -o "$R/usr/lib/x86_64-linux-gnu/libc.so.6" "$TMP/libc.c"
}

# fake_package ENV NAME VERSION: a record in the environment's site-packages, which $SP then names.
fake_package() {
	SP=$1/lib/python3.11/site-packages
	mkdir -p "$SP/$2-$3.dist-info"
}

# The toolkits and the cuDNNs in $output, as LAYOUT:VERSION:ABILITY:ROOT.
toolkits() {
	json '.toolkits[] | "\(.layout):\(.version):\(.can):\(.root)"' "$*"
}

cudnns() {
	json '.cudnns[] | "\(.layout):\(.version):\(.can):\(.root)"' "$*"
}

# selected CUDA CUDNN, by version.
selected() {
	# shellcheck disable=SC2016
	json '.selected as $s | (.toolkits[], .cudnns[]) | select(.id == $s.toolkit or .id == $s.cudnn) | .version' "$*"
}

# cure OPTION...: fix --apply, then the steps that it only prints. After that, nothing is left to do.
# $RESTORE is the command that undoes it.
cure() {
	output=$(isolated cudacfg fix --apply --yes --json "$@" 2>"$TMP/stderr") || [[ $? == 1 ]]
	RESTORE=$(jq -r .restore <<<"$output")
	json '.steps[] | select(.installer)' "" || fail "$(<"$TMP/stderr")"
	eval "$(jq -r .script <<<"$output")"
	expect 0 isolated cudacfg fix --json "$@"
	json '.steps[]' ""
}

# explained_as_by_check OPTION...: the log in $stderr gets a confirmed cause, with a fix that check gives.
explained_as_by_check() {
	local log=$stderr answer
	expect 0 isolated cudacfg explain --json "$@" <<<"$log"
	json '.causes[0].confirmed' true || fail "$log"
	answer=$(jq '.causes[0] | {id, fix}' <<<"$output")
	output=$(isolated cudacfg check --json "$@") || true
	json "any(.findings[]; {id, fix} == $answer)" true
}

# files_of DIR: the type, mode, owner, time, target and hash of all in it but cudacfg's own folders.
# A large file has its size and inode in place of a hash.
files_of() {
	(cd "$1" && find . -mindepth 1 -name '.cudacfg-*' -prune -o -printf '%p %y %m %u %T@ %l\n' \
		-type f \( \( -size -1024k -o -path './conda-meta/*' \) -exec cksum {} + -o -printf '%p %s %i\n' \) | LC_ALL=C sort)
}

# The first notes the files of $ENV in ./before, and the second compares them with that.
remember() {
	files_of "$ENV" >before
}

unchanged() {
	files_of "$ENV" | diff -a before -
}
