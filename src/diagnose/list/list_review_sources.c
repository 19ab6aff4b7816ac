/* The part of list_review.h about the GPU packages that the installer has to build. */
#include "diagnose/list/list_review.h"

#include "base/pool.h"
#include "scan/installs/compiler.h"

/* The rest of the review needs no toolkits, so the machine is searched for them only here. */
static const struct inventory *with_toolkits(const struct list_review *review)
{
	const struct inventory **scanned = pool_memory("toolkits for sources", sizeof(void *));

	if (!*scanned)
		*scanned = inventory_scan(review->diagnosis->inventory->machine,
		                          &(struct scan_request){ 0 }, NULL);
	return *scanned ? *scanned : review->diagnosis->inventory;
}

/* Why this machine cannot compile it, as a clause; or NULL. `*nvcc` names the one that it takes. */
static const char *obstacle(const struct list_review *review, const struct source_package *facts,
                            const char **nvcc)
{
	const struct inventory *inventory = with_toolkits(review);
	const struct toolkit *toolkit =
		pick_of(build_tool_picks(inventory), facts->needs ? "PyTorch" : "CMake")->toolkit;
	struct version in_list = listed_version(review->listing, "cuda_nvcc");

	if (!in_list.count && (!toolkit || !toolkit->nvcc))
		return "this machine has no nvcc in CUDA_HOME, on PATH or in /usr/local/cuda";

	struct version cuda = version_first(in_list.count ? in_list : toolkit->install.version, 2);
	const struct mismatch *mismatch = fit_worst(
		&(struct needs){ .cuda = cuda, .compiler = cuda }, review->problem.target);
	const struct compiler *compiler = in_list.count ? NULL : compiler_default(inventory);

	*nvcc = str_fmt("%s nvcc %s", in_list.count ? "the list's" : "this machine's",
	                version_label(cuda));
	if (facts->needs && review->torch && version_differs(cuda, review->torch->cuda, 1))
		return str_fmt("%s is built for CUDA %d, and refuses %s", review->torch->label,
		               review->torch->cuda.part[0], *nvcc);
	if (mismatch)
		return str_fmt("what %s makes %s", *nvcc, mismatch_text(mismatch));
	if (!in_list.count && !compiler)
		return "this machine has no C++ compiler";
	if (compiler &&
	    !compiler_is_accepted(compiler, compiler_rule_of(inventory->machine, toolkit)))
		return str_fmt("%s refuses %s", *nvcc, compiler_label(compiler));
	return NULL;
}

static bool is_built_for_cpu(struct list_review *review, const struct consumer *consumer,
                             const struct source_package *facts)
{
	const char *arguments = env_get(review->diagnosis->inventory->machine, "CMAKE_ARGS");

	if (!facts->cuda_option ||
	    str_matches(str_lower(str_or(arguments, "")),
	                str_fmt("*%s=on*|*%s=1*", str_lower(facts->cuda_option),
	                        str_lower(facts->cuda_option))))
		return false;
	review_report(review, consumer, "wrong-python-package",
	              review->problem.target->gpus.count && !review->picks.count ? SEVERITY_ERROR
	                                                                         : SEVERITY_WARNING,
	              "has no wheel, and will be built for the CPU only")
		->steps = STEPS(step_set_variable(
		"CMAKE_ARGS",
		str_trim(str_fmt("%s -D%s=on", str_or(arguments, ""), facts->cuda_option))));
	return true;
}

static bool needs_newer_gpu(struct list_review *review, const struct consumer *consumer,
                            const struct source_package *facts)
{
	struct gpu_list too_old = target_gpus_before(review->problem.target, facts->lowest_sm);

	if (!too_old.count)
		return false;

	struct finding *finding = review_report(
		review, consumer, "gpu-arch-unsupported", SEVERITY_ERROR,
		str_fmt("runs on no GPU before sm_%d; %s", facts->lowest_sm, gpus_stated(too_old)));

	finding->gpus = too_old;
	finding->steps = STEPS(step_advise("take %s out of the list", consumer->name));
	return true;
}

void review_source(struct list_review *review, struct consumer *consumer,
                   const struct requirement *entry)
{
	const struct source_package *facts = source_package_named(entry->name);
	const struct target *target = review->problem.target;
	const char *nvcc = NULL;

	if (!facts) {
		review_unexamined(review, consumer,
		                  "has no wheel, and cudacfg does not know what its build does");
		return;
	}
	if (needs_newer_gpu(review, consumer, facts) || is_built_for_cpu(review, consumer, facts))
		return;

	const char *problem = obstacle(review, facts, &nvcc);
	const char *what =
		facts->downloads
			? "will download a build from its makers if they have one, and else compile"
		: facts->compiles_later ? "compiles its kernels when they are first used"
					: "will be compiled when it is installed";
	/* The install may happen on the target, which has compilers of its own. */
	bool is_certain = !facts->downloads && !facts->compiles_later && !target->gpus_are_given &&
	                  !target->is_reported;
	struct finding *finding = review_report(
		review, consumer, problem ? "wrong-toolkit-selected" : "gpu-code-unknown",
		!problem     ? SEVERITY_NOTE
		: is_certain ? SEVERITY_ERROR
			     : SEVERITY_WARNING,
		problem ? str_fmt("%s, but %s", what, problem)
			: str_fmt("%s; %s suits it", what, nvcc));

	finding->is_unexamined =
		facts->downloads || (problem && !facts->compiles_later && !is_certain);
	finding->leaves_doubt = problem || facts->downloads;
	if (problem)
		finding->steps =
			STEPS(step_advise("install it under cudacfg run, with the toolkit that "
		                          "`cudacfg advise nvcc%s` names",
		                          review->torch && review->torch->cuda.count
		                                  ? str_fmt(" cuda=%d", review->torch->cuda.part[0])
		                                  : ""));
	else if (facts->downloads)
		finding->steps = STEPS(step_advise("install it, and check the environment"));
}
