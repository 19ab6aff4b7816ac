#!/usr/bin/env bats
# Lock files, and which file or environment of a project is the subject.
# shellcheck disable=SC2016
load helpers
load index

@test "uv's own locks: forks, conflicting extras and groups give what uv itself would install" {
	serve
	wheel whl/cpu torch 2.4.1+cpu
	wheel simple torch 2.5.1
	wheel simple helper 1.0 'torch==2.4.1; extra == "gpu"'
	project 'dependencies = ["helper"]' '[project.optional-dependencies]' 'cpu = ["torch<2.5"]' 'old = ["helper[gpu]"]' \
		"new = [\"torch==2.16.0; python_version >= '3.11'\", \"torch==2.5.1; python_version < '3.11'\"]" \
		'[dependency-groups]' 'train = ["torch==2.5.1"]' '[tool.uv]' \
		'conflicts = [[{ extra = "cpu" }, { extra = "old" }, { extra = "new" }, { group = "train" }]]' \
		'[tool.uv.sources]' 'torch = [{ index = "plain", extra = "cpu" }]' \
		'[[tool.uv.index]]' 'name = "plain"' "url = \"$URL/whl/cpu\"" 'explicit = true'
	uv -q lock --python /usr/bin/python3
	mkdir "$TMP/exported"
	for choice in --extra=cpu --extra=old --extra=new --group=train; do
		wanted=$(uv -q sync --dry-run --frozen --python /usr/bin/python3 --output-format json "$choice" 2>&1 |
			jq -r '.. | objects | select(.name == "torch").version')
		: >"$WWW/log"
		run cudacfg check . --json --gpu H100 "$choice"
		same "$(jq -r '.consumers[0].version' <<<"$output")" "$wanted"
		json .subject.file "$PWD/uv.lock"
		((status == 1)) || equal "$(<"$WWW/log")" ""
		uv -q export --frozen --python /usr/bin/python3 "$choice" -o "$TMP/exported/pylock.toml"
		run cudacfg check "$TMP/exported" --json --gpu H100
		takes "$wanted"
	done
	echo 3.10 >.python-version
	judged 0 --extra new
	takes 2.5.1
}

@test "a lock that is out of date gives way to its manifest, and keeps its versions as uv would" {
	serve
	wheel simple tool 1.0
	project 'dependencies = ["torch<2.5"]'
	uv -q lock --python /usr/bin/python3
	project 'dependencies = ["torch"]'
	judged 0
	json .subject.file "$PWD/uv.lock"
	project 'dependencies = ["torch", "tool"]'
	judged 0
	takes 2.4.1
	says "uv.lock is out of date: it lacks tool"
	project 'dependencies = ["torch>=2.5"]'
	judged 1
	json .subject.file "$PWD/pyproject.toml"
	wheel whl/cpu torch 2.4.1+cpu
	project 'dependencies = ["torch"]' '[tool.uv]' 'sources.torch.index = "c"' \
		"index = [{ name = \"c\", url = \"$URL/whl/cpu\", explicit = true }]"
	judged 1
	takes 2.4.1+cpu
	says "take out the index for cpu builds"
	project 'dependencies = ["torch"]' '[tool.uv]' 'constraint-dependencies = ["torch>2.5"]'
	judged 1
	project 'dependencies = []' 'optional-dependencies.a = []'
	judged 77
}

@test "pylock.toml with extras and groups, and one without a wheel for the target" {
	locked() {
		printf '%s\n' '[[packages]]' 'name = "torch"' "version = \"$1\"" "marker = \"$2\"" \
			"wheels = [{ name = \"torch-$1-py3-none-$3.whl\", upload-time = 2026-01-01T00:00:00Z }]"
	}
	{
		printf '%s\n' 'lock-version = "1.0"' 'extras = ["new", "mac"]' 'dependency-groups = ["a"]' 'default-groups = ["a"]'
		locked 2.4.1 "'a' in dependency_groups and 'new' not in extras" any
		locked 2.16.0 "'new' in extras" any
		locked 2.5.1 "'mac' in extras" macosx_11_0_arm64
	} >pylock.toml
	judged 0
	judged 1 --extra new
	takes 2.16.0
	judged 1 --extra mac
	says "pylock.toml has no wheel of torch==2.5.1"
	sed -i 's/"1.0"/"2.0"/' pylock.toml
	judged 2
	says "version 2 of its format"
}

