#!/usr/bin/env bats
# advise for any package, and fixes that the real uv has resolved. Each is applied, and checked again.
load helpers
load index

BLACKWELL=(--gpu 'RTX 5090' --driver 580)
VOLTA=(--gpu V100 --driver 535)

# The index of `serve`, with PyTorches that pin Triton and have companions, as the real ones do.
serve_torches() {
	local row
	serve
	for row in '2.4.1 3.0.0 0.19.1' '2.8.0 3.4.0 0.23.0' '2.10.0 3.6.0 0.25.0' '2.16.0 3.9.0 0.29.2'; do
		read -r torch triton vision <<<"$row"
		wheel simple torch "$torch" "triton==$triton" "$([[ $torch == 2.4.1 ]] && echo 'python:>=3.8' || echo 'python:>=3.10')"
		wheel simple triton "$triton"
		wheel simple torchvision "$vision" "torch==$torch"
	done
}

# fixed FILE WANTED OPTION...: --apply leaves that content, and the project then passes.
fixed() {
	expect 0 cudacfg fix . --apply --yes "${@:3}"
	equal "$(<"$1")" "$(printf '%b' "$2")"
	expect 0 cudacfg check . "${@:3}"
}

@test "advise goes back to the last release whose framework and own kernels suit the GPU" {
	serve_torches
	for version in 1 2 3 4 5 6 7 8 9 10 11 12; do
		kernels simple server "$version.0" "$( ((version < 3)) && echo sm_70 || echo sm_80)" \
			"torch==$( ((version < 11)) && echo 2.10.0 || echo 2.16.0)"
	done
	expect 0 cudacfg advise server --json --gpu A100 --driver 580
	json '.packages[]' server==12.0
	expect 0 cudacfg advise server --json --gpu A100 --driver 535
	json '.packages[]' "server==10.0 torch==2.10.0"
	says "PyTorch 2.16.0 is built for CUDA 13.2" "2 releases behind 12.0"
	: >"$WWW/log"
	expect 0 cudacfg advise server --json "${VOLTA[@]}"
	json '.packages[]' "server==2.0 torch==2.10.0"
	says "2.0 is the last server" "server 3.0 is built for sm_80" "far older: 10 releases" "need a newer GPU"
	(($(grep -o 'server-[0-9]*.0-[^ ]*whl ' "$WWW/log" | sort -u | wc -l) <= 5))
	expect 1 cudacfg advise server --gpu P100 --driver 535
	says "No releases work there"
	expect 1 cudacfg advise 'server>=11' --gpu A100 --driver 535
	says "Driver 580 would" "server==10.0"
	equal "$(ls "$TMP"/cudacfg-* /tmp/cudacfg-*/*/lib/*/*/server 2>/dev/null)" ""
}

@test "advise finds the extra for the GPU, takes a list, and says what it cannot tell" {
	serve_torches
	wheel simple models 1.0 'torch; extra == "torch"'
	wheel simple plain 1.0
	expect 0 cudacfg advise models --json "${VOLTA[@]}"
	json '.packages[]' "models[torch]==1.0 torch==2.10.0"
	printf '%s\n' plain torchvision >list.txt
	expect 0 cudacfg advise -r list.txt --json "${VOLTA[@]}"
	json '.packages[]' "-r list.txt torchvision==0.25.0 torch==2.10.0"
	expect 77 cudacfg advise plain "${VOLTA[@]}"
	says plain==1.0 "no package that uses CUDA"
	expect 1 cudacfg advise torchvison
	says "no package named" "'torchvision'"
	: >"$WWW/log"
	expect 77 cudacfg advise models --offline
	expect 0 cudacfg advise torch "${VOLTA[@]}"
	equal "$(<"$WWW/log")" ""
}

