#include "tracer/tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define LINKERS "?(*-)ld?(.bfd|.gold|.lld|.mold|.wild)?(-[0-9]*)"
/* A response file may name CUDA's libraries too. */
#define CUDA_INPUTS "@(@*|-l?(:lib)@(cu|nv|nccl|npp)*|*/lib@(cu|nv|nccl|npp)*.so*)"
#define STATIC_OUTPUTS "@(-static|-r|--relocatable|?(-)-no-dynamic-linker)"

typedef int openat_function(int dir, const char *path, int flags, ...);
typedef FILE *fopen_function(const char *path, const char *mode);

/* Only glibc has it, and only glibc hands a constructor the arguments. */
extern const char *gnu_get_libc_version(void) __attribute__((weak));

/* A copy, since programs overwrite their environment. */
static char log_entry[PATH_MAX];
static const char *const log_path = log_entry + sizeof(TRACER_LOG);
static openat_function *hidden_openat;
static bool is_confined;

static struct iovec whole(const char *text)
{
	return (struct iovec){ (char *)text, strlen(text) + 1 };
}

/* Writing past `ulimit -f` would kill the program. */
static bool may_grow(int log, size_t size)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY ||
	       (rlim_t)lseek(log, 0, SEEK_END) + size + PATH_MAX < limit.rlim_cur;
}

static void record(enum trace_kind kind, const char *path, struct iovec words)
{
	int cause = errno;
	int log = (int)syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
	char dir[PATH_MAX];

	if (log >= 0) {
		struct trace_head head = { kind, 0 };
		struct iovec parts[] = { { &head, sizeof(head) },
			                 whole(program_invocation_short_name),
			                 whole(syscall(SYS_getcwd, dir, sizeof(dir)) > 0 ? dir
			                                                                 : "/"),
			                 whole(path),
			                 words };
		size_t count = sizeof(parts) / sizeof(*parts);

		for (size_t i = 1; i < count; i++)
			head.size += (uint32_t)parts[i].iov_len;
		if (may_grow(log, head.size))
			syscall(SYS_writev, log, parts, count);
		syscall(SYS_close, log);
	}
	errno = cause;
}

static void record_opening(const char *path, bool writes)
{
	if (*log_path && !is_confined)
		record(writes ? TRACE_WRITE : TRACE_READ, path, (struct iovec){ 0 });
}

/* An allocator opens files while it starts, when dlsym() would call it back. */
static int open_and_record(int dir, const char *path, int flags, mode_t mode)
{
	int fd = hidden_openat ? hidden_openat(dir, path, flags, mode)
	                       : (int)syscall(SYS_openat, dir, path, flags, mode);

	if (fd >= 0 && !(flags & (O_DIRECTORY | O_PATH)) && (dir == AT_FDCWD || path[0] == '/'))
		record_opening(path, (flags & O_ACCMODE) != O_RDONLY);
	return fd;
}

/* A mode that the caller left out is read as junk, which the kernel then ignores. */
#define OPEN_WITH_MODE(dir)                                                                        \
	va_list rest;                                                                              \
	va_start(rest, flags);                                                                     \
	mode_t mode = va_arg(rest, mode_t);                                                        \
	va_end(rest);                                                                              \
	return open_and_record(dir, path, flags, mode)

EXPORTED int open(const char *path, int flags, ...)
{
	OPEN_WITH_MODE(AT_FDCWD);
}

EXPORTED int openat(int dir, const char *path, int flags, ...)
{
	OPEN_WITH_MODE(dir);
}

EXPORTED FILE *fopen(const char *path, const char *mode)
{
	static fopen_function *hidden;

	if (!hidden)
		hidden = HIDDEN_FUNCTION(fopen_function *, "fopen");

	FILE *file = hidden(path, mode);

	if (file)
		record_opening(path, mode[0] != 'r');
	return file;
}

#define ALSO_CALLED(name, function)                                                                \
	EXPORTED extern __typeof__(function) name __attribute__((alias(#function)))

ALSO_CALLED(open64, open);
ALSO_CALLED(__open_2, open);
ALSO_CALLED(__open64_2, open);
ALSO_CALLED(openat64, openat);
ALSO_CALLED(__openat_2, openat);
ALSO_CALLED(__openat64_2, openat);
ALSO_CALLED(fopen64, fopen);

/* A program that confines itself, as `file` may, would be killed for the calls of record(). */
EXPORTED int prctl(int option, ...)
{
	unsigned long values[4];
	va_list rest;

	va_start(rest, option);
	for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++)
		values[i] = va_arg(rest, unsigned long);
	va_end(rest);
	is_confined |= option == PR_SET_NO_NEW_PRIVS || option == PR_SET_SECCOMP;
	return (int)syscall(SYS_prctl, option, values[0], values[1], values[2], values[3]);
}

static bool has_word(char **words, const char *pattern)
{
	while (*++words)
		if (!fnmatch(pattern, *words, FNM_EXTMATCH))
			return true;
	return false;
}

static bool has_rpath(char **words, const char *dirs)
{
	size_t first = strcspn(dirs, ":");

	for (; words[1]; words++)
		if ((strstr(words[0], "-rpath") || strstr(words[1], "-rpath")) &&
		    memmem(words[1], strlen(words[1]), dirs, first))
			return true;
	return false;
}

/*
 * LLD and mold ignore LD_RUN_PATH, and GNU ld forgets it once a project gives an rpath of its own.
 * So the linker starts again, with the stack's folders after the project's.
 */
static void relink_with_rpath(const char *linker, int count, char **words)
{
	char *dirs = getenv(TRACER_RPATH);

	if (!dirs || !*dirs || !has_word(words, CUDA_INPUTS) || has_word(words, STATIC_OUTPUTS) ||
	    has_rpath(words, dirs))
		return;

	char **longer = __builtin_alloca(((size_t)count + 3) * sizeof(*words));

	memcpy(longer, words, (size_t)count * sizeof(*words));
	memcpy(longer + count, (char *[]){ (char *)"-rpath", dirs, NULL }, 3 * sizeof(*words));
	execv(linker, longer);
}

/* The kernel lays the words out one after the other. */
static void record_start(int count, char **words)
{
	const char *program = (const char *)getauxval(AT_EXECFN);
	const char *last = words[count - 1];
	bool links = !fnmatch(LINKERS, program_invocation_short_name, FNM_EXTMATCH);

	if (links)
		relink_with_rpath(program, count, words);
	if (!getenv(TRACER_RPATH))
		record(TRACE_CLEARED, program, (struct iovec){ 0 });
	record(links ? TRACE_START_OF_LINKER : TRACE_START, program,
	       (struct iovec){ words[0], (size_t)(last - words[0]) + strlen(last) + 1 });
}

__attribute__((constructor)) static void start(int count, char **words)
{
	const char *log = getenv(TRACER_LOG);
	int cause = errno;

	hidden_openat = HIDDEN_FUNCTION(openat_function *, "openat");
	if (log)
		snprintf(log_entry, sizeof(log_entry), TRACER_LOG "=%s", log);
	tracer_prepare_launches(log_entry);
	if (log && gnu_get_libc_version && count > 0)
		record_start(count, words);
	errno = cause;
}
