/*
 * The subject is what the user points `check` or `fix` at. Each kind of subject is a row in
 * subject.c, which says how to recognise it and how to judge it. All kinds give a judgement of the
 * same form, so the exit status and the output are decided once.
 */
#ifndef CUDACFG_CLI_SUBJECT_H
#define CUDACFG_CLI_SUBJECT_H

#include "cli/cli.h"
#include "report/document.h"

struct judgement {
	const char *kind; /* "environment", "list" and so on */
	const char *path; /* NULL if the user named none */
	const char *noun; /* "a Python environment" */
	const char *file; /* of a project: the one that was used; or NULL */

	struct diagnosis *diagnosis;
	bool is_survey;         /* the whole machine was scanned, so --verbose can show it */
	const char *headline;   /* to print in place of the verdicts, or NULL */
	struct strlist remarks; /* to print after them */
	json_t *report;         /* with --json, if the kind has a report of its own */
};

/* Opens the context, finds the subject that the options name or imply, and judges it. */
bool subject_judge(struct context *context, const struct options *options,
                   struct judgement *judgement, struct error *error);

/* Each sets the judgement's members from `diagnosis` on. */
typedef bool subject_judger(struct context *context, struct judgement *judgement,
                            struct error *error);
subject_judger judge_environment, judge_kernel, judge_list, judge_project, judge_build_folder,
	judge_program;

/* For a subject that leads to nothing more: gives the judgement a diagnosis without findings. */
subject_judger judge_nothing;

/* The project that the working folder is in, or NULL. */
const char *project_around(struct machine *machine);

/* The environment that has been made for the project in that folder, or NULL. */
const char *project_environment(struct machine *machine, const char *dir);

/* Whether the path ends in "python", "python3.12" or the like. */
bool is_interpreter_name(const char *path);

/* For `why`: the diagnosis of a program or library, which is its one consumer; or NULL. */
struct diagnosis *program_diagnose(struct context *context, const char *path, struct error *error);

#endif
