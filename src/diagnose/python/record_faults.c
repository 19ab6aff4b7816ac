#include "diagnose/python/record_faults.h"

#include "base/path.h"
#include "diagnose/process/examination.h"
#include "plan/build.h"
#include "remedy/advice.h"
#include "remedy/blame.h"
#include "remedy/extension_steps.h"
#include "replay/import.h"
#include "scan/binary/identity.h"
#include "scan/python/metadata.h"

static const struct package *other_of(const struct overlap *overlap, const struct package *one)
{
	return overlap->packages[0] == one ? overlap->packages[1] : overlap->packages[0];
}

static void show_overlap(struct finding *finding, const struct overlap *overlap)
{
	size_t more = overlap->files.count - 1;

	list_add(&finding->names, overlap->files.items[0]);
	finding_show(finding, "both list %s%s", overlap->files.items[0],
	             more ? str_fmt(" and %zu more", more) : "");
	if (overlap->on_disk)
		finding_show(finding, "the copy on disk is that of %s",
		             package_label(overlap->on_disk));
}

static bool wants(const struct examination *exam, const struct package *package)
{
	const struct consumer *consumer = exam->consumer;

	if (consumer->framework &&
	    framework_wants(exam->inventory, consumer->python, consumer->framework, package))
		return true;
	return package == consumer_package(consumer) ||
	       version_agrees(package_cuda(package), exam->cuda, 1);
}

/* Other findings about the same folder are merged into this one, and make it an error. */
void check_overwritten(struct examination *exam)
{
	const struct python *python = exam->consumer->python;
	struct machine *machine = exam->inventory->machine;

	if (!consumer_package(exam->consumer))
		return;

	const struct contents *contents = python_contents(exam->inventory, python);

	for_each (struct load, load, exam->process->loads) {
		const struct listed_library *listed =
			load->object && !load->inherited && contents->overlaps.count
				? contents_listing(machine, contents, load->lookup.path)
				: NULL;
		const struct overlap *overlap =
			listed ? map_get(&contents->overlaps_by_path, listed->path) : NULL;
		const struct package *intruder = overlap ? overlap->on_disk : NULL;

		if (!intruder || wants(exam, intruder) || !wants(exam, other_of(overlap, intruder)))
			continue;

		struct finding *finding = exam_report(
			exam, "wrong-python-package", SEVERITY_WARNING,
			"uses %s, whose files %s has overwritten",
			package_label(other_of(overlap, intruder)), package_label(intruder));

		show_overlap(finding, overlap);
		finding->fault = fault_in_folder_of(machine, load->lookup.path);
		finding->steps = advice_restore(exam->inventory, python,
		                                other_of(overlap, intruder), intruder);
	}
}

static bool is_named_by_finding(const struct diagnosis *diagnosis, const char *name)
{
	for_each (struct finding, finding, diagnosis->findings)
		if (strlist_has(finding->names, name))
			return true;
	return false;
}

static void note_overlaps(struct diagnosis *diagnosis, const struct contents *contents)
{
	for_each (struct overlap, overlap, contents->overlaps) {
		if (!is_cuda_library(overlap->files.items[0]) ||
		    is_named_by_finding(diagnosis, overlap->files.items[0]))
			continue;

		const struct package *kept = overlap->on_disk;
		struct finding *finding = finding_add(
			&diagnosis->findings, "wrong-python-package", SEVERITY_NOTE,
			"%s and %s own the same files%s", package_label(overlap->packages[0]),
			package_label(overlap->packages[1]),
			kept ? str_fmt("; those on disk are from %s", package_name(kept)) : "");

		finding->subject = MAKE(struct finding_subject, package_label(overlap->packages[0]),
		                        overlap->packages[0]);
		show_overlap(finding, overlap);
		if (kept)
			finding->steps =
				advice_restore(diagnosis->inventory, diagnosis->inventory->python,
			                       kept, other_of(overlap, kept));
	}
}

static void note_lost_files(struct diagnosis *diagnosis, const struct contents *contents)
{
	struct map seen = { 0 };

	for_each (struct listed_library, listed, contents->of_components) {
		const char *label = package_label(listed->package);

		if (fs_exists(diagnosis->inventory->machine, listed->path) ||
		    !map_first_visit(&seen, label) ||
		    is_named_by_finding(diagnosis, listed->package->record))
			continue;

		struct finding *finding =
			finding_add(&diagnosis->findings, "component-missing", SEVERITY_NOTE,
		                    "%s lists %s, which is gone", label, path_name(listed->path));

		finding->subject = MAKE(struct finding_subject, label, listed->package);
		finding_show(finding, "%s", listed->path);
		finding->steps =
			advice_reinstall(diagnosis->inventory, STRLIST(listed->path), label);
	}
}

