#include "prove/import_faults.h"

#include "catalog/products.h"
#include "diagnose/python/pin_faults.h"
#include "explain/explain.h"
#include "remedy/extension_steps.h"
#include "remedy/replan.h"
#include "repair/repair.h"
#include "scan/python/metadata.h"

/* The findings which say that a file cannot be loaded. */
#define LOAD_FAULTS                                                                                \
	"lib-not-on-loader-path|soname-major-mismatch|component-missing|header-lib-mismatch"

static bool has_mapped(const struct import_trial *trial, const char *library)
{
	for_each (const char, name, trial->mapped)
		if (str_starts(name, library))
			return true;
	return false;
}

/* The package may load libraries in a way that its files do not show. */
static bool refutes(const struct import_trial *trial, const struct finding *finding)
{
	size_t libraries = 0, mapped = 0;

	if (finding_package(finding) != trial->package ||
	    !(str_matches(finding->id, LOAD_FAULTS) ||
	      finding->fault.kind == FAULT_OTHER_FRAMEWORK))
		return false;
	for_each (const char, name, finding->names) {
		libraries += str_has(name, ".so");
		mapped += str_has(name, ".so") && has_mapped(trial, name);
	}
	return libraries && mapped == libraries;
}

static struct finding_list not_refuted(struct finding_list findings,
                                       struct import_trial_list trials)
{
	struct finding_list kept = { 0 };

	for_each (struct finding, finding, findings) {
		bool is_refuted = false;

		for_each (struct import_trial, trial, trials)
			is_refuted |= refutes(trial, finding);
		if (!is_refuted)
			list_add(&kept, finding);
	}
	return kept;
}

/* One failed import, and the packages that it points to. */
struct failure {
	const struct diagnosis *diagnosis;
	const struct inventory *inventory;
	struct resolver *resolver;
	const struct import_trial *trial;
	const struct package *raiser;   /* the innermost suspect */
	struct package_list suspects;   /* that the traceback leads through, the innermost first */
	const struct package *provider; /* that lacks what the innermost one uses, or NULL */
	struct finding *finding;
};

static struct package *package_with_file(const struct inventory *inventory, const char *path)
{
	const char *real = fs_real(inventory->machine, path);

	for_each (struct package, package, inventory->python->packages) {
		const char *entry = str_skip(real, str_fmt("%s/", package->root));

		if (entry && package_file_size(inventory->machine, package, entry) >= 0)
			return package;
	}
	return NULL;
}

static void find_suspects(struct failure *failure)
{
	const struct import_trial *trial = failure->trial;
	struct package_list *suspects = &failure->suspects;

	failure->provider = package_with_file(failure->inventory, trial->provider);
	for (size_t i = trial->files.count; i-- > 0;) {
		struct package *package =
			package_with_file(failure->inventory, trial->files.items[i]);

		/* A module that loads its parts on demand raises the error itself. */
		if (package && package != failure->provider &&
		    !package_named(*suspects, package->name))
			list_add(suspects, package);
	}
	if (!package_named(*suspects, trial->package->name))
		list_add(suspects, (struct package *)trial->package);
	failure->raiser = package_named(*suspects, "*");
}

/* Its fix moves the extension. To meet the extension's pin instead would move the framework. */
static bool by_other_framework(struct failure *failure)
{
	for_each (struct finding, known, failure->diagnosis->findings)
		if (known->severity == SEVERITY_ERROR &&
		    known->fault.kind == FAULT_OTHER_FRAMEWORK && finding_package(known) &&
		    package_named(failure->suspects, finding_package(known)->name))
			return true;
	return false;
}

/* A package that fails in itself may be at odds with any of its dependencies. */
static bool by_unmet_requirements(struct failure *failure)
{
	const struct inventory *inventory = failure->inventory;
	const struct package *provider = failure->provider;
	struct package_list packages = failure->suspects;

	list_unshare(&packages);
	if (provider && !package_named(packages, provider->name))
		list_add(&packages, (struct package *)provider);
	for_each (struct package, package, packages) {
		for_each (struct requirement, need, requirements_unmet(inventory, package)) {
			const struct package *installed =
				package_named(inventory->python->packages, need->name);

			if (provider && package != provider && installed != provider)
				continue;
			finding_show(failure->finding, "%s %s", package_label(package),
			             requirement_unmet_text(need, installed));
			strlist_add_new(&failure->finding->evidence,
			                package_from_outside(inventory->python, installed));
			steps_add_all(&failure->finding->steps,
			              advice_for_pin(inventory, inventory->python, package, need));
		}
	}
	return failure->finding->steps.count;
}

/* A module's name is never taken for a package's: anybody may own that name on an index. */
static bool by_missing_module(struct failure *failure)
{
	const struct inventory *inventory = failure->inventory;
	const char *module = failure->trial->missing;
	const char *wanted = package_with_module(module);

	if (!module || failure->provider)
		return false;
	for_each (struct package, package, failure->suspects) {
		const struct requirement *extra = requirement_on(
			package_requirements(inventory, inventory->python, package), module);

		if (!wanted && extra && !package_named(inventory->python->packages, extra->name))
			wanted = requirement_text(extra);
	}
	failure->finding->steps =
		STEPS(wanted ? step_for_packages(
				       STEP_INSTALL,
				       installer_of_wheels(inventory->machine, inventory->python),
				       STRLIST(wanted))
	                     : step_advise("install the package that has the module %s", module));
	return true;
}

static bool is_named_in(const struct finding *finding, const char *traceback)
{
	for_each (const char, name, finding->names)
		if (str_has(traceback, name))
			return true;
	return false;
}