@test "a list's fix moves whatever pins the framework, and nothing else" {
	serve_torches
	kernels simple server 1.0 sm_80 torch==2.4.1 'helper<2'
	kernels simple server 2.0 'sm_80,sm_120' torch==2.8.0 'helper>=2'
	kernels simple server 3.0 'sm_80,sm_120' torch==2.16.0 'helper>=3'
	for version in 1.0 2.0 3.0; do
		wheel simple helper "$version"
		wheel simple other "$version"
	done
	while IFS='|' read -r before gpu driver after; do
		printf '%b\n' "$before" >requirements.txt
		expect 1 cudacfg check . --json --gpu "$gpu" --driver "$driver"
		json .repair.confirmed true
		fixed requirements.txt "$after" --gpu "$gpu" --driver "$driver"
		uv -q pip compile --python /usr/bin/python3 requirements.txt >/dev/null
	done <<-'END'
		torch==2.4.1\ntriton==3.0.0\nother==1.0|RTX 5090|580|torch==2.8.0\ntriton==3.4.0\nother==1.0
		server==1.0\nhelper==1.0\nother==1.0|RTX 5090|580|server==2.0\nhelper==2.0\nother==1.0
		server==1.0\ntorch==2.8.0|A100|535|server==1.0\ntorch==2.4.1
		server==3.0\ntorch==2.16.0|A100|535|server==2.0\ntorch==2.8.0
		torch>=2\ntorchvision|V100|535|torch>=2,<=2.10.0\ntorchvision<=0.25.0
	END
}

@test "a framework does not go to settle a conflict, and a package without a library for it moves" {
	serve_torches
	wheel simple trainer 0.1
	wheel simple trainer 1.0 'torch>=2.16'
	echo trainer >requirements.txt
	expect 1 cudacfg fix . --json "${VOLTA[@]}"
	json '.edits[].diff | test("torch")' true
	for version in 0.43.1:121 0.44.0:124 0.45.0:128 0.46.0:128; do
		with_code "$TMP/lib.so" sm_80
		wheel simple bitsandbytes "${version%:*}" torch "bitsandbytes/libbitsandbytes_cuda${version#*:}.so=$TMP/lib.so"
	done
	printf '%s\n' torch==2.10.0 bitsandbytes==0.43.1 >requirements.txt
	judged 1
	says "has no library for CUDA 12.8"
	fixed requirements.txt 'torch==2.10.0\nbitsandbytes==0.45.0' --gpu A100 --driver 535
}

@test "a pinned package without a wheel moves if its framework has to, and only then" {
	serve_torches
	source_only simple speech 1.0 'torch<2.7'
	wheel simple speech 2.0 torch
	source_only simple tool 1.0 torch
	source_only simple tool 2.0 torch
	printf '%s\n' torch==2.4.1 speech==1.0 tool==1.0 >requirements.txt
	fixed requirements.txt 'torch==2.8.0\nspeech==2.0\ntool==1.0' "${BLACKWELL[@]}"
	[[ ! -e $TMP/ran ]]
}

@test "a new entry goes into each chosen extra that brings it, and into no other" {
	serve_torches
	for name in one two three; do wheel simple "$name" 1.0 torch; done
	project 'dependencies = []' '[project.optional-dependencies]' 'a = ["one"]' 'b = ["two"]' 'c = [' '  "three"' ']' '[tool.uv]'
	expect 0 cudacfg fix . --extra b,c --apply --yes "${VOLTA[@]}"
	equal "$(tail -n 7 pyproject.toml | xargs)" 'a = [one] b = [two, torch<=2.10.0] c = [ three, torch<=2.10.0 ] [tool.uv]'
}

