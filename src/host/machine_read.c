/* The part of machine.h that reads what files hold. */
#include "host/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/text.h"
#include "host/watch.h"

/* The host's name for a path of the machine; or NULL, with errno set. */
static const char *name_on_host(struct machine *machine, const char *path)
{
	/* The kernel resolves the running machine's paths faster, and /dev/fd only it can. */
	if (path && !machine->root)
		return fs_is_out_of_reach(machine, path) ? NULL : path;

	const char *real = fs_real(machine, path);

	return real ? fs_on_host(machine, real) : NULL;
}

static int open_regular(const char *host_path, struct stat *status)
{
	int fd = open(host_path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0)
		return -1;
	status->st_mode = 0;
	if (fstat(fd, status) == 0 && S_ISREG(status->st_mode))
		return fd;
	close(fd);
	errno = S_ISDIR(status->st_mode) ? EISDIR : EMEDIUMTYPE;
	return -1;
}

int fs_open(struct machine *machine, const char *path, struct stat *status)
{
	const char *host_path = name_on_host(machine, path);

	if (!host_path)
		return -1;
	watch_enter(host_path);

	int fd = open_regular(host_path, status);

	watch_leave();
	return fd;
}

/* Most callers take a file that is too large for an absent one, so a rule reports it. */
static bool read_and_close(struct machine *machine, int fd, const char *path, size_t limit,
                           struct strbuf *bytes, struct error *error)
{
	watch_enter(fs_on_host(machine, path));

	struct error cause;
	bool complete = fd_read_over(fd, path, limit, bytes, &cause);

	if (!complete && !error && errno == EFBIG)
		strlist_add_new(&machine->past_limits, cause.message);
	close(fd);
	watch_leave();
	return complete || fail(error, "%s", cause.message);
}

bool fs_read(struct machine *machine, const char *path, size_t limit, struct strbuf *bytes,
             struct error *error)
{
	struct stat status;
	int fd = fs_open(machine, path, &status);

	*bytes = (struct strbuf){ 0 };
	if (fd < 0 && errno == EMEDIUMTYPE)
		return fail(error, "cannot read %s: not a regular file", path);
	if (fd < 0)
		return fail_errno(error, "read", str_or(path, "a file"));
	return read_and_close(machine, fd, path, limit, bytes, error);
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
	struct stat status;
	int fd = fs_open(machine, path, &status);

	return fd >= 0 && read_and_close(machine, fd, path, MAX_FILE_LIST, &machine->passing_text,
	                                 NULL)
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
