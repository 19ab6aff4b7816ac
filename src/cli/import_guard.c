#include "cli/import_guard.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "catalog/products.h"
#include "cli/stages.h"

static void try_all(struct import_trial_list trials, const struct diagnosis *diagnosis)
{
	if (trials.count && !interrupt_pending())
		imports_try(trials, diagnosis, DEFAULT_SECONDS, stderr, false);
}

void guard_look_before(struct import_guard *guard)
{
	guard->before = import_trials_for(guard->diagnosis);
	try_all(guard->before, guard->diagnosis);
}

static bool has_passed(struct import_trial_list trials, const char *module)
{
	for_each (struct import_trial, trial, trials)
		if (str_eq(trial->module, module))
			return trial->stage.status == STAGE_PASSED;
	return false;
}

static bool had_error(const struct diagnosis *before, const struct finding *finding)
{
	for_each (struct finding, old, before->findings)
		if (old->severity == SEVERITY_ERROR && str_eq(old->id, finding->id))
			return true;
	return false;
}

/* No import shows that the new releases do not suit the target. A variable may yet cure that. */
static bool still_suits_target(const struct import_guard *guard, const struct diagnosis *changed,
                               struct error *error)
{
	for_each (struct step, step, guard->plan)
		if (step->variable || step->driver_branch)
			return true;
	for_each (struct finding, finding, changed->findings)
		if (finding->severity == SEVERITY_ERROR &&
		    str_matches(finding->id, "driver-too-old|gpu-arch-unsupported") &&
		    !had_error(guard->diagnosis, finding))
			return fail(error, "after the fix, %s", finding->message);
	return true;
}

bool guard_look_after(struct import_guard *guard, const struct diagnosis *changed,
                      struct error *error)
{
	struct strlist settings = { 0 };

	if (!still_suits_target(guard, changed, error))
		return false;
	for_each (struct step, step, guard->plan)
		strlist_add(&settings, step_setting(guard->plan, step));
	guard->after = import_trials_for(changed);
	for_each (struct import_trial, trial, guard->after)
		trial->settings = settings;
	try_all(guard->after, changed);
	if (interrupt_pending())
		return fail(error, "the fix was interrupted");
	for_each (struct import_trial, trial, guard->after)
		if (trial->stage.status == STAGE_FAILED && has_passed(guard->before, trial->module))
			return fail(error, "the fix has broken `import %s` (%s)", trial->module,
			            trial->stage.detail);
	return true;
}

/* A framework's builds may be packages of different names. */
static bool is_same_product(const struct package *one, const struct package *other)
{
	return str_eq(one->name, other->name) ||
	       (product_named(one->name) && product_named(one->name) == product_named(other->name));
}

struct import_trial_list guard_repaired(const struct import_guard *guard)
{
	struct import_trial_list repaired = { 0 };

	for_each (struct import_trial, trial, guard->after) {
		bool was_at_fault = false;

		for_each (struct finding, finding, guard->diagnosis->findings)
			was_at_fault |= finding->severity > SEVERITY_NOTE &&
			                finding_package(finding) &&
			                is_same_product(finding_package(finding), trial->package);
		if (was_at_fault)
			list_add(&repaired, trial);
	}
	return repaired;
}

struct strlist guard_old_failures(const struct import_guard *guard)
{
	struct strlist modules = { 0 };

	for_each (struct import_trial, trial, guard->after)
		strlist_add(&modules, trial->stage.status == STAGE_FAILED ? trial->module : NULL);
	return STRLIST(modules.count
	                       ? str_fmt("importing %s still fails; for a fix, run `cudacfg verify "
	                                 "--python %s`",
	                                 strlist_enumerate(modules),
	                                 shell_quote(diagnosis_python(guard->diagnosis)->prefix))
	                       : NULL);
}
