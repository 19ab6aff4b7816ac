#include "diagnose/python/pin_faults.h"

#include "base/path.h"
#include "catalog/products.h"
#include "diagnose/python/gpu_packages.h"
#include "diagnose/python/python_rule.h"
#include "packages/spec.h"
#include "remedy/extension_steps.h"
#include "scan/binary/identity.h"
#include "scan/python/imports.h"
#include "scan/python/metadata.h"
#include "scan/python/package_files.h"

/* A package's own pin counts before that of the cuda-toolkit that it asks for. */
static struct requirement_list pins_on(const struct inventory *inventory,
                                       const struct python *python, const struct package *package,
                                       const struct package *library)
{
	struct requirement_list own = package_requirements(inventory, python, package);
	const struct requirement *indirect = requirement_on(own, "cuda_toolkit");

	if (requirement_on(own, library->name) || !indirect || indirect->is_optional)
		return own;

	const struct package *toolkit = package_named(python->packages, "cuda_toolkit");

	return toolkit ? package_requirements(inventory, python, toolkit) : own;
}

/* Another framework that takes the installed release, and would not take the pinned one. */
static const struct framework *rival_for(const struct examination *exam,
                                         const struct package *library,
                                         const struct requirement *pin)
{
	const struct python *python = exam->consumer->python;

	for_each (struct framework, other, python->frameworks) {
		struct requirement_list pins =
			pins_on(exam->inventory, python, other->package, library);
		const struct requirement *theirs = requirement_on(pins, library->name);
		const char *exact = spec_pin(pin->spec);

		if (theirs && !requirement_broken(pins, library->name, library->version) &&
		    (exact ? !requirement_allows(theirs, exact) : str_starts(theirs->spec, "==")))
			return other;
	}
	return NULL;
}

const char *requirement_unmet_text(const struct requirement *pin, const struct package *installed)
{
	return str_fmt("asks for %s, but %s installed", requirement_text(pin),
	               installed ? str_fmt("%s is", installed->version) : "that is not");
}

const char *package_from_outside(const struct python *python, const struct package *package)
{
	return package && !path_within(package->root, python->prefix)
	               ? str_fmt("Python takes %s from %s", package_name(package), package->root)
	               : NULL;
}

static void report_pin(struct examination *exam, const struct package *library,
                       const struct requirement *pin)
{
	const struct python *python = exam->consumer->python;
	const struct framework *rival = rival_for(exam, library, pin);
	struct finding *finding = exam_report(exam, "wrong-python-package", SEVERITY_WARNING, "%s",
	                                      requirement_unmet_text(pin, library));

	finding->names = STRLIST(library->record);
	finding_show(finding, "every symbol resolves, but its makers did not test this release");
	finding->steps = STEPS(step_for_packages(
		STEP_INSTALL, installer_of_python(exam->inventory->machine, python, library),
		STRLIST(requirement_text(pin))));
	if (rival)
		finding->steps =
			advice_agreement(exam->inventory, python, rival, exam->consumer->label);
}

void check_library_pins(struct examination *exam)
{
	const struct python *python = exam->consumer->python;
	const struct package *package = consumer_package(exam->consumer);
	struct map seen = { 0 };

	if (!package || exam->process->undefined.count ||
	    findings_reach(exam->findings, SEVERITY_ERROR))
		return;
	for_each (struct load, load, exam->process->loads) {
		const struct listed_library *listed =
			load->object && is_cuda_library(load->lookup.name)
				? contents_listing(exam->inventory->machine,
		                                   python_contents(exam->inventory, python),
		                                   load->lookup.path)
				: NULL;

		if (!listed || !map_first_visit(&seen, listed->package->record))
			continue;

		const struct package *library = listed->package;
		const struct requirement *pin =
			requirement_broken(pins_on(exam->inventory, python, package, library),
		                           library->name, library->version);

		if (pin)
			report_pin(exam, library, pin);
	}
}

/* With the limits that the table knows, and that the package does not state. */
static struct requirement_list binding_pins(const struct package *package,
                                            struct requirement_list stated)
{
	const struct product *product = product_named(package->name);
	struct requirement_list pins = { 0 };

	for_each (struct requirement, pin, stated)
		if (requirement_is_binding(pin))
			list_add(&pins, pin);
	for_each (const struct product_limit, limit,
	          product ? product->limits : (struct product_limit_list){ 0 })
		if (limit->needs && spec_allows(limit->version, package->version)) {
			struct requirement *pin = requirement_parse(limit->needs);

			pin->is_optional = true;
			list_add(&pins, pin);
		}
	return pins;
}

struct requirement_list requirements_unmet(const struct inventory *inventory,
                                           const struct package *package)
{
	const struct python *python = inventory->python;
	struct requirement_list pins =
		binding_pins(package, package_requirements(inventory, python, package));
	struct requirement_list unmet = { 0 };

	for_each (struct requirement, pin, pins) {
		const struct package *installed = package_named(
			pin->build ? python->conda_packages : python->packages, pin->name);

		if (installed ? requirement_broken(pins, pin->name, installed->version) == pin
		              : !pin->is_optional && !pin->build)
			list_add(&unmet, pin);
	}
	return unmet;
}

static bool installs(const struct finding *finding, const char *name)
{
	for_each (struct step, step, finding->steps)
		for_each (const char, word, step->packages)
			if (str_eq(package_name_tidy(package_name_at(word)), name))
				return true;
	return false;
}