@test "a package for another CUDA gets its other name, and the user's constraints hold" {
	serve_torches
	kernels simple frames-cu13 1.0 sm_80
	kernels simple frames-cu12 1.0 sm_80
	echo frames-cu13==1.0 >requirements.txt
	fixed requirements.txt frames-cu12==1.0 --gpu A100 --driver 535
	echo torch==2.4.1 >requirements.txt
	echo 'torch!=2.8.0,<2.9' >"$TMP/site.txt"
	PIP_CONSTRAINT=$TMP/site.txt expect 1 cudacfg fix . --apply --yes "${BLACKWELL[@]}" --pypi-only
	equal "$(cat requirements.txt "$TMP/site.txt")" $'torch==2.4.1\ntorch!=2.8.0,<2.9'
}

@test "a fix that would change nothing is not printed, and one without a resolver says so" {
	echo 'tensorflow[and-cuda]==2.18.0' >requirements.txt
	expect 0 cudacfg check . --offline --gpu 'RTX 5070 Ti' --driver 580
	says "no other release suits"
	never_says "ask for"
	printf '%s\n' torch==2.4.1 triton==3.0.0 >requirements.txt
	expect 1 cudacfg check . --offline "${BLACKWELL[@]}"
	says "take triton out; ask for torch==2.8.0" "has not confirmed this fix: --offline"
}

@test "the printed script makes the same edit as --apply, in files as people save them" {
	serve_torches
	for mark in '' '\xef\xbb\xbf'; do
		for way in script apply; do
			printf '%b' "$mark"'Torch == 2.4.1  # für alles\r\n-c sub/limits.txt\r\ntorchvision==0.19.1 ; sys_platform == "linux"' >requirements.txt
			put sub/limits.txt 'triton==3.0.0' '    # via torch' 'torch==2.4.1; sys_platform == "darwin"'
			expect 1 cudacfg fix . "${BLACKWELL[@]}"
			if [[ $way == script ]]; then sh <<<"$output"; else cudacfg fix . "${BLACKWELL[@]}" --apply --yes; fi
			printf '%b' "$mark"'Torch == 2.8.0  # für alles\r\n-c sub/limits.txt\r\ntorchvision==0.23.0 ; sys_platform == "linux"' | cmp - requirements.txt
			equal "$(<sub/limits.txt)" $'triton==3.4.0\n    # via torch\ntorch==2.4.1; sys_platform == "darwin"'
		done
	done
	equal "$(ls -A)" $'requirements.txt\nsub'
	echo torch==2.4.1 | iconv -t UTF-16 >requirements.txt
	fixed requirements.txt torch==2.8.0 "${BLACKWELL[@]}"
	printf '%s\n' "torch==2.4.1 \\" '  --hash=sha256:00' >requirements.txt
	expect 1 cudacfg fix . --apply --yes "${BLACKWELL[@]}"
	says "has hashes" "ask for torch==2.8.0"
}

@test "a uv project is edited in each group, within its Pythons, and locked again or left as it was" {
	serve_torches
	put ./pyproject.toml '[project]' 'name = "mine"' 'version = "1"' 'requires-python = ">=3.8"' 'dependencies = [' \
		"  'torch==2.4.1',  # größer" ']' '[project.optional-dependencies]' 'seeing = ["torchvision<0.20"]'
	uv -q lock --python /usr/bin/python3
	cp pyproject.toml uv.lock "$TMP"
	expect 2 cudacfg fix . --apply "${BLACKWELL[@]}" </dev/null
	rm "$TMP/bin/uv"
	# shellcheck disable=SC2016
	put "$TMP/bin/uv" '#!/bin/sh' "'$INSTALLS/uv/bin/uv' \"\$@\" || exit" '[ "$1" != lock ] || eval "${AFTER_LOCK-}"'
	chmod +x "$TMP/bin/uv"
	# shellcheck disable=SC2016
	for trouble in 'exit 1' 'kill -TERM $PPID; sleep 5' "cp $TMP/uv.lock .; echo '[' >>uv.lock"; do
		AFTER_LOCK=$trouble run cudacfg fix . --apply --yes "${BLACKWELL[@]}"
		((status))
		says "every file is as it was"
		cmp pyproject.toml "$TMP/pyproject.toml"
		cmp uv.lock "$TMP/uv.lock"
	done
	expect 0 cudacfg fix . --apply --yes --json "${BLACKWELL[@]}"
	equal "$(diff "$TMP/pyproject.toml" pyproject.toml | grep '^>')" "$(printf '> %s\n' 'requires-python = ">=3.10"' \
		"  'torch==2.8.0',  # größer" 'seeing = ["torchvision==0.23.0"]')"
	uv -q lock --check --python /usr/bin/python3
	equal "$(stat -c %a ~/.local/state/cudacfg/undo/*)" 700
	eval "$(jq -r .restore <<<"$output")"
	cmp uv.lock "$TMP/uv.lock"
	cmp pyproject.toml "$TMP/pyproject.toml"
}

