/* One file or folder of a `write`: rendering it, and staging it. */
#ifndef CUDACFG_CLI_DESTINATION_H
#define CUDACFG_CLI_DESTINATION_H

#include "base/atomic.h"
#include "base/folder.h"
#include "cli/cli.h"
#include "emit/format.h"
#include "theano/choice.h"

struct destination {
	const char *path; /* "-" for stdout */
	const struct format *format;
	const char *content;
	const struct folder *prefix; /* that it names, or that it is; or NULL */
	const char *outcome;
	const char *backup;
	const char *diff; /* for --dry-run, or NULL */
	struct strlist notes;

	struct atomic_file file;
	struct folder_outcome of_prefix;
};

LIST_OF(destination_list, struct destination);

/* What every destination of one call is made from. */
struct sources {
	const struct context *context;
	const struct stack *stack;
	struct theano_choice theano;
	const struct target *target; /* without a spare display card */
};

/* Sets the content and the prefix. A file without a template gets its content later. */
bool destination_render(struct destination *destination, const struct sources *sources,
                        struct error *error);

/* The paths that it writes, for batch_begin(). */
struct strlist destination_places(const struct destination *destination);

/* Compares it with what is there, sets the outcome, and stages it unless `batch` is NULL. */
bool destination_prepare(struct destination *destination, const struct sources *sources,
                         struct batch *batch, struct error *error);

/* Sets the backup and completes the notes, once the batch has ended. */
void destination_finish(struct destination *destination);

#endif
