/* The part of list_review.h about the GPU packages that are no products. */
#include "diagnose/list/list_review.h"

#include "base/bounds.h"
#include "diagnose/python/by_hand.h"
#include "packages/wheel.h"
#include "remedy/advice.h"

/* CUDA's own packages and Triton, which are judged with the framework that loads them. */
#define OF_NVIDIA                                                                                  \
	"nvidia_*|*triton|cuda|cuda_*|cudatoolkit*|pytorch_cuda|*_mutex|*magma*|nccl|cudnn|"       \
	"libcudnn*|"                                                                               \
	"libcu[a-z]*|libnv*"

static bool depends_on(const struct requirement *entry, const char *names)
{
	for_each (const char, name, entry->origin.depends)
		if (str_matches(name, names))
			return true;
	return false;
}

static bool is_compiled(const struct requirement *entry)
{
	const struct wheel *wheel = wheel_at(str_or(entry->origin.file, entry->url));

	return !wheel || !str_eq(wheel->platforms, "any");
}

/* A compiled package that needs a framework or CUDA is likely to have GPU code of its own. */
static bool may_use_gpu(const struct requirement *entry)
{
	if (entry->is_optional || product_named(entry->name) || product_with_code_in(entry->name) ||
	    wheel_component(entry->name))
		return false;
	if (entry->build)
		return (cuda_stated_in(entry->build).count ||
		        depends_on(entry, "cuda_nvrtc|cuda_cudart|cudatoolkit") ||
		        (is_unjudged_gpu_package(entry->name) && !spec_pin(entry->spec))) &&
		       !str_matches(entry->name, OF_NVIDIA);
	if (is_unjudged_gpu_package(entry->name) || cuda_stated_in(entry->tag).count ||
	    extension_facts_of(entry->name)->by_hand)
		return true;
	if (entry_is_source(entry))
		return source_package_named(entry->name);
	return is_compiled(entry) && !str_matches(entry->name, OF_NVIDIA) &&
	       ((entry->origin.file && str_starts(entry->name, "torch")) ||
	        depends_on(entry, "torch|cupy*|nvidia_*|cuda_*"));
}

/* 2.6 for "cu12torch2.6", and 2.1 for "pt21cu118"; else unknown. */
static struct version torch_stated_in(const char *tag)
{
	const char *digits = str_skip(tag, "pt");

	if (digits && str_matches(digits, "[12][0-9]*"))
		return (struct version){ { *digits - '0', version_parse(digits + 1).part[0] }, 2 };
	return version_first(version_parse(str_after(tag, "torch")), 2);
}

/* Some packages bring a build for each CUDA, and load the one that suits. */
static bool has_sibling(const struct list_review *review, const struct requirement *entry,
                        int major)
{
	const char *own = str_fmt("_cu%d", major);

	for_each (struct requirement, other, review->listing->entries)
		if (other != entry && !other->is_optional && str_has(entry->name, own) &&
		    str_matches(other->name, str_replace(entry->name, own, "_cu[0-9][0-9]")))
			return true;
	return false;
}

static struct version cuda_by_name(const struct list_review *review,
                                   const struct requirement *entry)
{
	struct version cuda = cuda_stated_in(str_or(entry->build, entry->tag));

	if (!cuda.count)
		cuda = cuda_stated_in(entry->name);
	return cuda.count && has_sibling(review, entry, cuda.part[0]) ? (struct version){ 0 }
	                                                              : cuda;
}

static void report_other_torch(struct list_review *review, const struct consumer *consumer,
                               const char *made_for)
{
	review_report(
		review, consumer, "wrong-python-package", SEVERITY_ERROR,
		str_fmt("is built for %s, but the list has %s", made_for, review->torch->label))
		->steps = STEPS(step_advise(
		"in your requirements, ask for the build of %s for PyTorch %s and CUDA %s",
		consumer->name,
		version_label(version_first(version_parse(review->torch->version), 2)),
		version_label(review->torch->cuda)));
}

