#include "cli/report.h"

#include "base/path.h"
#include "remedy/dockerfile.h"
#include "remedy/script.h"

static const char *who(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct stack *stack = diagnosis->selection.stack;

	if (consumer->subject == &build_subject)
		return stack ? str_fmt("A build with %s", stack_label(stack))
		       : diagnosis->request && diagnosis->request->no_cudnn
		               ? "A build with CUDA"
		               : "A build with CUDA and cuDNN";
	return consumer->python && !consumer->file && !consumer->leader
	               ? str_fmt("%s in %s", consumer->label, consumer->python->prefix)
	               : consumer->label;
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
	const char *place =
		target->is_reported || target->lacks_driver ? "the target has" : "this machine has";
	const struct cuda_release *for_code = cuda_release_of(consumer->driver_in_full);

	if (for_code && release_branch(for_code) > branch)
		branch = release_branch(for_code);
	if (consumer->file && !consumer->process)
		return target->gpus.count ? str_fmt("has code that runs%s", where(target, consumer))
		                          : "has GPU code; name GPUs with --arch to have it judged";
	if (target->gpus.count && target->driver)
		return str_fmt("will work%s", where(target, consumer));
	if (target->gpus.count)
		return str_fmt("will work%s, given %s", where(target, consumer),
		               branch && !target->node && (cuda.count || for_code)
		                       ? str_fmt("driver %d or later", branch)
		                       : "a driver that is new enough");
	if (target->driver)
		return str_fmt("has what it needs%s; no GPU was considered, so name one with --gpu",
		               where(target, consumer));
	return str_fmt("has the libraries that it needs; %s no GPU or driver, so to check more, "
	               "pass --gpu and --driver",
	               place);
}

static const char *verdict_text(const struct diagnosis *diagnosis, const struct consumer *consumer)
{
	const struct target *target = diagnosis->inventory->target;
	const char *subject = who(diagnosis, consumer);

	if (consumer->verdict == VERDICT_WORKS)
		return str_fmt("%s %s.", subject, pass_text(target, consumer));
	if (consumer->verdict == VERDICT_FAILS)
		return str_fmt("%s will not work%s: %s.", subject, where(target, consumer),
		               consumer->reason);
	return str_fmt("%s may not work%s%s: %s.", subject, target->gpus.count ? "" : " on a GPU",
	               where(target, consumer), consumer->reason);
}

/* Whoever asks for no particular stack may well mean their Python, so say which was examined. */
static const char *about_python(const struct diagnosis *diagnosis)
{
	const struct python *python = diagnosis_python(diagnosis);
	const struct request *request = diagnosis->request;
	bool has_verdict = diagnosis_has_python_verdict(diagnosis);

	if (!request || diagnosis->inventory->in_conda_build)
		return NULL;
	if (has_verdict && diagnosis->inferred)
		return str_fmt("No environment is active, so %s was examined%s; --python names "
		               "another.",
		               str_or(python->executable, python->prefix),
		               diagnosis->inferred_is_aside ? ", but cannot fail this check" : "");
	if (diagnosis->imports.count && !has_verdict && !diagnosis->python_is_subject)
		return str_fmt("In %s, no use of CUDA shows in what %s imports at its top.",
		               python->prefix, strlist_enumerate(diagnosis->imports));
	if (diagnosis->consumers.count > 1 || !diagnosis->judges_build ||
	    (!diagnosis->inventory->python && request_is_specific(request)))
		return NULL;
	if (python)
		return str_fmt("The Python in %s has no package that links CUDA%s.", python->prefix,
		               diagnosis->inferred ? "; --python names another" : "");
	return "No Python was found, so none was examined; name one with --python.";
}

/* The consumer whose sentence speaks for this one too, which may be itself. */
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
	return labels.count ? str_fmt("The same holds for %s.", strlist_enumerate(labels)) : NULL;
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

static struct strlist sentences_of(const struct diagnosis *diagnosis)
{
	struct strlist sentences = { 0 };

	for_each (struct consumer, consumer, diagnosis->consumers) {
		if (speaker_for(diagnosis, consumer) != consumer ||
		    is_left_unsaid(diagnosis, consumer))
			continue;
		list_add(&sentences, verdict_text(diagnosis, consumer));
		if (consumer->verdict == VERDICT_WORKS || consumer->framework)
			strlist_add(&sentences, about_followers(diagnosis, consumer));
	}
	strlist_add(&sentences, about_python(diagnosis));
	return sentences;
}

void print_verdicts(FILE *stream, const struct diagnosis *diagnosis, bool verbose)
{
	for_each (const char, sentence, sentences_of(diagnosis))
		say_wrapped(stream, 0, 2, sentence);
	for_each (struct consumer, consumer, diagnosis->consumers)
		if (!verbose && consumer->framework &&
		    path_within(consumer->framework->site_dir, consumer->python->prefix))
			shorten_paths_in(consumer->framework->site_dir);
}

const char *verdict_line(const struct diagnosis *diagnosis)
{
	return strlist_join(sentences_of(diagnosis), " ");
}

void print_pass(const struct diagnosis *diagnosis)
{
	struct strlist sentences = sentences_of(diagnosis);
	size_t warnings = 0;

	for_each (struct finding, finding, diagnosis->findings)
		warnings += finding->severity == SEVERITY_WARNING;
	if (warnings)
		list_add(&sentences, str_fmt("--verbose shows %zu %s.", warnings,
		                             warnings > 1 ? "warnings" : "warning"));
	say(stdout, "%s\n", strlist_join(sentences, " "));
}

void print_script(FILE *stream, size_t indent, struct step_list steps)
{
	struct script script = script_of(steps);

	for_each (const char, command, script.commands)
		say_command(stream, indent, command);
	for_each (const char, remark, script.remarks)
		say_comment(stream, indent, remark);
}

void print_fix(FILE *stream, struct finding_list findings)
{
	struct step_list steps = findings_steps(findings);

	if (!steps.count)
		return;
	fputc('\n', stream);
	say_in(stream, STYLE_BOLD, "%s",
	       dockerfile_is_begun() && script_of(steps).commands.count
	               ? "Fix, at the end of the Dockerfile:"
	               : "Fix:");
	fputc('\n', stream);
	print_script(stream, 2, steps);
}

void print_findings(FILE *stream, struct finding_list findings, bool in_full)
{
	static const enum style styles[] = { [SEVERITY_NOTE] = STYLE_BOLD,
		                             [SEVERITY_WARNING] = STYLE_WARNING,
		                             [SEVERITY_ERROR] = STYLE_BAD };

	if (findings.count)
		fputc('\n', stream);
	for_each (struct finding, finding, findings) {
		bool is_unexamined = finding->is_unexamined && finding->severity == SEVERITY_NOTE;
		const char *severity =
			is_unexamined ? "not examined" : severity_name(finding->severity);

		say_in(stream, styles[finding->severity], "%s: ", severity);
		say_wrapped(stream, strlen(severity) + 2, 2,
		            str_fmt("%s [%s]", finding->message, finding->id));
		if (finding->severity == SEVERITY_NOTE && !in_full && !is_unexamined)
			continue;
		for_each (const char, line, finding->evidence) {
			say(stream, "    ");
			say_wrapped(stream, 4, 6, line);
		}
		if (finding->severity == SEVERITY_NOTE && finding->steps.count) {
			say(stream, "  %s:\n", is_unexamined ? "to find out" : "if it matters");
			print_script(stream, 4, finding->steps);
		}
	}
}
