#include "cli/destination.h"

#include "base/path.h"
#include "cli/project.h"
#include "emit/flags.h"
#include "emit/unidiff.h"
#include "theano/merge.h"

static void note_limits(struct destination *destination, const struct view *view)
{
	const struct format *format = destination->format;
	const struct stack *stack = view->stack;
	const char *lack = stack_lack(stack, false);
	struct error refusal;

	if (format->holds_link_flags && lack)
		list_add(&destination->notes,
		         str_fmt("%s, so this file may not be enough to compile", lack));
	if (format->is_for_projects && !str_eq(format->name, "conda-deactivate"))
		strlist_add_all(&destination->notes, project_nvcc_notes(stack));
	if (!format->holds_link_flags || !view->nvcc)
		return;
	if (!format->is_for_projects && stack_framework_refusal(stack))
		list_add(&destination->notes,
		         str_fmt("warning: %s", stack_framework_refusal(stack)));
	if (!view->prefix && !stack_check_nvcc(stack, &refusal))
		list_add(&destination->notes, str_fmt("nvcc is left out: %s", refusal.message));
	else
		strlist_add(&destination->notes, format->is_for_projects ? project_assumption(stack)
		                                                         : stack_assumption(stack));
}

static const char *own_prefix_path(const struct destination *destination)
{
	const char *file = destination->path;
	const char *dir = path_dir(file);

	if (str_eq(file, "-"))
		return NULL;
	/* conda's two scripts share one prefix, since one takes out what the other put in. */
	if (str_ends(dir, "/deactivate.d"))
		file = str_fmt("%s/activate.d/%s", path_dir(dir), path_name(file));
	/* Lmod searches hidden folders and rejects large ones, but skips a name that ends in ~. */
	return str_fmt("%s%s", prefix_beside(file),
	               str_eq(destination->format->name, "modulefile") ? "~" : "");
}

static bool render_folder(struct destination *destination, const struct stack *stack,
                          struct error *error)
{
	if (str_eq(destination->path, "-"))
		return fail(error, "a prefix is a folder, so it needs a path");
	destination->prefix = prefix_of(stack, destination->path);
	destination->notes = project_nvcc_notes(stack);
	return prefix_check_path(destination->path, error);
}

bool destination_render(struct destination *destination, const struct sources *sources,
                        struct error *error)
{
	const struct format *format = destination->format;
	const struct stack *stack = sources->stack;

	if (format_is_merged(format) || format->of_target)
		return true;
	if (format->is_folder)
		return render_folder(destination, stack, error);
	if (format->is_for_projects)
		destination->prefix =
			project_prefix(stack, own_prefix_path(destination), &destination->notes);

	struct view view =
		stack_view(stack, destination->prefix ? destination->prefix->path : NULL);

	note_limits(destination, &view);
	destination->content =
		format_render(format, &view, last(sources->context->options->template), error);
	return destination->content;
}

static bool merge(struct destination *destination, const struct sources *sources,
                  const struct strbuf *old, struct error *error)
{
	if (destination->format->of_target) {
		destination->content = destination->format->of_target(
			sources->target, strbuf_text(old), destination->path, error);
		return destination->content;
	}
	strlist_add_all(&destination->notes, sources->theano.notes);
	destination->content = theano_merge(old, destination->path, sources->theano.theano,
	                                    sources->theano.stack, &destination->notes, error);
	return destination->content;
}

static bool is_current(const struct destination *destination, const struct atomic_file *file)
{
	const char *old = strbuf_text(&file->old);

	return file->existed && file->old.length == strlen(old) &&
	       str_eq(old, destination->content);
}

/* Merges the old file into the content, or refuses to replace a file that is not cudacfg's. */
static bool reconcile(struct destination *destination, const struct sources *sources,
                      const struct atomic_file *file, struct error *error)
{
	const struct options *options = sources->context->options;

	if (destination->format->keeps_old && file->old.length != strlen(strbuf_text(&file->old)))
		return fail(error, "%s is not UTF-8 text", destination->path);
	if (format_is_merged(destination->format) || destination->format->keeps_old)
		return merge(destination, sources, &file->old, error);
	if (!destination->content && !merge(destination, sources, &file->old, error))
		return false;
	if (!file->old.length || format_is_ours(strbuf_text(&file->old)) ||
	    is_current(destination, file) || options->force.count || options->check.count)
		return true;
	return fail(error, "%s was not written by cudacfg; --force replaces it, and keeps a backup",
	            destination->path);
}

