#include "cli/cli.h"

#include "base/path.h"
#include "base/text.h"
#include "catalog/gpus.h"
#include "cli/input.h"
#include "cli/report.h"
#include "diagnose/image/container_driver.h"
#include "host/filetree.h"
#include "remedy/dockerfile.h"
#include "scan/gpu/driver.h"
#include "theano/theano_rule.h"

int report_error(const struct error *error)
{
	remark("%s", error->message);
	return STATUS_ERROR;
}

int status_for(struct finding_list findings, enum severity fails_from)
{
	if (findings_reach(findings, fails_from))
		return STATUS_FAILED;
	return findings_unexamined(findings) ? STATUS_SKIPPED : STATUS_OK;
}

const char *context_path(const struct context *context, const char *path)
{
	const struct machine *machine = context->machine;

	if (path && machine->root && *machine->root && path_within(path, machine->root))
		return path_join("/", path + strlen(machine->root));
	return path;
}

static struct strlist gpu_names(const struct options *options)
{
	struct strlist names = { 0 };

	for_each (const char, list, options->gpu)
		strlist_add_all(&names, gpu_names_in(list));
	return names;
}

static bool read_arches(const struct options *options, struct request *request, struct error *error)
{
	if (options->arch.count || options->gpu.count || options->target.count)
		request->arches = (struct arch_list){ 0 };
	for_each (const char, list, options->arch)
		if (!arch_parse(&request->arches, list, error))
			return false;
	for_each (const char, name, gpu_names(options)) {
		int sm = gpu_name_to_sm(name, error);

		if (!sm)
			return false;
		arch_add(&request->arches, sm, "");
	}
	return true;
}

static bool read_with(const struct options *options, struct request *request, struct error *error)
{
	struct error cause;

	for_each (const char, list, options->with)
		if (!wanted_parse(&request->with, list, &cause))
			return fail(error, "--with: %s", cause.message);
	return true;
}

static bool read_request(struct context *context, struct error *error)
{
	const struct options *options = context->options;
	struct machine *machine = context->machine;
	struct request *request = &context->request;
	const char *cuda = context_path(context, last(options->cuda));
	const char *cudnn = context_path(context, last(options->cudnn));

	*request = context->settings.request;
	request->no_pin = options->no_pin.count;
	if (cudnn && (request->no_cudnn = means_no_cudnn(cudnn))) {
		request->cudnn.spec = NULL;
		cudnn = NULL;
	}

	const char *ccbin = str_or(last(options->ccbin), request->ccbin);

	if (ccbin && !(request->ccbin = compiler_locate(machine, ccbin)))
		return fail(error, "the host compiler %s is not a program", ccbin);
	return (!cuda || constraint_set(&request->cuda, machine, cuda, "--cuda", error)) &&
	       (!cudnn || constraint_set(&request->cudnn, machine, cudnn, "--cudnn", error)) &&
	       (!options->force_inlines.count ||
	        force_inlines_parse(last(options->force_inlines), &request->force_inlines,
	                            error)) &&
	       read_with(options, request, error) && read_arches(options, request, error);
}

static bool read_report(struct context *context, struct error *error)
{
	const char *path = last(context->options->target);
	struct node_list nodes = { 0 };

	if (!path)
		return true;
	if (!input_read_reports(path, &nodes, error))
		return false;
	for_each (struct node, node, nodes)
		if (node->problem)
			return fail(error, "--target %s: %s", path, node->problem);
	if (nodes.count > 1)
		return fail(error, "--target %s: it holds %zu reports; give that of one machine",
		            path, nodes.count);
	context->report = nodes.items[0]->target;
	return context->report->processor ||
	       fail(error, "--target %s: the report does not describe its machine", path);
}

/* --driver, --gpu and --arch each replace their part of the report's machine, or of this one. */
static bool read_target(struct context *context, struct error *error)
{
	const struct options *options = context->options;
	struct target *target = target_of_machine(context->inventory);
	struct arch_list arches = { 0 };

	if (context->node) {
		context->inventory->target = target_in_container(context->inventory, context->node);
		return true;
	}
	if (context->report)
		*target = *context->report;
	if (options->driver.count && !target_set_driver(target, last(options->driver), error))
		return false;
	if (options->gpu.count || options->arch.count)
		target_forget_gpus(target);
	for_each (const char, name, gpu_names(options))
		target_add_gpu(target, name, gpu_name_to_sm(name, NULL));
	for_each (const char, list, options->arch)
		arch_parse(&arches, list, NULL);
	for_each (struct arch, arch, arches)
		target_add_gpu(target, NULL, arch->sm);
	context->inventory->target = target;
	return true;
}

