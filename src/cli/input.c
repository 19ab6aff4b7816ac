#include "cli/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/layout.h"
#include "host/watch.h"

#define UTF16_SCHEMA "\"\0s\0c\0h\0e\0m\0a\0\""

bool input_open(struct input *input, const char *path, const char *hint, struct error *error)
{
	if (path && !str_eq(path, "-")) {
		*input = (struct input){ open(path, O_RDONLY | O_CLOEXEC), path };
		/* Later reads may wait on a pipe for good reason, so only this one is watched. */
		if (input->fd >= 0)
			watched_pread(input->fd, &(char){ 0 }, 1, 0);
		return input->fd >= 0 || fail_errno(error, "read", path);
	}
	*input = (struct input){ STDIN_FILENO, "standard input" };
	if (isatty(STDIN_FILENO))
		remark("%s", hint);
	return true;
}

void input_close(const struct input *input)
{
	if (input->fd != STDIN_FILENO)
		close(input->fd);
}

/* UTF-8 is used where it lies, because a cluster's stream is large. */
static const char *decode(struct strbuf *bytes, const char *name, struct error *error)
{
	if (encoding_is_utf16(text_encoding(bytes->data, bytes->length)))
		return text_decode(bytes->data, bytes->length, name, error);
	if (memmem(bytes->data, bytes->length, UTF16_SCHEMA, sizeof(UTF16_SCHEMA) - 1)) {
		fail(error,
		     "%s holds a report in UTF-16 among other text; give it as a file of its own",
		     name);
		return NULL;
	}
	/* A crash can leave NULs in one node's output, which must not cost the others. */
	for (size_t at = strlen(bytes->data); at < bytes->length; at += strlen(bytes->data + at)) {
		while (at < bytes->length && !bytes->data[at])
			bytes->data[at++] = '?';
	}
	return bytes->data;
}

bool input_read_reports(const char *path, struct node_list *nodes, struct error *error)
{
	struct strbuf bytes = { 0 };
	struct input input;

	if (!input_open(&input, path,
	                "waiting for reports of `cudacfg detect --json` on standard input", error))
		return false;

	bool complete = fd_read_all(input.fd, input.name, MAX_REPORT_STREAM, &bytes, error);

	input_close(&input);
	if (!complete)
		return false;

	const char *text = decode(&bytes, input.name, error);

	if (text)
		reports_read(text, str_eq(path, "-") ? NULL : path, nodes);
	return text;
}
