#include "scan/build/trace.h"

#include <fcntl.h>
#include <linux/falloc.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/asset.h"
#include "base/atomic.h"
#include "base/bounds.h"
#include "base/copy.h"
#include "base/path.h"
#include "base/pool.h"
#include "host/scratch.h"

#define LIBRARY_NAME "tracer.so"

enum {
	READ_SIZE = 8 * MIB, /* more than the longest command that Linux starts */
};

static bool put_library(const char *path, struct error *error)
{
	const struct asset *asset = asset_named(LIBRARY_NAME);
	const struct strbuf bytes = { (char *)asset->text, .length = asset->size };
	struct strbuf old = { 0 };

	if (read_file(path, bytes.length, &old, NULL) && old.length == bytes.length &&
	    !memcmp(old.data, bytes.data, bytes.length))
		return true;
	return make_private_folders(path_dir(path), error) && atomic_replace(path, &bytes, error);
}

/*
 * A server that the build starts keeps LD_PRELOAD, so the library should outlive the build.
 * Machines that share a home may have different builds of it. NULL if there is no such place.
 */
static const char *lasting_library(struct machine *machine)
{
	const struct asset *asset = asset_named(LIBRARY_NAME);
	const char *path = env_data_path(machine, str_fmt("tracers/%s.so", asset->checksum));
	struct statvfs status;

	return path && !strpbrk(path, " :$") && fs_answers(machine, path, NULL) &&
	                       put_library(path, NULL) && statvfs(path, &status) == 0 &&
	                       !(status.f_flag & ST_NOEXEC)
	               ? path
	               : NULL;
}

bool trace_begin(struct trace *trace, struct machine *machine, struct error *error)
{
	const char *lasting = lasting_library(machine);
	const char *dir = scratch_create(machine, error);

	if (!dir)
		return false;
	*trace = (struct trace){ str_or(lasting, path_join(dir, LIBRARY_NAME)), dir,
		                 .log = path_join(dir, "trace") };
	if (lasting || put_library(trace->library, error)) {
		trace->fd = open(trace->log, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
		if (trace->fd >= 0)
			return true;
		fail_errno(error, "create", trace->log);
	}
	scratch_remove(dir);
	return false;
}

static void append_to_variable(const char *name, const char *entry)
{
	const char *old = getenv(name);

	if (!str_has(old, entry))
		setenv(name, old && *old ? str_fmt("%s:%s", old, entry) : entry, true);
}

void trace_children(const struct trace *trace, struct strlist rpath)
{
	/* The user's own preloads come first, and call on to the tracer. */
	append_to_variable("LD_PRELOAD", trace->library);
	append_to_variable("ASAN_OPTIONS", TRACER_ASAN_OPTION);
	setenv(TRACER_LOG, trace->log, true);
	setenv(TRACER_RPATH, strlist_join(rpath, ":"), true);
}

/* The size of the record at the start of the bytes; 0 if it is incomplete or damaged. */
static size_t parse_record(struct trace *trace, const char *bytes, size_t length,
                           struct trace_event *event)
{
	struct trace_head head;

	if (length < sizeof(head))
		return 0;
	memcpy(&head, bytes, sizeof(head));
	trace->is_damaged |= head.kind < TRACE_START || head.kind > TRACE_WRITE;
	if (trace->is_damaged || length - sizeof(head) < head.size)
		return 0;

	const char *at = bytes + sizeof(head);
	const char **fields[] = { &event->program, &event->dir, &event->path };

	event->kind = head.kind;
	event->end = at + head.size;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if ((trace->is_damaged = at == event->end || event->end[-1]))
			return 0;
		*fields[i] = at;
		at += strlen(at) + 1;
	}
	event->words = at;
	return sizeof(head) + head.size;
}

void trace_read(struct trace *trace,
                void (*on_event)(const struct trace_event *event, void *context), void *context)
{
	char *bytes = strbuf_reserve(&trace->records, READ_SIZE);
	struct trace_event event;
	ssize_t length = READ_SIZE;

	for (size_t used = 1; used && length == READ_SIZE; trace->offset += (off_t)used) {
		length = pread(trace->fd, bytes, READ_SIZE, trace->offset);
		used = 0;
		for (size_t size;
		     length > 0 &&
		     (size = parse_record(trace, bytes + used, (size_t)length - used, &event));
		     used += size)
			on_event(&event, context);
	}
	/* A large build opens millions of files. What has been read gives its room back. */
	if (trace->offset > MIB)
		fallocate(trace->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
		          trace->offset / MIB * MIB);
}

struct strlist trace_words(const struct trace_event *event)
{
	struct strlist words = { 0 };

	for (const char *at = event->words; at < event->end; at += strlen(at) + 1)
		list_add(&words, str_dup(at));
	return words;
}

/* If there is no room for another page now, then the tracer may have found none either. */
bool trace_end(struct trace *trace)
{
	static const char page[4 * KIB];
	bool has_room = write_all(trace->fd, page, sizeof(page));
	struct stat status;
	bool is_in_place = fstat(trace->fd, &status) == 0 && status.st_nlink;

	close(trace->fd);
	scratch_remove(trace->dir);
	return has_room && is_in_place && !trace->is_damaged;
}
