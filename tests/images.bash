# For tests of container images. Real tools make each from a root of real Debian packages.
# shellcheck shell=bash disable=SC2034

PARTS=$INSTALLS/image-parts
BASE=$BATS_FILE_TMPDIR/base
SYSTEM=/usr/lib/x86_64-linux-gnu
A100=(--gpu A100 --driver 535)

# The base has Python, and /app/job: a program with kernels for sm_70 to sm_90 that links CUDA 12.9's runtime.
make_base() {
	local top=$BATS_FILE_TMPDIR/top
	mkdir -p "$top/app" "$top/usr/local/cuda-12.9/lib64" "$top/etc/alternatives"
	echo '__global__ void k() {} int main() { k<<<1, 1>>>(); return 0; }' >job.cu
	"$CU129/bin/nvcc" -w -ccbin /usr/bin/g++ -cudart shared job.cu -o "$top/app/job" \
		-gencode arch=compute_70,code=sm_70 -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
	cp -L "$CU129/lib/libcudart.so.12" "$top/usr/local/cuda-12.9/lib64"
	ln -s /usr/local/cuda-12.9 "$top/etc/alternatives/cuda"
	ln -s /etc/alternatives/cuda "$top/usr/local/cuda"
	put "$top/etc/ld.so.conf.d/000_cuda.conf" /usr/local/cuda/lib64
	put "$top/etc/passwd" root:x:0:0::/root:/bin/sh app:x:1000:1000::/home/app:/bin/sh
	umoci init --layout "$BASE"
	umoci new --image "$BASE:x"
	add_layer "$BASE" "$PARTS/root"
	add_layer "$BASE" "$top"
	configure "$BASE" --config.cmd /app/job
}

# new_image: a copy of the base in ./image. Its next layer is $R.
new_image() {
	need "$PARTS" "$CU129" umoci skopeo
	[[ -e $BASE ]] || make_base
	rm -rf image "$R"
	mkdir "$R"
	cp -r "$BASE" image
}

add_layer() {
	tar -cf "$TMP/layer.tar" --owner 0 --group 0 -C "${2:-$R}" .
	umoci raw add-layer --image "${1:-image}:x" "$TMP/layer.tar"
	rm -rf "$R" "$TMP/layer.tar"
	mkdir "$R"
}

configure() {
	umoci config --image "$1:x" "${@:2}"
}

# with_variables NAME=VALUE...
with_variables() {
	configure image "${@/#/--config.env=}"
}

# judged STATUS OPTION...
judged() {
	expect "$1" cudacfg check image --json "${@:2}"
}

unpack() {
	rm -rf bundle
	umoci unpack --rootless --image image:x bundle
}

# in_bundle COMMAND...: with the unpacked image's files and variables.
in_bundle() {
	local -a variables
	mapfile -t variables < <(jq -r '.process.env[]' bundle/config.json)
	bwrap --bind bundle/rootfs / --proc /proc --dev /dev --clearenv /usr/bin/env "${variables[@]}" "$@"
}

with_buildah() {
	BUILDAH_ISOLATION=chroot buildah --root "$TMP/storage" --runroot "$TMP/run" --storage-driver vfs "$@"
}

# rebuild OPTION...: has buildah add the lines of the fix to ./image.
rebuild() {
	need buildah
	mkdir -p context
	output=$(cudacfg fix image "$@") || true
	printf 'FROM %s\n%s\n' "$(with_buildah pull --quiet oci:image:x)" "$output" >context/Dockerfile
	grep -qE '^(RUN|ENV) ' context/Dockerfile || fail "the fix has no line" "$output"
	with_buildah bud --quiet --network host -t fixed context >/dev/null
	rm -r image
	with_buildah push --quiet fixed oci:image:x
}

blob_of() {
	echo "image/blobs/sha256/${1#sha256:}"
}

manifest_path() {
	blob_of "$(jq -r '.manifests[0].digest' image/index.json)"
}

# layer_path NUMBER, from 0.
layer_path() {
	blob_of "$(jq -r ".layers[$1].digest" "$(manifest_path)")"
}
