/* Which Theano a file is for, and what that Theano can use. */
#ifndef CUDACFG_THEANO_RELEASE_H
#define CUDACFG_THEANO_RELEASE_H

#include "base/data.h"
#include "scan/inventory.h"

struct theano {
	data_row *facts; /* its row in data/theano.cfg */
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

/* Why this Theano cannot compile against that cuDNN, or NULL. */
const char *theano_objection(struct machine *machine, const struct theano *theano,
                             const struct cudnn *cudnn);
/* A command that gets a cuDNN which it can. */
const char *theano_advice(const struct theano *theano);
/* The command that writes that rc file for it. */
const char *theano_write_command(const struct theano *theano, const char *path);

/* The rc files that it reads, in order, whether or not they exist. */
struct strlist theano_rc_paths(const struct machine *machine, const struct theano *theano);
/* What THEANO_FLAGS gives a key such as "dnn.include_path" or "global.device", or NULL. */
const char *theano_flag(const struct machine *machine, const struct theano *theano,
                        const char *key);

#endif