@test "the locks of Poetry and PDM follow markers, groups and extras" {
	package() {
		printf '%s\n' '[[package]]' "name = \"$1\"" "version = \"$2\"" "files = [{ file = \"${1//-/_}-$2-py3-none-any.whl\" }]" "${@:3}"
	}
	put ./pyproject.toml '[tool.poetry]' '[tool.poetry.group.new]' 'optional = true'
	{
		package torch 2.2.0 'groups = ["main"]' "markers = 'sys_platform == \"darwin\"'"
		package torch 2.4.1 'groups = ["main", "new"]' "markers = { main = 'sys_platform == \"linux\"' }"
		package cudf-cu13 26.10.0 'groups = ["new"]'
		package cuml-cu13 26.10.0 'groups = ["main"]' 'optional = true' "markers = 'extra == \"ml\"'"
		printf '%s\n' '[extras]' 'ml = ["cuml-cu13"]' '[metadata]' 'lock-version = "2.1"'
	} >poetry.lock
	judged 0
	verdicts PyTorch:true
	judged 1 --group new
	verdicts PyTorch:true cudf-cu13:false
	judged 1 --extra ml
	verdicts PyTorch:true cuml-cu13:false

	rm poetry.lock
	project 'dependencies = []' 'optional-dependencies.ml = []' '[tool.pdm]'
	{
		printf '%s\n' '[metadata]' 'lock_version = "4.5.0"'
		package torch 2.16.0 'groups = ["default"]' "marker = 'os_name == \"nt\"'"
		package torch 2.4.1 'groups = ["default"]'
		package cuml-cu13 26.10.0 'groups = ["ml"]'
	} >pdm.lock
	judged 0
	judged 1 --extra ml
}

@test "the locks of pixi and conda-lock are read for the target's platform" {
	conda=https://example.org/channel
	wheel=https://files.pythonhosted.org/x/torch-2.4.1-py3-none-any.whl
	[[ $(uname -m) == x86_64 ]] && platform=linux-64 || platform=linux-$(uname -m)
	put ./pixi.lock 'version: 6' environments: '  default:' '    packages:' "      $platform:" "      - pypi: $wheel" \
		'  new:' '    packages:' "      $platform:" "      - conda: $conda/$platform/pytorch-2.10.0-cuda130_0.conda" \
		'  mac:' '    packages:' '      osx-arm64:' "      - pypi: $wheel" \
		packages: "- pypi: $wheel" '  name: torch' '  version: 2.4.1'
	judged 0
	judged 1 --group new
	faults error:driver-too-old
	judged 1 --group mac
	says "has no packages for $platform"
	rm pixi.lock
	put ./conda-lock.yml 'version: 1' package: \
		"- { name: pytorch, manager: conda, platform: $platform, url: '$conda/$platform/pytorch-2.5.1-cpu_0.tar.bz2' }" \
		"- { name: pytorch, manager: conda, platform: win-64, url: '$conda/win-64/pytorch-2.5.1-cuda126_0.conda' }"
	judged 1
	says "is a build without CUDA"
}

