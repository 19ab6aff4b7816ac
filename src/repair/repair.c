#include "repair/repair.h"

#include "base/path.h"
#include "base/pool.h"

struct repair *repair_from(const struct search_result *result, bool has_plan)
{
	struct repair *repair = MAKE(struct repair, .is_confirmed = has_plan && result->outcome);
	bool is_list = result->outcome && result->outcome->outlook->paths.count;

	repair->is_complete = repair->is_confirmed && !review_blocker(result->outcome);
	if (!has_plan)
		return repair;
	strlist_add_all(&repair->remarks, result->reasons);
	for_each (struct finding, finding,
	          result->outcome ? result->outcome->diagnosis->findings
	                          : (struct finding_list){ 0 })
		if ((finding->is_unexamined || finding->severity > SEVERITY_NOTE ||
		     (is_list && str_eq(finding->id, "lib-not-on-loader-path"))) &&
		    !is_excused(result->outcome->diagnosis, finding))
			strlist_add_new(&repair->remarks,
			                str_fmt("After this fix: %s.", finding->message));
	if (result->doubt)
		list_add(&repair->remarks, str_fmt("The installer has not confirmed this fix: %s",
		                                   as_sentence(result->doubt)));
	return repair;
}

static bool wants_other_releases(const struct finding *finding)
{
	return finding->severity > SEVERITY_NOTE && (!finding->steps.count || finding->lean ||
	                                             (str_eq(finding->id, "wrong-python-package") &&
	                                              !finding->steps.items[0]->variable));
}

/* Without a resolver, only the frameworks and the packages that the revision names are cured. */
static bool remains(const struct list_review *start, const struct finding *finding,
                    const struct search_result *result)
{
	const struct consumer *culprit = review_culprit(start, finding);
	const struct list_review *outcome = result->outcome;

	if (!outcome)
		return culprit && finding->steps.count && !culprit->build &&
		       !strlist_has(revision_removals(&result->revision), culprit->name);
	for_each (struct finding, later, outcome->diagnosis->findings)
		if (str_eq(later->id, finding->id) && later->severity >= finding->severity &&
		    (culprit ? review_culprit(outcome, later) &&
		                       str_eq(review_culprit(outcome, later)->label, culprit->label)
		             : str_eq(later->message, finding->message)))
			return true;
	return false;
}

static struct step *step_to_ask(const struct revision *revision, const struct outlook *outlook)
{
	struct strlist removals = revision_removals(revision);
	struct strlist asks = revision_asks(revision);
	const char *tag = outlook->asked->indexes.users_have_tag
	                          ? NULL
	                          : str_or(index_tag(listing_tagged_index(outlook->asked)),
	                                   outlook->asked->indexes.torch_backend);
	struct strlist parts = STRLIST(
		removals.count ? str_fmt("take %s out", strlist_enumerate(removals)) : NULL,
		revision->changes_index && tag ? str_fmt("take out the index for %s builds", tag)
					       : NULL,
		revision->channel ? str_fmt("put the channel %s first", revision->channel) : NULL,
		revision->conda_cuda
			? str_fmt("require CUDA %s of the system", revision->conda_cuda)
			: NULL,
		revision->python_spec ? str_fmt("require Python %s", revision->python_spec) : NULL,
		asks.count ? str_fmt("ask for %s", strlist_join(asks, " ")) : NULL);
	const char *index =
		revision->index && !str_starts(revision->index, "https://download.pytorch.org/")
			? str_fmt("of the %s builds", index_tag(revision->index))
			: revision->index;

	return parts.count
	               ? step_advise("in your requirements, %s%s%s", strlist_join(parts, "; "),
	                             index ? ", with --extra-index-url " : "", str_or(index, ""))
	               : NULL;
}

static struct step_list steps_of(const struct revision *revision, const struct outlook *outlook)
{
	struct step *step = step_to_ask(revision, outlook);

	return STEPS(step, !step || str_eq(outlook->file, outlook->asked->file)
	                           ? NULL
	                           : step_advise("make that change in %s, and lock again",
	                                         path_name(outlook->asked->file)));
}

static struct step_list steps_with_cure(const struct repair *repair)
{
	struct step_list steps = STEPS(
		repair->revision.changes_index && repair->outlook->asked->indexes.users_have_tag
			? step_advise("take PyTorch's index for other hardware out of your "
	                              "settings for pip or uv: pip.conf, uv.toml, or a variable "
	                              "that starts with PIP_ or UV_")
			: NULL);

	steps_add_all(&steps, repair->steps);
	return steps;
}

/* What stands in the way, without repeating the finding itself. */
static struct step *step_past_obstacle(const struct finding *finding, struct strlist obstacle)
{
	struct strlist news = { 0 };

