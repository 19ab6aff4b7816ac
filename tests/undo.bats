#!/usr/bin/env bats
# The way back from fix --apply, with real installers and small wheels. A listing with hashes is the judge.
# shellcheck disable=SC2016
load helpers
load index

T4=(--gpu T4 --driver 535 --offline)

# wheels FOLDER NAME:VERSION[:REQUIREMENT]...: each has a module with content of its own, and a part of shared/.
wheels() {
	local row name version needs
	for row in "${@:2}"; do
		IFS=: read -r name version needs <<<"$row"
		echo "origin = '$1 $row'" >"$TMP/content"
		wheel "$1" "$name" "$version" ${needs:+"$needs"} "${name%-gpu}/__init__.py=$TMP/content" \
			"${name%-gpu}/of_$1/code.py=$TMP/content" "shared/__init__.py=$TMP/content" "shared/library.dat=$TMP/content"
	done
}

# An environment with ONNX Runtime for the CPU, from a wheel that is gone. Its fix also replaces `helper`.
# The arguments are options of `python3 -m venv`. uv installs, unless with_pip follows.
cpu_only() {
	with_uv
	ENV=$TMP/env
	SP=$ENV/lib/python3.11/site-packages
	export UV_OFFLINE=1 UV_FIND_LINKS=$WWW/index PIP_NO_INDEX=1 PIP_FIND_LINKS=$WWW/index
	if [[ ! -e $BATS_FILE_TMPDIR/www ]]; then
		wheels index 'onnxruntime-gpu:1.23.2:helper>=2' helper:1.0 helper:2.0 later:1.0
		for name in cuda-runtime cublas cufft curand cuda-nvrtc cudnn; do
			wheel index "nvidia-$name-cu12" 9.1
		done
		wheels own onnxruntime:1.23.2 helper:1.0
		mv "$WWW" "$BATS_FILE_TMPDIR"
	fi
	cp -r "$BATS_FILE_TMPDIR/www" "$TMP"
	python3 -m venv --without-pip "$@" "$ENV"
	uv -q pip install --python "$ENV" "$WWW"/own/*
	rm -r "$WWW/own"
}

with_pip() {
	uv -q pip install --python "$ENV" /usr/share/python-wheels/pip-*.whl || missing "Debian's python3-pip-whl"
}

fix() {
	expect "$1" cudacfg fix "$ENV" "${T4[@]}" "${@:2}"
}

# The small packages have no libraries, so what the second look finds depends on the machine's own.
apply() {
	fix 1 --apply --yes "$@" 2>/dev/null || [[ $status == 77 ]] || fail "$output" "$stderr"
	says "The plan has run"
	compgen -G "$SP/onnxruntime_gpu-*" >/dev/null
}

# after_install COMMAND: the real uv, which runs that once it has installed something.
after_install() {
	rm "$TMP/bin/uv"
	put "$TMP/bin/uv" '#!/bin/sh' "'$INSTALLS/uv/bin/uv' \"\$@\" || exit" \
		"case \$* in 'pip install --python'*) $1 ;; esac"
	chmod +x "$TMP/bin/uv"
}

@test "undo restores every byte, offline and without an installer, and leaves uv's cache alone" {
	cpu_only
	mkdir -m 750 "$SP/onnxruntime/empty"
	ln -s nowhere "$SP/onnxruntime/"$'odd\n\xff'
	"$ENV/bin/python" -c 'import onnxruntime, helper'
	remember
	files_of ~/.cache/uv/archive-v0 | grep -F .py >cached
	apply --json
	says "The snapshot holds 1 MB" "delete $ENV/.cudacfg-undo"
	equal "$(stat -c %a "$ENV/.cudacfg-undo")" 700
	"$ENV/bin/python" -c 'import helper; assert "2.0" in helper.origin'
	chmod 700 "$SP/shared"
	rm "$TMP"/bin/{uv,cudacfg}
	eval "$(jq -r .restore <<<"$output")" </dev/null
	unchanged
	equal "$(files_of ~/.cache/uv/archive-v0 | grep -cFxf cached)" "$(wc -l <cached)"
	[[ ! -e $ENV/.cudacfg-undo ]]
	expect 2 "$CUDACFG" fix --undo "$ENV"
	says "there is no fix to undo in $ENV"
}

@test "a failure or an interrupt rolls back, and keeps the undo of the fix before" {
	cpu_only
	remember
	apply
	mv before first
	wheels own onnxruntime:1.23.2
	uv -q pip install --python "$ENV" "$WWW"/own/*
	remember
	for trouble in '1:exit 3' '143:kill -TERM $PPID'; do
		after_install "${trouble#*:}"
		fix "${trouble%%:*}" --apply --yes
		says "so every file is as it was"
		never_says "The plan has run"
		unchanged
	done
	expect 0 cudacfg fix --undo --yes "$ENV"
	mv first before
	unchanged
}

@test "after a kill, runs are kept out while the installer lives, and are then offered the rollback" {
	need script
	cpu_only
	remember
	mkfifo go
	after_install 'kill -KILL $PPID; read -r _ <go'
	cudacfg fix "$ENV" "${T4[@]}" --apply --yes &>log 3>&- || [[ $? == 137 ]]
	for option in --undo --apply; do
		fix 2 "$option" --yes
		says "an installer that it started, is changing $ENV"
	done
	echo >go
	flock "$ENV/.cudacfg-undo/lock" true
	with_uv
	fix 2 --apply --yes
	says "half changed" "cudacfg fix --undo $ENV"
	expect 1 script -qec "cudacfg fix $ENV ${T4[*]} --apply" /dev/null <<<$'y\nn'
	says "Roll it back?" "is as it was before the fix" "nothing was changed"
	unchanged
}

@test "a plan is not applied to an environment that has changed while it waited for an answer" {
	slow
	need script
	cpu_only
	mkfifo answer
	script -qefc "cudacfg fix $ENV ${T4[*]} --apply" /dev/null <answer >asked 3>&- &
	exec 4>answer
	until grep -q y/N asked; do sleep 0.02; done
	apply
	remember
	echo y >&4
	wait $! || [[ $? == 2 ]]
	grep -q 'has changed since the plan was made' asked
	unchanged
}

@test "later work is named and moved aside, or left where it is" {
	cpu_only
	put "$ENV/notes/old.ipynb" old
	remember
	apply
	uv -q pip install --python "$ENV" later
	echo '# mine' >>"$ENV/bin/activate"
	echo new | tee "$ENV/new.ipynb" >>"$ENV/notes/old.ipynb"
	expect 2 cudacfg fix --undo "$ENV" </dev/null
	says "bin/activate, later-1.0.dist-info/, later/ and shared/" "needs --yes"
	[[ -e $SP/later ]]
	expect 0 cudacfg fix --undo --yes "$ENV"
	says "moved to $ENV/.cudacfg-kept-1"
	equal "$(tail -n 1 "$ENV/.cudacfg-kept-1/bin/activate")" '# mine'
	[[ -s $ENV/.cudacfg-kept-1/${SP#"$ENV"}/later/__init__.py ]]
	equal "$(cat "$ENV"/{new,notes/old}.ipynb | xargs)" "new old new"
	equal "$(files_of "$ENV" | diff before - | grep '^[<>]' | grep -v ipynb)" ""
}

@test "a wrecked environment is found in each way that fix finds one" {
	cpu_only
	put kernel/kernel.json "{\"argv\": [\"$ENV/bin/python\"]}"
	project 'dependencies = []'
	remember
	apply
	cp -a "$ENV/.cudacfg-undo" snapshot
	for way in "--python $ENV/bin/python" "$SP" kernel active project; do
		cp -aT snapshot "$ENV/.cudacfg-undo"
		rm -r "${ENV:?}"/*
		case $way in
		active) VIRTUAL_ENV=$ENV cudacfg fix --undo ;;
		project) ln -s "$ENV" .venv && cudacfg fix --undo ;;
		*) eval cudacfg fix --undo "$way" ;;
		esac
		unchanged
	done
}

@test "a damaged snapshot never passes for an exact undo" {
	cpu_only
	ln "$SP/helper/of_own/code.py" shared-with-cache
	ln "$SP/onnxruntime/of_own/code.py" other
	remember
	apply
	cp -al "$ENV/.cudacfg-undo/last" whole
	find "$ENV/.cudacfg-undo" -samefile other -delete
	fix 2 --undo
	says "has lost its copy of $SP/onnxruntime/of_own/code.py"
	for edit in '$s/census 1\x00$//' 's|\x00pyvenv.cfg\x00|\x00../outside\x00|'; do
		LC_ALL=C sed "$edit" whole/before >edited
		mv edited "$ENV/.cudacfg-undo/last/before"
		fix 2 --undo
		says "is damaged" "nothing was changed"
	done
	rm -r "$ENV/.cudacfg-undo/last"
	mv whole "$ENV/.cudacfg-undo/last"
	echo '# edited' >>shared-with-cache
	chmod 600 other
	fix 1 --undo
	says "all is restored but helper/"
	equal "$(stat -c %a other "$SP/onnxruntime/of_own/code.py" | xargs)" "600 644"
}

@test "nothing is changed that a snapshot would not cover" {
	cpu_only
	remember
	put "$ENV/.cudacfg-undo"
	fix 2 --apply --yes
	says "is not a folder"
	rm "$ENV/.cudacfg-undo"
	put ./uv.toml '[pip]' "target = \"$TMP/elsewhere\""
	fix 2 --apply --yes
	says "uv's setting 'target'"
	rm uv.toml
	unchanged
	for dir in "$SP/shared" "$SP" "$ENV/bin"; do
		mv "$dir" outside
		ln -s "$PWD/outside" "$dir"
		fix 2 --apply --yes
		says "nothing was changed: $dir is a link to a folder outside"
		rm "$dir"
		mv outside "$dir"
	done
	[[ -e $SP/onnxruntime-1.23.2.dist-info && ! -e $ENV/.cudacfg-undo ]]
}

@test "other mounts and nested environments are neither saved nor restored" {
	slow
	need bwrap
	cpu_only
	mkdir -p "$ENV/share/data" data
	put "$ENV/share/inner/pyvenv.cfg"
	expect 2 bwrap --dev-bind / / --bind data "$SP/shared" cudacfg fix "$ENV" "${T4[@]}" --apply --yes
	says "$SP/shared is a mount"
	after_install "touch $ENV/share/data/new $ENV/share/inner/new $ENV/new; exit 1"
	expect 1 bwrap --dev-bind / / --bind data "$ENV/share/data" cudacfg fix "$ENV" "${T4[@]}" --apply --yes
	says "so every file is as it was"
	[[ -e data/new && -e $ENV/share/inner/new && -e $ENV/new && ! -e $SP/onnxruntime_gpu-1.23.2.dist-info ]]
}

@test "pip's changes are undone, whatever the origin of a package" {
	slow
	cpu_only --system-site-packages
	with_pip
	for origin in private folder nightly; do
		case $origin in
		private)
			wheels own onnxruntime:1.23.2 helper:1.0
			uv -q pip install --python "$ENV" --reinstall --no-index -f "$WWW/own" onnxruntime helper
			;;
		folder)
			put source/pyproject.toml '[build-system]' 'requires = []' 'build-backend = "b"' 'backend-path = ["."]'
			put source/b.py 'import glob, shutil, os' 'def build_wheel(to, *a, **k):' \
				"    return os.path.basename(shutil.copy(glob.glob('$WWW/own/onnxruntime*')[0], to))"
			uv -q pip install --python "$ENV" ./source
			rm -r source "$WWW/own"
			;;
		nightly)
			wheels own helper:1.5.0a0+git1234abc
			uv -q pip install --python "$ENV" "$WWW"/own/*
			rm -r "$WWW/own"
			;;
		esac
		remember
		PIP_USER=1 apply
		fix 0 --undo
		unchanged
		[[ ! -e ~/.local/lib ]]
	done
	put ~/.config/pip/pip.conf '[install]' "prefix = $TMP/elsewhere"
	fix 2 --apply --yes
	says "pip's setting 'prefix'"
}

@test "a venv that sees packages outside leaves them alone, and sees them again after the undo" {
	# The imports would compile the packages outside, as any import does.
	export PYTHONDONTWRITEBYTECODE=1
	slow
	cpu_only --system-site-packages
	mkdir -p ~/.local/lib/python3.11/site-packages
	mv "$SP"/* ~/.local/lib/python3.11/site-packages
	with_pip
	files_of ~/.local >outside
	remember
	apply
	fix 0 --undo
	unchanged
	files_of ~/.local | diff outside -
	"$ENV/bin/python" -c 'import onnxruntime; assert "own" in onnxruntime.origin'
}

@test "without room for the copies, nothing is changed" {
	slow
	need bwrap
	cpu_only
	head -c 6M /dev/zero >"$SP/large.py"
	mkdir small
	expect 2 bwrap --dev-bind / / --size 10000000 --tmpfs "$PWD/small" bash -c \
		'cp -a "$0" small; cudacfg fix small/env "$@"; status=$?; diff -r "$0" small/env && exit $status' \
		"$ENV" "${T4[@]}" --apply --yes
	says "nothing was changed: cannot make a copy of" "No space left"
}

@test "a wheel's files at the top of the prefix come back, and those of its successor go" {
	slow
	cpu_only
	python3 - "$WWW"/index/helper-*.whl <<-'END'
		import sys, zipfile
		for path in sys.argv[1:]:
		    version = path.split("helper-")[1][:3]
		    with zipfile.ZipFile(path) as old:
		        files = {name: old.read(name) for name in old.namelist()}
		    for name in ["NOTICE", f"docs{version}/a"]:
		        files[f"helper-{version}.data/data/{name}"] = version
		        files[f"helper-{version}.dist-info/RECORD"] += f"helper-{version}.data/data/{name},,\n".encode()
		    with zipfile.ZipFile(path, "w") as new:
		        for name, content in files.items():
		            new.writestr(name, content)
	END
	uv -q pip install --python "$ENV" --reinstall helper==1.0
	remember
	apply
	equal "$(cat "$ENV"/{NOTICE,docs2.0/a})" 2.02.0
	fix 0 --undo
	unchanged
}

@test "undo is exact in each of uv's link modes, also with a uv that overwrites files" {
	slow
	cpu_only
	UV_OFFLINE=0 UV_FIND_LINKS=$TMP uv -q pip install --python "$ENV" --target old uv==0.8.22
	for program in "$INSTALLS/uv/bin/uv" "$PWD/old/bin/uv"; do
		ln -sf "$program" "$TMP/bin"
		for mode in copy hardlink clone symlink; do
			export UV_LINK_MODE=$mode
			wheels own onnxruntime:1.23.2 helper:1.0 keeper:1.0
			uv -q pip install --python "$ENV" --reinstall "$WWW"/own/{onnx,helper}*
			uv -q pip install --python "$ENV" --reinstall "$WWW"/own/keeper*
			remember
			apply
			fix 0 --undo
			unchanged
		done
	done
}

@test "root's snapshot is the owner's, and the owner saves root's files as copies" {
	slow
	((EUID == 0)) || skip "needs root"
	need setpriv
	cpu_only
	VARIANT=$(mktemp -d)
	cp -a "$ENV" "$WWW/index" "$CUDACFG" "$INSTALLS/uv/bin/uv" "$VARIANT"
	ENV=$VARIANT/env SP=$VARIANT/env/lib/python3.11/site-packages
	chown -hR 65534:65534 "$VARIANT"
	as_owner=(setpriv --reuid 65534 --regid 65534 --clear-groups env -C "$VARIANT" HOME="$VARIANT" PATH="$VARIANT:/usr/bin" UV_FIND_LINKS=index)
	remember
	apply
	equal "$(find "$ENV/.cudacfg-undo" ! -uid 65534)" ""
	fix 0 --undo
	unchanged
	chown 0 "$SP/helper/of_own/code.py"
	run "${as_owner[@]}" cudacfg fix "$ENV" "${T4[@]}" --apply --yes
	says "The plan has run"
	expect 0 "${as_owner[@]}" cudacfg fix "$ENV" --undo
	unchanged
}

@test "a project's files come back, each list on its own, and a later edit is kept" {
	options=(--gpu 'RTX 5090' --driver 580 --offline --apply --yes)
	put ~/.local/state/cudacfg/wheels-old.txt torch==2.4.1
	put real/list.txt torch==2.4.1
	chmod 640 real/list.txt
	ln -s real/list.txt requirements.txt
	put ./other.txt torch==2.4.1
	cp -p real/list.txt first
	cudacfg fix . "${options[@]}"
	cudacfg fix other.txt "${options[@]}"
	echo mine >>requirements.txt
	expect 0 cudacfg fix --undo --yes requirements.txt
	says "moved to $PWD/.cudacfg-kept-1"
	equal "$(cat requirements.txt other.txt .cudacfg-kept-1/real/list.txt | xargs)" "torch==2.4.1 torch==2.8.0 torch==2.8.0 mine"
	equal "$(stat -c '%a %y' real/list.txt)" "$(stat -c '%a %y' first)"
	expect 0 cudacfg fix --undo --json
	json .restored "$PWD/other.txt"
	cmp first other.txt
	expect 2 cudacfg fix --undo
	[[ -L requirements.txt && -s ~/.local/state/cudacfg/wheels-old.txt ]]
}

# conda_files NAME VERSION BUILD DEPENDS PATH...: a package whose link script appends to share/cache.
conda_files() {
	local dir=$TMP/package/$1-$3 path
	for path in "${@:5}"; do
		put "$dir/$path" "$([[ $path == */INSTALLER ]] && echo conda || echo "# $1 $2 $3")"
	done
	put "$dir/bin/.$1-post-link.sh" 'mkdir -p "$PREFIX/share"' 'echo done >>"$PREFIX/.messages.txt"' \
		"echo $1 $3 >>\"\$PREFIX/share/cache\""
	put "$dir/info/files" "bin/.$1-post-link.sh" "${@:5}"
	conda_pack "${@:1:4}"
}

