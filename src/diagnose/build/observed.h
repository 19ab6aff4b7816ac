/* What a build has really done, gathered from the tracer's events while it runs. */
#ifndef CUDACFG_OBSERVED_H
#define CUDACFG_OBSERVED_H

#include <time.h>

#include "diagnose/build/build_review.h"
#include "scan/build/trace.h"

/* A Makefile, a setup.py or the like that the build has read. */
struct project_file {
	const char *path;
	bool is_makefile;
	const char *text; /* NULL until it is needed */
};

/* A library that a project's file names, and that the stack lacks. */
struct wish {
	const struct component *component;
	const char *path;
};

struct observed {
	struct strlist command;
	const char *root; /* its CUDA_HOME */
	bool is_strict;   /* a file from outside the stack is an error, and not a warning */
	bool has_failed;  /* set once it has ended */
	struct timespec started;

	struct build_review review; /* its `uses` are only those from outside the stack */
	LIST_OF(project_file_list, struct project_file) files;
	LIST_OF(wish_list, struct wish) wishes;
	struct strlist products;    /* that a linker wrote, and the copies of those */
	struct build_folder *calls; /* of nvcc, as if a build folder had listed them */
	const char
		*configured_dir; /* of CMake or Meson, in which a foreign file was used; or NULL */
	bool has_compiled;
	bool has_cleared; /* the variables of `run` for one of its compilers */

	struct map seen, dirs, install_dirs, linkers, product_names; /* sets */
	struct strbuf path;
};

/* `options` select the stack on a command line. The caller then sets the first three fields. */
struct observed *observed_begin(const struct stack *stack, struct strlist options);

/* For trace_read(). Call observed_catch_up() afterwards, before temporary files have gone. */
void observe(const struct trace_event *event, void *observed);
void observed_catch_up(struct observed *observed);

/* The header that led the build into that folder, and so to its neighbours; or NULL. */
const struct build_use *observed_first_header(const struct observed *observed,
                                              const char *real_dir);

/* Whether the stack has nothing that the build could have used in place of that file. */
bool observed_is_lack(const struct observed *observed, const struct build_use *use);

#endif
