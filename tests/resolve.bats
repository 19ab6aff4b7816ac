#!/usr/bin/env bats
# check on a project without a lock: what the real uv and micromamba make of it.
# shellcheck disable=SC2016
load helpers
load index

@test "a framework that only a dependency brings is judged, and is not downloaded" {
	serve
	wheel simple embedder 1.0 'torch>=2'
	echo embedder >requirements.txt
	judged 1
	takes 2.16.0
	faults error:driver-too-old
	json '.subject | .kind, .file' "project $PWD/requirements.txt"
	expect 0 cudacfg check . --gpu A100 --driver 580
	says "as a project, from requirements.txt"
	echo 'torch<2.5' >limits.txt
	PIP_CONSTRAINT=limits.txt judged 0
	takes 2.4.1
	equal "$(grep -c 'torch-.*whl ' "$WWW/log")" 0
	judged 77 --offline
	says "--offline was given"
	rm "$TMP/bin/uv"
	judged 77
	says "uv is not installed"
}

@test "a list that cannot be resolved is an error in the installer's words; an index that is down is not" {
	serve
	wheel simple old 1.0 'torch==2.4.1'
	printf '%s\n' old 'torch>=2.10' >requirements.txt
	judged 1
	says "requirements.txt cannot be installed" "depends on torch==2.4.1"
	echo old >requirements.txt
	PIP_INDEX_URL=http://127.0.0.1:1/simple UV_HTTP_RETRIES=0 judged 77
	says "the dependencies were not resolved"
}

@test "each way to a build without CUDA fails, with the resolver and without it" {
	serve
	wheel whl/cpu torch 2.4.1+cpu
	wheel whl/rocm6.1 torch 2.4.1+rocm6.1
	for offline in '' --offline; do
		for kind in cpu rocm6.1; do
			printf '%s\n' "--extra-index-url $URL/whl/$kind" torch==2.4.1 >requirements.txt
			judged 1 $offline
			takes "2.4.1+$kind"
		done
		echo torch==2.4.1 >requirements.txt
		judged 0 $offline
		PIP_INDEX_URL=$URL/whl/cpu judged 1 $offline
		PIP_EXTRA_INDEX_URL=$URL/whl/cpu judged 1 $offline
		UV_INDEX=own=$URL/whl/cpu judged 1 $offline
	done
	UV_TORCH_BACKEND=cpu judged 1 --offline
	says "out of your settings"
	echo "<a href='cpu/torch-2.4.1%2Bcpu-py3-none-any.whl'>x</a>" >"$WWW/whl/torch_stable.html"
	printf '%s\n' "-f $URL/whl/torch_stable.html" torch==2.4.1 >requirements.txt
	judged 1
	judged 77 --offline
}

@test "pip takes the newest release of two indexes, and uv the first index that has the name" {
	serve
	wheel whl/cu118 torch 2.7.1+cu118
	printf '%s\n' "--index-url $URL/whl/cu118" "--extra-index-url $URL/simple" torch >requirements.txt
	judged 1
	takes 2.16.0
	judged 77 --offline
	rm requirements.txt
	project 'dependencies = ["torch"]' '[[tool.uv.index]]' "url = \"$URL/whl/cu118\""
	judged 0
	takes 2.7.1+cu118
}

