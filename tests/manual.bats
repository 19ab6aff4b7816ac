#!/usr/bin/env bats
# The commands of the README and the recipes, run as they are written.
load helpers
load images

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

@test "the README's first case shows the real output" {
	need "$TORCH241" bwrap
	variant "$TORCH241"
	blocks README.md console >shown
	expect 1 bwrap --dev-bind / / --tmpfs /usr/local --tmpfs /home --ro-bind "$TORCH241" /home/user/env \
		--bind "$TMP" "$TMP" --ro-bind "$(realpath "$CUDACFG")" /usr/local/bin/cudacfg --setenv HOME /home/user \
		--setenv PATH "/usr/local/bin:$PATH" bash -c "$(sed -n '1s/^\$ //p' shown) 2>&1"
	# On a terminal, lines are wrapped and the verdict has ~ for the home folder.
	# The test's uv is offline.
	output=$(grep -v 'has not confirmed' <<<"$output")
	[[ $(tr -s ' \n' ' ' <<<"$output") == "$(sed '1d; 2s|~|/home/user|' shown | tr -s ' \n' ' ')"* ]] || fail "$output"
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
	run_each 11 < <(blocks README.md sh)
	grep -q "$CU102/lib" ~/.theanorc
	expect 0 ./a.out
	cudnn_mapped_from "$CU129"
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
	skopeo copy --quiet oci:image:x docker-archive:app.tar:app:latest
	run_each 1 < <(recipe sh "An image in CI" | grep -v ^docker)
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