@test "conda's changes are undone, with a dependency, the history and what a link script rewrote" {
	slow
	with_micromamba
	# The packages have no libraries, and the machine's own cuDNN may need this driver.
	T4=(--gpu T4 --driver 550 --offline)
	ENV=$TMP/env
	site=lib/python3.11/site-packages
	SP=$ENV/$site
	conda_files dependency 1 old '' lib/libdependency.so.1 LICENSE
	conda_files dependency 2 new '' lib/libdependency.so.2 LICENSE nvvm/a
	conda_files cuda-version 12.2 0 ''
	conda_files onnxruntime 1.23.2 cpu '"dependency 1"' $site/onnxruntime{/__init__.py,-1.23.2.dist-info/INSTALLER}
	conda_files onnxruntime 1.23.2 cuda '"dependency 2"' $site/onnxruntime{/__init__.py,_gpu-1.23.2.dist-info/INSTALLER}
	mv "$TMP/channel" "$TMP/conda-forge"
	put ~/.condarc "channel_alias: file://$TMP"
	export MAMBA_ROOT_PREFIX=$ENV
	micromamba install -qy -n base -c conda-forge 'onnxruntime=*=cpu'
	micromamba create -qy -n inner -c conda-forge 'dependency=1'
	files_of "$ENV" | grep -vE '(^| )\./(envs|pkgs)' >before
	apply
	[[ -e $ENV/nvvm/a && $(<"$ENV/share/cache") == *cuda* ]]
	touch "$ENV/envs/inner/later"
	fix 0 --undo
	files_of "$ENV" | grep -vE '(^| )\./(envs|pkgs)' | diff before -
	[[ -e $ENV/envs/inner/later && $(find "$ENV/pkgs" -name libdependency.so.2) ]]
}

