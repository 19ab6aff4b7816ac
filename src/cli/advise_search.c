/* cudacfg advise for any package: what the search of repair/ finds for a list of them. */
#include "cli/question.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/subject.h"
#include "packages/pep440.h"
#include "remedy/package_names.h"
#include "remedy/replan.h"

#define NO_FILE "the command line"

enum {
	FAR_BACK = 10 /* releases */
};

struct inquiry {
	const struct context *context;
	const struct question *question;
	struct resolver *resolver;
	struct package_listing blank;
	struct strlist files;
	struct requirement_list entries;
	const struct list_review *start; /* of the newest releases */
};

/* A framework's bare name stands for its build with CUDA, in the form that the table would install.
 */
static struct requirement *shaped(const struct requirement *entry, struct build_list builds)
{
	struct requirement *copy = COPY(entry);

	copy->build = NULL;
	for_each (const struct build, build, builds) {
		const struct requirement *word = entry_parse(build_requirement(build));

		if (build->product != product_named(entry->name) || entry->extras.count)
			continue;
		copy->name = word->name;
		copy->written = word->written;
		copy->extras = word->extras;
	}
	return copy;
}

/* The wheels of the runtime and of cuDNN are numbered as those are. */
static void add_limit(struct inquiry *inquiry, const char *library, const char *spec)
{
	for_each (const char, cuda, spec ? STRLIST("11", "12", "13") : (struct strlist){ 0 })
		list_add(&inquiry->entries,
		         MAKE(struct requirement, wheel_for(library, version_parse(cuda)),
		              spec_for_pip(spec), .is_optional = true));
}

/* The frameworks that are installed come along, and every installed release stays where it fits. */
static const struct package_listing *add_installed(struct inquiry *inquiry)
{
	const struct question *question = inquiry->question;
	struct package_listing *kept = installed_listing(question->inventory, question->python);
	struct requirement_list all = kept->entries;
	struct problem problem = question_problem(question, true);

	kept->entries = (struct requirement_list){ 0 };
	for_each (struct requirement, entry, all)
		if (!requirement_on(inquiry->entries, entry->name))
			list_add(&kept->entries, entry);
	for_each (struct wish, wish, problem.wishes) {
		struct requirement *entry = wish->present && !wish->is_named
		                                    ? entry_parse(build_requirement(wish->present))
		                                    : NULL;

		if (entry)
			list_add(&inquiry->entries, MAKE(struct requirement, entry->name, "",
			                                 entry->written, .extras = entry->extras));
	}
	return kept;
}

static const struct list_review *review_newest(const struct inquiry *inquiry,
                                               const struct package_listing *kept,
                                               bool knows_python, struct error *error)
{
	struct outlook *outlook =
		MAKE(struct outlook, inquiry->resolver, .knows_python = knows_python,
	             .locked = kept, .further = inquiry->entries);

	if (!outlook_make(outlook, &inquiry->blank, inquiry->files, error))
		return NULL;
	for_each (struct requirement, entry, outlook->asked->entries)
		if (entry->build || !str_eq(outlook->file, outlook->asked->file)) {
			fail(error, "advise takes a list for pip; for %s, run cudacfg fix",
			     outlook->file);
			return NULL;
		}
	return diagnose_list(MAKE(struct diagnosis, inquiry->question->inventory,
	                          .silenced = inquiry->context->settings.silenced),
	                     outlook);
}

static bool has_no_wheel(const struct inquiry *inquiry, const struct requirement *entry)
{
	const struct requirement *release = listing_entry(inquiry->start->listing, entry->name);

	return release && entry_is_source(release);
}

/*
 * A package such as transformers brings what runs on the GPU only with an extra. uv says which of
 * the usual ones exist, and the first of those is kept. Returns whether there is any.
 */
static bool try_extras(struct inquiry *inquiry, struct strlist extras,
                       const struct package_listing *kept, bool knows_python)
{
	struct requirement_list bare = { 0 };
	bool has_any = false;

	for_each (struct requirement, entry, inquiry->entries) {
		if (entry->extras.count || entry->is_optional || has_no_wheel(inquiry, entry))
			continue;
		entry->extras = extras;
		list_add(&bare, entry);
	}

	struct outlook outlook = { inquiry->resolver, .knows_python = knows_python, .locked = kept,
		                   .further = inquiry->entries };

	if (bare.count)
		outlook_make(&outlook, &inquiry->blank, inquiry->files, NULL);
	for_each (struct requirement, entry, bare) {
		const struct requirement *release =
			outlook.resolution.exact
				? listing_entry(outlook.resolution.exact, entry->name)
				: NULL;

		entry->extras = STRLIST(release ? strlist_first(release->extras) : NULL);
		has_any |= entry->extras.count > 0;
	}
	return has_any;
}

/* An extra for an older CUDA that still suits is better than one that names none. */
static bool add_gpu_extras(struct inquiry *inquiry, const struct package_listing *kept,
                           bool knows_python)
{
	const struct target *target = inquiry->question->inventory->target;
	int newest = cuda_for_target(target, (struct stack_wish){ .cuda = inquiry->question->cuda })
	                     .part[0];
	bool older_suits =
		!inquiry->question->cuda &&
		cuda_for_target(target, (struct stack_wish){ .cuda = str_fmt("%d", newest - 1) })
			.count;
	struct strlist first = { 0 };

	for_each (const char, extra, gpu_extras(newest))
		strlist_add(&first, older_suits && str_matches(extra, "cuda|gpu") ? NULL : extra);
	return try_extras(inquiry, first, kept, knows_python) ||
	       (older_suits && try_extras(inquiry, gpu_extras(newest - 1), kept, knows_python));
}