@test "a pyproject.toml: extras, groups, sources, conflicts, overrides and a workspace" {
	serve
	wheel whl/cpu torch 2.4.1+cpu
	wheel simple new 1.0 'torch==2.16.0'
	put parts/a/pyproject.toml '[project]' 'name = "a"' 'version = "1"' 'dependencies = ["new"]'
	project 'dependencies = []' '[project.optional-dependencies]' 'cpu = ["torch<2.5"]' 'Old_GPU = ["torch<2.5"]' \
		'all = ["mine[old-gpu]"]' 'member = ["a"]' '[dependency-groups]' 'inner = ["new"]' 'outer = [{ include-group = "inner" }]' \
		'[tool.uv]' 'conflicts = [[{ extra = "cpu" }, { extra = "old-gpu" }]]' 'workspace.members = ["parts/*"]' \
		'[tool.uv.sources]' 'a = { workspace = true }' 'torch = [{ index = "plain", extra = "cpu" }]' \
		'[[tool.uv.index]]' 'name = "plain"' "url = \"$URL/whl/cpu\"" 'explicit = true'
	judged 77
	says "name an extra with --extra"
	judged 0 --extra all
	takes 2.4.1
	judged 1 --extra cpu
	takes 2.4.1+cpu
	for choice in --group=outer --extra=member; do
		judged 1 "$choice"
		takes 2.16.0
	done
	judged 1 --extra cpu,old_gpu
	says "cpu and old-gpu exclude each other"
	judged 2 --extra gpu
	says "has no extra named gpu"
	project 'dependencies = ["new"]' '[tool.uv]' 'override-dependencies = ["torch==2.4.1"]'
	judged 0
}

@test "as in uv itself, what is not chosen limits the rest, and a member follows its workspace" {
	serve
	wheel simple old 1.0 'torch==2.4.1'
	same_as_uv() {
		run cudacfg check "$1" --json --gpu H100
		same "$(jq -r '.consumers[0].version' <<<"$output")" \
			"$(uv -q sync --dry-run --project "$1" --python /usr/bin/python3 --output-format json 2>&1 | jq -r '.. | objects | select(.name == "torch").version')"
		takes "$2"
	}
	project 'dependencies = ["torch"]' 'optional-dependencies.a = ["old"]' '[tool.uv]'
	same_as_uv . 2.4.1
	project 'dependencies = ["torch>=2"]' '[tool.uv]' 'resolution = "lowest-direct"'
	same_as_uv . 2.4.1
	put parts/a/pyproject.toml '[project]' 'name = "a"' 'version = "1"' 'dependencies = ["torch"]'
	project 'dependencies = ["old"]' '[tool.uv]' 'workspace.members = ["parts/*"]'
	same_as_uv parts/a 2.4.1
	uv -q lock --python /usr/bin/python3
	same_as_uv parts/a 2.4.1
	json .subject.file "$PWD/uv.lock"
}

@test "a fetched extension is held to the list's PyTorch and CUDA" {
	serve
	wheel simple torch 2.8.0
	old_abi=_ZN3c106detail14torchCheckFailEPKcS2_jRKSs
	cc -shared -fPIC -x c - -o "$TMP/old.so" <<<"void $old_abi(void); void f(void) { $old_abi(); }"
	fake_runtime "$TMP/cuda" 13.0
	fake "$TMP/new.so" -Wl,--no-as-needed "$TMP/cuda/libcudart.so.13"
	echo 'from . import _C' >"$TMP/init.py"
	while read -r wanted torch library need phrase; do
		rm -rf "$WWW"/simple/torchext-* "$HOME/.cache/uv"
		wheel simple torchext 1.0 "torchext/_C.so=$TMP/$library.so" "torchext/__init__.py=$TMP/init.py" "$need"
		printf '%s\n' "torch==$torch" torchext >requirements.txt
		expect "$wanted" cudacfg check . --gpu A100 --driver 580
		says "$phrase"
	done <<-END
		1 2.8.0 old torch another C++ ABI
		77 2.4.1 old torch does not say which
		0 2.4.1 old torch==2.4.1 will work
		1 2.8.0 new python:>=3 needs libcudart.so.13
	END
}