@test "PyTorch's index is added, changed and taken out in each tool's way" {
	serve_torches
	wheel whl/cu118 torch 2.7.1+cu118
	wheel whl/cu128 torch 2.7.1+cu128
	wheel whl/cpu torch 2.4.1+cpu
	own_index() { sed -i "s|https://download.pytorch.org|$URL|" "$1"; }

	echo torch==2.7.1 >requirements.txt
	expect 0 cudacfg fix . --offline --apply --yes "${BLACKWELL[@]}"
	own_index requirements.txt
	equal "$(<requirements.txt)" "--extra-index-url $URL/whl/cu128"$'\ntorch==2.7.1+cu128'
	sed -i s/cu128/cu118/ requirements.txt
	fixed requirements.txt "--extra-index-url $URL/whl/cu128\ntorch==2.7.1+cu128" "${BLACKWELL[@]}"
	rm requirements.txt

	project 'dependencies = ["torch==2.7.1"]' '[tool.uv]' 'package = false'
	expect 0 cudacfg fix . --offline --apply --yes "${BLACKWELL[@]}"
	own_index pyproject.toml
	wheel simple torch 2.7.1
	uv -q lock --python /usr/bin/python3
	grep -q '2.7.1+cu128' uv.lock
	project 'dependencies = ["torch==2.4.1"]' '[tool.uv.sources]' 'torch = [{ index = "c" }]' \
		'[[tool.uv.index]]' 'name = "c"' "url = \"$URL/whl/cpu\"" 'explicit = true'
	uv -q lock --python /usr/bin/python3
	expect 0 cudacfg fix . --apply --yes "${VOLTA[@]}"
	equal "$(tail -n 2 pyproject.toml)" $'dependencies = ["torch==2.4.1"]\n[tool.uv.sources]'
	[[ $(<uv.lock) != *+cpu* ]]
}

@test "each kind of manifest keeps its own syntax" {
	while IFS='|' read -r file before after; do
		printf '%b\n' "$before" >"$file"
		run cudacfg fix "$file" --offline --apply --yes "${BLACKWELL[@]}"
		equal "$(<"$file")" "$(printf '%b' "$after")"
		rm "$file"
	done <<-'END'
		pyproject.toml|[tool.poetry.dependencies]\ntorch = "2.4.1" # a\n[tool.poetry.group.x.dependencies.torchvision]\nversion = "0.19.1"|[tool.poetry.dependencies]\ntorch = "2.8.0" # a\n[tool.poetry.group.x.dependencies.torchvision]\nversion = "0.23.0"
		pyproject.toml|[tool.poetry.dependencies]\ntorch = "2.7.1"|[tool.poetry.dependencies]\ntorch = { version = "2.7.1", source = "pytorch-cu128" }\n\n[[tool.poetry.source]]\nname = "pytorch-cu128"\nurl = "https://download.pytorch.org/whl/cu128"\npriority = "explicit"
		pyproject.toml|[tool.poetry.dependencies]\njax = "0.10.2"|[tool.poetry.dependencies]\njax = { version = "0.10.2", extras = ["cuda13"] }
		pixi.toml|[pypi-dependencies]\ntorch = { version = "==2.7.1" }|[pypi-dependencies]\ntorch = { version = "==2.7.1", index = "https://download.pytorch.org/whl/cu128" }
		setup.cfg|[options]\ninstall_requires =\n    torch==2.4.1\n    triton==3.0.0\n[flake8]\nx =\n    triton|[options]\ninstall_requires =\n    torch==2.8.0\n[flake8]\nx =\n    triton
		run.py|# /// script\n# dependencies = [\n#   "torch==2.4.1",\n#   "triton==3.0.0",\n# ]\n# ///\nprint("torch==2.4.1")|# /// script\n# dependencies = [\n#   "torch==2.8.0",\n# ]\n# ///\nprint("torch==2.4.1")
		environment.yml|name: torch\ndependencies:\n- pip:\n  - "torch==2.4.1" # a\n- pip|name: torch\ndependencies:\n- pip:\n  - "torch==2.8.0" # a\n- pip
	END
}

