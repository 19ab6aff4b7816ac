/* Where an installer looks for wheels, by the project's files and by the user's own settings. */
#ifndef CUDACFG_INDEXES_H
#define CUDACFG_INDEXES_H

#include "base/tree.h"
#include "host/machine.h"

/* The installer decides which of the user's settings count, and how one of several indexes is
 * picked. */
enum index_rules {
	RULES_OF_PIP, /* takes the newest release of all indexes; also where the tool is unknown */
	RULES_OF_UV,  /* takes the first index that has the name */
	RULES_OF_OTHER,
};

struct index_settings {
	enum index_rules rules;
	const char *main;     /* in place of PyPI, or NULL */
	struct strlist extra; /* which come before the main one */
	struct strlist later; /* which serve only the names that the main one lacks */
	struct strlist links; /* pages and folders of files */
	bool has_none;        /* only the links count */
	bool takes_newest;    /* of all indexes, although the installer is uv */
	bool allows_prereleases;
	const char *torch_backend; /* uv's choice of PyTorch's index, such as "cu126"; or NULL */
	const char *resolution;    /* uv's "lowest" or the like; or NULL */
	const char *exclude_newer; /* uv's date after which releases do not count; or NULL */

	/* These come only from the user. */
	bool users_have_tag; /* one of the user's settings names builds of PyTorch of one kind */
	struct strlist constraint_files;
	struct strlist variables; /* NAME=value, which give uv the user's other settings */
};

/* Completes the project's settings with those of pip and uv on this machine. */
void indexes_add_users(struct index_settings *settings, struct machine *machine);

/* Takes the keys of a uv.toml, or of [tool.uv]. Relative paths start at `dir`. */

void indexes_add_uv_table(struct index_settings *settings, const json_t *table, const char *dir);

/* An address as it is, or else a path from `dir`. NULL stays NULL. */
const char *index_address(const char *dir, const char *address);

bool index_is_pypi(const char *address);

/* "cpu", "cu126" or "rocm6.2" for an index or a page of PyTorch's builds of one kind; else NULL. */
const char *index_tag(const char *address);

#endif