@test "a fix that breaks an import is rolled back, and one that was broken before stops nothing" {
	cpu_only
	put ./code.py 'import helper; assert "1.0" in helper.origin or __import__("os").getenv("TOLERANT")'
	wheel own app 1.0 onnxruntime app/__init__.py=code.py
	uv -q pip install --no-deps --python "$ENV" "$WWW"/own/*
	sed -i 's/^Requires-Dist: onnxruntime/Requires-Dist: mine-gpu/' "$SP"/app-1.0.dist-info/METADATA
	put "$SP/mine_gpu-1.0.dist-info/RECORD" mine_gpu.py,,
	put "$SP/mine_gpu.py" '1 / 0'
	remember
	fix 1 --apply --yes --json
	says 'the fix has broken `import app` (AssertionError' "every file is as it was"
	json '.applied[], .restore' null
	unchanged
	TOLERANT=1 apply
	says "mine_gpu: ZeroDivisionError"
	never_says "cannot be imported"
}

@test "a repaired package that still cannot be imported is a problem that remains" {
	cpu_only
	put ./code.py '1 / 0'
	wheel index onnxruntime-gpu 1.23.2 onnxruntime/__init__.py=code.py
	put "$SP/onnxruntime/new.py" '1 / 0'
	mv "$SP"/onnxruntime/{new,__init__}.py
	fix 1 --apply --yes
	says "onnxruntime cannot be imported: ZeroDivisionError" "To undo this"
}

@test "a fix whose releases do not suit the GPU is rolled back" {
	cpu_only
	uv -q pip uninstall --python "$ENV" onnxruntime
	kernels index kernels-gpu 1 sm_75
	kernels index kernels-gpu 2 sm_90
	wheel index app 1 'kernels-gpu>=2'
	uv -q pip install --no-deps --python "$ENV" kernels-gpu==1 app
	remember
	fix 1 --apply --yes
	says "after the fix, kernels-gpu 2" "every file is as it was"
	unchanged
}
