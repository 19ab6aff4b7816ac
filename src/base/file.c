#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/path.h"
#include "base/pool.h"

bool fail_too_large(const char *name, size_t limit, struct error *error)
{
	fail(error, "%s is larger than the limit of %zu %s", name,
	     limit % MIB ? limit / KIB : limit / MIB, limit % MIB ? "KiB" : "MiB");
	errno = EFBIG;
	return false;
}

bool fd_read_all(int fd, const char *name, size_t limit, struct strbuf *bytes, struct error *error)
{
	*bytes = (struct strbuf){ 0 };
	return fd_read_over(fd, name, limit, bytes, error);
}

bool fd_read_over(int fd, const char *name, size_t limit, struct strbuf *bytes, struct error *error)
{
	struct stat status;
	size_t size =
		fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;

	if (size > limit)
		return fail_too_large(name, limit, error);
	/* Asking for a byte more than its size shows, in the same call, that it has not grown. */
	strbuf_restart(bytes, size + 1);
	for (;;) {
		size_t room = bytes->length <= size && size ? size + 1 - bytes->length : 16 * KIB;
		ssize_t length = read(fd, strbuf_reserve(bytes, room), room);

		if (length == 0)
			return true;
		if (length < 0 && errno != EINTR)
			return fail_errno(error, "read", name);
		if (length > 0 && bytes->length + (size_t)length > limit)
			return fail_too_large(name, limit, error);
		bytes->length += length > 0 ? (size_t)length : 0;
		bytes->data[bytes->length] = '\0';
		if (size && bytes->length == size)
			return true;
	}
}

bool read_file(const char *path, size_t limit, struct strbuf *bytes, struct error *error)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return fail_errno(error, "read", path);

	bool is_read = fd_read_all(fd, path, limit, bytes, error);

	close(fd);
	return is_read;
}

bool write_all(int fd, const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(fd, bytes, length);

		if (written < 0 && errno != EINTR)
			return false;
		if (written > 0) {
			bytes += written;
			length -= (size_t)written;
		}
	}
	return true;
}

bool close_after(int fd, bool succeeded)
{
	int cause = errno;
	bool closed = close(fd) == 0;

	if (!succeeded)
		errno = cause;
	return succeeded && closed;
}

bool write_file(const char *path, const char *content, mode_t mode, struct error *error)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode);

	return (fd >= 0 && close_after(fd, write_all(fd, content, strlen(content)))) ||
	       fail_errno(error, "write", path);
}

const char *read_link(const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	return length < 0 ? NULL : str_ndup(target, (size_t)length);
}

const char *follow_links(const char *path)
{
	for (int links = 0; links < MAX_LINK_DEPTH; links++) {
		const char *target = read_link(path);

		if (!target)
			break;
		path = path_join(path_dir(path), target);
	}
	return path;
}
