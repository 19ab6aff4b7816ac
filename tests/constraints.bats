#!/usr/bin/env bats
# The files that steer pip, uv and conda, as the real ones read them.
load helpers
load index

@test "pip and uv pass over what fails, and still take every build that works" {
	need "$WHEELS12"
	serve
	wheel simple torch 2.14.1 nvidia-cudnn-cu13
	wheel whl/cu126 torch 2.14.1+cu126 nvidia-cudnn-cu12
	wheel simple torch 2.10.0 nvidia-cudnn-cu12
	wheel simple nvidia-cudnn-cu13 9.24.0.43
	wheel simple nvidia-cudnn-cu12 9.10.2.21
	wheel simple nvidia-cudnn-cu12 9.12.0.46
	wheel simple embedder 1.0 torch
	wheel simple embedder 2.0 'torch>=2.14'
	expect 0 cudacfg write --format constraints limits.txt --gpu V100,A100 --driver 535
	equal "$(grep -vc '^#\| # .' limits.txt)" 0
	PIP_CONSTRAINT=limits.txt expect 0 "$WHEELS12/bin/pip" install --dry-run --ignore-installed embedder
	says "Would install embedder-1.0 nvidia-cudnn-cu12-9.10.2.21 torch-2.10.0"
	export UV_CONSTRAINT=limits.txt
	expect 0 uv pip compile --python /usr/bin/python3 - <<<embedder
	says torch==2.10.0 nvidia-cudnn-cu12==9.10.2.21
	expect 0 uv pip compile --python /usr/bin/python3 --index "$URL/whl/cu126" - <<<embedder
	says embedder==2.0 torch==2.14.1+cu126
}

@test "the file allows a release of the table exactly if check passes it" {
	need "$PARSERS"
	for target in V100:535 'RTX 5090:580' A100:470; do
		options=(--gpu "${target%:*}" --driver "${target#*:}")
		cudacfg write --format constraints - "${options[@]}" >limits.txt
		for pin in torch==2.{0.1,4.1,7.1,8.0,10.0,16.0} 'tensorflow[and-cuda]'==2.{17.1,20.0}; do
			echo "$pin" >list.txt
			grep -q '^nvidia-cudnn-cu12<9' limits.txt && [[ $pin == tensorflow*2.20.0 ]] && echo 'nvidia-cudnn-cu12<9.11' >>list.txt
			run cudacfg check --offline list.txt "${options[@]}"
			equal "$pin $target $("$PARSERS/bin/python" -c '
import sys
from packaging.requirements import Requirement
pin = Requirement(sys.argv[1])
lines = [Requirement(line.split("#")[0]) for line in open("limits.txt") if line[0] != "#"]
version = next(iter(pin.specifier)).version
row = next(r.split() for r in open(sys.argv[2]) if r.startswith(f"{pin.name} {version} x86_64"))
shut = [line.name for line in lines if str(line.specifier) == "<0"]
needs = [Requirement(need).name for need in row[-1].split(";")]
print(int(any(n in shut for n in needs) or any(version not in l.specifier for l in lines if l.name == pin.name)))
' "$pin" "$SOURCE/data/releases.txt")" "$pin $target $status"
		done
	done
}

@test "--check tells when it is out of date, and it needs a GPU but no toolkit" {
	expect 2 cudacfg write constraints.txt
	says "name one with --gpu"
	expect 2 cudacfg write constraints.txt --gpu 'RTX 5090' --driver 535
	says "needs driver 570"
	expect 0 cudacfg write constraints.txt --gpu A100 --driver 535.216.03
	expect 0 cudacfg write constraints.txt --gpu A100 --driver 535.230.02 --check
	expect 1 cudacfg write constraints.txt --gpu A100 --driver 580 --check
	echo 'numpy<2' >constraints.txt
	expect 2 cudacfg write constraints.txt --gpu A100
	equal "$(<constraints.txt)" 'numpy<2'
}

@test "a uv project gets the lines beside its own, once" {
	serve
	wheel simple helper 1.0
	wheel simple helper 2.0
	for table in '' '[[tool.uv.index]]\nname = "a"\nurl = "http://127.0.0.1:1"\nexplicit = true' \
		'[tool.uv]\r\nconstraint-dependencies = ["helper<2"] # mine'; do
		project 'dependencies = ["torch", "helper"]' "$(printf '%b' "$table")"
		expect 0 cudacfg write pyproject.toml --gpu A100 --driver 470
		expect 1 cudacfg write pyproject.toml --gpu V100 --driver 535 --check
		expect 0 cudacfg write --format constraints pyproject.toml --gpu V100 --driver 535
		expect 0 cudacfg write pyproject.toml --gpu V100 --driver 535 --check
		rm -f uv.lock
		uv -q lock --python /usr/bin/python3
		expect 0 cudacfg check . --json --gpu V100 --driver 535
		takes 2.4.1
	done
	grep -q 'helper-1.0' uv.lock
	grep -q '"helper<2"\] # mine' pyproject.toml
}

@test "micromamba obeys the pinned file" {
	with_micromamba
	conda_package cuda-version 12.9 0 ''
	conda_package cuda-version 13.0 1 ''
	conda_package cudnn 9.10.2.21 0 '"cuda-version 12.9"'
	conda_package cudnn 9.12.0.46 1 '"cuda-version"'
	solve=(micromamba --root-prefix "$TMP/mamba" -y -p "$PWD/env" --override-channels -c "file://$TMP/channel")
	"${solve[0]}" create -q "${solve[@]:1}"
	echo 'python 3.11.*' >env/conda-meta/pinned
	expect 0 cudacfg write env/conda-meta/pinned --gpu 'V100,RTX 5090' --driver 580
	expect 0 cudacfg write env/conda-meta/pinned --gpu V100 --driver 535
	equal "$(cut -d' ' -f1 env/conda-meta/pinned | xargs)" "python cuda-version cudnn"
	expect 0 "${solve[0]}" install "${solve[@]:1}" --dry-run --json cudnn
	json '[.actions.LINK[].version] | sort[]' "12.9 9.10.2.21"
}
