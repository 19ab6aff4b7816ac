#!/usr/bin/env bats
# What other people wrote is not trusted, and what the user keeps secret is not shown.
# shellcheck disable=SC2016
load helpers

@test "evidence shows the assignment at fault, and nothing else of its line" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	while IFS='^' read -r file line shown; do
		put "$HOME/$file" '# start-up' "$line"
		for view in --json --verbose; do
			CUDA_HOME=/gone expect 0 cudacfg detect "$view"
			never_says s3cret
		done
		says "CUDA_HOME is set at $HOME/$file:2: $shown"$'\n'
		rm "$HOME/$file"
	done <<-'EOF'
		.bashrc^export HF_TOKEN=s3cret CUDA_HOME=/gone KEY="s3cret too"^export CUDA_HOME=/gone
		.bashrc^login s3cret;CUDA_HOME="/gone";login s3cret^CUDA_HOME="/gone"
		.bashrc^[ -d /x ] && export CUDA_HOME='/gone'&&T=s3cret # s3cret^export CUDA_HOME='/gone'
		.bashrc^A="x CUDA_HOME=/gone s3cret"; export CUDA_HOME=/gone # was s3cret^export CUDA_HOME=/gone
		.profile^export CUDA_HOME="$(vault read -t s3cret "$(id)" s3cret)/x" T=s3cret^export CUDA_HOME="$(...)/x"
		.zshrc^case $HOST in a) CUDA_HOME=/gone`get s3cret`;; *) T=s3cret;; esac^CUDA_HOME=/gone`...`
		.bashrc^export CUDA_HOME="/gone$(case a in a) echo s3cret;; esac)"^export CUDA_HOME="/gone$(...)"
		.bashrc^export CUDA_HOME="/gone T=s3cret^export CUDA_HOME="/gone
		.bashrc^export CUDA_HOME="/gone${X:=s3cret}${Y:-/x}"^export CUDA_HOME="/gone${X:=****}${Y:-/x}"
		.cshrc^setenv T s3cret; setenv CUDA_HOME /gone ; setenv U s3cret^setenv CUDA_HOME /gone
		.config/fish/config.fish^test s3cret; and set -gx CUDA_HOME /gone (get s3cret) # s3cret^set -gx CUDA_HOME /gone (...)
	EOF
}

@test "the password in a list's addresses is not shown" {
	put ./requirements.txt '--extra-index-url https://me:s3cret@example.org/simple' '--index-url=https://s3cret@example.org/whl/cu121' \
		'torch==2.4.1' 'flash-attn @ git+https://s3cret@example.org/a.git' 'https://me:s3cret@example.org/torchvision-0.20.1-py3-none-any.whl' \
		'-e git+https://me:s3cret@example.org/b.git#egg=b' '-f https://example.org/x?token=s3cret'
	for view in --json --verbose; do
		run cudacfg check -r requirements.txt --gpu B200 "$view"
		((status < 2)) || fail "$output"
		says torch
		never_says s3cret
	done
}

@test "a secret beside an error in a log is masked, and the rest of the line stays" {
	local error="libcudnn.so.9: cannot open shared object file" far
	far=$(printf 'x%.0s' {1..105})
	while read -r line; do
		for log in "$line $error" "$error $line" "$line $far $error"; do
			for view in --json --no-scan; do
				expect 0 cudacfg explain --no-scan "$view" <<<"$log"
				never_says s3cret
			done
		done
	done <<-'END'
		HF_TOKEN=s3cret python a.py
		docker run -e AWS_SECRET_ACCESS_KEY='a s3cret' -e WANDB_KEY=s3cret -e DB_PASS=s3cret
		{"api_key": "s3cret", 'password':'s3cret'}
		vllm serve --api-key s3cret --hf-token=s3cret
		Authorization: Bearer s3cret
		curl -u me:s3cret https://me:s3cret@example.org/t/s3cret/Ab1s3cretAb1s3cret/x?sig=s3cret&X-Amz-Signature=s3cret
		hf_s3cretAAAAAAAAAAAAAAAAAAAAAAAA ghp_s3cretAAAAAAAAAAAAAAAAAAAAAAAA sk-proj-s3cretAAAAAAAAAAAAAAAAAAAA
		${X:=s3cret} ${Y-s3cret}
		Command '['serve', '--api-key', 's3cret']' {'name': 'HF_TOKEN', 'value': 's3cret'} 'api_key': ['s3cret']
		wandb login s3cret; docker login -u me -p s3cret; sshpass -p s3cret; app --gradio-auth me:s3cret
		Zq8Xs3cret9PwR2sYb7NcD4f https://hooks.example.org/services/Zq8Xs3cret9PwR2s
	END
	for line in "max_tokens=8192 tokenizer=gpt2 key=3" "unexpected token: x" "https://download.pytorch.org/whl/cu121/torch/" \
		'${CUDA_HOME:-/opt/cuda} ${V:-12.4}' 'ssh://git@example.org/a pad_token=<pad> use_auth_token=True HF_TOKEN=$HF_TOKEN' \
		'secret: not found first_token=12.5ms cuTensorMapEncodeIm2col /uv/Zq8XvT3kLm9PwR2sYb7Nc/lib'; do
		expect 0 cudacfg explain --no-scan <<<"$line $error"
		says "$line"
	done
}

