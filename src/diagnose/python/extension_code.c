#include "diagnose/python/extension_code.h"

#include "base/path.h"
#include "diagnose/process/examination.h"
#include "remedy/replan.h"
#include "scan/binary/gpucode.h"
#include "scan/binary/identity.h"

enum {
	/* A library that is this many times smaller than the largest is a mere helper. */
	HELPER_RATIO = 50
};

/* Some packages have one library for each CUDA, and take that of PyTorch. */
static struct strlist for_frameworks_cuda(const struct python *python, struct strlist files)
{
	struct strlist named = { 0 };

	for_each (struct framework, framework, python->frameworks)
		for_each (const char, path, files)
			if (framework->facts->companions && framework->cuda.count > 1 &&
			    str_has(path_name(path), str_fmt("cuda%d%d", framework->cuda.part[0],
			                                     framework->cuda.part[1])))
				list_add(&named, path);
	return named.count ? named : files;
}

struct library {
	const char *path;
	off_t size;
};

LIST_OF(library_list, struct library);

static int compare_sizes(const void *a, const void *b)
{
	off_t first = (*(const struct library *const *)a)->size;
	off_t second = (*(const struct library *const *)b)->size;

	return (first < second) - (first > second);
}

static struct library_list largest_first(struct machine *machine, struct strlist files)
{
	struct library_list libraries = { 0 };
	struct stat status;

	for_each (const char, path, files) {
		if (is_cuda_library(path) || !fs_stat(machine, path, &status))
			continue;
		list_add(&libraries, MAKE(struct library, path, status.st_size));
	}
	if (libraries.count)
		qsort(libraries.items, libraries.count, sizeof(void *), compare_sizes);
	return libraries;
}

/* For each fit, the largest file that has it. The search ends at a cubin. */
struct fits {
	const char *file[FIT_NATIVE + 1];
};

static struct fits fits_of(const struct inventory *inventory, struct strlist files, int sm)
{
	struct fits fits = { 0 };
	off_t largest = 0;

	for_each (struct library, library, largest_first(inventory->machine, files)) {
		if (fits.file[FIT_NATIVE] || library->size < largest / HELPER_RATIO)
			break;

		struct code_verdict verdict = gpu_code_judge(inventory->machine, library->path,
		                                             code_target_of(inventory->target, sm));

		if (!verdict.has_code)
			continue;
		largest = largest ? largest : library->size;
		fits.file[verdict.fit] = str_or(fits.file[verdict.fit], library->path);
	}
	return fits;
}

/*
 * The file to judge a package by, or NULL if it is served. Packages choose among their files at run
 * time, as xformers does by GPU, so the best counts. One with unreadable code comes last.
 */
static const char *file_to_judge(struct fits fits)
{
	if (fits.file[FIT_NATIVE])
		return NULL;
	return strlist_first(STRLIST(fits.file[FIT_PTX], fits.file[FIT_NEWER_DRIVER],
	                             fits.file[FIT_NONE], fits.file[FIT_UNKNOWN]));
}

static void soften(struct finding *finding, const char *unreadable)
{
	finding->severity = SEVERITY_WARNING;
	finding->leaves_doubt = true;
	finding_show(finding, "cudacfg cannot tell whether %s works in its place", unreadable);
}

static struct finding_list judge_package(const struct inventory *inventory,
                                         struct consumer *consumer,
                                         const struct extension *extension)
{
	const struct package *package = extension->package;
	struct strlist files =
		extension->is_consumer && extension->facts->per_cuda
			? STRLIST(extension_file_for_cuda(inventory->machine, extension))
			: for_frameworks_cuda(inventory->python, extension->files);
	struct finding_list findings = { 0 };

	for_each (struct gpu, gpu, target_gpus_from(inventory->target, 1)) {
		struct fits fits = fits_of(inventory, files, gpu->sm);
		const char *path = file_to_judge(fits);

		if (!path)
			continue;
		consumer->file = library_headers(inventory, path);
		findings = examine_file(inventory, consumer);

		for_each (struct finding, finding, findings) {
			/* Another build of its framework makes it take another of its files. */
			if (extension->is_consumer && extension->facts->per_cuda)
				finding->leader = framework_label(extension->leader);
			if (!finding->below_sm)
				steps_to_replan(finding->steps,
				                (struct replan){ inventory, inventory->python,
				                                 package, REPLAN_UNFIT });
			if (fits.file[FIT_UNKNOWN] && finding->severity == SEVERITY_ERROR)
				soften(finding, fits.file[FIT_UNKNOWN]);
		}
		if (findings_reach(findings, SEVERITY_ERROR))
			break;
	}
	return findings;
}

struct finding_list extension_code_findings(const struct diagnosis *diagnosis,
                                            struct consumer *consumer)
{
	const struct inventory *inventory = diagnosis->inventory;
	struct consumer file = { .name = consumer->name,
		                 .version = consumer->version,
		                 .label = consumer->label };

	if (!target_oldest_sm(inventory->target) || !gpu_is_expected(diagnosis))
		return (struct finding_list){ 0 };

	struct finding_list findings = judge_package(inventory, &file, consumer->extension);

	consumer->driver_in_full = file.driver_in_full;
	return findings;
}
