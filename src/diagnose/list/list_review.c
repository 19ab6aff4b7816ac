#include "diagnose/list/list_review.h"

#include "base/path.h"
#include "base/text.h"
#include "diagnose/machine/target_faults.h"
#include "diagnose/machine/unread.h"
#include "plan/installed.h"
#include "remedy/advice.h"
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
	if (!review->outlook->resolution.conflict)
		finding_unexamined(
			&review->diagnosis->findings, consumer->subject, predicate,
			review->outlook->resolution.failure || review->outlook->resolver->forbidden
				? "run this again with uv or conda, and with access to the indexes"
				: "install it, and check the environment");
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
	if (mismatch)
		finding_of_mismatch(review_report(review, consumer, mismatch_id(mismatch),
		                                  mismatch_is_certain(mismatch) ? SEVERITY_ERROR
		                                                                : SEVERITY_WARNING,
		                                  build_mismatch_text(mismatch)),
		                    mismatch);
}

static const char *tagged_version(const struct listed *listed)
{
	return listed->version && listed->tag ? str_fmt("%s+%s", listed->version, listed->tag)
	                                      : listed->version;
}

/* For a build with CUDA. */
static struct consumer *consumer_for(struct list_review *review, const struct listed *listed,
                                     struct version cuda)
{
	struct consumer *consumer =
		review_consumer(review, listed->product->name, tagged_version(listed), cuda);

	if (listed->product->index && !listed->product->leader)
		review->torch = consumer;
	return consumer;
}

/* Stands for a build that is to be replaced, of which only the version may be known. */
static struct build *bare_build(const struct product *product, const char *version)
{
	return MAKE(struct build, product, .version = str_or(version, BEYOND_ANY_RELEASE));
}

static struct version listed_cudnn(const struct list_review *review, struct version cuda)
{
	const char *wheel = wheel_for("libcudnn.so", cuda);
	const char *spec = wheel && listing_entry(review->listing, wheel)
	                           ? requirements_spec(review->listing->entries, wheel)
	                           : NULL;
	const struct release *release =
		spec ? cudnn_wheel_for(wheel, spec, review->problem.target->processor, NULL) : NULL;

	return release ? version_parse(release->version)
	               : listed_version(review->listing, "cudnn|libcudnn|nvidia_cudnn_cu*");
}

/* For a package without a row, its CUDA and cuDNN can still rule the target out. */
static bool cuda_suits(struct list_review *review, const struct consumer *consumer)
{
	const struct target *target = review->problem.target;

	if (!consumer->cuda.count)
		return true;

	const struct mismatch *mismatch =
		build_mismatch_to_run(&(struct build){ .cuda = consumer->cuda }, target);

	if (!mismatch)
		mismatch = cudnn_release_mismatch(listed_cudnn(review, consumer->cuda),
		                                  consumer->cuda, target);
	review_mismatch(review, consumer, mismatch);
	return !mismatch;
}

static bool is_without_cuda(const struct listed *listed)
{
	if (listed->build)
		return str_has(listed->build, "cpu") || !listed->has_gpu_name;
	return !listed->has_gpu_name || str_matches(listed->tag, "cpu*|rocm*|xpu*");
}

/* Beside a framework that uses the GPU, one for the CPU is taken to be meant. */
static bool is_deliberate(const struct list_review *review, const struct listed *listed)
{
	for_each (struct listed, other, review->products)
		if (!listed->product->leader && !other->product->leader && !is_without_cuda(other))
			return true;
	return false;
}

static void judge_without_cuda(struct list_review *review, const struct listed *listed)
{
	const struct product *product = listed->product;
	bool may_be_meant = is_deliberate(review, listed);

	if (product->is_often_for_cpu && (review->products.count > 1 || review->pending.count))
		return;

	struct build *build = bare_build(product, listed->version);
	const struct mismatch *mismatch = build_mismatch_to_run(build, review->problem.target);
	struct consumer *consumer = review_consumer(review, product->name, tagged_version(listed),
	                                            (struct version){ 0 });

	if (may_be_meant || !review->problem.target->gpus.count ||
	    (!listed->tag && !listed->build && review_has_unresolved(review))) {
		review_report(review, consumer, mismatch_id(mismatch), SEVERITY_NOTE,
		              mismatch_text(mismatch));
		return;
	}
	review_mismatch(review, consumer, mismatch);
	if (listed->build)
		problem_wish(&review->of_conda, product);
	else
		list_add(&review->to_replace, build);
}

