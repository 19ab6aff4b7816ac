/* Reading a log from a descriptor, in UTF-8 or UTF-16. */
#include "explain/logtext.h"

#include <errno.h>
#include <unistd.h>

#include "base/pool.h"

/* Whole blocks, so that how a pipe happens to cut the stream changes nothing. */
static ssize_t read_block(int fd, char *block, ssize_t filled)
{
	while (filled < LOG_BLOCK) {
		ssize_t length = read(fd, block + filled, (size_t)(LOG_BLOCK - filled));

		if (length == 0)
			break;
		if (length < 0 && errno != EINTR)
			return -1;
		filled += length < 0 ? 0 : length;
	}
	return filled;
}

/* Feeds the rest of a UTF-16 stream, whose first `length` bytes are in the block already. */
static bool feed_utf16(struct logtext *log, int fd, char *block, ssize_t length, const char *name,
                       struct error *error)
{
	enum encoding encoding = text_encoding(block, (size_t)length);
	struct strbuf text = { 0 };
	size_t used = 1;

	while (length > 0 && used) {
		text.length = 0;
		if (!text_add_utf16(&text, encoding, block, (size_t)length, &used, name, error))
			return false;
		logtext_feed(log, text.data, text.length);
		memmove(block, block + used, (size_t)length - used);
		length = read_block(fd, block, length - (ssize_t)used);
	}
	return length >= 0 || fail_errno(error, "read", name);
}

bool logtext_feed_stream(struct logtext *log, int fd, const char *name, struct error *error)
{
	char *block = pool_alloc(LOG_BLOCK);
	ssize_t length = read_block(fd, block, 0);

	if (length > 0 && encoding_is_utf16(text_encoding(block, (size_t)length)))
		return feed_utf16(log, fd, block, length, name, error);
	for (; length > 0; length = read_block(fd, block, 0))
		logtext_feed(log, block, (size_t)length);
	return length == 0 || fail_errno(error, "read", name);
}
