#include "cli/cli.h"

#include <unistd.h>

#include "base/foreground.h"
#include "base/path.h"
#include "cli/cudnn_env.h"
#include "cli/project.h"
#include "cli/run_watch.h"
#include "emit/run_environment.h"
#include "emit/run_folder.h"
#include "scan/build/build_signs.h"

static bool asks_pkg_config(struct strlist command)
{
	for_each (const char, word, command)
		if (str_matches(path_name(word), "pkg-config|pkgconf"))
			return true;
	return false;
}

/* Notes on nvcc are for builds. A framework's refusal is always shown: any script may build. */
static void print_notes(const struct stack *stack, struct strlist command, bool builds,
                        struct strlist notes)
{
	if (builds || stack_framework_refusal(stack))
		strlist_add_all(&notes, project_nvcc_notes(stack));
	else if (!asks_pkg_config(command))
		return;
	for_each (const char, note, notes)
		remark("%s", note);
}

/* A home that is read-only must not keep the command from running. */
static const char *make_prefix(const struct stack *stack, struct strlist *notes)
{
	const struct folder *prefix = project_prefix(stack, NULL, notes);
	const char *backup = NULL;
	struct error error;

	if (!prefix)
		return NULL;
	if (folder_examine(prefix, NULL) != FOLDER_CURRENT &&
	    !folder_replace(prefix, &backup, &error)) {
		list_add(notes, str_fmt("there is no prefix of links, so a project may mix "
		                        "installs: %s; XDG_DATA_HOME names another place",
		                        error.message));
		return NULL;
	}
	if (backup)
		remark("the files that were added to %s are now in %s", prefix->path, backup);
	return prefix->path;
}

static const char *named_python_dir(const struct context *context)
{
	const struct python *python = context->inventory->python;

	return context->options->python.count && python->executable &&
	                       !str_matches(python->prefix, "/|/usr")
	               ? path_dir(python->executable)
	               : NULL;
}

int run_command(const struct options *options)
{
	struct strlist notes = { 0 };
	struct context context;
	struct error error;

	if (!context_start(&context, options, &error))
		return report_error(&error);
	context.request.has_prefix = true;

	struct selection selection = select_stack(context.inventory, &context.request);

	if (!selection.stack)
		return report_no_stack(&context, selection);
	for_each (const char, dir, selection.stack->lib_dirs) {
		if (strpbrk(dir, ":;")) {
			remark("the path %s contains ':' or ';', so it cannot be put on "
			       "LD_LIBRARY_PATH",
			       dir);
			return STATUS_ERROR;
		}
	}

	const struct stack *stack = selection.stack;
	struct view view = stack_view(stack, make_prefix(stack, &notes));
	const char *pkg_config_dir = cudnn_env_folder(stack, &error);
	bool builds = options->strict.count || looks_like_build(context.machine, options->operands);

	if (!pkg_config_dir)
		list_add(&notes, str_fmt("pkg-config gets no cudnn-env: %s", error.message));
	print_notes(stack, options->operands, builds, notes);
	if (options->python.count && !view_direct_pip(&view, options->operands.items[0], &error))
		return report_error(&error);

	environ = (char **)(void *)view_environment(&view, named_python_dir(&context)).items;
	if (pkg_config_dir)
		setenv("PKG_CONFIG_PATH",
		       strlist_join(
			       STRLIST(pkg_config_dir, env_get(context.machine, "PKG_CONFIG_PATH")),
			       ":"),
		       true);
	drop_unreachable_entries(context.machine, "PATH");
	remark_on_dead_mounts();
	/* Only by becoming the command does cudacfg leave it entirely as it would be. */
	return builds ? run_watched(&context, &view) : become_command(options->operands);
}
