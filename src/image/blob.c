#include "image/blob.h"

#include <limits.h>

#include "base/bounds.h"
#include "base/child.h"
#include "base/pool.h"
#include "host/scratch.h"

/* GPU code is compressed already, so an image with CUDA unpacks to less than twice its size. */
#define LIKELY_GROWTH 1.5

struct work {
	status_printer *show;
	long long total, read, written;
	bool should_stop;
	const char *problem; /* the first */
};

struct job {
	struct work *work;
	const struct blob *blob;
	int (*task)(const struct blob *blob);
};

enum packing packing_of(const char *start, size_t length)
{
	static const struct {
		const char *magic;
		size_t at;
		enum packing packing;
	} signs[] = {
		{ "\x1f\x8b", 0, PACKED_GZIP },
		{ "\x28\xb5\x2f\xfd", 0, PACKED_ZSTD },
		{ "\x2a\x4d\x18", 1, PACKED_ZSTD }, /* a frame to skip */
		{ "\xfd"
		  "7zXZ",
		  0, PACKED_OTHERWISE },
		{ "1AY&SY", 4, PACKED_OTHERWISE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (length >= signs[i].at + strlen(signs[i].magic) &&
		    !memcmp(start + signs[i].at, signs[i].magic, strlen(signs[i].magic)))
			return signs[i].packing;
	return PACKED_PLAIN;
}

enum packing blob_packing(const struct blob *blob)
{
	char start[16];
	ssize_t length = fs_pread(&blob->file, start, sizeof(start), 0);

	return packing_of(start, length < 0 ? 0 : (size_t)length);
}

static bool is_in_place(const struct blob *blob)
{
	return S_ISREG(blob->file.status.st_mode) && blob_packing(blob) == PACKED_PLAIN;
}

static void give_up(struct work *work, const char *problem)
{
	work->problem = str_or(work->problem, problem);
	work->should_stop = true;
}

static int run_job(void *context)
{
	const struct job *job = context;

	return job->work->should_stop ? 0 : job->task(job->blob);
}

static void on_line(const char *line, void *context)
{
	struct work *work = ((struct job *)context)->work;
	const char *numbers = str_skip(line, PROGRESS);
	char *rest;

	if (!numbers) {
		give_up(work, line);
		return;
	}
	work->read += strtoll(numbers, &rest, 10);
	work->written += strtoll(rest, NULL, 10);
	if (work->written / MIB / KIB >= MAX_IMAGE_GIB)
		give_up(work,
		        str_fmt("it unpacks to more than the limit of %d GiB", MAX_IMAGE_GIB));
	work->show(work->total ? str_fmt("unpacking: %lld%% of %lld MB",
	                                 100 * work->read / work->total, work->total / 1000000)
	                       : str_fmt("reading: %lld MB", work->read / 1000000));
}

static void on_end(const struct child_result *result, void *context)
{
	const struct job *job = context;

	if (!child_succeeded(result))
		give_up(job->work,
		        str_fmt("the reader of %s %s", job->blob->name, child_end_text(result)));
}

static void add_job(struct child_list *children, struct job job)
{
	list_add(children, MAKE(struct child, .function = run_job, .seconds = INT_MAX,
	                        .on_line = on_line, .forgets_lines = true,
	                        .should_stop = &job.work->should_stop, .context = COPY(&job)));
}

static int largest_first(const void *a, const void *b)
{
	off_t first = (*(struct blob *const *)a)->file.status.st_size;
	off_t second = (*(struct blob *const *)b)->file.status.st_size;

	return (first < second) - (first > second);
}

static bool make_scratch_files(struct machine *host, struct blob_list blobs, struct work *work,
                               struct error *error)
{
	const char *dir = NULL;

	for_each (struct blob, blob, blobs)
		work->total += is_in_place(blob) ? 0 : blob->file.status.st_size;
	for_each (struct blob, blob, blobs) {
		blob->plain = blob->file;
		if (is_in_place(blob))
			continue;
		dir = dir ? dir : scratch_place(host, (double)work->total * LIKELY_GROWTH, error);
		blob->plain =
			(struct fs_file){ dir ? scratch_file(dir, error) : -1, .is_part = true };
		if (blob->plain.fd < 0)
			return false;
	}
	return true;
}

bool blobs_unpack(struct machine *host, struct blob_list blobs, status_printer *show,
                  struct error *error)
{
	struct work work = { .show = show };
	struct child_list children = { 0 };

	list_unshare(&blobs);
	list_sort(&blobs, largest_first);
	if (!make_scratch_files(host, blobs, &work, error))
		return false;
	for_each (struct blob, blob, blobs)
		if (!is_in_place(blob))
			add_job(&children, (struct job){ &work, blob, blob_inflate });
	for_each (struct blob, blob, blobs)
		if (blob->digest)
			add_job(&children, (struct job){ &work, blob, blob_verify });
	if (children.count) {
		child_run_all(children, on_end);
		show(NULL);
	}
	for_each (struct blob, blob, blobs)
		if (!is_in_place(blob))
			fstat(blob->plain.fd, &blob->plain.status);
	return !work.problem || fail(error, "%s", work.problem);
}
