/* One run of uv, on a project that cudacfg writes for it. */
#ifndef CUDACFG_UV_H
#define CUDACFG_UV_H

#include "packages/resolve/resolver.h"

struct uv_run {
	/* The caller sets these. */
	struct resolver *resolver;
	const struct package_listing *listing; /* for the target, the indexes and the overrides */
	struct requirement_list entries;
	struct strlist left_out; /* names that are taken out of every dependency */
	/*
	 * It only picks versions from the cached pages of indexes, sources included. That needs no
	 * metadata, so nothing is built; and it sees no folder and no network to build from.
	 */
	bool only_picks;
	void (*on_line)(const char *line,
	                void *context); /* gets uv's log and progress; may be NULL */
	void *context;
	bool should_stop; /* on_line may set it */

	const char *dir;
	struct child child;
	struct strbuf complaint; /* uv's error message */
	struct child_result result;
};

/* Writes the files. `command` is "compile" or "install". Further arguments go into child.argv. */
bool uv_prepare(struct uv_run *run, const char *command, struct error *error);

/* Runs it. On failure, `error` quotes uv. */
bool uv_start(struct uv_run *run, struct error *error);

/* All of that for one package, with `only_picks`. False if uv could not be started. */
bool uv_pick(struct uv_run *run, struct requirement *wanted, const char *arguments);

/* What it has written to that file, or "". */
const char *uv_output(const struct uv_run *run, const char *name);

/* That clause, for a run that has failed. */
const char *uv_failure(const struct uv_run *run);

#endif
