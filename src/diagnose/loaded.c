/* Libraries that a process gets, but that are the wrong ones. */
#include "diagnose/process.h"

#include "base/path.h"
#include "catalog/cudnn.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "resolve/import.h"

enum {
	MAX_SYMBOLS_SHOWN = 8
};

static const char *real_dir_of(const struct inventory *inventory, const struct load *load)
{
	return path_dir(str_or(fs_real(inventory->machine, load->lookup.path), load->lookup.path));
}

/* The file of the same name as `load` in the folder of `other`, or NULL. */
static const char *counterpart(const struct inventory *inventory, const struct load *load,
                               const struct load *other)
{
	const char *soname = str_or(load->object->file->soname, path_name(load->lookup.path));
	const char *path = path_join(real_dir_of(inventory, other), soname);

	return fs_exists(inventory->machine, path) ? path : NULL;
}

static struct step_list steps_for_mix(const struct inventory *inventory, const struct load *first,
                                      const struct load *stray)
{
	const struct cudnn *cudnn = inventory_cudnn_of(inventory, first->lookup.path);

	if (counterpart(inventory, stray, first))
		return STEPS(step_add_path(inventory->machine, "LD_LIBRARY_PATH",
		                           STRLIST(real_dir_of(inventory, first))));
	if (cudnn && cudnn->faults.count)
		return advice_reinstall_cudnn(inventory, cudnn);
	return STEPS(step_advise("the cuDNN in %s has no %s of its own; take the one in %s off the "
	                         "loader's path, or make both the same release",
	                         real_dir_of(inventory, first), path_name(stray->lookup.path),
	                         real_dir_of(inventory, stray)));
}

void check_cudnn_parts(struct examination *exam)
{
	const struct inventory *inventory = exam->inventory;
	const struct load *first = NULL;
	const struct load *stray = NULL;

	for_each (struct load, load, exam->process->loads) {
		if (!load->object || !is_library_of(load->lookup.path, "libcudnn"))
			continue;
		first = first ? first : load;
		if (!stray && !str_eq(real_dir_of(inventory, load), real_dir_of(inventory, first)))
			stray = load;
	}
	if (!stray)
		return;

	const struct load *culprit =
		won_by_variable(&first->lookup) && !won_by_variable(&stray->lookup) ? first : stray;
	const struct cudnn *a = inventory_cudnn_of(inventory, first->lookup.path);
	const struct cudnn *b = inventory_cudnn_of(inventory, stray->lookup.path);
	struct finding *finding =
		exam_report(exam, "cudnn-sublib-mix",
	                    a != b && cudnn_is_same_build(a, b) ? SEVERITY_WARNING : SEVERITY_ERROR,
	                    "can load parts of two cuDNNs");

	finding_show(finding, "%s, by %s", describe_file(inventory, first->lookup.path),
	             first->lookup.via);
	finding_show(finding, "%s, by %s", describe_file(inventory, stray->lookup.path),
	             stray->lookup.via);
	finding->cause = cause_in_folder_of(inventory->machine, culprit->lookup.path);
	if (won_by_variable(&culprit->lookup))
		blame_search(finding, inventory->machine, &culprit->lookup,
		             counterpart(inventory, culprit, culprit == first ? stray : first));
	else
		finding->steps = steps_for_mix(inventory, first, stray);
}

/* The copy that the requester was shipped with or linked to, if a variable made it lose. */
static const char *displaced_copy(const struct examination *exam, const struct load *load)
{
	const struct python *python = exam->consumer->python;
	const char *name = path_name(load->lookup.name);
	const char *own = load->lookup.displaced;

	if (!load->object || !is_cuda_library(name) || is_library_of(name, "libcuda") ||
	    !won_by_variable(&load->lookup))
		return NULL;
	/* Where cuDNN's own files look for each other is a matter for check_cudnn_parts(). */
	if (is_library_of(name, "libcudnn") &&
	    is_library_of(load->needed_by->file->path, "libcudnn"))
		return NULL;
	if (!own && python)
		own = wheel_library(exam->inventory->machine, python, name);
	return fs_same(exam->inventory->machine, own, load->lookup.path) ? NULL : own;
}

