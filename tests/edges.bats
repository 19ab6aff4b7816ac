#!/usr/bin/env bats
# Each limit in the table of releases, from both sides: the last that works and the first that fails.
load helpers

# lists_get: reads lines of REQUIREMENTS|OPTIONS|STATUS|FINDINGS, for a list of wheels.
lists_get() {
	local list options code wanted
	while IFS='|' read -r list options code wanted; do
		tr ' ' '\n' <<<"$list" >list.txt
		read -ra options <<<"$options"
		expect "$code" cudacfg check --json -r list.txt "${options[@]}" || fail "for $list"
		faults "$wanted" || fail "for $list"
	done
}

with_glibc() {
	cudacfg detect --json --root "$R" >here.json || true
	jq --arg glibc "$1" '.host.glibc = $glibc | .target.glibc = $glibc' here.json >"$1.json"
}

@test "a wheel installs on the glibc and the Pythons that it is built for" {
	with_glibc 2.28
	with_glibc 2.27
	expect 0 cudacfg advise torch==2.8.0 python=3.13 --target 2.28.json --gpu T4 --driver 570
	expect 1 cudacfg advise torch==2.8.0 python=3.13 --target 2.27.json --gpu T4 --driver 570
	says "glibc 2.28"
	expect 1 cudacfg advise torch==2.8.0 python=3.14 --target 2.28.json --gpu T4 --driver 570
	says "Python 3.14"
}

@test "a framework takes the oldest cuDNN that it states, and not the minor before" {
	lists_get <<-END
		tensorflow==2.18.0 nvidia-cudnn-cu12==9.3.0.75|--gpu A100 --driver 550|1|error:component-missing
		jax[cuda12]==0.6.2 nvidia-cudnn-cu12==9.8.0.87|--gpu A100 --driver 550|0|
		jax[cuda12-local]==0.6.2 nvidia-cudnn-cu12==9.8.0.87|--gpu A100 --driver 550|1|error:component-missing
		jax[cuda12-local]==0.6.2 nvidia-cudnn-cu12==9.7.1.26|--gpu A100 --driver 550|1|error:wrong-python-package error:component-missing
	END
}

@test "the oldest and the newest GPU, and the oldest driver" {
	lists_get <<-END
		torch==2.8.0|--gpu V100 --driver 525|0|
		torch==2.8.0|--gpu V100 --driver 520|1|error:driver-too-old
		torch==2.8.0|--gpu P40 --driver 535|1|error:gpu-arch-unsupported
		torch==2.16.0|--gpu T4 --driver 580|0|
		torch==2.16.0|--gpu T4 --driver 575|1|error:driver-too-old
		torch==2.16.0|--gpu T4,V100 --driver 580|1|error:gpu-arch-unsupported
		torch==2.4.1|--gpu H100 --driver 580|0|
		torch==2.4.1|--gpu B200 --driver 580|1|error:gpu-arch-unsupported
		torch==2.8.0|--gpu B200 --driver 570|0|
		torch==2.8.0|--gpu B200 --driver 565|1|error:driver-too-old error:driver-too-old
		cupy-cuda11x==13.6.0|--gpu B200 --driver 580|1|error:gpu-arch-unsupported
		ctranslate2==4.5.0 nvidia-cudnn-cu12==9.1.0.70|--gpu H100 --driver 530|1|error:driver-too-old
		tensorflow[and-cuda]==2.18.0|--gpu H100 --driver 535|0|
		tensorflow[and-cuda]==2.18.0|--gpu B200 --driver 570|0|warning:gpu-arch-unsupported
		jax[cuda12]==0.6.2 nvidia-cudnn-cu12==9.10.2.21|--gpu V100 --driver 550|0|
		jax[cuda12]==0.6.2 nvidia-cudnn-cu12==9.11.0.98|--gpu V100 --driver 550|1|error:gpu-arch-unsupported
		jax[cuda12]==0.6.2 nvidia-cudnn-cu12==9.11.0.98|--gpu T4 --driver 550|0|
	END
}

@test "packages that cannot share an environment" {
	lists_get <<-END
		torch==2.4.1 torchvision==0.19.1|--gpu A100 --driver 580|0|
		torch==2.4.1 torchvision==0.20.0|--gpu A100 --driver 580|1|error:wrong-python-package
		torchvision==0.20.0 torch==2.4.1|--gpu A100 --driver 580|1|error:wrong-python-package
		torch==2.8.0+cu128 torchvision==0.23.0+cu128|--gpu A100 --driver 570|0|
		torch==2.8.0+cu126 torchvision==0.23.0+cu128|--gpu A100 --driver 570|1|error:wrong-python-package
		torch==2.16.0 nvidia-cudnn-cu12==9.10.2.21|--gpu A100 --driver 580|1|error:wrong-python-package
		torch==2.16.0 jax[cuda12]==0.10.2|--gpu A100 --driver 580|1|error:wrong-python-package
		torch==2.16.0 jax[cuda13]==0.10.2|--gpu A100 --driver 580|0|
	END
}

@test "a framework's libraries come with its extras, or with wheels that the list names" {
	lists_get <<-END
		onnxruntime-gpu[cuda,cudnn]==1.23.2|--gpu T4 --driver 550|0|
		onnxruntime-gpu[cuda]==1.23.2|--gpu T4 --driver 550|77|warning:component-missing
		onnxruntime-gpu[cuda]==1.23.2 nvidia-cudnn-cu12==9.10.2.21|--gpu T4 --driver 550|0|
		onnxruntime-gpu[cudnn]==1.23.2|--gpu T4 --driver 550|77|warning:component-missing
	END
}
