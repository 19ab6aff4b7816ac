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
	struct stat status;
	size_t size =
		fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
	char block[16 * KIB];

	if (size > limit)
		return fail_too_large(name, limit, error);
	*bytes = (struct strbuf){ .data = pool_alloc(size + 1), .capacity = size + 1 };
	for (;;) {
		ssize_t length = read(fd, block, sizeof(block));

		if (length == 0)
			return true;
		if (length < 0 && errno != EINTR)
			return fail_errno(error, "read", name);
		if (length > 0 && bytes->length + (size_t)length > limit)
			return fail_too_large(name, limit, error);
		if (length > 0)
			strbuf_add_bytes(bytes, block, (size_t)length);
	}
}
