#include "diagnose/process/gpu_support.h"

#include "catalog/cudnn.h"
#include "diagnose/process/code_findings.h"
#include "diagnose/process/runnable.h"
#include "diagnose/process/runtime_compilers.h"

/* A driver that cannot run the consumer at all is a fault of its own, so the cured one counts. */
static struct code_verdict judge_code(const struct examination *exam, const char *path,
                                      const struct gpu *gpu)
{
	const struct target *target = exam->inventory->target;
	struct code_target place = code_target_of(target, gpu->sm);

	place.cuda = exam->cuda;
	if (driver_shortfall(target->driver, exam->cuda))
		place.driver = cuda_supported_by(driver_needed_by(exam->cuda));
	return gpu_code_judge(exam->inventory->machine, path, place);
}

/* NVIDIA's libraries choose among their parts by GPU, and so do Python's packages. */
static bool is_well_served(const struct shortfall *file, struct code_verdict verdict)
{
	const struct consumer *consumer = file->exam->consumer;

	return verdict.fit == FIT_NATIVE &&
	       (verdict.served == verdict.parts || is_cuda_library(file->path) ||
	        consumer->version || (file->load && consumer->python));
}

/* NVIDIA's libraries may have the same cubin in several forms, and not all of them were read. */
static void note_driver(const struct shortfall *file, struct code_verdict verdict)
{
	struct consumer *consumer = file->exam->consumer;

	if (file->severity == SEVERITY_ERROR &&
	    (verdict.fit == FIT_PTX ||
	     (verdict.fit == FIT_NATIVE && !is_cuda_library(file->path))) &&
	    version_compare(verdict.driver, consumer->driver_in_full) > 0)
		consumer->driver_in_full = verdict.driver;
}

/* Returns whether the file's code could be read. */
static bool check_file(struct shortfall file)
{
	struct shortfall by_fit[FIT_NATIVE + 1];
	bool is_known = false;

	for (size_t fit = 0; fit < ARRAY_SIZE(by_fit); fit++)
		by_fit[fit] = file;
	for_each (struct gpu, gpu, file.exam->gpus) {
		struct code_verdict verdict = judge_code(file.exam, file.path, gpu);

		note_driver(&file, verdict);
		is_known |= verdict.has_code && verdict.fit != FIT_UNKNOWN;
		if (!verdict.has_code || is_well_served(&file, verdict))
			continue;

		struct shortfall *same = &by_fit[verdict.fit];

		/* Of the GPUs that only some parts serve, the worst is named. */
		if (verdict.fit == FIT_NATIVE && verdict.lags && !same->verdict.lags)
			same->gpus = (struct gpu_list){ 0 };
		if (!same->gpus.count)
			same->verdict = verdict;
		list_add(&same->gpus, gpu);
	}
	for (size_t fit = 0; fit < ARRAY_SIZE(by_fit); fit++)
		if (by_fit[fit].gpus.count)
			shortfall_report(&by_fit[fit]);
	return is_known;
}

static struct strlist own_files(const struct examination *exam)
{
	const struct consumer *consumer = exam->consumer;

	if (consumer->framework)
		return consumer->framework->libraries;
	if (!consumer->file)
		return (struct strlist){ 0 };

	/* One part of cuDNN shows which GPUs it supports, and only the dispatcher loads that. */
	const char *code_part = cudnn_part_that_tells(consumer->file->path);
	bool is_loaded = exam->process && process_find(exam->process, "libcudnn_ops*");

	return STRLIST(!is_loaded && fs_exists(exam->inventory->machine, code_part)
	                       ? code_part
	                       : consumer->file->path);
}

/* How bad it is if the library has no code. With a note it is not even read. */
static enum severity need_of(const struct examination *exam, const struct load *load)
{
	const struct component *component = component_of(load->lookup.name);
	const struct elf_file *file = exam->consumer->file;

	/* An extension chooses among its own files, which extension_code.c weighs. */
	if (load->inherited || (exam->consumer->extension && !component))
		return SEVERITY_NOTE;
	if (cudnn_part_that_tells(load->lookup.name) || serves_some_gpus_only(load->lookup.name))
		return SEVERITY_NOTE;
	if ((component && component->in_stack) ||
	    (file && str_eq(load->needed_by->file->path, file->path)))
		return SEVERITY_ERROR;
	return component || exam->consumer->framework || load->for_feature ? SEVERITY_WARNING
	                                                                   : SEVERITY_ERROR;
}

