#include "base/file.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/pool.h"

static bool fail_too_large(const char *name, size_t limit, struct error *error)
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
	if (bytes->capacity < size + 2) {
		bytes->capacity += size + 2;
		bytes->data = pool_alloc(bytes->capacity);
	}
	bytes->data[bytes->length = 0] = '\0';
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
