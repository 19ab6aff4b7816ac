/* The part of identity.h that reads C headers. */
#include "scan/binary/identity.h"

#include <ctype.h>
#include <errno.h>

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

struct header_start {
	char text[HEADER_START]; /* the whole lines among its first bytes */
	bool is_part;            /* more may follow */
	int error;
};

static void read_start(struct machine *machine, const char *path, struct header_start *start)
{
	ssize_t length = fs_read_start(machine, path, start->text, HEADER_START);

	start->error = length < 0 ? errno : 0;
	start->is_part = length == HEADER_START - 1;

	char *last_newline = strrchr(start->text, '\n');

	if (start->is_part)
		*(last_newline ? last_newline : start->text) = '\0';
}

static struct version version_in(struct machine *machine, const char *path,
                                 struct header_start *start,
                                 struct version (*parse)(const char *text))
{
	struct strbuf whole;

	read_start(machine, path, start);

	struct version version = parse(start->text);

	if (version.count || !start->is_part || !fs_read(machine, path, MAX_HEADER, &whole, NULL))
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
	struct header_start start;

	return version_in(machine, path, &start, parse_cuda);
}

static struct strlist faults_of(struct machine *machine, const char *path,
                                const struct header_start *start)
{
	struct strlist faults = { 0 };
	struct stat status;

	if (start->error)
		list_add(&faults, str_fmt("%s cannot be read: %s", path, strerror(start->error)));
	if (start->is_part && fs_stat(machine, path, &status) && status.st_size > MAX_HEADER)
		list_add(&faults,
		         str_fmt("%s is larger than the limit of %d MiB", path, MAX_HEADER / MIB));
	for (const char *at = start->text; (at = next_directive(at, "include"));) {
		const char *name = str_starts(at, "\"cudnn") ? str_until(at + 1, "\"\n") : NULL;

		if (name && !fs_exists(machine, path_join(path_dir(path), name)))
			list_add(&faults,
			         str_fmt("%s is missing", path_join(path_dir(path), name)));
	}
	return faults;
}

struct version cudnn_header_version(struct machine *machine, const char *path,
                                    struct strlist *faults)
{
	struct header_start start;
	struct version version = version_in(machine, path, &start, parse_cudnn);

	if (faults)
		*faults = faults_of(machine, path, &start);
	if (version.count)
		return version;
	return version_in(machine, path_join(path_dir(path), "cudnn_version.h"), &start,
	                  parse_cudnn);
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