@test "conda's solver confirms the edit of an environment.yml" {
	with_micromamba
	conda_package cuda-version 12.6 0 ''
	conda_package cuda-version 13.0 1 ''
	conda_package pytorch 2.4.1 cuda126_0 '"cuda-version 12.6"' sm_80
	conda_package pytorch 2.9.0 cuda130_0 '"cuda-version 13.0"' sm_80
	start="channels: [file://$TMP/channel, nodefaults]\ndependencies:"
	printf '%b\n' "$start\n  - pytorch=2.9  # mine\n  - cuda-version=13.0" >environment.yml
	fixed environment.yml "$start\n  - pytorch <=2.4.1 cuda*  # mine\n  - cuda-version>=11.2,<13" --gpu A100 --driver 535
}

@test "conda's solver confirms the fix of an environment without running its Python" {
	with_micromamba
	site=lib/python3.11/site-packages
	put "$TMP/package/pip-0/bin/python" '#!/bin/sh' "touch $TMP/started" "echo '{\"installed\": []}'"
	chmod +x "$TMP/package/pip-0/bin/python"
	put "$TMP/package/pip-0/info/files" bin/python
	conda_pack pip 25.0 0 ''
	conda_package python 3.11.0 0 ''
	conda_package cuda-version 12.2 0 ''
	conda_package onnxruntime 1.23.2 cuda ''
	put "$TMP/package/onnxruntime-cpu/info/files" $site/onnxruntime{/__init__.py,-1.23.2.dist-info/INSTALLER}
	put "$TMP/package/onnxruntime-cpu/$site/onnxruntime/__init__.py"
	put "$TMP/package/onnxruntime-cpu/$site/onnxruntime-1.23.2.dist-info/INSTALLER" conda
	conda_pack onnxruntime 1.23.2 cpu ''
	mv "$TMP/channel" "$TMP/conda-forge"
	put ~/.condarc "channel_alias: file://$TMP"
	export MAMBA_ROOT_PREFIX=$TMP/mamba
	micromamba create -qy -p "$TMP/env" -c conda-forge pip 'onnxruntime=*=cpu'
	micromamba install -qy -p "$TMP/env" -c conda-forge --dry-run cuda-version
	rm "$TMP/started"
	expect 1 cudacfg check --json "$TMP/env" --gpu T4 --driver 535
	json .repair.confirmed true
	[[ ! -e $TMP/started ]]
	put "$TMP/env/conda-meta/pinned" 'onnxruntime=*=cpu'
	expect 1 cudacfg check --json "$TMP/env" --gpu T4 --driver 535
	json .repair.confirmed false
}

