#include "remedy/fold.h"

#include "remedy/package_names.h"

static struct step_list removals_in(struct step_list steps)
{
	struct step_list removals = { 0 };

	for_each (struct step, step, steps)
		if (step->kind == STEP_REMOVE_PATH)
			list_add(&removals, step);
	return removals;
}

/* An empty list stands for every GPU. */
static struct gpu_list gpus_of_both(const struct finding *a, const struct finding *b)
{
	struct gpu_list gpus = { 0 };

	if (!a->gpus.count || !b->gpus.count)
		return gpus;
	for_each (struct gpu, gpu, a->gpus)
		list_add(&gpus, gpu);
	for_each (struct gpu, gpu, b->gpus)
		list_add(&gpus, gpu);
	return gpus;
}

/* Rules run causes first, so of two different findings the earlier names the fault better. */
static void absorb(struct finding *kept, const struct finding *repeat)
{
	struct step_list removals = removals_in(kept->steps);
	struct gpu_list gpus = gpus_of_both(kept, repeat);
	struct strlist names = kept->names;

	strlist_add_all(&names, repeat->names);
	steps_add_all(&removals, removals_in(repeat->steps));
	if (repeat->severity > kept->severity && str_eq(repeat->id, kept->id)) {
		*kept = *repeat;
	} else if (repeat->severity > kept->severity) {
		kept->severity = repeat->severity;
		list_add(&kept->evidence, repeat->message);
		strlist_add_all_new(&kept->evidence, repeat->evidence);
	} else if (repeat->adds_evidence) {
		strlist_add_all_new(&kept->evidence, repeat->evidence);
	}
	kept->gpus = gpus;
	kept->names = names;
	/* Taking the cause off a search path cures every consequence. */
	if (removals.count)
		kept->steps = removals;
}

/* NULL for a finding that shares its fault with no other. */
static const char *key_of(const struct finding *finding)
{
	return finding->fault.kind == FAULT_OWN
	               ? NULL
	               : str_fmt("%p %d %s", (const void *)finding->subject, finding->fault.kind,
	                         str_or(finding->fault.which, ""));
}

struct finding_list findings_fold(struct finding_list findings, struct strlist silenced)
{
	struct finding_list folded = { 0 };
	struct finding_list ordered = { 0 };
	struct map first_by_key = { 0 };

	for_each (struct finding, finding, findings) {
		const char *key = key_of(finding);
		struct finding *earlier = key ? map_get(&first_by_key, key) : NULL;

		if (strlist_has(silenced, finding->id))
			continue;
		if (earlier)
			absorb(earlier, finding);
		else
			list_add(&folded, finding);
		if (key && !earlier)
			map_put(&first_by_key, key, finding);
	}
	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--)
		for_each (struct finding, finding, folded)
			if ((int)finding->severity == severity)
				list_add(&ordered, finding);
	return ordered;
}

static struct step_list replacement_of(struct finding_list findings,
                                       const struct finding_subject *subject)
{
	struct step_list steps = { 0 };

	for_each (struct finding, finding, findings)
		if (!steps.count && finding->subject == subject &&
		    finding->severity > SEVERITY_NOTE)
			for_each (struct step, step, finding->steps)
				if (step->replaces_consumer)
					list_add(&steps, step);
	return steps;
}

/* Another build brings its own libraries, and those of the old one would overwrite them. */
static void defer_to_replacement(struct finding *finding, struct step_list replacement)
{
	struct step_list steps = { 0 };

	if (!replacement.count)
		return;
	for_each (struct step, step, finding->steps)
		if (!step_changes_packages(step))
			list_add(&steps, step);
	if (steps.count < finding->steps.count)
		steps_add_all(&steps, replacement);
	finding->steps = steps;
}

/* The major that a requirement insists on; unknown for none, and for a bare upper bound. */
static struct version major_of(const char *requirement)
{
	return version_first(
		version_parse(str_or(str_after(requirement, "=="), str_after(requirement, "="))),
		1);
}

/* `planned` maps an environment and a package to the first requirement for it. */
static const char *rival_requirement(struct map *planned, const struct step *step)
{
	for_each (const char, requirement, step->packages) {
		const char *key = str_fmt("%s\n%s", str_or(step->installer->environment, ""),
		                          name_in_requirement(requirement));
		const char *rival = map_get(planned, key);

		if (rival && version_differs(major_of(rival), major_of(requirement), 1))
			return rival;
		if (!rival)
			map_put(planned, key, str_dup(requirement));
	}
	return NULL;
}

static void yield_to_earlier_installs(struct finding *finding, struct map *planned)
{
	for_each (struct step, step, finding->steps) {
		const char *rival =
			step->kind == STEP_INSTALL ? rival_requirement(planned, step) : NULL;

		if (rival) {
			finding->steps = STEPS(
				step_advise("%s needs %s, which cannot be installed beside "
			                    "%s; give it an environment of its own",
			                    finding->subject ? finding->subject->label : "this",
			                    strlist_join(step->packages, " "), rival));
			return;
		}
	}
}

/* An entry that one step adds and another takes out again needs neither of them. */
static void drop_idle_path_steps(struct finding *finding, struct step_list merged)
{
	struct step_list steps = { 0 };

	for_each (struct step, step, finding->steps) {
		const struct step *result = step_on(merged, step->kind, step->variable);
		bool has_effect = !step_changes_path(step);

		for_each (const char, entry, step->entries)
			has_effect |=
				result && strlist_has(step->kind == STEP_ADD_PATH ? result->entries
			                                                          : result->present,
			                              entry);
		if (has_effect)
			list_add(&steps, step);
	}
	if (steps.count)
		finding->steps = steps;
}

void findings_reconcile(struct finding_list findings)
{
	struct step_list merged = steps_merge(findings_steps(findings));
	struct map planned = { 0 };

	for_each (struct finding, finding, findings) {
		if (finding->severity == SEVERITY_NOTE)
			continue;
		defer_to_replacement(finding, replacement_of(findings, finding->subject));
		if (finding->leader)
			defer_to_replacement(finding, replacement_of(findings, finding->leader));
		yield_to_earlier_installs(finding, &planned);
		drop_idle_path_steps(finding, merged);
	}
}

struct finding_list findings_settle(struct finding_list findings)
{
	struct finding_list folded = findings_fold(findings, (struct strlist){ 0 });

	findings_reconcile(folded);
	return folded;
}
