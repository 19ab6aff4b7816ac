#include "diagnose/process/absences.h"

#include "base/path.h"
#include "catalog/containers.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/extension_steps.h"
#include "replay/import.h"

enum absence_kind {
	OFF_THE_PATH,
	OTHER_MAJOR,
	NOWHERE,
	ABSENCE_KINDS,
};

static const char *const absence_ids[] = {
	[OFF_THE_PATH] = "lib-not-on-loader-path",
	[OTHER_MAJOR] = "soname-major-mismatch",
	[NOWHERE] = "component-missing",
};

/* The libraries that are absent in one way, which share a finding. */
struct absence {
	const char *problem; /* of the first: what it is, or the other major that is there */
	struct strlist names, evidence;
	struct strlist records; /* of the packages that list one which is gone */
	struct step_list steps;
	enum severity severity;
};

/* A renamed dispatcher that a wheel bundles does not count: it uses another cuDNN's parts. */
static bool is_cudnn_part(const struct load *load)
{
	return str_starts(load->lookup.name, "libcudnn_") &&
	       str_matches(load->needed_by->file->soname, "libcudnn[._]*");
}

/* Where the file would be if it had come with the one that needs it. */
static const char *beside_requester(struct machine *machine, const struct load *load)
{
	return path_join(path_dir(str_or(fs_real(machine, load->needed_by->file->path), "/")),
	                 load->lookup.name);
}

/* An installed copy that suits this process: a wheel of its own, or one for its CUDA. Or NULL. */
static const char *best_copy(const struct examination *exam, const struct load *load)
{
	const struct inventory *inventory = exam->inventory;
	const struct python *python = exam->consumer->python;
	const char *name = load->lookup.name;
	const char *wheel = python ? wheel_library(inventory->machine, python, name) : NULL;
	struct recipient recipient = exam_recipient(exam, load->needed_by);

	/* A cuDNN cannot use a sub-library of another install. */
	if (is_cudnn_part(load))
		return fs_exists(inventory->machine, beside_requester(inventory->machine, load))
		               ? beside_requester(inventory->machine, load)
		               : NULL;
	/* A framework must get the library from its own packages. */
	if (wheel || framework_brings(&recipient, name))
		return wheel;
	for_each (const char, copy, inventory_copies_of(inventory, name)) {
		const struct cudnn *cudnn = is_library_of(name, "libcudnn")
		                                    ? inventory_cudnn_of(inventory, copy)
		                                    : NULL;

		if (!cudnn || !version_differs(cudnn->built_for, exam->cuda, 1))
			return copy;
	}
	return NULL;
}

/* The record of a package in the consumer's environment that lists the file; or NULL. */
static const struct listed_library *listed_but_gone(const struct examination *exam,
                                                    const struct load *load)
{
	const struct python *python = exam->consumer->python;
	const struct listed_library *listed =
		python ? map_get(&python_contents(exam->inventory, python)->by_name,
	                         path_name(load->lookup.name))
		       : NULL;

	return listed && !fs_exists(exam->inventory->machine, listed->path) ? listed : NULL;
}

static struct step_list steps_to_get(const struct examination *exam, const struct load *load)
{
	const struct inventory *inventory = exam->inventory;
	const char *path =
		str_or(load->lookup.fatal_path, beside_requester(inventory->machine, load));
	struct recipient recipient = exam_recipient(exam, load->needed_by);

	if (!load->lookup.fatal_path && !is_cuda_library(path) && listed_but_gone(exam, load))
		path = listed_but_gone(exam, load)->path;
	if (load->lookup.fatal_path || is_cudnn_part(load) || owner_of(inventory->machine, path))
		return advice_reinstall(
			inventory, STRLIST(path),
			is_cudnn_part(load) ? str_fmt("the cuDNN in %s", path_dir(path)) : path);

	struct step_list steps = { 0 };

	if (exam->consumer->extension && !is_cuda_library(load->lookup.name))
		steps = advice_requirements(inventory, exam->consumer->python,
		                            load->needed_by->file->path);
	return steps.count ? steps : advice_library(&recipient, load->lookup.name);
}

static enum severity severity_of(const struct examination *exam, const struct load *load)
{
	bool opened_by_name = load->at_run_time &&
	                      !strlist_has(load->needed_by->file->needed, load->lookup.name) &&
	                      !strchr(load->lookup.name, '/');

