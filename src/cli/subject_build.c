/* A configured build folder as the subject: which CUDA files it has picked. */
#include "cli/subject.h"

#include "base/path.h"
#include "base/text.h"
#include "cli/project.h"
#include "diagnose/build/build_gpus.h"
#include "diagnose/build/build_host.h"
#include "diagnose/build/reconfigure.h"
#include "remedy/fold.h"

static const char *const kind_names[] = {
	[FILE_PROGRAM] = "compiler", [FILE_HEADER] = "header", [FILE_LIBRARY] = "library"
};

static bool uses_cudnn(struct build_use_list uses)
{
	for_each (struct build_use, use, uses)
		if (str_has(use->name, "cudnn") && !use->is_doubtful)
			return true;
	return false;
}

/* A project that uses no cuDNN is not failed for the lack of one. */
static struct selection select_for_build(struct context *context, struct build_use_list uses)
{
	struct request *request = &context->request;

	request->has_prefix = true;
	if (request->no_cudnn && uses_cudnn(uses)) {
		remark("the build uses cuDNN, so it is judged by a stack that has one");
		request->no_cudnn = false;
		request->cudnn = (struct constraint){ "*", .origin = "the build" };
	}

	struct selection selection = select_stack(context->inventory, request);

	if (!selection.stack && !request->cudnn.spec && !uses_cudnn(uses)) {
		request->no_cudnn = true;
		selection = select_stack(context->inventory, request);
	}
	return selection;
}

/* The user may have configured it for one stack on purpose, and merely not have named that here. */
static void suggest_other_stack(const struct context *context, const struct build_review *review,
                                struct finding *finding)
{
	for_each (struct stack, stack, select_all(context->inventory, &context->request)) {
		struct build_review other = { stack, review->build, .uses = review->uses };

		if (!review->uses.count || review_build(&other).count)
			continue;
		finding_show(finding,
		             "the whole build is consistent with %s; if you mean that, pass %s",
		             stack_label(stack),
		             shell_join(STRLIST("--cuda", stack->toolkit->install.root,
		                                stack->cudnn ? "--cudnn" : NULL,
		                                stack->cudnn ? stack->cudnn->install.root : NULL)));
		return;
	}
}

static void report_unconfigured(const char *dir, struct finding_list *findings)
{
	struct finding *finding = finding_add(findings, "wrong-toolkit-selected", SEVERITY_WARNING,
	                                      "the build in %s is configured only while this one "
	                                      "runs, and gets none of its settings",
	                                      dir);

	finding->subject = &build_subject;
	finding->leaves_doubt = finding->is_unexamined = true;
	finding->steps = STEPS(step_advise(
		"if that uses CUDA, build under cudacfg run, and check again afterwards"));
}

static struct finding_list review_nvcc(const struct build_review *review)
{
	struct finding_list findings = review_build_host(review->build, review->stack);

	findings_add_all(&findings, review_build_gpus(review->build, review->stack));
	return findings;
}

/* Each is a build of its own, with its own fix. */
static struct finding_list review_inner_builds(const struct context *context,
                                               struct build_review *outer)
{
	struct finding_list findings = { 0 };

	for_each (const char, dir, outer->build->inner_dirs) {
		struct error error;
		struct build_review inner = { outer->stack,
			                      build_read(context->machine, dir, &error),
			                      .options = outer->options };

		if (!inner.build) {
			outer->has_inner_cuda = true;
			report_unconfigured(dir, &findings);
			finding_show(findings.items[findings.count - 1], "%s", error.message);
			continue;
		}
		inner.uses = build_uses(context->inventory, inner.build);
		if (!review_certain_uses(&inner))
			continue;
		outer->has_inner_cuda = true;

		struct finding_list own = review_build(&inner);

		findings_add_all(&own, review_nvcc(&inner));
		for_each (struct finding, finding, own) {
			finding->message = str_fmt("in %s, %s", dir, finding->message);
			list_add(&findings, finding);
		}
	}
	return findings;
}

