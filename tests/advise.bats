#!/usr/bin/env bats
# advise and check -r, without a network. tests/cures.bats holds the same advice to real installers.
load helpers

# advised PACKAGES ARGUMENT...
advised() {
	expect 0 cudacfg advise --json python=3.11 "${@:2}"
	json '.packages[]' "$1"
}

# listed STATUS TEXT OPTION...: check -r on that text.
listed() {
	printf '%b\n' "$2" >list.txt
	expect "$1" isolated cudacfg check --json -r list.txt "${@:3}"
}

@test "PyTorch steps back for each GPU and driver, on PyPI and on its own index" {
	while IFS='|' read -r gpu driver on_pypi anywhere; do
		advised "$on_pypi" torch --gpu "$gpu" --driver "$driver" --pypi-only
		json .index null
		advised "$anywhere" torch --gpu "$gpu" --driver "$driver"
	done <<-END
		H100|580|torch==2.16.0|torch==2.16.0
		A100|535|torch==2.10.0|torch==2.14.1+cu126
		V100|580|torch==2.10.0|torch==2.14.1+cu126
		RTX 5090|570|torch==2.10.0|torch==2.11.0+cu128
		V100,RTX 5090|580|torch==2.10.0|torch==2.10.0
		Tesla K80|470|torch==2.0.1 numpy<2|torch==2.3.1+cu118
		GTX 1080 Ti|535|torch==2.7.1|torch==2.14.1+cu126
	END
	json .index https://download.pytorch.org/whl/cu126
	says "another index" "documents" "With --pypi-only: torch==2.7.1"
	advised torch==2.10.0 torch --gpu V100 --pypi-only
	says "2.10.0 is the last PyTorch on PyPI with code for the V100"
}

@test "frameworks and companions are chosen together, in whatever order they are named" {
	advised "torch==2.16.0 torchvision==0.29.2 jax[cuda13]==0.10.2" jax torchvision torch
	advised "torch==2.10.0 tensorflow[and-cuda]==2.20.0 jax[cuda12]==0.10.2" jax tensorflow torch
	says "nvidia-nccl-cu12==2.27.5" "overwrite each other"
	advised "torch==2.10.0 xformers==0.0.35" xformers
	expect 0 cudacfg advise torch torchvision torchaudio xformers python=3.11
	says "2.10.0 is the last PyTorch on PyPI that goes with xformers"
	[[ $output != *"goes with torchvision"* ]]
	advised "torch==2.4.1 torchaudio==2.4.1 ctranslate2==4.5.0" torch==2.4.1 torchaudio 'ctranslate2<4.6'
	advised "torch==2.5.0 xformers==0.0.28.post2" xformers==0.0.28.post2
	advised "torch==2.10.0 onnxruntime-gpu==1.26.0" torch onnxruntime --driver 535
}

@test "an open range gets the pins that it needs" {
	advised "tensorflow[and-cuda]==2.22.1 jax[cuda12]==0.10.2 nvidia-cudnn-cu12<9.11" tensorflow jax --gpu V100
	advised "tensorflow[and-cuda]==2.22.1" tensorflow --gpu T4
	advised "ctranslate2==4.4.0 nvidia-cublas-cu12 nvidia-cudnn-cu12==8.*" ctranslate2==4.4.0
	expect 0 cudacfg advise tensorflow python=3.11 --gpu K80 --driver 470
	says "nvidia-cudnn-cu11>=8.6,<8.8"
	advised "torch==2.2.2 numpy<2" 'torch<2.3'
	advised "torch==2.16.0 onnxruntime-gpu==1.32.0 nvidia-curand==10.*" torch onnxruntime-gpu
}

@test "--cudnn takes the same ranges for a framework as for a stack" {
	for range in 9 '9.*' '*' '9,<10' '>=9,9.*'; do
		advised torch==2.10.0 torch --gpu A100 --driver 570 --pypi-only --cudnn "$range"
	done
	expect 0 cudacfg advise cuda --cudnn none --gpu V100 --driver 570
	never_says cuDNN
	expect 1 cudacfg advise cuda==13 --cudnn none --gpu V100 --driver 580
	never_says cuDNN
}

