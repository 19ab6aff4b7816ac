/*
 * The part of repair.h for an installed environment. That is searched as a list of its packages,
 * starting from the plan that the table has made.
 */
#include "repair/repair.h"

#include "base/pool.h"
#include "plan/installed.h"
#include "remedy/extension_steps.h"
#include "remedy/fold.h"
#include "remedy/replan.h"

struct survey {
	struct diagnosis *diagnosis;
	const struct inventory *inventory;
	const struct python *python;
	struct resolver *resolver;
	struct proposal first;
	struct strlist at_fault; /* the packages that other releases may cure */
	struct package_listing *installed;
};

static bool is_from_index(const struct survey *survey, const struct requirement *entry)
{
	const struct package *package = package_named(survey->python->packages, entry->name);

	return is_wheel_from_index(survey->inventory->machine, package) &&
	       (!entry->tag || (entry->origin.index && index_tag(entry->origin.index)));
}

static bool pins_a_framework(const struct survey *survey, const struct requirement *user)
{
	for_each (const char, name, user->origin.depends) {
		const struct requirement *entry =
			product_named(name) || strlist_has(survey->at_fault, name)
				? listing_entry(survey->installed, name)
				: NULL;

		for_each (struct claim, claim,
		          entry ? entry->origin.claims : (struct claim_list){ 0 })
			if (str_eq(claim->name, user->name))
				return true;
	}
	return false;
}

/* Such a package is there for another's sake, so it may move before that one does. */
static bool is_dependency(const struct survey *survey, const struct requirement *entry)
{
	for_each (struct requirement, user, survey->installed->entries)
		if (strlist_has(user->origin.depends, entry->name))
			return !product_named(entry->name) && !is_framework_part(entry->name);
	return false;
}

static struct requirement *unpinned(const struct requirement *entry)
{
	struct requirement *copy = COPY(entry);

	copy->spec = "";
	return copy;
}

static bool is_member(const struct survey *survey, const struct requirement *entry)
{
	return product_named(entry->name) || is_framework_part(entry->name) ||
	       strlist_has(survey->at_fault, entry->name) || pins_a_framework(survey, entry);
}

/*
 * A release that the indexes lack is the user's own, and a public namesake must not take
 * its place.
 */
static struct strlist from_elsewhere(const struct survey *survey)
{
	struct requirement_list doubtful = { 0 };
	struct strlist names = { 0 };

	for_each (struct requirement, entry, survey->installed->entries)
		if (!is_from_index(survey, entry))
			list_add(&names, entry->name);
		else if (is_member(survey, entry) && !product_named(entry->name) &&
		         !is_framework_part(entry->name))
			list_add(&doubtful, entry);
	strlist_add_all(&names, resolver_lacks(survey->resolver, survey->installed, doubtful));
	return names;
}

/*
 * The resolver gets the GPU packages and those that limit them. What the others ask becomes a fixed
 * range, if it holds now, so that their names, which may be private, are sent to no index.
 */
static struct package_listing *asked_of(const struct survey *survey, struct requirement_list *fixed)
{
	struct package_listing *asked = COPY(survey->installed);
	struct strlist members = { 0 };

	asked->is_complete = false;
	asked->entries = (struct requirement_list){ 0 };
	asked->dropped = from_elsewhere(survey);
	for_each (struct requirement, entry, survey->installed->entries) {
		if (strlist_has(asked->dropped, entry->name) || !is_member(survey, entry))
			continue;
		list_add(&asked->entries, is_dependency(survey, entry) ? unpinned(entry) : entry);
		list_add(&members, entry->name);
	}

	struct map resolved = listing_closure(survey->installed, members);

	for_each (struct requirement, entry, survey->installed->entries)
		for_each (struct claim, claim, entry->origin.claims)
			if ((!map_get(&resolved, claim->name) ||
			     strlist_has(asked->dropped, claim->name)) &&
			    spec_allows(claim->spec, entry_version(entry)) &&
			    !strchr(claim->spec, '|') && !product_named(claim->name))
				list_add(fixed,
				         MAKE(struct requirement, entry->name, claim->spec,
				              .is_optional = true,
				              .place = str_fmt("the pin of %s %s (%s%s)",
				                               str_replace(claim->name, "_", "-"),
				                               claim->version, entry->written,
				                               claim->spec)));
	return asked;
}

static void add_extension_limits(const struct survey *survey, struct requirement_list *fixed)
{
	struct problem problem = { 0 };

	problem_add_extensions(&problem, survey->inventory, survey->python);
	for_each (struct limit, limit, problem.limits)
		list_add(fixed, MAKE(struct requirement, limit->name, limit->spec,
		                     .is_optional = true, .place = limit->label));
}

