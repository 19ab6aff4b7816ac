/* The part of inquiry.h that puts the result of the search into words. */
#include "cli/inquiry.h"

#include "base/text.h"
#include "packages/pep440.h"
#include "remedy/advice.h"
#include "remedy/replan.h"

enum {
	FAR_BACK = 10 /* releases */
};

/* What was asked for by name is pinned, so that pip need not search again. */
static struct strlist words_for(const struct inquiry *inquiry, const struct search_result *result)
{
	const struct package_listing *asked = inquiry->start->outlook->asked;
	bool names_files = !revision_removals(&result->revision).count &&
	                   str_matches(asked->file, "*.txt|*.in");
	struct strlist words = { 0 };

	for_each (const char, file, names_files ? inquiry->files : words)
		strlist_add_all(&words, STRLIST("-r", file));
	for_each (struct requirement, entry, revision_apply(&result->revision, asked)->entries) {
		const struct requirement *release =
			listing_entry(result->outcome->listing, entry->name);
		struct requirement word = *entry;

		if (entry->is_optional ||
		    (names_files && entry->place && !str_eq(entry->place, NO_FILE)))
			continue;
		if (release && spec_pin(release->spec) &&
		    (entry->place ||
		     (!is_framework_part(entry->name) && !is_shared_package(entry->name))))
			word.spec = release->spec;
		word.tag = release ? release->tag : word.tag;
		strlist_add_new(&words, entry->url ? str_fmt("%s @ %s", entry->written, entry->url)
		                                   : entry_text(&word));
	}
	return words;
}

/* Returns whether any package has gone far back. */
static bool add_distances(const struct inquiry *inquiry, const struct package_listing *exact,
                          struct strlist *reasons)
{
	bool is_far = false;

	for_each (struct requirement, entry, inquiry->start->outlook->asked->entries) {
		const struct requirement *newest =
			listing_entry(inquiry->start->listing, entry->name);
		const struct requirement *taken = listing_entry(exact, entry->name);
		const char *from = newest && inquiry->start->listing->is_complete
		                           ? spec_pin(newest->spec)
		                           : NULL;
		const char *to = taken ? spec_pin(taken->spec) : NULL;
		size_t count = 0;

		if (!from || !to || pep440_compare(to, from) >= 0 || entry->is_optional)
			continue;
		for_each (const char, version, resolver_releases(inquiry->resolver, exact, entry))
			count += pep440_compare(version, to) > 0 &&
			         pep440_compare(version, from) <= 0;
		is_far |= count >= FAR_BACK;
		strlist_add_new(reasons,
		                str_fmt("%s %s is %s%zu release%s behind %s.", entry->written, to,
		                        count >= FAR_BACK ? "far older: " : "", count,
		                        count == 1 ? "" : "s", from));
	}
	return is_far;
}

static const char *other_driver(const struct list_review *start)
{
	int branch = 0;

	for_each (struct finding, finding, start->diagnosis->findings) {
		const struct consumer *culprit = review_culprit(start, finding);
		int needed =
			culprit ? target_driver_needed(start->problem.target, culprit->cuda) : 0;
		bool is_retired =
			culprit &&
			arch_is_retired(target_oldest_sm(start->problem.target), culprit->cuda);

		if (finding_blocks(finding) &&
		    (is_retired || !str_eq(finding->id, "driver-too-old")))
			return (is_retired || finding->gpus.count) && finding->lean == LEAN_EARLIER
			               ? "The newest releases need a newer GPU, whatever the "
			                 "driver."
			               : NULL;
		branch = finding_blocks(finding) && needed > branch ? needed : branch;
	}
	return start->problem.target->driver &&
	                       branch >
	                               version_parse(start->problem.target->driver->version).part[0]
	               ? str_fmt("Driver %d would lift that limit.", branch)
	               : NULL;
}

static const char *other_index(const struct list_review *start)
{
	for_each (const struct build, pick, start->picks) {
		struct problem problem = { start->problem.target, .python = start->problem.python };

		if (!pick->product->index || pick->product->leader ||
		    !mismatch_is_certain(problem_mismatch(&problem, pick)))
			continue;
		problem_wish(&problem, pick->product);
		problem_limit(&problem, product_key(pick->product), str_fmt("<=%s", pick->version),
		              "");

		struct build_list builds = plan_solve(&problem);

		if (plan_index(builds))
			return str_fmt("%s has %s, which fits; packages with GPU code then need "
			               "builds for "
			               "that CUDA too, from their makers or from source.",
			               plan_index(builds), build_label(builds.items[0]));
	}
	return NULL;
}

static const char *other_python(struct inquiry *inquiry)
{
	const struct list_review *review =
		str_has(inquiry->start->outlook->resolution.conflict, "Python") &&
				inquiry->start->outlook->knows_python
			? review_newest(inquiry, NULL, false, NULL)
			: NULL;

	return review && review->outlook->resolution.exact
	               ? str_fmt("It can be installed for Python %s.",
	                         version_label(version_first(review->listing->markers.python, 2)))
	               : NULL;
}

static const char *without_ranges(const struct inquiry *inquiry)
{
	struct strlist ranges = { 0 };

	for_each (struct requirement, entry, inquiry->start->outlook->asked->entries)
		strlist_add(&ranges, *entry->spec && !entry->is_optional ? entry->written : NULL);

	struct search_result result =
		ranges.count ? search_within(inquiry, false) : (struct search_result){ 0 };

	return result.outcome && !review_blocker(result.outcome)
	               ? str_fmt("Other versions than you ask for fit: %s.",
	                         shell_join(revision_asks(&result.revision)))
	               : NULL;
}

