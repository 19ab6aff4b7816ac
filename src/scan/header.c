/* The part of identity.h that reads C headers. */
#include "scan/identity.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/path.h"

enum {
	/* Versions stand right after the licence, in headers that run to half a megabyte. */
	HEADER_START = 16 * KIB,
};

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, " \t");
}

/* What follows the next `#directive` from `at` on, or NULL. */
static const char *next_directive(const char *at, const char *directive)
{
	while (at && (at = strchr(at, '#'))) {
		at = skip_blanks(at + 1);
		if (str_starts(at, directive))
			return skip_blanks(at + strlen(directive));
	}
	return NULL;
}

static long number_at(const char *at)
{
	at += strspn(at, " \t(");
	return isdigit((unsigned char)*at) && strspn(at, "0123456789") < 9 ? strtol(at, NULL, 10)
	                                                                   : -1;
}

long header_macro(const char *text, const char *name)
{
	for (const char *at = text; (at = next_directive(at, "define"));) {
		const char *value = str_skip(at, name);

		if (value && isblank((unsigned char)*value))
			return number_at(value);
	}
	return -1;
}

/* Fills `start` with the whole lines among the file's first bytes. True if it has more. */
static bool read_start(struct machine *machine, const char *path, char start[HEADER_START])
{
	struct stat status;
	int fd = fs_open(machine, path, &status);
	ssize_t length = fd < 0 ? 0 : read(fd, start, HEADER_START - 1);

	if (fd >= 0)
		close(fd);
	start[length < 0 ? 0 : length] = '\0';
	if (length < HEADER_START - 1)
		return false;

	char *last_newline = strrchr(start, '\n');

	*(last_newline ? last_newline : start) = '\0';
	return true;
}

static struct version read_version(struct machine *machine, const char *path,
                                   struct version (*parse)(const char *text))
{
	char start[HEADER_START];
	bool has_more = read_start(machine, path, start);
	struct version version = parse(start);
	struct strbuf whole;

	if (version.count || !has_more || !fs_read(machine, path, MAX_HEADER, &whole, NULL))
		return version;
	return parse(strbuf_text(&whole));
}

static struct version parse_cuda(const char *text)
{
	long packed = header_macro(text, "CUDART_VERSION");

	return version_from_cuda(packed >= 0 ? packed : header_macro(text, "CUDA_VERSION"));
}

static struct version parse_cudnn(const char *text)
{
	long major = header_macro(text, "CUDNN_MAJOR");
	long minor = header_macro(text, "CUDNN_MINOR");
	long patch = header_macro(text, "CUDNN_PATCHLEVEL");

	if (major < 0 || minor < 0 || patch < 0)
		return (struct version){ 0 };
	return (struct version){ { (int)major, (int)minor, (int)patch }, 3 };
}

struct version cuda_header_version(struct machine *machine, const char *path)
{
	return read_version(machine, path, parse_cuda);
}

struct version cudnn_header_version(struct machine *machine, const char *path)
{
	struct version version = read_version(machine, path, parse_cudnn);

	if (version.count)
		return version;
	return read_version(machine, path_join(path_dir(path), "cudnn_version.h"), parse_cudnn);
}

static const char *header_fault(struct machine *machine, const char *path)
{
	struct stat status;
	int fd = fs_open(machine, path, &status);

	if (fd < 0)
		return str_fmt("%s %s", path, errno == ENOENT ? "is missing" : "cannot be read");
	close(fd);
	return status.st_size > MAX_HEADER
	               ? str_fmt("%s is larger than the limit of %d MiB", path, MAX_HEADER / MIB)
	               : NULL;
}

struct strlist cudnn_header_faults(struct machine *machine, const char *path)
{
	struct strlist faults = STRLIST(header_fault(machine, path));
	char start[HEADER_START];

	read_start(machine, path, start);
	for (const char *at = start; (at = next_directive(at, "include"));) {
		if (!str_starts(at, "\"cudnn"))
			continue;

		const char *part =
			path_join(path_dir(path), str_ndup(at + 1, strcspn(at + 1, "\"\n")));

		if (!fs_exists(machine, part))
			list_add(&faults, str_fmt("%s is missing", part));
	}
	return faults;
}

/* The newest major that passes the first test of the form `MACRO > N` or `MACRO >= N`. */
static int limit_on(const char *text, const char *macro)
{
	for (const char *at = text; (at = next_directive(at, "if"));) {
		const char *test = str_skip(at + strspn(at, "( "), macro);
		const char *bound = test ? str_skip(skip_blanks(test), ">") : NULL;

		if (bound && number_at(bound + (*bound == '=')) > 0)
			return (int)number_at(bound + (*bound == '=')) - (*bound == '=');
	}
	return 0;
}

struct compiler_limits host_config_limits(const char *text)
{
	return (struct compiler_limits){ limit_on(text, "__GNUC__"),
		                         limit_on(text, "__clang_major__") };
}
