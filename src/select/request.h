/* What the user asks of a stack, from the options and the settings. */
#ifndef CUDACFG_REQUEST_H
#define CUDACFG_REQUEST_H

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

/* A further component that the stack must have, and that its flags link. */
struct wanted {
	const struct component *component;
	const char *spec; /* or NULL */
};

LIST_OF(wanted_list, const struct wanted);

struct request {
	struct constraint cuda;
	struct constraint cudnn;
	bool no_cudnn;
	struct wanted_list with;
	struct arch_list arches;
	const char *ccbin;
	enum force_inlines force_inlines;
	bool no_pin;
	bool needs_nvcc;
	bool needs_headers;
	bool needs_gpu;
	bool needs_stack; /* judge the stack for builds even where a framework brings its own */
	bool has_prefix;  /* builds get a prefix of links, whose headers beat the default folders */

	const struct need *need; /* or NULL */
	/* The named Python's framework, if its CUDA major is the only one to take; or NULL. */
	const struct framework *extends;

	/* The options by which the cudacfg in a fix sees the same installs and the same target. */
	struct strlist shared_options;
};

/* Whether it asks for a certain CUDA, cuDNN or further component, or for no cuDNN. */
bool request_is_specific(const struct request *request);

/* A cudacfg command for a shell: the words, the options, and then the shared options. */
const char *request_command(const struct request *request, struct strlist words,
                            struct strlist options);

/* Takes a --cuda or --cudnn argument: a spec, or a path that must exist. */
bool constraint_set(struct constraint *constraint, struct machine *machine, const char *text,
                    const char *origin, struct error *error);
bool constraint_is_path(const struct constraint *constraint);

/* Whether a value for cuDNN asks for a stack without one. */
bool means_no_cudnn(const char *text);

/* Adds each of a list such as "curand,nccl>=2.20,<3". A later one for a component replaces it. */
bool wanted_parse(struct wanted_list *list, const char *text, struct error *error);
/* "curand" and "nccl>=2.20", as wanted_parse() reads them. */
struct strlist wanted_texts(struct wanted_list list);

bool force_inlines_parse(const char *text, enum force_inlines *choice, struct error *error);

#endif
