/* What the user asks of a stack, from the options and the settings. */
#ifndef CUDACFG_SELECT_REQUEST_H
#define CUDACFG_SELECT_REQUEST_H

#include "catalog/arch.h"
#include "scan/inventory.h"
#include "select/need.h"

enum force_inlines {
	FORCE_INLINES_AUTO,
	FORCE_INLINES_ALWAYS,
	FORCE_INLINES_NEVER,
};

struct constraint {
	const char *spec;      /* a version spec, or an absolute path; NULL for any */
	const char *origin;    /* "--cuda", or a settings file and line */
	const char *preferred; /* a spec that wins among those that fit, or NULL */
};

struct request {
	struct constraint cuda;
	struct constraint cudnn;
	struct arch_list arches;
	const char *ccbin;
	enum force_inlines force_inlines;
	bool no_pin;
	bool needs_nvcc;
	bool needs_headers;
	bool needs_gpu;
	bool needs_stack; /* judge the stack for builds even where a framework brings its own */

	const struct need *need; /* or NULL */
};

/* Takes a --cuda or --cudnn argument: a spec, or a path that must exist. */
bool constraint_set(struct constraint *constraint, struct machine *machine, const char *text,
                    const char *origin, struct error *error);
bool constraint_is_path(const struct constraint *constraint);

bool force_inlines_parse(const char *text, enum force_inlines *choice, struct error *error);

#endif