/* One such as torch-geometric leaves its framework to the user, and only its name tells which. */
static bool add_namesakes(struct inquiry *inquiry)
{
	size_t before = inquiry->entries.count;

	for_each (const struct product, product, products())
		for_each (struct requirement, entry, inquiry->question->entries)
			if (!product->leader && str_has(entry->name, product_key(product)) &&
			    !requirement_on(inquiry->entries, product_key(product)))
				list_add(&inquiry->entries,
				         entry_pinned(product_key(product), NULL));
	return inquiry->entries.count > before;
}

static bool start_with_extras(struct inquiry *inquiry, const struct package_listing *kept,
                              bool knows_python, struct error *error)
{
	inquiry->start = review_newest(inquiry, kept, knows_python, error);
	if (!inquiry->start || !inquiry->start->outlook->resolution.exact ||
	    inquiry->start->products.count)
		return inquiry->start;
	if (add_namesakes(inquiry) ||
	    (!review_uses_cuda(inquiry->start) && add_gpu_extras(inquiry, kept, knows_python)))
		inquiry->start = review_newest(inquiry, kept, knows_python, error);
	return inquiry->start;
}

static struct search_result search_within(const struct inquiry *inquiry, bool keeps_ranges)
{
	struct search_request request = { inquiry->start, .pypi_only = true, .pins_all = true };

	for_each (struct requirement, entry, inquiry->start->outlook->asked->entries) {
		struct requirement *range = COPY(entry);

		range->is_optional = true;
		range->place = NULL;
		if (*entry->spec && (keeps_ranges || entry->is_optional))
			list_add(&request.fixed, range);
	}
	request.pypi_only = !listing_tagged_index(inquiry->start->outlook->asked);
	return search_releases(&request);
}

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

static struct strlist why_nothing_fits(struct inquiry *inquiry, const struct search_result *result)
{
	const struct finding *blocker =
		review_blocker(result->outcome ? result->outcome : inquiry->start);
	const char *conflict = inquiry->start->outlook->resolution.conflict;
	struct strlist reasons =
		STRLIST(conflict ? str_fmt("That cannot be installed; %s", conflict)
	                         : str_fmt("No releases work there: %s.", blocker->message));

	for_each (struct requirement, entry, inquiry->question->entries)
		if (str_has(conflict,
		            str_fmt("%s was not found", str_replace(entry->name, "_", "-"))))
			return STRLIST(str_fmt(
				"The index has no package named '%s'%s", entry->written,
				str_or(*text_suggestion(entry->name, question_package_names())
			                       ? text_suggestion(entry->name,
			                                         question_package_names())
			                       : NULL,
			               ".")));
	for_each (const char, sentence, conflict ? (struct strlist){ 0 } : result->obstacle)
		if (str_starts(sentence, blocker->message))
			reasons.items[0] = str_fmt("No releases work there: %s", sentence);
		else
			list_add(&reasons, sentence);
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
			         str_fmt("%s%s.", finding->is_unexamined ? "Not examined: " : "",
			                 finding->message));
		}
		answer->is_unsure |= finding->is_unexamined || setting_in(finding);
	}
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
		         str_fmt("The newest releases do not work: %s.", blocker->message));
	strlist_add_all(&answer.reasons, result->reasons);
	if (add_distances(inquiry, result->outcome->listing, &answer.reasons))
		strlist_add_all(&answer.reasons, STRLIST(other_driver(start), other_index(start)));
	strlist_add_all(&answer.reasons, start->outlook->remarks);
	add_doubts(result->outcome, &answer);
	return answer;
}

static struct answer search_for_answer(struct inquiry *inquiry)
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

bool answer_by_search(const struct context *context, const struct question *question,
                      struct answer *answer, struct error *error)
{
	struct inquiry inquiry = { context, question, .blank = blank_listing(context) };
	struct problem of_table = question_problem(question, false);
	struct build_list builds =
		of_table.wishes.count ? plan_solve(&of_table) : (struct build_list){ 0 };
	bool knows_python = question->python || question->names_python;

	for_each (const char, path, context->options->requirement) {
		const char *name = read_named_list(inquiry.blank.texts, path, error);

		if (!name)
			return false;
		list_add(&inquiry.files, name);
	}
	inquiry.resolver = context_resolver(
		context, inquiry.files.count
				 ? path_dir(fs_absolute(context->machine, inquiry.files.items[0]))
				 : NULL);
	if (!inquiry.files.count) {
		map_put(inquiry.blank.texts, NO_FILE, (void *)"");
		list_add(&inquiry.files, NO_FILE);
	}
	if (!version_agrees(inquiry.blank.markers.python, question->python_version, 2))
		inquiry.blank.markers.python = question->python_version;
	for_each (struct requirement, entry, question->entries)
		list_add(&inquiry.entries, shaped(entry, builds));
	add_limit(&inquiry, "libcudart.so", question->cuda);
	add_limit(&inquiry, "libcudnn.so", question->cudnn);

	bool has_started = start_with_extras(
		&inquiry, question->python ? add_installed(&inquiry) : NULL, knows_python, error);

	if (has_started)
		*answer = search_for_answer(&inquiry);
	resolver_end(inquiry.resolver);
	return has_started;
}
