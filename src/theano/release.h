/* Which Theano a file is for, and what that Theano can use. */
#ifndef CUDACFG_RELEASE_H
#define CUDACFG_RELEASE_H

#include "remedy/step.h"
#include "select/need.h"
#include "theano/tables.h"

struct theano {
	const struct theano_release *facts;
	struct version version;
	const char *label;           /* "Theano 1.0.5" */
	const struct python *python; /* that it is installed in, or NULL */
	bool is_named;               /* by --theano */
	bool is_assumed;             /* neither installed nor named */
	bool on_python2;
	const char *rc_name;     /* ".theanorc" */
	const char *rc_variable; /* "THEANORC" */
	const char *flags_variable;
};

/* The one in that environment, or NULL. `python` may be NULL. */
const struct theano *theano_installed(const struct python *python, bool aesara);
/* For --theano: "0.8", "1.0.5", "pymc" or "aesara". */
const struct theano *theano_named(const char *name, const struct python *python,
                                  struct error *error);
/* Theano 1.0, or Aesara. */
const struct theano *theano_assumed(bool aesara);

/* What it asks of a stack. The need only ranks stacks; the caller may make it binding. */
struct need *theano_need(const struct theano *theano);
/* Steps that get a cuDNN which it can compile against. */
struct step_list theano_advice(struct machine *machine, const struct theano *theano);
/* Steps that get it, with that CUDA and a cuDNN, in an environment of its own. */
struct step_list theano_install_advice(struct machine *machine, const struct theano *theano,
                                       struct version cuda);
/* The step that writes that rc file for it. */
struct step *theano_write_step(const struct theano *theano, const char *path);

/* The rc files that it reads, in order, whether or not they exist. */
struct strlist theano_rc_paths(const struct machine *machine, const struct theano *theano);
/* What THEANO_FLAGS gives a key such as "dnn.include_path" or "global.device", or NULL. */
const char *theano_flag(const struct machine *machine, const struct theano *theano,
                        const char *key);

#endif
