#include "cli/report.h"

#include "base/atomic.h"
#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "cli/formats.h"
#include "emit/flags.h"
#include "emit/unidiff.h"
#include "theano/choice.h"
#include "theano/merge.h"

struct destination {
	const char *path; /* "-" for stdout */
	const struct format *format;
	const char *content;
	const char *outcome;
	const char *backup;
	struct strlist notes;
};

LIST_OF(destination_list, struct destination);

struct job {
	struct context context;
	struct machine *host; /* files are written here, also with --root */
	struct destination_list destinations;
	struct selection selection;
	struct theano_choice theano;
};

static void add_destination(struct job *job, const char *path, const struct format *format)
{
	for_each (struct destination, known, job->destinations)
		if (str_eq(known->path, path))
			return;
	list_add(&job->destinations, NEW(struct destination));
	*job->destinations.items[job->destinations.count - 1] =
		(struct destination){ .path = path, .format = format };
	/* A conda environment that is activated has to be deactivated too. */
	if (str_eq(format->name, "conda-activate") && str_ends(path_dir(path), "/activate.d"))
		add_destination(
			job,
			str_fmt("%s/deactivate.d/%s", path_dir(path_dir(path)), path_name(path)),
			format_named("conda-deactivate", NULL));
}

static bool read_destinations(struct job *job, struct error *error)
{
	const struct options *options = job->context.options;
	const struct format *named =
		options->format.count ? format_named(last(options->format), error) : NULL;
	struct strlist paths = options->operands;

	if (options->format.count && !named)
		return false;
	if (!named && (!paths.count || strlist_has(paths, "-")))
		return fail(error, "give a path such as ~/.theanorc, or --format with one of %s",
		            strlist_join(format_names(), ", "));
	if (!paths.count && !(paths = STRLIST(format_usual_path(named, job->host))).count)
		return fail(error,
		            "the usual place for %s lies below %s, which is not set; give a path",
		            named->name, named->usual_path[0] == '@' ? "CONDA_PREFIX" : "HOME");
	if (options->json.count && strlist_has(paths, "-"))
		return fail(error, "--json and - both want stdout");
	for_each (const char, operand, paths) {
		const char *path = str_eq(operand, "-") ? operand : fs_absolute(job->host, operand);
		const struct format *format = named ? named : format_of_path(path, error);

		if (!format)
			return false;
		if (options->template.count && !format->template)
			return fail(error, "%s is merged, and has no template", format->name);
		add_destination(job, path, format);
	}
	return true;
}

/* Every file of one call is written from one stack, so Theano's needs narrow the choice for all. */
static bool choose_stack(struct job *job)
{
	const struct context *context = &job->context;
	const struct format *rc = NULL;
	bool needs_cudnn = false;

	for_each (struct destination, destination, job->destinations) {
		rc = destination->format->template ? rc : destination->format;
		needs_cudnn |= destination->format->template != NULL;
	}
	if (rc)
		job->theano = theano_choose(context->inventory, &context->request, context->theano,
		                            rc == &aesararc_format);
	if (job->theano.stack && job->theano.stack->cudnn)
		job->selection.stack = job->theano.stack;
	else
		job->selection = select_stack(context->inventory, &context->request);
	return job->selection.stack || (job->theano.stack && !needs_cudnn);
}

static bool render(struct job *job, struct destination *destination, struct error *error)
{
	const struct stack *stack = job->selection.stack;
	const char *shortfall = stack_shortfall(stack, false);
	struct error refusal;

	if (destination->format->holds_link_flags && shortfall)
		list_add(&destination->notes,
		         str_fmt("%s, so this file may not be enough to compile", shortfall));
	if (destination->format->holds_link_flags && stack->toolkit->nvcc)
		strlist_add(&destination->notes,
		            stack_check_nvcc(stack, &refusal)
		                    ? stack_assumption(stack)
		                    : str_fmt("nvcc is left out: %s", refusal.message));
	destination->content = format_render(destination->format, stack,
	                                     last(job->context.options->template), error);
	return destination->content;
}

static bool merge(struct job *job, struct destination *destination, const struct strbuf *old,
                  struct error *error)
{
	strlist_add_all(&destination->notes, job->theano.notes);
	destination->content = theano_merge(old, destination->path, job->theano.theano,
	                                    job->theano.stack, &destination->notes, error);
	return destination->content;
}

static bool is_current(const struct destination *destination, const struct atomic_file *file)
{
	const char *old = strbuf_text(&file->old);

	return file->existed && file->old.length == strlen(old) &&
	       str_eq(old, destination->content);
}

/* Completes the destination's content from the file that is there, or refuses to replace that file.
 */
static bool reconcile(struct job *job, struct destination *destination,
                      const struct atomic_file *file, struct error *error)
{
	const struct options *options = job->context.options;

	if (!destination->format->template)
		return merge(job, destination, &file->old, error);
	if (!file->old.length || format_is_ours(strbuf_text(&file->old)) ||
	    is_current(destination, file) || options->force.count || options->check.count)
		return true;
	return fail(error, "%s was not written by cudacfg; --force replaces it, and keeps a backup",
	            destination->path);
}

