#include "explain/by_findings.h"

#include "base/path.h"
#include "base/text.h"
#include "catalog/products.h"
#include "diagnose/process/examination.h"
#include "remedy/script.h"

static void adopt(struct cause *cause, const struct finding *finding,
                  const struct diagnosis *diagnosis)
{
	strlist_add_all(&cause->evidence, finding->evidence);
	if (!finding->steps.count)
		return;
	cause->steps = finding->steps;
	cause->whole_run = findings_variable_steps(diagnosis->findings);
	cause->fix = script_line(cause->steps, cause->whole_run);
}

static void settle_on(struct clue *clue, const struct finding *finding,
                      const struct diagnosis *diagnosis)
{
	adopt(clue_settle(clue, finding->id, finding->message, (struct step_list){ 0 }), finding,
	      diagnosis);
}

static bool is_package(const struct consumer *consumer, const char *name)
{
	const struct package *package = consumer_package(consumer);

	if (!package)
		return false;
	if (consumer->framework)
		return str_eq(consumer->framework->facts->module, name) ||
		       (product_named(name) && product_named(name) == product_named(package->name));
	for_each (const char, file, consumer->extension->files)
		if (str_matches(file, str_fmt("*-packages/%s[/.]*", name)))
			return true;
	return str_eq(package->name, str_lower(name));
}

static const struct consumer *consumer_named(const struct diagnosis *diagnosis, const char *name)
{
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (name && is_package(consumer, name))
			return consumer;
	return NULL;
}

/* The consumer here that the message came from, or NULL. */
static const struct consumer *origin_of(const struct clue *clue, const struct diagnosis *diagnosis)
{
	return consumer_named(diagnosis, clue_fact(clue, "package"));
}

static bool is_about(const struct finding *finding, const struct consumer *consumer)
{
	return consumer && (finding->subject == consumer->subject ||
	                    (consumer->leader && finding->subject == consumer->leader->subject));
}

static bool is_of_a_process(const struct finding *finding)
{
	return finding->subject && finding->subject != &build_subject;
}

static bool is_absence(const struct finding *finding)
{
	return str_matches(finding->id,
	                   "lib-not-on-loader-path|soname-major-mismatch|component-missing");
}

/* The library or header that the message misses, as a finding would name it; or NULL. */
static const char *missed_file(const struct clue *clue)
{
	if (clue_fact(clue, "name"))
		return str_fmt("-l%s", clue_fact(clue, "name"));
	return str_or(clue_fact(clue, "library"), clue_fact(clue, "header"));
}

/* Findings of every kind name files, but only one about its absence means what the log does. */
static bool names_it(const struct finding *finding, const struct clue *clue)
{
	struct strlist names = finding->names;

	if (missed_file(clue))
		return strlist_has(names, missed_file(clue)) &&
		       (is_absence(finding) || clue_cause(clue, finding->id));
	return clue_fact(clue, "symbol") && strlist_has(names, clue_fact(clue, "symbol"));
}

/* A package has search paths of its own, so only the replay of its import can tell. */
static void refute_if_loaded(struct clue *clue, const struct consumer *origin)
{
	const char *library = clue_fact(clue, "library");
	const struct object *object = library && origin && origin->process
	                                      ? map_get(&origin->process->names, library)
	                                      : NULL;

	if (object)
		clue_refute_all(clue,
		                str_fmt("%s here does load %s", origin->label, object->file->path));
}

static bool lacks_library(const struct consumer *consumer, const struct clue *clue)
{
	const char *library = clue_fact(clue, "library");
	const struct load *load =
		library && consumer->process ? process_find(consumer->process, library) : NULL;

	return load && !load->object;
}

/* An extension for another PyTorch lacks many things, and only replacing it cures. Or NULL. */
static const struct finding *other_framework_behind(const struct clue *clue,
                                                    const struct diagnosis *diagnosis,
                                                    const struct finding *named)
{
	const struct consumer *origin = origin_of(clue, diagnosis);

	for_each (struct consumer, consumer, diagnosis->consumers) {
		bool is_meant =
			named ? named->subject == consumer->subject
			      : (!origin || origin == consumer) && lacks_library(consumer, clue);

		for_each (struct finding, finding, consumer_findings(consumer, diagnosis->findings))
			if (is_meant && finding->fault.kind == FAULT_OTHER_FRAMEWORK)
				return finding;
	}
	return NULL;
}