/* A pin adds nothing to an error that has a fix of its own for the two packages. */
static bool is_reported(const struct diagnosis *diagnosis, const struct package *package,
                        const struct package *pinned)
{
	for_each (struct finding, finding, diagnosis->findings) {
		bool is_own = finding_package(finding) == package;

		if ((is_own && strlist_has(finding->names, pinned->record)) ||
		    (finding->severity == SEVERITY_ERROR &&
		     (installs(finding, pinned->name) ||
		      (is_own && (package_is_component(pinned) || product_named(pinned->name))))))
			return true;
	}
	return false;
}

static const struct finding_subject *subject_for(const struct diagnosis *diagnosis,
                                                 const struct package *package)
{
	const struct consumer *consumer = consumer_of(diagnosis, package);

	return consumer ? consumer->subject
	                : MAKE(struct finding_subject, package_label(package), package);
}

/*
 * A stated pin may be mere caution. The table has a limit only where the package breaks. The other
 * optional pins are those of extras, which have a marker, and conda's constraints.
 */
static bool is_known_limit(const struct requirement *pin)
{
	return pin->is_optional && !pin->marker && !pin->build && is_shared_package(pin->name);
}

static enum severity severity_of(const struct requirement *pin)
{
	if (is_known_limit(pin))
		return SEVERITY_ERROR;
	/* Nothing records whether an extra was asked for, so its pin is only a hint. */
	return pin->is_optional && pin->marker ? SEVERITY_NOTE : SEVERITY_WARNING;
}

static void report_other_pin(struct diagnosis *diagnosis, const struct package *package,
                             const struct requirement *pin, const struct package *pinned)
{
	struct finding *finding = finding_about(
		&diagnosis->findings, subject_for(diagnosis, package), "wrong-python-package",
		severity_of(pin),
		pinned && is_known_limit(pin) ? str_fmt("needs %s, but %s is installed",
	                                                requirement_text(pin), pinned->version)
					      : requirement_unmet_text(pin, pinned));

	finding->names = STRLIST(pinned ? pinned->record : NULL);
	strlist_add(&finding->evidence, package_from_outside(diagnosis->inventory->python, pinned));
	finding->steps =
		advice_for_pin(diagnosis->inventory, diagnosis->inventory->python, package, pin);
}

/* Another variant serves too, as onnxruntime-gpu does for onnxruntime. */
static bool lacks_framework(const struct diagnosis *diagnosis, const struct requirement *pin)
{
	const struct product *product = product_named(pin->name);

	for_each (struct finding, finding, diagnosis->findings)
		if (installs(finding, pin->name))
			return false;
	return product && !package_named(diagnosis->inventory->python->packages, product->names) &&
	       !python_framework(diagnosis->inventory->python, product_key(product));
}

/* A GPU package's other dependencies often work if too new, but seldom if too old. */
static bool concerns_gpu(const struct map *gpu, const struct package *package,
                         const struct requirement *pin, const struct package *pinned)
{
	return map_get(gpu, pin->name) ||
	       (map_get(gpu, package->name) &&
	        (is_shared_package(pin->name) ||
	         version_compare(spec_lowest(pin->spec), version_parse(pinned->version)) > 0));
}

/* Many requirements serve only some features. A missing one counts if the import needs it. */
static bool import_needs(const struct diagnosis *diagnosis, const struct package *package,
                         const char *name)
{
	struct machine *machine = diagnosis->inventory->machine;
	const struct python *python = diagnosis->inventory->python;

	for_each (const char, module, package_modules(machine, python, package))
		for_each (const char, other, trace_import(machine, python, module)->modules)
			if (str_eq(package_name_tidy(other), name))
				return !python_has_module(machine, python, other);
	return false;
}

static void report_absent(struct diagnosis *diagnosis, const struct package *package,
                          const struct requirement *pin)
{
	const struct inventory *inventory = diagnosis->inventory;

	finding_about(&diagnosis->findings, subject_for(diagnosis, package), "component-missing",
	              SEVERITY_ERROR, str_fmt("imports %s, which is not installed", pin->name))
		->steps = advice_for_pin(inventory, inventory->python, package, pin);
}

static void check_pins_of(struct diagnosis *diagnosis, const struct package *package,
                          const struct map *gpu)
{
	for_each (struct requirement, pin, requirements_unmet(diagnosis->inventory, package)) {
		const struct package *pinned =
			package_named(diagnosis->inventory->python->packages, pin->name);

		if (pinned ? concerns_gpu(gpu, package, pin, pinned) &&
		                     !is_reported(diagnosis, package, pinned)
		           : lacks_framework(diagnosis, pin))
			report_other_pin(diagnosis, package, pin, pinned);
		else if (!pinned && map_get(gpu, package->name) && !product_named(pin->name) &&
		         import_needs(diagnosis, package, pin->name))
			report_absent(diagnosis, package, pin);
	}
}

/* Most packages have nothing to do with the GPU, and their requirements need no parsing. */
static bool mentions_any(const struct inventory *inventory, const struct package *package,
                         const struct map *names)
{
	for_each (const char, name, package_mentions(inventory, inventory->python, package))
		if (map_get(names, name))
			return true;
	return map_get(names, package->name);
}

void check_pins(struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct map gpu = gpu_packages(diagnosis);
	struct map with_absent = map_copy(&gpu);
	struct map seen = { 0 };

	if (!gpu.count)
		return;
	for_each (const struct product, product, products())
		map_first_visit(&with_absent, product_key(product));
	for_each (struct package, package, inventory->python->packages)
		if (map_first_visit(&seen, package->name) &&
		    (!diagnosis->imports.count || consumer_of(diagnosis, package)) &&
		    mentions_any(inventory, package, &with_absent))
			check_pins_of(diagnosis, package, &gpu);
}