/* Meets every refusal that writing the destination would, and touches nothing. */
static bool rehearse(struct job *job, const struct destination *destination, struct error *error)
{
	struct destination trial = { .path = destination->path,
		                     .format = destination->format,
		                     .content = destination->content };
	struct atomic_file file;

	if (str_eq(destination->path, "-"))
		return true;

	bool accepted = atomic_begin(&file, destination->path, false, error) &&
	                reconcile(job, &trial, &file, error);

	atomic_end(&file);
	return accepted;
}

static bool update(struct job *job, struct destination *destination, struct atomic_file *file,
                   struct error *error)
{
	const struct options *options = job->context.options;
	const char *old = strbuf_text(&file->old);

	if (!reconcile(job, destination, file, error))
		return false;
	if (is_current(destination, file)) {
		destination->outcome = "unchanged";
		return true;
	}
	if (options->dry_run.count && !options->json.count)
		say(stdout, "%s",
		    str_replace(unified_diff(old, destination->content,
		                             file->existed ? destination->path : "/dev/null",
		                             destination->path),
		                "\r\n", "\n"));
	destination->outcome = options->dry_run.count || options->check.count ? "outdated"
	                       : file->existed                                ? "updated"
	                                                                      : "created";
	if (!str_eq(destination->outcome, "outdated") &&
	    !atomic_commit(file, destination->content, error))
		return false;
	destination->backup = file->backup;
	return true;
}

static bool deliver(struct job *job, struct destination *destination, struct error *error)
{
	const struct options *options = job->context.options;
	struct atomic_file file;

	if (str_eq(destination->path, "-")) {
		if (!destination->content && !merge(job, destination, &(struct strbuf){ 0 }, error))
			return false;
		fputs(destination->content, stdout);
		return true;
	}

	bool done = atomic_begin(&file, destination->path,
	                         !options->dry_run.count && !options->check.count, error) &&
	            update(job, destination, &file, error);

	atomic_end(&file);
	return done;
}

static void print_outcome(const struct job *job, const struct destination *destination)
{
	const struct options *options = job->context.options;
	const struct stack *stack =
		destination->format->template ? job->selection.stack : job->theano.stack;

	if (str_eq(destination->outcome, "outdated") && options->check.count)
		remark("%s is out of date", destination->path);
	else if (destination->outcome && !options->dry_run.count && !options->check.count)
		say(stdout, "%s %s for %s\n", destination->outcome, destination->path,
		    stack_label(stack));
	if (destination->backup)
		say(stdout, "the old content is in %s\n", destination->backup);
	for_each (const char, note, destination->notes)
		if (!options->check.count)
			remark("%s", note);
}

static json_t *json_destinations(struct destination_list destinations)
{
	json_t *files = json_array();

	for_each (struct destination, destination, destinations)
		json_array_append_new(files, json_pack("{so ss ss so so}", "path",
		                                       json_text(destination->path), "format",
		                                       destination->format->name, "status",
		                                       destination->outcome, "backup",
		                                       json_text(destination->backup), "notes",
		                                       json_texts(destination->notes)));
	return files;
}

static int write_destinations(struct job *job)
{
	const struct options *options = job->context.options;
	bool is_outdated = false;
	struct error error;

	/* Whatever can be refused beforehand is, so that a refusal leaves every file as it was. */
	for_each (struct destination, destination, job->destinations)
		if ((destination->format->template && !render(job, destination, &error)) ||
		    (job->destinations.count > 1 && !rehearse(job, destination, &error)))
			return report_error(&error);
	for_each (struct destination, destination, job->destinations) {
		if (!deliver(job, destination, &error))
			return report_error(&error);
		if (!options->operands.count && !options->dry_run.count)
			strlist_add(&destination->notes,
			            format_placement_note(destination->format, job->host,
			                                  destination->path));
		if (!options->json.count)
			print_outcome(job, destination);
		is_outdated |= str_eq(destination->outcome, "outdated");
	}
	if (options->json.count)
		print_json(json_pack("{so so}", "files", json_destinations(job->destinations),
		                     "selected",
		                     json_selected(job->theano.stack ? job->theano.stack
		                                                     : job->selection.stack)));
	return is_outdated && options->check.count ? STATUS_FAILED : STATUS_OK;
}

int write_command(const struct options *options)
{
	struct job job = { 0 };
	struct error error;

	if (!context_open(&job.context, options, &error))
		return report_error(&error);
	job.host = job.context.machine->root ? machine_open(NULL, &error) : job.context.machine;
	if (!read_destinations(&job, &error) || !context_scan(&job.context, &error))
		return report_error(&error);
	return choose_stack(&job) ? write_destinations(&job)
	                          : report_no_stack(&job.context, job.selection);
}