static void judge_mismatched(struct list_review *review, const struct listed *listed)
{
	list_add(&review->to_replace, bare_build(listed->product, NULL));
	review_report(review, review_consumer(review, listed->product->name, NULL, listed->cuda),
	              "wrong-python-package", SEVERITY_ERROR, listed->mismatch);
}

static void judge_without_row(struct list_review *review, const struct listed *listed,
                              struct version cuda)
{
	struct consumer *consumer = consumer_for(review, listed, cuda);

	if (!cuda_suits(review, consumer)) {
		if (!listed->build)
			list_add(&review->to_replace, bare_build(listed->product, listed->version));
	} else if (listed->is_source) {
		review_source(review, consumer, listed->entries.items[0]);
	} else if (!listed->version) {
		review_unexamined(review, consumer,
		                  "is not pinned, so only the installer can tell its release");
	} else if (listed->tag_is_unknown) {
		review_unexamined(
			review, consumer,
			"may come from several indexes, so only the installer can tell its build");
	} else {
		list_add(&review->pending,
		         MAKE(struct pending, consumer, listed->entries, .listed = listed));
	}
}

static const struct build *row_for(const struct list_review *review, const struct listed *listed,
                                   const char *tag)
{
	const struct product *product = listed->product;
	/* An exact listing names the wheels of NVIDIA's that it brings. */
	struct wish wish = { product, version_first(listed->cuda, 1), tag,
		             .uses_system = product->install &&
		                            (!listed->has_extra || review->listing->is_complete) };
	struct problem problem = { review->problem.target, .pypi_only = true };

	if (!listed->version || listed->is_source || listed->tag_is_unknown)
		return NULL;
	problem_limit(&problem, product_key(product), str_fmt("==%s", listed->version), "");

	struct build_list builds = wish_builds(&problem, &wish);

	return builds.count ? builds.items[0] : NULL;
}

static void judge_wheel(struct list_review *review, struct listed *listed)
{
	const struct build *build = row_for(review, listed, listed->tag);

	/* An index that has no build of that version leaves it to PyPI. */
	if (!build && listed->tag_is_offered && (build = row_for(review, listed, NULL)))
		listed->tag = NULL;
	if (!build) {
		judge_without_row(review, listed, listed->cuda);
		return;
	}
	listed->tag = build->tag;
	list_add(&review->picks, build);
	problem_wish(&review->problem, listed->product);
	consumer_for(review, listed, build->cuda)->build = build;
}

static void judge_products(struct list_review *review)
{
	for_each (struct listed, listed, review->products) {
		if (listed->mismatch) {
			judge_mismatched(review, listed);
		} else if (listed->build && !is_without_cuda(listed)) {
			problem_wish(&review->of_conda, listed->product);
			judge_without_row(
				review, listed,
				listed->cuda.count
					? listed->cuda
					: version_first(listed_version(review->listing, CONDA_CUDA),
			                                2));
		} else if (!is_without_cuda(listed)) {
			judge_wheel(review, listed);
		}
	}
	for_each (struct consumer, consumer, review->diagnosis->consumers)
		if (consumer->build)
			review_pick(review, consumer, consumer->build);
}

/* CUDA itself, where nothing that uses it is listed. */
static void judge_toolkit(struct list_review *review)
{
	struct version cuda =
		version_first(listed_version(review->listing, CONDA_CUDA
	                                     "|nvidia_cuda_runtime|nvidia_cuda_runtime_cu*"),
	                      2);

	for_each (struct requirement, entry, review->listing->entries)
		if (!cuda.count && !entry->is_optional)
			cuda = version_parse(str_skip(entry->name, "nvidia_cudnn_cu"));
	if (!cuda.count || review->diagnosis->consumers.count)
		return;

	struct consumer *consumer = consumer_add(
		&review->diagnosis->consumers,
		(struct consumer){ "CUDA", version_text(cuda), "The list", .cuda = cuda });
	struct finding_list *findings = &review->diagnosis->findings;

	if (!cuda_suits(review, consumer))
		findings->items[findings->count - 1]->steps = STEPS(step_advise(
			"in your requirements, ask for CUDA %s, as with cuda-version; `cudacfg "
			"advise cuda cudnn` names the packages",
			version_label(cuda_for_target(review->problem.target,
		                                      (struct stack_wish){ 0 }))));
	else if (review->pending.count)
		review_unexamined(review, consumer,
		                  str_fmt("has %s, which uses CUDA but has no GPU code to read",
		                          review->pending.items[0]->consumer->label));
}

