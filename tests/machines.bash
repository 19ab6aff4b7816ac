# Replaying the files of tests/machines, whose form tests/check-gpu describes and writes.
# shellcheck shell=bash disable=SC2034

# machine FILE: lays it out in $R. $SEES is then the architectures that its driver lists.
machine() {
	local word path rest file line driver=$BATS_RUN_TMPDIR/libcuda.so
	[[ -e $driver ]] || cc -shared -fPIC -o "$driver" "$SOURCE/tests/support/driver.c"
	rm -rf "$R"
	mkdir -p "$R"/{proc/self,proc/driver,dev,sys}
	VARIABLES=() GPUS='' SEES=''
	while IFS= read -r line; do
		read -r word path rest <<<"$line"
		[[ $path != /* || $word == '|' ]] || mkdir -p "$R${path%/*}"
		case $word in
		file | node) file=$R$path && : >"$file" ;;
		'|') printf '%b\n' "${line:2}" >>"$file" ;;
		denied) install -m 0 /dev/null "$R$path" ;;
		link) ln -s "$rest" "$R$path" ;;
		libcuda) install "$driver" "$R$path" ;;
		variable) VARIABLES+=("${line#* }") ;;
		gpu) GPUS+="$path $rest"$'\n' SEES+="${SEES:+ }sm_$path" ;;
		esac
	done <"$(if [[ $1 == */* ]]; then echo "$1"; else echo "$SOURCE/tests/machines/$1"; fi)"
	# LeakSanitizer needs a real /proc, and reads its options from this one.
	printf 'ASAN_OPTIONS=detect_leaks=0\0' >"$R/proc/self/environ"
}

# on_machine [NAME=VALUE...] ARGUMENT...: cudacfg with $R as its root, as the user who owns that.
on_machine() {
	local options=() setting library
	while read -r library; do
		options+=(--ro-bind "$library" "$library")
	done < <(ldd "$CUDACFG" | grep -o '/[^ ]*')
	for setting in "${VARIABLES[@]}" "$@"; do
		[[ $setting == [A-Z]*=* ]] || continue
		options+=(--setenv "${setting%%=*}" "${setting#*=}")
		[[ $setting != CUDA_VISIBLE_DEVICES=* ]] || options+=(--setenv DRIVER_MASK "${setting#*=}")
	done
	while [[ $1 == [A-Z]*=* ]]; do shift; done
	((EUID == 0)) || options+=(--unshare-user --uid 0)
	rm -f "$R/asked"
	bwrap --bind "$R" / --dev-bind /dev/null /dev/null --ro-bind "$CUDACFG" /cudacfg --chdir "${MACHINE_CWD:-/}" \
		--unsetenv CUDA_VISIBLE_DEVICES --setenv HOME /root --setenv DRIVER_GPUS "$GPUS" --setenv DRIVER_LOG /asked \
		"${options[@]}" /cudacfg "$@"
}

# with_proc_of_machine COMMAND...: in the real file system, with the machine's /proc/driver and nodes.
with_proc_of_machine() {
	local node nodes=()
	for node in "$R"/dev/nvidia*; do
		[[ ! -e $node ]] || nodes+=(--bind "$node" "/dev/${node##*/}")
	done
	bwrap --dev-bind / / --tmpfs /usr/local --dev /dev "${nodes[@]}" --bind "$R/proc/driver" /proc/driver \
		--unsetenv CUDA_VISIBLE_DEVICES env "${VARIABLES[@]}" "$@"
}

# real_driver PATH VERSION: a real libcuda, 535 or 595, in place of what is at that path of $R.
real_driver() {
	need "$INSTALLS/drivers"
	local library=("$INSTALLS/drivers/libcuda.so.$2".*)
	mkdir -p "$R${1%/*}"
	cp "${library[0]}" "$R${1%/*}"
	ln -sf "${library[0]##*/}" "$R$1"
}

# kernel_module VERSION
kernel_module() {
	put "$R/proc/driver/nvidia/version" "NVRM version: NVIDIA UNIX x86_64 Kernel Module  $1  Thu Apr  3 01:14:19 UTC 2025"
}

sees() {
	json '.target.gpus[].arch' "$*"
}