@test "Poetry, PDM and pixi lock what was edited for them" {
	need "$PROJECT_TOOLS" "$PIXI"
	serve_torches
	ln -s "$PROJECT_TOOLS"/bin/{poetry,pdm} "$PIXI/bin/pixi" "$TMP/bin"
	put poetry/pyproject.toml '[tool.poetry]' 'package-mode = false' '[tool.poetry.dependencies]' 'python = "^3.11"' \
		'[tool.poetry.group.dev.dependencies]' 'torchvision = "*"' '[[tool.poetry.source]]' 'name = "own"' "url = \"$URL/simple\""
	POETRY_VIRTUALENVS_CREATE=false poetry -q lock -C poetry
	put pdm/pyproject.toml '[project]' 'requires-python = ">=3.11"' 'dependencies = ["torchvision"]' \
		'[[tool.pdm.source]]' 'name = "pypi"' "url = \"$URL/simple\""
	PDM_USE_VENV=0 pdm lock -q -p pdm
	with_micromamba
	conda_package cuda-version 12.6 0 ''
	conda_package cudnn 9.10 0 ''
	conda_package pytorch 2.4.1 cuda126_0 '"__cuda >=12"' sm_70
	conda_package pytorch 2.4.1 cpu_0 ''
	ln -s "$TMP/channel" "$WWW"
	put pixi/pixi.toml '[workspace]' "channels = [\"$URL/channel\"]" 'platforms = ["linux-64"]' '[dependencies]' 'pytorch = "*"'
	pixi lock -q --manifest-path pixi/pixi.toml
	for tool in poetry pdm pixi; do
		expect 1 cudacfg check "$tool" "${VOLTA[@]}"
		expect 0 cudacfg fix "$tool" --apply --yes "${VOLTA[@]}"
		expect 0 cudacfg check "$tool" --json "${VOLTA[@]}"
		json .subject.file "$PWD/$tool/$tool.lock"
	done
}

@test "an environment's fix moves the package that pins its framework, and spares the others" {
	need bwrap
	variant "$TORCH216"
	unset UV_OFFLINE UV_CACHE_DIR
	serve_torches
	wheel simple server 1.0 torch==2.10.0 'helper>=1'
	wheel simple server 2.0 torch==2.16.0
	wheel simple helper 1.0
	wheel simple helper 2.0
	wheel own secret 1.0 'helper<2'
	uv -q pip install --no-deps --python "$ENV" server helper==1.0 "$WWW"/own/secret-*
	: >"$WWW/log"
	expect 1 isolated cudacfg fix --json "$ENV" "${VOLTA[@]}"
	json '.repair.confirmed, (.steps[] | select(.kind == "install").packages | sort[])' "true server==1.0 torch==2.10.0"
	equal "$(grep -c secret "$WWW/log")" 0
	expect 1 isolated cudacfg fix --json "$ENV" "${VOLTA[@]}" --offline
	says "the pin of server 2.0"

	# Neither of these is on the index in that release, and one has a namesake there.
	wheel own inhouse 7.0 'torch>=2'
	wheel own namesake 7.0 'torch>=2'
	wheel simple namesake 8.0 torch
	uv -q pip install --no-deps --python "$ENV" --no-index -f "$WWW/own" inhouse namesake
	expect 1 isolated cudacfg fix --json "$ENV" "${VOLTA[@]}"
	json '.repair.confirmed, (.steps[] | select(.kind == "install").packages | sort[])' "true server==1.0 torch==2.10.0"
}

@test "a project's environment is changed in the group that lists each package" {
	fake_package "$PWD/.venv" onnxruntime_gpu 1.20.1
	fake_package "$PWD/.venv" onnxruntime 1.20.1
	touch uv.lock
	project '[dependency-groups]' 'serve = ["onnxruntime"]' '[project.optional-dependencies]' 'gpu = ["onnxruntime-gpu"]'
	expect 1 cudacfg fix .venv --gpu T4 --driver 535
	says "uv remove --no-sync --project $PWD --group=serve onnxruntime"$'\n' "uv add --project $PWD --optional=gpu onnxruntime-gpu"
}
