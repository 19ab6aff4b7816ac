/*
 * The subject is what the user points `check` or `fix` at. Each kind of subject is a row in
 * subject.c, which says how to recognise it and how to judge it. All kinds give a judgement of the
 * same form, so the exit status and the output are decided once.
 */
#ifndef CUDACFG_CLI_SUBJECT_H
#define CUDACFG_CLI_SUBJECT_H

#include "cli/cli.h"
#include "cli/verdict.h"
#include "repair/repair.h"
#include "report/document.h"

struct judgement {
	const char *kind; /* "environment", "list" and so on */
	const char *path; /* NULL if the user named none */
	const char *noun; /* "a Python environment" */
	const char *file; /* of a project: the one that was used; or NULL */

	struct diagnosis *diagnosis;
	bool is_survey; /* the whole machine was scanned, so --verbose can show it */
	struct statement_list verdicts; /* to print in place of the consumers', if any */
	struct strlist remarks;         /* notes to print after them */
	const struct repair *repair;    /* if the fix changes packages; or NULL */
	json_t *report;                 /* with --json, if the kind has a report of its own */
};

/* Opens the context, finds the subject that the options name or imply, and judges it. An
 * environment's fix goes to the installer only if some finding reaches `fixes_from`. */
bool subject_judge(struct context *context, const struct options *options, enum severity fixes_from,
                   struct judgement *judgement, struct error *error);

/* Has the installer resolve the fix for an environment, which may change its steps. May be NULL. */
const struct repair *confirm_fix(const struct context *context, struct diagnosis *diagnosis);

/*
 * Opens the context, and finds the same subject without judging it: the path of a Python, of its
 * environment, of a project or of a list. That need not exist. NULL on failure.
 */
const char *subject_place(struct context *context, const struct options *options,
                          struct error *error);

/* The Python that the Jupyter kernel at that path starts, or NULL. */
const char *kernel_python(struct machine *machine, const char *path);

/* Whether the installer has "confirmed" the fix, and its "remarks"; null for NULL. */
json_t *json_repair(const struct repair *repair);

/* Each sets the judgement's members from `diagnosis` on. */
typedef bool subject_judger(struct context *context, struct judgement *judgement,
                            struct error *error);
subject_judger judge_environment, judge_kernel, judge_list, judge_project, judge_build_folder,
	judge_program, judge_image;

/* For a subject that leads to nothing more: gives the judgement a diagnosis without findings. */
subject_judger judge_nothing;

/* Before an install, --python may be a version such as 3.11. The scan then looks for no Python. */
struct version python_version_named(const struct context *context);
bool scan_for_list(struct context *context, struct error *error);

/* A listing for the target and the user's choices, to read files into. */
struct package_listing blank_listing(const struct context *context);

/* A named file may be a pipe, so it is read into `texts` at once. Returns its name, or NULL. */
const char *read_named_list(struct map *texts, const char *path, struct error *error);

/* The project that the working folder is in, or NULL. */
const char *project_around(struct machine *machine);

/* The environment that has been made for the project in that folder, or NULL. */
const char *project_environment(struct machine *machine, const char *dir);

/* For `why`: the diagnosis of a program or library, which is its one consumer; or NULL. */
struct diagnosis *program_diagnose(struct context *context, const char *path, struct error *error);

#endif