/* What NVIDIA states of a release, which its files may not show. Returns whether it is too old. */
static bool check_cudnn_release(struct examination *exam, struct gpu *gpu)
{
	const struct load *load;
	const struct cudnn *cudnn = exam_cudnn(exam, &load);

	if (!cudnn)
		return false;

	int lowest = cudnn_lowest_sm(cudnn->install.version, true);
	int highest = cudnn_ends_before(cudnn->install.version, cudnn->built_for, gpu->sm);
	struct shortfall shortfall = { exam, load->lookup.path, load, .verdict.fit = FIT_NONE };

	if (gpu->sm >= lowest && !highest)
		return false;
	list_add(&shortfall.gpus, gpu);
	shortfall_report_cudnn(&shortfall, lowest, highest);
	return highest;
}

static void check_libraries(struct examination *exam)
{
	struct strlist own = own_files(exam);
	bool is_cudnn_too_old = false;

	for_each (struct load, load, exam->process->loads) {
		struct shortfall file = { exam, load->lookup.path, load,
			                  .severity = need_of(exam, load) };

		if (!load->object || file.severity == SEVERITY_NOTE || strlist_has(own, file.path))
			continue;
		if (is_library_of(file.path, "libcudnn"))
			for_each (struct gpu, gpu, exam->gpus)
				is_cudnn_too_old |= check_cudnn_release(exam, gpu);
		if (!is_cudnn_too_old || !is_library_of(file.path, "libcudnn"))
			check_file(file);
	}
}

/* A CUDA release runs on no GPU older than it can compile for, whatever code a file has. */
static void check_cuda_release(struct examination *exam, struct gpu *gpu)
{
	struct toolkit_arches toolkit = { .cuda = exam->cuda };

	if (arches_best_for(&toolkit, gpu->sm))
		return;

	int oldest = arches_oldest_from(&toolkit, gpu->sm);
	struct finding *finding =
		exam_report(exam, "gpu-arch-unsupported", SEVERITY_ERROR,
	                    "is built with CUDA %s, which runs on no GPU before sm_%d; %s is sm_%d",
	                    version_label(exam->cuda), oldest, gpu_name(gpu), gpu->sm);

	list_add(&finding->gpus, gpu);
	finding->cause = str_or(exam->cuda_cause, CAUSE_OLD_GPU);
	if (try_hiding_old_gpus(exam, finding, oldest))
		return;
	finding->steps = exam_steps_for_gpus(exam);
	exam->lacks_code = exam->lacks_code ? exam->lacks_code : finding;
}

/* For a framework whose files do not tell: it can have no code that its CUDA could not make. */
static void doubt_newer_gpu(struct examination *exam, const struct gpu *gpu)
{
	int best = arches_best_for(&(struct toolkit_arches){ .cuda = exam->cuda }, gpu->sm);

	if (!best || exam->cuda.count < 2 || cubin_runs_on(best, gpu->sm))
		return;

	struct finding *finding = exam_report(exam, "gpu-arch-unsupported", SEVERITY_WARNING,
	                                      "is built with CUDA %s, which is older than sm_%d, "
	                                      "and runs there only if it includes PTX",
	                                      version_label(exam->cuda), gpu->sm);

	finding->cause = CAUSE_NEW_GPU;
	finding->leaves_doubt = true;
	finding->steps = exam_steps_for_gpus(exam);
}

void check_gpus(struct examination *exam)
{
	const struct framework *framework = exam->consumer->framework;
	bool code_is_known = false;

	exam->gpus = target_gpus_from(exam->inventory->target, 1);
	if (!exam->gpus.count)
		return;
	for_each (const char, path, own_files(exam))
		if (fs_exists(exam->inventory->machine, path))
			code_is_known |= check_file(
				(struct shortfall){ exam, path, .severity = SEVERITY_ERROR });
	for_each (struct gpu, gpu, exam->gpus) {
		if (!cuda_is_known(exam->cuda) || exam_shares_cuda(exam))
			continue;
		check_cuda_release(exam, gpu);
		if (framework && !code_is_known)
			doubt_newer_gpu(exam, gpu);
	}
	/* Another build of a framework brings its own libraries, and so does another CUDA. */
	if (exam->process &&
	    (!exam->lacks_code ||
	     (!framework && arches_best_for(&(struct toolkit_arches){ .cuda = exam->cuda },
	                                    target_oldest_sm(exam->inventory->target)))))
		check_libraries(exam);
	if (framework)
		check_compilers(exam);
}