@test "the Python, the processor and glibc count" {
	expect 0 cudacfg advise --json torch python=3.8
	json '.packages[]' torch==2.4.1
	cudacfg detect --json >here.json || true
	jq '.host.glibc = "2.17" | .target.glibc = "2.17"' here.json >old.json
	advised torch==2.6.0 torch --target old.json --gpu T4 --driver 550 --pypi-only
	says "for glibc 2.17"
	jq '.host.arch = "aarch64" | .target.arch = "aarch64"' here.json >arm.json
	advised torch==2.16.0 torch --target arm.json --gpu H100 --driver 580
	expect 1 cudacfg advise tensorflow --target arm.json --gpu H100 --driver 580
	says aarch64
}

@test "when nothing fits, the colliding needs and the ways out are named" {
	expect 1 cudacfg advise 'torch>=2.15' python=3.11 --gpu A100 --driver 535
	says "both torch>=2.15 and driver 535" "Driver 580 would"
	never_says A100
	expect 1 cudacfg advise --json torch==2.16.0 tensorflow jax python=3.11
	json '.packages[], .command' null
	says "PyTorch and TensorFlow cannot share" "Without torch==2.16.0, this fits"
	never_says "Two environments"
	expect 1 cudacfg advise torch==2.16.0 tensorflow==2.22.1 python=3.11
	says "Without torch==2.16.0 and tensorflow==2.22.1, this fits"
	expect 1 cudacfg advise torch --gpu 'Tesla K80,RTX 5090'
	says "both the Tesla K80 (sm_37) and the RTX 5090" "one for each kind of GPU"
	expect 1 cudacfg advise torch python=3.11 --gpu V100 --driver 590
	says "both driver 590 and the V100" "Driver 580 would"
	expect 1 cudacfg advise torch python=3.11 --gpu 'RTX 5090' --driver 550
	says "which needs driver 570 or later" "Driver 570 would"
	expect 1 cudacfg advise torch==2.0.1 python=3.13
	says "Python 3.11 would"
	expect 1 cudacfg advise cupy-cuda11x --gpu 'RTX 5090'
	says "does not know the RTX 5090"
	expect 1 cudacfg advise theano --gpu A100
	says "cuDNN >=5,<8"
	expect 1 cudacfg advise 'cuda>=13' --driver 535
	says "Driver 580 would"
}

@test "the command is for the environment's installer, and keeps what it has" {
	need "$TORCH241" "$WHEELS12"
	expect 0 cudacfg advise --json jax --python "$TORCH241" --gpu A100
	json .command "uv pip install --python $TORCH241/bin/python torch==2.4.1 'jax[cuda12]==0.5.3'"
	expect 0 cudacfg advise --json jax --python "$TORCH241" --gpu B200
	json '.packages[0]' torch==2.8.0
	expect 0 cudacfg advise --json torch --python "$WHEELS12" --driver 535 --pypi-only
	json .command "$WHEELS12/bin/python -m pip install torch==2.10.0"
}

@test "the command for a conda environment is conda's" {
	need "$TORCH_CONDA"
	expect 0 cudacfg advise --json torchvision --python "$TORCH_CONDA" --gpu V100 --driver 535
	json '.packages[]' "pytorch=*=cuda* torchvision=*=cuda* cuda-version>=11.2,<13 cudnn<9.11"
	says "micromamba install -p $TORCH_CONDA"
}

@test "advise refuses what is no package, and cannot tell of others without uv" {
	expect 77 cudacfg advise vllm
	says "uv is not installed"
	# shellcheck disable=SC2016
	for word in 'torch; touch ran' 'torch==$(touch ran)' 'torch>>2' '' numpy; do
		expect 2 cudacfg advise "$word"
	done
	[[ ! -e ran ]]
}