static bool is_a_file(const struct destination *destination)
{
	return !str_eq(destination->path, "-") && !destination->format->is_folder;
}

struct strlist destination_places(const struct destination *destination)
{
	return STRLIST(destination->prefix ? folder_place(destination->prefix) : NULL,
	               is_a_file(destination) ? follow_links(destination->path) : NULL);
}

static bool prepare_file(struct destination *destination, const struct sources *sources,
                         struct batch *batch, struct error *error)
{
	struct atomic_file *file = &destination->file;

	if (!atomic_read(file, destination->path, error) ||
	    !reconcile(destination, sources, file, error))
		return false;
	if (is_current(destination, file)) {
		/* The outcome so far is that of the prefix. */
		destination->outcome = str_eq(destination->outcome, "created")
		                               ? "updated"
		                               : str_or(destination->outcome, "unchanged");
		return true;
	}
	if (sources->context->options->dry_run.count)
		destination->diff =
			str_replace(unified_diff(strbuf_text(&file->old), destination->content,
		                                 file->existed ? destination->path : "/dev/null",
		                                 destination->path),
		                    "\r\n", "\n");
	destination->outcome = !batch ? "outdated" : file->existed ? "updated" : "created";
	return !batch || atomic_stage(file, batch, destination->content, error);
}

/* Sets the outcome as if the prefix were all of the destination. */
static bool prepare_prefix(struct destination *destination, const struct options *options,
                           struct batch *batch, struct error *error)
{
	const struct folder *prefix = destination->prefix;
	enum folder_state state = folder_examine(prefix, error);

	destination->outcome = state == FOLDER_CURRENT ? "unchanged"
	                       : !batch                ? "outdated"
	                       : state == FOLDER_STALE ? "updated"
	                                               : "created";
	if (state == FOLDER_REFUSED || state == FOLDER_CURRENT)
		return state == FOLDER_CURRENT;
	if (batch && prefix_changes_stack(prefix))
		list_add(&destination->notes,
		         "its prefix now stands for another stack: configure the projects that use "
		         "it again, and do a clean build");
	if (batch)
		return folder_stage(prefix, batch, &destination->of_prefix, error);
	if (!options->dry_run.count || options->json.count)
		return true;
	if (destination->format->is_folder)
		destination->diff = unified_diff(
			str_or(folder_old_listing(prefix), ""), folder_listing(prefix),
			state == FOLDER_STALE ? prefix->path : "/dev/null", prefix->path);
	list_add(&destination->notes, str_fmt("the prefix %s would be %s", prefix->path,
	                                      state == FOLDER_STALE ? "made again" : "made"));
	return true;
}

/* The prefix goes first, so that no file ever names one that is not there. */
bool destination_prepare(struct destination *destination, const struct sources *sources,
                         struct batch *batch, struct error *error)
{
	if (destination->prefix &&
	    !prepare_prefix(destination, sources->context->options, batch, error))
		return false;
	if (is_a_file(destination))
		return prepare_file(destination, sources, batch, error);
	if (destination->format->is_folder)
		return true;
	destination->outcome = NULL;
	return destination->content || merge(destination, sources, &(struct strbuf){ 0 }, error);
}

void destination_finish(struct destination *destination)
{
	const char *old_prefix = destination->of_prefix.backup;

	destination->backup =
		destination->format->is_folder ? old_prefix : destination->file.backup;
	if (old_prefix && !destination->format->is_folder)
		list_add(&destination->notes,
		         str_fmt("the files that were added to %s are now in %s",
		                 destination->prefix->path, old_prefix));
	strlist_add_all(&destination->notes, destination->of_prefix.notes);
	strlist_add_all(&destination->notes, destination->file.notes);
}
