#!/usr/bin/env bats
# Reading container images: their formats, a registry, and bad ones.
# shellcheck disable=SC2016
load helpers
load images

teardown() {
	[[ -z ${REGISTRY_PID-} ]] || kill "$REGISTRY_PID"
}

passes() {
	expect 0 cudacfg check --json "${A100[@]}" "$@"
	json .subject.kind image
	verdicts job:true
}

# refused PHRASE NAME
refused() {
	expect 2 cudacfg check "${A100[@]}" "${@:2}"
	says "$1"
}

save() {
	skopeo copy --quiet oci:image:x "$@"
}

# A registry on loopback, at $REGISTRY.
start_registry() {
	local port
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	REGISTRY=docker://127.0.0.1:$port
	put ./registry.yml 'version: 0.1' "storage: {filesystem: {rootdirectory: $TMP/registry}}" "http: {addr: '127.0.0.1:$port'}"
	put "$HOME/.config/containers/registries.conf" '[[registry]]' "location = '127.0.0.1:$port'" 'insecure = true'
	"$PARTS/docker-registry" serve registry.yml >registry.log 2>&1 3>&- &
	REGISTRY_PID=$!
	curl --silent --noproxy '*' --retry 20 --retry-connrefused --retry-delay 1 "http://127.0.0.1:$port/v2/" >/dev/null
}

# Two platforms under one name, in buildah's store.
make_index() {
	need buildah
	umoci config --image image:x --tag arm --architecture arm64 --config.env CUDA_VISIBLE_DEVICES=
	with_buildah manifest create both >/dev/null
	with_buildah manifest add both oci:image:arm >/dev/null
	with_buildah manifest add both oci:image:x >/dev/null
}

@test "every format gets the same verdict" {
	need zstd
	new_image
	passes image
	save docker-archive:docker.tar:job:1
	passes docker.tar
	save oci-archive:oci.tar
	passes oci.tar
	save --dest-compress-format zstd oci:zstd
	grep -rqF tar+zstd zstd/blobs
	passes zstd
	gzip -1 <docker.tar >docker.tar.gz
	passes docker.tar.gz
	passes - < <(zstd -1 <docker.tar)
	passes <(cat docker.tar)
	expect 1 cudacfg check docker.tar --gpu 'RTX 5090' --driver 580
}

@test "detect lists an image's installs, and --root reaches any file in it" {
	new_image
	fake_stack "$R/srv/deep/cuda" 12.4 9.1.0
	add_layer
	expect 0 cudacfg detect image --json
	json '.toolkits[].root' "/usr/local/cuda-12.9 /srv/deep/cuda"
	json '.cudnns[].version' 9.1.0
	expect 0 cudacfg why --root image /app/job
	says /usr/local/cuda/lib64/libcudart.so.12
	expect 2 cudacfg fix image --apply
}

@test "an archive with several images needs a tag, and an index gives the target's platform" {
	new_image
	make_index
	refused "it holds several images" image
	refused "it has no image with the tag other" image:other
	passes image:x
	with_buildah manifest push --quiet --all both oci-archive:both.tar
	passes both.tar
	cudacfg detect --json | jq '.host.arch = "aarch64" | .target.arch = "aarch64"' >arm.json
	expect 1 cudacfg check both.tar --target arm.json
	says gpu-hidden
}

