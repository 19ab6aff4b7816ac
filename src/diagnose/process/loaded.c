#include "diagnose/process/loaded.h"

#include "base/path.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "replay/import.h"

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

/* A dispatcher that a wheel bundles without sub-libraries takes those of another cuDNN. */
static bool is_lone_dispatcher(const struct inventory *inventory, const struct load *load)
{
	return str_starts(path_name(load->lookup.path), "libcudnn-") &&
	       !fs_list(inventory->machine, real_dir_of(inventory, load), "libcudnn_")->names.count;
}

void check_cudnn_parts(struct examination *exam)
{
	const struct inventory *inventory = exam->inventory;
	const struct load *first = NULL;
	const struct load *stray = NULL;

	for_each (struct load, load, exam->process->loads) {
		if (!load->object || !is_library_of(load->lookup.path, "libcudnn") ||
		    is_lone_dispatcher(inventory, load))
			continue;
		first = first ? first : load;
		if (!stray && !str_eq(real_dir_of(inventory, load), real_dir_of(inventory, first)))
			stray = load;
	}
	if (!stray || (first->inherited && stray->inherited))
		return;

	const struct load *culprit =
		won_by_variable(&first->lookup) && !won_by_variable(&stray->lookup) ? first : stray;
	const struct cudnn *a = inventory_cudnn_of(inventory, first->lookup.path);
	const struct cudnn *b = inventory_cudnn_of(inventory, stray->lookup.path);
	struct finding *finding =
		exam_report(exam, "cudnn-sublib-mix",
	                    a != b && cudnn_is_same_build(a, b) ? SEVERITY_WARNING : SEVERITY_ERROR,
	                    "%s parts of two cuDNNs", exam->is_running ? "has loaded" : "can load");

	finding_show(finding, "%s, by %s", describe_file(inventory, first->lookup.path),
	             first->lookup.via);
	finding_show(finding, "%s, by %s", describe_file(inventory, stray->lookup.path),
	             stray->lookup.via);
	finding->names = STRLIST(path_name(first->lookup.path), path_name(stray->lookup.path));
	finding->fault = fault_in_folder_of(inventory->machine, culprit->lookup.path);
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

	if (!load->object || load->inherited || !is_cuda_library(name) ||
	    is_library_of(name, "libcuda") || !won_by_variable(&load->lookup))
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

/* The steps to install another cuDNN, and to make the loader find it first. */
static struct step_list steps_for_other_cudnn(const struct examination *exam,
                                              const struct load *load)
{
	struct machine *machine = exam->inventory->machine;
	const struct python *python = exam->consumer->python;
	struct recipient recipient = exam_recipient(exam, load->needed_by);
	const char *soname =
		str_fmt("libcudnn.so.%d", library_name_version(load->lookup.name).part[0]);
	const char *wheel =
		python && !recipient.finds_wheels ? wheel_library(machine, python, soname) : NULL;
	const struct cudnn *own = wheel ? inventory_cudnn_of(exam->inventory, wheel) : NULL;

	/* The right one may be there already, with the system's in its way. */
	if (own && !fs_same(machine, wheel, load->lookup.path) &&
	    version_agrees(own->built_for, exam->cuda, 1))
		return STEPS(step_add_path(machine, "LD_LIBRARY_PATH", STRLIST(path_dir(wheel))));
	return advice_library(&recipient, soname);
}

void check_cudnn_build(struct examination *exam)
{
	const struct load *core;
	struct version built_for = process_cudnn_built_for(exam->process, &core);
	const struct load *front = process_find(exam->process, "libcudnn.so*");

	if (!version_differs(built_for, exam->cuda, 1) ||
	    (core->inherited && exam_shares_cuda(exam)))
		return;
	if (!front || !front->object ||
	    !str_eq(real_dir_of(exam->inventory, front), real_dir_of(exam->inventory, core)))
		front = core;

	struct finding *finding =
		exam_report(exam, "cudnn-build-incompatible", SEVERITY_ERROR,
	                    "uses CUDA %d, but %s a cuDNN built for CUDA %d", exam->cuda.part[0],
	                    exam->is_running ? "has loaded" : "will load", built_for.part[0]);

	exam_blame(exam, finding, front, steps_for_other_cudnn(exam, front));
	finding->fault = fault_in_folder_of(exam->inventory->machine, front->lookup.path);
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
	finding->fault = fault_in_folder_of(exam->inventory->machine, load->lookup.path);
}

static bool is_shared_cuda_library(const struct load *load)
{
	const char *name = path_name(load->lookup.name);

	return load->object && !load->at_run_time && is_cuda_library(name) &&
	       !is_library_of(name, "libcuda") &&
	       str_eq(library_stem(name), component_of(name)->library) &&
	       str_starts(name, str_fmt("%s.so.", library_stem(name)));
}

static void show_request(const struct examination *exam, struct finding *finding,
                         const struct load *load)
{
	finding_show(finding, "%s, for %s", describe_file(exam->inventory, load->lookup.path),
	             path_name(load->needed_by->file->path));
}

/* Python's packages each keep to their own libraries; the parts of one program share handles. */
void check_two_majors(struct examination *exam)
{
	struct finding *finding = NULL;
	struct strlist names = { 0 };
	struct map firsts = { 0 };

	for_each (struct load, load, exam->process->loads) {
		if (exam->consumer->python || !is_shared_cuda_library(load))
			continue;

		const struct component *component = component_of(load->lookup.name);
		const struct load *first = map_get(&firsts, component->library);

		if (!first)
			map_put(&firsts, component->library, load);
		if (!first || !version_differs(library_name_version(first->lookup.name),
		                               library_name_version(load->lookup.name), 1))
			continue;
		if (!finding)
			finding = exam_report(exam, "soname-major-mismatch", SEVERITY_WARNING, "%s",
			                      "");
		strlist_add_new(&names, component->name);
		finding_set_subject(finding, finding->subject,
		                    str_fmt("loads two majors of %s", strlist_enumerate(names)));
		finding->leaves_doubt = true;
		finding->steps = STEPS(step_advise(
			"build it and its libraries against one stack, under `cudacfg run`; "
			"`cudacfg check DIR` names what a build takes from elsewhere"));
		show_request(exam, finding, first);
		show_request(exam, finding, load);
	}
}
