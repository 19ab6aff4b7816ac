#include "diagnose/list/list_review.h"

#include "diagnose/machine/target_faults.h"
#include "diagnose/machine/unread.h"
#include "plan/collision.h"
#include "plan/installed.h"
#include "plan/reasons.h"
#include "remedy/conda_steps.h"
#include "remedy/fold.h"

struct consumer *review_consumer(struct list_review *review, const char *name, const char *version,
                                 struct version cuda)
{
	return consumer_add(&review->diagnosis->consumers,
	                    (struct consumer){ name, version, .cuda = cuda });
}

void review_unexamined(struct list_review *review, const struct consumer *consumer,
                       const char *predicate)
{
	finding_unexamined(&review->diagnosis->findings, consumer->subject, predicate,
	                   "install the list, and check the environment");
}

struct finding *review_report(struct list_review *review, const struct consumer *consumer,
                              const char *id, enum severity severity, const char *predicate)
{
	struct finding *finding =
		consumer_report(&review->diagnosis->findings, consumer, id, severity, predicate);

	finding->leaves_doubt = true;
	return finding;
}

void review_mismatch(struct list_review *review, const struct consumer *consumer,
                     const struct mismatch *mismatch)
{
	enum severity severity = mismatch_is_certain(mismatch) ? SEVERITY_ERROR : SEVERITY_WARNING;

	if (!mismatch)
		return;
	if (mismatch->kind == MISMATCH_NO_CUDA && !review->problem.target->gpus.count)
		severity = SEVERITY_NOTE;
	review_report(review, consumer, mismatch_id(mismatch), severity,
	              build_mismatch_text(mismatch))
		->gpus = mismatch->gpus;
}

static const char *pinned_version(const struct listed *listed)
{
	const char *version = spec_pin(listed->spec);

	if (!version)
		return *listed->spec ? listed->spec : NULL;
	return listed->tag ? str_fmt("%s+%s", version, listed->tag) : version;
}

static struct version listed_cudnn(const struct list_review *review, struct version cuda)
{
	const char *wheel = wheel_for("libcudnn.so", cuda);

	for_each (struct requirement, entry, review->listing->entries) {
		const struct release *release =
			str_eq(entry->name, wheel) && !entry->is_optional
				? cudnn_wheel_for(wheel, problem_spec(&review->problem, wheel),
		                                  review->problem.target->processor, NULL)
				: NULL;

		if (release)
			return version_parse(release->version);
	}
	return listed_version(review->listing, "cudnn|libcudnn|nvidia_cudnn_cu*");
}

/* For a package without a row, its CUDA and cuDNN can still rule the target out. */
static void judge_by_cuda_only(struct list_review *review, struct consumer *consumer,
                               const char *doubt)
{
	const struct target *target = review->problem.target;
	struct version cudnn = listed_cudnn(review, consumer->cuda);
	const struct mismatch *mismatch =
		consumer->cuda.count
			? build_mismatch_to_run(&(struct build){ .cuda = consumer->cuda }, target)
			: NULL;

	if (!mismatch && consumer->cuda.count)
		mismatch = cudnn_release_mismatch(cudnn, consumer->cuda, target);
	review_mismatch(review, consumer, mismatch);
	if (doubt && !mismatch)
		review_unexamined(review, consumer, doubt);
}

static bool is_for_cpu(const struct listed *listed)
{
	if (listed->build)
		return str_has(listed->build, "cpu");
	return !listed->has_gpu_name || (str_eq(listed->tag, "cpu") && !listed->tag_is_offered);
}

static void judge_for_cpu(struct list_review *review, const struct listed *listed)
{
	const struct product *product = listed->product;
	const char *exact = spec_pin(listed->spec);

	if (review->products.count > 1 && product->is_often_for_cpu)
		return;

	struct build *build =
		MAKE(struct build, product, .version = str_or(exact, BEYOND_ANY_RELEASE));

	review_mismatch(review,
	                review_consumer(review, product->name, pinned_version(listed),
	                                (struct version){ 0 }),
	                build_mismatch_to_run(build, review->problem.target));
	if (listed->build)
		problem_wish(&review->of_conda, product);
	else
		list_add(&review->to_replace, build);
}

static void judge_mismatched(struct list_review *review, const struct listed *listed)
{
	struct build *build = MAKE(struct build, listed->product, .version = BEYOND_ANY_RELEASE);

	list_add(&review->to_replace, build);
	review_report(review, review_consumer(review, listed->product->name, NULL, listed->cuda),
	              "wrong-python-package", SEVERITY_ERROR, listed->mismatch);
}