static bool is_at_fault(const struct survey *survey, const struct consumer *consumer)
{
	for_each (const char, name, survey->at_fault)
		if (product_named(name) ? product_named(name)->name == consumer->name
		                        : str_eq(name, package_name_tidy(consumer->name)))
			return true;
	return false;
}

/* The files have told more than a list can, so what they have passed is excused. */
static const struct list_review *review_installed(const struct survey *survey,
                                                  const struct package_listing *asked)
{
	struct diagnosis *diagnosis =
		MAKE(struct diagnosis, survey->inventory, .silenced = survey->diagnosis->silenced);
	const struct outlook *outlook =
		MAKE(struct outlook, survey->resolver, asked, { .exact = survey->installed },
	             asked->file, true, .locked = survey->installed);

	review_use_installed(survey->resolver, survey->python);

	const struct list_review *review = diagnose_list(diagnosis, outlook);

	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer_findings(consumer, diagnosis->findings).count &&
		    !is_at_fault(survey, consumer))
			list_add(&diagnosis->excused, consumer->label);
	return review;
}

static void gather(struct survey *survey)
{
	for_each (struct finding, finding, survey->diagnosis->findings) {
		const struct package *package = finding_package(finding);
		bool may_be_cured = finding->lean != LEAN_NOWHERE && !finding->below_sm;
		bool has_command = false;

		for_each (struct step, step, finding->own_steps) {
			may_be_cured |= step->replan || step_installs_wheels(step, survey->python);
			has_command |= step->kind != STEP_MANUAL;
		}
		may_be_cured |= !has_command && finding->severity == SEVERITY_ERROR;
		if (may_be_cured && finding->severity > SEVERITY_NOTE && package &&
		    !is_installed_by_conda(survey->inventory->machine, package))
			strlist_add_new(&survey->at_fault, package->name);
	}
	survey->first.is_firm = true;
	for_each (struct step, step, findings_steps(survey->diagnosis->findings)) {
		for_each (const char, text,
		          step_installs_wheels(step, survey->python) ? step->packages
		                                                     : (struct strlist){ 0 }) {
			struct requirement *word = entry_parse(text);

			if (!word)
				continue;
			word->origin.index = word->tag ? step->index : NULL;
			survey->first.sources.index = step->index;
			list_add(&survey->first.words, word);
		}
	}
}

static bool is_pinned_by_another(const struct requirement *release)
{
	for_each (struct claim, claim, release->origin.claims)
		if (spec_pin(claim->spec))
			return true;
	return false;
}

static bool first_plan_holds(const struct survey *survey, const struct package_listing *exact)
{
	for_each (struct requirement, word, survey->first.words) {
		const struct requirement *release = listing_entry(exact, word->name);

		if (!release || !specs_meet(word->spec, release->spec) ||
		    !str_eq(str_or(word->tag, ""), str_or(release->tag, "")))
			return false;
	}
	return survey->first.words.count;
}

/* A range is enough for a library; anything else is named by the release that was judged. */
static struct requirement *as_resolved(const struct requirement *ask,
                                       const struct package_listing *exact)
{
	struct requirement *copy = COPY(ask);

	/* An extra that is named after a framework was only there to limit the versions. */
	copy->extras = (struct strlist){ 0 };
	for_each (const char, extra, ask->extras)
		strlist_add(&copy->extras, product_named(extra) ? NULL : extra);
	if (!is_framework_part(ask->name) && !is_shared_package(ask->name))
		copy->spec = listing_entry(exact, ask->name)->spec;
	return copy;
}

/* An installer changes what it is asked for and what that needs, and heeds no other package. */
static struct resolved_plan plan_of(const struct survey *survey, const struct search_result *result,
                                    struct requirement_list fixed)
{
	const struct package_listing *exact = result->outcome->listing;
	struct resolved_plan plan = { exact->entries, .at_fault = survey->at_fault,
		                      .index = result->revision.index };
	struct requirement_list asks = { 0 };

	for_each (struct requirement, word,
	          first_plan_holds(survey, exact) ? survey->first.words : asks)
		list_add(&asks, as_resolved(word, exact));
	for_each (struct amendment, amendment, result->revision.amendments) {
		const struct requirement *ask = amendment->ask;
		const struct requirement *release = ask ? listing_entry(exact, ask->name) : NULL;

		if (release && !requirement_on(asks, ask->name) &&
		    !(is_framework_part(ask->name) && is_pinned_by_another(release)))
			list_add(&asks, as_resolved(ask, exact));
		if (ask && amendment->old && !str_eq(amendment->old, ask->name))
			list_add(&plan.leaving, str_replace(amendment->old, "_", "-"));
	}

	struct strlist names = { 0 };

	for_each (struct requirement, ask, asks)
		list_add(&names, ask->name);

	struct map brought = listing_closure(exact, names);

