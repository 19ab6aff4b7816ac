/* The part of blob.h that runs in the children. */
#include "image/blob.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <nettle/sha2.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <zstd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/pool.h"

#define SHA256 "sha256:"

enum {
	BLOCK = 512 * KIB, /* stays in the processor's cache */
	REPORT_EVERY = 64 * MIB,
	ROOM_TO_LEAVE = 256 * MIB,
};

struct flow {
	const struct blob *blob;
	char *input, *output;
	size_t length; /* of the input */
	off_t offset;
	long long read, written; /* since the last report */
};

static _Noreturn void stop(const struct flow *flow, const char *problem)
{
	printf("%s %s\n", flow->blob->name, problem);
	fflush(stdout);
	_exit(1);
}

/* False at the end. A pipe's first block is filled too, since its start tells the packing. */
static bool refill(struct flow *flow)
{
	const struct fs_file *file = &flow->blob->file;

	for (flow->length = 0; flow->length < BLOCK;) {
		char *at = flow->input + flow->length;
		ssize_t length = S_ISREG(file->status.st_mode)
		                         ? fs_pread(file, at, BLOCK - flow->length, flow->offset)
		                         : read(file->fd, at, BLOCK - flow->length);

		if (length < 0)
			stop(flow, str_fmt("cannot be read: %s", strerror(errno)));
		if (!length)
			break;
		flow->length += (size_t)length;
		flow->offset += length;
		flow->read += length;
	}
	return flow->length;
}

static void report(struct flow *flow)
{
	printf(PROGRESS "%lld %lld\n", flow->read, flow->written);
	fflush(stdout);
	flow->read = flow->written = 0;
}

static void store(struct flow *flow, const char *bytes, size_t length)
{
	int fd = flow->blob->plain.fd;
	struct statvfs disk;

	if (!write_all(fd, bytes, length))
		stop(flow, str_fmt("cannot be unpacked: %s; TMPDIR names another place",
		                   strerror(errno)));
	if ((flow->written += (long long)length) < REPORT_EVERY)
		return;
	if (fstatvfs(fd, &disk) == 0 && disk.f_bavail * disk.f_frsize < ROOM_TO_LEAVE)
		stop(flow, "would fill the disk when unpacked; TMPDIR names another place");
	report(flow);
}

/* A file may hold several members, as pigz and eStargz write them. */
static void inflate_gzip(struct flow *flow)
{
	struct inflate_state *state = NEW(struct inflate_state);

	isal_inflate_init(state);
	do {
		state->next_in = (uint8_t *)flow->input;
		state->avail_in = (uint32_t)flow->length;
		do {
			if (state->block_state == ISAL_BLOCK_FINISH)
				isal_inflate_reset(state);
			if (!state->crc_flag || state->block_state == ISAL_BLOCK_NEW_HDR)
				state->crc_flag = ISAL_GZIP;
			state->next_out = (uint8_t *)flow->output;
			state->avail_out = BLOCK;
			if (isal_inflate(state) != ISAL_DECOMP_OK)
				stop(flow, "is corrupt: its gzip data is invalid");
			store(flow, flow->output, BLOCK - state->avail_out);
		} while (state->avail_in ||
		         (!state->avail_out && state->block_state != ISAL_BLOCK_FINISH));
	} while (refill(flow));
	if (state->block_state != ISAL_BLOCK_FINISH)
		stop(flow, "is truncated");
}

static void inflate_zstd(struct flow *flow)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	size_t wanted = 0;

	if (!stream)
		exit_out_of_memory();
	do {
		ZSTD_inBuffer input = { flow->input, flow->length, 0 };
		ZSTD_outBuffer output = { flow->output, BLOCK, 0 };

		do {
			output.pos = 0;
			wanted = ZSTD_decompressStream(stream, &output, &input);
			if (ZSTD_isError(wanted))
				stop(flow, str_fmt("is corrupt: zstd says: %s",
				                   ZSTD_getErrorName(wanted)));
			store(flow, flow->output, output.pos);
		} while (input.pos < input.size || (wanted && output.pos == BLOCK));
	} while (refill(flow));
	if (wanted)
		stop(flow, "is truncated");
}

static void copy_plain(struct flow *flow)
{
	do
		store(flow, flow->input, flow->length);
	while (refill(flow));
}

static void refuse(struct flow *flow)
{
	stop(flow, "is compressed by bzip2 or xz; only gzip and zstd can be read");
}

int blob_inflate(const struct blob *blob)
{
	static void (*const methods[])(struct flow *) = { [PACKED_PLAIN] = copy_plain,
		                                          [PACKED_GZIP] = inflate_gzip,
		                                          [PACKED_ZSTD] = inflate_zstd,
		                                          [PACKED_OTHERWISE] = refuse };
	struct flow flow = { blob, pool_alloc(BLOCK), .output = pool_alloc(BLOCK) };

	refill(&flow);
	methods[packing_of(flow.input, flow.length)](&flow);
	report(&flow);
	return 0;
}

static bool sum_matches(struct sha256_ctx *sum, const char *digest)
{
	uint8_t bytes[SHA256_DIGEST_SIZE];
	struct strbuf text = { 0 };

	sha256_digest(sum, sizeof(bytes), bytes);
	for (size_t i = 0; i < sizeof(bytes); i++)
		strbuf_addf(&text, "%02x", bytes[i]);
	return !str_starts(digest, SHA256) || str_eq(digest + strlen(SHA256), text.data);
}

bool digest_matches(const char *digest, const char *bytes, size_t length)
{
	struct sha256_ctx sum;

	sha256_init(&sum);
	sha256_update(&sum, length, (const uint8_t *)bytes);
	return sum_matches(&sum, digest);
}

int blob_verify(const struct blob *blob)
{
	struct flow flow = { blob, .input = pool_alloc(BLOCK) };
	struct sha256_ctx sum;

	sha256_init(&sum);
	while (refill(&flow))
		sha256_update(&sum, flow.length, (const uint8_t *)flow.input);
	if (!sum_matches(&sum, blob->digest))
		stop(&flow, "is corrupt: it does not have the digest that the image lists");
	return 0;
}
