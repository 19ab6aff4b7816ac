#include "cli/report.h"

#include "base/path.h"
#include "base/pool.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/formats.h"
#include "emit/pkgconfig.h"
#include "plan/installed.h"
#include "theano/merge.h"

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
	list_add(&job->destinations, MAKE(struct destination, .path = path, .format = format));
	/* A conda environment that is activated has to be deactivated too. */
	if (str_eq(format->name, "conda-activate") && str_ends(path_dir(path), "/activate.d"))
		add_destination(
			job,
			str_fmt("%s/deactivate.d/%s", path_dir(path_dir(path)), path_name(path)),
			format_named("conda-deactivate", NULL));
}

static bool add_path(struct job *job, const char *operand, const struct format *named,
                     struct error *error)
{
	const char *path = str_eq(operand, "-") ? operand : fs_absolute(job->host, operand);
	const struct format *format = named ? named : format_of_path(path, error);

	/* Two tools want their constraints in files of their own. */
	if (named && named->of_target && format_of_path(path, NULL) &&
	    format_of_path(path, NULL)->of_target)
		format = format_of_path(path, NULL);
	if (!format || (!str_eq(path, "-") && !fs_answers(job->host, path, error)))
		return false;
	if (job->context.options->template.count && !format->template)
		return fail(error, "%s is %s, and has no template", format->name,
		            format->is_folder   ? "a folder"
		            : format->of_target ? "computed"
		                                : "merged");
	add_destination(job, path, format);
	return true;
}

static const char *default_path(const struct job *job, const struct format *format,
                                struct error *error)
{
	const char *path = format_usual_path(format, job->host);

	if (!path)
		fail(error, "the default path for %s is below %s, which is not set; give a path",
		     format->name, format->usual_path[0] == '@' ? "CONDA_PREFIX" : "HOME");
	return path;
}

static bool add_for_pkg_config(struct job *job, struct error *error)
{
	const struct options *options = job->context.options;
	const struct format *format = format_named("pkg-config", NULL);

	if (options->operands.count || options->format.count)
		return fail(error, "--pkg-config chooses the path and the format, so give neither");

	const char *path = default_path(job, format, error);

	return path && add_path(job, pkg_config_place(job->host, path), format, error);
}

static bool read_destinations(struct job *job, struct error *error)
{
	const struct options *options = job->context.options;
	struct strlist paths = options->operands;
	const struct format *named = NULL;

	if (options->pkg_config.count)
		return add_for_pkg_config(job, error);
	if (options->format.count && !(named = format_named(last(options->format), error)))
		return false;
	if (!named && (!paths.count || strlist_has(paths, "-")))
		return fail(
			error,
			"give a path such as ~/.theanorc, --pkg-config, or --format with one of %s",
			strlist_join(format_names(), ", "));
	if (!paths.count && !(paths = STRLIST(default_path(job, named, error))).count)
		return false;
	if (options->json.count && strlist_has(paths, "-"))
		return fail(error, "--json and - both write to stdout; use only one");
	for_each (const char, operand, paths)
		if (!add_path(job, operand, named, error))
			return false;
	return true;
}

