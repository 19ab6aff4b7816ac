#include "cli/verdict.h"

#include "base/path.h"
#include "base/pool.h"

struct statement_list statements_of(enum label label, const char *text)
{
	struct statement_list statements = { 0 };

	list_add(&statements, MAKE(struct statement, label, .text = text));
	return statements;
}

static const char *who(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (consumer->subject != &build_subject)
		return consumer->label;
	return consumer->verdict == VERDICT_WORKS && stack
	               ? stack_versions(stack)
	               : str_fmt("a build with %s", stack ? stack_versions(stack) : "CUDA");
}

/* " on the T4 (sm_75) with driver 570", or as much of that as is known. */
static const char *where(const struct target *target, const struct consumer *consumer)
{
	struct strlist gpus = gpu_labels(consumer->gpus);
	struct strbuf text = { 0 };

	if (gpus.count)
		strbuf_addf(&text, " on %s", strlist_enumerate(gpus));
	if (target->is_reported && target->hostname)
		strbuf_addf(&text, " %s %s", gpus.count ? "of" : "on", target->hostname);
	if (target->driver)
		strbuf_addf(&text, " with %s",
		            driver_label((target->node ? target->node : target)->driver));
	if (target->node && target->driver && target->driver != target->node->driver)
		strbuf_addf(&text, " and the image's cuda-compat %s", target->driver->version);
	return strbuf_text(&text);
}

/* What is said of a consumer against which nothing was found. */
static const char *pass_text(const struct target *target, const struct consumer *consumer)
{
	struct version cuda = !consumer->cuda.count && consumer->process
	                              ? process_cuda(consumer->process)
	                              : consumer->cuda;
	int branch = target_driver_needed(target, cuda);
	const struct cuda_release *for_code = cuda_release_of(consumer->driver_in_full);

	if (for_code && release_branch(for_code) > branch)
		branch = release_branch(for_code);
	if (consumer->file && !consumer->process)
		return target->gpus.count ? str_fmt("has code that runs%s", where(target, consumer))
		                          : "has GPU code";
	if (target->gpus.count && target->driver)
		return str_fmt("will work%s", where(target, consumer));
	if (target->gpus.count)
		return str_fmt("will work%s, given %s", where(target, consumer),
		               branch && !target->node && (cuda.count || for_code)
		                       ? str_fmt("driver %d or later", branch)
		                       : "a driver that is new enough");
	if (target->driver)
		return str_fmt("has what it needs%s", where(target, consumer));
	return consumer->subject == &build_subject ? NULL : "has the libraries that it needs";
}

static const char *verdict_text(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct target *target = diagnosis->inventory->target;
	const char *subject = who(diagnosis, consumer);

	if (consumer->verdict == VERDICT_WORKS)
		return strlist_join(STRLIST(subject, pass_text(target, consumer)), " ");
	if (consumer->verdict == VERDICT_FAILS)
		return str_fmt("%s will not work%s", subject, where(target, consumer));
	return str_fmt("%s may not work%s%s", subject, target->gpus.count ? "" : " on a GPU",
	               where(target, consumer));
}

/* The consumer whose verdict speaks for this one too, which may be itself. */
static const struct consumer *speaker_for(const struct diagnosis *diagnosis,
                                          const struct consumer *consumer)
{
	const struct target *target = diagnosis->inventory->target;

	if (consumer->follows_leader)
		return consumer->leader;
	for_each (struct consumer, other, diagnosis->consumers)
		if (consumer->extension && other->extension && !other->follows_leader &&
		    consumer->verdict == VERDICT_WORKS && other->verdict == VERDICT_WORKS &&
		    str_eq(pass_text(target, consumer), pass_text(target, other)))
			return other;
	return consumer;
}

static const char *about_followers(const struct diagnosis *diagnosis,
                                   const struct consumer *speaker)
{
	struct strlist labels = { 0 };

	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer != speaker && speaker_for(diagnosis, consumer) == speaker)
			list_add(&labels, consumer->label);
	return labels.count ? str_fmt("the same holds for %s", strlist_enumerate(labels)) : NULL;
}

/* A doubt about a package that the user never chose would only alarm. Its note remains. */
static bool is_left_unsaid(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	bool has_other_verdict = false;

	for_each (struct consumer, other, diagnosis->consumers)
		has_other_verdict |= other->verdict != VERDICT_UNKNOWN || other->has_faults;
	return consumer->is_incidental && consumer->verdict == VERDICT_UNKNOWN &&
	       !consumer->has_faults &&
	       !findings_unexamined(consumer_findings(consumer, diagnosis->findings)) &&
	       has_other_verdict;
}

