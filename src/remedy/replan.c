#include "remedy/replan.h"

#include "plan/collision.h"
#include "plan/installed.h"
#include "plan/reasons.h"
#include "remedy/package_names.h"

struct step_list steps_to_replan(struct step_list steps, struct replan replan)
{
	struct replan *mark = NEW(struct replan);
	/* A rule may work on a copy of the inventory that does not outlast it. */
	struct inventory *inventory = COPY(replan.inventory);

	*mark = replan;
	mark->inventory = inventory;
	if (product_named(replan.package->name) &&
	    !is_installed_by_conda(replan.inventory->machine, replan.package))
		for_each (struct step, step, steps)
			step->replan = mark;
	return steps;
}

static const struct replan *mark_of(const struct finding *finding)
{
	for_each (struct step, step, finding->steps)
		if (step->replan)
			return step->replan;
	return NULL;
}

/* Where the table sees the fault too, it can also tell which other target would keep the build. */
static void blame_build(struct problem *problem, const struct finding *finding,
                        const struct package *package)
{
	struct wish *wish = problem_wish_for(problem, product_named(package->name));
	const struct build *present = wish ? wish->present : NULL;

	if (!present)
		return;

	const struct mismatch *mismatch =
		present->release ? problem_mismatch(problem, present) : NULL;

	/* What merely warns is worth a change only for a build that is known to be better. */
	if (finding->severity == SEVERITY_WARNING) {
		wish->must_be_native |=
			!wish->must_change && !wish->is_doubted && (mismatch || !present->release);
		wish->must_change |= wish->must_be_native;
	} else if (mismatch_is_certain(mismatch)) {
		wish->is_doubted = true;
	} else {
		wish->must_change = true;
	}
}

static bool add_pins(struct problem *problem, struct finding_list findings)
{
	size_t before = problem->limits.count;

	for_each (struct finding, finding, findings) {
		const struct requirement *pin = mark_of(finding) ? mark_of(finding)->pin : NULL;

		if (pin)
			problem_limit(problem, pin->name, pin->spec,
			              str_fmt("the pin of %s", finding->subject->label));
	}
	return problem->limits.count > before;
}

/* Findings come with the gravest first. Those below `least` do not ask for another build. */
static struct problem problem_of(struct finding_list findings, const struct replan *any,
                                 enum severity least, bool pypi_only)
{
	const struct inventory *inventory = any->inventory;
	struct problem problem = problem_for(inventory->target, any->python);
	struct product_list marked = { 0 };

	for_each (struct finding, finding, findings)
		for_each (struct step, step, finding->steps)
			if (step->replan)
				list_add(&marked, product_named(step->replan->package->name));
	problem.pypi_only =
		pypi_only || installer_of_wheels(inventory->machine, any->python)->project;
	problem_add_installed(&problem, inventory, any->python, marked);

	/* A framework that moves to a pin may well suit the companions that it has. */
	bool is_pinned = add_pins(&problem, findings);

	for_each (struct finding, finding, findings)
		for_each (struct step, step, finding->steps)
			if (step->replan && step->replan->cause == REPLAN_UNFIT &&
			    finding->severity >= least &&
			    !(is_pinned && product_named(step->replan->package->name)->leader))
				blame_build(&problem, finding, step->replan->package);
	return problem;
}

/* One that was installed without its extra gets that, rather than wheel after wheel. */
static bool lacks_its_extra(const struct python *python, const struct build *build)
{
	const char *runtime = component_wheel(component_of("libcudart"), build->cuda);

	return build->product->install && runtime && requirement_on(build->needs, runtime) &&
	       !package_named(python->packages, package_name_tidy(runtime));
}

struct outcome {
	const struct python *python;
	struct map changed; /* a set: the records of the packages that get another build */
	struct requirement_list wants;
	struct step_list steps;
};

static struct map changed_packages(const struct python *python, const struct problem *problem,
                                   struct build_list builds)
{
	struct map records = { 0 };

	for (size_t i = 0; i < builds.count; i++) {
		const struct build *present = problem->wishes.items[i]->present;

		if (present && (builds.items[i] != present || lacks_its_extra(python, present)))
			map_first_visit(&records, present->installed->record);
	}
	return records;
}

static const char *tidy_name_in(const char *requirement)
{
	return package_name_tidy(name_in_requirement(requirement));
}

static bool goes_with_plan(const struct outcome *outcome, const struct step *step, const char *word)
{
	const char *name = tidy_name_in(word);
	const char *spec = requirements_spec(outcome->wants, name);

	if (step->kind == STEP_UNINSTALL)
		return !spec;
	for_each (struct requirement, want, outcome->wants)
		if (wheels_overlap(name, want->name))
			return false;
	return !spec || specs_meet(spec, word + strcspn(word, SPEC_OPERATORS));
}

/* What is said or changed for the sake of a build is void once that build goes. */
static bool outlives_build(const struct step *step)
{
	if (step->kind == STEP_ADD_PATH)
		return step->instead || !str_eq(step->variable, "LD_LIBRARY_PATH");
	if (step->kind == STEP_MANUAL)
		return step->is_alternative || step->driver_branch || step->command;
	return !step_changes_packages(step) || step->installer->kind == INSTALLER_APT ||
	       step->installer->kind == INSTALLER_CONDA ||
	       (step->kind == STEP_REINSTALL &&
	        wheel_component(tidy_name_in(step->packages.items[0])));
}