static void report_shadowing(struct examination *exam, const struct load *load, const char *own)
{
	const struct inventory *inventory = exam->inventory;
	bool is_cudnn = is_library_of(own, "libcudnn");
	const struct cudnn *loaded =
		is_cudnn ? inventory_cudnn_of(inventory, load->lookup.path) : NULL;
	const struct cudnn *shipped = is_cudnn ? inventory_cudnn_of(inventory, own) : NULL;
	struct finding *finding =
		exam_report(exam, "lib-shadowed",
	                    is_cudnn && !cudnn_is_same_build(loaded, shipped) ? SEVERITY_ERROR
	                                                                      : SEVERITY_WARNING,
	                    "will load %s from %s instead of its own%s",
	                    loaded ? str_fmt("cuDNN %s", version_label(loaded->install.version))
	                           : path_name(own),
	                    load->lookup.via,
	                    shipped ? str_fmt(" %s", version_label(shipped->install.version)) : "");

	finding_show(finding, "loaded: %s", describe_file(inventory, load->lookup.path));
	finding_show(finding, "its own: %s", describe_file(inventory, path_tidy(own)));
	blame_search(finding, inventory->machine, &load->lookup, own);
}

void check_shadowing(struct examination *exam)
{
	for_each (struct load, load, exam->process->loads) {
		const char *own = displaced_copy(exam, load);

		if (own)
			report_shadowing(exam, load, own);
	}
}

/* A cuDNN in place of the loaded one, which must then be the one that is found. */
static struct step_list steps_for_other_cudnn(const struct examination *exam,
                                              const struct load *load)
{
	struct recipient recipient = exam_recipient(exam, load->needed_by);

	return advice_library(&recipient, str_fmt("libcudnn.so.%d",
	                                          library_name_version(load->lookup.name).part[0]));
}

void check_cudnn_build(struct examination *exam)
{
	const struct load *core;
	struct version built_for = process_cudnn_built_for(exam->process, &core);
	const struct load *front = process_find(exam->process, "libcudnn.so*");

	if (!version_differs(built_for, exam->cuda, 1))
		return;
	if (!front || !front->object ||
	    !str_eq(real_dir_of(exam->inventory, front), real_dir_of(exam->inventory, core)))
		front = core;

	struct finding *finding =
		exam_report(exam, "cudnn-build-incompatible", SEVERITY_ERROR,
	                    "uses CUDA %d, but will load a cuDNN built for CUDA %d",
	                    exam->cuda.part[0], built_for.part[0]);

	exam_blame(exam, finding, front, steps_for_other_cudnn(exam, front));
	finding->cause = cause_in_folder_of(exam->inventory->machine, front->lookup.path);
}

void check_cudnn_minor(struct examination *exam)
{
	const struct framework *framework = exam->consumer->framework;
	const struct load *load;
	const struct cudnn *cudnn = exam_cudnn(exam, &load);

	if (!cudnn || !framework || !framework->facts->checks_cudnn_minor ||
	    cudnn->install.version.count < 2 ||
	    version_compare(version_first(cudnn->install.version, 2), framework->cudnn) >= 0)
		return;

	struct finding *finding =
		exam_report(exam, "cudnn-build-incompatible", SEVERITY_ERROR,
	                    "needs cuDNN %s or later, but will load %s",
	                    version_label(framework->cudnn), version_label(cudnn->install.version));

	exam_blame(exam, finding, load, steps_for_other_cudnn(exam, load));
	finding->cause = cause_in_folder_of(exam->inventory->machine, load->lookup.path);
}

/* The library that should have defined the symbol, or NULL. */
static const struct load *provider_of(const struct examination *exam, const char *symbol)
{
	const struct component *component = component_of_symbol(symbol);

	for_each (struct load, load, exam->process->loads)
		if (component && load->object && component_of(load->lookup.name) == component)
			return load;
	return NULL;
}

