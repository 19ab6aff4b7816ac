/* The flags that Theano builds a cuDNN module with, replayed from its configuration. */
#ifndef CUDACFG_THEANO_BUILD_H
#define CUDACFG_THEANO_BUILD_H

#include "theano/rc.h"
#include "theano/release.h"

LIST_OF(rc_list, struct rc);

struct theano_setup {
	const struct inventory *inventory;
	const struct theano *theano;
	struct rc_list files; /* in the order read */
};

/* A key's value from THEANO_FLAGS or the files, or NULL. */
const char *theano_get(const struct theano_setup *setup, const char *key);
/* The same for a path, which counts as unset when it is empty. */
const char *theano_get_path(const struct theano_setup *setup, const char *key);

/* The folders that its keys name. */
struct strlist theano_configured_dirs(const struct theano_setup *setup);

struct theano_build {
	const char *cuda_root; /* or NULL */
	struct strlist cflags;
	struct strlist libs;
	struct strlist probe_lib_dirs; /* of its version check, which leaves Python's prefix out */
	const char *dropped_dir;       /* a -L that the old back end leaves out, or NULL */
	bool old_back_end;
};

struct theano_build theano_build_of(const struct theano_setup *setup);

#endif
