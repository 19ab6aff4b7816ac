/* Whether a configured build takes every CUDA file from the stack. */
#ifndef CUDACFG_BUILD_REVIEW_H
#define CUDACFG_BUILD_REVIEW_H

#include "emit/prefix.h"
#include "remedy/finding.h"
#include "replay/build_uses.h"

struct build_review {
	/* The caller sets these. */
	const struct stack *stack;
	const struct build_folder *build;
	struct build_use_list uses;
	struct strlist options; /* that select this stack on a command line */
	bool has_inner_cuda;    /* a build within it uses CUDA, or may yet */

	struct map targets; /* a name in the stack's prefix -> the real file */
	struct map real_targets;
};

/* `uses` is completed from the settings where the commands leave something out. */
struct finding_list review_build(struct build_review *review);

size_t review_certain_uses(const struct build_review *review);

/* review_build() calls this. It takes a few milliseconds, and only the first time. */
void review_learn_stack(struct build_review *review);

/* After that: whether the file is the stack's, and the stack's file of that name or NULL. */
bool review_owns(const struct build_review *review, const char *path);
const char *review_counterpart(const struct build_review *review, enum file_kind kind,
                               const char *name);

/* What to install, for a file that has no counterpart in the stack. */
struct step_list steps_for_lack(const struct build_review *review, const struct build_use *use);

#endif