static struct step_list steps_for_symbol(const struct examination *exam,
                                         const struct undefined_symbol *symbol,
                                         const struct load *provider)
{
	const char *path = symbol->needed_by->file->path;
	const struct owner *owner = owner_of(exam->inventory->machine, path);
	struct recipient recipient = exam_recipient(exam, symbol->needed_by);
	const char *soname = provider ? path_name(provider->lookup.name) : NULL;
	struct step_list steps = { 0 };

	if (soname && framework_brings(&recipient, soname))
		steps = advice_agreeing_libraries(&recipient, soname, path_name(path));
	if (steps.count)
		return steps;
	if (owner)
		return STEPS(step_advise("%s %s was built against another %s; install releases of "
		                         "the two that were made for each other",
		                         owner->name, str_or(owner->version, ""),
		                         provider ? component_of(provider->lookup.name)->name
		                                  : "PyTorch"));
	if (!component_of_symbol(symbol->name))
		return STEPS(step_advise("build %s again, against the installed PyTorch",
		                         path_name(path)));
	return STEPS(step_manual(
		"cudacfg flags",
		"build again with these, so that headers and libraries come from one install"));
}

static struct finding *report_symbol(struct examination *exam,
                                     const struct undefined_symbol *symbol,
                                     const struct load *provider)
{
	const char *name = symbol->name;
	struct symbol_history history = cudnn_symbol_history(name);
	bool is_removed = provider && history.removed &&
	                  library_name_version(provider->lookup.name).part[0] >= history.removed;
	struct finding *finding;

	if (!component_of_symbol(name))
		finding = exam_report(exam, "wrong-python-package", SEVERITY_ERROR,
		                      "was built for another release of PyTorch");
	else if (is_removed)
		finding = exam_report(exam, "cudnn-api-removed", SEVERITY_ERROR,
		                      "calls %s, which cuDNN %d removed", name, history.removed);
	else
		finding = exam_report(exam, "header-lib-mismatch", SEVERITY_ERROR,
		                      "calls %s, which no loaded library defines%s", name,
		                      history.added ? str_fmt(" (cuDNN %d added it)", history.added)
		                                    : "");
	finding->steps = steps_for_symbol(exam, symbol, provider);
	if (is_removed && !exam->consumer->python)
		finding->steps =
			STEPS(step_manual(str_fmt("cudacfg flags --cudnn '<%d'", history.removed),
		                          "build again with these; it says how to get such a cuDNN "
		                          "if there is none"));
	return finding;
}

/*
 * Frameworks and NVIDIA's libraries call the driver's newer functions only where it has them. A
 * program's own calls count, if this machine's driver is the one that it will meet.
 */
static bool counts(const struct examination *exam, const struct undefined_symbol *symbol)
{
	const struct inventory *inventory = exam->inventory;

	if (component_of_symbol(symbol->name) != component_of("libcuda"))
		return true;
	return !exam->consumer->python && !is_cuda_library(symbol->needed_by->file->path) &&
	       (!process_find(exam->process, "libcuda.so*") ||
	        inventory->target->driver == inventory->driver);
}

void check_symbols(struct examination *exam)
{
	struct undefined_list undefined = { 0 };

	for_each (struct undefined_symbol, symbol, exam->process->undefined)
		if (counts(exam, symbol))
			list_add(&undefined, symbol);
	if (!undefined.count)
		return;

	const struct load *provider = provider_of(exam, undefined.items[0]->name);
	struct finding *finding = report_symbol(exam, undefined.items[0], provider);

	for (size_t i = 0; i < undefined.count && i < MAX_SYMBOLS_SHOWN; i++)
		finding_show(finding, "undefined symbol %s in %s", undefined.items[i]->name,
		             undefined.items[i]->needed_by->file->path);
	if (undefined.count > MAX_SYMBOLS_SHOWN)
		finding_show(finding, "and %zu more", undefined.count - MAX_SYMBOLS_SHOWN);
	if (provider && won_by_variable(&provider->lookup))
		finding->cause =
			cause_in_folder_of(exam->inventory->machine, provider->lookup.path);
}
