#include "cli/subject.h"

#include <elf.h>

#include "base/path.h"
#include "base/text.h"
#include "catalog/products.h"
#include "host/fatbin.h"
#include "packages/files/manifest.h"

static bool holds_any(struct machine *machine, const char *path, const char *patterns)
{
	for_each (const char, pattern, strlist_split(patterns, " "))
		if (fs_glob(machine, path, pattern).count)
			return true;
	return false;
}

static bool is_interpreter(struct machine *machine, const char *path)
{
	return is_interpreter_name(path) && !fs_is_dir(machine, path);
}

static bool is_program(struct machine *machine, const char *path)
{
	char start[sizeof(ELFMAG)];

	fs_read_start(machine, path, start, sizeof(start));
	return str_eq(start, ELFMAG) || fatbin_is_build_product(machine, path);
}

static bool is_stream(const char *path)
{
	return str_matches(path, "-|/dev/stdin|/dev/fd/*|/proc/self/fd/*");
}

static bool is_list(struct machine *machine, const char *path)
{
	char start[512] = "";
	ssize_t length = is_stream(path) ? 0 : fs_read_start(machine, path, start, sizeof(start));

	if (str_ends(path, ".py"))
		return manifest_is_script(machine, path);
	if (length < 0 || str_starts(start, "#!") ||
	    str_matches(path, "*.ipynb|*.sh|*.cu|*.c|*.cpp|*Dockerfile"))
		return false;
	return strlen(start) == (size_t)length ||
	       encoding_is_utf16(text_encoding(start, (size_t)length));
}

static bool is_project(struct machine *machine, const char *path)
{
	return fs_is_dir(machine, path) && manifest_files_in(machine, path).count;
}

bool judge_environment(struct context *context, struct judgement *judgement, struct error *error)
{
	judgement->is_survey = true;
	return context_scan(context, error) &&
	       (judgement->diagnosis = context_survey(context, false, error));
}

static bool judge_python(struct context *context, struct judgement *judgement, struct error *error)
{
	context_name_python(context, judgement->path);
	return judge_environment(context, judgement, error);
}

static bool judge_toolkit(struct context *context, struct judgement *judgement, struct error *error)
{
	const char *root = str_or(path_without_tail(judgement->path, "bin/nvcc"), judgement->path);

	return constraint_set(&context->request.cuda, context->machine, root, "the command line",
	                      error) &&
	       judge_environment(context, judgement, error);
}

bool judge_nothing(struct context *context, struct judgement *judgement, struct error *error)
{
	if (!context_scan_driver(context, error))
		return false;
	judgement->diagnosis = MAKE(struct diagnosis, .inventory = context->inventory);
	return true;
}

static bool judge_other(struct context *context, struct judgement *judgement, struct error *error)
{
	const char *help =
		"name a project, a Python environment, a list of packages, a configured build "
		"folder, a program or library, a container image, a Jupyter kernel's folder or a "
		"CUDA toolkit";

	for_each (const char, name, STRLIST("build/CMakeCache.txt", "venv", ".venv"))
		if (fs_exists(context->machine, path_join(judgement->path, name)))
			help = str_fmt(
				"try `cudacfg check %s`",
				shell_quote(path_join(judgement->path, str_until(name, "/"))));
	if (!judge_nothing(context, judgement, error))
		return false;
	finding_unexamined(&judgement->diagnosis->findings, NULL,
	                   str_fmt("cudacfg found nothing to check in %s", judgement->path), help);
	return true;
}

#define NOT_BEFORE_INSTALL "import|require|build|cuda|cudnn|with|theano|root"

/* The first row that recognises a path takes it. */
static const struct subject_kind {
	const char *name, *noun;
	subject_judger *judge;
	const char *refuses; /* the options that do not go with it */
	const char *names;   /* it is recognised by its own name, */
	const char *holds;   /* or as a folder with one of these in it, */
	bool (*is_one)(struct machine *machine, const char *path); /* or by this test */
} kinds[] = {
	{ "image", "a container image", judge_image, "apply|list|build|extra|group", "", NULL,
	  NULL },
	{ "kernel", "a Jupyter kernel", judge_kernel, "python|extra|group", "kernel.json",
	  "kernel.json", NULL },
	{ "environment", "a Python environment", judge_python, "python|extra|group",
	  "site-packages|dist-packages", "pyvenv.cfg conda-meta lib/python*/*-packages",
	  is_interpreter },
	{ "build", "a build folder", judge_build_folder, "import|extra|group",
	  "CMakeCache.txt|build.ninja|compile_commands.json",
	  "CMakeCache.txt build.ninja compile_commands.json meson-info", NULL },
	{ "stack", "a CUDA toolkit", judge_toolkit, "cuda|extra|group", "nvcc",
	  "bin/nvcc lib*/libcudart.so*", NULL },
	{ "program", "a program or library", judge_program, "import|require|theano|extra|group", "",
	  NULL, is_program },
	{ "project", "a project", judge_project, NOT_BEFORE_INSTALL, "", NULL, is_project },
	{ "list", "a list of packages", judge_list, NOT_BEFORE_INSTALL, "", NULL, is_list },
	{ "unknown", NULL, judge_other, "", "", NULL, NULL },
};

static const struct subject_kind *kind_named(const char *name)
{
	const struct subject_kind *kind = kinds;

	while (!str_eq(kind->name, name))
		kind++;
	return kind;
}

static const struct subject_kind *kind_of(struct machine *machine, const char *path)
{
	const struct subject_kind *kind = kinds;

	while (!str_matches(path_name(path), kind->names) &&
	       !holds_any(machine, path, kind->holds) &&
	       !(kind->is_one && kind->is_one(machine, path)) && kind->noun)
		kind++;
	return kind;
}