/* A name can prove a fault, but not health. Returns whether it found none. */
static bool name_suits(struct list_review *review, const struct consumer *consumer,
                       const struct requirement *entry)
{
	const struct consumer *torch = review->torch;
	struct version made_for = torch_stated_in(entry->tag);
	const struct mismatch *mismatch =
		consumer->cuda.count ? fit_worst(&(struct needs){ .cuda = consumer->cuda },
	                                         review->problem.target)
				     : NULL;

	if (torch && made_for.count > 1 &&
	    version_differs(made_for, version_parse(torch->version), 2)) {
		report_other_torch(review, consumer, str_fmt("PyTorch %s", version_text(made_for)));
	} else if (torch && made_for.count && version_differs(consumer->cuda, torch->cuda, 1)) {
		report_other_torch(review, consumer,
		                   str_fmt("a PyTorch with CUDA %d", consumer->cuda.part[0]));
	} else if (mismatch) {
		struct finding *finding = review_report(review, consumer, mismatch_id(mismatch),
		                                        SEVERITY_ERROR, mismatch_text(mismatch));

		finding_of_mismatch(finding, mismatch);
		finding->steps = STEPS(step_advise(
			"in your requirements, ask for a build of %s for CUDA %s", consumer->name,
			version_label(version_first(
				cuda_for_target(review->problem.target, (struct stack_wish){ 0 }),
				1))));
	} else {
		return true;
	}
	return false;
}

static bool is_cudnn_without_row(const struct list_review *review, const struct requirement *entry)
{
	return review->listing->is_complete &&
	       str_matches(entry->name, "nvidia_cudnn_cu[0-9][0-9]") &&
	       !cudnn_wheel_for(entry->name, entry->spec, review->problem.target->processor, NULL);
}

/* An older release may not show in its dependencies what a newer one has. */
static bool is_known_to_use_gpu(const struct list_review *review, const struct requirement *entry)
{
	return strlist_has(review->diagnosis->gpu_packages, entry->name) && !entry->build &&
	       !product_named(entry->name) && !wheel_component(entry->name) &&
	       !entry_is_source(entry) && is_compiled(entry);
}

/* One line such as cudf-cu13 brings a family of packages, and is the one to change. */
static bool follows_faulty_line(const struct list_review *review, const struct requirement *entry)
{
	struct version cuda = cuda_stated_in(entry->name);

	if (!cuda.count || listing_entry(review->outlook->asked, entry->name) ||
	    !fit_worst(&(struct needs){ .cuda = cuda }, review->problem.target))
		return false;
	for_each (struct requirement, asked, review->outlook->asked->entries)
		if (may_use_gpu(asked) && version_agrees(cuda_stated_in(asked->name), cuda, 1))
			return true;
	return false;
}

void review_others(struct list_review *review)
{
	struct map seen = { 0 };

	for_each (struct requirement, entry, review->listing->entries) {
		if ((!may_use_gpu(entry) && !is_cudnn_without_row(review, entry) &&
		     !is_known_to_use_gpu(review, entry)) ||
		    follows_faulty_line(review, entry) || !map_first_visit(&seen, entry->name))
			continue;
		if (seen.count > MAX_GPU_PACKAGES) {
			finding_unexamined(
				&review->diagnosis->findings, NULL,
				str_fmt("the list has more than the limit of %d GPU packages",
			                MAX_GPU_PACKAGES),
				"check it in parts");
			return;
		}

		struct consumer *consumer =
			review_consumer(review, str_replace(entry->name, "_", "-"),
		                        entry_version(entry), cuda_by_name(review, entry));
		struct pending *pending = MAKE(struct pending, .consumer = consumer);
		const struct extension_facts *facts = extension_facts_of(entry->name);

		list_add(&pending->entries, entry);
		if (!name_suits(review, consumer, entry))
			continue;
		if (facts->by_hand) {
			consumer->has_gpu_code = true;
			judge_by_hand(review->diagnosis, consumer, facts);
		}
		if (entry_is_source(entry) ||
		    (source_package_named(entry->name) && !entry->origin.file && !entry->url &&
		     !entry->tag && !entry->build))
			review_source(review, consumer, entry);
		else
			list_add(&review->pending, pending);
	}
}