bool context_scan_driver(struct context *context, struct error *error)
{
	context->inventory = inventory_begin(context->machine);
	driver_scan(context->inventory);
	return read_target(context, error);
}

bool context_scan_python(struct context *context, struct error *error)
{
	const char *path = last(context->options->python);

	if (!context_scan_driver(context, error))
		return false;
	context->inventory->python = path ? python_read(context->inventory, path, error)
	                                  : python_read_active(context->inventory);
	return !path || context->inventory->python;
}

void option_repeat(struct strlist *words, const char *option, struct strlist arguments)
{
	for_each (const char, argument, arguments)
		strlist_add_all(words, STRLIST(option, argument));
}

static struct strlist shared_options(const struct options *options)
{
	struct strlist words = { 0 };

	option_repeat(&words, "--arch", options->arch);
	option_repeat(&words, "--gpu", options->gpu);
	option_repeat(&words, "--driver", options->driver);
	option_repeat(&words, "--target", options->target);
	option_repeat(&words, "--ccbin", options->ccbin);
	option_repeat(&words, "--search", options->search);
	option_repeat(&words, "--config", options->config);
	return words;
}

static bool open_on(struct context *context, const struct options *options, struct machine *machine,
                    struct error *error)
{
	*context = (struct context){ .options = options,
		                     .machine = machine,
		                     .settings.silenced = context->settings.silenced,
		                     .image = context->image,
		                     .node = context->node };
	if (!machine)
		return false;
	/* An image's settings are not trusted. Of the host's, only the silenced findings concern
	 * it. */
	if ((!machine->tree || options->config.count) &&
	    !settings_load(&context->settings, machine, last(options->config), error))
		return false;
	fs_exclude(machine, context->settings.excluded);
	if (!options->python.count)
		fs_note_named(machine, python_active_prefix(machine));
	return read_request(context, error) && (context->node || read_report(context, error));
}

bool context_open_image(struct context *context, const struct options *options, const char *name,
                        struct error *error)
{
	struct options *for_node = MAKE(struct options, .arch = options->arch, .gpu = options->gpu,
	                                .driver = options->driver, .target = options->target,
	                                .config = options->config, .json = options->json,
	                                .verbose = options->verbose, .strict = options->strict);

	*context = (struct context){ 0 };
	if (!open_on(context, for_node, machine_open(NULL, error), error) ||
	    !context_scan_driver(context, error))
		return false;
	context->node = context->inventory->target;
	dockerfile_begin(machine_of_tree(tree_new()), "");
	context->image =
		image_open(name,
	                   (struct image_request){ context->machine, context->node->processor,
	                                           options->offline.count, options->strict.count,
	                                           show_status },
	                   error);
	return context->image;
}

bool context_enter_image(struct context *context, const struct options *options,
                         struct error *error)
{
	struct image *image = context->image;

	if (image->not_one)
		return fail(error, "%s %s", image->name, image->not_one);
	if (!image_load(image, error))
		return false;
	if (image->unverified)
		remark("the digests of %.1f GB of uncompressed layers were not checked; check "
		       "--strict does that",
		       (double)image->unverified / 1e9);
	dockerfile_begin(image->machine, image->user);
	return open_on(context, options, image->machine, error);
}

bool context_open(struct context *context, const struct options *options, struct error *error)
{
	const char *root = last(options->root);

	*context = (struct context){ 0 };
	if (root && names_image(machine_open(NULL, error), root))
		return context_open_image(context, options, root, error) &&
		       context_enter_image(context, options, error);
	return open_on(context, options, machine_open(root, error), error);
}

bool context_read_requirements(struct context *context, struct error *error)
{
	struct strlist *required = &context->required;
	struct strlist known = STRLIST("gpu", "nvcc", "headers");

	for_each (const char, list, context->options->require) {
		for_each (const char, word, strlist_split(str_lower(list), ", ")) {
			if (!strlist_has(known, word))
				return fail(error,
				            "--require takes gpu, nvcc and headers, not '%s'%s",
				            word, text_suggestion(word, known));
			strlist_add_new(required, word);
		}
	}
	context->request.needs_gpu = strlist_has(*required, "gpu");
	context->request.needs_nvcc = strlist_has(*required, "nvcc");
	context->request.needs_headers = strlist_has(*required, "headers");
	return true;
}

void context_name_python(struct context *context, const char *path)
{
	struct options *options = COPY(context->options);

	options->python = STRLIST(path);
	context->options = options;
}