	for_each (const char, sentence, obstacle)
		strlist_add(&news,
		            str_eq(sentence, as_sentence(finding->message)) ? NULL : sentence);
	return step_advise("%s", news.count ? strlist_join(news, " ")
	                                    : "no release on the index works there; use a build "
	                                      "for another CUDA, or compile it for that GPU");
}

static struct step_list steps_without_cure(const struct finding *finding,
                                           const struct search_result *result)
{
	if (result->obstacle.count && finding->subject && finding_blocks(finding))
		return STEPS(step_past_obstacle(finding, result->obstacle));
	if (finding->lean && !finding_blocks(finding) && (!result->doubt || !finding->steps.count))
		return STEPS(step_advise("no other release suits the target better"));
	return finding->steps.count
	               ? finding->steps
	               : STEPS(step_advise("cudacfg advise names releases that fit the target"));
}

/*
 * Whether uv, Poetry or PDM manages it. Those can name an index, and lock for many Pythons
 * at once.
 */
static bool is_managed(const struct package_listing *asked)
{
	return asked->indexes.rules == RULES_OF_UV || manifest_is_for("poetry", asked) ||
	       manifest_is_for("pdm", asked);
}

static bool can_name_index(const struct package_listing *asked)
{
	return str_ends(asked->file, ".toml") ? is_managed(asked)
	                                      : !str_matches(asked->file, "*.cfg|*.py");
}

static struct version oldest_python(const struct outlook *outlook, const struct revision *revision,
                                    struct version python)
{
	const struct package_listing *revised = revision_apply(revision, outlook->asked);

	for_each (struct amendment, amendment, revision->amendments)
		while (amendment->ask && python.part[1] < revised->markers.python.part[1] &&
		       resolver_needs_later_python(outlook->resolver, revised, amendment->ask,
		                                   python))
			python.part[1]++;
	return python;
}

/* Poetry refuses a package that ends before the project's last Python, as PyTorch's Triton does. */
static const char *ceiling_for_poetry(const struct list_review *outcome)
{
	for_each (const struct build, pick, outcome->picks)
		if (pick->product->index && !pick->product->leader && pick->release &&
		    manifest_is_for("poetry", outcome->outlook->asked))
			return str_or(strchr(pick->release->python, '<'), "");
	return "";
}

/* The Pythons that the project can still be locked for; NULL if those are all that it allows. */
static const char *pythons_needed(const struct list_review *outcome,
                                  const struct revision *revision)
{
	const struct package_listing *asked = outcome->outlook->asked;
	const char *spec = str_or(asked->python_spec, "");
	struct version oldest = version_first(spec_lowest(spec), 2);

	if (oldest.count < 2 || !str_ends(asked->file, "pyproject.toml") || !is_managed(asked) ||
	    asked->conda_cuda || strchr(spec, '|') || !revision->amendments.count)
		return NULL;

	struct version python = oldest_python(outcome->outlook, revision, oldest);
	const char *ceiling = ceiling_for_poetry(outcome);
	const char *narrowed = spec_and(
		python.part[1] > oldest.part[1] ? str_fmt(">=%s", version_text(python)) : "", spec);

	if (*ceiling && specs_meet(spec, str_fmt(">=%s", ceiling + 1)))
		narrowed = spec_and(narrowed, ceiling);
	return str_eq(narrowed, spec) ? NULL : narrowed;
}

struct repair *repair_list(const struct list_review *review, bool pypi_only)
{
	const struct outlook *outlook = review->outlook;
	struct search_request request = { review, listing_users_limits(outlook->asked),
		                          .pypi_only =
		                                  pypi_only || !can_name_index(outlook->asked) };
	struct finding_list wanting = { 0 };

	for_each (struct finding, finding, review->diagnosis->findings)
		if (wants_other_releases(finding))
			list_add(&wanting, finding);
	if (!wanting.count)
		return NULL;

	struct search_result result = search_releases(&request);

	if (result.outcome)
		result.revision.python_spec = pythons_needed(result.outcome, &result.revision);

	struct step_list steps = steps_of(&result.revision, outlook);
	bool has_plan = steps.count || result.revision.changes_index;
	struct repair *repair = repair_from(&result, has_plan);

	if (result.revision.python_spec)
		list_add(&repair->remarks,
		         "The project's tool locks for every Python that the project allows, "
		         "and the new releases are not for all of those.");
	repair->outlook = outlook;
	repair->revision = result.revision;
	repair->steps = steps;
	for_each (struct finding, finding, wanting)
		finding->steps = has_plan && !remains(review, finding, &result)
		                         ? steps_with_cure(repair)
		                         : steps_without_cure(finding, &result);
	return repair;
}
