/* The part of machine.h that reads what files hold. */
#include "host/machine.h"

#include <errno.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/text.h"
#include "host/watch.h"

bool fs_open(struct machine *machine, const char *path, struct fs_file *file)
{
	*file = (struct fs_file){ .fd = -1 };
	/* The kernel resolves the running machine's paths faster, and /dev/fd only it can. */
	if (!path || machine->root)
		path = fs_real(machine, path);
	else if (fs_is_out_of_reach(machine, path))
		return false;
	return path && machine->source->open(machine, path, file);
}

ssize_t fs_pread(const struct fs_file *file, void *bytes, size_t size, off_t offset)
{
	off_t rest =
		offset >= 0 && offset < file->status.st_size ? file->status.st_size - offset : 0;

	if (file->is_part && size > (size_t)rest)
		size = (size_t)rest;
	return size ? watched_pread(file->fd, bytes, size, file->start + offset) : 0;
}

void fs_close(struct fs_file *file)
{
	if (file->fd >= 0 && !file->is_part)
		close(file->fd);
	file->fd = -1;
}

ssize_t fs_read_start(struct machine *machine, const char *path, char *bytes, size_t room)
{
	struct fs_file file;
	ssize_t length = fs_open(machine, path, &file) ? fs_pread(&file, bytes, room - 1, 0) : -1;

	bytes[length < 0 ? 0 : length] = '\0';
	fs_close(&file);
	return length;
}

static bool read_part(const struct fs_file *file, const char *path, size_t limit,
                      struct strbuf *bytes, struct error *error)
{
	size_t size = (size_t)file->status.st_size;

	if (size > limit)
		return fail_too_large(path, limit, error);
	strbuf_restart(bytes, size);
	if (fs_pread(file, bytes->data, size, 0) != (ssize_t)size)
		return fail(error, "cannot read %s from its layer", path);
	bytes->data[bytes->length = size] = '\0';
	return true;
}

/* Most callers take a file that is too large for an absent one, so a rule reports it. */
static bool read_and_close(struct machine *machine, struct fs_file *file, const char *path,
                           size_t limit, struct strbuf *bytes, struct error *error)
{
	struct error cause;

	watch_enter(fs_on_host(machine, path));

	bool complete = file->is_part ? read_part(file, path, limit, bytes, &cause)
	                              : fd_read_over(file->fd, path, limit, bytes, &cause);

	if (!complete && !error && errno == EFBIG)
		strlist_add_new(&machine->past_limits, cause.message);
	fs_close(file);
	watch_leave();
	return complete || fail(error, "%s", cause.message);
}

bool fs_read(struct machine *machine, const char *path, size_t limit, struct strbuf *bytes,
             struct error *error)
{
	struct fs_file file;
	bool is_open = fs_open(machine, path, &file);

	*bytes = (struct strbuf){ 0 };
	if (!is_open && errno == EMEDIUMTYPE)
		return fail(error, "cannot read %s: not a regular file", path);
	if (!is_open)
		return fail_errno(error, "read", str_or(path, "a file"));
	return read_and_close(machine, &file, path, limit, bytes, error);
}

const char *fs_read_text(struct machine *machine, const char *path, size_t limit)
{
	struct strbuf bytes;

	return fs_read(machine, path, limit, &bytes, NULL) ? strbuf_text(&bytes) : NULL;
}

const char *fs_read_list(struct machine *machine, const char *path)
{
	struct strbuf bytes;

	if (!map_get(&machine->file_lists, path) &&
	    fs_read(machine, path, MAX_FILE_LIST, &bytes, NULL))
		map_put(&machine->file_lists, path, bytes.data);
	return map_get(&machine->file_lists, path);
}

const char *fs_read_in_passing(struct machine *machine, const char *path)
{
	struct fs_file file;

	return fs_open(machine, path, &file) && read_and_close(machine, &file, path, MAX_FILE_LIST,
	                                                       &machine->passing_text, NULL)
	               ? machine->passing_text.data
	               : NULL;
}

const char *fs_read_user_text(struct machine *machine, const char *path, size_t limit,
                              struct error *error)
{
	struct strbuf bytes;

	if (!fs_read(machine, path, limit, &bytes, error))
		return NULL;
	return text_decode(strbuf_text(&bytes), bytes.length, path, error);
}

struct strlist fs_read_lines(struct machine *machine, const char *path)
{
	return strlist_split(fs_read_text(machine, path, MAX_TEXT_FILE), "\r\n");
}

struct strlist fs_read_strings(struct machine *machine, const char *path, size_t limit)
{
	struct strlist strings = { 0 };
	struct strbuf bytes;

	if (fs_read(machine, path, limit, &bytes, NULL))
		for (size_t at = 0; at < bytes.length; at += strlen(bytes.data + at) + 1)
			list_add(&strings, bytes.data + at);
	return strings;
}