	if (load->for_feature)
		return SEVERITY_WARNING;
	return opened_by_name || exam->consumer->if_unopened == SEVERITY_NOTE
	               ? exam->consumer->if_unopened
	               : SEVERITY_ERROR;
}

static void classify(const struct examination *exam, const struct load *load,
                     struct absence absences[ABSENCE_KINDS])
{
	const struct lookup *lookup = &load->lookup;
	const char *copy = lookup->fatal ? NULL : best_copy(exam, load);
	const struct listed_library *gone = copy ? NULL : listed_but_gone(exam, load);
	const char *other =
		copy || gone || lookup->fatal || is_cudnn_part(load)
			? NULL
			: strlist_first(inventory_other_majors(exam->inventory, lookup->name));
	struct absence *absence = &absences[copy ? OFF_THE_PATH : other ? OTHER_MAJOR : NOWHERE];
	const char *problem = lookup->fatal ? "damaged" : "missing";
	const char *evidence = str_or(
		lookup->fatal, str_fmt("%s needs %s", load->needed_by->file->path, lookup->name));

	if (copy) {
		problem = "installed but not on the loader's path";
		evidence = str_fmt("it is here: %s", describe_file(exam->inventory, copy));
	} else if (other) {
		problem = path_name(other);
		evidence = str_fmt("there is no %s, only %s", lookup->name, other);
	}
	absence->problem = str_or(absence->problem, problem);
	if (severity_of(exam, load) > absence->severity)
		absence->severity = severity_of(exam, load);
	list_add(&absence->names, path_name(lookup->name));
	list_add(&absence->evidence, evidence);
	strlist_add(&absence->records, gone ? gone->package->record : NULL);
	if (gone)
		strlist_add_new(&absence->evidence,
		                str_fmt("%s lists it, but it is gone, as after the uninstall of "
		                        "a package that shared the file",
		                        package_label(gone->package)));
	steps_add_all(&absence->steps,
	              copy ? STEPS(step_add_path(exam->inventory->machine, "LD_LIBRARY_PATH",
	                                         STRLIST(path_dir(copy))))
	                   : steps_to_get(exam, load));
}

static const char *description(const struct absence *absence, enum absence_kind kind)
{
	size_t more = absence->names.count - 1;
	const char *what = str_fmt(
		"%s%s%s", absence->names.items[0],
		more ? str_fmt(" and %zu more %s", more, more > 1 ? "libraries" : "library") : "",
		absence->severity == SEVERITY_WARNING ? " for some of its work" : "");

	if (kind == OTHER_MAJOR)
		return str_fmt("%s; only %s is installed", what, absence->problem);
	return str_fmt("%s, which %s %s", what, more ? "are" : "is", absence->problem);
}

static bool is_reported_elsewhere(const struct examination *exam, const char *name)
{
	const struct consumer *consumer = exam->consumer;
	const struct process *earlier = exam->process->earlier;
	const struct target *target = exam->inventory->target;

	/* Another machine, or a container's node, brings the rest of its driver too. */
	return is_library_of(name, "libcuda") ||
	       (target->driver_is_given && !target->lacks_driver && capability_with(name)) ||
	       (consumer->extension && framework_with_library(name)) ||
	       (consumer->leader && earlier && process_find(earlier, name));
}

void check_absences(struct examination *exam)
{
	const struct framework *framework = exam->consumer->framework;
	struct absence absences[ABSENCE_KINDS] = { 0 };

	for_each (struct load, load, exam->process->loads)
		if (!load->object && !is_reported_elsewhere(exam, load->lookup.name))
			classify(exam, load, absences);
	for (int kind = 0; kind < ABSENCE_KINDS; kind++) {
		const struct absence *absence = &absences[kind];

		if (!absence->names.count)
			continue;

		struct finding *finding =
			exam_report(exam, absence_ids[kind], absence->severity, "needs %s",
		                    description(absence, (enum absence_kind)kind));

		finding->evidence = absence->evidence;
		if (kind == OFF_THE_PATH && framework && framework->facts->preloader)
			finding_show(finding, "code that calls %s() first finds those in wheels",
			             framework->facts->preloader);
		finding->names = absence->names;
		strlist_add_all(&finding->names, absence->records);
		finding->steps = steps_merge(absence->steps);
		finding->leaves_doubt = true;
	}
}