void confirm_named(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct consumer *origin = origin_of(clue, diagnosis);
	const struct finding *named = NULL;

	for_each (struct finding, finding, diagnosis->findings)
		if (is_of_a_process(finding) && names_it(finding, clue) &&
		    (!named || (!is_about(named, origin) && is_about(finding, origin))))
			named = finding;

	const struct finding *deeper = other_framework_behind(clue, diagnosis, named);

	if (deeper || named)
		settle_on(clue, deeper ? deeper : named, diagnosis);
	else
		refute_if_loaded(clue, origin);
}

static bool names_component(const struct finding *finding, const struct component *component)
{
	for_each (const char, name, finding->names)
		if (component_of(name) == component)
			return true;
	return false;
}

void confirm_component(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct consumer *origin = origin_of(clue, diagnosis);
	const char *name = clue_fact(clue, "component");
	const char *symbol = clue_fact(clue, "symbol");
	const struct component *component = name     ? component_named(name)
	                                    : symbol ? component_of_symbol(symbol)
	                                             : NULL;

	for_each (struct finding, finding, diagnosis->findings) {
		bool fits = origin ? is_about(finding, origin)
		                   : is_of_a_process(finding) || !clue->site_dir;

		if (component && fits && finding->severity == SEVERITY_ERROR &&
		    clue_cause(clue, finding->id) && names_component(finding, component)) {
			settle_on(clue, finding, diagnosis);
			return;
		}
	}
}

/* The message says that a package could not load its libraries, and not which. */
void confirm_absence(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct consumer *origin = origin_of(clue, diagnosis);

	for_each (struct finding, finding, diagnosis->findings) {
		if (is_about(finding, origin) && is_absence(finding) && finding->leaves_doubt) {
			settle_on(clue, finding, diagnosis);
			return;
		}
	}
}

/* By the fault that a rule has marked its finding with. Returns the consumer, if there is one. */
static const struct consumer *settle_on_fault(struct clue *clue, const struct diagnosis *diagnosis,
                                              enum fault_kind fault)
{
	const struct consumer *origin = origin_of(clue, diagnosis);

	for_each (struct finding, finding, diagnosis->findings) {
		if (origin && finding->subject == origin->subject && finding->fault.kind == fault) {
			settle_on(clue, finding, diagnosis);
			break;
		}
	}
	return origin;
}

void confirm_other_torch(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct consumer *origin = settle_on_fault(clue, diagnosis, FAULT_OTHER_FRAMEWORK);

	if (origin && origin->extension && origin->leader &&
	    !consumer_findings(origin, diagnosis->findings).count)
		clue_refute(clue, "wrong-python-package",
		            str_fmt("%s here fits %s", origin->label, origin->leader->label));
}

void confirm_partners(struct clue *clue, const struct diagnosis *diagnosis)
{
	settle_on_fault(clue, diagnosis, FAULT_PARTNERS);
}

void confirm_cpu_build(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct consumer *origin = settle_on_fault(clue, diagnosis, FAULT_CPU_BUILD);

	if (origin && origin->framework && origin->framework->cuda.count &&
	    !clue_wants(clue, "partners"))
		clue_refute(clue, "wrong-python-package",
		            str_fmt("%s here is built for CUDA", origin->label));
}

void confirm_ptxas(struct clue *clue, const struct diagnosis *diagnosis)
{
	const char *arch = clue_fact(clue, "arch");

	for_each (struct finding, finding, diagnosis->findings) {
		struct strlist names = finding->names;

		if (clue_cause(clue, finding->id) && strlist_has(names, "ptxas") &&
		    strlist_has(names, str_ndup(arch, strcspn(arch, "af")))) {
			settle_on(clue, finding, diagnosis);
			return;
		}
	}
}

static bool has_gpu_of(const struct clue *clue, const struct target *target)
{
	for_each (struct gpu, gpu, target->gpus)
		if (gpu->sm == clue_sm(clue))
			return true;
	return !clue_sm(clue);
}

/* A log that names no package may be another program's, so then the finding is only a lead. */
void confirm_fit(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct consumer *origin = origin_of(clue, diagnosis);

	if (!has_gpu_of(clue, diagnosis->inventory->target))
		return;
	for_each (struct finding, finding, diagnosis->findings) {
		struct cause *cause = clue_cause(clue, finding->id);

		if (!cause || !str_matches(finding->id, "gpu-arch-unsupported|driver-too-old") ||
		    finding->severity == SEVERITY_NOTE)
			continue;
		if (!finding->subject || is_about(finding, origin)) {
			settle_on(clue, finding, diagnosis);
			return;
		}
		if (!origin && is_of_a_process(finding)) {
			cause->evidence =
				STRLIST(str_fmt("if the log is from it: %s", finding->message));
			adopt(cause, finding, diagnosis);
			return;
		}
	}
}