	for_each (struct requirement, release, exact->entries) {
		const struct requirement *present = listing_entry(survey->installed, release->name);

		if (present && !str_eq(present->spec, release->spec) &&
		    !is_pinned_by_another(release) && !requirement_on(asks, release->name) &&
		    (!map_get(&brought, release->name) ||
		     listing_entry(result->outcome->outlook->asked, release->name) ||
		     !spec_allows(str_or(requirements_spec(fixed, release->name), ""),
		                  BEYOND_ANY_RELEASE)))
			list_add(&asks, release);
	}
	for_each (struct requirement, ask, asks)
		list_add(&plan.words, entry_text(ask));
	return plan;
}

static const char *framework_from_elsewhere(const struct package_listing *asked)
{
	for_each (const char, name, asked->dropped)
		if (product_named(name))
			return str_fmt("%s was not installed from an index",
			               str_replace(name, "_", "-"));
	return NULL;
}

/* A step that the installer refuses is worse than none. */
static void withdraw(const struct survey *survey, struct strlist obstacle)
{
	struct step *remark = step_advise("%s", strlist_join(obstacle, " "));

	for_each (struct finding, finding, survey->diagnosis->findings) {
		struct step_list kept = { 0 };
		bool is_withdrawn = finding->lean && finding_package(finding) &&
		                    strlist_has(survey->at_fault, finding_package(finding)->name);

		for_each (struct step, step, finding->steps) {
			is_withdrawn |= step_installs_wheels(step, survey->python);
			if (step->is_alternative || step->driver_branch)
				list_add(&kept, step);
		}
		if (!is_withdrawn || finding->severity == SEVERITY_NOTE)
			continue;
		finding->steps = STEPS(remark);
		steps_add_all(&finding->steps, kept);
	}
}

static bool is_first_plan(const struct survey *survey, struct strlist words)
{
	for_each (struct requirement, word, survey->first.words)
		if (!strlist_has(words, entry_text(word)))
			return false;
	return words.count == survey->first.words.count;
}

static struct repair *repair_wheels(struct survey *survey)
{
	struct search_request request = { .first = survey->first, .pypi_only = true };
	struct search_result result = { .doubt = resolver_offline(survey->resolver) };

	if (!result.doubt && !resolver_program(survey->resolver, STRLIST("uv")))
		result.doubt = "uv is not installed";
	if (result.doubt)
		return repair_from(&result, survey->first.words.count);
	survey->installed = installed_listing(survey->inventory, survey->python);

	const struct package_listing *asked = asked_of(survey, &request.fixed);

	if ((result.doubt = framework_from_elsewhere(asked)))
		return repair_from(&result, survey->first.words.count);
	add_extension_limits(survey, &request.fixed);
	request.start = review_installed(survey, asked);
	request.pypi_only = survey->diagnosis->pypi_only || !survey->first.sources.index;
	result = search_releases(&request);

	struct resolved_plan plan = result.outcome ? plan_of(survey, &result, request.fixed)
	                                           : (struct resolved_plan){ 0 };

	if (result.obstacle.count) {
		withdraw(survey, result.obstacle);
	} else if (plan.words.count && !is_first_plan(survey, plan.words)) {
		findings_adopt(survey->diagnosis->findings, survey->inventory, survey->python,
		               &plan);
		findings_reconcile(survey->diagnosis->findings);
	}
	return repair_from(&result, !result.obstacle.count &&
	                                    (plan.words.count || survey->first.words.count));
}

/* conda's solver sees the whole environment by itself. */
static struct repair *repair_conda(const struct survey *survey, const struct step *step)
{
	const struct target *target = survey->inventory->target;
	struct package_listing listing = { .markers.processor = target->processor,
		                           .glibc = target->glibc,
		                           .channels = STRLIST("conda-forge") };
	struct resolution resolution = resolver_try_conda(survey->resolver, &listing,
	                                                  survey->python->prefix, step->packages);
	struct repair *repair = repair_from(
		&(struct search_result){ .doubt = str_or(resolution.failure, resolution.conflict) },
		true);

	repair->is_confirmed = !resolution.failure && !resolution.conflict;
	return repair;
}

struct repair *repair_environment(struct diagnosis *diagnosis, struct resolver *resolver)
{
	struct survey survey = { diagnosis, diagnosis_python_inventory(diagnosis),
		                 diagnosis_python(diagnosis), .resolver = resolver };

	gather(&survey);
	if (survey.first.words.count || survey.at_fault.count)
		return repair_wheels(&survey);
	for_each (struct step, step, findings_steps(diagnosis->findings))
		if (step->kind == STEP_INSTALL && step->installer->kind == INSTALLER_CONDA &&
		    !step->installer->project &&
		    str_eq(step->installer->environment, survey.python->prefix))
			return repair_conda(&survey, step);
	return NULL;
}
