#include "cli/input.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/output.h"

bool input_open(struct input *input, const char *path, const char *hint, struct error *error)
{
	if (path && !str_eq(path, "-")) {
		*input = (struct input){ open(path, O_RDONLY | O_CLOEXEC), path };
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
