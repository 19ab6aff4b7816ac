#!/usr/bin/env bats
# The commands of the README and the recipes, run as they are written, and the links between the pages.
load helpers
load images
load index

# blocks PAGE LANGUAGE [HEADING]: the lines of its code blocks in that language, in one section or in all.
blocks() {
	awk -v fence='```' -v language="$2" -v heading="## ${3-}" '
		/^## / { section = $0 }
		$0 == fence { inside = 0 }
		inside && (heading == "## " || section == heading)
		$0 == fence language { inside = 1 }' "$SOURCE/$1"
}

recipe() {
	blocks docs/recipes.md "$1" "$2"
}

# run_each LEAST: each line of stdin must succeed, and there must be that many. verify may lack a GPU.
run_each() {
	local command commands
	mapfile -t commands
	((${#commands[@]} >= $1)) || fail "only ${#commands[@]} commands"
	for command in "${commands[@]}"; do
		eval "$command" </dev/null || [[ $? == 77 && $command == "cudacfg verify"* ]] || fail "failed: $command"
	done
}

python_project() {
	need "$TORCH216"
	ln -s "$TORCH216" .venv
	put ./requirements.txt torch==2.16.0
	put ./train.py 'raise SystemExit("ImportError: libcudnn.so.7: cannot open shared object file")'
}

@test "the README's example shows the real output" {
	serve
	wheel simple torch 2.8.0
	put "$HOME/search/requirements.txt" torch==2.4.1
	cd "$HOME/search"
	blocks README.md console >"$TMP/shown"
	expect 1 bash -c "$(sed -n '1s/^\$ //p' "$TMP/shown") 2>&1"
	# A terminal shows the home folder as ~. The test's long path makes its line wrap.
	equal "$(unwrapped <<<"${output//$HOME/\~}")" "$(sed 1d "$TMP/shown" | unwrapped)"
}

@test "the README's commands" {
	need pkg-config make
	install_real "$CU129" "$CU102"
	python_project
	rm .venv
	cp "$CONV" .
	put ./Makefile 'conv: conv.c' $'\tcc conv.c -lcudnn -lcudart -lm -o conv'
	ln -s "$(command -v python3)" "$TMP/bin/python"
	export PKG_CONFIG_LIBDIR=$TMP/pkgconfig
	run_each 9 < <(blocks README.md sh | grep '^[^#]')
	grep -q "$CU102/lib" ~/.theanorc
	expect 0 pkg-config --cflags cudnn-env
	says "$CU129"
	expect 0 ./conv
	cudnn_mapped_from "$CU129"
}

@test "recipe: a cloned project" {
	local commands
	need script
	serve
	wheel simple torch 2.8.0
	put ./requirements.txt torch==2.4.1
	mapfile -t commands < <(recipe sh "A cloned project")
	equal "${#commands[@]}" 3
	expect 1 eval "${commands[0]}"
	# --apply asks on a terminal.
	expect 0 script --quiet --return --command "${commands[1]}" /dev/null <<<y
	equal "$(<requirements.txt)" torch==2.8.0
	expect 0 eval "${commands[0]}"
	expect 0 eval "${commands[2]}"
	expect 0 uv pip freeze
	equal "$output" torch==2.8.0
}

@test "recipe: constraints for a cluster" {
	serve
	export SHARED=$TMP/shared
	mkdir "$SHARED"
	uv venv --quiet
	expect 0 uv pip install --dry-run torch
	says torch==2.16.0
	run_each 4 < <(recipe sh "Constraints for a cluster")
	expect 0 uv pip freeze
	equal "$output" torch==2.4.1
	expect 1 eval "$(recipe sh "Constraints for a cluster" | sed -n '$s/535/580/p')"
}

@test "recipe: a new GPU" {
	python_project
	without_triton "$TORCH216"
	ln -sfn "$ENV" .venv
	with_runpath "$ENV" run_each 4 < <(recipe sh "A new GPU")
}

@test "recipe: a Dockerfile, but for its downloads" {
	python_project
	export PATH=$PWD/.venv/bin:$PATH
	run_each 2 < <(recipe dockerfile "A Dockerfile" | sed -n 's/^RUN \(cudacfg\)/\1/p')
	expect 1 sh -c "$(recipe dockerfile "A Dockerfile" | sed -n 's/^CMD //p')"
	says "a GPU is required"
	never_says ImportError
}

@test "recipe: an image in CI, with skopeo in place of docker" {
	new_image
	cat >"$TMP/bin/docker" <<-'END'
		#!/bin/sh
		case $1 in
		build) rm -f app.tar && skopeo copy --quiet oci:image:x "docker-archive:app.tar:$3" ;;
		save) cat app.tar ;;
		push) touch pushed ;;
		esac
	END
	chmod +x "$TMP/bin/docker"
	export IMAGE=app:latest
	run_each 2 < <(recipe sh "An image in CI")
	rm pushed
	with_variables 'NVIDIA_REQUIRE_CUDA=cuda>=13.0'
	expect 1 sh -c "$(recipe sh "An image in CI")"
	says image-requirement-unmet
	[[ ! -e pushed ]]
}

@test "recipe: Apptainer or enroot, with bubblewrap in their place" {
	local command
	need bwrap
	while read -r command; do
		# shellcheck disable=SC2086
		expect 1 isolated --tmpfs /mnt --ro-bind "$(realpath "$CUDACFG")" /mnt/cudacfg ${command#* app.* }
		says "a GPU is required"
	done < <(recipe bash "Apptainer or enroot")
	[[ $stderr ]]
}

@test "recipe: a Slurm job, with a replayed node" {
	python_project
	fake_driver 580.65.06 "NVIDIA A100-SXM4-80GB"
	cudacfg detect --json --root "$R" >node.json || true
	run_each 1 < <(recipe sh "A Slurm job" | grep -v ^srun)
	recipe bash "A Slurm job" >job
	expect 1 bash job
	[[ ! -e train.log ]]
	sed -i '/--require gpu/d' job
	expect 1 bash job
	says libcudnn.so.7
}

@test "recipe: a CI gate" {
	need "$CU129"
	python_project
	put ./kernels.cu '__global__ void kernel(int *p) { *p = 1; }'
	"$CU129/bin/nvcc" -shared -Xcompiler -fPIC -L"$CU129/lib" kernels.cu -o libkernels.so \
		-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
	run_each 3 < <(recipe sh "A CI gate")
}

@test "recipe: a CMake project" {
	need cmake
	install_real "$CU129_FULL" "$CU102"
	cp "$SOURCE"/tests/projects/* .
	run_each 4 < <(recipe sh "A CMake project")
	[[ -x build/app ]]
}

@test "recipe: a bug report" {
	python_project
	run_each 3 < <(recipe sh "A bug report")
	grep -q 'PyTorch 2.16.0' report.txt
}

@test "every recipe has a test" {
	while read -r heading; do
		grep -qF "\"$heading\"" "$BATS_TEST_FILENAME" || fail "not run: $heading"
	done < <(sed -n 's/^## //p' "$SOURCE/docs/recipes.md")
}

# anchors PAGE: those that GitHub makes of its headings.
anchors() {
	awk '/^```/ { code = !code } !code && sub(/^#+ /, "")' "$1" | tr '[:upper:] ' '[:lower:]-' | tr -cd '[:alnum:]_\n-'
}

@test "every relative link and anchor resolves, and the README links every page" {
	local page link file count=0 broken=()
	cd "$SOURCE"
	for page in ./*.md docs/*.md; do
		while read -r link; do
			file=${page%/*}/${link%%#*}
			[[ $link != '#'* ]] || file=$page
			[[ -e $file ]] && { [[ $link != *'#'* ]] || grep -qxF -- "${link#*#}" <(anchors "$file"); } ||
				broken+=("$page: $link")
			count=$((count + 1))
		done < <(grep -oE '\]\([^):]+\)' "$page" | tr -d ']()')
		[[ $page != docs/* ]] || grep -qF "]($page)" README.md || broken+=("README.md lacks $page")
	done
	((count > 50))
	((${#broken[@]} == 0)) || fail "${broken[@]}"
}
