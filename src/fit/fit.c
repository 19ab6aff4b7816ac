#include "fit/fit.h"

#include "base/pool.h"
#include "catalog/cuda.h"
#include "catalog/cudnn.h"

static int branch_of(const struct driver *driver)
{
	return driver ? version_parse(driver->version).part[0] : 0;
}

static bool driver_is_too_old(const struct driver *driver, struct version cuda)
{
	struct version version = version_parse(driver->version);
	const char *needed = driver_needed_by(cuda);

	/* A bare branch stands for its latest release. */
	if (needed && version.count)
		return version_compare(version,
		                       version_first(version_parse(needed), version.count)) < 0;
	/* The tables cannot know what a driver newer than themselves supports. */
	if (!needed && branch_of(driver) > release_branch(cuda_newest_release()))
		return false;
	if (cuda.part[0] >= 11)
		return driver->cuda.part[0] < cuda.part[0];
	return version_compare(driver->cuda, version_first(cuda, 2)) < 0;
}

const struct mismatch *fit_driver_to_cuda(struct version cuda, const struct target *target)
{
	const struct driver *driver = target->driver;

	if (!driver || !driver->cuda.count || !cuda.count || !driver_is_too_old(driver, cuda))
		return NULL;
	return MAKE(struct mismatch, MISMATCH_DRIVER_FOR_CUDA, target, .version = cuda);
}

/* Adds the GPU to the list's mismatch of that kind, which is made if it is the first. */
static void note(struct mismatch_list *list, const struct mismatch *found,
                 const struct target *target, struct gpu *gpu)
{
	struct mismatch *same = NULL;

	for_each (struct mismatch, earlier, *list)
		if (earlier->kind == found->kind && earlier->bound == found->bound)
			same = earlier;
	if (!same)
		list_add(list, same = COPY(found));
	same->target = target;
	if (gpu)
		list_add(&same->gpus, gpu);
}

struct mismatch_list fit_driver_to_gpus(const struct target *target)
{
	struct mismatch_list list = { 0 };
	int branch = branch_of(target->driver);

	for_each (struct gpu, gpu, target->gpus) {
		int first = branch ? arch_first_driver(gpu->sm) : 0;
		int last = arch_facts(gpu->sm) ? arch_facts(gpu->sm)->last_driver : 0;

		if (branch < first)
			note(&list,
			     &(struct mismatch){ MISMATCH_DRIVER_BEFORE_GPU, .bound = first },
			     target, gpu);
		else if (last && branch > last)
			note(&list, &(struct mismatch){ MISMATCH_DRIVER_AFTER_GPU, .bound = last },
			     target, gpu);
	}
	return list;
}

/* Where the table is in doubt about a release, the code in its files decides. */
static const struct mismatch *judge_cudnn(const struct needs *needs, int sm)
{
	if (needs->cudnn.count < 2)
		return NULL;

	int lowest = cudnn_lowest_sm(needs->cudnn, needs->machine);
	int highest = cudnn_ends_before(needs->cudnn, needs->cudnn_cuda, sm);

	if (!highest && sm >= lowest)
		return NULL;
	return MAKE(struct mismatch, highest ? MISMATCH_CUDNN_BEFORE_GPU : MISMATCH_CUDNN_AFTER_GPU,
	            .version = version_first(needs->cudnn, 3), .bound = highest ? highest : lowest);
}

/* A CUDA release runs on no GPU older than it can compile for, whatever code a file has. */
static const struct mismatch *judge_cuda(const struct needs *needs, int sm)
{
	if (needs->cuda.count && arch_is_retired(sm, needs->cuda) && !arch_is_tegra(sm))
		return MAKE(struct mismatch, MISMATCH_CUDA_AFTER_GPU, .version = needs->cuda,
		            .bound = arches_oldest_from(
				    &(struct toolkit_arches){ .cuda = needs->cuda }, sm));
	if (!cuda_knows_sm(needs->compiler, sm))
		return MAKE(struct mismatch, MISMATCH_COMPILER, .version = needs->compiler);
	return NULL;
}

static const struct mismatch *judge_gpu(const struct needs *needs, struct code_target place,
                                        struct fit *fit)
{
	const struct mismatch *of_cudnn = judge_cudnn(needs, place.sm);

	if (of_cudnn)
		return of_cudnn;

	struct code_verdict code = fit_code(needs, place);
	const struct mismatch *of_cuda = judge_cuda(needs, place.sm);

	fit->has_code |= code.has_code;
	fit->code_is_read |=
		code.has_code && (!code.mismatch || code.mismatch->kind != MISMATCH_UNREAD_CODE);
	if (version_compare(code.driver_cuda, fit->driver_cuda) > 0)
		fit->driver_cuda = code.driver_cuda;
	return of_cuda && (!code.mismatch || code.mismatch->kind < of_cuda->kind) ? of_cuda
	                                                                          : code.mismatch;
}

static int gravest_first(const void *a, const void *b)
{
	const struct mismatch *first = *(const struct mismatch *const *)a;
	const struct mismatch *second = *(const struct mismatch *const *)b;

	return first->kind != second->kind ? (int)second->kind - (int)first->kind
	                                   : first->bound - second->bound;
}

struct fit fit_judge(const struct needs *needs, const struct target *target)
{
	const struct mismatch *of_driver = fit_driver_to_cuda(needs->cuda, target);
	struct code_target place = { .cuda = needs->cuda };
	struct fit fit = { 0 };

	/* If the driver is too old, the code is judged for the driver that would cure that. */
	if (of_driver)
		note(&fit.mismatches, of_driver, target, NULL);
	if (target->driver)
		place.driver = of_driver ? cuda_supported_by(driver_needed_by(needs->cuda))
		                         : target->driver->cuda;
	if (target->glibc.count && version_compare(needs->glibc, target->glibc) > 0)
		note(&fit.mismatches, &(struct mismatch){ MISMATCH_GLIBC, .version = needs->glibc },
		     target, NULL);
	for_each (struct gpu, gpu, target->gpus) {
		place.sm = gpu->sm;

		const struct mismatch *found = gpu->sm ? judge_gpu(needs, place, &fit) : NULL;

		if (found)
			note(&fit.mismatches, found, target, gpu);
	}
	list_sort(&fit.mismatches, gravest_first);
	return fit;
}

const struct mismatch *fit_worst(const struct needs *needs, const struct target *target)
{
	struct mismatch_list mismatches = fit_judge(needs, target).mismatches;

	return mismatches.count ? mismatches.items[0] : NULL;
}