@test "a freeze gets the verdicts of the environment that it was made from" {
	need bwrap "$INSTALLS/uv" "$TORCH216_EXT" "$TORCH241_EXT" "$TF_JAX" "$CTRANSLATE2"
	filter='[.consumers[] | select(.name | test("PyTorch|TensorFlow|JAX|CTranslate2")) | .ok != false] | select(length > 0) | all'
	for env in "$TORCH216_EXT" "$TORCH241_EXT" "$TF_JAX" "$CTRANSLATE2"; do
		"$INSTALLS/uv/bin/uv" -q --no-cache pip freeze --python "$env" >frozen.txt
		for target in P100:535 V100:580 T4:470 A100:535 H100:580 B200:570; do
			options=(--json --python "$env" --gpu "${target%:*}" --driver "${target#*:}")
			same "$(isolated cudacfg check -r frozen.txt "${options[@]}" | jq "$filter")" \
				"$(isolated cudacfg check "${options[@]}" | jq "$filter")" || fail "$env $target"
		done
	done
}

@test "without a resolver, pins are judged by the table, and the fix makes the list pass" {
	need bwrap
	while IFS='|' read -r list gpu fault; do
		listed 1 "$list" --gpu "$gpu" --driver 580
		json '[.findings[] | select(.severity == "error").id] | unique[]' "$fault"
		json .repair.confirmed false
		expect 0 isolated cudacfg fix list.txt --json --apply --yes --gpu "$gpu" --driver 580
		json '[.consumers[].ok] | unique[]' true
	done <<-'END'
		torch==2.16.0\ntorchvision==0.29.2|V100|gpu-arch-unsupported
		tensorflow[and-cuda]==2.22.1|V100|gpu-arch-unsupported
		torch==2.16.0\njax[cuda12]==0.10.2|A100|wrong-python-package
		torch==2.4.1\ntorchaudio==2.11.1|A100|wrong-python-package
		torch==2.4.1\ntorchvision==0.20.1|A100|wrong-python-package
		torch==2.4.1\nctranslate2==4.4.0|A100|component-missing
		torch==2.4.1\nonnxruntime-gpu==1.32.0|A100|component-missing
		torch==2.7.1+cpu|A100|wrong-python-package
		jax|A100|wrong-python-package
		torch==2.5.1\ntorch==2.6.0|A100|wrong-python-package
		jax[cuda12]==0.6.2\njaxlib==0.4.30|A100|wrong-python-package
		jax[cuda12]==0.4.35|A100|wrong-python-package
		tensorflow-gpu|A100|wrong-python-package
		torch==2.5.1\nonnxruntime\nonnxruntime-gpu==1.23.2|A100|wrong-python-package
		torch==2.1.2\nnumpy==2.1.0|A100|wrong-python-package
	END
}

@test "a list that was written for conda is not taken for wheels" {
	need bwrap
	while IFS=';' read -r list gpu driver status ok; do
		listed "$status" "$list" --gpu "$gpu" --driver "$driver"
		json '.consumers[].ok' "$ok"
		never_says torch==
	done <<-'END'
		python=3.11\npytorch\ncuda-version=11.8;RTX 5090;580;77;null
		pytorch-cpu;A100;580;1;false
		python=3.12\njax;A100;580;77;null
		pytorch-gpu\ncuda-version==12.9;A100;575;77;null
		conda-forge::pytorch-gpu 2.5.*\nconda-forge::cuda-version=13;A100;535;1;false
		python=3.11\ntorch==2.4.1;A100;535;0;true
	END
}

@test "with no active environment, advice is for the venv at hand" {
	python3 -m venv --without-pip .venv
	expect 0 cudacfg advise torch --gpu A100 --driver 580
	says "--python $PWD/.venv/bin/python"
	rm -r .venv
	expect 0 cudacfg advise torch --gpu A100 --driver 580
	says "python3 -m pip install" "run it in a venv"
}