static void judge_of_conda(struct list_review *review, const struct listed *listed)
{
	struct version cuda =
		listed->cuda.count ? listed->cuda
				   : version_first(listed_version(review->listing, CONDA_CUDA), 2);

	problem_wish(&review->of_conda, listed->product);
	judge_by_cuda_only(
		review,
		review_consumer(review, listed->product->name, pinned_version(listed), cuda),
		!cuda.count ? "is listed without the CUDA that it is built for"
		: review->problem.target->gpus.count ? "is one of conda's builds, and cudacfg does "
						       "not know which GPUs those support"
						     : NULL);
}

/* pip takes the newest release of both indexes, and on a tie the one with a +cuXXX tag. */
static bool prefers_pypi(const struct problem *problem, struct wish wish)
{
	struct build_list variants = wish_builds(problem, &wish);

	wish.tag = NULL;

	struct build_list plain = wish_builds(problem, &wish);

	return plain.count &&
	       (!variants.count || !str_eq(plain.items[0]->version, variants.items[0]->version));
}

static bool is_in_table(const struct list_review *review, const struct requirement *entry)
{
	for_each (const struct build, build,
	          builds_of(product_named(entry->name), review->problem.target->processor))
		if (spec_allows(entry->spec, build->version))
			return !entry_is_source(entry);
	return false;
}

/* A package that pins PyTorch to a release which cudacfg cannot know; or NULL. */
static const char *pinned_by(const struct list_review *review)
{
	for_each (struct requirement, entry, review->listing->entries) {
		const struct product *product = product_named(entry->name);

		if (!entry->is_optional &&
		    (pins_pytorch(entry->name) ||
		     (product && product->leader && !is_in_table(review, entry))))
			return entry->written;
	}
	return NULL;
}

static void judge_or_wish(struct list_review *review, const struct listed *listed)
{
	const struct product *product = listed->product;
	struct problem trial = review->problem;
	struct wish wish = { product, version_first(listed->cuda, 1), listed->tag,
		             .uses_system = product->install && !listed->has_extra };
	const char *label = str_fmt("%s%s", product_key(product), listed->spec);
	const char *doubt = NULL;

	list_unshare(&trial.limits);
	if (*listed->spec)
		problem_limit(&trial, product_key(product), listed->spec, label);
	if (listed->tag_is_offered && prefers_pypi(&trial, wish))
		wish.tag = NULL;
	if (listed->is_source)
		doubt = "is built from source";
	else if (product->index && !product->leader && !str_starts(listed->spec, "==") &&
	         pinned_by(review))
		doubt = str_fmt("will come in the release that %s chooses", pinned_by(review));
	else if (product->leader && !problem_wish_for(&trial, product_leader(product)))
		doubt = str_fmt("follows %s, which was not judged", product_leader(product)->name);
	else if (!wish_builds(&trial, &wish).count ||
	         str_matches(listed->spec, "==*[0-9]a*|==*[0-9]b*|==*rc*|==*dev*"))
		doubt = str_fmt("is not in cudacfg's table of %s", releases_date());
	if (doubt) {
		judge_by_cuda_only(review,
		                   review_consumer(review, product->name, pinned_version(listed),
		                                   listed->cuda),
		                   doubt);
		return;
	}
	review->problem = trial;
	*problem_wish(&review->problem, product) = wish;
}

static void report_unresolved(struct list_review *review, enum severity severity)
{
	struct finding *finding = finding_add(
		&review->diagnosis->findings, "wrong-python-package", severity,
		"an installer cannot resolve the list%s",
		severity == SEVERITY_ERROR ? ""
					   : " for the Python on PATH; name another with --python");

	finding->evidence = STRLIST(strlist_first(plan_collision(&review->problem)));
	if (severity == SEVERITY_WARNING)
		finding->steps = STEPS(step_advise(
			"make the environment with a Python that these releases have wheels for"));
}

bool review_knows_python(const struct list_review *review)
{
	return review->diagnosis->inventory->python ||
	       listed_version(review->listing, "python").count;
}

static void try_any_python(struct list_review *review)
{
	struct problem any = review->problem;

	any.python = (struct version){ 0 };
	if (review_knows_python(review) || !(review->picks = plan_solve(&any)).count)
		return;
	report_unresolved(review, SEVERITY_WARNING);
	review->problem = any;
}