static bool is_reason_shown(const struct consumer *consumer, struct finding_list shown)
{
	for_each (struct finding, finding, shown)
		if (finding == consumer->cause)
			return true;
	return false;
}

/* "unsure" goes with exit status 77. A doubt that only a warning raises does not change the status.
 */
static enum label label_for(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	struct finding_list findings = consumer_findings(consumer, diagnosis->findings);

	if (consumer->verdict != VERDICT_UNKNOWN)
		return consumer->verdict == VERDICT_WORKS ? LABEL_OK : LABEL_FAILED;
	return findings_reach(findings, SEVERITY_WARNING) && !findings_unexamined(findings)
	               ? LABEL_WARNING
	               : LABEL_UNSURE;
}

static struct statement *statement_for(const struct diagnosis *diagnosis,
                                       const struct consumer *consumer, struct finding_list shown)
{
	bool has_followers = consumer->verdict == VERDICT_WORKS || consumer->framework;

	return MAKE(struct statement, label_for(diagnosis, consumer),
	            verdict_text(diagnosis, consumer),
	            STRLIST(is_reason_shown(consumer, shown) ? NULL : consumer->reason,
	                    has_followers ? about_followers(diagnosis, consumer) : NULL));
}

struct statement_list verdicts_of(const struct diagnosis *diagnosis, struct finding_list shown)
{
	static const enum verdict order[] = { VERDICT_FAILS, VERDICT_UNKNOWN, VERDICT_WORKS };
	struct statement_list verdicts = { 0 };

	/* "CUDA 12 not found" needs no line before it. */
	if (diagnosis->consumers.count == 1 && diagnosis->judges_build &&
	    !diagnosis->selection.stack && is_reason_shown(diagnosis->consumers.items[0], shown))
		return verdicts;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		for_each (struct consumer, consumer, diagnosis->consumers)
			if (consumer->verdict == order[i] &&
			    speaker_for(diagnosis, consumer) == consumer &&
			    !is_left_unsaid(diagnosis, consumer))
				list_add(&verdicts, statement_for(diagnosis, consumer, shown));
	return verdicts;
}

static const char *about_gpu(const struct diagnosis *diagnosis)
{
	const struct target *target = diagnosis->inventory->target;

	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->verdict == VERDICT_WORKS && !target->gpus.count)
			return str_fmt("no GPU was checked; pass --gpu%s",
			               target->driver || target->lacks_driver ? ""
			                                                      : " and --driver");
	return NULL;
}

/* Whoever asks for no particular stack may well mean their Python, so say which was examined. */
static const char *about_python(const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);
	const struct request *request = diagnosis->request;

	if (!request)
		return NULL;
	if (diagnosis_has_python_verdict(diagnosis) && python)
		return !diagnosis->inferred
		               ? str_fmt("checked the Python in %s", python->prefix)
		               : str_fmt("no environment is active, so %s was checked%s; --python "
		                         "names another",
		                         str_or(python->executable, python->prefix),
		                         diagnosis->inferred_is_aside
		                                 ? ", but cannot fail this check"
		                                 : "");
	if (diagnosis->inventory->in_conda_build)
		return NULL;
	if (diagnosis->imports.count && !diagnosis->python_is_subject)
		return str_fmt("%s was not checked: importing it loads no CUDA library",
		               strlist_enumerate(diagnosis->imports));
	if (diagnosis->consumers.count > 1 || !diagnosis->judges_build ||
	    (!diagnosis->inventory->python && request_is_specific(request)))
		return NULL;
	if (python)
		return str_fmt("the Python in %s has no GPU package%s", python->prefix,
		               diagnosis->inferred ? "; --python names another" : "");
	return "no Python was found; name one with --python";
}

struct strlist verdict_notes(const struct diagnosis *diagnosis)
{
	return STRLIST(about_gpu(diagnosis), about_python(diagnosis));
}

void shorten_framework_paths(const struct diagnosis *diagnosis)
{
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (consumer->framework &&
		    path_within(consumer->framework->site_dir, consumer->python->prefix))
			shorten_paths_in(consumer->framework->site_dir);
}