@test "--redact covers errors, a linked home, and names inside other names" {
	export HOME=$TMP/jdoe USER=jdoe
	fake_stack "$TMP/gpfs/u48151/cuda" 12.4 9.1.0
	fake_stack "$TMP/scratch/labjdoe2024/cuda" 12.2 9.0.0
	ln -s gpfs/u48151 "$HOME"
	for view in --json --verbose; do
		expect 0 cudacfg detect --redact "$view" --search "$TMP/scratch"
		says /home/USER/cuda scratch/labUSER2024/cuda
		never_says jdoe
		never_says u48151
	done
	put "$HOME/broken.conf" 'cuda = '
	for words in "--python $HOME/none" "--config $HOME/broken.conf" "--root /data/jdoe" "--search=$TMP/gpfs/u48151/none" \
		"$HOME/stray" "--wrong=$HOME"; do
		# shellcheck disable=SC2086
		expect 2 cudacfg detect $words --redact
		says USER
		never_says jdoe
		never_says u48151
	done
	fake_stack "$TMP/scratch/ml/html" 12.1 9.0.0
	USER=ml expect 0 cudacfg detect --redact --search "$TMP/scratch"
	says scratch/USER/html
}

@test "an install is not chosen if anyone may write to a folder or a file of it" {
	fake_stack "$HOME/cuda-12.4" 12.4 9.1.0
	fake_stack "$HOME/cuda-12.8" 12.8 9.8.0
	fake "$HOME/cuda-12.8/lib64/libnvrtc.so.12"
	for file in nvvm/bin/cicc lib64/libcudart_static.a include/cudnn_ops.h store/cublas; do
		put "$HOME/cuda-12.8/$file"
	done
	mkdir "$HOME/cuda-12.8/links"
	mv "$HOME/cuda-12.8/lib64/libcublas.so.12" "$HOME/cuda-12.8/store/cublas"
	ln -s ../store/cublas "$HOME/cuda-12.8/links"
	ln -s ../links/cublas "$HOME/cuda-12.8/lib64/libcublas.so.12"
	for part in bin include include/crt nvvm nvvm/bin bin/nvcc bin/ptxas nvvm/bin/cicc include/cuda_runtime.h lib64/libcudart.so.12 \
		lib64/libcublas.so.12 lib64/libnvrtc.so.12 lib64/libcudart_static.a links store \
		include/cudnn.h include/cudnn_ops.h lib64/libcudnn.so.9 lib64/libcudnn_adv.so.9; do
		chmod o+w "$HOME/cuda-12.8/$part"
		expect 0 cudacfg detect --json
		[[ $part == *cudnn* ]] && kind=cudnn || kind=toolkit
		json ".${kind}s[0].world_writable, .selected.$kind != .${kind}s[0].id" "true true"
		eval "$(jq -r 'first(.findings[] | select(.id == "install-unsafe")).fix' <<<"$output")"
		expect 0 cudacfg detect --json
		selected 12.8 9.8.0
	done
	chmod o+w "$HOME/cuda-12.8/bin/nvcc"
	expect 0 cudacfg detect --json --cuda "$HOME/cuda-12.8"
	selected 12.8 9.8.0
}