/* Where the machine's rules see everything, their silence refutes. */
static void refute_by_silence(struct clue *clue, const struct inventory *inventory)
{
	const struct driver *driver = inventory->driver;

	if (driver && driver->kernel_version && driver->library_version)
		clue_refute(clue, "driver-kernel-mismatch", NULL);
	if (driver && driver->kind == DRIVER_REAL) {
		clue_refute(clue, "wrong-libcuda", NULL);
		clue_refute(clue, "libcuda-not-found", NULL);
	}
	if (inventory->target->gpus.count)
		clue_refute(clue, "container-no-gpu", NULL);
}

/* Lacking a GPU is a note or nothing on a machine where nobody needs one, but this log does. */
void confirm_driver(struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct inventory *inventory = diagnosis->inventory;
	const char *state = clue_fact(clue, "state");

	for_each (struct finding, finding, diagnosis->findings) {
		if (!finding->subject && clue_cause(clue, finding->id) &&
		    (state ? strlist_has(finding->names, state)
		           : finding->severity != SEVERITY_WARNING ||
		                     !str_eq(finding->id, "driver-not-ready"))) {
			settle_on(clue, finding, diagnosis);
			return;
		}
	}
	if (inventory->target->driver_is_given && !inventory->target->lacks_driver)
		return;
	if (!inventory->driver && clue_cause(clue, "libcuda-not-found"))
		clue_settle(clue, "libcuda-not-found", "there is no NVIDIA driver here",
		            (struct step_list){ 0 });
	else
		refute_by_silence(clue, inventory);
}

/* The version that the message names, if any, has to be the finding's too. */
void confirm_build(struct clue *clue, const struct diagnosis *diagnosis)
{
	const char *found = clue_fact(clue, "found");

	for_each (struct finding, finding, diagnosis->findings) {
		if (finding->subject && finding->severity > SEVERITY_NOTE &&
		    str_eq(finding->id, clue->causes.items[0]->id) &&
		    (!found || (finding->fault.kind == FAULT_FRAMEWORKS_NVCC &&
		                str_starts(finding->fault.which, found)))) {
			settle_on(clue, finding, diagnosis);
			return;
		}
	}
}

static bool is_from(const struct clue *clue, const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);
	struct machine *machine = diagnosis->inventory->machine;
	const char *site = clue->site_dir ? fs_real(machine, clue->site_dir) : NULL;

	for_each (const char, dir, python ? python->site_dirs : (struct strlist){ 0 })
		if (str_eq(fs_real(machine, dir), site))
			return true;
	return python && diagnosis->python_is_named && !site;
}

/* The gravest about the innermost package that has any; or NULL. */
static const struct finding *finding_behind(const struct clue *clue,
                                            const struct diagnosis *diagnosis)
{
	for (enum severity least = SEVERITY_ERROR; least > SEVERITY_NOTE; least--)
		for_each (const char, name, clue->packages)
			for_each (struct finding, finding, diagnosis->findings)
				if (finding->severity == least &&
				    is_about(finding, consumer_named(diagnosis, name)))
					return finding;
	return NULL;
}

void guess_by_findings(struct clue *clue, const struct diagnosis *diagnosis)
{
	if (!is_from(clue, diagnosis))
		return;

	const struct finding *finding = finding_behind(clue, diagnosis);

	if (finding) {
		struct cause *cause = clue_put_first(clue, finding->id);

		list_truncate(&clue->causes, 1);
		clue->basis = BASIS_ENVIRONMENT;
		clue->message =
			"No known message fits, but its environment is here and has a fault.";
		cause->evidence = STRLIST(finding->message);
		adopt(cause, finding, diagnosis);
	} else if (clue->basis == BASIS_NONE) {
		struct cause *cause = clue->causes.items[0];

		cause->evidence = STRLIST("`cudacfg check` finds no fault in those packages here");
		cause_set_steps(
			cause,
			STEPS(step_manual(str_fmt("cudacfg verify --python %s",
		                                  shell_quote(diagnosis_python(diagnosis)->prefix)),
		                          "if that passes, the set-up is not the cause")));
	}
}