static void judge_by_table(struct list_review *review)
{
	if (review->problem.wishes.count && !(review->picks = plan_solve(&review->problem)).count)
		try_any_python(review);
	for_each (const struct build, pick, review->picks)
		review_pick(review, pick);
	if (review->picks.count || !review->problem.wishes.count)
		return;
	report_unresolved(review, SEVERITY_ERROR);
	for_each (struct wish, wish, review->problem.wishes) {
		review_consumer(review, wish->product->name, NULL, (struct version){ 0 });
		list_add(&review->to_replace, wish_builds(&review->problem, wish).items[0]);
	}
}

/* Packages without a row, and CUDA itself where no framework is listed. */
static void judge_the_rest(struct list_review *review)
{
	struct version cuda =
		version_first(listed_version(review->listing, CONDA_CUDA
	                                     "|nvidia_cuda_runtime|nvidia_cuda_runtime_cu*"),
	                      2);
	struct map seen = { 0 };

	for_each (struct requirement, entry, review->listing->entries)
		if (!cuda.count && !entry->is_optional)
			cuda = version_parse(str_skip(entry->name, "nvidia_cudnn_cu"));
	if (cuda.count && !review->diagnosis->consumers.count) {
		struct consumer *consumer =
			consumer_add(&review->diagnosis->consumers,
		                     (struct consumer){ "CUDA", version_text(cuda),
		                                        "This environment", .cuda = cuda });

		judge_by_cuda_only(review, consumer, NULL);
	}
	for_each (struct requirement, entry, review->listing->entries)
		if (!entry->is_optional && is_unjudged_gpu_package(entry->name) &&
		    !wheel_component(entry->name) && map_first_visit(&seen, entry->name))
			review_unexamined(
				review,
				review_consumer(review, str_replace(entry->name, "_", "-"),
			                        spec_pin(entry->spec), (struct version){ 0 }),
				"is not in cudacfg's table of releases");
}

static struct step_list fix_of(struct list_review *review)
{
	const struct inventory *inventory = review->diagnosis->inventory;
	struct step *step =
		review->of_conda.wishes.count
			? conda_plan_step(inventory, installer_of_any_python(), &review->of_conda)
			: NULL;
	struct step_list steps = list_fix(&review->problem, review->picks, review->to_replace);

	if (step)
		list_add(&steps, step_advise("make the environment from %s, and export it again",
		                             strlist_join(step->packages, " ")));
	return steps.count
	               ? steps
	               : STEPS(step_advise("cudacfg advise names releases that fit the target"));
}

static void conclude(struct list_review *review)
{
	struct diagnosis *diagnosis = review->diagnosis;
	struct finding_list all = diagnosis->findings;
	struct step_list steps =
		findings_reach(all, SEVERITY_WARNING) ? fix_of(review) : (struct step_list){ 0 };

	for_each (struct finding, finding, all)
		if (finding->severity > SEVERITY_NOTE && !finding->steps.count)
			finding->steps = steps;
	diagnosis->findings = (struct finding_list){ 0 };
	rule_target_driver(diagnosis);
	rule_unknown_gpus(diagnosis);
	findings_add_all(&diagnosis->findings, all);
	all = diagnosis->findings;
	diagnosis->findings = findings_fold(all, diagnosis->silenced);
	for_each (struct consumer, consumer, diagnosis->consumers)
		consumer_judge(consumer, diagnosis->inventory->target, diagnosis->findings, all);
}

struct strlist diagnose_list(struct diagnosis *diagnosis, const struct package_listing *listing)
{
	struct list_review review = { diagnosis, listing, listed_products(listing),
		                      .problem = problem_for(diagnosis->inventory->target, NULL) };
	struct version python = version_first(listed_version(listing, "python"), 2);

	review.problem.python = python.count ? python : version_first(listing->markers.python, 2);
	review.of_conda = review.problem;
	review.problem.as_installer = true;
	for_each (struct requirement, entry, listing->entries)
		if (*entry->spec && !entry->build && is_shared_package(entry->name))
			problem_limit(&review.problem, entry->name, entry->spec,
			              requirement_text(entry));
	for_each (struct listed, listed, review.products) {
		if (listed->mismatch)
			judge_mismatched(&review, listed);
		else if (is_for_cpu(listed))
			judge_for_cpu(&review, listed);
		else if (listed->build)
			judge_of_conda(&review, listed);
		else
			judge_or_wish(&review, listed);
	}
	judge_by_table(&review);
	judge_the_rest(&review);
	review_lines(&review);
	conclude(&review);
	diagnose_require_verdict(diagnosis,
	                         "the list names no CUDA build of a framework that cudacfg knows",
	                         "install the list and check the environment, or check a list with "
	                         "every dependency, as from uv pip compile");
	return listed_omissions(listing);
}
