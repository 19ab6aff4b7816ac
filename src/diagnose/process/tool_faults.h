/* Whether a package finds the tools that it compiles with while it runs, and whether they fit. */
#ifndef CUDACFG_TOOL_FAULTS_H
#define CUDACFG_TOOL_FAULTS_H

#include "diagnose/process/examination.h"
#include "replay/tool_search.h"

/* The installed package that the row is about, if the row counts here; otherwise NULL. */
const struct package *tool_user_package(const struct inventory *inventory,
                                        const struct python *python, const struct tool_user *user);

/* Judges one row, for each of the examination's GPUs or else for none. */
void check_tools(struct examination *exam, const struct tool_user *user);

/* The rest is for the module's parts. */

/* One need of one package, for one GPU. */
struct tool_use {
	struct examination *exam;
	const struct tool_user *user;
	const struct package *package;
	const struct tool_need *need;
	struct gpu *gpu; /* or NULL */
	struct tool_search search;
	struct version least; /* the release of the tool whose output this one reads, if known */
};

/* Why a tool does not serve. One that does has no `id`. */
struct tool_fault {
	const char *id;
	const char *cause;
	struct gpu *gpu; /* that it does not know, or NULL */
};

/* `path` is NULL for a tool that was not found. */
struct tool_fault tool_fault_of(const struct tool_use *use, const char *path);

/* Only what follows from the tool's release. */
struct tool_fault tool_release_fault(const struct tool_use *use, struct version release);

/* The steps after which the package finds a tool that serves. */
struct step_list steps_to_tool(const struct tool_use *use, const struct tool_found *found);

#endif