/* An error of `check` keeps its own fix. A note gives its fix to the failure that it explains. */
static bool by_findings(struct failure *failure)
{
	for_each (struct finding, known, failure->diagnosis->findings) {
		const struct package *package = finding_package(known);

		if (!package || (package != failure->provider &&
		                 !package_named(failure->suspects, package->name)))
			continue;
		if (known->severity == SEVERITY_ERROR ||
		    (known->severity == SEVERITY_WARNING && known->leaves_doubt))
			return true;
		if (is_named_in(known, failure->trial->traceback) ||
		    (package == failure->raiser && known->leaves_doubt)) {
			list_add(&failure->finding->evidence, known->message);
			failure->finding->steps = known->steps;
			return true;
		}
	}
	return false;
}

/* A framework is too large to move on a guess. */
static void add_upgrade(struct failure *failure, const struct package *package)
{
	const struct inventory *inventory = failure->inventory;

	if (!product_named(package->name) &&
	    has_newer_release(failure->resolver, inventory, package))
		list_add(&failure->finding->steps,
		         step_for_packages(
				 STEP_INSTALL,
				 installer_of_wheels(inventory->machine, inventory->python),
				 STRLIST(str_fmt("%s>%s", package_name(package),
		                                 package->version))));
}

/* The metadata allows the pair, so either may be behind. The newest releases tend to agree. */
static bool by_newer_releases(struct failure *failure)
{
	const struct package *user = failure->raiser;

	if (!failure->provider || failure->provider == user)
		return false;
	finding_show(failure->finding, "%s lacks what that uses", package_label(failure->provider));
	add_upgrade(failure, user);
	add_upgrade(failure, failure->provider);
	if (failure->finding->steps.count)
		finding_show(failure->finding,
		             "newer releases are the likely cure; run verify again to be sure");
	else
		failure->finding->steps = STEPS(
			step_advise("install the release of %s that was current when %s came out",
		                    package_name(failure->provider), package_label(user)));
	return true;
}

static bool by_explanation(struct failure *failure)
{
	struct finding_list explained = { 0 };

	explain_as_finding(failure->inventory, failure->trial->traceback, &explained);
	for_each (struct finding, cause, explained) {
		list_add(&failure->finding->evidence, cause->message);
		failure->finding->steps = cause->steps;
	}
	return explained.count;
}

/* The first that finds a cure counts, since each is surer than the next. */
static bool (*const cures[])(struct failure *failure) = {
	by_other_framework, by_unmet_requirements, by_missing_module,
	by_findings,        by_newer_releases,     by_explanation,
};

static void add_cure(struct failure *failure)
{
	find_suspects(failure);
	finding_show(failure->finding, "it is raised in %s", package_label(failure->raiser));
	for (size_t i = 0; i < ARRAY_SIZE(cures); i++)
		if (cures[i](failure))
			return;
	failure->finding->steps =
		STEPS(step_advise("try the newest %s, or the releases of its dependencies that "
	                          "were current when %s came out",
	                          package_name(failure->raiser), package_label(failure->raiser)));
}

/* One fault often stops many modules. */
static struct finding_list findings_of(struct import_trial_list trials,
                                       const struct diagnosis *diagnosis, struct resolver *resolver)
{
	struct finding_list findings = { 0 };
	struct map seen = { 0 };

	for_each (struct import_trial, trial, trials) {
		struct strlist modules = { 0 };

		if (trial->stage.status != STAGE_FAILED ||
		    !map_first_visit(&seen, trial->stage.detail))
			continue;
		for_each (struct import_trial, other, trials)
			if (str_eq(other->stage.detail, trial->stage.detail))
				list_add(&modules, other->module);

		struct finding *finding = finding_add(
			&findings, "import-failed", SEVERITY_ERROR, "%s cannot be imported: %s",
			strlist_enumerate(modules), trial->stage.detail);

		finding->subject =
			MAKE(struct finding_subject, package_label(trial->package), trial->package);
		add_cure(&(struct failure){ diagnosis, diagnosis_python_inventory(diagnosis),
		                            resolver, trial, .finding = finding });
	}
	return findings;
}

static bool is_about_framework(const struct diagnosis *diagnosis, const struct finding *finding)
{
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->framework && consumer->subject == finding->subject)
			return true;
	return false;
}

struct proof *import_trials_conclude(struct import_trial_list trials, struct diagnosis *diagnosis,
                                     struct resolver *resolver)
{
	struct proof *proof = NEW(struct proof);

	*proof = proof_not_run("the imports", "only the imports are tried");
	proof->is_of_imports = true;
	for_each (struct import_trial, trial, trials)
		list_add(&proof->parts, &trial->stage);
	diagnosis->findings = not_refuted(diagnosis->findings, trials);

	struct finding_list failures = findings_of(trials, diagnosis, resolver);

	findings_replan(failures, diagnosis->pypi_only);
	findings_add_all(&proof->findings, failures);
	/* A framework's findings are in its own proof. */
	for_each (struct finding, finding, diagnosis->findings)
		if (finding->severity > SEVERITY_NOTE && finding->subject &&
		    finding->subject != &build_subject && !is_about_framework(diagnosis, finding))
			list_add(&proof->findings, finding);
	findings_add_all(&diagnosis->findings, failures);

	/* Many a package survives the loss of its compiled part until that is called. */
	if (!failures.count && findings_first_error(proof->findings))
		proof->stages[STAGE_LOAD] =
			(struct stage){ "load", STAGE_FAILED,
			                .detail = findings_first_error(proof->findings)->message };
	return proof;
}