bool context_scan(struct context *context, struct error *error)
{
	const struct options *options = context->options;
	struct request *request = &context->request;
	struct scan_request scan = { .roots = context->settings.roots,
		                     .python = context_path(context, last(options->python)),
		                     .progress = show_progress,
		                     .may_stop_early = context->scan.may_stop_early };

	scan.named = STRLIST(constraint_is_path(&request->cuda) ? request->cuda.spec : NULL,
	                     constraint_is_path(&request->cudnn) ? request->cudnn.spec : NULL);
	for_each (const char, tree, options->search)
		list_add(&scan.trees, fs_absolute(context->machine, context_path(context, tree)));
	/* All of an image is in memory, so a search of it takes no time. */
	if (context->machine->tree && !scan.trees.count)
		list_add(&scan.trees, "/");
	context->scan = scan;
	request->shared_options = shared_options(options);
	if (!(context->inventory = inventory_scan(context->machine, &scan, error)) ||
	    !read_target(context, error))
		return false;
	keep_children_off_dead_mounts(context->machine);

	const struct python *python = context->inventory->python;

	if (options->theano.count) {
		if (!(context->theano = theano_named(last(options->theano), python, error)))
			return false;
	} else if (!(context->theano = theano_installed(python, false))) {
		context->theano = theano_installed(python, true);
	}
	request->need = context->theano ? theano_need(context->theano) : NULL;
	if (options->python.count && !request->cuda.spec && !request->need)
		request->extends = python_extension_builder(python);
	return true;
}

bool context_start(struct context *context, const struct options *options, struct error *error)
{
	return context_open(context, options, error) && context_scan(context, error);
}

static struct diagnosis *new_diagnosis(const struct context *context)
{
	return MAKE(struct diagnosis, .inventory = context->inventory, .request = &context->request,
	            .silenced = context->settings.silenced,
	            .outside = { theano_rule, context->theano },
	            .pypi_only = context->options->pypi_only.count,
	            .python_is_named = context->options->python.count);
}

struct diagnosis *context_diagnose(const struct context *context)
{
	struct diagnosis *diagnosis = new_diagnosis(context);

	diagnose_machine(diagnosis);
	return diagnosis;
}

static bool read_imports(const struct options *options, struct strlist *modules,
                         struct error *error)
{
	for_each (const char, list, options->import) {
		for_each (const char, module, strlist_split(list, ", \t")) {
			if (str_matches(module, "*[!A-Za-z0-9_.]*|[0-9.]*|*.|*..*"))
				return fail(error,
				            "--import takes the names that Python imports, such as "
				            "flash_attn, not '%s'",
				            module);
			strlist_add_new(modules, module);
		}
	}
	return !options->import.count || modules->count || fail(error, "--import names no module");
}

struct resolver *context_resolver(const struct context *context, const char *project_dir)
{
	const struct driver *driver = context->inventory->target->driver;
	struct version cuda = driver ? driver->cuda : (struct version){ 0 };

	return MAKE(struct resolver, context->machine, project_dir, driver ? driver->version : NULL,
	            cuda,
	            .forbidden = context->options->offline.count ? "--offline was given"
	                         : context->machine->root        ? "the subject is an image"
	                                                         : NULL);
}

/* A gate that asks for a stack is about that stack, whatever Python happens to be on PATH. */
struct diagnosis *context_survey(const struct context *context, bool judges_build,
                                 struct error *error)
{
	const struct inventory *inventory = context->inventory;
	struct diagnosis *diagnosis = new_diagnosis(context);

	if (!read_imports(context->options, &diagnosis->imports, error))
		return NULL;
	if (!inventory->python && (!inventory->in_conda_build || diagnosis->imports.count))
		diagnosis->inferred = inventory_with_likely_python(inventory, context->scan);
	if (diagnosis->imports.count && !diagnosis_python(diagnosis)) {
		fail(error, "--import needs a Python, and none was found; name one with --python");
		return NULL;
	}
	diagnosis->python_is_subject =
		!judges_build && (inventory->python || diagnosis->imports.count);
	diagnosis->python_is_named |= diagnosis->imports.count > 0;
	diagnosis->judges_build = judges_build && !inventory->python;
	diagnosis->inferred_is_aside =
		!diagnosis->imports.count &&
		(request_is_specific(&context->request) || context->request.needs_nvcc ||
	         context->request.needs_headers);
	diagnose_machine(diagnosis);
	return diagnosis;
}

int report_no_stack(const struct context *context, struct selection selection)
{
	struct finding_list findings =
		diagnose_selection(context->inventory, &context->request, selection);

	if (context->options->json.count)
		print_json(json_pack("{sn so}", "selected", "findings", json_findings(findings)));
	if (!context->options->json.count)
		screen_print(stderr, (struct screen){ .findings = findings });
	sign_off("no CUDA and cuDNN could be selected");
	return STATUS_FAILED;
}