@test "lists as people and tools write them" {
	need bwrap
	# shellcheck disable=SC1003
	put sub/base.txt '# the base' 'Torch [opt-einsum] == 2.4.1 ; sys_platform == "linux" \' '  --hash=sha256:00 \' \
		'  --hash=sha256:11' '    # via mine' 'torch==2.2.0 ; sys_platform == "darwin"' '-r ../list.txt' '-c limits.txt'
	put sub/limits.txt 'torchvision<0.20' 'jax==0.4.30'
	listed 0 '\xef\xbb\xbf--no-cache-dir\r\n-rsub/base.txt\r\nTorchVision==0.19.1\t# latest\r\n-e .\r\ntqdm>=4,<5\r' --gpu A100 --driver 535
	json '.consumers[] | .name, .version, .ok' "PyTorch 2.4.1 true torchvision 0.19.1 true"
	says "tqdm, and its dependencies, were not checked" list.txt:4 "1 line is for other systems"
	iconv -t UTF-16 <<<'torch==2.16.0' >wide.txt
	expect 1 cudacfg check -r - --gpu V100 <wide.txt
	says "PyTorch 2.16.0 will not work on the V100"
	for list in '--index-url https://download.pytorch.org/whl/cu126\ntorch==2.14.1' 'torch==2.14.1+cu126' \
		'--extra-index-url=https://download.pytorch.org/whl/cu126/\ntorch==2.14.1' \
		'torch @ https://example.org/torch-2.14.1%2Bcu126-cp311-cp311-linux_x86_64.whl#sha256=00'; do
		listed 0 "$list" --gpu V100 --driver 535
		json '.consumers[] | .version, .ok' "2.14.1+cu126 true"
		says documents
	done
	listed 1 '--extra-index-url https://download.pytorch.org/whl/cu126\ntorch==2.16.0' --gpu V100
	json '.consumers[].version' 2.16.0
	listed 0 '-i https://me:secret@example.org/simple\ntorch==2.4.1' --gpu A100
	says "cudacfg does not know one index"
	never_says secret
}

@test "what cannot be judged is unknown, and a line that is no requirement is named" {
	need bwrap
	listed 77 'torch==2.99.0\ntorchvision\nvllm==0.6.3\ntensorflow @ git+https://example.org/tf' --gpu V100
	json '.consumers[].ok' "null null null null"
	listed 1 'torch==2.99.0+cu140' --gpu V100
	listed 77 'torch\nvllm==0.6.3' --gpu T4 --driver 535
	verdicts PyTorch:null vllm:null
	listed 0 'torch==2.1.2\nnumpy' --gpu T4
	faults warning:wrong-python-package
	listed 0 'torch==2.4.1+cu121' --gpu T4
	says "the list names no index"
	listed 77 'torch==2.6.0.dev20250101+cu124\ncupy' --gpu T4
	verdicts PyTorch:null CuPy:null
	listed 0 'torch==1.12.1' --gpu V100
	says "has no wheel for Python"
	listed 1 'torch==1.12.1\npython==3.11' --gpu V100
	listed 1 'nvidia-cudnn-cu12' --gpu V100
	listed 1 'torch==2.4.1\nnvidia-cudnn-cu13' --gpu A100
	says "take nvidia-cudnn-cu13 out"
	listed 77 'requests'
	verdicts
	listed 2 'torch\nnot a requirement'
	says list.txt:2
	listed 2 ''
	says empty
	listed 2 '-r gone.txt'
	says list.txt:1 gone.txt
}

@test "conda's own exports" {
	need "$TORCH_CONDA" "$CONDA"
	for lister in {"$CONDA/bin/conda",micromamba}:{--export,--explicit}; do
		PATH=$ORIGINAL_PATH "${lister%:*}" list -p "$TORCH_CONDA" "${lister#*:}" >conda.txt
		expect 77 cudacfg check --json -r conda.txt --gpu V100 --driver 535
		verdicts PyTorch:null
		expect 1 cudacfg check --json -r conda.txt --gpu V100 --driver 470
		faults error:driver-too-old
		sed -i -E 's/(cudnn[-=])9\.10/\19.12/' conda.txt
		expect 1 cudacfg check --json -r conda.txt --gpu V100 --driver 535
		faults error:gpu-arch-unsupported
	done
}