@test "the tables of pip list and conda list" {
	need "$TORCH241" "$CU129" "$INSTALLS/uv"
	"$INSTALLS/uv/bin/pip" --python "$TORCH241/bin/python" list >list.txt
	expect 0 cudacfg check list.txt --gpu A100 --driver 535 --json
	json '.consumers[0].version, .unjudged[]' 2.4.1
	expect 1 cudacfg check list.txt --gpu 'RTX 5090'
	PATH=$ORIGINAL_PATH micromamba list -p "$CU129" >list.txt
	expect 0 cudacfg check list.txt --gpu A100 --driver 535
	expect 1 cudacfg check list.txt --gpu A100 --driver 470
}

@test "a build for the CPU beside a framework that uses the GPU is taken to be meant" {
	printf '%s\n' torch==2.4.1 tensorflow-cpu==2.18.0 >requirements.txt
	judged 0 --strict
	printf '%s\n' tensorflow-cpu==2.18.0 >requirements.txt
	judged 1
}

@test "with no PATH, the subject is the project around the working folder: its environment, or else its files" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	put app/requirements.txt torch==2.16.0
	put app/src/deep/.keep
	cd app/src/deep
	expect 1 cudacfg check --gpu V100 --json
	json '.subject | .kind, .path' "project $TMP/work/app"
	for stack in '--cuda=*' --require=headers; do
		expect 0 cudacfg check "$stack" --json
		json .subject.kind stack
	done
	CONDA_BUILD=1 PREFIX=$HOME/cuda expect 0 cudacfg check

	put ../../pyproject.toml '[tool.poetry]' 'name = "My_App"' '[tool.poetry.dependencies]'
	put ../../poetry.lock '[metadata]' 'lock-version = "2.1"'
	poetrys=$HOME/.cache/pypoetry/virtualenvs
	mkdir -p "$poetrys/my-app-AbCdEfGh-py3.11"
	run cudacfg check --json
	json .subject.kind project
	for env in "$poetrys/my-app-zzzzzzzz-py3.11:/another/clone" "$poetrys/my-app-AbCdEfGh-py3.11:$TMP/work/app/src"; do
		fake_package "${env%:*}" numpy 2.1.0
		put "$SP/my_app.pth" "${env#*:}"
	done
	expect 77 cudacfg check --json
	json '.subject | .kind, .path' "environment $poetrys/my-app-AbCdEfGh-py3.11"
	python3 -m venv --without-pip ../../.venv
	expect 77 cudacfg check --json
	json .subject.path "$poetrys/my-app-AbCdEfGh-py3.11"
	fake_package "$TMP/work/app/.venv" numpy 2.1.0
	expect 77 cudacfg check --json
	json .subject.path "$TMP/work/app/.venv"

	put "$TMP/work/native/pyproject.toml" '[tool.black]'
	cd "$TMP/work/native"
	expect 0 cudacfg check --json
	json .subject.kind stack
}

@test "a faulty file is named with its line, and one past a limit is refused" {
	while IFS='|' read -r file text phrase; do
		printf '%b\n' "$text" >"$file"
		expect 2 cudacfg check "$file"
		says "$phrase"
	done <<-END
		pyproject.toml|[project]\ndependencies = ["torch"\nx|pyproject.toml:3: not valid TOML
		pyproject.toml|[project]\ndependencies = ["torch 2.4"]|starts with 'torch'
		pyproject.toml|a$(printf '.a%.0s' {1..10001}) = 1|limit of 10000 dots
		environment.yml|dependencies:\n - a\n- b: [|environment.yml:3: not valid YAML
		environment.yml|a: $(printf '[%.0s' {1..101})|limit of 100
		compose.yml|services: 1|is not a conda environment
		uv.lock|a = 1|states no version
	END
	printf 'a%s_gpu==1\n' {1..501} >requirements.txt
	expect 77 cudacfg check requirements.txt
	says "limit of 500 GPU packages"
	printf '\xef\xbb\xbf[project]\r\ndescription = """caf\xc3\xa9 \\\r\n \xd0\xb4"""\r\ndependencies = [ "Torch == 2.4.1" ]\r\n' >pyproject.toml
	expect 0 cudacfg check pyproject.toml --gpu A100
}
