#include "base/error.h"

#include <errno.h>

bool fail(struct error *error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (error)
		error->message = str_vfmt(format, arguments);
	va_end(arguments);
	return false;
}

bool fail_errno(struct error *error, const char *action, const char *path)
{
	int cause = errno;

	fail(error, "cannot %s %s: %s", action, path, strerror(cause));
	errno = cause;
	return false;
}