const char *review_unknown_name(const struct list_review *review, struct strlist likely)
{
	for_each (struct requirement, entry, review->outlook->asked->entries)
		if (str_has(review->outlook->resolution.conflict,
		            str_fmt("Because %s was not found",
		                    str_replace(entry->name, "_", "-"))))
			return str_fmt("the index has no package named '%s'%s", entry->written,
			               text_suggestion(entry->name, likely));
	return NULL;
}

static void report_conflict(struct list_review *review)
{
	const char *unknown = review_unknown_name(review, product_keys());
	struct finding *finding =
		finding_add(&review->diagnosis->findings, "wrong-python-package", SEVERITY_ERROR,
	                    "%s cannot be installed", path_name(review->outlook->file));

	finding_show(finding, "%s", str_or(unknown, review->outlook->resolution.conflict));
	finding->steps = STEPS(step_advise(
		"%s", unknown ? "correct the name, or name the index that has the package"
			      : "change the requirements that conflict"));
	for_each (const char, place, review->outlook->asked->ignored_options)
		finding->steps = STEPS(step_advise("put the option at %s on a line of its own; pip "
		                                   "ignores it after a requirement",
		                                   place));
}

struct list_review *review_list(struct diagnosis *diagnosis, const struct outlook *outlook)
{
	const struct package_listing *listing = outlook_listing(outlook);
	struct list_review *review =
		MAKE(struct list_review, diagnosis, outlook, listing, listed_products(listing),
	             .problem = problem_for(diagnosis->inventory->target, NULL));

	review->problem.python = version_first(listing->markers.python, 2);
	review->of_conda = review->problem;
	if (outlook->resolution.conflict)
		report_conflict(review);
	judge_products(review);
	review_others(review);
	for_each (struct listed, listed, review->products)
		if (!listed->mismatch && is_without_cuda(listed))
			judge_without_cuda(review, listed);
	review_lines(review);
	review_fetched(review);
	judge_toolkit(review);
	return review;
}

static void conclude(struct list_review *review)
{
	struct diagnosis *diagnosis = review->diagnosis;
	struct finding_list all = diagnosis->findings;

	diagnosis->findings = (struct finding_list){ 0 };
	rule_target_driver(diagnosis);
	rule_unknown_gpus(diagnosis);
	findings_add_all(&diagnosis->findings, all);
	all = diagnosis->findings;
	diagnosis->findings = findings_fold(all, diagnosis->silenced);
	for_each (struct consumer, consumer, diagnosis->consumers)
		consumer_judge(consumer, diagnosis->inventory->target, diagnosis->findings, all);
}

static void require_verdict(struct list_review *review)
{
	const struct package_listing *asked = review->outlook->asked;
	const char *help =
		"if another command installs its framework, check the environment after that";

	if (review->outlook->resolution.failure)
		help = "run this again with uv or conda, and with access to the indexes, or pin "
		       "the framework";
	else if (asked->known_extras.count > asked->markers.extras.count)
		help = str_fmt("name an extra with --extra: %s",
		               str_replace(strlist_join(asked->known_extras, ", "), "_", "-"));
	else if (asked->conda_cuda && asked->known_groups.count > 1)
		help = str_fmt("name an environment with --group: %s",
		               str_replace(strlist_join(asked->known_groups, ", "), "_", "-"));
	if (review_has_unresolved(review) && !review->picks.count &&
	    !findings_unexamined(review->diagnosis->findings) &&
	    !findings_reach(review->diagnosis->findings, SEVERITY_ERROR) &&
	    !strlist_has(review->diagnosis->silenced, "not-examined"))
		finding_unexamined(&review->diagnosis->findings, NULL,
		                   "no framework is pinned, and the other packages may bring one",
		                   help);
	diagnose_require_verdict(
		review->diagnosis,
		str_fmt("%s brings no package that uses CUDA", path_name(review->outlook->file)),
		help);
}

struct list_review *diagnose_list(struct diagnosis *diagnosis, const struct outlook *outlook)
{
	struct list_review *review = review_list(diagnosis, outlook);

	conclude(review);
	require_verdict(review);
	return review;
}