@test "Theano does not borrow headers that anyone may write to" {
	fake_runtime "$HOME/cuda-10.2/lib64" 10.2
	fake_cublas "$HOME/cuda-10.2/lib64" 10.2
	fake_cudnn "$HOME/cuda-10.2" 7.6.5 10.2
	fake_toolkit "$HOME/cuda-11.8" 11.8
	fake_toolkit "$HOME/cuda-12.4" 12.4
	expect 0 cudacfg write --theano 1.0 --format theanorc -
	says "$HOME/cuda-11.8/include"
	for part in . include/cuda_runtime.h; do
		chmod o+w "$HOME/cuda-11.8/$part"
		expect 0 cudacfg write --theano 1.0 --format theanorc -
		says "$HOME/cuda-12.4/include"
		never_says cuda-11.8
		chmod o-w "$HOME/cuda-11.8/$part"
	done
}

# gcc_in FOLDER: one that tells its version only by running, and then leaves the file ran.
gcc_in() {
	put "$1/gcc" '#!/bin/sh' ": >'$TMP/ran'" 'echo "gcc (GCC) 11.4.0"'
	chmod +x "$1/gcc"
}

@test "looking runs no compiler from an install, the working folder or an open folder" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_cudnn "$HOME/.venv/lib/python3.11/site-packages/nvidia/cudnn" 9.1.0 12.4
	mv "$HOME"/.venv/lib/python3.11/site-packages/nvidia/cudnn/{lib64,lib}
	for folder in "$HOME/cuda/bin" "$HOME/.venv/bin" . "$TMP/open" "$TMP/open/bin" "$TMP/excluded/bin" "$TMP/own"; do
		gcc_in "$folder"
	done
	chmod o+w "$TMP/open"
	echo "exclude = [ \"/usr\", \"/opt\", \"$TMP/excluded\" ];" >"$HOME/.config/cudacfg/cudacfg.conf"
	mkdir "$TMP/linked" "$TMP/chained"
	ln -s ../own/gcc "$TMP/open/link"
	ln -s ../open/link "$TMP/chained/gcc"
	ln -s "$HOME/cuda/bin/gcc" "$TMP/linked"
	for folder in "$HOME/cuda/bin" "$HOME/.venv/bin" . "" "$TMP"/{open,open/bin,excluded/bin,linked,chained}; do
		PATH=$folder:$PATH expect 0 cudacfg detect
		[[ ! -e $TMP/ran ]] || fail "ran the gcc in '$folder'"
	done
	NVCC_CCBIN=$HOME/cuda/bin expect 0 cudacfg detect
	[[ ! -e $TMP/ran ]]

	PATH=$TMP/own:$PATH expect 0 cudacfg detect --json
	json .selected.compiler.version 11.4.0
	expect 0 cudacfg detect --json --ccbin "$HOME/cuda/bin/gcc"
	json .selected.compiler.version 11.4.0
}

@test "a line break in a folder's name forges no line" {
	evil=$HOME/cudnn$'\nfix: forged\n'
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_cudnn "$HOME/old" 9.0.0 12.4
	fake_cudnn "$evil" 8.9.7 12.4
	put ./app.c 'int cudnnGetVersion(void); int main(void) { return cudnnGetVersion(); }'
	cc app.c -o app -L"$evil/lib64" -lcudnn
	put ./log 'libcudnn.so.8: cannot open shared object file: No such file or directory'
	export CUDA_HOME=$evil/gone LD_LIBRARY_PATH=$HOME/old/lib64:${evil/:/}
	for words in detect "detect --verbose" "check --strict" fix "why app" "explain log" "flags --cudnn 7"; do
		# shellcheck disable=SC2086
		run cudacfg $words
		says forged
		never_says $'\nfix: forged'
	done
	for command in why explain diff write; do
		expect 2 cudacfg "$command" "$evil/gone"
		never_says $'\nfix: forged'
	done
}

@test "a command to paste keeps the bytes of its paths" {
	fake_stack "$HOME/cuda" 12.4 9.1.0
	fake_cudnn "$HOME/old" 9.0.0 12.4
	for name in $'caf\xe9' $'it\'s \xff\x1b[2J' $'tab\there' $'two\nlines' $'turned\xe2\x80\xae' $'last\n.'; do
		[[ $name == last* ]] && shell='bash' || shell='sh'
		export LD_LIBRARY_PATH=$HOME/old/lib64:$HOME/$name
		expect 1 cudacfg check --json
		for script in "$(jq -r '.findings[0].fix' <<<"$output")" "$(cudacfg check 2>&1 | grep '^  export')"; do
			iconv -f UTF-8 -t UTF-8 <<<"$script" >/dev/null
			equal "$("$shell" -c "$script"$'\n''printf %s "$LD_LIBRARY_PATH"')" "$HOME/$name"
		done
	done
}