@test "random stacks of layers give the files that umoci unpacks" {
	need umoci python3
	[[ -x ${CUDACFG%/*}/tests/unit/image_files ]] || missing "the programs of make check"
	[[ ${CUDACFG_TEST_SLOW-} ]] && cases=500 || cases=60
	python3 "$SOURCE/tests/image_property.py" "${CUDACFG_TEST_SEED:-1}" "$cases" "${CUDACFG%/*}/tests/unit/image_files"
}

@test "an image in a registry is fetched by skopeo, unless its config is enough" {
	need curl
	new_image
	start_registry
	save "$REGISTRY/team/job:1"
	mkdir scratch
	TMPDIR=$PWD/scratch passes "$REGISTRY/team/job:1"
	says "through skopeo"
	equal "$(ls -A scratch)" ""
	refused "--offline" --offline "$REGISTRY/team/job:1"
	refused "manifest unknown" "$REGISTRY/team/job:2"
	PATH=$TMP/bin refused "that needs skopeo" "$REGISTRY/team/job:1"
	with_variables 'NVIDIA_REQUIRE_CUDA=cuda>=12.9'
	save --format v2s2 "$REGISTRY/team/job:new"
	layer=$(layer_path 0)
	before=$(grep -c "GET.*${layer##*/}" registry.log)
	expect 1 cudacfg check "$REGISTRY/team/job:new" "${A100[@]}"
	says "no layer was downloaded" image-requirement-unmet
	equal "$(grep -c "GET.*${layer##*/}" registry.log)" "$before"
	passes "$REGISTRY/team/job:new" --driver 575
	make_index
	with_buildah manifest push --quiet --all both "$REGISTRY/both"
	passes "$REGISTRY/both" --driver 575
}

@test "a truncated, corrupt or missing layer is an error" {
	new_image
	save docker-archive:docker.tar
	head -c 30000000 docker.tar >cut.tar
	refused truncated cut.tar
	refused truncated - < <(gzip -1 <docker.tar | head -c 5000000)
	printf 'xxxx' | dd of=docker.tar bs=1 seek=20000000 conv=notrunc status=none
	refused "layer 1 of 2 is corrupt" docker.tar
	layer=$(layer_path 0)
	printf 'xxxx' | dd of="$layer" bs=1 seek=5000000 conv=notrunc status=none
	refused "layer 1 of 2 is corrupt" image
	truncate -s 5000000 "$layer"
	refused "layer 1 of 2 is truncated" image
	rm "$layer"
	refused "layer 1 of 2 is missing" image
	echo ' ' >>"$(manifest_path)"
	refused "does not have its digest" image
}

@test "an archive that is no image gets no verdict" {
	new_image
	tar -cf root.tar -C "$PARTS/root" etc
	expect 77 cudacfg check root.tar
	says "holds a root file system"
	printf 'hsqs%0600d' 0 >enroot.sqsh
	expect 77 cudacfg check enroot.sqsh
	says "run cudacfg inside it"
	configure image --config.cmd /usr/bin/ls
	expect 77 cudacfg check image "${A100[@]}"
}

@test "no name or link in an image reaches the host" {
	need strace
	new_image
	fake_stack "$TMP/outside" 11.8 8.9.7
	python3 - "$TMP" <<-'END'
		import io, sys, tarfile
		with tarfile.open("layer.tar", "w") as tar:
		    for name, target in ("usr/local/cuda-11.8", "outside"), ("up", ""):
		        link = tarfile.TarInfo(name)
		        link.type, link.linkname = tarfile.SYMTYPE, f"../../../../..{sys.argv[1]}/{target}"
		        tar.addfile(link)
		    for name in "../../escaped", "up/escaped", f"{sys.argv[1]}/escaped":
		        tar.addfile(tarfile.TarInfo(name), io.BytesIO())
	END
	umoci raw add-layer --image image:x layer.tar
	with_variables "CUDA_HOME=$TMP/outside" "LD_LIBRARY_PATH=$TMP/outside/lib64"
	ASAN_OPTIONS=detect_leaks=0 expect 1 strace -fqq -e trace=%file -o calls cudacfg detect image --json
	json '.toolkits[].version' 12.9
	grep -q index.json calls
	expect 1 grep -E 'outside|escaped' calls
}

@test "an image past a limit is refused" {
	new_image
	with_variables "A=$(printf '%070000d' 0)" "B=$(printf '%070000d' 0)"
	refused "limit of 128 KiB" image
	jq '.manifests = [range(1001) as $i | .manifests[0]]' "$BASE/index.json" >image/index.json
	refused "limit of 1000 manifests" image
	jq -n '[{Config: "c", Layers: [range(501) | "l"]}]' >manifest.json
	echo '{"rootfs": {}}' >c
	tar -cf deep.tar manifest.json c
	refused "limit of 500 layers" deep.tar
}

@test "scratch space is checked first, has no name, and is not used for plain layers" {
	need bwrap
	new_image
	save docker-archive:docker.tar
	mkdir small
	TMPDIR=$PWD/small expect 2 bwrap --dev-bind / / --size 1000000 --tmpfs "$PWD/small" cudacfg check image
	says "TMPDIR"
	TMPDIR=$PWD/small expect 0 bwrap --dev-bind / / --size 1000000 --tmpfs "$PWD/small" cudacfg check docker.tar
	mkfifo pipe
	TMPDIR=$PWD/small cudacfg check - <pipe 3>&- &
	exec 4>pipe
	head -c 9000000 docker.tar >&4
	readlink /proc/$!/fd/* | grep -q "^$PWD/small/.*(deleted)"
	equal "$(ls -A small)" ""
	kill -KILL $!
	exec 4>&-
}

@test "a download is gone after a kill" {
	need curl
	new_image
	start_registry
	save "$REGISTRY/job"
	mkdir scratch
	put "$TMP/bin/skopeo" '#!/bin/sh' '/usr/bin/skopeo "$@" || exit' "[ \$1 != copy ] || { touch '$PWD/copied'; exec sleep 60; }"
	chmod +x "$TMP/bin/skopeo"
	TMPDIR=$PWD/scratch cudacfg check "$REGISTRY/job" 3>&- &
	timeout 30 sh -c 'until [ -e copied ]; do sleep 0.1; done'
	equal "$(stat -c %a scratch/*)" 700
	kill -KILL $!
	timeout 10 sh -c 'until [ -z "$(ls -A scratch)" ]; do sleep 0.1; done'
}

@test "the loader's own folders count in a root without /usr or ld.so.conf" {
	need bwrap
	local libraries=lib/x86_64-linux-gnu
	mkdir -p root/lib64 "root/$libraries"
	cp -L /lib64/ld-linux-x86-64.so.2 root/lib64
	cp -L /bin/true root/job
	expect 1 cudacfg why --root root /job
	cp -L "/$libraries/libc.so.6" "root/$libraries"
	expect 0 bwrap --bind root / /job
	expect 0 cudacfg why --root root /job
}
