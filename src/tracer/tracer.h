/*
 * The library that `run` preloads into every process of a build, and the log that it writes.
 *
 * It records which programs start and which files they open, and judges nothing. It runs inside
 * other people's programs, also after vfork() and in signal handlers. So it takes no memory and no
 * lock, keeps no descriptor, and leaves errno alone. Of the rest of cudacfg it uses nothing.
 */
#ifndef CUDACFG_TRACER_H
#define CUDACFG_TRACER_H

#include <stdint.h>

/* The path of the log. Without it, nothing is recorded. */
#define TRACER_LOG "CUDACFG_TRACE"
/* Folders, joined by colons, to add to the rpath of whatever is linked with CUDA. */
#define TRACER_RPATH "CUDACFG_RPATH"
/* Without it, GCC's AddressSanitizer stops a program in which another library comes first. */
#define TRACER_ASAN_OPTION "verify_asan_link_order=0"

/* The values are unlike text and zeros, so that a damaged log shows. */
enum trace_kind {
	TRACE_START = 0x7ace0001,
	TRACE_START_OF_LINKER,
	TRACE_CLEARED, /* it starts without the variables that `run` has set */
	TRACE_READ,
	TRACE_WRITE,
};

/*
 * A record is appended by one call. After its head come strings that each end in a NUL: the
 * program's name, the working folder, a path, and for a start the words of the command.
 */
struct trace_head {
	uint32_t kind;
	uint32_t size; /* of the strings */
};

/* The rest is for the parts of the library. */

#define EXPORTED __attribute__((visibility("default")))

/* The function that the library's own of that name hides. */
#define HIDDEN_FUNCTION(type, name) (__extension__(type) dlsym(RTLD_NEXT, name))

/* Call it before a process can have forked. `log` is the whole entry of the environment. */
void tracer_prepare_launches(const char *log);

#endif