static bool is_changed(const struct outcome *outcome, const struct finding_subject *subject)
{
	return subject && subject->package && map_get(&outcome->changed, subject->package->record);
}

static bool survives(const struct outcome *outcome, const struct finding *finding,
                     const struct step *step)
{
	if ((is_changed(outcome, finding->subject) || is_changed(outcome, finding->leader)) &&
	    !outlives_build(step))
		return false;
	/* The plan meets the pin, and knows what else has to move for that. */
	if (step->replan && step->replan->pin)
		return false;
	if (!step_changes_packages(step))
		return !step->replan || step->kind != STEP_MANUAL ||
		       step->replan->cause == REPLAN_UNFIT;
	for_each (const char, word, step->packages)
		if (str_eq(step->installer->environment, outcome->python->prefix) &&
		    !goes_with_plan(outcome, step, word))
			return false;
	return true;
}

static void adopt(const struct outcome *outcome, struct finding *finding)
{
	struct step_list kept = { 0 };

	for_each (struct step, step, finding->steps)
		if (survives(outcome, finding, step))
			list_add(&kept, step);
	if (kept.count == finding->steps.count)
		return;
	finding->steps = outcome->steps;
	list_unshare(&finding->steps);
	steps_add_all(&finding->steps, kept);
}

/* A remark in place of the marked steps that only said what could not be done. */
static void explain_collision(struct finding_list findings, const struct problem *problem)
{
	struct step *remark = step_advise("%s", strlist_join(plan_collision(problem), " "));

	for_each (struct finding, finding, findings) {
		struct step_list steps = { 0 };
		bool is_stuck = false;

		for_each (struct step, step, finding->steps) {
			bool gives_up = step->replan && step->kind == STEP_MANUAL;

			is_stuck |= gives_up;
			if (!gives_up && !step->is_alternative)
				list_add(&steps, step);
		}
		if (is_stuck) {
			list_add(&steps, remark);
			finding->steps = steps;
		}
	}
}

static void replan(struct finding_list findings, const struct replan *any, bool pypi_only)
{
	struct problem problem = problem_of(findings, any, SEVERITY_NOTE, pypi_only);
	struct build_list builds = plan_solve(&problem);

	if (!builds.count && findings_reach(findings, SEVERITY_ERROR)) {
		problem = problem_of(findings, any, SEVERITY_ERROR, pypi_only);
		builds = plan_solve(&problem);
	}
	if (!builds.count) {
		if (problem.wishes.count)
			explain_collision(findings, &problem);
		return;
	}

	struct outcome outcome = { any->python, changed_packages(any->python, &problem, builds),
		                   plan_wants(builds),
		                   plan_steps(any->inventory, any->python, &problem, builds) };

	if (!outcome.changed.count)
		return;
	for_each (struct step, step, outcome.steps)
		if (step->kind == STEP_INSTALL)
			step->remark = plan_source_remark(&problem, builds);
	for_each (struct finding, finding, findings)
		adopt(&outcome, finding);
}

/* A note is no part of the run's fix, so each gets a plan of its own. */
void findings_replan(struct finding_list findings, bool pypi_only)
{
	struct finding_list faults = { 0 };
	const struct replan *any = NULL;

	for_each (struct finding, finding, findings) {
		struct finding_list alone = { 0 };

		finding->own_steps = finding->steps;
		if (finding->severity > SEVERITY_NOTE) {
			list_add(&faults, finding);
			any = any ? any : mark_of(finding);
		} else if (mark_of(finding)) {
			list_add(&alone, finding);
			replan(alone, mark_of(finding), pypi_only);
		}
	}
	if (any)
		replan(faults, any, pypi_only);
}

void findings_adopt(struct finding_list findings, const struct inventory *inventory,
                    const struct python *python, const struct resolved_plan *plan)
{
	struct outcome outcome = { .python = python };

	outcome.steps = resolved_steps(inventory, python, plan, &outcome.wants);
	for_each (struct package, package, python->packages) {
		const struct requirement *release = requirement_on(plan->releases, package->name);

		if (release && !requirement_allows(release, package->version))
			list_add(&outcome.wants, (struct requirement *)release);
		if ((release && !requirement_allows(release, package->version)) ||
		    strlist_has(plan->leaving, package_name(package)) ||
		    (!release && product_named(package->name)))
			map_first_visit(&outcome.changed, package->record);
	}
	for_each (struct finding, finding, findings) {
		bool had_plan = false;
		struct step_list kept = { 0 };

		if (finding->severity == SEVERITY_NOTE)
			continue;
		for_each (struct step, step, finding->steps)
			had_plan |= step_installs_wheels(step, python);
		for_each (struct step, step, finding->own_steps)
			if (!step_installs_wheels(step, python) &&
			    survives(&outcome, finding, step))
				list_add(&kept, step);
		finding->steps = kept;
		if (had_plan || kept.count < finding->own_steps.count)
			steps_add_all(&finding->steps, outcome.steps);
	}
}