static json_t *json_uses(const struct build_review *review)
{
	json_t *files = json_array();

	for_each (struct build_use, use, review->uses)
		json_array_append_new(
			files,
			json_pack("{ss so so sb sb so so}", "kind", kind_names[use->kind], "name",
		                  json_text(use->name), "path",
		                  json_text(fs_real(review->build->machine, use->path)), "in_stack",
		                  review_owns(review, use->path), "certain", !use->is_doubtful,
		                  "stack_path",
		                  json_text(review_counterpart(review, use->kind, use->name)),
		                  "settings", json_texts(settings_behind(review, use))));
	return files;
}

static const char *failure_text(const struct build_review *review, const struct finding *error)
{
	if (error->gpus.count)
		return str_fmt("the build will not work on %s",
		               strlist_enumerate(gpu_labels(error->gpus)));
	return error->fault.kind == FAULT_TOOL || str_eq(error->id, "component-missing")
	               ? str_fmt("the build will not compile with %s",
	                         stack_versions(review->stack))
	               : str_fmt("the build is not set up for %s", stack_versions(review->stack));
}

static struct statement_list verdict_on(const struct build_review *review,
                                        struct finding_list findings)
{
	if (findings_first_error(findings))
		return statements_of(LABEL_FAILED,
		                     failure_text(review, findings_first_error(findings)));
	return statements_of(LABEL_OK, str_fmt("all %zu CUDA files that the build %s are from %s",
	                                       review_certain_uses(review),
	                                       findings.count ? "is sure to use" : "uses",
	                                       stack_versions(review->stack)));
}

static void describe(const struct options *options, const struct build_review *review,
                     struct judgement *judgement)
{
	judgement->verdicts = verdict_on(review, judgement->diagnosis->findings);
	if (!review->build->has_links)
		list_add(&judgement->remarks,
		         "the build shows no link commands, so those were not checked");
	for_each (struct build_use, use, review->uses)
		if (options->verbose.count)
			list_add(&judgement->remarks,
			         str_fmt("%s: %s", kind_names[use->kind],
			                 str_or(fs_real(review->build->machine, use->path),
			                        use->name)));
	if (!options->json.count)
		return;
	judgement->report = report_json(judgement->diagnosis);
	json_object_set_new(judgement->report, "build",
	                    json_pack("{so sb so}", "folder", json_text(review->build->dir),
	                              "links_examined", review->build->has_links, "files",
	                              json_uses(review)));
}

static struct finding_list review_all(const struct context *context, struct build_review *review)
{
	struct finding_list inner = review_inner_builds(context, review);
	struct finding_list findings = review_build(review);

	findings_add_all(&findings, inner);
	findings = findings_fold(findings, context->settings.silenced);
	if (findings_reach(findings,
	                   context->options->strict.count ? SEVERITY_WARNING : SEVERITY_ERROR))
		suggest_other_stack(context, review, findings.items[0]);
	findings_add_all(&findings, findings_fold(review_nvcc(review), context->settings.silenced));
	return findings;
}

bool judge_build_folder(struct context *context, struct judgement *judgement, struct error *error)
{
	const char *path =
		str_or(judgement->path, context_path(context, last(context->options->build)));
	struct build_review review = {
		.build = build_read(context->machine, fs_absolute(context->machine, path), error)
	};

	if (!review.build || !context_scan(context, error))
		return false;
	review.uses = build_uses(context->inventory, review.build);

	struct diagnosis *diagnosis =
		MAKE(struct diagnosis, context->inventory, &context->request,
	             .selection = select_for_build(context, review.uses), .judges_build = true);

	judgement->diagnosis = diagnosis;
	if ((review.stack = diagnosis->selection.stack))
		review.options = project_options(context, review.stack);
	diagnosis->findings = review.stack
	                              ? review_all(context, &review)
	                              : diagnose_selection(context->inventory, &context->request,
	                                                   diagnosis->selection);
	consumer_judge(
		consumer_add(&diagnosis->consumers,
	                     (struct consumer){ build_subject.label, .subject = &build_subject }),
		context->inventory->target, diagnosis->findings, diagnosis->findings);
	if (review.stack)
		describe(context->options, &review, judgement);
	return true;
}
