#include "diagnose/process/gpu_support.h"

#include "catalog/cudnn.h"
#include "diagnose/process/code_findings.h"
#include "diagnose/process/runnable.h"

/* For the GPUs that no fix has left out so far. */
static struct fit judge(const struct examination *exam, struct needs needs)
{
	struct target *target = COPY(exam->inventory->target);

	target->gpus = exam->gpus;
	needs.cuda = exam->cuda;
	needs.machine = exam->inventory->machine;
	return fit_judge(&needs, target);
}

/* Returns whether the file's code could be read. */
static bool check_file(struct code_file file)
{
	struct consumer *consumer = file.exam->consumer;
	const struct load *load;
	const struct cudnn *cudnn = file.load && is_library_of(file.path, "libcudnn")
	                                    ? exam_cudnn(file.exam, &load)
	                                    : NULL;
	struct needs needs = { .file = file.path };

	if (cudnn) {
		needs.cudnn = cudnn->install.version;
		needs.cudnn_cuda = cudnn->built_for;
	}

	struct fit fit = judge(file.exam, needs);

	if (file.severity == SEVERITY_ERROR &&
	    version_compare(fit.driver_cuda, consumer->driver_in_full) > 0)
		consumer->driver_in_full = fit.driver_cuda;
	for_each (struct mismatch, mismatch, fit.mismatches)
		report_code_mismatch(file, mismatch);
	return fit.code_is_read;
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

/* The severity if the library has no code for the GPU. For a note, the code is not read. */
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

static void check_libraries(struct examination *exam)
{
	struct strlist own = own_files(exam);

	for_each (struct load, load, exam->process->loads) {
		struct code_file file = { exam, load->lookup.path, load, need_of(exam, load) };

		if (load->object && file.severity > SEVERITY_NOTE && !strlist_has(own, file.path))
			check_file(file);
	}
}

/* Returns whether the consumer's CUDA has dropped one of the GPUs. */
static bool check_cuda_release(struct examination *exam)
{
	bool has_dropped = false;

	for_each (struct mismatch, mismatch, judge(exam, (struct needs){ 0 }).mismatches) {
		if (mismatch->kind != MISMATCH_CUDA_AFTER_GPU)
			continue;

		struct finding *finding = exam_report(exam, mismatch_id(mismatch), SEVERITY_ERROR,
		                                      "%s", mismatch_text(mismatch));

		finding_of_mismatch(finding, mismatch);
		finding->fault = exam->cuda_fault.kind ? exam->cuda_fault
		                                       : (struct fault){ FAULT_OLD_GPU, NULL };
		if (try_hiding_old_gpus(exam, finding, mismatch->bound))
			continue;
		finding->steps = exam_steps_for_gpus(exam);
		exam->lacks_code = exam->lacks_code ? exam->lacks_code : finding;
		has_dropped = true;
	}
	return has_dropped;
}

/* If a framework's code is unreadable, its CUDA release still limits what it can have. */
static void doubt_newer_gpu(struct examination *exam, const struct gpu *gpu)
{
	int best = arches_best_for(&(struct toolkit_arches){ .cuda = exam->cuda }, gpu->sm);

	if (!best || exam->cuda.count < 2 || cubin_runs_on(best, gpu->sm))
		return;

	struct finding *finding = exam_report(exam, "gpu-arch-unsupported", SEVERITY_WARNING,
	                                      "is built with CUDA %s, which is older than sm_%d, "
	                                      "and runs there only if it includes PTX",
	                                      version_label(exam->cuda), gpu->sm);

	finding->fault.kind = FAULT_NEW_GPU;
	finding->leaves_doubt = finding->is_unexamined = true;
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
			code_is_known |=
				check_file((struct code_file){ exam, path, NULL, SEVERITY_ERROR });

	bool has_dropped_gpu = !exam_shares_cuda(exam) && check_cuda_release(exam);

	for_each (struct gpu, gpu, exam->gpus)
		if (framework && !code_is_known && cuda_is_known(exam->cuda))
			doubt_newer_gpu(exam, gpu);
	/* Another build of a framework brings its own libraries, and so does another CUDA. */
	if (exam->process && !has_dropped_gpu && !(framework && exam->lacks_code))
		check_libraries(exam);
}