/* Only a build could tell what the other releases of such a package need. */
static const char *about_sources(const struct list_review *start, const struct finding *blocker)
{
	const struct consumer *culprit = review_culprit(start, blocker);
	int major = cuda_for_target(start->problem.target, (struct stack_wish){ 0 }).part[0];

	for_each (struct requirement, asked, start->outlook->asked->entries) {
		const struct requirement *entry = listing_entry(start->listing, asked->name);

		if (entry && entry_is_source(entry) && culprit &&
		    str_starts(package_name_tidy(culprit->name), str_fmt("%s_cu", entry->name)))
			return str_fmt(
				"%s has no wheel, so only one release was tried. Ask for %s-cu%d.",
				asked->written, asked->written, major);
	}
	return NULL;
}

static struct strlist why_nothing_fits(struct inquiry *inquiry, const struct search_result *result)
{
	const struct finding *blocker =
		review_blocker(result->outcome ? result->outcome : inquiry->start);
	const char *conflict = inquiry->start->outlook->resolution.conflict;
	struct strlist reasons =
		STRLIST(conflict ? str_fmt("That cannot be installed; %s", conflict)
	                         : str_fmt("No releases work there: %s.", blocker->message));
	const char *unknown = review_unknown_name(inquiry->start, question_package_names());

	if (unknown)
		return STRLIST(unknown);
	for_each (const char, sentence, conflict ? (struct strlist){ 0 } : result->obstacle)
		if (str_starts(sentence, blocker->message))
			reasons.items[0] = str_fmt("No releases work there: %s", sentence);
		else
			list_add(&reasons, sentence);
	strlist_add(&reasons, about_sources(inquiry->start, blocker));
	strlist_add_all(&reasons, STRLIST(str_has(strlist_join(reasons, " "), "this fits")
	                                          ? NULL
	                                          : without_ranges(inquiry),
	                                  other_driver(inquiry->start), other_index(inquiry->start),
	                                  other_python(inquiry)));
	return reasons;
}

/* The setting that makes a source package build for the GPU, as NAME=value; or NULL. */
static const char *setting_in(const struct finding *finding)
{
	const struct step *step = finding && finding->steps.count ? finding->steps.items[0] : NULL;

	return step && step->kind == STEP_SET_VARIABLE
	               ? str_fmt("%s=%s", step->variable, shell_quote(step->value))
	               : NULL;
}

static void add_doubts(const struct list_review *outcome, struct answer *answer)
{
	for_each (struct finding, finding, outcome->diagnosis->findings) {
		if (setting_in(finding)) {
			answer->steps.items[0]->setting = setting_in(finding);
			list_add(&answer->reasons,
			         str_fmt("%s has no wheel, and is compiled with this "
			                 "machine's nvcc.",
			                 finding->subject->label));
		} else if (finding->is_unexamined || finding->severity > SEVERITY_NOTE ||
		           str_eq(finding->id, "lib-not-on-loader-path")) {
			list_add(&answer->reasons,
			         str_fmt("%s%s.", finding->is_unexamined ? "Not checked: " : "",
			                 finding->message));
		}
		answer->is_unsure |= finding->is_unexamined || setting_in(finding);
	}
}

static bool is_installed(const struct python *python, const struct consumer *consumer)
{
	const struct product *product = consumer->build ? consumer->build->product : NULL;
	const struct package *package =
		python ? package_named(python->packages,
	                               product ? product->names : package_name_tidy(consumer->name))
		       : NULL;

	return package && str_eq(package->version, consumer->version);
}

static struct answer answer_from(struct inquiry *inquiry, const struct search_result *result)
{
	const struct question *question = inquiry->question;
	const struct list_review *start = inquiry->start;
	struct resolved_plan plan = { result->outcome->listing->entries, words_for(inquiry, result),
		                      .index = result->revision.index };
	struct answer answer = { .steps = resolved_steps(question->inventory, question->python,
		                                         &plan, &(struct requirement_list){ 0 }) };
	const struct finding *blocker = review_blocker(start);
	const struct consumer *culprit = blocker ? review_culprit(start, blocker) : NULL;

	if (blocker && (blocker->lean || (culprit && culprit->cuda.count &&
	                                  !str_eq(blocker->id, "component-missing"))))
		list_add(&answer.reasons,
		         str_fmt("The %s releases do not work: %s.",
		                 culprit && is_installed(question->python, culprit) ? "installed"
		                                                                    : "newest",
		                 blocker->message));
	strlist_add_all(&answer.reasons, result->reasons);
	if (add_distances(inquiry, result->outcome->listing, &answer.reasons))
		strlist_add_all(&answer.reasons, STRLIST(other_driver(start), other_index(start)));
	strlist_add_all(&answer.reasons, start->outlook->remarks);
	answer.names_python =
		version_differs(start->listing->markers.python, question->python_version, 2);
	add_doubts(result->outcome, &answer);
	return answer;
}

struct answer search_for_answer(struct inquiry *inquiry)
{
	const char *failure = inquiry->start->outlook->resolution.failure;
	struct search_result result =
		failure ? (struct search_result){ .doubt = failure } : search_within(inquiry, true);
	const struct finding *blocker = result.outcome ? review_blocker(result.outcome) : NULL;

	if (result.outcome && (!blocker || setting_in(blocker)))
		return answer_from(inquiry, &result);
	if (!result.doubt && (blocker || review_blocker(inquiry->start)))
		return (struct answer){ .reasons = why_nothing_fits(inquiry, &result) };
	return (struct answer){ .reasons = STRLIST(str_fmt(
					"There is no advice that the installer has confirmed: %s",
					str_or(result.doubt, strlist_first(result.obstacle)))),
		                .is_unsure = true };
}