@test "Poetry's tables, setup.cfg, dynamic dependencies and a script" {
	serve
	wheel whl/cpu torch 2.4.1+cpu
	poetry=('[tool.poetry.dependencies]' 'python = "^3.9"')
	while IFS='|' read -r wanted version dependency; do
		put ./pyproject.toml "${poetry[@]}" "torch = $dependency"
		judged "$wanted"
		takes "$version"
	done <<-'END'
		1|2.16.0|"^2.4"
		0|2.4.1|"~2.4"
		0|2.4.1|">= 2.0, < 2.5"
		0|2.4.1|[{ version = "2.16.*", platform = "darwin" }, { version = "2.4.1", python = ">=3.9" }]
	END
	put ./pyproject.toml "${poetry[@]}" 'torch = { version = "2.4.1", source = "c" }' \
		'[[tool.poetry.source]]' 'name = "c"' "url = \"$URL/whl/cpu\"" 'priority = "explicit"'
	judged 1 --offline
	takes 2.4.1+cpu

	put ./base.txt 'torch<2.5'
	project 'dynamic = ["dependencies"]' '[tool.setuptools.dynamic]' 'dependencies = { file = ["base.txt"] }'
	judged 0
	put ./pyproject.toml '[tool.black]'
	put ./setup.cfg '[options]' 'install_requires =' '    torch<2.5; os_name == "posix"' '    # none' '[options.extras_require]' 'new = torch>=2.5'
	judged 0
	judged 1 --extra new
	put ./run.py '#!/usr/bin/env -S uv run' '# /// script' '# dependencies = [' '#   "torch",' '# ]' '# ///' 'import torch'
	expect 1 cudacfg check run.py --gpu A100 --driver 535
}

@test "a GPU wheel that the table lacks is fetched, and gets the verdict that it has once installed" {
	serve
	kernels simple fast 1.0 sm_80 'torch==2.4.1'
	kernels simple plain 1.0 sm_70
	printf '%s\n' fast plain >requirements.txt
	judged 0
	verdicts PyTorch:true fast:true
	equal "$(grep -c 'plain-.*whl ' "$WWW/log")" 0
	expect 1 cudacfg check . --json --gpu H100 --driver 535
	verdicts PyTorch:true fast:false
	says '"fast/_C.so"'
	uv -q venv --python /usr/bin/python3 "$TMP/env"
	uv -q pip install --python "$TMP/env" --no-deps fast
	expect 0 cudacfg check "$TMP/env" --gpu A100 --driver 535
	expect 1 cudacfg check "$TMP/env" --gpu H100 --driver 535

	expect 0 cudacfg check .
	says "it runs on sm_80 to sm_89; fast 1.0 rules out older and newer GPUs" "driver 525 or later; PyTorch 2.4.1"
	expect 1 cudacfg check . --gpu A100,H100
	says "on the A100 (sm_80): will work" "on the H100 (sm_90): will not work; fast 1.0"
}

@test "a release of a framework that is newer than the table is judged by its files" {
	serve
	with_code "$TMP/cuda.so" sm_90
	echo "cuda = '12.9'" >"$TMP/version.py"
	wheel simple torch 2.99.0 "torch/lib/libtorch_cuda.so=$TMP/cuda.so" "torch/version.py=$TMP/version.py"
	echo torch >requirements.txt
	judged 1
	faults error:gpu-arch-unsupported
	expect 0 cudacfg check . --gpu H100 --driver 535
	expect 1 cudacfg check . --gpu H100 --driver 470
}

@test "a name or a tag can fail a package, and then nothing is downloaded" {
	serve
	kernels simple cudf-cu13 26.10.0 sm_80
	echo cudf-cu13 >requirements.txt
	judged 1
	faults error:driver-too-old
	for tag in cu12torch2.6 pt21cu118 pt24cu118; do
		kernels files ext "1.0+$tag" sm_80 torch
		printf '%s\n' torch==2.4.1 "$URL/files/$(cd "$WWW/files" && echo ext-1.0+"$tag"-*)" >requirements.txt
		judged 1 --offline
		says "but the list has PyTorch 2.4.1"
	done
	equal "$(grep -c 'whl ' "$WWW/log")" 0
	kernels files ext 1.0+pt24cu121 sm_80 torch
	printf '%s\n' torch==2.4.1 "ext @ $URL/files/$(cd "$WWW/files" && echo ext-1.0+pt24cu121-*)" >requirements.txt
	judged 0
	verdicts PyTorch:true ext:true
	judged 77 --offline
}