static const struct process *replay_library(const struct inventory *inventory, const char *path)
{
	struct process *process = process_new(inventory->loader);

	import_start(inventory, process, inventory->python);
	process_open(process, NULL, path, false);
	return process;
}

static bool links_other_component(const struct inventory *inventory, const char *path)
{
	struct elf_file *file = library_headers(inventory, path);

	for_each (const char, name, file->needed)
		if (is_cuda_library(name) && component_of(name) != component_of(path))
			return true;
	return false;
}

/* Where no framework uses NVIDIA's wheels, they are there for the user's own code. */
static void check_wheels_agree(struct diagnosis *diagnosis, const struct contents *contents)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct map failed = { 0 };

	for_each (struct listed_library, listed, contents->of_components) {
		const struct package *package = listed->package;

		if (package->is_of_conda || map_get(&failed, package->record) ||
		    !is_cuda_library(listed->path) ||
		    !links_other_component(inventory, listed->path))
			continue;

		const struct process *process = replay_library(inventory, listed->path);

		if (!process->undefined.count ||
		    !component_of_symbol(process->undefined.items[0]->name))
			continue;

		struct consumer *consumer = consumer_add(
			&diagnosis->consumers, (struct consumer){ .name = package_name(package),
		                                                  .version = package->version,
		                                                  .python = inventory->python,
		                                                  .cuda = package_cuda(package) });

		map_first_visit(&failed, package->record);
		findings_add_all(&diagnosis->findings,
		                 examine_symbols(inventory, consumer, process));
	}
}

void check_records(struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis->inventory->python;
	const struct contents *contents = python_contents(diagnosis->inventory, python);

	if (!python_uses_cuda(python))
		check_wheels_agree(diagnosis, contents);
	note_overlaps(diagnosis, contents);
	note_lost_files(diagnosis, contents);
}

/* A package that uses the wheel, other than NVIDIA's own wheels; or NULL. */
static const struct package *user_of(const struct examination *exam, const struct package *wheel)
{
	for_each (struct package, user,
	          packages_needing(exam->inventory, exam->consumer->python, wheel->name))
		if (!wheel_component(user->name))
			return user;
	return NULL;
}

static void report_leftover(struct examination *exam, const struct load *load,
                            const struct package *wheel, const char *own)
{
	const struct package *user = user_of(exam, wheel);
	struct finding *finding = exam_report(
		exam, "lib-shadowed", user ? SEVERITY_NOTE : SEVERITY_WARNING,
		"will load %s from %s instead of its own", path_name(own), package_label(wheel));

	finding_show(finding, "loaded: %s", load->lookup.path);
	finding_show(finding, "its own: %s", own);
	finding->steps = STEPS(
		user ? step_advise("%s needs that wheel, so give it an environment of its own",
	                           package_name(user))
		     : step_for_packages(STEP_UNINSTALL,
	                                 installer_of_python(exam->inventory->machine,
	                                                     exam->consumer->python, wheel),
	                                 STRLIST(package_name(wheel))));
}

/* An upgrade to CUDA 13 leaves CUDA 12's wheels, of which some have the same SONAME and win. */
void check_leftover_wheels(struct examination *exam)
{
	struct machine *machine = exam->inventory->machine;
	const struct python *python = exam->consumer->python;

	if (!exam->consumer->framework)
		return;
	for_each (struct load, load, exam->process->loads) {
		const char *name = path_name(load->lookup.name);

		if (!load->object || load->inherited || !is_cuda_library(name) ||
		    won_by_variable(&load->lookup))
			continue;

		const char *own = wheel_library(machine, python, name);
		const struct listed_library *listed =
			own && !fs_same(machine, own, load->lookup.path)
				? contents_listing(machine,
		                                   python_contents(exam->inventory, python),
		                                   load->lookup.path)
				: NULL;

		if (listed && version_differs(package_cuda(listed->package), exam->cuda, 1))
			report_leftover(exam, load, listed->package, own);
	}
}
