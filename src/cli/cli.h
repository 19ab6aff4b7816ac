/* The commands, their options, and the start that most of them share. */
#ifndef CUDACFG_CLI_CLI_H
#define CUDACFG_CLI_CLI_H

#include "cli/layout.h"
#include "cli/settings.h"
#include "diagnose/diagnose.h"
#include "image/image.h"
#include "packages/resolve/resolver.h"
#include "theano/release.h"

enum status {
	STATUS_OK = 0,
	STATUS_FAILED = 1,
	STATUS_ERROR = 2,    /* wrong usage, or a file that cannot be read or written */
	STATUS_SKIPPED = 77, /* could not tell */
};

/* Every option is a list of the arguments that it was given; a flag gets "" each time. */
struct options {
	struct strlist cuda, cudnn, with, arch, gpu, driver, target, ccbin, python, theano, search,
		root, config;
	struct strlist force_inlines, no_pin, json, verbose, help;
	struct strlist redact;
	struct strlist require, strict, import, build;
	struct strlist cflags, libs, nvcc;
	struct strlist format, template, dry_run, check, force;
	struct strlist no_gpu, device, timeout, keep, pkg_config, theanorc, all;
	struct strlist no_deps, pid, no_scan, id;
	struct strlist requirement, extra, group, offline, pypi_only, apply, undo, yes;
	struct strlist operands;
};

/* The last argument of an option that counts once, or NULL. */
const char *last(struct strlist arguments);

struct command {
	const char *name;
	int (*run)(const struct options *options);
	const char *operands; /* for the usage line */
	size_t least_operands, most_operands;
	const char *summary;
	const char *examples;     /* one on each line, with a comment behind a # */
	const char *operand_help; /* or NULL */
	const char *statuses;     /* what the exit status means */
};

/* The headings of the help, in their order. */
enum option_group {
	GROUP_ACTION,
	GROUP_SUBJECT,
	GROUP_MACHINE,
	GROUP_STACK,
	GROUP_OTHER,
};

struct option_spec {
	const char *name;
	const char *argument; /* NULL for a flag */
	size_t field;         /* in struct options */
	const char *commands; /* that take it, separated by | */
	enum option_group group;
	const char *help;
	const char *shown_by; /* if only some of the commands have it in their help */
};

LIST_OF(option_spec_list, const struct option_spec);

/* help.c */
void print_help(const struct command *command);

/* options.c */
bool options_parse(const struct command *command, int argc, char **argv, struct options *options,
                   struct error *error);
struct option_spec_list options_of(const char *command);

/* The line that gives another command the same operands, and those of the options that it takes. */
const char *options_as_command(const struct options *options, const char *command);

/* The first of the |-separated options that the user gave, or NULL. */
const char *options_first_given(const struct options *options, const char *names);

int detect_command(const struct options *options);
int check_command(const struct options *options);
int advise_command(const struct options *options);
int fix_command(const struct options *options);
int flags_command(const struct options *options);
int write_command(const struct options *options);
int verify_command(const struct options *options);
int why_command(const struct options *options);
int why_process(const struct options *options);
int explain_command(const struct options *options);
int run_command(const struct options *options);
int diff_command(const struct options *options);

/* reach.c: fails if a path among the options or operands is on a dead mount. */
bool named_paths_answer(const struct command *command, const struct options *options,
                        struct error *error);
/* Removes entries on dead mounts from one of our own search paths, or from all of them. */
void drop_unreachable_entries(struct machine *machine, const char *variable);
void keep_children_off_dead_mounts(struct machine *machine);
/* Fails if CC is on a dead mount. Leaves a dead working folder, which nvcc would search. */
bool prepare_for_compilers(struct machine *machine, struct error *error);
/* Warns, on stderr, of each dead mount that has been met since the last call. */
void remark_on_dead_mounts(void);

/* uvx.c: call it before anything reads PATH. */
void leave_uvx_environment(void);

/* context.c */
struct context {
	const struct options *options;
	struct machine *machine;
	struct settings settings;
	struct request request;  /* the settings', with the options laid over it */
	struct strlist required; /* the words of --require */
	struct scan_request scan;
	struct target *report;     /* --target, or NULL */
	struct image *image;       /* that `machine` stands for, or NULL */
	const struct target *node; /* with an image: the machine that is to run it */
	struct inventory *inventory;
	const struct theano *theano; /* named, or installed in the Python; or NULL */
};

/* Adds the option with each of the arguments, for a command in a fix. */
void option_repeat(struct strlist *words, const char *option, struct strlist arguments);

/* Opens the machine, and reads the settings and the shared options. */
bool context_open(struct context *context, const struct options *options, struct error *error);
bool context_scan(struct context *context, struct error *error);

/*
 * The two halves of context_open() for an image. The first reads only its config, and leaves the
 * context that of the host. The second gets its layers, and makes it the machine.
 */
bool context_open_image(struct context *context, const struct options *options, const char *name,
                        struct error *error);
bool context_enter_image(struct context *context, const struct options *options,
                         struct error *error);

/* In place of a scan: only the driver, the GPUs and the target. */
bool context_scan_driver(struct context *context, struct error *error);
/* The same with the named or active Python. */
bool context_scan_python(struct context *context, struct error *error);
/* context_open() and context_scan(). */
bool context_start(struct context *context, const struct options *options, struct error *error);

/* With --root, a path may be given as the image has it or as the host does. Returns the former. */
const char *context_path(const struct context *context, const char *path);

/* The whole diagnosis, with the findings in their order and without the silenced ones. */
struct diagnosis *context_diagnose(const struct context *context);

/* The same for detect and check, which honour --import and look for the user's Python. */
struct diagnosis *context_survey(const struct context *context, bool judges_build,
                                 struct error *error);

/* For the target. `project_dir` may be NULL. The caller ends it. */
struct resolver *context_resolver(const struct context *context, const char *project_dir);

/* Reads --require into the request. */
bool context_read_requirements(struct context *context, struct error *error);

/* As if the user had given --python. Call it before the scan. */
void context_name_python(struct context *context, const char *path);

/* Says why there is no stack, as text or as JSON, and returns STATUS_FAILED. */
int report_no_stack(const struct context *context, struct selection selection);

/* STATUS_FAILED for a finding of that severity or worse; else STATUS_SKIPPED for one unexamined. */
int status_for(struct finding_list findings, enum severity fails_from);

/* Prints the error, and returns STATUS_ERROR. */
int report_error(const struct error *error);

#endif