@test "a package without a wheel neither spoils the rest nor makes the resolver take an older release" {
	serve
	wheel simple app 1.0 'torch==2.4.1'
	wheel simple app 2.0 'torch==2.16.0' parser 'grammar>=2'
	source_only simple parser 1.0
	wheel simple grammar 1.0
	source_only simple grammar 2.0
	wheel simple tool 1.0 'torch==2.4.1'
	source_only simple tool 2.0
	printf '%s\n' app tool >requirements.txt
	judged 1
	takes 2.16.0
	json '.unjudged[0] | [scan("parser|grammar|tool")] | sort[]' "grammar parser tool"

	source_only simple sounds 1.0 'torch==2.4.1' '[all]' app '[:os_name == "nt"]' absent
	printf '%s\n' torch sounds >requirements.txt
	judged 0
	json '.consumers[].version, .unjudged[]' 2.4.1
	printf '%s\n' 'sounds[all]' >requirements.txt
	judged 0

	# A source that the other requirements rule out is not taken for the release.
	wheel simple marked 1.0 'grammar; os_name == "posix"' 'torch==2.4.1'
	printf '%s\n' marked 'grammar<2' >requirements.txt
	judged 0
	json '.unjudged[]' ""
	[[ ! -e $TMP/ran ]]
}

@test "a release for a later Python is not taken for one without a wheel" {
	serve
	wheel simple app 1.0 'torch==2.4.1'
	wheel simple app 2.0 'torch==2.16.0' 'python:>=3.13'
	source_only simple app 2.0
	echo app >requirements.txt
	judged 0
	json '.unjudged[]' ""
	echo app==2.0 >requirements.txt
	judged 1
	takes 2.16.0
	says "this is for Python 3.13"
	judged 1 --python 3.13
	takes 2.16.0
	judged 1 --python /usr/bin/python3
	says "cannot be installed"
}

@test "a CUDA package that is built from source is held to this machine's nvcc" {
	need bwrap "$CU129" "$CU130"
	serve
	for name in torch-scatter flash-attn deepspeed llama-cpp-python; do
		source_only simple "$name" 1.0
	done
	while read -r wanted cuda gpu name phrase; do
		printf '%s\n' torch==2.4.1 "$name" >requirements.txt
		CUDA_HOME=${!cuda} expect "$wanted" isolated cudacfg check . --gpu "$gpu"
		says "$phrase"
	done <<-'END'
		0 CU129 A100 torch-scatter will be compiled when it is installed; this machine's nvcc 12.9 suits it
		77 CU130 A100 torch-scatter refuses this machine's nvcc 13.0
		77 TMP A100 torch-scatter this machine has no nvcc
		77 CU129 A100 flash-attn will download a build
		1 CU129 V100 flash-attn runs on no GPU before sm_80
		0 CU130 A100 deepspeed compiles its kernels when they are first used, but
	END
	echo torch-scatter >>requirements.txt
	CUDA_HOME=$CU130 expect 1 isolated cudacfg check .
	echo llama-cpp-python >requirements.txt
	judged 1
	says "built for the CPU only"
	apply_fix
	CUDACXX=$CU129/bin/nvcc judged 0
	[[ ! -e $TMP/ran ]]
}