/* As in a shell, a bare name that is not here may be a program on PATH. */
static const char *located(const struct context *context, const char *operand, struct error *error)
{
	struct machine *machine = context->machine;
	const char *path = fs_absolute(machine, context_path(context, operand));

	if (is_stream(operand))
		return operand;
	if (*operand && fs_exists(machine, path))
		return path;
	if (*operand && !strchr(operand, '/') && fs_which(machine, operand))
		return fs_which(machine, operand);
	if (product_named(package_name_tidy(package_name_at(operand))) && !strchr(operand, '/')) {
		fail(error,
		     "%s is not a file or folder; to choose a release, run `cudacfg advise %s`",
		     operand, shell_quote(operand));
		return NULL;
	}
	fs_real(machine, *operand ? path : NULL);
	fail_errno(error, "check", *operand ? path : "an empty path");
	return NULL;
}

static bool judge_as(const struct subject_kind *kind, struct context *context,
                     struct judgement *judgement, struct error *error)
{
	const char *option = options_first_given(context->options, kind->refuses);

	if (option)
		return fail(error, "--%s does not go with %s", option, kind->noun);
	judgement->kind = kind->name;
	judgement->noun = kind->noun;
	return kind->judge(context, judgement, error);
}

static bool judge_path(struct context *context, const char *operand, struct judgement *judgement,
                       struct error *error)
{
	const char *option = options_first_given(context->options, "list|build");

	if (option)
		return fail(error, "give either a PATH or --%s", option);
	if (!(judgement->path = located(context, operand, error)))
		return false;

	const struct subject_kind *kind = kind_of(context->machine, judgement->path);

	return judge_as(kind, context, judgement, error);
}

/* With no PATH: the project around the working folder, unless something else is named or active. */
static const char *implied_project(const struct context *context)
{
	struct machine *machine = context->machine;
	bool asks_for_files = options_first_given(context->options, "extra|group");

	if (!asks_for_files &&
	    (options_first_given(context->options,
	                         "python|require|cuda|cudnn|with|theano|root|ccbin|search") ||
	     request_is_specific(&context->request) || python_active_prefix(machine) ||
	     env_get(machine, "CONDA_BUILD")))
		return NULL;
	return project_around(machine);
}

static bool find_and_judge(struct context *context, const struct options *options,
                           struct judgement *judgement, struct error *error)
{
	const char *operand = strlist_first(options->operands);

	*judgement = (struct judgement){ 0 };
	/* An image is a machine of its own, so it is recognised before one is opened. */
	if (operand && !options->root.count && names_image(machine_open(NULL, error), operand)) {
		*context = (struct context){ .options = options };
		judgement->path = operand;
		return judge_as(kind_named("image"), context, judgement, error);
	}
	if (!context_open(context, options, error) || !context_read_requirements(context, error))
		return false;
	if (operand)
		return judge_path(context, operand, judgement, error);
	if (options->requirement.count || options->build.count)
		return judge_as(kind_named(options->requirement.count ? "list" : "build"), context,
		                judgement, error);

	const char *project = implied_project(context);
	const char *environment = project && !options_first_given(options, "extra|group")
	                                  ? project_environment(context->machine, project)
	                                  : NULL;

	if (environment || (project && !options->import.count)) {
		judgement->path = str_or(environment, project);
		return judge_as(kind_named(environment ? "environment" : "project"), context,
		                judgement, error);
	}
	if (options_first_given(options, "extra|group"))
		return fail(
			error,
			"--extra and --group need a project, and the working folder is in none");
	if (!judge_environment(context, judgement, error))
		return false;
	judgement->kind = judgement->diagnosis->judges_build ? "stack" : "environment";
	return true;
}

const struct repair *confirm_fix(const struct context *context, struct diagnosis *diagnosis)
{
	struct resolver *resolver = context_resolver(context, diagnosis_python(diagnosis)->prefix);
	const struct repair *repair = repair_environment(diagnosis, resolver);

	resolver_end(resolver);
	return repair;
}

static const char *named_place(const struct context *context, const char *name)
{
	const char *path =
		str_or(located(context, name, NULL), fs_absolute(context->machine, name));

	return kind_of(context->machine, path) == kind_named("kernel")
	               ? str_or(kernel_python(context->machine, path), path)
	               : path;
}

const char *subject_place(struct context *context, const struct options *options,
                          struct error *error)
{
	const char *name =
		str_or(strlist_first(options->operands), strlist_first(options->requirement));

	if (!context_open(context, options, error))
		return NULL;

	struct machine *machine = context->machine;
	const char *project = name ? NULL : implied_project(context);

	if (project && options_first_given(options, "extra|group"))
		return project;
	if (project)
		return str_or(project_environment(machine, project), project);
	name = str_or(name, str_or(last(options->python), python_active_prefix(machine)));
	name = str_or(name, str_or(strlist_first(python_candidates(machine)), machine->cwd));
	return named_place(context, name);
}

bool subject_judge(struct context *context, const struct options *options, enum severity fixes_from,
                   struct judgement *judgement, struct error *error)
{
	if (!find_and_judge(context, options, judgement, error))
		return false;

	const struct python *python =
		judgement->is_survey ? diagnosis_python(judgement->diagnosis) : NULL;

	if (python && findings_reach(judgement->diagnosis->findings, fixes_from))
		judgement->repair = confirm_fix(context, judgement->diagnosis);
	return true;
}