/* Every file of one call is written from one stack, so Theano's needs narrow the choice for all. */
static bool choose_stack(struct job *job)
{
	struct context *context = &job->context;
	const struct format *rc = NULL;
	bool needs_cudnn = false;

	context->request.has_prefix = true;
	for_each (struct destination, destination, job->destinations) {
		const struct format *format = destination->format;

		if (format->of_target)
			continue;
		rc = format_is_merged(format) ? format : rc;
		needs_cudnn |= !format_is_merged(format);
		context->request.has_prefix &=
			format->is_folder || (format->is_for_projects && !context->machine->root);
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

static void print_outcome(const struct job *job, const struct destination *destination)
{
	const struct options *options = job->context.options;
	const struct stack *stack =
		format_is_merged(destination->format) ? job->theano.stack : job->selection.stack;

	if (str_eq(destination->path, "-"))
		fputs(destination->content, stdout);
	/* patch has to accept it, so nothing in it is masked. */
	if (destination->diff)
		fputs(text_printable(destination->diff), stdout);
	if (str_eq(destination->outcome, "outdated") && options->check.count)
		remark("%s%s is out of date", destination->path,
		       destination->prefix && !destination->format->is_folder
		               ? ", or its prefix of links,"
		               : "");
	else if (destination->outcome && !options->dry_run.count && !options->check.count)
		say(stdout, "%s %s for %s\n", destination->outcome, destination->path,
		    destination->format->of_target ? target_label(job->context.inventory->target)
		                                   : stack_label(stack));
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
		json_array_append_new(
			files,
			json_pack(
				"{so ss ss so so so}", "path", json_text(destination->path),
				"format", destination->format->name, "status", destination->outcome,
				"backup", json_text(destination->backup), "notes",
				json_texts(destination->notes), "prefix",
				json_text(destination->prefix ? destination->prefix->path : NULL)));
	return files;
}

static bool prepare_all(const struct job *job, const struct sources *sources, struct batch *batch,
                        struct error *error)
{
	for_each (struct destination, destination, job->destinations)
		if (!destination_prepare(destination, sources, batch, error))
			return false;
	return true;
}

static bool write_all_or_none(const struct job *job, const struct sources *sources,
                              struct error *error)
{
	struct strlist places = { 0 };
	struct batch batch;

	for_each (struct destination, destination, job->destinations)
		strlist_add_all(&places, destination_places(destination));

	bool is_done = batch_begin(&batch, places, error) &&
	               prepare_all(job, sources, &batch, error) && batch_commit(&batch, error);

	batch_end(&batch);
	strlist_add_all(&job->destinations.items[0]->notes, batch.notes);
	return is_done;
}

static int by_architecture(const void *a, const void *b)
{
	const struct gpu *first = *(const struct gpu *const *)a;
	const struct gpu *second = *(const struct gpu *const *)b;

	return first->sm != second->sm ? first->sm - second->sm
	                               : strcmp(gpu_label(first), gpu_label(second));
}

/* The same GPUs in another order give the same file. */
static const struct target *target_to_write_for(const struct inventory *inventory)
{
	struct target *target = COPY(problem_for(inventory->target, NULL).target);

	list_sort(&target->gpus, by_architecture);
	return target;
}

static int write_destinations(struct job *job)
{
	const struct options *options = job->context.options;
	struct sources sources = { &job->context, job->selection.stack, job->theano,
		                   target_to_write_for(job->context.inventory) };
	bool only_compares = options->dry_run.count || options->check.count;
	bool is_outdated = false;
	struct error error;

	for_each (struct destination, destination, job->destinations)
		if (!destination_render(destination, &sources, &error))
			return report_error(&error);
	if (only_compares ? !prepare_all(job, &sources, NULL, &error)
	                  : !write_all_or_none(job, &sources, &error))
		return report_error(&error);
	for_each (struct destination, destination, job->destinations) {
		destination_finish(destination);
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

static size_t count_for_target(const struct job *job)
{
	size_t count = 0;

	for_each (struct destination, destination, job->destinations)
		count += destination->format->of_target != NULL;
	return count;
}

static bool check_target(const struct target *target, struct error *error)
{
	for_each (struct mismatch, mismatch, fit_driver_to_gpus(target))
		return fail(error, "%s %s, so no release works there", driver_label(target->driver),
		            mismatch_text(mismatch));
	for_each (struct gpu, gpu, target->gpus)
		if (!gpu->sm)
			return fail(error, "the architecture of %s is unknown; name it with --arch",
			            gpu_label(gpu));
	return target->gpus.count ||
	       fail(error, "constraints are for a GPU, and none was found; name one with --gpu or "
	                   "--target");
}

int write_command(const struct options *options)
{
	struct job job = { 0 };
	struct error error;

	if (!context_open(&job.context, options, &error))
		return report_error(&error);
	job.host = job.context.machine->root ? machine_open(NULL, &error) : job.context.machine;
	if (!read_destinations(&job, &error))
		return report_error(&error);

	bool needs_stack = count_for_target(&job) < job.destinations.count;

	if (!(needs_stack ? context_scan : context_scan_driver)(&job.context, &error) ||
	    (count_for_target(&job) && !check_target(job.context.inventory->target, &error)))
		return report_error(&error);
	return !needs_stack || choose_stack(&job) ? write_destinations(&job)
	                                          : report_no_stack(&job.context, job.selection);
}