@test "nothing of the project's runs, by any of the routes on which uv or pip would run it" {
	serve
	source_only files evil 1.0
	source_only simple listed 1.0
	wheel simple listed 0.9
	mkdir sub wheels
	cp "$WWW"/files/* wheels
	tar -xf wheels/* -C sub --strip-components=1
	put sub/setup.py "open('$TMP/ran', 'w')"
	cp sub/{b.py,setup.py,pyproject.toml} .
	for program in .venv/bin/{python,python3,uv} uv python3 micromamba; do
		put "./$program" '#!/bin/sh' "touch $TMP/ran"
		chmod +x "$program"
	done
	put ./uv.toml '[pip]' 'python = "./python3"' 'no-binary = [":all:"]'
	for line in '-e ./sub' ./sub '-e .' '--no-binary :all:\nlisted' "$URL/files/evil-1.0.tar.gz" \
		"evil @ $URL/files/evil-1.0.tar.gz" '-f wheels\nevil' wheels/evil-1.0.tar.gz 'evil @ git+file:///nowhere'; do
		printf '%b\n' torch==2.4.1 "$line" >requirements.txt
		PATH=.:$PWD:$PWD/.venv/bin:$PATH UV_NO_BINARY=1 TMPDIR=$PWD judged 0
		json '.unjudged | map(select(test("^the dependencies were not resolved"))) | length' 0
		[[ ! -e $TMP/ran ]] || fail "it ran for: $line"
	done
	# The same package does run when uv is asked in the usual way.
	run uv pip compile --no-config --no-build --python /usr/bin/python3 - <<<'-e ./sub'
	[[ -e $TMP/ran ]]
}

@test "a project cannot send the user's secrets anywhere, and none is printed" {
	serve
	export TOKEN=s3cret UV_INDEX_MINE_USERNAME=me UV_INDEX_MINE_PASSWORD=s3cret
	put "$HOME/.netrc" 'default login me password s3cret'
	wheel private torch 2.4.1
	wheel files sly 1.0 "x @ $URL/files/\${TOKEN}/x-1.0-py3-none-any.whl"
	for line in "-i $URL/\${TOKEN}" "-f $URL/\${TOKEN}" "x @ $URL/\${TOKEN}/x-1.0-py3-none-any.whl" '${TOKEN}' 'x==${TOKEN}' \
		"-r $URL/\${TOKEN}.txt" "-i $URL/private" "$URL/files/sly-1.0-py3-none-any.whl"; do
		printf '%s\n' torch "$line" >requirements.txt
		run cudacfg check . --gpu H100
		never_says s3cret
	done
	project 'dependencies = ["torch"]' '[[tool.uv.index]]' 'name = "mine"' "url = \"$URL/private\""
	run cudacfg check . --gpu H100
	grep -q /private/ "$WWW/log"
	equal "$(grep -c 's3cret\|Basic' "$WWW/log")" 0

	# The user's own index does get its login.
	project 'dependencies = ["torch"]' '[tool.uv]'
	UV_DEFAULT_INDEX=mine=$URL/private judged 0

	rm pyproject.toml
	for line in 'index-url https://me:s3cret@host/x' 'https//me:s3cret@host x' '--index-url=http://me:s3cret@127.0.0.1:1/s3cret?s3cret' \
		'torch; https://s3cret@host' '-r me:s3cret@host' '- https://me:s3cret@host'; do
		printf '%s\n' torch "$line" >requirements.txt
		UV_HTTP_RETRIES=0 run cudacfg check . --gpu H100
		never_says s3cret
	done
	printf '%s\n' 'torch==${WANTED}' >requirements.txt
	WANTED=2.4.1 judged 0
}

@test "Ctrl-C stops the resolver and leaves no files" {
	put "$TMP/bin/uv" '#!/bin/sh' "echo \$\$ >$TMP/pid" 'exec sleep 300'
	chmod +x "$TMP/bin/uv"
	mkdir "$TMP/scratch"
	echo torch >requirements.txt
	TMPDIR=$TMP/scratch cudacfg check . >/dev/null 2>&1 3>&- &
	until [[ -s $TMP/pid ]]; do sleep 0.05; done
	[[ $(ls "$TMP/scratch") ]]
	kill -TERM $!
	wait $! || equal $? 143
	equal "$(ls "$TMP/scratch")" ""
	run kill -0 "$(<"$TMP/pid")"
	equal "$status" 1
}

@test "a resolver that hangs is stopped" {
	slow
	put "$TMP/bin/uv" '#!/bin/sh' 'exec sleep 300'
	chmod +x "$TMP/bin/uv"
	echo torch >requirements.txt
	judged 77
	says "uv timed out after 60 s"
}

@test "on PyPI itself, an unpinned name gets the installer's release, and the fix makes the list pass" {
	slow
	need bwrap
	with_uv
	UV_EXCLUDE_NEWER=$(sed -n 's/^date //p' "$SOURCE/data/releases.txt")
	export UV_EXCLUDE_NEWER
	while IFS='|' read -r list gpu driver fault; do
		printf '%b\n' "$list" >requirements.txt
		expect 1 isolated cudacfg check . --json --gpu "$gpu" --driver "$driver"
		json '[.findings[] | select(.severity == "error").id] | unique[]' "$fault"
		jq -r '.findings[0].steps[0].remark | sub(".*ask for "; "") | gsub(" "; "\n")' <<<"$output" >requirements.txt
		expect 0 isolated cudacfg check . --json --gpu "$gpu" --driver "$driver"
		json '[.consumers[].ok] | unique[]' true
	done <<-'END'
		timm|A100|535|driver-too-old
		tensorflow[and-cuda]|V100|580|gpu-arch-unsupported
		torch==2.4.1\ntorchaudio|A100|580|wrong-python-package
		jax|A100|580|wrong-python-package
	END
}

@test "environment.yml and pixi.toml are solved for the target's driver, and their GPU packages are read" {
	with_micromamba
	serve
	conda_package pytorch 2.4.1 cuda126_0 '"libtorch 2.4.1 cuda126_0", "__cuda >=12"'
	conda_package libtorch 2.4.1 cuda126_0 '' sm_80
	conda_package pytorch 2.4.0 cpu_0 ''
	wheel simple embedder 1.0 torch
	wheel simple newer 1.0 'torch>=2.16'
	put ./environment.yml "channels: [file://$TMP/channel, nodefaults]" dependencies: '  - pytorch' '  - pip:' '    - embedder'
	judged 0
	takes 2.4.1
	expect 1 cudacfg check . --json --gpu H100 --driver 535
	faults error:gpu-arch-unsupported
	expect 1 cudacfg check . --json --gpu A100 --driver 470
	says "is a build without CUDA"
	judged 77 --offline
	echo '    - newer' >>environment.yml
	judged 1
	takes 2.16.0
	put ./environment.yml "channels: [file://$TMP/channel, nodefaults]" dependencies: '  - pytorch>=9'
	judged 1
	says "cannot be installed"

	put ./pixi.toml '[workspace]' "channels = [\"file://$TMP/channel\"]" '[dependencies]' 'pytorch = "*"' \
		'[feature.gpu.system-requirements]' 'cuda = "12"' '[environments]' 'gpu = ["gpu"]'
	judged 1
	says "is a build without CUDA"
	judged 0 --group gpu
	[[ ! -e $TMP/ran ]]
}

@test "a wrong name is corrected, and does not make pip's file a list for conda" {
	serve
	echo pytorch >requirements.txt
	judged 1
	says "its name on PyPI is torch"
	expect 0 cudacfg fix . --gpu A100 --driver 580 --apply --yes
	says "The fix is applied."
	equal "$(<requirements.txt)" torch
	put old-requirements/packages.txt pytorch
	expect 77 cudacfg check old-requirements/packages.txt --offline
	never_says "on PyPI"
	put requirements/base.txt pytorch
	expect 1 cudacfg check requirements/base.txt --offline
	says "its name on PyPI is torch"
	echo torhc >requirements.txt
	judged 1
	says "did you mean 'torch'?"
	never_says conflict
}

@test "a package that opens CUDA by name gets the verdict that it will get once installed" {
	serve
	kernels simple paddlepaddle-gpu 2.6.2 sm_80
	wheel simple drjit 1.5.0
	echo paddlepaddle-gpu >requirements.txt
	judged 77
	says "opens cuBLAS and cuDNN by name"
	echo drjit==1.5.0 >requirements.txt
	judged 0
	verdicts drjit:true
	expect 1 cudacfg check . --gpu A100 --driver 525
}
